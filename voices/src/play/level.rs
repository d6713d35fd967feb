//! The volume that a post carries, and its fades.

use cuewire_dsp::mix::{Ramp, Shape};
use serde::{Deserialize, Serialize};

use crate::time::fade::Fade;

/// A gain over a play's time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct Level {
    fade: Fade,
    /// `lead_in` holds before this time.
    joined: i64,
    /// Takes it without a click to a fade that does not start where it stood.
    lead_in: Fade,
    /// When the last level that was set with no fade is reached.
    set_by: i64,
}

impl Level {
    pub fn steady(gain: f32) -> Self {
        Self::along(Fade::steady(gain))
    }

    pub fn along(fade: Fade) -> Self {
        Self { fade, joined: i64::MIN, lead_in: fade, set_by: i64::MIN }
    }

    #[inline]
    fn in_force(&self, time: i64) -> &Fade {
        if time < self.joined { &self.lead_in } else { &self.fade }
    }

    /// Heads for a gain over `frames`, of which `shortest` are the fewest that do not click.
    pub fn fade_to(&mut self, gain: f32, time: i64, frames: u32, shortest: u32) {
        if time < self.set_by && frames > shortest {
            let fade = Fade::steady(self.fade.level(self.set_by)).towards(gain, time, frames, Shape::Linear);
            self.join(fade, time, self.set_by);
        } else {
            *self = Self::along(self.in_force(time).towards(gain, time, frames, Shape::Linear));
            self.set_by = if frames == shortest { time + i64::from(frames) } else { i64::MIN };
        }
    }

    /// Moves over to the same fade as it was meant, unless it has since been sent elsewhere.
    pub fn realign(&mut self, fade: Fade, time: i64, shortest: u32) {
        let (own, meant) = (self.fade.ramp(time), fade.ramp(time));
        if (own.to - meant.to).abs() <= 1e-3 * own.to && !(own.is_done() && meant.is_done()) {
            self.join(fade, time, time + i64::from(shortest));
        }
    }

    /// Makes its fade take `ratio` times as long from `time` on, and tells when that then ends.
    pub fn stretch(&mut self, time: i64, ratio: f64, shortest: u32) -> Option<i64> {
        self.fade = self.fade.stretched(time, ratio, shortest)?;
        Some(self.fade.end())
    }

    fn join(&mut self, fade: Fade, time: i64, joined: i64) {
        let lead_in =
            self.in_force(time).towards(fade.level(joined), time, (joined - time) as u32, Shape::Linear);
        *self = Self { fade, joined, lead_in, set_by: i64::MIN };
    }

    /// What the mixer is to follow from `time` until [`Self::turn`].
    #[inline]
    pub fn ramp(&self, time: i64) -> Ramp {
        self.in_force(time).ramp(time)
    }

    /// The time at which the mixer needs the next ramp; long past if it does not.
    pub fn turn(&self) -> i64 {
        self.joined
    }

    /// The most that it will be from `time` on.
    #[inline]
    pub fn peak(&self, time: i64) -> f32 {
        let peak = self.fade.peak(time);
        if time < self.joined { peak.max(self.lead_in.level(time)) } else { peak }
    }
}
