//! Scheduled posts, playout delay, the shared tempo and locked loops.

use cuewire::Rejection;
use cuewire::simulate::Simulation;

use crate::rig::{Heard, TRIO, assert_near, every, finish, play, scene};

const BANK: &str = "
    buses.music = {}
    switches.section = { values = ['verse', 'chorus'], replicate = true }
    states.game = { values = { calm = {}, combat = { buses_db.music = -20 } }, replicate = true }
    events.tap.play = 'c1'
    events.blast = { play = 'c2', range = [19, 20] }
    events.speech = { play = 'clock', when_late = 'catch_up' }
    events.song = { by = 'section', switch = { verse = 'd1', chorus = 'd4' }, loop = true, on_change = 'restart', fade = 0.001, bus = 'music' }
    events.music = { play = 'clock', loop = true, sync = 'locked' }";

const MIXED: &str = "peers = [
    { name = 'ana', link = 'wan', latency_ms = 30 }, { name = 'bo', link = 'wan', latency_ms = 5 }, { name = 'cy', link = 'wifi' }]";

/// Checks that every peer hears one click, at one time, and gives that.
#[track_caller]
fn together(heard: &Heard) -> f64 {
    let time = heard.onset("ana", 0.0);
    for peer in ["ana", "bo", "cy"] {
        assert_eq!(heard.clicks(peer).len(), 1, "{peer}");
        assert_near(heard.onset(peer, 0.0), time, 0.001);
    }
    time
}

#[test]
fn a_scheduled_post_is_heard_by_all_at_its_time_with_or_without_a_position() {
    for cue in ["by = 'ana', post = 'tap'", "by = 'server', post = 'blast', position = [1, 0, 0]"] {
        let heard = play(BANK, 3.5, MIXED, &format!("cues = [{{ at = 2, start = 3, to = 'all', {cue} }}]"));
        assert_near(together(&heard), 3.0, 0.001);
    }
}

#[test]
fn a_time_that_is_too_near_is_pushed_out_for_the_poster_too() {
    let heard =
        play(BANK, 4.0, MIXED, "cues = [{ at = 3, start = 3.01, by = 'ana', post = 'tap', to = 'all' }]");
    // Up to the server, down to the slowest peer, and a round trip for a resend: four times 40 ms at least.
    assert!((3.16..3.6).contains(&together(&heard)));
    let heard =
        play(BANK, 4.0, TRIO, "cues = [{ at = 3, start = 3.01, by = 'ana', post = 'tap', to = 'all' }]");
    assert!(together(&heard) < 3.06, "a quick link needs little lead");
}

#[test]
fn a_cue_whose_moment_has_passed_is_skipped_unless_its_event_catches_up() {
    let run = |event| {
        let cue = format!("cues = [{{ at = 2, start = 2.2, by = 'server', post = '{event}', to = 'all' }}]");
        play(BANK, 6.0, TRIO, &format!("incidents = [{{ at = 1.9, peer = 'bo', partition = 0.6 }}]\n{cue}"))
    };
    assert_eq!(["ana", "bo"].map(|peer| run("tap").tenths(peer)), [vec![1], vec![]]);
    run("speech").expect("bo", &[(2.4, 0.0), (5.2, 0.3)]);
}

#[test]
fn a_pending_cue_is_in_a_joiners_snapshot_and_can_be_stopped() {
    let peers = "culling = true\npeers = [{ name = 'ana' }, { name = 'bo', listener = [900, 0, 0] }, { name = 'cy', join = 1, link = 'wan' }]";
    let cues = "cues = [
        { at = 0.5, start = 4, by = 'server', post = 'blast', to = 'all' },
        { at = 0.5, start = 3.5, by = 'ana', post = 'tap', to = 'all', name = 'regret' }, { at = 2, by = 'ana', stop = 'regret' },
    ]";
    assert_near(together(&play(BANK, 4.5, peers, cues)), 4.0, 0.001);
}

#[test]
fn a_playout_delay_keeps_shots_evenly_spaced() {
    let shots = every(3.0, 0.1, 50, "{ at = AT, by = 'ana', post = 'tap', to = 'all' }");
    let heard = play(BANK, 9.0, MIXED, &format!("cues = [{{ by = 'bo', playout_delay = 0.5 }}, {shots}]"));
    let gaps = |peer| heard.clicks(peer).windows(2).map(|pair| pair[1].0 - pair[0].0).collect::<Vec<_>>();
    assert_eq!(gaps("bo").len(), 49);
    gaps("bo").into_iter().for_each(|gap| assert_near(gap, 0.1, 0.001));
    assert_near(heard.onset("bo", 0.0), 3.5, 0.002);
    assert!(gaps("cy").iter().any(|gap| (gap - 0.1).abs() > 0.005), "without it, jitter is heard");
}

