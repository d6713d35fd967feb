//! Numbers are checked here, at the edge, so that the audio thread can trust them.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use cuewire_dsp::{Cents, Decibels, SampleRate};
use cuewire_model::Capacities;
use cuewire_model::session::MAX_NAME_BYTES;
use cuewire_model::tempo::Quantize;
use glam::Vec3;

use crate::{Error, Result};

/// NaN lies in no range.
#[inline]
pub fn within<T: PartialOrd + Debug>(what: &'static str, value: T, range: RangeInclusive<T>) -> Result<T> {
    if range.contains(&value) {
        return Ok(value);
    }
    let expected = format_args!("from {:?} to {:?}", range.start(), range.end());
    Err(Error::invalid(what, expected, format_args!("{value:?}")))
}

/// Neither infinite nor NaN.
#[inline]
pub fn finite(what: &'static str, value: f32) -> Result<f32> {
    if value.is_finite() { Ok(value) } else { Err(Error::invalid(what, "a finite number", value)) }
}

/// Finite on every axis.
#[inline]
pub fn point(what: &'static str, point: Vec3) -> Result<Vec3> {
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
pub fn seconds(what: &'static str, seconds: f32) -> Result<f32> {
    within(what, seconds, 0.0..=3600.0)
}

/// Clamped far outside what can be heard, so that sums of levels stay finite.
#[inline]
pub fn volume(volume: Decibels) -> Result<Decibels> {
    Ok(Decibels(finite("volume_db", volume.0)?.clamp(-1000.0, 1000.0)))
}

/// Clamped to twenty octaves either way.
#[inline]
pub fn pitch(pitch: Cents) -> Result<Cents> {
    Ok(Cents(finite("pitch_cents", pitch.0)?.clamp(-24_000.0, 24_000.0)))
}

/// A rate that an engine can run at.
pub fn rate(rate_hz: u32) -> Result<SampleRate> {
    within("the sample rate", rate_hz, 8_000..=384_000).map(SampleRate)
}

/// A grid whose lines are a sensible distance apart.
pub fn quantize(quantize: Quantize) -> Result<Quantize> {
    if let Quantize::Beats(beats) = quantize {
        within("the beats to quantize to", beats, 0.001..=65_536.0)?;
    }
    Ok(quantize)
}

/// The upper limits are far above any game's needs, and keep a slip from exhausting memory.
pub fn capacities(capacities: &Capacities) -> Result<()> {
    [
        ("the capacity `voices`", capacities.voices, 1 << 15),
        ("the capacity `plays`", capacities.plays, 1 << 18),
        ("the capacity `nodes`", capacities.nodes, 1 << 20),
        ("the capacity `emitters`", capacities.emitters, 1 << 18),
        ("the capacity `commands`", capacities.commands, 1 << 19),
        ("the capacity `scheduled`", capacities.scheduled, 1 << 19),
        ("the capacity `notices`", capacities.notices, 1 << 20),
        ("the capacity `buses`", capacities.buses, 1 << 12),
        ("the capacity `values`", capacities.values, 1 << 18),
        ("the capacity `streams`", capacities.streams, 1 << 12),
        ("the capacity `live_sources`", capacities.live_sources, 1 << 12),
        ("the capacity `history`", capacities.history, 1 << 20),
        ("the capacity `rooms`", capacities.rooms, 1 << 12),
        ("the capacity `position_sets`", capacities.position_sets, 1 << 12),
    ]
    .into_iter()
    .try_for_each(|(what, capacity, most)| within(what, capacity, 1..=most).map(drop))
}

/// Checks a name that travels as text.
pub fn name<'a>(what: &'static str, name: &'a str) -> Result<&'a str> {
    let fits = name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control);
    fits.then_some(name)
        .ok_or_else(|| Error::invalid(what, "at most 64 bytes, with no control character", name))
}
