//! Frames, loops, ramps and queues.

use cuewire::{Capacities, Cents, Decibels, Engine, Error, Frame, Happened, Layout, Plays, Reason};

use crate::support::{self, RATE, Rig, assert_close, bank_builder, largest_step, peak, sounding};
use crate::{RAMP, SECOND, gain, rig, rig_with, story};

const BANK: &str = "
events.click.play = 'click'
events.half.play = 'half'
events.ramp.play = 'ramp'
events.drone = { play = 'half', loop = true }
events.far = { play = 'half', range = [1, 11] }";

#[test]
fn a_cue_starts_on_its_frame_wherever_the_clock_starts() {
    let frames = [0, 1, 127, 128, 129, 1000, 4095, 4096];
    for first in [0, (1 << 32) - 1001] {
        let mut rig =
            Rig::new(Engine::builder(support::bank(BANK)).layout(Layout::Mono).first_frame(Frame(first)));
        for frame in frames {
            rig.event("click").at(Frame(first + frame as u64)).post().unwrap();
        }
        assert_eq!(sounding(&rig.render(5000)), frames);
    }
}

#[test]
fn a_clip_with_no_settings_comes_out_bit_for_bit_and_is_reported() {
    let mut rig = rig(BANK);
    let play = rig.event("ramp").at(Frame(77)).post().unwrap();
    let samples = rig.render(SECOND + 200);
    assert_eq!(samples[77..SECOND + 77], support::ramp(SECOND));
    assert_eq!(sounding(&samples).len(), SECOND);
    assert_eq!(story(&rig.happenings(), play), [(77, Happened::Started), (48_077, Happened::Finished(None))]);
}

#[test]
fn a_thousand_passes_equal_the_clip_joined_a_thousand_times() {
    let clip = support::sine(777.0, 0.5, 211);
    for (quality, cents) in
        [("high", 0.0), ("high", 1200.0 * 1.37_f32.log2()), ("fast", 1200.0 * 1.37_f32.log2())]
    {
        let text = format!(
            "quality = '{quality}'\nevents.looped = {{ play = 'once', loop = true }}\nevents.joined.play = 'joined'"
        );
        let bank =
            bank_builder(&text).clip("once", RATE, 1, &clip).clip("joined", RATE, 1, &clip.repeat(1001));
        let bank = bank.build().unwrap();
        let [looped, joined] = ["looped", "joined"].map(|event| {
            let mut rig = Rig::new(Engine::builder(bank.clone()).layout(Layout::Mono));
            rig.event(event).pitch(Cents(cents)).post().unwrap();
            rig.render((211_000.0 / (cents / 1200.0).exp2()) as usize)
        });
        assert!(peak(&looped) > 0.49 && looped == joined, "{quality} at {cents} cents");
    }
}

#[test]
fn each_pass_of_a_loop_is_reported_on_its_frame() {
    let mut rig = rig("events.hum = { play = 'a', loop = true }");
    let hum = rig.event("hum").at(Frame(5)).post().unwrap();
    rig.at(Frame(2500)).stop(hum).unwrap();
    rig.render(3000);
    let stopped = Happened::Finished(Some(Reason::Stopped));
    let expected =
        [(5, Happened::Started), (1005, Happened::Looped), (2005, Happened::Looped), (2500, stopped)];
    assert_eq!(story(&rig.happenings(), hum), expected);
}

#[test]
fn stops_pauses_and_volumes_start_on_their_frame_and_never_click() {
    let mut rig = rig(BANK);
    let drone = rig.post("drone").unwrap();
    rig.at(Frame(1001)).set_volume(drone, Decibels(-6.0), 0.0).unwrap();
    rig.at(Frame(2003)).pause(drone).unwrap();
    rig.at(Frame(3005)).resume(drone).unwrap();
    rig.at(Frame(4007)).set_volume(drone, Decibels(0.0), 0.0).unwrap();
    // Changes that interrupt one another.
    rig.at(Frame(4100)).pause(drone).unwrap();
    rig.at(Frame(4110)).resume(drone).unwrap();
    rig.at(Frame(6009)).stop(drone).unwrap();
    let samples = rig.render(7000);
    assert!(largest_step(&samples) < 0.005);
    let quiet = 0.5 * gain(-6.0);
    for (frame, before, after) in
        [(1001, 0.5, quiet), (2003, quiet, 0.0), (3005, 0.0, quiet), (6009, 0.5, 0.0)]
    {
        assert_close(&[samples[frame], samples[frame + RAMP]], &[before, after], 1e-6);
        assert_close(&[samples[frame + 1]], &[before + (after - before) / RAMP as f32], 1e-6);
    }
}

