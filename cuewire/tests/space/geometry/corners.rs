//! Sound round edges.

use cuewire::{Engine, Layout};

use super::{Model, loss};
use crate::rig::*;

/// Its edge stands at x = 0 and z = −4, and it goes on to the left.
fn half_wall() -> Model {
    Model::default().quad([[-99.0, -99.0, -4.0], [0.0, -99.0, -4.0], [0.0, 99.0, -4.0], [-99.0, 99.0, -4.0]])
}

#[test]
fn behind_a_corner_it_comes_from_the_corner_softer_and_duller_by_the_angle() {
    for degrees in [20.0_f32, 45.0, 80.0] {
        let (sine, cosine) = degrees.to_radians().sin_cos();
        let (source, distance) =
            ([-4.0 * sine, 0.0, -4.0 - 4.0 * cosine], 8.0 * (degrees / 2.0).to_radians().cos());
        let expected = -12.0 * degrees / 90.0 + decibels(distance / 8.0);
        let mut rigs = ["steady", "high"].map(|event| {
            let rig = Rig::new("");
            half_wall().put(&rig.engine, "wall", -60.0);
            rig.play(event, source);
            rig
        });
        let first = rigs[1].render(0.02).between(0.01, 0.02).tone_gain();
        assert_near(loss(&mut rigs[0], distance), expected, 0.2);
        let gains = rigs[0].gains();
        assert_near(decibels(gains[1] / gains[0]), 0.0, 0.2);
        let filter = decibels(low_pass(8000.0, 20_000.0 * (-3.3 * degrees / 90.0).exp2()));
        assert_near(decibels(first / inverse(distance)), expected + filter, 0.5);
    }
}

#[test]
fn a_walk_into_the_open_has_no_step_over_1_db_in_20_ms() {
    let doorway = Model::default()
        .cuboid([-99.0, -2.0, -4.3], [0.0, 9.0, -4.0])
        .cuboid([1.2, -2.0, -4.3], [99.0, 9.0, -4.0])
        .cuboid([0.0, 0.5, -4.3], [1.2, 9.0, -4.0])
        .cuboid([-99.0, -3.0, -99.0], [99.0, -2.0, 99.0]);
    let rim = |n: u8, y: f32| {
        [
            -2.0 + (f32::from(n % 32) / 32.0 * std::f32::consts::TAU).cos(),
            y,
            -4.0 + (f32::from(n % 32) / 32.0 * std::f32::consts::TAU).sin(),
        ]
    };
    let pillar = (0..32).fold(Model::default(), |it, n| {
        it.quad([rim(n, -30.0), rim(n + 1, -30.0), rim(n + 1, 30.0), rim(n, 30.0)])
    });
    for (model, event) in
        [(&half_wall(), "steady"), (&doorway, "steady"), (&doorway, "tone"), (&pillar, "steady")]
    {
        let mut rig = Rig::from(Engine::builder(bank("")).layout(Layout::Mono));
        model.put(&rig.engine, "level", -60.0);
        rig.engine.set_listener([-4.0, 0.0, -2.0]).unwrap();
        rig.play(event, [-1.0, 0.0, -8.0]);
        let audio =
            rig.game(3.0, 50, |engine, time| engine.set_listener([-4.0 + 1.8 * time, 0.0, -2.0]).unwrap());
        let levels = Vec::from_iter(
            (1..150).map(|n| decibels(audio.between(f64::from(n) / 50.0, f64::from(n + 1) / 50.0).rms())),
        );
        let step = levels.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max);
        assert!(step < 1.0 && levels.iter().all(|&level| level > -50.0), "{event}: {levels:?}");
        let open = decibels(LEVEL * inverse(6.45)) - if event == "tone" { 3.01 } else { 0.0 };
        assert_near(levels[148], open, 0.3);
    }
}

#[test]
fn a_closed_door_leaves_no_way_round_its_frame() {
    let mut rig = Rig::new("");
    let frame = Model::default()
        .cuboid([-99.0, -99.0, -4.2], [1.0, 99.0, -4.0])
        .cuboid([2.0, -99.0, -4.2], [99.0, 99.0, -4.0]);
    frame.put(&rig.engine, "wall", -40.0);
    rig.play("steady", [0.0, 0.0, -8.0]);
    assert!((-6.0..-3.0).contains(&loss(&mut rig, 8.0)));
    Model::default().cuboid([1.0, -99.0, -4.15], [2.0, 99.0, -4.05]).put(&rig.engine, "door", -20.0);
    assert_near(loss(&mut rig, 8.0), -40.0, 0.01);
}

#[test]
fn sound_goes_round_a_column() {
    let columns = [(1.0_f32, 16), (1.0, 32), (1.0, 64), (2.0, 16), (2.0, 32)];
    for ((radius, sides), start) in
        columns.into_iter().flat_map(|it| (0..8).map(move |n| (it, 0.4 * n as f32)))
    {
        let rim = |n: u8, y: f32| {
            let (x, z) = (start + f32::from(n % sides) / f32::from(sides) * std::f32::consts::TAU).sin_cos();
            [radius * x, y, radius * z - 5.0]
        };
        let mut rig = Rig::new("");
        (0..sides)
            .fold(Model::default(), |it, n| {
                it.quad([rim(n, -30.0), rim(n + 1, -30.0), rim(n + 1, 30.0), rim(n, 30.0)])
            })
            .put(&rig.engine, "column", -60.0);
        rig.play("steady", [0.0, 0.0, -10.0]);
        // The way is a few straight legs, so it keeps some distance from the column.
        let [least, most] = [1.4 * radius, radius].map(|radius| {
            let bend = 2.0 * (radius / 5.0).asin();
            let length = 2.0 * (25.0 - radius * radius).sqrt() + radius * bend;
            -12.0 * bend.to_degrees() / 90.0 + decibels(10.0 / length)
        });
        let heard = loss(&mut rig, 10.0);
        assert!((least..most).contains(&heard), "{heard} dB round {sides} sides of radius {radius}");
    }
}
