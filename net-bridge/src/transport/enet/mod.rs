//! The built-in transport.

mod caller;
mod commands;
mod connector;
mod datagrams;
mod listener;
mod overhead;
#[cfg(target_os = "linux")]
mod packet_info;
mod path;
mod proof;
mod route;
mod slot;
mod socket;
#[cfg_attr(target_os = "linux", path = "batch.rs")]
#[cfg_attr(not(target_os = "linux"), path = "single.rs")]
mod syscalls;
mod udp;
mod unanswered;
#[cfg(target_os = "linux")]
mod writer;

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use cuewire_dsp::HostTime;
use rusty_enet::{Event, EventNoRef, Host, HostSettings, PeerID, PeerState};

use self::connector::Connector;
pub use self::datagrams::Datagrams;
use self::listener::Listener;
use self::path::{Address, Path};
use self::proof::Secrets;
use self::route::Route;
use self::slot::{Phase, RELIABLE_CHANNEL, Slot};
use self::socket::{Side, Socket};
pub use self::udp::Udp;
use super::{
    Connection, Delivery, Hangup, LinkStats, MAX_QUEUED_BYTES, MAX_RELIABLE_BYTES, SendError, Transport,
    TransportEvent, Waker,
};

const CHANNELS: usize = 2;
/// The payload of the smallest packet that every IPv6 path carries.
const MTU: u16 = 1232;
/// A connection's number holds its slot in these low bits, under a count that never repeats.
const SLOT_BITS: u32 = 12;
/// How often ENet may resend while something is unacknowledged.
const BUSY_INTERVAL: Duration = Duration::from_millis(5);
/// ENet reads up to 256 datagrams in a service, and stops at each new connection.
const SERVICES_PER_ROUND: usize = 16;
/// How often timeouts are looked at.
const IDLE_INTERVAL: Duration = Duration::from_millis(50);

/// ENet over UDP, on IPv4 or IPv6. It speaks the same protocol as the C library.
pub struct EnetTransport {
    // `Host` claims to be `Send` whatever it holds. Here it holds only a `Send` socket and clock, and no packet
    // of its own outlives a call.
    host: Host<Socket>,
    slots: Vec<Slot>,
    events: VecDeque<TransportEvent>,
    local: SocketAddr,
    server: Option<SocketAddr>,
    /// What ENet's clock reads.
    milliseconds: Arc<AtomicU64>,
    origin: Option<HostTime>,
    now: HostTime,
    next_service: HostTime,
    next_sweep: HostTime,
    connections: u64,
    flushes: u64,
    unflushed: bool,
    busy: bool,
    /// The socket has been read since `receive` last gave `None`.
    round_done: bool,
    /// Whoever drives it is woken by a datagram.
    watched: bool,
}

impl EnetTransport {
    /// A server for up to `max_peers` clients, from 1 to 4,095. Port 0 takes any free port.
    pub fn listen(address: SocketAddr, max_peers: usize) -> io::Result<Self> {
        let (udp, local) = Udp::listen(address)?;
        Self::with_key(Box::new(udp), local, None, max_peers, random_key()?)
    }

