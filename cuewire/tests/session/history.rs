//! Everyone hears the same, whatever a loop has been through and whenever they came.
//!
//! `clock` says where it is: a sample is a tenth of its own time. So 1e-4 of level is a millisecond.

use cuewire::{Happened, Notice, Reason, Rejection};

use crate::rig::{Heard, assert_near, every, play};

const BANK: &str = "
    buses.music = {}
    switches.mood = { values = ['calm', 'fight'], replicate = true }
    switches.floor.values = ['wood', 'stone']
    parameters.speed = { range = [0, 1], replicate = true }
    parameters.swell = { range = [0, 1], rise = 4, replicate = true }
    states.game = { replicate = true, values = { calm = {}, slow = { parameters.speed = 1 }, tense = { buses_db.music = -20, transition = 4 } } }
    sounds.mood = { by = 'mood', switch = { calm = 'd4', fight = 'clock' } }
    events.tune = { play = 'clock', loop = true, sync = 'join', bus = 'music' }
    events.kept = { play = 'mood', loop = true, sync = 'join' }
    events.score = { by = 'mood', switch = { calm = 'd4', fight = 'clock' }, loop = true, sync = 'locked', on_change = 'restart', fade = 0.01 }
    events.barred = { by = 'mood', switch = { calm = 'd4', fight = 'clock' }, loop = true, sync = 'locked', on_change = 'restart', fade = 0.01, quantize = 'bar' }
    events.steps = { repeat = { by = 'mood', switch = { calm = 'd1', fight = 'd4' } }, rate_hz = 0.5, sync = 'locked' }
    events.ticks = { layers = [{ repeat = 'click', rate_hz = 2 }], sync = 'join' }
    events.chain = { sequence = ['c1', 'c2'], continuous = true, loop = true, delay = 0.45, sync = 'locked' }
    events.motor = { play = 'clock', loop = true, sync = 'join', curves = [{ by = 'speed', pitch_cents = [[0, 0], [1, -1200]] }] }
    events.pad = { play = 'd4', loop = true, bus = 'music', curves = [{ by = 'swell', volume_db = [[0, -20], [1, 0]] }] }
    events.bed = { play = 'd4', loop = true, bus = 'music' }
    events.solo = { play = 'd1', loop = true, instances = 1 }
    events.only = { play = 'd1', loop = true, instances = 1, at_limit = 'refuse' }
    events.rare = { play = 'd1', loop = true, cooldown = 1 }
    events.heir = { play = 'd2', loop = true, on_owner_leave = 'pass_to_server' }
    events.walk = { by = 'floor', switch = { wood = 'd1', stone = 'd2' }, loop = true }
    events.hold.actions = [{ pause = 'tune' }]
    events.go.actions = [{ resume = 'tune' }]
    events.menu.actions = [{ pause_bus = 'music' }]
    events.back.actions = [{ resume_bus = 'music' }]
    events.cellar.actions = [{ set_switch = 'floor', value = 'stone' }]
    events.shout.actions = [{ duck = 'music', volume_db = -20, attack = 0.1, hold = 3, release = 0.1 }]";

/// Bo joins after 4 s.
const LATE: &str = "peers = [{ name = 'ana' }, { name = 'bo', join = 4 }]";
const PAIR: &str = "peers = [{ name = 'ana' }, { name = 'bo' }]";
/// Bo is 50 ms further from the server.
const UNEVEN: &str = "peers = [{ name = 'ana' }, { name = 'bo', link = STEADY }]";

fn run(seconds: f64, peers: &str, cues: &str) -> Heard {
    play(BANK, seconds, peers, &format!("cues = [{{ tempo = 120 }}, {cues}]"))
}

/// A loop called `it` that starts at exactly 2 s, on the second bar.
fn start(event: &str) -> String {
    format!("{{ at = 1.5, post = '{event}', lasting = true, name = 'it', quantize = 'bar' }},")
}

/// Both hear this level at this time, to a millisecond of `clock`.
#[track_caller]
fn assert_both(heard: &Heard, seconds: f64, level: f64) {
    ["ana", "bo"].into_iter().for_each(|peer| assert_near(heard.level(peer, seconds).into(), level, 1e-4));
}

