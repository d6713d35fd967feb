//! A server's transport for browsers.

mod link;

use std::collections::{HashMap, VecDeque};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use cuewire::internal::net::transport::Watch;
use cuewire::transport::{
    Connection, Delivery, HostTime, LinkStats, SendError, Transport, TransportEvent, Waker,
};

use self::link::Link;

const LISTENER: usize = 0;
/// Connections beyond the peers: those that are being greeted, refused or closed.
const SPARE: usize = 64;
/// Seconds between two looks for connections that have fallen silent.
const SWEEP: f64 = 0.25;

pub struct WebSockets {
    listener: Arc<TcpListener>,
    /// Empty while the process has no file left, when the listener would stay readable for ever.
    listening: Vec<Watch<TcpListener>>,
    /// The first says which sockets are readable, and the second is the session's.
    wakers: Vec<Waker>,
    links: HashMap<usize, Link>,
    most_links: usize,
    last_key: usize,
    unflushed: Vec<usize>,
    events: VecDeque<TransportEvent>,
    has_read: bool,
    swept: HostTime,
}

impl WebSockets {
    /// Also gives the address that it got.
    pub fn listen(address: SocketAddr, max_peers: usize) -> io::Result<(Self, SocketAddr)> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let bound = listener.local_addr()?;
        let transport = Self {
            listener: Arc::new(listener),
            listening: Vec::new(),
            wakers: vec![Waker::new()?],
            links: HashMap::new(),
            most_links: max_peers.saturating_add(SPARE),
            last_key: LISTENER,
            unflushed: Vec::new(),
            events: VecDeque::new(),
            has_read: false,
            swept: HostTime(i64::MIN / 2),
        };
        Ok((transport, bound))
    }

    fn accept(&mut self, now: HostTime) {
        for _ in 0..SPARE {
            let stream = match self.listener.accept() {
                Ok((stream, _)) => stream,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => continue,
                Err(error) => {
                    tracing::warn!("cannot take a WebSocket: {error}");
                    return self.listening.clear();
                }
            };
            if self.links.len() >= self.most_links {
                // Callers that say nothing must not keep the players out.
                let strangers = self.links.iter().filter(|(_, link)| !link.is_known());
                let Some(oldest) = strangers.map(|(&key, _)| key).min() else { continue };
                self.links.remove(&oldest);
            }
            self.last_key += 1;
            let link = Link::new(stream, self.last_key, &self.wakers, now);
            self.links.extend(link.map(|link| (self.last_key, link)));
        }
    }

    fn read(&mut self, now: HostTime) {
        let mut keys = Vec::new();
        self.wakers[0].readable(&mut keys);
        for key in keys {
            match self.links.get_mut(&key).map(|link| link.read(now, &mut self.events)) {
                Some(false) => drop(self.links.remove(&key)),
                None if key == LISTENER => self.accept(now),
                _ => {}
            }
        }
        if now.seconds_since(self.swept) >= SWEEP {
            self.swept = now;
            self.links.retain(|_, link| link.is_in_time(now, &mut self.events));
            if self.listening.is_empty() {
                let watches =
                    self.wakers.iter().map(|waker| waker.watch_as(Arc::clone(&self.listener), LISTENER));
                self.listening = watches.collect::<io::Result<_>>().unwrap_or_default();
            }
        }
    }
}

impl Transport for WebSockets {
    fn connect(&mut self, _: HostTime) -> io::Result<()> {
        Err(io::Error::new(ErrorKind::Unsupported, "a server cannot connect"))
    }

    fn receive(&mut self, now: HostTime) -> Option<TransportEvent> {
        if self.events.is_empty() && !std::mem::replace(&mut self.has_read, true) {
            self.read(now);
        }
        self.events.pop_front()
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.links.get_mut(&(to.0 as usize)).ok_or(SendError::NotConnected)?.send(delivery, message)?;
        self.unflushed.push(to.0 as usize);
        Ok(())
    }

    fn disconnect(&mut self, connection: Connection) {
        self.events.retain(|event| event.connection() != connection);
        self.links.get_mut(&(connection.0 as usize)).into_iter().for_each(Link::close);
        self.unflushed.push(connection.0 as usize);
    }

    fn flush(&mut self, _: HostTime) {
        self.has_read = false;
        self.unflushed.sort_unstable();
        self.unflushed.dedup();
        self.unflushed.retain(|key| self.links.get_mut(key).is_some_and(|link| !link.flush()));
    }

    fn set_waker(&mut self, waker: Waker) {
        self.wakers.push(waker);
        self.listening.clear();
    }

    fn poll_interval(&self) -> Duration {
        Duration::from_millis(10)
    }

    fn stats(&self, connection: Connection) -> LinkStats {
        self.links.get(&(connection.0 as usize)).map(Link::stats).unwrap_or_default()
    }
}
