//! A session that outlasts its host. The world's loop is `clock`, so each sample says how far it has got.

use cuewire::simulate::Simulation;
use cuewire::{Ending, Notice, PeerId, Rejection, SessionNotice};

use crate::rig::{self, Heard, assert_near};

const BANK: &str = "
    parameters.rain = { range = [0, 1], replicate = true }
    events.world = { play = 'clock', loop = true, sync = 'locked', on_owner_leave = 'pass_to_server' }
    events.hum = { play = 'd1', loop = true }
    events.kept = { play = 'd2', loop = true, on_owner_leave = 'pass_to_server' }
    events.fire = { play = 'clock', loop = true, sync = 'join', range = [5, 20], on_owner_leave = 'pass_to_server' }
    events.rain = { play = 'd4', loop = true, on_owner_leave = 'pass_to_server', curves = [{ by = 'rain', volume_db = [[0, -6.0206], [1, 0]] }] }
    events.tap.play = 'c1'
    events.victory = { play = 'c4', server_only = true }";
const PEERS: &str =
    "{ name = 'old', host = true }, { name = 'ana', link = 'wan' }, { name = 'bo', link = 'wan' }";
const JOIN: &str = "{ by = 'ana', join = '', linger = 20 }, { by = 'bo', join = '', linger = 20 }";
const WORLD: &str = "{ post = 'world', lasting = true, start = 2, name = 'world' }";

fn migrate(at: f64, host: &str, others: &[&str]) -> String {
    let join = |peer: &&str| format!(", {{ at = {at}, by = '{peer}', join = '', migrate = true }}");
    format!("{{ at = {at}, by = '{host}', host = '', migrate = true }}")
        + &others.iter().map(join).collect::<String>()
}

fn text(cues: &str, rest: &str) -> String {
    format!("cues = [{JOIN}, {cues}]\n{rest}")
}

fn play(seconds: f64, more_peers: &str, cues: &str, rest: &str) -> Heard {
    rig::play(BANK, seconds, &format!("peers = [{PEERS}, {more_peers}]"), &text(cues, rest))
}

/// The `clock` that began at 2 s is heard once, with no gap, within 3 ms, over a steady level.
#[track_caller]
fn assert_in_phase(heard: &Heard, peer: &str, from: f64, until: f64, under: f32) {
    for time in (0..).map(|step| from + f64::from(step) / 1000.0).take_while(|&time| time < until) {
        let (place, level) = ((time - 2.0) % 10.0, f64::from(heard.level(peer, time) - under));
        assert!(
            !(0.02..9.98).contains(&place) || (level * 10.0 - place).abs() < 3e-3,
            "{peer} has {level} at {time} s"
        );
    }
}

fn joined(heard: &Heard, peer: &str) -> Vec<PeerId> {
    let id = |news| if let SessionNotice::Joined { peer, .. } = news { Some(peer) } else { None };
    heard.news(peer).into_iter().filter_map(id).collect()
}

#[test]
fn loops_linger_in_phase_and_then_fade() {
    let cues = format!("{{ by = 'cy', join = '', linger = 2 }}, {WORLD}, {{ at = 4, leave = true }}");
    let heard = play(8.0, "{ name = 'cy' }, { name = 'di' }", &cues, "");
    assert_in_phase(&heard, "ana", 2.1, 8.0, 0.0);
    assert_in_phase(&heard, "cy", 2.1, 6.0, 0.0);
    heard.expect("cy", &[(6.5, 0.0)]);
    heard.expect("di", &[(4.5, 0.0)]);
    let news = heard.news("cy");
    assert!(matches!(
        news[news.len() - 2..],
        [
            SessionNotice::Lingering { cause: Ending::Closed, .. },
            SessionNotice::Ended { cause: Ending::Closed, .. }
        ]
    ));
}

#[test]
fn an_old_server_that_is_still_there_does_not_keep_its_successor_busy() {
    let cues = "cues = [{ by = 'ana', join = '', linger = 5 }, { by = 'bo', join = '', linger = 5 },
        { at = 1, by = 'bo', post = 'hum', lasting = true },
        { at = 4, by = 'ana', host = '', migrate = true }, { at = 4.2, by = 'bo', join = '', migrate = true }]
        incidents = [{ at = 3, peer = 'server', partition = 0.9 }]";
    let heard = rig::play(BANK, 6.0, "peers = [{ name = 'ana' }, { name = 'bo' }]", cues);
    heard.expect("ana", &[(5.9, 0.1)]);
}

