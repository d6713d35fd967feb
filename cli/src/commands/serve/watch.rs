//! Reloads the bank when its files change.

use std::io;
use std::thread::{self, sleep};
use std::time::Duration;

use cuewire::Engine;

use crate::interrupt::Interrupt;

/// Between looks, and also the time that an editor is given to finish saving.
const INTERVAL: Duration = Duration::from_millis(200);
/// What mends a broken bank may be a file that it does not have yet, so it is tried whole, and less often.
const RETRY: Duration = Duration::from_millis(800);

/// The thread is not joined, so that a long load does not delay the end.
pub fn start(engine: Engine, interrupt: Interrupt) -> io::Result<()> {
    let watch = move || {
        let mut reported = None;
        while !interrupt.is_raised() {
            sleep(if reported.is_some() { RETRY } else { INTERVAL });
            if !engine.bank().is_stale() {
                reported = None;
                continue;
            }
            sleep(INTERVAL);
            // The engine's own reload keeps its place among clients' loads, and sends the notices.
            // It is asked only for news, so that one broken edit is reported once.
            let outcome = Some(engine.bank().reloaded().map(|bank| bank.compiled().content_hash).map_err(|error| error.to_string()));
            if outcome != reported && engine.reload_banks().is_ok() {
                reported = outcome;
            }
        }
    };
    thread::Builder::new().name("cuewire-watch".into()).spawn(watch).map(drop)
}
