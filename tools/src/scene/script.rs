//! A scene file's keys.

use schemars::JsonSchema;
use serde::Deserialize;

use super::peer::{Incident, ScenePeer};
use crate::CapacityChoices;
use crate::call::Cue;

/// A Cuewire scene: a timed script of calls, for `cuewire render` and `cuewire simulate`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Cuewire scene")]
pub struct Script {
    /// The version of the format.
    #[schemars(range(min = 1, max = 1))]
    pub format: Option<u32>,
    /// The bank file.
    pub bank: String,
    /// How long the scene is.
    #[schemars(range(min = 0, max = 1e7))]
    pub seconds: f64,
    /// Frames a second.
    #[serde(default = "number::<48_000>")]
    #[schemars(range(min = 8_000, max = 384_000))]
    pub rate: u32,
    /// Mono, stereo, quad, 5.1 or 7.1.
    #[serde(default = "number::<2>")]
    #[schemars(extend("enum" = [1, 2, 4, 6, 8]))]
    pub channels: u32,
    /// In place of `channels`.
    pub layout: Option<NamedLayout>,
    /// A SOFA file, in place of the built-in head.
    pub head: Option<String>,
    /// Decides every random draw.
    #[serde(default)]
    pub seed: u64,
    /// How many clips may be audible at once.
    #[serde(default = "number::<256>")]
    #[schemars(range(min = 1, max = 32_768))]
    pub voices: u32,
    /// The sizes of the engine's pools and queues, on every machine.
    #[serde(default)]
    pub capacities: CapacityChoices,
    /// Every engine keeps this many of its last seconds for kill-cams; by default, what the scene's own need.
    #[schemars(range(min = 0, max = 120))]
    pub kill_cam_window: Option<f64>,
    /// The voice chat that a machine hears is in its kill-cams too.
    #[serde(default)]
    pub record_voice_chat: bool,
    /// The server sends 3D sounds only to peers within their range.
    #[serde(default)]
    pub culling: bool,
    /// The machines that `simulate` runs beside the server.
    #[serde(default)]
    pub peers: Vec<ScenePeer>,
    /// What happens to those machines and their links.
    #[serde(default)]
    pub incidents: Vec<Incident>,
    /// The calls. Those of one moment are made in the order of the file.
    #[serde(default)]
    pub cues: Vec<Cue>,
    /// Paths for emitters and listeners, in place of a cue for every game frame.
    #[serde(default)]
    pub(super) moves: Vec<super::moves::Move>,
    /// Where in `cues` each move's own begin.
    #[serde(skip)]
    pub(super) move_starts: Vec<usize>,
}

/// A layout that its number of channels does not name.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NamedLayout {
    /// Two channels for headphones.
    Binaural,
}

fn number<const N: u32>() -> u32 {
    N
}
