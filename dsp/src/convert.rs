//! Changes the rate of a finished mix by a fixed ratio, for a device that runs at another.

use crate::{MAX_CHANNELS, SampleRate};

/// One sample for each channel; the unused ones are zero.
pub type Wide = [f32; MAX_CHANNELS];

/// The kernel's length, in frames of the lower rate.
const TAPS: f64 = 64.0;
/// Kernels are interpolated between this many phases.
const PHASES: usize = 256;
/// The middle of the transition band, as a share of the lower rate. The band ends at a half.
const CUTOFF: f64 = 0.452;
/// The Kaiser window's shape, for about 95 dB.
const BETA: f64 = 9.5;

/// A windowed-sinc resampler that pulls no frame before it needs it, and never drifts.
#[derive(Debug)]
pub struct RateConverter {
    from: u64,
    to: u64,
    /// How far the next output frame lies past a whole input frame, in `to`ths of one.
    phase: u64,
    taps: usize,
    kernels: Box<[f32]>,
    /// The newest `taps` frames twice over, so that they always lie in a row from `oldest`.
    history: Box<[Wide]>,
    oldest: usize,
}

impl RateConverter {
    /// Allocates its tables.
    pub fn new(from: SampleRate, to: SampleRate) -> Self {
        let narrowing = (to.hz() / from.hz()).min(1.0);
        let half = (TAPS / narrowing / 2.0).ceil();
        let taps = 2 * half as usize;
        let kernels = (0..=PHASES).flat_map(|phase| {
            (0..taps).map(move |tap| {
                let distance = tap as f64 + 1.0 - half - phase as f64 / PHASES as f64;
                (low_pass(distance, CUTOFF * narrowing) * kaiser(distance / half)) as f32
            })
        });
        let (from, to) = (from.0.into(), to.0.into());
        let history = vec![Wide::default(); 2 * taps].into();
        Self { from, to, phase: to, taps, kernels: kernels.collect(), history, oldest: 0 }
    }

    /// Changes the output's rate without allocating. The band that passes stays as it was, so the new rate
    /// should be no lower than the one it was made for.
    pub fn retune(&mut self, to: SampleRate) {
        (self.to, self.phase) = (to.0.into(), to.0.into());
    }

    /// Input frames from the next output frame to the next frame to be pulled.
    pub fn delay_frames(&self) -> f64 {
        (self.taps / 2 + 1) as f64 - self.phase as f64 / self.to as f64
    }

    /// How many frames it will pull to put out `frames`.
    pub fn input_needed(&self, frames: usize) -> usize {
        frames.checked_sub(1).map_or(0, |steps| ((self.phase + steps as u64 * self.from) / self.to) as usize)
    }

    /// The next output frame.
    #[inline]
    pub fn next(&mut self, mut pull: impl FnMut() -> Wide) -> Wide {
        while self.phase >= self.to {
            self.phase -= self.to;
            let frame = pull();
            (self.history[self.oldest], self.history[self.oldest + self.taps]) = (frame, frame);
            self.oldest = (self.oldest + 1) % self.taps;
        }
        let frame = self.interpolate();
        self.phase += self.from;
        frame
    }

    fn interpolate(&self) -> Wide {
        let scaled = self.phase * PHASES as u64;
        let share = (scaled % self.to) as f32 / self.to as f32;
        let (before, after) = self.kernels[(scaled / self.to) as usize * self.taps..].split_at(self.taps);
        let mut sum = Wide::default();
        for ((frame, before), after) in self.history[self.oldest..].iter().zip(before).zip(after) {
            let weight = before + (after - before) * share;
            sum.iter_mut().zip(frame).for_each(|(sum, sample)| *sum += sample * weight);
        }
        sum
    }
}

fn low_pass(distance: f64, cutoff: f64) -> f64 {
    let angle = std::f64::consts::TAU * cutoff * distance;
    2.0 * cutoff * if angle == 0.0 { 1.0 } else { libm::sin(angle) / angle }
}

/// For `x` from −1 to 1.
fn kaiser(x: f64) -> f64 {
    let bessel = |x: f64| (1..30).rev().fold(1.0, |sum, k| 1.0 + sum * (x * x) / f64::from(4 * k * k));
    bessel(BETA * (1.0 - x * x).max(0.0).sqrt()) / bessel(BETA)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    /// The worst difference from the ideal output, which is the same tone at `gain`.
    fn worst_error(from: u32, to: u32, hz: f64, gain: f64) -> f64 {
        let mut converter = RateConverter::new(SampleRate(from), SampleRate(to));
        let (delay, needed) = (converter.delay_frames() / f64::from(from), converter.input_needed(3000));
        let (mut pulled, mut worst) = (0, 0.0_f64);
        for frame in 0..3000 {
            let out = converter.next(|| {
                pulled += 1;
                [(TAU * hz * f64::from(pulled - 1) / f64::from(from)).sin() as f32; MAX_CHANNELS]
            });
            let ideal = gain * (TAU * hz * (f64::from(frame) / f64::from(to) - delay)).sin();
            if frame > 1000 {
                worst = worst.max((f64::from(out[1]) - ideal).abs());
            }
        }
        assert_eq!(pulled as usize, needed);
        worst
    }

    #[test]
    fn a_tone_keeps_its_pitch_and_level_and_is_as_late_as_stated() {
        for (from, to, hz) in
            [(48_000, 44_100, 17e3), (44_100, 48_000, 1e3), (48_000, 192_000, 15e3), (48_000, 8000, 3e3)]
        {
            assert!(worst_error(from, to, hz, 1.0) < 1e-4, "{from} to {to}");
        }
    }

    #[test]
    fn a_tone_that_the_new_rate_cannot_carry_is_80_db_down() {
        assert!(worst_error(48_000, 44_100, 22_500.0, 0.0) < 1e-4);
        assert!(worst_error(48_000, 16_000, 9000.0, 0.0) < 1e-4);
    }
}
