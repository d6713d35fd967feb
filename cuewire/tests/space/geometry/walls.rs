//! Sound through walls.

use cuewire::{Axes, Combine, Decibels, Mesh, Pose};

use super::{Model, loss};
use crate::rig::*;

fn through(model: Model) -> f32 {
    let mut rig = Rig::new("");
    model.put(&rig.engine, "level", -10.0);
    rig.play("steady", [0.0, 0.0, -10.0]);
    let first = decibels(total(&rig.render(0.001).gains_at(0)) / inverse(10.0));
    assert_near(loss(&mut rig, 10.0), first, 0.01);
    first
}

#[test]
fn losses_add_up_from_the_first_sample_and_a_closed_box_is_one_wall() {
    let (new, slab) =
        (Model::default, |model: Model, near, far| model.cuboid([-99.0, -99.0, far], [99.0, 99.0, near]));
    let hollow =
        new().cuboid([-2.0, -2.0, -12.0], [2.0, 2.0, -8.0]).cuboid([1.8, 1.8, -8.2], [-1.8, -1.8, -11.8]);
    let cases = [
        (new().wall(1.0), 0.0),
        (new().wall(-2.0), -10.0),
        (new().wall(-2.0).wall(-2.0), -10.0),
        (new().wall(-2.0).wall(-2.5).wall(-7.0), -30.0),
        (slab(new(), -2.0, -6.0), -10.0),
        (slab(slab(new(), -2.0, -5.0), -4.0, -7.0), -20.0),
        (hollow, -10.0),
    ];
    cases.into_iter().for_each(|(model, expected)| assert_near(through(model), expected, 0.01));
}

#[test]
fn a_wall_filters_and_a_door_moves_in_the_games_coordinates() {
    let mut rig = Rig::new("");
    rig.engine.set_coordinates(Axes::LeftHandedZUp, 100.0).unwrap();
    let door =
        Model::default().quad([[0.0, -9e3, -9e3], [0.0, 9e3, -9e3], [0.0, 9e3, 9e3], [0.0, -9e3, 9e3]]);
    rig.engine.set_mesh("door", Mesh::new(&door.0, &door.1).pose([200.0, 0.0, 0.0])).unwrap();
    rig.play("tone", [400.0, 0.0, 0.0]);
    let mut heard = |change: Option<Mesh<'_>>| {
        change.into_iter().for_each(|mesh| rig.engine.set_mesh("door", mesh).unwrap());
        decibels(rig.render(0.3).between(0.2, 0.3).tone_gain() / inverse(4.0))
    };
    let filter = decibels(low_pass(1000.0, 500.0));
    assert_near(heard(None), -24.0 + filter, 0.05);
    assert_near(heard(Some(Mesh::same().transmission(Decibels(-6.0)))), -6.0 + filter, 0.05);
    assert_near(
        heard(Some(Mesh::same().pose(Pose::at([200.0, 50.0, 0.0]).forward([0.0, 1.0, 0.0])))),
        0.0,
        0.01,
    );
    assert_near(heard(Some(Mesh::same().pose([300.0, 0.0, 0.0]))), -6.0 + filter, 0.05);
    rig.engine.remove_mesh("door").unwrap();
    assert_near(decibels(rig.render(0.3).between(0.2, 0.3).tone_gain() / inverse(4.0)), 0.0, 0.01);
    assert!(rig.engine.set_mesh("door", Mesh::same()).unwrap_err().to_string().contains("mesh `door`"));
}

#[test]
fn a_large_source_is_hidden_by_degrees() {
    let heard = |event: &str, edge: f32| {
        let mut rig = Rig::new("events.lake = { play = 'steady', loop = true, range = [1, 40], radius = 4 }");
        let wall = [[-99.0, -99.0, -9.0], [edge, -99.0, -9.0], [edge, 99.0, -9.0], [-99.0, 99.0, -9.0]];
        Model::default().quad(wall).put(&rig.engine, "wall", -60.0);
        rig.play(event, [0.0, 0.0, -10.0]);
        loss(&mut rig, 10.0)
    };
    let levels = [-5.0, -2.0, 1.5, 3.2, 5.0].map(|edge| heard("lake", edge));
    assert!(levels[0].abs() < 0.01 && levels.is_sorted_by(|a, b| a > b), "{levels:?}");
    assert!(levels[2] > heard("steady", 1.5) + 3.0);

    let mut rig = Rig::new("");
    Model::default().wall(-1.0).put(&rig.engine, "wall", -60.0);
    let torches = rig.play("steady", [0.0; 3]);
    rig.engine.set_positions(torches, &[[0.0, 0.0, -4.0], [0.0, 0.0, 4.0]], Combine::Sources).unwrap();
    assert_near(loss(&mut rig, 4.0), 0.0, 0.01);
}

#[test]
fn faulty_triangles_are_left_out_or_refused() {
    let mut model = Model::default().wall(-2.0);
    model.0.extend([[f32::NAN; 3], [f32::INFINITY, 0.0, 0.0], [f32::MAX; 3], [0.0, 0.0, -2.0]]);
    model.1.extend([[0, 1, 4], [0, 1, 5], [0, 1, 6], [0, 0, 1], [0, 7, 2]]);
    let engine = Rig::new("").engine;
    let error = |triangles| engine.set_mesh("bad", Mesh::new(&model.0, triangles)).unwrap_err().to_string();
    assert!(error(&model.1[2..]).contains("finite") && error(&[[0, 1, 8]]).contains("vertices, 8"));
    assert_near(through(model), -10.0, 0.01);

    // Pages of a book, which share an edge, and walls that lie inside one another.
    let page = |book: Model, n: u16| {
        book.quad([
            [0.0; 3],
            [0.0, 1.0, 0.0],
            [f32::from(n).cos(), 1.0, f32::from(n).sin()],
            [f32::from(n).cos(), 0.0, f32::from(n).sin()],
        ])
    };
    let nest =
        |nest: Model, n: u16| nest.cuboid([-1.002_f32.powi(n.into()); 3], [1.002_f32.powi(n.into()); 3]);
    for model in [(0..3000).fold(Model::default(), page), (0..1000).fold(Model::default(), nest)] {
        let mut rig = Rig::new("");
        rig.engine.set_listener([0.1, 0.5, 0.5]).unwrap();
        model.put(&rig.engine, "odd", -1.0);
        rig.play("steady", [0.1, 0.5, -9.5]);
        assert!(loss(&mut rig, 10.0) < -0.9);
    }
}
