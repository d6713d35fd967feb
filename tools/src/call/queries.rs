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

/// Asks for each gain between a post's clip and the output.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gains {
    /// The name of the post.
    pub gains: String,
}

impl Apply for Gains {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let gains = engine.gains(caller.play(&self.gains)?);
        caller.reply(json!({ "gains": gains }))
    }
}

/// Asks where the newest music stands.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MusicPosition {
    /// Asks where the newest music stands.
    pub music_position: Yes,
}

impl Apply for MusicPosition {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        caller.reply(json!({ "music_position": engine.music_position() }))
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
        let music = engine.musical_time();
        let session_time = engine.session_time().seconds();
        caller.reply(json!({ "frame": engine.frame(), "session_time": session_time, "musical_time": music }))
    }
}
