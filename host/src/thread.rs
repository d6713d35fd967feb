//! Starting threads and waiting for them.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, Sender};
use cuewire_error::{Error, Result};

/// Starts a named thread.
pub fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>> {
    let spawned = thread::Builder::new().name(name.into()).spawn(work);
    spawned.map_err(|cause| Error::setup(format_args!("cannot start a thread: {cause}")))
}

/// A thread that does its work at an interval, and is joined when this is dropped.
pub struct Periodic(Option<(Sender<()>, JoinHandle<()>)>);

impl Periodic {
    /// It also ends when `work` returns false.
    pub fn start(
        name: &str,
        interval: Duration,
        mut work: impl FnMut() -> bool + Send + 'static,
    ) -> Result<Self> {
        let (alive, ended) = crossbeam_channel::bounded(0);
        let run = move || while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) && work() {};
        Ok(Self(Some((alive, spawn(name, run)?))))
    }
}

impl Drop for Periodic {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            // If it panicked, that has been printed, and there is nothing left to undo.
            let _ = thread.join();
        }
    }
}

/// Tells whether it came true in time.
pub fn wait_until(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + patience;
    while !condition() {
        if Instant::now() >= deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}
