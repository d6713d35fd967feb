//! Peers that break the rules, on loopback, beside two that keep them.
//!
//! The sockets are real. The bridges are stepped by the test's clock, so that timeouts take no time.

use std::net::SocketAddr;

use cuewire::internal::net::Bridge;
use cuewire::internal::net::transport::EnetTransport;
use cuewire::internal::net::wire::{
    Adjustment, Ask, Down, Hello, Setting, Slot, SlotKind, SoundId, Timing, Up, WirePost,
};
use cuewire::transport::Delivery::{Reliable, Unreliable};
use cuewire::transport::{Hangup, HostTime};
use cuewire::{
    Audience, Decibels, Emitter, Ending, Engine, HostOptions, JoinOptions, Layout, PeerId, Renderer,
    SessionCounts, SessionKey, SessionTime,
};
use cuewire_model::Id;

use crate::rogue::{Rogue, socket_to};
use crate::support::RATE;

const BANK: &str = "
    switches.weather = { values = ['dry', 'wet'], replicate = true }
    events.hum = { play = 'd1', loop = true }
    events.tap.play = 'c2'
    events.victory = { play = 'c4', server_only = true }
    events.far = { play = 'c4', range = [1, 2] }";
const KEY: &str = "sesame";
const MAX_PEERS: usize = 4;
/// As many as hosting on an address gives.
const SLOTS: usize = MAX_PEERS + 16;
const STEP: f64 = 0.005;

/// Ana owns a hum, and Bo listens to it.
struct Match {
    rogues: Vec<Rogue>,
    address: SocketAddr,
    server: Engine,
    ana: Engine,
    bridges: Vec<Bridge>,
    speaker: Renderer,
    heard: Vec<f32>,
    now: HostTime,
    _bo: Engine,
}

impl Match {
    fn start() -> Self {
        let inert = || Engine::builder(crate::rig::bank(BANK)).inert().unwrap();
        let (bo, speaker) = Engine::builder(crate::rig::bank(BANK)).layout(Layout::Mono).build().unwrap();
        let (server, ana) = (inert(), inert());
        let bridges = [&server, &ana, &bo].map(|engine| engine.take_bridge().unwrap()).into();
        let listener = EnetTransport::listen("127.0.0.1:0".parse().unwrap(), SLOTS).unwrap();
        let (address, key) = (listener.local_address(), || SessionKey::from_passphrase(KEY));
        let options = HostOptions::over(Box::new(listener)).max_peers(MAX_PEERS).name("hal").culling(true);
        server.host(options.key(key())).unwrap();
        bo.set_listener([0.0; 3]).unwrap();
        let join = |engine: &Engine| {
            engine.join(JoinOptions::over(Box::new(EnetTransport::client(address).unwrap())).key(key()))
        };
        let (heard, rogues, now) = Default::default();
        let mut game = Self { address, server, ana, bridges, speaker, heard, rogues, now, _bo: bo.clone() };
        for engine in [game.ana.clone(), bo] {
            join(&engine).unwrap();
            game.run(0.1);
        }
        game.server.set_owner(Emitter::entity(7), Some(PeerId(1).into())).unwrap();
        game.ana.event("hum").post_loop().unwrap();
        game.run(0.3);
        game.heard.clear();
        game
    }

    fn run(&mut self, seconds: f64) {
        for _ in 0..(seconds / STEP).round() as u32 {
            let (now, mut block) = (self.now.plus_seconds(STEP), [0.0; (STEP * RATE as f64) as usize]);
            self.now = now;
            self.rogues.iter_mut().for_each(|rogue| rogue.step(now));
            self.bridges.iter_mut().for_each(|bridge| _ = bridge.step(&|| now));
            self.speaker.render(&mut block);
            self.heard.extend(block);
        }
    }

    fn call(&mut self, passphrase: Option<&str>) {
        self.rogues.push(Rogue::call(self.address, passphrase, self.now));
        self.run(0.05);
    }

    /// Adds a rogue that has the key, and has it say hello.
    fn greet(&mut self, name: &str) {
        self.call(Some(KEY));
        self.rogue().say(Reliable, &[Up::Hello(Hello { name: name.into(), ..Hello::default() })]);
        self.run(0.05);
    }

    /// The latest.
    fn rogue(&mut self) -> &mut Rogue {
        self.rogues.last_mut().unwrap()
    }

    fn time(&self) -> SessionTime {
        SessionTime::from_seconds(self.now.seconds_since(HostTime::default()))
    }

    /// A post that claims to be the server's.
    fn post(&self, event: &str, number: u16) -> WirePost {
        WirePost::new(SoundId { poster: PeerId::SERVER, number }, Id::of(event), self.time())
    }

    /// A post that Bo is too far from to be sent.
    fn distant_post(&self, number: u16) -> Up {
        Up::Ask(Ask::plain(self.post("far", number).placed(Some([50.0, 0.0, 0.0].into()))))
    }

