//! Gives a compiled bank's clips their audio, loop points and markers.

use std::path::PathBuf;
use std::sync::Arc;

use cuewire_model::Id;
use cuewire_model::bank::{Clip, Marker};

use super::compile::{ClipRequest, Compiled, Origin};
use super::decode::{self, Cache, Entry, LoadedClips, PreviousLoad, Whence};
use super::format::{self, Seconds};
use super::pack::{Pack, Packs};
use super::{BankInputs, Progress};
use crate::audio::{self, Loaded};
use crate::find::{Finder, LANGUAGE};
use crate::source::without_dots;
use crate::{Place, Problems, path_beside};

/// Where clips are loaded from.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub recipe: &'a BankInputs,
    pub packs: &'a Packs,
    pub known: Option<PreviousLoad<'a>>,
}

/// How one of a bank's clips was loaded.
#[derive(Clone, Default)]
pub(super) struct Loading {
    /// Its place in the [`Cache`], if it came from a file.
    pub key: Option<PathBuf>,
    /// Of its audio.
    pub hash: u64,
    /// The frames from which a stream is kept ready to start.
    pub starts: Vec<u64>,
}

/// Returns how each clip was loaded, and the files for a later bank to use again.
pub(super) fn load(
    compiled: &mut Compiled<'_>,
    sources: Sources<'_>,
    progress: &Progress,
    problems: &mut Problems,
) -> (Vec<Loading>, Cache) {
    let (mut loadings, mut cache) = (vec![Loading::default(); compiled.clips.len()], Cache::default());
    if !sources.recipe.with_audio {
        return (loadings, cache);
    }
    let entries = load_files(compiled, sources, progress, problems);
    let mut held = LoadedClips::new(sources.known);
    for (index, (request, entry)) in compiled.clips.iter().zip(entries).enumerate() {
        let (clip, loading) = (&mut compiled.bank.clips[index], &mut loadings[index]);
        let loaded = match &request.origin {
            Origin::Game if clip.name == Clip::LIVE => None,
            Origin::Game => own_clip(sources.recipe, &clip.name, request.place, problems),
            Origin::File(_) | Origin::Packed(..) => entry.map(|(key, mut entry)| {
                held.share(&mut entry);
                loading.key = Some(key.clone());
                &cache.entry(key).or_insert(entry).loaded
            }),
        };
        if let Some(loaded) = loaded {
            (loading.hash, loading.starts) = (loaded.hash, fill(clip, loaded, request, problems));
        }
    }
    (loadings, cache)
}

/// A sound in memory, or else where it is.
type Found<'a> = (PathBuf, Result<Entry, Whence<'a>>);

fn load_files(
    compiled: &Compiled<'_>,
    sources: Sources<'_>,
    progress: &Progress,
    problems: &mut Problems,
) -> Vec<Option<(PathBuf, Entry)>> {
    let (requests, languages) = (&compiled.clips, &compiled.bank.languages);
    let chosen =
        sources.recipe.language.as_ref().filter(|chosen| languages.contains(chosen)).or(languages.first());
    let mut finder = Finder::new(&*sources.recipe.source);
    let (mut entries, mut places, mut files) = (vec![None; requests.len()], Vec::new(), Vec::new());
    for (index, request) in requests.iter().enumerate() {
        let found = match request.origin {
            Origin::Game => None,
            Origin::File(_) => {
                find_in_language(request, chosen.zip(languages.first()), sources, &mut finder, problems)
            }
            Origin::Packed(pack, clip) => {
                find_packed(request, &sources.packs[pack], clip, chosen, sources, problems)
            }
        };
        match found {
            Some((key, Ok(entry))) => entries[index] = Some((key, entry)),
            Some((key, Err(whence))) => {
                places.push((index, key));
                files.push((whence, request.storage()));
            }
            None => {}
        }
    }
    for ((index, key), result) in
        places.into_iter().zip(decode::all(&sources.recipe.source, &files, progress))
    {
        let request = &requests[index];
        match result {
            Ok(entry) => entries[index] = Some((key, entry)),
            Err(error) => {
                let problem = request.place.error(format!("`{}`: {}", request.written, error.fault));
                problems.push(problem.help(format!("mend or replace `{}`", error.path.display())));
            }
        }
    }
    entries
}

