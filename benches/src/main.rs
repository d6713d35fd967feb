//! Benchmarks of Cuewire, through its public API and beside other engines.

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Benchmarks of Cuewire. Build with --release.
#[derive(Parser)]
#[command(name = "cuewire-benches")]
enum Bench {}

fn run(bench: Bench) -> Result<()> {
    match bench {}
}

fn main() -> ExitCode {
    match Bench::try_parse().map_err(|usage| usage.exit()).and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
