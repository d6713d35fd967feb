//! Buses, their effects, and ducking.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cut, Hertz, Level, Points, Seconds, Share};

/// A submix.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct Bus {
    /// The bus that it feeds. Default "master".
    pub parent: Option<String>,
    /// Its fader.
    pub volume_db: Option<Level>,
    /// It starts muted.
    #[serde(default)]
    pub mute: bool,
    /// The most clips audible at once on it and the buses under it.
    #[schemars(range(min = 1))]
    pub voices: Option<u32>,
    /// In order, before the fader.
    #[serde(default)]
    #[schemars(length(max = 16))]
    pub effects: Vec<Effect>,
    /// Copies to other buses after the fader, with the level of each.
    #[serde(default)]
    pub sends_db: BTreeMap<String, Level>,
    /// Lowers it while other buses sound.
    #[serde(default)]
    #[schemars(length(max = 16))]
    pub ducked_by: Vec<DuckedBy>,
    /// Levels that follow global parameters.
    #[serde(default)]
    #[schemars(length(max = 16))]
    pub curves: Vec<BusCurve>,
}

/// A bus's levels as functions of one global parameter.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct BusCurve {
    /// The parameter.
    pub by: String,
    /// Added to its fader.
    pub volume_db: Option<Points>,
    /// The level sent to each of these buses.
    #[serde(default)]
    pub sends_db: BTreeMap<String, Points>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct DuckedBy {
    /// The bus whose sound, with that of the buses under it, does the ducking.
    pub bus: String,
    #[serde(flatten)]
    pub shape: Duck,
}

#[derive(Deserialize, JsonSchema)]
pub(in crate::bank) struct Duck {
    /// How far it is lowered, as a negative number.
    pub volume_db: Cut,
    /// Seconds going down. Default 0.05.
    pub attack: Option<Seconds>,
    /// Seconds that it stays down. Default 0 after a bus falls silent, and 1 for an action.
    pub hold: Option<Seconds>,
    /// Seconds coming back. Default 0.5.
    pub release: Option<Seconds>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) enum Effect {
    /// A resonant filter.
    Filter {
        /// Default "low_pass".
        mode: Option<FilterMode>,
        /// Where it acts.
        cutoff_hz: Hertz,
        /// Default 0.
        resonance: Option<Share>,
        /// From dry to wet. Default 1.
        mix: Option<Share>,
    },
    /// One band of equalisation.
    Eq {
        /// Default "bell".
        shape: Option<EqShape>,
        /// Where it acts.
        frequency_hz: Hertz,
        /// The boost or cut.
        #[schemars(range(min = -48, max = 48))]
        gain_db: f32,
        /// Higher is narrower. Default 0.707.
        #[schemars(range(min = 0.01, max = 100))]
        q: Option<f32>,
    },
    /// Echoes.
    Delay {
        /// Seconds between echoes.
        #[schemars(range(min = 0.001, max = 10))]
        time: f32,
        /// The level of each echo against the one before. Default -6.
        #[schemars(range(min = -200, max = -0.1))]
        feedback_db: Option<f32>,
        /// From dry to wet. Default 0.5.
        mix: Option<Share>,
    },
    /// Clipping.
    Distortion {
        /// Clips hard instead of softly.
        #[serde(default)]
        hard: bool,
        /// The gain into the clipper.
        #[schemars(range(min = -48, max = 48))]
        drive_db: f32,
        /// From dry to wet. Default 1.
        mix: Option<Share>,
    },
    /// Lowers what is loud.
    Compressor {
        /// The level from which it acts.
        threshold_db: Cut,
        /// Decibels in for each decibel out, above the threshold. Default 4.
        #[schemars(range(min = 1, max = 1000))]
        ratio: Option<f32>,
        /// Seconds. Default 0.01.
        attack: Option<Seconds>,
        /// Seconds. Default 0.1.
        release: Option<Seconds>,
        /// Gain afterwards. Default 0.
        makeup_db: Option<Level>,
        /// From dry to wet. Default 1.
        mix: Option<Share>,
    },
    /// Reverberation.
    Reverb {
        /// Seconds in which it falls 60 dB. Default 1.5.
        #[schemars(range(min = 0.05, max = 60))]
        decay: Option<f32>,
        /// From a closet to a hall. Default 0.5.
        size: Option<Share>,
        /// How much sooner high frequencies die. Default 0.5.
        damping: Option<Share>,
        /// Seconds before it begins. Default 0.
        #[schemars(range(min = 0, max = 1))]
        pre_delay: Option<f32>,
        /// From dry to wet. Default 1, as a bus that is fed by sends needs.
        mix: Option<Share>,
    },
    /// Keeps peaks under a ceiling.
    Limiter {
        /// Default -1.
        #[schemars(range(min = -60, max = 0))]
        ceiling_db: Option<f32>,
        /// Seconds. Default 0.1.
        release: Option<Seconds>,
    },
    /// An effect that the game supplies.
    Custom {
        /// The name under which the game registers it.
        name: String,
    },
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum FilterMode {
    LowPass,
    HighPass,
    BandPass,
    Notch,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum EqShape {
    Bell,
    LowShelf,
    HighShelf,
}
