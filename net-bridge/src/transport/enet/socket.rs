//! The socket that ENet sees. It never fails, and reads just enough of a datagram to mend some of ENet's habits.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;

use rustc_hash::FxHashMap;
use rusty_enet::{MTU_MAX, PacketReceived};

use crate::transport::{MAX_RELIABLE_BYTES, Waker};

const CONNECT: u8 = 2;
const VERIFY_CONNECT: u8 = 3;
const DISCONNECT: u8 = 4;
const SEND_FRAGMENT: u8 = 8;
const SEND_UNSEQUENCED: u8 = 9;

/// Enough for ENet's handshake, the key exchange and the greeting.
const OPENING_DATAGRAMS: u32 = 8;
/// Datagrams that one look at the socket may throw away, so that a flood of them cannot hold the thread.
const MOST_STRAYS: usize = 256;
const MOST_FAREWELLS: usize = 4096;
/// Set in a command that is to be acknowledged, and so resent.
const ACKNOWLEDGE: u8 = 0x80;

/// A real or virtual UDP socket. What cannot be sent is lost, as it might have been anyway.
pub(in crate::transport) trait Datagrams: Send {
    fn send(&mut self, to: SocketAddr, datagram: &[u8]);
    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)>;
    fn watch(&mut self, _waker: &Waker) -> io::Result<()> {
        Ok(())
    }
}

/// Bytes of UDP payload. ENet's own counts start again every second.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub sent: u64,
    pub received: u64,
}

pub(super) struct Socket {
    /// Kept for the addresses that are put here.
    pub counts: FxHashMap<SocketAddr, Counts>,
    pub datagrams: Box<dyn Datagrams>,
    /// Peers that began a reliable message over the limit, which ENet would ignore for ever.
    pub oversized: Vec<(usize, SocketAddr)>,
    /// A client hears only its server.
    only_from: Option<SocketAddr>,
    /// The last word to each peer that was cut off. One that was asleep or out of reach gets it again when it speaks,
    /// and need not wait out its own timeout.
    farewells: FxHashMap<SocketAddr, Vec<u8>>,
    buffer: Box<[u8; MTU_MAX]>,
    held: Option<(SocketAddr, usize)>,
    handed_over: bool,
    still_to_double: u32,
}

impl Socket {
    pub fn new(datagrams: Box<dyn Datagrams>, only_from: Option<SocketAddr>) -> Self {
        Self {
            datagrams,
            counts: FxHashMap::default(),
            oversized: Vec::new(),
            farewells: FxHashMap::default(),
            only_from,
            buffer: Box::new([0; MTU_MAX]),
            held: None,
            handed_over: false,
            still_to_double: 0,
        }
    }

    /// Says whether a datagram waits. Call it once the messages from earlier ones have been taken from ENet.
    pub fn begin_round(&mut self) -> bool {
        self.handed_over = false;
        self.peek().is_some()
    }

    pub fn counts_of(&self, address: Option<SocketAddr>) -> Counts {
        address.and_then(|address| self.counts.get(&address)).copied().unwrap_or_default()
    }

    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    fn peek(&mut self) -> Option<(SocketAddr, usize)> {
        for _ in 0..MOST_STRAYS {
            if self.held.is_some() {
                break;
            }
            let (from, length) = self.datagrams.receive(&mut self.buffer[..])?;
            if self.only_from.is_none_or(|server| server == from) {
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
        self.datagrams.send(to, datagram);
        // Until it has measured a round trip ENet waits 500 ms to resend, so the opening is sent twice.
        let twice = match first_command(datagram) {
            Some((CONNECT, _)) => {
                self.still_to_double = OPENING_DATAGRAMS;
                true
            }
            Some((VERIFY_CONNECT, _)) => {
                self.farewells.remove(&to);
                true
            }
            Some((DISCONNECT, command))
                if command[0] & ACKNOWLEDGE == 0
                    && self.only_from.is_none()
                    && self.counts.contains_key(&to) =>
            {
                if self.farewells.len() == MOST_FAREWELLS {
                    self.farewells.clear();
                }
                self.farewells.insert(to, datagram.to_vec());
                false
            }
            Some((command, _)) if command != SEND_UNSEQUENCED && self.still_to_double > 0 => {
                self.still_to_double -= 1;
                true
            }
            _ => false,
        };
        if twice {
            self.datagrams.send(to, datagram);
        }
        if let Some(counts) = self.counts.get_mut(&to) {
            counts.sent += datagram.len() as u64 * (1 + u64::from(twice));
        }
        Ok(datagram.len())
    }

    fn receive(
        &mut self,
        into: &mut [u8; MTU_MAX],
    ) -> Result<Option<(SocketAddr, PacketReceived)>, Infallible> {
        let Some((from, length)) = self.peek() else { return Ok(None) };
        let datagram = &self.buffer[..length];
        if let Some(farewell) = self.farewells.get(&from)
            && first_command(datagram).is_some_and(|(command, _)| !matches!(command, CONNECT | DISCONNECT))
        {
            self.datagrams.send(from, farewell);
        }
        match first_command(datagram) {
            // A disconnect makes ENet discard messages not yet taken, such as the reason for it.
            Some((DISCONNECT, _)) if self.handed_over => return Ok(None),
            Some((SEND_FRAGMENT, command)) if total_length(command) > MAX_RELIABLE_BYTES => {
                let slot = u16::from_be_bytes([datagram[0], datagram[1]]) & 0x0fff;
                self.oversized.push((slot.into(), from));
            }
            _ => {}
        }
        into[..length].copy_from_slice(datagram);
        if let Some(counts) = self.counts.get_mut(&from) {
            counts.received += length as u64;
        }
        self.held = None;
        self.handed_over = true;
        Ok(Some((from, PacketReceived::Complete(length))))
    }
}

/// The number and the bytes of the command that follows the header, whose top bit says that it holds a time.
fn first_command(datagram: &[u8]) -> Option<(u8, &[u8])> {
    let header_bytes = if datagram.first()? & 0x80 == 0 { 2 } else { 4 };
    let command = datagram.get(header_bytes..)?;
    Some((command.first()? & 0x0f, command))
}

fn total_length(fragment: &[u8]) -> usize {
    fragment.get(16..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_be_bytes(*bytes) as usize)
}
