//! Buses and ducking.

use std::collections::BTreeMap;

use cuewire_model::bank::Effect;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cut, Level, Points, Seconds};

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
    pub effects: Vec<BusEffect>,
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
    /// What becomes of one-shots that are posted to it, or under it, in a pause. Default: as its parent, or "hold".
    pub when_paused: Option<WhenPaused>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum WhenPaused {
    /// They start when it is resumed.
    Hold,
    /// They are refused.
    Drop,
}

#[derive(Deserialize, JsonSchema)]
pub(in crate::bank) struct BusEffect {
    #[serde(flatten)]
    pub effect: Effect,
    /// Numbers of the effect that follow global parameters.
    #[serde(default)]
    #[schemars(length(max = 16))]
    pub curves: Vec<EffectCurve>,
}

/// An effect's numbers as functions of one global parameter, each under its own key.
#[derive(Deserialize, JsonSchema)]
pub(in crate::bank) struct EffectCurve {
    /// The parameter.
    pub by: String,
    #[serde(flatten)]
    pub keys: BTreeMap<String, Points>,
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
    /// It ducks only while that bus's output peaks above this. Default: while any voice sounds there.
    pub threshold_db: Option<Cut>,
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
