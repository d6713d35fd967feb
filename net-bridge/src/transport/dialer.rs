//! A client of a server that is known by name.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Duration;

use cuewire_dsp::HostTime;

use super::lookup::{Lookup, Resolver};
use super::{
    Connection, Delivery, EnetTransport, Hangup, LinkStats, SendError, Transport, TransportEvent, Waker,
};

const MOST_NAME_BYTES: usize = 255;
const MOST_ADDRESSES: usize = 32;
/// Seconds from the call to one address to that to the next, as in RFC 8305, and from the first to the last.
const STAGGER: (f64, f64) = (0.25, 2.0);
/// Seconds for which a lookup is awaited if there are addresses from an earlier one.
const LOOKUP_PATIENCE: f64 = 0.5;
/// Seconds after which an attempt fails, within the 5 that a transport has.
const PATIENCE: f64 = 4.5;
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Looks the name up for each attempt to connect, calls its addresses in turn without waiting for any to fail, and
/// keeps the first that answers.
pub struct Dialer {
    name: String,
    resolver: Resolver,
    /// At most one runs. It may outlast the attempt that began it, and then serves the next.
    lookup: Option<Lookup>,
    on_abandoned_lookup: fn(),
    /// From the latest lookup that found any, in the order of calling.
    addresses: Vec<SocketAddr>,
    attempt: Option<Attempt>,
    connected: Option<EnetTransport>,
    waker: Option<Waker>,
}

struct Attempt {
    began: HostTime,
    next_call: HostTime,
    called: Vec<SocketAddr>,
    calls: Vec<EnetTransport>,
}

impl Dialer {
    /// For `HOST:PORT`, whose form alone is checked here.
    pub fn new(name: &str, resolver: Resolver) -> io::Result<Self> {
        let invalid = |cause| Err(io::Error::new(ErrorKind::InvalidInput, cause));
        let Some((host, port)) = name.rsplit_once(':') else { return invalid("it has no port") };
        if !port.parse::<u16>().is_ok_and(|port| port > 0) {
            return invalid("the server's port must be from 1 to 65535");
        }
        if !(1..=MOST_NAME_BYTES).contains(&host.len()) || host.contains(|c: char| c.is_control() || c == ' ')
        {
            return invalid("a host's name has 1 to 255 bytes, with no space or control character");
        }
        let (name, addresses) = (name.to_owned(), Vec::new());
        Ok(Self {
            name,
            resolver,
            lookup: None,
            on_abandoned_lookup: || {},
            addresses,
            attempt: None,
            connected: None,
            waker: None,
        })
    }

    /// `call` is made if a lookup's thread has to be left running.
    pub fn on_abandoned_lookup(self, call: fn()) -> Self {
        Self { on_abandoned_lookup: call, ..self }
    }

    fn take_answer(&mut self) {
        let Some(answer) = self.lookup.as_mut().and_then(Lookup::poll) else { return };
        self.lookup = None;
        match answer {
            Ok(found) if found.is_empty() => {}
            Ok(found) => self.addresses = in_calling_order(&found),
            Err(error) => tracing::debug!(name = self.name, %error, "a name was not found"),
        }
    }

    fn advance(&mut self, now: HostTime) -> Option<TransportEvent> {
        self.take_answer();
        let attempt = self.attempt.as_mut()?;
        let age = now.seconds_since(attempt.began);
        let mut waiting = self.addresses.iter().filter(|address| !attempt.called.contains(address));
        let (next, is_last) = (waiting.next().copied(), waiting.next().is_none());
        if let Some(address) = next
            && now >= attempt.next_call
            && (self.lookup.is_none() || age >= LOOKUP_PATIENCE)
        {
            attempt.called.push(address);
            match call(address, self.waker.as_ref(), now) {
                Ok(call) => {
                    attempt.calls.push(call);
                    attempt.next_call =
                        now.plus_seconds(STAGGER.0.min(STAGGER.1 / self.addresses.len() as f64));
                }
                Err(error) => tracing::debug!(%address, %error, "an address cannot be called"),
            }
        }
        for index in (0..attempt.calls.len()).rev() {
            match attempt.calls[index].receive(now) {
                Some(event @ TransportEvent::Connected(_)) => {
                    self.connected = Some(attempt.calls.remove(index));
                    self.attempt = None;
                    return Some(event);
                }
                Some(_) => drop(attempt.calls.remove(index)),
                None => {}
            }
        }
        if age < PATIENCE && (self.lookup.is_some() || !is_last || !attempt.calls.is_empty()) {
            return None;
        }
        let why = if attempt.called.is_empty() { Hangup::UnknownName } else { Hangup::Unreachable };
        self.attempt = None;
        Some(TransportEvent::Disconnected(Connection(0), why))
    }

    fn transports(&mut self) -> impl Iterator<Item = &mut EnetTransport> {
        self.connected.iter_mut().chain(self.attempt.iter_mut().flat_map(|attempt| &mut attempt.calls))
    }
}

impl Transport for Dialer {
    fn connect(&mut self, now: HostTime) -> io::Result<()> {
        (self.connected, self.attempt) = (None, None);
        self.take_answer();
        if self.lookup.is_none() {
            self.lookup =
                Some(Lookup::start(self.resolver.clone(), self.name.clone(), self.on_abandoned_lookup)?);
        }
        self.attempt = Some(Attempt { began: now, next_call: now, called: Vec::new(), calls: Vec::new() });
        Ok(())
    }

    fn receive(&mut self, now: HostTime) -> Option<TransportEvent> {
        match &mut self.connected {
            Some(transport) => transport.receive(now),
            None => self.advance(now),
        }
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.connected.as_mut().ok_or(SendError::NotConnected)?.send(to, delivery, message)
    }

    fn disconnect(&mut self, connection: Connection) {
        self.connected.iter_mut().for_each(|transport| transport.disconnect(connection));
    }

    fn flush(&mut self, now: HostTime) {
        self.transports().for_each(|transport| transport.flush(now));
    }

    fn set_waker(&mut self, waker: Waker) {
        self.transports().for_each(|transport| transport.set_waker(waker.clone()));
        self.waker = Some(waker);
    }

    fn poll_interval(&self) -> Duration {
        self.connected.as_ref().map_or(POLL_INTERVAL, Transport::poll_interval)
    }

    fn stats(&self, connection: Connection) -> LinkStats {
        self.connected.as_ref().map(|transport| transport.stats(connection)).unwrap_or_default()
    }

    fn set_secret(&mut self, connection: Connection, secret: [u8; 16]) {
        self.connected.iter_mut().for_each(|transport| transport.set_secret(connection, secret));
    }
}

fn call(address: SocketAddr, waker: Option<&Waker>, now: HostTime) -> io::Result<EnetTransport> {
    let mut transport = EnetTransport::client(address)?;
    waker.inspect(|&waker| transport.set_waker(waker.clone()));
    transport.connect(now)?;
    Ok(transport)
}

/// The two families take turns, so that one which is broken costs little. IPv4 leads, since a server that listens on
/// a name takes that.
fn in_calling_order(found: &[SocketAddr]) -> Vec<SocketAddr> {
    let (mut seen, mut counts) = (std::collections::HashSet::new(), [0_usize; 2]);
    let mut ordered: Vec<_> = found.iter().copied().filter(|&address| seen.insert(address)).collect();
    ordered.sort_by_cached_key(|address| {
        let turn = &mut counts[usize::from(address.is_ipv6())];
        *turn += 1;
        (*turn, address.is_ipv6())
    });
    ordered.truncate(MOST_ADDRESSES);
    ordered
}
