//! Numbers are checked here, at the edge, so that the audio thread can trust them.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use cuewire_dsp::{Cents, Decibels, SampleRate};
use cuewire_model::tempo::Quantize;
use glam::Vec3;

use crate::{Error, Result};

/// NaN lies in no range.
#[inline]
pub(crate) fn within<T: PartialOrd + Debug>(
    what: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    let expected = format_args!("from {:?} to {:?}", range.start(), range.end());
    Err(Error::invalid(what, expected, format_args!("{value:?}")))
}

#[inline]
pub(crate) fn finite(what: &'static str, value: f32) -> Result<f32> {
    if value.is_finite() { Ok(value) } else { Err(Error::invalid(what, "a finite number", value)) }
}

#[inline]
pub(crate) fn point(what: &'static str, point: Vec3) -> Result<Vec3> {
    /// Takes scalars, so that a good point stays in registers.
    #[cold]
    #[inline(never)]
    fn refusal(what: &'static str, x: f32, y: f32, z: f32) -> Error {
        Error::invalid(what, "finite", Vec3::new(x, y, z))
    }
    if point.is_finite() { Ok(point) } else { Err(refusal(what, point.x, point.y, point.z)) }
}

/// The length of a fade or a glide. An hour fits a 32-bit count of frames at any rate.
#[inline]
pub(crate) fn seconds(what: &'static str, seconds: f32) -> Result<f32> {
    within(what, seconds, 0.0..=3600.0)
}

/// Clamped far outside what can be heard, so that sums of levels stay finite.
#[inline]
pub(crate) fn volume(volume: Decibels) -> Result<Decibels> {
    Ok(Decibels(finite("volume_db", volume.0)?.clamp(-1000.0, 1000.0)))
}

#[inline]
pub(crate) fn pitch(pitch: Cents) -> Result<Cents> {
    Ok(Cents(finite("pitch_cents", pitch.0)?.clamp(-24_000.0, 24_000.0)))
}

pub(crate) fn rate(rate_hz: u32) -> Result<SampleRate> {
    within("the sample rate", rate_hz, 8_000..=384_000).map(SampleRate)
}

pub(crate) fn quantize(quantize: Quantize) -> Result<Quantize> {
    if let Quantize::Beats(beats) = quantize {
        within("the beats to quantize to", beats, 0.001..=65_536.0)?;
    }
    Ok(quantize)
}
