//! A whole game: 200 voices of mixed rates and channels, Doppler, containers, streams, buses and effects.

mod cuewire;
mod kira;
mod openal;
mod script;

use std::time::Instant;

use ::cuewire::internal::Simd;

use self::script::{GAIN, STREAMS, Script, Turn};
use super::scene::{CLIP_RMS, MOVE_FRAMES, Position, RATE};
use super::timing::{Samples, cpu_nanoseconds};
use super::{Options, verdict};
use crate::Result;

const BLOCK: usize = 256;
/// Frames of the game in each round, and before the first.
const TURNS: usize = 125;
/// The reverbs and each engine's way with stereo clips in 3D are not in the expected level.
const LEVEL_TOLERANCE_DB: f64 = 3.0;

trait Game {
    fn take_turn(&mut self, turn: &Turn) -> Result<()>;
    fn render(&mut self, out: &mut [f32]);
    /// By its own laws, the power in both channels of a voice of power 1.
    fn power_at(&self, position: Position) -> f32;
    /// Fails if it knows that it has not played everything.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

struct Entry {
    name: String,
    game: Box<dyn Game>,
    blocks: Samples,
    /// Heard, and expected.
    energies: [f64; 2],
}

impl Entry {
    fn play(&mut self, turn: &Turn) -> Result<()> {
        let mut out = [0.0; 2 * BLOCK];
        for block in 0..MOVE_FRAMES / BLOCK {
            let nanoseconds = cpu_nanoseconds(|| {
                if block == 0 {
                    self.game.take_turn(turn)?;
                }
                self.game.render(&mut out);
                Ok(())
            })?;
            self.blocks.0.push(nanoseconds / 1000.0);
            self.energies[0] += out.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>();
        }
        let poses = turn.poses.iter().enumerate();
        let spatial: f32 =
            poses.map(|(index, pose)| Script::voices_on(index) * self.game.power_at(pose[0])).sum();
        self.energies[1] +=
            f64::from((spatial + 2.0 * STREAMS as f32) * (GAIN * CLIP_RMS).powi(2)) * MOVE_FRAMES as f64;
        Ok(())
    }

    /// Microseconds: the mean and the 99.9th percentile.
    fn costs(&self) -> [f64; 2] {
        [self.blocks.0.iter().sum::<f64>() / self.blocks.0.len() as f64, self.blocks.quantile(0.999)]
    }
}

fn entries(options: &Options, script: &Script) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut enter = |name: String, start: &dyn Fn() -> Result<Box<dyn Game>>| {
        if options.admits(&name) {
            entries.push(Entry { name, game: start()?, blocks: Samples::default(), energies: [0.0; 2] });
        }
        Result::Ok(())
    };
    for simd in Simd::available().filter(|&simd| simd == Simd::Avx2 || simd == Simd::best()) {
        for quality in ["high", "fast"] {
            enter(format!("Cuewire {quality}, {simd}"), &|| cuewire::start(script, quality, simd))?;
        }
    }
    enter("kira".into(), &|| kira::start(script))?;
    for &library in &options.libraries {
        enter(format!("OpenAL Soft {} linear", library.version), &|| openal::start(script, library))?;
    }
    Ok(entries)
}

pub fn run(options: &Options) -> Result<()> {
    let mut script = Script::new();
    let mut entries = entries(options, &script)?;
    for number in 0..(options.rounds() + 1) * TURNS {
        let (turn, began) = (script.next_turn(), Instant::now());
        for entry in &mut entries {
            if number == TURNS {
                (entry.blocks, entry.energies) = Default::default();
            }
            entry.play(&turn)?;
        }
        // Streams are read on another thread, which must be able to keep up.
        while began.elapsed().as_secs_f64() < MOVE_FRAMES as f64 / f64::from(4 * RATE) {
            std::hint::spin_loop();
        }
    }
    let is_ours = |entry: &Entry| entry.name.starts_with("Cuewire");
    let peers = || entries.iter().filter(|entry| !is_ours(entry)).map(Entry::costs);
    let fastest = peers().reduce(|one, other| [one[0].min(other[0]), one[1].min(other[1])]);
    println!("\n## A whole game: µs for a block of {BLOCK}, with the game's calls\n");
    println!(
        "| Engine | Mean | 99.9th percentile | Level (dB) | Times the faster peer's speed | Target |\n{}|",
        "|---".repeat(6)
    );
    for entry in &entries {
        entry.game.check()?;
        let ([mean, slow], level) = (entry.costs(), 10.0 * (entry.energies[0] / entry.energies[1]).log10());
        let comparison = fastest.filter(|_| is_ours(entry)).map_or("|".into(), |peer| {
            let leads = [peer[0] / mean, peer[1] / slow];
            format!(
                "{:.2}, {:.2} | 3: {}",
                leads[0],
                leads[1],
                verdict(leads.iter().all(|&lead| lead >= 3.0))
            )
        });
        println!("| {} | {mean:.0} | {slow:.0} | {level:+.1} | {comparison} |", entry.name);
        if !(-LEVEL_TOLERANCE_DB..=LEVEL_TOLERANCE_DB).contains(&level) {
            return Err(
                format!("{} played the game {level:+.1} dB from the expected level", entry.name).into()
            );
        }
    }
    Ok(())
}
