//! The loops over samples, written once over [`Lanes`] and built for each instruction set.
//!
//! Every set gives the same bits, because each sample goes through the same IEEE operations in the same order.
//! Nothing is fused (CPUs without FMA would have to emulate it) and the denormal modes are left alone.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx2_cursors;
#[cfg(target_arch = "x86_64")]
mod avx512;
pub(super) mod interpolate;
mod lanes;
mod polyphase;
mod portable;
#[cfg(any(target_arch = "aarch64", target_feature = "simd128"))]
mod quad;
mod sum;
pub(super) mod svf;

use std::marker::PhantomData;

use self::interpolate::Curves;
use self::lanes::{Cursor, Lanes};
use self::polyphase::Group;
use self::portable::Array;
use self::svf::{FilterLanes, ROWS};
use super::Simd;
use super::envelope::Envelope;
use super::sinc::{Eight, SincTable, Sixteen};
use crate::CELL;

/// Kernels may load, but never use, this many samples past the end of a window.
pub(super) const SLACK: usize = 48;

/// Holds a cell's taps at steps up to 1.125.
pub(super) const USUAL_WINDOW: usize = 160;

/// One channel of one voice for one cell.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Row {
    pub samples: [f32; CELL],
    /// Keeps rows from lying a multiple of 4 KiB apart, where loads wait for unrelated stores.
    _gap: [f32; 16],
}

impl Row {
    pub const SILENT: Self = Self { samples: [0.0; CELL], _gap: [0.0; 16] };

    /// Rises from 0 to reach 1 on the first frame of the next cell.
    pub const RISE: Self = {
        let mut row = Self::SILENT;
        let mut frame = 0;
        while frame < CELL {
            row.samples[frame] = frame as f32 / CELL as f32;
            frame += 1;
        }
        row
    };

    /// Becomes a crossfade from `outgoing` to itself.
    pub fn fade_in_over(&mut self, outgoing: &Self) {
        for ((new, old), rise) in self.samples.iter_mut().zip(&outgoing.samples).zip(&Self::RISE.samples) {
            *new = old + (*new - old) * rise;
        }
    }
}

/// Where a cell's frames fall, in 32.32 from the clip frame that the first of them is in.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub fraction: u32,
    pub step: i64,
    /// Added to the step after each frame.
    pub slope: i64,
}

impl Path {
    #[inline(always)]
    pub fn position(&self, frame: usize) -> i64 {
        let frame = frame as i64;
        i64::from(self.fraction) + self.step * frame + self.slope * (frame * (frame - 1) / 2)
    }

    /// What the step gains over the cell.
    #[inline(always)]
    pub fn change(&self) -> i64 {
        self.slope * CELL as i64
    }

    /// The clip frames from the first position's to the last's.
    #[inline(always)]
    pub fn span(&self) -> usize {
        (self.position(CELL - 1) >> 32) as usize + 1
    }
}

/// One instruction set's kernels. A window holds the taps before and after the path, then [`SLACK`].
pub(super) trait Kernels: Sync {
    /// Scales 16-bit samples to ±1.
    fn widen(&self, samples: &[i16], out: &mut [f32]);
    fn widen_usual(&self, samples: &[i16; USUAL_WINDOW], out: &mut [f32; USUAL_WINDOW]);
    fn cubic(&self, window: &[f32], path: &Path, out: &mut Row);
    fn farrow(&self, window: &[f32], path: &Path, curves: &mut Curves, out: &mut Row);
    /// For one channel or two.
    fn polyphase(&self, windows: [&[f32]; 2], path: &Path, table: &SincTable<Eight>, out: &mut [Row]);
    /// The same for a 16-bit clip.
    fn polyphase_whole(&self, windows: [&[i16]; 2], path: &Path, table: &SincTable<Sixteen>, out: &mut [Row]);
    /// Filters at least the first `count` rows, and none beyond the next multiple of 16.
    fn low_pass(&self, lanes: &mut FilterLanes, rows: &mut [Row; ROWS], count: usize);
    fn high_pass(&self, lanes: &mut FilterLanes, rows: &mut [Row; ROWS], count: usize);
    /// Writes an envelope's levels up to the end of the cell.
    fn draw(&self, envelope: &mut Envelope, levels: &mut Row);
    fn multiply(&self, row: &mut Row, by: &Row);
    /// Adds a row to each plane, at a gain that ramps from the first of its pair to the second, times `scale`.
    fn spread(&self, row: &Row, gains: &[[f32; 2]], scale: [f32; 2], planes: &mut [[f32; CELL]]);
    /// The same for two planes at steady gains.
    fn spread_pair(&self, row: &[f32; CELL], left: f32, right: f32, planes: &mut [[f32; CELL]; 2]);
    fn spread_pair_i16(&self, samples: &[i16; CELL], left: f32, right: f32, planes: &mut [[f32; CELL]; 2]);
    /// Adds a signal to two planes through a filter for each, whose last tap comes first.
    fn filter_to_ears(&self, past: &[f32], taps: &[[f32; 2]], ears: &mut [[f32; CELL]; 2]);
}

