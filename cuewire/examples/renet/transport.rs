//! A Cuewire transport over two channels of a game's own `renet` connection.
//!
//! That connection is the game's, so Cuewire must not close it. Each message therefore starts with two bytes, a kind
//! and the number of the client's attempt, which open and close a lighter connection inside it.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cuewire::transport::HostTime;
use cuewire::transport::{Connection, Delivery, Hangup, SendError, Transport, TransportEvent};
use renet::{Bytes, ChannelConfig, ClientId, ConnectionConfig, RenetClient, RenetServer, SendType};

const RELIABLE_CHANNEL: u8 = 10;
const UNRELIABLE_CHANNEL: u8 = 11;
const OPEN: u8 = 0;
const CLOSE: u8 = 1;
const DATA: u8 = 2;
/// Room that data leaves in a channel, so that an open or a close always fits.
const RESERVE_BYTES: usize = 256;
const PATIENCE: Duration = Duration::from_secs(4);

/// The game's channels, with two more for Cuewire.
pub fn with_sound_channels(mut config: ConnectionConfig) -> ConnectionConfig {
    let reliable = SendType::ReliableOrdered { resend_time: Duration::from_millis(150) };
    let channels = [(UNRELIABLE_CHANNEL, SendType::Unreliable), (RELIABLE_CHANNEL, reliable)].map(
        |(channel_id, send_type)| ChannelConfig { channel_id, max_memory_usage_bytes: 1 << 20, send_type },
    );
    config.server_channels_config.extend(channels.clone());
    config.client_channels_config.extend(channels);
    config
}

/// What a `RenetServer` and a `RenetClient` have in common.
pub trait Renet: Send {
    const IS_SERVER: bool;
    fn remotes(&self) -> Vec<ClientId>;
    fn take(&mut self, from: ClientId, channel: u8) -> Option<Bytes>;
    fn room(&self, to: ClientId, channel: u8) -> usize;
    fn put(&mut self, to: ClientId, channel: u8, message: Vec<u8>);
}

impl Renet for RenetServer {
    const IS_SERVER: bool = true;
    fn remotes(&self) -> Vec<ClientId> {
        self.clients_id()
    }
    fn take(&mut self, from: ClientId, channel: u8) -> Option<Bytes> {
        self.receive_message(from, channel)
    }
    fn room(&self, to: ClientId, channel: u8) -> usize {
        self.channel_available_memory(to, channel)
    }
    fn put(&mut self, to: ClientId, channel: u8, message: Vec<u8>) {
        self.send_message(to, channel, message);
    }
}

/// A client's one remote, the server, is number 0.
impl Renet for RenetClient {
    const IS_SERVER: bool = false;
    fn remotes(&self) -> Vec<ClientId> {
        if self.is_disconnected() { Vec::new() } else { vec![0] }
    }
    fn take(&mut self, _: ClientId, channel: u8) -> Option<Bytes> {
        self.receive_message(channel)
    }
    fn room(&self, _: ClientId, channel: u8) -> usize {
        self.channel_available_memory(channel)
    }
    fn put(&mut self, _: ClientId, channel: u8, message: Vec<u8>) {
        self.send_message(channel, message);
    }
}

/// The game keeps updating `renet` and moving its packets, as it did before.
pub struct RenetTransport<R: Renet> {
    renet: Arc<Mutex<R>>,
    /// The attempt that is open with each remote. A connection's number is its remote's.
    open: BTreeMap<ClientId, u8>,
    attempt: u8,
    /// When a client gives up on its attempt.
    deadline: Option<HostTime>,
    events: VecDeque<TransportEvent>,
}

impl<R: Renet> RenetTransport<R> {
    pub fn new(renet: Arc<Mutex<R>>) -> Self {
        Self { renet, open: BTreeMap::new(), attempt: 0, deadline: None, events: VecDeque::new() }
    }

    fn poll(&mut self, now: HostTime) {
        let shared = Arc::clone(&self.renet);
        let mut renet = shared.lock().unwrap();
        let mut remotes = renet.remotes();
        remotes.sort_unstable();
        for &remote in &remotes {
            for delivery in [Delivery::Reliable, Delivery::Unreliable] {
                while let Some(message) = renet.take(remote, channel(delivery)) {
                    self.read(&mut *renet, remote, delivery, &message);
                }
            }
        }
        for (gone, _) in self.open.extract_if(.., |remote, _| remotes.binary_search(remote).is_err()) {
            self.events.push_back(TransportEvent::Disconnected(Connection(gone), Hangup::Closed));
        }
        if self.deadline.take_if(|deadline| *deadline <= now).is_some() {
            self.events.push_back(TransportEvent::Disconnected(Connection(0), Hangup::Unreachable));
        }
    }

    fn read(&mut self, renet: &mut R, remote: ClientId, delivery: Delivery, message: &[u8]) {
        let &[kind, attempt, ref data @ ..] = message else { return };
        let (connection, is_open) = (Connection(remote), self.open.get(&remote) == Some(&attempt));
        match kind {
            OPEN if R::IS_SERVER || attempt == self.attempt && self.deadline.take().is_some() => {
                if self.open.insert(remote, attempt).is_some() {
                    self.events.push_back(TransportEvent::Disconnected(connection, Hangup::Closed));
                }
                if R::IS_SERVER {
                    renet.put(remote, RELIABLE_CHANNEL, vec![OPEN, attempt]);
                }
                self.events.push_back(TransportEvent::Connected(connection));
            }
            CLOSE if is_open => {
                self.open.remove(&remote);
                self.events.push_back(TransportEvent::Disconnected(connection, Hangup::Closed));
            }
            DATA if is_open => {
                self.events.push_back(TransportEvent::Received(connection, delivery, data.to_vec()))
            }
            _ => {}
        }
    }
}

impl<R: Renet> Transport for RenetTransport<R> {
    fn connect(&mut self, now: HostTime) -> io::Result<()> {
        self.disconnect(Connection(0));
        self.attempt = self.attempt.wrapping_add(1);
        self.deadline = Some(now + PATIENCE);
        self.renet.lock().unwrap().put(0, RELIABLE_CHANNEL, vec![OPEN, self.attempt]);
        Ok(())
    }

    fn receive(&mut self, now: HostTime) -> Option<TransportEvent> {
        if self.events.is_empty() {
            self.poll(now);
        }
        self.events.pop_front()
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        let attempt = *self.open.get(&to.0).ok_or(SendError::NotConnected)?;
        if message.len() > delivery.max_bytes() {
            return Err(SendError::TooLong);
        }
        // renet would end the game's connection over a full channel.
        let mut renet = self.renet.lock().unwrap();
        if renet.room(to.0, channel(delivery)) < message.len() + RESERVE_BYTES {
            return Err(SendError::Full);
        }
        renet.put(to.0, channel(delivery), [&[DATA, attempt], message].concat());
        Ok(())
    }

    fn disconnect(&mut self, connection: Connection) {
        self.events.retain(|event| event.connection() != connection);
        if let Some(attempt) = self.open.remove(&connection.0) {
            self.renet.lock().unwrap().put(connection.0, RELIABLE_CHANNEL, vec![CLOSE, attempt]);
        }
    }
}

impl<R: Renet> Drop for RenetTransport<R> {
    fn drop(&mut self) {
        while let Some((&remote, _)) = self.open.first_key_value() {
            self.disconnect(Connection(remote));
        }
    }
}

fn channel(delivery: Delivery) -> u8 {
    match delivery {
        Delivery::Reliable => RELIABLE_CHANNEL,
        Delivery::Unreliable => UNRELIABLE_CHANNEL,
    }
}
