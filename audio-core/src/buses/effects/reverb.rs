//! The reverb, a feedback delay network.

use cuewire_dsp::effects::{Reverb, ReverbSettings};
use cuewire_dsp::{CELL, Decibels, MAX_CHANNELS};
use cuewire_model::bank::Effect;

use super::{Processor, Recipe, numbers_of};
use crate::buses::{BusEffect, EffectSetup};

pub(super) fn make(recipe: Recipe<'_>, setup: &EffectSetup) -> Box<dyn Processor> {
    let reverb = Reverb::new(settings(recipe.effect), settings(recipe.most), setup.rate(), setup.layout);
    let memory_seconds = (reverb.memory_frames() as f64 / setup.rate().hz()) as f32;
    Box::new(BusReverb { reverb, memory_seconds })
}

fn settings(effect: &Effect) -> ReverbSettings {
    numbers_of!(effect, Reverb { decay, size, damping, pre_delay, early_reflections_db });
    ReverbSettings { decay, size, damping, pre_delay, early_reflections: Decibels(early_reflections_db) }
}

struct BusReverb {
    reverb: Reverb,
    memory_seconds: f32,
}

impl Processor for BusReverb {
    fn follow(&mut self, effect: &Effect, at_once: bool) {
        self.reverb.set(settings(effect), at_once);
    }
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
