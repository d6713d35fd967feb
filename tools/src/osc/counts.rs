//! What the server has refused, for `/clients` and for the log.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cuewire_assets::Printable;
use serde::Serialize;

/// At most this many errors are logged in a row, and one a second after that.
const LOGGED_IN_A_BURST: u32 = 10;
const LOGGED_CHARS: usize = 400;

/// Since the server started. Any of its threads adds to them.
#[derive(Default, Serialize)]
pub(super) struct Counts {
    pub connections_refused: Count,
    pub oversized_packets: Count,
    pub unfinished_packets: Count,
    pub malformed_packets: Count,
    pub commands_refused: Count,
    pub messages_dropped: Count,
}

#[derive(Default, Serialize)]
pub(super) struct Count(AtomicU64);

impl Count {
    pub fn add(&self, more: usize) {
        self.0.fetch_add(more as u64, Relaxed);
    }
}

/// A sender may not read its errors, so they are also logged.
pub(super) struct Log {
    /// Each logged error moves it a second on.
    quiet_until: Instant,
    left_out: u64,
}

impl Log {
    pub fn new() -> Self {
        Self { quiet_until: Instant::now(), left_out: 0 }
    }

    pub fn write(&mut self, address: &str, cause: &str) {
        let (now, second) = (Instant::now(), Duration::from_secs(1));
        if self.quiet_until >= now + LOGGED_IN_A_BURST * second {
            self.left_out += 1;
            return;
        }
        self.quiet_until = self.quiet_until.max(now) + second;
        let about = if address.is_empty() { "a packet" } else { address };
        let cause: String = cause.chars().take(LOGGED_CHARS).collect();
        let others = match std::mem::take(&mut self.left_out) {
            0 => String::new(),
            count => format!(" (after {count} errors that were not logged)"),
        };
        tracing::warn!("OSC: {}: {}{others}", Printable(about), Printable(&cause));
    }
}
