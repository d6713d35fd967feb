//! Loops, late joiners and scenes.

use cuewire::{Ending, Happened, Notice, Origin, Rejection, SessionNotice};
use serde_json::json;

use crate::rig::{Heard, TRIO, assert_near, play};

const BANK: &str = "
    switches.weather = { values = ['dry', 'wet'], replicate = true }
    parameters.storm = { range = [0, 1], rise = 1.5, replicate = true }
    events.hum = { play = 'd1', loop = true }
    events.fire = { play = 'd2', loop = true, on_owner_leave = 'pass_to_server' }
    events.secret = { play = 'd4', loop = true, snapshot = false }
    events.free = { play = 'clock', loop = true }
    events.joined = { play = 'clock', loop = true, sync = 'join' }
    events.line = { play = 'clock', resume_seconds = 5 }
    events.bang.play = 'd4'
    events.hush.actions = [{ stop = 'hum' }]
    events.rain = { by = 'weather', switch = { dry = 'd1', wet = 'd4' }, loop = true, on_change = 'crossfade', fade = 2, curves = [{ by = 'storm', volume_db = [[0, -20], [1, 0]] }] }";

const LATE: &str = "peers = [{ name = 'ana' }, { name = 'bo' }, { name = 'cy', join = 2 }]";

fn origins(heard: &Heard, peer: &str) -> Vec<Origin> {
    let started = |(_, notice): &(f64, Notice)| match notice {
        Notice::Play { origin, what: Happened::Started, .. } => Some(*origin),
        _ => None,
    };
    heard.0.notices(peer).unwrap().iter().filter_map(started).collect()
}

#[test]
fn only_its_owner_or_the_server_stops_a_loop_and_then_everywhere() {
    let cues = "cues = [
        { at = 0.5, by = 'ana', post = 'hum', lasting = true, name = 'anas' },
        { at = 0.5, by = 'server', post = 'fire', lasting = true, name = 'servers' },
        { at = 0.5, by = 'bo', post = 'secret', lasting = true, name = 'bos' },
        { at = 1, by = 'bo', stop = 'anas' },
        { at = 1, by = 'ana', stop = 'servers' },
        { at = 1.5, by = 'ana', stop = 'anas' },
        { at = 2, by = 'server', stop = 'servers' },
    ]";
    let scene = crate::rig::scene(BANK, 3.0, TRIO, cues);
    let mut simulation = cuewire::simulate::Simulation::new(&scene).unwrap();
    simulation.run_until(2.5).unwrap();
    let server = simulation.engine("server").unwrap();
    let [last] = &server.session_loops()[..] else { panic!("{:?}", server.session_loops()) };
    server.stop(last.play).unwrap();
    let heard = crate::rig::finish(simulation);
    for peer in ["ana", "bo", "cy"] {
        heard.expect_steady(peer, 0.6, 1.5, 0.7);
        heard.expect(peer, &[(1.9, 0.6), (2.4, 0.4), (2.9, 0.0)]);
    }
    assert_eq!(heard.rejections("bo"), [Rejection::NotOwner]);
}

#[test]
fn changes_to_a_loop_reach_everyone_and_a_joiner() {
    let cues = "cues = [{ at = 0.5, by = 'ana', post = 'fire', lasting = true, name = 'fire' }, { at = 1, by = 'ana', volume = 'fire', volume_db = -20 }]";
    let heard = play(BANK, 2.5, LATE, cues);
    heard.expect("bo", &[(0.9, 0.2), (1.2, 0.02)]);
    heard.expect("cy", &[(2.4, 0.02)]);
}

#[test]
fn stopping_everything_stops_ones_own_loops_everywhere() {
    let cues = "cues = [
        { at = 0.5, by = 'ana', post = 'hum', lasting = true }, { at = 0.5, by = 'bo', post = 'fire', lasting = true },
        { at = 1, by = 'ana', stop_all = true },
    ]";
    let heard = play(BANK, 1.5, TRIO, cues);
    heard.expect("ana", &[(1.4, 0.0)]);
    heard.expect("cy", &[(0.9, 0.3), (1.4, 0.2)]);
}

