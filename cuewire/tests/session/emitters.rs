//! Sounds that follow entities.

use cuewire::simulate::Simulation;
use cuewire::{Emitter, Rejection, SessionNotice};

use crate::rig::{TRIO, assert_near, every, play, scene};

/// At d metres the level is 0.4 × (101 − d) / 100.
const BANK: &str = "
    parameters.rpm = { range = [0, 1], default = 1, replicate = { set_by = 'owner' } }
    events.motor = { play = 'd4', loop = true, range = [1, 101], attenuation = 'linear', doppler = 0, curves = [{ by = 'rpm', volume_db = [[0, -20], [1, 0]] }] }
    events.fire = { play = 'd1', loop = true, range = [1, 101], attenuation = 'linear', on_destroy = 'leave' }
    events.shout = { play = 'd4', range = [1, 101], attenuation = 'linear' }
    events.shot = { play = 'd4', range = [1, 101], attenuation = 'linear', before_entity = 'play' }
    events.timer = { play = 'clock', loop = true }
    events.view = { by = 'perspective', switch = { own = 'd1', other = 'd2' }, loop = true, on_change = 'crossfade' }";

#[test]
fn a_post_follows_an_entity_that_each_game_moves() {
    let cues = "cues = [
        { at = 0.1, by = 'ana', emitter = 7, position = [1, 0, 0] },
        { at = 0.1, by = 'bo', emitter = 7, position = [51, 0, 0] },
        { at = 0.5, by = 'ana', post = 'motor', emitter = 7, lasting = true },
        { at = 1, by = 'bo', emitter = 7, position = [76, 0, 0], teleport = true },
    ]";
    let heard = play(BANK, 1.5, TRIO, cues);
    heard.expect("bo", &[(0.52, 0.2), (1.2, 0.1)]);
    heard.expect("ana", &[(1.2, 0.4)]);
}

#[test]
fn a_published_entity_moves_smoothly_elsewhere_and_ends_where_it_stopped() {
    let peers = "peers = [{ name = 'ana', link = 'wan' }, { name = 'bo', link = 'wan' }]";
    let drive = every(2.0, 0.02, 101, "{ at = AT, by = 'ana', emitter = 7, position = [NTH, 0, 0] }")
        .replace("[100,", "[99,");
    let cues = format!(
        "cues = [
        {{ at = 0, by = 'server', owner = 7, peer = 'ana' }},
        {{ at = 1, by = 'ana', emitter = 7, position = [0, 0, 0] }},
        {{ at = 1, by = 'ana', publish = 7 }},
        {{ at = 1.2, by = 'ana', post = 'motor', emitter = 7, lasting = true }}, {drive}]"
    );
    let heard = play(BANK, 5.0, peers, &cues);
    heard.expect("bo", &[(1.9, 0.4), (4.9, 0.008)]);
    // At 50 m/s the level falls by 0.2 a second. Updates that were played as they came would be steps of 0.01.
    for seconds in (0..100).map(|step| 2.6 + 0.01 * f64::from(step)) {
        assert_near((heard.level("bo", seconds) - heard.level("bo", seconds + 0.01)).into(), 0.002, 0.0015);
    }
    let lag = f64::from(heard.level("bo", 3.0) - heard.level("ana", 3.0)) / 0.2;
    assert!((0.08..0.3).contains(&lag), "{lag}");
}

#[test]
fn an_unknown_entity_holds_its_post_for_half_a_second_or_until_it_appears() {
    let cues = "cues = [
        { at = 1, by = 'ana', post = 'shout', emitter = 7, position = [51, 0, 0], to = 'all' },
        { at = 1.2, by = 'cy', emitter = 7, position = [76, 0, 0] },
    ]";
    let heard = play(BANK, 2.0, TRIO, cues);
    assert_near(heard.onset("bo", 0.0), 1.505, 0.01);
    assert_near(heard.onset("cy", 0.0), 1.2, 0.006);
    heard.expect_steady("bo", 1.52, 1.9, 0.2);
    heard.expect_steady("cy", 1.21, 1.9, 0.1);
}

#[test]
fn a_gunshot_plays_at_once_and_attaches_when_its_entity_appears() {
    let cues = "cues = [
        { at = 1, by = 'ana', post = 'shot', emitter = 7, position = [51, 0, 0], to = 'all' },
        { at = 1.2, by = 'bo', emitter = 7, position = [76, 0, 0] },
    ]";
    play(BANK, 2.0, TRIO, cues).expect("bo", &[(1.01, 0.2), (1.5, 0.1)]);
}

