//! What must go on when the game makes no call: sending the backlog, reading notices and freeing memory.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender};

use super::{Notice, Shared};
use crate::record::Recorder;
use crate::{Error, Result};

const INTERVAL: Duration = Duration::from_millis(10);

impl Shared {
    /// One round. A live engine has a thread for this; an offline one does it as it renders.
    pub(crate) fn keep_house(&self) {
        self.control().catch_up();
        while let Some(message) = self.streaming.as_ref().and_then(|streaming| streaming.next_fault()) {
            tracing::warn!("{message}");
            self.control().inbox.push_important(Notice::StreamFailed { message });
        }
        if let Some(message) = self.recorder.as_ref().and_then(Recorder::keep_house) {
            tracing::warn!("{message}");
            self.control().inbox.push_important(Notice::RecordingFailed { message });
        }
        // A load in progress holds the lock, and collects when it is done.
        if let Ok(mut installer) = self.installer.try_lock() {
            installer.collect();
        }
    }
}

/// The thread, which ends when this is dropped.
pub(super) struct Housekeeper(Option<(Sender<()>, JoinHandle<()>)>);

impl Housekeeper {
    pub fn start(shared: Arc<Shared>) -> Result<Self> {
        let (alive, ended) = crossbeam_channel::bounded(0);
        let work = move || {
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                shared.keep_house();
            }
        };
        Ok(Self(Some((alive, spawn("cuewire-house", work)?))))
    }
}

impl Drop for Housekeeper {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            // If it panicked, that has been printed, and there is nothing left to undo.
            let _ = thread.join();
        }
    }
}

pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let spawned = thread::Builder::new().name(name.into()).spawn(work);
    spawned.map_err(|cause| Error::setup(format_args!("cannot start a thread: {cause}")))
}
