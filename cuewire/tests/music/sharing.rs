//! One score on several machines, with a relay that has no audio.

use cuewire::simulate::{Outcome, Report, Simulation};

use crate::support::RATE;
use crate::{AFTER, frames, scene, score};

const POST: &str = "{ post = 'score', lasting = true, start = 2 }";
const PEERS: &str =
    "{ name = 'ana', link = 'wan', latency_ms = 30 }, { name = 'bo', link = 'lan', block_frames = 512 }";

fn simulate(keys: &str, seconds: f64, peers: &str, cues: &str) -> Outcome {
    scene(&score(keys), &format!("seconds = {seconds}\npeers = [{peers}]\ncues = [{POST}, {cues}]"))
        .simulate()
        .unwrap()
}

/// The beats that a peer played from a time on, each as its time and its level in the clips' units.
fn beats(outcome: &Outcome, peer: &str, from: f64) -> Vec<(f64, f32)> {
    let samples = outcome.samples(peer).unwrap();
    let (mut beats, mut frame) = (Vec::new(), frames(from));
    // A locked play is resampled, which spreads a beat's sample over its neighbours.
    while let Some(first) = (frame..samples.len() - 200).find(|&frame| samples[frame].abs() > 2e-7) {
        let around = &samples[first - 50..first + 150];
        let top = (0..200).max_by(|&a, &b| around[a].total_cmp(&around[b])).unwrap();
        beats.push((
            (first - 50 + top - AFTER) as f64 / f64::from(RATE),
            around.iter().sum::<f32>() * 1_048_576.0,
        ));
        frame = first + 150;
    }
    beats
}

#[track_caller]
fn assert_beats(actual: &[(f64, f32)], expected: &[(f64, f32)]) {
    let is_close =
        |(a, b): (&(f64, f32), &(f64, f32))| (a.0 - b.0).abs() < 1e-3 && (a.1 / b.1 - 1.0).abs() < 0.01;
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_close),
        "{actual:?}, not {expected:?}"
    );
}

fn transitions(report: &Report, peer: &str) -> Vec<(String, f64)> {
    let passes = report.peers[peer].music.iter();
    passes.filter_map(|pass| Some((pass.transition.clone()?, (pass.from * 100.0).round() / 100.0))).collect()
}

#[test]
fn every_peer_takes_the_same_bar_however_near_the_line_a_change_is_asked_for() {
    for sync in ["locked", "join"] {
        let mut exits = Vec::new();
        for asked in (0..14).map(|step| 3.72 + 0.02 * f64::from(step)) {
            let cue = format!("{{ at = {asked}, switch = 'mood', value = 'none' }}");
            let outcome = simulate(&format!("sync = '{sync}'"), 7.0, PEERS, &cue);
            let [ana, bo] = ["ana", "bo"].map(|peer| beats(&outcome, peer, 1.0));
            assert_beats(&ana, &bo);
            exits.push(ana.len());
        }
        exits.dedup();
        assert_eq!(exits, [4, 8], "{sync}");
    }
}

#[test]
fn a_client_changes_its_own_music_for_everyone_by_a_switch_on_that_play() {
    let cues = "{ at = 1, by = 'ana', post = 'score', lasting = true, start = 2, name = 'score' },
        { at = 3, by = 'ana', switch = 'mood', value = 'none', play = 'score' }";
    let text = format!("seconds = 7\npeers = [{PEERS}]\ncues = [{cues}]");
    let outcome = scene(&score("sync = 'locked'"), &text).simulate().unwrap();
    let [ana, bo] = ["ana", "bo"].map(|peer| beats(&outcome, peer, 1.0));
    assert_beats(&ana, &bo);
    assert_eq!(ana.len(), 4, "one bar");
}

#[test]
fn a_joiner_comes_in_mid_bridge() {
    let keys = "sync = 'locked'\ntransitions = [{ bridge = { repeat = 'fill', count = 4 } }]";
    let outcome =
        simulate(keys, 9.5, "{ name = 'ana', join = 4.6 }", "{ at = 3, switch = 'mood', value = 'fight' }");
    let expected = [(6.5, 2048.0), (7.0, 1024.0 + 32.0), (7.5, 2048.0), (8.0, 64.0), (9.0, 96.0)];
    assert_beats(&beats(&outcome, "ana", 6.4), &expected);
}

#[test]
fn a_joiner_comes_in_mid_fade() {
    let keys = "sync = 'locked'\ntransitions = [{ to = 'none', fade_out = 8 }]";
    let outcome =
        simulate(keys, 9.0, "{ name = 'ana', join = 5 }", "{ at = 3, switch = 'mood', value = 'none' }");
    let faded = |time: f64, level: f32| {
        let share = (time + AFTER as f64 / f64::from(RATE) - 4.0) / 8.0;
        (time, level * (share * std::f64::consts::FRAC_PI_2).cos() as f32)
    };
    assert_beats(&beats(&outcome, "ana", 7.4), &[faded(7.5, 4.0), faded(8.0, 5.0), faded(8.5, 6.0)]);
}

