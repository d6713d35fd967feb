//! Places, motions and rooms, in metres and right-handed: +x right, +y up, −z ahead.

mod change;
mod doorways;
mod fall_off;
pub mod math;
mod room_grid;
mod rooms;
mod shadow;

pub use change::{
    BodyChange, Combine, FARTHEST, Hop, MAX_LISTENERS, MAX_POSITIONS, Muffling, POSITIONS_PER_CHANGE,
    Physics, Pose, PositionSet, WorldChange,
};
pub use rooms::{MAX_HOPS, Portal, Room, RoomShape, Rooms};
pub use shadow::{Shadow, Sighting};
