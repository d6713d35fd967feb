//! A post: everything that decides what an event sounds like, given the bank.

use arrayvec::ArrayVec;
use cuewire_dsp::{Cents, Decibels};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::encoding::{Field, Listing, structs};
use crate::notice::Origin;
use crate::{EmitterId, Handle, Id, Owner};

/// The most parameters on one play or one emitter, and also the most switches.
pub const MAX_VALUES: usize = 8;
/// The most picks that a post carries. Further containers draw from its seed alone.
pub const MAX_PICKS: usize = 12;

/// Everything that decides what a post sounds like, given the bank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Post {
    /// Its identity here. A post whose handle is playing already takes that play's place, with a crossfade.
    pub handle: Handle,
    /// What it plays.
    pub event: Id,
    /// Keys every draw.
    pub seed: u64,
    /// The poster's choices in containers that remember.
    pub picks: Picks,
    /// What it follows.
    pub emitter: Option<EmitterId>,
    /// Where it is, if it has no emitter or until that has been placed. With neither, it plays in 2D.
    pub position: Option<Vec3>,
    /// Added to the event's level.
    pub volume: Decibels,
    /// Added to the event's pitch.
    pub pitch: Cents,
    /// Parameters of its own.
    pub parameters: ArrayVec<(Id, f32), MAX_VALUES>,
    /// Switches of its own, as group and value.
    pub switches: ArrayVec<(Id, Id), MAX_VALUES>,
    /// It starts as if posted this many frames before its moment.
    pub age: u64,
    /// What it does if its moment has passed.
    pub late: Late,
    /// Where it came from. Posts from a snapshot skip the actions, other than plays, that are due already.
    pub origin: Origin,
    /// Whose it is.
    pub owner: Owner,
    /// What feeds its event's live clip. Without it that clip ends as it starts.
    pub live: Option<LiveSlot>,
    /// Who holds it to its event's limits.
    pub admission: Admission,
    /// What geometry does to it as it starts, on this machine.
    pub shadow: Option<crate::space::Shadow>,
}

/// Where the audio thread finds a live source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LiveSlot {
    /// Less than [`Capacities::live_sources`](crate::Capacities::live_sources).
    pub slot: u16,
    /// From 1 to 8.
    pub channels: u8,
}

impl LiveSlot {
    /// The length of the looping clip that stands for a live source.
    pub const FRAMES: u64 = 1 << 30;

    /// The place of that clip among those for every slot and number of channels.
    pub fn index(self) -> usize {
        usize::from(self.slot) * cuewire_dsp::MAX_CHANNELS + usize::from(self.channels.saturating_sub(1))
    }
}

impl Post {
    /// A local post with nothing of its own.
    pub fn new(handle: Handle, event: Id, seed: u64) -> Self {
        Self {
            handle,
            event,
            seed,
            picks: Picks::new(),
            emitter: None,
            position: None,
            volume: Decibels(0.0),
            pitch: Cents(0.0),
            parameters: ArrayVec::new(),
            switches: ArrayVec::new(),
            age: 0,
            late: Late::default(),
            origin: Origin::Local,
            owner: Owner::Local,
            live: None,
            admission: Admission::Local,
            shadow: None,
        }
    }

    /// Whether the game gave both the same settings and values. Every field is named, so that none can be missed.
    pub fn has_options_of(&self, other: &Self) -> bool {
        let Self {
            position,
            volume,
            pitch,
            parameters,
            switches,
            handle: _,
            event: _,
            seed: _,
            picks: _,
            emitter: _,
            age: _,
            late: _,
            origin: _,
            owner: _,
            live: _,
            admission: _,
            shadow: _,
        } = self;
        (position, volume, pitch, parameters, switches)
            == (&other.position, &other.volume, &other.pitch, &other.parameters, &other.switches)
    }
}

/// In the order of the poster's walk through the event.
pub type Picks = ArrayVec<Picked, MAX_PICKS>;

/// One choice. A value out of range is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picked {
    /// A place in the event's [`choosers`](crate::bank::Event::choosers).
    pub chooser: u8,
    /// A place among that container's children.
    pub child: u8,
}

/// See [`Post::late`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Late {
    /// It plays from its start.
    #[default]
    FromStart,
    /// It starts at the age that it would have.
    Elapsed,
    /// It is refused.
    Skip,
    /// As `Elapsed`, for a play that a rollback brings back: it has passed its limits, and its actions that were
    /// due have been carried out.
    Returns,
}

/// See [`Post::admission`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Admission {
    /// This machine.
    #[default]
    Local,
    /// The server, for everyone. It counts against this machine's limits, which never refuse or steal it.
    Session,
    /// Nobody: it never happened, and only sounds on. It counts against no limit, and its actions touch no other.
    Phantom,
}

// How a recording holds it. The first list is format 1's and never changes; a new field is an option with a new tag.
structs! {
    Post {
        "handle": handle,
        "event": event,
        "seed": seed,
        "picks": picks,
        "emitter": emitter,
        "position": position,
        "volume": volume,
        "pitch": pitch,
        "parameters": parameters,
        "switches": switches,
        "age": age,
        "late": late,
        "origin": origin,
        "owner": owner,
        "live": live,
    } options {
        0 "admission": admission,
        1 "shadow": shadow,
    } where is_possible;
}

fn is_possible(post: &Post) -> bool {
    post.age < 1 << 60
}
