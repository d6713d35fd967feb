//! Samples to FLAC and Opus, with exactly their frames.

use std::io::{self, Cursor};

use cuewire::internal::{Pcm, Samples};
use flac_codec::encode::{FlacSampleWriter, Options};
use opus_pure::{Application, Bandwidth, MAX_PACKET_BYTES, OggOpusWriter, OpusEncoder, OpusHead};

/// 20 ms at 48 kHz.
const PACKET_FRAMES: usize = 960;

fn interleaved(pcm: &Pcm) -> impl Iterator<Item = f32> + Clone {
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
pub fn opus(pcm: &Pcm, is_looped: bool, kbit_per_channel: u32) -> io::Result<Vec<u8>> {
    encode_opus(pcm, is_looped, kbit_per_channel).map_err(io::Error::other)
}

fn encode_opus(pcm: &Pcm, is_looped: bool, kbit_per_channel: u32) -> opus_pure::Result<Vec<u8>> {
    let channels = pcm.speakers.count();
    // This leaves out the speech coder, which would be misled by the rate.
    let mut encoder = OpusEncoder::new(48_000, channels, Application::RestrictedLowDelay)?;
    let per_second = u64::from(kbit_per_channel) * 1000 * channels as u64 * 48_000 / u64::from(pcm.rate.0);
    encoder.bitrate_bps = per_second.clamp(16_000, 256_000 * channels as u64) as i32;
    encoder.force_bandwidth = Some(Bandwidth::Fullband);
    // A loop's end comes before its start, and its start after its end. Silence there would make the seam click.
    let (frames, run_up) = (pcm.frames as usize, if is_looped { 4 * PACKET_FRAMES } else { 0 });
    let mut head = OpusHead::for_encoder(&encoder, 48_000);
    head.pre_skip += run_up as u16;
    let end = frames + usize::from(head.pre_skip);
    let mut file = OggOpusWriter::with_serial(Vec::new(), head, opus_pure::OpusTags::new(), 1)?;
    let looped = interleaved(pcm).cycle().skip((run_up.next_multiple_of(frames) - run_up) * channels);
    let mut samples =
        looped.take(if is_looped { usize::MAX } else { frames * channels }).chain(std::iter::repeat(0.0));
    let mut packet = vec![0; MAX_PACKET_BYTES];
    for first in (0..end).step_by(PACKET_FRAMES) {
        let frames: Vec<_> = samples.by_ref().take(PACKET_FRAMES * channels).collect();
        let length = encoder.encode(&frames, PACKET_FRAMES, &mut packet)?;
        file.write_packet_with_duration(&packet[..length], PACKET_FRAMES.min(end - first) as u32)?;
    }
    file.finish()
}
