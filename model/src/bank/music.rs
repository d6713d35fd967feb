//! Music as a bank describes it: segments, playlists, and the rules between them. [`crate::music`] has its arithmetic.

use serde::{Deserialize, Serialize};

use super::{Choice, NodeIndex, Order, Period};
use crate::Id;

/// A sound with a tempo and a length in bars.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Segment {
    /// The id of what the game is told that it is called.
    pub name: Id,
    /// What each pass plays. It is not endless.
    pub child: NodeIndex,
    /// Beats a minute, within [`Tempo::BPM`](crate::tempo::Tempo::BPM).
    pub bpm: f64,
    /// At least 1.
    pub beats_per_bar: u32,
    /// Beats before its downbeat.
    pub entry_beats: f64,
    /// From its downbeat to its exit; positive.
    pub bars: f64,
    /// Those of its files that lie up to its exit, in order, as seconds after its downbeat.
    pub markers: Vec<(f64, Id)>,
}

impl Segment {
    /// Seconds for a number of its beats.
    pub fn seconds_of(&self, beats: f64) -> f64 {
        beats * 60.0 / self.bpm
    }

    /// From its downbeat to its exit.
    pub fn seconds(&self) -> f64 {
        self.seconds_of(self.bars * f64::from(self.beats_per_bar))
    }

    /// Seconds before its downbeat.
    pub fn pick_up(&self) -> f64 {
        self.seconds_of(self.entry_beats)
    }
}

/// Segments and other playlists, joined exit to downbeat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Playlist {
    /// Each is a segment or a playlist.
    pub children: Vec<NodeIndex>,
    /// Their order.
    pub order: Order,
    /// How many of them it plays, unless it loops; at least 1.
    pub steps: u64,
    /// A number of steps that always take the same seconds, if there is one.
    pub cycle: Option<(u64, f64)>,
    /// With no cycle, its draws recur after this, so that any place in it is found in bounded time.
    pub period: Period,
}

/// The music of an event.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Music {
    /// What it follows. With nothing, its one case has the default id, and it ends when that does.
    pub by: Option<Choice>,
    /// A segment or a playlist for each value that is not silence.
    pub cases: Vec<(Id, NodeIndex)>,
    /// The first that matches counts.
    pub transitions: Vec<Transition>,
}

impl Music {
    /// The music for a value.
    pub fn child(&self, value: Id) -> Option<NodeIndex> {
        self.cases.iter().find(|case| case.0 == value).map(|case| case.1)
    }

    /// The rule for a change, with its place unless it is the default.
    pub fn rule(&self, from: Id, to: Id) -> (Option<u8>, Transition) {
        let fits = |wanted: Option<Id>, value| wanted.is_none_or(|wanted| wanted == value);
        let place = self.transitions.iter().position(|rule| fits(rule.from, from) && fits(rule.to, to));
        place.map_or((None, Transition::default()), |place| (Some(place as u8), self.transitions[place]))
    }
}

/// How one value's music gives way to another's.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Transition {
    /// Any value, if absent.
    pub from: Option<Id>,
    /// Likewise.
    pub to: Option<Id>,
    /// Where the source may leave.
    pub exit: Line,
    /// Where the destination starts.
    pub enter: Enter,
    /// Seconds for which the source plays on after its exit.
    pub fade_out: f32,
    /// Seconds from the destination's first sound.
    pub fade_in: f32,
    /// A segment or a playlist in between, which is not endless.
    pub bridge: Option<NodeIndex>,
}

/// Points in a piece of music. A segment's exit is one of every kind, but for markers in a segment that has some.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Line {
    /// Any moment.
    Now,
    /// Each multiple of this many beats from a segment's downbeat.
    Beats(f64),
    /// Each bar line.
    #[default]
    Bar,
    /// Each marker.
    Marker,
    /// Each segment's exit.
    End,
}

/// See [`Transition::enter`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Enter {
    /// Its first pick-up.
    #[default]
    Start,
    /// As many seconds in as the source is.
    SameTime,
    /// Where it last left.
    LastExit,
}

/// An event that waits for a point in another's music.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stinger {
    /// That event.
    pub over: Id,
    /// Which points.
    pub on: Line,
}
