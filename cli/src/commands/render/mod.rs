//! `cuewire render`.

mod levels;
mod report;
mod stems;

use std::path::PathBuf;

use cuewire::internal::{CELL, Playback};
use cuewire::{EngineBuilder, Scene, WavFormat, WavWriter};

use self::levels::Levels;
use self::stems::Stems;
use crate::capacity::CapacityArgs;
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;

/// Frames that are measured and written at once, however few are pulled at a time.
const STRETCH: usize = 8192;

/// Play a scene on one machine, as fast as possible, into a WAV file
#[derive(clap::Args)]
pub struct Args {
    /// The scene file
    scene: PathBuf,
    /// The WAV file to write; an earlier one is replaced only when the render has succeeded
    #[arg(short, long, value_name = "OUT.wav")]
    output: PathBuf,
    /// Frames pulled from the engine at a time; the output is the same for any
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=1 << 22))]
    block: u32,
    /// Bits per sample
    #[arg(long, default_value = "32")]
    bits: Bits,
    /// Also write each bus's output to DIR/BUS.wav
    #[arg(long, value_name = "DIR")]
    stems: Option<PathBuf>,
    /// Also record what the engine is told, for `cuewire replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    capacities: CapacityArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Bits {
    /// Integers, dithered
    #[value(name = "16")]
    Int16,
    /// Integers
    #[value(name = "24")]
    Int24,
    /// Floating point, which never clips
    #[value(name = "32")]
    Float32,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    args.record.iter().try_for_each(|record| Failure::if_same_file(record, &args.output))?;
    let format = match args.bits {
        Bits::Int16 => WavFormat::Int16,
        Bits::Int24 => WavFormat::Int24,
        Bits::Float32 => WavFormat::Float32,
    };
    let mut scene = console.loading(|bank| Scene::open_with(&args.scene, bank))?;
    scene.choose_capacities(&args.capacities.choices());
    scene.bank().warnings().iter().chain(scene.warnings()).for_each(|warning| console.note(warning));

    let interrupt = Interrupt::watch()?;
    let mut playback =
        Playback::new(&scene, args.record.iter().fold(scene.builder(), EngineBuilder::record))?;
    let mut stems = args.stems.map(|folder| Stems::new(folder, format)).transpose()?;
    let mut output = WavWriter::create(&args.output, scene.rate_hz(), scene.layout(), format)?;
    let mut levels = Levels::new(scene.rate_hz(), scene.layout())?;
    let progress = console.progress("rendering", scene.frames());

    // A bus's output can be read only for the cell that was mixed last.
    let block = if stems.is_some() { CELL } else { args.block as usize };
    let channels = scene.layout().channels();
    let mut stretch = vec![0.0; STRETCH.next_multiple_of(block) * channels];
    loop {
        let mut filled = 0;
        for block in stretch.chunks_mut(block * channels) {
            let samples = playback.render(block)?.len();
            if let Some(stems) = &mut stems {
                stems.write(&mut playback, samples / channels)?;
            }
            filled += samples;
        }
        if interrupt.is_raised() {
            return Err(Failure::new(format_args!("interrupted; {} was not written", args.output.display())));
        }
        output.write(&stretch[..filled])?;
        levels.add(&stretch[..filled])?;
        progress.inc((filled / channels) as u64);
        if filled < stretch.len() {
            break;
        }
    }
    // No earlier file is replaced until every new one is whole.
    stems.iter_mut().try_for_each(Stems::seal)?;
    output.seal()?;
    let summary = playback.finish()?;
    let stems = stems.map(Stems::finish).transpose()?.unwrap_or_default();
    output.finish()?;
    drop(progress);
    report::Report { scene: &scene, output: &args.output, format, stems, levels, summary }.print(console)
}
