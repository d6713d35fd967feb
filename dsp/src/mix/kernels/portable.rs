//! Plain arrays as vectors: one lane is the scalar reference, and four compile to SSE2 or NEON.

use std::array::from_fn;

use super::lanes::{Cursor, FRACTION_UNIT, HALF, Lanes, Walk};
use super::{Path, Row};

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

impl<const N: usize> Lanes for Array<N> {
    const N: usize = N;
    type Cursor = Gather<N>;
    type Slower = Gather<N>;
    type Faster = Gather<N>;
    type AtMostEight = Self;

    #[inline(always)]
    fn enter(kernel: impl FnOnce()) {
        kernel();
    }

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
    fn load_i16(from: &[i16]) -> Self {
        let from = &from[..N];
        Self(from_fn(|lane| from[lane].into()))
    }

    #[inline(always)]
    fn store(self, to: &mut [f32]) {
        to[..N].copy_from_slice(&self.0);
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
