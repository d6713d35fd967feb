//! Fetches the samples under four frames with a table lookup.

use super::super::Path;
use super::super::lanes::{Cursor, FRACTION_UNIT, Floats, Walk, first_fractions};
use super::{Quad, arch};
use crate::playhead::ONE;

/// Adding this leaves a small number, rounded, in a float's last bits.
const ROUNDER: f32 = (3 << 22) as f32;
/// Turn a sample's place into the places of its four bytes.
const EACH_BYTE: u32 = 0x0404_0404;
const FIRST_BYTES: u32 = 0x0302_0100_u32.wrapping_sub(ROUNDER.to_bits().wrapping_mul(EACH_BYTE));

/// For steps at which four frames lie within `VECTORS` vectors of samples.
///
/// A frame's distance from the first is known to within half a clip frame, so taking the exact fractions from it and
/// rounding gives the exact whole part.
pub(in crate::mix::kernels) struct Swizzle<const VECTORS: usize> {
    walk: Walk,
    first: usize,
    fractions: arch::Words,
    strides: arch::Words,
    slope: arch::Words,
    distances: Quad,
    bytes: arch::Words,
}

impl<const VECTORS: usize> Cursor<Quad> for Swizzle<VECTORS> {
    #[inline(always)]
    fn follows(path: &Path) -> bool {
        let most = if VECTORS == 1 { ONE } else { ONE * 9 / 4 };
        path.step + path.change().max(0) <= most as i64 && path.change().abs() <= ONE as i64 / 4
    }

    #[inline(always)]
    fn new(path: &Path) -> Self {
        let [fractions, strides] = first_fractions::<4>(path);
        let mean_step = (path.step + path.change() / 2) as f32 * FRACTION_UNIT;
        Self {
            walk: Walk::new(path, 0, 4),
            first: 0,
            fractions: arch::words(fractions),
            strides: arch::words(strides),
            slope: arch::words([(path.slope as u32).wrapping_mul(16); 4]),
            distances: Quad::load(&[0.0, 1.0, 2.0, 3.0]) * Quad::splat(mean_step),
            bytes: arch::words([0; 4]),
        }
    }

    #[inline(always)]
    fn advance(&mut self) -> Quad {
        self.first = self.walk.advance().0;
        let centred = Quad(arch::signed(self.fractions)) * Quad::splat(FRACTION_UNIT);
        self.fractions = arch::add_words(self.fractions, self.strides);
        self.strides = arch::add_words(self.strides, self.slope);
        let rounded = (self.distances - centred + Quad(arch::first(centred.0))) + Quad::splat(ROUNDER);
        self.bytes =
            arch::add_words(arch::multiply_bits(rounded.0, EACH_BYTE), arch::words([FIRST_BYTES; 4]));
        centred
    }

    #[inline(always)]
    fn pick<const TAPS: usize>(&self, from: &[f32]) -> [Quad; TAPS] {
        let near = &from[self.first..self.first + TAPS + 4 * VECTORS - 1];
        let mut taps = [Quad::splat(0.0); TAPS];
        for (index, tap) in taps.iter_mut().enumerate() {
            let low = arch::load(&near[index..]);
            tap.0 = match VECTORS {
                1 => arch::look_up(low, self.bytes),
                _ => arch::look_up_in_two(low, arch::load(&near[index + 4..]), self.bytes),
            };
        }
        taps
    }
}
