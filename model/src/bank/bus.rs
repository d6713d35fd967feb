//! Buses, their effects, and ducking.

use cuewire_dsp::Decibels;

use super::Curve;
use crate::Id;

/// A submix.
#[derive(Clone, Debug)]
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
#[derive(Clone, Copy, Debug, PartialEq)]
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

/// The shapes of [`Effect::Filter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterMode {
    /// Keeps what is below the cutoff.
    LowPass,
    /// Keeps what is above it.
    HighPass,
    /// Keeps what is near it.
    BandPass,
    /// Removes what is near it.
    Notch,
}

/// The shapes of [`Effect::Eq`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EqShape {
    /// Around the frequency.
    Bell,
    /// Below it.
    LowShelf,
    /// Above it.
    HighShelf,
}

/// An effect's settings. Times are in seconds, and `mix` runs from 0 (dry) to 1 (wet).
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each field is the bank key of its name, which the bank reference describes")]
pub enum Effect {
    /// A resonant filter; `resonance` runs from 0 to 1.
    Filter { mode: FilterMode, cutoff_hz: f32, resonance: f32, mix: f32 },
    /// One band of equalisation.
    Eq { shape: EqShape, frequency_hz: f32, gain: Decibels, q: f32 },
    /// Echoes; `feedback` is negative.
    Delay { time: f32, feedback: Decibels, mix: f32 },
    /// Clipping, hard or soft.
    Distortion { hard: bool, drive: Decibels, mix: f32 },
    /// A compressor.
    Compressor { threshold: Decibels, ratio: f32, attack: f32, release: f32, makeup: Decibels, mix: f32 },
    /// A feedback delay network that falls 60 dB in `decay`; `size` and `damping` run from 0 to 1.
    Reverb { decay: f32, size: f32, damping: f32, pre_delay: f32, mix: f32 },
    /// Keeps peaks under a ceiling.
    Limiter { ceiling: Decibels, release: f32 },
    /// An effect that the game registers under this name.
    Custom { name: String },
}
