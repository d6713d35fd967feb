//! An effect's numbers as they follow parameters.

use cuewire_dsp::{CELL, SampleRate};
use cuewire_model::Id;
use cuewire_model::bank::{BusInsert, Effect, EffectCurve};

/// The time constant with which a number follows its curve, so that a parameter set once a frame leaves no steps.
const SMOOTHING_SECONDS: f64 = 0.02;
/// A number within this share of its target has arrived.
const NEAR: f32 = 1e-5;

pub(super) struct Curves {
    /// With its numbers as they stand.
    now: Effect,
    /// Each with its smoothed value, in its own scale.
    curves: Vec<(EffectCurve, f32)>,
    /// The share of the way that a number covers in a cell.
    pull: f32,
}

fn set(effect: &mut Effect, curve: &EffectCurve, value: f32) {
    if let Some((_, number)) = effect.numbers().get_mut(usize::from(curve.key)) {
        **number = if curve.in_octaves { libm::exp2f(value) } else { value };
    }
}

impl Curves {
    pub fn new(insert: &BusInsert, rate: SampleRate) -> Self {
        let pull = 1.0 - libm::exp(-(CELL as f64) / (SMOOTHING_SECONDS * rate.hz())) as f32;
        let curves = insert.curves.iter().map(|curve| (curve.clone(), curve.points.at(f32::MIN))).collect();
        Self { now: insert.effect.clone(), curves, pull }
    }

    /// The effect with each number as high as its curve goes. It allocates.
    pub fn most(&self) -> Effect {
        let mut most = self.now.clone();
        for (curve, _) in &self.curves {
            set(&mut most, curve, curve.points.0.iter().map(|point| point[1]).fold(f32::MIN, f32::max));
        }
        most
    }

    /// Moves on by a cell. Gives the effect, if any of its numbers has changed.
    pub fn advance(&mut self, parameter: &dyn Fn(Id) -> f32, at_once: bool) -> Option<&Effect> {
        let mut changed = false;
        for (curve, value) in &mut self.curves {
            let target = curve.points.at(parameter(curve.parameter));
            if target != *value {
                let has_arrived = at_once || (target - *value).abs() <= NEAR * target.abs().max(1.0);
                *value = if has_arrived { target } else { *value + (target - *value) * self.pull };
                set(&mut self.now, curve, *value);
                changed = true;
            }
        }
        changed.then_some(&self.now)
    }
}
