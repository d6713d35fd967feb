//! A transport of the game's own.

use std::ffi::c_void;
use std::io;
use std::time::Duration;

use cuewire::transport::{
    Connection, Delivery, Hangup, HostTime, LinkStats, SendError, Transport, TransportEvent, Waker,
};

use crate::border::{CuewireResult, Failure, Handles, Outcome, User, array, call, read, required};

/// The longest reliable message that a transport must carry.
pub const CUEWIRE_MAX_RELIABLE_BYTES: usize = 32768;
/// The longest unreliable one.
pub const CUEWIRE_MAX_UNRELIABLE_BYTES: usize = 1150;

const _: () = assert!(
    CUEWIRE_MAX_RELIABLE_BYTES == Delivery::Reliable.max_bytes()
        && CUEWIRE_MAX_UNRELIABLE_BYTES == Delivery::Unreliable.max_bytes()
);

/// What has happened on a transport.
pub type CuewireTransportEventKind = u32;
/// A connection is ready for messages.
pub const CUEWIRE_TRANSPORT_CONNECTED: CuewireTransportEventKind = 1;
/// A message has arrived.
pub const CUEWIRE_TRANSPORT_RECEIVED: CuewireTransportEventKind = 2;
/// The other end has closed a connection.
pub const CUEWIRE_TRANSPORT_CLOSED: CuewireTransportEventKind = 3;
/// The other end has stopped answering.
pub const CUEWIRE_TRANSPORT_TIMED_OUT: CuewireTransportEventKind = 4;
/// An attempt to connect got no answer.
pub const CUEWIRE_TRANSPORT_UNREACHABLE: CuewireTransportEventKind = 5;

/// What became of a message that was to be sent.
pub type CuewireSend = u32;
/// It is queued.
pub const CUEWIRE_SEND_QUEUED: CuewireSend = 0;
/// There is no such connection now.
pub const CUEWIRE_SEND_NOT_CONNECTED: CuewireSend = 1;
/// Too much is waiting for this connection already.
pub const CUEWIRE_SEND_FULL: CuewireSend = 2;

/// Wakes the thread that drives a transport.
pub struct CuewireWaker;

static WAKERS: Handles<CuewireWaker, Waker> = Handles::new();

/// What a transport's `receive` fills in, which gets it zeroed, or what a mailbox is handed.
#[repr(C)]
#[derive(Default)]
pub struct CuewireTransportEvent {
    /// What happened. An event of any other kind is passed over.
    pub kind: CuewireTransportEventKind,
    /// How the message travelled.
    pub reliable: bool,
    /// The transport's own number for the connection. It may come again once that has ended.
    pub connection: u64,
    /// The message, which is copied before the transport is called again.
    pub bytes: *const u8,
    /// Its length.
    pub count: usize,
}

impl CuewireTransportEvent {
    /// Nothing if its kind is unknown. Of a message that is too long it takes a byte more than the limit.
    ///
    /// # Safety
    /// `bytes` keeps the header's rule on pointers.
    pub(crate) unsafe fn read(&self) -> Outcome<Option<TransportEvent>> {
        let connection = Connection(self.connection);
        Ok(Some(match self.kind {
            CUEWIRE_TRANSPORT_CONNECTED => TransportEvent::Connected(connection),
            CUEWIRE_TRANSPORT_RECEIVED => {
                let delivery = if self.reliable { Delivery::Reliable } else { Delivery::Unreliable };
                // SAFETY: as the caller has promised.
                let bytes = unsafe { array(self.bytes, self.count.min(delivery.max_bytes() + 1), "bytes") }?;
                TransportEvent::Received(connection, delivery, bytes.to_vec())
            }
            CUEWIRE_TRANSPORT_CLOSED => TransportEvent::Disconnected(connection, Hangup::Closed),
            CUEWIRE_TRANSPORT_TIMED_OUT => TransportEvent::Disconnected(connection, Hangup::TimedOut),
            CUEWIRE_TRANSPORT_UNREACHABLE => TransportEvent::Disconnected(connection, Hangup::Unreachable),
            _ => return Ok(None),
        }))
    }
}

