//! The bank format as it is written. These comments are what editors show beside each key.

mod action;
mod bus;
mod event;
mod music;
mod number;
mod sound;
mod value;

use std::collections::BTreeMap;

pub(super) use action::*;
pub(super) use bus::*;
pub(super) use event::*;
pub(super) use music::*;
pub(super) use number::*;
use schemars::JsonSchema;
use serde::Deserialize;
pub(super) use sound::*;
pub(super) use value::*;

/// Events, sounds, buses and the values that drive them.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields, title = "Cuewire bank")]
pub(super) struct BankFile {
    /// The version of the bank format.
    #[schemars(range(min = 1, max = 1))]
    #[expect(dead_code, reason = "the schema refuses every version but this one")]
    format: Option<u32>,
    /// The resampler of the events in this file and the files that it includes. Default "high".
    pub quality: Option<Quality>,
    /// Other bank files that are loaded with this one.
    #[serde(default)]
    pub include: Vec<String>,
    /// What `{language}` in a path can stand for. The first is the default, and supplies what the others lack.
    #[schemars(length(min = 1, max = 256))]
    pub languages: Option<Vec<String>>,
    /// What the game posts.
    #[serde(default)]
    pub events: BTreeMap<String, Event>,
    /// Containers and files with settings, for events and other sounds to play.
    #[serde(default)]
    pub sounds: BTreeMap<String, Sound>,
    /// Loop points, markers and streaming, by file.
    #[serde(default)]
    pub clips: BTreeMap<String, Clip>,
    /// Submixes. The bus "master" always exists.
    #[serde(default)]
    pub buses: BTreeMap<String, Bus>,
    /// Numbers that the game sets.
    #[serde(default)]
    pub parameters: BTreeMap<String, Parameter>,
    /// Choices that the game sets, and switch containers read.
    #[serde(default)]
    pub switches: BTreeMap<String, SwitchGroup>,
    /// Global choices among mixes.
    #[serde(default)]
    pub states: BTreeMap<String, StateGroup>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Quality {
    /// Band-limited.
    High,
    /// Cubic, and cheaper.
    Fast,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scope {
    /// The emitter of the post.
    Emitter,
    /// Everywhere.
    Global,
}

/// What the bank says about one sound file.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(super) struct Clip {
    /// The start and end of its loop in seconds, in place of the file's own. Used only when it loops.
    pub loop_points: Option<[Seconds; 2]>,
    /// The same in frames of the file; the end is the first frame after the loop.
    pub loop_points_frames: Option<[u64; 2]>,
    /// Named moments in seconds, which the game is told of as a play passes them.
    #[serde(default)]
    pub markers: BTreeMap<String, Seconds>,
    /// The same in frames of the file.
    #[serde(default)]
    pub markers_frames: BTreeMap<String, u64>,
    /// Streams it, or holds it in memory, whatever the events that play it say.
    pub stream: Option<bool>,
    /// Its 4 channels are a first-order AmbiX field, not speakers. Files of 9 or 16 channels and `.amb` need no key.
    #[serde(default)]
    pub ambisonic: bool,
    /// It is no file: the game supplies its samples under this name.
    #[serde(default)]
    pub from_game: bool,
}
