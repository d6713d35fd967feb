//! Plays a case through the product, from the text of its files.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use cuewire::internal::Playback;
use cuewire::{Bank, Engine, Scene};
use serde_json::Value as Json;
use tempfile::TempDir;

use super::case::{COMPARED, Case, Kind, Trouble};
use super::clips;
use super::compare::{ONE_MACHINE, PEERS, Pair, REPLAY};

pub enum Failure {
    /// The product would not take the bank or the scene.
    Refused(String),
    Panicked,
    /// In this many frames.
    Disagreed(String, usize),
}

impl<Cause: std::error::Error> From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self::Refused(cause.to_string())
    }
}

/// Holds the clips.
pub struct Runner(TempDir);

impl Runner {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        clips::write(folder.path());
        Self(folder)
    }

    pub fn bank(&self, case: &Case) -> Result<Bank, Failure> {
        Ok(Bank::builder().text(self.0.path().join("bank.toml"), toml_text(&case.bank)).build()?)
    }

    fn read(&self, scene: &Json, bank: &Bank) -> cuewire::Result<Scene> {
        Scene::from_toml(self.0.path().join("scene.toml"), &toml_text(scene), bank.clone())
    }

    /// Gives the compared stretch, if both machines heard the same in it.
    pub fn check(&self, case: &Case) -> Result<Pair, Failure> {
        catch_unwind(AssertUnwindSafe(|| self.compare(case))).unwrap_or(Err(Failure::Panicked))
    }

    /// Cases run at a low rate for speed. There a cell takes 16 ms, and what is ramped from cell to cell can differ
    /// by over a millisecond between peers, so those that disagree now and then are judged at a game's rate.
    pub fn judge(&self, case: &mut Case) -> Result<Pair, Failure> {
        match self.check(case) {
            Err(Failure::Disagreed(_, frames))
                if case.kind == Kind::Session && frames < case.rate as usize / 4 =>
            {
                case.rate = 48_000;
                self.check(case)
            }
            verdict => verdict,
        }
    }

    fn compare(&self, case: &Case) -> Result<Pair, Failure> {
        let bank = self.bank(case)?;
        let scene = self.read(&case.scene(), &bank)?;
        let (pair, tolerance) = match (case.kind, case.truth()) {
            (_, Some(truth)) => {
                (ends(&scene, &self.read(&truth, &bank)?.render()?, &scene.render()?), ONE_MACHINE)
            }
            (Kind::Seek, _) => return self.seek(case, &scene),
            _ => {
                let outcome = scene.simulate()?;
                (ends(&scene, outcome.samples("ana")?, outcome.samples("ben")?), PEERS)
            }
        };
        pair.disagreement(tolerance)
            .map_or(Ok(pair), |found| Err(Failure::Disagreed(found.to_string(), found.frames())))
    }

    fn seek(&self, case: &Case, scene: &Scene) -> Result<Pair, Failure> {
        let (path, channels) = (self.0.path().join("scene.cwr"), scene.layout().channels());
        let mut live = vec![0.0; scene.frames() as usize * channels];
        let mut playback = Playback::new(scene, scene.builder().record(&path))?;
        playback.render(&mut live)?;
        playback.finish()?;
        let mut replay = Engine::builder(scene.bank().clone()).replay(&path)?;
        // The tails of effects start empty.
        let has_effects = case.bank.to_string().contains("\"effects\"");
        let moments =
            case.troubles.iter().filter_map(|it| if let Trouble::Seek(to) = *it { Some(to) } else { None });
        for to in [0.0].into_iter().chain(moments) {
            replay.seek(to)?;
            let (first, skipped) = (frames(scene, to), if has_effects { frames(scene, 1.0) } else { 0 });
            let mut heard = vec![0.0; live.len() - first * channels];
            replay.render(&mut heard)?;
            let (first, heard) = (first + skipped, heard.split_off(skipped * channels));
            let pair =
                Pair { expected: live[first * channels..].to_vec(), heard, channels, first, rate: case.rate };
            if let Some(found) = pair.disagreement(REPLAY) {
                return Err(Failure::Disagreed(format!("in a replay from {to} s, {found}"), found.frames()));
            }
        }
        Ok(ends(scene, &live, &live))
    }

    /// Whether what was compared would have been otherwise with no changes, or with no correction.
    pub fn depends_on_history(&self, case: &Case, compared: Pair) -> Result<bool, Failure> {
        let scene = self.read(&case.without_history(), &self.bank(case)?)?;
        let samples = if case.kind == Kind::Session {
            scene.simulate()?.samples("ana")?.to_vec()
        } else {
            scene.render()?
        };
        Ok(Pair { heard: samples[compared.first * compared.channels..].to_vec(), ..compared }
            .disagreement(PEERS)
            .is_some())
    }
}

fn frames(scene: &Scene, seconds: f64) -> usize {
    (seconds * f64::from(scene.rate_hz())).round() as usize
}

fn ends(scene: &Scene, expected: &[f32], heard: &[f32]) -> Pair {
    let (first, channels) = (scene.frames() as usize - frames(scene, COMPARED), scene.layout().channels());
    Pair {
        expected: expected[first * channels..].to_vec(),
        heard: heard[first * channels..].to_vec(),
        channels,
        first,
        rate: scene.rate_hz(),
    }
}

/// Writes the files that the `cuewire` program needs to play a case, and returns their text.
pub fn save(case: &Case, folder: &Path) -> String {
    std::fs::create_dir_all(folder).unwrap();
    clips::write(folder);
    let files = [
        ("bank.toml", Some(case.bank.clone())),
        ("scene.toml", Some(case.scene())),
        ("truth.toml", case.truth()),
    ];
    let mut all = String::new();
    for (name, text) in files.into_iter().filter_map(|(name, file)| Some((name, toml_text(&file?)))) {
        std::fs::write(folder.join(name), &text).unwrap();
        if name != "truth.toml" {
            all += &format!("# {name}\n{text}");
        }
    }
    all
}

/// A line for each key, cue and definition.
fn toml_text(file: &Json) -> String {
    let inline = |value: &Json| toml::Value::try_from(value).unwrap().to_string();
    let (mut text, mut tables) = (String::new(), String::new());
    for (key, value) in file.as_object().unwrap() {
        match value {
            Json::Array(items) if items.is_empty() => {}
            Json::Array(items) => {
                text += &format!("{key} = [\n");
                text.extend(items.iter().map(|item| format!("    {},\n", inline(item))));
                text += "]\n";
            }
            Json::Object(entries) => {
                for (name, entry) in entries {
                    let name = if name.contains('.') { format!("{name:?}") } else { name.clone() };
                    tables += &format!("{key}.{name} = {}\n", inline(entry));
                }
            }
            _ => text += &format!("{key} = {}\n", inline(value)),
        }
    }
    text + &tables
}
