//! The server's optional messages, which version 2 added. Each carries its length, so that a reader can skip it.

use cuewire_dsp::{Decibels, SessionTime};
use cuewire_model::Id;
use cuewire_model::bank::Envelope;
use cuewire_model::notice::Reason;

use super::bytes::{Malformed, Parsed, Reader, Writer};
use super::{Adjustment, Capabilities, HAS_VOICE_CHAT, Moment, Past, Setting, Slot, SoundId, VoiceDown};
use crate::notice::Addressee;

/// In the order of their codes.
const FATES: [Reason; 3] = [Reason::Stolen, Reason::Cooldown, Reason::Limit];
const ADDRESSEES: [Addressee; 3] = [Addressee::Peer, Addressee::Group, Addressee::Scene];

/// A parameter or a state that is on its way to the value which was sent just before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transition {
    /// Which.
    pub slot: Slot,
    /// The value that it left.
    pub from: Setting,
    /// Seconds since.
    pub elapsed: f32,
    /// Seconds that it takes in all.
    pub seconds: f32,
}

/// See the module's description.
#[derive(Clone, Debug, PartialEq)]
pub enum Optional {
    /// Gives a playing loop its past as of this time, in place of what the client saw of it.
    Retrace(SoundId, SessionTime, Box<Past>),
    /// Ends a loop that a limit has stolen or refused.
    Cancel(SoundId, Reason, Moment),
    /// Pauses or resumes a loop.
    Pause(SoundId, bool),
    /// Pauses or resumes a bus.
    PauseBus(Id, bool),
    /// Changes a loop at this time.
    AdjustAt(SoundId, Adjustment, SessionTime),
    /// Follows a value as it stands.
    Transition(Transition),
    /// Lowers a bus, for what is left of an action that the client missed.
    Duck(Id, Decibels, Envelope),
    /// Gives the fingerprint of the server's new bank.
    Bank(u64),
    /// Says that the client has posted this event to something that does not exist.
    Unaddressed(Id, Addressee),
    /// Voice chat.
    Voice(VoiceDown),
    /// Sets the [`Record`](super::Record) with this number in the client's standby copy, or with no bytes removes it.
    Standby(u64, Vec<u8>),
}

impl Optional {
    pub(super) fn needs(&self) -> Capabilities {
        match self {
            Self::Bank(_) | Self::Unaddressed(..) => Capabilities::WARNINGS,
            Self::Voice(_) => Capabilities::VOICE,
            Self::Standby(..) => Capabilities::STANDBY,
            _ => Capabilities::HISTORY,
        }
    }

    pub(super) fn write(&self, out: &mut Writer) {
        match self {
            Self::Retrace(sound, time, past) => out.optional(0x41, |out| {
                sound.write(out);
                past.write(out.time(*time));
            }),
            Self::Cancel(sound, reason, moment) => out.optional(0x42, |out| {
                sound.write(out);
                moment.write(out.u8(FATES.iter().position(|fate| fate == reason).unwrap_or(0) as u8));
            }),
            Self::Pause(sound, paused) => out.optional(0x43, |out| {
                sound.write(out);
                out.flags(&[*paused]);
            }),
            Self::PauseBus(bus, paused) => out.optional(0x44, |out| _ = out.id(*bus).flags(&[*paused])),
            Self::AdjustAt(sound, adjustment, time) => out.optional(0x45, |out| {
                sound.write(out);
                adjustment.write(out.time(*time));
            }),
            Self::Transition(Transition { slot, from, elapsed, seconds }) => out.optional(0x46, |out| {
                slot.write(*from, out);
                out.f32(*elapsed).f32(*seconds);
            }),
            Self::Duck(bus, depth, Envelope { attack, hold, release }) => {
                out.optional(0x47, |out| _ = out.id(*bus).f32(depth.0).f32(*attack).f32(*hold).f32(*release))
            }
            Self::Bank(fingerprint) => out.optional(0x48, |out| _ = out.u64(*fingerprint)),
            Self::Unaddressed(event, addressee) => {
                out.optional(0x49, |out| _ = out.id(*event).u8(*addressee as u8))
            }
            Self::Voice(message) if HAS_VOICE_CHAT => message.write(out),
            Self::Voice(_) => {}
            Self::Standby(number, record) => out.optional(0x4e, |out| _ = out.varint(*number).blob(record)),
        }
    }

    /// None for a tag that this version does not know.
    pub(super) fn read(tag: u8, from: &mut Reader) -> Parsed<Option<Self>> {
        Ok(Some(match tag {
            0x41 => Self::Retrace(SoundId::read(from)?, from.time()?, Box::new(Past::read(from)?)),
            0x42 => {
                let sound = SoundId::read(from)?;
                let reason = FATES.get(usize::from(from.u8()?)).copied().unwrap_or(Reason::Stopped);
                Self::Cancel(sound, reason, Moment::read(from)?)
            }
            0x43 => Self::Pause(SoundId::read(from)?, from.flags::<1>()?[0]),
            0x44 => Self::PauseBus(from.id()?, from.flags::<1>()?[0]),
            0x45 => {
                let (sound, time) = (SoundId::read(from)?, from.time()?);
                Self::AdjustAt(sound, Adjustment::read(from)?, time)
            }
            0x46 => {
                let (slot, left) = Slot::read(from)?;
                Self::Transition(Transition {
                    slot,
                    from: left,
                    elapsed: from.seconds()?,
                    seconds: from.seconds()?,
                })
            }
            0x47 => {
                let (bus, depth) = (from.id()?, from.volume()?);
                let (attack, hold, release) = (from.seconds()?, from.seconds()?, from.seconds()?);
                Self::Duck(bus, depth, Envelope { attack, hold, release })
            }
            0x48 => Self::Bank(from.u64()?),
            0x49 => {
                let (event, addressee) = (from.id()?, ADDRESSEES.get(usize::from(from.u8()?)));
                Self::Unaddressed(event, *addressee.ok_or(Malformed("an addressee is of an unknown kind"))?)
            }
            0x4e => Self::Standby(from.varint()?, from.blob(usize::MAX)?.to_vec()),
            _ if HAS_VOICE_CHAT => return Ok(VoiceDown::read(tag, from)?.map(Self::Voice)),
            _ => return Ok(None),
        }))
    }
}
