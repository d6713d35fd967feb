//! Whether a relay is well, takes new players, or has served its match.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use cuewire::SessionStatus;

/// A session whose time has stood still for this long is stuck.
const STUCK: Duration = Duration::from_secs(5);

/// What the relay's threads share.
#[derive(Default)]
pub struct Vitals {
    is_draining: AtomicBool,
    /// The session's time, and when that was first seen.
    pulse: Mutex<Option<(f64, Instant)>>,
}

impl Vitals {
    pub fn is_alive(&self, status: &SessionStatus) -> bool {
        self.still_for(status) < STUCK
    }

    /// The session's own thread moves its time on. This is how long it has been seen not to.
    pub fn still_for(&self, status: &SessionStatus) -> Duration {
        let (mut pulse, time) =
            (self.pulse.lock().unwrap_or_else(PoisonError::into_inner), status.time.unwrap_or(0.0));
        pulse.take_if(|pulse| pulse.0 != time);
        pulse.get_or_insert_with(|| (time, Instant::now())).1.elapsed()
    }

    pub fn is_draining(&self) -> bool {
        self.is_draining.load(Relaxed)
    }
}

/// When a relay ends.
#[derive(clap::Args)]
pub struct Lifetime {
    /// On SIGTERM or SIGINT, refuse new players and let the match go on for up to this long
    #[arg(long, value_name = "SECONDS", value_parser = crate::seconds::duration(0.0..=604_800.0))]
    drain: Option<Duration>,
    /// End once players have come, and none has been here for this long
    #[arg(long, value_name = "SECONDS", value_parser = crate::seconds::duration(0.0..=604_800.0))]
    exit_when_empty: Option<Duration>,
    #[arg(skip)]
    asked_to_end: Option<Instant>,
    #[arg(skip)]
    last_peer: Option<Instant>,
}

impl Lifetime {
    /// Follows the signal and the players.
    pub fn is_over(&mut self, is_signalled: bool, has_peers: bool, vitals: &Vitals) -> bool {
        self.last_peer = has_peers.then(Instant::now).or(self.last_peer);
        let is_deserted = |time| !has_peers && self.last_peer.is_some_and(|last| last.elapsed() >= time);
        if !is_signalled {
            return self.exit_when_empty.is_some_and(is_deserted);
        }
        vitals.is_draining.store(true, Relaxed);
        self.last_peer.is_none()
            || is_deserted(self.exit_when_empty.unwrap_or_default())
            || self.asked_to_end.get_or_insert_with(Instant::now).elapsed() >= self.drain.unwrap_or_default()
    }
}
