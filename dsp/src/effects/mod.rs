//! Effects of our own: compressor, limiter and reverb. They give the same bits on every platform.

mod compressor;
mod delay_line;
mod limiter;
mod reflections;
mod reverb;
mod tape;
mod true_peak;

pub use compressor::{Compressor, CompressorSettings};
pub use delay_line::DelayLine;
pub use limiter::Limiter;
pub use reverb::{Reverb, ReverbSettings};
pub use tape::Tape;

use crate::CELL;

/// Where a straight line over a cell stands on one of its frames. It reaches `to` on the last.
#[inline]
pub fn along(from: f32, to: f32, frame: usize) -> f32 {
    from + (to - from) * ((frame + 1) as f32 / CELL as f32)
}

/// The largest magnitude among `samples`: infinite or NaN if any of them is.
#[inline]
pub fn peak(samples: &[f32]) -> f32 {
    // Magnitudes sort as their bits do, with NaN on top, and an integer maximum vectorises.
    let bits = samples.iter().fold(0, |peak, sample| (sample.to_bits() as i32 & i32::MAX).max(peak));
    f32::from_bits(bits as u32)
}

/// Zero for anything so small that arithmetic on it would soon be denormal, and slow.
#[inline]
pub fn flushed(sample: f32) -> f32 {
    if sample.abs() < 1e-15 { 0.0 } else { sample }
}
