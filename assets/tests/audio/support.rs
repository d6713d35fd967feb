//! Makes files, and reads clips as the mixer would.

use std::f64::consts::TAU;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use cuewire_assets::audio::{self, AudioError, Loaded};
use cuewire_assets::source::{FileSource, MemoryFiles};
use cuewire_assets::stream;
use cuewire_dsp::{Feed, LoopRegion, Pcm, Samples};
use cuewire_model::Capacities;

pub const NAME: &str = "sound.bin";

pub fn try_load(bytes: &[u8], stream: bool) -> Result<Loaded, AudioError> {
    let source: Arc<dyn FileSource> = Arc::new(MemoryFiles::new().with(NAME, bytes.to_vec()));
    audio::load(&source, Path::new(NAME), stream)
}

pub fn load(bytes: &[u8]) -> Loaded {
    try_load(bytes, false).unwrap()
}

pub fn streamed(bytes: &[u8]) -> Arc<Pcm> {
    let pcm = try_load(bytes, true).unwrap().pcm;
    assert!(matches!(pcm.samples, Samples::External(_)));
    pcm
}

/// The message of the error that a file gives, which must name it.
pub fn refusal(bytes: &[u8]) -> String {
    let message = try_load(bytes, false).unwrap_err().to_string();
    assert!(message.starts_with(NAME), "{message}");
    message
}

pub fn offline_feed() -> Box<dyn Feed + Send> {
    stream::start(&Capacities::default(), true).1
}

/// One channel of a clip, loaded or streamed.
pub fn channel(pcm: &Arc<Pcm>, channel: usize) -> Vec<f32> {
    let frames = pcm.frames as usize;
    match &pcm.samples {
        Samples::F32(samples) => samples[channel * frames..][..frames].to_vec(),
        Samples::I16(samples) => {
            samples[channel * frames..][..frames].iter().map(|&s| f32::from(s) / 32768.0).collect()
        }
        Samples::External(_) => {
            let (mut feed, mut out) = (offline_feed(), vec![0.0; frames]);
            for (index, run) in out.chunks_mut(2000).enumerate() {
                feed.begin_cell();
                assert!(feed.prepare(pcm, None, index as i64 * 2000, run.len()));
                feed.read(pcm, channel, index as u64 * 2000, run);
            }
            out
        }
    }
}

/// The clip frame at `frame` of a looped signal.
pub fn wrap(frame: u64, looping: Option<LoopRegion>) -> u64 {
    match looping {
        Some(LoopRegion { start, end }) if frame >= end => start + (frame - start) % (end - start),
        _ => frame,
    }
}

/// One cell of one voice: the first channel of `count` frames of the looped signal, unless it underruns.
pub fn pull(
    feed: &mut dyn Feed,
    pcm: &Arc<Pcm>,
    looping: Option<LoopRegion>,
    first: u64,
    count: usize,
) -> Option<Vec<f32>> {
    feed.prepare(pcm, looping, first as i64, count).then(|| {
        let mut out = vec![0.0; count];
        for (frame, sample) in (first..).zip(out.chunks_mut(1)) {
            feed.read(pcm, 0, wrap(frame, looping), sample);
        }
        out
    })
}

pub fn chunk(id: &[u8; 4], content: &[u8]) -> Vec<u8> {
    [id, &(content.len() as u32).to_le_bytes(), content, &[0][..content.len() % 2]].concat()
}

pub fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn format(tag: u32, channels: u32, rate: u32, bits: u32) -> Vec<u8> {
    let block = channels * bits / 8;
    words(&[tag | channels << 16, rate, rate.wrapping_mul(block), (block & 0xffff) | bits << 16])
}

pub fn riff(chunks: &[Vec<u8>]) -> Vec<u8> {
    chunk(b"RIFF", &[b"WAVE", &chunks.concat()[..]].concat())
}

/// A 16-bit WAV, with any further chunks after its data.
pub fn wav(rate: u32, channels: u32, interleaved: &[i16], more: &[Vec<u8>]) -> Vec<u8> {
    let data: Vec<u8> = interleaved.iter().flat_map(|sample| sample.to_le_bytes()).collect();
    riff(&[chunk(b"fmt ", &format(1, channels, rate, 16)), chunk(b"data", &data), more.concat()])
}

