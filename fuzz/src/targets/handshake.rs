//! What a server or a client is sent before it trusts the other end: datagrams, the key exchange and the greeting.

use std::net::{SocketAddr, UdpSocket};

use cuewire::transport::{Delivery, HostTime, MemoryTransport, Transport};
use cuewire::{Engine, HostOptions, JoinOptions, Notice, Retry, SessionKey, SessionNotice};
use cuewire_net_bridge::Bridge;
use cuewire_net_bridge::secure::Secure;
use cuewire_net_bridge::transport::{Datagrams, EnetTransport};

use super::Target;
use super::game::{self, BANK};
use super::packets::{self, RawPeer, UNRELIABLY, fixture};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "handshake", run, seeds };

// The bits of the first byte.
const HAS_KEY: u8 = 1;
/// The raw_peer seals what it says. Otherwise it goes as it is.
const STRANGER_HAS_KEY: u8 = 2;
const IS_CLIENT: u8 = 4;
/// The packets are datagrams to ENet, on a loopback port of its own.
const OVER_ENET: u8 = 8;

// The bits of a packet's byte, whose lowest is the raw_peer.
const RECONNECTS: u8 = 2;
const WAITS: u8 = 4;

/// An engine with no thread, in virtual time.
struct Victim {
    engine: Engine,
    bridge: Bridge,
    now: HostTime,
    has_trusted: bool,
}

impl Victim {
    fn new() -> Self {
        let engine = game::builder(&BANK).inert().unwrap();
        Self { bridge: engine.take_bridge().unwrap(), engine, now: HostTime(0), has_trusted: false }
    }

    fn host(&self, transport: Box<dyn Transport>, key: Option<SessionKey>) {
        let options = HostOptions::over(transport).seed(1).max_peers(1).admission(|applicant| {
            if applicant.ticket().len() > 8 { Err("no such ticket".into()) } else { Ok(()) }
        });
        self.engine.host(key.into_iter().fold(options, HostOptions::key)).unwrap();
    }

    fn step(&mut self, action: u8) {
        self.now = self.now.plus_seconds(if action & WAITS == 0 { 0.01 } else { 2.0 });
        self.bridge.step(&|| self.now);
        while let Some(notice) = self.engine.next_notice() {
            self.has_trusted |= matches!(
                notice,
                Notice::Session(SessionNotice::PeerJoined { .. } | SessionNotice::Joined { .. })
            );
        }
    }
}

fn run(input: &[u8]) -> bool {
    let Some((&flags, input)) = input.split_first() else { return false };
    let key = |bit: u8| (flags & bit != 0).then(|| SessionKey::from_bytes([7; 32]));
    let mut victim = Victim::new();
    if flags & OVER_ENET != 0 {
        return send_datagrams(victim, input);
    }
    let (server, is_client) = (MemoryTransport::listen(), flags & IS_CLIENT != 0);
    // With no key `Secure` would still answer an offer, which is for the input to do.
    let raw_peer = |transport: MemoryTransport| match key(STRANGER_HAS_KEY) {
        None => RawPeer::new(Box::new(transport)),
        key if is_client => RawPeer::new(Box::new(Secure::server(Box::new(transport), key))),
        key => RawPeer::new(Box::new(Secure::client(Box::new(transport), key))),
    };
    let mut raw_peers = Vec::new();
    if is_client {
        let options = JoinOptions::over(Box::new(server.client())).seed(1).retry(Retry::Always);
        victim.engine.join(key(HAS_KEY).into_iter().fold(options, JoinOptions::key)).unwrap();
        raw_peers.push(raw_peer(server));
    } else {
        raw_peers.extend([raw_peer(server.client()), raw_peer(server.client())]);
        victim.host(Box::new(server), key(HAS_KEY));
    }
    for (action, packet) in packets::split(input).take(12) {
        let index = usize::from(action) % raw_peers.len();
        let raw_peer = &mut raw_peers[index];
        if !is_client && (action & RECONNECTS != 0 || raw_peer.connection.is_none()) {
            raw_peer.transport.connect(victim.now).unwrap();
            raw_peer.connection = None;
        }
        // The key exchange takes two round trips.
        for _ in 0..3 {
            raw_peer.listen(victim.now);
            if raw_peer.connection.is_none() {
                victim.step(0);
            }
        }
        raw_peer.say(packets::delivery(action), packet);
        victim.step(action);
    }
    assert!(
        flags & HAS_KEY == 0 || flags & STRANGER_HAS_KEY != 0 || !victim.has_trusted,
        "no key was needed"
    );
    victim.has_trusted
}