#[test]
fn every_peer_picks_the_same_slot_and_a_new_tempo_starts_on_the_next_bar() {
    let cues = "cues = [
        { by = 'server', tempo = 120 }, { at = 2.5, by = 'server', tempo = 60, beats_per_bar = 3 },
        { at = 4.2, by = 'ana', post = 'tap', to = 'all', quantize = 'bar' },
    ]";
    let scene = scene(BANK, 7.5, &MIXED.replace("'wifi'", "'wifi', join = 3"), cues);
    let mut simulation = Simulation::new(&scene).unwrap();
    simulation.run_until(5.5).unwrap();
    for peer in ["server", "ana", "cy"] {
        let place = simulation.engine(peer).unwrap().musical_time().unwrap();
        assert_eq!((place.bar, place.bpm), (2, 60.0));
        assert_near(place.beat, 1.5, 0.015);
    }
    assert!(simulation.engine("ana").unwrap().set_tempo(90.0, 4).is_err());
    assert_near(together(&finish(simulation)), 7.0, 0.001);
}

#[test]
fn switches_states_and_stops_land_on_the_bar_everywhere() {
    let cues = "cues = [
        { by = 'server', tempo = 120 }, { at = 1.5, by = 'ana', post = 'song', lasting = true, name = 'song' },
        { at = 2.5, by = 'server', switch = 'section', value = 'chorus', quantize = 'bar' },
        { at = 4.5, by = 'server', state = 'game', value = 'combat', quantize = 'bar' },
        { at = 6.5, by = 'ana', stop = 'song', quantize = 'bar' },
    ]";
    let heard = play(BANK, 8.5, &MIXED.replace("'wifi'", "'wifi', join = 2.6"), cues);
    for peer in ["ana", "bo", "cy"] {
        heard.expect(
            peer,
            &[(3.995, 0.1), (4.02, 0.4), (5.995, 0.4), (6.03, 0.04), (7.995, 0.04), (8.02, 0.0)],
        );
        heard.expect_steady(peer, 4.02, 5.99, 0.4);
    }
}

#[test]
fn quantizing_with_no_tempo_is_a_clear_error() {
    let cue = "{ at = 1, by = 'ana', post = 'tap', to = 'all', quantize = 'beat' }";
    let error = scene(BANK, 2.0, TRIO, &format!("cues = [{cue}]")).simulate().unwrap_err();
    assert!(error.to_string().contains("no tempo"), "{error}");
    // A tempo from before it joined is not the session's.
    let heard = play(
        BANK,
        2.0,
        "peers = [{ name = 'ana', join = 0.5 }]",
        &format!("cues = [{{ by = 'ana', tempo = 90 }}, {cue}]"),
    );
    assert_eq!((heard.clicks("ana"), heard.rejections("ana")), (vec![], vec![Rejection::NoTempo]));
}

#[test]
fn a_locked_loop_starts_at_once_for_its_poster_and_in_phase_for_a_joiner() {
    let heard = play(
        BANK,
        7.0,
        &MIXED.replace("'wifi'", "'wan', join = 4"),
        "cues = [{ at = 3, by = 'ana', post = 'music', lasting = true }]",
    );
    assert_near(heard.onset("ana", 0.0), 3.033, 0.004);
    let first = heard.onset("cy", 0.0);
    assert!(first < 6.0);
    for (peer, seconds) in [("bo", 3.5), ("cy", first + 0.03), ("cy", 6.9)] {
        assert_near(f64::from(heard.level(peer, seconds) - heard.level("ana", seconds)) * 10.0, 0.0, 0.001);
    }
}

#[test]
fn a_peer_that_needs_more_than_the_longest_lead_holds_up_nobody() {
    let peers = "peers = [{ name = 'ana' }, { name = 'bo', link = { up_ms = 900, down_ms = 900 } }]";
    let cues = "cues = [{ at = 20, post = 'bed', lasting = true, start = 20.3 }]";
    let heard = play("events.bed = { play = 'd4', loop = true }", 21.0, peers, cues);
    heard.expect("ana", &[(20.25, 0.0), (20.35, 0.4)]);
}

#[test]
fn a_post_starts_with_a_value_of_the_same_moment_whichever_was_asked_for_first() {
    let bank =
        format!("{BANK}\nevents.sting = {{ by = 'section', switch = {{ verse = 'c1', chorus = 'c4' }} }}");
    let cues = "cues = [{ at = 1, post = 'sting', to = 'all', start = 2 },
        { at = 1.2, switch = 'section', value = 'chorus', start = 2 }]";
    assert_eq!(play(&bank, 2.5, TRIO, cues).tenths("bo"), [4]);
}

#[test]
fn a_scheduled_stop_of_everything_ends_a_later_loop_everywhere() {
    for moment in ["start = 2", "quantize = 'bar'"] {
        let cues = format!(
            "cues = [{{ tempo = 120 }}, {{ at = 1, by = 'ana', stop_all = true, {moment} }},
            {{ at = 1.5, by = 'ana', post = 'song', lasting = true }}, {{ at = 2.6, by = 'ana', post = 'song', lasting = true }}]"
        );
        let heard = play(BANK, 3.0, TRIO, &cues);
        ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(1.9, 0.1), (2.4, 0.0), (2.9, 0.1)]));
    }
}
