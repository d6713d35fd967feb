//! `cuewire devices`.

use std::fmt::Write;

use cuewire::internal::latency;
use cuewire::{Device, Output};
use serde_json::json;

use crate::console::Console;
use crate::failure::Outcome;

/// List the sound systems and their devices
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, console: &Console) -> Outcome {
    let (hosts, outputs, inputs) = (latency::hosts(), Output::devices(), latency::inputs());
    let mut text = String::new();
    for (host, available) in &hosts {
        let rows = [("output", &outputs), ("input", &inputs)].into_iter().flat_map(|(direction, devices)| {
            devices.iter().filter(|device| device.host == *host).map(move |device| row(direction, device))
        });
        let rows: String = rows.collect();
        let note = if !available {
            ": not running"
        } else if rows.is_empty() {
            ": no devices"
        } else {
            ""
        };
        write!(text, "{host}{note}\n{rows}")?;
    }
    text += if outputs.is_empty() {
        "There is no sound device. `--output null` and `--output FILE.wav` work without one."
    } else {
        "* marks a host's default. Choose another with `--output ID`."
    };
    let hosts: Vec<_> =
        hosts.iter().map(|(name, available)| json!({ "name": name, "available": available })).collect();
    console.report(&json!({ "hosts": hosts, "outputs": outputs, "inputs": inputs }), text)
}

fn row(direction: &str, device: &Device) -> String {
    let Device { id, name, rate_hz, channels, format, .. } = device;
    let mark = if device.default { '*' } else { ' ' };
    format!("  {mark} {direction:6}  {id}  \"{name}\", {rate_hz} Hz, {channels} ch, {format}\n")
}
