//! Whoever makes calls: its names for plays and emitters, and where its files are.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use cuewire_engine::{Emitter, Engine, Play};
use cuewire_error::{Error, Result};
use rustc_hash::FxHashMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value as Json;

/// A scene on one machine, or one client of a daemon.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// By the `name` of their posts. A name that is used again stands for its newest post.
    pub plays: FxHashMap<String, Play>,
    /// Local emitters, each made by the first use of its name.
    pub emitters: FxHashMap<String, Emitter>,
    /// By the `name` of their posts.
    pub(crate) live_sources: FxHashMap<String, std::sync::Arc<std::sync::Mutex<cuewire_engine::LiveSource>>>,
    /// What paths are relative to.
    pub folder: PathBuf,
    /// Paths must stay inside `folder`.
    pub is_confined: bool,
    /// Every post is local, whatever its `to`.
    pub is_alone: bool,
    /// A name that it does not know is of a play that is over, or else is `#` and the play's number.
    pub forgets_plays: bool,
    reply: Option<Json>,
}

/// A local emitter by name, or an entity by its network id.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an emitter is a name, or an entity's network id")]
pub enum EmitterName {
    /// Made by its first use.
    Local(String),
    /// The same on every machine.
    Entity(u32),
}

impl Caller {
    /// A caller with no names yet.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..Self::default() }
    }

    pub(crate) fn play(&self, name: &str) -> Result<Play> {
        let unknown = || Error::unknown("post named", name, self.plays.keys().map(String::as_str));
        let numbered =
            || Play::from_bits(name.strip_prefix('#').and_then(|bits| bits.parse().ok()).unwrap_or(0));
        self.plays.get(name).copied().or_else(|| self.forgets_plays.then(numbered)).ok_or_else(unknown)
    }

    pub(crate) fn emitter(&mut self, engine: &Engine, name: &EmitterName) -> Emitter {
        match name {
            EmitterName::Entity(network_id) => Emitter::entity(*network_id),
            EmitterName::Local(name) => {
                *self.emitters.entry(name.clone()).or_insert_with(|| engine.new_emitter())
            }
        }
    }

    /// The path that `written` means, with either kind of slash.
    pub(crate) fn path(&self, written: &str) -> Result<PathBuf> {
        let relative = PathBuf::from(written.replace('\\', "/"));
        let path: PathBuf =
            self.folder.join(&relative).components().filter(|part| *part != Component::CurDir).collect();
        let only_descends =
            relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if self.is_confined && !(only_descends && self.holds(&path)) {
            return Err(Error::invalid("a path", "inside the bank's folder", format_args!("`{written}`")));
        }
        Ok(path)
    }

    /// Follows symbolic links, through as much of `path` as exists.
    fn holds(&self, path: &Path) -> bool {
        let here = Path::new(".");
        let existing = path.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(here);
        match (existing.canonicalize(), here.join(&self.folder).canonicalize()) {
            (Ok(real), Ok(folder)) => real.starts_with(folder),
            _ => false,
        }
    }

    /// Answers the call that is being made.
    pub(crate) fn reply(&mut self, answer: impl Serialize) -> Result<()> {
        self.reply = Some(serde_json::to_value(answer).map_err(Error::setup)?);
        Ok(())
    }

    pub(super) fn take_reply(&mut self) -> Option<Json> {
        self.reply.take()
    }
}

/// The value of a verb that needs none, as in `stop_all = true`.
#[derive(Clone, Copy, Debug)]
pub struct Yes;

impl<'de> Deserialize<'de> for Yes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        bool::deserialize(deserializer)?
            .then_some(Self)
            .ok_or_else(|| D::Error::custom("it can only be true"))
    }
}

impl JsonSchema for Yes {
    fn schema_name() -> Cow<'static, str> {
        "Yes".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "boolean", "const": true })
    }
}
