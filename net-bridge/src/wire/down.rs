//! What the server says to a client.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::session::PeerId;
use cuewire_model::tempo::{Grid, Tempo};

use super::bytes::{Malformed, Parsed, Reader, Writer};
use super::post::POST;
use super::{
    Adjustment, Bounds, Capabilities, FIRST_VERSION, Message, Moment, Motion, Optional, Past, Setting, Slot,
    SoundId, VERSION, VoiceDown, WirePost,
};
use crate::clock::Pong;
use crate::notice::{Ending, Rejection};

const MAX_REASON_BYTES: usize = 256;
/// Seconds over which a stolen loop fades for a peer that knows only stops.
const CANCEL_FADE: f32 = 0.03;

/// The server's answer to a hello that it accepts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Welcome {
    /// The client's id.
    pub peer: PeerId,
    /// Of the server's bank.
    pub fingerprint: u64,
    /// Tells this session from others, and keys the seeds of its posts.
    pub seed: u64,
    /// The time as it was sent.
    pub time: SessionTime,
    /// For positions, in every later packet.
    pub bounds: Bounds,
    /// With none, it is a welcome of version 1.
    pub extension: Option<Extension>,
}

/// What version 2 adds to a [`Welcome`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extension {
    /// Those that both ends have.
    pub capabilities: Capabilities,
    /// Where a client that has been restarted is to go on numbering its posts.
    pub next_number: Option<u16>,
    /// The seed that the session had under its first host, if the connection carries that.
    pub lineage: Option<u64>,
}

impl Welcome {
    /// What a session goes by, whoever hosts it.
    pub fn lineage(&self) -> u64 {
        self.extension.and_then(|extension| extension.lineage).unwrap_or(self.seed)
    }

    /// Whether the connection carries these.
    pub fn has(&self, needed: Capabilities) -> bool {
        self.extension.map_or(Capabilities::NONE, |extension| extension.capabilities).has(needed)
    }
}

/// Why a peer is told of a sound now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It has just been posted.
    Posted,
    /// It was playing already when the peer became entitled to it.
    Snapshot,
    /// The peer has come within its range.
    Approached,
}

/// A sound that the server keeps: a loop, a scheduled post, or a one-shot that joiners resume.
#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    /// The post.
    pub post: WirePost,
    /// When it starts.
    pub moment: Moment,
    /// Whose it is.
    pub owner: PeerId,
    /// It plays until it is stopped.
    pub lasting: bool,
    /// Why it is sent.
    pub cause: Cause,
    /// What it has been through, if anything. With it, the message is an optional one.
    pub past: Option<Box<Past>>,
}

impl Start {
    pub(super) fn write(&self, out: &mut Writer) {
        let Self { post, moment, owner, lasting, cause, past } = self;
        moment.write(out.flags(&[*lasting]).u8(*cause as u8).u16(owner.0 as u16));
        post.write(out);
        past.iter().for_each(|past| past.write(out));
    }

    pub(super) fn read(has_past: bool, from: &mut Reader) -> Parsed<Self> {
        let [lasting] = from.flags()?;
        let causes = [Cause::Posted, Cause::Snapshot, Cause::Approached];
        let cause = *causes.get(usize::from(from.u8()?)).ok_or(Malformed("a start has an unknown cause"))?;
        let (owner, moment) = (from.peer()?, Moment::read(from)?);
        let post = WirePost::read(from.u8()?, from)?;
        Ok(Self { post, moment, owner, lasting, cause, past: from.when(has_past, Past::read)?.map(Box::new) })
    }
}

/// How a value reaches a peer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueKind {
    /// It has just changed.
    Changed,
    /// It was so already, and takes effect with no transition.
    Current,
    /// It is the server's value after one immediate `Set` from this peer.
    Answer,
    /// It takes effect at this time.
    Scheduled(SessionTime),
}

/// A message from the server.
#[derive(Clone, Debug, PartialEq)]
pub enum Down {
    /// Admits the client.
    Welcome(Welcome),
    /// Ends the connection.
    Farewell(Ending),
    /// Answers a ping.
    Pong(Pong),
    /// Opens the snapshot of the session, or of a visit to a scene.
    SnapshotBegins(Option<(Id, u16)>),
    /// Closes the snapshot.
    SnapshotEnds,
    /// Plays a one-shot.
    Post(WirePost),
    /// Plays a sound that the server keeps.
    Start(Start),
    /// Stops a sound, with a fade in seconds.
    Stop(SoundId, f32, Moment),
    /// Takes away a sound that goes on for others.
    Withdraw(SoundId),
    /// Accepts the client's post with this number.
    Accepted(u16),
    /// Says that the client's post is one with this sound, which has the same key.
    Merged(u16, SoundId),
    /// Rejects the client's post.
    Rejected(u16, Rejection),
    /// Changes a loop.
    Adjust(SoundId, Adjustment),
    /// Gives a loop a new owner.
    Handover(SoundId, PeerId),
    /// Sets a replicated value.
    Value(Slot, Setting, ValueKind),
    /// Moves an entity.
    Motion(Motion),
    /// Says whether the client owns an entity.
    Owned(u32, bool),
    /// Says that the client gets no more motions of an entity after this time.
    OutOfSight(u32, SessionTime),
    /// Ends an entity, as of this time.
    Despawn(u32, SessionTime),
    /// Sets the tempo.
    Tempo(Tempo),
    /// Something that version 1 cannot say.
    Optional(Optional),
}

