//! The state of a session, as the game can read it.

use cuewire_model::session::PeerId;
use cuewire_model::{Handle, Id};
use serde::Serialize;

/// Where a machine stands.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionPhase {
    /// In no session.
    #[default]
    Offline,
    /// Trying to join for the first time.
    Connecting,
    /// A client in a session.
    Joined,
    /// Trying to join again.
    Reconnecting,
    /// The server.
    Hosting,
}

/// A session as it was at most a tenth of a second ago.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SessionStatus {
    /// Where this machine stands.
    pub phase: SessionPhase,
    /// This machine's id, once it has one.
    pub peer: Option<PeerId>,
    /// Session time, in seconds.
    pub time: Option<f64>,
    /// The estimated error of that time, in seconds.
    pub clock_error: Option<f64>,
    /// How much faster the session's clock runs than this machine's.
    pub clock_skew_ppm: Option<f64>,
    /// On the server: how many seconds ahead a scheduled post is pushed, at least.
    pub lead: Option<f64>,
    /// The machines that this one is connected to: every client, or the server.
    pub peers: Vec<PeerStatus>,
    /// On the server, all networked loops. On a client, those that it owns or is sent.
    pub loops: usize,
    /// Totals since the session began.
    #[serde(flatten)]
    pub counts: SessionCounts,
    /// Signs of a mistake in the set-up.
    pub warnings: Vec<String>,
}

/// One connection.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PeerStatus {
    /// The machine at the other end.
    pub peer: PeerId,
    /// What it calls itself.
    pub name: String,
    /// In seconds.
    pub round_trip: f64,
    /// The share of packets lost, from 0 to 1.
    pub loss: f64,
    /// On the server: that peer's own [`SessionStatus::clock_error`], once it has said.
    pub clock_error: Option<f64>,
    /// With headers, repeats, resends and encryption.
    pub bytes_sent: u64,
    /// With headers, repeats, resends and encryption.
    pub bytes_received: u64,
    /// On the server: how many loops and pending posts it owns.
    pub loops: usize,
}

/// See [`SessionStatus::counts`].
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SessionCounts {
    /// Posts that arrived, without their repeats.
    pub posts_received: u64,
    /// Their payload, without packet headers, repeats, the transport and encryption.
    pub post_bytes_received: u64,
    /// Posts sent on by the server, once for each receiver.
    pub posts_relayed: u64,
    /// Posts that the server rejected.
    pub posts_rejected: u64,
    /// One-shots that came too late to play.
    pub posts_too_old: u64,
    /// One-shots dropped for want of bandwidth or of room in a queue.
    pub posts_dropped: u64,
    /// Posts of events that this bank lacks.
    pub unknown_events: u64,
    /// Stops, values, motions and claims that their sender had no right to.
    pub changes_refused: u64,
    /// Connections that were not admitted.
    pub connections_refused: u64,
    /// Connections ended for a malformed, oversized or forged message.
    pub malformed_messages: u64,
    /// Unreliable messages dropped as forged, damaged or replayed.
    pub messages_discarded: u64,
    /// Connections ended for sending too much.
    pub floods: u64,
    /// Connections ended for not taking what was sent.
    pub slow_peers: u64,
    /// Peers that fell silent, stopped answering or hung up with no goodbye.
    pub peers_lost: u64,
    /// Frames of voice chat sent on by the server, once for each listener.
    pub voice_frames_relayed: u64,
    /// Those that it sent to nobody, since their talker had no right or sent too many.
    pub voice_frames_refused: u64,
    /// Notices dropped because 65,536 were unread.
    pub notices_dropped: u64,
}

/// A networked loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopRecord {
    /// Stops it, given the right.
    pub handle: Handle,
    /// What it plays.
    pub event: Id,
    /// Whose it is.
    pub owner: PeerId,
    /// What it follows.
    pub entity: Option<u32>,
}
