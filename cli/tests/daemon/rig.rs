//! A private folder with a bank, processes that run in it, and a client that speaks raw OSC.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use cuewire::{Layout, WavFormat, WavWriter};
use rosc::{OscMessage, OscPacket, OscType};
use serde_json::Value;

pub const PATIENCE: Duration = Duration::from_secs(60);

/// `click` is one frame of 1, and `hum` a constant 0.5, on both channels.
const BANK: &str = "
buses.sfx = {}
events.click.play = 'click.wav'
events.hum = { play = 'half.wav', loop = true, bus = 'sfx' }
events.far = { play = 'half.wav', range = [1, 10] }
";

#[track_caller]
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// It is also the home of the default socket and of the sound server, so that nothing outside it is reached.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("bank.toml", BANK);
        folder.write("alsa.conf", "");
        folder.sound("click.wav", &[1.0]);
        folder.sound("half.wav", &[0.5; 4800]);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn sound(&self, name: &str, samples: &[f32]) {
        let mut wav = WavWriter::create(self.path(name), 48_000, Layout::Stereo, WavFormat::Float32).unwrap();
        wav.write(&samples.iter().flat_map(|&sample| [sample; 2]).collect::<Vec<_>>()).unwrap();
        wav.finish().unwrap();
    }

    /// The left channel of a WAV, as sox reads it.
    pub fn left(&self, name: &str) -> Vec<f32> {
        let raw = self.command("sox", &format!("{name} -t f32 - remix 1")).output().unwrap();
        assert!(raw.status.success(), "{}", String::from_utf8_lossy(&raw.stderr));
        floats(&raw.stdout)
    }

    /// `cuewire` stands for the program under test.
    pub fn command(&self, program: &str, line: &str) -> Command {
        let mut command =
            Command::new(if program == "cuewire" { env!("CARGO_BIN_EXE_cuewire") } else { program });
        command.args(line.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command.envs(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, self.0.path())));
        command.env("PULSE_SERVER", format!("unix:{}", self.path("pa.sock").display()));
        command.env("ALSA_CONFIG_PATH", self.path("alsa.conf")).env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        command.env_remove("CUEWIRE_KEY").env_remove("XDG_CONFIG_HOME");
        command
    }

    pub fn spawn(&self, program: &str, line: &str) -> Process {
        static RUNS: AtomicU32 = AtomicU32::new(0);
        let run = RUNS.fetch_add(1, Ordering::Relaxed);
        let [stdout, stderr] = ["out", "err"].map(|kind| self.path(&format!("{run}.{kind}")));
        let mut command = self.command(program, line);
        command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
        let child = command.spawn().unwrap_or_else(|cause| panic!("cannot run {program}: {cause}"));
        Process { child, stdout, stderr, ready: Value::Null }
    }

    /// Runs `cuewire`, and returns when it has printed its first line of JSON.
    pub fn start(&self, line: &str) -> Process {
        let mut process = self.spawn("cuewire", &format!("{line} --json"));
        wait_for("a first line", || {
            process.said().contains('\n') || process.child.try_wait().unwrap().is_some()
        });
        process.ready =
            serde_json::from_str(process.said().lines().next().unwrap_or_default()).unwrap_or_default();
        assert!(process.ready.is_object() && process.ready["error"].is_null(), "{}", process.complaints());
        process
    }

    /// Runs `cuewire` to its end, and gives its output.
    #[track_caller]
    pub fn succeed(&self, line: &str) -> String {
        let mut process = self.spawn("cuewire", line);
        assert_eq!(process.wait(), Some(0), "{}", process.complaints());
        process.said()
    }

    /// Runs `cuewire` to an exit status of 1, with these words in its message.
    #[track_caller]
    pub fn fail(&self, line: &str, words: &str) {
        let mut process = self.spawn("cuewire", line);
        assert_eq!(process.wait(), Some(1), "{}", process.complaints());
        assert!(process.complaints().contains(words), "{}", process.complaints());
    }

    /// PulseAudio with one null sink, `nul`, for this folder's processes alone.
    pub fn start_sound_server(&self) -> Process {
        let sink = "module-null-sink sink_name=nul rate=48000 channels=2 format=float32le norewinds=1";
        let socket =
            format!("module-native-protocol-unix socket={} auth-anonymous=1", self.path("pa.sock").display());
        self.write("start.pa", &format!("load-module {sink}\nload-module {socket}\n"));
        let server = self.spawn(
            "pulseaudio",
            "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes -F start.pa",
        );
        wait_for("the sound server", || self.spawn("pactl", "info").wait() == Some(0));
        server
    }

    pub fn oscsend(&self, daemon: &Process, message: &str) {
        assert_eq!(self.spawn("oscsend", &format!("127.0.0.1 {} {message}", daemon.port())).wait(), Some(0));
    }
}

pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

pub fn sounding(samples: &[f32]) -> Vec<usize> {
    (0..samples.len()).filter(|&frame| samples[frame] != 0.0).collect()
}

/// Killed when it is dropped.
pub struct Process {
    child: Child,
    pub stdout: PathBuf,
    stderr: PathBuf,
    pub ready: Value,
}

impl Process {
    pub fn said(&self) -> String {
        fs::read_to_string(&self.stdout).unwrap()
    }

    pub fn complaints(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    #[track_caller]
    pub fn wait_to_hear(&self, words: &str) {
        wait_for(words, || self.complaints().contains(words));
    }

    /// The most bytes that it has had in memory, where the system tells; otherwise 0.
    pub fn peak_memory(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak.map_or(0, |kilobytes| kilobytes.trim().parse::<u64>().unwrap() << 10)
    }

    pub fn port(&self) -> &str {
        self.ready["osc"].as_str().unwrap().rsplit(':').next().unwrap()
    }

    #[track_caller]
    pub fn wait(&mut self) -> Option<i32> {
        wait_for("a process to end", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }

    pub fn end(&mut self, signal: &str) -> Option<i32> {
        let kill = format!("kill -{signal} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

/// Integers, floats and strings, as their spelling suggests.
pub fn message(line: &str) -> OscPacket {
    let mut words = line.split(' ');
    let arg = |word: &str| {
        word.parse().map(OscType::Int).or(word.parse().map(OscType::Float)).unwrap_or(word.into())
    };
    OscPacket::Message(OscMessage { addr: words.next().unwrap().into(), args: words.map(arg).collect() })
}

pub struct Client(pub UnixStream);

impl Client {
    pub fn at(path: impl AsRef<Path>) -> Self {
        let stream = UnixStream::connect(path).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        Self(stream)
    }

    pub fn new(folder: &Folder) -> Self {
        Self::at(folder.path("cuewire.sock"))
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.0.write_all(&[&(bytes.len() as u32).to_be_bytes(), bytes].concat()).unwrap();
    }

    pub fn send_packet(&mut self, packet: &OscPacket) {
        self.send_bytes(&rosc::encoder::encode(packet).unwrap());
    }

    pub fn send(&mut self, line: &str) {
        self.send_packet(&message(line));
    }

    /// Skips messages until one is wanted.
    pub fn next(&mut self, wanted: impl Fn(&OscMessage) -> bool) -> OscMessage {
        loop {
            let mut length = [0; 4];
            self.0.read_exact(&mut length).unwrap();
            let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
            self.0.read_exact(&mut bytes).unwrap();
            match rosc::decoder::decode_udp(&bytes).unwrap().1 {
                OscPacket::Message(message) if wanted(&message) => return message,
                _ => {}
            }
        }
    }

    pub fn next_notice(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let content = |message: &OscMessage| serde_json::from_str(&text(&message.args[0])).unwrap();
        content(&self.next(|message| message.addr == "/news/notice" && wanted(&content(message))))
    }

    /// The reply, or the error's cause.
    pub fn try_ask(&mut self, line: &str) -> Result<Value, String> {
        self.send(&format!("{line} reply_id 77"));
        let answer = self.next(|message| message.args.get(1) == Some(&OscType::Int(77)));
        let content = text(&answer.args[2]);
        if answer.addr == "/reply" { Ok(serde_json::from_str(&content).unwrap()) } else { Err(content) }
    }

    #[track_caller]
    pub fn ask(&mut self, line: &str) -> Value {
        self.try_ask(line).unwrap()
    }

    /// How many posts are alive, with everything sent so far in force.
    pub fn plays(&mut self) -> u64 {
        self.ask("/sync");
        self.ask("/status")["plays"].as_u64().unwrap()
    }
}

pub fn text(arg: &OscType) -> String {
    arg.clone().string().unwrap()
}
