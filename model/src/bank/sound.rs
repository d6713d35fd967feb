//! Clips and the containers that choose among them.

use std::sync::Arc;

use cuewire_dsp::{Cents, Decibels, LoopRegion, Pcm};
use serde::{Deserialize, Serialize};

use super::Curve;
use crate::Id;
use crate::tempo::Quantize;

/// A place in [`Bank::nodes`](super::Bank::nodes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeIndex(pub u32);

/// A sound file with its loop and markers.
#[derive(Clone, Debug)]
pub struct Clip {
    /// The file as the bank names it.
    pub name: String,
    /// Absent in a bank opened without audio, whose clips end as they start.
    pub pcm: Option<Arc<Pcm>>,
    /// Used only when the clip loops; the whole clip if absent. It lies inside the clip.
    pub loop_region: Option<LoopRegion>,
    /// In order of frame.
    pub markers: Vec<Marker>,
}

impl Clip {
    /// Whether its samples are read as it plays.
    pub fn is_streamed(&self) -> bool {
        self.pcm.as_ref().is_some_and(|pcm| matches!(pcm.samples, cuewire_dsp::Samples::External(_)))
    }

    /// The name by which a bank plays a post's live source.
    pub const LIVE: &str = "@live";
}

/// A named frame of a clip, reported when a play passes it.
#[derive(Clone, Debug)]
pub struct Marker {
    /// Its name.
    pub name: String,
    /// The id of its name.
    pub id: Id,
    /// Its frame in the clip.
    pub frame: u64,
}

/// A clip or a container. Several parents may share one.
#[derive(Clone, Debug)]
pub struct Node {
    /// The id of the sound's name, under which a poster keeps its place in a shuffle or sequence.
    pub id: Id,
    /// What it plays.
    pub kind: NodeKind,
    /// How it and its children sound.
    pub settings: Settings,
}

/// Settings that add up from an event down to its clips.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Added to the level.
    pub volume: Decibels,
    /// Added to the pitch.
    pub pitch: Cents,
    /// The level is drawn evenly within plus or minus this.
    pub vary_volume: Decibels,
    /// The pitch is drawn evenly within plus or minus this.
    pub vary_pitch: Cents,
    /// Clips start this many seconds in.
    pub offset: f64,
    /// Up to this many seconds more are drawn evenly.
    pub vary_offset: f64,
    /// The lowest cutoff on the way down wins.
    pub low_pass_hz: Option<f32>,
    /// The highest cutoff on the way down wins.
    pub high_pass_hz: Option<f32>,
    /// A continuous sequence starts again; a repeat is unchanged; the rest pass it down to their clips.
    pub looping: bool,
    /// Plays in 2D although the event has a range.
    pub flat: bool,
    /// Played when the play is stopped while this sound is running.
    pub release: Option<NodeIndex>,
    /// Fixed sends, by bus. One clip feeds at most [`MAX_SENDS`] buses through these and curves.
    pub sends: Vec<(Id, Decibels)>,
    /// Settings driven by parameters.
    pub curves: Vec<Curve>,
}

/// How many buses an event's sends may feed.
pub const MAX_SENDS: usize = 2;

/// The kinds of sound. No container is empty.
#[derive(Clone, Debug)]
pub enum NodeKind {
    /// A place in [`Bank::clips`](super::Bank::clips).
    Clip(u32),
    /// One child each time: random, shuffle, or a sequence that takes one step per post.
    Pick(Pick),
    /// Every child in turn.
    Chain(Chain),
    /// Every child at once.
    Layers(Vec<NodeIndex>),
    /// One child again and again.
    Repeat(Repeat),
    /// Layers over a parameter.
    Blend(Blend),
    /// One child by a switch's value.
    Switch(Switch),
}

