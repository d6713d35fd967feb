//! The settings of sounds and events, and curves.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use cuewire_dsp::{Cents, Decibels};
use cuewire_model::bank::{Curve, Input, NodeIndex, Points, Settings, Target};

use super::Compiler;
use crate::Place;
use crate::bank::format;

fn range_of(target: Target) -> RangeInclusive<f32> {
    match target {
        Target::Volume | Target::Send(_) => -200.0..=48.0,
        Target::Pitch => -9600.0..=9600.0,
        Target::LowPass => 1.0..=192_000.0,
        Target::HighPass => 0.0..=192_000.0,
        Target::Rate => 0.0..=1000.0,
    }
}

/// Whether they change nothing.
pub(super) fn are_plain(written: &format::Settings) -> bool {
    matches!(
        written,
        format::Settings {
            volume_db: None,
            pitch_cents: None,
            vary_db: None,
            vary_cents: None,
            offset: None,
            vary_offset: None,
            low_pass_hz: None,
            high_pass_hz: None,
            looping: false,
            stream: _,
            flat: false,
            release: None,
            sends_db,
            curves,
        } if sends_db.is_empty() && curves.is_empty()
    )
}

impl<'a> Compiler<'a, '_> {
    /// `repeats` says that they belong to a `repeat`, which alone has a rate.
    pub(super) fn settings(
        &mut self,
        written: &'a format::Settings,
        repeats: bool,
        place: Place<'a>,
    ) -> Settings {
        let curves = (written.curves.iter().enumerate())
            .flat_map(|(index, curve)| self.sound_curves(curve, repeats, place.get("curves").at(index)))
            .collect();
        Settings {
            volume: Decibels(written.volume_db.map_or(0.0, |level| level.0)),
            pitch: Cents(written.pitch_cents.map_or(0.0, |pitch| pitch.0)),
            vary_volume: Decibels(written.vary_db.unwrap_or(0.0)),
            vary_pitch: Cents(written.vary_cents.unwrap_or(0.0)),
            offset: written.offset.map_or(0.0, |seconds| seconds.0),
            vary_offset: written.vary_offset.map_or(0.0, |seconds| seconds.0),
            low_pass_hz: written.low_pass_hz.map(|cutoff| cutoff.0),
            high_pass_hz: written.high_pass_hz.map(|cutoff| cutoff.0),
            looping: written.looping,
            flat: written.flat,
            release: written.release.as_ref().and_then(|release| self.release(release, place.get("release"))),
            sends: self.bus_levels(&written.sends_db, place.get("sends_db")),
            curves,
        }
    }

    fn release(&mut self, written: &'a format::Child, place: Place<'a>) -> Option<NodeIndex> {
        let node = self.child(written, place)?;
        if self.shape(node).is_endless(false) {
            let problem = place.error("a release sound is endless, and nothing would stop it");
            return self.fail(problem.help("remove its `loop`, or give its `repeat` a `count`"));
        }
        Some(node)
    }

    fn sound_curves(&mut self, written: &format::Curve, repeats: bool, place: Place<'_>) -> Vec<Curve> {
        if written.rate_hz.is_some() && !repeats {
            let problem = place.get("rate_hz").error("only a `repeat` has a rate");
            self.report(problem.help("move this curve to the sound that has `repeat`"));
        }
        let input = self.input_named(&written.by, place.get("by"));
        let targets = [
            ("volume_db", Target::Volume, &written.volume_db),
            ("pitch_cents", Target::Pitch, &written.pitch_cents),
            ("low_pass_hz", Target::LowPass, &written.low_pass_hz),
            ("high_pass_hz", Target::HighPass, &written.high_pass_hz),
            ("rate_hz", Target::Rate, &written.rate_hz),
        ];
        self.curves(input, &targets, &written.sends_db, place)
    }

    pub(super) fn curves(
        &mut self,
        input: Option<Input>,
        targets: &[(&str, Target, &Option<format::Points>)],
        sends: &BTreeMap<String, format::Points>,
        place: Place<'_>,
    ) -> Vec<Curve> {
        let mut given: Vec<_> = targets
            .iter()
            .filter_map(|(key, target, points)| Some((*target, points.as_ref()?, place.get(key))))
            .collect();
        if given.is_empty() && sends.is_empty() && !place.is_damaged() && !place.get("sends_db").is_damaged()
        {
            self.report(
                place.error("the curve sets nothing").help("add points, as `volume_db = [[0, -12], [1, 0]]`"),
            );
        }
        for (bus, points) in sends {
            let place = place.get("sends_db").get(bus);
            given.extend(self.bus_named(bus, place).map(|bus| (Target::Send(bus), points, place)));
        }
        let curve = |(target, points, place)| {
            let points = self.points(points, range_of(target), place)?;
            Some(Curve { input: input?, target, points })
        };
        given.into_iter().filter_map(curve).collect()
    }

    pub(super) fn points(
        &mut self,
        written: &format::Points,
        outputs: RangeInclusive<f32>,
        place: Place<'_>,
    ) -> Option<Points> {
        let points: Vec<[f32; 2]> = written.0.iter().map(|point| point.map(|amount| amount.0)).collect();
        if let Some(index) = points.windows(2).position(|pair| pair[1][0] < pair[0][0]) {
            let message =
                format!("the point at {} comes after the one at {}", points[index + 1][0], points[index][0]);
            return self.fail(
                place.at(index + 1).error(message).help("write `[input, output]` pairs, inputs rising"),
            );
        }
        if let Some(index) = points.iter().position(|point| !outputs.contains(&point[1])) {
            let problem = place.at(index).error(format!("the curve is out of range at {}", points[index][1]));
            return self.fail(problem.help(format!("use {} to {}", outputs.start(), outputs.end())));
        }
        Some(Points(points))
    }
}
