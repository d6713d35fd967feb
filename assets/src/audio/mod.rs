//! Sound files to clips.

pub(crate) mod bytes;
mod channels;
mod codec;
mod container;
mod error;
pub mod limits;
mod notes;
mod part;
pub(crate) mod reader;
pub(crate) mod streamed;
pub(crate) mod track;

use std::path::Path;
use std::sync::Arc;

pub use self::container::aiff_layout::named as core_audio_layout;
use cuewire_dsp::{LoopRegion, Pcm, SampleRate, Samples, Speakers};
use cuewire_model::Id;
use cuewire_model::bank::Marker;
pub(crate) use error::guarded;
pub use error::{AudioError, Fault};
use xxhash_rust::xxh3::Xxh3Default;

use self::bytes::{Bytes, SharedFile};
use self::reader::{Reader, silence_non_finite};
use self::streamed::StreamedClip;
use self::track::{Track, damage_warning};
use crate::source::{FileSource, MemoryFiles};

/// Where a clip's samples are kept. Of several that are asked for, the first serves all.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub enum Storage {
    /// In memory.
    #[default]
    Decoded,
    /// Its file is in memory, and is decoded as it plays.
    Compressed,
    /// Its file is read as it plays.
    Streamed,
}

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
    /// A further warning, due only if the clip is looped.
    pub loop_warning: Option<String>,
    /// Of the file's content; the same on every platform, loaded or streamed.
    pub hash: u64,
}

/// Decodes a file whole, or with `stream` only measures and checks it and keeps its head and its own loop start.
pub fn load(source: &Arc<dyn FileSource>, path: &Path, stream: bool) -> Result<Loaded, AudioError> {
    load_as(source, path, if stream { Storage::Streamed } else { Storage::Decoded })
}

/// As [`load`], for any storage.
pub fn load_as(source: &Arc<dyn FileSource>, path: &Path, storage: Storage) -> Result<Loaded, AudioError> {
    guarded(|| load_unguarded(source, path, storage))
        .map_err(|fault| AudioError { path: path.to_owned(), fault })
}

fn load_unguarded(source: &Arc<dyn FileSource>, path: &Path, storage: Storage) -> Result<Loaded, Fault> {
    let (mut source, mut file) = (Arc::clone(source), Bytes::new(SharedFile::open(&**source, path)?, None));
    if storage == Storage::Compressed {
        if file.len() > limits::DECODED_BYTES {
            return Err(Fault::DecodedTooLarge);
        }
        let mut bytes = Vec::new();
        file.append(0, file.len(), &mut bytes)?;
        source = Arc::new(MemoryFiles::new().with(path, bytes));
        file = Bytes::new(SharedFile::open(&*source, path)?, None);
    }
    let (track, notes) = Track::measure(&mut file)?;
    let track = Arc::new(track);
    let held = (storage == Storage::Compressed).then_some(file.len());
    let stream = storage != Storage::Decoded && StreamedClip::is_worthwhile(&track, held);
    if !stream && track.decoded_bytes(track.frames) > limits::DECODED_BYTES {
        return Err(Fault::DecodedTooLarge);
    }
    let mut warnings = notes.warnings;
    let region_of = |(start, end): (u64, Option<u64>)| {
        loop_region(start, end.unwrap_or(track.frames.max(start.saturating_add(1))), track.frames)
    };
    let (looping, warning) = match (notes.looping, notes.loop_hint.map(region_of)) {
        (Some(points), _) => region_of(points).map(|(region, warning)| (Some(region), warning))?,
        (None, Some(Ok((region, warning)))) => (Some(region), warning),
        (None, Some(Err(fault))) => (None, Some(format!("{fault}, so its loop tags are ignored"))),
        (None, None) => (None, None),
    };
    warnings.extend(warning);
    let markers = markers_within(notes.markers, track.frames, &mut warnings);

    let fingerprint = file.fingerprint()?;
    let hash = fingerprint.hash;
    let file_len = file.len();
    let mut reader = Reader::new(track.clone(), file);
    let samples = if stream {
        reader.verify()?;
        let clip = StreamedClip::new(source, path, track.clone(), fingerprint, file_len, held);
        clip.keep(&mut reader, 0)?;
        looping.map_or(Ok(()), |region| clip.keep(&mut reader, region.start))?;
        Samples::External(Arc::new(clip))
    } else {
        reader.read_all()?
    };
    warnings.extend(reader.first_damage.map(|frame| damage_warning(frame, track.rate)));
    warnings.extend(non_finite_warning(reader.not_finite));
    let pcm = Arc::new(track.clip(samples));
    Ok(Loaded { pcm, loop_region: looping, markers, warnings, loop_warning: notes.loop_warning, hash })
}

