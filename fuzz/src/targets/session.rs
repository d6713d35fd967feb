//! Messages after the handshake: from two admitted peers to a live server, and from a server to a live client.
//! In between, the games on both make calls of their own.

use std::io;
use std::sync::{Arc, Mutex};

use cuewire::internal::Caller;
use cuewire::transport::{
    Connection, Delivery, HostTime, MemoryTransport, SendError, Transport, TransportEvent,
};
use cuewire::{Engine, HostOptions, JoinOptions, Renderer, SessionPhase};
use cuewire_dsp::CELL;
use cuewire_model::Id;
use cuewire_net_bridge::Bridge;
use cuewire_net_bridge::wire::{Bounds, Hello, Packet, Up};

use super::Target;
use super::game::{self, BANK, CUES, RATE_HZ};
use super::packets::{self, RawPeer, UNRELIABLY};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "session", run, seeds };

// The bits of the first byte.
const CULLS: u8 = 1;
const HAS_BUDGET: u8 = 2;
/// The client's clock has settled before the first packet.
const IS_SETTLED: u8 = 4;

// The lowest three bits of a packet's byte. The next two say how long to wait after it.
const FROM_CY: u8 = 0;
const FROM_BO: u8 = 1;
const TO_CLIENT: u8 = 2;
/// Each byte is a cue's number.
const SERVERS_GAME: u8 = 3;
const CLIENTS_GAME: u8 = 4;
const CY_RETURNS: u8 = 5;
const WAIT: u8 = 8;

const CELL_SECONDS: f64 = CELL as f64 / RATE_HZ as f64;

type Forgery = (Delivery, Vec<u8>);

/// The client's transport, with messages slipped in among the server's.
struct Tampered {
    inner: MemoryTransport,
    connection: Option<Connection>,
    forged: Arc<Mutex<Option<Forgery>>>,
}

impl Transport for Tampered {
    fn connect(&mut self, now: HostTime) -> io::Result<()> {
        self.inner.connect(now)
    }

