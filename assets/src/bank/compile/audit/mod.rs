//! Whether a bank that was read ready-made keeps the rules that compiling enforces.
//!
//! The engine indexes, divides and loops on the strength of those, and anyone can give a pack its checksums.

mod event;
mod mix;
mod sound;

use std::ops::RangeInclusive;

use cuewire_model::Id;
use cuewire_model::bank::{Bank, Curve, Points, Table, Target};

use super::curve::range_of;
use crate::bank::format::{Amount, Seconds};

/// The bank must be [whole](Bank::is_whole).
pub fn keeps_the_rules(bank: &Bank) -> bool {
    mix::are_sound(bank) && sound::shapes(bank).is_some_and(|shapes| event::are_sound(bank, &shapes))
}

fn is_indexed<T>(table: &Table<T>, id_of: fn(&T) -> Id) -> bool {
    table.iter().enumerate().all(|(place, item)| table.index_of(id_of(item)) == Some(place))
        && table.index_len() == table.len()
}

fn are_seconds<const N: usize>(all: [impl Into<f64>; N]) -> bool {
    all.into_iter().all(Seconds::allows)
}

fn are_points(points: &Points, outputs: RangeInclusive<f32>) -> bool {
    !points.0.is_empty()
        && points.0.is_sorted_by_key(|point| point[0])
        && points.0.iter().all(|[input, output]| Amount::allows(*input) && outputs.contains(output))
}

/// Of any frequency that a bank can write.
const OCTAVES: RangeInclusive<f32> = 0.0..=17.6;

fn is_curve(bank: &Bank, curve: &Curve) -> bool {
    let has_target = match curve.target {
        Target::LowPass | Target::HighPass => true,
        Target::Send(bus) => !curve.in_octaves && bank.buses.get(bus).is_some(),
        Target::Volume | Target::Pitch | Target::Rate => !curve.in_octaves,
    };
    has_target && are_points(&curve.points, if curve.in_octaves { OCTAVES } else { range_of(curve.target) })
}
