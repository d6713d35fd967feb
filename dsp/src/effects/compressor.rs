//! A peak compressor with one gain for the channels that it is given.

use std::f32::consts::LOG2_10;

use super::along;
use crate::{CELL, Decibels, SampleRate};

const OCTAVES_PER_DECIBEL: f32 = LOG2_10 / 20.0;
/// An excess of fewer octaves changes no sample.
const NOTHING: f32 = 1e-9;

/// What a [`Compressor`] does, ready for use on each frame. Levels are in octaves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CompressorSettings {
    threshold: f32,
    knee: f32,
    /// The amplitude at the foot of the knee.
    floor: f32,
    slope: f32,
    /// What is left of a difference after one frame.
    attack: f32,
    release: f32,
    makeup: f32,
}

impl CompressorSettings {
    /// `attack` and `release` are time constants, in seconds.
    pub fn new(
        [threshold, knee, makeup]: [Decibels; 3],
        ratio: f32,
        [attack, release]: [f32; 2],
        rate: SampleRate,
    ) -> Self {
        let per_frame = |seconds: f32| libm::exp(-1.0 / (f64::from(seconds).max(0.0) * rate.hz())) as f32;
        let [threshold, knee] = [threshold, knee].map(|level| level.0 * OCTAVES_PER_DECIBEL);
        Self {
            threshold,
            knee,
            floor: libm::exp2f(threshold - knee / 2.0),
            slope: 1.0 / ratio - 1.0,
            attack: per_frame(attack),
            release: per_frame(release),
            makeup: libm::exp2f(makeup.0 * OCTAVES_PER_DECIBEL),
        }
    }

    fn on_the_way_to(&self, to: &Self, frame: usize) -> Self {
        let between = |number: fn(&Self) -> f32| along(number(self), number(to), frame);
        let (threshold, knee) = (between(|it| it.threshold), between(|it| it.knee));
        let floor = libm::exp2f(threshold - knee / 2.0);
        Self { threshold, knee, floor, slope: between(|it| it.slope), makeup: between(|it| it.makeup), ..*to }
    }

    /// Within the knee it rises as a parabola.
    #[inline]
    fn excess_of(&self, level: f32) -> f32 {
        if level <= self.floor {
            return 0.0;
        }
        let over = libm::log2f(level) - self.threshold;
        let into_knee = over + self.knee / 2.0;
        if into_knee < self.knee && self.knee > 0.0 {
            into_knee * into_knee / (2.0 * self.knee)
        } else {
            over
        }
    }
}

/// It follows how far the level is over the threshold, in octaves, and takes a share of that off.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compressor {
    excess: f32,
}

impl Compressor {
    /// Lowers a cell of each channel by the amplitudes in `levels`, with settings that go from the first to the
    /// second. Returns its lowest gain, without the make-up.
    pub fn process(
        &mut self,
        levels: &[f32; CELL],
        channels: &mut [&mut [f32]],
        [from, to]: &[CompressorSettings; 2],
    ) -> f32 {
        let (mut gains, mut makeup, is_steady) = ([1.0; CELL], [to.makeup; CELL], from == to);
        for (frame, &level) in levels.iter().enumerate() {
            let settings = if is_steady { *to } else { from.on_the_way_to(to, frame) };
            let over = settings.excess_of(level);
            let left = if self.excess > over { settings.release } else { settings.attack };
            self.excess = over + left * (self.excess - over);
            if self.excess < NOTHING {
                self.excess = 0.0;
            } else {
                gains[frame] = libm::exp2f(self.excess * settings.slope);
            }
            makeup[frame] = settings.makeup;
        }
        for channel in channels {
            channel
                .iter_mut()
                .zip(gains.iter().zip(&makeup))
                .for_each(|(sample, (gain, makeup))| *sample = *sample * gain * makeup);
        }
        gains.into_iter().fold(1.0, f32::min)
    }
}
