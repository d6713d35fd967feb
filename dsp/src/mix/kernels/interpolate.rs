//! Interpolation by a polynomial between each two clip frames. Both kinds pass exactly through the samples.

use std::mem::replace;

use super::lanes::{Cursor, Lanes};
use super::{Path, Row, SLACK};
use crate::CELL;
use crate::playhead::{MAX_STEP, ONE};

/// The clip frames that each cubic value is made from.
pub const CUBIC_TAPS: usize = 4;
/// The clip frames that each band-limited value is made from.
pub const FARROW_TAPS: usize = 16;
/// The place among those of the frame that a position falls in.
const HERE: usize = FARROW_TAPS / 2 - 1;
/// The most clip frames that a cell's positions fall in.
pub const MAX_SPAN: usize = CELL * (MAX_STEP / ONE) as usize;

// Between frames 0 and 1, at z = t − ½, the value is the straight line plus (z² − ¼)(q₀ + q₁z + q₂z² + q₃z³).
// These weigh x[1 + j] + x[−j] into q₀ and q₂, and x[1 + j] − x[−j] into q₁ and q₃. They minimise the worst RMS
// sum of images for tones up to 0.342 of the clip's rate: −83 dB, falling to −100 dB for the lowest tones.
const Q0: [f32; 8] = [
    -0.511_291_7,
    0.748_419_8,
    -0.357_331_5,
    0.178_650_58,
    -0.083_962_89,
    0.034_424_2,
    -0.011_090_988,
    0.002_182_507,
];
const Q1: [f32; 6] =
    [-0.987_054_5, 0.467_384_04, -0.117_950_38, 0.033_892_367, -0.008_944_439, 0.001_561_611_5];
const Q2: [f32; 5] = [0.144_502_97, -0.277_750_3, 0.194_937_1, -0.083_901_025, 0.022_211_274];
const Q3: [f32; 3] = [0.220_602_37, -0.128_491_52, 0.036_333_555];

/// q₀ to q₃ for each clip frame of a cell.
#[repr(C, align(64))]
pub struct Curves([[f32; MAX_SPAN + SLACK]; 4]);

impl Curves {
    pub const ZERO: Self = Self([[0.0; MAX_SPAN + SLACK]; 4]);
}

/// Catmull-Rom.
#[inline(always)]
pub(super) fn cubic<V: Lanes, C: Cursor<V>>(window: &[f32], path: &Path, out: &mut Row) {
    let half = V::splat(0.5);
    let mut cursor = C::new(path);
    let mut coming = cursor.advance();
    for out in out.samples.chunks_exact_mut(V::N) {
        let [a, b, c, d] = cursor.pick::<CUBIC_TAPS>(window);
        let z = replace(&mut coming, cursor.advance());
        let t = z + half;
        let rise = c - b;
        let (bend_here, bend_next) = (rise - (b - a), (d - c) - rise);
        let bend = bend_here + t * (bend_next - bend_here);
        ((b + t * rise) + (t * ((z - half) * half)) * bend).store(out);
    }
}

/// A 16-tap interpolator in Farrow's form. Its long filters have constant weights and run along the clip, where
/// they vectorise with no shuffle and no table; only six values are then picked for each output frame.
#[inline(always)]
pub(super) fn farrow<V: Lanes, C: Cursor<V>>(
    window: &[f32],
    path: &Path,
    curves: &mut Curves,
    out: &mut Row,
) {
    let span = path.span().min(MAX_SPAN);
    // With sixteen registers the weights do not stay in them, so each that is loaded serves two vectors.
    if V::N == 8 {
        fit_curves::<V, 2>(window, span, curves);
    } else {
        fit_curves::<V, 1>(window, span, curves);
    }

    let half = V::splat(0.5);
    let mut cursor = C::new(path);
    let samples = &window[HERE..];
    let mut coming = cursor.advance();
    for out in out.samples.chunks_exact_mut(V::N) {
        let [here, next] = cursor.pick(samples);
        let ([q0], [q1]) = (cursor.pick(&curves.0[0]), cursor.pick(&curves.0[1]));
        let ([q2], [q3]) = (cursor.pick(&curves.0[2]), cursor.pick(&curves.0[3]));
        let z = replace(&mut coming, cursor.advance());
        let square = z * z;
        let bend = (q0 + z * q1) + square * (q2 + z * q3);
        ((here + (z + half) * (next - here)) + (square - V::splat(0.25)) * bend).store(out);
    }
}

#[inline(always)]
fn fit_curves<V: Lanes, const VECTORS: usize>(window: &[f32], span: usize, curves: &mut Curves) {
    let mut frame = 0;
    while frame < span {
        let near = &window[frame..frame + FARROW_TAPS - 1 + VECTORS * V::N];
        let mut totals = [[V::splat(0.0); 4]; VECTORS];
        for j in 0..Q0.len() {
            for (vector, totals) in totals.iter_mut().enumerate() {
                let near = &near[vector * V::N..];
                let (ahead, behind) = (V::load(&near[HERE + 1 + j..]), V::load(&near[HERE - j..]));
                let terms = [ahead + behind, ahead - behind];
                for (order, weights) in [&Q0[..], &Q1, &Q2, &Q3].into_iter().enumerate() {
                    if let Some(&weight) = weights.get(j) {
                        let term = terms[order % 2] * V::splat(weight);
                        totals[order] = if j == 0 { term } else { totals[order] + term };
                    }
                }
            }
        }
        for totals in totals {
            for (total, curve) in totals.into_iter().zip(&mut curves.0) {
                total.store(&mut curve[frame..]);
            }
            frame += V::N;
        }
    }
}
