//! Latency on a sound device, beside kira on the same one.

mod kira_player;

use std::env;

use cuewire::internal::latency::{self, EnginePlayer, Report, Spread};
use cuewire::{Output, OutputStatus};
use kira_player::KiraPlayer;

use crate::Result;
use crate::pulse::Pulse;

#[derive(clap::Args)]
pub struct Options {
    /// Use the default sound device and listen on this input, in place of a PulseAudio null sink of its own
    #[arg(long, value_name = "DEVICE")]
    input: Option<String>,
    /// The buffer sizes to measure
    #[arg(long, value_name = "N,..", value_delimiter = ',', default_value = "128,256,512,1024")]
    buffer_frames: Vec<u32>,
    /// Probes for each engine and buffer size
    #[arg(long, value_name = "N", default_value_t = 100)]
    probes: usize,
    /// Pitched voices to mix meanwhile
    #[arg(long, value_name = "N", default_value_t = 64)]
    voices: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let Some(input) = &options.input else {
        println!("On a virtual device: a PulseAudio null sink, heard through its monitor.");
        return run_on_null_sink();
    };
    println!(
        "{} probes under {} voices; median / 99th percentile / worst, in ms.\n",
        options.probes, options.voices
    );
    println!(
        "| Buffer | Engine | Post to callback | Post to capture | Callback jitter | Unheard | Xruns | Real-time |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for &frames in &options.buffer_frames {
        let (mut ours, mut log) =
            EnginePlayer::start(Output::default().buffer_frames(frames), options.voices)?;
        let report = latency::measure(&mut ours, &mut log, Some(input), options.probes, &mut || true);
        let output = ours.status();
        drop(ours);
        print_row(&output, "Cuewire", report, if output.realtime { "yes" } else { "no" });

        let (mut theirs, mut log) = KiraPlayer::start(&output, options.voices)?;
        let report = latency::measure(&mut theirs, &mut log, Some(input), options.probes, &mut || true);
        print_row(&output, "kira", report, "not asked");
    }
    Ok(())
}

/// Runs this program again, since the way to a sound server is in the environment.
fn run_on_null_sink() -> Result<()> {
    let pulse = Pulse::start()?;
    let mut again = pulse.command(env::current_exe()?);
    let status = again.args(env::args_os().skip(1)).args(["--input", "nul.monitor"]).status()?;
    if status.success() { Ok(()) } else { Err("the measurement failed".into()) }
}

fn print_row(output: &OutputStatus, engine: &str, report: cuewire::Result<Report>, realtime: &str) {
    // A buffer too small for the machine is a result, and the larger ones are still worth measuring.
    let report = match report {
        Ok(report) => report,
        Err(cause) => return println!("| {} | {engine} | {cause} |", output.buffer_frames),
    };
    let spread = |Spread { median, p99, worst }| format!("{median:.1} / {p99:.1} / {worst:.1}");
    println!(
        "| {} | {engine} | {} | {} | {} | {} | {} | {realtime} |",
        output.buffer_frames,
        spread(report.post_to_callback_ms),
        spread(report.post_to_capture_ms),
        report.callback_jitter_ms.map(spread).unwrap_or_default(),
        report.unheard,
        report.xruns.map_or("not told".to_owned(), |xruns| xruns.to_string()),
    );
}
