//! From the definitions of all files to one [`Bank`], still without audio.
//!
//! A mistake is reported and compiling goes on, so that one run finds them all. A sound's children always
//! stand before it in [`Bank::nodes`], so what depends on them is one pass up or down that list.

mod action;
mod audit;
mod bus;
mod clip;
mod container;
mod curve;
mod dialogue;
mod effect;
mod event;
mod languages;
mod music;
mod names;
mod pattern;
mod posts;
mod resolver;
mod settings;
mod shape;
mod sound;
mod spatial;
mod value;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub use audit::keeps_the_rules;
pub(super) use bus::plain_master;
pub(super) use clip::{ClipRequest, Origin};
pub(super) use container::is_inherited;
use cuewire_model::Id;
use cuewire_model::bank::{Bank, Choice, ClipIndex, NodeIndex};
use names::{Names, one_of};
use resolver::Resolver;
use rustc_hash::{FxHashMap, FxHashSet};
pub(super) use shape::played;
pub(super) use value::perspective;

use super::BankInputs;
use super::files::File;
use super::pack::Packs;
use crate::find::Finder;
use crate::{Place, Problems};

/// A bank, and what its clips still need.
pub(super) struct Compiled<'a> {
    pub bank: Bank,
    /// One for each of the bank's clips.
    pub clips: Vec<ClipRequest<'a>>,
    /// A clip's index for each place that names one.
    pub mentions: Vec<u32>,
    /// See [`BankInputs::notes_spellings`].
    pub spellings: Vec<(&'a Path, Cow<'a, str>, PathBuf)>,
    /// One for each of the bank's events.
    pub event_places: Vec<Place<'a>>,
    /// Where each segment has its bars.
    pub segments: FxHashMap<NodeIndex, Place<'a>>,
    /// Where each convolution names its file.
    pub impulses: Vec<(ClipIndex, Place<'a>)>,
    /// By clip, once they have been found: the markers of those that segments play, in seconds.
    pub markers: Vec<Option<Vec<(f64, String)>>>,
}

struct Compiler<'a, 'n> {
    resolver: Resolver<'a, 'n>,
    recipe: &'n BankInputs,
    packs: &'n Packs,
    finder: Finder<'n>,

    bank: Bank,
    clips: clip::Clips<'a>,
    /// One for each of the bank's nodes.
    shapes: Vec<shape::Shape>,
    named_sounds: FxHashMap<&'a str, sound::Progress>,
    /// The named sounds that are being compiled, outermost first.
    trail: Vec<&'a str>,
    nesting: usize,
    /// The name of the event or sound being compiled, with the nesting of its own keys.
    own_name: Option<(&'a str, usize)>,
    node_ids: FxHashSet<Id>,
    /// The event or named sound being compiled, and how many sounds have been written in place inside it.
    owner: (Id, u32),
    segments: FxHashMap<NodeIndex, Place<'a>>,
    impulses: Vec<(ClipIndex, Place<'a>)>,
    /// The parameters whose ranges a switch container follows.
    ranged: FxHashSet<Id>,
}

pub(super) fn compile<'a>(
    files: &'a [File],
    recipe: &BankInputs,
    packs: &Packs,
    problems: &mut Problems,
) -> Compiled<'a> {
    let names = Names::gather(files, problems);
    let mut compiler = Compiler {
        resolver: Resolver::new(&names, problems),
        recipe,
        packs,
        finder: Finder::new(&*recipe.source),
        bank: Bank::default(),
        clips: clip::Clips::default(),
        shapes: Vec::new(),
        named_sounds: FxHashMap::default(),
        trail: Vec::new(),
        nesting: 0,
        own_name: None,
        node_ids: names.sounds.keys().map(|name| Id::of(name)).collect(),
        owner: (Id::default(), 0),
        segments: FxHashMap::default(),
        impulses: Vec::new(),
        ranged: FxHashSet::default(),
    };
    compiler.bank.languages = languages::languages(files, compiler.resolver.problems());
    value::values(&mut compiler.resolver, &mut compiler.bank);
    compiler.describe_clips(files);
    bus::buses(&mut compiler);
    let (event_places, storages) = compiler.events();
    music::check_stingers(&mut compiler, &event_places);
    posts::check(&mut compiler, &event_places);
    compiler.unused_sounds();
    compiler.note_usage(&storages);
    compiler.unused_clips();

    let Compiler { mut bank, clips, segments, impulses, ranged, .. } = compiler;
    bank.parameters.update(|parameter| parameter.has_ranges = ranged.contains(&parameter.id));
    bank.sound_names.extend(names.sounds.keys().map(|&name| (Id::of(name), name.into())));
    bank.has_music = bank.events.iter().any(|event| event.music.is_some());
    bank.fingerprint = names.fingerprint(&|text| clips.written.contains(text));
    Compiled {
        bank,
        clips: clips.requests,
        mentions: clips.mentions,
        spellings: clips.spellings,
        event_places,
        segments,
        impulses,
        markers: Vec::new(),
    }
}

impl Compiler<'_, '_> {
    /// `value` of a switch that exists.
    fn switch_value(&mut self, group: Id, value: &str, place: Place<'_>) -> Option<Id> {
        let group = self.bank.switches.get(group)?;
        let known = group.values.iter().map(|(_, name)| name.as_str());
        one_of(&group.name, value, known, place).map_err(|problem| self.resolver.report(*problem)).ok()
    }

    /// A switch, or else a state group.
    fn group_named(&mut self, name: &str, place: Place<'_>) -> Option<Choice> {
        let names = self.resolver.names();
        if names.states.contains_key(name) && !names.switches.contains_key(name) && name != "perspective" {
            return Some(Choice::State(Id::of(name)));
        }
        self.resolver.switch_named(name, place).map(Choice::Switch)
    }

    /// `value` of what a container follows. Rooms are the game's to name.
    fn value_of(&mut self, choice: &Choice, value: &str, place: Place<'_>) -> Option<Id> {
        match *choice {
            Choice::Switch(group) => self.switch_value(group, value, place),
            Choice::State(group) => self.state_value(group, value, place),
            Choice::Ranges(_, ref ranges) if ranges.0.iter().all(|range| range.1 != Id::of(value)) => {
                self.resolver.fail(place.error(format!("`{value}` has no range")).help("add it to `ranges`"))
            }
            Choice::Ranges(..) | Choice::Room => Some(Id::of(value)),
        }
    }

    /// `value` of a state group that exists.
    fn state_value(&mut self, group: Id, value: &str, place: Place<'_>) -> Option<Id> {
        let group = self.bank.states.get(group)?;
        let known = group.states.iter().map(|state| state.name.as_str());
        one_of(&group.name, value, known, place).map_err(|problem| self.resolver.report(*problem)).ok()
    }
}
