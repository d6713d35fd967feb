//! Parameters, switches and states.

use cuewire_model::Id;
use cuewire_model::bank::{Bank, Parameter, Replication, State, StateGroup, SwitchGroup};

use super::names::{check_ids, one_of};
use super::resolver::Resolver;
use crate::Place;
use crate::bank::format::{self, Replicate, SentTo, SetBy, seconds_or};

const DEFAULT_UPDATES_HZ: f32 = 20.0;

/// The switch that every bank has.
pub(in crate::bank) fn perspective() -> SwitchGroup {
    SwitchGroup {
        name: "perspective".into(),
        id: Id::PERSPECTIVE,
        values: vec![(Id::OWN, "own".into()), (Id::OTHER, "other".into())],
        default: Id::OWN,
        replication: None,
    }
}

fn replication(replicate: Option<&Replicate>) -> Option<Replication> {
    let plain = format::Replication::default();
    let written = match replicate? {
        Replicate::Plainly(false) => return None,
        Replicate::Plainly(true) => &plain,
        Replicate::With(written) => written,
    };
    Some(Replication {
        owner_sets: written.set_by == Some(SetBy::Owner),
        owner_only: written.to == Some(SentTo::Owner),
        snapshot: written.snapshot.unwrap_or(true),
        rate_hz: written.rate_hz.map_or(DEFAULT_UPDATES_HZ, |rate| rate.0 as f32),
    })
}

pub(super) fn values(resolver: &mut Resolver<'_, '_>, bank: &mut Bank) {
    bank.switches.push(Id::PERSPECTIVE, perspective());
    for (name, defined) in &resolver.names().parameters {
        let parameter = parameter(resolver, name, defined.item, defined.place);
        bank.parameters.push(parameter.id, parameter);
    }
    for (name, defined) in &resolver.names().switches {
        if let Some(group) = switch_group(resolver, name, defined.item, defined.place) {
            bank.switches.push(group.id, group);
        }
    }
    for (name, defined) in &resolver.names().states {
        let group = state_group(resolver, name, defined.item, defined.place);
        bank.states.push(group.id, group);
    }
}

fn parameter(
    resolver: &mut Resolver<'_, '_>,
    name: &str,
    written: &format::Parameter,
    place: Place<'_>,
) -> Parameter {
    if name == "distance" {
        resolver
            .report(place.error("the parameter `distance` is built in").help("remove or rename this one"));
    }
    let [low, high] = written.range.map_or([f32::MIN, f32::MAX], |range| range.map(|end| end.0));
    let default = written.default.map_or(0.0_f32.max(low).min(high), |default| default.0);
    if low >= high {
        let problem = place.get("range").error(format!("the range {low} to {high} is empty"));
        resolver.report(problem.help("put the lower number first"));
    } else if !(low..=high).contains(&default) {
        let problem = place.get("default").error(format!("the default {default} is outside the range"));
        resolver.report(problem.help(format!("use {low} to {high}")));
    }
    Parameter {
        name: name.into(),
        id: Id::of(name),
        default,
        range: [low, high],
        rise: seconds_or(written.rise, 0.0),
        fall: seconds_or(written.fall, 0.0),
        has_ranges: false,
        replication: replication(written.replicate.as_ref()),
    }
}

fn default_value<'k>(
    resolver: &mut Resolver<'_, '_>,
    group: &str,
    default: Option<&String>,
    known: impl Iterator<Item = &'k str> + Clone,
    place: Place<'_>,
) -> Option<Id> {
    one_of(group, default?, known, place.get("default")).map_err(|problem| resolver.report(*problem)).ok()
}

fn switch_group(
    resolver: &mut Resolver<'_, '_>,
    name: &str,
    written: &format::SwitchGroup,
    place: Place<'_>,
) -> Option<SwitchGroup> {
    if Id::of(name) == Id::PERSPECTIVE {
        return resolver
            .fail(place.error("the switch `perspective` is built in").help("remove or rename this one"));
    }
    let values = written.values.iter().map(String::as_str);
    let places = (0..).map(|index| place.get("values").at(index));
    check_ids(values.clone().zip(places), resolver.problems());
    let default = default_value(resolver, name, written.default.as_ref(), values.clone(), place);
    Some(SwitchGroup {
        name: name.into(),
        id: Id::of(name),
        values: values.map(|value| (Id::of(value), value.into())).collect(),
        default: default.unwrap_or(Id::of(written.values.first()?)),
        replication: replication(written.replicate.as_ref()),
    })
}

fn state_group(
    resolver: &mut Resolver<'_, '_>,
    name: &str,
    written: &format::StateGroup,
    place: Place<'_>,
) -> StateGroup {
    let (values, at) = (written.values.keys().map(String::as_str), place.get("values"));
    if written.values.is_empty() && !at.is_damaged() {
        let help = format!("add one under `[states.{}.values.NAME]`", crate::bank::key(name));
        resolver.report(at.error(format!("the group `{name}` has no states")).help(help));
    }
    check_ids(values.clone().map(|value| (value, at.get(value))), resolver.problems());
    let replication = replication(written.replicate.as_ref());
    if replication.is_some_and(|rules| rules.owner_sets || rules.owner_only) {
        let problem = place.get("replicate").error("a state is global, so it has no owner");
        resolver.report(problem.help("remove `set_by` and `to`, or use a switch"));
    }
    let transition = seconds_or(written.transition, 0.0);
    StateGroup {
        name: name.into(),
        id: Id::of(name),
        default: default_value(resolver, name, written.default.as_ref(), values, place),
        states: (written.values.iter())
            .map(|(name, written)| state(resolver, name, written, transition, at.get(name)))
            .collect(),
        replication,
    }
}

fn state(
    resolver: &mut Resolver<'_, '_>,
    name: &str,
    written: &format::State,
    transition: f32,
    place: Place<'_>,
) -> State {
    let parameters = (written.parameters.iter())
        .filter_map(|(name, by)| {
            Some((resolver.parameter_named(name, place.get("parameters").get(name))?, by.0))
        })
        .collect();
    State {
        name: name.into(),
        id: Id::of(name),
        transition: seconds_or(written.transition, transition),
        buses: resolver.bus_levels(&written.buses_db, place.get("buses_db")),
        parameters,
    }
}
