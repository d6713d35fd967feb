//! What an engine tells the game.

mod inbox;
mod names;
mod recent;

use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use cuewire_dsp::{Frame, SessionTime};
use cuewire_model::notice::{Origin, Reason};
pub(crate) use inbox::Inbox;
pub(crate) use names::Names;
pub use recent::RecentPost;
use serde::Serialize;

use crate::Play;

/// Something that has happened; see [`Engine::next_notice`](crate::Engine::next_notice).
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "notice", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Notice {
    /// To a post. Each ends in exactly one [`Happened::Finished`] or [`Happened::Refused`].
    #[non_exhaustive]
    Play {
        /// Which post.
        play: Play,
        /// Its event.
        event: Name,
        /// The exact frame.
        frame: Frame,
        /// Where the post came from.
        origin: Origin,
        /// What happened.
        #[serde(flatten)]
        what: Happened,
    },
    /// To the session, or to a peer of the session that this machine hosts.
    #[cfg(feature = "net")]
    Session(cuewire_net_bridge::notice::SessionNotice),
    /// The server did not accept a post, or this machine may not stop it. A post that was predicted fades out.
    #[cfg(feature = "net")]
    #[non_exhaustive]
    Rejected {
        /// Which post.
        play: Play,
        /// Its event.
        event: Name,
        /// Why.
        why: cuewire_net_bridge::notice::Rejection,
    },
    /// A beat of the tempo.
    #[non_exhaustive]
    Beat {
        /// The exact frame.
        frame: Frame,
        /// Bars since the tempo was first set.
        bar: u64,
        /// Beats since the bar started; 0 starts it.
        beat: u32,
    },
    /// A point in a play's music. It is sent 0.2 s before it is mixed, or as soon as it is known.
    #[non_exhaustive]
    Music {
        /// Which post.
        play: Play,
        /// Its event.
        event: Name,
        /// The exact frame.
        frame: Frame,
        /// When that leaves the speaker; compare [`Engine::session_time`](crate::Engine::session_time).
        #[serde(serialize_with = "seconds")]
        time: SessionTime,
        /// The segment that has the beat from then on; empty in silence.
        segment: Name,
        /// Bars since that segment's downbeat.
        bar: u64,
        /// Beats since the bar started.
        beat: u32,
        /// What is there.
        #[serde(flatten)]
        what: MusicPoint,
    },
    /// A post whose event has a `subtitle` has begun within earshot. Its [`Happened::Finished`] ends the line.
    #[non_exhaustive]
    Subtitle {
        /// Which post.
        play: Play,
        /// Its event.
        event: Name,
        /// The exact frame.
        frame: Frame,
        /// When that leaves the speaker.
        #[serde(serialize_with = "seconds")]
        time: SessionTime,
        /// In the chosen language.
        text: Name,
    },
    /// A load, an unload or a reload is done, and posts use the new bank.
    #[non_exhaustive]
    BankChanged {
        /// The bank file that was loaded or unloaded; none for a reload.
        #[serde(serialize_with = "lossy")]
        file: Option<PathBuf>,
    },
    /// A load, an unload or a reload failed, and the old bank plays on.
    #[non_exhaustive]
    BankFailed {
        /// The bank file that was to be loaded or unloaded; none for a reload.
        #[serde(serialize_with = "lossy")]
        file: Option<PathBuf>,
        /// Every error, with its file and line.
        message: String,
    },
    /// There is no sound device, it has gone, or the output's file cannot be written. It is said once; the engine
    /// keeps time in silence, and goes on trying a device.
    #[non_exhaustive]
    OutputLost {
        /// The cause.
        message: String,
    },
    /// Sound is playing again, or on another device.
    #[non_exhaustive]
    OutputFound {
        /// The device's id.
        name: String,
    },
    /// An effect or the engine panicked on the audio thread. Sound goes on, or returns with its loops.
    #[non_exhaustive]
    AudioPanicked {
        /// What panicked, what it said, and what was done about it.
        message: String,
    },
    /// The recording could not be written, and has ended. The engine plays on.
    #[non_exhaustive]
    RecordingFailed {
        /// The file and the cause.
        message: String,
    },
    /// A streamed file could not be read. Its plays keep their time in silence.
    #[non_exhaustive]
    StreamFailed {
        /// The file and the cause.
        message: String,
    },
}

fn lossy<S: serde::Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}

fn seconds<S: serde::Serializer>(time: &SessionTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.seconds())
}

/// See [`Notice::Music`]. Points on one frame come in this order.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "what", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum MusicPoint {
    /// The music leaves for the value of this name, or for its bridge. It is empty for no state.
    Transition(Name),
    /// A segment, or silence, takes over the beat.
    Segment,
    /// A bar line.
    Bar,
    /// A beat.
    Beat,
    /// The marker of this name.
    Marker(Name),
}

/// What happened to a post; see [`Notice::Play`].
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "what", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Happened {
    /// It began, audibly unless `Silent` follows on the same frame.
    Started,
    /// A clip of it went back to its loop's start.
    Looped,
    /// It passed the marker of this name.
    Marker(Name),
    /// It keeps its time but makes no sound.
    Silent(Reason),
    /// It sounds again.
    Audible,
    /// It is over: at its own end, or else for this reason.
    Finished(Option<Reason>),
    /// It never began.
    Refused(Reason),
}

/// A name from a bank. It is used as a `&str`, and cloning it allocates nothing.
///
/// Plain data: safe on any thread.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub(crate) Arc<str>);

impl Name {
    #[doc(hidden)]
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }
}

impl Deref for Name {
    type Target = str;
    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, other: &str) -> bool {
        **self == *other
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        **self == **other
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
