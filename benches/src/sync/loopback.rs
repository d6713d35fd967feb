//! The real thing: two daemons play a locked loop into one PulseAudio null sink, one on each channel.

use std::f64::consts::TAU;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cuewire::internal::net::transport::Link;
use cuewire::{Layout, WavFormat, WavWriter};
use serde_json::Value as Json;

use super::proxy::Proxy;
use super::{percentile, worst};
use crate::Result;
use crate::pulse::{Pulse, Running};

const RATE: usize = 48_000;
/// The slow tone tells which turn of the quick one a channel is on. Both fit a window a whole number of times.
const TONES_HZ: [f64; 2] = [4.0, 200.0];
const LEVEL: f64 = 0.25;
const WINDOW: usize = RATE / 4;

#[derive(clap::Args)]
pub struct Options {
    /// How long to record.
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(5..=3600))]
    seconds: u32,
    /// The link that the proxy imitates.
    #[arg(long, default_value = "wan", value_parser = Link::PRESETS.map(|preset| preset.0))]
    link: String,
    /// Frames in each callback of the daemons' devices.
    #[arg(long, default_value_t = 1024)]
    buffer_frames: u32,
}

pub fn run(options: &Options) -> Result<()> {
    let link = Link::PRESETS.into_iter().find(|preset| preset.0 == options.link).ok_or("no such link")?.1;
    let pulse = Pulse::start()?;
    let (host, ready) = Daemon::start(&pulse, 0, &["--host", "127.0.0.1:0"], options)?;
    let proxy = Proxy::start(ready["host"].as_str().ok_or("the daemon is not hosting")?.parse()?, link)?;
    host.send(&["net/post", "music", "lasting", "true"])?;
    let (guest, _) = Daemon::start(&pulse, 1, &["--join", &proxy.address.to_string()], options)?;

    let mut parec = pulse.command("parec");
    parec.args([
        "-d",
        "nul.monitor",
        "--format=float32le",
        "--rate=48000",
        "--channels=2",
        "--latency-msec=50",
        "--raw",
    ]);
    let mut recorder = Running::spawn(parec.stdout(Stdio::piped()))?;
    let mut recording = recorder.0.stdout.take().ok_or("parec has no output")?;
    let mut window = vec![0; WINDOW * 8];
    let mut leads = Vec::new();
    for _ in 0..options.seconds as usize * RATE / WINDOW {
        recording.read_exact(&mut window).map_err(|cause| format!("the recording broke off: {cause}"))?;
        let samples: Vec<_> = window.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
        leads.push(lead_ms(&samples));
    }
    let xruns = [host.xruns()?, guest.xruns()?];

    let first = leads.iter().position(Option::is_some).ok_or("the two were never heard together")?;
    let (heard, broken) =
        (leads.iter().flatten(), leads[first..].iter().filter(|lead| lead.is_none()).count());
    let sizes = || heard.clone().map(|lead| lead.abs());
    println!(
        "Two daemons on one null sink, one behind a proxy that imitates {}; {} frames a callback.",
        options.link, options.buffer_frames
    );
    println!(
        "{} windows of 0.25 s were whole and {broken} broken; xruns: {} and {}.",
        sizes().count(),
        xruns[0],
        xruns[1]
    );
    println!(
        "Milliseconds apart: first {:.3}, median {:.3}, 99th percentile {:.3}, worst {:.3}.",
        sizes().next().unwrap_or_default(),
        percentile(sizes(), 0.5),
        percentile(sizes(), 0.99),
        worst(sizes())
    );
    Ok(())
}