    /// A client of the server at `server`, not yet connected.
    pub fn client(mut server: SocketAddr) -> io::Result<Self> {
        server.set_ip(server.ip().to_canonical());
        let (loopback, any): (IpAddr, IpAddr) = match server {
            SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST.into(), Ipv4Addr::UNSPECIFIED.into()),
            SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST.into(), Ipv6Addr::UNSPECIFIED.into()),
        };
        if server.ip() == any {
            server.set_ip(loopback);
        }
        if server.port() == 0 {
            return Err(io::Error::new(ErrorKind::InvalidInput, "a server's port cannot be 0"));
        }
        let (udp, local) =
            Udp::bind(SocketAddr::new(if server.ip().is_loopback() { loopback } else { any }, 0))?;
        Self::with_key(Box::new(udp), local, Some(server), 1, random_key()?)
    }

    /// The address that its socket is bound to.
    pub fn local_address(&self) -> SocketAddr {
        self.local
    }

    /// A server, or the client of `server`, on any socket. All its secrets follow from `seed`, so it is for
    /// simulations and tests.
    pub fn new(
        datagrams: Box<dyn Datagrams>,
        local: SocketAddr,
        server: Option<SocketAddr>,
        max_peers: usize,
        seed: u32,
    ) -> io::Result<Self> {
        Self::with_key(datagrams, local, server, max_peers, u128::from(seed).to_le_bytes())
    }

    fn with_key(
        datagrams: Box<dyn Datagrams>,
        local: SocketAddr,
        server: Option<SocketAddr>,
        max_peers: usize,
        key: [u8; 16],
    ) -> io::Result<Self> {
        let mut secrets = Secrets::new(key);
        let milliseconds = Arc::new(AtomicU64::new(0));
        let clock = Arc::clone(&milliseconds);
        let settings = HostSettings {
            peer_limit: max_peers,
            channel_limit: CHANNELS,
            // ENet takes a time of 0 to mean "never".
            time: Box::new(move || Duration::from_millis(1000 + clock.load(Ordering::Relaxed))),
            seed: Some(u32::from_le_bytes(secrets.draw())),
            ..HostSettings::default()
        };
        let side = match server {
            Some(server) => Side::Client(Connector::new(server.into())),
            None => Side::Server(Listener::new(max_peers.min(PeerID::MAX), secrets)),
        };
        let mut host = Host::new(Socket::new(datagrams, side), settings).map_err(|_| {
            io::Error::new(ErrorKind::InvalidInput, format!("ENet takes 1 to 4095 peers, not {max_peers}"))
        })?;
        host.set_mtu(MTU).map_err(io::Error::other)?;
        host.set_maximum_packet_size(MAX_RELIABLE_BYTES).map_err(io::Error::other)?;
        // Once this fills ENet refuses even the message that the rest wait for, so it exceeds a sender's queue.
        host.set_maximum_waiting_data(MAX_QUEUED_BYTES + MAX_RELIABLE_BYTES).map_err(io::Error::other)?;
        Ok(Self {
            host,
            slots: (0..max_peers).map(|_| Slot::default()).collect(),
            events: VecDeque::new(),
            local,
            server,
            milliseconds,
            origin: None,
            now: HostTime(i64::MIN),
            next_service: HostTime(i64::MIN),
            next_sweep: HostTime(i64::MIN),
            connections: 0,
            flushes: 0,
            unflushed: false,
            busy: false,
            round_done: false,
            watched: false,
        })
    }

    /// For a driver that knows by itself when a datagram arrives.
    pub(super) fn watched(mut self) -> Self {
        self.watched = true;
        self
    }

    fn set_time(&mut self, now: HostTime) {
        self.now = self.now.max(now);
        self.host.socket_mut().now = self.now;
        let elapsed = self.now.0.saturating_sub(self.origin.get_or_insert(now).0);
        self.milliseconds.store(elapsed as u64 / 1_000_000, Ordering::Relaxed);
    }

    fn number(&mut self, slot: usize) -> Connection {
        self.connections += 1;
        Connection(self.connections << SLOT_BITS | slot as u64)
    }

    fn slot_of(&self, connection: Connection) -> Option<usize> {
        let slot = (connection.0 & ((1 << SLOT_BITS) - 1)) as usize;
        (self.slots.get(slot)?.phase == Phase::Open(connection)).then_some(slot)
    }

    fn path_of(&self, slot: usize) -> Option<Path> {
        self.host.get_peer(PeerID(slot))?.address().map(Address::path)
    }

    /// ENet visits every peer in each service, so it is called only for a datagram or a timer, and not per message.
    fn service(&mut self) {
        for _ in 0..SERVICES_PER_ROUND {
            if !self.host.socket_mut().begin_service() && self.now < self.next_service {
                break;
            }
            self.next_service = self.now + BUSY_INTERVAL;
            let Ok(first) = self.host.service();
            let mut next = first.map(Event::no_ref);
            for (slot, path) in self.host.socket_mut().moves.drain(..) {
                self.slots[slot].path = Some(path);
            }
            while let Some(event) = next {
                self.take(event);
                next = self.host.check_events().map(Event::no_ref);
            }
            while let Some((slot, from)) = self.host.socket_mut().offenders.pop() {
                if self.path_of(slot) == Some(from) {
                    self.cut(slot, Hangup::BadMessage);
                }
            }
            if self.host.socket().is_empty {
                break;
            }
        }
        self.make_room();
        if self.now >= self.next_sweep {
            self.next_sweep = self.now + IDLE_INTERVAL;
            self.sweep();
        }
        self.host.socket_mut().flush();
    }

    /// Gives each caller that found every slot taken the one that has been opening or closing for longest. Otherwise
    /// a few hundred unfinished calls a second would keep everyone out.
    fn make_room(&mut self) {
        let calls = std::mem::take(&mut self.host.socket_mut().calls);
        if calls.is_empty() || self.host.peers().any(|peer| peer.state() == PeerState::Disconnected) {
            return;
        }
        self.sweep();
        for (from, call) in calls {
            let is_answered = self.host.socket().recalls.iter().any(|recall| recall.0 == from)
                || (0..self.slots.len()).any(|slot| self.path_of(slot) == Some(from));
            let idle =
                self.slots.iter().enumerate().filter_map(|(index, slot)| Some((slot.idle_since()?, index)));
            if let Some((_, oldest)) = idle.min().filter(|_| !is_answered) {
                self.cut(oldest, Hangup::TimedOut);
                self.host.socket_mut().recalls.push((from, call));
            }
        }
    }

    fn take(&mut self, event: EventNoRef) {
        match event {
            EventNoRef::Connect { peer, .. } => self.open(peer.0),
            EventNoRef::Disconnect { peer, .. } => self.forget(peer.0, Hangup::Closed),
            EventNoRef::Receive { peer, channel_id, packet } => {
                let Phase::Open(connection) = self.slots[peer.0].phase else { return };
                let delivery =
                    if channel_id == RELIABLE_CHANNEL { Delivery::Reliable } else { Delivery::Unreliable };
                if packet.data().len() > delivery.max_bytes() {
                    self.cut(peer.0, Hangup::BadMessage);
                } else {
                    self.slots[peer.0]
                        .overhead
                        .count_message(packet.data().len(), delivery == Delivery::Reliable);
                    self.events.push_back(TransportEvent::Received(
                        connection,
                        delivery,
                        packet.data().to_vec(),
                    ));
                }
            }
        }
    }

    fn open(&mut self, slot: usize) {
        // A client that calls again from the same port has given up its earlier connection.
        let path = self.path_of(slot);
        if let Some(path) = path {
            if self.host.socket().routes.contains_key(&path)
                && let Some(earlier) = self.slots.iter().position(|other| other.path == Some(path))
            {
                self.host.peer_mut(PeerID(earlier)).reset();
                self.forget(earlier, Hangup::Closed);
            }
            self.host.socket_mut().routes.insert(path, Route::default());
        }
        let connection = match self.slots[slot].phase {
            Phase::Calling(connection) => connection,
            _ => self.number(slot),
        };
        self.slots[slot] = Slot::new(Phase::Open(connection), self.now);
        self.slots[slot].path = path;
        let peer = self.host.peer_mut(PeerID(slot));
        // With no deceleration, ENet stops dropping unreliable packets whenever the round trip grows.
        peer.set_throttle(5000, 2, 0);
        peer.set_ping_interval(1000);
        // The slot notices silence first. ENet doubles its wait with every resend, so after a partition one message can
        // hold up the rest on a link that is well again: past this, connecting afresh is quicker.
        peer.set_timeout(32, 10_000, 10_000);
        self.unflushed = true;
        self.busy = true;
        self.events.push_back(TransportEvent::Connected(connection));
    }

    fn cut(&mut self, slot: usize, why: Hangup) {
        // A word to an address that has called again since would end its new connection.
        let is_replaced = self.slots[slot].idle_since().is_some()
            && self.path_of(slot).is_some_and(|to| self.host.socket().routes.contains_key(&to));
        let peer = self.host.peer_mut(PeerID(slot));
        if is_replaced {
            peer.reset()
        } else {
            peer.disconnect_now(0)
        }
        self.forget(slot, why);
    }

    /// Frees a slot, and gives the phase that it was in.
    fn clear(&mut self, slot: usize) -> Phase {
        let slot = std::mem::take(&mut self.slots[slot]);
        if let Some(path) = slot.path {
            self.host.socket_mut().routes.remove(&path);
        }
        slot.phase
    }

    fn forget(&mut self, slot: usize, why: Hangup) {
        self.host.socket_mut().forget(slot);
        match self.clear(slot) {
            Phase::Open(connection) => self.events.push_back(TransportEvent::Disconnected(connection, why)),
            Phase::Calling(connection) => {
                self.events.push_back(TransportEvent::Disconnected(connection, Hangup::Unreachable));
            }
            Phase::Answering => {
                let attempt = self.number(slot);
                self.events.push_back(TransportEvent::Disconnected(attempt, why));
            }
            Phase::Free | Phase::Closing => {}
        }
    }

    fn sweep(&mut self) {
        self.busy = false;
        for index in 0..self.slots.len() {
            let (slot, peer) = (&mut self.slots[index], self.host.peer(PeerID(index)));
            match (slot.phase, peer.state() == PeerState::Disconnected) {
                (Phase::Free, true) => {}
                (Phase::Free, false) => *slot = Slot::new(Phase::Answering, self.now),
                (_, true) => self.forget(index, Hangup::Closed),
                (_, false) if slot.is_overdue(self.host.socket().counts_of(slot.path), self.now) => {
                    self.cut(index, Hangup::TimedOut)
                }
                (phase, false) => {
                    self.busy |= slot.awaits_answer();
                    if let (Phase::Open(connection), None) = (phase, self.server) {
                        let excess =
                            slot.overhead.take_excess(self.host.socket().counts_of(slot.path), self.now);
                        self.events
                            .extend(std::iter::repeat_n(TransportEvent::Discarded(connection), excess));
                    }
                }
            }
        }
    }

    fn hang_up_on_everyone(&mut self) {
        self.host.flush();
        for peer in self.host.peers_mut() {
            peer.disconnect_now(0);
        }
        self.host.socket_mut().flush();
        self.slots.fill_with(Slot::default);
        self.host.socket_mut().routes.clear();
        self.events.clear();
    }
}