#[test]
fn a_long_fade_goes_on_under_the_new_host_and_a_joiner_hears_the_rest() {
    let cues = format!(
        "{{ at = 1, post = 'hum', lasting = true, name = 'hum' }}, {{ at = 2, stop = 'hum', fade = 10 }},
        {{ at = 3, leave = true }}, {}",
        migrate(3.5, "ana", &["bo"])
    );
    let heard = play(7.1, "{ name = 'late', join = 4 }", &cues, "");
    ["ana", "bo", "late"].into_iter().for_each(|peer| heard.expect(peer, &[(6.0, 0.06), (7.0, 0.05)]));
}

#[test]
fn a_peer_that_follows_late_catches_up_with_the_volume_of_a_fading_loop() {
    let cues = format!(
        "{{ at = 1, post = 'hum', lasting = true, name = 'hum' }}, {{ at = 2, stop = 'hum', fade = 10 }},
        {{ at = 3, leave = true }}, {}, {{ at = 4, volume = 'hum', volume_db = -20 }},
        {{ at = 5, by = 'bo', join = '', migrate = true }}",
        migrate(3.5, "ana", &[])
    );
    let heard = play(7.1, "", &cues, "");
    for peer in ["ana", "bo"] {
        assert_near(heard.level(peer, 7.0).into(), 0.005, 2e-4);
    }
}

#[test]
fn the_others_catch_up_with_fading_loops_that_their_owner_changed_or_cut_short_with_no_host() {
    let crash = "incidents = [{ at = 3, peer = 'old', partition = 100 }]";
    let away = "incidents = [{ at = 3, peer = 'ana', partition = 6 }]";
    let quit = |host, other| format!("{{ at = 3, leave = true }}, {}", migrate(5.0, host, &[other]));
    for (change, incidents) in [
        (quit("ana", "bo"), ""),
        (quit("bo", "ana"), ""),
        (quit("ana", "bo").replace("at = 5, by = 'bo'", "at = 7, by = 'bo'"), ""),
        (migrate(5.0, "bo", &["ana"]), crash),
        (String::new(), away),
    ] {
        let cues = format!(
            "{{ at = 1, by = 'ana', post = 'hum', lasting = true, name = 'hum' }}, {{ at = 2, by = 'ana', stop = 'hum', fade = 20 }},
            {{ at = 4, by = 'ana', volume = 'hum', volume_db = -20 }},
            {{ at = 1, by = 'ana', post = 'kept', lasting = true, name = 'cut' }}, {{ at = 2, by = 'ana', stop = 'cut', fade = 20 }},
            {{ at = 4, by = 'ana', stop = 'cut', fade = 0.1 }}, {change}"
        );
        let heard = play(12.1, "{ name = 'late', join = 10.5 }", &cues, incidents);
        let levels = ["ana", "bo", "late"].map(|peer| heard.level(peer, 12.0));
        assert!(
            levels.iter().all(|level| (level - 0.005).abs() < 2e-4),
            "{levels:?} after {change} {incidents}"
        );
    }
}

#[test]
fn the_world_plays_on_whether_the_host_quits_or_crashes() {
    let crash = "incidents = [{ at = 4, peer = 'old', partition = 100 }]";
    // A crash takes five seconds to show, and a game may know of it sooner.
    for (quit, incidents, moved) in
        [("{ at = 4, leave = true },", "", 5.0), ("", crash, 4.5), ("", crash, 11.0)]
    {
        let cues = format!("{WORLD}, {quit} {}", migrate(moved, "ana", &["bo"]));
        let heard = play(
            moved + 6.0,
            &format!("{{ name = 'late', link = 'wan', join = {} }}", moved + 1.0),
            &cues,
            incidents,
        );
        ["ana", "bo"].into_iter().for_each(|peer| assert_in_phase(&heard, peer, 2.1, moved + 6.0, 0.0));
        assert_in_phase(&heard, "late", moved + 4.0, moved + 6.0, 0.0);
        let ids = joined(&heard, "bo");
        assert!(ids.len() == 2 && ids[0] == ids[1] && joined(&heard, "late") == [PeerId(3)], "{ids:?}");
        assert!(heard.0.report().post("world").unwrap().peers["late"].heard.is_some());
    }
}

