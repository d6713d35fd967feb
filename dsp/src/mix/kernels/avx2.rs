//! Eight lanes.
#![expect(unsafe_code)]

use std::arch::x86_64::*;

use super::lanes::{Cursor, FRACTION_UNIT, Lanes, Walk, first_fractions, operators};
use super::{Path, Row};
use crate::CELL;
use crate::playhead::ONE;

/// Only used behind `select`, which checks that the CPU has AVX2.
#[derive(Clone, Copy)]
pub(super) struct Avx2(__m256);

operators!(Avx2: Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps);

impl Lanes for Avx2 {
    const N: usize = 8;
    type Cursor = Halves;
    type AtMostEight = Self;

    #[inline(always)]
    fn enter(kernel: impl FnOnce()) {
        #[target_feature(enable = "avx2")]
        fn enabled(kernel: impl FnOnce()) {
            kernel();
        }
        // SAFETY: `select` has checked the CPU.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn splat(value: f32) -> Self {
        // SAFETY: `select` has checked the CPU.
        Self(unsafe { _mm256_set1_ps(value) })
    }

    #[inline(always)]
    fn load(from: &[f32]) -> Self {
        // SAFETY: the slice is as long as the load.
        Self(unsafe { _mm256_loadu_ps(from[..8].as_ptr()) })
    }

    #[inline(always)]
    fn load_i16(from: &[i16]) -> Self {
        // SAFETY: the slice is as long as the load.
        Self(unsafe { _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128(from[..8].as_ptr().cast()))) })
    }

    #[inline(always)]
    fn store(self, to: &mut [f32]) {
        // SAFETY: the slice is as long as the store.
        unsafe { _mm256_storeu_ps(to[..8].as_mut_ptr(), self.0) }
    }

    #[inline(always)]
    fn load_frames(rows: &[Row], frame: usize) -> [Self; 4] {
        let rows = &rows[..8];
        let mut quads = [Self::splat(0.0); 4];
        for (row, quad) in quads.iter_mut().enumerate() {
            let (low, high) =
                (&rows[row].samples[frame..frame + 4], &rows[row + 4].samples[frame..frame + 4]);
            // SAFETY: each slice is as long as its load.
            quad.0 = unsafe { _mm256_loadu2_m128(high.as_ptr(), low.as_ptr()) };
        }
        transpose(quads)
    }

    #[inline(always)]
    fn store_frames(frames: [Self; 4], rows: &mut [Row], frame: usize) {
        let (low, high) = rows[..8].split_at_mut(4);
        for (row, quad) in transpose(frames).iter().enumerate() {
            let (low, high) =
                (&mut low[row].samples[frame..frame + 4], &mut high[row].samples[frame..frame + 4]);
            // SAFETY: each slice is as long as its store.
            unsafe { _mm256_storeu2_m128(high.as_mut_ptr(), low.as_mut_ptr(), quad.0) }
        }
    }
}

/// Transposes the 4 by 4 block in each half.
#[inline(always)]
fn transpose([a, b, c, d]: [Avx2; 4]) -> [Avx2; 4] {
    // SAFETY: `select` has checked the CPU.
    unsafe {
        let (ab_low, ab_high) = (_mm256_unpacklo_ps(a.0, b.0), _mm256_unpackhi_ps(a.0, b.0));
        let (cd_low, cd_high) = (_mm256_unpacklo_ps(c.0, d.0), _mm256_unpackhi_ps(c.0, d.0));
        [
            Avx2(_mm256_shuffle_ps::<0x44>(ab_low, cd_low)),
            Avx2(_mm256_shuffle_ps::<0xee>(ab_low, cd_low)),
            Avx2(_mm256_shuffle_ps::<0x44>(ab_high, cd_high)),
            Avx2(_mm256_shuffle_ps::<0xee>(ab_high, cd_high)),
        ]
    }
}

/// Picks each half's four frames out of eight samples in a row, which is several times faster than a gather.
///
/// Fractions are exact, and wrap. A frame's distance from the first of its half is known to well within half
/// a clip frame, so taking the exact fractions from it and rounding gives the exact whole part.
pub(super) struct Halves {
    walks: [Walk; 2],
    firsts: [usize; 2],
    fractions: __m256i,
    strides: __m256i,
    slope: __m256i,
    distances: Avx2,
    offsets: __m256i,
}

impl Cursor<Avx2> for Halves {
    #[inline(always)]
    fn follows(path: &Path) -> bool {
        let change = path.slope * CELL as i64;
        path.step + change.max(0) <= ONE as i64 * 7 / 3 && change.abs() <= ONE as i64 / 4
    }

    #[inline(always)]
    fn new(path: &Path) -> Self {
        let [fractions, strides] = first_fractions::<8>(path);
        let mean_step = (path.step + path.slope * (CELL / 2) as i64) as f32 * FRACTION_UNIT;
        // SAFETY: the arrays are as long as the loads.
        unsafe {
            Self {
                walks: [Walk::new(path, 0, 8), Walk::new(path, 4, 8)],
                firsts: [0; 2],
                fractions: _mm256_loadu_si256(fractions.as_ptr().cast()),
                strides: _mm256_loadu_si256(strides.as_ptr().cast()),
                slope: _mm256_set1_epi32((path.slope * 8 * 8) as i32),
                distances: Avx2::load(&[0.0, 1.0, 2.0, 3.0, 0.0, 1.0, 2.0, 3.0]) * Avx2::splat(mean_step),
                offsets: _mm256_setzero_si256(),
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Avx2 {
        self.firsts = [self.walks[0].advance().0, self.walks[1].advance().0];
        // SAFETY: `select` has checked the CPU.
        unsafe {
            let centred = Avx2(_mm256_cvtepi32_ps(self.fractions)) * Avx2::splat(FRACTION_UNIT);
            let first = Avx2(_mm256_permute_ps::<0>(centred.0));
            self.offsets = _mm256_cvtps_epi32((self.distances + first - centred).0);
            self.fractions = _mm256_add_epi32(self.fractions, self.strides);
            self.strides = _mm256_add_epi32(self.strides, self.slope);
            centred
        }
    }

    #[inline(always)]
    fn pick<const TAPS: usize>(&self, from: &[f32]) -> [Avx2; TAPS] {
        let [low, high] = self.firsts;
        let (low, high) = (&from[low..low + TAPS + 7], &from[high..high + TAPS + 7]);
        let mut taps = [Avx2::splat(0.0); TAPS];
        for (index, tap) in taps.iter_mut().enumerate() {
            // SAFETY: `select` has checked the CPU.
            tap.0 = unsafe {
                _mm256_blend_ps::<0xf0>(
                    _mm256_permutevar8x32_ps(Avx2::load(&low[index..]).0, self.offsets),
                    _mm256_permutevar8x32_ps(Avx2::load(&high[index..]).0, self.offsets),
                )
            };
        }
        taps
    }
}