/// A rising tone on each channel, so that a shift of even one frame shows.
pub fn sweep(rate: u32, channels: u32, frames: u32) -> Vec<u8> {
    let sample = |index: u32| {
        let (frame, channel) = (f64::from(index / channels), f64::from(index % channels));
        let cycles = frame * (0.02 + 0.007 * channel + 0.02 * frame / f64::from(frames));
        ((cycles * TAU).sin() * 16000.0) as i16
    };
    wav(rate, channels, &(0..frames * channels).map(sample).collect::<Vec<_>>(), &[])
}

/// A generator that is the same on every run.
pub fn random(seed: u64) -> impl FnMut(u64) -> u64 {
    let mut count = 0;
    move |below| {
        count += 1;
        cuewire_model::variation::mix_key(seed, count) % below
    }
}

/// Runs a command that reads `in.wav` and writes `out`.
pub fn convert(input: &[u8], command: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.wav"), input).unwrap();
    let output =
        Command::new("sh").args(["-c", command]).current_dir(&folder).stdin(Stdio::null()).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "`{command}` failed (`./x test` installs the encoders): {errors}");
    std::fs::read(folder.path().join("out")).unwrap()
}

pub const FLAC: &str = "flac -s in.wav -o out";
pub const VORBIS: &str = "oggenc -Q -q 6 -s 1 in.wav -o out";
pub const MP3: &str = "lame --quiet -V 2 in.wav out";
pub const OPUS: &str = "opusenc --quiet --serial 1 in.wav out";
pub const M4A: &str = "ffmpeg -v error -i in.wav -c:a aac -aac_coder fast -b:a 192k -f ipod out";

/// The channels of a clip.
pub fn channels(pcm: &Arc<Pcm>) -> Vec<Vec<f32>> {
    (0..pcm.speakers.count()).map(|index| channel(pcm, index)).collect()
}

/// The channels of a file that must load with no warning, and stream with the same samples.
pub fn clean(file: &[u8]) -> Vec<Vec<f32>> {
    let loaded = load(file);
    assert_eq!(loaded.warnings, [""; 0]);
    let planes = channels(&loaded.pcm);
    assert!(planes == channels(&try_load(file, true).unwrap().pcm), "the stream differs");
    planes
}

/// Clips one after another, with mono on both sides.
pub fn in_stereo(clips: &[&[Vec<f32>]]) -> Vec<Vec<f32>> {
    (0..2).map(|side| clips.iter().flat_map(|clip| clip[side % clip.len()].clone()).collect()).collect()
}

pub fn assert_close(planes: &[Vec<f32>], expected: &[Vec<f32>], tolerance: f32) {
    assert_eq!(planes.len(), expected.len());
    for (plane, expected) in planes.iter().zip(expected) {
        let error = rms_error(plane, expected);
        assert!(error <= tolerance, "{error}");
    }
}

/// Bits, from the top of each byte down.
#[derive(Default)]
pub struct Bits(pub Vec<bool>);

impl Bits {
    /// Appends values, each with its width.
    pub fn put(&mut self, fields: &[(u64, u32)]) {
        for &(value, width) in fields {
            self.0.extend((0..width).rev().map(|bit| value >> bit & 1 == 1));
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0
            .chunks(8)
            .map(|bits| (0..).zip(bits).map(|(at, &bit)| u8::from(bit) << (7 - at)).sum())
            .collect()
    }
}

pub fn rms_error(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    (a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>() / a.len() as f32).sqrt()
}

/// The amplitude of one frequency.
pub fn level_at(samples: &[f32], hz: f64, rate: u32) -> f64 {
    let part = |wave: fn(f64) -> f64| {
        (0..)
            .zip(samples)
            .map(|(n, &s)| f64::from(s) * wave(f64::from(n) * hz * TAU / f64::from(rate)))
            .sum::<f64>()
    };
    part(f64::sin).hypot(part(f64::cos)) * 2.0 / samples.len() as f64
}

pub fn assert_warns(loaded: &Loaded, words: &str) {
    assert!(
        loaded.warnings.iter().any(|warning| warning.contains(words)),
        "no {words:?} in {:?}",
        loaded.warnings
    );
}

/// Tones under bursts of noise, so that encoders switch block sizes and lean on their bit reservoirs.
pub fn bursts(frames: u32) -> Vec<u8> {
    let mut random = random(7);
    let sample = |index: u32| {
        let noise = if index / 2 % 9000 < 1500 { random(16_000) as f32 - 8000.0 } else { 0.0 };
        ((index / 2) as f32 * 0.05 * (1 + index % 2) as f32).sin() * 8000.0 + noise
    };
    wav(48_000, 2, &(0..2 * frames).map(sample).map(|sample| sample as i16).collect::<Vec<_>>(), &[])
}