impl Message for Down {
    fn short_time(&self) -> Option<SessionTime> {
        match self {
            Self::Post(post) | Self::Start(Start { post, .. }) => Some(post.time),
            Self::Optional(Optional::Voice(VoiceDown::Open(_, post))) => Some(post.time),
            Self::Motion(motion) => Some(motion.time),
            _ => None,
        }
    }

    fn write(&self, out: &mut Writer) {
        match self {
            Self::Welcome(welcome) => {
                out.u8(0x20)
                    .u16(welcome.extension.map_or(FIRST_VERSION, |_| VERSION))
                    .u16(welcome.peer.0 as u16)
                    .u64(welcome.fingerprint)
                    .u64(welcome.seed);
                welcome.bounds.write(out.time(welcome.time));
                if let Some(Extension { capabilities, next_number, lineage }) = welcome.extension {
                    out.varint(capabilities.0).varint(next_number.map_or(0, |number| u32::from(number) + 1));
                    lineage.inspect(|&lineage| _ = out.u64(lineage));
                }
            }
            Self::Farewell(ending) => {
                let (code, text) = ending.to_wire();
                out.u8(0x21).u16(FIRST_VERSION).u8(code).text(text, MAX_REASON_BYTES);
            }
            Self::Pong(pong) => {
                let held = pong.sent.0.saturating_sub(pong.received.0).clamp(0, u32::MAX.into());
                out.u8(0x22).u16(pong.id).time(pong.received).u32(held as u32);
            }
            Self::SnapshotBegins(None) => _ = out.u8(0x23).flags(&[false]),
            Self::SnapshotBegins(Some((scene, visit))) => {
                _ = out.u8(0x23).flags(&[true]).id(*scene).u16(*visit)
            }
            Self::SnapshotEnds => _ = out.u8(0x24),
            Self::Post(post) => post.write(out),
            Self::Start(start) if start.past.is_some() => out.optional(0x40, |out| start.write(out)),
            Self::Start(start) => start.write(out.u8(0x25)),
            Self::Stop(sound, fade, moment) => {
                sound.write(out.u8(0x26));
                moment.write(out.f32(*fade));
            }
            Self::Withdraw(sound) => sound.write(out.u8(0x27)),
            Self::Accepted(number) => _ = out.u8(0x28).u16(*number),
            Self::Merged(number, first) => first.write(out.u8(0x29).u16(*number)),
            Self::Rejected(number, why) => {
                let (code, text) = why.to_wire();
                out.u8(0x2a).u16(*number).u8(code).text(text, MAX_REASON_BYTES);
            }
            Self::Adjust(sound, adjustment) => {
                sound.write(out.u8(0x2b));
                adjustment.write(out);
            }
            Self::Handover(sound, owner) => {
                sound.write(out.u8(0x2c));
                out.u16(owner.0 as u16);
            }
            Self::Value(slot, setting, kind) => {
                slot.write(*setting, out.u8(0x2d));
                match kind {
                    ValueKind::Changed => out.u8(0),
                    ValueKind::Current => out.u8(1),
                    ValueKind::Answer => out.u8(2),
                    ValueKind::Scheduled(time) => out.u8(3).time(*time),
                };
            }
            Self::Motion(motion) => motion.write(out.u8(0x2e)),
            Self::Owned(entity, owned) => _ = out.u8(0x2f).varint(*entity).flags(&[*owned]),
            Self::OutOfSight(entity, time) => _ = out.u8(0x30).varint(*entity).time(*time),
            Self::Despawn(entity, time) => _ = out.u8(0x31).varint(*entity).time(*time),
            Self::Tempo(tempo) => write_tempo(tempo, out.u8(0x32)),
            Self::Optional(message) => message.write(out),
        }
    }

    fn read_optional(tag: u8, from: &mut Reader) -> Parsed<Option<Self>> {
        match tag {
            0x40 => Ok(Some(Self::Start(Start::read(true, from)?))),
            _ => Ok(Optional::read(tag, from)?.map(Self::Optional)),
        }
    }

    fn needs(&self) -> Capabilities {
        match self {
            Self::Start(Start { past: Some(_), .. }) => Capabilities::HISTORY,
            Self::Adjust(_, adjustment) => adjustment.needs(),
            Self::Value(_, Setting::Glide(..), _) => Capabilities::HISTORY,
            Self::Optional(message) => message.needs(),
            _ => Capabilities::NONE,
        }
    }

