//! Calls for games that resimulate ticks.

use cuewire_engine::Engine;
use cuewire_error::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Apply, Caller, Yes};

/// Begins a tick in which nothing else happens.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BeginTick {
    /// The tick.
    pub begin_tick: u64,
}

impl Apply for BeginTick {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.tick(self.begin_tick).map(drop)
    }
}

/// Goes back to the start of a tick. The cues that follow, each with its `tick`, are the resimulation.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RollBack {
    /// The first tick to be resimulated.
    pub roll_back: u64,
}

impl Apply for RollBack {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.roll_back(self.roll_back)
    }
}

/// Ends a rollback, and puts right what came out differently.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EndRollback {
    /// Always true.
    pub end_rollback: Yes,
}

impl Apply for EndRollback {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.end_rollback()
    }
}

/// Says that a tick and those before it will not be rolled back.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConfirmTick {
    /// The last of them.
    pub confirm_tick: u64,
}

impl Apply for ConfirmTick {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.confirm_tick(self.confirm_tick)
    }
}

/// Confirms every tick, so that a new match can count from any number.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgetTicks {
    /// Always true.
    pub forget_ticks: Yes,
}

impl Apply for ForgetTicks {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.forget_ticks()
    }
}

/// Sets how far a rollback may move a sound that then plays on untouched.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RollbackTolerance {
    /// In ticks; 2 until it is set.
    #[schemars(range(max = 600))]
    pub rollback_tolerance: u32,
}

impl Apply for RollbackTolerance {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_rollback_tolerance(self.rollback_tolerance)
    }
}
