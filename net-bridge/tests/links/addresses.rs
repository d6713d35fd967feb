//! Addresses that change, that are forged, and that are one of a server's several.

use std::net::{SocketAddr, UdpSocket};

use cuewire_dsp::HostTime;
use cuewire_net_bridge::secure::{Secure, SessionKey};
use cuewire_net_bridge::transport::Delivery::{Reliable, Unreliable};
use cuewire_net_bridge::transport::{EnetTransport, Link, Transport, TransportEvent};
use rusty_enet::{Event, Host, HostSettings, Packet};

use crate::rig::{End, Rig, pause};

fn secured([server, client]: [Box<dyn Transport>; 2], key: Option<&str>) -> [Box<dyn Transport>; 2] {
    let key = key.map(SessionKey::from_passphrase);
    [Box::new(Secure::server(server, key.clone())), Box::new(Secure::client(client, key))]
}

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

fn drain(socket: &UdpSocket) -> Vec<(Vec<u8>, SocketAddr)> {
    let mut buffer = [0; 2048];
    std::iter::from_fn(|| {
        socket.recv_from(&mut buffer).ok().map(|(length, from)| (buffer[..length].to_vec(), from))
    })
    .collect()
}

fn listen(address: &str) -> (End, SocketAddr) {
    let listener = EnetTransport::listen(address.parse().unwrap(), 4).unwrap();
    let address = listener.local_address();
    (End::new(Box::new(listener)), address)
}

/// A NAT on loopback, which keeps all that it has passed on.
struct Nat {
    inside: UdpSocket,
    outside: UdpSocket,
    server: SocketAddr,
    client: Option<SocketAddr>,
    up: Vec<Vec<u8>>,
    down: Vec<Vec<u8>>,
}

impl Nat {
    fn before(server: SocketAddr) -> Self {
        Self { inside: socket(), outside: socket(), server, client: None, up: Vec::new(), down: Vec::new() }
    }

    fn step(&mut self) {
        pause();
        for (datagram, from) in drain(&self.inside) {
            self.client = Some(from);
            self.outside.send_to(&datagram, self.server).unwrap();
            self.up.push(datagram);
        }
        for (datagram, _) in drain(&self.outside) {
            self.inside.send_to(&datagram, self.client.unwrap()).unwrap();
            self.down.push(datagram);
        }
    }
}

/// A client behind a [`Nat`], in steps of 10 ms.
struct Home {
    server: End,
    nat: Nat,
    client: End,
    ms: u64,
}

impl Home {
    fn connected(key: Option<&str>) -> Self {
        let (server, address) = listen("127.0.0.1:0");
        let nat = Nat::before(address);
        let client = EnetTransport::client(nat.inside.local_addr().unwrap()).unwrap();
        let [server, mut client] = secured([server.transport, Box::new(client)], key).map(End::new);
        client.transport.connect(HostTime(0)).unwrap();
        let mut home = Self { server, nat, client, ms: 0 };
        home.run(20);
        home
    }

    fn run(&mut self, steps: u32) {
        for _ in 0..steps {
            self.ms += 10;
            self.client.step(self.ms);
            self.nat.step();
            self.server.step(self.ms);
        }
    }

    /// Has a message cross each way, and gives whether the server's did.
    fn converse(&mut self, text: &[u8]) -> bool {
        self.client.send(Reliable, text);
        self.server.send(Reliable, text);
        self.run(30);
        assert_eq!(self.server.messages(Reliable).last(), Some(&text));
        self.client.messages(Reliable).last() == Some(&text)
    }

    /// Sends datagrams from that socket, and gives what comes back to it.
    fn send_from(&mut self, socket: &UdpSocket, datagrams: &[Vec<u8>]) -> Vec<Vec<u8>> {
        datagrams.iter().for_each(|datagram| _ = socket.send_to(datagram, self.nat.server).unwrap());
        self.server.send(Unreliable, b"for the client alone");
        pause();
        // The client says nothing meanwhile, which would move a stolen connection back.
        for _ in 0..3 {
            self.server.step(self.ms);
            pause();
        }
        self.server.send(Unreliable, b"for the client alone");
        self.server.step(self.ms);
        pause();
        drain(socket).into_iter().map(|(datagram, _)| datagram).collect()
    }
}

fn is_challenge(datagram: &[u8]) -> bool {
    datagram.len() == 19 && datagram[10] == 0x20
}

