//! Eight lanes.
#![expect(unsafe_code)]

use std::arch::x86_64::*;

use super::Row;
use super::avx2_cursors::{Halves, Repeating, Skipping};
use super::lanes::{Columns, Floats, Lanes, operators};
use crate::mix::sinc::Sixteen;

/// Only used behind `select`, which checks that the CPU has AVX2.
#[derive(Clone, Copy)]
pub(super) struct Avx2(pub __m256);

operators!(Avx2: Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps);

impl Floats for Avx2 {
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
    fn store(self, to: &mut [f32]) {
        // SAFETY: the slice is as long as the store.
        unsafe { _mm256_storeu_ps(to[..8].as_mut_ptr(), self.0) }
    }
}

impl Lanes for Avx2 {
    const N: usize = 8;
    type Cursor = Halves;
    type Slower = Repeating;
    type Faster = Skipping;
    type Eight = Self;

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
    fn load_i16(from: &[i16]) -> Self {
        // SAFETY: the slice is as long as the load.
        Self(unsafe { _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128(from[..8].as_ptr().cast()))) })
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

impl Columns for Avx2 {
    #[inline(always)]
    fn totals([a, b, c, d, e, f, g, h]: &[Self; 8]) -> Self {
        // SAFETY: `select` has checked the CPU.
        unsafe {
            let low = _mm256_hadd_ps(_mm256_hadd_ps(a.0, b.0), _mm256_hadd_ps(c.0, d.0));
            let high = _mm256_hadd_ps(_mm256_hadd_ps(e.0, f.0), _mm256_hadd_ps(g.0, h.0));
            Self(_mm256_blend_ps::<0xf0>(low, high)) + Self(_mm256_permute2f128_ps::<0x21>(low, high))
        }
    }

    #[inline(always)]
    fn weigh<const CHANNELS: usize>(
        samples: [&[[i16; 16]]; CHANNELS],
        groups: &[Sixteen],
        blend: u32,
    ) -> [Self; CHANNELS] {
        // SAFETY: `select` has checked the CPU, and each array is as long as its load.
        unsafe {
            let (blend, mut sums) = (_mm256_set1_epi32(blend as i32), [_mm256_setzero_si256(); CHANNELS]);
            for (index, group) in groups.iter().enumerate() {
                let rises = _mm256_mulhrs_epi16(_mm256_loadu_si256(group.rises.as_ptr().cast()), blend);
                let weights = _mm256_add_epi16(_mm256_loadu_si256(group.weights.as_ptr().cast()), rises);
                for (sum, samples) in sums.iter_mut().zip(samples) {
                    let samples = _mm256_loadu_si256(samples[index].as_ptr().cast());
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(samples, weights));
                }
            }
            let mut floats = [Self::splat(0.0); CHANNELS];
            for (float, sum) in floats.iter_mut().zip(sums) {
                float.0 = _mm256_cvtepi32_ps(sum);
            }
            floats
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
