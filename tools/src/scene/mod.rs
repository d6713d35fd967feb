//! Scenes: timed scripts of everything that an engine can do.

mod emitters;
mod moves;
pub(crate) mod peer;
mod playback;
mod script;

use std::fs::File;
use std::path::Path;

use cuewire_assets::source::{DiskFiles, FileSource};
use cuewire_assets::{Document, Place, Problem, Problems, Schema, find_file, path_beside, read_text};
use cuewire_dsp::{Layout, SampleRate};
use cuewire_engine::{Bank, BankBuilder, Engine, EngineBuilder};
use cuewire_error::{Error, Result};
pub use playback::{Playback, Summary};
pub use script::Script;

use crate::CapacityChoices;
use crate::call::Caller;

/// A timed script of calls, with its bank. It is read from the TOML file that `cuewire render` takes.
///
/// Safe on any thread; not real-time safe.
///
/// ```no_run
/// let scene = cuewire::Scene::open("tests/ambush.toml")?;
/// let samples = scene.render()?;
/// assert!(samples.iter().all(|sample| sample.abs() <= 1.0), "the ambush clips");
/// # Ok::<(), cuewire::Error>(())
/// ```
#[derive(Debug)]
pub struct Scene {
    script: Script,
    document: Document,
    bank: Bank,
    warnings: Vec<Problem>,
}

impl Scene {
    /// Reads a scene file and loads its bank.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path.as_ref(), Bank::builder())
    }

    /// Reads a scene from its text. `path` names it in messages, and paths in it are relative to that.
    /// It plays from `bank`, whatever its own `bank` key says.
    pub fn from_toml(path: impl AsRef<Path>, text: &str, bank: Bank) -> Result<Self> {
        Self::read(path.as_ref(), text.as_bytes(), |_, _, _| Ok(Some(bank)))
    }

    /// The scene's bank file is added to `bank`.
    #[doc(hidden)]
    pub fn open_with(path: &Path, bank: BankBuilder) -> Result<Self> {
        Self::open_from(&DiskFiles, path, File::open(path).and_then(read_text), bank)
    }

    /// The same for a scene that has been read from `source`.
    #[doc(hidden)]
    pub fn open_from(
        source: &dyn FileSource,
        path: &Path,
        bytes: std::io::Result<Vec<u8>>,
        bank: BankBuilder,
    ) -> Result<Self> {
        let bytes = bytes.map_err(|cause| {
            Error::Scene(vec![Problem::in_file(path, format!("cannot read the scene: {cause}"))])
        })?;
        Self::read(path, &bytes, |place, written, problems| {
            let file = find_file(source, place, written, problems);
            Ok(file.map(|file| bank.file(file).build()).transpose()?)
        })
    }

    fn read(
        path: &Path,
        bytes: &[u8],
        load: impl FnOnce(Place<'_>, &str, &mut Problems) -> Result<Option<Bank>>,
    ) -> Result<Self> {
        let mut problems = Problems::default();
        let Some(mut document) = Document::parse(path, bytes, &mut problems) else {
            return Err(failure(problems));
        };
        let script = document.read::<Script>(&Self::schema(), &mut problems);
        let Some(mut script) = script else { return Err(failure(problems)) };
        script.expand_moves(document.root(), &mut problems);
        if script.layout.is_some() && script.channels != 2 {
            problems.push(
                document
                    .root()
                    .get("channels")
                    .error("a binaural mix has 2 channels")
                    .help("remove `channels`"),
            );
        } else if script.head.is_some() && script.layout.is_none() {
            problems.push(
                document
                    .root()
                    .get("head")
                    .error("only a binaural mix has a head")
                    .help("add `layout = \"binaural\"`"),
            );
        }
        let bank = match load(document.root().get("bank"), &script.bank, &mut problems) {
            Err(Error::Bank(error)) if problems.has_errors() => {
                error.problems().iter().for_each(|problem| problems.push(problem.clone()));
                None
            }
            loaded => loaded?,
        };
        let Some(bank) = bank.filter(|_| !problems.has_errors()) else { return Err(failure(problems)) };
        for (index, _) in script.cues.iter().enumerate().filter(|(_, cue)| cue.at > script.seconds) {
            let place = document.root().get("cues").at(index).get("at");
            problems.push(place.warning("this cue comes after the scene's end").help("raise `seconds`"));
        }
        let mut scene = Self { script, document, bank, warnings: Vec::new() };
        scene.warn_of_unused_emitters(&mut problems);
        scene.warnings = problems.into_sorted();
        Ok(scene)
    }

    /// Frames a second.
    pub fn rate_hz(&self) -> u32 {
        self.script.rate
    }

    /// The speakers that it is mixed for.
    pub fn layout(&self) -> Layout {
        match self.script.layout {
            Some(script::NamedLayout::Binaural) => Layout::Binaural,
            None => Layout::from_channels(self.script.channels as usize).unwrap_or_default(),
        }
    }

    /// Its length: round(seconds × rate).
    pub fn frames(&self) -> u64 {
        SampleRate(self.script.rate).frames(self.script.seconds)
    }

    /// The bank that it starts with.
    pub fn bank(&self) -> &Bank {
        &self.bank
    }

    /// Replaces its `seed`, to try it with other draws.
    pub fn set_seed(&mut self, seed: u64) {
        self.script.seed = seed;
    }

    /// What in the scene file is probably not as its author meant it.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// Plays it on one machine, and returns its interleaved samples. They are the same on every run.
    pub fn render(&self) -> Result<Vec<f32>> {
        let mut playback = Playback::new(self, self.builder())?;
        let (mut samples, mut block) = (Vec::new(), vec![0.0; 4096 * self.layout().channels()]);
        while let rendered @ [_, ..] = playback.render(&mut block)? {
            samples.try_reserve(rendered.len()).map_err(Error::setup)?;
            samples.extend_from_slice(rendered);
        }
        playback.finish().map(|_| samples)
    }
}

