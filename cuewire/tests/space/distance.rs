//! Direction, attenuation, cones and coordinates.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;

use cuewire::{Axes, Capacities, Engine, Error, Pose};

use crate::rig::*;

#[test]
fn a_sound_on_the_listener_or_overhead_is_finite_and_centred() {
    for (position, gain) in [
        ([0.0; 3], 1.0),
        ([1e-30, 0.0, 0.0], 1.0),
        ([0.0, 4.0, 0.0], inverse(4.0)),
        ([3e38, -3e38, 0.0], 0.0),
    ] {
        let mut rig = Rig::new("");
        rig.play("steady", Pose::at(position).velocity([5.0, 0.0, 0.0]));
        assert_gains(&rig.gains(), &[gain * HALF_POWER; 2]);
    }
}

#[test]
fn an_impossible_pose_is_refused_and_changes_nothing() {
    let mut rig = Rig::new("");
    let emitter = rig.play("steady", [1.0, 0.0, 0.0]);
    let here = Pose::at([-9.0, 0.0, 0.0]);
    for (pose, key) in [
        (here.forward([0.0; 3]), "forward"),
        (here.facing([0.0, 0.0, 1.0], [0.0; 3]), "up"),
        (here.facing([0.0, 2.0, 0.0], [0.0, -1.0, 0.0]), "up"),
        (here.facing([f32::NAN, 0.0, 1.0], [0.0, 1.0, 0.0]), "forward"),
        (here.rotation([0.0; 4]), "rotation"),
        (here.rotation([f32::INFINITY, 0.0, 0.0, 1.0]), "rotation"),
        (here.velocity([f32::INFINITY; 3]), "velocity"),
        (Pose::at([f32::NAN; 3]), "position"),
    ] {
        for outcome in [rig.engine.set_listener(pose), rig.engine.set_emitter(emitter, pose)] {
            assert!(
                matches!(outcome, Err(Error::Invalid { what, .. }) if what == key),
                "{pose:?}: {outcome:?}"
            );
        }
    }
    assert_gains(&rig.gains(), &[0.0, 1.0]);
}

#[test]
fn the_near_ear_is_louder_turning_mirrors_it_and_distance_never_raises_it() {
    for [x, z] in [[1.0, 0.0], [0.6, -0.8], [0.28, 0.96]] {
        let (mut ahead, mut turned) = (Rig::new(""), Rig::new(""));
        turned.engine.set_listener(Pose::at([0.0; 3]).forward([0.0, 0.0, 1.0])).unwrap();
        let emitters = [&ahead, &turned].map(|rig| rig.play("steady", [0.0; 3]));
        let mut before = vec![1.0, 1.0];
        for distance in (0..37).map(|step| 0.05 * 1.2_f32.powi(step)) {
            let position = [x * distance, 0.0, z * distance];
            let gains = ahead.gains_from(emitters[0], position);
            assert!(gains[1] > gains[0], "{gains:?} at {distance} m");
            assert!(
                gains.iter().zip(&before).all(|(now, before)| *now <= before + 1e-6),
                "{gains:?} after {before:?}"
            );
            assert_near(total(&gains), inverse(distance), 1e-5);
            assert_gains(&turned.gains_from(emitters[1], position), &[gains[1], gains[0]]);
            before = gains;
        }
    }
}

#[test]
fn every_curve_has_its_shape_and_reaches_silence() {
    let exponential = |share: f32| (1024.0_f32.powf(-share) - 1.0 / 1024.0) / (1.0 - 1.0 / 1024.0);
    for (curve, at_7_and_12) in [
        ("'inverse'", [2.0 / 7.0 * 0.75, 2.0 / 12.0 * 0.5]),
        ("'linear'", [0.75, 0.5]),
        ("'exponential'", [exponential(0.25), exponential(0.5)]),
        ("[[2, 1], [12, 0.6], [22, 0.5]]", [0.8, 0.6]),
    ] {
        let mut rig = Rig::new(&format!(
            "events.e = {{ play = 'steady', loop = true, range = [2, 22], attenuation = {curve} }}"
        ));
        let emitter = rig.play("e", [0.0; 3]);
        let gains = [1.0, 7.0, 12.0, 22.0, 30.0].map(|x| total(&rig.gains_from(emitter, [x, 0.0, 0.0])));
        assert_gains(&gains, &[1.0, at_7_and_12[0], at_7_and_12[1], 0.0, 0.0]);
        assert!(total(&rig.gains_from(emitter, [21.99, 0.0, 0.0])) < 0.003, "{curve} ends with a step");
    }
}

