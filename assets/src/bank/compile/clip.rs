//! Clips: one for each file, however many sounds play it, with how they play it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use cuewire_model::Id;
use cuewire_model::bank::{Clip, ClipIndex, NodeIndex, NodeKind, Settings};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Compiler;
use super::shape::played;
use crate::audio::Storage;
use crate::bank::files::File;
use crate::bank::format;
use crate::source::without_dots;
use crate::{Place, path_beside};

/// A stream keeps its samples in memory at this many start offsets.
const MAX_OFFSETS: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::bank) enum Origin {
    File(PathBuf),
    /// A pack by its place among those that are open, and a clip of it, unless it lacks the one that is named.
    Packed(usize, Option<u32>),
    /// The game supplies it, under the clip's name.
    Game,
}

/// What loading a clip needs to know.
pub(in crate::bank) struct ClipRequest<'a> {
    pub origin: Origin,
    /// Its name, and the place, where it is first played.
    pub written: Cow<'a, str>,
    pub place: Place<'a>,
    /// Its entry under `clips`.
    pub said: Option<(&'a format::Clip, Place<'a>)>,
    pub usage: Usage,
    /// The node that plays it with no settings.
    bare: NodeIndex,
}

impl ClipRequest<'_> {
    /// A file that anything needs in memory is held there for all, since a stream would sound the same.
    pub fn storage(&self) -> Storage {
        match self.said.and_then(|(said, _)| said.stream) {
            Some(true) => Storage::Streamed,
            Some(false) => Storage::Decoded,
            None => self.usage.storage.unwrap_or_default(),
        }
    }
}

/// All the ways in which a sound is played, from the events down.
#[derive(Clone, Default)]
pub(in crate::bank) struct Usage {
    /// None if nothing plays it.
    storage: Option<Storage>,
    pub looped: bool,
    /// The fixed offsets, in seconds, at which it starts; empty if nothing plays it.
    pub offsets: Vec<f64>,
}

impl Usage {
    fn from_the_top() -> Self {
        Self { storage: Some(Storage::Decoded), offsets: vec![0.0], ..Self::default() }
    }

    fn through(mut self, settings: &Settings, storage: Option<Storage>) -> Self {
        self.storage = storage.or(self.storage);
        self.looped |= settings.looping;
        self.offsets.iter_mut().for_each(|offset| *offset += settings.offset);
        self
    }

    fn add(&mut self, other: &Self, loop_reaches: bool) {
        self.storage = self.storage.into_iter().chain(other.storage).min();
        self.looped |= other.looped && loop_reaches;
        for offset in &other.offsets {
            if self.offsets.len() < MAX_OFFSETS && !self.offsets.contains(offset) {
                self.offsets.push(*offset);
            }
        }
    }
}

/// A file by its path, or the game's clip by its name.
type Key<'a> = (Origin, Cow<'a, str>);

#[derive(Default)]
pub(super) struct Clips<'a> {
    pub requests: Vec<ClipRequest<'a>>,
    pub mentions: Vec<u32>,
    /// Every text that has been taken for a clip's name.
    pub written: FxHashSet<Cow<'a, str>>,
    /// Each bank file that names a sound file, how it does, and the path that this comes to.
    pub spellings: Vec<(&'a Path, Cow<'a, str>, PathBuf)>,
    index: FxHashMap<Key<'a>, u32>,
    /// The entries under `clips` that nothing has played yet.
    said: FxHashMap<Key<'a>, (&'a format::Clip, Place<'a>)>,
    from_game: FxHashSet<&'a str>,
}

