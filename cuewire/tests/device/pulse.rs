//! A private PulseAudio server with null sinks, and a recorder on it.

use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{env, thread};

use crate::wait_for;

const FOLDER: &str = "CUEWIRE_TEST_PULSE";

/// Runs `test` in a process of its own that can reach no sound system but its own server, since the way to one
/// is in the environment.
pub fn isolated(test: impl FnOnce()) {
    isolated_with("unix:", test);
}

/// The same, with this before the socket's path in `PULSE_SERVER`.
pub fn isolated_with(prefix: &str, test: impl FnOnce()) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    if env::var_os(FOLDER).is_some() {
        return test();
    }
    let _turn = ONE_AT_A_TIME.lock();
    let folder = tempfile::tempdir().unwrap();
    let no_alsa = folder.path().join("alsa.conf");
    std::fs::write(&no_alsa, "").unwrap();
    let run = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .envs([FOLDER, "HOME", "XDG_RUNTIME_DIR"].map(|name| (name, folder.path())))
        .env("PULSE_SERVER", format!("{prefix}{}", folder.path().join("pa.sock").display()))
        .env("ALSA_CONFIG_PATH", no_alsa)
        .env_remove("XDG_CONFIG_HOME")
        .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
        .output()
        .unwrap();
    let [said, complained] = [&run.stdout, &run.stderr].map(|text| String::from_utf8_lossy(text));
    println!("{said}{complained}");
    assert!(run.status.success() && said.contains("1 passed"));
    assert!(!complained.contains("ALSA"), "ALSA's complaints reached standard error");
}

/// Killed when it is dropped.
pub struct Process(Child);

impl Process {
    pub fn signal(&self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[derive(Clone, Copy)]
pub struct Sink {
    pub name: &'static str,
    pub rate_hz: u32,
    pub channels: usize,
    pub format: &'static str,
}

pub const STEREO: Sink = Sink { name: "nul", rate_hz: 48_000, channels: 2, format: "float32le" };

/// The first sink is the default.
pub fn server(sinks: &[Sink]) -> Process {
    let socket = folder().join("pa.sock");
    let mut command = Command::new("pulseaudio");
    command.args(["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"]);
    for Sink { name, rate_hz, channels, format } in sinks {
        let settings = format!("sink_name={name} rate={rate_hz} channels={channels} format={format}");
        command.args(["-L", &format!("module-null-sink {settings} norewinds=1")]);
    }
    command
        .args(["-L", &format!("module-native-protocol-unix socket={} auth-anonymous=1", socket.display())]);
    let server = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let server = Process(server.expect("these tests need the packages pulseaudio and pulseaudio-utils"));
    wait_for("the sound server", || pactl(&["set-default-sink", sinks[0].name]));
    server
}

pub fn folder() -> PathBuf {
    env::var_os(FOLDER).unwrap().into()
}

/// What `pactl` prints, in English.
pub fn ask(arguments: &[&str]) -> String {
    let output = Command::new("pactl").args(arguments).env("LC_ALL", "C").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Adds a sink with these settings, and gives the number of its module.
pub fn plug_in(name: &str, settings: &str) -> String {
    let settings = format!("sink_name={name} rate=48000 format=float32le norewinds=1 {settings}");
    ask(&["load-module", "module-null-sink", &settings]).trim().to_owned()
}

pub fn pactl(arguments: &[&str]) -> bool {
    Command::new("pactl").args(arguments).output().unwrap().status.success()
}

/// A sink's first channel, and when each part of it came: the frames by then, and the time.
#[derive(Clone, Default)]
pub struct Recording {
    pub samples: Vec<f32>,
    /// Every channel of the latest frame.
    pub latest: Vec<f32>,
    pub arrivals: Vec<(usize, Instant)>,
}

pub struct Recorder {
    _process: Process,
    recording: Arc<Mutex<Recording>>,
}

impl Recorder {
    /// Returns once it is recording.
    pub fn start(sink: Sink) -> Self {
        Self::with_options(sink, &[])
    }

    pub fn with_options(sink: Sink, options: &[&str]) -> Self {
        let mut process = Command::new("parec")
            .args(options)
            .args([
                "-d",
                &format!("{}.monitor", sink.name),
                "--format=float32le",
                "--latency-msec=20",
                "--raw",
            ])
            .args([format!("--rate={}", sink.rate_hz), format!("--channels={}", sink.channels)])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (mut pipe, recording) = (process.stdout.take().unwrap(), Arc::<Mutex<Recording>>::default());
        let shared = Arc::clone(&recording);
        thread::spawn(move || {
            let mut bytes = vec![0; 256 * 4 * sink.channels];
            while pipe.read_exact(&mut bytes).is_ok() {
                let Recording { samples, latest, arrivals } = &mut *shared.lock().unwrap();
                samples.extend(
                    bytes.as_chunks().0.iter().step_by(sink.channels).map(|&bytes| f32::from_le_bytes(bytes)),
                );
                let last = &bytes[bytes.len() - 4 * sink.channels..];
                *latest = last.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
                arrivals.push((samples.len(), Instant::now()));
            }
        });
        let recorder = Self { _process: Process(process), recording };
        wait_for("the recorder", || !recorder.recording().samples.is_empty());
        recorder
    }

    pub fn recording(&self) -> Recording {
        self.recording.lock().unwrap().clone()
    }

    /// Waits for this many frames that are not silent.
    #[track_caller]
    pub fn hear(&self, frames: usize) -> Recording {
        let heard = || self.recording.lock().unwrap().samples.iter().filter(|&&sample| sample != 0.0).count();
        wait_for("sound in the recording", || heard() >= frames);
        self.recording()
    }
}