/// How far the right channel is ahead of the left, if both played throughout.
fn lead_ms(samples: &[f32]) -> Option<f64> {
    let phase = |channel: usize, hz: f64| {
        let angles = (0..).map(|frame| TAU * hz * f64::from(frame) / RATE as f64);
        let terms = samples.iter().skip(channel).step_by(2).map(|&sample| f64::from(sample)).zip(angles);
        let (x, y) = terms
            .fold((0.0, 0.0), |(x, y), (sample, angle)| (x + sample * angle.sin(), y + sample * angle.cos()));
        ((2.0 * x.hypot(y) / WINDOW as f64 / LEVEL - 1.0).abs() < 0.02).then(|| y.atan2(x) / TAU)
    };
    let [slow, quick] =
        TONES_HZ.map(|hz| Some(phase(1, hz)? - phase(0, hz)?).map(|turns| turns - turns.round()));
    let (rough, quick) = (slow? / TONES_HZ[0] * TONES_HZ[1], quick?);
    Some((quick + (rough - quick).round()) / TONES_HZ[1] * 1e3)
}

struct Daemon {
    program: PathBuf,
    socket: PathBuf,
    _process: Running,
}

impl Daemon {
    /// Also gives what it printed when it was ready.
    fn start(pulse: &Pulse, channel: usize, session: &[&str], options: &Options) -> Result<(Self, Json)> {
        let program = std::env::current_exe()?.with_file_name("cuewire");
        let folder = pulse.folder().join(format!("daemon-{channel}"));
        let (bank, socket) = (write_bank(&folder, channel)?, folder.join("socket"));
        let mut serve = pulse.command(&program);
        serve.args(["--json", "serve"]).arg(bank).arg("--socket").arg(&socket).args(session);
        serve.args(["--buffer-frames", &options.buffer_frames.to_string()]);
        let mut process = Running::spawn(serve.stdout(Stdio::piped()))?;
        let mut ready = String::new();
        BufReader::new(process.0.stdout.as_mut().ok_or("the daemon has no output")?).read_line(&mut ready)?;
        let ready: Json = serde_json::from_str(&ready).map_err(|_| "the daemon did not start")?;
        if ready["output"]["playing"] != true {
            return Err(format!("the daemon is not playing: {ready}").into());
        }
        Ok((Self { program, socket, _process: process }, ready))
    }

    fn send(&self, message: &[&str]) -> Result<Json> {
        let output = Command::new(&self.program)
            .args(["--json", "send", "--socket"])
            .arg(&self.socket)
            .args(message)
            .output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn xruns(&self) -> Result<u64> {
        Ok(self.send(&["output"])?["output"]["xruns"].as_u64().ok_or("the daemon gave no count of xruns")?)
    }
}

/// Both banks have the same definitions, and audio on different channels.
fn write_bank(folder: &Path, channel: usize) -> Result<PathBuf> {
    std::fs::create_dir(folder)?;
    let mut samples = vec![0.0; 2 * RATE];
    for (frame, sample) in samples.iter_mut().skip(channel).step_by(2).enumerate() {
        *sample = TONES_HZ.iter().map(|hz| LEVEL * (TAU * hz * frame as f64 / RATE as f64).sin()).sum::<f64>()
            as f32;
    }
    let mut wav =
        WavWriter::create(folder.join("music.wav"), RATE as u32, Layout::Stereo, WavFormat::Float32)?;
    wav.write(&samples)?;
    wav.finish()?;
    let bank = folder.join("bank.toml");
    std::fs::write(&bank, "[events.music]\nplay = 'music.wav'\nloop = true\nsync = 'locked'\n")?;
    Ok(bank)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_shift_is_read_back() {
        let tones = |time: f64| TONES_HZ.iter().map(|hz| LEVEL * (TAU * hz * time).sin()).sum::<f64>() as f32;
        for shift_ms in [0.0, 0.37, -7.3, 60.0] {
            let times = (0..WINDOW).map(|frame| 0.123 + frame as f64 / RATE as f64);
            let samples: Vec<_> =
                times.flat_map(|time| [tones(time), tones(time + shift_ms / 1e3)]).collect();
            assert!((lead_ms(&samples).unwrap() - shift_ms).abs() < 1e-3);
        }
        assert_eq!(lead_ms(&[0.0; 2 * WINDOW]), None);
    }
}
