//! A transport with no callbacks, for netcode that lives on the game's own thread.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cuewire_dsp::HostTime;

use super::{
    BYTES_PER_MESSAGE, Connection, Delivery, Hangup, LinkStats, MAX_QUEUED_BYTES, SendError, Transport,
    TransportEvent, Waker,
};

/// The most that waits for the session, over all connections.
const MAX_UNREAD_BYTES: usize = 16 * MAX_QUEUED_BYTES;
const MAX_AGE: Duration = Duration::from_secs(60);

/// The session's end of a [`Mailbox`]. Give it to `HostOptions::over` or `JoinOptions::over`, as it is: inside
/// another transport, the ages of messages would be lost.
///
/// Its methods lock and allocate, so they are not real-time safe.
pub struct PolledTransport {
    state: Arc<Mutex<State>>,
    waited: f64,
}

impl std::fmt::Debug for PolledTransport {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("PolledTransport").finish_non_exhaustive()
    }
}

/// The game's end of a [`PolledTransport`]. Once a frame the game hands in what has arrived, and takes out what is to
/// be sent. It serves one session, through all its reconnections.
///
/// Safe on any thread; not real-time safe.
#[derive(Clone)]
pub struct Mailbox(Arc<Mutex<State>>);

/// What a session asks of the game's netcode.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outgoing {
    /// Connect to the server, and deliver `Connected` or `Disconnected`. Only a client is asked.
    Connect,
    /// Send this message.
    Send(Connection, Delivery, Vec<u8>),
    /// End the connection after the reliable messages that were sent on it, so that its other end gets `Disconnected`.
    Disconnect(Connection),
}

#[derive(Default)]
struct State {
    inbox: VecDeque<(TransportEvent, Duration)>,
    unread_bytes: usize,
    outbox: VecDeque<Outgoing>,
    /// The connections as the game has told of them, and as the session has read of them so far.
    delivered: BTreeSet<Connection>,
    open: BTreeMap<Connection, LinkStats>,
    is_connecting: bool,
    is_over: bool,
    waker: Option<Waker>,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn weight(event: &TransportEvent) -> usize {
    BYTES_PER_MESSAGE + if let TransportEvent::Received(.., message) = event { message.len() } else { 0 }
}

impl State {
    fn push(&mut self, event: TransportEvent, age: Duration) {
        self.unread_bytes += weight(&event);
        self.inbox.push_back((event, age.min(MAX_AGE)));
        self.waker.iter().filter(|_| self.inbox.len() == 1).for_each(|waker| waker.wake());
    }

    /// Its number may come again, and must not get what was meant for this one.
    fn forget(&mut self, connection: Connection) {
        self.open.remove(&connection);
        self.outbox.retain(|outgoing| !matches!(outgoing, Outgoing::Send(to, ..) if *to == connection));
    }

    fn close(&mut self, connection: Connection) {
        // What follows an end belongs to the next connection of that number.
        let mut has_ended = false;
        self.inbox.retain(|(event, _)| {
            let is_kept = has_ended || event.connection() != connection;
            has_ended |= !is_kept && matches!(event, TransportEvent::Disconnected(..));
            self.unread_bytes -= if is_kept { 0 } else { weight(event) };
            is_kept
        });
        self.open.remove(&connection);
        if !has_ended && self.delivered.remove(&connection) {
            self.outbox.push_back(Outgoing::Disconnect(connection));
        }
    }

