//! The records of a standby copy: what a client needs of a session to carry it on as its host.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::session::PeerId;
use cuewire_model::tempo::Tempo;

use super::bytes::{Malformed, Parsed, Reader, Writer};
use super::down::{read_tempo, write_tempo};
use super::post::tick_of;
use super::{Adjustment, Audience, Bounds, Glide, MAX_NAME_BYTES, Setting, Slot, Start};

/// What there is one of.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SessionRecord {
    /// The id that was given out last.
    pub last_peer: u16,
    /// Its tempo.
    pub tempo: Option<Tempo>,
    /// Those that actions have paused.
    pub paused_buses: Vec<Id>,
}

/// A peer, or an id that is set aside for a name.
#[derive(Clone, Debug, PartialEq)]
pub struct PeerRecord {
    /// Its id.
    pub peer: PeerId,
    /// The id of its name.
    pub name_id: Id,
    /// Its name, if it has joined.
    pub name: Option<String>,
    /// A hash of its token, which shows who has that and does not give it away; 0 for none.
    pub proof: u64,
    /// Its groups.
    pub groups: Vec<Id>,
    /// It may not use voice chat.
    pub is_silenced: bool,
}

/// An entity.
#[derive(Clone, Debug, PartialEq)]
pub struct EntityRecord {
    /// Its network id.
    pub entity: u32,
    /// Whose it is.
    pub owner: Option<PeerId>,
    /// Its owner took it. With no owner, that peer has gone, and the entity ends with its last loop.
    pub claimed: bool,
    /// Who it is hidden from.
    pub hidden: Vec<PeerId>,
}

/// A replicated value.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueRecord {
    /// Which.
    pub slot: Slot,
    /// What it is.
    pub setting: Setting,
    /// What it was, and until when.
    pub earlier: Option<(Setting, SessionTime)>,
    /// A parameter's way there.
    pub glide: Option<Glide>,
    /// Its scheduled changes.
    pub pending: Vec<(SessionTime, Setting)>,
}

/// A sound that the server keeps.
#[derive(Clone, Debug, PartialEq)]
pub struct SoundRecord {
    /// With its seed and its past.
    pub start: Start,
    /// Who it is for.
    pub audience: Audience,
    /// Its scheduled changes.
    pub pending: Vec<(SessionTime, Adjustment)>,
    /// Its scheduled end, with the fade.
    pub ending: Option<(SessionTime, f32)>,
    /// Who has it, if nobody else is to get it.
    pub only_for: Option<Vec<PeerId>>,
}

/// See the module's description.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each is described on its type")]
pub enum Record {
    Session(SessionRecord),
    Peer(PeerRecord),
    Entity(EntityRecord),
    Value(ValueRecord),
    Sound(Box<SoundRecord>),
}

/// An absent value is a list of none.
fn write_list<T>(out: &mut Writer, items: &[T], write: fn(&mut Writer, &T)) {
    out.varint(items.len() as u64);
    items.iter().for_each(|item| write(out, item));
}

fn read_list<T>(from: &mut Reader, read: fn(&mut Reader) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut items = Vec::new();
    for _ in 0..from.count(from.rest.len())? {
        items.push(read(from)?);
    }
    Ok(items)
}

fn write_ids(out: &mut Writer, ids: &[Id]) {
    write_list(out, ids, |out, id| _ = out.id(*id));
}

fn read_ids(from: &mut Reader) -> Parsed<Vec<Id>> {
    read_list(from, |from| from.id())
}

fn write_peers(out: &mut Writer, peers: &[PeerId]) {
    write_list(out, peers, |out, peer| _ = out.u16(peer.0 as u16));
}

fn read_peers(from: &mut Reader) -> Parsed<Vec<PeerId>> {
    read_list(from, |from| from.peer())
}

/// The settings of a value's record all have its slot.
fn read_setting(from: &mut Reader) -> Parsed<(Setting, SessionTime)> {
    Ok((Slot::read(from)?.1, from.time()?))
}

