//! A reverb's first echoes, from a few milliseconds on until its network has built up.

use super::{Tape, along};
use crate::{CELL, MAX_CHANNELS};

const TAPS: usize = 12;
/// The last echo against the first.
const SPREAD: f64 = 12.0;

#[derive(Debug)]
pub(super) struct Reflections {
    tape: Tape,
    /// For each channel, each echo's frames and gain. Those of a channel have an energy of 1.
    taps: [[(usize, f32); TAPS]; MAX_CHANNELS],
}

impl Reflections {
    /// The last comes after about `frames`.
    pub fn new(frames: usize) -> Self {
        let level = |tap: usize| 1.0 / (2.0 + tap as f32).sqrt();
        let energy: f32 = (0..TAPS).map(|tap| level(tap) * level(tap)).sum();
        let tap = |channel: usize, tap: usize| {
            // Multiples of the golden ratio never fall into a pattern, so no two channels are alike.
            let jitter = (channel * TAPS + tap + 1) as f64 * 0.618_033_988_75;
            let place = (tap as f64 + 0.8 * (jitter - libm::floor(jitter))) / TAPS as f64;
            let sign = if (jitter as usize).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
            ((frames as f64 * libm::pow(SPREAD, place - 1.0)) as usize, sign * level(tap) / energy.sqrt())
        };
        Self {
            tape: Tape::new(frames, frames),
            taps: std::array::from_fn(|channel| std::array::from_fn(|n| tap(channel, n))),
        }
    }

    pub fn clear(&mut self) {
        self.tape.clear();
    }

    pub fn write(&mut self, input: &[f32; CELL]) {
        self.tape.write(input);
    }

    /// Adds a channel's echoes of the cell that was written, at a gain that goes from one value to another.
    pub fn add_to(&self, channel: usize, out: &mut [f32; CELL], [from, to]: [f32; 2]) {
        let (mut sum, mut echo) = ([0.0; CELL], [0.0; CELL]);
        for (frames, gain) in self.taps[channel] {
            self.tape.tap(frames, &mut echo);
            sum.iter_mut().zip(&echo).for_each(|(sum, echo)| *sum += echo * gain);
        }
        out.iter_mut()
            .zip(sum)
            .enumerate()
            .for_each(|(frame, (out, sum))| *out += sum * along(from, to, frame));
    }
}
