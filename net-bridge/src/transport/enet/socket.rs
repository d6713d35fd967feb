//! The socket that ENet sees. It never fails, and reads just enough of a datagram to mend some of ENet's habits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::convert::Infallible;

use cuewire_dsp::HostTime;
use rustc_hash::FxHashMap;
use rusty_enet::{MTU_MAX, PacketReceived};

use super::commands::{ACKNOWLEDGE, DISCONNECT, commands, offender};
use super::connector::Connector;
use super::datagrams::Datagrams;
use super::listener::{Listener, Verdict};
use super::path::{Address, Path};
use super::proof::{Header, Secret};
use super::route::{Counts, Route};

/// Datagrams that one look at the socket may throw away, so that a flood of them cannot hold the thread.
const MOST_STRAYS: usize = 256;
/// Calls of one round that room is made for. Further callers have to call again.
const MOST_CALLS: usize = 16;

pub(super) enum Side {
    Server(Listener),
    Client(Connector),
}

pub(super) struct Socket {
    /// Kept for the paths that are put here.
    pub routes: FxHashMap<Path, Route>,
    /// When each route that holds something back is to be looked at.
    holding: BinaryHeap<Reverse<(HostTime, Path)>>,
    pub now: HostTime,
    pub datagrams: Box<dyn Datagrams>,
    /// The slots and paths of peers that have sent what no session sends.
    pub offenders: Vec<(usize, Path)>,
    /// The attempts to connect that ENet has been given, and has ignored if it had no free slot.
    pub calls: Vec<(Path, Vec<u8>)>,
    /// Those that it is to be given again.
    pub recalls: Vec<(Path, Vec<u8>)>,
    /// The slots of peers whose routes have moved, and where to.
    pub moves: Vec<(usize, Path)>,
    /// Nothing more has come, as of the last look.
    pub is_empty: bool,
    side: Side,
    buffer: Box<[u8; MTU_MAX]>,
    held: Option<(Address, usize)>,
    handed_over: bool,
}

impl Socket {
    pub fn new(datagrams: Box<dyn Datagrams>, side: Side) -> Self {
        Self {
            datagrams,
            routes: FxHashMap::default(),
            holding: BinaryHeap::new(),
            now: HostTime::default(),
            offenders: Vec::new(),
            calls: Vec::new(),
            recalls: Vec::new(),
            moves: Vec::new(),
            is_empty: true,
            side,
            buffer: Box::new([0; MTU_MAX]),
            held: None,
            handed_over: false,
        }
    }

    /// Says whether a datagram waits. Call it once the messages from earlier ones have been taken from ENet.
    pub fn begin_service(&mut self) -> bool {
        self.handed_over = false;
        self.peek().is_some()
    }

    pub fn counts_of(&self, path: Option<Path>) -> Counts {
        path.and_then(|path| self.routes.get(&path)).map(|route| route.counts).unwrap_or_default()
    }

    /// Replaces the secret by which the client in that slot proves a new address.
    pub fn set_secret(&mut self, slot: usize, secret: Secret) {
        match &mut self.side {
            Side::Server(listener) => listener.set_secret(slot, secret),
            Side::Client(connector) => connector.set_secret(secret),
        }
    }

    /// For a slot that ENet has freed.
    pub fn forget(&mut self, slot: usize) {
        if let Side::Server(listener) = &mut self.side {
            listener.forget(slot);
        }
    }

    /// Puts all that is due on the wire.
    pub fn flush(&mut self) {
        while let Some(&Reverse((_, to))) = self.holding.peek().filter(|first| first.0.0 <= self.now) {
            self.holding.pop();
            self.routes.entry(to).and_modify(|route| route.release(&mut *self.datagrams, to, self.now));
        }
        self.datagrams.flush();
    }

    pub fn is_holding_back(&self) -> bool {
        !self.holding.is_empty()
    }

    pub fn has_more(&self) -> bool {
        !self.is_empty || !self.recalls.is_empty()
    }

