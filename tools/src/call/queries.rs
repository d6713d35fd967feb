//! Calls that only ask.

use cuewire_engine::Engine;
use cuewire_error::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Apply, Caller, Yes};

/// Asks for counts, load and recent posts.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    /// Asks for counts, load and recent posts.
    pub status: Yes,
}

impl Apply for Status {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        caller.reply(engine.status())
    }
}

/// Asks how far a post has got.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Playhead {
    /// The name of the post.
    pub playhead: String,
}

impl Apply for Playhead {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let seconds = engine.playhead(caller.play(&self.playhead)?);
        caller.reply(json!({ "playhead": seconds }))
    }
}

/// Asks for the frame, the session time and the place in the music.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Time {
    /// Asks for the frame, the session time and the place in the music.
    pub time: Yes,
}

impl Apply for Time {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let music = engine.musical_time().map(|place| {
            json!({ "bar": place.bar, "beat": place.beat, "tempo": place.bpm, "beats_per_bar": place.beats_per_bar })
        });
        let session_time = engine.session_time().seconds();
        caller.reply(json!({ "frame": engine.frame(), "session_time": session_time, "musical_time": music }))
    }
}
