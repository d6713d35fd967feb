//! `cuewire latency`.

use std::fmt::Write;

use cuewire::internal::latency::{self, EnginePlayer, Report, Spread};
use cuewire::{Output, OutputStatus};
use serde_json::json;

use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;

const BARS: usize = 10;
const LONGEST_BAR: usize = 40;

/// Measure latency, by playing a probe and hearing it through a cable, a microphone or a monitor source
#[derive(clap::Args)]
pub struct Args {
    /// The device to play on
    #[arg(long, value_name = "DEVICE", default_value = "default")]
    output: Output,
    /// The device to listen on [default: the system's]
    #[arg(long, value_name = "DEVICE")]
    input: Option<String>,
    /// The buffer sizes to measure
    #[arg(long, value_name = "N,..", value_delimiter = ',', default_value = "128,256,512,1024",
        value_parser = clap::value_parser!(u32).range(16..=16_384))]
    buffer_frames: Vec<u32>,
    /// The rate to open the output at [default: its own]
    #[arg(long, value_name = "HZ")]
    rate: Option<u32>,
    /// Probes for each buffer size
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    probes: u32,
    /// Mix this many pitched voices meanwhile, too quietly to hear
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=16_384))]
    voices: u32,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let interrupt = Interrupt::watch()?;
    for &frames in &args.buffer_frames {
        let output = args.output.clone().buffer_frames(frames);
        let output = args.rate.map_or(output.clone(), |rate_hz| output.rate_hz(rate_hz));
        let (mut player, mut log) = EnginePlayer::start(output, args.voices)?;
        let bar = console.progress("probing", args.probes.into());
        let mut go_on = || {
            bar.inc(1);
            !interrupt.is_raised()
        };
        let report =
            latency::measure(&mut player, &mut log, args.input.as_deref(), args.probes as usize, &mut go_on);
        drop(bar);
        if interrupt.is_raised() {
            return Err(Failure::new("interrupted"));
        }
        let (report, output) = (report?, player.status());
        let text = describe(&report, &output, args.voices)?;
        console.report(&json!({ "output": output, "voices": args.voices, "latency": report }), text)?;
    }
    Ok(())
}

fn describe(report: &Report, output: &OutputStatus, voices: u32) -> Result<String, std::fmt::Error> {
    let OutputStatus { name, buffer_frames, rate_hz, .. } = output;
    let mut text =
        format!("{name} to {}: {buffer_frames} frames at {rate_hz} Hz, {voices} voices\n", report.input);
    writeln!(text, "  {:20}{:>8}{:>8}{:>8}", "ms", "median", "99%", "worst")?;
    let rows = [
        ("post to callback", Some(report.post_to_callback_ms)),
        ("post to capture", Some(report.post_to_capture_ms)),
        ("callback jitter", report.callback_jitter_ms),
    ];
    for (what, spread) in rows {
        if let Some(Spread { median, p99, worst }) = spread {
            writeln!(text, "  {what:20}{median:8.2}{p99:8.2}{worst:8.2}")?;
        }
    }
    let (heard, sent, xruns) = (report.heard, report.heard + report.unheard, report.xruns.unwrap_or(0));
    let priority = if output.realtime { "granted" } else { "denied" };
    writeln!(text, "  {heard} of {sent} probes heard, {xruns} xruns, real-time priority {priority}")?;
    if let (Some(reported), Some(gap), Some(offset)) = (report.reported_ms, report.gap_ms, report.offset_ms) {
        writeln!(
            text,
            "  the device reports {reported:.2} ms from the callback; the gap to the capture is {gap:+.2} ms"
        )?;
        writeln!(text, "  to configure: --latency-offset-ms={offset:.1}")?;
    }
    Ok(text + "  post to capture:\n" + &histogram(&report.trips_ms))
}

/// Bars of a round width that cover all the values.
fn histogram(values: &[f64]) -> String {
    let (least, most) =
        values.iter().fold((f64::MAX, f64::MIN), |(least, most), &ms| (least.min(ms), most.max(ms)));
    let widths = (-1..5).flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * 10_f64.powi(power)));
    let width = widths.into_iter().find(|width| most - least < width * BARS as f64).unwrap_or(most - least);
    let bar_of = |ms: f64| (ms / width).floor() as i64;
    let count = |bar| values.iter().filter(|&&ms| bar_of(ms) == bar).count();
    let bars = bar_of(least)..=bar_of(most);
    let tallest = bars.clone().map(count).max().unwrap_or(1);
    let line = |bar: i64| {
        let drawn = "█".repeat((count(bar) * LONGEST_BAR).div_ceil(tallest));
        format!("  {:8.1} ms {:4} {drawn}", bar as f64 * width, count(bar)).trim_end().to_owned() + "\n"
    };
    bars.map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_histogram_counts_every_value_in_bars_of_a_round_width() {
        let drawn = histogram(&[10.2, 10.9, 11.5, 17.0]);
        let counts: Vec<_> = drawn.lines().map(|line| line.split_whitespace().nth(2).unwrap()).collect();
        assert_eq!(counts, ["2", "1", "0", "0", "0", "0", "0", "1"]);
        assert!(drawn.starts_with(&format!("      10.0 ms    2 {}\n", "█".repeat(40))));
    }
}
