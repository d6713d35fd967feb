//! Looks up what a definition refers to, and gathers the mistakes that it finds.

use std::collections::BTreeMap;

use cuewire_dsp::Decibels;
use cuewire_model::Id;
use cuewire_model::bank::Input;

use super::names::{Names, Section, event_id};
use crate::bank::format;
use crate::{Place, Problem, Problems, nearest};

/// Searching for a near name costs as much as there are names, so only the first mistakes get one.
const MAX_SEARCHES: usize = 100;

pub(super) struct Resolver<'a, 'n> {
    names: &'n Names<'a>,
    problems: &'n mut Problems,
}

impl<'a, 'n> Resolver<'a, 'n> {
    pub fn new(names: &'n Names<'a>, problems: &'n mut Problems) -> Self {
        Self { names, problems }
    }

    pub fn names(&self) -> &'n Names<'a> {
        self.names
    }

    pub fn problems(&mut self) -> &mut Problems {
        self.problems
    }

    pub fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    pub fn fail<T>(&mut self, problem: Problem) -> Option<T> {
        self.report(problem);
        None
    }

    /// `problem`, with the one of `known` that `name` is probably a slip for.
    pub fn with_nearest<'k>(
        &self,
        problem: Problem,
        name: &str,
        known: impl Iterator<Item = &'k str>,
    ) -> Problem {
        match (self.problems.count() < MAX_SEARCHES).then(|| nearest(name, known)).flatten() {
            Some(near) => problem.help(format!("did you mean `{near}`?")),
            None => problem,
        }
    }

    fn declared<T>(
        &mut self,
        (kind, key): (&str, &str),
        section: &Section<'_, T>,
        built_in: Option<&str>,
        name: &str,
        place: Place<'_>,
    ) -> Option<Id> {
        if section.contains_key(name) || built_in == Some(name) {
            return Some(Id::of(name));
        }
        let problem = place.error(format!("there is no {kind} `{name}`"));
        let problem = self.with_nearest(problem, name, section.keys().copied().chain(built_in));
        self.fail(problem.help(format!("declare it under `[{key}.{}]`", crate::bank::key(name))))
    }

    pub fn bus_named(&mut self, name: &str, place: Place<'_>) -> Option<Id> {
        self.declared(("bus", "buses"), &self.names.buses, Some("master"), name, place)
    }

    pub fn event_named(&mut self, name: &str, place: Place<'_>) -> Option<Id> {
        self.declared(("event", "events"), &self.names.events, None, name, place)?;
        Some(event_id(name, self.names.events[name].item))
    }

    pub fn parameter_named(&mut self, name: &str, place: Place<'_>) -> Option<Id> {
        self.declared(("parameter", "parameters"), &self.names.parameters, None, name, place)
    }

    pub fn input_named(&mut self, name: &str, place: Place<'_>) -> Option<Input> {
        let id = self.declared(
            ("parameter", "parameters"),
            &self.names.parameters,
            Some("distance"),
            name,
            place,
        )?;
        Some(if name == "distance" { Input::Distance } else { Input::Parameter(id) })
    }

    pub fn switch_named(&mut self, name: &str, place: Place<'_>) -> Option<Id> {
        self.declared(("switch", "switches"), &self.names.switches, Some("perspective"), name, place)
    }

    pub fn state_group_named(&mut self, name: &str, place: Place<'_>) -> Option<Id> {
        self.declared(("state group", "states"), &self.names.states, None, name, place)
    }

    pub fn bus_levels(
        &mut self,
        levels: &BTreeMap<String, format::Level>,
        place: Place<'_>,
    ) -> Vec<(Id, Decibels)> {
        let levels = levels.iter();
        levels
            .filter_map(|(bus, level)| Some((self.bus_named(bus, place.get(bus))?, Decibels(level.0))))
            .collect()
    }
}
