//! Mixing beside kira, oddio, Firewheel and OpenAL Soft: speed, resampler quality, and the worst block.

mod binaural;
mod calls;
mod chart;
mod engines;
mod game;
mod pitch;
mod quality;
mod scale;
mod scene;
mod speed;
mod timing;
mod worst;

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use self::engines::openal::api::{self, Api};
use self::engines::{Contestant, Depth};
use self::scene::Workload;
use crate::Result;

const VOICES: usize = 1024;
const SYSTEM_OPENAL: &str = "libopenal.so.1";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Plain,
    Pitched,
    Moving,
    Binaural,
    Game,
    Pitch,
    Quality,
    Worst,
    Burst,
    Scale,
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
    /// Further builds of OpenAL Soft to run beside the system's.
    #[arg(long, value_name = "LIBRARY")]
    openal: Vec<PathBuf>,
    #[arg(skip)]
    libraries: Vec<&'static Api>,
    /// Where to draw the speeds. The costs by pitch go beside it, in `pitch.svg`.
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

    fn admits(&self, name: &str) -> bool {
        !self.without.iter().any(|word| name.to_lowercase().contains(&word.to_lowercase()))
    }

    /// Those of ours, each peer at its fastest setting that interpolates, and perhaps OpenAL Soft's sinc. That
    /// engine alone keeps 16-bit clips, so it runs with both kinds.
    fn field(&self, ours: impl IntoIterator<Item = Contestant>, has_sinc: bool) -> Vec<Contestant> {
        let of_library = |&library| {
            let linear =
                [Depth::Float, Depth::Sixteen].map(|depth| Contestant::openal_linear(library, depth));
            linear.into_iter().chain(has_sinc.then(|| Contestant::openal_sinc(library)))
        };
        let peers = [Contestant::Kira, Contestant::Oddio, Contestant::Firewheel];
        let all = ours.into_iter().chain(peers).chain(self.libraries.iter().flat_map(of_library));
        all.filter(|contestant| self.admits(&contestant.name())).collect()
    }
}

fn save(path: &Path, chart: &str) -> Result<()> {
    let written =
        path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, chart));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    println!("\nThe chart is in {}.", path.display());
    Ok(())
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

/// Prints Markdown. A wrong level or count is an error; a missed target is only marked, as speeds vary.
pub fn run(mut options: Options) -> Result<()> {
    api::use_no_device();
    if options.admits("openal") {
        // The system's first, or its name would find one that is loaded already.
        let paths =
            [SYSTEM_OPENAL.as_ref()].into_iter().chain(options.openal.iter().map(|path| path.as_os_str()));
        options.libraries = paths.map(Api::load).collect::<Result<_>>()?;
    }
    let options = &options;
    println!("Thread CPU time: the median of {} interleaved rounds, and the quartiles.", options.rounds);
    let parts = [Part::Plain, Part::Pitched, Part::Moving].into_iter().zip(Workload::ALL);
    let races =
        parts.filter(|&(part, _)| options.has(part)).map(|(_, workload)| speed::run(options, workload));
    let races = races.collect::<Result<Vec<_>>>()?;
    if !races.is_empty() {
        save(&options.chart, &chart::draw(&races)?)?;
    }
    if options.has(Part::Binaural) {
        binaural::run(options)?;
    }
    if options.has(Part::Game) {
        game::run(options)?;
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
    if options.has(Part::Scale) {
        scale::run(options)?;
    }
    if options.has(Part::Calls) {
        calls::run(options)?;
    }
    Ok(())
}
