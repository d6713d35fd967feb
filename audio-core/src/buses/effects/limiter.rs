//! The limiter, with no look-ahead, so that the bus stays in time with the others.

use cuewire_dsp::effects::Limiter;
use cuewire_dsp::{CELL, Decibels, MAX_CHANNELS};

use super::{BuiltEffect, Role, TIME_CONSTANTS};
use crate::buses::{BusEffect, EffectSetup};

pub(super) fn make(ceiling_db: f32, release: f32, setup: &EffectSetup) -> BuiltEffect {
    let limiter = Limiter::new(Decibels(ceiling_db).gain(), release, 0, setup.rate());
    (Box::new(BusLimiter { limiter, release }), Role::Shaper { mix: 1.0 })
}

struct BusLimiter {
    limiter: Limiter,
    release: f32,
}

impl BusEffect for BusLimiter {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        for index in 0..CELL {
            let mut frame = [0.0; MAX_CHANNELS];
            frame.iter_mut().zip(&*channels).for_each(|(sample, channel)| *sample = channel[index]);
            self.limiter.process(&mut frame);
            channels.iter_mut().zip(frame).for_each(|(channel, sample)| channel[index] = sample);
        }
    }

    fn memory_seconds(&self) -> f32 {
        self.release * TIME_CONSTANTS
    }

    fn clear(&mut self) {
        self.limiter.clear();
    }
}