#[test]
fn a_despawn_stops_or_leaves_sounds_and_a_reused_id_inherits_nothing() {
    let peers = "peers = [{ name = 'ana' }, { name = 'bo' }, { name = 'cy', join = 2.2 }]";
    let cues = "cues = [
        { at = 0.2, by = 'server', emitter = 7, position = [51, 0, 0] },
        { at = 0.2, by = 'server', publish = 7 },
        { at = 0.2, by = 'server', parameter = 'rpm', emitter = 7, value = 0 },
        { at = 0.5, by = 'server', post = 'motor', emitter = 7, lasting = true },
        { at = 0.5, by = 'server', post = 'fire', emitter = 7, lasting = true },
        { at = 1, by = 'server', destroy_emitter = 7 },
        { at = 1.5, by = 'server', emitter = 7, position = [76, 0, 0] },
        { at = 1.5, by = 'server', publish = 7 },
        { at = 1.5, by = 'server', post = 'motor', emitter = 7, lasting = true },
    ]";
    let heard = play(BANK, 3.0, peers, cues);
    heard.expect("bo", &[(0.9, 0.02 + 0.05), (1.4, 0.05), (2.0, 0.05 + 0.1)]);
    heard.expect("cy", &[(2.9, 0.05 + 0.1)]);
}

#[test]
fn what_an_entity_leaves_behind_is_at_its_very_last_place_though_that_move_was_lost_or_held_back() {
    let cues = "cues = [
        { at = 0.1, emitter = 7, position = [26, 0, 0] }, { at = 0.1, publish = 7 },
        { at = 0.5, post = 'fire', emitter = 7, lasting = true },
        { at = 1.5, emitter = 7, position = [51, 0, 0] }, { at = 1.51, emitter = 7, position = [76, 0, 0] },
        { at = 1.52, destroy_emitter = 7 }]
        incidents = [{ at = 1.4, peer = 'bo', partition = 0.3 }]";
    let heard = play(BANK, 3.0, TRIO, cues);
    ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(1.3, 0.075), (2.9, 0.025)]));
}

/// Ana's motor, 26 m away.
const PARKED: &str = "{ at = 0, owner = 7, peer = 'ana' }, { at = 0.5, by = 'ana', emitter = 7, position = [26, 0, 0] },
    { at = 0.5, by = 'ana', publish = 7 }, { at = 1, by = 'ana', post = 'motor', emitter = 7, lasting = true }";

#[test]
fn everyone_hears_an_entity_where_it_was_last_put_whoever_put_it_there() {
    let peers = "peers = [{ name = 'ana', link = STEADY }, { name = 'bo' }, { name = 'cy', join = 12.5 }]";
    let away = "incidents = [{ at = 4, peer = 'ana', partition = 6 }]";
    let put = |at: f64, by: &str, x: u32| {
        format!(
            "{{ at = {at}, by = '{by}', emitter = 7, position = [{x}, 0, 0] }}, {{ at = {at}, by = '{by}', publish = 7 }},"
        )
    };
    let loan = "{ at = 2, owner = 7, peer = 'bo' }, { at = 5, owner = 7, peer = 'ana' },";
    for (moves, incidents, level) in [
        (String::new(), away, 0.3),
        (put(8.0, "ana", 76), away, 0.1),
        (put(12.0, "ana", 76), away, 0.1),
        (put(3.0, "server", 51), away, 0.2),
        (put(3.0, "server", 51) + &put(6.0, "ana", 76), "", 0.1),
        (put(3.0, "server", 51) + &put(6.0, "ana", 26), "", 0.3),
        // Hers reaches the server after its own.
        (put(3.0, "ana", 76) + &put(3.02, "server", 51), "", 0.2),
        (put(3.0, "bo", 51) + loan, "", 0.2),
    ] {
        let heard = play(BANK, 14.0, peers, &format!("cues = [{PARKED}, {moves}]\n{incidents}"));
        ["ana", "bo", "cy"].into_iter().for_each(|peer| heard.expect(peer, &[(13.9, level)]));
    }
}

