//! Settings that hold for every 3D sound.

use cuewire_dsp::{Cents, Decibels};
use cuewire_model::space::{Muffling, Physics, WorldChange};

use crate::{Engine, Result, check};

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
        let limit = Cents(1200.0 * physics.doppler_limit.log2());
        Self { scale: physics.doppler_scale, speed_of_sound: physics.speed_of_sound, limit }
    }
}

pub(super) fn muffling(volume: Decibels, low_pass_hz: f32) -> Result<Muffling> {
    Ok(Muffling {
        volume: Decibels(check::within("volume_db", volume.0, -1000.0..=0.0)?),
        low_pass_hz: check::within("low_pass_hz", low_pass_hz, 20.0..=200_000.0)?,
    })
}

impl Engine {
    /// Replaces the Doppler settings.
    pub fn set_doppler(&self, doppler: Doppler) -> Result<()> {
        let doppler_scale = check::within("the Doppler scale", doppler.scale, 0.0..=1000.0)?;
        let speed_of_sound = check::within("speed_of_sound", doppler.speed_of_sound, 0.01..=1e9)?;
        let doppler_limit =
            Cents(check::within("limit_cents", doppler.limit.0, 0.0..=4800.0)?).ratio() as f32;
        self.change_physics(|old| Physics { doppler_scale, speed_of_sound, doppler_limit, ..old })
    }

    /// Says what an [occlusion](Self::set_occlusion) of 1 does; by default −18 dB and 600 Hz. Less of it does
    /// that share, in decibels and in octaves below 20 kHz.
    pub fn set_full_occlusion(&self, volume: Decibels, low_pass_hz: f32) -> Result<()> {
        let occlusion = muffling(volume, low_pass_hz)?;
        self.change_physics(|old| Physics { occlusion, ..old })
    }

    /// The same for an [obstruction](Self::set_obstruction); by default −9 dB and 1,500 Hz.
    pub fn set_full_obstruction(&self, volume: Decibels, low_pass_hz: f32) -> Result<()> {
        let obstruction = muffling(volume, low_pass_hz)?;
        self.change_physics(|old| Physics { obstruction, ..old })
    }

    fn change_physics(&self, change: impl FnOnce(Physics) -> Physics) -> Result<()> {
        self.with_space(|space, outbox| {
            space.physics = change(space.physics);
            outbox.world(WorldChange::Physics(space.physics))
        })
    }
}
