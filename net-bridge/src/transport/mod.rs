//! What carries messages between machines.

#[cfg(not(target_family = "wasm"))]
mod dialer;
#[cfg(not(target_family = "wasm"))]
mod enet;
mod joint;
mod link;
#[cfg(not(target_family = "wasm"))]
mod lookup;
mod memory;
mod polled;
#[cfg(not(target_family = "wasm"))]
mod virtual_network;
#[cfg_attr(target_family = "wasm", path = "no_waker.rs")]
mod waker;

use std::io;
use std::time::Duration;

use cuewire_dsp::HostTime;

#[cfg(not(target_family = "wasm"))]
pub use dialer::Dialer;
#[cfg(not(target_family = "wasm"))]
pub use enet::{Datagrams, EnetTransport, Udp};
pub use joint::Joint;
pub use link::{Dice, Link};
#[cfg(not(target_family = "wasm"))]
pub use lookup::{Resolver, system_resolver};
pub use memory::{MemoryAddress, MemoryTransport};
pub use polled::{Mailbox, Outgoing, PolledTransport};
#[cfg(not(target_family = "wasm"))]
pub use virtual_network::{Node, Traffic, VirtualNetwork};
pub use waker::Waker;
#[cfg(not(target_family = "wasm"))]
pub use waker::Watch;

/// The longest reliable message that a transport must carry.
pub const MAX_RELIABLE_BYTES: usize = 32 * 1024;
/// The longest unreliable message that a transport must carry. It fits one datagram on any IPv6 path.
pub const MAX_UNRELIABLE_BYTES: usize = 1150;
/// The most that the built-in transports keep waiting for one connection.
pub const MAX_QUEUED_BYTES: usize = 1024 * 1024;
/// What a queued message counts beyond its length, so that a queue of empty ones is bounded too.
pub const BYTES_PER_MESSAGE: usize = 64;

/// Carries a session's messages between a server and its clients.
///
/// One thread at a time drives a transport, never the audio thread. No method may block.
pub trait Transport: Send {
    /// Starts to connect to the server, giving up any earlier connection without an event. It is answered by
    /// [`TransportEvent::Connected`] or [`TransportEvent::Disconnected`]. A server's transport is never asked.
    fn connect(&mut self, now: HostTime) -> io::Result<()>;

    /// The next thing that has happened. It is called until it gives `None`.
    fn receive(&mut self, now: HostTime) -> Option<TransportEvent>;

    /// Queues one message, which arrives whole or not at all.
    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError>;

    /// Ends a connection after the reliable messages queued for it. No further event names it.
    fn disconnect(&mut self, connection: Connection);

    /// Puts what is queued on the wire. It is called after every round of receiving and sending.
    fn flush(&mut self, _now: HostTime) {}

    /// Takes the waker of the driving thread. Waking it as a message arrives sharpens the session's clock.
    fn set_waker(&mut self, _waker: Waker) {}

    /// The longest that the driving thread may sleep if nothing wakes it.
    fn poll_interval(&self) -> Duration {
        Duration::from_millis(2)
    }

    /// What the transport knows of a connection.
    fn stats(&self, _connection: Connection) -> LinkStats {
        LinkStats::default()
    }

    /// Only if messages wait for the game's frames: the seconds from the arrival of the last one received until then.
    #[doc(hidden)]
    fn waited(&self) -> Option<f64> {
        None
    }

    /// Takes a secret that the two ends have agreed without sending it. ENet has a new address proved by it.
    #[doc(hidden)]
    fn set_secret(&mut self, _connection: Connection, _secret: [u8; 16]) {}
}

/// A transport's own number for one connection. It may come again once that connection has ended.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Connection(pub u64);

/// How a message travels.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Delivery {
    /// Once and in order, or the connection ends.
    Reliable,
    /// It may be lost, doubled or reordered, but is never resent and waits for no other message.
    Unreliable,
}

impl Delivery {
    /// The longest message that travels this way.
    pub const fn max_bytes(self) -> usize {
        match self {
            Self::Reliable => MAX_RELIABLE_BYTES,
            Self::Unreliable => MAX_UNRELIABLE_BYTES,
        }
    }
}

/// Something that happened on a transport.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransportEvent {
    /// A connection is ready for messages.
    Connected(Connection),
    /// A message has arrived.
    Received(Connection, Delivery, Vec<u8>),
    /// A connection has ended, or an attempt to connect has failed, whichever end made it.
    Disconnected(Connection, Hangup),
    /// An unreliable message was forged, damaged or replayed, and has been dropped. ENet also reports each command
    /// of a flood that brings no message.
    Discarded(Connection),
}

impl TransportEvent {
    /// The connection that it happened to.
    pub fn connection(&self) -> Connection {
        match *self {
            Self::Connected(connection)
            | Self::Received(connection, ..)
            | Self::Disconnected(connection, _)
            | Self::Discarded(connection) => connection,
        }
    }
}

/// Why a connection ended.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Hangup {
    /// The other end closed it.
    #[error("the other end closed the connection")]
    Closed,
    /// The other end fell silent.
    #[error("the other end stopped answering")]
    TimedOut,
    /// An attempt to connect got no answer.
    #[error("no server answered; check the address and port")]
    Unreachable,
    /// The two ends have different session keys.
    #[error("the session key is not the server's")]
    WrongKey,
    /// The server has a session key and the client none.
    #[error("the server needs a session key")]
    KeyNeeded,
    /// The client has a session key and the server none.
    #[error("the server is open, and takes no session key")]
    KeyUnexpected,
    /// A message was too long, or a reliable one failed authentication.
    #[error("the other end sent a message that was too long or not authentic")]
    BadMessage,
    /// The server's name could not be looked up.
    #[error("no address was found for the server's name")]
    UnknownName,
}

/// Why a message was not queued.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// There is no such connection now.
    #[error("not connected")]
    NotConnected,
    /// It is longer than [`Delivery::max_bytes`].
    #[error("the message is too long")]
    TooLong,
    /// Too much is waiting for this connection already.
    #[error("the queue to this peer is full")]
    Full,
}

/// Figures for one connection. Those that a transport does not know are 0.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkStats {
    /// Bytes put on the wire, with the transport's own headers and resends.
    pub bytes_sent: u64,
    /// Bytes taken off the wire.
    pub bytes_received: u64,
    /// Bytes of reliable messages that have not been acknowledged.
    pub bytes_queued: usize,
    /// The smoothed round trip, in seconds.
    pub round_trip: f64,
    /// The share of reliable packets that had to be resent, from 0 to 1.
    pub loss: f64,
}
