//! Smoothing, teleports and Doppler.

use std::f32::consts::TAU;

use cuewire::{Cents, Doppler, Pose};

use crate::rig::*;

/// The note of a 1 kHz tone that stands ahead, with both speeds taken straight ahead.
fn note(listener_speed: f32, emitter_speed: f32, doppler: Doppler) -> f32 {
    let mut rig = Rig::new("");
    rig.engine.set_doppler(doppler).unwrap();
    rig.engine.set_listener(Pose::at([0.0; 3]).velocity([0.0, 0.0, -listener_speed])).unwrap();
    rig.play("tone", Pose::at([0.0, 0.0, -10.0]).velocity([0.0, 0.0, -emitter_speed]));
    rig.render(0.25).between(0.01, 0.25).hz()
}

#[test]
fn doppler_takes_both_velocities() {
    for (listener, emitter, hz) in
        [(34.3, 34.3, 1000.0), (34.3, 0.0, 1100.0), (0.0, -34.3, 1111.11), (0.0, 34.3, 909.09)]
    {
        assert_near(note(listener, emitter, Doppler::default()), hz, 0.02);
    }
}

#[test]
fn at_and_past_the_speed_of_sound_the_shift_stays_at_its_limit() {
    for (listener, emitter, hz) in [
        (0.0, -343.0, 2000.0),
        (0.0, -3e38, 2000.0),
        (-343.0, 0.0, 500.0),
        (-900.0, 0.0, 500.0),
        (-900.0, -900.0, 1000.0),
    ] {
        assert_near(note(listener, emitter, Doppler::default()), hz, 0.05);
    }
}

#[test]
fn doppler_is_scaled_and_limited_as_the_game_says() {
    let changed = |change: fn(&mut Doppler)| {
        let mut doppler = Doppler::default();
        change(&mut doppler);
        note(34.3, 0.0, doppler)
    };
    assert_near(changed(|doppler| doppler.scale = 0.0), 1000.0, 0.02);
    assert_near(changed(|doppler| doppler.scale = 2.0), 1200.0, 0.02);
    assert_near(changed(|doppler| doppler.speed_of_sound = 686.0), 1050.0, 0.02);
    assert_near(changed(|doppler| doppler.limit = Cents(100.0)), 1059.46, 0.02);
}

/// The loudest component 12 Hz or more from a 1 kHz tone, against the tone. Turning once a second spreads the
/// tone itself over a few hertz; the steps of updates at 30 Hz, and of cells at 375 Hz, lie further out.
fn worst_sideband_db(audio: &Audio) -> f32 {
    let audio = audio.between(1.0, 3.0).channel(0);
    let offsets = (12..=65).chain(88..=92).chain(373..=377).flat_map(|hz| [f64::from(hz), -f64::from(hz)]);
    let worst = offsets.map(|offset| audio.amplitude_at(1000.0 + offset)).fold(0.0, f32::max);
    decibels(worst / audio.amplitude_at(1000.0))
}

#[test]
fn a_circling_sine_updated_at_30_hz_has_no_zipper() {
    let circle = |teleport: bool| {
        let mut rig = Rig::new("");
        let emitter = rig.play("tone", [0.0, 0.0, -3.0]);
        worst_sideband_db(&rig.game(3.0, 30, |engine, time| {
            let pose = Pose::at([3.0 * (TAU * time).sin(), 0.0, -3.0 * (TAU * time).cos()]);
            engine.set_emitters([(emitter, if teleport { pose.teleport() } else { pose })]).unwrap();
        }))
    };
    let (smoothed, stepped) = (circle(false), circle(true));
    println!("sidebands: {smoothed:.1} dB smoothed, {stepped:.1} dB in steps");
    assert!(smoothed < -60.0 && stepped > -45.0);
}

#[test]
fn nor_has_a_listener_that_turns() {
    let mut rig = Rig::new("");
    rig.play("tone", [0.0, 0.0, -3.0]);
    let worst = worst_sideband_db(&rig.game(3.0, 30, |engine, time| {
        engine
            .set_listener(Pose::at([0.0; 3]).forward([(TAU * time).sin(), 0.0, -(TAU * time).cos()]))
            .unwrap();
    }));
    println!("sidebands: {worst:.1} dB");
    assert!(worst < -60.0);
}

#[test]
fn a_teleport_makes_no_sweep_and_a_move_does() {
    let across = |pose: Pose| {
        let mut rig = Rig::new("");
        let emitter = rig.play("steady", [-20.0, 0.0, -1.0]);
        rig.render(0.5);
        rig.engine.set_emitter(emitter, pose).unwrap();
        rig.render(0.2).peak() / LEVEL
    };
    assert!(across(Pose::at([20.0, 0.0, -1.0]).teleport()) <= inverse(20.0));
    assert!(across(Pose::at([20.0, 0.0, -1.0])) > 5.0 * inverse(20.0));
}

#[test]
fn far_from_the_origin_a_move_still_arrives() {
    let mut rig = Rig::new("");
    rig.engine.set_listener([100_000.0, 0.0, 0.0]).unwrap();
    let emitter = rig.play("steady", [100_010.0, 0.0, 0.0]);
    rig.render(0.1);
    rig.engine.set_emitter(emitter, [100_002.0, 0.0, 0.0]).unwrap();
    assert_gains(&rig.gains(), &[0.0, inverse(2.0)]);
}

#[test]
fn one_bad_pose_does_not_hold_back_a_batch() {
    let mut rig = Rig::new("");
    let [left, right] = [-1.0, 1.0].map(|x| rig.play("steady", [x, 0.0, 0.0]));
    let moves = [(left, Pose::at([f32::NAN; 3])), (right, Pose::at([4.0, 0.0, 0.0]))];
    assert!(rig.engine.set_emitters(moves).is_err());
    assert_gains(&rig.gains(), &[1.0, inverse(4.0)]);
}

#[test]
fn destroying_an_emitter_stops_pauses_or_leaves_its_sounds() {
    for (rule, after, resumed) in [("stop", 0.0, 0.0), ("pause", 0.0, 1.0), ("leave", 1.0, 1.0)] {
        let mut rig = Rig::new(&format!(
            "events.e = {{ play = 'steady', loop = true, range = [1, 40], on_destroy = '{rule}' }}"
        ));
        let emitter = rig.engine.new_emitter();
        rig.engine.set_emitter(emitter, [4.0, 0.0, 0.0]).unwrap();
        let play = rig.engine.event("e").emitter(emitter).post().unwrap();
        rig.render(0.1);
        rig.engine.destroy_emitter(emitter).unwrap();
        rig.engine.set_emitter(emitter, [-1.0, 0.0, 0.0]).unwrap();
        assert_gains(&rig.gains(), &[0.0, after * inverse(4.0)]);
        rig.engine.resume(play).unwrap();
        assert_gains(&rig.gains(), &[0.0, resumed * inverse(4.0)]);
    }
}