#[test]
fn the_old_hosts_loops_follow_their_rule_and_the_others_stay_their_owners() {
    let cues = format!(
        "{{ at = 1, post = 'hum', lasting = true, volume_db = -20 }}, {{ at = 1, post = 'kept', lasting = true }},
        {{ at = 1.5, by = 'bo', post = 'hum', lasting = true, name = 'bos' }},
        {{ at = 1.5, by = 'ana', post = 'hum', lasting = true, volume_db = -6.0206, name = 'anas' }},
        {{ at = 3, leave = true }}, {}, {{ at = 6, by = 'bo', stop = 'anas' }}, {{ at = 7, by = 'bo', stop = 'bos' }},
        {{ at = 8, by = 'ana', stop = 'anas' }}",
        migrate(4.0, "ana", &["bo"])
    );
    let heard = play(9.0, "{ name = 'late', join = 5 }", &cues, "");
    for peer in ["ana", "bo"] {
        heard.expect_steady(peer, 2.5, 4.0, 0.36);
        heard.expect_steady(peer, 5.2, 7.0, 0.35);
        assert!((4000..5200).all(|ms| (0.349..0.361).contains(&heard.level(peer, f64::from(ms) / 1e3))));
    }
    ["ana", "bo", "late"]
        .into_iter()
        .for_each(|peer| heard.expect(peer, &[(6.8, 0.35), (7.8, 0.25), (8.8, 0.2)]));
}

#[test]
fn what_was_done_while_there_was_no_host_holds_afterwards() {
    let cues = format!(
        "{{ at = 1.5, by = 'bo', post = 'hum', lasting = true, name = 'a' }}, {{ at = 1.5, by = 'bo', post = 'kept', lasting = true, name = 'b' }},
        {{ at = 3.5, by = 'bo', stop = 'a' }}, {{ at = 3.5, by = 'bo', volume = 'b', volume_db = -6.0206 }},
        {{ at = 3.5, by = 'bo', post = 'hum', lasting = true, volume_db = -20 }}, {}",
        migrate(4.0, "ana", &["bo"])
    );
    let heard = play(
        7.0,
        "{ name = 'late', join = 5 }",
        &cues,
        "incidents = [{ at = 3, peer = 'old', partition = 100 }]",
    );
    heard.expect_steady("bo", 3.7, 7.0, 0.11);
    ["ana", "late"].into_iter().for_each(|peer| heard.expect_steady(peer, 6.0, 7.0, 0.11));
}

#[test]
fn a_peer_that_does_not_follow_loses_its_loops() {
    let cues = format!(
        "{{ by = 'cy', join = '' }}, {{ at = 1, by = 'cy', post = 'hum', lasting = true }}, {{ at = 1, by = 'cy', post = 'kept', lasting = true }},
        {{ at = 2, leave = true }}, {}",
        migrate(3.0, "ana", &["bo"])
    );
    let heard = play(24.0, "{ name = 'cy' }", &cues, "");
    heard.expect("bo", &[(1.9, 0.3), (22.5, 0.3), (23.9, 0.2)]);
}

#[test]
fn values_tempo_and_histories_carry_on() {
    let cues = format!(
        "{{ tempo = 120 }}, {{ at = 1, post = 'rain', lasting = true }}, {{ at = 2, parameter = 'rain', value = 1 }},
        {{ at = 1, post = 'kept', lasting = true, name = 'kept' }}, {{ at = 2.5, volume = 'kept', volume_db = -200, fade = 10 }},
        {{ at = 3, leave = true }}, {}, {{ at = 8.1, by = 'bo', post = 'tap', to = 'all', quantize = 'bar' }}",
        migrate(4.0, "ana", &["bo"])
    );
    let heard = play(11.0, "{ name = 'late', join = 5 }", &cues, "");
    for peer in ["ana", "bo", "late"] {
        assert_near(heard.level(peer, 7.5).into(), 0.5, 0.004);
        let tap = (8 * 48_000..11 * 48_000)
            .find(|&frame| heard.samples(peer)[frame] > heard.samples(peer)[frame - 9] + 0.03);
        assert_near(tap.unwrap() as f64 / 48e3, 10.0, 3e-3);
    }
    let Ok(notices) = heard.0.notices("bo") else { unreachable!() };
    let beats = notices.iter().filter_map(|it| {
        if let Notice::Beat { bar, beat, .. } = it.1 { Some(4 * bar + u64::from(beat)) } else { None }
    });
    assert!(beats.collect::<Vec<_>>().windows(2).all(|pair| pair[1] == pair[0] + 1));
}