#[doc(hidden)]
impl Scene {
    pub fn schema() -> Schema {
        Schema::of::<Script>()
    }

    pub fn script(&self) -> &Script {
        &self.script
    }

    /// Takes these in place of the scene's own.
    pub fn choose_capacities(&mut self, choices: &CapacityChoices) {
        self.script.capacities.overlay(choices);
    }

    /// The whole file, to report problems at.
    pub fn place(&self) -> Place<'_> {
        self.document.root()
    }

    /// An engine as the scene describes it.
    pub fn builder(&self) -> EngineBuilder {
        let head = self.script.head.iter().map(|head| path_beside(self.document.path(), head));
        head.fold(Engine::builder(self.bank.clone()), EngineBuilder::head)
            .rate_hz(self.rate_hz())
            .layout(self.layout())
            .seed(self.script.seed)
            .capacities(self.script.capacities.resolve(self.script.voices))
            .kill_cam_window(self.script.kill_cam_window.unwrap_or_else(|| self.longest_kill_cam()))
            .record_voice_chat(self.script.record_voice_chat)
    }

    fn longest_kill_cam(&self) -> f64 {
        let seconds = self.script.cues.iter().map(|cue| match &cue.call {
            #[cfg(feature = "files")]
            crate::Call::PostKillCam(cam) => cam.last.max(f64::EPSILON),
            _ => 0.0,
        });
        seconds.fold(0.0, f64::max)
    }

    /// A caller whose paths are relative to the scene file.
    pub fn caller(&self) -> Caller {
        Caller::in_folder(path_beside(self.document.path(), ""))
    }

    /// The cues' indices in order of time, and within one time in the order of the file.
    pub fn cue_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.script.cues.len()).collect();
        order.sort_by(|&a, &b| (self.script.cues[a].at + 0.0).total_cmp(&(self.script.cues[b].at + 0.0)));
        order
    }

    /// The line of a cue's verb.
    pub fn cue_place(&self, cue: usize) -> Place<'_> {
        match self.script.move_starts.iter().rposition(|&start| start <= cue) {
            Some(index) => self.place().get("moves").at(index).get("points"),
            None => self.place().get("cues").at(cue).get(self.script.cues[cue].call.verb()),
        }
    }

    /// The error of a cue, at the line most to blame.
    pub fn blame(&self, cue: usize, error: &Error) -> Problem {
        let keys: &[&str] = match error {
            Error::Unknown { kind: "post named", .. } => &["play"],
            Error::Unknown { kind: "parameter", .. } => &["parameters"],
            Error::Unknown { kind: "switch", .. } => &["switches"],
            Error::Unknown { kind: "switch value" | "state", .. } => &["switches", "value"],
            Error::Invalid { what, .. } => &[what],
            Error::Setup(_) => &["file"],
            Error::NoTempo => &["quantize"],
            _ => &[],
        };
        let table = self.place().get("cues").at(cue);
        let place = keys.iter().find(|key| table.has(key)).map_or(self.cue_place(cue), |key| table.get(key));
        place.error(error.to_string())
    }
}

pub(crate) fn failure(problems: Problems) -> Error {
    Error::Scene(problems.into_sorted().into_iter().filter(Problem::is_error).collect())
}
