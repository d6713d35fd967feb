//! Calls that feed live sources.

use std::sync::{Arc, Mutex};

use cuewire_dsp::Decibels;
use cuewire_engine::{Engine, LiveFormat, LiveSource, PostBuilder};
use cuewire_error::{Error, Result, lock};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Apply, Caller, EmitterName};

fn source<'a>(caller: &'a Caller, name: &str) -> Result<&'a Mutex<LiveSource>> {
    let unknown = || Error::unknown("live source", name, caller.live_sources.keys().map(String::as_str));
    caller.live_sources.get(name).map(|source| &**source).ok_or_else(unknown)
}

/// Keeps a source under its name, in place of any earlier one.
pub(super) fn keep(caller: &mut Caller, name: &str, source: LiveSource) -> Result<()> {
    let play = source.play();
    caller.plays.insert(name.to_owned(), play);
    caller.live_sources.insert(name.to_owned(), Arc::new(Mutex::new(source)));
    caller.reply(json!({ "play": play }))
}

/// Posts an event that plays "@live", to be fed by `push`, from a file or from a capture device.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PostLive {
    /// The event.
    pub post_live: String,
    /// What later cues call this source, and its post; the event's name by default. An earlier source of that name ends.
    pub name: Option<String>,
    /// The rate of its samples.
    #[schemars(range(min = 1_000, max = 384_000))]
    pub rate_hz: Option<u32>,
    /// 1 by default.
    #[schemars(range(min = 1, max = 8))]
    pub channels: Option<usize>,
    /// Seconds that are kept in hand; 0.06 by default.
    #[schemars(range(min = 0.01, max = 10))]
    pub buffer: Option<f64>,
    /// Its speed is trimmed to follow the clock that makes the samples; true by default.
    pub drift_correction: Option<bool>,
    /// The emitter that it follows.
    pub emitter: Option<EmitterName>,
    /// Where it is, if it has no emitter or until that has been placed.
    pub position: Option<[f32; 3]>,
    /// Added to the event's level.
    #[serde(default)]
    pub volume_db: f32,
    /// Who hears it as voice chat, which this machine does not play: "all", a list of peers, { all_but = PEER } or
    /// { group = NAME }.
    #[cfg(feature = "files")]
    pub to: Option<super::post::To>,
    /// The scene (a level) that it belongs to.
    #[cfg(feature = "files")]
    pub scene: Option<String>,
    /// A sound file that feeds it in real time, in place of `push`.
    #[cfg(feature = "files")]
    pub file: Option<String>,
    /// A capture device that feeds it, or "default".
    #[cfg(feature = "files")]
    pub input: Option<String>,
}

impl PostLive {
    /// What later cues call it.
    pub fn name(&self) -> &String {
        self.name.as_ref().unwrap_or(&self.post_live)
    }

    fn pushed(&self, post: PostBuilder<'_>) -> Result<LiveSource> {
        let unfed = || Error::invalid("a live source", "given `rate_hz`, `file` or `input`", "none of them");
        let mut format = LiveFormat::new(self.rate_hz.ok_or_else(unfed)?, self.channels.unwrap_or(1));
        format = self.buffer.map_or(format, |seconds| format.buffer(seconds));
        post.post_live(self.drift_correction.map_or(format, |on| format.drift_correction(on)))
    }

    #[cfg(feature = "files")]
    fn open(&self, post: PostBuilder<'_>, caller: &Caller) -> Result<LiveSource> {
        let mut peers = Vec::new();
        let post =
            post.to(self.to.as_ref().map_or(cuewire_engine::Audience::Local, |to| to.audience(&mut peers)));
        let post = self.scene.iter().fold(post, |post, scene| post.scene(scene));
        match (&self.file, self.input.as_deref()) {
            (None, None) => self.pushed(post),
            (Some(file), None) => post.post_file(&caller.path(file)?),
            #[cfg(feature = "device")]
            (None, Some(input)) => post.post_input(Some(input).filter(|&name| name != "default")),
            #[cfg(not(feature = "device"))]
            (None, Some(_)) => Err(Error::setup("this build has no `device` feature, and so no capture")),
            (Some(_), Some(_)) => Err(Error::invalid("a live source", "given `file` or `input`", "both")),
        }
    }

    #[cfg(not(feature = "files"))]
    fn open(&self, post: PostBuilder<'_>, _: &Caller) -> Result<LiveSource> {
        self.pushed(post)
    }
}

impl Apply for PostLive {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let mut post = engine.event(&self.post_live).volume(Decibels(self.volume_db));
        if let Some(emitter) = &self.emitter {
            post = post.emitter(caller.emitter(engine, emitter));
        }
        if let Some(position) = self.position {
            post = post.position(position);
        }
        let source = self.open(post, caller)?;
        keep(caller, self.name(), source)
    }
}

/// Feeds a live source.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Push {
    /// Its name.
    pub push: String,
    /// Whole, interleaved frames.
    pub samples: Vec<f32>,
}

impl Apply for Push {
    fn apply(&self, _: &Engine, caller: &mut Caller) -> Result<()> {
        lock(source(caller, &self.push)?).push(&self.samples).map(drop)
    }
}

/// Asks for a live source's buffer, trim and faults.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LiveStatus {
    /// Its name.
    pub live_status: String,
}

impl Apply for LiveStatus {
    fn apply(&self, _: &Engine, caller: &mut Caller) -> Result<()> {
        let status = lock(source(caller, &self.live_status)?).status();
        caller.reply(status)
    }
}

/// Ends a live source. What has been pushed plays out.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EndLive {
    /// Its name.
    pub end_live: String,
}

impl Apply for EndLive {
    fn apply(&self, _: &Engine, caller: &mut Caller) -> Result<()> {
        source(caller, &self.end_live)?;
        caller.live_sources.remove(&self.end_live);
        Ok(())
    }
}