#[test]
fn the_new_host_keeps_an_entitys_values_and_the_report_gains_no_post() {
    for owner in ["", "{ at = 1, owner = 7, peer = 'bo' },"] {
        let cues = format!(
            "{owner} {{ at = 1, post = 'rain', lasting = true, emitter = 7 }}, {{ at = 2, parameter = 'rain', value = 1, emitter = 7 }},
            {{ at = 3, leave = true }}, {}",
            migrate(4.0, "ana", &["bo"])
        );
        let heard = play(6.0, "", &cues, "");
        ["ana", "bo"].into_iter().for_each(|peer| heard.expect_steady(peer, 2.8, 6.0, 0.4));
        assert_eq!(heard.0.report().posts.len(), 1);
    }
}

#[test]
fn the_new_host_keeps_loops_that_nobody_was_near() {
    let cues = format!(
        "{{ by = 'ana', listener = [0, 0, 0] }}, {{ by = 'bo', listener = [0, 0, 0] }}, {{ listener = [0, 0, 0] }},
        {{ at = 1, post = 'fire', lasting = true, start = 2, position = [500, 0, 0] }}, {{ at = 3, leave = true }}, {},
        {{ at = 7, by = 'ana', listener = [500, 0, 1] }}, {{ at = 7, by = 'bo', listener = [500, 0, 1] }}",
        migrate(4.0, "ana", &["bo"])
    );
    let heard = play(9.0, "", &cues, "culling = true");
    for peer in ["ana", "bo"] {
        heard.expect(peer, &[(6.5, 0.0)]);
        assert_in_phase(&heard, peer, 8.0, 9.0, 0.0);
    }
}

#[test]
fn the_new_host_can_fail_in_turn_and_the_old_one_come_back() {
    // The first host either quit and joins afresh, or was cut off and steps down.
    let cut_off = "{ at = 3, peer = 'old', partition = 5 },";
    for (quit, incident, migrates) in [("{ at = 3, leave = true },", "", false), ("", cut_off, true)] {
        let cues = format!(
            "{WORLD}, {quit} {}, {}, {{ at = 11, by = 'old', join = '', migrate = {migrates} }},
            {{ at = 13, by = 'old', stop = 'world' }}, {{ at = 13, by = 'old', post = 'victory', to = ['bo'] }}",
            migrate(4.0, "ana", &["bo"]),
            migrate(8.0, "bo", &[]),
        );
        let heard = play(
            15.0,
            "",
            &cues,
            &format!("incidents = [{incident} {{ at = 7, peer = 'ana', partition = 100 }}]"),
        );
        assert_in_phase(&heard, "bo", 2.1, 15.0, 0.0);
        assert_in_phase(&heard, "old", 2.1, 13.0, 0.0);
        assert!(heard.rejections("old").contains(&Rejection::ServerOnly));
    }
}

/// How many emitters `ana` and `bo` have at each of some times, with a host that grants claims.
fn emitters<const N: usize>(peers: &str, cues: &str, rest: &str, times: [f64; N]) -> [[u32; 2]; N] {
    let peers = format!("rate = 8000\npeers = [{PEERS}, {peers}]");
    let scene = rig::scene(BANK, times[N - 1], &peers, &text(cues, rest));
    let mut simulation = Simulation::new(&scene).unwrap().host_options(|it| it.max_claims_per_peer(1));
    times.map(|time| {
        simulation.run_until(time).unwrap();
        ["ana", "bo"].map(|peer| simulation.engine(peer).unwrap().status().emitters)
    })
}

fn car(by: &str) -> String {
    format!(
        "{{ at = 1, by = '{by}', claim = 7 }}, {{ at = 1, by = '{by}', publish = 7 }},
        {{ at = 1.5, by = '{by}', emitter = 7, position = [1, 0, 0] }}, {{ at = 1.5, parameter = 'rain', value = 1, emitter = 7 }}"
    )
}

