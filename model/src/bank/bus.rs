//! Buses and ducking.

use cuewire_dsp::Decibels;

use super::{ClipIndex, Curve, Effect, Points};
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
    pub effects: Vec<BusInsert>,
    /// Copies to other buses, after the fader.
    pub sends: Vec<(Id, Decibels)>,
    /// What lowers it.
    pub ducked_by: Vec<Ducking>,
    /// What lowers it while that bus's output is over a level. These follow the samples, so the mix keeps them.
    pub ducked_over: Vec<(Ducking, Decibels)>,
    /// Its volume, or the level of one of its sends, by a global parameter.
    pub curves: Vec<Curve>,
}

/// An effect with what it refers to.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct BusInsert {
    /// Its settings.
    pub effect: Effect,
    /// At most one for each key.
    pub curves: Vec<EffectCurve>,
    /// A compressor's side chain, which comes after this bus among the bank's.
    pub side_chain: Option<Id>,
    /// A convolution's.
    pub impulse: Option<ClipIndex>,
}

/// One of an effect's numbers as a function of a global parameter.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct EffectCurve {
    /// What it reads.
    pub parameter: Id,
    /// A place among [`Effect::numbers`].
    pub key: u8,
    /// Its shape.
    pub points: Points,
    /// Its points hold the binary logarithms of its values.
    pub in_octaves: bool,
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
