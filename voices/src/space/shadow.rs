//! A play's shadow, on its way to what geometry last said.

use cuewire_dsp::Decibels;
use cuewire_model::space::Shadow;
use cuewire_model::space::math::exp2;
use serde::{Deserialize, Serialize};

use super::World;

/// Two results of geometry, so that a steady walk gives a steady change.
const SECONDS: f32 = 0.1;
/// Under 1 dB in 20 ms, where a way round opens or closes at a step.
const DECIBELS_PER_SECOND: f32 = 40.0;

/// Plain data.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SmoothedShadow {
    pub(super) now: Shadow,
    /// That of `now`.
    pub(super) gain: f32,
    target: Shadow,
    seconds_left: f32,
}

impl SmoothedShadow {
    /// Nothing is in the way.
    pub const CLEAR: Self = Self { now: Shadow::CLEAR, gain: 1.0, target: Shadow::CLEAR, seconds_left: 0.0 };

    /// Where it is going.
    pub fn target(&self) -> Shadow {
        self.target
    }

    /// Whether it does anything, now or soon.
    pub fn is_dark(&self) -> bool {
        self.now != Shadow::CLEAR || self.target != Shadow::CLEAR
    }

    /// Sets out for a shadow.
    pub fn aim(&mut self, target: Shadow, is_sudden: bool) {
        // A sudden change that is under way keeps its pace.
        let from = |shadow: Shadow| shadow.decibels_to(&target) / DECIBELS_PER_SECOND;
        let slowly = if is_sudden { 0.0 } else { from(self.now).min(self.seconds_left + from(self.target)) };
        if is_sudden && self.target == Shadow::DARK {
            self.take(target);
        }
        (self.target, self.seconds_left) = (target, slowly.max(SECONDS));
    }

    /// Gets there at once.
    pub fn settle(&mut self) {
        self.seconds_left = 0.0;
        self.take(self.target);
    }

    /// Moves on by a cell. While it returns true it has changed, and needs another call in the next cell.
    pub fn advance(&mut self, world: &World) -> bool {
        let (Self { now, target, seconds_left, .. }, seconds) = (*self, world.clock.seconds);
        if seconds_left <= seconds {
            self.settle();
            return seconds_left > 0.0;
        }
        let share = seconds / seconds_left;
        self.seconds_left -= seconds;
        self.take(Shadow {
            volume: Decibels(now.volume.0 + (target.volume.0 - now.volume.0) * share),
            octaves: now.octaves + (target.octaves - now.octaves) * share,
            shift: now.shift + (target.shift - now.shift) * share,
        });
        true
    }

    fn take(&mut self, shadow: Shadow) {
        (self.now, self.gain) = (shadow, exp2(shadow.volume.0 * (std::f32::consts::LOG2_10 / 20.0)));
    }
}
