//! A scene's `peers`.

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
}