#[test]
fn a_paused_clip_resumes_where_it_stood() {
    let mut rig = rig(BANK);
    let play = rig.post("ramp").unwrap();
    rig.at(Frame(1001)).pause(play).unwrap();
    rig.at(Frame(5001)).resume(play).unwrap();
    assert_eq!(rig.render(7000)[6000..], support::ramp(3000)[2000..]);
}

#[test]
fn a_sound_has_its_final_gain_and_pan_on_its_first_frame() {
    let mut rig = Rig::stereo(BANK);
    rig.event("far").position([6.0, 0.0, 0.0]).volume(Decibels(-6.0)).at(Frame(50)).post().unwrap();
    let samples = rig.render(1000);
    // (1 / 6) × (11 − 6) / (11 − 1), all on the right.
    assert_close(&samples[98..102], &[0.0, 0.0, 0.0, 0.5 * gain(-6.0) / 12.0], 1e-6);
    assert_eq!(samples[100..102], samples[1998..]);
}

#[test]
fn a_start_in_mid_clip_is_ramped_to_the_exact_position() {
    let mut rig = rig(BANK);
    rig.event("ramp").age(0.5).post().unwrap();
    let samples = rig.render(1000);
    assert!(samples[0] == 0.0 && largest_step(&samples) < 0.005);
    assert_eq!(samples[RAMP..], support::ramp(25_000)[24_000 + RAMP..]);
}

#[test]
fn a_pitch_takes_effect_from_the_next_grid_point() {
    let mut rig = rig(&format!("quality = 'fast'\n{BANK}"));
    let play = rig.post("ramp").unwrap();
    rig.at(Frame(200)).set_pitch(play, Cents(1200.0)).unwrap();
    let samples = rig.render(1000);
    assert_eq!(samples[..257], support::ramp(257));
    // One cell glides from a step of 1 to 2, and covers 191.5 frames.
    assert_close(&[samples[384] * 65_536.0, samples[484] * 65_536.0], &[448.5, 648.5], 1e-2);
}

#[test]
fn after_a_flood_of_posts_the_overflow_is_reported_and_stop_all_empties_the_engine() {
    let capacities = Capacities::default();
    let mut rig = rig_with(BANK, capacities);
    let full =
        (0..10 * capacities.commands).filter(|_| matches!(rig.post("drone"), Err(Error::Full))).count();
    assert_eq!(full as u32, 9 * capacities.commands);
    assert!(peak(&rig.render(128)) > 0.0);
    (0..10 * capacities.commands).for_each(|_| drop(rig.post("drone")));
    rig.stop(Plays::All).unwrap();
    assert_eq!(peak(&rig.render(1000)[RAMP..]), 0.0);
    let status = rig.status();
    assert_eq!([status.plays, status.voices, status.virtual_plays, status.scheduled, status.nodes], [0; 5]);
    assert_eq!(status.overflowed_posts, 18 * u64::from(capacities.commands));
}

#[test]
fn a_stale_handle_touches_nothing() {
    let mut rig = rig(BANK);
    let old = rig.post("click").unwrap();
    rig.render(128);
    rig.post("half").unwrap();
    rig.stop(old).unwrap();
    rig.pause(old).unwrap();
    rig.set_volume(old, Decibels(-20.0), 0.0).unwrap();
    assert_eq!(rig.render(1000), [0.5; 1000]);
}

#[test]
#[should_panic = "the audio thread allocated"]
fn the_allocation_guard_fires() {
    struct Hoarder;
    impl cuewire::BusEffect for Hoarder {
        fn process(&mut self, channels: &mut [&mut [f32]]) {
            std::hint::black_box(channels[0].to_vec());
        }
    }
    let bank = support::bank(
        "events.half.play = 'half'\nbuses.master.effects = [{ type = 'custom', name = 'hoard' }]",
    );
    let mut rig = Rig::new(Engine::builder(bank).effect("hoard", |_| Hoarder));
    rig.post("half").unwrap();
    rig.render(128);
}