fn markers_within(mut found: Vec<(u64, String)>, frames: u64, warnings: &mut Vec<String>) -> Vec<Marker> {
    found.sort_by_key(|marker| marker.0);
    let outside = found.split_off(found.partition_point(|marker| marker.0 <= frames));
    if let Some((frame, name)) = outside.first() {
        warnings.push(format!(
            "its markers from {name:?} on, at frame {frame}, lie past its end and are ignored"
        ));
    }
    found
        .into_iter()
        .take(limits::MARKERS)
        .map(|(frame, name)| Marker { id: Id::of(&name), name, frame })
        .collect()
}

fn non_finite_warning(count: u64) -> Option<String> {
    (count > 0).then(|| format!("{count} of its samples are NaN or infinite, and play as 0"))
}

/// A clip from the game's own interleaved samples, in WAV channel order.
pub fn from_samples(rate_hz: u32, channels: usize, interleaved: &[f32]) -> Result<Loaded, Fault> {
    let speakers = Speakers::of_clip(channels).ok_or(Fault::Channels(channels))?;
    match interleaved.len() {
        _ if !limits::RATES.contains(&rate_hz) => return Err(Fault::Rate(rate_hz)),
        0 => return Err(Fault::Empty),
        samples if samples % channels != 0 => return Err(Fault::PartialFrame { samples, channels }),
        _ if size_of_val(interleaved) as u64 > limits::DECODED_BYTES => return Err(Fault::DecodedTooLarge),
        _ => {}
    }
    let mut planar = Vec::with_capacity(interleaved.len());
    for channel in 0..channels {
        planar.extend(interleaved.chunks_exact(channels).map(|frame| frame[channel]));
    }
    let warnings = non_finite_warning(silence_non_finite(&mut planar)).into_iter().collect();
    let mut hash = Xxh3Default::new();
    hash.update([rate_hz, speakers.0].map(u32::to_le_bytes).as_flattened());
    for run in planar.chunks(4096) {
        hash.update(run.iter().map(|sample| sample.to_le_bytes()).collect::<Vec<_>>().as_flattened());
    }
    let frames = (planar.len() / channels) as u64;
    let pcm =
        Arc::new(Pcm { rate: SampleRate(rate_hz), speakers, frames, samples: Samples::F32(planar.into()) });
    Ok(Loaded {
        pcm,
        loop_region: None,
        markers: Vec::new(),
        warnings,
        loop_warning: None,
        hash: hash.digest(),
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
    let Some(clip) = StreamedClip::of(pcm) else { return Ok(()) };
    guarded(|| clip.keep(&mut clip.reader(clip.open()?), frame)).map_err(|fault| clip.error(fault))
}

/// The bytes that a clip keeps in memory while it is not playing.
pub fn memory_bytes(pcm: &Pcm) -> usize {
    match &pcm.samples {
        Samples::I16(samples) => size_of_val(&**samples),
        Samples::F32(samples) => size_of_val(&**samples),
        Samples::External(_) => StreamedClip::of(pcm).map_or(0, StreamedClip::memory_bytes),
    }
}

/// Reads a file's headers alone, and fails unless [`load`] can make use of them.
pub fn recognise(source: &dyn FileSource, path: &Path) -> Result<(), Fault> {
    guarded(|| container::open(&mut Bytes::new(SharedFile::open(source, path)?, None))).map(drop)
}

/// Shows `take` all of a clip in order, as planar runs. A streamed one is read from its file.
pub fn read_through(pcm: &Pcm, mut take: impl FnMut(&Samples)) -> Result<(), AudioError> {
    let Some(clip) = StreamedClip::of(pcm) else {
        take(&pcm.samples);
        return Ok(());
    };
    let read = guarded(|| {
        let mut reader = clip.reader(clip.open()?);
        clip.pages_of(0..pcm.frames).try_for_each(|page| clip.decode(&mut reader, page).map(|run| take(&run)))
    });
    read.map_err(|fault| clip.error(fault))
}
