//! Two-pole Butterworth filters in state-variable form, which stays stable while its cutoff moves.
//!
//! A recursion cannot be vectorised along time, so each lane is another voice.

use std::f32::consts::{PI, SQRT_2};

use super::Row;
use super::lanes::Lanes;
use crate::CELL;

/// Rows filtered together: two of the widest vectors, so that one works while the other waits for its result.
pub const ROWS: usize = 32;

/// Adding and subtracting this rounds a dying state to zero long before it is denormal, and slow.
const FLUSH: f32 = 1e-12;

/// The filter of each row.
#[repr(C, align(64))]
pub struct FilterLanes {
    /// The cutoff at the start of the cell, as a part of the rate below a half.
    pub from: [f32; ROWS],
    /// The cutoff at its end.
    pub to: [f32; ROWS],
    /// The band-pass integrator, divided by √2.
    pub band: [f32; ROWS],
    /// The low-pass integrator.
    pub low: [f32; ROWS],
}

impl FilterLanes {
    pub const REST: Self = Self { from: [0.0; ROWS], to: [0.0; ROWS], band: [0.0; ROWS], low: [0.0; ROWS] };
}

#[repr(C, align(64))]
struct Weights([[f32; ROWS]; 3]);

#[inline(always)]
pub(super) fn filter<V: Lanes, const HIGH: bool>(
    lanes: &mut FilterLanes,
    rows: &mut [Row; ROWS],
    count: usize,
) {
    let vectors = count.min(ROWS).div_ceil(V::N);
    let (mut weights, mut slopes) = (Weights([[0.0; ROWS]; 3]), Weights([[0.0; ROWS]; 3]));
    for lane in (0..vectors).map(|vector| vector * V::N) {
        let (from, to) = (design(V::load(&lanes.from[lane..])), design(V::load(&lanes.to[lane..])));
        for index in 0..3 {
            from[index].store(&mut weights.0[index][lane..]);
            ((to[index] - from[index]) * V::splat(1.0 / CELL as f32)).store(&mut slopes.0[index][lane..]);
        }
    }
    for frame in (0..CELL / 4).map(|quad| quad * 4) {
        let elapsed = V::splat(frame as f32);
        for lane in (0..vectors).map(|vector| vector * V::N) {
            let keep = V::load(&weights.0[0][lane..]) + V::load(&slopes.0[0][lane..]) * elapsed;
            let cross = V::load(&weights.0[1][lane..]) + V::load(&slopes.0[1][lane..]) * elapsed;
            let direct = V::load(&weights.0[2][lane..]) + V::load(&slopes.0[2][lane..]) * elapsed;
            let (mut band, mut low) = (V::load(&lanes.band[lane..]), V::load(&lanes.low[lane..]));
            let mut frames = V::load_frames(&rows[lane..], frame);
            for sample in &mut frames {
                let error = *sample - low;
                let half_move = cross * band + direct * error;
                let next_band = keep * band + cross * error;
                let low_pass = low + half_move;
                *sample = if HIGH { (error - half_move) - (band + next_band) } else { low_pass };
                (band, low) = (next_band, low_pass + half_move);
            }
            V::store_frames(frames, &mut rows[lane..], frame);
            if frame % 32 == 28 {
                band = (band + V::splat(FLUSH)) - V::splat(FLUSH);
                low = (low + V::splat(FLUSH)) - V::splat(FLUSH);
            }
            band.store(&mut lanes.band[lane..]);
            low.store(&mut lanes.low[lane..]);
        }
    }
}

/// The three weights for a cutoff. The tangent is a Padé fraction, so one division serves for all.
#[inline(always)]
fn design<V: Lanes>(cutoff: V) -> [V; 3] {
    let angle = cutoff * V::splat(PI);
    let square = angle * angle;
    let sine = angle * (V::splat(945.0) + square * (square - V::splat(105.0)));
    let cosine = V::splat(945.0) + square * (square * V::splat(15.0) - V::splat(420.0));
    let damping = V::splat(SQRT_2) * sine * cosine;
    let scale = V::splat(1.0) / (cosine * cosine + damping + sine * sine);
    let (cross, direct) = (damping * scale, sine * sine * scale);
    [V::splat(1.0) - V::splat(2.0) * (cross + direct), cross, direct]
}
