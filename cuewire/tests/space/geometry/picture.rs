//! The example building, and the manual's picture of the ways that are found in it.

use std::fmt::Write;

use cuewire::{Bank, Engine, Mesh, Pose, Scene};

use crate::rig::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/building");
const GENERATOR: [f32; 3] = [1.5, 0.8, -2.0];

fn on_page([x, _, z]: [f32; 3]) -> [f32; 2] {
    [50.0 * (x + 1.0), 50.0 * (z + 9.0)].map(f32::round)
}

#[test]
fn the_generator_is_heard_round_both_doorways_until_the_door_closes() {
    let audio = Audio {
        samples: Scene::open(format!("{FOLDER}/scene.toml")).unwrap().render().unwrap(),
        channels: 2,
    };
    let generator = |from: f64| {
        decibels(audio.between(from, from + 0.5).amplitude_at(120.0 * (-500.0_f64 / 1200.0).exp2()))
    };
    let levels = [0.5, 5.0, 11.0, 13.0].map(generator);
    assert!(levels.is_sorted_by(|a, b| *a > b + 3.0) && (0.1..1.0).contains(&audio.peak()), "{levels:?}");
}

/// With `CUEWIRE_WRITE_PICTURES` set, it draws it again.
#[test]
fn the_manuals_picture_shows_the_ways_that_are_found() {
    let mut svg = String::from(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 600' font-family='sans-serif' font-size='15'>\n",
    );
    svg += "<rect width='760' height='600' fill='white'/>\n";
    let obj = std::fs::read_to_string(format!("{FOLDER}/building.obj")).unwrap();
    let numbers = obj.lines().filter_map(|line| line.strip_prefix("v ")).flat_map(str::split_whitespace);
    let numbers = Vec::from_iter(numbers.map(|word| word.parse::<f32>().unwrap()));
    for wall in numbers.as_chunks::<3>().0.chunks(8).filter(|corners| corners[0][1] == 0.0) {
        let ([x, y], [right, bottom]) = (on_page(wall[0]), on_page(wall[7]));
        writeln!(svg, "<rect x='{x}' y='{y}' width='{}' height='{}' fill='#555'/>", right - x, bottom - y)
            .unwrap();
    }
    let mut rig = Rig::from(Engine::builder(Bank::open(format!("{FOLDER}/bank.toml")).unwrap()));
    rig.engine
        .set_mesh(
            "building",
            Mesh::file(&format!("{FOLDER}/building.obj")).transmission(cuewire::Decibels(-40.0)),
        )
        .unwrap();
    let play = rig.engine.event("generator").position(GENERATOR).post().unwrap();
    let listeners = [
        ([2.0, -6.5], "#2a7"),
        ([9.5, -7.0], "#27c"),
        ([10.0, -3.3], "#a4c"),
        ([6.2, -2.0], "#c70"),
        ([11.5, 2.0], "#c33"),
    ];
    for (listener, colour) in listeners.map(|([x, z], colour)| ([x, 1.7, z], colour)) {
        rig.engine.set_listener(Pose::at(listener).teleport()).unwrap();
        rig.render(0.4);
        let points = [listener]
            .into_iter()
            .chain(rig.engine.internals().corners(play))
            .chain([GENERATOR])
            .map(on_page);
        let (points, [x, y]) =
            (Vec::from_iter(points.map(|[x, y]| format!("{x},{y}"))).join(" "), on_page(listener));
        let loss = rig
            .engine
            .gains(play)
            .unwrap()
            .gains
            .iter()
            .find(|gain| gain.name == "geometry")
            .map_or(0.0, |gain| gain.volume.0);
        writeln!(svg, "<polyline points='{points}' fill='none' stroke='{colour}' stroke-width='2'/>")
            .unwrap();
        writeln!(
            svg,
            "<circle cx='{x}' cy='{y}' r='6' fill='{colour}'/><text x='{}' y='{}'>{loss:.0} dB</text>",
            x + 10.0,
            y + 5.0
        )
        .unwrap();
    }
    let [x, y] = on_page(GENERATOR);
    writeln!(
        svg,
        "<circle cx='{x}' cy='{y}' r='9'/><text x='{}' y='{}'>generator</text>\n</svg>",
        x - 32.0,
        y + 28.0
    )
    .unwrap();
    let path = format!("{FOLDER}/../../docs/images/ways.svg");
    if std::env::var_os("CUEWIRE_WRITE_PICTURES").is_some() {
        std::fs::write(&path, &svg).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), svg);
}
