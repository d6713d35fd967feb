//! Conversion, gain and summing.

use super::Row;
use super::lanes::Lanes;
use crate::CELL;

/// A way to store a sample.
pub(super) trait Sample: Sized {
    /// What turns a loaded value into a sample. It is a power of two, so it may as well multiply a gain.
    const UNIT: f32;

    fn load<V: Lanes>(from: &[Self]) -> V;
}

impl Sample for f32 {
    const UNIT: f32 = 1.0;

    #[inline(always)]
    fn load<V: Lanes>(from: &[Self]) -> V {
        V::load(from)
    }
}

impl Sample for i16 {
    const UNIT: f32 = 1.0 / 32_768.0;

    #[inline(always)]
    fn load<V: Lanes>(from: &[Self]) -> V {
        V::load_i16(from)
    }
}

#[inline(always)]
pub(super) fn widen<V: Lanes>(samples: &[i16], out: &mut [f32]) {
    let out = &mut out[..samples.len()];
    let Some(last) = samples.len().checked_sub(V::N) else {
        return out.iter_mut().zip(samples).for_each(|(out, &sample)| *out = f32::from(sample) * i16::UNIT);
    };
    for (samples, out) in samples.chunks_exact(V::N).zip(out.chunks_exact_mut(V::N)) {
        (V::load_i16(samples) * V::splat(i16::UNIT)).store(out);
    }
    if last % V::N != 0 {
        (V::load_i16(&samples[last..]) * V::splat(i16::UNIT)).store(&mut out[last..]);
    }
}

#[inline(always)]
pub(super) fn spread_pair<V: Lanes, S: Sample>(
    samples: &[S; CELL],
    gains: [f32; 2],
    planes: &mut [[f32; CELL]; 2],
) {
    for frame in (0..CELL / V::N).map(|vector| vector * V::N) {
        let samples: V = S::load(&samples[frame..]);
        for (plane, gain) in planes.iter_mut().zip(gains) {
            (V::load(&plane[frame..]) + samples * V::splat(gain * S::UNIT)).store(&mut plane[frame..]);
        }
    }
}

#[inline(always)]
pub(super) fn multiply<V: Lanes>(row: &mut Row, by: &Row) {
    for (samples, by) in row.samples.chunks_exact_mut(V::N).zip(by.samples.chunks_exact(V::N)) {
        (V::load(samples) * V::load(by)).store(samples);
    }
}

#[inline(always)]
pub(super) fn spread<V: Lanes>(row: &Row, gains: &[[f32; 2]], scale: [f32; 2], planes: &mut [[f32; CELL]]) {
    if let ([left, right], [to_left, to_right]) = (&mut *planes, gains) {
        let ramps = [to_left, to_right].map(|gain| [gain[0] * scale[0], gain[1] * scale[1]]);
        if ramps.iter().all(|[from, to]| from != to) {
            return spread_moving::<V>(row, ramps, [left, right]);
        }
    }
    for (plane, gain) in planes.iter_mut().zip(gains) {
        let (from, to) = (gain[0] * scale[0], gain[1] * scale[1]);
        let pairs = plane.chunks_exact_mut(V::N).zip(row.samples.chunks_exact(V::N));
        if from != to {
            for ((sum, samples), rise) in pairs.zip(Row::RISE.samples.chunks_exact(V::N)) {
                let gain = V::splat(from) + V::splat(to - from) * V::load(rise);
                (V::load(sum) + V::load(samples) * gain).store(sum);
            }
        } else if to != 0.0 {
            for (sum, samples) in pairs {
                (V::load(sum) + V::load(samples) * V::splat(to)).store(sum);
            }
        }
    }
}

/// The same sums in one pass, for a voice that moves between two speakers.
#[inline(always)]
fn spread_moving<V: Lanes>(row: &Row, ramps: [[f32; 2]; 2], mut planes: [&mut [f32; CELL]; 2]) {
    for frame in (0..CELL / V::N).map(|vector| vector * V::N) {
        let (samples, rise) = (V::load(&row.samples[frame..]), V::load(&Row::RISE.samples[frame..]));
        for (plane, [from, to]) in planes.iter_mut().zip(ramps) {
            let gain = V::splat(from) + V::splat(to - from) * rise;
            (V::load(&plane[frame..]) + samples * gain).store(&mut plane[frame..]);
        }
    }
}

#[inline(always)]
pub(super) fn filter_to_ears<V: Lanes>(past: &[f32], taps: &[[f32; 2]], ears: &mut [[f32; CELL]; 2]) {
    /// Vectors of frames at once, which is enough sums to keep the adders busy.
    const VECTORS: usize = 4;
    for first in (0..CELL).step_by(VECTORS * V::N) {
        let mut sums = [[V::splat(0.0); 2]; VECTORS];
        for (window, &[left, right]) in past[first..].windows(VECTORS * V::N).zip(taps) {
            for (vector, sum) in sums.iter_mut().enumerate() {
                let samples = V::load(&window[vector * V::N..]);
                *sum = [sum[0] + samples * V::splat(left), sum[1] + samples * V::splat(right)];
            }
        }
        for (vector, sum) in sums.into_iter().enumerate() {
            for (ear, sum) in ears.iter_mut().zip(sum) {
                let frames = &mut ear[first + vector * V::N..];
                (V::load(frames) + sum).store(frames);
            }
        }
    }
}
