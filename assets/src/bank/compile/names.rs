//! The one set of names that all files share.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use cuewire_model::Id;

use rustc_hash::FxHashMap;

use crate::bank::files::File;
use crate::bank::format::{self, BankFile, EventId, Quality};
use crate::bank::hash::Digest;
use crate::{Place, Problem, Problems};

/// Something with a name, and where it is written.
pub(super) struct Defined<'a, T> {
    pub item: &'a T,
    pub place: Place<'a>,
    pub quality: Quality,
    file: &'a File,
}

/// In order of name, so that the bank does not depend on which file holds what.
pub(super) type Section<'a, T> = BTreeMap<&'a str, Defined<'a, T>>;

pub(super) struct Names<'a> {
    pub events: Section<'a, format::Event>,
    pub sounds: Section<'a, format::Sound>,
    pub buses: Section<'a, format::Bus>,
    pub parameters: Section<'a, format::Parameter>,
    pub switches: Section<'a, format::SwitchGroup>,
    pub states: Section<'a, format::StateGroup>,
}

impl<'a> Names<'a> {
    pub fn gather(files: &'a [File], problems: &mut Problems) -> Self {
        Self {
            events: section(files, "events", |file| &file.events, problems),
            sounds: section(files, "sounds", |file| &file.sounds, problems),
            buses: section(files, "buses", |file| &file.buses, problems),
            parameters: section(files, "parameters", |file| &file.parameters, problems),
            switches: section(files, "switches", |file| &file.switches, problems),
            states: section(files, "states", |file| &file.states, problems),
        }
    }

    pub fn fingerprint(&self, is_clip: &dyn Fn(&str) -> bool) -> u64 {
        fn places<'a, T>(section: &Section<'a, T>) -> Vec<(&'a str, Place<'a>)> {
            section.iter().map(|(name, defined)| (*name, defined.place)).collect()
        }
        let mut digest = Digest::default();
        let sections = [
            (b'E', places(&self.events)),
            (b'S', places(&self.sounds)),
            (b'B', places(&self.buses)),
            (b'P', places(&self.parameters)),
            (b'W', places(&self.switches)),
            (b'T', places(&self.states)),
        ];
        for (tag, places) in sections {
            for (name, place) in places {
                digest.number(tag, 0);
                digest.text(name);
                digest.definition(&place.to_json(), is_clip);
            }
        }
        for event in self.events.values() {
            digest.number(b'q', event.item.quality.unwrap_or(event.quality) as u64);
        }
        digest.finish()
    }
}

fn section<'a, T>(
    files: &'a [File],
    key: &str,
    items: fn(&BankFile) -> &BTreeMap<String, T>,
    problems: &mut Problems,
) -> Section<'a, T> {
    // Banks that also stand alone each declare the buses and values that they use.
    let may_repeat = !matches!(key, "events" | "sounds");
    let mut section = Section::new();
    for file in files {
        for (name, item) in items(&file.content) {
            let place = file.document.root().get(key).get(name);
            let defined = Defined { item, place, quality: file.quality, file };
            match section.entry(name.as_str()) {
                Entry::Vacant(vacant) => drop(vacant.insert(defined)),
                Entry::Occupied(mut first) if file.replaces(first.get().file) => drop(first.insert(defined)),
                Entry::Occupied(first) if may_repeat && alike(first.get().place, place) => {}
                Entry::Occupied(first) => {
                    let problem =
                        place.error(format!("`{key}.{name}` is also defined at {}", first.get().place));
                    problems.push(problem.help(match may_repeat {
                        true => "define it once, or in the same way in both files",
                        false => "remove or rename one of the two",
                    }));
                }
            }
        }
    }
    check_ids(section.iter().map(|(name, defined)| (*name, defined.place)), problems);
    section
}

fn alike(first: Place<'_>, second: Place<'_>) -> bool {
    let digest = |place: Place<'_>| {
        let mut digest = Digest::default();
        digest.definition(&place.to_json(), &|_| false);
        digest.finish()
    };
    digest(first) == digest(second)
}

/// The engine knows names only by their ids, so no two of one kind may share one.
pub(super) fn check_ids<'a>(names: impl Iterator<Item = (&'a str, Place<'a>)>, problems: &mut Problems) {
    let mut seen = FxHashMap::default();
    for (name, place) in names {
        if name.is_empty() {
            problems.push(place.error("a name is empty").help("give it a name"));
        }
        if let Some((other, there)) = seen.insert(Id::of(name), (name, place)) {
            let message = match other == name {
                true => format!("`{name}` is given twice"),
                false => format!("the names `{name}` and `{other}`, at {there}, have the same id"),
            };
            problems.push(place.error(message).help("rename one of the two"));
        }
    }
}

pub(super) fn event_id(name: &str, event: &format::Event) -> Id {
    match &event.id {
        Some(EventId::Number(number)) => Id(*number),
        Some(EventId::FormerName(former)) => Id::of(former),
        None => Id::of(name),
    }
}

pub(super) fn one_of<'k>(
    group: &str,
    value: &str,
    known: impl Iterator<Item = &'k str> + Clone,
    place: Place<'_>,
) -> Result<Id, Box<Problem>> {
    if known.clone().any(|name| name == value) {
        return Ok(Id::of(value));
    }
    let problem = place.error(format!("`{group}` has no value `{value}`")).suggest(value, known);
    Err(Box::new(problem.help("add it to the group's `values`")))
}
