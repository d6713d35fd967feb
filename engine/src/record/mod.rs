//! Recording what an engine is told, and replaying it.
//!
//! The audio thread's tap feeds a `writer`, which puts `format`'s entries into a file and runs a silent player
//! for `checkpoint`s. A `replay` finds its way through the `index`, and takes entries from a `cursor`.
//! A `ring` keeps the same in memory, for a `kill_cam`.

mod banks;
mod checkpoint;
mod cursor;
mod format;
mod index;
mod kill_cam;
mod listing;
mod player;
mod recorder;
mod replay;
mod ring;
mod seek;
mod viewpoint;
mod writer;

pub use kill_cam::KillCam;
pub use listing::{ListedEntry, list_recording};
pub(crate) use recorder::Recorder;
pub use replay::Replay;
pub(crate) use ring::Ring;
