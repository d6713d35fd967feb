//! One browser's connection. Each binary message is a byte that says how it would travel over UDP, and the session's own.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use cuewire::internal::net::transport::{MAX_QUEUED_BYTES, Watch};
use cuewire::transport::{
    Connection, Delivery, Hangup, HostTime, LinkStats, MAX_RELIABLE_BYTES, SendError, TransportEvent, Waker,
};
use tungstenite::handshake::MidHandshake;
use tungstenite::handshake::server::{NoCallback, ServerHandshake};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Error, HandshakeError, Message, WebSocket};

/// By their first byte.
const DELIVERIES: [Delivery; 2] = [Delivery::Reliable, Delivery::Unreliable];
/// Seconds for a handshake, for a silence, and for last words.
const PATIENCE: f64 = 6.0;
/// So that one caller's flood leaves the others their turn.
const BYTES_PER_TURN: usize = 16 * 1024;

struct Stream {
    socket: Arc<TcpStream>,
    budget: usize,
    stats: LinkStats,
}

impl Read for Stream {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.budget == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let count = (&*self.socket).read(bytes)?;
        self.budget = self.budget.saturating_sub(count);
        self.stats.bytes_received += count as u64;
        Ok(count)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = (&*self.socket).write(bytes)?;
        self.stats.bytes_sent += count as u64;
        self.stats.bytes_queued = self.stats.bytes_queued.saturating_sub(count);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Link {
    id: Connection,
    handshake: Option<MidHandshake<ServerHandshake<Stream, NoCallback>>>,
    socket: Option<WebSocket<Stream>>,
    heard: HostTime,
    is_closing: bool,
    is_backed_up: bool,
    _watches: Vec<Watch<TcpStream>>,
}

fn would_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted))
}

impl Link {
    pub fn new(socket: TcpStream, key: usize, wakers: &[Waker], now: HostTime) -> Option<Self> {
        socket.set_nonblocking(true).and(socket.set_nodelay(true)).ok()?;
        let socket = Arc::new(socket);
        let watches = wakers.iter().map(|waker| waker.watch_as(Arc::clone(&socket), key).ok());
        let _watches = watches.collect::<Option<_>>()?;
        let config = WebSocketConfig::default()
            .read_buffer_size(4096)
            .max_write_buffer_size(MAX_QUEUED_BYTES)
            .max_frame_size(Some(MAX_RELIABLE_BYTES + 1))
            .max_message_size(Some(MAX_RELIABLE_BYTES + 1));
        let stream = Stream { socket, budget: 0, stats: LinkStats::default() };
        let handshake = Some(ServerHandshake::start(stream, NoCallback, Some(config)));
        let id = Connection(key as u64);
        Some(Self {
            id,
            handshake,
            socket: None,
            heard: now,
            is_closing: false,
            is_backed_up: false,
            _watches,
        })
    }

    /// Whether the session has been told of it, and has not ended it.
    pub fn is_known(&self) -> bool {
        self.socket.is_some() && !self.is_closing
    }

    /// False once it is over.
    pub fn read(&mut self, now: HostTime, events: &mut VecDeque<TransportEvent>) -> bool {
        if let Some(mut handshake) = self.handshake.take() {
            handshake.get_mut().get_mut().budget = BYTES_PER_TURN;
            match handshake.handshake() {
                Ok(socket) => self.socket = Some(socket),
                Err(HandshakeError::Interrupted(handshake)) => self.handshake = Some(handshake),
                Err(HandshakeError::Failure(_)) => return false,
            }
            events.extend(self.is_known().then_some(TransportEvent::Connected(self.id)));
        }
        let Some(socket) = &mut self.socket else { return true };
        socket.get_mut().budget = BYTES_PER_TURN;
        let hangup = loop {
            let message = match socket.read() {
                Err(error) if would_block(&error) => return true,
                Err(Error::Capacity(_)) => break Hangup::BadMessage,
                Err(_) => break Hangup::Closed,
                Ok(Message::Close(_)) => continue,
                Ok(_) if self.is_closing => continue,
                Ok(Message::Binary(message)) => message,
                Ok(Message::Text(_)) => break Hangup::BadMessage,
                Ok(_) => {
                    events.push_back(TransportEvent::Discarded(self.id));
                    continue;
                }
            };
            match message
                .split_first()
                .and_then(|(&way, rest)| Some((*DELIVERIES.get(usize::from(way))?, rest)))
            {
                Some((delivery, rest)) if rest.len() <= delivery.max_bytes() => {
                    events.push_back(TransportEvent::Received(self.id, delivery, rest.to_vec()));
                }
                _ => break Hangup::BadMessage,
            }
            self.heard = now;
        };
        events.extend(self.is_known().then_some(TransportEvent::Disconnected(self.id, hangup)));
        false
    }

    pub fn is_in_time(&self, now: HostTime, events: &mut VecDeque<TransportEvent>) -> bool {
        let is_late = now.seconds_since(self.heard) > PATIENCE;
        events.extend(
            (is_late && self.is_known()).then_some(TransportEvent::Disconnected(self.id, Hangup::TimedOut)),
        );
        !is_late
    }

    /// TCP loses nothing, so an unreliable message is dropped here when it would have to wait.
    pub fn send(&mut self, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        let socket = self.socket.as_mut().filter(|_| !self.is_closing).ok_or(SendError::NotConnected)?;
        if message.len() > delivery.max_bytes() {
            return Err(SendError::TooLong);
        }
        if delivery == Delivery::Unreliable && self.is_backed_up {
            return Ok(());
        }
        let framed = [&[u8::from(delivery == Delivery::Unreliable)], message].concat();
        let length = framed.len();
        match socket.write(Message::binary(framed)) {
            Err(Error::WriteBufferFull(_)) => return Err(SendError::Full),
            // Any other failure shows at the next read.
            _ => socket.get_mut().stats.bytes_queued += length,
        }
        Ok(())
    }

    /// Whether nothing is left to write.
    pub fn flush(&mut self) -> bool {
        let Some(socket) = &mut self.socket else { return true };
        self.is_backed_up = socket.flush().is_err_and(|error| would_block(&error));
        if !self.is_backed_up {
            socket.get_mut().stats.bytes_queued = 0;
        }
        !self.is_backed_up
    }

    pub fn close(&mut self) {
        self.is_closing = true;
        // What cannot be written now is tried again by `flush`.
        let _ = self.socket.as_mut().map(|socket| socket.close(None));
    }

    pub fn stats(&self) -> LinkStats {
        self.socket.as_ref().map(|socket| socket.get_ref().stats).unwrap_or_default()
    }
}
