//! Short polynomials for what runs per voice and per cell: quicker than `libm`, and as portable.

use glam::Vec3;

use crate::space::{FARTHEST, Muffling};

/// Filters close from here, at the edge of hearing.
const OPEN_HZ: f32 = 20_000.0;
/// Down to about 20 Hz.
const MOST_OCTAVES: f32 = 10.0;

/// 2^x to within 4e-6 of its size, and exact for whole numbers.
#[inline]
pub fn exp2(x: f32) -> f32 {
    let x = x.clamp(-100.0, 100.0);
    let biased = (x + 127.5) as i32;
    let rest = (x - (biased - 127) as f32) * std::f32::consts::LN_2;
    // In pairs, which do not wait for each other.
    let square = rest * rest;
    let series =
        (1.0 + rest) + square * ((0.5 + rest * (1.0 / 6.0)) + square * (1.0 / 24.0 + rest * (1.0 / 120.0)));
    series * f32::from_bits((biased as u32) << 23)
}

/// The logarithm of a positive number to within 2e-4, and exact for powers of two.
#[inline]
pub fn log2(x: f32) -> f32 {
    let bits = x.to_bits();
    let mantissa = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series = ratio * (1.0 + square * (1.0 / 3.0 + square * (1.0 / 5.0 + square * (1.0 / 7.0))));
    ((bits >> 23) as i32 - 127) as f32 + series * (2.0 / std::f32::consts::LN_2)
}

/// The angle with this cosine, in degrees, to within 0.005. Abramowitz and Stegun, formula 4.4.45.
#[inline]
pub fn degrees_of(cosine: f32) -> f32 {
    let size = cosine.abs().min(1.0);
    let radians =
        (1.0 - size).sqrt() * (1.570_728_8 + size * (-0.212_114_4 + size * (0.074_261 - size * 0.018_729_3)));
    if cosine < 0.0 { 180.0 - radians.to_degrees() } else { radians.to_degrees() }
}

/// Moves a value towards a target by no more than `step`.
#[inline]
pub fn slew(value: f32, target: f32, step: f32) -> f32 {
    if value < target { (value + step).min(target) } else { (value - step).max(target) }
}

/// A vector whose square is sure to be finite.
#[inline]
pub fn bounded(vector: Vec3) -> Vec3 {
    vector.max(Vec3::splat(-FARTHEST)).min(Vec3::splat(FARTHEST))
}

/// How far a cutoff lies below an open filter.
#[inline]
pub fn octaves_below_open(hz: f32) -> f32 {
    if hz < OPEN_HZ { log2(OPEN_HZ / hz.max(1.0)) } else { 0.0 }
}

/// The inverse of [`octaves_below_open`]; infinity for no filter.
#[inline(always)]
pub fn cutoff_hz(octaves: f32) -> f32 {
    if octaves > 0.0 { OPEN_HZ * exp2(-octaves.min(MOST_OCTAVES)) } else { f32::INFINITY }
}

impl Muffling {
    /// The gain of a share of it, from 0 to 1.
    #[inline]
    pub fn gain(&self, share: f32) -> f32 {
        let decibels = self.volume.0 * share;
        if decibels > cuewire_dsp::Decibels::SILENCE.0 {
            exp2(decibels * (std::f32::consts::LOG2_10 / 20.0))
        } else {
            0.0
        }
    }

    /// How far a share of it closes the filter.
    #[inline]
    pub fn octaves(&self, share: f32) -> f32 {
        octaves_below_open(self.low_pass_hz) * share
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_polynomials_agree_with_the_standard_library() {
        for step in -1000..=1000 {
            let x = step as f32 / 1000.0;
            assert!((exp2(x * 20.0) / (x * 20.0).exp2() - 1.0).abs() < 4e-6, "exp2 at {x}");
            assert!((log2((x * 12.0).exp2()) - x * 12.0).abs() < 2e-4, "log2 at {x}");
            assert!((degrees_of(x) - x.acos().to_degrees()).abs() < 0.005, "acos at {x}");
        }
        assert_eq!((exp2(0.0), exp2(-3.0), log2(8.0)), (1.0, 0.125, 3.0));
    }
}