/// `languages` are the chosen one and the first.
fn find_in_language<'a>(
    request: &ClipRequest<'_>,
    languages: Option<(&String, &String)>,
    sources: Sources<'_>,
    finder: &mut Finder<'_>,
    problems: &mut Problems,
) -> Option<Found<'a>> {
    let Some((chosen, first)) = languages.filter(|_| request.written.contains(LANGUAGE)) else {
        return find(request, &request.written, sources, finder, problems);
    };
    let mut written = request.written.replace(LANGUAGE, chosen);
    let is_there = |found: Found<'_>| !matches!(found.1, Err(Whence::File(path)) if sources.recipe.source.open(&path).is_err());
    if chosen != first
        && !find(request, &written, sources, finder, &mut Problems::default()).is_some_and(is_there)
    {
        let problem = request
            .place
            .warning(format!("there is no file `{written}`, so `{first}` is heard in its place"));
        problems.push(problem.help(format!("add the line in `{chosen}`")));
        written = request.written.replace(LANGUAGE, first);
    }
    find(request, &written, sources, finder, problems)
}

fn find<'a>(
    request: &ClipRequest<'_>,
    written: &str,
    sources: Sources<'_>,
    finder: &mut Finder<'_>,
    problems: &mut Problems,
) -> Option<Found<'a>> {
    let key = without_dots(&path_beside(request.place.path(), written));
    let known = sources.known.and_then(|known| known.get(&*sources.recipe.source, &key, request.storage()));
    // A file that is in memory need not still exist, but a wrong letter case is still worth its warning.
    let mut found_wrong = Problems::default();
    let found = finder.find(request.place, written, &mut found_wrong);
    let is_due = |problem: &crate::Problem| known.is_none() || !problem.is_error();
    found_wrong.into_sorted().into_iter().filter(is_due).for_each(|problem| problems.push(problem));
    Some((key, known.map(Ok).or(found.map(|path| Err(Whence::File(path))))?))
}

fn find_packed<'a>(
    request: &ClipRequest<'_>,
    pack: &'a Pack,
    clip: Option<u32>,
    language: Option<&String>,
    sources: Sources<'_>,
    problems: &mut Problems,
) -> Option<Found<'a>> {
    let Some(sound) = clip.and_then(|clip| pack.sound_of(clip, language)) else {
        if pack.has_audio() {
            let problem = request.place.error(format!("the pack does not hold `{}`", request.written));
            problems.push(problem.help("make it again with `cuewire pack`"));
        }
        return None;
    };
    let key = pack.key_of(sound);
    let known = sources.known.and_then(|known| known.get(&*sources.recipe.source, &key, request.storage()));
    Some((key, known.ok_or(Whence::Packed(pack, sound))))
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

/// Returns the frames from which it is kept ready to start.
fn fill(clip: &mut Clip, loaded: &Loaded, request: &ClipRequest<'_>, problems: &mut Problems) -> Vec<u64> {
    clip.pcm = Some(Arc::clone(&loaded.pcm));
    clip.loop_region = loaded.loop_region;
    clip.markers.clone_from(&loaded.markers);
    if let Some((said, place)) = request.said {
        set_loop(clip, loaded, said, place, problems);
        add_markers(clip, loaded, said, place, problems);
        clip.is_ambisonic = said.ambisonic;
        if said.ambisonic && clip.speakers(loaded.pcm.speakers).ambisonics().is_none() {
            let message = format!("`{}` has {} channels", clip.name, loaded.pcm.speakers.count());
            problems.push(place.get("ambisonic").error(message).help("an AmbiX field has 4, 9 or 16"));
        }
    }
    let loops_whole = request.usage.looped && clip.loop_region.is_none();
    for warning in loaded.warnings.iter().chain(loaded.loop_warning.iter().filter(|_| loops_whole)) {
        problems.push(request.place.warning(format!("`{}`: {warning}", clip.name)));
    }

    let offsets = request.usage.offsets.iter().map(|&offset| frame_at(loaded, Seconds(offset)));
    let starts = offsets.chain(clip.loop_region.map(|region| region.start));
    let starts: Vec<_> = starts.filter(|frame| (1..loaded.pcm.frames).contains(frame)).collect();
    for &frame in &starts {
        if let Err(error) = audio::keep_in_memory(&loaded.pcm, frame) {
            let problem = request.place.error(format!("`{}`: {}", clip.name, error.fault));
            problems.push(problem.help(format!("mend or replace `{}`", error.path.display())));
        }
    }
    starts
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
