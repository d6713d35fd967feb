//! A private PulseAudio server, for a machine with no loopback cable.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use crate::Result;

/// Runs this program again on the server, since the way to a server is in the environment.
pub fn run_again() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let socket = folder.path().join("pa.sock");
    let private = ["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, folder.path()));
    let mut again = Command::new(env::current_exe()?);
    again.args(env::args_os().skip(1)).args(["--input", "nul.monitor"]);
    again.envs(private).env("PULSE_SERVER", format!("unix:{}", socket.display()));

    let mut server = Command::new("pulseaudio")
        .args(["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"])
        .args(["-L", "module-null-sink sink_name=nul rate=48000 channels=2 format=float32le norewinds=1"])
        .args(["-L", &format!("module-native-protocol-unix socket={} auth-anonymous=1", socket.display())])
        .envs(private)
        .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
        .env_remove("XDG_CONFIG_HOME")
        .stderr(Stdio::null())
        .spawn()
        .map_err(|cause| format!("cannot start pulseaudio ({cause}); install it, or give --input"))?;
    let started = (0..200).any(|_| {
        thread::sleep(Duration::from_millis(50));
        socket.exists()
    });
    let status = started.then(|| again.status());
    server.kill()?;
    server.wait()?;
    if status.ok_or("pulseaudio has not started")??.success() {
        Ok(())
    } else {
        Err("the measurement failed".into())
    }
}