#[test]
fn a_snapshot_does_not_put_an_owners_entity_back_where_it_last_published_it() {
    let cues = format!(
        "cues = [{PARKED}, {{ at = 3, by = 'ana', publish = 7, on = false }}, {{ at = 4, by = 'ana', emitter = 7, position = [76, 0, 0] }}]
        incidents = [{{ at = 2, peer = 'ana', partition = 6 }}]"
    );
    play(BANK, 12.0, TRIO, &cues).expect_steady("ana", 5.0, 11.9, 0.1);
}

#[test]
fn the_last_move_and_value_arrive_though_their_owner_then_stops_publishing_or_leaves() {
    let bank = BANK.replace("doppler = 0,", "doppler = 0, on_owner_leave = 'pass_to_server',");
    for end in ["publish = 7, on = false", "leave = true"] {
        let cues = format!(
            "cues = [{PARKED},
            {{ at = 2, by = 'ana', emitter = 7, position = [51, 0, 0] }}, {{ at = 2, by = 'ana', parameter = 'rpm', emitter = 7, value = 0.5 }},
            {{ at = 2.02, by = 'ana', emitter = 7, position = [76, 0, 0] }}, {{ at = 2.02, by = 'ana', parameter = 'rpm', emitter = 7, value = 0 }},
            {{ at = 2.02, by = 'ana', {end} }}]"
        );
        play(&bank, 3.0, TRIO, &cues).expect("bo", &[(1.9, 0.3), (2.9, 0.01)]);
    }
}

#[test]
fn a_value_that_is_set_on_anothers_entity_is_named_in_the_setters_status() {
    let set =
        |by, value| format!("{{ at = 2, by = '{by}', parameter = 'rpm', emitter = 7, value = {value} }}");
    let scene =
        scene(BANK, 3.0, TRIO, &format!("cues = [{PARKED}, {}, {}]", set("bo", 0.5), set("ana", 0.0)));
    let mut simulation = Simulation::new(&scene).unwrap();
    simulation.run_until(3.0).unwrap();
    let warnings =
        ["ana", "bo"].map(|peer| simulation.engine(peer).unwrap().session_status().warnings.concat());
    let cause =
        "this machine set `rpm` in vain, since only the server, or on an entity its owner, may set it";
    assert_eq!(warnings, ["", cause]);
}

#[test]
fn a_new_owner_takes_over_an_entitys_loops_without_a_restart() {
    let cues = "cues = [
        { at = 0, by = 'server', owner = 7, peer = 'ana' },
        { at = 0.5, by = 'ana', post = 'timer', emitter = 7, lasting = true, name = 'timer' },
        { at = 1, by = 'server', owner = 7, peer = 'bo' },
        { at = 1.5, by = 'ana', post = 'shout', emitter = 7, to = ['cy'], position = [0, 0, 0] },
        { at = 1.6, by = 'ana', stop = 'timer' },
        { at = 3, by = 'bo', stop = 'timer' },
    ]";
    let heard = play(BANK, 3.5, TRIO, cues);
    heard.expect("cy", &[(0.9, 0.04), (1.4, 0.09), (2.9, 0.24), (3.2, 0.0)]);
    heard.expect("ana", &[(3.2, 0.0)]);
    assert!(heard.level("ana", 2.5) > 0.05, "a stop without the right is undone");
    assert_eq!(heard.rejections("ana"), [Rejection::NotOwner, Rejection::NotOwner]);
    let gains_it = |news: &_| matches!(news, SessionNotice::Ownership { entity: 7, owned: true, .. });
    assert!(heard.news("bo").iter().any(gains_it));
}

#[test]
fn perspective_follows_the_owner() {
    let cues = "cues = [
        { at = 0, by = 'server', owner = 7, peer = 'ana' },
        { at = 0.5, by = 'server', post = 'view', emitter = 7, lasting = true },
        { at = 1, by = 'server', owner = 7, peer = 'bo' },
    ]";
    let heard = play(BANK, 1.5, TRIO, cues);
    heard.expect("ana", &[(0.9, 0.1), (1.4, 0.2)]);
    heard.expect("bo", &[(0.9, 0.2), (1.4, 0.1)]);
    heard.expect("cy", &[(0.9, 0.2), (1.4, 0.2)]);
}

