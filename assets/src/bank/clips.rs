//! Gives a compiled bank's clips their audio, loop points and markers.

use std::sync::Arc;

use cuewire_model::Id;
use cuewire_model::bank::{Clip, Marker};

use super::compile::{ClipRequest, Compiled, Origin};
use super::decode::{self, Cache, Entry, LoadedClips, PreviousLoad};
use super::format::{self, Seconds};
use super::{BankInputs, Progress};
use crate::audio::{self, Loaded};
use crate::find::Finder;
use crate::{Place, Problems};

/// Returns the hash of each clip's audio, and the files for a later bank to use again.
pub(super) fn load(
    compiled: &mut Compiled<'_>,
    recipe: &BankInputs,
    known: Option<PreviousLoad<'_>>,
    progress: &Progress,
    problems: &mut Problems,
) -> (Vec<u64>, Cache) {
    let (mut hashes, mut cache) = (vec![0; compiled.clips.len()], Cache::default());
    if !recipe.with_audio {
        return (hashes, cache);
    }
    let entries = load_files(&compiled.clips, recipe, known, progress, problems);
    let mut held = LoadedClips::new(known);
    for (index, (request, entry)) in compiled.clips.iter().zip(entries).enumerate() {
        let clip = &mut compiled.bank.clips[index];
        let loaded = match &request.origin {
            Origin::Game if clip.name == Clip::LIVE => None,
            Origin::Game => own_clip(recipe, &clip.name, request.place, problems),
            Origin::File(key) => entry.map(|mut entry| {
                held.share(&mut entry);
                &cache.entry(key.clone()).or_insert(entry).loaded
            }),
        };
        if let Some(loaded) = loaded {
            hashes[index] = loaded.hash;
            fill(clip, loaded, request, problems);
        }
    }
    (hashes, cache)
}

fn load_files(
    requests: &[ClipRequest<'_>],
    recipe: &BankInputs,
    known: Option<PreviousLoad<'_>>,
    progress: &Progress,
    problems: &mut Problems,
) -> Vec<Option<Entry>> {
    let mut finder = Finder::new(&*recipe.source);
    let mut entries = vec![None; requests.len()];
    let (mut indices, mut files) = (Vec::new(), Vec::new());
    for (index, request) in requests.iter().enumerate() {
        let Origin::File(key) = &request.origin else { continue };
        entries[index] = known.and_then(|known| known.get(&*recipe.source, key, request.streams()));
        // A file that is in memory need not still exist, but a wrong letter case is still worth its warning.
        let mut found_wrong = Problems::default();
        let found = finder.find(request.place, request.written, &mut found_wrong);
        let is_due = |problem: &crate::Problem| entries[index].is_none() || !problem.is_error();
        found_wrong.into_sorted().into_iter().filter(is_due).for_each(|problem| problems.push(problem));
        if let (None, Some(path)) = (&entries[index], found) {
            indices.push(index);
            files.push((path, request.streams()));
        }
    }
    for (index, result) in indices.into_iter().zip(decode::all(&recipe.source, &files, progress)) {
        let request = &requests[index];
        match result {
            Ok(entry) => entries[index] = Some(entry),
            Err(error) => {
                let problem = request.place.error(format!("`{}`: {}", request.written, error.fault));
                problems.push(problem.help(format!("mend or replace `{}`", error.path.display())));
            }
        }
    }
    entries
}

fn own_clip<'a>(
    recipe: &'a BankInputs,
    name: &str,
    place: Place<'_>,
    problems: &mut Problems,
) -> Option<&'a Loaded> {
    problems.push(match recipe.own_clips.get(name) {
        Some(Ok(loaded)) => return Some(loaded),
        Some(Err(fault)) => {
            place.error(format!("the game's clip `{name}`: {fault}")).help("give it other samples")
        }
        None => place
            .warning(format!("the game has not supplied the clip `{name}`, so it is silent"))
            .help("the game adds it with `BankBuilder::clip`"),
    });
    None
}

fn fill(clip: &mut Clip, loaded: &Loaded, request: &ClipRequest<'_>, problems: &mut Problems) {
    clip.pcm = Some(Arc::clone(&loaded.pcm));
    clip.loop_region = loaded.loop_region;
    clip.markers.clone_from(&loaded.markers);
    if let Some((said, place)) = request.said {
        set_loop(clip, loaded, said, place, problems);
        add_markers(clip, loaded, said, place, problems);
    }
    let loops_whole = request.usage.looped && clip.loop_region.is_none();
    for warning in loaded.warnings.iter().chain(loaded.loop_warning.iter().filter(|_| loops_whole)) {
        problems.push(request.place.warning(format!("`{}`: {warning}", clip.name)));
    }

    let offsets = request.usage.offsets.iter().map(|&offset| frame_at(loaded, Seconds(offset)));
    let starts = offsets.chain(clip.loop_region.map(|region| region.start));
    for frame in starts.filter(|frame| (1..loaded.pcm.frames).contains(frame)) {
        if let Err(error) = audio::keep_in_memory(&loaded.pcm, frame) {
            let problem = request.place.error(format!("`{}`: {}", clip.name, error.fault));
            problems.push(problem.help(format!("mend or replace `{}`", error.path.display())));
        }
    }
}

fn frame_at(loaded: &Loaded, seconds: Seconds) -> u64 {
    (seconds.0 * loaded.pcm.rate.hz()).round() as u64
}

fn length_of(loaded: &Loaded) -> String {
    let Loaded { pcm, .. } = loaded;
    format!("the clip has {} frames, or {:.3} s", pcm.frames, pcm.frames as f64 / pcm.rate.hz())
}

fn set_loop(
    clip: &mut Clip,
    loaded: &Loaded,
    said: &format::Clip,
    place: Place<'_>,
    problems: &mut Problems,
) {
    let ([start, end], place) = match (said.loop_points_frames, said.loop_points) {
        (Some(frames), _) => (frames, place.get("loop_points_frames")),
        (None, Some(seconds)) => (seconds.map(|point| frame_at(loaded, point)), place.get("loop_points")),
        (None, None) => return,
    };
    match audio::loop_region(start, end, loaded.pcm.frames) {
        Ok((region, warning)) => {
            clip.loop_region = Some(region);
            if let Some(warning) = warning {
                problems.push(place.warning(format!("`{}`: {warning}", clip.name)).help(length_of(loaded)));
            }
        }
        Err(fault) => problems.push(place.error(format!("`{}`: {fault}", clip.name)).help(length_of(loaded))),
    }
}

fn add_markers(
    clip: &mut Clip,
    loaded: &Loaded,
    said: &format::Clip,
    place: Place<'_>,
    problems: &mut Problems,
) {
    let in_seconds = said.markers.iter().map(|(name, &at)| ("markers", name, frame_at(loaded, at)));
    let in_frames = said.markers_frames.iter().map(|(name, &frame)| ("markers_frames", name, frame));
    let is_replaced = |name| said.markers.contains_key(name) || said.markers_frames.contains_key(name);
    clip.markers = loaded.markers.iter().filter(|marker| !is_replaced(&marker.name)).cloned().collect();
    for (key, name, frame) in in_seconds.chain(in_frames) {
        if frame < loaded.pcm.frames {
            clip.markers.push(Marker { name: name.clone(), id: Id::of(name), frame });
        } else {
            let message =
                format!("the marker `{name}` is past the end of `{}`, and is never reached", clip.name);
            problems.push(place.get(key).get(name).warning(message).help(length_of(loaded)));
        }
    }
    clip.markers.sort_by_key(|marker| marker.frame);
}
