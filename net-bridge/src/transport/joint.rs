//! One server on two transports.

use std::io;
use std::time::Duration;

use cuewire_dsp::HostTime;

use super::{Connection, Delivery, LinkStats, SendError, Transport, TransportEvent, Waker};

/// Marks the second transport's connections. Neither may use it.
const SECOND: u64 = 1 << 63;

/// Takes the clients of both.
pub struct Joint {
    parts: [Box<dyn Transport>; 2],
    /// The one that is asked first. They take turns, so that a flood on one cannot starve the other.
    turn: usize,
}

impl Joint {
    /// Both are servers.
    pub fn new(first: Box<dyn Transport>, second: Box<dyn Transport>) -> Self {
        Self { parts: [first, second], turn: 0 }
    }
}

fn split(connection: Connection) -> (usize, Connection) {
    (usize::from(connection.0 & SECOND != 0), Connection(connection.0 & !SECOND))
}

impl Transport for Joint {
    fn connect(&mut self, _: HostTime) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "a server cannot connect"))
    }

    fn receive(&mut self, now: HostTime) -> Option<TransportEvent> {
        self.turn ^= 1;
        let (part, mut event) = [self.turn, self.turn ^ 1]
            .into_iter()
            .find_map(|part| Some((part, self.parts[part].receive(now)?)))?;
        let (TransportEvent::Connected(connection)
        | TransportEvent::Received(connection, ..)
        | TransportEvent::Disconnected(connection, _)
        | TransportEvent::Discarded(connection)) = &mut event;
        connection.0 |= SECOND * part as u64;
        Some(event)
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        let (part, to) = split(to);
        self.parts[part].send(to, delivery, message)
    }

    fn disconnect(&mut self, connection: Connection) {
        let (part, connection) = split(connection);
        self.parts[part].disconnect(connection);
    }

    fn flush(&mut self, now: HostTime) {
        self.parts.iter_mut().for_each(|part| part.flush(now));
    }

    fn set_waker(&mut self, waker: Waker) {
        self.parts.iter_mut().for_each(|part| part.set_waker(waker.clone()));
    }

    fn poll_interval(&self) -> Duration {
        self.parts[0].poll_interval().min(self.parts[1].poll_interval())
    }

    fn stats(&self, connection: Connection) -> LinkStats {
        let (part, connection) = split(connection);
        self.parts[part].stats(connection)
    }

    fn set_secret(&mut self, connection: Connection, secret: [u8; 16]) {
        let (part, connection) = split(connection);
        self.parts[part].set_secret(connection, secret);
    }
}
