//! Finds the ENet commands that bring no message, such as pings, beyond those that a connection has a use for.

use cuewire_dsp::HostTime;

use super::route::Counts;

/// Commands that need no reason: at once, and each second. A full window of messages may wait for one that was lost.
const FREE: (f64, f64) = (4096.0, 100.0);
/// The most that traffic can save up.
const MOST_SAVED: f64 = 65_536.0;
/// How often a reliable message may come, with its resends.
const TRIES: f64 = 8.0;
/// A message goes in fragments of at least this many bytes.
const FRAGMENT_BYTES: usize = 512;
/// Reported at a time, which bounds the queue of events.
const MOST_REPORTED: f64 = 4096.0;

#[derive(Default)]
pub(super) struct Overhead {
    /// Below 0 if it has saved some up.
    used: f64,
    settled: Option<(HostTime, Counts)>,
}

impl Overhead {
    pub fn count_message(&mut self, bytes: usize, is_reliable: bool) {
        self.used -= if is_reliable { TRIES * (1 + bytes / FRAGMENT_BYTES) as f64 } else { 1.0 };
    }

    /// How many commands too many have come since it was last asked.
    pub fn take_excess(&mut self, counts: Counts, now: HostTime) -> usize {
        let (then, before) = self.settled.replace((now, counts)).unwrap_or((now, Counts::default()));
        // The network may double an acknowledgement.
        let awaited = 2 * (counts.reliable_commands_sent - before.reliable_commands_sent);
        self.used += (counts.commands_received - before.commands_received) as f64 - awaited as f64;
        self.used -= (now.seconds_since(then) * FREE.1).min(self.used).max(0.0);
        let excess = (self.used - FREE.0).clamp(0.0, MOST_REPORTED).floor();
        self.used = (self.used - excess).max(-MOST_SAVED);
        excess as usize
    }
}
