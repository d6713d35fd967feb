//! The relay's process, and what the system says of it.

use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value as Json;
use tempfile::TempDir;

use super::Options;
use super::system::{on_another_core, on_every_core, ticks_hz};
use super::world::RANGE;
use crate::Result;
use crate::pulse::Running;

pub const PASSPHRASE: &str = "only for a benchmark on loopback";

pub struct Relay {
    process: Running,
    folder: TempDir,
}

impl Relay {
    /// It keeps its status in a file, as it would under an orchestrator.
    pub fn start(program: &Path, max_peers: usize, options: &Options) -> Result<Self> {
        let (folder, unreliable) = (tempfile::tempdir()?, options.unreliable);
        let bank = format!(
            "events.step = {{ play = 'step.wav', range = [1, {RANGE}], unreliable = {unreliable} }}\n\
             events.fire = {{ play = 'fire.wav', range = [1, {RANGE}], loop = true }}\n"
        );
        std::fs::write(folder.path().join("bank.toml"), bank)?;
        let mut command = Command::new(std::path::absolute(program)?);
        command.current_dir(folder.path()).env("CUEWIRE_KEY", PASSPHRASE);
        command.args(["relay", "bank.toml", "--listen", "127.0.0.1:0", "--culling"]);
        command.args(["--status-file", "status.json", "--max-peers", &max_peers.to_string()]);
        let start = || Running::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()));
        let process = if options.all_cores { on_every_core(start) } else { on_another_core(start) }??;
        let relay = Self { process, folder };
        let started = (0..200).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            relay.status().is_ok()
        });
        if started { Ok(relay) } else { Err("the relay has not started".into()) }
    }

    pub fn status(&self) -> Result<Json> {
        Ok(serde_json::from_slice(&std::fs::read(self.folder.path().join("status.json"))?)?)
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.status()?["address"].as_str().ok_or("the relay gave no address")?.parse()?)
    }

    pub fn cpu_seconds(&self) -> Result<[f64; 2]> {
        cpu_seconds(self.process.0.id())
    }

    pub fn resident_kib(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let line =
            status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("the relay has ended")?;
        Ok(line.trim_end_matches("kB").trim().parse()?)
    }
}

/// Of all of a process's threads: in its own code, and in the kernel.
pub fn cpu_seconds(process: u32) -> Result<[f64; 2]> {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat"))?;
    // The program's name, in brackets, may hold spaces.
    let mut fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11);
    let mut seconds = || fields.next().unwrap_or_default().parse::<f64>().map(|ticks| ticks / ticks_hz());
    Ok([seconds()?, seconds()?])
}
