//! Replicated parameters, switches and states.

use crate::rig::{TRIO, every, play};

/// Each peer plays a local probe, whose level shows the value that it has.
const BANK: &str = "
    buses.music = {}
    parameters.alarm = { range = [0, 1], replicate = { rate_hz = 4 } }
    parameters.mood = { range = [0, 1] }
    parameters.ammo = { range = [0, 1], replicate = { to = 'owner' } }
    parameters.flash = { range = [0, 1], replicate = { snapshot = false } }
    switches.gear = { values = ['low', 'high'], replicate = { set_by = 'owner' } }
    states.game = { values = { calm = {}, combat = { buses_db.music = -20 } }, replicate = true }
    events.alarm = { play = 'd4', loop = true, curves = [{ by = 'alarm', volume_db = [[0, -20], [1, 0]] }] }
    events.mood = { play = 'd4', loop = true, curves = [{ by = 'mood', volume_db = [[0, -20], [1, 0]] }] }
    events.ammo = { play = 'd4', loop = true, curves = [{ by = 'ammo', volume_db = [[0, -20], [1, 0]] }] }
    events.flash = { play = 'd4', loop = true, curves = [{ by = 'flash', volume_db = [[0, -20], [1, 0]] }] }
    events.motor = { by = 'gear', switch = { low = 'd1', high = 'd2' }, loop = true, on_change = 'restart', fade = 0.01 }
    events.music = { play = 'd4', loop = true, bus = 'music' }
    events.shift = { range = [1, 10], actions = [{ set_switch = 'gear', value = 'high', scope = 'emitter', delay = 0.2 }, { set_state = 'game', value = 'combat' }] }";

const LATE: &str = "peers = [{ name = 'ana' }, { name = 'bo' }, { name = 'cy', join = 2 }]";

fn probes(event: &str) -> String {
    ["ana", "bo", "cy"].map(|peer| format!("{{ by = '{peer}', post = '{event}', emitter = 7 }},")).concat()
}

#[test]
fn a_value_is_throttled_and_its_last_setting_always_arrives() {
    let sets = every(1.0, 0.01, 98, "{ at = AT, by = 'server', parameter = 'alarm', value = NTHe-2 }");
    let heard = play(
        BANK,
        2.6,
        LATE,
        &format!(
            "cues = [{}{sets}{{ at = 1.99, by = 'server', parameter = 'alarm', value = 1 }}]",
            probes("alarm")
        ),
    );
    let mut levels: Vec<_> = (0..22).map(|step| heard.level("bo", 1.04 + 0.05 * f64::from(step))).collect();
    levels.dedup();
    assert_eq!(levels.len(), 5, "four updates a second: {levels:?}");
    ["bo", "cy"].into_iter().for_each(|peer| heard.expect(peer, &[(2.5, 0.4)]));
}

#[test]
fn other_values_stay_local_and_one_may_opt_out_of_snapshots() {
    let heard = play(
        BANK,
        1.0,
        TRIO,
        &format!("cues = [{}{{ at = 0.5, by = 'ana', parameter = 'mood', value = 1 }}]", probes("mood")),
    );
    assert_eq!([heard.level("ana", 0.9), heard.level("bo", 0.9)], [0.4, heard.level("bo", 0.4)]);
    let heard = play(
        BANK,
        2.5,
        LATE,
        &format!("cues = [{}{{ at = 0.5, by = 'server', parameter = 'flash', value = 1 }}]", probes("flash")),
    );
    heard.expect("bo", &[(2.4, 0.4)]);
    heard.expect("cy", &[(2.4, 0.04)]);
}

#[test]
fn an_owner_sets_its_emitters_switch_and_a_joiner_picks_the_same_branch() {
    let cues = "cues = [
        { by = 'server', owner = 7, peer = 'ana' },
        { at = 0.5, by = 'ana', post = 'motor', emitter = 7, lasting = true },
        { at = 1, by = 'ana', switch = 'gear', emitter = 7, value = 'high' },
        { at = 1.5, by = 'bo', switch = 'gear', emitter = 7, value = 'low' },
    ]";
    let heard = play(BANK, 2.5, LATE, cues);
    heard.expect("bo", &[(0.9, 0.1), (1.4, 0.2), (1.9, 0.2)]);
    heard.expect_steady("ana", 1.1, 2.4, 0.2);
    heard.expect_steady("cy", heard.onset("cy", 0.0), 2.4, 0.2);
}