#[test]
fn distance_closes_the_filter_evenly_in_octaves() {
    let event = "events.e = { play = 'high', loop = true, range = [2, 22], attenuation = 'linear', far_low_pass_hz = 1250 }";
    // Halfway, it has gone two of the four octaves down from 20 kHz.
    for (distance, gain) in [(2.0, 1.0), (12.0, 0.5 * low_pass(8000.0, 5000.0))] {
        let mut rig = Rig::new(event);
        rig.play("e", [0.0, 0.0, -distance]);
        assert_near(rig.render(0.2).between(0.1, 0.2).tone_gain(), gain, 1e-3);
    }
}

#[test]
fn spread_opens_a_point_out_at_the_same_power() {
    let mut rig =
        Rig::new("events.e = { play = 'steady', loop = true, range = [20, 40], spread = [[2, 1], [10, 0]] }");
    let emitter = rig.play("e", [0.0; 3]);
    assert_gains(&rig.gains_from(emitter, [2.0, 0.0, 0.0]), &[HALF_POWER; 2]);
    assert_gains(&rig.gains_from(emitter, [6.0, 0.0, 0.0]), &[0.1_f32.sqrt(), 0.9_f32.sqrt()]);
    assert_gains(&rig.gains_from(emitter, [10.0, 0.0, 0.0]), &[0.0, 1.0]);
}

#[test]
fn a_cone_falls_evenly_in_decibels_between_its_angles() {
    let cone = "cone = { inner_degrees = 60, outer_degrees = 180, outer_volume_db = -20 }";
    let mut rig =
        Rig::new(&format!("events.e = {{ play = 'steady', loop = true, range = [5, 40], {cone} }}"));
    let emitter = rig.play("e", [0.0; 3]);
    for (degrees, level) in [(0.0_f32, 0.0), (29.0, 0.0), (60.0, -10.0), (91.0, -20.0), (180.0, -20.0)] {
        let (sine, cosine) = degrees.to_radians().sin_cos();
        let gains = rig.gains_from(emitter, Pose::at([0.0, 0.0, -3.0]).forward([sine, 0.0, cosine]));
        assert_near(decibels(total(&gains)), level, 0.01);
    }
}

#[test]
fn a_slot_used_for_a_near_sound_starts_a_far_one_at_the_far_level() {
    let mut rig = Rig::from(Engine::builder(bank("")).capacities(Capacities::for_voices(1)));
    let near = rig.play("steady", [-0.5, 0.0, 0.0]);
    assert_gains(&rig.gains(), &[1.0, 0.0]);
    rig.engine.destroy_emitter(near).unwrap();
    assert_gains(&rig.gains(), &[0.0, 0.0]);
    rig.engine.set_emitter(near, [20.0, 0.0, 0.0]).unwrap();
    rig.engine.event("steady").emitter(near).post().unwrap();
    let audio = rig.render(0.05);
    (0..audio.frames()).for_each(|frame| assert_gains(&audio.gains_at(frame), &[0.0, inverse(20.0)]));
}

#[test]
fn every_convention_and_scale_describes_the_same_world() {
    type Convert = fn([f32; 3]) -> [f32; 3];
    let half = HALF_POWER;
    // From right, up and ahead to the game's axes, and the game's quaternion for a quarter turn to the right.
    let conventions: [(Axes, Convert, [f32; 4]); 4] = [
        (Axes::RightHandedYUp, |[r, u, a]| [r, u, -a], [0.0, -half, 0.0, half]),
        (Axes::LeftHandedYUp, |[r, u, a]| [r, u, a], [0.0, half, 0.0, half]),
        (Axes::RightHandedZUp, |[r, u, a]| [r, a, u], [0.0, 0.0, -half, half]),
        (Axes::LeftHandedZUp, |[r, u, a]| [a, r, u], [0.0, 0.0, half, half]),
    ];
    for (axes, convert, quarter_turn) in conventions {
        let mut rig = Rig::new("");
        rig.engine.set_coordinates(axes, 100.0).unwrap();
        let play = rig.engine.event("steady").position(convert([500.0, 0.0, 0.0])).post().unwrap();
        assert_gains(&rig.gains(), &[0.0, inverse(5.0)]);
        rig.engine.set_position(play, convert([0.0, 0.0, 400.0])).unwrap();
        let origin = Pose::at([0.0; 3]);
        for turned in
            [origin.rotation(quarter_turn), origin.facing(convert([1.0, 0.0, 0.0]), convert([0.0, 1.0, 0.0]))]
        {
            rig.engine.set_listener(turned).unwrap();
            assert_gains(&rig.gains(), &[inverse(4.0), 0.0]);
        }
    }
}
