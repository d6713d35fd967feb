//! What the audio thread tells the game.

use cuewire_dsp::{Frame, SessionTime};
use serde::{Deserialize, Serialize};

use crate::{Handle, Id};

/// Something that happened, with its exact frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notice {
    /// To a post. Each ends in exactly one `Finished` or `Refused`.
    Play {
        /// When.
        frame: Frame,
        /// Which post.
        handle: Handle,
        /// Its event.
        event: Id,
        /// Where it came from.
        origin: Origin,
        /// What happened.
        what: Happened,
    },
    /// A beat of the tempo; beat 0 starts a bar.
    Beat {
        /// When.
        frame: Frame,
        /// Bars since the first grid started.
        bar: u64,
        /// Beats since this bar started.
        beat: u32,
    },
    /// A point in a play's music, which is yet to come.
    Music {
        /// When.
        frame: Frame,
        /// When that frame is heard.
        time: SessionTime,
        /// Which post.
        handle: Handle,
        /// Its event.
        event: Id,
        /// The id of the name of the segment that has the beat from then on; none in silence.
        segment: Option<Id>,
        /// Bars since that segment's downbeat.
        bar: u32,
        /// Beats since that bar started.
        beat: u32,
        /// What is there.
        what: MusicPoint,
    },
    /// A post whose event has a subtitle has begun to sound within range.
    Subtitle {
        /// When.
        frame: Frame,
        /// When that frame is heard.
        time: SessionTime,
        /// Which post.
        handle: Handle,
        /// Its event.
        event: Id,
    },
}

/// See [`Notice::Music`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MusicPoint {
    /// The music leaves for this value.
    Transition(Id),
    /// A segment, or silence, takes over the beat.
    Segment,
    /// A bar line.
    Bar,
    /// A beat.
    Beat,
    /// The marker with this id.
    Marker(Id),
}

/// See [`Notice::Play`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Happened {
    /// It began, audibly unless `Silent` follows on the same frame.
    Started,
    /// A clip of it went back to its loop's start.
    Looped,
    /// It passed the marker with this id.
    Marker(Id),
    /// It keeps its time but makes no sound.
    Silent(Reason),
    /// It sounds again.
    Audible,
    /// It is over: at its own end, or else for this reason.
    Finished(Option<Reason>),
    /// It never began.
    Refused(Reason),
}

/// Where a post came from.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// This machine.
    #[default]
    Local,
    /// Another machine, as it happened.
    Network,
    /// A snapshot of what was playing already.
    Snapshot,
}

/// Why a post made no sound, or stopped making it.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It was stopped.
    Stopped,
    /// Its event was posted too recently.
    Cooldown,
    /// Its event has as many plays as it may.
    Limit,
    /// A newer post took its place.
    Stolen,
    /// More important sounds have all the voices.
    Virtual,
    /// No listener is within its range.
    OutOfRange,
    /// Its own level, or its bus's, is too low to hear.
    Inaudible,
    /// Its bus is paused.
    PausedBus,
    /// A pool or queue of the engine is full.
    Full,
    /// Its moment had passed.
    Late,
    /// It waits for a beat, and there is no music and no tempo.
    NoTempo,
    /// The bank has no such event.
    UnknownEvent,
    /// The server rejected it, or never confirmed it.
    Rejected,
    /// A rollback showed that it never happened.
    RolledBack,
    /// Its `chance` did not come up, or it picked `"@silence"`.
    Chance,
    /// It waited in its queue for longer than its `queue_timeout`.
    QueueTimeout,
}
