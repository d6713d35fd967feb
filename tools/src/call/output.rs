//! Calls for the output. With no host there is none.

#![cfg_attr(not(feature = "host"), allow(unused_variables))]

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
        #[cfg(feature = "host")]
        let output = engine.output();
        #[cfg(not(feature = "host"))]
        let output = ();
        caller.reply(json!({ "output": output }))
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
        #[cfg(feature = "host")]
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
        #[cfg(feature = "host")]
        engine.resume_output();
        Ok(())
    }
}