    fn fallback(&self) -> Option<Self> {
        Some(match *self {
            Self::Adjust(sound, adjustment) if adjustment.plain().needs() == Capabilities::NONE => {
                Self::Adjust(sound, adjustment.plain())
            }
            Self::Value(slot, setting, kind) => Self::Value(slot, setting.plain(), kind),
            Self::Optional(Optional::Cancel(sound, _, moment)) => Self::Stop(sound, CANCEL_FADE, moment),
            _ => return None,
        })
    }

    fn read(tag: u8, from: &mut Reader) -> Parsed<Self> {
        Ok(match tag {
            0x20 | 0x21 => read_greeting(tag, from)?,
            0x22 => {
                let (id, received) = (from.u16()?, from.time()?);
                Self::Pong(Pong { id, received, sent: SessionTime(received.0 + i64::from(from.u32()?)) })
            }
            0x23 => {
                let [of_scene] = from.flags()?;
                Self::SnapshotBegins(from.when(of_scene, |from| Ok((from.id()?, from.u16()?)))?)
            }
            0x24 => Self::SnapshotEnds,
            0x25 => Self::Start(Start::read(false, from)?),
            0x26 => Self::Stop(SoundId::read(from)?, from.seconds()?, Moment::read(from)?),
            0x27 => Self::Withdraw(SoundId::read(from)?),
            0x28 => Self::Accepted(from.u16()?),
            0x29 => Self::Merged(from.u16()?, SoundId::read(from)?),
            0x2a => {
                Self::Rejected(from.u16()?, Rejection::from_wire(from.u8()?, from.text(MAX_REASON_BYTES)?))
            }
            0x2b => Self::Adjust(SoundId::read(from)?, Adjustment::read(from)?),
            0x2c => Self::Handover(SoundId::read(from)?, from.peer()?),
            0x2d => {
                let (slot, setting) = Slot::read(from)?;
                let kind = match from.u8()? {
                    0 => ValueKind::Changed,
                    1 => ValueKind::Current,
                    2 => ValueKind::Answer,
                    3 => ValueKind::Scheduled(from.time()?),
                    _ => return Err(Malformed("a value comes in an unknown way")),
                };
                Self::Value(slot, setting, kind)
            }
            0x2e => Self::Motion(Motion::read(from)?),
            0x2f => Self::Owned(from.varint32()?, from.flags::<1>()?[0]),
            0x30 => Self::OutOfSight(from.varint32()?, from.time()?),
            0x31 => Self::Despawn(from.varint32()?, from.time()?),
            0x32 => Self::Tempo(read_tempo(from)?),
            POST.. => Self::Post(WirePost::read(tag, from)?),
            _ => return Err(Malformed("a message is of an unknown kind")),
        })
    }
}

/// A welcome or a farewell. Both start with the version, in every version.
fn read_greeting(tag: u8, from: &mut Reader) -> Parsed<Down> {
    let version = from.u16()?;
    // A farewell gives the lowest version that its sender speaks.
    if version != FIRST_VERSION && (tag, version) != (0x20, VERSION) {
        from.rest = &[];
        return Ok(Down::Farewell(Ending::Version(version)));
    }
    if tag == 0x21 {
        return Ok(Down::Farewell(Ending::from_wire(from.u8()?, from.text(MAX_REASON_BYTES)?)));
    }
    let (peer, fingerprint, seed, time) = (from.peer()?, from.u64()?, from.u64()?, from.time()?);
    from.bounds = Bounds::read(from)?;
    let extension = from.when(version > FIRST_VERSION, |from| {
        let capabilities = Capabilities(from.varint()?);
        Ok(Extension {
            capabilities,
            next_number: from.count(1 << 16)?.checked_sub(1).map(|number| number as u16),
            lineage: from.when(capabilities.has(Capabilities::LINEAGE), Reader::u64)?,
        })
    })?;
    Ok(Down::Welcome(Welcome { peer, fingerprint, seed, time, bounds: from.bounds, extension }))
}

pub(super) fn write_tempo(tempo: &Tempo, out: &mut Writer) {
    for grid in [tempo.earlier, tempo.newest] {
        out.time(grid.start).varint(grid.first_beat).varint(grid.first_bar);
        out.f64(grid.bpm).varint(grid.beats_per_bar);
    }
}

pub(super) fn read_tempo(from: &mut Reader) -> Parsed<Tempo> {
    Ok(Tempo { earlier: read_grid(from)?, newest: read_grid(from)? })
}

fn read_grid(from: &mut Reader) -> Parsed<Grid> {
    let grid = Grid {
        start: from.time()?,
        first_beat: from.varint()?,
        first_bar: from.varint()?,
        bpm: from.f64()?,
        beats_per_bar: from.varint32()?,
    };
    let sound = Tempo::BPM.contains(&grid.bpm)
        && grid.beats_per_bar > 0
        && grid.first_beat.max(grid.first_bar) < 1 << 52;
    sound.then_some(grid).ok_or(Malformed("a tempo is out of range"))
}
