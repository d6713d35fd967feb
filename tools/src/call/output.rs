//! Calls for the output.

use cuewire_engine::Engine;
use cuewire_error::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Apply, Caller, Yes};

/// Asks what the engine is playing on.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Output {
    /// Asks what the engine is playing on.
    pub output: Yes,
}

impl Apply for Output {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        caller.reply(json!({ "output": engine.output() }))
    }
}

/// Lets go of the sound device. The engine keeps time in silence.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuspendOutput {
    /// Lets go of the sound device. The engine keeps time in silence.
    pub suspend_output: Yes,
}

impl Apply for SuspendOutput {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.suspend_output();
        Ok(())
    }
}

/// Opens the sound device again.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResumeOutput {
    /// Opens the sound device again.
    pub resume_output: Yes,
}

impl Apply for ResumeOutput {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.resume_output();
        Ok(())
    }
}
