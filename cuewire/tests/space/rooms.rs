//! Rooms, portals, reverb sends and ambiences.

use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;

use cuewire::{Capacities, Decibels, Engine, Error, Portal, Pose, Room};

use crate::rig::*;

const MORE: &str = "
buses = { wet = {}, other = {} }
events.left_air = { play = 'only_0_of_2', loop = true }
events.right_air = { play = 'only_1_of_2', loop = true }
";

/// A cube of 10 m, this many rooms along +x.
fn cube(place: f32) -> Room<'static> {
    Room::cuboid([10.0 * place, 0.0, 0.0], [10.0; 3])
}

/// Rooms a, b and c in a row, with a door at x = 5 and an arch at x = 15.
fn house() -> Rig {
    let rig = Rig::new(MORE);
    for (name, place) in [("a", 0.0), ("b", 1.0), ("c", 2.0)] {
        rig.engine.set_room(name, cube(place)).unwrap();
    }
    rig.engine.set_portal("door", Portal::between("a", "b", [5.0, 0.0, 0.0])).unwrap();
    rig.engine.set_portal("arch", Portal::between("c", "b", [15.0, 0.0, 0.0])).unwrap();
    rig
}

#[test]
fn a_sound_next_door_comes_from_the_doorway_over_the_whole_path_from_its_first_frame() {
    let mut rig = house();
    // Facing the wall between the rooms, the sound is dead ahead, and the door is 53° to the right.
    rig.engine.set_listener(Pose::at([2.0, 0.0, -4.0]).forward([1.0, 0.0, 0.0])).unwrap();
    rig.engine.event("steady").position([8.0, 0.0, -4.0]).post().unwrap();
    let gains = rig.render(0.004).gains_at(100);
    assert_near(total(&gains), inverse(5.0 + 5.0), 1e-4);
    assert!(gains[1] > 8.0 * gains[0], "{gains:?}");
}

#[test]
fn each_door_on_the_way_takes_its_share_and_muffles() {
    let mut rig = house();
    rig.play("steady", [18.0, 0.0, 0.0]);
    for (door, arch, loss) in [(1.0, 1.0, 0.0), (0.5, 1.0, -12.0), (0.0, 1.0, -24.0), (0.75, 0.5, -18.0)] {
        rig.engine.set_openness("door", door).unwrap();
        rig.engine.set_openness("arch", arch).unwrap();
        assert_near(decibels(rig.gain() / inverse(18.0)), loss, 0.01);
    }
    let mut rig = house();
    rig.engine.set_openness("door", 0.0).unwrap();
    rig.play("tone", [6.0, 0.0, 0.0]);
    let loss = decibels(rig.render(0.1).between(0.05, 0.1).tone_gain() / inverse(6.0));
    assert_near(loss, -24.0 + decibels(low_pass(1000.0, 500.0)), 0.1);
}

#[test]
fn sound_takes_the_way_of_least_loss() {
    let mut rig = house();
    // A way round by the outdoors: 5 m to a window, 10 m along the wall, and 5 m in again.
    rig.engine.set_portal("near", Portal::to_outdoors("a", [0.0, 0.0, -5.0])).unwrap();
    rig.engine.set_portal("far", Portal::to_outdoors("b", [10.0, 0.0, -5.0])).unwrap();
    rig.play("steady", [10.0, 0.0, 0.0]);
    assert_near(rig.gain(), inverse(10.0), 1e-5);
    rig.engine.set_openness("door", 0.0).unwrap();
    let gains = rig.gains();
    assert_near(total(&gains), inverse(20.0), 1e-5);
    assert_near(gains[0], gains[1], 0.02 * gains[1]);
    rig.engine.remove_portal("near").unwrap();
    assert_near(decibels(rig.gain() / inverse(10.0)), -24.0, 0.01);
    rig.engine.remove_portal("door").unwrap();
    assert_near(decibels(rig.gain() / inverse(10.0)), -40.0, 0.01);
    ["a", "b"].into_iter().for_each(|room| rig.engine.remove_room(room).unwrap());
    assert_near(rig.gain(), inverse(10.0), 1e-5);
}

