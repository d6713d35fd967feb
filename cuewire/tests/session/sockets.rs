//! Sessions in real time, with their threads.

use std::time::{Duration, Instant};

use cuewire::transport::{Delivery, HostTime, MemoryTransport, Transport, TransportEvent};
use cuewire::{
    Audience, Bank, Emitter, Ending, Engine, Happened, HostOptions, JoinOptions, Layout, Notice, Renderer,
    SessionKey, SessionNotice, SessionPhase,
};

const BANK: &str = "events.hum = { play = 'd1', loop = true }\nevents.bang = { play = 'd4', range = [5, 9] }";

fn player() -> (Engine, Renderer) {
    Engine::builder(crate::rig::bank(BANK)).layout(Layout::Mono).build().unwrap()
}

fn server() -> Engine {
    Engine::builder(crate::rig::bank(BANK)).inert().unwrap()
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(30), "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[track_caller]
fn wait_for_level(renderer: &mut Renderer, level: f32) {
    let mut block = [0.0; 96];
    wait_until(|| {
        renderer.render(&mut block);
        (block[95] - level).abs() < 1e-4
    });
}

#[track_caller]
fn wait_to_join(engine: &Engine) {
    wait_until(|| matches!(engine.next_notice(), Some(Notice::Session(SessionNotice::Joined { .. }))));
}

#[test]
fn a_keyed_session_over_udp_carries_a_snapshot_and_a_stop_and_its_port_can_be_used_again() {
    let (server, key) = (server(), SessionKey::generate().unwrap());
    let address = server.host(HostOptions::listen("127.0.0.1:0").key(key.clone())).unwrap().unwrap();
    let ((ana, _), (bo, mut speaker)) = (player(), player());
    ana.join(JoinOptions::connect(address).key(key.clone()).name("ana")).unwrap();
    wait_to_join(&ana);
    let hum = ana.event("hum").post_loop().unwrap();
    bo.join(JoinOptions::connect(address).key(key)).unwrap();
    wait_for_level(&mut speaker, 0.1);
    wait_until(|| {
        server
            .session_status()
            .peers
            .iter()
            .any(|peer| peer.name == "ana" && peer.loops == 1 && peer.bytes_received > 0)
    });
    ana.stop(hum).unwrap();
    wait_for_level(&mut speaker, 0.0);

    drop(ana);
    wait_until(|| server.session_status().peers.len() == 1);
    server.leave();
    wait_until(|| bo.session_status().phase == SessionPhase::Offline);
    assert_eq!(server.host(HostOptions::listen(address)).unwrap(), Some(address));
}

/// Waits for a connection on a bare transport, and sends one packet on it.
fn say(transport: &mut MemoryTransport, packet: &[u8]) {
    wait_until(|| match transport.receive(HostTime(0)) {
        Some(TransportEvent::Connected(to)) => transport.send(to, Delivery::Reliable, packet).is_ok(),
        _ => false,
    });
}

#[test]
fn another_version_is_reported_on_both_sides_and_a_malformed_message_costs_only_its_sender() {
    let (server, transport) = (server(), MemoryTransport::listen());
    let (address, (ana, mut speaker)) = (transport.address(), player());
    server.host(HostOptions::over(Box::new(transport))).unwrap();
    ana.join(JoinOptions::over(Box::new(address.client()))).unwrap();
    // A farewell of version 1 gives its cause in its fourth byte.
    for (packet, cause) in [(&b"\x10cuewire\x02\x00"[..], 1), (b"\x7f", 4)] {
        let mut stranger = address.client();
        stranger.connect(HostTime(0)).unwrap();
        say(&mut stranger, packet);
        wait_until(
            || matches!(stranger.receive(HostTime(0)), Some(TransportEvent::Received(_, _, answer)) if answer[..4] == [0x21, 1, 0, cause]),
        );
    }
    server.event("hum").post_loop().unwrap();
    wait_for_level(&mut speaker, 0.1);
    wait_until(|| server.session_status().counts.malformed_messages == 1);

    let (mut newer_server, (bo, _)) = (MemoryTransport::listen(), player());
    bo.join(JoinOptions::over(Box::new(newer_server.client()))).unwrap();
    say(&mut newer_server, b"\x21\x02\x00whatever follows");
    wait_until(|| {
        matches!(
            bo.next_notice(),
            Some(Notice::Session(SessionNotice::Ended { cause: Ending::Version(2), .. }))
        )
    });
}

#[test]
fn a_networked_post_and_a_move_allocate_nothing() {
    let (server, transport) = (server(), MemoryTransport::listen());
    let ((ana, _), (bo, mut speaker)) = (player(), player());
    let clients = [transport.client(), transport.client()];
    server.host(HostOptions::over(Box::new(transport))).unwrap();
    for (engine, client) in [&ana, &bo].into_iter().zip(clients) {
        engine.join(JoinOptions::over(Box::new(client))).unwrap();
        wait_to_join(engine);
    }
    assert_no_alloc::assert_no_alloc(|| {
        ana.set_emitter(Emitter::entity(7), [1.0, 0.0, 0.0]).unwrap();
        ana.event("bang").emitter(Emitter::entity(7)).to(Audience::All).post().unwrap();
    });
    assert_eq!(assert_no_alloc::violation_count(), 0);
    wait_for_level(&mut speaker, 0.4);
}

#[test]
fn an_inert_engine_needs_no_sound_file_and_its_posts_finish_at_once_with_no_allocation() {
    let bank = Bank::builder()
        .text("bank.toml", "events.door.play = 'missing.wav'")
        .without_audio()
        .build()
        .unwrap();
    let server = Engine::builder(bank).inert().unwrap();
    server.host(HostOptions::over(Box::new(MemoryTransport::listen()))).unwrap();
    let door = assert_no_alloc::assert_no_alloc(|| server.post("door").unwrap());
    assert_eq!(assert_no_alloc::violation_count(), 0);
    assert!(
        matches!(server.next_notice(), Some(Notice::Play { play, what: Happened::Finished(None), .. }) if play == door)
    );
}

#[test]
fn mistakes_in_starting_a_session_each_name_their_cause() {
    let (first, second) = (server(), server());
    let address = first.host(HostOptions::listen("127.0.0.1:0")).unwrap().unwrap();
    let errors = [
        (first.host(HostOptions::listen("127.0.0.1:0")).map(drop), "in a session already"),
        (second.host(HostOptions::listen(address)).map(drop), "the port is in use"),
        (second.host(HostOptions::listen("0.0.0.0:0")).map(drop), "--open"),
        (second.host(HostOptions::listen("127.0.0.1:0").max_peers(5000)).map(drop), "max_peers"),
        (second.join(JoinOptions::connect("127.0.0.1")), "HOST:PORT"),
        (second.join(JoinOptions::connect("localhost:0")), "from 1 to 65535"),
        (second.join(JoinOptions::connect(address).ticket([0; 5000])), "ticket"),
        (second.join(JoinOptions::connect(address).name(&"n".repeat(65))), "64 bytes"),
    ];
    for (outcome, cause) in errors {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(second.session_status().phase, SessionPhase::Offline);
}
