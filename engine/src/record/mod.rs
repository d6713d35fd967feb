//! Recording what an engine is told, and replaying it.
//!
//! The audio thread's tap feeds a `writer`, which puts `format`'s entries into a file and runs a silent player
//! for `checkpoint`s. A `replay` finds its way through the `index`, and takes entries from a `cursor`.

mod banks;
mod checkpoint;
mod cursor;
mod format;
mod index;
mod listing;
mod recorder;
mod replay;
mod seek;
mod viewpoint;
mod writer;

pub use listing::{ListedEntry, list_recording};
pub(crate) use recorder::Recorder;
pub use replay::Replay;
