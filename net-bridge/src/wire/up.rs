//! What a client says to the server.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;

use super::bytes::{Malformed, Parsed, Reader, Writer};
use super::parts::{read_listeners, write_listeners};
use super::post::POST;
use super::{
    Adjustment, Audience, Capabilities, FIRST_VERSION, HAS_VOICE_CHAT, Listeners, MAX_NAME_BYTES,
    MAX_TICKET_BYTES, Message, Motion, Setting, Slot, SoundId, Timing, VERSION, VoiceUp, WirePost,
};

const MAGIC: &[u8] = b"cuewire";

/// A client's first message.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hello {
    /// Of its bank's definitions; 0 if it does not know.
    pub fingerprint: u64,
    /// A secret number by which the server knows it again when it reconnects; 0 for none.
    pub token: u64,
    /// What it calls itself.
    pub name: String,
    /// For the game's admission hook.
    pub ticket: Vec<u8>,
    /// Where it hears from.
    pub listeners: Listeners,
    /// What it can do beyond version 1. With none, it is a hello of that version.
    pub capabilities: Option<Capabilities>,
}

/// A post, with how it is to be treated.
#[derive(Clone, Debug, PartialEq)]
pub struct Ask {
    /// The post.
    pub post: WirePost,
    /// Who it is for.
    pub audience: Audience,
    /// When it is heard.
    pub timing: Timing,
    /// It is a loop, which the server keeps until it is stopped.
    pub lasting: bool,
    /// The poster plays it already, and wants no copy.
    pub heard: bool,
    /// It is a loop that was accepted on an earlier connection.
    pub again: bool,
}

impl Ask {
    /// An immediate one-shot for everyone, which the poster plays already.
    pub fn plain(post: WirePost) -> Self {
        let timing = Timing::Now(post.time);
        Self { post, audience: Audience::All, timing, lasting: false, heard: true, again: false }
    }

    fn is_plain(&self) -> bool {
        let usual = self.heard && !self.lasting && !self.again;
        usual && self.audience == Audience::All && self.timing == Timing::Now(self.post.time)
    }
}

/// A message from a client.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a box would cost each post an allocation")]
pub enum Up {
    /// Asks to join.
    Hello(Hello),
    /// A hello of version 0, or one that ends after a later version than the first.
    OtherVersion(u16),
    /// Leaves for good.
    Goodbye,
    /// Asks for the time.
    Ping(u16),
    /// Says how early a scheduled post must be sent to it.
    Report {
        /// Seconds that all but the slowest of its round trips take.
        round_trip: f32,
        /// Seconds from its mixer to its speaker.
        latency: f32,
    },
    /// Says where it hears from. Of two, the one with the later count holds.
    Listeners(u32, Listeners),
    /// Is ready in a scene, on the visit with this number.
    Ready(String, u16),
    /// Has left a scene.
    Leave(Id),
    /// Posts.
    Ask(Ask),
    /// Stops a sound, with a fade in seconds.
    Stop(SoundId, f32, Timing),
    /// Changes a loop.
    Adjust(SoundId, Adjustment),
    /// Sets a replicated value.
    Set(Slot, Setting, Timing),
    /// Moves an entity.
    Motion(Motion),
    /// Asks to own an entity that nobody owns.
    Claim(u32),
    /// Ends an entity.
    Despawn(u32),
    /// Changes a loop at one moment for everyone, which the server chooses.
    AdjustAt(SoundId, Adjustment, Timing),
    /// Asks for a loop that it has silenced.
    Resend(SoundId),
    /// Gives the fingerprint of its new bank.
    Bank(u64),
    /// Voice chat.
    Voice(VoiceUp),
    /// Says by how many seconds its session time may be wrong.
    ClockError(f32),
}

impl Message for Up {
    fn short_time(&self) -> Option<SessionTime> {
        match self {
            Self::Ask(ask) => Some(ask.post.time),
            Self::Voice(VoiceUp::Open(_, post)) => Some(post.time),
            Self::Motion(motion) => Some(motion.time),
            _ => None,
        }
    }

    fn write(&self, out: &mut Writer) {
        match self {
            Self::Hello(hello) => {
                out.u8(0x10).bytes.extend_from_slice(MAGIC);
                out.u16(hello.capabilities.map_or(FIRST_VERSION, |_| VERSION))
                    .u64(hello.fingerprint)
                    .u64(hello.token);
                write_listeners(&hello.listeners, out.text(&hello.name, MAX_NAME_BYTES).blob(&hello.ticket));
                hello.capabilities.inspect(|capabilities| _ = out.varint(capabilities.0));
            }
            Self::OtherVersion(version) => {
                out.u8(0x10).bytes.extend_from_slice(MAGIC);
                out.u16(*version);
            }
            Self::Goodbye => _ = out.u8(0x11),
            Self::Ping(id) => _ = out.u8(0x12).u16(*id),
            Self::Report { round_trip, latency } => _ = out.u8(0x13).f32(*round_trip).f32(*latency),
            Self::Listeners(count, listeners) => write_listeners(listeners, out.u8(0x14).varint(*count)),
            Self::Ready(scene, visit) => _ = out.u8(0x15).text(scene, MAX_NAME_BYTES).u16(*visit),
            Self::Leave(scene) => _ = out.u8(0x16).id(*scene),
            Self::Ask(ask) => {
                if !ask.is_plain() {
                    ask.audience.write(out.u8(0x17).flags(&[ask.lasting, ask.heard, ask.again]));
                    ask.timing.write(out);
                }
                ask.post.write(out);
            }
            Self::Stop(sound, fade, timing) => {
                sound.write(out.u8(0x18));
                timing.write(out.f32(*fade));
            }
            Self::Adjust(sound, adjustment) => {
                sound.write(out.u8(0x19));
                adjustment.write(out);
            }
            Self::Set(slot, setting, timing) => {
                slot.write(*setting, out.u8(0x1a));
                timing.write(out);
            }
            Self::Motion(motion) => motion.write(out.u8(0x1b)),
            Self::Claim(entity) => _ = out.u8(0x1c).varint(*entity),
            Self::Despawn(entity) => _ = out.u8(0x1d).varint(*entity),
            Self::AdjustAt(sound, adjustment, timing) => out.optional(0x60, |out| {
                sound.write(out);
                timing.write(out);
                adjustment.write(out);
            }),
            Self::Resend(sound) => out.optional(0x61, |out| sound.write(out)),
            Self::Bank(fingerprint) => out.optional(0x62, |out| _ = out.u64(*fingerprint)),
            Self::ClockError(seconds) => out.optional(0x67, |out| _ = out.f32(*seconds)),
            Self::Voice(message) if HAS_VOICE_CHAT => message.write(out),
            Self::Voice(_) => {}
        }
    }

