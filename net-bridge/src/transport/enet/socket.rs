//! The socket that ENet sees. It never fails, and reads just enough of a datagram to mend some of ENet's habits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;

use cuewire_dsp::HostTime;
use rustc_hash::FxHashMap;
use rusty_enet::{MTU_MAX, PacketReceived};

use super::commands::{
    ACKNOWLEDGE, CONNECT, DISCONNECT, SEND_UNSEQUENCED, VERIFY_CONNECT, call_id, commands, offender,
};
use super::route::{Counts, Route};
use crate::transport::Waker;

/// Enough for ENet's handshake, the key exchange and the greeting.
const OPENING_DATAGRAMS: u32 = 8;
/// Datagrams that one look at the socket may throw away, so that a flood of them cannot hold the thread.
const MOST_STRAYS: usize = 256;
const MOST_FAREWELLS: usize = 4096;
/// Seconds after which one is forgotten. A peer that speaks later than that times out by itself.
const FAREWELL_TIME: f64 = 300.0;
/// Calls of one round that room is made for. Further callers have to call again.
const MOST_CALLS: usize = 16;

/// A real or virtual UDP socket. What cannot be sent is lost, as it might have been anyway.
pub trait Datagrams: Send {
    /// Sends a datagram, at the next flush if not before.
    fn send(&mut self, to: SocketAddr, datagram: &[u8]);
    /// Sends those that wait.
    fn flush(&mut self) {}
    /// The sender and the length of the next datagram, if one has come.
    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)>;
    /// Has `waker` woken by every datagram.
    fn watch(&mut self, _waker: &Waker) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct Socket {
    /// Kept for the addresses that are put here.
    pub routes: FxHashMap<SocketAddr, Route>,
    /// When each route that holds something back is to be looked at.
    holding: BinaryHeap<Reverse<(HostTime, SocketAddr)>>,
    pub now: HostTime,
    pub datagrams: Box<dyn Datagrams>,
    /// The slots and addresses of peers that have sent what no session sends.
    pub offenders: Vec<(usize, SocketAddr)>,
    /// The attempts to connect that ENet has been given, and has ignored if it had no free slot.
    pub calls: Vec<(SocketAddr, Vec<u8>)>,
    /// Those that it is to be given again.
    pub recalls: Vec<(SocketAddr, Vec<u8>)>,
    /// Nothing more has come, as of the last look.
    pub is_empty: bool,
    /// A client hears only its server.
    only_from: Option<SocketAddr>,
    /// The last word to each peer that was cut off. One that was asleep or out of reach gets it again when it speaks,
    /// and need not wait out its own timeout.
    farewells: FxHashMap<SocketAddr, (HostTime, Vec<u8>)>,
    buffer: Box<[u8; MTU_MAX]>,
    held: Option<(SocketAddr, usize)>,
    handed_over: bool,
    still_to_double: u32,
    /// Of a client's latest call.
    call_id: Option<[u8; 4]>,
}

impl Socket {
    pub fn new(datagrams: Box<dyn Datagrams>, only_from: Option<SocketAddr>) -> Self {
        Self {
            datagrams,
            routes: FxHashMap::default(),
            holding: BinaryHeap::new(),
            now: HostTime::default(),
            offenders: Vec::new(),
            calls: Vec::new(),
            recalls: Vec::new(),
            is_empty: true,
            farewells: FxHashMap::default(),
            only_from,
            buffer: Box::new([0; MTU_MAX]),
            held: None,
            handed_over: false,
            still_to_double: 0,
            call_id: None,
        }
    }

    /// Says whether a datagram waits. Call it once the messages from earlier ones have been taken from ENet.
    pub fn begin_service(&mut self) -> bool {
        self.handed_over = false;
        self.peek().is_some()
    }

    pub fn counts_of(&self, address: Option<SocketAddr>) -> Counts {
        address.and_then(|address| self.routes.get(&address)).map(|route| route.counts).unwrap_or_default()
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

    fn peek(&mut self) -> Option<(SocketAddr, usize)> {
        for _ in 0..MOST_STRAYS {
            if self.held.is_some() {
                break;
            }
            let recalled = self.recalls.pop().map(|(from, call)| {
                self.buffer[..call.len()].copy_from_slice(&call);
                (from, call.len())
            });
            let next = recalled.or_else(|| self.datagrams.receive(&mut self.buffer[..]));
            self.is_empty = next.is_none();
            let (from, length) = next?;
            // The answer to an earlier call, from a server that was held up, would make ENet give up this one.
            let is_stale = || {
                let first = commands(&self.buffer[..length]).next();
                matches!(first, Some((VERIFY_CONNECT, head)) if call_id(head) != self.call_id)
            };
            if self.only_from.is_none_or(|server| server == from && !is_stale()) {
                self.held = Some((from, length));
            }
        }
        self.held
    }
}

impl rusty_enet::Socket for Socket {
    type Address = SocketAddr;
    type Error = Infallible;

    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> Result<usize, Infallible> {
        // Until it has measured a round trip ENet waits 500 ms to resend, so the opening is sent twice.
        let twice = match commands(datagram).next() {
            Some((CONNECT, head)) => {
                (self.still_to_double, self.call_id) = (OPENING_DATAGRAMS, call_id(head));
                true
            }
            Some((VERIFY_CONNECT, _)) => {
                self.farewells.remove(&to);
                true
            }
            Some((DISCONNECT, command))
                if command[0] & ACKNOWLEDGE == 0
                    && self.only_from.is_none()
                    && self.routes.contains_key(&to) =>
            {
                self.farewells.retain(|_, word| self.now.seconds_since(word.0) < FAREWELL_TIME);
                if self.farewells.len() == MOST_FAREWELLS {
                    self.farewells.clear();
                }
                self.farewells.insert(to, (self.now, datagram.to_vec()));
                false
            }
            Some((command, _)) if command != SEND_UNSEQUENCED && self.still_to_double > 0 => {
                self.still_to_double -= 1;
                true
            }
            _ => false,
        };
        for _ in 0..=u8::from(twice) {
            match self.routes.get_mut(&to) {
                Some(route) => {
                    let due = route.send(&mut *self.datagrams, to, datagram, self.now);
                    self.holding.extend(due.map(|due| Reverse((due, to))));
                }
                None => self.datagrams.send(to, datagram),
            }
        }
        Ok(datagram.len())
    }

    fn receive(
        &mut self,
        into: &mut [u8; MTU_MAX],
    ) -> Result<Option<(SocketAddr, PacketReceived)>, Infallible> {
        let Some((from, length)) = self.peek() else { return Ok(None) };
        let datagram = &self.buffer[..length];
        let first = commands(datagram).next().map(|(number, _)| number);
        match first {
            // A disconnect makes ENet discard messages not yet taken, such as the reason for it.
            Some(DISCONNECT) if self.handed_over => return Ok(None),
            Some(CONNECT) if self.only_from.is_none() && self.calls.len() < MOST_CALLS => {
                self.calls.push((from, datagram.to_vec()));
            }
            None | Some(CONNECT | DISCONNECT) => {}
            Some(_) => {
                self.farewells.get(&from).into_iter().for_each(|word| self.datagrams.send(from, &word.1))
            }
        }
        self.offenders.extend(offender(datagram).map(|slot| (slot, from)));
        into[..length].copy_from_slice(datagram);
        if let Some(route) = self.routes.get_mut(&from) {
            route.counts.received += length as u64;
        }
        self.held = None;
        self.handed_over = true;
        Ok(Some((from, PacketReceived::Complete(length))))
    }
}