#[test]
fn a_loop_on_a_local_emitter_moves_and_ends_with_it_everywhere() {
    let cues = "cues = [
        { at = 0.1, by = 'ana', emitter = 'car', position = [51, 0, 0] },
        { at = 0.5, by = 'ana', post = 'motor', emitter = 'car', lasting = true },
        { at = 1, by = 'ana', emitter = 'car', position = [76, 0, 0] },
        { at = 2, by = 'ana', destroy_emitter = 'car' },
    ]";
    play(BANK, 2.5, TRIO, cues).expect("bo", &[(0.9, 0.2), (1.9, 0.1), (2.2, 0.0)]);
}

#[test]
fn an_entity_that_ended_while_a_peer_was_away_ends_there_when_it_is_back() {
    let entities =
        every(0.5, 0.0, 3, "{ at = AT, emitter = NTH, position = [1, 0, 0] }, { at = AT, publish = NTH }");
    let cues = format!(
        "cues = [{entities} {{ at = 1, by = 'cy', emitter = 1, position = [2, 0, 0] }},
        {{ at = 1, by = 'bo', leave = true }}, {{ at = 1, by = 'cy', leave = true }},
        {{ at = 2, destroy_emitter = 0 }}, {{ at = 2, destroy_emitter = 1 }},
        {{ at = 9, by = 'bo', join = 'server' }}, {{ at = 9, by = 'cy', join = 'server' }}]
        incidents = [{{ at = 1, peer = 'ana', partition = 8 }}]"
    );
    let scene = scene(BANK, 20.0, TRIO, &format!("rate = 8000\n{cues}"));
    let mut simulation = Simulation::new(&scene).unwrap();
    let mut emitters_at = |seconds| {
        simulation.run_until(seconds).unwrap();
        ["ana", "bo", "cy"].map(|peer| simulation.engine(peer).unwrap().status().emitters)
    };
    assert_eq!(emitters_at(8.0), [3, 3, 3]);
    // What a game has placed itself is its own to destroy.
    assert_eq!(emitters_at(20.0), [1, 1, 2]);
}

#[test]
fn a_loop_that_a_game_plays_alone_on_an_entity_outlasts_its_absence() {
    // The server mentions entity 7 only until its own loop on it ends. Bo's loop is from before the session.
    let peers = "peers = [{ name = 'ana' }, { name = 'bo', join = 0.2 }, { name = 'cy' }]";
    let cues = "rate = 8000
        cues = [
        { at = 0.5, post = 'timer', emitter = 7, lasting = true, name = 'timer' }, { at = 2, stop = 'timer' },
        { at = 1, by = 'bo', leave = true }, { at = 9, by = 'bo', join = 'server' },
        ]
        incidents = [{ at = 1, peer = 'ana', partition = 8 }, { at = 1, peer = 'cy', partition = 8 }]";
    let scene = scene(BANK, 20.0, peers, cues);
    let mut simulation = Simulation::new(&scene).unwrap();
    let engines = ["ana", "bo", "cy"].map(|peer| simulation.engine(peer).unwrap());
    for (seconds, engine) in [(0.1, &engines[1]), (0.8, &engines[0])] {
        simulation.run_until(seconds).unwrap();
        engine.event("view").emitter(Emitter::entity(7)).post().unwrap();
    }
    simulation.run_until(20.0).unwrap();
    let left = engines.each_ref().map(|engine| (engine.status().plays, engine.status().emitters));
    assert_eq!(left, [(1, 1), (1, 1), (0, 0)]);
}

#[test]
fn a_claim_is_given_back_if_its_entity_is_destroyed_before_the_answer() {
    let cues = "cues = [
        { at = 1, by = 'ana', claim = 1 }, { at = 1.01, by = 'ana', destroy_emitter = 1 }, { at = 2, by = 'ana', claim = 2 },
    ]";
    let scene = scene(BANK, 2.5, "peers = [{ name = 'ana', link = STEADY }]", cues);
    let simulation = Simulation::new(&scene).unwrap().host_options(|options| options.max_claims_per_peer(1));
    let ana = simulation.engine("ana").unwrap();
    let news = crate::rig::finish(simulation).news("ana");
    assert_eq!(ana.status().emitters, 1, "the late answer brought the first back");
    assert!(matches!(news.last(), Some(SessionNotice::Ownership { entity: 2, owned: true, .. })), "{news:?}");
}

