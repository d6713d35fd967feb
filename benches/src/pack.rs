//! Opening a pack beside opening its sources, and playing compressed clips.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use cuewire::{Bank, Engine, Layout, Output, WavFormat, WavWriter};

use crate::Result;

const EVENTS: usize = 10_000;
const ROUNDS: usize = 15;
const VOICES: usize = 64;

#[derive(clap::Args)]
pub struct Options {
    /// How many sound files the 10,000 events share.
    #[arg(long, default_values_t = [100, 1000, 10_000])]
    files: Vec<usize>,
    /// How long the compressed voices play.
    #[arg(long, default_value_t = 20)]
    seconds: u64,
}

fn succeed(command: &mut Command) -> Result<()> {
    let ran = command.output().map_err(|cause| format!("cannot run {command:?}: {cause}"))?;
    ran.status.success().then_some(()).ok_or_else(|| String::from_utf8_lossy(&ran.stderr).into())
}

pub fn run(options: &Options) -> Result<()> {
    println!("| Sound files | Sources, ms | Pack, ms | Times as fast |\n|---|---|---|---|");
    for &files in &options.files {
        open(tempfile::tempdir()?.path(), files.max(1))?;
    }
    play_compressed(tempfile::tempdir()?.path(), options.seconds)
}

/// Each event is a varied shuffle of three clips in 3D, and each clip 20 ms of 16-bit mono.
fn open(folder: &Path, files: usize) -> Result<()> {
    for file in 0..files {
        let mut wav =
            WavWriter::create(folder.join(format!("{file}.wav")), 48_000, Layout::Mono, WavFormat::Int16)?;
        wav.write(&Vec::from_iter(
            (0..960).map(|frame| (frame as f32 * (file + 1) as f32 * 1e-4).sin() / 2.0),
        ))?;
        wav.finish()?;
    }
    let mut text = String::new();
    for event in 0..EVENTS {
        let clips = [0, 1, 2].map(|nth| format!("{}.wav", (event + nth) % files));
        writeln!(text, "[events.e{event}]\nshuffle = {clips:?}\nvary_cents = 100\nrange = [1, 40]")?;
    }
    std::fs::write(folder.join("bank.toml"), text)?;
    let program = std::env::current_exe()?.with_file_name("cuewire");
    succeed(Command::new(program).args(["pack", "bank.toml", "-o", "game.cwb"]).current_dir(folder))?;
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (times, file) in times.iter_mut().zip(["bank.toml", "game.cwb"]) {
            let began = Instant::now();
            let _bank = Bank::open(folder.join(file))?;
            times.push(began.elapsed());
        }
    }
    let [sources, pack] = times.map(|mut times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e3);
    println!("| {files} | {sources:.1} | {pack:.1} | {:.1} |", sources / pack);
    Ok(())
}

/// In real time, each voice from a place of its own.
fn play_compressed(folder: &Path, seconds: u64) -> Result<()> {
    let synth = "-R -n -r 44100 -c 2 -C 1 music.ogg synth 1800 pinknoise sine 110-880 vol 0.01";
    succeed(Command::new("sox").args(synth.split(' ')).current_dir(folder))?;
    let (began, text) = (Instant::now(), "events.music = { play = 'music.ogg', memory = 'compressed' }");
    let bank = Bank::builder().text(folder.join("bank.toml"), text).build()?;
    let [disk, memory] =
        [std::fs::metadata(folder.join("music.ogg"))?.len() as f64, bank.memory_bytes() as f64];
    println!(
        "\n30 minutes of Vorbis, {:.1} MB on disk, take {:.2} times that, and load in {:.2?}.",
        disk / 1e6,
        memory / disk,
        began.elapsed()
    );
    let engine = Engine::builder(bank).output(Output::null()).start()?;
    for (name, spacing) in [("from its start, 50 ms apart", 0.0), ("from ages 25 s apart", 25.0)] {
        let before = engine.status().stream_underruns;
        for voice in 0..VOICES {
            engine.event("music").age(voice as f64 * spacing).post()?;
            std::thread::sleep(Duration::from_millis(50));
        }
        let starting = engine.status().stream_underruns;
        std::thread::sleep(Duration::from_secs(seconds));
        let status = engine.status();
        let (at_starts, later) = (starting - before, status.stream_underruns - starting);
        println!(
            "{} voices {name}: {at_starts} silent cells as they start, and {later} in {seconds} s.",
            status.voices
        );
        engine.stop(cuewire::Plays::All)?;
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
