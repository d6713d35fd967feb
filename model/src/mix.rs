//! Commands for buses and states.

use cuewire_dsp::Decibels;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::bank::Envelope;

/// A change to the mix. One for a bus or state that the bank lacks does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MixChange {
    /// Moves a bus's fader, in place of the bank's level.
    Volume {
        /// Which.
        bus: Id,
        /// The new level.
        volume: Decibels,
        /// Seconds; 0 for the shortest that does not click.
        fade: f32,
    },
    /// Sets how fast the plays on and under a bus run.
    Speed {
        /// Which.
        bus: Id,
        /// Within [`Self::SPEEDS`].
        speed: f32,
        /// Seconds that the change takes.
        fade: f32,
    },
    /// Sets the player's own volume for a bus, which nothing else touches.
    PlayerVolume(Id, Decibels),
    /// Mutes a bus, or stops muting it.
    Mute(Id, bool),
    /// Solos a bus, or stops soloing it.
    Solo(Id, bool),
    /// Enters a state.
    State {
        /// Which group.
        group: Id,
        /// Its new state, or none.
        state: Option<Id>,
        /// With no transition, as from a snapshot.
        at_once: bool,
    },
    /// Lowers a bus once.
    Duck {
        /// Which.
        bus: Id,
        /// By how much; negative.
        depth: Decibels,
        /// For how long.
        envelope: Envelope,
    },
    /// Fades out what the effects of a bus, and of those under it, still hold.
    ClearTails(Id),
    /// Joins a change of state that is under way.
    Transition {
        /// Which group.
        group: Id,
        /// The state that it left.
        from: Option<Id>,
        /// The state that it entered.
        to: Option<Id>,
        /// Seconds since.
        elapsed: f32,
    },
}

impl MixChange {
    /// The speeds that a bus may have, alone or together with those above it.
    pub const SPEEDS: std::ops::RangeInclusive<f32> = 0.01..=4.0;
}
