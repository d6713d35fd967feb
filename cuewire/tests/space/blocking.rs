//! Occlusion, obstruction and the choice of rays.

use cuewire::{Decibels, Room};

use crate::rig::*;

#[test]
fn occlusion_lowers_and_filters_by_its_share() {
    for (amount, level, cutoff_hz) in [(1.0, -18.0, 600.0), (0.5, -9.0, (600.0_f32 * 20_000.0).sqrt())] {
        let mut rig = Rig::new("");
        let emitter = rig.play("tone", [1.0, 0.0, 0.0]);
        rig.engine.set_occlusion(emitter, amount).unwrap();
        let heard = decibels(rig.render(0.05).between(0.02, 0.05).tone_gain());
        assert_near(heard, level + decibels(low_pass(1000.0, cutoff_hz)), 0.02);
    }
}

#[test]
fn a_change_of_occlusion_is_smoothed_and_ends_exactly() {
    let mut rig = Rig::new("");
    rig.engine.set_full_occlusion(Decibels(-40.0), 1000.0).unwrap();
    let emitter = rig.play("steady", [1.0, 0.0, 0.0]);
    rig.render(0.128);
    rig.engine.set_occlusion(emitter, 1.0).unwrap();
    let audio = rig.render(0.3);
    assert!(audio.steps().peak() < 5e-4);
    assert_near(decibels(audio.gains_at(RATE / 10)[1]), -20.0, 1.0);
    assert_near(rig.gain(), 0.01, 1e-5);
    rig.engine.set_occlusion(emitter, 0.0).unwrap();
    assert_eq!(rig.gains(), [0.0, 1.0]);
    assert!(rig.engine.set_occlusion(emitter, 1.5).is_err());
}

#[test]
fn obstruction_spares_the_reverb_send_and_occlusion_does_not() {
    let mut rig = Rig::new("buses.wet = {}");
    rig.engine.set_full_occlusion(Decibels(-20.0), 600.0).unwrap();
    rig.engine.set_full_obstruction(Decibels(-20.0), 600.0).unwrap();
    rig.engine.set_room("room", Room::sphere([0.0; 3], 5.0).reverb("wet", Decibels(-6.0206))).unwrap();
    let emitter = rig.play("steady", [1.0, 0.0, 0.0]);
    assert_near(rig.gain(), 1.0 + 0.5, 1e-4);
    rig.engine.set_obstruction(emitter, 1.0).unwrap();
    assert_near(rig.gain(), 0.1 + 0.5, 1e-4);
    rig.engine.set_obstruction(emitter, 0.0).unwrap();
    rig.engine.set_occlusion(emitter, 1.0).unwrap();
    assert_near(rig.gain(), 0.1 + 0.05, 1e-4);
}

#[test]
fn every_voice_has_a_filter() {
    let mut rig = Rig::new("");
    for _ in 0..256 {
        rig.engine.set_obstruction(rig.play("high", [1.0, 0.0, 0.0]), 1.0).unwrap();
    }
    let each = rig.render(0.04).between(0.02, 0.04).tone_gain() / 256.0;
    assert_near(decibels(each), -9.0 + decibels(low_pass(8000.0, 1500.0)), 0.02);
}

#[test]
fn rays_go_to_emitters_in_earshot_the_loud_ones_most_often() {
    let mut rig = Rig::new("events.flat = { play = 'steady', loop = true }");
    rig.engine.set_full_occlusion(Decibels(-96.0), 600.0).unwrap();
    let [near, far, walled_off, _beyond] = [1.0, 16.0, 4.0, 50.0].map(|x| rig.play("steady", [x, 0.0, 0.0]));
    rig.engine.event("tone").emitter(near).post().unwrap();
    rig.engine.set_occlusion(walled_off, 1.0).unwrap();
    rig.engine.set_emitter(rig.engine.new_emitter(), [1.0, 0.0, 0.0]).unwrap();
    rig.play("flat", [1.0, 0.0, 0.0]);
    rig.render(0.1);
    assert_eq!(rig.engine.rays(8).collect::<Vec<_>>(), [near, walled_off, far]);

    let turns: Vec<_> = (0..60).flat_map(|_| rig.engine.rays(1)).collect();
    let [near_rays, walled_rays, far_rays] =
        [near, walled_off, far].map(|one| turns.iter().filter(|&&turn| turn == one).count());
    assert!(near_rays > walled_rays && walled_rays > far_rays && far_rays > 0, "{turns:?}");

    let newcomer = rig.play("steady", [30.0, 0.0, 0.0]);
    rig.engine.stop(near).unwrap();
    rig.render(0.1);
    assert_eq!(rig.engine.rays(1).next(), Some(newcomer));
    assert!(rig.engine.rays(8).all(|emitter| emitter != near));
}
