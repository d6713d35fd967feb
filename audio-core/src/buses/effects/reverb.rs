//! The reverb, a feedback delay network.

use cuewire_dsp::effects::{Reverb, ReverbSettings};
use cuewire_dsp::{CELL, MAX_CHANNELS};

use super::{BuiltEffect, Role};
use crate::buses::{BusEffect, EffectSetup};

pub(super) fn make(
    decay: f32,
    size: f32,
    damping: f32,
    pre_delay: f32,
    mix: f32,
    setup: &EffectSetup,
) -> BuiltEffect {
    let reverb = Reverb::new(ReverbSettings { decay, size, damping, pre_delay }, setup.rate(), setup.layout);
    let memory_seconds = (reverb.memory_frames() as f64 / setup.rate().hz()) as f32;
    (Box::new(BusReverb { reverb, memory_seconds }), Role::wet(mix))
}

struct BusReverb {
    reverb: Reverb,
    memory_seconds: f32,
}

impl BusEffect for BusReverb {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        let mut block = [[0.0; CELL]; MAX_CHANNELS];
        let block = &mut block[..channels.len()];
        block.iter_mut().zip(&*channels).for_each(|(copy, channel)| copy.copy_from_slice(channel));
        self.reverb.process(block);
        channels.iter_mut().zip(&*block).for_each(|(channel, wet)| channel.copy_from_slice(wet));
    }

    fn memory_seconds(&self) -> f32 {
        self.memory_seconds
    }

    fn clear(&mut self) {
        self.reverb.clear();
    }
}
