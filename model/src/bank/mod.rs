//! The checked, immutable description of everything that can be played.
//!
//! All bank files that an engine has loaded are compiled into one `Bank`. Loading, unloading or editing one
//! makes a new `Bank` that shares the unchanged clips, and plays move to it or finish on the one they started with.
//! Every number in a bank is finite, every index is in range, and sounds form no cycle.

mod bus;
mod container;
mod effect;
mod event;
mod music;
mod sound;
mod spatial;
mod value;

pub use bus::*;
pub use container::*;
pub use effect::*;
pub use event::*;
pub use music::*;
use rustc_hash::FxHashMap;
pub use sound::*;
pub use spatial::*;
pub use value::*;

use crate::Id;

/// Containers nest at most this deep.
pub const MAX_DEPTH: usize = 16;
/// A container has at most this many children, and an event this many [`Event::choosers`].
pub const MAX_CHILDREN: usize = 256;
/// An event has at most this many actions.
pub const MAX_ACTIONS: usize = 64;
/// One post starts at most this many clips and containers at once.
pub const MAX_NODES_PER_POST: usize = 256;

/// Items that are found by id, in the order in which they were added.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Table<T> {
    items: Vec<T>,
    index: FxHashMap<Id, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), index: FxHashMap::default() }
    }
}

impl<T> Table<T> {
    /// Adds an item. The caller has ruled out a second one with this id.
    pub fn push(&mut self, id: Id, item: T) {
        self.index.insert(id, self.items.len() as u32);
        self.items.push(item);
    }

    /// Changes each item, but not its id.
    pub fn update(&mut self, change: impl FnMut(&mut T)) {
        self.items.iter_mut().for_each(change);
    }

    /// The item with this id.
    #[inline]
    pub fn get(&self, id: Id) -> Option<&T> {
        self.items.get(self.index_of(id)?)
    }

    /// Where the item with this id stands.
    #[inline]
    pub fn index_of(&self, id: Id) -> Option<usize> {
        self.index.get(&id).map(|&index| index as usize)
    }

    /// How many ids it knows. A table that was deserialized may know more than it has items.
    pub fn index_len(&self) -> usize {
        self.index.len()
    }
}

impl<T> std::ops::Deref for Table<T> {
    type Target = [T];
    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

/// See the module's description.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Bank {
    /// By [`Event::id`], and in its order.
    pub events: Table<Event>,
    /// From the id of an event's name to its explicit id, for the events that have one.
    pub renamed: FxHashMap<Id, Id>,
    /// The sounds of all events.
    pub nodes: Vec<Node>,
    /// The names of the sounds that have one, by [`Node::id`], and of segments, by their ids.
    pub sound_names: FxHashMap<Id, String>,
    /// The clips of all sounds.
    pub clips: Vec<Clip>,
    /// The master first, and every bus after its parent and after the buses that it sends to.
    /// They are serialized apart, since effects need a format that names its keys.
    #[serde(skip)]
    pub buses: Table<Bus>,
    /// Declared parameters.
    pub parameters: Table<Parameter>,
    /// Declared switch groups, and `perspective`.
    pub switches: Table<SwitchGroup>,
    /// Declared state groups.
    pub states: Table<StateGroup>,
    /// The languages of its sound files; the first is the default.
    pub languages: Vec<String>,
    /// Seconds that any segment can sound on after its exit.
    pub longest_tail: f64,
    /// Some event has music.
    pub has_music: bool,
    /// A hash of the definitions, without audio data or file names, for peers to compare.
    pub fingerprint: u64,
    /// A hash of the definitions and the audio, for recordings to compare.
    pub content_hash: u64,
}

impl Bank {
    /// Names the serialized form. It changes with each release, and with any change to this folder.
    pub const LAYOUT: u64 = {
        let sources = [
            env!("CARGO_PKG_VERSION"),
            include_str!("mod.rs"),
            include_str!("bus.rs"),
            include_str!("container.rs"),
            include_str!("effect.rs"),
            include_str!("event.rs"),
            include_str!("music.rs"),
            include_str!("sound.rs"),
            include_str!("spatial.rs"),
            include_str!("value.rs"),
        ];
        let (mut hash, mut source) = (0_u64, 0);
        while source < sources.len() {
            let mut rest = sources[source].as_bytes();
            while let [byte, later @ ..] = rest {
                if *byte != b'\r' {
                    hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
                }
                rest = later;
            }
            source += 1;
        }
        hash
    };

