//! Inputs that are a series of packets, each with a byte that says what to do with it.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex};

use cuewire::transport::{
    Connection, Delivery, HostTime, MemoryTransport, SendError, Transport, TransportEvent,
};
use cuewire_model::Id;
use cuewire_net_bridge::wire::{Bounds, Message, Packet};

/// A mark rather than a length parts them, so that a mutation that inserts a byte spoils only one.
const MARK: &[u8] = b"\xfe~\xfe";
const MOST_PACKETS: usize = 96;

pub fn split(mut input: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let next = move || {
        let (&action, rest) = input.split_first()?;
        let end = rest.windows(MARK.len()).position(|window| window == MARK).unwrap_or(rest.len());
        input = rest.get(end + MARK.len()..).unwrap_or_default();
        Some((action, &rest[..end]))
    };
    std::iter::from_fn(next).take(MOST_PACKETS)
}

/// An input whose first byte is `flags`.
pub fn join(flags: u8, packets: impl IntoIterator<Item = (u8, Vec<u8>)>) -> Vec<u8> {
    let packets = packets.into_iter().flat_map(|(action, packet)| [&[action], &packet[..], MARK].concat());
    [flags].into_iter().chain(packets).collect()
}

/// A packet of the wire format's own tests.
pub struct Fixture {
    pub name: &'static str,
    pub version: u8,
    pub is_from_client: bool,
    pub bytes: Vec<u8>,
}

pub fn fixtures() -> impl Iterator<Item = Fixture> {
    let files = [
        include_str!("../../../net-bridge/tests/wire/version-1.txt"),
        include_str!("../../../net-bridge/tests/wire/version-2.txt"),
    ];
    let lines = (1..).zip(files).flat_map(|(version, file)| file.lines().map(move |line| (version, line)));
    let mut is_from_client = true;
    lines.filter_map(move |(version, line)| {
        if line.starts_with("# From") {
            is_from_client = line.contains("a client");
        }
        let (name, hex) = line.split_once(": ").filter(|_| !line.starts_with('#'))?;
        let bytes = hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
        // Version 2's voices follow the server's messages, and those from a client come first.
        let is_from_client =
            is_from_client || ["open a voice", "voice up", "close a voice", "mute"].contains(&name);
        Some(Fixture { name, version, is_from_client, bytes })
    })
}

/// The oldest of this name.
pub fn fixture(wanted: &str) -> Vec<u8> {
    fixtures().find(|fixture| fixture.name == wanted).unwrap().bytes
}

/// A fixture, with another event in place of its `door`.
pub fn about(event: &str, mut packet: Vec<u8>) -> Vec<u8> {
    if let Some(at) = packet.windows(4).position(|id| id == Id::of("door").0.to_le_bytes()) {
        packet[at..at + 4].copy_from_slice(&Id::of(event).0.to_le_bytes());
    }
    packet
}

/// A packet of one message.
pub fn holding(message: &impl Message, bounds: &Bounds) -> Vec<u8> {
    let mut packet = Packet::default();
    packet.push(message, bounds);
    packet.bytes
}

/// The top bit of a packet's byte sends it unreliably.
pub const UNRELIABLY: u8 = 0x80;

pub fn delivery(action: u8) -> Delivery {
    if action & UNRELIABLY == 0 { Delivery::Reliable } else { Delivery::Unreliable }
}

/// The other end of a connection, which says whatever it is told to and reads nothing.
pub struct RawPeer {
    pub transport: Box<dyn Transport>,
    pub connection: Option<Connection>,
}

impl RawPeer {
    pub fn new(transport: Box<dyn Transport>) -> Self {
        Self { transport, connection: None }
    }

    pub fn listen(&mut self, now: HostTime) {
        while let Some(event) = self.transport.receive(now) {
            let has_ended = matches!(event, TransportEvent::Disconnected(..));
            self.connection = (!has_ended).then(|| event.connection());
        }
    }

    pub fn say(&mut self, delivery: Delivery, packet: &[u8]) {
        if let Some(connection) = self.connection {
            // It may be too long, or the connection gone.
            let _ = self.transport.send(connection, delivery, packet);
        }
    }
}

pub type Forgeries = Arc<Mutex<VecDeque<(Delivery, Vec<u8>)>>>;

/// A client's transport, with messages slipped in among the server's.
pub struct Tampered {
    inner: MemoryTransport,
    connection: Option<Connection>,
    forgeries: Forgeries,
}

impl Tampered {
    pub fn new(inner: MemoryTransport, forgeries: Forgeries) -> Self {
        Self { inner, connection: None, forgeries }
    }
}

impl Transport for Tampered {
    fn connect(&mut self, now: HostTime) -> io::Result<()> {
        self.inner.connect(now)
    }

    fn receive(&mut self, now: HostTime) -> Option<TransportEvent> {
        self.inner.receive(now).inspect(|event| self.connection = Some(event.connection())).or_else(|| {
            let (delivery, packet) = self.forgeries.lock().unwrap().pop_front()?;
            Some(TransportEvent::Received(self.connection?, delivery, packet))
        })
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.inner.send(to, delivery, message)
    }

    fn disconnect(&mut self, connection: Connection) {
        self.inner.disconnect(connection);
    }
}
