//! A scene's `peers` and `incidents`.

use schemars::JsonSchema;
use serde::Deserialize;

/// A machine in a simulated session.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScenePeer {
    /// What cues call it, and the name of its WAV file.
    pub name: String,
    /// When it starts to connect.
    #[serde(default)]
    #[schemars(range(min = 0, max = 1e7))]
    pub join: f64,
    /// When it leaves. A `join` cue can bring it back.
    #[schemars(range(min = 0, max = 1e7))]
    pub leave: Option<f64>,
    /// It is the server too, in place of the dedicated one, and `by = "server"` means it.
    #[serde(default)]
    pub host: bool,
    /// Its connection to the server; "lan" by default.
    pub link: Option<SceneLink>,
    /// Its sound device runs this much fast.
    #[serde(default)]
    #[schemars(range(min = -10_000, max = 10_000))]
    pub drift_ppm: f64,
    /// Its device's output latency, which the device reports.
    #[serde(default)]
    #[schemars(range(min = 0, max = 10_000))]
    pub latency_ms: f64,
    /// Where its listener starts.
    pub listener: Option<[f32; 3]>,
    /// Its frames a second; the scene's by default.
    #[schemars(range(min = 8_000, max = 384_000))]
    pub rate: Option<u32>,
    /// The frames that its device asks for at a time.
    #[serde(default = "default_block_frames")]
    #[schemars(range(min = 1, max = 16_384))]
    pub block_frames: u32,
    /// Further output latency, which the device does not report.
    #[serde(default)]
    #[schemars(range(min = 0, max = 10_000))]
    pub unreported_latency_ms: f64,
    /// The mean lateness of its callbacks' time stamps, which is exponential.
    #[serde(default = "default_callback_jitter_ms")]
    #[schemars(range(min = 0, max = 100))]
    pub callback_jitter_ms: f64,
    /// Its host clock runs this much fast; by default a draw within 100 either way.
    #[schemars(range(min = -1_000, max = 1_000))]
    pub clock_ppm: Option<f64>,
    /// A bank file of its own, in place of the scene's.
    pub bank: Option<String>,
}

fn default_block_frames() -> u32 {
    128
}

fn default_callback_jitter_ms() -> f64 {
    0.1
}

/// Something that happens to a machine in a simulated session. `render` ignores it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Incident {
    /// Seconds into the scene.
    #[schemars(range(min = 0, max = 1e7))]
    pub at: f64,
    /// A peer, or "server".
    pub peer: String,
    /// Its route to the server becomes this one.
    pub link: Option<SceneLink>,
    /// Every packet to or from it is lost, for this many seconds.
    #[schemars(range(min = 0, max = 1e7))]
    pub partition: Option<f64>,
    /// Its device plays this much silence, and then goes on where it was.
    #[schemars(range(min = 0, max = 60_000))]
    pub xrun_ms: Option<f64>,
    /// The whole machine and its host clock stop, for this many seconds.
    #[schemars(range(min = 0, max = 1e7))]
    pub suspend: Option<f64>,
    /// Its game makes no call for this many seconds, and then makes those that it owes.
    #[schemars(range(min = 0, max = 1e7))]
    pub stall: Option<f64>,
}

/// A link by name or by its figures.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum SceneLink {
    /// One of the stock links.
    Named(LinkName),
    /// Any other.
    Figures(LinkFigures),
}

/// The stock links.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkName {
    /// A wired local network.
    Lan,
    /// A wireless one.
    Wifi,
    /// The Internet.
    Wan,
    /// The Internet on a bad day.
    Bad,
}

/// A link's delays and loss.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LinkFigures {
    /// The least delay towards the server.
    #[schemars(range(min = 0, max = 60_000))]
    pub up_ms: f64,
    /// The least delay from it.
    #[schemars(range(min = 0, max = 60_000))]
    pub down_ms: f64,
    /// The mean of the further delay, which is exponential.
    #[schemars(range(min = 0, max = 60_000))]
    pub jitter_ms: f64,
    /// The share of packets lost.
    #[schemars(range(min = 0, max = 1))]
    pub loss: f64,
    /// The share of packets that arrive twice.
    #[schemars(range(min = 0, max = 1))]
    pub duplicate: f64,
    /// The share of packets held back by 50 to 150 ms, so that later ones overtake them.
    #[schemars(range(min = 0, max = 1))]
    pub reorder: f64,
}
