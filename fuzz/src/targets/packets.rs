//! Inputs that are a series of packets, each with a byte that says what to do with it.

use cuewire::transport::{Connection, Delivery, HostTime, Transport, TransportEvent};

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

/// The wire format's fixtures, by name.
pub fn fixtures() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let lines = include_str!("../../../net-bridge/tests/wire/version-1.txt").lines();
    let bytes = |hex: &str| hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
    let named = lines.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    named.map(move |(name, hex)| (name, bytes(hex)))
}

pub fn fixture(wanted: &str) -> Vec<u8> {
    fixtures().find(|fixture| fixture.0 == wanted).unwrap().1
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
