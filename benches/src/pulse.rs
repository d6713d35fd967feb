//! A private PulseAudio server with one null sink, `nul`, for a machine with no loopback cable.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::Result;

/// A process that is ended when this is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let child = command
            .spawn()
            .map_err(|cause| format!("cannot start {}: {cause}", command.get_program().display()))?;
        Ok(Self(child))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Pulse {
    server: Option<Running>,
    folder: TempDir,
}

impl Pulse {
    pub fn start() -> Result<Self> {
        let mut pulse = Self { server: None, folder: tempfile::tempdir()? };
        let socket = pulse.folder().join("pa.sock");
        let mut server = pulse.command("pulseaudio");
        server
            .args(["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"])
            .args(["-L", "module-null-sink sink_name=nul rate=48000 channels=2 format=float32le norewinds=1"])
            .args([
                "-L",
                &format!("module-native-protocol-unix socket={} auth-anonymous=1", socket.display()),
            ])
            .stderr(Stdio::null());
        pulse.server = Some(Running::spawn(&mut server)?);
        let started = (0..200).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            socket.exists()
        });
        if started { Ok(pulse) } else { Err("pulseaudio has not started".into()) }
    }

    /// It is removed with the server.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A program that knows of no other server.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .envs(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, self.folder())))
            .env("PULSE_SERVER", format!("unix:{}", self.folder().join("pa.sock").display()))
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
            .env_remove("XDG_CONFIG_HOME");
        command
    }
}