/// The kernels for `simd`, or the portable ones if this CPU lacks it. No other way leads to a vector type.
pub(super) fn select(simd: Simd) -> &'static dyn Kernels {
    match simd {
        // A browser cannot ask for it, and its module has to be small.
        #[cfg(not(target_family = "wasm"))]
        Simd::Scalar => &Built::<Array<1>>(PhantomData),
        #[cfg(target_arch = "x86_64")]
        Simd::Avx2 if simd.is_available() => &Built::<avx2::Avx2>(PhantomData),
        #[cfg(target_arch = "x86_64")]
        Simd::Avx512 if simd.is_available() => &Built::<avx512::Avx512>(PhantomData),
        #[cfg(any(target_arch = "aarch64", target_feature = "simd128"))]
        _ => &Built::<quad::Quad>(PhantomData),
        #[cfg(not(any(target_arch = "aarch64", target_feature = "simd128")))]
        _ => &PORTABLE,
    }
}

struct Built<V>(PhantomData<fn() -> V>);

static PORTABLE: Built<Array<4>> = Built(PhantomData);

/// Runs a kernel where `V`'s instructions are enabled. It has to be inlined there, or each would be a call.
macro_rules! enter {
    ($kernel:expr) => {
        V::enter(
            #[inline(always)]
            move || $kernel,
        )
    };
}

/// Runs an interpolator with the quickest cursor that follows the path.
macro_rules! interpolate {
    ($kernel:ident($window:ident, $path:ident, $($rest:ident),*)) => {
        if V::Slower::follows($path) {
            enter!(interpolate::$kernel::<V, V::Slower>($window, $path, $($rest),*));
        } else if V::Faster::follows($path) {
            enter!(interpolate::$kernel::<V, V::Faster>($window, $path, $($rest),*));
        } else if V::Cursor::follows($path) {
            enter!(interpolate::$kernel::<V, V::Cursor>($window, $path, $($rest),*));
        } else {
            PORTABLE.$kernel($window, $path, $($rest),*);
        }
    };
}

#[inline(always)]
fn convolve<V: Lanes, G: Group>(
    windows: [&[G::Sample]; 2],
    path: &Path,
    table: &SincTable<G>,
    out: &mut [Row],
) {
    if let Some(pair) = out.first_chunk_mut() {
        enter!(polyphase::convolve::<V::Eight, G, 2>(windows, path, table, pair));
    } else if let Some(one) = out.first_chunk_mut() {
        enter!(polyphase::convolve::<V::Eight, G, 1>([windows[0]], path, table, one));
    }
}

impl<V: Lanes> Kernels for Built<V> {
    fn widen(&self, samples: &[i16], out: &mut [f32]) {
        enter!(sum::widen::<V>(samples, out));
    }

    fn widen_usual(&self, samples: &[i16; USUAL_WINDOW], out: &mut [f32; USUAL_WINDOW]) {
        enter!(sum::widen::<V>(samples, out));
    }

    fn spread_pair(&self, row: &[f32; CELL], left: f32, right: f32, planes: &mut [[f32; CELL]; 2]) {
        enter!(sum::spread_pair::<V, _>(row, [left, right], planes));
    }

    fn spread_pair_i16(&self, samples: &[i16; CELL], left: f32, right: f32, planes: &mut [[f32; CELL]; 2]) {
        enter!(sum::spread_pair::<V, _>(samples, [left, right], planes));
    }

    #[inline(never)]
    fn cubic(&self, window: &[f32], path: &Path, out: &mut Row) {
        interpolate!(cubic(window, path, out));
    }

    #[inline(never)]
    fn farrow(&self, window: &[f32], path: &Path, curves: &mut Curves, out: &mut Row) {
        interpolate!(farrow(window, path, curves, out));
    }

    fn polyphase(&self, windows: [&[f32]; 2], path: &Path, table: &SincTable<Eight>, out: &mut [Row]) {
        convolve::<V, _>(windows, path, table, out);
    }

    fn polyphase_whole(
        &self,
        windows: [&[i16]; 2],
        path: &Path,
        table: &SincTable<Sixteen>,
        out: &mut [Row],
    ) {
        convolve::<V, _>(windows, path, table, out);
    }

    fn low_pass(&self, lanes: &mut FilterLanes, rows: &mut [Row; ROWS], count: usize) {
        enter!(svf::filter::<V, false>(lanes, rows, count));
    }

    fn high_pass(&self, lanes: &mut FilterLanes, rows: &mut [Row; ROWS], count: usize) {
        enter!(svf::filter::<V, true>(lanes, rows, count));
    }

    fn draw(&self, envelope: &mut Envelope, levels: &mut Row) {
        enter!(envelope.draw_until(CELL, levels));
    }

    fn filter_to_ears(&self, past: &[f32], taps: &[[f32; 2]], ears: &mut [[f32; CELL]; 2]) {
        enter!(sum::filter_to_ears::<V>(past, taps, ears));
    }

    fn multiply(&self, row: &mut Row, by: &Row) {
        enter!(sum::multiply::<V>(row, by));
    }

    fn spread(&self, row: &Row, gains: &[[f32; 2]], scale: [f32; 2], planes: &mut [[f32; CELL]]) {
        enter!(sum::spread::<V>(row, gains, scale, planes));
    }
}