#[test]
fn a_nat_that_rebinds_costs_under_a_second_and_no_reliable_message() {
    for (seed, link) in (0..30).zip([Link::LAN, Link::WIFI, Link::WAN].into_iter().cycle()) {
        let mut rig = Rig::wrapped(seed, link, |ends| secured(ends, (seed % 2 == 0).then_some("key")));
        rig.wait_until_connected();
        let mut sent = Vec::new();
        for tick in 0..400_u64 {
            if tick % 130 == 51 {
                rig.network.rebind(rig.node);
            }
            // As a session's client does when it has nothing to say.
            if tick % 10 == 0 {
                rig.client.send(Unreliable, b"ping");
            }
            // The server starts just as the port changes, so no acknowledgement shows it the new one any sooner.
            if (51..100).contains(&(tick % 130)) {
                sent.push(rig.ms.to_le_bytes());
                rig.server.send(Reliable, &rig.ms.to_le_bytes());
            }
            rig.run(20);
        }
        rig.run(1000);
        assert_eq!(rig.client.messages(Reliable), sent, "seed {seed}");
        let delays = rig.client.events.iter().filter_map(|(ms, event)| match event {
            TransportEvent::Received(_, _, sent) => {
                Some(ms - u64::from_le_bytes(sent[..].try_into().unwrap()))
            }
            _ => None,
        });
        let longest = delays.max().unwrap();
        println!("{} ms each way: {longest} ms", link.up_ms);
        assert!((180..1000).contains(&longest), "seed {seed}: {longest} ms");
        assert_eq!(
            (rig.server.events.len() - rig.server.messages(Unreliable).len(), rig.client.hangup()),
            (1, None)
        );
    }
}

#[test]
fn a_stranger_who_replays_everything_gets_only_challenges() {
    for key in [None, Some("key")] {
        let mut home = Home::connected(key);
        home.nat.outside = socket();
        assert!(home.converse(b"from a new port"));
        // All but the connects, which would open a connection of its own. The response to the move is among them.
        let copied: Vec<_> = home.nat.up.iter().filter(|datagram| datagram[1] != 0xff).cloned().collect();
        assert!(copied.iter().any(|datagram| datagram.len() == 19 && datagram[2] == 0x30));
        let got = home.send_from(&socket(), &copied);
        assert!(!got.is_empty() && got.iter().all(|datagram| is_challenge(datagram)), "{got:?}");
        assert!(got.concat().len() <= 3 * copied.concat().len());
        assert!(home.converse(b"still ours") && home.server.hangup().is_none());
    }
}

#[test]
fn a_challenge_is_never_answered_with_another() {
    let (mut home, stranger) = (Home::connected(None), socket());
    assert!(home.converse(b"hello"));
    let copied = home.nat.up.last().unwrap().clone();
    let mut challenge = home.send_from(&stranger, std::slice::from_ref(&copied)).remove(0);
    assert!(is_challenge(&challenge));
    // As another server would send it, to the slot that this one's client has.
    challenge[..2].copy_from_slice(&[copied[0] & 0x3f, copied[1]]);
    assert_eq!(home.send_from(&stranger, &[challenge]), [[0; 0]; 0]);
}

#[test]
fn a_response_works_once_even_from_the_address_that_gave_it() {
    let mut home = Home::connected(None);
    home.nat.outside = socket();
    assert!(home.converse(b"first move"));
    let (copied, left) = (home.nat.up.clone(), std::mem::replace(&mut home.nat.outside, socket()));
    assert!(home.converse(b"second move"));
    drain(&left);
    let responses: Vec<_> =
        copied.into_iter().filter(|datagram| datagram[2] == 0x30 && datagram[0] < 0x80).collect();
    assert!(!responses.is_empty());
    assert_eq!(home.send_from(&left, &responses), [[0; 0]; 0]);
}

#[test]
fn with_a_key_the_secret_that_was_sent_in_the_open_moves_nothing() {
    use snow::resolvers::{CryptoResolver, DefaultResolver};
    for (key, moves) in [(None, true), (Some("key"), false)] {
        let mut home = Home::connected(key);
        let (stranger, secret) = (socket(), home.nat.down[0][49..].to_vec());
        let ping = [home.nat.up.last().unwrap()[0] & 0x3f, 0, 5, 0xff, 0, 0, 0].to_vec();
        let challenge = home.send_from(&stranger, std::slice::from_ref(&ping)).remove(0);
        let mut tag = [0; 32];
        let mut hash = DefaultResolver.resolve_hash(&snow::params::HashChoice::Blake2s).unwrap();
        hash.hmac(&secret, &challenge[11..], &mut tag);
        let got = home.send_from(&stranger, &[[&ping[..2], &[0x30], &tag[..16]].concat()]);
        assert_eq!(!got.is_empty(), moves);
        assert!(home.converse(b"ours again"));
    }
}