impl Record {
    /// Its bytes, which depend on no packet and no welcome.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let out = &mut Writer { bytes: &mut bytes, bounds: &Bounds::default(), base: 0 };
        match self {
            Self::Session(SessionRecord { last_peer, tempo, paused_buses }) => {
                write_ids(out.u8(0).flags(&[tempo.is_some()]).u16(*last_peer), paused_buses);
                tempo.inspect(|tempo| write_tempo(tempo, out));
            }
            Self::Peer(PeerRecord { peer, name_id, name, proof, groups, is_silenced }) => {
                out.u8(1).flags(&[name.is_some(), *is_silenced]).u16(peer.0 as u16).id(*name_id).u64(*proof);
                write_ids(out, groups);
                name.iter().for_each(|name| _ = out.text(name, MAX_NAME_BYTES));
            }
            Self::Entity(EntityRecord { entity, owner, claimed, hidden }) => {
                write_peers(out.u8(2).flags(&[*claimed]).varint(*entity), owner.as_slice());
                write_peers(out, hidden);
            }
            Self::Value(ValueRecord { slot, setting, earlier, glide, pending }) => {
                slot.write(*setting, out.u8(3).flags(&[earlier.is_some(), glide.is_some()]));
                if let Some((setting, until)) = earlier {
                    slot.write(*setting, out);
                    out.time(*until);
                }
                glide.inspect(|it| _ = out.f32(it.from).f32(it.to).time(it.since).f32(it.seconds));
                out.varint(pending.len() as u64);
                for (time, setting) in pending {
                    slot.write(*setting, out);
                    out.time(*time);
                }
            }
            Self::Sound(sound) => {
                let SoundRecord { start, audience, pending, ending, only_for } = &**sound;
                out.base = tick_of(start.post.time);
                start.write(out.u8(4).flags(&[ending.is_some(), only_for.is_some()]).time(start.post.time));
                audience.write(out);
                write_list(out, pending, |out, (time, adjustment)| adjustment.write(out.time(*time)));
                ending.inspect(|&(time, fade)| _ = out.time(time).f32(fade));
                only_for.iter().for_each(|peers| write_peers(out, peers));
            }
        }
        bytes
    }

    /// What follows the fields that this version knows is passed over.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Malformed> {
        let from = &mut Reader { rest: bytes, bounds: Bounds::default(), base: 0 };
        let (kind, [first, second]) = (from.u8()?, from.flags()?);
        Ok(match kind {
            0 => Self::Session(SessionRecord {
                last_peer: from.peer()?.0 as u16,
                paused_buses: read_ids(from)?,
                tempo: from.when(first, read_tempo)?,
            }),
            1 => Self::Peer(PeerRecord {
                peer: from.peer()?,
                name_id: from.id()?,
                proof: from.u64()?,
                groups: read_ids(from)?,
                name: from.when(first, |from| from.text(MAX_NAME_BYTES))?,
                is_silenced: second,
            }),
            2 => Self::Entity(EntityRecord {
                entity: from.varint32()?,
                owner: read_peers(from)?.pop(),
                hidden: read_peers(from)?,
                claimed: first,
            }),
            3 => {
                let ((slot, setting), earlier) = (Slot::read(from)?, from.when(first, read_setting)?);
                let glide = from.when(second, |from| {
                    Ok(Glide {
                        from: from.f32()?,
                        to: from.f32()?,
                        since: from.time()?,
                        seconds: from.seconds()?,
                    })
                })?;
                let pending =
                    read_list(from, |from| read_setting(from).map(|(setting, time)| (time, setting)))?;
                Self::Value(ValueRecord { slot, setting, earlier, glide, pending })
            }
            4 => {
                from.base = tick_of(from.time()?);
                Self::Sound(Box::new(SoundRecord {
                    start: Start::read(true, from)?,
                    audience: Audience::read_up_to(usize::MAX, from)?,
                    pending: read_list(from, |from| Ok((from.time()?, Adjustment::read(from)?)))?,
                    ending: from.when(first, |from| Ok((from.time()?, from.seconds()?)))?,
                    only_for: from.when(second, read_peers)?,
                }))
            }
            _ => return Err(Malformed("a record is of an unknown kind")),
        })
    }
}
