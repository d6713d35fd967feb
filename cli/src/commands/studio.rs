//! `cuewire studio`.

use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use cuewire_studio::Studio;
use serde_json::json;

use super::serve::fade_out;
use crate::console::Console;
use crate::failure::Outcome;
use crate::interrupt::Interrupt;
use crate::output::OutputArgs;

const POLL: Duration = Duration::from_millis(20);

/// See, hear and tune a bank or a running game in a browser
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cuewire studio sounds/bank.toml\n  cuewire studio --attach game.sock")]
pub struct Args {
    /// The bank file, which the studio plays itself
    #[arg(required_unless_present = "attach")]
    bank: Option<PathBuf>,
    /// In place of a bank: the socket, or on Windows the named pipe, of a daemon or a game
    #[arg(long, value_name = "SOCKET", conflicts_with_all = ["bank", "output", "buffer_frames", "latency_offset_ms"])]
    attach: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let (studio, engine) = match &args.attach {
        Some(socket) => (Studio::attach(socket)?, None),
        None => {
            let (bank, output) = (args.bank.unwrap_or_default(), args.output.output());
            let (studio, engine) = console
                .loading(|loader| Studio::open(&bank, loader, |engine| engine.output(output).start()))?;
            (studio, Some(engine))
        }
    };
    let interrupt = Interrupt::watch()?;
    console.report(&json!({ "url": studio.url() }), format_args!("The studio is at {}", studio.url()))?;
    while !interrupt.is_raised() {
        sleep(POLL);
    }
    let mut outcome = Ok(());
    for rescued in studio.close() {
        match rescued {
            Ok(path) => console.note(format_args!("Unsaved changes are kept in {}", path.display())),
            Err(error) => outcome = Err(error.into()),
        }
    }
    if let Some(engine) = engine {
        fade_out(&engine)?;
        engine.close_output()?;
    }
    outcome
}
