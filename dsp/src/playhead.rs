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
    // Rounded, since a clock's trim rises and falls in unequal steps, whose remainders would add up to a drift.
    let change = to as i64 - from as i64;
    (change + change.signum() * (CELL / 2) as i64) / CELL as i64
}

/// How far a position has moved `frames` into a cell that glides from one step to another. The next cell
/// starts at exactly `to`.
#[inline]
pub fn glide_distance(from: u64, to: u64, frames: usize) -> i64 {
    let frames = frames as i64;
    from as i64 * frames + glide_slope(from, to) * (frames * (frames - 1) / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_falls_and_one_rise_back_go_as_far_as_exact_glides_would() {
        let steps: Vec<u64> = (0..1024).map(|cell| ONE - cell * cell / 2 * 3).chain([ONE]).collect();
        let gone: i64 = steps.windows(2).map(|pair| glide_distance(pair[0], pair[1], CELL)).sum();
        // Exact slopes cancel over a round trip. Truncated ones would leave half a unit of 8,128 in each cell.
        let exact: u64 = steps[..1024].iter().map(|step| step * CELL as u64).sum();
        assert!((gone - exact as i64).abs() < 1024 * 8128 / 20, "{}", gone - exact as i64);
    }
}
