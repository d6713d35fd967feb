//! Split screen, and cameras apart from their characters.

use cuewire::Listener;

use crate::rig::*;

#[test]
fn a_sound_is_heard_once_as_the_best_placed_listener_hears_it() {
    let mut rig = Rig::new("");
    rig.engine.set_listener(Listener::new([100.0, 0.0, 0.0]).index(1)).unwrap();
    let emitter = rig.play("steady", [3.0, 0.0, 0.0]);
    assert_gains(&rig.gains(), &[0.0, inverse(3.0)]);
    assert_gains(&rig.gains_from(emitter, [96.0, 0.0, 0.0]), &[inverse(4.0), 0.0]);
    rig.engine.set_listener([92.0, 0.0, 0.0]).unwrap();
    assert_near(rig.gain(), inverse(4.0), 1e-5);
    assert_eq!(rig.engine.status().voices, 1);
}

#[test]
fn passing_from_one_listener_to_the_other_makes_no_jump() {
    let mut rig = Rig::new("");
    rig.engine.set_listener(Listener::new([6.0, 0.0, 0.0]).index(3)).unwrap();
    let emitter = rig.play("steady", [1.0, 0.0, 0.0]);
    let audio =
        rig.game(2.0, 60, |engine, time| engine.set_emitter(emitter, [1.0 + 2.0 * time, 0.0, 0.0]).unwrap());
    // A flip within one cell would step by 0.5 × 0.32 / 128, over 1e-3.
    assert!(audio.steps().peak() < 1e-4);
    assert!(audio.gains_at(0)[1] > 0.9 && audio.gains_at(audio.frames() - 1)[0] > 0.8);
}

#[test]
fn with_no_listener_nothing_in_3d_is_heard() {
    let mut rig = Rig::new("");
    rig.play("steady", [1.0, 0.0, 0.0]);
    rig.engine.remove_listener(0).unwrap();
    assert_gains(&rig.gains(), &[0.0, 0.0]);
    rig.engine.set_listener(Listener::new([2.0, 0.0, 0.0]).index(2)).unwrap();
    assert_gains(&rig.gains(), &[1.0, 0.0]);
    assert!(rig.engine.set_listener(Listener::new([0.0; 3]).index(4)).is_err());
}

#[test]
fn distance_is_from_the_character_while_panning_follows_the_camera() {
    let mut rig = Rig::new("");
    rig.engine.set_listener(Listener::new([20.0, 0.0, 0.0]).distance_from([0.0; 3])).unwrap();
    rig.play("steady", [2.0, 0.0, 0.0]);
    assert_gains(&rig.gains(), &[inverse(2.0), 0.0]);
}
