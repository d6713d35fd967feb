//! Three ways to fetch the samples under eight frames, each several times faster than a gather.
#![expect(unsafe_code)]

use std::arch::x86_64::*;

use super::Path;
use super::avx2::Avx2;
use super::lanes::{Cursor, FRACTION_UNIT, Floats, HALF, Walk};
use crate::playhead::ONE;

/// The exact fractions of eight frames less a half, which wrap.
struct Fractions {
    coming: __m256i,
    strides: __m256i,
    slope: __m256i,
}

impl Fractions {
    #[inline(always)]
    fn new(path: &Path) -> Self {
        // SAFETY: `select` has checked the CPU.
        unsafe {
            let (step, slope) = (_mm256_set1_epi32(path.step as i32), _mm256_set1_epi32(path.slope as i32));
            // The steps and the slopes that lie before each frame.
            let steps = _mm256_mullo_epi32(step, _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
            let slopes = _mm256_mullo_epi32(slope, _mm256_setr_epi32(0, 0, 1, 3, 6, 10, 15, 21));
            let first = _mm256_set1_epi32((path.fraction ^ HALF) as i32);
            let coming_slopes = _mm256_mullo_epi32(slope, _mm256_setr_epi32(28, 36, 44, 52, 60, 68, 76, 84));
            Self {
                coming: _mm256_add_epi32(_mm256_add_epi32(first, steps), slopes),
                strides: _mm256_add_epi32(_mm256_slli_epi32::<3>(step), coming_slopes),
                slope: _mm256_slli_epi32::<6>(slope),
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Avx2 {
        // SAFETY: `select` has checked the CPU.
        unsafe {
            let centred = Avx2(_mm256_cvtepi32_ps(self.coming)) * Avx2::splat(FRACTION_UNIT);
            self.coming = _mm256_add_epi32(self.coming, self.strides);
            self.strides = _mm256_add_epi32(self.strides, self.slope);
            centred
        }
    }
}

/// How far so many frames go at the cell's mean step.
#[inline(always)]
fn distances(path: &Path, frames: [f32; 8]) -> Avx2 {
    Avx2::load(&frames) * Avx2::splat((path.step + path.change() / 2) as f32 * FRACTION_UNIT)
}

#[inline(always)]
fn zero() -> __m256i {
    // SAFETY: `select` has checked the CPU.
    unsafe { _mm256_setzero_si256() }
}

/// For steps up to 1: eight frames lie within eight samples, so one permutation picks them.
///
/// A frame's distance from the first is known to well within half a clip frame, so taking the exact fractions
/// from it and rounding gives the exact whole part.
pub(super) struct Repeating {
    walk: Walk,
    first: usize,
    fractions: Fractions,
    distances: Avx2,
    offsets: __m256i,
}

impl Cursor<Avx2> for Repeating {
    #[inline(always)]
    fn follows(path: &Path) -> bool {
        path.step + path.change().max(0) <= ONE as i64 && path.change().abs() <= ONE as i64 / 10
    }

    #[inline(always)]
    fn new(path: &Path) -> Self {
        Self {
            walk: Walk::new(path, 0, 8),
            first: 0,
            fractions: Fractions::new(path),
            distances: distances(path, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]),
            offsets: zero(),
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Avx2 {
        self.first = self.walk.advance().0;
        let centred = self.fractions.advance();
        // SAFETY: `select` has checked the CPU.
        unsafe {
            let first = Avx2(_mm256_broadcastss_ps(_mm256_castps256_ps128(centred.0)));
            self.offsets = _mm256_cvtps_epi32((self.distances - centred + first).0);
        }
        centred
    }

    #[inline(always)]
    fn pick<const TAPS: usize>(&self, from: &[f32]) -> [Avx2; TAPS] {
        let near = &from[self.first..self.first + TAPS + 7];
        let mut taps = [Avx2::splat(0.0); TAPS];
        for (index, tap) in taps.iter_mut().enumerate() {
            // SAFETY: `select` has checked the CPU.
            tap.0 = unsafe { _mm256_permutevar8x32_ps(Avx2::load(&near[index..]).0, self.offsets) };
        }
        taps
    }
}

/// For steps from 1 to 8/7: eight frames skip at most one sample, where their fractions wrap.
pub(super) struct Skipping {
    walk: Walk,
    first: usize,
    fractions: Fractions,
    has_skipped: __m256i,
}

impl Cursor<Avx2> for Skipping {
    #[inline(always)]
    fn follows(path: &Path) -> bool {
        path.step + path.change().min(0) >= ONE as i64
            && path.step + path.change().max(0) < ONE as i64 * 8 / 7
    }

    #[inline(always)]
    fn new(path: &Path) -> Self {
        Self { walk: Walk::new(path, 0, 8), first: 0, fractions: Fractions::new(path), has_skipped: zero() }
    }

    #[inline(always)]
    fn advance(&mut self) -> Avx2 {
        self.first = self.walk.advance().0;
        let fractions = self.fractions.coming;
        // SAFETY: `select` has checked the CPU.
        self.has_skipped = unsafe {
            _mm256_cmpgt_epi32(_mm256_broadcastd_epi32(_mm256_castsi256_si128(fractions)), fractions)
        };
        self.fractions.advance()
    }

    #[inline(always)]
    fn pick<const TAPS: usize>(&self, from: &[f32]) -> [Avx2; TAPS] {
        let near = &from[self.first..self.first + TAPS + 8];
        let mut taps = [Avx2::splat(0.0); TAPS];
        for (index, tap) in taps.iter_mut().enumerate() {
            let (before, after) = (Avx2::load(&near[index..]), Avx2::load(&near[index + 1..]));
            // SAFETY: `select` has checked the CPU.
            tap.0 = unsafe { _mm256_blendv_ps(before.0, after.0, _mm256_castsi256_ps(self.has_skipped)) };
        }
        taps
    }
}

/// For steps up to 7/3: as [`Repeating`], with eight samples for each four frames.
pub(super) struct Halves {
    walks: [Walk; 2],
    firsts: [usize; 2],
    fractions: Fractions,
    distances: Avx2,
    offsets: __m256i,
}

impl Cursor<Avx2> for Halves {
    #[inline(always)]
    fn follows(path: &Path) -> bool {
        path.step + path.change().max(0) <= ONE as i64 * 7 / 3 && path.change().abs() <= ONE as i64 / 4
    }

    #[inline(always)]
    fn new(path: &Path) -> Self {
        Self {
            walks: [Walk::new(path, 0, 8), Walk::new(path, 4, 8)],
            firsts: [0; 2],
            fractions: Fractions::new(path),
            distances: distances(path, [0.0, 1.0, 2.0, 3.0, 0.0, 1.0, 2.0, 3.0]),
            offsets: zero(),
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Avx2 {
        self.firsts = [self.walks[0].advance().0, self.walks[1].advance().0];
        let centred = self.fractions.advance();
        // SAFETY: `select` has checked the CPU.
        unsafe {
            let first = Avx2(_mm256_permute_ps::<0>(centred.0));
            self.offsets = _mm256_cvtps_epi32((self.distances + first - centred).0);
        }
        centred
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
