//! The compressor. kira's takes its logarithms from the platform, so its bits differ between them.

use cuewire_dsp::effects::Compressor;
use cuewire_dsp::{Decibels, MAX_CHANNELS};

use super::{BuiltEffect, Role, TIME_CONSTANTS};
use crate::buses::{BusEffect, EffectSetup};

const LONGEST_SECONDS: f32 = 60.0;

pub(super) fn make(
    threshold_db: f32,
    ratio: f32,
    attack: f32,
    release: f32,
    makeup_db: f32,
    mix: f32,
    setup: &EffectSetup,
) -> BuiltEffect {
    let (threshold, makeup) = (Decibels(threshold_db), Decibels(makeup_db.min(48.0)));
    let [attack, release] = [attack, release].map(|seconds| seconds.min(LONGEST_SECONDS));
    let each = Compressor::new(threshold, ratio.max(1.0), attack, release, makeup, setup.rate());
    (Box::new(BusCompressor { channels: [each; MAX_CHANNELS], release }), Role::Shaper { mix })
}

struct BusCompressor {
    channels: [Compressor; MAX_CHANNELS],
    release: f32,
}

impl BusEffect for BusCompressor {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        self.channels.iter_mut().zip(channels).for_each(|(compressor, samples)| compressor.process(samples));
    }

    fn memory_seconds(&self) -> f32 {
        self.release * TIME_CONSTANTS
    }
}