#[test]
fn a_leavers_loops_stop_or_pass_to_the_server_and_play_on_for_itself() {
    let peers = "peers = [{ name = 'ana', leave = 1 }, { name = 'bo' }, { name = 'cy', join = 2 }]";
    let cues = "cues = [
        { at = 0.5, by = 'ana', post = 'hum', lasting = true }, { at = 0.5, by = 'ana', post = 'fire', lasting = true },
        { at = 0.5, by = 'bo', post = 'secret', lasting = true },
    ]";
    let heard = play(BANK, 2.5, peers, cues);
    heard.expect("bo", &[(0.9, 0.7), (1.2, 0.6)]);
    heard.expect("cy", &[(2.4, 0.2)]);
    heard.expect("ana", &[(0.9, 0.7), (2.4, 0.3)]);
    assert!((0.35..0.65).contains(&heard.level("ana", 1.12)), "the others' loops fade");
}

#[test]
fn when_the_server_ends_the_session_only_ones_own_loops_play_on() {
    let peers = "peers = [{ name = 'ana', host = true, leave = 1 }, { name = 'bo' }]";
    let cues = "cues = [{ at = 0.5, by = 'ana', post = 'hum', lasting = true }, { at = 0.5, by = 'bo', post = 'fire', lasting = true }]";
    let heard = play(BANK, 2.0, peers, cues);
    heard.expect("ana", &[(0.9, 0.3), (1.9, 0.1)]);
    heard.expect("bo", &[(0.9, 0.3), (1.9, 0.2)]);
    assert!(matches!(heard.news("bo").last(), Some(SessionNotice::Ended { cause: Ending::Closed, .. })));
}

#[test]
fn a_joiner_starts_a_free_loop_from_the_top_and_a_joined_one_at_the_shared_position() {
    let heard = play(BANK, 4.5, LATE, "cues = [{ at = 0.5, by = 'ana', post = 'free', lasting = true }]");
    heard.expect("cy", &[(4.0, 0.2)]);
    heard.expect("bo", &[(4.0, 0.35)]);
    assert_eq!(
        ["ana", "bo", "cy"].map(|peer| origins(&heard, peer)),
        [[Origin::Local], [Origin::Network], [Origin::Snapshot]]
    );

    let heard = play(BANK, 4.5, LATE, "cues = [{ at = 1.5, by = 'ana', post = 'joined', lasting = true }]");
    for peer in ["bo", "cy"] {
        assert_near(f64::from(heard.level(peer, 4.0) - heard.level("ana", 4.0)) * 10.0, 0.0, 0.001);
    }
    heard.expect("ana", &[(4.0, 0.25)]);
}

#[test]
fn a_snapshot_leaves_out_past_one_shots_and_opted_out_loops_but_resumes_dialogue() {
    let cues = "cues = [
        { at = 1, by = 'ana', post = 'bang', to = 'all' }, { at = 1, by = 'ana', post = 'secret', lasting = true },
        { at = 1, by = 'ana', post = 'line', to = 'all' },
    ]";
    let peers = "peers = [{ name = 'ana' }, { name = 'bo', join = 6.5 }, { name = 'cy', join = 2 }]";
    let heard = play(BANK, 7.0, peers, cues);
    heard.expect("cy", &[(3.0, 0.2)]);
    assert_eq!(heard.clicks("bo"), []);
}

#[test]
fn a_snapshots_values_are_in_force_before_its_loops_start() {
    let cues = "cues = [
        { at = 0.1, by = 'server', switch = 'weather', value = 'wet' }, { at = 0.1, by = 'server', parameter = 'storm', value = 1 },
        { at = 0.5, by = 'server', post = 'rain', lasting = true },
    ]";
    let heard = play(BANK, 2.5, LATE, cues);
    heard.expect_steady("cy", heard.onset("cy", 0.0), 2.4, 0.4);
    assert!(heard.level("bo", 1.0) < 0.2, "those who were there hear it rise");
}

