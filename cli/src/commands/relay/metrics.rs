//! A session's status in Prometheus's text format. No name of a peer is in it, so its size is fixed.

use std::time::Duration;

use cuewire::{PeerStatus, SessionStatus};

pub fn text(status: &SessionStatus, uptime: Duration, is_draining: bool) -> String {
    let worst = |of: fn(&PeerStatus) -> f64| status.peers.iter().map(of).fold(0.0, f64::max);
    let gauges = [
        ("peers", status.peers.len() as f64, "Clients that are connected."),
        ("loops", status.loops as f64, "Networked loops."),
        ("draining", is_draining.into(), "1 while it refuses new players."),
        ("uptime_seconds", uptime.as_secs_f64(), "Since it began to listen."),
        ("lead_seconds", status.lead.unwrap_or(0.0), "How far ahead a scheduled post is pushed."),
        ("worst_round_trip_seconds", worst(|peer| peer.round_trip), "The longest round trip to a client."),
        (
            "worst_loss_ratio",
            worst(|peer| peer.loss),
            "The greatest share of a client's packets that is lost.",
        ),
    ];
    let counts = status.counts;
    let counters = [
        ("posts_received", counts.posts_received, "Posts that arrived, without their repeats."),
        ("post_received_bytes", counts.post_bytes_received, "The payload of those posts."),
        ("posts_relayed", counts.posts_relayed, "Posts sent on, once for each receiver."),
        ("posts_rejected", counts.posts_rejected, "Posts that were rejected."),
        ("posts_too_old", counts.posts_too_old, "One-shots that came too late to play."),
        ("posts_dropped", counts.posts_dropped, "One-shots dropped for want of bandwidth or room."),
        (
            "voice_frames_relayed",
            counts.voice_frames_relayed,
            "Frames of voice chat sent on, once for each listener.",
        ),
        (
            "voice_frames_refused",
            counts.voice_frames_refused,
            "Frames of voice chat that their talker had no right to.",
        ),
        ("unknown_events", counts.unknown_events, "Posts of events that the bank lacks."),
        ("changes_refused", counts.changes_refused, "Changes that their sender had no right to."),
        ("connections_refused", counts.connections_refused, "Connections that were not admitted."),
        ("malformed_messages", counts.malformed_messages, "Connections ended for a bad message."),
        ("messages_discarded", counts.messages_discarded, "Messages dropped as forged, damaged or replayed."),
        ("floods", counts.floods, "Connections ended for sending too much."),
        ("slow_peers", counts.slow_peers, "Connections ended for not taking what was sent."),
        ("peers_lost", counts.peers_lost, "Clients that went with no goodbye."),
    ];
    let metric = |name: &str, kind: &str, value: f64, help: &str| {
        format!("# HELP cuewire_{name} {help}\n# TYPE cuewire_{name} {kind}\ncuewire_{name} {value}\n")
    };
    let counters =
        counters.map(|(name, count, help)| metric(&format!("{name}_total"), "counter", count as f64, help));
    gauges.map(|(name, value, help)| metric(name, "gauge", value, help)).concat() + &counters.concat()
}
