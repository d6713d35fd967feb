//! A session in virtual time: a live server, a live client, and two peers that say whatever an input tells them to.

use std::sync::Arc;

use cuewire::internal::Caller;
use cuewire::transport::{Delivery, HostTime, MemoryTransport, TransportEvent};
use cuewire::{Engine, HostOptions, JoinOptions, Renderer, SessionPhase};
use cuewire_dsp::{CELL, SessionTime};
use cuewire_model::Id;
use cuewire_net_bridge::Bridge;
use cuewire_net_bridge::wire::{Bounds, Capabilities, Down, Hello, Serials, Unpacker, Up};

use super::game::{self, BANK, CUES, RATE_HZ};
use super::packets::{self, Forgeries, RawPeer, Tampered};

// The bits of an input's first byte.
const CULLS: u8 = 1;
const HAS_BUDGET: u8 = 2;
/// The client's clock has settled before the first packet.
pub const IS_SETTLED: u8 = 4;
/// The raw peers speak version 2, and the client keeps a standby copy.
pub const IS_VERSION_2: u8 = 8;
/// The server has no mixer.
pub const IS_DEDICATED: u8 = 16;

// The lowest three bits of a packet's byte.
pub const FROM_CY: u8 = 0;
pub const FROM_BO: u8 = 1;
pub const TO_CLIENT: u8 = 2;
/// Each byte is a cue's number.
pub const SERVERS_GAME: u8 = 3;
pub const CLIENTS_GAME: u8 = 4;
pub const CY_RETURNS: u8 = 5;
/// The server vanishes, the client takes its place, the raw peers follow, and a new client joins.
pub const MIGRATES: u8 = 6;
/// The two bits from this one say how long to wait after the packet.
pub const WAIT: u8 = 8;

const CELL_SECONDS: f64 = CELL as f64 / RATE_HZ as f64;
const SETTLING_CELLS: usize = 80;
/// Beyond these a wait is one cell, since a few inputs of long waits would take most of a run.
const MOST_WAITED_CELLS: usize = 100;

struct Machine {
    engine: Engine,
    renderer: Option<Renderer>,
    bridge: Bridge,
    caller: Caller,
    has_sounded: bool,
}

impl Machine {
    fn new(has_mixer: bool) -> Self {
        let builder = game::builder(&BANK).seed(0);
        let (engine, renderer) = match has_mixer {
            true => builder.offline().map(|(engine, renderer)| (engine, Some(renderer))).unwrap(),
            false => (builder.inert().unwrap(), None),
        };
        let bridge = engine.take_bridge().unwrap();
        Self { engine, renderer, bridge, caller: Caller::default(), has_sounded: false }
    }

    fn call(&mut self, numbers: &[u8]) {
        for cue in numbers.iter().take(16).filter_map(|&number| CUES.get(usize::from(number))) {
            // Many are refused, as for a name that no earlier one gave.
            let _ = cue.apply(&self.engine, &mut self.caller);
        }
    }

    fn mix(&mut self) {
        self.has_sounded |= self.renderer.as_mut().is_some_and(|renderer| game::mix(renderer, 1));
    }
}

pub struct World {
    flags: u8,
    server: Machine,
    client: Machine,
    bo: RawPeer,
    cy: RawPeer,
    /// What the client takes for its server's, if an input has made any up.
    forgeries: Forgeries,
    is_server_honest: bool,
    now: HostTime,
    waited_cells: usize,
}

/// Those of the wire format's fixtures.
const CORNERS: [[f32; 3]; 2] = [[-1000.0, -100.0, -1000.0], [1000.0, 100.0, 1000.0]];

pub fn bounds() -> Bounds {
    Bounds::around(CORNERS[0].into(), CORNERS[1].into())
}

impl World {
    pub fn new(flags: u8) -> Self {
        let mut world = Self::around(Machine::new(flags & IS_DEDICATED == 0), flags, HostTime(0));
        world.pass(if flags & IS_SETTLED == 0 { 1 } else { SETTLING_CELLS });
        world
    }

