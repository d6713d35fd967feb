//! One file per subcommand, each with an `Args` and a `run`.

mod completions;

use crate::console::Console;
use crate::failure::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Completions(args) => completions::run(args, console),
        }
    }
}
