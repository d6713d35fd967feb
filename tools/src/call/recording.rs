//! The call that ends a recording.

use cuewire_engine::Engine;
use cuewire_error::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Apply, Caller, Yes};

/// Ends the recording, if there is one. The engine plays on.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FinishRecording {
    /// Ends the recording, if there is one.
    pub finish_recording: Yes,
}

impl Apply for FinishRecording {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.finish_recording()
    }
}
