//! `cuewire replay`.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::ArgAction::Set;
use cuewire::internal::{ListedEntry, list_recording};
use cuewire::{Bank, BankBuilder, Engine, Pose, Replay, WavFormat, WavWriter};
use serde_json::json;

use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;

const BLOCK: u64 = 8192;

/// Render a recording to a WAV file, or list it as text
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("task").required(true).multiple(true))]
pub struct Args {
    /// The recording, from `serve --record` or from a game
    file: PathBuf,
    /// The WAV file to write; an earlier one is replaced only when the replay has succeeded
    #[arg(short, long, value_name = "OUT.wav", group = "task")]
    output: Option<PathBuf>,
    /// Print all that the engine was told, a line each
    #[arg(long, group = "task")]
    list: bool,
    /// Start this many seconds in
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = crate::seconds::within(0.0..=f64::MAX))]
    from: f64,
    /// Stop this many seconds in
    #[arg(long, value_name = "T", value_parser = crate::seconds::within(0.0..=f64::MAX))]
    to: Option<f64>,
    /// A bank file to use in place of the one that the recording names; may be given more than once
    #[arg(long, value_name = "BANK")]
    bank: Vec<PathBuf>,
    /// Listen from here, in metres, in place of the recorded listeners
    #[arg(long, num_args = 3, value_names = ["X", "Y", "Z"], allow_negative_numbers = true, action = Set, requires = "output")]
    listener: Option<Vec<f32>>,
    /// The direction in which that listener looks
    #[arg(long, num_args = 3, value_names = ["X", "Y", "Z"], allow_negative_numbers = true, action = Set, requires = "listener")]
    forward: Option<Vec<f32>>,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    if args.to.is_some_and(|to| to < args.from) {
        return Err(Failure::Usage("--to is before --from".into()));
    }
    let load = |builder| args.bank.iter().fold(builder, BankBuilder::file).build();
    let bank = (!args.bank.is_empty()).then(|| console.loading(load)).transpose()?;
    if args.list {
        list(&args, bank.clone(), console)?;
    }
    args.output.as_ref().map_or(Ok(()), |output| render(&args, bank, output, console))
}

fn list(args: &Args, bank: Option<Bank>, console: &Console) -> Outcome {
    let mut outcome = Ok(());
    list_recording(&args.file, bank, &mut |line| {
        let ListedEntry { seconds, frame, by, what } = &line;
        let is_past = args.to.is_some_and(|to| *seconds > to);
        if *seconds >= args.from && !is_past {
            outcome =
                console.report(&json!(line), format_args!("{seconds:10.4} {:>11} {by:7} {what}", frame.0));
        }
        if is_past || outcome.is_err() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    outcome
}

fn render(args: &Args, bank: Option<Bank>, path: &Path, console: &Console) -> Outcome {
    if path.canonicalize().is_ok_and(|path| args.file.canonicalize().is_ok_and(|file| file == path)) {
        return Err(Failure::Usage("the output would replace the recording".into()));
    }
    let mut replay = match bank {
        Some(bank) => Engine::builder(bank).replay(&args.file)?,
        None => Replay::open(&args.file)?,
    };
    if args.from > replay.seconds() {
        let (file, length) = (args.file.display(), replay.seconds());
        return Err(Failure::new(format_args!(
            "--from {} is past the end of {file}, which is {length:.3} s long",
            args.from
        )));
    }
    if let Some(&[x, y, z]) = args.listener.as_deref() {
        let pose = Pose::at([x, y, z]);
        replay.set_listener(match args.forward.as_deref() {
            Some(&[x, y, z]) => pose.forward([x, y, z]),
            _ => pose,
        })?;
    }
    replay.seek(args.from)?;

    let (rate_hz, layout) = (replay.rate_hz(), replay.layout());
    let frame_at = |seconds: f64| (seconds * f64::from(rate_hz)).round() as u64;
    let wanted = args.to.map_or(u64::MAX, frame_at).min(replay.frames()).saturating_sub(frame_at(args.from));
    let mut output = WavWriter::create(path, rate_hz, layout, WavFormat::Float32)?;
    let (interrupt, progress) = (Interrupt::watch()?, console.progress("replaying", wanted));
    let mut block = vec![0.0; BLOCK as usize * layout.channels()];
    let mut frames = 0;
    while let more @ 1.. =
        replay.render(&mut block[..BLOCK.min(wanted - frames) as usize * layout.channels()])?
    {
        if interrupt.is_raised() {
            return Err(Failure::new(format_args!("interrupted; {} was not written", path.display())));
        }
        output.write(&block[..more * layout.channels()])?;
        frames += more as u64;
        progress.set_position(frames);
    }
    output.finish()?;
    drop(progress);

    for warning in replay.warnings() {
        console.note(format_args!("{}: warning: {warning}", args.file.display()));
    }
    let (seconds, channels) = (frames as f64 / f64::from(rate_hz), layout.channels());
    console.report(
        &json!({
            "output": path.to_string_lossy(), "frames": frames, "seconds": seconds, "rate_hz": rate_hz,
            "channels": channels, "warnings": replay.warnings(),
        }),
        format_args!("{}: {seconds:.3} s, {rate_hz} Hz, {channels} channels", path.display()),
    )
}
