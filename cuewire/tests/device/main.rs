//! Engines that play by themselves, in real time.

#[cfg(all(feature = "device", target_os = "linux"))]
mod leftovers;
#[cfg(all(feature = "device", target_os = "linux"))]
mod on_pulse;
mod paced;
mod panics;
#[cfg(all(feature = "device", target_os = "linux"))]
mod pulse;
#[cfg(all(feature = "device", target_os = "linux"))]
mod speakers;
#[path = "../support/mod.rs"]
pub mod support;
#[cfg(all(feature = "net", target_os = "linux"))]
mod system_calls;
#[cfg(all(feature = "device", target_os = "linux"))]
mod upsets;

use std::thread;
use std::time::{Duration, Instant};

/// Generous, since the machine may be busy.
#[track_caller]
fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
