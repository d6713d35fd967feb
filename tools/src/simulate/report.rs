//! What a simulation found: the contents of `report.json`.

use std::collections::BTreeMap;

use cuewire_engine::Overflow;
use cuewire_model::notice::{Origin, Reason};
use serde::Serialize;
use serde_json::Value as Json;

/// Who heard what. Times are scene time, in seconds.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub format: u32,
    /// The scene's length.
    pub seconds: f64,
    /// The scene's seed.
    pub seed: u64,
    /// By name.
    pub peers: BTreeMap<String, PeerReport>,
    /// In the order in which they were made.
    pub posts: Vec<PostReport>,
    /// What the server's game was told of the session.
    pub server_notices: Vec<Json>,
    /// The answers to cues that ask something.
    pub answers: Vec<Answer>,
}

/// One peer's part in a simulation.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PeerReport {
    /// The rate of its recording.
    pub rate_hz: u32,
    /// When it was in the session, as from and until.
    pub connected: Vec<[f64; 2]>,
    /// The posts that reached it.
    pub posts_received: u64,
    /// Their payload, without batch headers, repeats, ENet or encryption.
    pub post_bytes_received: u64,
    /// All the UDP payload that it sent.
    pub wire_bytes_up: u64,
    /// All the UDP payload that was sent to it.
    pub wire_bytes_down: u64,
    /// Its link's datagrams, both ways.
    pub datagrams: u64,
    /// Those that the link lost.
    pub datagrams_lost: u64,
    /// How its engine followed session time.
    pub clock: ClockReport,
    /// What its game was told of the session.
    pub notices: Vec<Json>,
    /// The music that it played, segment by segment.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub music: Vec<SegmentReport>,
    /// The limits that its engine ran into.
    pub overflows: Vec<Overflow>,
}

/// One pass of a segment on one peer.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SegmentReport {
    /// The music's event.
    pub event: String,
    /// The segment's name; empty for silence.
    pub segment: String,
    /// When it took over the beat at the speaker.
    pub from: f64,
    /// When it gave it up.
    pub until: f64,
    /// The value that a transition at `from` led to.
    pub transition: Option<String>,
}

/// How an engine followed session time, from when it first knew it.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClockReport {
    /// When it first knew it.
    pub synced: Option<f64>,
    /// How far ahead of the server it was playing at the end.
    pub error_ms: Option<f64>,
    /// The most that it changed its rate by, either way.
    pub largest_trim_ppm: f64,
    /// When it jumped, where it could not steer.
    pub jumps: Vec<f64>,
}

/// One post, and what came of it on each peer.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PostReport {
    /// When it was posted.
    pub at: f64,
    /// A peer, or `"server"`.
    pub by: String,
    /// Its event.
    pub event: String,
    /// Its place among the scene's cues, from 0; none if it was posted through the API.
    pub cue: Option<usize>,
    /// Its cue's `name`.
    pub name: Option<String>,
    /// By name.
    pub peers: BTreeMap<String, Hearing>,
}

/// One post on one peer. Either `heard` or `why_not` is there.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hearing {
    /// When it first left the speaker.
    pub heard: Option<f64>,
    /// The same, as a frame of the peer's recording.
    pub frame: Option<u64>,
    /// Each stretch in which it was audible, as from and until.
    pub spans: Vec<[f64; 2]>,
    /// How it first came to the peer.
    pub origin: Option<Origin>,
    /// Why it was never heard.
    pub why_not: Option<WhyNot>,
    /// The server's words, if it rejected the post.
    pub rejection: Option<String>,
}

/// Why a peer did not hear a post.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WhyNot {
    /// It was a local post of another machine, or for other peers or another group.
    NotAddressed,
    /// The poster was not in the session.
    PosterNotJoined,
    /// The peer was not in the session.
    NotJoined,
    /// The peer was not ready in the post's scene.
    NotInScene,
    /// Its emitter was hidden from the peer.
    Hidden,
    /// The peer's listener was out of range, so the server did not send it.
    Culled,
    /// The peer's bandwidth budget had no room for it.
    OverBudget,
    /// It was sent and did not arrive.
    Lost,
    /// It arrived too long after it was made.
    TooOld,
    /// Its emitter never appeared on the peer, and it had no position of its own.
    NoPosition,
    /// The server took it as one with an earlier post that has the same key.
    Duplicate,
    /// The scene ended while it was on its way or waiting for its moment.
    SceneEnded,
    /// The peer's engine, or the server, had this reason.
    #[serde(untagged)]
    Engine(Reason),
}

impl std::fmt::Display for WhyNot {
    /// Its name in `report.json`, with spaces.
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = serde_json::to_value(self).unwrap_or_default();
        out.pad(&name.as_str().unwrap_or_default().replace('_', " "))
    }
}

/// The answer to a cue that asks something.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// When it was asked.
    pub at: f64,
    /// Its place among the scene's cues, from 0.
    pub cue: usize,
    /// The answer.
    pub answer: Json,
}

impl Report {
    /// The newest post whose cue has this `name`.
    pub fn post(&self, name: &str) -> Option<&PostReport> {
        self.posts.iter().rfind(|post| post.name.as_deref() == Some(name))
    }
}
