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

#[inline(always)]
pub(super) fn filter<V: Lanes, const HIGH: bool>(
    lanes: &mut FilterLanes,
    rows: &mut [Row; ROWS],
    count: usize,
) {
    // Each frame waits for the one before, so the frames of several vectors take turns.
    let mut first = 0;
    while first < count.min(ROWS) {
        if V::N <= 8 && count > first + 2 * V::N {
            side_by_side::<V, HIGH, 4>(lanes, rows, first);
            first += 4 * V::N;
        } else if count > first + V::N {
            side_by_side::<V, HIGH, 2>(lanes, rows, first);
            first += 2 * V::N;
        } else {
            side_by_side::<V, HIGH, 1>(lanes, rows, first);
            first += V::N;
        }
    }
}

#[inline(always)]
fn side_by_side<V: Lanes, const HIGH: bool, const VECTORS: usize>(
    lanes: &mut FilterLanes,
    rows: &mut [Row; ROWS],
    first: usize,
) {
    let zero = V::splat(0.0);
    let rows = &mut rows[first..first + VECTORS * V::N];
    let (mut starts, mut slopes) = ([[zero; 3]; VECTORS], [[zero; 3]; VECTORS]);
    let mut states = [(zero, zero); VECTORS];
    for vector in 0..VECTORS {
        let lane = first + vector * V::N;
        let (from, to) = (design(V::load(&lanes.from[lane..])), design(V::load(&lanes.to[lane..])));
        for index in 0..3 {
            slopes[vector][index] = (to[index] - from[index]) * V::splat(1.0 / CELL as f32);
        }
        starts[vector] = from;
        states[vector] = (V::load(&lanes.band[lane..]), V::load(&lanes.low[lane..]));
    }
    for frame in (0..CELL / 4).map(|quad| quad * 4) {
        let (mut frames, mut weights) = ([[zero; 4]; VECTORS], starts);
        for vector in 0..VECTORS {
            frames[vector] = V::load_frames(&rows[vector * V::N..], frame);
            for index in 0..3 {
                weights[vector][index] =
                    starts[vector][index] + slopes[vector][index] * V::splat(frame as f32);
            }
        }
        for offset in 0..4 {
            for (vector, frames) in frames.iter_mut().enumerate() {
                let ([keep, cross, direct], (band, low)) = (weights[vector], states[vector]);
                let error = frames[offset] - low;
                let half_move = cross * band + direct * error;
                let next_band = keep * band + cross * error;
                let low_pass = low + half_move;
                frames[offset] = if HIGH { (error - half_move) - (band + next_band) } else { low_pass };
                states[vector] = (next_band, low_pass + half_move);
            }
        }
        for vector in 0..VECTORS {
            V::store_frames(frames[vector], &mut rows[vector * V::N..], frame);
        }
        if frame % 32 == 28 {
            for (band, low) in &mut states {
                *band = (*band + V::splat(FLUSH)) - V::splat(FLUSH);
                *low = (*low + V::splat(FLUSH)) - V::splat(FLUSH);
            }
        }
    }
    for (vector, (band, low)) in states.into_iter().enumerate() {
        band.store(&mut lanes.band[first + vector * V::N..]);
        low.store(&mut lanes.low[first + vector * V::N..]);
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