#[test]
fn a_joiner_after_an_hour_of_changes_gets_a_small_snapshot_and_the_right_place() {
    let change = |n: u32| {
        let mood = ["fight", "none", "calm"][n as usize % 3];
        format!("{{ at = {}, switch = 'mood', value = '{mood}' }},", 3.0 + 3.7 * f64::from(n))
    };
    let text = format!(
        "seconds = 3612\nrate = 8000\ncues = [{POST}, {}]
        peers = [{{ name = 'ana', block_frames = 512 }}, {{ name = 'bo', join = 3600, block_frames = 512 }}]",
        (0..972).map(change).collect::<String>()
    );
    let keys = "sync = 'locked'\ntransitions = [{ to = 'fight', bridge = 'fill' }, { exit = 'beat', enter = 'last_exit' }]";
    let scene = scene(&score(keys), &text);
    let mut simulation = Simulation::new(&scene).unwrap();
    simulation.run_until(3603.0).unwrap();
    let [ana, bo] = ["ana", "bo"].map(|peer| simulation.engine(peer).unwrap().music_position().unwrap());
    assert_eq!((&*ana.segment, ana.time.bar), (&*bo.segment, bo.time.bar));
    assert!((ana.time.beat - bo.time.beat).abs() < 2e-3, "{ana:?} and {bo:?}");
    let report = simulation.finish().unwrap().report().clone();
    assert!(transitions(&report, "ana").len() > 900);
    assert!(report.peers["bo"].post_bytes_received < 600, "{}", report.peers["bo"].post_bytes_received);
}

#[test]
fn a_marker_exit_is_the_same_for_the_relay_and_its_players() {
    let keys = "sync = 'locked'\ntransitions = [{ exit = 'marker' }]\n[clips.c8]\nmarkers.drop = 2.75";
    let peers = format!("{PEERS}, {{ name = 'cy', join = 5 }}");
    let outcome = simulate(keys, 9.0, &peers, "{ at = 2.5, switch = 'mood', value = 'fight' }");
    for peer in ["ana", "bo", "cy"] {
        assert_beats(&beats(&outcome, peer, 7.5), &[(7.75, 64.0), (8.75, 96.0)]);
    }
    assert_eq!(transitions(outcome.report(), "ana"), [("fight".into(), 4.75)]);
    assert!(outcome.report().timeline_svg().contains("<title>to fight at 4.750 s</title>"));
}

#[test]
fn stingers_and_quantized_posts_land_on_one_line_for_everyone() {
    let keys = "sync = 'locked'\n[events.sting]\nplay = 's1'\nstinger = { over = 'score', on = 'bar' }";
    let cues = "{ at = 3.97, by = 'ana', post = 'sting', to = 'all' },
        { at = 6.1, by = 'ana', post = 'hit', to = 'all', quantize = 'beat' }";
    let outcome = simulate(keys, 7.0, &format!("{PEERS}, {{ name = 'cy', join = 4.2 }}"), cues);
    for peer in ["ana", "bo", "cy"] {
        let loud: Vec<_> = beats(&outcome, peer, 3.0).into_iter().filter(|beat| beat.1 > 1000.0).collect();
        assert_beats(&loud, &[(6.0, 32_768.0), (6.5, 32_768.0)]);
    }
}

#[test]
fn a_peer_that_pauses_through_a_transition_comes_back_in_it() {
    let cues = "{ at = 2.5, by = 'ana', pause_all = true }, { at = 2.6, switch = 'mood', value = 'fight' },
        { at = 4.5, by = 'ana', resume_all = true }, { at = 2.5, by = 'bo', bus_speed = 'master', speed = 0.5 }";
    let outcome = simulate("sync = 'locked'", 6.5, PEERS, cues);
    for peer in ["ana", "bo"] {
        assert_beats(&beats(&outcome, peer, 4.8), &[(5.0, 96.0), (6.0, 128.0 + 32.0)]);
    }
}

#[test]
fn no_beat_is_missed_or_doubled_when_the_host_changes_in_the_middle_of_a_transition() {
    let keys = "sync = 'locked'\non_owner_leave = 'pass_to_server'\ntransitions = [{ bridge = { repeat = 'fill', count = 4 } }]";
    let peers = format!("{{ name = 'old', host = true }}, {PEERS}, {{ name = 'late', join = 7 }}");
    let cues = "{ by = 'ana', join = '', linger = 9 }, { by = 'bo', join = '', linger = 9 },
        { at = 3, switch = 'mood', value = 'fight' }, { at = 12.5, switch = 'mood', value = 'calm' }";
    let expected = beats(&simulate(keys, 22.0, &peers, cues), "bo", 1.0);
    for quits in [3.05, 3.9, 5.2] {
        let moves = format!(
            "{cues}, {{ at = {quits}, leave = true }}, {{ at = {0}, by = 'bo', host = '', migrate = true }}, {{ at = {0}, by = 'ana', join = '', migrate = true }}",
            quits + 0.3
        );
        let outcome = simulate(keys, 22.0, &peers, &moves);
        ["ana", "bo"].into_iter().for_each(|peer| assert_beats(&beats(&outcome, peer, 1.0), &expected));
        assert_beats(&beats(&outcome, "late", 8.9), &beats(&outcome, "bo", 8.9));
    }
}
