//! The `cuewire` processes of a soak.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use cuewire::internal::OscClient;
use serde_json::Value as Json;

use super::memory;
use crate::Result;
use crate::pulse::{Pulse, Running};

const PATIENCE: Duration = Duration::from_secs(20);

pub struct Process(Running);

impl Process {
    /// Runs the program in the sound server's folder, and gives what it printed when it was ready.
    fn start(pulse: &Pulse, arguments: &[&str]) -> Result<(Self, Json)> {
        let mut command = pulse.command(std::env::current_exe()?.with_file_name("cuewire"));
        command.current_dir(pulse.folder()).env("CUEWIRE_KEY", "twenty minutes on one machine");
        // Otherwise each new thread spreads freed memory over another of glibc's arenas, which looks like growth.
        command.env("MALLOC_ARENA_MAX", "1");
        let mut process = Running::spawn(command.arg("--json").args(arguments).stdout(Stdio::piped()))?;
        let mut lines = BufReader::new(process.0.stdout.take().ok_or("it has no output")?).lines();
        let ready = lines.next().transpose()?.unwrap_or_default();
        // A pipe that nobody reads would stop it.
        std::thread::spawn(|| lines.map_while(std::result::Result::ok).for_each(drop));
        let ready = serde_json::from_str::<Json>(&ready).ok().filter(|ready| ready["error"].is_null());
        Ok((Self(process), ready.ok_or_else(|| format!("`cuewire {}` did not start", arguments[0]))?))
    }

    pub fn signal(&self, signal: &str) -> Result<()> {
        let sent = Command::new("sh").args(["-c", &format!("kill -{signal} {}", self.0.0.id())]).status()?;
        if sent.success() { Ok(()) } else { Err(format!("cannot send SIG{signal}").into()) }
    }

    pub fn resident_kib(&mut self) -> Result<u64> {
        match self.0.0.try_wait()? {
            Some(status) => Err(format!("a process has ended, with {status}").into()),
            None => memory::resident_kib(self.0.0.id()),
        }
    }

    /// Tells whether it ended well.
    pub fn end(&mut self, signal: &str) -> Result<bool> {
        self.signal(signal)?;
        Ok(self.0.0.wait()?.success())
    }
}

pub struct Relay {
    pub process: Process,
    pub address: String,
    status_file: PathBuf,
}

impl Relay {
    pub fn start(pulse: &Pulse, address: &str) -> Result<Self> {
        let arguments = ["relay", "bank.toml", "--listen", address, "--status-file", "relay.json"];
        let (process, ready) = Process::start(pulse, &arguments)?;
        let address = ready["address"].as_str().ok_or("the relay gave no address")?.to_owned();
        Ok(Self { process, address, status_file: pulse.folder().join("relay.json") })
    }

    /// As of a second ago at most.
    pub fn status(&self) -> Result<Json> {
        Ok(serde_json::from_slice(&std::fs::read(&self.status_file)?)?)
    }
}

pub struct Daemon {
    pub process: Process,
    client: OscClient,
}

impl Daemon {
    pub fn start(pulse: &Pulse, name: &str, relay: &Relay, buffer_frames: u32) -> Result<Self> {
        let line = format!(
            "serve bank.toml --socket {name}.sock --name {name} --join {} --buffer-frames {buffer_frames}",
            relay.address
        );
        let (process, ready) = Process::start(pulse, &line.split(' ').collect::<Vec<_>>())?;
        if ready["output"]["playing"] != true {
            return Err(format!("the daemon is not playing: {ready}").into());
        }
        Ok(Self { process, client: OscClient::at_socket(&pulse.folder().join(format!("{name}.sock")))? })
    }

    /// Sends an address and its arguments, with a space between each two.
    pub fn ask(&mut self, line: &str) -> Result<Json> {
        let words: Vec<_> = line.split(' ').collect();
        Ok(self.client.ask(words[0], &words[1..], PATIENCE)?.map_err(|cause| format!("{line}: {cause}"))?)
    }
}

pub fn count(answer: &Json, pointer: &str) -> Result<u64> {
    answer.pointer(pointer).and_then(Json::as_u64).ok_or_else(|| format!("no {pointer} in {answer}").into())
}
