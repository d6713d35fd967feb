//! Effects of our own: compressor, limiter and reverb. They give the same bits on every platform.

mod compressor;
mod delay_line;
mod limiter;
mod reverb;

pub use compressor::Compressor;
pub use limiter::Limiter;
pub use reverb::{Reverb, ReverbSettings};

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
