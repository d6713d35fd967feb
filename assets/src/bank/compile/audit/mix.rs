//! Buses, their effects, and the values that move them.

use std::ops::RangeInclusive;

use cuewire_model::Id;
use cuewire_model::bank::{Bank, Bus, BusInsert, Ducking, Effect, Envelope, Parameter, Replication};

use super::super::shape::send_targets;
use super::{OCTAVES, are_points, are_seconds, is_curve, is_indexed};
use crate::bank::format::{Amount, Cut, Level, Rate};

/// Of a bus's effects, or of what ducks it.
const LONGEST_LIST: usize = 16;

pub(super) fn are_sound(bank: &Bank) -> bool {
    let mut states = bank.states.iter().flat_map(|group| &group.states);
    let of_switches = bank.switches.iter().map(|group| group.replication);
    let replications = of_switches.chain(bank.states.iter().map(|group| group.replication));
    is_indexed(&bank.buses, |bus| bus.id)
        && is_indexed(&bank.parameters, |parameter| parameter.id)
        && is_indexed(&bank.switches, |group| group.id)
        && is_indexed(&bank.states, |group| group.id)
        && bank.buses.index_of(Id::MASTER) == Some(0)
        && bank.buses.iter().enumerate().all(|(place, bus)| is_bus(bank, place, bus))
        && bank.parameters.iter().all(is_parameter)
        && replications.into_iter().all(is_replication)
        && states.all(|state| {
            are_seconds([state.transition])
                && state.buses.iter().all(|(_, level)| Level::allows(level.0))
                && state.parameters.iter().all(|(_, offset)| Amount::allows(*offset))
        })
}

fn is_replication(replication: Option<Replication>) -> bool {
    replication.is_none_or(|it| Rate::allows(it.rate_hz))
}

fn is_parameter(parameter: &Parameter) -> bool {
    let [low, high] = parameter.range;
    (parameter.range == [f32::MIN, f32::MAX] || low < high && Amount::allows(low) && Amount::allows(high))
        && (low..=high).contains(&parameter.default)
        && Amount::allows(parameter.default)
        && are_seconds([parameter.rise, parameter.fall])
        && is_replication(parameter.replication)
}

pub(super) fn is_duck(bank: &Bank, Ducking { bus, depth, envelope }: Ducking) -> bool {
    let Envelope { attack, hold, release } = envelope;
    bank.buses.get(bus).is_some() && Cut::allows(depth.0) && are_seconds([attack, hold, release])
}

/// Each comes after those that it feeds, which also rules out a cycle.
fn is_bus(bank: &Bank, place: usize, bus: &Bus) -> bool {
    let mut fed = bus.parent.into_iter().chain(send_targets(&bus.sends, &bus.curves));
    let mut side_chains = bus.effects.iter().filter_map(|insert| insert.side_chain);
    bus.parent.is_some() == (place > 0)
        && fed.all(|other| bank.buses.index_of(other).is_some_and(|other| other < place))
        && side_chains.all(|other| bank.buses.index_of(other).is_some_and(|other| other > place))
        && bus.effects.len().max(bus.ducked_by.len() + bus.ducked_over.len()) <= LONGEST_LIST
        && bus.voices != Some(0)
        && Level::allows(bus.volume.0)
        && bus.sends.iter().all(|(_, level)| Level::allows(level.0))
        && bus.curves.iter().all(|curve| is_curve(bank, curve))
        && bus.ducked_by.iter().all(|&duck| is_duck(bank, duck))
        && bus.ducked_over.iter().all(|&(duck, threshold)| is_duck(bank, duck) && Cut::allows(threshold.0))
        && bus.effects.iter().all(is_insert)
}

fn is_insert(BusInsert { effect, curves, side_chain, impulse }: &BusInsert) -> bool {
    let mut copy = effect.clone();
    let numbers = copy.numbers();
    let look_ahead = if let Effect::Limiter { look_ahead, .. } = effect { *look_ahead } else { None };
    impulse.is_some() == matches!(effect, Effect::Convolution { .. })
        && side_chain.is_some() == matches!(effect, Effect::Compressor { side_chain: Some(_), .. })
        && look_ahead.is_none_or(|seconds| range_of("look_ahead").contains(&seconds))
        && numbers.iter().all(|(key, number)| range_of(key).contains(&**number))
        && curves.iter().all(|curve| {
            numbers.get(usize::from(curve.key)).is_some_and(|(key, _)| {
                curve.in_octaves == key.ends_with("_hz")
                    && are_points(&curve.points, if curve.in_octaves { OCTAVES } else { range_of(key) })
            })
        })
}

/// As in the schema, which a program that only opens packs does not carry.
fn range_of(key: &str) -> RangeInclusive<f32> {
    match key {
        "cutoff_hz" | "frequency_hz" => 1.0..=192_000.0,
        "gain_db" | "drive_db" => -48.0..=48.0,
        "q" => 0.01..=100.0,
        "time" => 0.001..=10.0,
        "feedback_db" => -200.0..=-0.1,
        "threshold_db" => -200.0..=0.0,
        "ratio" => 1.0..=1000.0,
        "attack" | "release" => 0.0..=86_400.0,
        "makeup_db" => -200.0..=48.0,
        "knee_db" => 0.0..=48.0,
        "decay" => 0.05..=60.0,
        "early_reflections_db" => -200.0..=12.0,
        "ceiling_db" => -60.0..=0.0,
        "look_ahead" => 0.0..=0.05,
        _ => 0.0..=1.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_effects_ranges_are_those_of_the_schema() {
        let schema = crate::Schema::of::<Effect>();
        let kinds = schema.alternatives(schema.json()).into_iter().flatten();
        for (key, rule) in kinds.filter_map(|kind| kind["properties"].as_object()).flatten() {
            if let Some((least, most)) = rule["minimum"].as_f64().zip(rule["maximum"].as_f64()) {
                assert_eq!(range_of(key), least as f32..=most as f32, "{key}");
            }
        }
    }
}
