//! What rollback costs the audio thread.

use cpu_time::ThreadTime;
use cuewire::{Bank, Emitter, Engine};

use crate::Result;

const BANK: &str = "events.hum = { play = 'tone', loop = true, vary_cents = 300, range = [1, 100] }";
/// 60 Hz at 48 kHz.
const FRAMES_PER_TICK: usize = 800;
const DEEPEST: u64 = 8;

#[derive(clap::Args)]
pub struct Options {
    /// Looping voices, each on an emitter that moves on every tick.
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..=256))]
    voices: u32,
    /// Ticks to play, at 60 Hz.
    #[arg(long, default_value_t = 1800, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    ticks: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Game {
    NoTicks,
    /// It resimulates 1 to 8 ticks on every frame, and each comes out as before.
    GuessesRight,
    /// One emitter has moved in each of them.
    GuessesWrong,
    NeverConfirms,
}

fn simulate(audio: &Engine, voices: u32, tick: u64, error: f32) -> Result<()> {
    for voice in 0..voices {
        let angle = voice as f32 + tick as f32 / 100.0 + if voice == 0 { error } else { 0.0 };
        audio.set_emitter(Emitter::entity(voice), [10.0 * angle.sin(), 0.0, 5.0 * angle.cos()])?;
        if tick == 0 {
            audio.event("hum").emitter(Emitter::entity(voice)).post()?;
        }
    }
    Ok(())
}

/// The seconds of CPU that each tick's samples took.
fn play(game: Game, &Options { voices, ticks }: &Options) -> Result<Vec<f64>> {
    let tone: Vec<_> = (0..48_000).map(|frame| 0.01 * (frame as f32 * 0.05).sin()).collect();
    let bank = Bank::builder().text("bank.toml", BANK).clip("tone", 48_000, 1, &tone).build()?;
    let (engine, mut renderer) = Engine::builder(bank).offline()?;
    let (mut block, mut seconds) = ([0.0; 2 * FRAMES_PER_TICK], Vec::new());
    for now in 0..ticks {
        if game == Game::NoTicks {
            simulate(&engine, voices, now, 0.0)?;
        } else {
            let from = now.saturating_sub(1 + now % DEEPEST);
            let error = if game == Game::GuessesRight { 0.0 } else { (now % 97) as f32 / 1e4 };
            engine.roll_back(from)?;
            (from..=now).try_for_each(|tick| simulate(&engine.tick(tick)?, voices, tick, error))?;
            engine.end_rollback()?;
            if let Some(tick) = now.checked_sub(DEEPEST).filter(|_| game != Game::NeverConfirms) {
                engine.confirm_tick(tick)?;
            }
        }
        let start = ThreadTime::now();
        renderer.render(&mut block);
        seconds.push(start.elapsed().as_secs_f64());
    }
    Ok(seconds)
}

pub fn run(options: &Options) -> Result<()> {
    println!("| Game | Mean, % of a core | 99th percentile of a tick, ms |\n|---|---|---|");
    for (name, game) in [
        ("No ticks", Game::NoTicks),
        ("Rolls back every frame, and nothing differs", Game::GuessesRight),
        ("Rolls back every frame, and every tick differs", Game::GuessesWrong),
        ("The same, and never confirms", Game::NeverConfirms),
    ] {
        let mut seconds = play(game, options)?;
        seconds.sort_by(f64::total_cmp);
        let share = seconds.iter().sum::<f64>() * 60.0 / seconds.len() as f64;
        println!("| {name} | {:.2} | {:.2} |", 100.0 * share, 1e3 * seconds[seconds.len() * 99 / 100]);
    }
    Ok(())
}
