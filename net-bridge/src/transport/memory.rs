//! A transport within one process.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cuewire_dsp::HostTime;

use super::{
    BYTES_PER_MESSAGE, Connection, Delivery, Hangup, LinkStats, MAX_QUEUED_BYTES, SendError, Transport,
    TransportEvent, Waker,
};

const SERVER: u64 = 0;

/// Joins engines in one process, with no socket, delay or loss. Its ends may be on different threads.
///
/// Its methods lock and allocate, so they are not real-time safe.
pub struct MemoryTransport {
    hub: Arc<Mutex<Hub>>,
    end: u64,
    has_waker: bool,
}

/// Makes clients of one [`MemoryTransport`] server, also after a session has taken that.
///
/// Safe on any thread; not real-time safe.
#[derive(Clone)]
pub struct MemoryAddress(Arc<Mutex<Hub>>);

#[derive(Default)]
struct Hub {
    ends: BTreeMap<u64, End>,
    last_number: u64,
}

#[derive(Default)]
struct End {
    inbox: VecDeque<TransportEvent>,
    pipes: BTreeMap<Connection, Pipe>,
    waker: Option<Waker>,
}

/// One end's view of a connection, kept until that end knows that it is over.
#[derive(Default)]
struct Pipe {
    far_end: u64,
    unread_bytes: usize,
    bytes_sent: u64,
    bytes_received: u64,
}

impl MemoryTransport {
    /// A server.
    pub fn listen() -> Self {
        let hub = Hub { ends: BTreeMap::from([(SERVER, End::default())]), last_number: SERVER };
        Self { hub: Arc::new(Mutex::new(hub)), end: SERVER, has_waker: false }
    }

    /// A new client of this server, not yet connected.
    pub fn client(&self) -> Self {
        self.address().client()
    }

    /// Something to make further clients from.
    pub fn address(&self) -> MemoryAddress {
        MemoryAddress(Arc::clone(&self.hub))
    }
}

impl MemoryAddress {
    /// A new client, not yet connected.
    pub fn client(&self) -> MemoryTransport {
        let mut hub = lock(&self.0);
        let end = hub.number();
        hub.ends.insert(end, End::default());
        MemoryTransport { hub: Arc::clone(&self.0), end, has_waker: false }
    }
}

fn lock(hub: &Mutex<Hub>) -> MutexGuard<'_, Hub> {
    hub.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Hub {
    fn number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn pipe(&mut self, end: u64, connection: Connection) -> Option<&mut Pipe> {
        self.ends.get_mut(&end)?.pipes.get_mut(&connection)
    }

    fn tell(&mut self, end: u64, event: TransportEvent) {
        if let Some(end) = self.ends.get_mut(&end) {
            end.inbox.push_back(event);
            end.waker.iter().for_each(Waker::wake);
        }
    }

    fn close(&mut self, end: u64, connection: Connection) {
        let Some(near) = self.ends.get_mut(&end) else { return };
        near.inbox.retain(|event| event.connection() != connection);
        if let Some(pipe) = near.pipes.remove(&connection)
            && self.pipe(pipe.far_end, connection).is_some()
        {
            self.tell(pipe.far_end, TransportEvent::Disconnected(connection, Hangup::Closed));
        }
    }

    fn close_all(&mut self, end: u64) {
        let Some(near) = self.ends.get_mut(&end) else { return };
        near.inbox.clear();
        for connection in near.pipes.keys().copied().collect::<Vec<_>>() {
            self.close(end, connection);
        }
    }
}

impl Transport for MemoryTransport {
    fn connect(&mut self, _now: HostTime) -> io::Result<()> {
        if self.end == SERVER {
            return Err(io::Error::new(ErrorKind::Unsupported, "a server cannot connect"));
        }
        let mut hub = lock(&self.hub);
        hub.close_all(self.end);
        let connection = Connection(hub.number());
        if !hub.ends.contains_key(&SERVER) {
            hub.tell(self.end, TransportEvent::Disconnected(connection, Hangup::Unreachable));
            return Ok(());
        }
        for (end, far_end) in [(self.end, SERVER), (SERVER, self.end)] {
            hub.ends.entry(end).or_default().pipes.insert(connection, Pipe { far_end, ..Pipe::default() });
            hub.tell(end, TransportEvent::Connected(connection));
        }
        Ok(())
    }

    fn receive(&mut self, _now: HostTime) -> Option<TransportEvent> {
        let mut hub = lock(&self.hub);
        let end = hub.ends.get_mut(&self.end)?;
        let event = end.inbox.pop_front()?;
        match &event {
            TransportEvent::Received(connection, _, message) => {
                if let Some(pipe) = end.pipes.get_mut(connection) {
                    pipe.unread_bytes -= message.len() + BYTES_PER_MESSAGE;
                    pipe.bytes_received += message.len() as u64;
                }
            }
            TransportEvent::Disconnected(connection, _) => drop(end.pipes.remove(connection)),
            TransportEvent::Connected(_) | TransportEvent::Discarded(_) => {}
        }
        Some(event)
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        let mut hub = lock(&self.hub);
        let far_end = hub.pipe(self.end, to).ok_or(SendError::NotConnected)?.far_end;
        if message.len() > delivery.max_bytes() {
            return Err(SendError::TooLong);
        }
        let far = hub.pipe(far_end, to).ok_or(SendError::NotConnected)?;
        let unread_bytes = far.unread_bytes + message.len() + BYTES_PER_MESSAGE;
        if unread_bytes > MAX_QUEUED_BYTES {
            return Err(SendError::Full);
        }
        far.unread_bytes = unread_bytes;
        if let Some(near) = hub.pipe(self.end, to) {
            near.bytes_sent += message.len() as u64;
        }
        hub.tell(far_end, TransportEvent::Received(to, delivery, message.to_vec()));
        Ok(())
    }

    fn disconnect(&mut self, connection: Connection) {
        lock(&self.hub).close(self.end, connection);
    }

    fn set_waker(&mut self, waker: Waker) {
        self.has_waker = true;
        waker.wake();
        lock(&self.hub).ends.entry(self.end).or_default().waker = Some(waker);
    }

    fn poll_interval(&self) -> Duration {
        Duration::from_millis(if self.has_waker { 100 } else { 1 })
    }

    fn stats(&self, connection: Connection) -> LinkStats {
        let mut hub = lock(&self.hub);
        let Some(&mut Pipe { far_end, bytes_sent, bytes_received, .. }) = hub.pipe(self.end, connection)
        else {
            return LinkStats::default();
        };
        let bytes_queued = hub.pipe(far_end, connection).map_or(0, |far| far.unread_bytes);
        LinkStats { bytes_sent, bytes_received, bytes_queued, ..LinkStats::default() }
    }
}

impl Drop for MemoryTransport {
    fn drop(&mut self) {
        let mut hub = lock(&self.hub);
        hub.close_all(self.end);
        hub.ends.remove(&self.end);
    }
}
