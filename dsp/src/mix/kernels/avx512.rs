//! Sixteen lanes.
#![expect(unsafe_code)]

use std::arch::x86_64::*;

use super::avx2::Avx2;
use super::lanes::{Cursor, FRACTION_UNIT, Floats, Lanes, Walk, first_fractions, operators};
use super::{Path, Row};
use crate::CELL;
use crate::playhead::ONE;

/// Only used behind `select`, which checks that the CPU has AVX-512.
#[derive(Clone, Copy)]
pub(super) struct Avx512(__m512);

operators!(Avx512: Add add _mm512_add_ps, Sub sub _mm512_sub_ps, Mul mul _mm512_mul_ps, Div div _mm512_div_ps);

impl Floats for Avx512 {
    #[inline(always)]
    fn splat(value: f32) -> Self {
        // SAFETY: `select` has checked the CPU.
        Self(unsafe { _mm512_set1_ps(value) })
    }

    #[inline(always)]
    fn load(from: &[f32]) -> Self {
        // SAFETY: the slice is as long as the load.
        Self(unsafe { _mm512_loadu_ps(from[..16].as_ptr()) })
    }

    #[inline(always)]
    fn store(self, to: &mut [f32]) {
        // SAFETY: the slice is as long as the store.
        unsafe { _mm512_storeu_ps(to[..16].as_mut_ptr(), self.0) }
    }
}

impl Lanes for Avx512 {
    const N: usize = 16;
    type Cursor = Window;
    type Slower = Window;
    type Faster = Window;
    type Eight = Avx2;

    #[inline(always)]
    fn enter(kernel: impl FnOnce()) {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
        fn enabled(kernel: impl FnOnce()) {
            kernel();
        }
        // SAFETY: `select` has checked the CPU.
        unsafe { enabled(kernel) }
    }

    #[inline(always)]
    fn load_i16(from: &[i16]) -> Self {
        // SAFETY: the slice is as long as the load.
        Self(unsafe {
            _mm512_cvtepi32_ps(_mm512_cvtepi16_epi32(_mm256_loadu_si256(from[..16].as_ptr().cast())))
        })
    }

    #[inline(always)]
    fn load_frames(rows: &[Row], frame: usize) -> [Self; 4] {
        let rows = &rows[..16];
        let mut quads = [Self::splat(0.0); 4];
        for (row, quad) in quads.iter_mut().enumerate() {
            let from = |quarter: usize| rows[row + 4 * quarter].samples[frame..frame + 4].as_ptr();
            // SAFETY: each slice is as long as its load.
            unsafe {
                quad.0 = _mm512_broadcast_f32x4(_mm_loadu_ps(from(0)));
                quad.0 = _mm512_mask_broadcast_f32x4(quad.0, 0x00f0, _mm_loadu_ps(from(1)));
                quad.0 = _mm512_mask_broadcast_f32x4(quad.0, 0x0f00, _mm_loadu_ps(from(2)));
                quad.0 = _mm512_mask_broadcast_f32x4(quad.0, 0xf000, _mm_loadu_ps(from(3)));
            }
        }
        transpose(quads)
    }

    #[inline(always)]
    fn store_frames(frames: [Self; 4], rows: &mut [Row], frame: usize) {
        let rows = &mut rows[..16];
        for (row, quad) in transpose(frames).iter().enumerate() {
            let mut to = |quarter: usize| rows[row + 4 * quarter].samples[frame..frame + 4].as_mut_ptr();
            // SAFETY: each slice is as long as its store.
            unsafe {
                _mm_storeu_ps(to(0), _mm512_castps512_ps128(quad.0));
                _mm_storeu_ps(to(1), _mm512_extractf32x4_ps::<1>(quad.0));
                _mm_storeu_ps(to(2), _mm512_extractf32x4_ps::<2>(quad.0));
                _mm_storeu_ps(to(3), _mm512_extractf32x4_ps::<3>(quad.0));
            }
        }
    }
}

/// Transposes the 4 by 4 block in each quarter.
#[inline(always)]
fn transpose([a, b, c, d]: [Avx512; 4]) -> [Avx512; 4] {
    // SAFETY: `select` has checked the CPU.
    unsafe {
        let (ab_low, ab_high) = (_mm512_unpacklo_ps(a.0, b.0), _mm512_unpackhi_ps(a.0, b.0));
        let (cd_low, cd_high) = (_mm512_unpacklo_ps(c.0, d.0), _mm512_unpackhi_ps(c.0, d.0));
        [
            Avx512(_mm512_shuffle_ps::<0x44>(ab_low, cd_low)),
            Avx512(_mm512_shuffle_ps::<0xee>(ab_low, cd_low)),
            Avx512(_mm512_shuffle_ps::<0x44>(ab_high, cd_high)),
            Avx512(_mm512_shuffle_ps::<0xee>(ab_high, cd_high)),
        ]
    }
}

/// Picks sixteen frames out of 32 samples in a row, finding their offsets as [`super::avx2_cursors::Repeating`] does.
pub(super) struct Window {
    walk: Walk,
    first: usize,
    fractions: __m512i,
    strides: __m512i,
    slope: __m512i,
    distances: Avx512,
    offsets: __m512i,
}

impl Cursor<Avx512> for Window {
    #[inline(always)]
    fn follows(path: &Path) -> bool {
        let change = path.change();
        path.step + change.max(0) <= ONE as i64 * 31 / 15 && change.abs() <= ONE as i64 / 20
    }

    #[inline(always)]
    fn new(path: &Path) -> Self {
        let [fractions, strides] = first_fractions::<16>(path);
        let mean_step = (path.step + path.slope * (CELL / 2) as i64) as f32 * FRACTION_UNIT;
        let lanes: [f32; 16] = std::array::from_fn(|lane| lane as f32);
        // SAFETY: the arrays are as long as the loads.
        unsafe {
            Self {
                walk: Walk::new(path, 0, 16),
                first: 0,
                fractions: _mm512_loadu_si512(fractions.as_ptr().cast()),
                strides: _mm512_loadu_si512(strides.as_ptr().cast()),
                slope: _mm512_set1_epi32((path.slope * 16 * 16) as i32),
                distances: Avx512::load(&lanes) * Avx512::splat(mean_step),
                offsets: _mm512_setzero_si512(),
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Avx512 {
        self.first = self.walk.advance().0;
        // SAFETY: `select` has checked the CPU.
        unsafe {
            let centred = Avx512(_mm512_cvtepi32_ps(self.fractions)) * Avx512::splat(FRACTION_UNIT);
            let first = Avx512(_mm512_broadcastss_ps(_mm512_castps512_ps128(centred.0)));
            self.offsets = _mm512_cvtps_epi32((self.distances + first - centred).0);
            self.fractions = _mm512_add_epi32(self.fractions, self.strides);
            self.strides = _mm512_add_epi32(self.strides, self.slope);
            centred
        }
    }

    #[inline(always)]
    fn pick<const TAPS: usize>(&self, from: &[f32]) -> [Avx512; TAPS] {
        let near = &from[self.first..self.first + TAPS + 31];
        let mut taps = [Avx512::splat(0.0); TAPS];
        for (index, tap) in taps.iter_mut().enumerate() {
            let (low, high) = (Avx512::load(&near[index..]), Avx512::load(&near[index + 16..]));
            // SAFETY: `select` has checked the CPU.
            tap.0 = unsafe { _mm512_permutex2var_ps(low.0, self.offsets, high.0) };
        }
        taps
    }
}
