//! Calls for buses and states.

use cuewire_dsp::Decibels;
use cuewire_engine::Engine;
use cuewire_error::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Apply, Caller};

/// Moves a bus's fader.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BusVolume {
    /// The bus.
    pub bus_volume: String,
    /// Its new level, in place of the bank's.
    pub volume_db: f32,
    /// Seconds that the change takes.
    #[schemars(range(min = 0, max = 3600))]
    pub fade: Option<f32>,
}

impl Apply for BusVolume {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_bus_volume(&self.bus_volume, Decibels(self.volume_db), self.fade.unwrap_or(0.0))
    }
}

/// Sets how fast the plays on and under a bus run.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BusSpeed {
    /// The bus.
    pub bus_speed: String,
    /// Their speed and pitch, where 1 is normal.
    #[schemars(range(min = 0.01, max = 4))]
    pub speed: f32,
    /// Seconds that the change takes.
    #[schemars(range(min = 0, max = 3600))]
    pub fade: Option<f32>,
}

impl Apply for BusSpeed {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_bus_speed(&self.bus_speed, self.speed, self.fade.unwrap_or(0.0))
    }
}

/// Sets the player's own volume for a bus, which nothing else changes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlayerVolume {
    /// The bus.
    pub player_volume: String,
    /// The level, added to the fader's.
    pub volume_db: f32,
}

impl Apply for PlayerVolume {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_player_volume(&self.player_volume, Decibels(self.volume_db))
    }
}

/// Mutes a bus, or stops muting it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mute {
    /// The bus.
    pub mute: String,
    /// True by default.
    pub on: Option<bool>,
}

impl Apply for Mute {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_mute(&self.mute, self.on.unwrap_or(true))
    }
}

/// Solos a bus, or stops soloing it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Solo {
    /// The bus.
    pub solo: String,
    /// True by default.
    pub on: Option<bool>,
}

impl Apply for Solo {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_solo(&self.solo, self.on.unwrap_or(true))
    }
}

/// Puts a state group in a state.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct State {
    /// The group.
    pub state: String,
    /// Its new state.
    pub value: String,
}

impl Apply for State {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_state(&self.state, &self.value)
    }
}

/// Puts a state group in no state.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LeaveState {
    /// The group.
    pub leave_state: String,
}

impl Apply for LeaveState {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.leave_state(&self.leave_state)
    }
}

/// Lowers a bus once, and brings it back.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Duck {
    /// The bus.
    pub duck: String,
    /// How far down it goes.
    #[schemars(range(max = 0))]
    pub volume_db: f32,
    /// Seconds that it stays down; 1 by default.
    #[schemars(range(min = 0, max = 3600))]
    pub hold: Option<f32>,
    /// Seconds to go down; 0.05 by default.
    #[schemars(range(min = 0, max = 3600))]
    pub attack: Option<f32>,
    /// Seconds to come back; 0.5 by default.
    #[schemars(range(min = 0, max = 3600))]
    pub release: Option<f32>,
}

impl Apply for Duck {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        let duck = cuewire_engine::Duck::new(Decibels(self.volume_db), self.hold.unwrap_or(1.0));
        let duck = self.attack.map_or(duck, |seconds| duck.attack(seconds));
        engine.duck(&self.duck, self.release.map_or(duck, |seconds| duck.release(seconds)))
    }
}

/// Fades out the reverb and echoes of a bus and those under it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClearTails {
    /// The bus; `master` for all.
    pub clear_tails: String,
}

impl Apply for ClearTails {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.clear_tails(&self.clear_tails)
    }
}

/// Asks for a bus's level.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Meter {
    /// The bus.
    pub meter: String,
}

impl Apply for Meter {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let meter = engine.meter(&self.meter)?;
        caller.reply(json!({
            "meter": self.meter,
            "peak_db": meter.peak,
            "rms_db": meter.rms,
            "faults": meter.faults,
            "gain_reduction_db": meter.gain_reduction,
        }))
    }
}