    fn receive(&mut self, now: HostTime) -> Option<TransportEvent> {
        self.inner.receive(now).inspect(|event| self.connection = Some(event.connection())).or_else(|| {
            let (delivery, packet) = self.forged.lock().unwrap().take()?;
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

struct Machine {
    engine: Engine,
    renderer: Renderer,
    bridge: Bridge,
    caller: Caller,
}

impl Machine {
    fn new() -> Self {
        let (engine, renderer) = game::builder(&BANK).offline().unwrap();
        Self { bridge: engine.take_bridge().unwrap(), engine, renderer, caller: Caller::default() }
    }

    fn call(&mut self, numbers: &[u8]) {
        for cue in numbers.iter().take(16).filter_map(|&number| CUES.get(usize::from(number))) {
            // Many are refused, as for a name that no earlier one gave.
            let _ = cue.apply(&self.engine, &mut self.caller);
        }
    }
}

struct World {
    machines: [Machine; 2],
    now: HostTime,
}

impl World {
    fn pass(&mut self, cells: usize) {
        for _ in 0..cells {
            self.now = self.now.plus_seconds(CELL_SECONDS);
            for machine in &mut self.machines {
                game::mix(&mut machine.renderer, 1);
            }
            for index in [1, 0, 1] {
                self.machines[index].bridge.step(&|| self.now);
            }
        }
        for machine in &self.machines {
            while machine.engine.next_notice().is_some() {}
        }
    }
}

fn greet(raw_peer: &mut RawPeer, name: &str, now: HostTime) {
    let hello = Hello { token: Id::of(name).0.into(), name: name.into(), ..Hello::default() };
    let mut packet = Packet::default();
    packet.push(&Up::Hello(hello), &Bounds::default());
    raw_peer.transport.connect(now).unwrap();
    raw_peer.listen(now);
    raw_peer.say(Delivery::Reliable, &packet.bytes);
}

fn run(input: &[u8]) -> bool {
    let Some((&flags, input)) = input.split_first() else { return false };
    let (server, forged) = (MemoryTransport::listen(), Arc::default());
    let [mut bo, mut cy] = [(); 2].map(|()| RawPeer::new(Box::new(server.client())));
    let tampered = Tampered { inner: server.client(), connection: None, forged: Arc::clone(&forged) };
    let mut options = HostOptions::over(Box::new(server))
        .seed(13)
        .culling(flags & CULLS != 0)
        .bounds([-1000.0, -100.0, -1000.0], [1000.0, 100.0, 1000.0])
        .max_claims_per_peer(2)
        .max_loops_per_peer(4);
    if flags & HAS_BUDGET != 0 {
        options = options.budget_bytes_per_second(500).max_post_distance(50.0);
    }
    let mut world = World { machines: [Machine::new(), Machine::new()], now: HostTime(0) };
    world.machines[0].engine.host(options).unwrap();
    world.machines[1].engine.join(JoinOptions::over(Box::new(tampered)).name("ana").seed(1)).unwrap();
    world.pass(3);
    // The fixtures' posts are those of peer 3.
    greet(&mut bo, "bo", world.now);
    greet(&mut cy, "cy", world.now);
    world.pass(if flags & IS_SETTLED == 0 { 1 } else { 80 });

    let mut is_server_honest = true;
    for (action, packet) in packets::split(input) {
        match action & 7 {
            FROM_CY => cy.say(packets::delivery(action), packet),
            FROM_BO => bo.say(packets::delivery(action), packet),
            TO_CLIENT => {
                *forged.lock().unwrap() = Some((packets::delivery(action), packet.to_vec()));
                is_server_honest = false;
            }
            SERVERS_GAME => world.machines[0].call(packet),
            CLIENTS_GAME => world.machines[1].call(packet),
            CY_RETURNS => greet(&mut cy, "cy", world.now),
            _ => {}
        }
        world.pass([1, 3, 8, 20][usize::from(action / WAIT % 4)]);
        [&mut bo, &mut cy].into_iter().for_each(|raw_peer| raw_peer.listen(world.now));
    }
    world.pass(4);
    let [server, client] = world.machines.each_ref().map(|machine| machine.engine.session_status());
    let faults = client.counts.malformed_messages;
    assert!(faults == 0 || !is_server_honest, "the server passed on what its client cannot read");
    faults + server.counts.malformed_messages == 0 && client.phase == SessionPhase::Joined
}

/// A fixture, with another event in place of its `door`.
fn about(event: &str, mut packet: Vec<u8>) -> Vec<u8> {
    if let Some(at) = packet.windows(4).position(|id| id == Id::of("door").0.to_le_bytes()) {
        packet[at..at + 4].copy_from_slice(&Id::of(event).0.to_le_bytes());
    }
    packet
}

fn seeds() -> Vec<Vec<u8>> {
    let all: Vec<_> = packets::fixtures().collect();
    let (up, down) = all.split_at(all.iter().position(|fixture| fixture.0 == "welcome").unwrap());
    let (up, down) = (&up[3..], &down[2..]);
    // A tempo, some posts, and an entity.
    let opening = |game| (game | WAIT, (0..9).collect::<Vec<u8>>());
    let mut seeds = Vec::new();
    for (flags, event) in (0..).zip(BANK.events()) {
        let with = |action| move |(_, packet): &(_, Vec<u8>)| (action, about(event, packet.clone()));
        let claim = [(SERVERS_GAME, vec![0]), (FROM_CY, packets::fixture("claim"))];
        seeds.push(packets::join(flags, claim.into_iter().chain(up.iter().map(with(FROM_CY)))));
        let posts = down.iter().filter(|fixture| flags % 4 == 0 || !fixture.0.contains("pick"));
        seeds.push(packets::join(
            flags ^ IS_SETTLED,
            [opening(CLIENTS_GAME)].into_iter().chain(posts.map(with(TO_CLIENT))),
        ));
    }
    for game in [SERVERS_GAME, CLIENTS_GAME] {
        let calls: Vec<u8> = (0..CUES.len() as u8 - 1).collect();
        let others = [(FROM_BO | UNRELIABLY, packets::fixture("repeated")), (CY_RETURNS, Vec::new())];
        seeds.push(packets::join(
            IS_SETTLED,
            calls.chunks(8).map(|calls| (game, calls.to_vec())).chain(others),
        ));
    }
    for (action, fixtures) in [(FROM_CY, up), (TO_CLIENT, down)] {
        seeds.extend(
            fixtures
                .iter()
                .map(|(_, packet)| packets::join(0, [opening(SERVERS_GAME), (action, packet.clone())])),
        );
    }
    seeds
}
