//! Calls that feed live sources.

use std::sync::{Arc, Mutex};

use cuewire_dsp::Decibels;
use cuewire_engine::{Engine, LiveFormat, LiveSource};
use cuewire_error::{Error, Result, lock};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Apply, Caller, EmitterName};

fn source<'a>(caller: &'a Caller, name: &str) -> Result<&'a Mutex<LiveSource>> {
    let unknown = || Error::unknown("live source", name, caller.live_sources.keys().map(String::as_str));
    caller.live_sources.get(name).map(|source| &**source).ok_or_else(unknown)
}

/// Posts an event that plays "@live", to be fed by `push`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PostLive {
    /// The event.
    pub post_live: String,
    /// What later cues call this source, and its post. An earlier source of that name ends.
    pub name: String,
    /// The rate of its samples.
    #[schemars(range(min = 1_000, max = 384_000))]
    pub rate_hz: u32,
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
}

impl Apply for PostLive {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let mut format = LiveFormat::new(self.rate_hz, self.channels.unwrap_or(1));
        format = self.buffer.map_or(format, |seconds| format.buffer(seconds));
        format = self.drift_correction.map_or(format, |on| format.drift_correction(on));
        let mut post = engine.event(&self.post_live).volume(Decibels(self.volume_db));
        if let Some(emitter) = &self.emitter {
            post = post.emitter(caller.emitter(engine, emitter));
        }
        if let Some(position) = self.position {
            post = post.position(position);
        }
        let source = post.post_live(format)?;
        let play = source.play();
        caller.plays.insert(self.name.clone(), play);
        caller.live_sources.insert(self.name.clone(), Arc::new(Mutex::new(source)));
        caller.reply(json!({ "play": play }))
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
