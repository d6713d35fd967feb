//! The messages of voice chat, which are all optional ones.

use glam::Vec3;

use super::bytes::{Parsed, Reader, Writer};
use super::position::Place;
use super::{Audience, MAX_NAME_BYTES, SoundId, WirePost};
use crate::notice::Rejection;

/// A browser's module leaves voice chat out, since the codec would add a fifth to its size.
pub const HAS_VOICE_CHAT: bool = cfg!(not(target_family = "wasm"));
/// The longest Opus packet: 64 kbit/s.
pub const MAX_OPUS_BYTES: usize = 160;
const MAX_REASON_BYTES: usize = 256;

/// 20 ms of one voice.
#[derive(Clone, Debug, PartialEq)]
pub struct VoiceFrame {
    /// Its talker, and that one's number for the voice.
    pub id: SoundId,
    /// Counts 20 ms steps, through silences too, and wraps.
    pub sequence: u16,
    /// It begins a stretch of speech.
    pub is_first: bool,
    /// It ends one.
    pub is_last: bool,
    /// Its RMS level, in decibels under full scale.
    pub quietness: u8,
    /// Where its talker says that it is.
    pub position: Option<Vec3>,
    /// One Opus packet.
    pub opus: Vec<u8>,
}

impl VoiceFrame {
    fn write(&self, out: &mut Writer) {
        let place = Place::of(self.position, out.bounds);
        let [low, high] = [1, 2].map(|bit| place.form() & bit != 0);
        self.id.write(out);
        place.write(
            out.u16(self.sequence).flags(&[low, high, self.is_first, self.is_last]).u8(self.quietness),
        );
        out.blob(&self.opus);
    }

    fn read(from: &mut Reader) -> Parsed<Self> {
        let (id, sequence) = (SoundId::read(from)?, from.u16()?);
        let ([low, high, is_first, is_last], quietness) = (from.flags()?, from.u8()?);
        let position = Place::read(u8::from(low) | u8::from(high) << 1, from)?;
        Ok(Self {
            id,
            sequence,
            is_first,
            is_last,
            quietness,
            position,
            opus: from.blob(MAX_OPUS_BYTES)?.to_vec(),
        })
    }
}

/// From a client.
#[derive(Clone, Debug, PartialEq)]
pub enum VoiceUp {
    /// Opens a voice, or changes its post.
    Open(Audience, Box<WirePost>),
    /// Speaks.
    Frame(VoiceFrame),
    /// Closes the voice with this number.
    Close(u16),
    /// Says whether the client has muted another's voice, which then takes none of its places.
    Mute(SoundId, bool),
}

impl VoiceUp {
    pub(super) fn write(&self, out: &mut Writer) {
        match self {
            Self::Open(audience, post) => out.optional(0x63, |out| {
                audience.write(out);
                post.write(out);
            }),
            Self::Frame(frame) => out.optional(0x64, |out| frame.write(out)),
            Self::Close(number) => out.optional(0x65, |out| _ = out.u16(*number)),
            Self::Mute(id, muted) => out.optional(0x66, |out| {
                id.write(out);
                out.flags(&[*muted]);
            }),
        }
    }

    pub(super) fn read(tag: u8, from: &mut Reader) -> Parsed<Option<Self>> {
        Ok(Some(match tag {
            0x63 => Self::Open(Audience::read(from)?, Box::new(WirePost::read(from.u8()?, from)?)),
            0x64 => Self::Frame(VoiceFrame::read(from)?),
            0x65 => Self::Close(from.u16()?),
            0x66 => Self::Mute(SoundId::read(from)?, from.flags::<1>()?[0]),
            _ => return Ok(None),
        }))
    }
}

/// From the server.
#[derive(Clone, Debug, PartialEq)]
pub enum VoiceDown {
    /// Gives a voice's talker by name, and its post.
    Open(String, Box<WirePost>),
    /// Passes a frame on.
    Frame(VoiceFrame),
    /// Closes a voice.
    Close(SoundId),
    /// Says why nobody hears the client's voice with this number.
    Refused(u16, Rejection),
}

impl VoiceDown {
    pub(super) fn write(&self, out: &mut Writer) {
        match self {
            Self::Open(name, post) => out.optional(0x4a, |out| post.write(out.text(name, MAX_NAME_BYTES))),
            Self::Frame(frame) => out.optional(0x4b, |out| frame.write(out)),
            Self::Close(id) => out.optional(0x4c, |out| id.write(out)),
            Self::Refused(number, why) => out.optional(0x4d, |out| {
                let (code, text) = why.to_wire();
                out.u16(*number).u8(code).text(text, MAX_REASON_BYTES);
            }),
        }
    }

    pub(super) fn read(tag: u8, from: &mut Reader) -> Parsed<Option<Self>> {
        Ok(Some(match tag {
            0x4a => Self::Open(from.text(MAX_NAME_BYTES)?, Box::new(WirePost::read(from.u8()?, from)?)),
            0x4b => Self::Frame(VoiceFrame::read(from)?),
            0x4c => Self::Close(SoundId::read(from)?),
            0x4d => {
                Self::Refused(from.u16()?, Rejection::from_wire(from.u8()?, from.text(MAX_REASON_BYTES)?))
            }
            _ => return Ok(None),
        }))
    }
}
