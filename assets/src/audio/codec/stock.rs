//! The decoders of `symphonia`.

use symphonia_bundle_flac::FlacDecoder;
use symphonia_bundle_mp3::MpaDecoder;
use symphonia_codec_aac::AacDecoder;
use symphonia_codec_adpcm::AdpcmDecoder;
use symphonia_core::audio::Channels;
use symphonia_core::codecs::audio::well_known as codecs;
use symphonia_core::codecs::audio::{AudioCodecId, AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia_core::errors::Error;
use symphonia_core::packet::PacketRef;
use symphonia_core::units::{Duration, Timestamp};

use super::{Adpcm, Decoder, Planes, Start, StreamInfo};
use crate::audio::Fault;

type Started = Result<Box<dyn Decoder>, Fault>;

pub(super) fn adpcm(start: Start, kind: Adpcm, block_frames: u64) -> Started {
    let codec = match kind {
        Adpcm::Microsoft => codecs::CODEC_ID_ADPCM_MS,
        Adpcm::Ima => codecs::CODEC_ID_ADPCM_IMA_WAV,
        Adpcm::QuickTime => codecs::CODEC_ID_ADPCM_IMA_QT,
    };
    let mut params = parameters(start, codec);
    params.with_frames_per_block(block_frames).with_max_frames_per_packet(block_frames);
    wrap(AdpcmDecoder::try_new(&params, &options(start)), block_frames)
}

pub(super) fn flac(start: Start, info: StreamInfo) -> Started {
    let mut params = parameters(start, codecs::CODEC_ID_FLAC);
    wrap(FlacDecoder::try_new(params.with_extra_data(Box::new(info.0)), &options(start)), 0)
}

pub(super) fn mp3(start: Start) -> Started {
    wrap(MpaDecoder::try_new(&parameters(start, codecs::CODEC_ID_MP3), &options(start)), 0)
}

pub(super) fn aac(start: Start) -> Started {
    wrap(AacDecoder::try_new(&parameters(start, codecs::CODEC_ID_AAC), &options(start)), 0)
}

fn parameters(start: Start, codec: AudioCodecId) -> AudioCodecParameters {
    let mut params = AudioCodecParameters::new();
    params
        .for_codec(codec)
        .with_sample_rate(start.rate)
        .with_channels(Channels::Discrete(start.channels as u16));
    params
}

fn options(start: Start) -> AudioDecoderOptions {
    AudioDecoderOptions::default().gapless(false).verify(start.verify)
}

fn wrap(decoder: Result<impl AudioDecoder + 'static, Error>, packet_frames: u64) -> Started {
    match decoder {
        Ok(decoder) => Ok(Box::new(Symphonia { decoder: Box::new(decoder), packet_frames })),
        Err(Error::Unsupported(what)) => Err(Fault::Unsupported(format!("its coding ({what})"))),
        Err(error) => Err(Fault::damaged(error.to_string())),
    }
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

    fn fails_checksum(&mut self) -> bool {
        self.decoder.finalize().verify_ok == Some(false)
    }
}
