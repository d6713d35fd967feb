//! Admission by key, and encryption, as a layer over any transport.

mod cipher;
mod key;

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use cuewire_dsp::HostTime;
use rustc_hash::FxHashMap;
use snow::HandshakeState;

use self::cipher::{COUNTER_BYTES, Cipher, TAG_BYTES};
pub use self::key::SessionKey;
use crate::transport::{
    Connection, Delivery, Hangup, LinkStats, SendError, Transport, TransportEvent, Waker,
};

/// The most that encryption adds to a message.
pub const OVERHEAD_BYTES: usize = COUNTER_BYTES + TAG_BYTES;

const PATTERN: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
const PROLOGUE: &[u8] = b"cuewire 1";
/// An ephemeral key and a tag.
const HANDSHAKE_BYTES: usize = 48;
const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(5);

// The first byte of a connection's first reliable message. A session's own begin lower.
const OFFER: u8 = 0xf0;
const ANSWER: u8 = 0xf1;
const REFUSAL: u8 = 0xf2;
/// The byte after [`REFUSAL`] is a place in this list.
const REFUSALS: [Hangup; 3] = [Hangup::WrongKey, Hangup::KeyNeeded, Hangup::KeyUnexpected];

/// With a key, reports a connection only once the other end has proved that it has the same, and seals every message.
/// With none it adds nothing, but still explains a refusal.
pub struct Secure {
    inner: Box<dyn Transport>,
    key: Option<SessionKey>,
    is_server: bool,
    channels: FxHashMap<Connection, Channel>,
    /// When each handshake must be over, earliest first.
    deadlines: VecDeque<(HostTime, Connection)>,
    events: VecDeque<TransportEvent>,
    /// The most connections at once, beyond which a new one ends the oldest handshake.
    room: usize,
    sealed: Vec<u8>,
}

struct Channel {
    state: State,
    /// When its handshake must be over; `None` once our user knows of the connection.
    deadline: Option<HostTime>,
    /// A reliable message has come since the state began.
    has_spoken: bool,
}

enum State {
    Plain,
    Shaking(Box<HandshakeState>),
    Sealed(Box<Cipher>),
}

impl Secure {
    /// The server's side.
    pub fn server(inner: Box<dyn Transport>, key: Option<SessionKey>) -> Self {
        Self { is_server: true, ..Self::client(inner, key) }
    }

    /// A client's side.
    pub fn client(inner: Box<dyn Transport>, key: Option<SessionKey>) -> Self {
        Self {
            inner,
            key,
            is_server: false,
            channels: FxHashMap::default(),
            deadlines: VecDeque::new(),
            events: VecDeque::new(),
            room: usize::MAX,
            sealed: Vec::new(),
        }
    }

    /// Keeps strangers who never finish a handshake from taking all of a transport's connections.
    pub fn with_room_for(self, connections: usize) -> Self {
        Self { room: connections, ..self }
    }

    fn begin(&mut self, connection: Connection, now: HostTime) -> Result<(), Hangup> {
        let Some(key) = &self.key else {
            self.channels
                .insert(connection, Channel { state: State::Plain, deadline: None, has_spoken: false });
            self.events.push_back(TransportEvent::Connected(connection));
            return Ok(());
        };
        let mut noise = handshake(key, self.is_server).map_err(|_| Hangup::BadMessage)?;
        if !self.is_server {
            send_handshake(&mut *self.inner, connection, OFFER, &mut noise)?;
        }
        while self.channels.len() >= self.room
            && let Some(oldest) = self.deadlines.pop_front()
        {
            self.end_handshake(oldest);
        }
        let deadline = now + HANDSHAKE_PATIENCE;
        let state = State::Shaking(Box::new(noise));
        self.channels.insert(connection, Channel { state, deadline: Some(deadline), has_spoken: false });
        self.deadlines.push_back((deadline, connection));
        Ok(())
    }

    fn take(&mut self, connection: Connection, delivery: Delivery, bytes: Vec<u8>) -> Result<(), Hangup> {
        let Some(channel) = self.channels.get_mut(&connection) else { return Ok(()) };
        let reliable = delivery == Delivery::Reliable;
        let is_first = reliable && !std::mem::replace(&mut channel.has_spoken, true);
        let message = match &mut channel.state {
            State::Plain => match bytes[..] {
                [OFFER, ..] if is_first && self.is_server => return Err(Hangup::KeyUnexpected),
                [REFUSAL, code] if is_first && !self.is_server => return Err(refusal(code)),
                _ => bytes,
            },
            State::Shaking(_) if reliable => return self.finish_handshake(connection, &bytes),
            State::Shaking(_) => return Ok(()),
            State::Sealed(cipher) => {
                let Some(message) = cipher.open(delivery, &bytes) else {
                    if reliable {
                        return Err(Hangup::BadMessage);
                    }
                    // The network itself doubles unreliable messages, so a bad one proves nothing.
                    self.events
                        .extend(channel.deadline.is_none().then_some(TransportEvent::Discarded(connection)));
                    return Ok(());
                };
                // Anyone can replay an offer. Only a sealed message shows that the client has the key.
                if channel.deadline.take().is_some() {
                    self.events.push_back(TransportEvent::Connected(connection));
                }
                if is_first && self.is_server {
                    return Ok(());
                }
                message
            }
        };
        self.events.push_back(TransportEvent::Received(connection, delivery, message));
        Ok(())
    }

