//! Commands and rooms in great numbers, whose cost must follow what they touch.

use std::time::Instant;

use cuewire::{Bank, Capacities, Combine, Emitter, Engine, Plays, Portal, Renderer, Room};

use super::scene::{MOVE_FRAMES, Position, RATE, Random, noise};
use super::timing::{Samples, cpu_nanoseconds};
use super::{Options, verdict};
use crate::Result;

const PLAYS: usize = 4000;
const HOUSES: usize = 250;
const CELL_NANOSECONDS: f64 = 128.0 / RATE as f64 * 1e9;

struct Level {
    engine: Engine,
    renderer: Renderer,
    emitters: Vec<Emitter>,
}

/// Houses stand 20 m apart on a square about the origin.
fn house(index: usize, of: usize) -> Position {
    let side = of.isqrt() + 1;
    [index % side, side / 2, index / side].map(|place| (place as f32 - (side / 2) as f32) * 20.0)
}

impl Level {
    fn new(sounds: usize, voices: u32, rooms: usize) -> Result<Self> {
        let text =
            "buses.world = {}\nevents.hum = { play = 'hum', loop = true, bus = 'world', range = [1, 400] }";
        let mut dice = Random(3);
        let bank =
            Bank::builder().text("bank.toml", text).clip("hum", 44_100, 1, &noise(&mut dice, 44_100, 1));
        let mut capacities = Capacities::for_voices(2048);
        (capacities.voices, capacities.rooms) = (voices, rooms.max(1) as u32);
        let (engine, renderer) = Engine::builder(bank.build()?).capacities(capacities).offline()?;
        let emitters: Vec<_> = (0..sounds).map(|_| engine.new_emitter()).collect();
        for &emitter in &emitters {
            engine.set_emitter(emitter, [dice.between(-160.0, 160.0), 0.0, dice.between(-160.0, 160.0)])?;
            engine.event("hum").emitter(emitter).post()?;
        }
        Ok(Self { engine, renderer, emitters })
    }

    fn build(&mut self, houses: usize) -> Result<()> {
        for index in 0..houses {
            let (name, [x, y, z]) = (format!("house {index}"), house(index, houses));
            self.engine.set_room(&name, Room::cuboid([x, y, z], [10.0, 4.0, 10.0]))?;
            self.engine.set_portal(&name, Portal::to_outdoors(&name, [x, y, z + 5.0]))?;
        }
        self.renderer.render(&mut [0.0; 512]);
        Ok(())
    }

    /// Gives the nanoseconds of the whole, and of the worst cell. The listener walks if it has a place to start from.
    fn play(&mut self, seconds: f32, start: Option<Position>) -> Result<[f64; 2]> {
        let (mut out, mut total, mut worst) = ([0.0; 256], 0.0, 0.0);
        for frame in (0..(seconds * RATE as f32) as usize).step_by(128) {
            if let Some([x, y, z]) = start.filter(|_| frame % MOVE_FRAMES == 0) {
                total += cpu_nanoseconds(|| {
                    Ok(self.engine.set_listener([x + frame as f32 / RATE as f32, y, z])?)
                })?;
            }
            let cell = cpu_nanoseconds(|| {
                self.renderer.render(&mut out);
                Ok(())
            })?;
            (total, worst) = (total + cell, cell.max(worst));
        }
        Ok([total, worst])
    }
}

/// The calls, and what they add to the next 50 ms, as a part of the cost of 1.5 s.
fn stops(stop: impl Fn(&Engine, Emitter) -> cuewire::Result<()>) -> Result<f64> {
    let mut level = Level::new(PLAYS, 256, 0)?;
    let whole = level.play(1.45, None)?[0];
    let steady = level.play(0.05, None)?[0];
    let calls = cpu_nanoseconds(|| Ok(level.emitters.iter().try_for_each(|&it| stop(&level.engine, it))?))?;
    Ok((calls + level.play(0.05, None)?[0] - steady).max(0.0) / (whole + steady))
}

fn town(houses: usize, start: Position, has_sets: bool) -> Result<[f64; 2]> {
    let mut level = Level::new(1000, 1024, HOUSES)?;
    for (first, &emitter) in level.emitters.iter().enumerate().take(if has_sets { 16 } else { 0 }) {
        let places: Vec<_> = (first..first + 64).map(|index| house(3 * index, HOUSES)).collect();
        level.engine.set_positions(emitter, &places, Combine::Sources)?;
    }
    level.build(houses)?;
    level.play(0.1, Some(start))?;
    level.play(0.4, Some(start))
}

fn set_up(rooms: usize) -> Result<f64> {
    let (mut level, began) = (Level::new(0, 1, rooms)?, Instant::now());
    let before = began.elapsed();
    level.build(rooms)?;
    Ok((began.elapsed() - before).as_secs_f64() / rooms as f64)
}

pub fn run(options: &Options) -> Result<()> {
    println!("\n## Many commands and many rooms\n\n| Case | Cost | Limit |\n|---|---|---|");
    let report = |case: &str, limit: f64, measure: &dyn Fn() -> Result<f64>| {
        let cost = Samples((0..options.rounds()).map(|_| measure()).collect::<Result<_>>()?);
        println!("| {case} | {cost} | {limit}: {} |", verdict(cost.median() <= limit));
        Result::Ok(())
    };
    report("4,000 stops of an emitter among 4,000 plays, to 1.5 s of them", 0.3, &|| {
        stops(|engine, emitter| engine.fade_out(Plays::Emitter(emitter), 2.0))
    })?;
    report("4,000 fading stops of their bus, to the same", 0.3, &|| {
        stops(|engine, _| engine.fade_out(Plays::Bus("world"), 2.0))
    })?;
    for (place, start) in [("outdoors", [10.0, 0.0, 10.0]), ("indoors", [0.0; 3])] {
        let added = || Ok(town(HOUSES, start, false)?[0] / town(0, start, false)?[0] - 1.0);
        report(&format!("What 250 houses add to 1,000 sounds, heard {place}"), 0.5, &added)?;
        let worst = || Ok(town(HOUSES, start, true)?[1] / CELL_NANOSECONDS);
        report("The worst cell there with 16 sets of 64 positions, to its length", 1.0, &worst)?;
    }
    report("Setting up a room among 2,500, to one among 250", 1.5, &|| Ok(set_up(2500)? / set_up(250)?))
}
