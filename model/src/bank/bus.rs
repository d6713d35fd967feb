//! Buses and ducking.

use cuewire_dsp::Decibels;

use super::{Curve, Effect};
use crate::Id;

/// A submix.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Bus {
    /// Its name.
    pub name: String,
    /// The id of its name.
    pub id: Id,
    /// Absent only on the master.
    pub parent: Option<Id>,
    /// Its fader.
    pub volume: Decibels,
    /// It starts muted.
    pub mute: bool,
    /// Clips audible at once on it and the buses under it.
    pub voices: Option<u32>,
    /// In order, before the fader.
    pub effects: Vec<Effect>,
    /// Copies to other buses, after the fader.
    pub sends: Vec<(Id, Decibels)>,
    /// What lowers it.
    pub ducked_by: Vec<Ducking>,
    /// Its volume, or the level of one of its sends, by a global parameter.
    pub curves: Vec<Curve>,
}

/// Lowers a bus while anything is audible on another.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Ducking {
    /// The bus whose activity, with that of the buses under it, does the ducking.
    pub bus: Id,
    /// By how much; negative.
    pub depth: Decibels,
    /// How quickly.
    pub envelope: Envelope,
}

/// The timing of a duck, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Envelope {
    /// Going down.
    pub attack: f32,
    /// Staying down after the cause has ended.
    pub hold: f32,
    /// Coming back.
    pub release: f32,
}