#[test]
fn a_networked_action_stops_only_its_posters_loops_and_joiners_agree() {
    let cues = "cues = [
        { at = 0.5, by = 'ana', post = 'hum', lasting = true }, { at = 0.5, by = 'bo', post = 'hum', lasting = true },
        { at = 1, by = 'ana', post = 'hush', to = 'all' }, { at = 3, by = 'server', post = 'hush', to = 'all' },
    ]";
    let heard = play(BANK, 3.5, LATE, cues);
    ["ana", "bo", "cy"].into_iter().for_each(|peer| heard.expect(peer, &[(2.5, 0.1), (3.4, 0.0)]));
}

#[test]
fn a_scenes_sounds_come_when_a_peer_is_ready_and_stop_when_it_leaves() {
    let peers = "peers = [{ name = 'ana', link = STEADY }]";
    let text = "cues = [
        { at = 4, by = 'ana', leave = true },
        { at = 0.5, by = 'server', post = 'hum', lasting = true, scene = 'cave' },
        { at = 0.6, by = 'server', post = 'bang', to = 'all', scene = 'cave' },
        { at = 1, by = 'ana', enter_scene = 'cave' },
        { at = 1.5, by = 'server', post = 'bang', to = 'all', scene = 'cave' },
        { at = 1.98, by = 'server', post = 'bang', to = 'all', scene = 'cave' },
        { at = 2, by = 'ana', leave_scene = 'cave' },
        { at = 2.01, by = 'ana', enter_scene = 'cave' },
    ]";
    let heard = play(BANK, 4.5, peers, text);
    heard.expect("ana", &[(0.9, 0.0), (1.4, 0.1), (1.9, 0.5), (2.08, 0.0)]);
    heard.expect_steady("ana", 2.2, 3.9, 0.1);

    let of_ana = |what: &str, scene: Option<&str>| json!({ "what": what, "peer": 1, "scene": scene });
    let visit = ["peer_ready", "snapshot_started", "snapshot_sent"].map(|what| of_ana(what, Some("cave")));
    let arrival = [
        json!({ "what": "peer_joined", "peer": 1, "name": "ana" }),
        of_ana("snapshot_started", None),
        of_ana("snapshot_sent", None),
    ];
    let left = of_ana("peer_left_scene", Some("cave"));
    let gone = json!({ "what": "peer_disconnected", "peer": 1, "cause": Ending::Left });
    assert_eq!(json!(heard.news("server")), json!([&arrival[..], &visit, &[left], &visit, &[gone]].concat()));
    let applied = |scene: Option<&str>| json!({ "what": "snapshot_applied", "scene": scene });
    assert_eq!(
        json!(heard.news("ana")[..4]),
        json!([{ "what": "joined", "peer": 1 }, applied(None), applied(Some("cave")), applied(Some("cave"))])
    );
}

#[test]
fn leaving_a_scene_stops_its_sounds_with_no_session_too() {
    let cues = "cues = [{ post = 'hum', lasting = true, scene = 'cave' }, { post = 'fire' }, { at = 0.5, leave_scene = 'cave' }]";
    let samples = crate::rig::scene(BANK, 1.0, "", cues).render().unwrap();
    assert_eq!([samples[12_000], samples[36_000]], [0.1 + 0.2, 0.2]);
}

#[test]
fn a_sound_needs_both_its_scene_and_an_entity_that_is_not_hidden() {
    let cues = "cues = [
        { at = 0.1, by = 'server', hide = 7, from = 'ana' },
        { at = 0.5, by = 'server', post = 'hum', emitter = 7, lasting = true, scene = 'cave' },
        { at = 0.6, by = 'ana', enter_scene = 'cave' },
        { at = 0.7, by = 'server', post = 'bang', emitter = 7, to = 'all' },
        { at = 1, by = 'server', hide = 7, from = 'ana', on = false },
        { at = 1.5, by = 'server', hide = 7, from = 'ana' },
    ]";
    let heard = play(BANK, 2.0, TRIO, cues);
    heard.expect("ana", &[(0.9, 0.0), (1.4, 0.1), (1.9, 0.0)]);
    heard.expect("bo", &[(1.4, 0.4)]);
}

