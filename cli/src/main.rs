//! The cuewire program: daemon, relay and tools.

mod capacity;
mod commands;
mod console;
mod daemon;
mod failure;
mod interrupt;
mod key;
mod output;
mod seconds;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::console::Console;
use crate::failure::Failure;

/// A real-time sound server for multiplayer games.
#[derive(Parser)]
#[command(name = "cuewire", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print reports and errors as JSON
    #[arg(long, global = true)]
    json: bool,
}

fn main() -> ExitCode {
    // Bad usage ends here, with status 2.
    let cli = Cli::parse();
    let console = Console::start(cli.json);
    match cli.command.run(&console) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            if let Failure::Input(message) | Failure::Usage(message) = &failure {
                console.error(message);
            }
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}
