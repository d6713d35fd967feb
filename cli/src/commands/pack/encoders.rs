//! Samples to FLAC and Opus, with exactly their frames.

use std::io::{self, Cursor};

use cuewire::internal::{Pcm, Samples};
use flac_codec::encode::{FlacSampleWriter, Options};
use ruopus::ogg::{OpusHead, OpusTags, PageWriter};
use ruopus::{Bandwidth, OpusEncoder};

/// 20 ms at 48 kHz.
const PACKET_FRAMES: usize = 960;
const MAX_PACKET_BYTES: usize = 1275;
/// The delay of Opus's transform coder, the only one that is used.
const PRE_SKIP: u16 = 120;
const PACKETS_PER_PAGE: usize = 50;

fn interleaved(pcm: &Pcm) -> impl Iterator<Item = f32> {
    let (frames, channels) = (pcm.frames as usize, pcm.speakers.count());
    (0..frames * channels).map(move |index| {
        let place = index % channels * frames + index / channels;
        match &pcm.samples {
            Samples::I16(samples) => f32::from(samples[place]) / 32_768.0,
            Samples::F32(samples) => samples[place],
            Samples::External(_) => 0.0,
        }
    })
}

/// None if 24 bits do not hold every sample exactly.
pub fn flac(pcm: &Pcm) -> io::Result<Option<Vec<u8>>> {
    let bits = if matches!(pcm.samples, Samples::I16(_)) { 16 } else { 24 };
    let full_scale = (1 << (bits - 1)) as f32;
    let whole = |sample: f32| {
        Some(sample * full_scale).filter(|it| it.fract() == 0.0 && (-full_scale..full_scale).contains(it))
    };
    let Some(samples) =
        interleaved(pcm).map(|sample| Some(whole(sample)? as i32)).collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let (mut file, options) = (Cursor::new(Vec::new()), Options::default().no_padding().no_seektable());
    FlacSampleWriter::new(
        &mut file,
        options,
        pcm.rate.0,
        bits,
        pcm.speakers.count() as u8,
        Some(samples.len() as u64),
    )
    .and_then(|mut writer| writer.write(&samples).and_then(|()| writer.finalize()))
    .map_err(io::Error::other)?;
    Ok(Some(file.into_inner()))
}

/// For one or two channels. They are coded as if at 48 kHz, and the pack keeps their true rate, so no frame moves.
pub fn opus(pcm: &Pcm, kbit_per_channel: u32) -> io::Result<Vec<u8>> {
    let (channels, end) = (pcm.speakers.count(), pcm.frames + u64::from(PRE_SKIP));
    let mut encoder = OpusEncoder::new(channels);
    encoder.set_bandwidth(Bandwidth::FullBand);
    let per_second = u64::from(kbit_per_channel) * 1000 * channels as u64 * 48_000 / u64::from(pcm.rate.0);
    encoder.set_bitrate(Some(per_second.clamp(16_000, 256_000 * channels as u64) as u32));
    let (mut pages, mut file) = (PageWriter::new(1), Vec::new());
    let tags = OpusTags { vendor: b"Cuewire".to_vec(), comments: Vec::new() };
    for head in [OpusHead::family0(channels as u8, PRE_SKIP, 48_000).to_bytes(), tags.to_bytes()] {
        pages.push(&mut file, &head, 0, false);
        pages.flush(&mut file);
    }
    let (mut samples, packets) =
        (interleaved(pcm).chain(std::iter::repeat(0.0)), end.div_ceil(PACKET_FRAMES as u64));
    for count in 1..=packets {
        let frames: Vec<_> = samples.by_ref().take(PACKET_FRAMES * channels).collect();
        let packet = encoder.encode(&frames, MAX_PACKET_BYTES).map_err(io::Error::other)?;
        pages.push(&mut file, &packet, end.min(count * PACKET_FRAMES as u64), count == packets);
        if count % PACKETS_PER_PAGE as u64 == 0 && count < packets {
            pages.flush(&mut file);
        }
    }
    Ok(file)
}