    fn read_optional(tag: u8, from: &mut Reader) -> Parsed<Option<Self>> {
        Ok(Some(match tag {
            0x60 => {
                let (sound, timing) = (SoundId::read(from)?, Timing::read(from)?);
                Self::AdjustAt(sound, Adjustment::read(from)?, timing)
            }
            0x61 => Self::Resend(SoundId::read(from)?),
            0x62 => Self::Bank(from.u64()?),
            0x67 => Self::ClockError(from.seconds()?),
            _ if HAS_VOICE_CHAT => return Ok(VoiceUp::read(tag, from)?.map(Self::Voice)),
            _ => return Ok(None),
        }))
    }

    fn needs(&self) -> Capabilities {
        match self {
            Self::AdjustAt(..) | Self::Resend(_) => Capabilities::HISTORY,
            Self::Adjust(_, adjustment) => adjustment.needs(),
            Self::Set(_, Setting::Glide(..), _) => Capabilities::HISTORY,
            Self::Bank(_) | Self::ClockError(_) => Capabilities::WARNINGS,
            Self::Voice(_) => Capabilities::VOICE,
            _ => Capabilities::NONE,
        }
    }

    fn fallback(&self) -> Option<Self> {
        Some(match *self {
            Self::Adjust(sound, adjustment) if adjustment.plain().needs() == Capabilities::NONE => {
                Self::Adjust(sound, adjustment.plain())
            }
            Self::Set(slot, setting, timing) => Self::Set(slot, setting.plain(), timing),
            // A server sends a loop again to a peer that may not stop it.
            Self::Resend(sound) => Self::Stop(sound, 0.0, Timing::Now(SessionTime(0))),
            _ => return None,
        })
    }

    fn read(tag: u8, from: &mut Reader) -> Parsed<Self> {
        Ok(match tag {
            0x10 => read_hello(from)?,
            0x11 => Self::Goodbye,
            0x12 => Self::Ping(from.u16()?),
            0x13 => Self::Report { round_trip: from.seconds()?, latency: from.seconds()? },
            0x14 => Self::Listeners(from.varint32()?, read_listeners(from)?),
            0x15 => Self::Ready(from.text(MAX_NAME_BYTES)?, from.u16()?),
            0x16 => Self::Leave(from.id()?),
            0x17 => {
                let [lasting, heard, again] = from.flags()?;
                let (audience, timing) = (Audience::read(from)?, Timing::read(from)?);
                Self::Ask(Ask {
                    post: WirePost::read(from.u8()?, from)?,
                    audience,
                    timing,
                    lasting,
                    heard,
                    again,
                })
            }
            0x18 => Self::Stop(SoundId::read(from)?, from.seconds()?, Timing::read(from)?),
            0x19 => Self::Adjust(SoundId::read(from)?, Adjustment::read(from)?),
            0x1a => {
                let (slot, setting) = Slot::read(from)?;
                Self::Set(slot, setting, Timing::read(from)?)
            }
            0x1b => Self::Motion(Motion::read(from)?),
            0x1c => Self::Claim(from.varint32()?),
            0x1d => Self::Despawn(from.varint32()?),
            POST.. => Self::Ask(Ask::plain(WirePost::read(tag, from)?)),
            _ => return Err(Malformed("a message is of an unknown kind")),
        })
    }
}

fn read_hello(from: &mut Reader) -> Parsed<Up> {
    if from.take(MAGIC.len())? != MAGIC {
        return Err(Malformed("it is not from Cuewire"));
    }
    let version = from.u16()?;
    if version < FIRST_VERSION || version > FIRST_VERSION && from.rest.is_empty() {
        from.rest = &[];
        return Ok(Up::OtherVersion(version));
    }
    Ok(Up::Hello(Hello {
        fingerprint: from.u64()?,
        token: from.u64()?,
        name: from.text(MAX_NAME_BYTES)?,
        ticket: from.blob(MAX_TICKET_BYTES)?.to_vec(),
        listeners: read_listeners(from)?,
        capabilities: from.when(version > FIRST_VERSION, Reader::varint)?.map(Capabilities),
    }))
}