    fn close_all(&mut self) {
        (self.inbox, self.unread_bytes, self.open) = Default::default();
        self.outbox.retain(|outgoing| *outgoing != Outgoing::Connect);
        self.outbox.extend(std::mem::take(&mut self.delivered).into_iter().map(Outgoing::Disconnect));
    }
}

impl PolledTransport {
    /// A server's or a client's, with the game's end of it.
    pub fn new() -> (Self, Mailbox) {
        let state = Arc::<Mutex<State>>::default();
        (Self { state: Arc::clone(&state), waited: 0.0 }, Mailbox(state))
    }
}

impl Mailbox {
    /// Hands in what happened `age` ago. A true age keeps the wait for the game's frame out of the session's clock.
    ///
    /// What names a connection that the session has ended is dropped. A message that is too long ends its connection.
    /// With 16 MiB unread a message is refused, and can be handed in again. Once the session is over, all gives
    /// [`SendError::NotConnected`].
    pub fn deliver(&self, event: TransportEvent, age: Duration) -> Result<(), SendError> {
        let (mut state, connection) = (lock(&self.0), event.connection());
        let is_known = state.delivered.contains(&connection);
        match &event {
            _ if state.is_over => return Err(SendError::NotConnected),
            TransportEvent::Connected(_) => {
                if !state.delivered.insert(connection) {
                    state.forget(connection);
                    state.push(TransportEvent::Disconnected(connection, Hangup::Closed), age);
                }
                state.is_connecting = false;
            }
            TransportEvent::Disconnected(..) if is_known => {
                state.delivered.remove(&connection);
                state.forget(connection);
            }
            TransportEvent::Disconnected(..) if state.is_connecting => state.is_connecting = false,
            _ if !is_known => return Ok(()),
            TransportEvent::Received(_, delivery, message) if message.len() > delivery.max_bytes() => {
                state.close(connection);
                state.push(TransportEvent::Disconnected(connection, Hangup::BadMessage), age);
                return Err(SendError::TooLong);
            }
            _ if state.unread_bytes + weight(&event) > MAX_UNREAD_BYTES => return Err(SendError::Full),
            _ => {}
        }
        state.push(event, age);
        Ok(())
    }

    /// The next thing to do. Call it until it gives `None`, and do each at once.
    pub fn next_outgoing(&self) -> Option<Outgoing> {
        let mut state = lock(&self.0);
        let outgoing = state.outbox.pop_front()?;
        if let Outgoing::Send(to, _, message) = &outgoing
            && let Some(link) = state.open.get_mut(to)
        {
            link.bytes_queued = link.bytes_queued.saturating_sub(message.len() + BYTES_PER_MESSAGE);
            link.bytes_sent += message.len() as u64;
        }
        Some(outgoing)
    }
}

impl Transport for PolledTransport {
    fn connect(&mut self, _: HostTime) -> io::Result<()> {
        let mut state = lock(&self.state);
        state.close_all();
        state.outbox.push_back(Outgoing::Connect);
        state.is_connecting = true;
        Ok(())
    }

    fn receive(&mut self, _: HostTime) -> Option<TransportEvent> {
        let mut state = lock(&self.state);
        let (event, age) = state.inbox.pop_front()?;
        state.unread_bytes -= weight(&event);
        self.waited = age.as_secs_f64();
        match &event {
            TransportEvent::Connected(connection) => _ = state.open.insert(*connection, LinkStats::default()),
            TransportEvent::Received(from, _, message) => {
                state.open.entry(*from).and_modify(|link| link.bytes_received += message.len() as u64);
            }
            TransportEvent::Disconnected(connection, _) => state.forget(*connection),
            TransportEvent::Discarded(_) => {}
        }
        Some(event)
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        let mut state = lock(&self.state);
        let link = state.open.get_mut(&to).ok_or(SendError::NotConnected)?;
        let queued = link.bytes_queued + message.len() + BYTES_PER_MESSAGE;
        if message.len() > delivery.max_bytes() {
            return Err(SendError::TooLong);
        }
        if queued > MAX_QUEUED_BYTES {
            return Err(SendError::Full);
        }
        link.bytes_queued = queued;
        state.outbox.push_back(Outgoing::Send(to, delivery, message.to_vec()));
        Ok(())
    }

    fn disconnect(&mut self, connection: Connection) {
        lock(&self.state).close(connection);
    }

    fn set_waker(&mut self, waker: Waker) {
        lock(&self.state).waker = Some(waker);
    }

    fn stats(&self, connection: Connection) -> LinkStats {
        lock(&self.state).open.get(&connection).copied().unwrap_or_default()
    }

    fn waited(&self) -> Option<f64> {
        Some(self.waited)
    }
}

impl Drop for PolledTransport {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        state.close_all();
        (state.is_over, state.waker) = (true, None);
    }
}

impl std::fmt::Debug for Mailbox {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("Mailbox")
    }
}
