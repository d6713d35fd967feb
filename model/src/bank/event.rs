//! Events: what a post does, how many may play, and how it travels.

use cuewire_dsp::{Decibels, Quality};

use super::{Envelope, Line, NodeIndex, Settings, Spatial, Stinger};
use crate::Id;

/// What a game posts.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Event {
    /// Its name.
    pub name: String,
    /// The id of its name, or its explicit id.
    pub id: Id,
    /// In order of delay. A crossfade is a stop and a play with equal-power fades.
    pub actions: Vec<Action>,
    /// Applied to everything that it plays. Its `release` is played when the post is stopped.
    pub settings: Settings,
    /// Where its sound goes.
    pub bus: Id,
    /// Its resampler; always high if it is locked.
    pub quality: Quality,
    /// Present if it is 3D.
    pub spatial: Option<Spatial>,
    /// From 0 to 100.
    pub priority: u8,
    /// It is never stolen.
    pub persistent: bool,
    /// It ends where another would go virtual.
    pub ends_when_virtual: bool,
    /// Over all emitters.
    pub limit: Limit,
    /// On each emitter.
    pub emitter_limit: Limit,
    /// What happens at either instance limit.
    pub at_limit: AtLimit,
    /// What happens when its emitter is destroyed.
    pub on_destroy: OnDestroy,
    /// Seconds that a stop takes when it names no fade.
    pub fade_out: f32,
    /// How it behaves in a session.
    pub net: NetRules,
    /// Some play of it can go on until it is stopped.
    pub endless: bool,
    /// Every [`Pick`](super::Pick) under it whose order has memory, once each, in the order of a depth-first walk.
    pub choosers: Vec<NodeIndex>,
    /// Its [`Music`](super::Music), which an action with no delay plays.
    pub music: Option<NodeIndex>,
    /// Present if it waits for another's music.
    pub stinger: Option<Stinger>,
    /// Present if it waits its turn.
    pub queue: Option<Queue>,
    /// In the bank's chosen language.
    pub subtitle: Option<String>,
    /// A post is refused while its bus is paused, instead of being held.
    pub drops_when_paused: bool,
    /// The most metres that any of its sounds is scattered, if any is.
    pub scatter: Option<f32>,
}

/// An event's place among those that play one at a time.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Queue {
    /// The id of the queue's name.
    pub id: Id,
    /// The most seconds that a post waits.
    pub timeout: Option<f64>,
    /// It stops one of a lower priority, instead of waiting for its end.
    pub interrupts: bool,
}

impl Event {
    /// Whether one of its actions posts another event.
    pub fn posts(&self) -> bool {
        self.actions.iter().any(|action| matches!(action.kind, ActionKind::Post(_)))
    }

    /// Whether its posts may begin later than their moment. In a session the server then gives them one moment.
    pub fn waits(&self) -> bool {
        self.queue.is_some() || self.stinger.is_some_and(|stinger| stinger.on != Line::Now)
    }

    /// Whether its `chance` comes up for the post with this seed.
    pub fn comes_up(&self, seed: u64) -> bool {
        self.settings.comes_up(seed)
    }

    /// Whether a server keeps its posts for joiners.
    pub fn is_kept(&self) -> bool {
        self.endless || self.net.resume_seconds > 0.0
    }

    /// Whether an action's post of it comes from the server. Any other is posted by every machine.
    pub fn is_posted_centrally(&self) -> bool {
        self.is_kept() || self.waits()
    }

    /// Metres from its place within which it can be heard, if it is 3D.
    pub fn range(&self) -> Option<f32> {
        Some(self.spatial.as_ref()?.far + self.scatter.unwrap_or(0.0))
    }

    /// The sounds that its actions start.
    pub fn played(&self) -> impl Iterator<Item = NodeIndex> {
        self.actions.iter().filter_map(|action| match action.kind {
            ActionKind::Play { node, .. } => Some(node),
            _ => None,
        })
    }

    /// Whether any of its actions starts a sound.
    pub fn plays_sound(&self) -> bool {
        self.actions.iter().any(|action| matches!(action.kind, ActionKind::Play { .. }))
    }
}

/// One step of an event.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Action {
    /// Seconds after the post.
    pub delay: f64,
    /// What it does.
    pub kind: ActionKind,
}

