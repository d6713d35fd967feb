//! What geometry costs in a town of houses with doors and windows, on uneven ground.

use std::time::Instant;

use cpu_time::ThreadTime;
use cuewire::{Bank, Engine, Mesh, Pose};

use crate::Result;

const RATE: usize = 48_000;
const SOUNDS: usize = 256;
/// Houses along each side of the town, and metres from one to the next.
const HOUSES: usize = 12;
const PLOT: f32 = 16.0;
const GAME_HZ: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// How long the sounds move
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..))]
    seconds: u8,
}

#[derive(Default)]
struct Town {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl Town {
    /// Half of the triangles are the ground's, and the rest divide the houses' faces.
    fn new(triangles: usize) -> Self {
        let (mut town, side) = (Self::default(), HOUSES as f32 * PLOT);
        // A wall on each side with a gap for a door or a window, one inside, and a roof.
        let boxes = [
            ([0.0, 0.0, 0.0], [4.0, 3.0, 0.3]),
            ([5.2, 0.0, 0.0], [10.0, 3.0, 0.3]),
            ([0.0, 0.0, 9.7], [10.0, 3.0, 10.0]),
            ([0.0, 0.0, 0.3], [0.3, 3.0, 9.7]),
            ([9.7, 0.0, 0.3], [10.0, 1.0, 9.7]),
            ([9.7, 2.0, 0.3], [10.0, 3.0, 9.7]),
            ([0.3, 0.0, 5.0], [7.0, 3.0, 5.2]),
            ([-0.2, 3.0, -0.2], [10.2, 3.2, 10.2]),
        ];
        let cells = (triangles as f32 / (24 * boxes.len() * HOUSES * HOUSES) as f32).sqrt().round() as usize;
        for (house, (least, most)) in (0..HOUSES * HOUSES).flat_map(|house| boxes.map(|it| (house, it))) {
            let corner = [(house % HOUSES) as f32, 0.0, (house / HOUSES) as f32].map(|it| it * PLOT);
            for (axis, far) in (0..3).flat_map(|axis| [(axis, false), (axis, true)]) {
                town.add_sheet(cells, |u, v| {
                    let (mut share, (u, v)) = ([f32::from(far); 3], if far { (u, v) } else { (v, u) });
                    (share[(axis + 1) % 3], share[(axis + 2) % 3]) = (u, v);
                    [0, 1, 2].map(|n| corner[n] + least[n] * (1.0 - share[n]) + most[n] * share[n])
                });
            }
        }
        let cells = ((triangles - town.triangles.len()) as f32 / 2.0).sqrt().ceil() as usize;
        town.add_sheet(cells, |u, v| {
            [u * side, 0.1 + 0.1 * (u * side).sin() * (0.7 * v * side).sin(), v * side]
        });
        town
    }

    fn add_sheet(&mut self, cells: usize, point: impl Fn(f32, f32) -> [f32; 3]) {
        let (first, row, share) =
            (self.vertices.len() as u32, cells as u32 + 1, |n: u32| n as f32 / cells as f32);
        self.vertices.extend((0..row * row).map(|n| point(share(n % row), share(n / row))));
        for corner in (0..row * (row - 1)).filter(|n| n % row < row - 1).map(|n| first + n) {
            self.triangles
                .extend([[corner, corner + 1, corner + row + 1], [corner, corner + row + 1, corner + row]]);
        }
    }
}

/// Each runs round a circle at 3 m/s, in and out of houses, within 45 m of the middle.
fn place(sound: usize, seconds: f32) -> [f32; 3] {
    let (bearing, reach) = (sound as f32 * 2.399_963, 40.0 * (sound as f32 / SOUNDS as f32).sqrt());
    let (middle, turn) = (HOUSES as f32 * PLOT / 2.0 - 3.0, bearing + 0.6 * seconds);
    [
        middle + reach * bearing.cos() + 5.0 * turn.cos(),
        1.5,
        middle + reach * bearing.sin() + 5.0 * turn.sin(),
    ]
}

pub fn run(options: &Options) -> Result<()> {
    println!(
        "| Triangles | Load, s | Share of a core | µs for each sound and turn | Shaded | Heard round a corner |"
    );
    println!("|---|---|---|---|---|---|");
    for town in [200_000, 2_000_000].map(Town::new) {
        let text = "events.hum = { play = 'hum', loop = true, range = [1, 80] }";
        let bank =
            Bank::builder().text("bank.toml", text).clip("hum", RATE as u32, 1, &[0.01; 4800]).build()?;
        let (engine, mut renderer) = Engine::builder(bank).offline()?;
        let began = Instant::now();
        engine.set_mesh("town", Mesh::new(&town.vertices, &town.triangles))?;
        let (load, emitters) = (began.elapsed().as_secs_f64(), [(); SOUNDS].map(|()| engine.new_emitter()));
        let moves = |seconds| {
            emitters.iter().enumerate().map(move |(sound, &it)| (it, Pose::at(place(sound, seconds))))
        };
        engine.set_emitters(moves(0.0))?;
        let plays = emitters.iter().map(|&emitter| engine.event("hum").emitter(emitter).post());
        let (plays, mut busy) = (plays.collect::<cuewire::Result<Vec<_>>>()?, 0.0);
        for seconds in (0..usize::from(options.seconds) * GAME_HZ).map(|step| step as f32 / GAME_HZ as f32) {
            engine.set_listener([
                HOUSES as f32 * PLOT / 2.0 - 3.0,
                1.7,
                HOUSES as f32 * PLOT / 2.0 - 8.0 + 1.5 * seconds % 16.0,
            ])?;
            engine.set_emitters(moves(seconds))?;
            // As a live engine does it: the audio thread mixes, and another takes its turn every 10 ms.
            renderer.render_without_upkeep(&mut [0.0; 2 * RATE / GAME_HZ]);
            let began = ThreadTime::now();
            engine.internals().do_upkeep();
            busy += began.elapsed().as_secs_f64() / f64::from(options.seconds);
        }
        let is_shaded = |&&play: &&_| {
            engine.gains(play).is_some_and(|it| it.gains.iter().any(|gain| gain.name == "geometry"))
        };
        let (shaded, bent) = (
            plays.iter().filter(is_shaded).count(),
            plays.iter().filter(|&&it| !engine.internals().corners(it).is_empty()).count(),
        );
        let (triangles, each) = (town.triangles.len(), 1e6 * busy / (20 * SOUNDS) as f64);
        println!("| {triangles} | {load:.2} | {:.1}% | {each:.1} | {shaded} | {bent} |", 100.0 * busy);
        if shaded == 0 || bent == 0 {
            return Err("the town was in no sound's way".into());
        }
    }
    Ok(())
}