impl NodeKind {
    /// A container's children, without its release sound. It allocates.
    pub fn children(&self) -> Vec<NodeIndex> {
        match self {
            Self::Clip(_) => Vec::new(),
            Self::Pick(pick) => pick.children.clone(),
            Self::Chain(chain) => chain.children.clone(),
            Self::Layers(layers) => layers.clone(),
            Self::Repeat(repeat) => vec![repeat.child],
            Self::Blend(blend) => blend.layers.iter().map(|layer| layer.1).collect(),
            Self::Switch(switch) => switch.cases.iter().map(|case| case.1).chain(switch.default).collect(),
        }
    }
}

/// The order in which children come.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    /// By weight, and never one of the last `avoid_repeat`.
    Random {
        /// One per child, each from 1 to 2^20; or empty for even odds.
        weights: Vec<u32>,
        /// Less than the number of children. Weights count only if it is less than half of it.
        avoid_repeat: u8,
    },
    /// All once per round, with no repeat across the join.
    Shuffle,
    /// First to last.
    Forward,
    /// Last to first.
    Reverse,
    /// There and back, without repeating the ends.
    PingPong,
}

impl Order {
    /// Whether a pick depends on the picks before it.
    pub fn has_memory(&self) -> bool {
        !matches!(self, Self::Random { avoid_repeat: 0, .. })
    }
}

/// See [`NodeKind::Pick`].
#[derive(Clone, Debug)]
pub struct Pick {
    /// What it picks from.
    pub children: Vec<NodeIndex>,
    /// How it picks.
    pub order: Order,
    /// The place is kept once for all emitters, instead of per emitter.
    pub global: bool,
}

/// See [`NodeKind::Chain`].
#[derive(Clone, Debug)]
pub struct Chain {
    /// The steps.
    pub children: Vec<NodeIndex>,
    /// Their order.
    pub order: Order,
    /// Seconds of silence between steps.
    pub delay: f64,
    /// Seconds by which steps overlap, at equal power. Zero if there is a delay.
    pub crossfade: f64,
}

impl Chain {
    /// How many steps it takes when it does not loop. There and back ends on the first child.
    pub fn steps_per_round(&self) -> u64 {
        let children = self.children.len() as u64;
        if self.order == Order::PingPong { 2 * children - 1 } else { children }
    }
}

/// See [`NodeKind::Repeat`].
#[derive(Clone, Debug)]
pub struct Repeat {
    /// What it starts.
    pub child: NodeIndex,
    /// Starts a second, unless a curve with [`Target::Rate`](super::Target::Rate) on this node gives it.
    pub rate_hz: f64,
    /// How many starts; endless if absent.
    pub count: Option<u32>,
    /// A stop with no fade lets what has started play to its end.
    pub ring_out: bool,
}

/// See [`NodeKind::Blend`].
#[derive(Clone, Debug)]
pub struct Blend {
    /// What drives it.
    pub input: super::Input,
    /// Each layer with the value at which it sounds alone, in rising order of value.
    pub layers: Vec<(f32, NodeIndex)>,
    /// Each layer's speed is the value over its own, which is then positive.
    pub follow_pitch: bool,
}

/// See [`NodeKind::Switch`].
#[derive(Clone, Debug)]
pub struct Switch {
    /// The switch group.
    pub group: Id,
    /// A child per value.
    pub cases: Vec<(Id, NodeIndex)>,
    /// The child for any other value; silence if absent.
    pub default: Option<NodeIndex>,
    /// What a running play does when the value changes.
    pub on_change: OnChange,
    /// Seconds that the change takes.
    pub fade: f64,
    /// The change waits for this, if there is a tempo.
    pub quantize: Option<Quantize>,
}

impl Switch {
    /// The child for a value.
    pub fn child(&self, value: Id) -> Option<NodeIndex> {
        self.cases.iter().find(|case| case.0 == value).map(|case| case.1).or(self.default)
    }
}

/// See [`Switch::on_change`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnChange {
    /// Nothing.
    #[default]
    NextPost,
    /// The new child fades in at the age of the old one.
    Crossfade,
    /// The old child fades out, and the new one starts from its top.
    Restart,
}