#[test]
fn plain_enet_is_a_client_or_a_server_and_hears_at_once_of_a_lost_port() {
    let (mut server, address) = listen("127.0.0.1:0");
    let mut nat = Nat::before(address);
    let mut plain = Host::new(socket(), HostSettings::default()).unwrap();
    plain.connect(nat.inside.local_addr().unwrap(), 2, 0).unwrap();
    let mut events = Vec::new();
    for ms in 0..60 {
        while let Some(event) = plain.service().unwrap() {
            events.push(match event {
                Event::Connect { .. } => b"connected".to_vec(),
                Event::Receive { packet, .. } => packet.data().to_vec(),
                Event::Disconnect { .. } => b"disconnected".to_vec(),
            });
        }
        match ms {
            20 => server.send(Reliable, b"welcome"),
            40 => nat.outside = socket(),
            _ => {}
        }
        plain.broadcast(1, &Packet::always_unreliable_unsequenced(&b"ping"[..]));
        nat.step();
        server.step(ms);
    }
    assert_eq!(events, [&b"connected"[..], b"welcome", b"disconnected"]);
    assert!(server.messages(Unreliable).len() >= 20);

    let mut client = End::new(Box::new(EnetTransport::client(plain.socket().local_addr().unwrap()).unwrap()));
    client.transport.connect(HostTime(0)).unwrap();
    for ms in 0..20 {
        client.step(ms);
        pause();
        if let Some(Event::Connect { peer, .. }) = plain.service().unwrap() {
            peer.send(0, &Packet::reliable(&b"welcome"[..])).unwrap();
        }
    }
    assert_eq!(client.messages(Reliable), [b"welcome"]);
}

/// The first datagram of a plain ENet client.
fn connect_datagram() -> Vec<u8> {
    let (mut plain, catcher) = (Host::new(socket(), HostSettings::default()).unwrap(), socket());
    plain.connect(catcher.local_addr().unwrap(), 2, 0).unwrap();
    plain.flush();
    catcher.set_nonblocking(false).unwrap();
    let mut buffer = [0; 64];
    let length = catcher.recv(&mut buffer).unwrap();
    buffer[..length].to_vec()
}

#[test]
fn an_address_that_shows_no_sign_of_receiving_is_sent_at_most_three_times_its_bytes() {
    let connect = connect_datagram();
    let untimed = [&[connect[0] & 0x7f, connect[1]], &connect[4..]].concat();
    // What ENet would send for the first answer of a new server, whose clock reads 1000, in each of the four sessions.
    let guesses = (0..4).map(|session| vec![session << 4, 0, 1, 0xff, 0, 1, 0, 1, 0x03, 0xe8]);
    let scripts = [
        vec![connect.clone()],
        vec![untimed],
        vec![connect.clone(); 2],
        [connect.clone()].into_iter().chain(guesses).collect(),
    ];
    for script in scripts {
        let ((mut server, address), caller) = (listen("127.0.0.1:0"), socket());
        let (mut sent, mut received) = (0, 0);
        for step in 0..80 {
            sent += script.get(step).map_or(0, |datagram| caller.send_to(datagram, address).unwrap());
            pause();
            server.step(step as u64 * 100);
            received += drain(&caller).iter().map(|(datagram, _)| datagram.len()).sum::<usize>();
            assert!(received <= 3 * sent, "{received} bytes for {sent}");
        }
        println!("{received} bytes for {sent}");
        assert!(received > 0 && server.connection().is_none());
    }
}

#[test]
fn the_answer_that_was_held_back_goes_as_soon_as_the_caller_calls_again() {
    let ((mut server, address), caller, connect) = (listen("127.0.0.1:0"), socket(), connect_datagram());
    let mut answers_by = |ms: u64, calls: bool| {
        calls.then(|| caller.send_to(&connect, address).unwrap());
        pause();
        server.step(ms);
        pause();
        drain(&caller).len()
    };
    assert_eq!([answers_by(0, true), answers_by(510, false), answers_by(520, true)], [2, 0, 1]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_on_every_address_answers_from_the_one_that_was_called() {
    for (wildcard, hosts) in [
        ("0.0.0.0:0", ["127.0.0.1", "127.0.0.2", "127.0.0.3"]),
        ("[::]:0", ["127.0.0.2", "[::1]", "127.0.0.3"]),
    ] {
        let (mut server, address) = listen(wildcard);
        let mut clients = hosts.map(|host| {
            let mut client =
                EnetTransport::client(format!("{host}:{}", address.port()).parse().unwrap()).unwrap();
            client.connect(HostTime(0)).unwrap();
            End::new(Box::new(client))
        });
        for ms in 0..20 {
            clients.iter_mut().for_each(|client| client.step(ms));
            pause();
            server.step(ms);
            for (_, event) in server.events.drain(..) {
                server.transport.send(event.connection(), Reliable, b"welcome").unwrap();
            }
        }
        for (client, host) in clients.iter().zip(hosts) {
            assert_eq!(client.messages(Reliable), [b"welcome"], "{host} of {wildcard}");
        }
    }
}
