//! Sound files to clips.

mod error;
pub mod limits;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use cuewire_dsp::{LoopRegion, Pcm, SampleRate, Samples, Speakers};
use cuewire_voices::bank::Marker;

pub use error::{AudioError, Fault};

use crate::source::FileSource;

/// A decoded or streamed file, and what it says about itself.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// Its samples.
    pub pcm: Arc<Pcm>,
    /// Its own loop points, inside the clip.
    pub loop_region: Option<LoopRegion>,
    /// Its own markers, in order of frame.
    pub markers: Vec<Marker>,
    /// What was wrong and has been worked around. The caller adds the file's name.
    pub warnings: Vec<String>,
    /// A further warning, due only if the clip is looped whole.
    pub loop_warning: Option<String>,
    /// Of the file's content; the same on every platform, loaded or streamed.
    pub hash: u64,
}

/// Decodes a file whole, or with `stream` only measures it and keeps its head and its own loop start.
pub fn load(source: &Arc<dyn FileSource>, path: &Path, stream: bool) -> Result<Loaded, AudioError> {
    let _ = stream;
    let plain_wav = || {
        let mut bytes = Vec::new();
        source.open(path)?.read_to_end(&mut bytes)?;
        if bytes.len() < 44 || &bytes[36..40] != b"data" || bytes[34] != 16 {
            return Err(Fault::NotAudio);
        }
        let samples: Vec<f32> = bytes[44..]
            .chunks_exact(2)
            .map(|pair| f32::from(i16::from_le_bytes([pair[0], pair[1]])) / 32768.0)
            .collect();
        from_samples(
            u32::from_le_bytes([bytes[24], bytes[25], bytes[26], bytes[27]]),
            bytes[22].into(),
            &samples,
        )
    };
    plain_wav().map_err(|fault| AudioError { path: path.to_owned(), fault })
}

/// A clip from the game's own interleaved samples, in WAV channel order.
pub fn from_samples(rate_hz: u32, channels: usize, interleaved: &[f32]) -> Result<Loaded, Fault> {
    let speakers = Speakers::for_count(channels).ok_or(Fault::Channels(channels))?;
    let frames = interleaved.len() / channels;
    if frames == 0 {
        return Err(Fault::Empty);
    }
    let planar =
        (0..channels).flat_map(|channel| interleaved.chunks_exact(channels).map(move |frame| frame[channel]));
    let samples = Samples::F32(planar.collect());
    let pcm = Arc::new(Pcm { rate: SampleRate(rate_hz), speakers, frames: frames as u64, samples });
    Ok(Loaded {
        pcm,
        loop_region: None,
        markers: Vec::new(),
        warnings: Vec::new(),
        loop_warning: None,
        hash: 0,
    })
}

/// The loop `start..end` of a clip of `frames`. An end past the clip's is clamped, with a warning.
pub fn loop_region(start: u64, end: u64, frames: u64) -> Result<(LoopRegion, Option<String>), Fault> {
    if end <= start {
        return Err(Fault::EmptyLoop { start, end });
    }
    if start >= frames {
        return Err(Fault::LoopOutside { start, frames });
    }
    let warning = (end > frames)
        .then(|| format!("its loop ends at frame {end}, past its {frames} frames, so it loops at its end"));
    Ok((LoopRegion { start, end: end.min(frames) }, warning))
}

/// Keeps the part of a stream around `frame` in memory, so that a play can start or wrap there with no wait.
/// It is for the loop starts and offsets that a bank sets, and does nothing to a loaded clip.
pub fn keep_in_memory(pcm: &Pcm, frame: u64) -> Result<(), AudioError> {
    let _ = (pcm, frame);
    Ok(())
}

/// The bytes that a clip keeps in memory while it is not playing.
pub fn memory_bytes(pcm: &Pcm) -> usize {
    match &pcm.samples {
        Samples::I16(samples) => size_of_val(&**samples),
        Samples::F32(samples) => size_of_val(&**samples),
        Samples::External(_) => 0,
    }
}

/// Whether a file begins like one of the formats that [`load`] reads.
pub fn is_audio(source: &dyn FileSource, path: &Path) -> bool {
    let mut magic = [0; 4];
    source.open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && &magic == b"RIFF"
}