/// Both hear the same, and roughly this level.
#[track_caller]
fn assert_alike(heard: &Heard, seconds: f64, roughly: f32) {
    heard.expect("ana", &[(seconds, roughly)]);
    assert_both(heard, seconds, heard.level("ana", seconds).into());
}

/// The time of each burst of sound from a time on.
fn onsets(heard: &Heard, peer: &str, from: f64) -> Vec<f64> {
    let loud = heard.clicks(peer).into_iter().filter(|click| click.0 >= from && click.1 > 0.03);
    let mut times: Vec<_> = loud.map(|click| click.0).collect();
    times.dedup_by(|later, first| *later - *first < 0.01);
    times
}

#[track_caller]
fn assert_same_steps(heard: &Heard, from: f64, count: usize) {
    let [ana, bo] = ["ana", "bo"].map(|peer| onsets(heard, peer, from));
    assert_eq!([ana.len(), bo.len()], [count; 2], "{ana:?} and {bo:?}");
    ana.into_iter().zip(bo).for_each(|(ana, bo)| assert_near(ana, bo, 1e-3));
}

fn fates(heard: &Heard, peer: &str) -> Vec<Happened> {
    let fate = |(_, notice): &(f64, Notice)| match notice {
        Notice::Play { what: what @ (Happened::Finished(_) | Happened::Refused(_)), .. } => {
            Some(what.clone())
        }
        _ => None,
    };
    heard.0.notices(peer).unwrap().iter().filter_map(fate).collect()
}

#[test]
fn a_joiner_hears_the_child_that_a_loop_began_with() {
    assert_both(&run(6.0, LATE, &(start("kept") + "{ at = 3, switch = 'mood', value = 'fight' }")), 5.9, 0.4);
}

#[test]
fn a_joiner_hears_a_restarted_child_from_the_bar_on_which_it_began() {
    let cues = start("score") + "{ at = 2.5, switch = 'mood', value = 'fight', quantize = 'bar' }";
    assert_both(&run(7.1, "peers = [{ name = 'ana' }, { name = 'bo', join = 5 }]", &cues), 7.0, 0.3);
}

#[test]
fn a_locked_loop_that_was_restarted_comes_out_of_a_local_pause_in_place() {
    let cues = "{ at = 2.5, switch = 'mood', value = 'fight', quantize = 'bar' },
        { at = 5, by = 'bo', pause_all = true }, { at = 5.5, by = 'bo', resume_all = true }";
    assert_both(&run(6.1, PAIR, &(start("score") + cues)), 6.0, 0.2);
}

#[test]
fn a_change_just_before_a_bar_takes_one_bar_for_everyone_and_for_its_setter() {
    let peers = "peers = [{ name = 'ana', host = true }, { name = 'bo', link = STEADY }]";
    for scope in ["", ", play = 'it'"] {
        let cues = format!(
            "{} {{ at = 3.98, by = 'ana', switch = 'mood', value = 'fight'{scope} }}",
            start("barred")
        );
        let heard = run(7.1, peers, &cues);
        assert_both(&heard, 5.0, 0.4);
        assert_both(&heard, 7.0, 0.1);
    }
}

#[test]
fn a_step_on_the_bar_of_a_switch_plays_the_new_child() {
    let heard =
        run(6.5, PAIR, &(start("steps") + "{ at = 3, switch = 'mood', value = 'fight', quantize = 'bar' }"));
    // Each step lasts for two.
    [(3.0, 0.1), (5.0, 0.1 + 0.4), (6.4, 0.4 + 0.4)]
        .into_iter()
        .for_each(|(at, level)| assert_both(&heard, at, level));
}

#[test]
fn the_gaps_of_a_locked_sequence_follow_the_sessions_clock() {
    let peers = "peers = [{ name = 'ana' }, { name = 'bo', drift_ppm = 400 }]";
    let heard = run(12.0, peers, &start("chain"));
    // Bo's device is fast, so its frames are 400 ppm further on.
    let [ana, bo] = ["ana", "bo"].map(|peer| onsets(&heard, peer, 11.2)[0]);
    assert_near(bo / 1.0004, ana, 5e-4);
}

#[test]
fn a_joiner_keeps_step_with_a_repeat_whose_pitch_has_changed() {
    assert_same_steps(
        &run(7.2, LATE, &(start("ticks") + "{ at = 3.3, pitch = 'it', pitch_cents = 300 }")),
        5.7,
        3,
    );
}