    /// Whether a deserialized bank's sounds are all there, and form no cycle.
    pub fn is_whole(&self) -> bool {
        let is_sound = |(place, node): (usize, &Node)| {
            let mut below = (0..).map_while(|child| node.kind.child(child)).chain(node.settings.release);
            let has_source = match node.kind {
                NodeKind::Clip(clip) => (clip.0 as usize) < self.clips.len(),
                NodeKind::Silence => true,
                _ => node.kind.child(0).is_some(),
            };
            has_source && below.all(|child| (child.0 as usize) < place)
        };
        let plays_sounds = |event: &Event| {
            let mut named = event
                .played()
                .chain(event.settings.release)
                .chain(event.music)
                .chain(event.choosers.iter().copied());
            named.all(|node| (node.0 as usize) < self.nodes.len())
        };
        let mut impulses = self.buses.iter().flat_map(|bus| &bus.effects).filter_map(|effect| effect.impulse);
        impulses.all(|clip| (clip.0 as usize) < self.clips.len())
            && self.nodes.iter().enumerate().all(is_sound)
            && self.events.iter().all(plays_sounds)
    }

    /// The event with this name.
    pub fn event_named(&self, name: &str) -> Option<&Event> {
        let id = Id::of(name);
        self.events.get(self.renamed.get(&id).copied().unwrap_or(id))
    }

    /// Every sound that an event can play, once each, without release sounds. It allocates.
    pub fn sounds_of(&self, event: &Event) -> Vec<&Node> {
        let mut waiting: Vec<_> = event.played().collect();
        let (mut seen, mut sounds) = (rustc_hash::FxHashSet::default(), Vec::new());
        while let Some(index) = waiting.pop() {
            if seen.insert(index) {
                sounds.push(self.node(index));
                waiting.extend(self.node(index).kind.children());
            }
        }
        sounds
    }

    /// Whether an event of this bank can play a live source. It allocates.
    pub fn plays_live(&self, event: &Event) -> bool {
        let is_live =
            |node: &&Node| matches!(node.kind, NodeKind::Clip(clip) if self.clip(clip).name == Clip::LIVE);
        self.sounds_of(event).iter().any(is_live)
    }

    /// Whether a choice is the same on every machine of a session.
    pub fn is_replicated(&self, choice: &Choice) -> bool {
        match *choice {
            Choice::Switch(group) => self.switches.get(group).is_some_and(|it| it.replication.is_some()),
            Choice::State(group) => self.states.get(group).is_some_and(|it| it.replication.is_some()),
            Choice::Ranges(parameter, _) => {
                self.parameters.get(parameter).is_some_and(|it| it.replication.is_some())
            }
            Choice::Room => false,
        }
    }

    /// The name of a switch's value or of a state.
    pub fn value_name(&self, choice: &Choice, value: Id) -> Option<&str> {
        match *choice {
            Choice::Switch(group) => {
                Some(&self.switches.get(group)?.values.iter().find(|it| it.0 == value)?.1)
            }
            Choice::State(group) => {
                Some(&self.states.get(group)?.states.iter().find(|it| it.id == value)?.name)
            }
            Choice::Ranges(..) | Choice::Room => None,
        }
    }

    /// Whether a bus is `top` or lies under it.
    pub fn is_under(&self, bus: Id, top: Id) -> bool {
        std::iter::successors(Some(bus), |&bus| self.buses.get(bus)?.parent).any(|bus| bus == top)
    }

    /// A clip of this bank.
    #[inline]
    pub fn clip(&self, index: ClipIndex) -> &Clip {
        &self.clips[index.0 as usize]
    }

    /// A sound of this bank.
    #[inline]
    pub fn node(&self, index: NodeIndex) -> &Node {
        &self.nodes[index.0 as usize]
    }
}
