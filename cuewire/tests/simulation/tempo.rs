//! The session's musical grid.

use cuewire::simulate::Simulation;

use crate::support::bank;
use crate::{assert_times, clicks, mono, scene};

const BANK: &str = "events.click.play = 'click'
    events.hum = { play = 'half', loop = true }";
const PEERS: &str = "peers = [{ name = 'ana', latency_ms = 30 }, { name = 'bo', link = 'wan', join = 1 }]";

#[test]
fn every_peer_picks_the_same_slot_and_a_change_waits_for_the_old_grids_bar() {
    let outcome = mono(
        BANK,
        &format!(
            "seconds = 12\n{PEERS}
            cues = [{{ at = 0, tempo = 120 }}, {{ at = 3.1, by = 'bo', post = 'click', to = 'all', quantize = 'bar' }},
                {{ at = 4.49, by = 'ana', post = 'click', to = 'all', quantize = 'beat' }},
                {{ at = 4.6, tempo = 90, beats_per_bar = 3 }}, {{ at = 5.05, post = 'click', to = 'all', quantize = 'beat' }},
                {{ at = 6.1, post = 'click', to = 'all', quantize = 'beat' }}, {{ at = 9.99, by = 'bo', post = 'click', to = 'all', quantize = 'beat' }},
                {{ at = 7, post = 'click', to = 'all', quantize = 'bar' }}]"
        ),
    );
    // Bars of 2 s from 0, and from 6 s bars of three beats of 2/3 s. A post just before a line is too late for it.
    let slots = [4.0, 5.0, 5.5, 6.0 + 2.0 / 3.0, 8.0, 10.0 + 2.0 / 3.0];
    assert_times(&clicks(&outcome, "ana"), &slots, 0.05);
    assert_times(&clicks(&outcome, "bo"), &slots, 0.5);
}

#[test]
fn stops_switches_and_states_land_on_the_same_line_everywhere() {
    let bank = "events.hum = { play = 'half', loop = true }
        switches.mood = { values = ['calm', 'tense'], replicate = true }
        events.score = { switch = { calm = 'half', tense = 'sine' }, by = 'mood', on_change = 'crossfade', fade = 0.01, loop = true }
        states.scene = { replicate = true, values = { open = {}, hushed = { buses_db.master = -20 } } }";
    for (event, change) in [
        ("hum", "stop = 'it'"),
        ("score", "switch = 'mood', value = 'tense'"),
        ("hum", "state = 'scene', value = 'hushed'"),
    ] {
        let outcome = mono(
            bank,
            &format!(
                "seconds = 7\n{PEERS}
                cues = [{{ at = 0, tempo = 120 }}, {{ at = 0, post = '{event}', to = 'all', lasting = true, name = 'it' }},
                    {{ at = 3.99, {change}, quantize = 'bar' }}]"
            ),
        );
        for peer in ["ana", "bo"] {
            let samples = &outcome.samples(peer).unwrap()[3 * 48_000..];
            let changed = samples.iter().position(|sample| (sample - 0.5).abs() > 1e-4).unwrap();
            // Switches and states act on the engine's grid of 128 frames.
            assert_times(
                &[3.0 + changed as f64 / 48e3],
                &[6.0],
                if change.starts_with("stop") { 0.5 } else { 3.2 },
            );
        }
    }
}

#[test]
fn quantizing_with_no_tempo_is_an_error() {
    let text = format!(
        "seconds = 3\n{PEERS}\ncues = [{{ at = 2, by = 'ana', post = 'click', to = 'all', quantize = 'bar' }}]"
    );
    let error = scene(bank(BANK), &text).simulate().unwrap_err().to_string();
    assert!(error.contains("there is no tempo to quantize to"), "{error}");
}

#[test]
fn the_game_reads_the_bar_and_beat_that_are_leaving_the_speaker() {
    let text = "seconds = 6\ncues = [{ at = 0, tempo = 120 }, { at = 0, by = 'alone', tempo = 120 }]
        peers = [{ name = 'bo', link = 'wan', join = 1, latency_ms = 200, block_frames = 2048 },
            { name = 'alone', join = 9, latency_ms = 500, block_frames = 2048 }]";
    let scene = scene(bank(BANK), text);
    let mut simulation = Simulation::new(&scene).unwrap();
    simulation.run_until(4.75).unwrap();
    // Outside a session the grid starts with the first frame to be heard, which here is a beat later.
    for (machine, beat) in [("server", 1.5), ("bo", 1.5), ("alone", 0.5)] {
        let place = simulation.engine(machine).unwrap().musical_time().unwrap();
        assert!(place.bar == 2 && (place.beat - beat).abs() < 2e-3, "{machine}: {place:?}");
    }
}