#[test]
fn a_joiner_finds_a_loop_that_a_parameter_or_a_state_has_slowed() {
    for change in [
        "parameter = 'speed', value = 1",
        "parameter = 'speed', value = 1, play = 'it'",
        "state = 'game', value = 'slow'",
    ] {
        // A second at full speed, and three at half.
        assert_alike(&run(6.1, LATE, &format!("{} {{ at = 3, {change} }}", start("motor"))), 6.0, 0.25);
    }
}

#[test]
fn peers_that_heard_of_a_change_of_speed_at_different_times_come_together() {
    let heard = run(5.1, UNEVEN, &(start("tune") + "{ at = 3, pitch = 'it', pitch_cents = -1200 }"));
    assert!(heard.level("bo", 3.2) - heard.level("ana", 3.2) > 2e-3, "50 ms at twice the speed");
    assert_alike(&heard, 5.0, 0.2);
}

#[test]
fn peers_agree_after_more_changes_than_a_history_holds() {
    let changes = every(2.5, 0.08, 25, "{ at = AT, pitch = 'it', pitch_cents = -1200 }")
        + &every(2.54, 0.08, 25, "{ at = AT, pitch = 'it', pitch_cents = 0 }");
    let peers = "peers = [{ name = 'ana', link = STEADY }, { name = 'bo', join = 5 }]";
    let heard = run(7.1, peers, &(start("tune") + &changes));
    // One of its five seconds was at half speed.
    assert_alike(&heard, 7.0, 0.45);
}

#[test]
fn a_joiner_comes_in_part_way_down_a_fade() {
    // After 3 of 10 s the gain is 1 - 0.3 * 0.99.
    let heard = run(6.1, LATE, &(start("tune") + "{ at = 3, volume = 'it', volume_db = -40, fade = 10 }"));
    assert_alike(&heard, 6.0, 0.4 * 0.703);
}

#[test]
fn a_joiner_hears_the_rest_of_a_loop_that_is_fading_out() {
    let heard = run(8.2, LATE, &(start("tune") + "{ at = 3, stop = 'it', fade = 5 }"));
    ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(6.0, 0.4 * 0.4), (8.1, 0.0)]));
}

#[test]
fn a_joiner_comes_in_part_way_along_a_glide_a_transition_and_a_duck() {
    // Half way, a parameter has given back 10 of 20 dB and a state has taken half of 0.9.
    let cases = [
        ("pad", "parameter = 'swell', value = 1", 0.4 / 10f32.sqrt()),
        ("pad", "parameter = 'swell', value = 1, play = 'it'", 0.4 / 10f32.sqrt()),
        ("pad", "parameter = 'swell', value = 0.75, glide = 3", 0.4 / 10f32.sqrt()),
        ("pad", "parameter = 'swell', value = 0.75, glide = 3, play = 'it'", 0.4 / 10f32.sqrt()),
        ("bed", "state = 'game', value = 'tense'", 0.4 * 0.55),
        ("bed", "post = 'shout', to = 'all'", 0.04),
    ];
    for (event, change, level) in cases {
        let heard = run(5.1, LATE, &format!("{} {{ at = 3, {change} }}", start(event)));
        ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(5.0, level)]));
    }
}

#[test]
fn a_pause_by_an_action_holds_for_a_joiner_and_ends_in_the_same_place() {
    for (pause, resume) in [("hold", "go"), ("menu", "back")] {
        let cues = format!(
            "{{ at = 3, post = '{pause}', to = 'all' }}, {{ at = 6, post = '{resume}', to = 'all' }}"
        );
        let heard = run(7.1, LATE, &(start("tune") + &cues));
        assert_both(&heard, 5.9, 0.0);
        assert_alike(&heard, 7.0, 0.2);
    }
}

#[test]
fn a_value_that_a_networked_action_set_reaches_a_joiner_though_it_is_not_replicated() {
    let heard = run(
        5.1,
        LATE,
        "{ at = 1, post = 'cellar', to = 'all' }, { at = 4.5, post = 'walk', lasting = true }",
    );
    assert_both(&heard, 5.0, 0.2);
}

