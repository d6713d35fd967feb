//! The kinds of container, and all that the compiler and the rules need to know about each.

use super::{Choice, Input, Music, NodeIndex, Playlist, Segment};
use crate::Id;
use crate::tempo::Quantize;

/// The kinds of sound. No container is empty.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub enum NodeKind {
    /// One sound file.
    Clip(super::ClipIndex),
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
    /// One child, on a grid of beats.
    Segment(Segment),
    /// Segments in turn.
    Playlist(Playlist),
    /// An event's segments and playlists, by a value.
    Music(Music),
    /// Nothing, which ends as it starts.
    Silence,
}

/// Which children a post reaches as it starts, and so which picks it must carry.
pub enum Opening<'a> {
    /// None that needs a pick: what repeats keeps its own place, from the seed.
    Nothing,
    /// Every child.
    All,
    /// One round of these steps.
    Steps(&'a Chain),
    /// The child that is picked.
    Pick(&'a Pick),
    /// The child for the switch's value.
    Switch(&'a Switch),
}

impl NodeKind {
    /// The child in this place, if there are that many. A release sound is not one.
    pub fn child(&self, place: usize) -> Option<NodeIndex> {
        match self {
            Self::Clip(_) | Self::Silence => None,
            Self::Pick(Pick { children, .. })
            | Self::Playlist(Playlist { children, .. })
            | Self::Chain(Chain { children, .. })
            | Self::Layers(children) => children.get(place).copied(),
            Self::Repeat(Repeat { child, .. }) | Self::Segment(Segment { child, .. }) => {
                (place == 0).then_some(*child)
            }
            Self::Music(music) => {
                let bridges = music.transitions.iter().filter_map(|rule| rule.bridge);
                music.cases.iter().map(|case| case.1).chain(bridges).nth(place)
            }
            Self::Blend(blend) => blend.layers.get(place).map(|layer| layer.1),
            Self::Switch(switch) => switch.cases.iter().map(|case| case.1).chain(switch.default).nth(place),
        }
    }

    /// Every child. It allocates.
    pub fn children(&self) -> Vec<NodeIndex> {
        (0..).map_while(|place| self.child(place)).collect()
    }

    /// `looping` says that there is a `loop` on it or above it.
    pub fn opening(&self, looping: bool) -> Opening<'_> {
        match self {
            Self::Music(music) if music.by.is_none() => Opening::All,
            Self::Clip(_) | Self::Silence | Self::Repeat(_) | Self::Playlist(_) | Self::Music(_) => {
                Opening::Nothing
            }
            Self::Chain(_) | Self::Segment(_) if looping => Opening::Nothing,
            Self::Chain(chain) => Opening::Steps(chain),
            Self::Pick(pick) => Opening::Pick(pick),
            Self::Layers(_) | Self::Blend(_) | Self::Segment(_) => Opening::All,
            Self::Switch(switch) => Opening::Switch(switch),
        }
    }

    /// Whether all its children sound at once.
    pub fn is_simultaneous(&self) -> bool {
        matches!(self.opening(false), Opening::All)
    }

    /// Whether it starts children one after another. A `loop` on it or above it then does not reach them.
    pub fn takes_steps(&self) -> bool {
        match self {
            Self::Chain(_) | Self::Repeat(_) | Self::Segment(_) | Self::Playlist(_) => true,
            Self::Clip(_)
            | Self::Silence
            | Self::Pick(_)
            | Self::Layers(_)
            | Self::Blend(_)
            | Self::Switch(_)
            | Self::Music(_) => false,
        }
    }

    /// Whether it goes on for ever even if its children end.
    pub fn is_endless(&self, looping: bool) -> bool {
        match self {
            Self::Clip(_) | Self::Chain(_) | Self::Segment(_) | Self::Playlist(_) => looping,
            Self::Repeat(repeat) => repeat.count.is_none(),
            Self::Music(music) => music.by.is_some(),
            Self::Silence | Self::Pick(_) | Self::Layers(_) | Self::Blend(_) | Self::Switch(_) => false,
        }
    }

    /// Whether it has a downbeat and an exit.
    pub fn is_piece(&self) -> bool {
        matches!(self, Self::Segment(_) | Self::Playlist(_))
    }

    /// Whether its steps come in a drawn order.
    pub fn has_random_steps(&self) -> bool {
        matches!(self, Self::Chain(Chain { order: Order::Shuffle | Order::Random { .. }, .. }))
    }

    /// What sets the pitch of its children.
    pub fn pitch_input(&self) -> Option<Input> {
        match self {
            Self::Blend(blend) => blend.follow_pitch.then_some(blend.input),
            _ => None,
        }
    }
}

/// The order in which children come.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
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

/// The turns after which a looping sequence makes its draws again, so that whole periods of an old one can be
/// skipped. The first period stands apart, and the second recurs.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Period(pub(crate) u64);

/// See [`NodeKind::Pick`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Pick {
    /// What it picks from.
    pub children: Vec<NodeIndex>,
    /// How it picks.
    pub order: Order,
    /// The place is kept once for all emitters, instead of per emitter.
    pub global: bool,
    /// Its files could not be listed, so others may have more children, and it leaves the pick to them.
    pub is_unlisted: bool,
}

/// See [`NodeKind::Chain`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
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
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Repeat {
    /// What it starts.
    pub child: NodeIndex,
    /// Starts a second, unless a curve with [`Target::Rate`](super::Target::Rate) on this node gives it.
    pub rate_hz: f64,
    /// Seconds between starts are drawn evenly within plus or minus this of their mean.
    pub vary_interval: f64,
    /// How many starts; endless if absent.
    pub count: Option<u32>,
    /// A stop with no fade lets what has started play to its end.
    pub ring_out: bool,
}

/// See [`NodeKind::Blend`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Blend {
    /// What drives it.
    pub input: Input,
    /// Each layer with the value at which it sounds alone, in rising order of value.
    pub layers: Vec<(f32, NodeIndex)>,
    /// Each layer's speed is the value over its own, which is then positive.
    pub follow_pitch: bool,
}

/// See [`NodeKind::Switch`].
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Switch {
    /// What it follows.
    pub by: Choice,
    /// What histories call that: its group, or else an id that stands for its ranges.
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum OnChange {
    /// Nothing.
    #[default]
    NextPost,
    /// The new child fades in at the age of the old one.
    Crossfade,
    /// The old child fades out, and the new one starts from its top.
    Restart,
}