#[test]
fn walking_through_a_door_makes_no_jump() {
    for (openness, listener_walks, off_centre) in
        [(1.0, true, 0.0), (1.0, false, 0.4), (0.5, true, 0.4), (0.0, true, 0.0), (0.0, false, 0.0)]
    {
        let mut rig = house();
        rig.engine.set_openness("door", openness).unwrap();
        let (still, start) = ([3.0, 0.0, -2.0], [3.0, 0.0, off_centre]);
        rig.engine.set_listener(if listener_walks { start } else { still }).unwrap();
        let emitter = rig.play("steady", if listener_walks { still } else { start });
        let audio = rig.game(3.0, 60, |engine, time| {
            let place = [3.0 + 4.0 * (time / 3.0 * std::f32::consts::PI).sin(), 0.0, off_centre];
            if listener_walks { engine.set_listener(place) } else { engine.set_emitter(emitter, place) }
                .unwrap();
        });
        // The sound is at a gain of about 0.35 in the doorway. No 10 ms may change it by a tenth of that.
        let gains: Vec<_> = (1..300).map(|step| audio.gains_at(step * 480)).collect();
        let change = |pair: &[Vec<f32>]| (pair[0][0] - pair[1][0]).hypot(pair[0][1] - pair[1][1]);
        let worst = gains.windows(2).map(change).fold(0.0, f32::max);
        assert!(worst < 0.035, "{worst} at an openness of {openness}");
        assert!(total(&gains[150]) < 0.5 * total(&gains[0]));
    }
}

#[test]
fn what_the_listener_carries_through_a_closed_door_is_unchanged() {
    let mut rig = house();
    rig.engine.set_openness("door", 0.0).unwrap();
    rig.engine.set_listener([4.0, 0.0, 0.0]).unwrap();
    let lantern = rig.play("steady", [4.0, 0.0, -0.5]);
    let audio = rig.game(1.0, 60, |engine, time| {
        engine.set_listener([4.0 + 2.0 * time, 0.0, 0.0]).unwrap();
        engine.set_emitter(lantern, [4.0 + 2.0 * time, 0.0, -0.5]).unwrap();
    });
    (0..audio.frames()).step_by(64).for_each(|frame| assert_near(total(&audio.gains_at(frame)), 1.0, 1e-4));
}

#[test]
fn the_smallest_room_counts_whether_a_sphere_or_a_turned_box() {
    let mut rig = Rig::new(MORE);
    let open = |room: Room<'static>| room.walls(Decibels(0.0), 20_000.0);
    let corridor = Room::cuboid(Pose::at([0.0; 3]).forward([1.0, 0.0, -1.0]), [0.4, 1.0, 2.0]);
    rig.engine.set_room("corridor", open(corridor).reverb("wet", Decibels(0.0))).unwrap();
    rig.engine.set_room("dome", open(Room::sphere([0.0; 3], 0.9)).reverb("wet", Decibels(-20.0))).unwrap();
    let emitter = rig.play("steady", [0.0; 3]);
    assert_near(total(&rig.gains_from(emitter, [0.5, 0.0, -0.5])), 2.0, 1e-4);
    assert_near(total(&rig.gains_from(emitter, [0.5, 0.0, 0.5])), 1.1, 1e-4);
}

#[test]
fn the_reverb_send_crossfades_as_the_listener_moves() {
    let mut rig =
        Rig::new(&format!("{MORE}\nevents.e = {{ play = 'steady', loop = true, range = [30, 40] }}"));
    for (name, place, bus, level) in [("a", 0.0, "wet", 0.0), ("b", 1.0, "other", -6.0206)] {
        rig.engine
            .set_room(name, cube(place).walls(Decibels(0.0), 20_000.0).reverb(bus, Decibels(level)))
            .unwrap();
    }
    rig.engine.set_listener([4.0, 0.0, 0.0]).unwrap();
    rig.play("e", [5.0, 0.0, -20.0]);
    assert_near(rig.gain(), 2.0, 1e-4);
    let audio = rig.game(1.0, 60, |engine, time| engine.set_listener([4.0 + 2.0 * time, 0.0, 0.0]).unwrap());
    assert!(audio.steps().peak() < 1e-4, "{}", audio.steps().peak());
    assert_near(rig.gain(), 1.5, 1e-4);
}

