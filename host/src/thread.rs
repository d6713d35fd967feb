//! Starting threads and waiting for them.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, Sender};
use cuewire_error::{Error, Result};

use crate::pin::pin_library;

/// A thread that is stuck in a driver or on a disk for longer than this is left to end by itself.
const CLOSING_TIME: Duration = Duration::from_millis(700);

/// Starts a named thread.
pub fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<JoinHandle<T>> {
    let spawned = thread::Builder::new().name(name.into()).spawn(work);
    spawned.map_err(|cause| Error::setup(format_args!("cannot start a thread: {cause}")))
}

/// Threads that are joined when this is dropped, so that their library can be unloaded. Tell them to end first.
pub struct Threads<T = ()>(Vec<JoinHandle<T>>);

impl<T> Default for Threads<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Threads<T> {
    /// Adds a thread.
    pub fn push(&mut self, thread: JoinHandle<T>) {
        self.0.push(thread);
    }

    /// Wakes those that are parked.
    pub fn wake(&self) {
        self.0.iter().for_each(|thread| thread.thread().unpark());
    }

    /// Joins those that have ended, and gives their results. A panic has been printed, and gives none.
    pub fn join_finished(&mut self) -> Vec<T> {
        self.0.extract_if(.., |thread| thread.is_finished()).filter_map(|thread| thread.join().ok()).collect()
    }

    /// Waits for them all. For one that hangs, the library stays in memory.
    pub fn join(&mut self) -> Vec<T> {
        self.wake();
        // The game's own code may run on one of them, and drop the engine there.
        let is_running =
            |other: &JoinHandle<T>| !other.is_finished() && other.thread().id() != thread::current().id();
        wait_until(CLOSING_TIME, || !self.0.iter().any(is_running));
        let results = self.join_finished();
        for left in self.0.drain(..) {
            tracing::warn!("{} is left to end by itself", left.thread().name().unwrap_or("a thread"));
            pin_library();
        }
        results
    }
}

impl<T> Drop for Threads<T> {
    fn drop(&mut self) {
        self.join();
    }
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

/// Tells whether it came true in time. Most waits are short, so it looks oftenest at first.
pub fn wait_until(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !condition() {
        let waited = began.elapsed();
        if waited >= patience {
            return false;
        }
        thread::sleep((waited / 16).clamp(Duration::from_micros(200), Duration::from_millis(2)));
    }
    true
}
