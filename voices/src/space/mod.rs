//! Where sounds and listeners are, and what that does to a sound.
//!
//! Everything here is in metres, right-handed: +x right, +y up, −z ahead.

mod body;
mod change;
mod fall_off;
mod fold;
mod glide;
mod hearing;
mod listener;
mod math;
mod panner;
mod rooms;
mod way;
mod whereabouts;
mod world;

pub use body::Body;
pub use change::{
    BodyChange, Combine, FARTHEST, Hop, MAX_LISTENERS, MAX_POSITIONS, Muffling, POSITIONS_PER_CHANGE,
    Physics, Pose, PositionSet, WorldChange,
};
pub use hearing::{Heard, hear, reach};
pub use panner::Panner;
pub use rooms::{MAX_HOPS, Portal, Room, RoomShape, Rooms};
pub use world::World;
