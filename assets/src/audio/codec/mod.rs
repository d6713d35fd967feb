//! From packets to samples.

mod aac;
mod codebooks;
mod flac;
mod mp3;
mod opus;
mod pcm;
mod stock;
mod survey;
mod vorbis;

pub(crate) use aac::{AAC_RATES, AacConfig};
pub(crate) use flac::{FlacFormat, StreamInfo};
pub(crate) use mp3::{Mp3Decoder, Mp3Frame};
pub(crate) use opus::OpusLayout;
pub(crate) use pcm::{PcmFormat, SampleKind};
pub(crate) use survey::PacketScan;
pub(crate) use vorbis::VorbisPackets;

use super::Fault;

/// One packet's samples, a vector per channel in the file's order.
pub(crate) type Planes = Vec<Vec<f32>>;

pub(crate) trait Decoder: Send {
    /// Replaces the samples in `planes` with a packet's `frames`, or returns `false` if it is damaged.
    fn decode(&mut self, packet: &[u8], frames: usize, planes: &mut Planes) -> bool;

    /// Packets are missing before the next one.
    fn note_gap(&mut self) {}

    /// Whether it was started to verify, and all that it has decoded differs from the file's checksum.
    fn fails_checksum(&mut self) -> bool {
        false
    }
}

/// How a decoder starts.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub rate: u32,
    pub channels: usize,
    /// Its first packet is not the stream's first.
    pub mid_stream: bool,
    pub verify: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Adpcm {
    Microsoft,
    Ima,
    QuickTime,
}

/// A codec with all that it takes to start a decoder.
pub(crate) enum Coding {
    Pcm(PcmFormat),
    Adpcm { kind: Adpcm, block_frames: u32 },
    Flac(StreamInfo),
    Vorbis { packets: VorbisPackets, long_block: u32 },
    Mp3(Mp3Decoder),
    Aac { high_efficiency: bool },
    Opus(OpusLayout),
}

impl Coding {
    /// Whether 16 bits hold every sample exactly.
    pub fn fits_16_bits(&self) -> bool {
        match self {
            Self::Pcm(format) => format.fits_16_bits(),
            Self::Adpcm { .. } => true,
            Self::Flac(info) => info.format().bits <= 16,
            _ => false,
        }
    }

    /// Frames to decode and drop before a new decoder's output is right.
    pub fn pre_roll(&self, survey: &PacketScan) -> i64 {
        match self {
            Self::Pcm(_) | Self::Adpcm { .. } | Self::Flac(_) => 0,
            Self::Vorbis { long_block, .. } => i64::from(*long_block),
            // A frame's bits may start 511 bytes back, among earlier frames' payloads.
            Self::Mp3(_) => 1152 * (3 + 511 / survey.smallest_packet().saturating_sub(38).max(2) as i64),
            Self::Aac { .. } => 2048,
            Self::Opus(_) => 24_000,
        }
    }

    /// Opus and AAC never quite forget where their decoder started, nor does MP3 in a damaged stretch. So it is
    /// started again at every multiple of this many frames, loaded or streamed, which makes each sample depend on
    /// the file alone.
    pub fn restart_every(&self, pre_roll: i64) -> Option<u64> {
        match self {
            Self::Aac { .. } | Self::Opus(_) => Some(1 << 17),
            Self::Mp3(_) => Some((2 * pre_roll as u64).max(1 << 16)),
            _ => None,
        }
    }

    /// Whether the file has a checksum of its decoded samples.
    pub fn has_checksum(&self) -> bool {
        matches!(self, Self::Flac(info) if info.checksum().is_some())
    }

    pub fn decoder(&self, start: Start) -> Result<Box<dyn Decoder>, Fault> {
        Ok(match self {
            Self::Pcm(format) => Box::new(*format),
            Self::Adpcm { kind, block_frames } => stock::adpcm(start, *kind, (*block_frames).into())?,
            Self::Flac(info) if info.is_wide() => Box::new(flac::WideFlac::new(*info, start.verify)),
            Self::Flac(info) => stock::flac(start, *info)?,
            Self::Vorbis { packets, .. } => Box::new(vorbis::Vorbis::new(packets)?),
            Self::Mp3(decoder) => Box::new(mp3::Mp3::new(*decoder, start)?),
            Self::Aac { .. } => Box::new(aac::Aac::new(start)?),
            Self::Opus(layout) => Box::new(opus::Opus::new(layout)?),
        })
    }
}
