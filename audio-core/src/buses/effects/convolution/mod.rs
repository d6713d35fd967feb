//! Convolution with no delay: short blocks for the start of the impulse, and long ones for the rest.

mod fft;
mod stage;

use cuewire_dsp::{CELL, MAX_CHANNELS, Pcm, SampleRate, Samples};
use stage::Stage;

use super::{Processor, Recipe};
use crate::buses::pairs::speaker_pairs;
use crate::buses::{BusEffect, EffectSetup};
use crate::live::resampler::Resampler;

/// Longer blocks would save little, and their transforms would no longer fit the work of one cell.
const LONG_BLOCK: usize = 2048;

/// One channel's way to another, through one of the impulses.
#[derive(Clone, Copy)]
struct Path {
    from: usize,
    to: usize,
    impulse: usize,
}

pub(super) fn make(recipe: Recipe<'_>, setup: &EffectSetup) -> Box<dyn Processor> {
    let mut impulses = recipe.impulse.map_or_else(Vec::new, |pcm| channels_at(pcm, setup.rate()));
    let paths = paths(&mut impulses, setup);
    let (frames, channels) = (impulses.first().map_or(0, Vec::len), setup.layout.channels());
    let split = frames.min(2 * LONG_BLOCK);
    let stages =
        [(CELL, 0..split), (LONG_BLOCK, split..frames)].into_iter().filter(|stage| !stage.1.is_empty());
    Box::new(Convolution {
        stages: stages
            .map(|(block, frames)| Stage::new(block, frames, &impulses, &paths, channels))
            .collect(),
        seconds: (frames as f64 / setup.rate().hz()) as f32,
    })
}

/// Each pair of speakers is a left and a right. A centre gets the mean of what such a pair would, and the LFE nothing.
fn paths(impulses: &mut Vec<Vec<f32>>, setup: &EffectSetup) -> Vec<Path> {
    let (count, lfe) = (impulses.len(), setup.layout.speakers().channel_of(cuewire_dsp::Speaker::Lfe));
    let mut paths = Vec::new();
    for [left, right] in speaker_pairs(setup.layout).filter(|pair| Some(pair[0]) != lfe && count > 0) {
        let ways: &[_] = match count {
            1 if left == right => &[(left, left, 0)],
            _ if left == right => {
                let mean = |frame: usize| impulses.iter().map(|impulse| impulse[frame]).sum::<f32>() / 2.0;
                impulses.push((0..impulses[0].len()).map(mean).collect());
                &[(left, left, count)]
            }
            4 => &[(left, left, 0), (left, right, 1), (right, left, 2), (right, right, 3)],
            _ => &[(left, left, 0), (right, right, count - 1)],
        };
        paths.extend(ways.iter().map(|&(from, to, impulse)| Path { from, to, impulse }));
    }
    paths
}

/// At another rate each sample stands for another stretch of time, so it is scaled to leave the response as it was.
fn channels_at(pcm: &Pcm, rate: SampleRate) -> Vec<Vec<f32>> {
    let samples: Vec<f32> = match &pcm.samples {
        Samples::I16(samples) => samples.iter().map(|&sample| f32::from(sample) / 32_768.0).collect(),
        Samples::F32(samples) => samples.to_vec(),
        Samples::External(_) => Vec::new(),
    };
    let step = pcm.rate.hz() / rate.hz();
    let convert = |channel: &[f32]| {
        let (mut resampler, mut converted) = (Resampler::new(step, 1), Vec::new());
        let silence = |frames| std::iter::repeat_n(0.0, frames);
        let padded =
            silence(pcm.rate.0 as usize).chain(channel.iter().copied()).chain(silence(resampler.tail()));
        for sample in padded {
            resampler.push(&[sample], step, |frame| converted.push(frame[0] * step as f32));
        }
        // What rings ahead of the first sample would need a delay. Its sum keeps the level.
        let ahead: f32 = converted.drain(..rate.0 as usize).sum();
        converted[0] += ahead;
        converted
    };
    samples
        .chunks(pcm.frames as usize)
        .map(|channel| if step == 1.0 { channel.to_vec() } else { convert(channel) })
        .collect()
}

struct Convolution {
    stages: Vec<Stage>,
    seconds: f32,
}

impl Processor for Convolution {}

impl BusEffect for Convolution {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        let mut input = [[0.0; CELL]; MAX_CHANNELS];
        input.iter_mut().zip(&mut *channels).for_each(|(copy, channel)| copy.swap_with_slice(channel));
        self.stages.iter_mut().for_each(|stage| stage.process(&input, channels));
    }

    fn memory_seconds(&self) -> f32 {
        self.seconds
    }

    fn clear(&mut self) {
        self.stages.iter_mut().for_each(Stage::clear);
    }
}