impl<'a> Compiler<'a, '_> {
    fn key(&mut self, written: Cow<'a, str>, place: Place<'a>) -> Key<'a> {
        if written == Clip::LIVE || self.is_from_game(&written) {
            return (Origin::Game, written);
        }
        if let Some((pack, clip)) = self.packs.clip_named(place.path(), &written) {
            return (Origin::Packed(pack, clip), Cow::default());
        }
        let path = without_dots(&path_beside(place.path(), &written));
        if self.recipe.notes_spellings {
            self.clips.spellings.push((place.path(), written, path.clone()));
        }
        (Origin::File(path), Cow::default())
    }

    pub(super) fn describe_clips(&mut self, files: &'a [File]) {
        let all = || files.iter().flat_map(|file| file.content.clips.iter().map(move |clip| (file, clip)));
        self.clips
            .from_game
            .extend(all().filter(|(_, (_, said))| said.from_game).map(|(_, (name, _))| name.as_str()));
        for (file, (name, said)) in all() {
            let place = file.document.root().get("clips").get(name);
            let seconds = said.loop_points.map(|points| ("loop_points", points[0].0 < points[1].0));
            let frames = said.loop_points_frames.map(|points| ("loop_points_frames", points[0] < points[1]));
            if let (Some(_), Some((key, _))) = (seconds, frames) {
                self.resolver.report(
                    place.get(key).error("the loop is given twice").help("give it in seconds or in frames"),
                );
            }
            let key = self.key(name.into(), place);
            let reversed = seconds.into_iter().chain(frames).find(|(_, rises)| !rises);
            if let Some((key, _)) = reversed {
                let problem = place.get(key).error(format!("the loop of `{name}` is empty or reversed"));
                self.resolver.report(problem.help("give its start, and then a later end"));
            } else if let Some((_, first)) = self.clips.said.insert(key, (said, place)) {
                self.resolver.report(
                    place.error(format!("`{name}` is also described at {first}")).help("describe it once"),
                );
            }
        }
    }

    pub(super) fn clip_node(&mut self, written: Cow<'a, str>, place: Place<'a>) -> Option<NodeIndex> {
        let key = self.key(written.clone(), place);
        if key.0 != Origin::Game && !written.contains(['.', '/', '\\']) {
            let written = &*written;
            let known = self
                .resolver
                .names()
                .sounds
                .keys()
                .copied()
                .chain(self.recipe.own_clips.keys().map(String::as_str));
            let mut problem = place.error(format!("there is no sound `{written}`"));
            if self.resolver.names().events.contains_key(written) {
                problem =
                    problem.help(format!("`{written}` is an event; only sounds and files can be played"));
            }
            let problem = self.resolver.with_nearest(problem, written, known);
            return self
                .resolver
                .fail(problem.help("define it under `sounds`, or name a file with its extension"));
        }
        let index = match self.clips.index.get(&key) {
            Some(&index) => index,
            None => {
                let index = self.bank.clips.len() as u32;
                // No id from the file's name, which may differ from one language to the next.
                let bare = self.add_plain_node(Id::default(), NodeKind::Clip(ClipIndex(index)), place)?;
                let (origin, said) = (key.0.clone(), self.clips.said.remove(&key));
                self.clips.requests.push(ClipRequest {
                    origin,
                    written: written.clone(),
                    place,
                    said,
                    usage: Usage::default(),
                    bare,
                });
                self.bank.clips.push(Clip {
                    is_ambisonic: false,
                    name: written.to_string(),
                    pcm: None,
                    loop_region: None,
                    markers: Vec::new(),
                });
                self.clips.index.insert(key, index);
                index
            }
        };
        self.clips.written.insert(written);
        self.clips.mentions.push(index);
        Some(self.clips.requests[index as usize].bare)
    }

    pub(super) fn is_from_game(&self, written: &str) -> bool {
        self.recipe.own_clips.contains_key(written) || self.clips.from_game.contains(written)
    }

    pub(super) fn is_bare_clip(&self, clip: ClipIndex, node: NodeIndex) -> bool {
        self.clips.requests[clip.0 as usize].bare == node
    }

    /// Carries `stream`, `loop` and `offset` down to the clips. `storages` has what each event asks for.
    pub(super) fn note_usage(&mut self, storages: &[Option<Storage>]) {
        let mut usages = vec![Usage::default(); self.bank.nodes.len()];
        for (event, &storage) in self.bank.events.iter().zip(storages) {
            let usage = Usage::from_the_top().through(&event.settings, storage);
            played(&event.actions).for_each(|node| usages[node.0 as usize].add(&usage, true));
            event.settings.release.inspect(|release| usages[release.0 as usize].add(&usage, false));
        }
        for (clip, _) in &self.impulses {
            self.clips.requests[clip.0 as usize].usage.add(&Usage::from_the_top(), false);
        }
        for (index, node) in self.bank.nodes.iter().enumerate().rev() {
            let usage =
                std::mem::take(&mut usages[index]).through(&node.settings, self.shapes[index].storage);
            if let NodeKind::Clip(clip) = node.kind {
                self.clips.requests[clip.0 as usize].usage.add(&usage, true);
            }
            for child in node.kind.children() {
                usages[child.0 as usize].add(&usage, !node.kind.takes_steps());
            }
            node.settings.release.inspect(|release| usages[release.0 as usize].add(&usage, false));
        }
    }

    pub(super) fn unused_clips(&mut self) {
        if self.resolver.problems().has_errors() {
            return;
        }
        for (_, place) in self.clips.said.values() {
            let problem = place.warning("no sound plays this clip");
            self.resolver.report(problem.help("name it here as the sounds do, or remove it"));
        }
    }
}
