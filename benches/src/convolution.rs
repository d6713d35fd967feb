//! What a convolution costs the audio thread, beside the same mix without it.

use std::time::Instant;

use cuewire::{Bank, Engine};

use crate::Result;

const RATE: usize = 48_000;
/// Each block's time is its least over this many runs, which leaves out the system's interruptions.
const RUNS: usize = 7;

#[derive(clap::Args)]
pub struct Options {
    /// The impulse's length
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=30))]
    seconds: u8,
    /// Frames in each block
    #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u16).range(128..=4096))]
    block: u16,
}

fn noise(samples: usize, level: f32) -> Vec<f32> {
    let states =
        std::iter::successors(Some(1_u32), |state| Some(state.wrapping_mul(1_664_525).wrapping_add(1)));
    states.take(samples).map(|state| level * (state as i32 as f32 / 2_f32.powi(31))).collect()
}

/// Seconds for each block of two seconds of stereo, once the whole impulse is at work.
fn time_blocks(options: &Options, impulse_channels: Option<usize>) -> Result<Vec<f64>> {
    let effect = impulse_channels.map_or("", |_| "{ type = 'convolution', impulse = 'impulse' }");
    let text = format!("buses.master.effects = [{effect}]\nevents.noise = {{ play = 'noise', loop = true }}");
    let (frames, channels) = (usize::from(options.seconds) * RATE, impulse_channels.unwrap_or(1));
    let bank = Bank::builder().text("bank.toml", text).clip("noise", RATE as u32, 2, &noise(2 * RATE, 0.5));
    let bank = bank.clip("impulse", RATE as u32, channels, &noise(frames * channels, 0.003)).build()?;
    let mut block = vec![0.0; 2 * usize::from(options.block)];
    let mut least = vec![f64::MAX; 2 * RATE / usize::from(options.block)];
    for _ in 0..RUNS {
        let (engine, mut renderer) = Engine::builder(bank.clone()).offline()?;
        engine.post("noise")?;
        renderer.render(&mut vec![0.0; 2 * frames]);
        for time in &mut least {
            let began = Instant::now();
            renderer.render(&mut block);
            *time = time.min(began.elapsed().as_secs_f64());
        }
    }
    Ok(least)
}

pub fn run(options: &Options) -> Result<()> {
    println!(
        "| Impulse of {} s | Mean block, µs | Share of a core | Worst block over mean |",
        options.seconds
    );
    println!("|---|---|---|---|");
    for (name, channels) in [("none", None), ("mono", Some(1)), ("stereo", Some(2)), ("true stereo", Some(4))]
    {
        let times = time_blocks(options, channels)?;
        let (mean, worst) =
            (times.iter().sum::<f64>() / times.len() as f64, times.iter().copied().fold(0.0, f64::max));
        let share = 100.0 * mean * RATE as f64 / f64::from(options.block);
        println!("| {name} | {:.1} | {share:.2}% | {:.2} |", mean * 1e6, worst / mean);
    }
    Ok(())
}
