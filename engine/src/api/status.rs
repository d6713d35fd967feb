//! What an engine is doing, for a debug overlay or a health check.

use cuewire_audio_core::Limit;
use cuewire_dsp::Frame;
use serde::Serialize;

use super::{Overflow, PlayGains, Shared, overflow};
use crate::RecentPost;

/// An engine's counts at one moment; see [`Engine::status`](crate::Engine::status).
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The next frame to be mixed.
    pub frame: Frame,
    /// The instruction set that it mixes with.
    pub simd: &'static str,
    /// Posts that are alive: audible, virtual, paused or scheduled.
    pub plays: u32,
    /// Clips that are being mixed.
    pub voices: u32,
    /// Plays that keep their time without a voice.
    pub virtual_plays: u32,
    /// Posts and other commands that wait for their moment.
    pub scheduled: u32,
    /// Emitters that have been used and not destroyed.
    pub emitters: u32,
    /// Clips and containers that plays are using.
    pub nodes: u32,
    /// The share of real time that rendering has lately taken; at 1 the sound breaks up. Always 0 offline.
    pub load: f32,
    /// Values, emitters, steps of containers and corrections that were dropped because a [capacity](crate::Capacities) was reached.
    pub dropped_values: u64,
    /// Times that a bus was silenced for 128 frames because its signal was not finite.
    pub bus_faults: u64,
    /// Posts that failed with [`Error::Full`](crate::Error::Full).
    pub overflowed_posts: u64,
    /// Notices that were dropped because too many were unread.
    pub dropped_notices: u64,
    /// Times that a streamed clip was silent for 128 frames because its data came late, or too many played.
    pub stream_underruns: u64,
    /// Each limit that it has run into since it started. These are logged as warnings too.
    pub overflows: Vec<Overflow>,
    /// The last 64 posts to start or be refused, oldest first.
    pub recent_posts: Vec<RecentPost>,
    /// The [gains](crate::Engine::gains) of up to 32 plays: this machine's newest, and then the network's.
    pub gains: Vec<PlayGains>,
}

impl Status {
    pub(super) fn of(shared: &Shared) -> Self {
        let mut control = shared.control();
        control.catch_up();
        let overflows = overflow::count(shared, &mut control);
        let dropped = [Limit::Values, Limit::LocalValues, Limit::Emitters, Limit::Nodes, Limit::CatchUps];
        let status = Self {
            overflows: Overflow::list(&overflows),
            frame: control.audio().frame().unwrap_or_default(),
            simd: shared.setup.simd.name(),
            overflowed_posts: control.audio().overflowed_posts(),
            dropped_notices: control.inbox().dropped(),
            stream_underruns: shared.streaming.as_ref().map_or(0, |streaming| streaming.underruns()),
            recent_posts: control.inbox().recent().cloned().collect(),
            ..Self::default()
        };
        let Some(audio) = &shared.status else { return status };
        let counts = audio.counts();
        Self {
            plays: counts.plays,
            voices: counts.voices,
            virtual_plays: counts.virtual_plays,
            scheduled: counts.scheduled,
            emitters: counts.emitters,
            nodes: counts.nodes,
            load: audio.load(),
            dropped_values: dropped.map(|limit| overflows.get(limit)).iter().sum::<u64>()
                + control.audio().dropped_commands(),
            bus_faults: audio.meters.faults(),
            dropped_notices: status.dropped_notices + audio.lost_notices(),
            ..status
        }
    }
}
