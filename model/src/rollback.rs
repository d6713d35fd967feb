//! How the game edits the audio thread's log of commands when a rollback shows that the past was different.

use cuewire_dsp::Frame;
use serde::{Deserialize, Serialize};

use crate::Handle;

/// Names a command in the log, or the start of a tick there. The game mints it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntryId(pub u64);

/// Where a command belongs in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The command before it in its tick, or else the start of the tick.
    pub after: EntryId,
    /// When its tick was first played.
    pub frame: Frame,
}

/// One edit. `Tick` and `Tag` take effect at once, and the others wait for a `Correct` or a `Confirm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Edit {
    /// A tick begins. Each has a greater id than the last.
    Tick(EntryId),
    /// Names the command that follows.
    Tag(EntryId),
    /// The command that follows belongs in the past.
    Insert {
        /// Its name.
        id: EntryId,
        /// Where.
        place: Place,
        /// It is a post that the game has had no notice of.
        is_new: bool,
    },
    /// A post happened in another tick, or did happen after all. It keeps the frame on which it began to sound.
    Move(EntryId, Place),
    /// A command never happened.
    Retract {
        /// Which.
        id: EntryId,
        /// The play that it began, to be cancelled if the log has let go of it.
        play: Option<Handle>,
    },
    /// A post never happened, but sounds on as a [phantom](crate::command::Admission::Phantom).
    Disown(EntryId),
    /// The edits so far make a whole correction. It is heard from the first cell that starts at or after its frame.
    Correct,
    /// The same, and nothing before this tick, which may be the next to begin, will be edited again.
    Confirm(EntryId),
}