    fn peek(&mut self) -> Option<(Address, usize)> {
        for _ in 0..MOST_STRAYS {
            if self.held.is_some() {
                break;
            }
            if let Some((from, call)) = self.recalls.pop() {
                self.buffer[..call.len()].copy_from_slice(&call);
                (self.held, self.is_empty) = (Some((Address::Unproven(from), call.len())), false);
                break;
            }
            let next = self.datagrams.receive(&mut self.buffer[..]);
            self.is_empty = next.is_none();
            let (remote, length) = next?;
            self.held = self.admit(Path { remote, local: self.datagrams.called() }, length);
        }
        self.held
    }

    /// How much of the datagram in the buffer ENet is to be given, and as whose.
    fn admit(&mut self, from: Path, length: usize) -> Option<(Address, usize)> {
        let (out, datagram) = (&mut *self.datagrams, &mut self.buffer[..length]);
        let listener = match &mut self.side {
            Side::Server(listener) => listener,
            Side::Client(connector) => {
                let server = Address::Proven(from.remote.into());
                let is_admitted = connector.admit(out, from, datagram, self.now);
                // A challenge says that the server has been dropping what came from here.
                if let Some(route) =
                    self.routes.get_mut(&from).filter(|_| super::proof::nonce_in(datagram).is_some())
                {
                    route.catch_up(out, from, self.now);
                }
                return is_admitted.then_some((server, length));
            }
        };
        match listener.judge(out, from, datagram, |path| self.routes.contains_key(&path)) {
            Verdict::Drop => None,
            Verdict::Call(length) => Some((Address::Unproven(from), length)),
            Verdict::Pass => Some((Address::Proven(from), length)),
            Verdict::Move(slot, left) => {
                let mut route = self.routes.remove(&left)?;
                route.catch_up(out, from, self.now);
                self.routes.insert(from, route);
                self.moves.push((slot, from));
                Some((Address::Moved(from), size_of::<Header>()))
            }
        }
    }
}

impl rusty_enet::Socket for Socket {
    type Address = Address;
    type Error = Infallible;

    fn send(&mut self, address: Address, datagram: &[u8]) -> Result<usize, Infallible> {
        let (out, to) = (&mut *self.datagrams, address.path());
        let mut route = self.routes.get_mut(&to);
        let copies = match (&mut self.side, address) {
            (Side::Client(connector), _) => connector.copies(datagram),
            (Side::Server(listener), Address::Unproven(_)) => {
                listener.send_unproven(out, to, datagram);
                0
            }
            (Side::Server(listener), _) => {
                if let Some((DISCONNECT, command)) = commands(datagram).next()
                    && command[0] & ACKNOWLEDGE == 0
                    && route.is_some()
                {
                    listener.keep_farewell(to, datagram, self.now);
                }
                1
            }
        };
        for _ in 0..copies {
            match &mut route {
                Some(route) => {
                    self.holding.extend(route.send(out, to, datagram, self.now).map(|due| Reverse((due, to))))
                }
                None => to.send(out, datagram),
            }
        }
        Ok(datagram.len())
    }

    fn receive(&mut self, into: &mut [u8; MTU_MAX]) -> Result<Option<(Address, PacketReceived)>, Infallible> {
        let Some((address, length)) = self.peek() else { return Ok(None) };
        let (from, datagram) = (address.path(), &self.buffer[..length]);
        // A disconnect makes ENet discard messages not yet taken, such as the reason for it.
        if self.handed_over && matches!(commands(datagram).next(), Some((DISCONNECT, _))) {
            return Ok(None);
        }
        if let Address::Unproven(_) = address {
            if self.calls.len() < MOST_CALLS {
                self.calls.push((from, datagram.to_vec()));
            }
        } else if let Some(route) = self.routes.get_mut(&from) {
            route.received(&mut *self.datagrams, from, datagram, self.now);
        }
        self.offenders.extend(offender(datagram).map(|slot| (slot, from)));
        into[..length].copy_from_slice(datagram);
        self.held = None;
        self.handed_over = true;
        Ok(Some((address, PacketReceived::Complete(length))))
    }
}
