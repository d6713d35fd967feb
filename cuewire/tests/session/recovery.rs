//! Hitches, crashes and mistakes, and what a session makes of them.

use cuewire::transport::{MemoryAddress, MemoryTransport};
use cuewire::{Addressee, Audience, Emitter, Engine, HostOptions, JoinOptions, PeerId, SessionNotice};

use crate::rig::{TRIO, assert_near, bank, play};
use crate::stepped::Machines;

const BANK: &str = "
    events.hum = { play = 'd1', loop = true }
    events.fire = { play = 'd2', loop = true, on_owner_leave = 'pass_to_server' }
    events.tune = { play = 'clock', loop = true, sync = 'join' }
    events.tap.play = 'c2'
    events.knock.play = 'c2'
    events.ring.play = 'c2'";

/// The server is machine 0.
fn host() -> (Machines, Engine, MemoryAddress) {
    let (listener, mut game) = (MemoryTransport::listen(), Machines::default());
    let address = listener.address();
    let server = game.add(BANK, |it| it.host(HostOptions::over(Box::new(listener))));
    (game, server, address)
}

fn join(game: &mut Machines, address: &MemoryAddress, name: &str, ticket: &str) -> Engine {
    game.add(BANK, |it| it.join(JoinOptions::over(Box::new(address.client())).name(name).ticket(ticket)))
}

#[test]
fn a_hitch_on_one_link_leaves_the_lead_as_it_was() {
    let (mut game, server, address) = host();
    join(&mut game, &address, "ana", "");
    game.run(6.0);
    let before = server.session_status().lead.unwrap();
    // Five pings wait for their answers, for up to a second.
    game.all[0].is_stalled = true;
    game.run(1.0);
    game.all[0].is_stalled = false;
    for _ in 0..10 {
        game.run(0.5);
        assert_near(server.session_status().lead.unwrap(), before, 0.02);
    }
}

#[test]
fn a_client_that_stalls_keeps_the_loop_that_it_had_just_predicted() {
    let (mut game, _, address) = host();
    let ana = join(&mut game, &address, "ana", "");
    game.run(0.2);
    ana.event("hum").post_loop().unwrap();
    // The answer is a little longer on its way than the stall, as one that must be resent is.
    game.all[0].is_stalled = true;
    game.run(0.01);
    game.all[1].is_stalled = true;
    game.run(3.5);
    game.all[1].is_stalled = false;
    game.run(0.2);
    game.all[0].is_stalled = false;
    game.run(0.2);
    assert_eq!(game.all[1].rejections(), 0);
    game.all.iter().for_each(|machine| assert_near(machine.level.into(), 0.1, 1e-3));
}

#[test]
fn a_client_that_crashes_and_returns_with_its_ticket_is_the_same_peer() {
    let (mut game, server, address) = host();
    let ana = join(&mut game, &address, "ana", "ticket");
    game.run(0.2);
    server.add_to_group(PeerId(1), "red").unwrap();
    server.set_owner(Emitter::entity(7), Some(PeerId(1).into())).unwrap();
    // The server's game has this under the first number that a new process would give.
    ana.event("fire").to(Audience::Peers(&["server".into()])).post_loop().unwrap();
    game.run(0.2);
    game.all[1].is_stalled = true;
    let again = join(&mut game, &address, "ana", "ticket");
    game.run(1.5);
    assert_eq!(again.session_status().peer, Some(PeerId(1)));
    assert!(
        game.all[2].news().any(|it| matches!(it, SessionNotice::Ownership { entity: 7, owned: true, .. }))
    );
    again.event("hum").post_loop().unwrap();
    server.event("fire").to(Audience::Group("red")).post_loop().unwrap();
    game.run(0.2);
    assert_eq!((server.session_status().peers.len(), game.all[2].rejections()), (1, 0));
    [0, 2].into_iter().for_each(|machine| assert_near(game.all[machine].level.into(), 0.3, 1e-3));
}

#[test]
fn clients_that_share_a_ticket_and_a_name_are_not_taken_for_one() {
    let (mut game, server, address) = host();
    let peers = [(); 3].map(|()| {
        let client = join(&mut game, &address, "player", "password");
        game.run(0.5);
        client.session_status().peer
    });
    assert_eq!(peers, [1, 2, 3].map(|id| Some(PeerId(id))));
    assert_eq!(server.session_status().peers.len(), 3);
}