impl Transport for EnetTransport {
    fn connect(&mut self, now: HostTime) -> io::Result<()> {
        let server =
            self.server.ok_or_else(|| io::Error::new(ErrorKind::Unsupported, "a server cannot connect"))?;
        self.set_time(now);
        self.hang_up_on_everyone();
        self.host.connect(Address::Proven(server.into()), CHANNELS, 0).map_err(io::Error::other)?;
        self.slots[0] = Slot::new(Phase::Calling(self.number(0)), self.now);
        self.unflushed = true;
        self.busy = true;
        Ok(())
    }

    fn receive(&mut self, now: HostTime) -> Option<TransportEvent> {
        self.set_time(now);
        // One bounded look at the socket a round, so that a flood cannot keep the caller from its other work.
        if self.events.is_empty() && !self.round_done {
            self.service();
        }
        let event = self.events.pop_front();
        self.round_done = event.is_some();
        event
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        let slot = self.slot_of(to).ok_or(SendError::NotConnected)?;
        if message.len() > delivery.max_bytes() {
            return Err(SendError::TooLong);
        }
        self.unflushed = true;
        self.busy |= delivery == Delivery::Reliable;
        self.slots[slot].send(self.host.peer_mut(PeerID(slot)), delivery, message, self.flushes)
    }

