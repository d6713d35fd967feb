//! kira's resonant filter, and its band of equalisation.

use std::time::Duration;

use cuewire_dsp::effects::flushed;
use cuewire_dsp::{CELL, MAX_CHANNELS};
use cuewire_model::bank::{Effect, EqShape, FilterMode};
use kira::effect::EffectBuilder;
use kira::effect::eq_filter::{EqFilterBuilder, EqFilterHandle, EqFilterKind};
use kira::effect::filter::{self, FilterBuilder, FilterHandle};
use kira::{Decibels, Tween};

use super::{Processor, Recipe, numbers_of};
use crate::buses::{BusEffect, EffectSetup, KiraEffect};

/// The highest cutoff, as a share of the rate. At a half, kira's filters blow up.
const HIGHEST_CUTOFF: f64 = 0.49;
/// A filter's ringing passes through zero for no longer than this.
const FILTER_MEMORY_SECONDS: f32 = 0.05;

pub(super) fn make(recipe: Recipe<'_>, setup: &EffectSetup) -> Box<dyn Processor> {
    let (mut filters, mut bands) = (Vec::new(), Vec::new());
    let kira = KiraEffect::new(setup, || {
        if let &Effect::Filter { mode, cutoff_hz, resonance, .. } = recipe.effect {
            let filter = FilterBuilder::new().mode(filter_mode(mode)).cutoff(stable_hz(cutoff_hz, setup));
            let (filter, handle) = filter.resonance(f64::from(resonance)).build();
            filters.push(handle);
            return filter;
        }
        numbers_of!(recipe.effect, Eq { shape, frequency_hz, gain_db, q });
        let band = EqFilterBuilder::new(
            eq_kind(shape),
            stable_hz(frequency_hz, setup),
            band_gain(gain_db),
            f64::from(q),
        );
        let (band, handle) = band.build();
        bands.push(handle);
        band
    });
    Box::new(Filter { kira, filters, bands, setup: *setup })
}

fn band_gain(gain_db: f32) -> Decibels {
    Decibels(gain_db.clamp(-96.0, 48.0))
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
struct Filter {
    kira: KiraEffect,
    /// One of either for each pair of speakers.
    filters: Vec<FilterHandle>,
    bands: Vec<EqFilterHandle>,
    setup: EffectSetup,
}

impl Filter {
    /// Too small to survive [`flushed`], or to change any real sample.
    const STIR: f32 = 1e-20;
}

impl Processor for Filter {
    fn follow(&mut self, effect: &Effect, at_once: bool) {
        // kira draws a straight line over the block in which a value jumps.
        let jump = Tween { duration: Duration::ZERO, ..Tween::default() };
        for filter in &mut self.filters {
            numbers_of!(effect, Filter { cutoff_hz, resonance });
            filter.set_cutoff(stable_hz(cutoff_hz, &self.setup), jump);
            filter.set_resonance(f64::from(resonance), jump);
        }
        for band in &mut self.bands {
            numbers_of!(effect, Eq { frequency_hz, gain_db, q });
            band.set_frequency(stable_hz(frequency_hz, &self.setup), jump);
            band.set_gain(band_gain(gain_db), jump);
            band.set_q(f64::from(q), jump);
        }
        if at_once {
            self.kira.process(&mut [[0.0; CELL]; MAX_CHANNELS].each_mut().map(|channel| &mut channel[..]));
        }
    }
}

impl BusEffect for Filter {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        for channel in channels.iter_mut() {
            channel.iter_mut().step_by(3).for_each(|sample| *sample += Self::STIR);
        }
        self.kira.process(channels);
        for channel in channels {
            channel.iter_mut().for_each(|sample| *sample = flushed(*sample));
        }
    }

    fn memory_seconds(&self) -> f32 {
        FILTER_MEMORY_SECONDS
    }
}