#[test]
fn a_loop_that_still_waits_for_its_entity_is_ended_by_a_scheduled_stop() {
    let cues = "cues = [
        { at = 0.5, by = 'ana', post = 'motor', emitter = 7, lasting = true, name = 'motor' },
        { at = 1.5, by = 'ana', stop = 'motor', start = 2 },
    ]";
    let scene = scene(BANK, 2.5, TRIO, cues);
    let mut simulation = Simulation::new(&scene).unwrap();
    for (seconds, loops) in [(1.0, 1), (2.5, 0)] {
        simulation.run_until(seconds).unwrap();
        assert_eq!(simulation.engine("bo").unwrap().session_loops().len(), loops);
    }
}

#[test]
fn an_entity_that_each_game_destroys_while_it_moves_leaves_no_emitter() {
    let scene =
        scene(BANK, 9.0, "peers = [{ name = 'ana', link = STEADY, block_frames = 512 }]", "rate = 8000");
    let mut simulation = Simulation::new(&scene).unwrap();
    let (server, ana) = (simulation.engine("server").unwrap(), simulation.engine("ana").unwrap());
    for frame in 0..60 {
        simulation.run_until(1.0 + f64::from(frame) / 60.0).unwrap();
        for (id, entity) in (30..40).map(|id| (id, Emitter::entity(id))) {
            if frame < id {
                server.set_emitter(entity, [frame as f32, 0.0, 0.0]).unwrap();
                server.publish(entity, true).unwrap();
            } else if frame == id {
                [&server, &ana].iter().for_each(|engine| engine.destroy_emitter(entity).unwrap());
            }
        }
    }
    assert!(ana.status().emitters > 0, "no motion was on its way when its entity was destroyed");
    simulation.run_until(9.0).unwrap();
    assert_eq!(ana.status().emitters, 0);
}

#[test]
fn an_entity_that_a_peer_knew_only_by_a_post_ends_there_when_it_is_back() {
    let cues = "rate = 8000
        cues = [
        { at = 1, post = 'shot', emitter = 5, position = [1, 0, 0], to = 'all' },
        { at = 1.5, by = 'bo', leave = true }, { at = 2, destroy_emitter = 5 }, { at = 3, by = 'bo', join = 'server' },
    ]";
    let scene = scene(BANK, 9.0, TRIO, cues);
    let mut simulation = Simulation::new(&scene).unwrap();
    for (seconds, emitters) in [(2.5, 1), (9.0, 0)] {
        simulation.run_until(seconds).unwrap();
        assert_eq!(simulation.engine("bo").unwrap().status().emitters, emitters);
    }
}

#[test]
fn a_leavers_entity_ends_after_the_last_loop_that_it_left_there() {
    let bank =
        "events.fire = { play = 'd2', loop = true, range = [1, 40], on_owner_leave = 'pass_to_server' }";
    let scene = scene(bank, 40.0, "peers = [{ name = 'ana', leave = 2 }, { name = 'bo' }]", "rate = 8000");
    let mut simulation =
        Simulation::new(&scene).unwrap().host_options(|options| options.max_claims_per_peer(1));
    let [server, ana, bo] = ["server", "ana", "bo"].map(|name| simulation.engine(name).unwrap());
    let torch = Emitter::entity(7);
    simulation.run_until(1.0).unwrap();
    ana.claim(torch).unwrap();
    ana.publish(torch, true).unwrap();
    ana.set_emitter(torch, [1.0, 0.0, 0.0]).unwrap();
    ana.event("fire").emitter(torch).post_loop().unwrap();
    simulation.run_until(36.0).unwrap();
    assert_eq!((bo.status().plays, bo.status().emitters), (1, 1));
    server.stop(cuewire::Plays::All).unwrap();
    simulation.run_until(40.0).unwrap();
    assert_eq!((bo.status().plays, bo.status().emitters), (0, 0));
}

#[test]
fn a_move_within_a_millisecond_of_an_entitys_first_place_is_not_taken_for_a_stale_one() {
    let bank = "events.fire = { play = 'd2', loop = true, range = [1, 11], attenuation = 'linear' }";
    let cues = "cues = [{ at = 1, by = 'server', emitter = 7, position = [0, 0, -1] }, { at = 1, by = 'server', publish = 7 },
        { at = 1, by = 'server', post = 'fire', emitter = 7, lasting = true },
        { at = 1.0005, by = 'server', emitter = 7, position = [0, 0, -6] }]";
    crate::rig::play(bank, 3.0, TRIO, cues).expect("bo", &[(2.5, 0.1)]);
}
