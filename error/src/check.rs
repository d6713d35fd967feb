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

/// One field of [`Capacities`].
pub struct Capacity {
    /// The field's name.
    pub name: &'static str,
    /// Far above any game's needs. It keeps a slip from exhausting memory.
    pub most: u32,
    /// The field itself.
    pub field: fn(&mut Capacities) -> &mut u32,
    label: &'static str,
}

impl Capacity {
    /// A size that it can have.
    pub fn check(&self, size: u32) -> Result<u32> {
        within(self.label, size, 1..=self.most)
    }
}

macro_rules! capacities {
    ($($name:ident: $bits:literal),*) => {
        &[$(Capacity {
            name: stringify!($name),
            most: 1 << $bits,
            field: |all| &mut all.$name,
            label: concat!("the capacity `", stringify!($name), "`"),
        }),*]
    };
}

/// Every field, with the power of two that it may reach.
pub const CAPACITIES: &[Capacity] = capacities! {
    voices: 15, plays: 18, nodes: 20, emitters: 18, commands: 19, scheduled: 19, notices: 20, buses: 12, values: 18,
    streams: 12, live_sources: 12, history: 20, rooms: 12, position_sets: 12
};

const _: () =
    assert!(size_of::<Capacities>() == CAPACITIES.len() * size_of::<u32>(), "a capacity is not listed");

/// Each is within its limits.
pub fn capacities(capacities: &Capacities) -> Result<()> {
    let mut all = *capacities;
    CAPACITIES.iter().try_for_each(|capacity| capacity.check(*(capacity.field)(&mut all)).map(drop))
}

/// Checks a name that travels as text.
pub fn name<'a>(what: &'static str, name: &'a str) -> Result<&'a str> {
    let fits = name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control);
    fits.then_some(name)
        .ok_or_else(|| Error::invalid(what, "at most 64 bytes, with no control character", name))
}