#[test]
fn a_resync_brings_back_the_loops_that_a_machine_has_silenced() {
    let cues = "cues = [
        { at = 1.5, by = 'ana', post = 'tune', lasting = true }, { at = 1.5, by = 'bo', post = 'hum', lasting = true },
        { at = 2, by = 'bo', stop_all = true }, { at = 3, by = 'bo', resync = true }, { at = 3, by = 'cy', resync = true },
    ]";
    let heard = play(BANK, 4.1, TRIO, cues);
    heard.expect("bo", &[(2.9, 0.0)]);
    ["ana", "bo", "cy"].into_iter().for_each(|peer| heard.expect(peer, &[(4.0, 0.25)]));
}

#[test]
fn both_ends_are_told_each_time_that_their_banks_come_to_differ() {
    let (mut game, server, address) = host();
    let ana = join(&mut game, &address, "ana", "");
    let other = format!("{BANK}\nevents.more.play = 'c1'");
    game.run(0.2);
    for (engine, text, told) in
        [(&server, &*other, 1), (&ana, &other, 1), (&ana, BANK, 2), (&server, BANK, 2)]
    {
        engine.set_bank(bank(text)).unwrap();
        game.run(0.2);
        for machine in &game.all {
            assert_eq!(
                machine.news().filter(|it| matches!(it, SessionNotice::BankMismatch { .. })).count(),
                told
            );
        }
    }
    assert!(server.session_status().warnings.is_empty() && ana.session_status().warnings.is_empty());
}

#[test]
fn a_post_to_a_peer_a_group_or_a_scene_that_does_not_exist_gives_one_notice() {
    let cues = "cues = [
        { at = 0.2, add_to_group = 'red', peer = 'bo' }, { at = 0.2, by = 'bo', enter_scene = 'cave' },
        { at = 0.5, by = 'ana', post = 'tap', to = ['bo', 'bob'] }, { at = 0.6, by = 'ana', post = 'tap', to = ['bob'] },
        { at = 0.5, by = 'ana', post = 'knock', to = ['bo', 'server'] },
        { at = 0.5, post = 'knock', to = { group = 'rde' } }, { at = 1, post = 'ring', to = 'all', scene = 'cvae' },
        { at = 0.7, post = 'tap', to = { group = 'red' }, scene = 'cave' },
    ]";
    let peers = "peers = [{ name = 'ana' }, { name = 'bo' }, { name = 'bob', join = 2.4 }]";
    let heard = play(BANK, 2.5, peers, cues);
    let told = |peer| {
        let unknown = |news| {
            if let SessionNotice::UnknownAddressee { event, addressee, .. } = news {
                Some((event, addressee))
            } else {
                None
            }
        };
        heard.news(peer).into_iter().filter_map(unknown).collect::<Vec<_>>()
    };
    assert_eq!(told("ana"), [("tap".into(), Addressee::Peer)]);
    assert_eq!(told("server"), [("knock".into(), Addressee::Group), ("ring".into(), Addressee::Scene)]);
    assert_eq!(heard.posts_received("bo"), 3, "the other addressees get it");
}

#[test]
fn a_value_that_is_set_in_vain_is_named_in_both_statuses() {
    let bank = "switches.mood = { values = ['calm', 'fight'], replicate = true }
        events.hum.play = 'd1'";
    // The first is what the server has.
    let cues = "cues = [{ at = 0.2, switch = 'mood', value = 'calm' }, { at = 0.5, by = 'ana', switch = 'mood', value = 'calm' },
        { at = 1, by = 'ana', switch = 'mood', value = 'fight' }]";
    let scene = crate::rig::scene(bank, 2.0, "peers = [{ name = 'ana' }]", cues);
    let mut simulation = cuewire::simulate::Simulation::new(&scene).unwrap();
    let mut warnings_at = |time| {
        simulation.run_until(time).unwrap();
        ["server", "ana"].map(|name| simulation.engine(name).unwrap().session_status().warnings.concat())
    };
    assert_eq!(warnings_at(0.95), ["", ""]);
    let cause = "set `mood` in vain, since only the server may set it";
    assert_eq!(warnings_at(1.9), [format!("peer 1 {cause}"), format!("this machine {cause}")]);
}