/// Filled in by a transport's `stats`, as far as it knows them. It comes zeroed.
#[repr(C)]
#[derive(Default)]
pub struct CuewireLinkStats {
    /// Bytes put on the wire, with the transport's own headers and resends.
    pub bytes_sent: u64,
    /// Bytes taken off the wire.
    pub bytes_received: u64,
    /// Bytes of reliable messages that have not been acknowledged.
    pub bytes_queued: usize,
    /// The smoothed round trip.
    pub round_trip: f64,
    /// The share of packets lost, from 0 to 1.
    pub loss: f64,
}

/// Carries a session's messages over the game's own netcode. One thread at a time makes the callbacks, mostly the
/// network's and never the audio thread. None may block, or call Cuewire except for `cuewire_wake`.
#[repr(C)]
pub struct CuewireTransport {
    /// Its sizeof.
    pub struct_size: u32,
    /// The longest that the network's thread sleeps if nothing wakes it; 2 by default.
    pub poll_interval_ms: u32,
    /// Given to every callback.
    pub user: *mut c_void,
    /// Starts to connect to the server, giving up any earlier connection without an event; false if it cannot.
    /// CONNECTED or UNREACHABLE answers it. A server's may be null.
    pub connect: Option<extern "C" fn(user: *mut c_void) -> bool>,
    /// Gives the next thing that has happened. It is called until it returns false.
    pub receive: Option<extern "C" fn(user: *mut c_void, event: *mut CuewireTransportEvent) -> bool>,
    /// Queues a copy of one message, which arrives whole or not at all. A reliable one arrives once and in order, or
    /// the connection ends. An unreliable one may be lost, doubled or reordered.
    pub send: Option<
        extern "C" fn(
            user: *mut c_void,
            connection: u64,
            reliable: bool,
            bytes: *const u8,
            count: usize,
        ) -> CuewireSend,
    >,
    /// Ends a connection after the reliable messages queued for it. No further event may name it.
    pub disconnect: Option<extern "C" fn(user: *mut c_void, connection: u64)>,
    /// Puts what is queued on the wire, after each round of receiving and sending. It may be null.
    pub flush: Option<extern "C" fn(user: *mut c_void)>,
    /// Takes a handle for `cuewire_wake`, which Cuewire destroys with the transport. It may be null.
    pub set_waker: Option<extern "C" fn(user: *mut c_void, waker: *const CuewireWaker)>,
    /// Describes a connection. It may be null.
    pub stats: Option<extern "C" fn(user: *mut c_void, connection: u64, stats: *mut CuewireLinkStats)>,
    /// The last callback, made once, even if the call that took the transport fails. It may be null.
    pub release: Option<extern "C" fn(user: *mut c_void)>,
}

struct Foreign {
    user: User,
    callbacks: CuewireTransport,
    waker: *const CuewireWaker,
}

// SAFETY: the pointers in `callbacks` and `waker` are never read through, and `User` says why it may move.
unsafe impl Send for Foreign {}

/// Nothing if `transport` is null.
///
/// # Safety
/// `transport` keeps the header's rules on pointers and structs.
pub unsafe fn adopt(transport: *const CuewireTransport) -> Outcome<Option<Box<dyn Transport>>> {
    if transport.is_null() {
        return Ok(None);
    }
    // SAFETY: as the caller has promised.
    let callbacks = unsafe { read(transport, "transport") }?;
    let user = User::new(callbacks.user, callbacks.release);
    required(callbacks.receive, "transport->receive")?;
    required(callbacks.send, "transport->send")?;
    required(callbacks.disconnect, "transport->disconnect")?;
    if callbacks.poll_interval_ms > 1000 {
        return Err(Failure::invalid("a transport's `poll_interval_ms` must be at most 1,000"));
    }
    Ok(Some(Box::new(Foreign { user, callbacks, waker: std::ptr::null() })))
}

