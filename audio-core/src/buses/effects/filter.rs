//! kira's resonant filter, and its band of equalisation.

use cuewire_dsp::effects::flushed;
use cuewire_model::bank::{EqShape, FilterMode};
use kira::Decibels;
use kira::effect::EffectBuilder;
use kira::effect::eq_filter::{EqFilterBuilder, EqFilterKind};
use kira::effect::filter::{self, FilterBuilder};

use super::{BuiltEffect, Role, from_kira};
use crate::buses::{BusEffect, EffectSetup, KiraEffect};

/// The highest cutoff, as a share of the rate. At a half, kira's filters blow up.
const HIGHEST_CUTOFF: f64 = 0.49;
/// A filter's ringing passes through zero for no longer than this.
const FILTER_MEMORY_SECONDS: f32 = 0.05;

pub(super) fn make(
    mode: FilterMode,
    cutoff_hz: f32,
    resonance: f32,
    mix: f32,
    setup: &EffectSetup,
) -> BuiltEffect {
    let filter = FilterBuilder::new().mode(filter_mode(mode)).cutoff(stable_hz(cutoff_hz, setup));
    let filter = filter.resonance(f64::from(resonance));
    (Box::new(Filter::new(setup, || filter)), Role::Shaper { mix })
}

pub(super) fn make_band(
    shape: EqShape,
    frequency_hz: f32,
    gain_db: f32,
    q: f32,
    setup: &EffectSetup,
) -> BuiltEffect {
    let (hz, gain) = (stable_hz(frequency_hz, setup), Decibels(gain_db.clamp(-96.0, 48.0)));
    let band = || EqFilterBuilder::new(eq_kind(shape), hz, gain, f64::from(q));
    (Box::new(Filter::new(setup, band)), Role::Shaper { mix: 1.0 })
}

fn stable_hz(hz: f32, setup: &EffectSetup) -> f64 {
    f64::from(hz).min(setup.rate().hz() * HIGHEST_CUTOFF)
}

fn filter_mode(mode: FilterMode) -> filter::FilterMode {
    match mode {
        FilterMode::LowPass => filter::FilterMode::LowPass,
        FilterMode::HighPass => filter::FilterMode::HighPass,
        FilterMode::BandPass => filter::FilterMode::BandPass,
        FilterMode::Notch => filter::FilterMode::Notch,
    }
}

fn eq_kind(shape: EqShape) -> EqFilterKind {
    match shape {
        EqShape::Bell => EqFilterKind::Bell,
        EqShape::LowShelf => EqFilterKind::LowShelf,
        EqShape::HighShelf => EqFilterKind::HighShelf,
    }
}

/// One of kira's filters, kept out of the denormal range while some of its channels are silent.
struct Filter(KiraEffect);

impl Filter {
    /// Too small to survive [`flushed`], or to change any real sample.
    const STIR: f32 = 1e-20;

    fn new<B: EffectBuilder>(setup: &EffectSetup, builder: impl Fn() -> B) -> Self {
        Self(from_kira(setup, builder, FILTER_MEMORY_SECONDS))
    }
}

impl BusEffect for Filter {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        for channel in channels.iter_mut() {
            channel.iter_mut().step_by(3).for_each(|sample| *sample += Self::STIR);
        }
        self.0.process(channels);
        for channel in channels {
            channel.iter_mut().for_each(|sample| *sample = flushed(*sample));
        }
    }

    fn memory_seconds(&self) -> f32 {
        self.0.memory_seconds()
    }
}
