//! Benchmarks of Cuewire, through its public API and beside other engines.

mod convolution;
mod geometry;
mod latency;
mod mix;
mod pack;
mod pulse;
#[cfg(target_os = "linux")]
mod relay;
mod rollback;
mod seek;
mod soak;
mod sync;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Benchmarks of Cuewire. Build with --release.
#[derive(Parser)]
#[command(name = "cuewire-benches")]
enum Bench {
    /// Mixing beside kira, oddio, Firewheel and OpenAL Soft: speed, quality and the worst block.
    Mix(mix::Options),
    /// The cost of a convolution, and its worst block.
    Convolution(convolution::Options),
    /// Loading a town's triangles, and keeping 256 moving sounds up to date in it.
    Geometry(geometry::Options),
    /// The audio thread's cost of a game that rolls back 1 to 8 ticks on every frame.
    Rollback(rollback::Options),
    /// Opening a pack beside its sources, and 64 compressed voices in real time.
    Pack(pack::Options),
    /// A seek an hour into a recording, beside rendering up to there.
    Seek(seek::Options),
    /// How closely simulated peers play together, beside a smoothed half round trip.
    Sync(sync::Options),
    /// The same for two real daemons, behind a proxy that delays and drops.
    SyncLoopback(sync::loopback::Options),
    /// Latency on a sound device, beside kira.
    Latency(latency::Options),
    /// A simulated day of peers coming and going: memory and drift by the hour.
    Soak(soak::simulated::Options),
    /// A relay and two daemons on a sound server, with reloads, restarts and pauses.
    SoakDevice(soak::device::Options),
    /// A real relay under a crowd of moving, posting peers, on loopback.
    #[cfg(target_os = "linux")]
    Relay(relay::Options),
}

fn run(bench: Bench) -> Result<()> {
    match bench {
        Bench::Mix(options) => mix::run(options),
        Bench::Convolution(options) => convolution::run(&options),
        Bench::Geometry(options) => geometry::run(&options),
        Bench::Rollback(options) => rollback::run(&options),
        Bench::Pack(options) => pack::run(&options),
        Bench::Seek(options) => seek::run(&options),
        Bench::Sync(options) => sync::run(&options),
        Bench::SyncLoopback(options) => sync::loopback::run(&options),
        Bench::Latency(options) => latency::run(&options),
        Bench::Soak(options) => soak::simulated::run(&options),
        Bench::SoakDevice(options) => soak::device::run(&options),
        #[cfg(target_os = "linux")]
        Bench::Relay(options) => relay::run(&options),
    }
}

fn main() -> ExitCode {
    match run(Bench::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
