//! A duck, as the game describes it.

use cuewire_dsp::Decibels;
use cuewire_model::bank::Envelope;

use crate::{Result, check};

/// One lowering of a bus; see [`Engine::duck`](crate::Engine::duck). Times are in seconds.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Duck {
    volume: Decibels,
    envelope: Envelope,
}

impl Duck {
    /// Goes down to `volume`, which is negative, and stays there for `hold`.
    pub fn new(volume: Decibels, hold: f32) -> Self {
        Self { volume, envelope: Envelope { attack: 0.05, hold, release: 0.5 } }
    }

    /// The time to go down; 0.05 by default.
    pub fn attack(mut self, seconds: f32) -> Self {
        self.envelope.attack = seconds;
        self
    }

    /// The time to come back; 0.5 by default.
    pub fn release(mut self, seconds: f32) -> Self {
        self.envelope.release = seconds;
        self
    }

    pub(super) fn checked(self) -> Result<(Decibels, Envelope)> {
        let Self { volume, envelope } = self;
        let depth = Decibels(check::within("a duck's volume_db", volume.0, -1000.0..=0.0)?);
        check::seconds("attack", envelope.attack)?;
        check::seconds("hold", envelope.hold)?;
        check::seconds("release", envelope.release)?;
        Ok((depth, envelope))
    }
}
