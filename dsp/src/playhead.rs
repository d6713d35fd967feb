//! Fixed-point positions. The mixer and the plays that it follows share this arithmetic, so they never differ.

use crate::CELL;

/// One frame, in the 32 fractional bits of positions and steps.
pub const ONE: u64 = 1 << 32;
/// The slowest step: clip frames per output frame.
pub const MIN_STEP: u64 = ONE / 1024;
/// The fastest step.
pub const MAX_STEP: u64 = ONE * 16;
/// No resampler reads further than this many clip frames to either side of its position.
pub const REACH: u64 = 128;

/// A speed in clip frames per output frame as a step, clamped. NaN gives the slowest.
#[inline]
pub fn step_of(speed: f64) -> u64 {
    ((speed * ONE as f64 + 0.5) as i64).clamp(MIN_STEP as i64, MAX_STEP as i64) as u64
}

/// How much the step changes from frame to frame in a cell that glides from one step to another.
#[inline]
pub fn glide_slope(from: u64, to: u64) -> i64 {
    (to as i64 - from as i64) / CELL as i64
}

/// How far a position has moved `frames` into a cell that glides from one step to another. The next cell
/// starts at exactly `to`.
#[inline]
pub fn glide_distance(from: u64, to: u64, frames: usize) -> i64 {
    let frames = frames as i64;
    from as i64 * frames + glide_slope(from, to) * (frames * (frames - 1) / 2)
}
