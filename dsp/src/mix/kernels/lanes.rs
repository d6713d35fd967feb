//! What a kernel needs from an instruction set.

use std::ops::{Add, Div, Mul, Sub};

use super::{Path, Row};
use crate::mix::sinc::Sixteen;

/// A vector of floats. Loads and stores use the start of their slice, and check its length.
pub(super) trait Floats: Copy + Add<Output = Self> + Mul<Output = Self> + 'static {
    fn splat(value: f32) -> Self;
    fn load(from: &[f32]) -> Self;
    fn store(self, to: &mut [f32]);
}

/// An instruction set's own vector, of `N` floats.
pub(super) trait Lanes: Floats + Sub<Output = Self> + Div<Output = Self> {
    const N: usize;
    /// Follows the most paths.
    type Cursor: Cursor<Self>;
    /// Quicker ones for the usual steps, a little below 1 and a little above.
    type Slower: Cursor<Self>;
    type Faster: Cursor<Self>;
    /// For sums across lanes, whose order is fixed at eight.
    type Eight: Columns;

    /// Calls `kernel` with this set's instructions enabled.
    fn enter(kernel: impl FnOnce());
    fn load_i16(from: &[i16]) -> Self;
    /// Four frames from `frame` on, each with one lane per row.
    fn load_frames(rows: &[Row], frame: usize) -> [Self; 4];
    fn store_frames(frames: [Self; 4], rows: &mut [Row], frame: usize);
}

/// Eight lanes, in which the products of a filter are summed.
pub(super) trait Columns: Floats {
    /// Each vector's sum, as ((a + b) + (c + d)) + ((e + f) + (g + h)).
    fn totals(vectors: &[Self; 8]) -> Self;
    /// For each channel, its samples times the weights `blend` / 32,768 of the way to the next phase, which are
    /// rounded half up. `blend` is in both halves of its word. Neighbouring taps share a column, whose sum is exact until it becomes a float.
    fn weigh<const CHANNELS: usize>(
        samples: [&[[i16; 16]]; CHANNELS],
        groups: &[Sixteen],
        blend: u32,
    ) -> [Self; CHANNELS];
}

/// Walks along a [`Path`], one vector of output frames at a time.
pub(super) trait Cursor<V> {
    /// Whether this cursor can follow the path.
    fn follows(path: &Path) -> bool;
    fn new(path: &Path) -> Self;
    /// Moves to the next frames, and gives each one's fraction less a half.
    fn advance(&mut self) -> V;
    /// For each frame, `TAPS` neighbours starting at its whole position.
    fn pick<const TAPS: usize>(&self, from: &[f32]) -> [V; TAPS];
}

/// Subtracts a half from a 32-bit fraction, to be read as signed.
pub(super) const HALF: u32 = 1 << 31;
/// The value of a fraction's last bit.
pub(super) const FRACTION_UNIT: f32 = 1.0 / (1u64 << 32) as f32;

/// Every `stride`th position of a path, exactly.
pub(super) struct Walk {
    position: i64,
    step: i64,
    slope: i64,
}

impl Walk {
    #[inline(always)]
    pub fn new(path: &Path, first: usize, stride: usize) -> Self {
        let position = path.position(first);
        let step = path.position(first + stride) - position;
        Self { position, step, slope: path.slope * (stride * stride) as i64 }
    }

    /// The next position's whole frames and fraction.
    #[inline(always)]
    pub fn advance(&mut self) -> (usize, u32) {
        let position = self.position;
        self.position = position.wrapping_add(self.step);
        self.step = self.step.wrapping_add(self.slope);
        ((position as u64 >> 32) as usize, position as u32)
    }
}

/// The fractions of a path's first `N` positions less a half, and what the next `N` add to them.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
#[inline(always)]
pub(super) fn first_fractions<const N: usize>(path: &Path) -> [[u32; N]; 2] {
    let (step, slope) = (path.step as u32, path.slope as u32);
    let distance = |frames: u32| {
        step.wrapping_mul(frames).wrapping_add(slope.wrapping_mul(frames * frames.saturating_sub(1) / 2))
    };
    let (mut fractions, mut strides) = ([0; N], [0; N]);
    for lane in 0..N {
        fractions[lane] = (path.fraction ^ HALF).wrapping_add(distance(lane as u32));
        strides[lane] = distance(N as u32).wrapping_add(slope.wrapping_mul((N * lane) as u32));
    }
    [fractions, strides]
}

/// Implements the four operators for a wrapper of an x86 vector.
#[cfg(target_arch = "x86_64")]
macro_rules! operators {
    ($vector:ident: $($operator:ident $method:ident $intrinsic:ident),*) => {$(
        impl std::ops::$operator for $vector {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: `select` has checked the CPU.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    )*};
}
#[cfg(target_arch = "x86_64")]
pub(super) use operators;
