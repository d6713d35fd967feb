//! Levels and intervals. Conversions go through `libm` so that every platform gets the same bits.

use serde::{Deserialize, Serialize};

/// A change of level.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Decibels(pub f32);

impl Decibels {
    /// This level and anything below it is silence.
    pub const SILENCE: Self = Self(-96.0);
    /// Sums of levels are clamped here.
    pub const LOUDEST: Self = Self(48.0);

    /// The amplitude ratio: exactly 1 at 0 dB, and exactly 0 from [`Self::SILENCE`] down.
    #[inline]
    pub fn gain(self) -> f32 {
        if self.0 == 0.0 {
            1.0
        } else if self > Self::SILENCE {
            libm::exp2f(self.0.min(Self::LOUDEST.0) * (std::f32::consts::LOG2_10 / 20.0))
        } else {
            0.0
        }
    }

    /// The level of an amplitude ratio, no lower than [`Self::SILENCE`].
    pub fn from_gain(gain: f32) -> Self {
        Self((20.0 * libm::log10f(gain)).max(Self::SILENCE.0))
    }
}

/// A change of pitch; 1,200 make an octave.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Cents(pub f32);

impl Cents {
    /// The speed ratio: exactly 1 at 0 cents.
    #[inline]
    pub fn ratio(self) -> f64 {
        if self.0 == 0.0 { 1.0 } else { libm::exp2(f64::from(self.0.clamp(-24_000.0, 24_000.0)) / 1200.0) }
    }
}
