//! Transitions and stingers.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Child, Seconds};

/// How one value's music gives way to another's.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct Transition {
    /// The value that is left. Default: any.
    pub from: Option<String>,
    /// The value that is entered. Default: any.
    pub to: Option<String>,
    /// Where the source may leave. Default "bar".
    pub exit: Option<Exit>,
    /// Where the destination starts. Default "start".
    pub enter: Option<Enter>,
    /// Seconds over which the source fades, from its exit.
    pub fade_out: Option<Seconds>,
    /// Seconds over which the destination fades in, from its first sound.
    pub fade_in: Option<Seconds>,
    /// A segment that is played in between.
    pub bridge: Option<Child>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum Exit {
    Now,
    Beat,
    Bar,
    /// The next marker in its files.
    Marker,
    /// The end of the segment's bars.
    End,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum Enter {
    /// Its first pick-up.
    Start,
    /// As many seconds in as the source is.
    SameTime,
    /// Where it last left.
    LastExit,
}

/// Makes an event wait for a point in another's music.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct Stinger {
    /// The event that has the music.
    pub over: String,
    /// Default "beat".
    pub on: Option<Exit>,
}
