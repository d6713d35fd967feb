//! A play's own time.

use cuewire_dsp::{Frame, SessionTime};
use serde::{Deserialize, Serialize};

/// Frames since a play began. It stands still in a pause, unless the play is locked to session time, which a
/// pause only mutes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PlayClock {
    /// The engine's frame at which it read 0, wrapping.
    zero: u64,
    held_at: Option<i64>,
    drift: f64,
    /// The speed of its bus, unless it is locked.
    pace: f32,
    /// The session time of a locked play's age 0.
    anchor: Option<SessionTime>,
    is_paused: bool,
    paused_itself: bool,
    paused_by_bus: bool,
}

impl Default for PlayClock {
    fn default() -> Self {
        Self {
            zero: 0,
            held_at: None,
            drift: 1.0,
            pace: 1.0,
            anchor: None,
            is_paused: false,
            paused_itself: false,
            paused_by_bus: false,
        }
    }
}

impl PlayClock {
    pub fn start(&mut self, now: Frame) {
        self.zero = now.0;
    }

    /// Its reading at a frame of the engine's.
    #[inline]
    pub fn time(&self, frame: Frame) -> i64 {
        self.held_at.unwrap_or(frame.0.wrapping_sub(self.zero) as i64)
    }

    /// Puts it forward, or back.
    pub fn skip(&mut self, frames: i64) {
        self.zero = self.zero.wrapping_sub(frames as u64);
    }

    /// Doppler's speed ratio, or the timeline's trim if it is locked.
    #[inline]
    pub fn drift(&self) -> f64 {
        self.drift
    }

    /// Tells whether it differs.
    #[inline]
    pub fn set_drift(&mut self, drift: f64) -> bool {
        std::mem::replace(&mut self.drift, drift) != drift
    }

    #[inline]
    pub fn pace(&self) -> f32 {
        self.pace
    }

    pub fn set_pace(&mut self, pace: f32) {
        self.pace = pace;
    }

    pub fn lock(&mut self, anchor: SessionTime) {
        self.anchor = Some(anchor);
    }

    pub fn anchor(&self) -> Option<SessionTime> {
        self.anchor
    }

    #[inline]
    pub fn is_locked(&self) -> bool {
        self.anchor.is_some()
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    #[inline]
    pub fn stands_still(&self) -> bool {
        self.held_at.is_some()
    }

    pub fn is_paused_by_bus(&self) -> bool {
        self.paused_by_bus
    }

    /// Takes effect at [`Self::follow_pauses`].
    pub fn pause(&mut self, paused: bool) {
        self.paused_itself = paused;
    }

    /// Takes effect at [`Self::follow_pauses`].
    pub fn pause_by_bus(&mut self, paused: bool) {
        self.paused_by_bus = paused;
    }

    /// Stops or goes on, as its own pause and its bus's require.
    pub fn follow_pauses(&mut self, now: Frame) {
        let time = self.time(now);
        self.is_paused = self.paused_itself || self.paused_by_bus;
        self.held_at = Some(time).filter(|_| self.is_paused && !self.is_locked());
        self.zero = now.0.wrapping_sub(time as u64);
    }
}
