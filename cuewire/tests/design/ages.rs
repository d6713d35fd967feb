//! Plays that start far into their past.

use crate::support::assert_close;
use crate::{A, B, C, SECOND, rig};

/// What an event sounds like from an age on, in frames.
fn from_age(event: &str, age: usize, frames: usize) -> Vec<f32> {
    let mut rig = rig(&format!("[events.e]\n{event}"));
    rig.event("e").age(age as f64 / SECOND as f64).post().unwrap();
    rig.render(frames)
}

#[test]
fn a_day_old_repeat_or_sequence_is_in_its_place_within_a_tenth_of_a_second() {
    let events = [
        "repeat.sequence = ['a', 'b', 'c']\nrate_hz = 48",
        "sequence = ['a', 'b', 'c']\ncontinuous = true\nloop = true",
    ];
    let age = 86_400 * SECOND + 1234;
    for event in events {
        let expected: Vec<_> =
            (SECOND / 10..SECOND / 2).map(|frame| [A, B, C][(age + frame) / 1000 % 3]).collect();
        assert_eq!(from_age(event, age, SECOND / 2)[SECOND / 10..], expected, "{event}");
    }
}

#[test]
fn what_is_skipped_leaves_a_play_where_playing_it_would() {
    // Steps of about 100 frames, so that 10 s hold several of the periods that are skipped.
    let short =
        |clip: &str| format!("{{ play = '{clip}', offset = 0.018, vary_offset = 0.002, vary_db = 3 }}");
    let [a, b, c] = ["a", "b", "c"].map(short);
    let events = [
        format!("repeat.shuffle = [{a}, {b}, {c}]\nrate_hz = 400"),
        format!("repeat.random = [{{ sequence = [{a}, {b}] }}, {c}]\nrate_hz = 333"),
        format!("sequence = [{a}, {b}, {c}]\norder = 'random'\ncontinuous = true\nloop = true"),
        format!(
            "sequence = [{a}, {b}, {c}]\norder = 'random'\navoid_repeat = 1\ncontinuous = true\nloop = true\ndelay = 0.0003"
        ),
        format!(
            "sequence = [{{ shuffle = [{a}, {b}] }}, {c}]\ncontinuous = true\nloop = true\ncrossfade = 0.0005"
        ),
    ];
    for event in events {
        let (age, compared) = (10 * SECOND, SECOND / 10..SECOND / 4);
        let played = from_age(&event, 0, age + compared.end);
        assert!(played[age..].iter().any(|&sample| sample > A / 2.0));
        assert_close(&from_age(&event, age, compared.end)[compared.clone()], &played[age..][compared], 1e-5);
    }
}
