//! Budgets, virtual plays and stealing.

use cuewire::{Capacities, Cents, Decibels, Frame, Happened, Reason};

use crate::support::{self, assert_close, largest_step};
use crate::{A, B, C, D, RAMP, SECOND, gain, rig, rig_with, runs, story};

fn pool_of(plays: u32) -> Capacities {
    let mut capacities = Capacities::default();
    capacities.plays = plays;
    capacities
}

#[test]
fn music_is_untouched_by_a_hundred_shots_on_sixteen_voices() {
    let bank = "events.music = { play = 'ramp', loop = true, priority = 100 }\nevents.shot.play = 'half'";
    let mut rig = rig_with(bank, Capacities::for_voices(16));
    rig.post("music").unwrap();
    (0..100).for_each(|_| _ = rig.event("shot").at(Frame(1000)).post().unwrap());
    let (samples, music) = (rig.render(2 * SECOND), support::ramp(SECOND).repeat(2));
    let shots: Vec<_> = samples.iter().zip(&music).map(|(mix, music)| mix - music).collect();
    assert_eq!(runs(&shots), [(0.0, 1000), (7.5, SECOND), (0.0, SECOND - 1000)]);
}

#[test]
fn a_virtual_play_returns_on_the_sample_that_it_would_have_reached() {
    let bank =
        "events.bed = { sequence = ['sine', 'ramp', 'a'], continuous = true, loop = true, pitch_cents = 333 }
        events.alarm = { play = 'half', priority = 90 }";
    let [squeezed, alone] = [true, false].map(|with_alarm| {
        let mut rig = rig_with(bank, Capacities::for_voices(1));
        let bed = rig.post("bed").unwrap();
        rig.at(Frame(20_000)).set_pitch(bed, Cents(-100.0)).unwrap();
        if with_alarm {
            rig.event("alarm").at(Frame(5000)).post().unwrap();
        }
        (rig.render(2 * SECOND), story(&rig.happenings(), bed))
    });
    assert_eq!(squeezed.1[1..], [(5000, Happened::Silent(Reason::Virtual)), (53_120, Happened::Audible)]);
    assert_eq!(runs(&squeezed.0[5000 + RAMP..53_000]).len(), 1);
    assert_eq!(squeezed.0[53_120 + RAMP..], alone.0[53_120 + RAMP..]);
}

#[test]
fn near_equals_do_not_trade_places() {
    let mut rig = rig_with(
        "events.one = { play = 'd', loop = true }\nevents.other = { play = 'c', loop = true }",
        Capacities::for_voices(1),
    );
    rig.post("one").unwrap();
    let other = rig.event("other").volume(Decibels(-1.0)).post().unwrap();
    rig.at(Frame(1000)).set_volume(other, Decibels(2.5), 0.0).unwrap();
    rig.at(Frame(5000)).set_volume(other, Decibels(4.0), 0.0).unwrap();
    let samples = rig.render(7000);
    assert_eq!(runs(&samples[..5000]), [(D, 5000)]);
    assert_close(&samples[6000..], &[C * gain(4.0); 1000], 1e-6);
}

