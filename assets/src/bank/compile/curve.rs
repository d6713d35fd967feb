//! Settings that follow a parameter.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use cuewire_model::bank::{Curve, Input, Points, Target};

use super::resolver::Resolver;
use crate::Place;
use crate::bank::format;

pub(super) fn range_of(target: Target) -> RangeInclusive<f32> {
    match target {
        Target::Volume | Target::Send(_) => -200.0..=48.0,
        Target::Pitch => -9600.0..=9600.0,
        Target::LowPass => 1.0..=192_000.0,
        Target::HighPass => 0.0..=192_000.0,
        Target::Rate => 0.0..=1000.0,
    }
}

pub(super) fn sound_curves(
    resolver: &mut Resolver<'_, '_>,
    written: &format::Curve,
    repeats: bool,
    place: Place<'_>,
) -> Vec<Curve> {
    if written.rate_hz.is_some() && !repeats {
        let problem = place.get("rate_hz").error("only a `repeat` has a rate");
        resolver.report(problem.help("move this curve to the sound that has `repeat`"));
    }
    let input = resolver.input_named(&written.by, place.get("by"));
    let targets = [
        ("volume_db", Target::Volume, &written.volume_db),
        ("pitch_cents", Target::Pitch, &written.pitch_cents),
        ("low_pass_hz", Target::LowPass, &written.low_pass_hz),
        ("high_pass_hz", Target::HighPass, &written.high_pass_hz),
        ("rate_hz", Target::Rate, &written.rate_hz),
    ];
    let mut curves = curves(resolver, input, &targets, &written.sends_db, place);
    if written.scale == Some(format::Scale::Octaves) {
        if written.low_pass_hz.is_none() && written.high_pass_hz.is_none() && !place.is_damaged() {
            let problem = place.get("scale").warning("`scale` does nothing, since the curve sets no cutoff");
            resolver.report(problem.help("remove it"));
        }
        for curve in curves.iter_mut().filter(|it| matches!(it.target, Target::LowPass | Target::HighPass)) {
            (curve.points, curve.in_octaves) = (in_octaves(&curve.points), true);
        }
    }
    curves
}

/// No number of octaves reaches 0 Hz, so 1 Hz stands for it.
pub(super) fn in_octaves(points: &Points) -> Points {
    Points(points.0.iter().map(|&[input, hz]| [input, libm::log2f(hz.max(1.0))]).collect())
}

pub(super) fn curves(
    resolver: &mut Resolver<'_, '_>,
    input: Option<Input>,
    targets: &[(&str, Target, &Option<format::Points>)],
    sends: &BTreeMap<String, format::Points>,
    place: Place<'_>,
) -> Vec<Curve> {
    let mut given: Vec<_> = targets
        .iter()
        .filter_map(|(key, target, points)| Some((*target, points.as_ref()?, place.get(key))))
        .collect();
    if given.is_empty() && sends.is_empty() && !place.is_damaged() && !place.get("sends_db").is_damaged() {
        resolver.report(
            place.error("the curve sets nothing").help("add points, as `volume_db = [[0, -12], [1, 0]]`"),
        );
    }
    for (bus, points) in sends {
        let place = place.get("sends_db").get(bus);
        given.extend(resolver.bus_named(bus, place).map(|bus| (Target::Send(bus), points, place)));
    }
    let curve = |(target, points, place)| {
        let points = checked_points(resolver, points, range_of(target), place)?;
        Some(Curve { input: input?, target, points, in_octaves: false })
    };
    given.into_iter().filter_map(curve).collect()
}

pub(super) fn checked_points(
    resolver: &mut Resolver<'_, '_>,
    written: &format::Points,
    outputs: RangeInclusive<f32>,
    place: Place<'_>,
) -> Option<Points> {
    let points: Vec<[f32; 2]> = written.0.iter().map(|point| point.map(|amount| amount.0)).collect();
    if let Some(index) = points.windows(2).position(|pair| pair[1][0] < pair[0][0]) {
        let message =
            format!("the point at {} comes after the one at {}", points[index + 1][0], points[index][0]);
        return resolver
            .fail(place.at(index + 1).error(message).help("write `[input, output]` pairs, inputs rising"));
    }
    if let Some(index) = points.iter().position(|point| !outputs.contains(&point[1])) {
        let problem = place.at(index).error(format!("the curve is out of range at {}", points[index][1]));
        return resolver.fail(problem.help(format!("use {} to {}", outputs.start(), outputs.end())));
    }
    Some(Points(points))
}
