//! Commands for emitters, listeners and rooms.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// The most listeners on one machine.
pub const MAX_LISTENERS: usize = 4;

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
}

/// A change to what all plays share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorldChange {
    /// Moves a listener, adding it if it is new. Listener 0 starts at the origin.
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
}
