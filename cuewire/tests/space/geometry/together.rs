//! Meshes with rooms, the game's own values, sessions, rollback and recordings.

use cuewire::{Decibels, Engine, Frame, Listener, Portal, Room};

use super::{Model, loss};
use crate::rig::*;

fn walled(more: &str) -> Rig {
    let rig = Rig::new(more);
    Model::default().wall(-2.0).put(&rig.engine, "wall", -20.0);
    rig
}

#[test]
fn the_games_own_value_wins_and_the_listener_who_hears_best_counts() {
    let mut rig = walled("");
    let emitter = rig.play("steady", [0.0, 0.0, -4.0]);
    assert_near(loss(&mut rig, 4.0), -20.0, 0.01);
    rig.engine.set_listener(Listener::new([0.0, 0.0, -12.0]).index(1)).unwrap();
    assert_near(loss(&mut rig, 4.0), decibels(0.5), 0.01);
    rig.engine.remove_listener(1).unwrap();
    rig.engine.set_occlusion(emitter, 0.5).unwrap();
    assert_near(loss(&mut rig, 4.0), -9.0, 0.01);
    rig.game(1.0, 50, |engine, time| engine.set_listener([0.0, 0.0, 1.0 - time]).unwrap());
    rig.engine.set_listener([0.0; 3]).unwrap();
    assert_near(loss(&mut rig, 4.0), -9.0, 0.01);
}

#[test]
fn the_games_value_just_after_a_post_counts_alone_from_the_start() {
    let mut rig = walled("");
    let emitter = rig.play("steady", [0.0, 0.0, -4.0]);
    rig.engine.set_occlusion(emitter, 0.0).unwrap();
    assert_near(rig.render(0.01).peak() * 2_f32.sqrt() / LEVEL, inverse(4.0), 1e-3);
}

#[test]
fn a_listener_who_leaps_into_range_does_not_hear_through_a_wall() {
    for (z, expected) in [(0.0, -20.0), (-8.0, 0.0)] {
        let mut rig = walled("");
        rig.engine.set_listener([0.0, 0.0, -500.0]).unwrap();
        rig.play("steady", [0.0, 0.0, -4.0]);
        rig.render(0.2);
        rig.engine.set_listener(cuewire::Pose::at([0.0, 0.0, z]).teleport()).unwrap();
        let side = rig.render(0.25).peak() * 2_f32.sqrt();
        assert_near(decibels(side / LEVEL / inverse(4.0)), expected, 0.1);
    }
}

#[test]
fn a_rooms_wall_and_a_mesh_count_once_and_a_portal_lets_sound_in() {
    let mut rig = walled("");
    rig.play("steady", [0.0, 0.0, -4.0]);
    for (walls, expected) in [(-30.0, -30.0), (-10.0, -20.0)] {
        rig.engine
            .set_room("cell", Room::cuboid([0.0, 0.0, -4.0], [4.0; 3]).walls(Decibels(walls), 20_000.0))
            .unwrap();
        assert_near(loss(&mut rig, 4.0), expected, 0.01);
    }
    rig.engine.set_portal("door", Portal::to_outdoors("cell", [0.0, 0.0, -2.0])).unwrap();
    assert_near(loss(&mut rig, 4.0), 0.0, 0.01);
}

#[test]
fn a_post_that_waits_or_is_made_by_an_action_or_a_rollback_is_right_at_once() {
    let first = |mut rig: Rig| {
        let audio = rig.render(0.6);
        assert_near(decibels(audio.peak() * 2_f32.sqrt() / LEVEL / inverse(4.0)), -20.0, 0.01);
    };
    let rig = walled("events.throw.actions = [{ post = 'steady', delay = 0.1 }]");
    rig.play("throw", [0.0, 0.0, -4.0]);
    first(rig);

    let rig = walled("");
    let river = rig.engine.new_emitter();
    rig.engine
        .set_positions(river, &[[0.0, 0.0, -90.0], [0.0, 0.0, -4.0]], cuewire::Combine::Sources)
        .unwrap();
    rig.engine.event("steady").emitter(river).post().unwrap();
    first(rig);

    let mut rig = Rig::new("");
    rig.engine.at(Frame(9600)).event("steady").position([0.0, 0.0, -4.0]).post().unwrap();
    rig.render(0.05);
    Model::default().wall(-2.0).put(&rig.engine, "wall", -20.0);
    first(rig);

    let mut rig = walled("");
    for tick in 1..=4 {
        rig.engine.tick(tick).unwrap();
        rig.render(0.02);
    }
    rig.engine.roll_back(3).unwrap();
    rig.engine.tick(3).unwrap().event("steady").position([0.0, 0.0, -4.0]).post().unwrap();
    rig.engine.tick(4).unwrap();
    rig.engine.end_rollback().unwrap();
    first(rig);
}

#[test]
#[cfg(feature = "net")]
fn anothers_sound_and_a_joiners_loop_are_right_at_once() {
    let wall = "vertices = [[-99, -99, -2], [99, -99, -2], [0, 99, -2]], triangles = [[0, 1, 2]], transmission_db = -20";
    let text = format!(
        "bank = 'b'\nseconds = 3\nchannels = 1
        peers = [{{ name = 'ana' }}, {{ name = 'bo', link = 'wan' }}, {{ name = 'cy', join = 1.5 }}]
        cues = [
            {{ by = 'bo', mesh = 'wall', {wall} }}, {{ by = 'cy', mesh = 'wall', {wall} }},
            {{ at = 1, by = 'server', emitter = 7, position = [0, 0, -4] }},
            {{ at = 1.2, by = 'server', post = 'steady', emitter = 7, lasting = true }},
        ]"
    );
    let outcome = cuewire::Scene::from_toml("scene.toml", &text, bank("")).unwrap().simulate().unwrap();
    for (peer, expected) in [("ana", 0.0), ("bo", -20.0), ("cy", -20.0)] {
        let peak = Audio { samples: outcome.samples(peer).unwrap().to_vec(), channels: 1 }.peak();
        // A filter overshoots a step, as does the resampler.
        assert_near(decibels(peak / LEVEL / inverse(4.0)), expected, 1.0);
    }
}

#[test]
fn a_render_repeats_and_a_recording_replays_without_the_meshes() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bank) = (folder.path().join("take.cwr"), bank(""));
    let [first, second] = [(); 2].map(|()| {
        let mut rig = Rig::from(Engine::builder(bank.clone()).record(&path));
        Model::default().cuboid([-9.0, -9.0, -3.0], [1.0, 9.0, -2.0]).put(&rig.engine, "wall", -20.0);
        let emitter = rig.play("tone", [4.0, 0.0, -5.0]);
        rig.game(1.0, 50, |engine, time| engine.set_emitter(emitter, [4.0 - 8.0 * time, 0.0, -5.0]).unwrap())
    });
    assert!(first.samples == second.samples && first.between(0.9, 1.0).tone_gain() < 0.5 * inverse(6.0));
    let (mut replay, mut again) =
        (Engine::builder(bank).replay(&path).unwrap(), vec![0.0; first.samples.len()]);
    replay.render(&mut again).unwrap();
    assert!(again == first.samples);
    replay.set_listener([0.0; 3]).unwrap();
    replay.seek(0.9).unwrap();
    replay.render(&mut again[..9600]).unwrap();
    assert!(Audio { samples: again[..9600].to_vec(), channels: 2 }.tone_gain() > 0.9 * inverse(6.3));
}
