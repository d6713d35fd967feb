//! A folder, a studio on it, and requests as the page makes them.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use cuewire::{Bank, Layout, Renderer, WavFormat, WavWriter};
use cuewire_studio::Studio;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

pub const HUM: &str = "[events.hum] # steady\nplay = \"half.wav\"\nloop = true\n";
const PATIENCE: Duration = Duration::from_secs(60);

pub fn until(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < PATIENCE, "never: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// `bank/bank.toml`. `half.wav`, whose every sample is 0.5, lies beside it and also one folder up.
pub struct Folder(TempDir);

impl Folder {
    pub fn new(bank: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("")).unwrap();
        folder.write("bank.toml", bank);
        for name in ["half.wav", "../half.wav"] {
            let mut writer =
                WavWriter::create(folder.path(name), 48_000, Layout::Stereo, WavFormat::default()).unwrap();
            writer.write(&[0.5; 9600]).unwrap();
            writer.finish().unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("bank").join(name)
    }

    /// In one piece, as editors do.
    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path("../next"), text).unwrap();
        fs::rename(self.path("../next"), self.path(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The test pulls its engine's samples.
    pub fn studio(&self) -> (Page, Speaker) {
        let mut speaker = None;
        let start = |builder: cuewire::EngineBuilder| {
            let (engine, renderer) = builder.build()?;
            speaker = Some(Speaker(renderer));
            Ok(engine)
        };
        let (studio, _) = Studio::open(&self.path("bank.toml"), Bank::builder(), start).unwrap();
        (Page(studio), speaker.unwrap())
    }
}

pub struct Speaker(pub Renderer);

impl Speaker {
    /// Renders until `half.wav` comes out this much lower.
    pub fn reaches(&mut self, level_db: f32) {
        let (expected, mut block) = (0.5 * 10f32.powf(level_db / 20.0), [0.0; 4096]);
        until(&format!("a level of {level_db} dB"), || {
            self.0.render(&mut block);
            block.iter().all(|sample| (sample - expected).abs() < 1e-4)
        });
    }
}

pub struct Page(pub Studio);

impl Page {
    /// The address and the token.
    pub fn parts(&self) -> (&str, &str) {
        self.0.url().strip_prefix("http://").unwrap().split_once("/?token=").unwrap()
    }

    /// `head` is the first line and some headers. Gives the status, and all that follows it.
    pub fn send(&self, head: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(self.parts().0).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        write!(stream, "{head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        (reply["HTTP/1.1 ".len()..][..3].parse().unwrap(), reply)
    }

    pub fn ask(&self, request: Json) -> Result<Json, String> {
        let (address, token) = self.parts();
        let (status, reply) =
            self.send(&format!("POST /{token}/api HTTP/1.1\r\nHost: {address}"), &request.to_string());
        let answer: Json = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
        if status == 200 { Ok(answer) } else { Err(answer["error"].as_str().unwrap().into()) }
    }

    /// One that has no details.
    pub fn command(&self, name: &str) -> Result<Json, String> {
        self.ask(json!({ name: {} }))
    }

    pub fn live(&self) -> Json {
        self.ask(json!({ "live": { "cursor": { "run": 0, "time": 0, "post": 0 } } })).unwrap()
    }

    pub fn control(&self, control: Json) -> Result<Json, String> {
        self.ask(json!({ "control": control }))
    }

    /// As a page does, it looks again if the bank has moved on meanwhile.
    pub fn edit_with(&self, changes: Json, gesture: Option<&str>) -> Result<Json, String> {
        let tries = (0..5).map(|_| {
            let revision = &self.command("bank").unwrap()["revision"];
            self.ask(json!({ "edit": { "revision": revision, "changes": changes, "gesture": gesture } }))
        });
        tries
            .into_iter()
            .find(|answer| !answer.as_ref().is_err_and(|cause| cause.contains("just now")))
            .unwrap()
    }

    /// Sets a key of the event `hum`.
    pub fn edit(&self, key: &str, value: impl Into<Json>) -> Result<Json, String> {
        self.edit_with(change("bank.toml", key, value), None)
    }
}

pub fn change(file: &str, key: &str, value: impl Into<Json>) -> Json {
    json!([{ "file": file, "path": ["events", "hum", key], "value": value.into() }])
}

#[track_caller]
pub fn refused(answer: Result<Json, String>, words: &str) {
    assert!(answer.as_ref().is_err_and(|cause| cause.contains(words)), "{answer:?}");
}
