//! `cuewire completions`.

use clap::CommandFactory;

use crate::Cli;
use crate::console::Console;
use crate::failure::Outcome;

/// Print a completion script for a shell
#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "cuewire", &mut script);
    console.print(String::from_utf8_lossy(&script))
}
