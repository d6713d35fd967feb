//! How long a seek far into a recording takes, beside rendering up to the same moment.

use std::path::Path;
use std::time::Instant;

use cuewire::{Bank, Engine, Pose};

use crate::Result;

const RATE: u32 = 48_000;
const TICK: usize = 800;
const SEEKS: usize = 21;
/// Seeks land evenly in this many last seconds, so that they meet every distance from a checkpoint.
const SPREAD: usize = 42;

const BANK: &str = r#"
    [events]
    music = { sequence = ["a", "b"], continuous = true, loop = true, volume_db = -12 }
    motor = { play = "a", loop = true, vary_cents = 900, range = [1, 80], volume_db = -12 }
    step = { shuffle = ["a", "b"], vary_cents = 200, range = [1, 40], volume_db = -12 }
"#;

#[derive(clap::Args)]
pub struct Options {
    /// The length of the recording
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=600))]
    minutes: u32,
    /// Looping emitters, each moved 60 times a second
    #[arg(long, default_value_t = 32)]
    emitters: usize,
}

fn bank() -> Result<Bank> {
    let tone = |step: f32| Vec::from_iter((0..30_000).map(|frame| 0.5 * (frame as f32 * step).sin()));
    Ok(Bank::builder()
        .text("bank.toml", BANK)
        .clip("a", 44_100, 1, &tone(0.05))
        .clip("b", 44_100, 1, &tone(0.13))
        .build()?)
}

/// Plays a game, and returns its last [`SPREAD`] seconds.
fn record(options: &Options, bank: Bank, path: &Path) -> Result<Vec<f32>> {
    let (engine, mut renderer) = Engine::builder(bank).record(path).offline()?;
    let emitters = Vec::from_iter((0..options.emitters).map(|_| engine.new_emitter()));
    let ticks = options.minutes as usize * 3600;
    let (mut block, mut tail) = ([0.0; 2 * TICK], Vec::new());
    engine.post("music")?;
    for tick in 0..ticks {
        for (index, &emitter) in emitters.iter().enumerate() {
            let (sin, cos) = (tick as f32 / 200.0 + index as f32).sin_cos();
            let radius = 3.0 + index as f32 % 60.0;
            engine.set_emitter(
                emitter,
                Pose::at([radius * cos, 0.0, radius * sin + 2.0]).velocity([-sin, 0.0, cos]),
            )?;
            if tick == 0 || (tick + 7 * index) % 240 == 0 {
                engine.event(if tick == 0 { "motor" } else { "step" }).emitter(emitter).post()?;
            }
        }
        renderer.render(&mut block);
        if tick + SPREAD * 60 >= ticks {
            tail.extend(block);
        }
    }
    engine.finish_recording()?;
    Ok(tail)
}

pub fn run(options: &Options) -> Result<()> {
    let (bank, file) = (bank()?, tempfile::NamedTempFile::new()?);
    let began = Instant::now();
    let tail = record(options, bank.clone(), file.path())?;
    let rendering = began.elapsed().as_secs_f64();

    let (mut times, mut worst_error) = (Vec::new(), 0.0_f32);
    let mut samples = vec![0.0; 2 * RATE as usize];
    for second in (0..SEEKS).map(|seek| seek * SPREAD / SEEKS) {
        let began = Instant::now();
        let mut replay = Engine::builder(bank.clone()).replay(file.path())?;
        replay.seek(replay.seconds() - (SPREAD - second) as f64)?;
        times.push(began.elapsed().as_secs_f64());
        replay.render(&mut samples)?;
        let errors = samples.iter().zip(&tail[second * samples.len()..]).map(|(a, b)| (a - b).abs());
        worst_error = errors.fold(worst_error, f32::max);
    }
    times.sort_by(f64::total_cmp);
    let (median, megabytes) = (times[SEEKS / 2], std::fs::metadata(file.path())?.len() as f64 / 1e6);
    println!("{} minutes with {} moving emitters: {megabytes:.1} MB", options.minutes, options.emitters);
    println!(
        "open and seek, near the end: median {:.1} ms, worst {:.1} ms",
        median * 1e3,
        times[SEEKS - 1] * 1e3
    );
    println!("rendering and recording it all: {rendering:.1} s, {:.0} times the median", rendering / median);
    println!("largest difference from that render: {worst_error:.1e}");
    if worst_error > 1e-5 || tail.iter().all(|&sample| sample == 0.0) {
        return Err("the output after a seek is not that of the full render".into());
    }
    Ok(())
}
