//! A windowed-sinc converter whose ratio can change from one frame to the next.
//!
//! The mixer's own reads clips at known positions; this one follows a stream.

use std::f64::consts::PI;

use cuewire_dsp::MAX_CHANNELS;

/// Zero crossings of the sinc on either side.
const LOBES: usize = 24;
/// Table entries for each, between which a straight line is good to −100 dB.
const DENSITY: usize = 256;
/// The cutoff against half the lower rate, which leaves room for the filter to close.
const CUTOFF: f64 = 0.9;
/// Frames of input that are taken in between two shifts of the history.
const BLOCK: usize = 1024;

#[derive(Debug)]
pub(crate) struct Resampler {
    kernel: Box<[f32]>,
    channels: usize,
    /// Lobes for each frame of input.
    scale: f64,
    /// Input frames that count on either side of an output.
    reach: usize,
    /// Interleaved input.
    history: Vec<f32>,
    /// The place in `history` of the next output, in frames.
    position: f64,
}

impl Resampler {
    /// For about `step` frames in for each frame out.
    pub fn new(step: f64, channels: usize) -> Self {
        let entry = |index: usize| {
            let lobes = index as f64 / DENSITY as f64;
            let sinc = if index == 0 { 1.0 } else { libm::sin(PI * lobes) / (PI * lobes) };
            let harmonic = |number: f64| libm::cos(number * PI * lobes / LOBES as f64);
            let blackman_harris =
                0.35875 + 0.48829 * harmonic(1.0) + 0.14128 * harmonic(2.0) + 0.01168 * harmonic(3.0);
            (sinc * blackman_harris) as f32
        };
        let scale = CUTOFF / step.max(1.0);
        let reach = (LOBES as f64 / scale) as usize + 1;
        let mut history = Vec::with_capacity((2 * reach + BLOCK) * channels);
        history.resize(reach * channels, 0.0);
        Self {
            kernel: (0..=LOBES * DENSITY).map(entry).collect(),
            channels,
            scale,
            reach,
            history,
            position: reach as f64,
        }
    }

    /// Frames of silence that bring out all that it holds.
    pub fn tail(&self) -> usize {
        2 * self.reach
    }

    /// Takes one frame, and gives `emit` each output frame that is then complete.
    pub fn push(&mut self, frame: &[f32], step: f64, mut emit: impl FnMut(&[f32])) {
        if self.history.len() == self.history.capacity() / self.channels * self.channels {
            let spent = self.position as usize - self.reach;
            self.history.drain(..spent * self.channels);
            self.position -= spent as f64;
        }
        self.history.extend_from_slice(frame);
        while (self.position as usize + self.reach + 1) * self.channels <= self.history.len() {
            emit(&self.interpolate()[..self.channels]);
            self.position += step;
        }
    }

    fn interpolate(&self) -> [f32; MAX_CHANNELS] {
        let first = self.position as usize + 1 - self.reach;
        let stride = (self.scale * DENSITY as f64) as f32;
        let ahead = (self.position - first as f64) as f32;
        let mut sums = [0.0; MAX_CHANNELS];
        for (index, frame) in self.history[first * self.channels..].chunks_exact(self.channels).enumerate() {
            let place = (index as f32 - ahead).abs() * stride;
            if let Some(&[low, high]) = self.kernel.get(place as usize..place as usize + 2) {
                let weight = low + (high - low) * (place - (place as usize) as f32);
                sums.iter_mut().zip(frame).for_each(|(sum, sample)| *sum += sample * weight);
            }
        }
        sums.map(|sum| sum * self.scale as f32)
    }
}