    fn farewell(&mut self) -> Option<Ending> {
        let cause =
            |message: &Down| if let Down::Farewell(cause) = message { Some(cause.clone()) } else { None };
        self.rogue().messages.iter().find_map(cause)
    }

    /// Checks that Bo has heard the hum in every sample and nothing else, and that Ana's next post reaches him.
    #[track_caller]
    fn finish(mut self) -> SessionCounts {
        self.ana.event("tap").to(Audience::All).post().unwrap();
        self.run(0.2);
        let others: Vec<_> = self.heard.iter().copied().filter(|&sample| sample != 0.1).take(9).collect();
        assert_eq!(others, [0.1 + 0.2]);
        self.server.session_status().counts
    }
}

#[test]
fn a_flood_of_posts_is_held_to_its_rate_and_a_flood_of_messages_ends_the_connection() {
    let mut game = Match::start();
    game.greet("");
    let posts: Vec<_> = (0..1000).map(|number| game.distant_post(number)).collect();
    game.rogue().say(Reliable, &posts);
    game.run(0.1);
    assert_eq!(game.farewell(), None);
    // Four seconds' worth, 16,000, may come at once.
    for _ in 0..3 {
        game.rogue().say(Reliable, &vec![Up::Report { round_trip: 0.0, latency: 0.0 }; 3000]);
        game.rogue().say(Reliable, &vec![Up::Claim(7); 3000]);
        game.run(0.05);
    }
    game.run(0.2);
    assert_eq!(game.farewell(), Some(Ending::Flood));
    let counts = game.finish();
    assert_eq!((counts.posts_rejected, counts.floods), (1000 - 250, 1));
}

#[test]
fn a_flood_of_forged_messages_or_of_noise_is_no_cheaper() {
    let mut game = Match::start();
    game.greet("");
    let stranger = socket_to(game.address);
    for round in 0..20_u16 {
        for first in (0..1000).step_by(100).map(|nth| round * 1000 + nth) {
            let empty = |group: u16| [[0x49, 1], [0; 2], group.to_be_bytes(), [0; 2]].concat();
            game.rogue().inject(&(first..first + 100).flat_map(empty).collect::<Vec<_>>());
            stranger.send(&first.to_le_bytes().repeat(300)).unwrap();
        }
        game.run(STEP);
    }
    game.run(0.1);
    assert_eq!(game.farewell(), Some(Ending::Flood));
    let counts = game.finish();
    assert!(counts.floods == 1 && counts.messages_discarded >= 16_000, "{counts:?}");
}

#[test]
fn a_flood_of_enets_own_pings_is_no_cheaper() {
    let mut game = Match::start();
    game.greet("");
    let pings = [0x05, 0xff, 0, 0].repeat(250);
    for round in 0..100 {
        game.rogue().inject(&pings);
        game.run(STEP);
        assert!(round > 64 || game.farewell().is_none(), "cut off before its 16,000");
    }
    game.run(0.2);
    assert_eq!(game.farewell(), Some(Ending::Flood));
    assert_eq!(game.finish().floods, 1);
}

#[test]
fn an_oversized_message_ends_the_connection_wherever_in_a_datagram_it_begins() {
    let ping = [5, 0xff, 0, 0];
    let fragment =
        [&[0x88, 0, 0, 9, 0, 9, 0, 1][..], &[0, 0, 0, 40], &[0; 4], &[0, 0, 0x80, 1], &[0; 5]].concat();
    let unreliable = [&[0x49, 1, 0, 0, 0, 9][..], &1151_u16.to_be_bytes(), &[0; 1151]].concat();
    // It waits for reliable message 9 of its channel, and being empty would count towards no limit.
    let sequenced = vec![7, 1, 0, 9, 0, 1, 0, 0];
    let mut game = Match::start();
    for commands in [fragment.clone(), [&ping[..], &fragment].concat(), unreliable, sequenced] {
        game.greet("");
        game.rogue().inject(&commands);
        game.run(0.05);
        assert_eq!(game.rogue().hangup, Some(Hangup::Closed));
    }
    assert_eq!(game.finish().malformed_messages, 4);
}

#[test]
fn anothers_loop_and_entity_cannot_be_touched() {
    let mut game = Match::start();
    game.greet("");
    let start = |message: &Down| if let Down::Start(start) = message { Some(start.post.id) } else { None };
    let (hum, now) = (game.rogue().messages.iter().find_map(start).unwrap(), Timing::Now(game.time()));
    let on_entity = Up::Ask(Ask::plain(WirePost { entity: Some(7), ..game.post("tap", 0) }));
    let quieter = Adjustment::Volume(Decibels(-6.0), 0.0);
    let messages =
        [Up::Stop(hum, 0.0, now), Up::Adjust(hum, quieter), Up::Claim(7), Up::Despawn(7), on_entity];
    game.rogue().say(Reliable, &messages);
    let counts = game.finish();
    assert_eq!((counts.changes_refused, counts.posts_rejected), (4, 1));
}

