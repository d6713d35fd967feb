//! Looking a name up on a thread of its own, since the system's call can neither be polled nor cancelled.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// How long dropping a lookup waits for it. An answer from a file, a cache or a near server takes less.
const GRACE: Duration = Duration::from_millis(25);

/// Gives the addresses of a `HOST:PORT`, and may take any time over it.
pub type Resolver = Arc<dyn Fn(&str) -> io::Result<Vec<SocketAddr>> + Send + Sync>;

/// The system's own.
pub fn system_resolver() -> Resolver {
    Arc::new(|name| name.to_socket_addrs().map(Iterator::collect))
}

pub(super) struct Lookup {
    answer: Receiver<io::Result<Vec<SocketAddr>>>,
    thread: Option<JoinHandle<()>>,
    on_abandon: fn(),
}

impl Lookup {
    pub fn start(resolver: Resolver, name: String, on_abandon: fn()) -> io::Result<Self> {
        let (sender, answer) = mpsc::sync_channel(1);
        let thread = thread::Builder::new()
            .name("cuewire-lookup".into())
            .spawn(move || _ = sender.send(resolver(&name)))?;
        Ok(Self { answer, thread: Some(thread), on_abandon })
    }

    /// The answer, once.
    pub fn poll(&mut self) -> Option<io::Result<Vec<SocketAddr>>> {
        let answer = match self.answer.try_recv() {
            Ok(answer) => answer,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Err(io::Error::other("the lookup panicked")),
        };
        self.join();
        Some(answer)
    }

    fn join(&mut self) {
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Drop for Lookup {
    fn drop(&mut self) {
        if let Err(RecvTimeoutError::Timeout) = self.answer.recv_timeout(GRACE) {
            // The thread ends by itself when the name server is given up on, and returns into this code to do so.
            (self.on_abandon)();
        } else {
            self.join();
        }
    }
}