impl Transport for Foreign {
    fn connect(&mut self, _: HostTime) -> io::Result<()> {
        match self.callbacks.connect.map(|connect| connect(self.user.pointer())) {
            Some(true) => Ok(()),
            Some(false) => Err(io::Error::other("the game's transport could not start to connect")),
            None => Err(io::Error::other("the game's transport has no `connect`")),
        }
    }

    fn receive(&mut self, _: HostTime) -> Option<TransportEvent> {
        loop {
            let mut event = CuewireTransportEvent::default();
            if !self.callbacks.receive?(self.user.pointer(), &raw mut event) {
                return None;
            }
            // SAFETY: the transport keeps the bytes until it is called again.
            match unsafe { event.read() } {
                Ok(None) => continue,
                Ok(Some(TransportEvent::Received(_, delivery, bytes)))
                    if bytes.len() > delivery.max_bytes() => {}
                Ok(event) => return event,
                Err(_) => {}
            }
            self.disconnect(Connection(event.connection));
            return Some(TransportEvent::Disconnected(Connection(event.connection), Hangup::BadMessage));
        }
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        if message.len() > delivery.max_bytes() {
            return Err(SendError::TooLong);
        }
        let (user, reliable) = (self.user.pointer(), delivery == Delivery::Reliable);
        match self.callbacks.send.map(|send| send(user, to.0, reliable, message.as_ptr(), message.len())) {
            Some(CUEWIRE_SEND_QUEUED) => Ok(()),
            Some(CUEWIRE_SEND_NOT_CONNECTED) => Err(SendError::NotConnected),
            Some(CUEWIRE_SEND_FULL) => Err(SendError::Full),
            _ => Err(SendError::NotConnected),
        }
    }

    fn disconnect(&mut self, connection: Connection) {
        if let Some(disconnect) = self.callbacks.disconnect {
            disconnect(self.user.pointer(), connection.0);
        }
    }

    fn flush(&mut self, _: HostTime) {
        if let Some(flush) = self.callbacks.flush {
            flush(self.user.pointer());
        }
    }

    /// With no room for a handle the transport is only polled.
    fn set_waker(&mut self, waker: Waker) {
        if let Some(set_waker) = self.callbacks.set_waker
            && let Ok(handle) = WAKERS.insert(waker)
        {
            set_waker(self.user.pointer(), handle);
            drop(WAKERS.remove(std::mem::replace(&mut self.waker, handle)));
        }
    }

    fn poll_interval(&self) -> Duration {
        Duration::from_millis(if self.callbacks.poll_interval_ms == 0 {
            2
        } else {
            self.callbacks.poll_interval_ms.into()
        })
    }

    fn stats(&self, connection: Connection) -> LinkStats {
        let mut told = CuewireLinkStats::default();
        if let Some(stats) = self.callbacks.stats {
            stats(self.user.pointer(), connection.0, &raw mut told);
        }
        let bounded = |value: f64, most: f64| if value >= 0.0 { value.min(most) } else { 0.0 };
        let mut stats = LinkStats::default();
        (stats.bytes_sent, stats.bytes_received, stats.bytes_queued) =
            (told.bytes_sent, told.bytes_received, told.bytes_queued);
        (stats.round_trip, stats.loss) = (bounded(told.round_trip, 3600.0), bounded(told.loss, 1.0));
        stats
    }
}

impl Drop for Foreign {
    fn drop(&mut self) {
        drop(WAKERS.remove(self.waker));
    }
}

/// Ends the sleep of the network's thread. Calling it as a message arrives sharpens the session's clock.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_wake(waker: *const CuewireWaker) -> CuewireResult {
    call(|| {
        WAKERS.with(waker, |waker| {
            waker.wake();
            Ok(())
        })
    })
}
