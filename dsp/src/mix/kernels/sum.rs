//! Conversion, gain and summing.

use super::Row;
use super::lanes::Lanes;
use crate::CELL;

/// A way to store a sample.
pub(super) trait Sample: Sized {
    fn load<V: Lanes>(from: &[Self]) -> V;
}

impl Sample for f32 {
    #[inline(always)]
    fn load<V: Lanes>(from: &[Self]) -> V {
        V::load(from)
    }
}

const UNIT: f32 = 1.0 / 32_768.0;

impl Sample for i16 {
    #[inline(always)]
    fn load<V: Lanes>(from: &[Self]) -> V {
        V::load_i16(from) * V::splat(UNIT)
    }
}

#[inline(always)]
pub(super) fn widen<V: Lanes>(samples: &[i16], out: &mut [f32]) {
    let out = &mut out[..samples.len()];
    let Some(last) = samples.len().checked_sub(V::N) else {
        return out.iter_mut().zip(samples).for_each(|(out, &sample)| *out = f32::from(sample) * UNIT);
    };
    for (samples, out) in samples.chunks_exact(V::N).zip(out.chunks_exact_mut(V::N)) {
        i16::load::<V>(samples).store(out);
    }
    if last % V::N != 0 {
        i16::load::<V>(&samples[last..]).store(&mut out[last..]);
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
            (V::load(&plane[frame..]) + samples * V::splat(gain)).store(&mut plane[frame..]);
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
