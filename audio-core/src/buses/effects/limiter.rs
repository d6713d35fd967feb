//! The limiter. If it looks ahead, the other buses are delayed to stay in time with its own.

use cuewire_dsp::effects::{Limiter, along};
use cuewire_dsp::{CELL, Decibels, MAX_CHANNELS, SampleRate};
use cuewire_model::bank::Effect;

use super::{Processor, Recipe, TIME_CONSTANTS, numbers_of};
use crate::buses::{BusEffect, EffectSetup};

const TRUE_PEAK_LOOK_AHEAD: f32 = 0.002;

pub(super) fn make(recipe: Recipe<'_>, setup: &EffectSetup) -> Box<dyn Processor> {
    numbers_of!(recipe.effect, Limiter { ceiling_db, release, true_peak, look_ahead });
    let (rate, ceiling) = (setup.rate(), Decibels(ceiling_db).gain());
    let frames =
        rate.frames(look_ahead.unwrap_or(if true_peak { TRUE_PEAK_LOOK_AHEAD } else { 0.0 }).into()) as usize;
    let limiter = match true_peak {
        true => Limiter::for_true_peaks(ceiling, release, frames, rate, setup.layout.channels()),
        false => Limiter::new(ceiling, release, frames, rate),
    };
    numbers_of!(recipe.most, Limiter { release });
    let memory_seconds = release * TIME_CONSTANTS + (limiter.delay() as f64 / rate.hz()) as f32;
    Box::new(BusLimiter { limiter, ceiling: [ceiling; 2], memory_seconds, rate })
}

struct BusLimiter {
    limiter: Limiter,
    /// At the start of the next cell, and at its end.
    ceiling: [f32; 2],
    memory_seconds: f32,
    rate: SampleRate,
}

impl Processor for BusLimiter {
    fn follow(&mut self, effect: &Effect, at_once: bool) {
        numbers_of!(effect, Limiter { ceiling_db, release });
        self.ceiling[usize::from(!at_once)..].fill(Decibels(ceiling_db).gain());
        self.limiter.set_release(release, self.rate);
    }

    fn reduction(&self) -> f32 {
        self.limiter.gain()
    }

    fn delay(&self) -> usize {
        self.limiter.delay()
    }
}

impl BusEffect for BusLimiter {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        let [from, to] = self.ceiling;
        for index in 0..CELL {
            let mut frame = [0.0; MAX_CHANNELS];
            frame.iter_mut().zip(&*channels).for_each(|(sample, channel)| *sample = channel[index]);
            self.limiter.set_ceiling(along(from, to, index));
            self.limiter.process(&mut frame);
            channels.iter_mut().zip(frame).for_each(|(channel, sample)| channel[index] = sample);
        }
        self.ceiling = [to; 2];
    }

    fn memory_seconds(&self) -> f32 {
        self.memory_seconds
    }

    fn clear(&mut self) {
        self.limiter.clear();
    }
}
