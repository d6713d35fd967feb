//! Sleeping until a socket is readable or another thread has work.

use std::io;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use polling::{AsSource, Event, Events, PollMode, Poller};

/// Wakes the thread that drives a transport.
///
/// Safe on any thread; not real-time safe.
#[derive(Clone)]
pub struct Waker(Arc<Shared>);

struct Shared {
    poller: Poller,
    events: Mutex<Events>,
}

impl Waker {
    #[doc(hidden)]
    pub fn new() -> io::Result<Self> {
        let events = Mutex::new(Events::with_capacity(NonZeroUsize::MIN.saturating_add(63)));
        Ok(Self(Arc::new(Shared { poller: Poller::new()?, events })))
    }

    /// Ends the thread's sleep, or its next one if it is awake. It does not allocate.
    pub fn wake(&self) {
        // It fails only when a wake-up is pending already.
        let _ = self.0.poller.notify();
    }

    /// Sleeps until a wake-up, a datagram on a watched socket, or the timeout.
    #[doc(hidden)]
    pub fn wait(&self, timeout: Duration) {
        let mut events = self.0.events.lock().unwrap_or_else(PoisonError::into_inner);
        events.clear();
        if self.0.poller.wait(&mut events, Some(timeout)).is_err() {
            std::thread::sleep(timeout);
        }
    }

    /// Adds the keys of some of the sockets that are readable now. Each has its turn.
    #[doc(hidden)]
    pub fn readable(&self, keys: &mut Vec<usize>) {
        self.wait(Duration::ZERO);
        keys.extend(
            self.0.events.lock().unwrap_or_else(PoisonError::into_inner).iter().map(|event| event.key),
        );
    }

    /// Wakes whenever `socket` is readable, until the result is dropped.
    #[doc(hidden)]
    pub fn watch<S: AsSource>(&self, socket: Arc<S>) -> io::Result<Watch<S>> {
        self.watch_as(socket, 0)
    }

    /// The same, under a key for [`readable`](Self::readable).
    #[doc(hidden)]
    #[allow(unsafe_code)]
    pub fn watch_as<S: AsSource>(&self, socket: Arc<S>, key: usize) -> io::Result<Watch<S>> {
        // SAFETY: the `Watch` keeps the socket open, and takes it out of the poller before letting it go.
        unsafe { self.0.poller.add_with_mode(&socket.source(), Event::readable(key), PollMode::Level)? };
        Ok(Watch { waker: self.clone(), socket })
    }
}

impl std::fmt::Debug for Waker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Waker")
    }
}

/// See [`Waker::watch`].
pub struct Watch<S: AsSource = std::net::UdpSocket> {
    waker: Waker,
    socket: Arc<S>,
}

impl<S: AsSource> Drop for Watch<S> {
    fn drop(&mut self) {
        let _ = self.waker.0.poller.delete(self.socket.source());
    }
}