#[test]
fn no_client_passes_for_the_server() {
    let mut game = Match::start();
    for name in ["server", "hal"] {
        game.greet(name);
        assert_eq!(game.farewell(), Some(Ending::Refused("that name is the server's".into())));
    }
    game.greet("witness");
    game.greet("");
    let weather = Slot { entity: None, kind: SlotKind::Switch, id: Id::of("weather") };
    let messages = [
        Up::Ask(Ask::plain(game.post("victory", 0))),
        Up::Set(weather, Setting::Choice(Id::of("wet")), Timing::Now(game.time())),
        game.distant_post(1),
    ];
    game.rogue().say(Reliable, &messages);
    game.run(0.05);
    let relayed = game.rogues[2].messages.iter().filter_map(|message| match message {
        Down::Post(post) => Some(post.id),
        Down::Value(..) => panic!("{message:?}"),
        _ => None,
    });
    assert_eq!(Vec::from_iter(relayed), [SoundId { poster: PeerId(4), number: 1 }]);
    let counts = game.finish();
    assert_eq!((counts.connections_refused, counts.posts_rejected, counts.changes_refused), (2, 1, 1));
}

#[test]
fn a_replayed_post_is_taken_once() {
    let mut game = Match::start();
    game.greet("");
    let [unreliable, reliable] = [(Unreliable, 0), (Reliable, 1)].map(|(delivery, number)| {
        let post = game.distant_post(number);
        game.rogue().say(delivery, &[post]);
        game.rogue().sent().pop().unwrap()
    });
    let before = game.server.session_status().counts.posts_received;
    // ENet drops the same datagram itself. With a new number in ENet's header, it is the cipher that has to.
    let renumbered =
        |datagram: &[u8], at: usize| [&datagram[..at], &[datagram[at] + 1], &datagram[at + 1..]].concat();
    for datagram in [&unreliable, &reliable, &renumbered(&unreliable, 7)] {
        game.rogue().socket.send(datagram).unwrap();
        game.run(0.05);
    }
    assert_eq!(game.rogue().hangup, None);
    game.rogue().socket.send(&renumbered(&reliable, 7)).unwrap();
    game.run(0.05);
    assert_eq!(game.rogue().hangup, Some(Hangup::Closed));
    assert_eq!(game.server.session_status().counts.posts_received, before + 2);
    let counts = game.finish();
    assert_eq!((counts.messages_discarded, counts.malformed_messages), (1, 1));
}

#[test]
fn a_wrong_key_or_none_is_refused() {
    let mut game = Match::start();
    game.call(Some("barley"));
    assert_eq!(game.rogue().hangup, Some(Hangup::WrongKey));
    game.call(None);
    game.rogue().say(Reliable, &[Up::Hello(Hello::default())]);
    game.run(0.05);
    assert_eq!(game.rogue().hangup, Some(Hangup::KeyNeeded));
    assert!(game.rogues.iter().all(|rogue| rogue.messages.is_empty()));
    assert_eq!(game.finish().connections_refused, 2);
}

#[test]
fn handshakes_that_never_finish_keep_nobody_out() {
    let mut game = Match::start();
    // These finish ENet's handshake and never begin the key's.
    (0..SLOTS).for_each(|_| game.call(None));
    // These only call.
    let (call, callers) = (game.rogue().sent().remove(0), [(); 2 * SLOTS].map(|()| socket_to(game.address)));
    for caller in &callers {
        caller.send(&call).unwrap();
        game.run(STEP);
    }
    // This one has the key and says no hello.
    game.call(Some(KEY));
    game.greet("latecomer");
    assert!(matches!(game.rogue().messages.first(), Some(Down::Welcome(_))));
    game.run(5.5);
    assert_eq!(game.rogues.iter().filter(|rogue| rogue.hangup.is_none()).count(), 1);
    assert_eq!(game.finish().connections_refused, 3 * SLOTS as u64 + 1);
}

#[test]
fn a_peer_that_never_reads_is_dropped_when_its_queue_is_full_or_its_time_is_up() {
    let mut game = Match::start();
    for name in ["quiet", "chatty"] {
        game.greet(name);
        game.rogue().reads = false;
    }
    while game.server.session_status().counts.slow_peers == 0 {
        assert!(game.time().seconds() < 10.0);
        game.rogues[0].say(Unreliable, &[Up::Ping(0)]);
        game.rogue().say(Unreliable, &[Up::Ping(0)]);
        let only_chatty = ["chatty".into()];
        for _ in 0..200 {
            game.server.event("tap").to(Audience::Peers(&only_chatty)).post().unwrap();
        }
        game.run(STEP);
    }
    while game.server.session_status().peers.len() > 2 {
        assert!(game.time().seconds() < 20.0);
        game.rogues[0].say(Unreliable, &[Up::Ping(0)]);
        game.run(0.5);
    }
    let counts = game.finish();
    assert_eq!((counts.slow_peers, counts.peers_lost), (1, 1));
}
