//! From the definitions of all files to one [`Bank`], still without audio.
//!
//! A mistake is reported and compiling goes on, so that one run finds them all. A sound's children always
//! stand before it in [`Bank::nodes`], so what depends on them is one pass up or down that list.

mod action;
mod bus;
mod clip;
mod container;
mod curve;
mod event;
mod languages;
mod names;
mod resolver;
mod settings;
mod shape;
mod sound;
mod spatial;
mod value;

use std::path::{Path, PathBuf};

pub(super) use bus::plain_master;
pub(super) use clip::{ClipRequest, Origin};
use cuewire_model::Id;
use cuewire_model::bank::Bank;
use names::{Names, one_of};
use resolver::Resolver;
use rustc_hash::{FxHashMap, FxHashSet};
pub(super) use shape::played;
pub(super) use value::perspective;

use super::BankInputs;
use super::files::File;
use super::pack::Packs;
use crate::{Place, Problems};

/// A bank, and what its clips still need.
pub(super) struct Compiled<'a> {
    pub bank: Bank,
    /// One for each of the bank's clips.
    pub clips: Vec<ClipRequest<'a>>,
    /// A clip's index for each place that names one.
    pub mentions: Vec<u32>,
    /// See [`BankInputs::notes_spellings`].
    pub spellings: Vec<(&'a Path, &'a str, PathBuf)>,
    /// One for each of the bank's events.
    pub event_places: Vec<Place<'a>>,
}

struct Compiler<'a, 'n> {
    resolver: Resolver<'a, 'n>,
    recipe: &'n BankInputs,
    packs: &'n Packs,

    bank: Bank,
    clips: clip::Clips<'a>,
    /// One for each of the bank's nodes.
    shapes: Vec<shape::Shape>,
    named_sounds: FxHashMap<&'a str, sound::Progress>,
    /// The named sounds that are being compiled, outermost first.
    trail: Vec<&'a str>,
    nesting: usize,
    node_ids: FxHashSet<Id>,
    /// The event or named sound being compiled, and how many sounds have been written in place inside it.
    owner: (Id, u32),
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
        bank: Bank::default(),
        clips: clip::Clips::default(),
        shapes: Vec::new(),
        named_sounds: FxHashMap::default(),
        trail: Vec::new(),
        nesting: 0,
        node_ids: names.sounds.keys().map(|name| Id::of(name)).collect(),
        owner: (Id::default(), 0),
    };
    compiler.bank.languages = languages::languages(files, compiler.resolver.problems());
    value::values(&mut compiler.resolver, &mut compiler.bank);
    bus::buses(&mut compiler.resolver, &mut compiler.bank);
    compiler.describe_clips(files);
    let (event_places, storages) = compiler.events();
    compiler.unused_sounds();
    compiler.note_usage(&storages);
    compiler.unused_clips();

    let Compiler { mut bank, clips, .. } = compiler;
    bank.fingerprint = names.fingerprint(&|text| clips.written.contains(text));
    Compiled {
        bank,
        clips: clips.requests,
        mentions: clips.mentions,
        spellings: clips.spellings,
        event_places,
    }
}

impl Compiler<'_, '_> {
    /// `value` of a switch that exists.
    fn switch_value(&mut self, group: Id, value: &str, place: Place<'_>) -> Option<Id> {
        let group = self.bank.switches.get(group)?;
        let known = group.values.iter().map(|(_, name)| name.as_str());
        one_of(&group.name, value, known, place).map_err(|problem| self.resolver.report(*problem)).ok()
    }

    /// `value` of a state group that exists.
    fn state_value(&mut self, group: Id, value: &str, place: Place<'_>) -> Option<Id> {
        let group = self.bank.states.get(group)?;
        let known = group.states.iter().map(|state| state.name.as_str());
        one_of(&group.name, value, known, place).map_err(|problem| self.resolver.report(*problem)).ok()
    }
}
