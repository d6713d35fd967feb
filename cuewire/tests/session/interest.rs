//! Culling and the bandwidth budget.

use cuewire::simulate::Simulation;

use crate::rig::{assert_near, every, finish, play, scene};

const BANK: &str = "
    parameters.rpm = { range = [0, 1], replicate = true }
    events.step = { play = 'c1', range = [19, 20] }
    events.bell.play = 'c2'
    events.river = { play = 'clock', loop = true, range = [19, 20], sync = 'join' }
    events.wind = { play = 'clock', loop = true, range = [19, 20] }
    events.motor = { play = 'd4', loop = true, range = [19, 20], doppler = 0, curves = [{ by = 'rpm', volume_db = [[0, -20], [1, 0]] }] }
    events.hum = { play = 'd1', loop = true }
    events.chatter = { play = 'click', range = [1, 101], attenuation = 'linear', priority = 10 }
    events.warning = { play = 'd4', priority = 90 }";

const APART: &str = "culling = true
    peers = [{ name = 'ana', listener = [0, 0, 0] }, { name = 'bo', listener = [100, 0, 0] }, { name = 'cy' }]";

#[test]
fn a_3d_sound_is_never_sent_out_of_range_and_other_sounds_and_peers_are_never_culled() {
    let cues = "cues = [{ at = 0.5, by = 'ana', post = 'step', position = [5, 0, 0], to = 'all' }, { at = 0.6, by = 'ana', post = 'bell', to = 'all' }]";
    let scene = scene(BANK, 1.0, APART, cues);
    let mut simulation = Simulation::new(&scene).unwrap();
    simulation.run_until(0.9).unwrap();
    let warnings = simulation.engine("server").unwrap().session_status().warnings;
    assert!(warnings[0].contains("1 of 3 peers have no listener position"), "{warnings:?}");
    let heard = finish(simulation);
    assert_eq!([heard.tenths("bo"), heard.tenths("cy")], [vec![2], vec![1, 2]]);
    assert_eq!(["bo", "cy"].map(|peer| heard.posts_received(peer)), [1, 2]);
}

#[test]
fn walking_into_range_starts_a_loop_at_the_right_place_and_the_edge_does_not_flicker() {
    for event in ["river", "wind"] {
        let sway = every(4.0, 0.2, 5, "{ at = AT, by = 'bo', listener = [20.4, 0, 0] }")
            + &every(4.1, 0.2, 5, "{ at = AT, by = 'bo', listener = [19.6, 0, 0] }");
        let cues = format!("cues = [
            {{ at = 1.5, by = 'server', post = '{event}', position = [0, 0, 0], lasting = true }},
            {{ at = 3, by = 'bo', listener = [10, 0, 0], teleport = true }}, {sway}
            {{ at = 5.5, by = 'bo', listener = [100, 0, 0] }}, {{ at = 6, by = 'bo', listener = [10, 0, 0], teleport = true }}]");
        let heard = play(BANK, 6.5, APART, &cues);
        assert_near(heard.onset("bo", 0.0), 3.02, 0.025);
        for seconds in [3.5, 6.4] {
            assert_near(
                f64::from(heard.level("bo", seconds) - heard.level("ana", seconds)) * 10.0,
                0.0,
                0.005,
            );
        }
        assert_eq!(heard.posts_received("bo"), 2);
    }
}