#[test]
fn a_claimed_entity_ends_though_no_host_heard_of_its_end() {
    let moved = migrate(4.0, "ana", &["bo"]);
    for owner in ["ana", "bo"] {
        for (change, incident) in [
            (format!("{{ at = 3, leave = true }}, {moved}"), ""),
            (moved.clone(), "{ at = 3, peer = 'old', partition = 100 }"),
            (String::new(), &*format!("{{ at = 3, peer = '{owner}', partition = 8 }}")),
        ] {
            let cues =
                format!("{}, {{ at = 3.5, by = '{owner}', destroy_emitter = 7 }}, {change}", car(owner));
            let counts = emitters("", &cues, &format!("incidents = [{incident}]"), [2.9, 18.0]);
            assert_eq!(counts, [[1, 1], [0, 0]], "{owner}, {change}, {incident}");
        }
    }
}

#[test]
fn an_entity_whose_owner_has_left_still_ends_after_its_last_loop() {
    let cues = format!(
        "{}, {{ at = 2, by = 'cy', post = 'kept', lasting = true, emitter = 7 }}, {{ at = 2.5, by = 'cy', leave = true }},
        {{ at = 3, leave = true }}, {}, {{ at = 6, stop_event = 'kept' }}",
        car("cy"),
        migrate(4.0, "ana", &["bo"])
    );
    assert_eq!(emitters("{ name = 'cy' }", &cues, "", [5.9, 40.0]), [[1, 1], [0, 0]]);
}

#[test]
fn no_peer_gains_a_right() {
    let cues = format!(
        "{{ by = 'cy', join = '', linger = 20 }}, {{ at = 1, owner = 7, peer = 'bo' }}, {{ at = 1, owner = 8, peer = 'server' }},
        {{ at = 1, owner = 9, peer = 'ana' }}, {{ at = 1, add_to_group = 'red', peer = 'bo' }}, {{ at = 1, hide = 7, from = 'cy' }},
        {{ at = 1.5, post = 'kept', lasting = true, to = {{ group = 'red' }} }}, {{ at = 2, leave = true }}, {},
        {{ at = 5, by = 'bo', post = 'hum', lasting = true, emitter = 7 }},
        {{ at = 5, by = 'cy', post = 'tap', to = ['ana'], emitter = 7 }}, {{ at = 5, by = 'cy', post = 'tap', to = ['ana'], emitter = 8 }},
        {{ at = 5, by = 'cy', post = 'tap', to = ['ana'], emitter = 9 }}, {{ at = 5, by = 'cy', post = 'victory', to = ['ana'] }}",
        migrate(3.0, "ana", &["bo", "cy"])
    );
    let heard = play(7.0, "{ name = 'cy' }", &cues, "");
    assert_eq!(
        heard.rejections("cy"),
        [Rejection::NotOwner, Rejection::NotOwner, Rejection::NotOwner, Rejection::ServerOnly]
    );
    heard.expect_steady("bo", 2.0, 5.0, 0.2);
    heard.expect_steady("cy", 0.0, 7.0, 0.0);
    heard.expect("ana", &[(4.9, 0.0), (6.5, 0.1)]);
}

#[test]
fn a_server_that_forbids_it_sends_no_copy() {
    let cues = format!("{WORLD}, {{ at = 3, leave = true }}, {}", migrate(4.0, "ana", &["bo"]));
    let scene = rig::scene(BANK, 6.0, &format!("peers = [{PEERS}]"), &text(&cues, ""));
    let mut hosted = 0;
    let simulation = Simulation::new(&scene).unwrap().host_options(move |options| {
        hosted += 1;
        options.migrate(hosted > 1)
    });
    let heard = rig::finish(simulation);
    assert_in_phase(&heard, "bo", 2.1, 4.0, 0.0);
    ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(5.8, 0.0)]));
}

#[test]
fn a_lingering_peer_that_finds_its_server_again_hears_no_break() {
    let cues = format!(
        "{WORLD}, {{ at = 1, post = 'hum', lasting = true, name = 'hum' }}, {{ at = 5, volume = 'hum', volume_db = -20 }}"
    );
    let heard = play(17.0, "", &cues, "incidents = [{ at = 3, peer = 'bo', partition = 8 }]");
    assert_in_phase(&heard, "bo", 2.1, 11.0, 0.1);
    assert_in_phase(&heard, "bo", 15.0, 17.0, 0.01);
}
