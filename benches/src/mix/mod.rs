//! Mixing beside kira, oddio, Firewheel and OpenAL Soft: speed, resampler quality, and the worst block.

mod calls;
mod chart;
mod engines;
mod pitch;
mod quality;
mod scene;
mod speed;
mod timing;
mod worst;

use std::path::PathBuf;

use clap::ValueEnum;

use self::engines::Contestant;
use self::scene::Workload;
use crate::Result;

const VOICES: usize = 1024;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Plain,
    Pitched,
    Moving,
    Pitch,
    Quality,
    Worst,
    Burst,
    Calls,
}

#[derive(clap::Args)]
pub struct Options {
    /// The parts to run; all but `pitch` by default.
    parts: Vec<Part>,
    /// How many times each engine is timed.
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Leaves out the engines whose names contain any of these words.
    #[arg(long, value_delimiter = ',', value_name = "WORDS")]
    without: Vec<String>,
    /// Where to draw the speeds.
    #[arg(long, default_value = "target/mix.svg", value_name = "SVG")]
    chart: PathBuf,
}

impl Options {
    fn rounds(&self) -> usize {
        self.rounds.into()
    }

    fn has(&self, part: Part) -> bool {
        self.parts.is_empty() && part != Part::Pitch || self.parts.contains(&part)
    }

    fn admits(&self, contestant: Contestant) -> bool {
        let name = contestant.name().to_lowercase();
        !self.without.iter().any(|word| name.contains(&word.to_lowercase()))
    }
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

/// Prints Markdown. A wrong level or count is an error; a missed target is only marked, as speeds vary.
pub fn run(options: &Options) -> Result<()> {
    engines::openal::use_no_device();
    println!("Thread CPU time: the median of {} interleaved rounds, and the quartiles.", options.rounds);
    let parts = [Part::Plain, Part::Pitched, Part::Moving].into_iter().zip(Workload::ALL);
    let races =
        parts.filter(|&(part, _)| options.has(part)).map(|(_, workload)| speed::run(options, workload));
    let races = races.collect::<Result<Vec<_>>>()?;
    if !races.is_empty() {
        let (path, chart) = (&options.chart, chart::draw(&races)?);
        let written =
            path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, chart));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        println!("\nThe chart is in {}.", path.display());
    }
    if options.has(Part::Pitch) {
        pitch::run(options)?;
    }
    if options.has(Part::Quality) {
        quality::run(options)?;
    }
    if options.has(Part::Worst) {
        worst::run(options)?;
    }
    if options.has(Part::Burst) {
        worst::run_bursts(options)?;
    }
    if options.has(Part::Calls) {
        calls::run(options)?;
    }
    Ok(())
}