#[test]
fn nothing_of_a_far_entity_is_sent_and_it_is_current_on_entering_range() {
    let run = |busy: bool| {
        let moves =
            every(1.0, 0.05, 40, "{ at = AT, by = 'server', emitter = 7, position = [0, NTHe-1, 0] }");
        let sets = every(
            1.0,
            0.05,
            40,
            "{ at = AT, by = 'server', parameter = 'rpm', emitter = 7, value = NTHe-2 }",
        );
        let story = format!(
            "{{ by = 'server', emitter = 7, position = [0, 0, 0] }}, {{ by = 'server', publish = 7 }},
            {{ at = 0.2, by = 'server', post = 'motor', emitter = 7, lasting = true }}, {moves} {sets}
            {{ at = 3, by = 'server', parameter = 'rpm', emitter = 7, value = 1 }},"
        );
        let peers = "culling = true\npeers = [{ name = 'bo', join = 0.5, listener = [100, 0, 0], link = { up_ms = 1, down_ms = 1 } }]";
        let cues = format!(
            "cues = [{} {{ at = 4, by = 'bo', listener = [0, 22, 0], teleport = true }}]",
            if busy { &story } else { "" }
        );
        let scene = scene(BANK, 4.5, peers, &cues);
        let mut simulation = Simulation::new(&scene).unwrap();
        simulation.run_until(3.9).unwrap();
        (simulation.engine("bo").unwrap().session_status().peers[0].bytes_received, finish(simulation))
    };
    let ((quiet_bytes, _), (bytes, heard)) = (run(false), run(true));
    assert_eq!(bytes, quiet_bytes);
    heard.expect_steady("bo", 4.1, 4.4, 0.4);
}

#[test]
fn the_servers_word_on_a_listener_overrides_the_clients() {
    let cues = "cues = [
        { by = 'server', peer_listeners = 'ana', positions = [[900, 0, 0]] },
        { by = 'server', peer_listeners = 'cy', positions = [[900, 0, 0], [1, 0, 0]] },
        { at = 0.5, by = 'server', post = 'step', position = [5, 0, 0], to = 'all' },
        { at = 0.6, by = 'server', peer_listeners = 'ana' },
        { at = 0.7, by = 'server', post = 'step', position = [5, 0, 0], to = 'all' },
    ]";
    let heard = play(BANK, 1.0, APART, cues);
    assert_eq!([heard.tenths("ana"), heard.tenths("cy")], [vec![1], vec![1, 1]]);
}

#[test]
fn under_a_budget_the_important_and_the_near_go_first_and_a_stop_never_waits() {
    let chatter: String = (1..=100)
        .rev()
        .map(|x| {
            format!("{{ at = 3, by = 'server', post = 'chatter', to = 'all', position = [{x}, 0, 0] }},")
        })
        .collect();
    let cues = format!(
        "cues = [
        {{ at = 0.5, by = 'server', post = 'hum', lasting = true, name = 'hum' }}, {chatter}
        {{ at = 3, by = 'server', post = 'warning', to = 'all', name = 'warning' }},
        {{ at = 3.2, by = 'server', stop = 'hum' }}, {{ at = 3.2, by = 'server', stop = 'warning' }}]"
    );
    let scene = scene(BANK, 5.0, "peers = [{ name = 'ana', listener = [0, 0, 0] }]", &cues);
    let heard =
        finish(Simulation::new(&scene).unwrap().host_options(|options| options.budget_bytes_per_second(500)));
    heard.expect("ana", &[(3.01, 0.5)]);
    let late: Vec<_> =
        heard.clicks("ana").into_iter().filter(|click| click.0 > 3.23).map(|click| click.1).collect();
    // 500 bytes are about 24 posts with their headers, in the second for which they may wait.
    assert!((12..32).contains(&late.len()), "{late:?}");
    assert!(late.is_sorted_by(|nearer, farther| nearer > farther) && late[late.len() - 1] > 0.65, "{late:?}");
}

#[test]
fn a_silenced_loop_that_a_resync_cannot_bring_back_is_forgotten() {
    // What a hidden entity leaves behind goes to nobody afresh.
    let bank = "events.fire = { play = 'd1', loop = true, on_destroy = 'leave' }";
    let cues = "cues = [
        { at = 0.2, hide = 7, from = 'ana' }, { at = 0.5, post = 'fire', emitter = 7, lasting = true, name = 'fire' },
        { at = 1, destroy_emitter = 7 }, { at = 1.5, by = 'bo', stop_all = true }, { at = 2, by = 'bo', resync = true },
        { at = 2.5, stop = 'fire' }]";
    let scene = scene(bank, 3.0, APART, cues);
    let mut simulation = Simulation::new(&scene).unwrap();
    let mut loops_at = |seconds| {
        simulation.run_until(seconds).unwrap();
        simulation.engine("bo").unwrap().session_loops().len()
    };
    assert_eq!([loops_at(1.4), loops_at(3.0)], [1, 0]);
}
