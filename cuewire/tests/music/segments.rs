//! Pick-ups, tails and playlists.

use cuewire::{Engine, Happened, Layout};

use crate::support::{RATE, Rig, bank_builder, sounding};
use crate::{SEGMENTS, beats, frames, rig, scene};

fn heard(event: &str, seconds: f64) -> String {
    let mut rig = rig(&format!("{SEGMENTS}events.e = {{ {event} }}"));
    rig.post("e").unwrap();
    beats(&rig.render(frames(seconds)), 0.0)
}

#[test]
fn a_pick_up_and_a_tail_overlap_the_seam_of_a_loop() {
    assert_eq!(
        heard("play = 'c4', tempo = 120, beats_per_bar = 2, bars = 1, entry_beats = 1, loop = true", 2.0),
        // Beats 2 and 0 add up to what beat 3 is alone, and beats 3 and 1 to beat 5.
        "0:c0 0.5:c1 1:c3 1.5:c5"
    );
}

#[test]
fn a_bar_that_is_no_whole_number_of_frames_does_not_drift_in_a_day() {
    let bank =
        bank_builder("events.e = { play = 'click', tempo = 137, bars = 1, loop = true }").build().unwrap();
    let bar = 4.0 * 60.0 / 137.0 * f64::from(RATE);
    for age in [0.0, 86_400.5] {
        let mut rig = Rig::new(Engine::builder(bank.clone()).layout(Layout::Mono));
        rig.event("e").age(age).post().unwrap();
        let first = (frames(age) as f64 / bar).ceil();
        let expected = (0..5).map(|n| ((first + f64::from(n)) * bar).round() as usize - frames(age));
        assert_eq!(
            sounding(&rig.render(frames(10.0)))[..5],
            expected.collect::<Vec<_>>(),
            "at an age of {age} s"
        );
    }
}

#[test]
fn a_sequence_goes_on_in_step_after_a_segment_that_was_over_before_it_was_heard() {
    let segment = "{ play = 'half', tempo = 600, beats_per_bar = 1, bars = 1 }";
    let text = format!(
        "events.e = {{ sequence = [{{ layers = [{segment}] }}, 'click'], continuous = true, loop = true }}"
    );
    let heard = |age: f64, seconds| {
        let mut rig = Rig::new(Engine::builder(bank_builder(&text).build().unwrap()).layout(Layout::Mono));
        rig.event("e").age(age).post().unwrap();
        let samples = rig.render(frames(seconds));
        Vec::from_iter((0..samples.len()).filter(|&at| samples[at] > 0.9).map(|at| at + frames(age)))
    };
    let late = heard(2.05, 2.0);
    assert!(!late.is_empty() && heard(0.0, 4.05).ends_with(&late), "{late:?}");
}

#[test]
fn a_playlist_joins_two_tempos_exit_to_downbeat_with_repeat_counts() {
    let fight = "{ play = 'f4', tempo = 60, beats_per_bar = 3, bars = 1, entry_beats = 1 }";
    assert_eq!(
        heard(&format!("sequence = [{{ repeat = 'fill', count = 2 }}, {fight}, 'fill']"), 8.0),
        "0:b0 0.5:b1 1:f0+b0 1.5:b1 2:f1 3:f2 4:f3 5:b0 5.5:b1"
    );
}

#[test]
fn a_shuffled_playlist_plays_each_segment_once_in_a_round() {
    let segments =
        ["c1", "b1", "s1"].map(|clip| format!("{{ play = '{clip}', tempo = 480, bars = 1 }}")).join(", ");
    let heard = heard(&format!("shuffle = [{segments}], loop = true"), 15.0);
    let letters: Vec<_> = heard.split(' ').map(|beat| beat.split_once(':').unwrap().1).collect();
    assert_eq!(letters.len(), 30);
    assert!(letters.windows(2).all(|pair| pair[0] != pair[1]), "{heard}");
    assert!(letters.chunks(3).all(|round| round[0] != round[2]), "{heard}");
    assert!(letters.chunks(3).any(|round| round != &letters[..3]), "{heard}");
}

#[test]
fn stems_are_layers_with_curves() {
    let bank = "parameters.danger.range = [0, 1]
        [events.e]
        layers = ['c2', { play = 'b2', curves = [{ by = 'danger', volume_db = [[0, -96], [1, 0]] }] }]
        tempo = 240
        bars = 1
        loop = true";
    let scene =
        scene(bank, "seconds = 2\ncues = [{ post = 'e' }, { at = 1.2, parameter = 'danger', value = 1 }]");
    assert_eq!(beats(&scene.render().unwrap(), 0.0), "0:c0 0.5:c1 1:c0 1.5:c1+b1");
}

#[test]
fn a_segment_that_does_not_loop_ends_after_its_tail() {
    let mut rig = rig("events.e = { play = 'c4', tempo = 120, beats_per_bar = 2, bars = 1 }");
    let play = rig.post("e").unwrap();
    assert_eq!(beats(&rig.render(frames(3.0)), 0.0), "0:c0 0.5:c1 1:c2 1.5:c3");
    assert_eq!(rig.happenings().last(), Some(&(play, frames(2.0) as u64, Happened::Finished(None))));
}