#[test]
fn a_loop_is_stolen_once_for_everyone() {
    let cues = "{ at = 1, by = 'ana', post = 'solo', lasting = true },
        { at = 2, post = 'solo', lasting = true, name = 'second' }, { at = 3, stop = 'second' }";
    let heard = run(4.6, LATE, cues);
    heard.expect("ana", &[(1.5, 0.1), (2.5, 0.1)]);
    assert_both(&heard, 4.5, 0.0);
    assert_eq!(
        fates(&heard, "ana"),
        [Reason::Stolen, Reason::Stopped].map(|why| Happened::Finished(Some(why)))
    );
}

#[test]
fn a_loop_that_its_limits_refuse_is_heard_by_nobody() {
    for (event, why) in [("only", Reason::Limit), ("rare", Reason::Cooldown)] {
        let cues = format!(
            "{{ at = 1, post = '{event}', lasting = true, name = 'first' }},
            {{ at = 1.5, by = 'ana', post = '{event}', lasting = true }}, {{ at = 3, stop = 'first' }}"
        );
        let heard = run(4.6, LATE, &cues);
        heard.expect_steady("ana", 1.1, 3.0, 0.1);
        assert_both(&heard, 4.5, 0.0);
        assert_eq!(fates(&heard, "ana")[0], Happened::Refused(why));
    }
}

#[test]
fn of_two_loops_posted_at_once_the_server_picks_the_one_that_everyone_hears() {
    let cues = "{ at = 1, by = 'ana', post = 'only', lasting = true }, { at = 1, by = 'bo', post = 'only', lasting = true, volume_db = -20 }";
    assert_both(&run(1.6, UNEVEN, cues), 1.5, 0.1);
}

#[test]
fn loops_for_different_peers_do_not_take_each_others_place() {
    let cues = "{ at = 1, post = 'solo', lasting = true, to = ['ana'] }, { at = 1.2, post = 'solo', lasting = true, to = ['bo'] }";
    assert_both(&run(1.6, PAIR, cues), 1.5, 0.1);
}

#[test]
fn a_dedicated_server_stops_the_loops_that_it_has_inherited() {
    let peers = "peers = [{ name = 'ana' }, { name = 'bo' }, { name = 'cy', leave = 1 }]";
    let heard = run(
        2.6,
        peers,
        "{ at = 0.5, by = 'cy', post = 'heir', lasting = true }, { at = 2, stop_all = true }",
    );
    assert_both(&heard, 1.9, 0.2);
    assert_both(&heard, 2.5, 0.0);
}

#[test]
fn a_loop_that_was_stopped_while_its_poster_was_cut_off_stays_stopped() {
    let text = "incidents = [{ at = 1.5, peer = 'bo', partition = 9 }]
        cues = [{ at = 1, by = 'bo', post = 'bed', lasting = true, name = 'it' }, { at = 2, stop = 'it' }]";
    let heard = play(BANK, 18.0, PAIR, text);
    heard.expect("bo", &[(5.0, 0.4), (17.9, 0.0)]);
    heard.expect_steady("ana", 2.1, 17.9, 0.0);
    assert_eq!(heard.rejections("bo"), [Rejection::Gone]);
}

#[test]
fn a_snapshot_is_no_larger_after_a_long_past_than_after_a_short_one() {
    let bytes = |rounds: u32| {
        let round = "{ at = AT, pitch = 'it', pitch_cents = NTH }, { at = AT, post = 'solo', lasting = true },
            { at = AT, post = 'bed', lasting = true, name = 'bedNTH' }, { at = AT, stop = 'bedNTH', fade = 0.1 },
            { at = AT, post = 'cellar', to = 'all' }";
        let (cues, end) = (every(1.0, 0.05, rounds, round), 1.5 + 0.05 * f64::from(rounds));
        let peers = format!("rate = 8000\npeers = [{{ name = 'bo', join = {end} }}]");
        let heard = run(
            end + 0.1,
            &peers,
            &format!("{{ at = 0.5, post = 'tune', lasting = true, name = 'it' }}, {cues}"),
        );
        (heard.posts_received("bo"), heard.0.report().peers["bo"].wire_bytes_down)
    };
    let [short, long] = [40, 400].map(bytes);
    assert_eq!([short.0, long.0], [2, 2]);
    // Each of 32 changes, once it stands for several, takes a byte more for its age and four for where it began.
    assert!(long.1 <= short.1 + 32 * 5 && long.1 < 1000, "{short:?} and {long:?}");
}
