//! Everything that an engine allocates is sized here, at start-up.

use serde::{Deserialize, Serialize};

/// The sizes of an engine's pools and queues, each with what happens when it is full.
///
/// Start from [`Capacities::default`] or [`Capacities::for_voices`] and change fields.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Capacities {
    /// Clips audible at once. Beyond it the least important plays go virtual, or end if their event says so.
    pub voices: u32,
    /// Plays alive at once: audible, virtual, paused or scheduled. Beyond it the least important is stolen,
    /// or the new one is refused.
    pub plays: u32,
    /// Clips and containers in use by all plays together. Beyond it a new play is refused, and a running one
    /// skips the step that does not fit.
    pub nodes: u32,
    /// Emitters alive at once. Commands for a further one are dropped and counted, and its posts are refused.
    pub emitters: u32,
    /// Commands in each queue to the audio thread. Beyond it posts are refused; stops, and the newest of each
    /// value, wait on the sender's side and arrive later.
    pub commands: u32,
    /// Commands waiting for a later frame. Beyond it posts are refused and other commands take effect at once.
    pub scheduled: u32,
    /// Unread notices. Beyond it new ones are dropped and counted.
    pub notices: u32,
    /// Buses, the master included. A bank with more is refused.
    pub buses: u32,
    /// Global parameters and switches that have been set, of each kind. Further ones are dropped and counted.
    pub values: u32,
    /// Streamed clips audible at once. Further ones are silent, and counted as underruns.
    pub streams: u32,
    /// Live sources open at once. A further one is refused.
    pub live_sources: u32,
    /// Rooms, and also portals. Further ones are refused.
    pub rooms: u32,
    /// Commands in ticks that are not confirmed, and also such ticks. Beyond it the oldest tick is confirmed.
    pub history: u32,
    /// Emitters with several positions. A further one is refused.
    pub position_sets: u32,
}

impl Capacities {
    /// Room for `voices` audible clips, with the other pools in proportion.
    pub fn for_voices(voices: u32) -> Self {
        let plays = voices.saturating_mul(4).max(2048);
        Self {
            voices,
            plays,
            nodes: plays.saturating_mul(4),
            emitters: plays,
            commands: plays.saturating_mul(2),
            scheduled: plays,
            notices: plays.saturating_mul(4),
            buses: 128,
            values: 1024,
            streams: 96,
            live_sources: 64,
            rooms: 256,
            history: 8192,
            position_sets: 64,
        }
    }
}

impl Default for Capacities {
    fn default() -> Self {
        Self::for_voices(256)
    }
}
