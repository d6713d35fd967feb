//! Settings that hold for every 3D sound.

use cuewire_dsp::{Cents, Decibels};
use cuewire_model::space::{Muffling, Physics};

use crate::{Result, check};

/// How motion shifts pitch. Start from [`Doppler::default`] and change fields.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Doppler {
    /// Multiplies every velocity, on top of an event's own `doppler`. 1 by default, and 0 for no shift.
    pub scale: f32,
    /// Metres a second; 343 by default.
    pub speed_of_sound: f32,
    /// The greatest shift either way; 1,200 cents by default.
    pub limit: Cents,
}

impl Default for Doppler {
    fn default() -> Self {
        let physics = Physics::default();
        let limit = Cents(1200.0 * libm::log2f(physics.doppler_limit));
        Self { scale: physics.doppler_scale, speed_of_sound: physics.speed_of_sound, limit }
    }
}

impl Doppler {
    /// The change that it makes.
    pub(crate) fn checked(self) -> Result<impl FnOnce(Physics) -> Physics> {
        let doppler_scale = check::within("the Doppler scale", self.scale, 0.0..=1000.0)?;
        let speed_of_sound = check::within("speed_of_sound", self.speed_of_sound, 0.01..=1e9)?;
        let doppler_limit = Cents(check::within("limit_cents", self.limit.0, 0.0..=4800.0)?).ratio() as f32;
        Ok(move |old| Physics { doppler_scale, speed_of_sound, doppler_limit, ..old })
    }
}

pub(crate) fn muffling(volume: Decibels, low_pass_hz: f32) -> Result<Muffling> {
    Ok(Muffling {
        volume: Decibels(check::within("volume_db", volume.0, -1000.0..=0.0)?),
        low_pass_hz: check::within("low_pass_hz", low_pass_hz, 20.0..=200_000.0)?,
    })
}