    /// A `server` that was a client carries its session on.
    fn around(server: Machine, flags: u8, now: HostTime) -> Self {
        let (listener, forgeries) = (MemoryTransport::listen(), Forgeries::default());
        let [bo, cy] = [(); 2].map(|()| RawPeer::new(Box::new(listener.client())));
        let tampered = Tampered::new(listener.client(), Arc::clone(&forgeries));
        let mut options = HostOptions::over(Box::new(listener))
            .seed(13)
            .migrate(true)
            .culling(flags & CULLS != 0)
            .bounds(CORNERS[0], CORNERS[1])
            .max_claims_per_peer(2)
            .max_loops_per_peer(4);
        if flags & HAS_BUDGET != 0 {
            options = options.budget_bytes_per_second(500).max_post_distance(50.0).max_talkers(1);
        }
        server.engine.host(options).unwrap();
        let (client, linger) = (Machine::new(true), if flags & IS_VERSION_2 == 0 { 0.0 } else { 1.0 });
        // A later client must not be taken for the one that now hosts.
        let (name, seed) = if now == HostTime(0) { ("ana", 1) } else { ("di", 2) };
        let options = JoinOptions::over(Box::new(tampered)).name(name).seed(seed).linger(linger);
        client.engine.join(options).unwrap();
        let mut world =
            Self { flags, server, client, bo, cy, forgeries, is_server_honest: true, now, waited_cells: 0 };
        world.pass(3);
        // The fixtures' posts are those of peer 3.
        greet(&mut world.bo, "bo", flags, world.now);
        greet(&mut world.cy, "cy", flags, world.now);
        world
    }

    pub fn server(&self) -> &Engine {
        &self.server.engine
    }

    pub fn has_client_sounded(&self) -> bool {
        self.client.has_sounded
    }

    pub fn pass(&mut self, cells: usize) {
        for _ in 0..cells {
            self.now = self.now.plus_seconds(CELL_SECONDS);
            self.server.mix();
            self.client.mix();
            self.client.bridge.step(&|| self.now);
            self.server.bridge.step(&|| self.now);
            self.client.bridge.step(&|| self.now);
        }
        for machine in [&self.server, &self.client] {
            while machine.engine.next_notice().is_some() {}
        }
    }

    /// Does as a packet's byte says, and then waits.
    #[must_use]
    pub fn act(mut self, action: u8, packet: &[u8]) -> Self {
        match action & 7 {
            FROM_CY => self.cy.say(packets::delivery(action), packet),
            FROM_BO => self.bo.say(packets::delivery(action), packet),
            TO_CLIENT => {
                self.forgeries.lock().unwrap().push_back((packets::delivery(action), packet.to_vec()));
                self.is_server_honest = false;
            }
            SERVERS_GAME => self.server.call(packet),
            CLIENTS_GAME => self.client.call(packet),
            CY_RETURNS => greet(&mut self.cy, "cy", self.flags, self.now),
            MIGRATES if self.waited_cells < MOST_WAITED_CELLS => {
                let waited_cells = self.waited_cells + MOST_WAITED_CELLS / 2;
                self = Self { waited_cells, ..Self::around(self.client, self.flags, self.now) };
            }
            _ => {}
        }
        let more = [0, 2, 7, 19][usize::from(action / WAIT % 4)];
        let more = MOST_WAITED_CELLS.saturating_sub(self.waited_cells).min(more);
        self.waited_cells += more;
        self.pass(1 + more);
        [&mut self.bo, &mut self.cy].into_iter().for_each(|raw_peer| raw_peer.listen(self.now));
        self
    }

    /// Whether both ends could read all that they were sent.
    pub fn finish(mut self) -> bool {
        self.pass(4);
        let [server, client] = [&self.server, &self.client].map(|machine| machine.engine.session_status());
        let faults = client.counts.malformed_messages;
        assert!(faults == 0 || !self.is_server_honest, "the server passed on what its client cannot read");
        faults + server.counts.malformed_messages == 0 && client.phase == SessionPhase::Joined
    }

    pub fn bo_returns(&mut self) {
        greet(&mut self.bo, "bo", self.flags, self.now);
    }

    /// For seeds: what the server sends a raw peer after its game has made these calls.
    pub fn overhear(mut self, calls: &[u8], cells: usize) -> Vec<Down> {
        self.server.call(calls);
        self.pass(cells);
        let (mut messages, mut serials) = (Vec::new(), Serials::default());
        while let Some(event) = self.bo.transport.receive(self.now) {
            let TransportEvent::Received(_, _, packet) = event else { continue };
            let mut unpacker = Unpacker::new(&packet, bounds(), SessionTime::default());
            messages.extend(std::iter::from_fn(|| Some(unpacker.next::<Down>(&mut serials).unwrap()?.0)));
        }
        messages
    }
}

fn greet(raw_peer: &mut RawPeer, name: &str, flags: u8, now: HostTime) {
    let capabilities = (flags & IS_VERSION_2 != 0).then_some(Capabilities::ALL);
    let hello = Hello { token: Id::of(name).0.into(), name: name.into(), capabilities, ..Hello::default() };
    raw_peer.transport.connect(now).unwrap();
    raw_peer.listen(now);
    raw_peer.say(Delivery::Reliable, &packets::holding(&Up::Hello(hello), &Bounds::default()));
}
