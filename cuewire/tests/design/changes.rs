//! Changes that meet on one frame: with each other, with a step, or with the end of a sound.

use cuewire::{Decibels, Frame, Happened, Reason, Scope};

use crate::support::{assert_close, largest_step};
use crate::{A, B, C, D, RAMP, SECOND, gain, rig, runs, story};

const SWITCH: &str = "switches.s.values = ['x', 'y']";

#[test]
fn a_switch_on_the_frame_of_a_step_counts_for_that_step() {
    let child = "{ by = 's', switch = { x = 'a', y = 'b' } }";
    let events = [
        format!("repeat = {child}\nrate_hz = 48"),
        format!("sequence = [{child}]\ncontinuous = true\nloop = true"),
    ];
    // 2,000 is inside a cell, and 16,000 starts one.
    for (event, frame) in events.iter().flat_map(|event| [(event, 2000), (event, 16_000)]) {
        for (frame, first_b) in [(frame, frame), (frame + 1, frame + 1000)] {
            let mut rig = rig(&format!("{SWITCH}\n[events.e]\n{event}"));
            rig.post("e").unwrap();
            rig.at(Frame(frame as u64)).set_switch(Scope::Global, "s", "y").unwrap();
            assert_eq!(runs(&rig.render(20_000)), [(A, first_b), (B, 20_000 - first_b)], "{event}");
        }
    }
}

#[test]
fn a_sound_that_ends_on_the_frame_of_a_post_or_a_stop_has_ended() {
    let mut rig = rig("events.e = { play = 'a', instances = 1, at_limit = 'refuse', release = 'd' }");
    rig.post("e").unwrap();
    let second = rig.event("e").at(Frame(1000)).post().unwrap();
    rig.at(Frame(2000)).stop(second).unwrap();
    assert_eq!(runs(&rig.render(3000)), [(A, 2000), (0.0, 1000)]);
}

#[test]
fn a_fade_starts_from_the_level_that_was_set_just_before() {
    for on_bus in [false, true] {
        let mut rig = rig("events.e = { play = 'half', loop = true, bus = 'b' }\nbuses.b = {}");
        let play = rig.post("e").unwrap();
        for (level, fade) in [(-60.0, 0.0), (0.0, 1.0)] {
            let then = rig.at(Frame(1000));
            match on_bus {
                true => then.set_bus_volume("b", Decibels(level), fade).unwrap(),
                false => then.set_volume(play, Decibels(level), fade).unwrap(),
            }
        }
        let out = rig.render(1000 + SECOND);
        let line = |frame: usize| 0.5 * (gain(-60.0) + (1.0 - gain(-60.0)) * frame as f32 / SECOND as f32);
        assert_close(&out[1000 + RAMP..], &(RAMP..SECOND).map(line).collect::<Vec<_>>(), 1e-4);
        // A bus's shortest ramp is 5 ms, and a play's 10.
        assert!(largest_step(&out) <= 0.501 / if on_bus { RAMP / 2 } else { RAMP } as f32);
    }
}

#[test]
fn a_fade_that_ends_inside_a_cell_while_another_goes_on_ends_on_its_frame() {
    let mut rig = rig("events.e = { play = 'half', loop = true, offset = 0.1 }");
    let play = rig.post("e").unwrap();
    rig.at(Frame(100)).fade_out(play, 100.0).unwrap();
    let line =
        |frame: usize| 0.5 * (frame as f32 / RAMP as f32).min(1.0) * (1.0 - (frame - 100) as f32 / 4.8e6);
    assert_close(&rig.render(700)[100..], &(100..700).map(line).collect::<Vec<_>>(), 1e-3);
}

#[test]
fn of_several_stops_of_a_bus_the_one_that_ends_first_counts() {
    let mut rig = rig("events.e = { play = 'half', loop = true, bus = 'b' }\nbuses.b = {}");
    rig.post("e").unwrap();
    for (frame, fade) in [(100, 9.0), (200, 9.0), (300, 9.0), (400, 0.1), (500, 9.0)] {
        rig.at(Frame(frame)).fade_out(cuewire::Plays::Bus("b"), fade).unwrap();
    }
    let out = rig.render(6000);
    assert!(out[5100] > 0.0 && out[5200] == 0.0);
}

#[test]
fn the_child_that_a_switch_leaves_plays_its_release() {
    for on_change in ["restart", "crossfade"] {
        let mut rig = rig(&format!(
            "{SWITCH}\n[events.e]\nby = 's'\non_change = '{on_change}'\nfade = 0.01\nloop = true
            switch = {{ x = {{ play = 'a', release = 'd' }}, y = 'c' }}"
        ));
        rig.post("e").unwrap();
        rig.at(Frame(3000)).set_switch(Scope::Global, "s", "y").unwrap();
        let out = rig.render(6000);
        assert_eq!(runs(&out[3000 + RAMP..]), [(C + D, 1000 - RAMP), (C, 2000)], "{on_change}");
    }
}

#[test]
fn a_post_that_finds_no_clip_is_not_called_heard() {
    let mut rig = rig(&format!(
        "{SWITCH}\nevents.shot = {{ by = 's', switch.y = 'a' }}
        events.hum = {{ by = 's', switch.y = 'a', loop = true, on_change = 'restart' }}"
    ));
    let (aged, hum) = (rig.event("shot").age(0.001).post().unwrap(), rig.post("hum").unwrap());
    rig.at(Frame(500)).set_switch(Scope::Global, "s", "y").unwrap();
    assert_eq!(runs(&rig.render(1000)), [(0.0, 500), (A, 500)]);
    let happenings = rig.happenings();
    assert_eq!(story(&happenings, aged).last(), Some(&(0, Happened::Finished(Some(Reason::Inaudible)))));
    assert_eq!(
        story(&happenings, hum)[1..],
        [(0, Happened::Silent(Reason::Inaudible)), (500, Happened::Audible)]
    );
}
