//! The engine that the studio shows: its own, or a game's.

mod attached;
mod own;

use std::path::Path;

pub use attached::Attached;
use cuewire::Bank;
pub use own::Own;
use serde_json::Value as Json;

use crate::error::Result;

/// An engine's state, and what has happened since the last reading.
pub struct Reading {
    pub inspection: Json,
    pub notices: Vec<Json>,
    /// Its output, interleaved.
    pub samples: Vec<f32>,
    /// Nothing that was read before is of this engine.
    pub is_first: bool,
}

pub enum Loaded {
    Heard,
    /// The bank may be sound, but the engine cannot be given it, for this reason.
    Unheard(String),
}

pub trait Link: Send + Sync {
    /// For one thread.
    fn read(&self) -> Result<Reading>;

    /// Makes a call, which is spelt as a scene's cue.
    fn cue(&self, cue: &Json) -> Result<Json>;

    /// Has it play `bank`, which is that of `folder` with these texts in place of the files of those names.
    fn load(&self, bank: &Bank, folder: &Path, drafts: &[(&str, &[u8])]) -> Result<Loaded>;
}
