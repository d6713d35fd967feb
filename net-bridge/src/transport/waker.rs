//! Sleeping until a socket is readable or another thread has work.

use std::io;
use std::net::UdpSocket;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use polling::{Event, Events, PollMode, Poller};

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
        let events = Mutex::new(Events::with_capacity(NonZeroUsize::MIN.saturating_add(7)));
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

    /// Wakes whenever `socket` is readable, until the result is dropped.
    #[allow(unsafe_code)]
    pub(super) fn watch(&self, socket: Arc<UdpSocket>) -> io::Result<Watch> {
        // SAFETY: the `Watch` keeps the socket open, and takes it out of the poller before letting it go.
        unsafe { self.0.poller.add_with_mode(&*socket, Event::readable(0), PollMode::Level)? };
        Ok(Watch { waker: self.clone(), socket })
    }
}

impl std::fmt::Debug for Waker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Waker")
    }
}

pub(super) struct Watch {
    waker: Waker,
    socket: Arc<UdpSocket>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.waker.0.poller.delete(&*self.socket);
    }
}
