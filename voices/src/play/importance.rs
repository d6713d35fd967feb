//! How much a play deserves a voice.

use cuewire_model::bank::Event;
use cuewire_model::notice::Reason;
use serde::{Deserialize, Serialize};

/// A play below this gain, just under −96 dB, gives up its voices.
const INAUDIBLE: f32 = 1.5e-5;
/// Puts persistent plays above all others.
const PERSISTENT: f32 = 1e16;

/// A play's loudness and priority, as last worked out.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Importance {
    score: f32,
    audibility: f32,
    /// The gain of its loudest clip in 3D, and of its loudest in 2D.
    loudest: [f32; 2],
    reach: f32,
    /// Its reach if the game had not blocked it; 0 in 2D.
    exposure: f32,
    distance: f32,
    weight: f32,
}

impl Importance {
    /// A guess from the event alone. Each five points of priority double it, so 50 points outweigh 60 dB.
    pub fn of(event: &Event) -> Self {
        let weight = libm::exp2f((f32::from(event.priority) - 50.0) / 5.0);
        let weight = weight * if event.persistent { PERSISTENT } else { 1.0 };
        Self { weight, loudest: [event.settings.volume.gain(), 0.0], reach: 1.0, ..Self::default() }
    }

    /// Takes the priority of another version of its event.
    pub fn reweigh(&mut self, event: &Event) {
        self.weight = Self::of(event).weight;
    }

    /// Never negative, so its bits sort as it does.
    #[inline]
    pub fn score(&self) -> f32 {
        self.score
    }

    /// The gain at which it would be heard.
    pub fn audibility(&self) -> f32 {
        self.audibility
    }

    /// What space leaves of it.
    pub fn reach(&self) -> f32 {
        self.reach
    }

    #[inline]
    pub fn distance(&self) -> f32 {
        self.distance
    }

    pub fn set_loudest(&mut self, loudest: [f32; 2]) {
        self.loudest = loudest;
    }

    #[inline]
    pub fn set_place(&mut self, reach: f32, exposure: f32, distance: f32) {
        (self.reach, self.exposure, self.distance) = (reach, exposure, distance);
    }

    /// Works out the score, given the gain of the play's volume and bus. Returns the gain at which its 3D clips
    /// would be heard if nothing blocked them.
    #[inline(always)]
    pub fn rate(&mut self, level: f32) -> f32 {
        self.audibility = (self.loudest[0] * self.reach).max(self.loudest[1]) * level;
        // Even an inaudible play keeps its priority, for when the pool is full.
        self.score = self.audibility.max(INAUDIBLE) * self.weight;
        self.loudest[0] * self.exposure * level
    }

    /// A play that is silent needs a little more to return, so that it does not flutter.
    #[inline]
    pub fn unheard_because(&self, is_silent: bool) -> Option<Reason> {
        let floor = if is_silent { INAUDIBLE * 1.05 } else { INAUDIBLE };
        let reason = if self.reach < 1e-3 { Reason::OutOfRange } else { Reason::Inaudible };
        (self.audibility < floor).then_some(reason)
    }
}
