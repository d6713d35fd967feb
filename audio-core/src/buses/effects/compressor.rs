//! The compressor. kira's has no side chain, and takes its logarithms from the platform, so its bits differ between them.

use cuewire_dsp::effects::{Compressor, CompressorSettings};
use cuewire_dsp::{CELL, Decibels, MAX_CHANNELS, SampleRate};
use cuewire_model::bank::Effect;

use super::{Processor, Recipe, TIME_CONSTANTS, numbers_of};
use crate::buses::block::Block;
use crate::buses::{BusEffect, EffectSetup};

const LONGEST_SECONDS: f32 = 60.0;

pub(super) fn make(recipe: Recipe<'_>, setup: &EffectSetup) -> Box<dyn Processor> {
    numbers_of!(recipe.most, Compressor { release, link });
    let has_side_chain = matches!(recipe.effect, Effect::Compressor { side_chain: Some(_), .. });
    Box::new(BusCompressor {
        channels: Default::default(),
        settings: [settings(recipe.effect, setup.rate()); 2],
        levels: [[0.0; CELL]; MAX_CHANNELS],
        has_side_chain,
        is_linked: link.unwrap_or(has_side_chain),
        reduction: 1.0,
        memory_seconds: release.min(LONGEST_SECONDS) * TIME_CONSTANTS,
        rate: setup.rate(),
    })
}

fn settings(effect: &Effect, rate: SampleRate) -> CompressorSettings {
    numbers_of!(effect, Compressor { threshold_db, knee_db, makeup_db, ratio, attack, release });
    let times = [attack, release].map(|seconds| seconds.min(LONGEST_SECONDS));
    CompressorSettings::new(
        [threshold_db, knee_db, makeup_db.min(48.0)].map(Decibels),
        ratio.max(1.0),
        times,
        rate,
    )
}

struct BusCompressor {
    channels: [Compressor; MAX_CHANNELS],
    /// At the start of the next cell, and at its end.
    settings: [CompressorSettings; 2],
    /// The amplitudes that it acts on. When it is linked, the first channel has the highest of all.
    levels: [[f32; CELL]; MAX_CHANNELS],
    has_side_chain: bool,
    is_linked: bool,
    reduction: f32,
    memory_seconds: f32,
    rate: SampleRate,
}

impl BusCompressor {
    fn measure<'a>(&mut self, channels: impl Iterator<Item = &'a [f32]>) {
        for (index, samples) in channels.enumerate() {
            let joins = self.is_linked && index > 0;
            for (level, sample) in self.levels[if joins { 0 } else { index }].iter_mut().zip(samples) {
                *level = if joins { level.max(sample.abs()) } else { sample.abs() };
            }
        }
    }
}

impl Processor for BusCompressor {
    fn follow(&mut self, effect: &Effect, at_once: bool) {
        self.settings[usize::from(!at_once)..].fill(settings(effect, self.rate));
    }

    fn listen(&mut self, side_chain: &Block) {
        self.measure(side_chain.iter().map(|channel| &channel[..]));
    }

    fn reduction(&self) -> f32 {
        self.reduction
    }
}

impl BusEffect for BusCompressor {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        if !self.has_side_chain {
            self.measure(channels.iter().map(|channel| &channel[..]));
        }
        let groups = channels.chunks_mut(if self.is_linked { MAX_CHANNELS } else { 1 });
        let each = self.channels.iter_mut().zip(&self.levels).zip(groups);
        let gains =
            each.map(|((compressor, levels), group)| compressor.process(levels, group, &self.settings));
        self.reduction = gains.fold(1.0, f32::min);
        self.settings[0] = self.settings[1];
    }

    fn memory_seconds(&self) -> f32 {
        self.memory_seconds
    }
}
