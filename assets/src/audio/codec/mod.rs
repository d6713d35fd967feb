//! From packets to samples.

mod codebooks;
mod opus;
mod pcm;
mod vorbis;

pub(crate) use opus::OpusLayout;
pub(crate) use pcm::{PcmFormat, SampleKind};
use symphonia::core::audio::Channels;
use symphonia::core::codecs::audio::well_known as codecs;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::packet::PacketRef;
use symphonia::core::units::{Duration, Timestamp};
use symphonia::default::codecs::{AacDecoder, AdpcmDecoder, FlacDecoder, MpaDecoder};
pub(crate) use vorbis::VorbisPackets;

use super::Fault;
use super::channels::ChannelMap;

/// The rates that AAC headers name by index.
pub(crate) const AAC_RATES: [u32; 13] =
    [96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8000, 7350];

/// One packet's samples, a vector per channel in the file's order.
pub(crate) type Planes = Vec<Vec<f32>>;

pub(crate) trait Decoder: Send {
    /// Replaces the samples in `planes` with a packet's `frames`, or returns `false` if it is damaged.
    fn decode(&mut self, packet: &[u8], frames: usize, planes: &mut Planes) -> bool;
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
    Flac { stream_info: [u8; 34], bits: u32 },
    Vorbis { packets: VorbisPackets, long_block: u32 },
    Mp3,
    Aac { configuration: u8 },
    Opus(OpusLayout),
}

pub(crate) fn aac_channels(configuration: u8) -> Result<ChannelMap, Fault> {
    match configuration {
        1 | 2 => ChannelMap::customary(configuration.into()),
        _ => Err(Fault::Unsupported("AAC with more than two channels".into())),
    }
}

impl Coding {
    /// Whether 16 bits hold every sample exactly.
    pub fn fits_16_bits(&self) -> bool {
        match self {
            Self::Pcm(format) => format.fits_16_bits(),
            Self::Adpcm { .. } => true,
            Self::Flac { bits, .. } => *bits <= 16,
            _ => false,
        }
    }

    /// Frames to decode and drop before a new decoder's output is right.
    pub fn pre_roll(&self, smallest_packet: usize) -> i64 {
        match self {
            Self::Pcm(_) | Self::Adpcm { .. } | Self::Flac { .. } => 0,
            Self::Vorbis { long_block, .. } => i64::from(*long_block),
            // A frame's bits may start 511 bytes back, among earlier frames' payloads.
            Self::Mp3 => 1152 * (3 + 511 / smallest_packet.saturating_sub(38).max(2) as i64),
            Self::Aac { .. } => 2048,
            Self::Opus(_) => 24_000,
        }
    }

    /// Opus and AAC never quite forget where their decoder started. So it is started again at every multiple
    /// of this many frames, loaded or streamed, which makes each sample depend on the file alone.
    pub fn restart_every(&self) -> Option<u64> {
        match self {
            Self::Aac { .. } | Self::Opus(_) => Some(1 << 17),
            _ => None,
        }
    }

    pub fn decoder(&self, rate: u32, channels: usize) -> Result<Box<dyn Decoder>, Fault> {
        let mut params = AudioCodecParameters::new();
        params.with_sample_rate(rate).with_channels(Channels::Discrete(channels as u16));
        let options = AudioDecoderOptions::default().gapless(false);
        let mut packet_frames = 0;
        let decoder = match self {
            Self::Pcm(format) => return Ok(Box::new(*format)),
            Self::Opus(layout) => return Ok(Box::new(opus::Opus::new(layout))),
            Self::Adpcm { kind, block_frames } => {
                packet_frames = u64::from(*block_frames);
                params.with_frames_per_block(packet_frames).with_max_frames_per_packet(packet_frames);
                params.for_codec(match kind {
                    Adpcm::Microsoft => codecs::CODEC_ID_ADPCM_MS,
                    Adpcm::Ima => codecs::CODEC_ID_ADPCM_IMA_WAV,
                    Adpcm::QuickTime => codecs::CODEC_ID_ADPCM_IMA_QT,
                });
                AdpcmDecoder::try_new(&params, &options).map(boxed)
            }
            Self::Flac { stream_info, .. } => {
                params.for_codec(codecs::CODEC_ID_FLAC).with_extra_data(Box::new(*stream_info));
                FlacDecoder::try_new(&params, &options).map(boxed)
            }
            Self::Vorbis { packets, .. } => return Ok(Box::new(vorbis::Vorbis::new(packets)?)),
            Self::Mp3 => MpaDecoder::try_new(params.for_codec(codecs::CODEC_ID_MP3), &options).map(boxed),
            Self::Aac { configuration } => {
                params.with_channels(Channels::Discrete((*configuration).into()));
                AacDecoder::try_new(params.for_codec(codecs::CODEC_ID_AAC), &options).map(boxed)
            }
        };
        match decoder {
            Ok(decoder) => Ok(Box::new(Symphonia { decoder, packet_frames })),
            Err(Error::Unsupported(what)) => Err(Fault::Unsupported(format!("its coding ({what})"))),
            Err(error) => Err(Fault::damaged(error.to_string())),
        }
    }
}

fn boxed(decoder: impl AudioDecoder + 'static) -> Box<dyn AudioDecoder> {
    Box::new(decoder)
}

struct Symphonia {
    decoder: Box<dyn AudioDecoder>,
    /// Only ADPCM needs to be told.
    packet_frames: u64,
}

impl Decoder for Symphonia {
    fn decode(&mut self, packet: &[u8], _: usize, planes: &mut Planes) -> bool {
        let packet = PacketRef::new(0, Timestamp::ZERO, Duration::new(self.packet_frames), packet);
        match self.decoder.decode_ref(&packet) {
            Ok(decoded) if decoded.num_planes() == planes.len() => {
                decoded.copy_to_vecs_planar(planes);
                true
            }
            _ => false,
        }
    }
}