    fn finish_handshake(&mut self, connection: Connection, bytes: &[u8]) -> Result<(), Hangup> {
        let Some(Channel { state: State::Shaking(mut noise), deadline, .. }) =
            self.channels.remove(&connection)
        else {
            return Ok(());
        };
        let body = match (bytes, self.is_server) {
            ([OFFER, body @ ..], true) | ([ANSWER, body @ ..], false) => body,
            (_, true) => return Err(Hangup::KeyNeeded),
            (&[REFUSAL, code], false) => return Err(refusal(code)),
            (_, false) => return Err(Hangup::KeyUnexpected),
        };
        if body.len() != HANDSHAKE_BYTES {
            return Err(Hangup::BadMessage);
        }
        noise.read_message(body, &mut []).map_err(|_| Hangup::WrongKey)?;
        if self.is_server {
            send_handshake(&mut *self.inner, connection, ANSWER, &mut noise)?;
        }
        // The key is hashed into it, so someone who has only watched the handshake cannot work it out.
        if let Some(secret) = noise.get_handshake_hash().first_chunk() {
            self.inner.set_secret(connection, *secret);
        }
        let noise = noise.into_stateless_transport_mode().map_err(|_| Hangup::BadMessage)?;
        let state = State::Sealed(Box::new(Cipher::new(noise)));
        self.channels.insert(
            connection,
            Channel { state, deadline: deadline.filter(|_| self.is_server), has_spoken: false },
        );
        if !self.is_server {
            self.send(connection, Delivery::Reliable, &[]).map_err(|_| Hangup::Closed)?;
            self.events.push_back(TransportEvent::Connected(connection));
        }
        Ok(())
    }

    fn refuse(&mut self, connection: Connection, why: Hangup) {
        if self.is_server
            && let Some(code) = REFUSALS.iter().position(|&known| known == why)
        {
            let _ = self.inner.send(connection, Delivery::Reliable, &[REFUSAL, code as u8]);
        }
        self.inner.disconnect(connection);
        self.channels.remove(&connection);
        self.events.push_back(TransportEvent::Disconnected(connection, why));
    }

    fn end_late_handshakes(&mut self, now: HostTime) {
        while let Some(late) = self.deadlines.pop_front_if(|(deadline, _)| *deadline <= now) {
            self.end_handshake(late);
        }
    }

    /// Does nothing if it is over.
    fn end_handshake(&mut self, (deadline, connection): (HostTime, Connection)) {
        if self.channels.get(&connection).is_some_and(|channel| channel.deadline == Some(deadline)) {
            self.refuse(connection, Hangup::TimedOut);
        }
    }
}

impl Transport for Secure {
    fn connect(&mut self, now: HostTime) -> io::Result<()> {
        self.channels.clear();
        self.events.clear();
        self.inner.connect(now)
    }

    fn receive(&mut self, now: HostTime) -> Option<TransportEvent> {
        while self.events.is_empty() {
            let Some(event) = self.inner.receive(now) else {
                self.end_late_handshakes(now);
                break;
            };
            let connection = event.connection();
            let outcome = match event {
                TransportEvent::Connected(_) => self.begin(connection, now),
                TransportEvent::Received(_, delivery, bytes) => self.take(connection, delivery, bytes),
                TransportEvent::Disconnected(..) => {
                    self.channels.remove(&connection);
                    return Some(event);
                }
                TransportEvent::Discarded(_) => return Some(event),
            };
            if let Err(why) = outcome {
                self.refuse(connection, why);
            }
        }
        self.events.pop_front()
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        match self.channels.get_mut(&to) {
            Some(Channel { state: State::Plain, .. }) => self.inner.send(to, delivery, message),
            Some(Channel { state: State::Sealed(cipher), deadline: None, .. }) => {
                if message.len() + OVERHEAD_BYTES > delivery.max_bytes() {
                    return Err(SendError::TooLong);
                }
                let Some(sealed) = cipher.seal(delivery, message, &mut self.sealed) else {
                    // The connection that follows has new keys.
                    self.refuse(to, Hangup::Closed);
                    return Err(SendError::NotConnected);
                };
                // A refused message never leaves this machine, and the receiver counts only those that do.
                self.inner.send(to, delivery, sealed).map(|()| cipher.spend(delivery))
            }
            _ => Err(SendError::NotConnected),
        }
    }

    fn disconnect(&mut self, connection: Connection) {
        self.channels.remove(&connection);
        self.events.retain(|event| event.connection() != connection);
        self.inner.disconnect(connection);
    }

    fn flush(&mut self, now: HostTime) {
        self.inner.flush(now);
    }

    fn set_waker(&mut self, waker: Waker) {
        self.inner.set_waker(waker);
    }

    fn poll_interval(&self) -> Duration {
        self.inner.poll_interval()
    }

    fn waited(&self) -> Option<f64> {
        self.inner.waited()
    }

    fn stats(&self, connection: Connection) -> LinkStats {
        self.inner.stats(connection)
    }
}

fn handshake(key: &SessionKey, is_server: bool) -> Result<HandshakeState, snow::Error> {
    let builder = snow::Builder::new(PATTERN.parse()?).prologue(PROLOGUE)?.psk(0, &key.0)?;
    if is_server { builder.build_responder() } else { builder.build_initiator() }
}

fn send_handshake(
    transport: &mut dyn Transport,
    to: Connection,
    kind: u8,
    noise: &mut HandshakeState,
) -> Result<(), Hangup> {
    let mut message = [kind; 1 + HANDSHAKE_BYTES];
    noise.write_message(&[], &mut message[1..]).map_err(|_| Hangup::BadMessage)?;
    transport.send(to, Delivery::Reliable, &message).map_err(|_| Hangup::Closed)
}

fn refusal(code: u8) -> Hangup {
    REFUSALS.get(usize::from(code)).copied().unwrap_or(Hangup::Closed)
}
