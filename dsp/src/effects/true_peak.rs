//! Finds the peaks between samples, at eight times the rate.

use std::f64::consts::PI;

use crate::MAX_CHANNELS;

const TAPS: usize = 32;
const PHASES: usize = 8;
/// A tenth of a decibel. Meters interpolate with filters of their own, and this covers how they differ.
const MARGIN: f32 = 1.012;

#[derive(Debug)]
pub(super) struct TruePeak {
    kernel: [[f32; PHASES]; TAPS],
    /// Each channel's newest samples, twice over, so that they can be read in one piece.
    history: Box<[[f32; 2 * TAPS]]>,
    at: usize,
}

impl TruePeak {
    /// Frames by which it delays the signal. A peak is told a few frames before it comes out, so that the gain is
    /// steady over the samples that make it.
    pub const DELAY: usize = 3 * TAPS / 4;

    pub fn new(channels: usize) -> Self {
        let weight = |tap: usize, phase: usize| {
            let away = PI * (tap as f64 - (TAPS / 2 - 1) as f64 - phase as f64 / PHASES as f64);
            let hann = 0.5 + 0.5 * libm::cos(away / (TAPS / 2) as f64);
            (if away == 0.0 { 1.0 } else { hann * libm::sin(away) / away }) as f32
        };
        let kernel = std::array::from_fn(|tap| std::array::from_fn(|phase| weight(tap, phase)));
        Self { kernel, history: vec![[0.0; 2 * TAPS]; channels].into(), at: 0 }
    }

    pub fn clear(&mut self) {
        self.history.fill([0.0; 2 * TAPS]);
    }

    /// Exchanges a frame for an earlier one, and gives a peak that is yet to come out.
    pub fn exchange(&mut self, frame: &mut [f32; MAX_CHANNELS]) -> f32 {
        let mut peak = 0.0_f32;
        for (history, sample) in self.history.iter_mut().zip(frame) {
            (history[self.at], history[self.at + TAPS]) = (*sample, *sample);
            let (window, mut sums) = (&history[self.at + 1..][..TAPS], [0.0; PHASES]);
            for (sample, weights) in window.iter().zip(&self.kernel) {
                sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += sample * weight);
            }
            (peak, *sample) = (peak.max(super::peak(&sums)), window[TAPS - 1 - Self::DELAY]);
        }
        self.at = (self.at + 1) % TAPS;
        peak * MARGIN
    }
}