#[test]
fn a_value_for_the_owner_alone_reaches_nobody_else_and_follows_a_transfer() {
    let cues = format!(
        "cues = [{}
        {{ by = 'server', owner = 7, peer = 'ana' }},
        {{ at = 0.5, by = 'server', parameter = 'ammo', emitter = 7, value = 1 }},
        {{ at = 1, by = 'server', owner = 7, peer = 'bo' }}]",
        probes("ammo")
    );
    let heard = play(BANK, 1.5, TRIO, &cues);
    heard.expect("ana", &[(0.9, 0.4), (1.4, 0.04)]);
    heard.expect("bo", &[(0.9, 0.04), (1.4, 0.4)]);
    heard.expect_steady("cy", 0.1, 1.4, 0.04);
}

#[test]
fn only_the_server_sets_a_state_and_one_set_before_hosting_counts() {
    let text = format!("cues = [{{ at = 1, by = 'server', leave = true }}, {{ at = 1.5, by = 'server', host = 'server' }},
        {}{{ at = 0.5, by = 'ana', state = 'game', value = 'combat' }}, {{ at = 1.2, by = 'server', state = 'game', value = 'combat' }}]", probes("music"));
    let heard = play(BANK, 2.5, LATE, &text);
    ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(0.9, 0.4)]));
    heard.expect("cy", &[(1.9, 0.4), (2.4, 0.04)]);
}

#[test]
fn an_events_actions_set_values_even_where_it_is_culled_but_only_with_the_posters_rights() {
    let peers = "culling = true\npeers = [{ name = 'ana', listener = [0, 0, 0] }, { name = 'bo', listener = [500, 0, 0] }]";
    let cues = "cues = [
        { by = 'server', owner = 7, peer = 'ana' }, { by = 'bo', post = 'music' },
        { at = 0.5, by = 'ana', post = 'motor', emitter = 7, lasting = true },
        { at = 1, by = 'ana', post = 'shift', emitter = 7, position = [0, 0, 0], to = 'all' },
        { at = 2, by = 'server', post = 'shift', position = [0, 0, 0], to = 'all' },
    ]";
    let heard = play(BANK, 2.5, peers, cues);
    heard.expect("bo", &[(1.15, 0.1 + 0.4), (1.25, 0.2 + 0.4), (2.4, 0.2 + 0.04)]);
    heard.expect("ana", &[(1.15, 0.1), (1.25, 0.2)]);
    assert_eq!(heard.posts_received("bo"), 1);
}

#[test]
fn a_peer_that_rejoins_gets_the_servers_value_whatever_it_set_or_was_sent_before() {
    let cues = |change: &str| {
        format!(
            "cues = [{}
            {{ at = 0.3, by = 'ana', parameter = 'ammo', emitter = 7, value = 0 }},
            {{ at = 0.4, by = 'server', owner = 7, peer = 'ana' }},
            {{ at = 0.5, by = 'server', parameter = 'ammo', emitter = 7, value = 1 }},
            {{ at = 1, by = 'ana', leave = true }}, {change} {{ at = 1.5, by = 'ana', join = 'server' }}]",
            probes("ammo")
        )
    };
    let reset = "{ at = 1.2, by = 'server', owner = 7, peer = 'ana' },
        { at = 1.2, by = 'server', parameter = 'ammo', emitter = 7, value = 0 },";
    for change in [reset, ""] {
        play(BANK, 2.0, TRIO, &cues(change)).expect("ana", &[(1.4, 0.4), (1.9, 0.04)]);
    }
}

#[test]
fn a_server_is_told_how_wrong_each_peers_clock_may_be() {
    let peers = "peers = [{ name = 'ana', link = 'lan' }, { name = 'bo', link = 'bad' }]";
    let scene = crate::rig::scene("events.tick = { play = 'click' }", 8.0, peers, "");
    let mut simulation = cuewire::simulate::Simulation::new(&scene).unwrap();
    simulation.run_until(7.9).unwrap();
    let status = |name| simulation.engine(name).unwrap().session_status();
    let told =
        |name| status("server").peers.iter().find(|peer| peer.name == name).unwrap().clock_error.unwrap();
    for name in ["ana", "bo"] {
        let ratio = told(name) / status(name).clock_error.unwrap();
        assert!((0.3..3.0).contains(&ratio), "{name}: {ratio}");
    }
    assert!(told("bo") > 5.0 * told("ana"));
}