#[test]
fn ambiences_cross_at_equal_power_through_an_open_door() {
    let mut rig = house();
    rig.engine.set_room("a", cube(0.0).ambience("left_air")).unwrap();
    rig.engine.set_room("b", cube(1.0).ambience("right_air")).unwrap();
    assert_gains(&rig.gains(), &[1.0, 0.0]);
    let walk = rig.game(2.0, 60, |engine, time| engine.set_listener([2.5 * time, 0.0, 0.0]).unwrap());
    assert!(walk.steps().peak() < 1e-4, "{}", walk.steps().peak());
    (0..walk.frames()).step_by(480).for_each(|frame| assert_near(total(&walk.gains_at(frame)), 1.0, 0.02));
    rig.engine.set_listener([5.0, 0.0, 0.0]).unwrap();
    rig.gains().into_iter().for_each(|gain| assert_near(gain, HALF_POWER, 0.006));
    rig.engine.set_listener([10.0, 0.0, 0.0]).unwrap();
    assert_gains(&rig.gains(), &[0.0, 1.0]);
    rig.engine.remove_room("b").unwrap();
    assert_gains(&rig.gains(), &[0.0, 0.0]);
    assert_eq!(rig.engine.status().plays, 0);
}

#[test]
fn the_room_at_the_origin_is_not_heard_by_a_listener_placed_elsewhere() {
    let mut rig = Rig::new(MORE);
    rig.engine.set_room("a", cube(0.0).ambience("left_air")).unwrap();
    rig.engine.set_listener([30.0, 0.0, 0.0]).unwrap();
    assert_eq!(rig.render(0.7).peak(), 0.0);
}

#[test]
fn paths_have_a_frame_so_a_scheduled_walk_does_not_depend_on_the_block_size() {
    let walk = |hz| {
        let mut rig = house();
        rig.play("tone", [18.0, 0.0, 2.0]);
        for step in 0..50_u16 {
            let then = rig.engine.at(cuewire::Frame(u64::from(step) * 901));
            then.set_listener([0.4 * f32::from(step), 0.0, 0.0]).unwrap();
            then.set_openness("arch", f32::from(step) / 50.0).unwrap();
        }
        rig.game(1.0, hz, |_, _| {})
    };
    let whole = walk(1);
    assert!(whole.peak() > 0.1 && whole.samples == walk(1600).samples);
}

#[test]
fn a_frame_of_moves_allocates_nothing_on_the_game_thread() {
    let mut rig = house();
    rig.engine.set_room("b", cube(1.0).ambience("right_air")).unwrap();
    let emitter = rig.play("steady", [18.0, 0.0, 0.0]);
    let audio = rig.game(1.0, 30, |engine, time| {
        assert_no_alloc::assert_no_alloc(|| {
            engine.set_listener([20.0 * time, 0.0, 0.0]).unwrap();
            engine.set_emitters([(emitter, Pose::at([18.0, 0.0, time]))]).unwrap();
            engine.set_openness("door", time).unwrap();
            engine.rays(4).for_each(|emitter| engine.set_occlusion(emitter, time).unwrap());
        });
    });
    assert!(audio.peak() > 0.1);
    assert_eq!(assert_no_alloc::violation_count(), 0);
}

#[test]
fn mistakes_are_named() {
    let engine = house().engine;
    let message = |outcome: Result<(), Error>| outcome.unwrap_err().to_string();
    assert!(message(engine.set_openness("dor", 1.0)).contains("did you mean `door`"));
    assert!(message(engine.set_openness("door", f32::NAN)).contains("openness"));
    assert!(message(engine.set_portal("x", Portal::between("a", "a", [0.0; 3]))).contains("`a` twice"));
    assert!(
        message(engine.set_portal("x", Portal::to_outdoors("attic", [0.0; 3]))).contains("no room `attic`")
    );
    assert!(message(engine.set_room("x", Room::sphere([0.0; 3], 0.0))).contains("radius"));
    assert!(
        message(engine.set_room("x", cube(0.0).reverb("wett", Decibels(0.0)))).contains("did you mean `wet`")
    );
    engine.remove_room("b").unwrap();
    assert!(message(engine.set_openness("arch", 1.0)).contains("no portal `arch`"));

    let mut capacities = Capacities::default();
    capacities.rooms = 1;
    let engine = Engine::builder(bank("")).capacities(capacities).inert().unwrap();
    engine.set_room("a", cube(0.0)).unwrap();
    assert!(message(engine.set_room("b", cube(1.0))).contains("Capacities::rooms"));
    engine.remove_room("a").unwrap();
    engine.set_room("b", cube(1.0)).unwrap();
}