#[test]
fn a_bus_has_its_own_budget() {
    let mut rig = rig("buses.sfx.voices = 2\nbuses.guns.parent = 'sfx'
        events.shot = { play = 'a', bus = 'guns' }\nevents.bang = { play = 'b', bus = 'sfx', priority = 60 }
        events.talk = { play = 'd', priority = 0 }");
    ["talk", "shot", "shot", "shot", "bang"].into_iter().for_each(|event| _ = rig.post(event).unwrap());
    assert_eq!(runs(&rig.render(1000)), [(A + B + D, 1000)]);
}

#[test]
fn a_play_loses_all_its_layers_or_none() {
    let bank =
        "events.pad = { layers = ['a', 'b'], loop = true }\nevents.hit = { play = 'half', priority = 90 }";
    let mut rig = rig_with(bank, Capacities::for_voices(2));
    rig.post("pad").unwrap();
    rig.event("hit").at(Frame(1000)).post().unwrap();
    assert_eq!(rig.render(3000)[1000 + RAMP..], [0.5; 2000 - RAMP]);
}

#[test]
fn an_event_may_end_instead_of_going_virtual() {
    let bank =
        "events.step = { play = 'half', when_virtual = 'end' }\nevents.hit = { play = 'a', priority = 90 }";
    let mut rig = rig_with(bank, Capacities::for_voices(1));
    let first = rig.post("step").unwrap();
    rig.event("hit").at(Frame(100)).post().unwrap();
    let second = rig.event("step").at(Frame(200)).post().unwrap();
    assert_eq!(runs(&rig.render(3000)[1100..]), [(0.0, 1900)]);
    let happenings = rig.happenings();
    assert_eq!(story(&happenings, first)[1], (100, Happened::Finished(Some(Reason::Stolen))));
    assert_eq!(story(&happenings, second), [(200, Happened::Refused(Reason::Virtual))]);
}

#[test]
fn a_full_pool_steals_the_weakest_with_a_fade_and_never_a_persistent_play() {
    let mut rig = rig_with(
        "events.keep = { play = 'a', loop = true, priority = 0, persistent = true }
        events.weak = { play = 'd', loop = true, priority = 10 }
        events.strong = { play = 'b', fade_in = 0.01, loop = true, priority = 90 }",
        pool_of(2),
    );
    rig.post("keep").unwrap();
    let weak = rig.post("weak").unwrap();
    rig.event("strong").at(Frame(1000)).post().unwrap();
    let late = rig.event("weak").at(Frame(2000)).post().unwrap();
    let samples = rig.render(3000);
    assert!(largest_step(&samples) < 0.005);
    assert_eq!(runs(&samples[1000 + RAMP..]), [(A + B, 2000 - RAMP)]);
    let happenings = rig.happenings();
    assert_eq!(story(&happenings, weak).last(), Some(&(1000, Happened::Finished(Some(Reason::Stolen)))));
    assert_eq!(story(&happenings, late), [(2000, Happened::Refused(Reason::Full))]);
}

#[test]
fn nothing_is_stolen_for_a_sound_that_cannot_start() {
    let mut rig = rig("events.e = { play = 'half', range = [1, 10], instances = 1, cooldown = 0.01 }");
    rig.event("e").position([0.0, 0.0, -1.0]).post().unwrap();
    let early = rig.event("e").position([0.0, 0.0, -1.0]).at(Frame(100)).post().unwrap();
    let distant = rig.event("e").position([0.0, 0.0, -20.0]).at(Frame(1000)).post().unwrap();
    assert_close(&rig.render(3000), &[0.5; 3000], 1e-6);
    let happenings = rig.happenings();
    assert_eq!(story(&happenings, early), [(100, Happened::Refused(Reason::Cooldown))]);
    assert_eq!(story(&happenings, distant), [(1000, Happened::Refused(Reason::OutOfRange))]);
}

#[test]
fn an_inaudible_play_takes_no_voice_and_says_why() {
    let mut rig = rig("events.e = { play = 'half', range = [1, 10] }");
    let distant = rig.event("e").position([0.0, 0.0, -20.0]).post().unwrap();
    let quiet = rig.event("e").volume(Decibels(-96.0)).post().unwrap();
    rig.render(256);
    assert_eq!((rig.status().voices, rig.status().virtual_plays), (0, 2));
    let happenings = rig.happenings();
    assert_eq!(story(&happenings, distant)[1], (0, Happened::Silent(Reason::OutOfRange)));
    assert_eq!(story(&happenings, quiet)[1], (0, Happened::Silent(Reason::Inaudible)));
}

#[test]
fn an_hour_of_history_is_worked_through_under_a_quota() {
    let mut rig = rig("events.e = { repeat = 'click', rate_hz = 10 }");
    rig.event("e").age(3600.025).post().unwrap();
    let clicks = support::sounding(&rig.render(SECOND));
    assert!(clicks.len() >= 6 && clicks.iter().all(|frame| frame % 4800 == 3600), "{clicks:?}");
}

#[test]
fn a_repeat_that_outgrows_a_budget_gives_up_its_oldest_tails() {
    for (bank, voices) in [("buses.guns.voices = 3", 16), ("buses.guns = {}", 4)] {
        let events = "events.music = { play = 'a', loop = true, priority = 90 }
            events.gun = { repeat = 'half', rate_hz = 10, bus = 'guns' }";
        let mut rig = rig_with(&format!("{bank}\n{events}"), Capacities::for_voices(voices));
        rig.post("music").unwrap();
        rig.post("gun").unwrap();
        let samples = rig.render(2 * SECOND);
        assert!((2..20).all(|shot| samples[shot * 4800 + RAMP] == A + 1.5));
    }
}

#[test]
fn a_post_out_of_range_holds_back_none_within_it() {
    for limit in ["cooldown = 1", "instances = 1, at_limit = 'refuse'"] {
        let mut rig = rig(&format!("events.e = {{ play = 'half', range = [1, 10], {limit} }}"));
        rig.event("e").position([0.0, 0.0, -100.0]).post().unwrap();
        rig.event("e").position([0.0, 0.0, -1.0]).at(Frame(500)).post().unwrap();
        assert_close(&rig.render(1000)[500..], &[0.5; 500], 1e-6);
    }
}

#[test]
fn a_post_that_finds_no_clip_to_play_has_a_reason() {
    let mut rig = rig("switches.s.values = ['one', 'two']
        events.no_case = { by = 's', switch.two = 'a' }
        events.past_the_end = { play = 'a', offset = 1 }");
    let plays = ["no_case", "past_the_end"].map(|event| rig.post(event).unwrap());
    rig.render(128);
    let happenings = rig.happenings();
    assert_eq!(
        plays.map(|play| story(&happenings, play).pop().unwrap().1),
        [(); 2].map(|()| Happened::Finished(Some(Reason::Inaudible)))
    );
}
