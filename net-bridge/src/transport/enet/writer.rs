//! A thread that sends a busy server's datagrams, which takes over a third of the work off the session's own.

use std::net::UdpSocket;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use super::syscalls::Outgoing;

/// Batches that may wait. Beyond it the session's thread waits, as it would for its own system calls.
const BACKLOG: usize = 64;

/// Dropping it sends what waits, and ends the thread.
pub(super) struct Writer {
    running: Option<(SyncSender<Outgoing>, JoinHandle<()>)>,
    emptied: Receiver<Outgoing>,
}

impl Writer {
    /// None if the process has one core, or the system no thread to spare.
    pub fn start(socket: &UdpSocket) -> Option<Self> {
        thread::available_parallelism().ok().filter(|cores| cores.get() > 1)?;
        let (socket, (full, batches)) = (socket.try_clone().ok()?, mpsc::sync_channel::<Outgoing>(BACKLOG));
        let (used, emptied) = mpsc::sync_channel(BACKLOG);
        let work = move || {
            for mut batch in batches {
                batch.flush(&socket);
                let _ = used.try_send(batch);
            }
        };
        let thread = thread::Builder::new().name("cuewire-writer".into()).spawn(work).ok()?;
        Some(Self { running: Some((full, thread)), emptied })
    }

    /// Leaves an empty batch in this one's place.
    pub fn send(&self, socket: &UdpSocket, batch: &mut Outgoing) {
        let full = std::mem::replace(batch, self.emptied.try_recv().unwrap_or_default());
        if let Some((batches, _)) = &self.running
            && let Err(mut unsent) = batches.send(full)
        {
            unsent.0.flush(socket);
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some((batches, thread)) = self.running.take() {
            drop(batches);
            // If it panicked, that has been printed.
            let _ = thread.join();
        }
    }
}