    fn disconnect(&mut self, connection: Connection) {
        self.events.retain(|event| event.connection() != connection);
        if let Some(slot) = self.slot_of(connection) {
            self.host.peer_mut(PeerID(slot)).disconnect_later(0);
            self.clear(slot);
            self.slots[slot] = Slot::new(Phase::Closing, self.now);
            self.unflushed = true;
            self.busy = true;
        }
    }

    fn flush(&mut self, now: HostTime) {
        self.set_time(now);
        if std::mem::take(&mut self.unflushed) {
            self.flushes += 1;
            self.host.flush();
            self.host.socket_mut().flush();
        }
    }

    fn set_secret(&mut self, connection: Connection, secret: [u8; 16]) {
        if let Some(slot) = self.slot_of(connection) {
            self.host.socket_mut().set_secret(slot, secret);
        }
    }

    fn set_waker(&mut self, waker: Waker) {
        self.watched = self.host.socket_mut().datagrams.watch(&waker).is_ok();
    }

    fn poll_interval(&self) -> Duration {
        if self.host.socket().has_more() || !self.events.is_empty() {
            Duration::ZERO
        } else if !self.watched {
            Duration::from_millis(1)
        } else if self.busy || self.host.socket().is_holding_back() {
            BUSY_INTERVAL
        } else {
            IDLE_INTERVAL
        }
    }

    fn stats(&self, connection: Connection) -> LinkStats {
        let Some(index) = self.slot_of(connection) else { return LinkStats::default() };
        let slot = &self.slots[index];
        slot.stats(self.host.peer(PeerID(index)), self.host.socket().counts_of(slot.path))
    }
}

impl Drop for EnetTransport {
    fn drop(&mut self) {
        // A hang-up that arrived together with a connection's last messages would make ENet discard them.
        self.host.flush();
        for slot in (0..self.slots.len()).filter(|&slot| matches!(self.slots[slot].phase, Phase::Closing)) {
            self.host.peer_mut(PeerID(slot)).reset();
        }
        self.hang_up_on_everyone();
    }
}

fn random_key() -> io::Result<[u8; 16]> {
    let mut key = [0; 16];
    getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(key)
}