struct Loopback(UdpSocket);

impl Datagrams for Loopback {
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        let _ = self.0.send_to(datagram, to);
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        self.0.recv_from(buffer).ok().map(|(length, from)| (from, length))
    }
}

/// A server on ENet, and a socket that reaches only that. It is seeded, so that a captured opening works again.
fn enet_server(victim: &Victim) -> UdpSocket {
    let (own, socket) = (loopback_socket(), loopback_socket());
    let local = own.local_addr().unwrap();
    let server = EnetTransport::new(Box::new(Loopback(own)), local, None, 2, 1).unwrap();
    socket.connect(server.local_address()).unwrap();
    victim.host(Box::new(server), None);
    socket
}

fn loopback_socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

fn send_datagrams(mut victim: Victim, input: &[u8]) -> bool {
    let socket = enet_server(&victim);
    for (action, datagram) in packets::split(input) {
        // It may be too long for UDP.
        let _ = socket.send(datagram);
        victim.step(action);
    }
    victim.has_trusted
}

/// What a real ENet client sends as it joins, with a message in fragments and an unreliable one.
fn captured_datagrams() -> Vec<(u8, Vec<u8>)> {
    let mut victim = Victim::new();
    let (to_server, to_client) = (enet_server(&victim), loopback_socket());
    let mut client = RawPeer::new(Box::new(EnetTransport::client(to_client.local_addr().unwrap()).unwrap()));
    client.transport.connect(victim.now).unwrap();
    let (mut captured, mut buffer) = (Vec::new(), [0; 2048]);
    for round in 0..6 {
        client.listen(victim.now);
        match round {
            2 => client.say(Delivery::Reliable, &fixture("hello")),
            3 => client.say(Delivery::Unreliable, &fixture("ping")),
            4 => client.say(Delivery::Reliable, &fixture("ping").repeat(500)),
            _ => {}
        }
        client.transport.flush(victim.now);
        while let Ok((length, from)) = to_client.recv_from(&mut buffer) {
            to_client.connect(from).unwrap();
            to_server.send(&buffer[..length]).unwrap();
            captured.push((0, buffer[..length].to_vec()));
        }
        victim.step(0);
        while let Ok(length) = to_server.recv(&mut buffer) {
            to_client.send(&buffer[..length]).unwrap();
        }
    }
    captured
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = vec![packets::join(OVER_ENET, captured_datagrams())];
    let exchange = |kind: u8| [&[kind][..], &[9; 48]].concat();
    for keys in 0..4 {
        let hellos =
            [(UNRELIABLY, "ping"), (0, "hello"), (1, "hello"), (WAITS, "goodbye"), (1, "hello of version 2")];
        seeds.push(packets::join(keys, hellos.map(|(action, name)| (action, fixture(name)))));
        let welcomes =
            [(UNRELIABLY, "pong"), (0, "welcome"), (0, "snapshot of the session"), (WAITS, "farewell")];
        seeds.push(packets::join(IS_CLIENT | keys, welcomes.map(|(action, name)| (action, fixture(name)))));
    }
    let greetings = packets::fixtures().filter(|fixture| fixture.version == 2);
    for greeting in greetings.filter(|it| it.name == "hello" || it.name.starts_with("welcome")) {
        let flags = if greeting.is_from_client { 0 } else { IS_CLIENT };
        let snapshot = ["snapshot of the session", "snapshot ends"].map(|name| (0, fixture(name)));
        seeds.push(packets::join(flags, [(0, greeting.bytes)].into_iter().chain(snapshot)));
    }
    seeds.push(packets::join(HAS_KEY, [(0, exchange(0xf0))]));
    seeds.push(packets::join(IS_CLIENT | HAS_KEY, [(0, exchange(0xf1))]));
    seeds.push(packets::join(IS_CLIENT, [(0, vec![0xf2, 1])]));
    seeds
}
