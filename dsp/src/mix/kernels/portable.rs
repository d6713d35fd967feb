//! Plain arrays as vectors: one lane is the scalar reference, and four compile to SSE2, or whatever the target has.

use std::array::from_fn;

use super::lanes::{Columns, Cursor, FRACTION_UNIT, Floats, HALF, Lanes, Walk};
use super::{Path, Row};
use crate::mix::sinc::Sixteen;

#[derive(Clone, Copy)]
pub(super) struct Array<const N: usize>([f32; N]);

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl<const N: usize> std::ops::$operator for Array<N> {
            type Output = Self;
            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..N {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<const N: usize> Floats for Array<N> {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([value; N])
    }

    #[inline(always)]
    fn load(from: &[f32]) -> Self {
        let from = &from[..N];
        Self(from_fn(|lane| from[lane]))
    }

    #[inline(always)]
    fn store(self, to: &mut [f32]) {
        to[..N].copy_from_slice(&self.0);
    }
}

impl<const N: usize> Lanes for Array<N> {
    const N: usize = N;
    type Cursor = Gather<N>;
    type Slower = Gather<N>;
    type Faster = Gather<N>;
    type Eight = Array<8>;

    #[inline(always)]
    fn enter(kernel: impl FnOnce()) {
        kernel();
    }

    #[inline(always)]
    fn load_i16(from: &[i16]) -> Self {
        let from = &from[..N];
        Self(from_fn(|lane| from[lane].into()))
    }

    #[inline(always)]
    fn load_frames(rows: &[Row], frame: usize) -> [Self; 4] {
        let rows = &rows[..N];
        from_fn(|offset| Self(from_fn(|lane| rows[lane].samples[frame + offset])))
    }

    #[inline(always)]
    fn store_frames(frames: [Self; 4], rows: &mut [Row], frame: usize) {
        for (lane, row) in rows[..N].iter_mut().enumerate() {
            row.samples[frame..frame + 4].copy_from_slice(&frames.map(|vector| vector.0[lane]));
        }
    }
}

impl Columns for Array<8> {
    #[inline(always)]
    fn totals(vectors: &[Self; 8]) -> Self {
        Self(vectors.map(|Self([a, b, c, d, e, f, g, h])| ((a + b) + (c + d)) + ((e + f) + (g + h))))
    }

    #[inline(always)]
    fn weigh<const CHANNELS: usize>(
        samples: [&[[i16; 16]]; CHANNELS],
        groups: &[Sixteen],
        blend: u32,
    ) -> [Self; CHANNELS] {
        let mut sums = [[0_i32; 8]; CHANNELS];
        for (index, group) in groups.iter().enumerate() {
            let rise = |tap: usize| {
                ((i32::from(group.rises[tap]) * i32::from(blend as i16) + (1 << 14)) >> 15) as i16
            };
            let weights: [i16; 16] = from_fn(|tap| group.weights[tap] + rise(tap));
            for (sums, samples) in sums.iter_mut().zip(samples) {
                let product = |tap: usize| i32::from(samples[index][tap]) * i32::from(weights[tap]);
                (0..8).for_each(|column| sums[column] += product(2 * column) + product(2 * column + 1));
            }
        }
        sums.map(|sums| Self(sums.map(|sum| sum as f32)))
    }
}

/// Fetches each frame's taps on their own, so it follows any path.
pub(super) struct Gather<const N: usize> {
    walk: Walk,
    frames: [usize; N],
}

impl<const N: usize> Cursor<Array<N>> for Gather<N> {
    #[inline(always)]
    fn follows(_: &Path) -> bool {
        true
    }

    #[inline(always)]
    fn new(path: &Path) -> Self {
        Self { walk: Walk::new(path, 0, 1), frames: [0; N] }
    }

    #[inline(always)]
    fn advance(&mut self) -> Array<N> {
        let mut fractions = [0; N];
        for (frame, fraction) in self.frames.iter_mut().zip(&mut fractions) {
            (*frame, *fraction) = self.walk.advance();
        }
        Array(fractions.map(|fraction| (fraction ^ HALF) as i32 as f32 * FRACTION_UNIT))
    }

    #[inline(always)]
    fn pick<const TAPS: usize>(&self, from: &[f32]) -> [Array<N>; TAPS] {
        let mut taps = [Array([0.0; N]); TAPS];
        for (lane, &frame) in self.frames.iter().enumerate() {
            for (tap, &sample) in taps.iter_mut().zip(&from[frame..frame + TAPS]) {
                tap.0[lane] = sample;
            }
        }
        taps
    }
}
