//! Four lanes, on NEON or on WebAssembly's SIMD128. The two differ only in the few operations of `arch`.

#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(not(target_arch = "aarch64"), path = "simd128.rs")]
mod arch;
mod cursor;

use std::ops::{Add, Div, Mul, Sub};

use self::cursor::Swizzle;
use super::Row;
use super::lanes::{Columns, Floats, Lanes};
use crate::mix::sinc::Sixteen;

#[derive(Clone, Copy)]
pub(super) struct Quad(arch::Floats);

/// Eight lanes, in two halves.
#[derive(Clone, Copy)]
pub(super) struct Pair([Quad; 2]);

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Quad {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(arch::$method(self.0, other.0))
            }
        }

        impl $operator for Pair {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self([self.0[0].$method(other.0[0]), self.0[1].$method(other.0[1])])
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Floats for Quad {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(arch::splat(value))
    }

    #[inline(always)]
    fn load(from: &[f32]) -> Self {
        Self(arch::load(from))
    }

    #[inline(always)]
    fn store(self, to: &mut [f32]) {
        arch::store(self.0, to);
    }
}

impl Lanes for Quad {
    const N: usize = 4;
    type Cursor = Swizzle<2>;
    type Slower = Swizzle<1>;
    type Faster = Swizzle<2>;
    type Eight = Pair;

    #[inline(always)]
    fn enter(kernel: impl FnOnce()) {
        kernel();
    }

    #[inline(always)]
    fn load_i16(from: &[i16]) -> Self {
        Self(arch::load_i16(from))
    }

    #[inline(always)]
    fn load_frames(rows: &[Row], frame: usize) -> [Self; 4] {
        let row = |row: usize| Self::load(&rows[row].samples[frame..]);
        transpose([row(0), row(1), row(2), row(3)])
    }

    #[inline(always)]
    fn store_frames(frames: [Self; 4], rows: &mut [Row], frame: usize) {
        for (quad, row) in transpose(frames).into_iter().zip(&mut rows[..4]) {
            quad.store(&mut row.samples[frame..]);
        }
    }
}

#[inline(always)]
fn transpose([a, b, c, d]: [Quad; 4]) -> [Quad; 4] {
    let ([ac_low, ac_high], [bd_low, bd_high]) = (arch::zip(a.0, c.0), arch::zip(b.0, d.0));
    let ([first, second], [third, fourth]) = (arch::zip(ac_low, bd_low), arch::zip(ac_high, bd_high));
    [Quad(first), Quad(second), Quad(third), Quad(fourth)]
}

impl Floats for Pair {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([Quad::splat(value); 2])
    }

    #[inline(always)]
    fn load(from: &[f32]) -> Self {
        let from = &from[..8];
        Self([Quad::load(from), Quad::load(&from[4..])])
    }

    #[inline(always)]
    fn store(self, to: &mut [f32]) {
        let (low, high) = to[..8].split_at_mut(4);
        self.0[0].store(low);
        self.0[1].store(high);
    }
}

#[inline(always)]
fn four_totals(vectors: &[Pair]) -> Quad {
    let pairs =
        |first: usize, half: usize| arch::add_pairs(vectors[first].0[half].0, vectors[first + 1].0[half].0);
    Quad(arch::add_pairs(pairs(0, 0), pairs(2, 0))) + Quad(arch::add_pairs(pairs(0, 1), pairs(2, 1)))
}

impl Columns for Pair {
    #[inline(always)]
    fn totals(vectors: &[Self; 8]) -> Self {
        Self([four_totals(&vectors[..4]), four_totals(&vectors[4..])])
    }

    #[inline(always)]
    fn weigh<const CHANNELS: usize>(
        samples: [&[[i16; 16]]; CHANNELS],
        groups: &[Sixteen],
        blend: u32,
    ) -> [Self; CHANNELS] {
        let mut sums = [[arch::Sums::zero(); 2]; CHANNELS];
        for (index, group) in groups.iter().enumerate() {
            for half in 0..2 {
                let weights = arch::blend(&group.weights[8 * half..], &group.rises[8 * half..], blend);
                for (sums, samples) in sums.iter_mut().zip(samples) {
                    sums[half].add(&samples[index][8 * half..], weights);
                }
            }
        }
        let mut floats = [Self::splat(0.0); CHANNELS];
        for (float, [low, high]) in floats.iter_mut().zip(sums) {
            float.0 = [Quad(low.columns()), Quad(high.columns())];
        }
        floats
    }
}
