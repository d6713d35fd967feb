//! A call with its moment and its caller.

use std::borrow::Cow;

use cuewire_dsp::SessionTime;
use cuewire_engine::Engine;
use cuewire_error::{Result, check};
use cuewire_model::tempo::Quantize;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json};

use super::{Call, Caller, Verb};

/// One entry of a scene's `cues`, or one message to a daemon.
#[derive(Clone, Debug)]
pub struct Cue {
    /// Seconds into the scene at which the call is made.
    pub at: f64,
    /// The peer that makes it, or `"server"`.
    pub by: Option<String>,
    /// The session time at which it takes effect, in seconds.
    pub start: Option<f64>,
    /// The grid line that it waits for.
    pub quantize: Option<Quantize>,
    /// The tick that it belongs to.
    pub tick: Option<u64>,
    /// What it does.
    pub call: Call,
}

/// The keys that every cue may have.
#[derive(Deserialize, JsonSchema)]
struct Common {
    /// Seconds into the scene at which the call is made.
    #[serde(default)]
    #[schemars(range(min = 0, max = 1e7))]
    at: f64,
    /// The peer that makes the call, or "server". `render` ignores it.
    by: Option<String>,
    /// The session time at which it takes effect, in seconds. In a scene that is scene time.
    #[schemars(range(min = -1e9, max = 1e9))]
    start: Option<f64>,
    /// It waits for the next "beat", the next "bar", or the next multiple of this many beats.
    quantize: Option<GridLine>,
    /// The tick of the game's simulation that it belongs to, so that it can be rolled back.
    tick: Option<u64>,
}

const COMMON_KEYS: [&str; 5] = ["at", "by", "start", "quantize", "tick"];

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`quantize` takes \"beat\", \"bar\" or a number of beats")]
enum GridLine {
    Named(NamedGridLine),
    Beats(f64),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum NamedGridLine {
    Beat,
    Bar,
}

impl Cue {
    /// Makes the call, and returns its answer if it has one. Its moment is that of `engine`, unless it has its own.
    pub fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<Option<Json>> {
        let mut engine = Cow::Borrowed(engine);
        if let Some(tick) = self.tick {
            engine = Cow::Owned(engine.tick(tick)?);
        }
        if let Some(start) = self.start {
            let time = SessionTime::from_seconds(check::within("start", start, -1e9..=1e9)?);
            engine = Cow::Owned(engine.at_time(time));
        }
        if let Some(quantize) = self.quantize {
            engine = Cow::Owned(engine.quantized(quantize)?);
        }
        self.call.apply(&engine, caller).map(|()| caller.take_reply())
    }
}

impl Verb {
    /// A cue of this kind from its keys, the verb's included.
    pub fn cue(&self, mut keys: Map<String, Json>) -> serde_json::Result<Cue> {
        let common: Map<_, _> = COMMON_KEYS.iter().filter_map(|key| keys.remove_entry(*key)).collect();
        let Common { at, by, start, quantize, tick } = serde_json::from_value(common.into())?;
        let quantize = quantize.map(|line| match line {
            GridLine::Named(NamedGridLine::Beat) => Quantize::Beat,
            GridLine::Named(NamedGridLine::Bar) => Quantize::Bar,
            GridLine::Beats(beats) => Quantize::Beats(beats),
        });
        Ok(Cue { at, by, start, quantize, tick, call: (self.parse)(&keys.into())? })
    }

    /// The schema of a cue of this kind, with the keys that all cues have.
    pub fn schema(&self, generator: &mut SchemaGenerator) -> Schema {
        let mut schema = Call::schema_of(self.name, generator);
        let mut common = Common::json_schema(generator).to_value();
        if let (Some(Json::Object(keys)), Json::Object(common)) =
            (schema.get_mut("properties"), &mut common["properties"])
        {
            keys.append(common);
        }
        schema
    }
}

impl<'de> Deserialize<'de> for Cue {
    /// One cue's verb may be another's option, as `emitter` is a post's: the verb is the one that takes every key.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let keys = Map::deserialize(deserializer)?;
        let mut first_error = None;
        for verb in Call::VERBS.iter().filter(|verb| keys.contains_key(verb.name)) {
            match verb.cue(keys.clone()) {
                Ok(cue) => return Ok(cue),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error
            .map_or_else(|| D::Error::custom("a cue needs a verb, such as `post`"), D::Error::custom))
    }
}

impl JsonSchema for Cue {
    fn schema_name() -> Cow<'static, str> {
        "Cue".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let kinds: Vec<Schema> = Call::VERBS.iter().map(|verb| verb.schema(generator)).collect();
        json_schema!({ "description": "One call to the engine, at its moment.", "anyOf": kinds })
    }
}