/// See [`Action`]. Fades are in seconds.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub enum ActionKind {
    /// Starts a sound as part of this post.
    Play {
        /// The sound.
        node: NodeIndex,
        /// Its fade in.
        fade: f32,
        /// The fade is half of a crossfade, not a straight line.
        equal_power: bool,
    },
    /// Posts another event, as a play of its own. Events post one another in no cycle.
    Post(Id),
    /// Stops other plays.
    Stop {
        /// Which.
        aim: Selector,
        /// Their fade out.
        fade: f32,
        /// The fade is half of a crossfade.
        equal_power: bool,
    },
    /// Pauses other plays.
    Pause(Selector),
    /// Resumes other plays.
    Resume(Selector),
    /// Sets a parameter.
    SetParameter {
        /// Which.
        parameter: Id,
        /// Its new value.
        value: f32,
        /// On the post's emitter, if it has one, instead of globally.
        on_emitter: bool,
    },
    /// Sets a switch.
    SetSwitch {
        /// Which.
        group: Id,
        /// Its new value.
        value: Id,
        /// On the post's emitter, if it has one, instead of globally.
        on_emitter: bool,
    },
    /// Enters a state.
    SetState {
        /// Which group.
        group: Id,
        /// Its new state.
        state: Id,
    },
    /// Lowers a bus for a while.
    Duck {
        /// Which.
        bus: Id,
        /// By how much; negative.
        depth: Decibels,
        /// For how long.
        envelope: Envelope,
    },
}

/// The plays that an action is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Selector {
    /// Plays of this event, or on this bus and those under it.
    pub at: Selects,
    /// Only those on the post's emitter.
    pub this_emitter: bool,
}

/// See [`Selector::at`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Selects {
    /// An event.
    Event(Id),
    /// A bus.
    Bus(Id),
}

/// How often and how many.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Limit {
    /// Seconds after a post in which further ones are refused.
    pub cooldown: f64,
    /// The most plays at once; at least 1.
    pub instances: Option<u32>,
}

/// See [`Event::at_limit`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum AtLimit {
    /// The new post is refused.
    Refuse,
    /// The oldest play is stolen.
    #[default]
    Oldest,
    /// The quietest is.
    Quietest,
    /// The farthest is.
    Farthest,
    /// The least important is.
    LeastImportant,
}

/// See [`Event::on_destroy`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum OnDestroy {
    /// The play stops. The default for endless events.
    Stop,
    /// It pauses.
    Pause,
    /// It plays on where the emitter was. The default for the others.
    Leave,
}

/// Where a networked loop starts for a peer that was not there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Sync {
    /// From the top.
    #[default]
    Free,
    /// At the shared position.
    Join,
    /// At the shared position, which it then follows.
    Locked,
}

/// When a client's own post is heard, and whether it can be taken back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Prediction {
    /// At once, and never taken back.
    Cosmetic,
    /// At once, and faded out if it proves wrong.
    #[default]
    Predicted,
    /// Only when the server agrees.
    Confirmed,
}

/// An event's rules in a session.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct NetRules {
    /// See [`Sync`].
    pub sync: Sync,
    /// See [`Prediction`].
    pub prediction: Prediction,
    /// Immediate one-shots travel without resends.
    pub unreliable: bool,
    /// Each machine draws its own variation.
    pub independent: bool,
    /// Clients may not post it.
    pub server_only: bool,
    /// Joiners get it.
    pub snapshot: bool,
    /// A one-shot stays in snapshots for this many seconds.
    pub resume_seconds: f64,
    /// A scheduled post whose moment has passed starts at its elapsed offset, instead of being skipped.
    pub late_starts_elapsed: bool,
    /// A post for an entity not yet known plays at once and attaches later, instead of being held.
    pub plays_before_entity: bool,
    /// Its loops pass to the server when their owner leaves, instead of stopping.
    pub outlives_owner: bool,
    /// The most posts a second from one peer.
    pub max_rate_hz: Option<f32>,
    /// The greatest distance from a client's listener to its post.
    pub max_post_distance: Option<f32>,
}

impl Default for NetRules {
    fn default() -> Self {
        Self {
            sync: Sync::default(),
            prediction: Prediction::default(),
            unreliable: false,
            independent: false,
            server_only: false,
            snapshot: true,
            resume_seconds: 0.0,
            late_starts_elapsed: false,
            plays_before_entity: false,
            outlives_owner: false,
            max_rate_hz: None,
            max_post_distance: None,
        }
    }
}
