//! A peak compressor for one channel.

use std::f32::consts::LOG2_10;

use crate::{Decibels, SampleRate};

const OCTAVES_PER_DECIBEL: f32 = LOG2_10 / 20.0;
/// An excess of fewer octaves changes no sample.
const NOTHING: f32 = 1e-9;

/// It follows how far the level is over the threshold, in octaves, and takes a share of that off.
#[derive(Clone, Copy, Debug)]
pub struct Compressor {
    threshold: f32,
    threshold_gain: f32,
    slope: f32,
    /// What is left of a difference after one frame.
    attack: f32,
    release: f32,
    makeup: f32,
    excess: f32,
}

impl Compressor {
    /// `attack` and `release` are time constants, in seconds.
    pub fn new(
        threshold: Decibels,
        ratio: f32,
        attack: f32,
        release: f32,
        makeup: Decibels,
        rate: SampleRate,
    ) -> Self {
        let per_frame = |seconds: f32| libm::exp(-1.0 / (f64::from(seconds).max(0.0) * rate.hz())) as f32;
        let threshold = threshold.0 * OCTAVES_PER_DECIBEL;
        Self {
            threshold,
            threshold_gain: libm::exp2f(threshold),
            slope: 1.0 / ratio - 1.0,
            attack: per_frame(attack),
            release: per_frame(release),
            makeup: libm::exp2f(makeup.0 * OCTAVES_PER_DECIBEL),
            excess: 0.0,
        }
    }

    /// Changes the samples in place.
    pub fn process(&mut self, samples: &mut [f32]) {
        for sample in samples {
            let level = sample.abs();
            let over = if level > self.threshold_gain { libm::log2f(level) - self.threshold } else { 0.0 };
            let left = if self.excess > over { self.release } else { self.attack };
            self.excess = over + left * (self.excess - over);
            if self.excess < NOTHING {
                self.excess = 0.0;
            } else {
                *sample *= libm::exp2f(self.excess * self.slope);
            }
            *sample *= self.makeup;
        }
    }
}