#[test]
fn a_groups_loops_go_to_its_members_as_they_come_and_go() {
    let cues = "cues = [
        { at = 0, by = 'server', add_to_group = 'red', peer = 'cy' },
        { at = 0.5, by = 'server', post = 'hum', lasting = true, to = { group = 'red' } },
        { at = 1, by = 'server', add_to_group = 'red', peer = 'bo' },
        { at = 1.5, by = 'server', remove_from_group = 'red', peer = 'bo' },
    ]";
    let heard = play(BANK, 2.5, LATE, cues);
    assert_eq!(heard.clicks("ana"), []);
    heard.expect("bo", &[(0.9, 0.0), (1.4, 0.1), (1.9, 0.0)]);
    heard.expect("cy", &[(2.4, 0.1)]);
}

#[test]
fn a_joiner_finds_the_place_of_a_loop_whose_pitch_has_changed() {
    let cues = "cues = [
        { at = 0.5, by = 'ana', post = 'joined', lasting = true, name = 'tune' },
        { at = 1.5, by = 'ana', pitch = 'tune', pitch_cents = -1200 },
    ]";
    let heard = play(BANK, 3.6, LATE, cues);
    // The clip is a clock, so levels differ as places do. Without the move the joiner is 0.5 s behind.
    let tenth_of_a_second = heard.level("ana", 3.5) - heard.level("ana", 3.3);
    assert!((heard.level("cy", 3.5) - heard.level("ana", 3.5)).abs() < tenth_of_a_second / 10.0);
}

#[test]
fn a_loop_whose_event_is_unknown_waits_for_its_bank_and_keeps_up_meanwhile() {
    let text = "events.hum = { play = 'd4', loop = true }\nevents.gone = { play = 'd1', loop = true }";
    let (mut machines, server) =
        (crate::stepped::Machines::default(), cuewire::transport::MemoryTransport::listen());
    let options = cuewire::JoinOptions::over(Box::new(server.client()));
    let host = machines.add(text, |engine| engine.host(cuewire::HostOptions::over(Box::new(server))));
    let [hum, gone] = ["hum", "gone"].map(|event| host.event(event).post_loop().unwrap());
    let joiner = machines.add("", |engine| engine.join(options));
    machines.run(1.0);
    host.set_volume(hum, cuewire::Decibels(-20.0), 0.0).unwrap();
    host.stop(gone).unwrap();
    machines.run(0.5);
    assert_eq!(machines.all[1].level, 0.0);
    joiner.set_bank(host.bank()).unwrap();
    machines.run(0.5);
    crate::rig::assert_near(machines.all[1].level.into(), 0.04, 1e-4);
}

#[test]
fn resync_brings_back_the_loop_of_an_entity_that_a_client_destroyed_for_itself() {
    let (mut machines, server) =
        (crate::stepped::Machines::default(), cuewire::transport::MemoryTransport::listen());
    let text = "parameters.rpm = { range = [0, 1], replicate = true }
        events.hum = { play = 'd4', loop = true, curves = [{ by = 'rpm', volume_db = [[0, -20], [1, 0]] }] }";
    let car = cuewire::Emitter::entity(7);
    let options = cuewire::JoinOptions::over(Box::new(server.client()));
    let host = machines.add(text, |engine| engine.host(cuewire::HostOptions::over(Box::new(server))));
    host.set_parameter(car, "rpm", 1.0).unwrap();
    host.event("hum").emitter(car).post_loop().unwrap();
    let client = machines.add(text, |engine| engine.join(options));
    machines.run(1.0);
    client.destroy_emitter(car).unwrap();
    machines.run(0.5);
    assert_eq!([machines.all[0].level, machines.all[1].level], [0.4, 0.0]);
    client.resync().unwrap();
    machines.run(1.0);
    assert_eq!(machines.all[1].level, 0.4);
}
