//! Commands for emitters, listeners and rooms.

use cuewire_dsp::Decibels;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{Portal, Room};
use crate::Id;

/// The most listeners on one machine.
pub const MAX_LISTENERS: usize = 4;
/// The most positions of one emitter.
pub const MAX_POSITIONS: usize = 64;
/// How many of them one command carries.
pub const POSITIONS_PER_CHANGE: usize = 8;
/// Coordinates and speeds are clamped to this, so that their squares stay finite.
pub const FARTHEST: f32 = 1e12;

/// Where something is and how it moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// Where it is.
    pub position: Vec3,
    /// Metres a second, for Doppler.
    pub velocity: Vec3,
    /// A unit rotation from facing −z with +y up.
    pub orientation: Quat,
}

/// A change to an emitter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BodyChange {
    /// Moves it smoothly; the first time, at once.
    Move(Pose),
    /// Moves it with no sweep.
    Teleport(Pose),
    /// How far all of its sound is blocked, from 0 to 1.
    Occlusion(f32),
    /// How far its direct sound is blocked, leaving its room's reverb, from 0 to 1.
    Obstruction(f32),
    /// Makes it sound from a set of positions, or from its own again.
    Positions(Option<(PositionSet, Combine)>),
}

impl BodyChange {
    /// Of two changes to one emitter with the same key, the newer makes the older needless.
    pub fn key(&self) -> u32 {
        match self {
            Self::Move(_) => 0,
            Self::Teleport(_) => 1,
            Self::Occlusion(_) => 2,
            Self::Obstruction(_) => 3,
            Self::Positions(_) => 4,
        }
    }
}

/// One use of a slot for positions. The game's side hands slots out, so it can refuse when none is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PositionSet {
    /// Less than [`Capacities::position_sets`](crate::Capacities::position_sets).
    pub slot: u16,
    /// Counts the slot's uses, so that a play which outlives its emitter never hears the next one's positions.
    pub turn: u16,
}

/// What the positions of one emitter stand for.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Combine {
    /// Many sources, such as torches, whose powers add up.
    Sources,
    /// One source, such as a river, that is as loud as its loudest position and comes from all of them.
    Directions,
}

/// What something in the way does to a sound.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Muffling {
    /// No more than 0.
    pub volume: Decibels,
    /// Positive. From 20 kHz up there is no filter.
    pub low_pass_hz: f32,
}

/// Settings that hold for every 3D sound.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Physics {
    /// Metres a second; positive.
    pub speed_of_sound: f32,
    /// Scales velocities for Doppler.
    pub doppler_scale: f32,
    /// The most that Doppler multiplies or divides a speed by; at least 1.
    pub doppler_limit: f32,
    /// An occlusion of 1.
    pub occlusion: Muffling,
    /// An obstruction of 1.
    pub obstruction: Muffling,
}

impl Default for Physics {
    fn default() -> Self {
        Self {
            speed_of_sound: 343.0,
            doppler_scale: 1.0,
            doppler_limit: 2.0,
            occlusion: Muffling { volume: Decibels(-18.0), low_pass_hz: 600.0 },
            obstruction: Muffling { volume: Decibels(-9.0), low_pass_hz: 1500.0 },
        }
    }
}

/// Where sound goes next from a portal, on its best path to a listener.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hop {
    /// There is no path.
    #[default]
    Nowhere,
    /// The portal opens on the listener's room.
    Listener,
    /// To the portal in this slot.
    Portal(u16),
}

/// A change to what all plays share. One that names a slot out of range is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorldChange {
    /// Moves a listener, adding it if it is new. Listener 0 starts at the origin. A first move makes no sweep.
    Listener {
        /// Which; less than [`MAX_LISTENERS`].
        index: u8,
        /// Panning follows this.
        pose: Pose,
        /// Distance is measured from here, if not from the pose.
        distance_from: Option<Vec3>,
        /// With no sweep.
        teleport: bool,
    },
    /// Removes a listener.
    RemoveListener(u8),
    /// Replaces the settings.
    Physics(Physics),
    /// Fills or empties a room's slot.
    Room(u16, Option<Room>),
    /// Gives the room in a slot the id of its name, for switch containers.
    RoomName(u16, Id),
    /// Fills or empties a portal's slot. A change of openness is smoothed.
    Portal(u16, Option<Portal>),
    /// One step of a solved path.
    Path {
        /// Whom it leads to.
        listener: u8,
        /// Where it starts.
        portal: u16,
        /// Where it goes next.
        next: Hop,
    },
    /// Writes part of a set of positions.
    Positions {
        /// Which.
        set: PositionSet,
        /// How many it has in all.
        count: u8,
        /// The place in it of the first of `positions`.
        first: u8,
        /// Those past `count` mean nothing.
        positions: [Vec3; POSITIONS_PER_CHANGE],
    },
    /// Whether a binaural engine pans through its head, or as in stereo.
    Binaural(bool),
}

impl WorldChange {
    /// Of two changes with the same key, the newer makes the older needless.
    pub fn key(&self) -> u32 {
        let (kind, part, slot): (u32, u8, u16) = match *self {
            Self::Listener { index, teleport, .. } => (0, u8::from(teleport), index.into()),
            Self::RemoveListener(index) => (1, 0, index.into()),
            Self::Physics(_) => (2, 0, 0),
            Self::Room(slot, _) => (3, 0, slot),
            Self::Portal(slot, _) => (4, 0, slot),
            Self::Path { listener, portal, .. } => (5, listener, portal),
            Self::Positions { set, first, .. } => (6, first, set.slot),
            Self::RoomName(slot, _) => (7, 0, slot),
            Self::Binaural(_) => (8, 0, 0),
        };
        kind << 24 | u32::from(part) << 16 | u32::from(slot)
    }
}

const _: () = assert!(size_of::<WorldChange>() <= 128 && size_of::<BodyChange>() <= 64);
