//! Running the program.

use std::path::Path;
use std::process::Command;

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The program, to be run in `folder`.
pub fn cuewire(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cuewire"));
    command.current_dir(folder);
    command
}

/// Runs the program to its end.
pub fn run(folder: &Path, args: &[&str]) -> Ran {
    let output = cuewire(folder).args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}
