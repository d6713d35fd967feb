//! What `cuewire render` and `cuewire replay` do, for the tests that compare platforms.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "this is the module's ABI")]

use std::ffi::OsString;
use std::io;
use std::path::Path;

use cuewire_assets::read_text;
use cuewire_assets::source::{FileSource, OpenFile};
use cuewire_dsp::Layout;
use cuewire_engine::{Bank, Engine};
use cuewire_tools::Scene;
use serde_json::json;

use cuewire_web::{Fetched, Output, emit, emit_json, run};

/// The tests' server, which also lists folders, so that a bank's patterns match.
#[derive(Default)]
struct Served(Fetched);

impl FileSource for Served {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        self.0.open(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let names: Vec<String> = serde_json::from_reader(self.open(&folder.join("*.names"))?)?;
        Ok(names.into_iter().map(OsString::from).collect())
    }
}

fn emit_wav(rate_hz: u32, layout: Layout, samples: &[f32]) {
    let frames = (samples.len() / layout.channels()) as u64;
    emit(Output::File, 0.0, &cuewire_host::float_header(rate_hz, layout, frames));
    for run in samples.chunks(1 << 20) {
        emit(Output::File, 0.0, &Vec::from_iter(run.iter().flat_map(|sample| sample.to_le_bytes())));
    }
}

/// Takes a list of one path.
#[unsafe(no_mangle)]
extern "C" fn render_scene() {
    run(|input| {
        let ([path], source): ([String; 1], _) = (serde_json::from_slice(&input)?, Served::default());
        let (path, bank) = (Path::new(&path), Bank::builder().source(Served::default()));
        let scene = Scene::open_from(&source, path, source.open(path).and_then(read_text), bank)?;
        emit_wav(scene.rate_hz(), scene.layout(), &scene.render()?);
        let warnings = scene.bank().warnings().iter().chain(scene.warnings());
        emit_json(&json!(Vec::from_iter(warnings.map(ToString::to_string))))
    });
}

/// Takes the paths of a recording and of its bank.
#[unsafe(no_mangle)]
extern "C" fn replay() {
    run(|input| {
        let [recording, bank]: [String; 2] = serde_json::from_slice(&input)?;
        let bank = Bank::builder().source(Served::default()).file(bank).build()?;
        let mut replay = Engine::builder(bank).replay_from(&Served::default(), recording.as_ref())?;
        let mut samples = vec![0.0; replay.frames() as usize * replay.layout().channels()];
        replay.render(&mut samples)?;
        emit_wav(replay.rate_hz(), replay.layout(), &samples);
        emit_json(&replay.warnings())
    });
}
