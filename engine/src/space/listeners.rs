//! A listener, as the game describes it.

use cuewire_model::space::{self, MAX_LISTENERS};
use glam::Vec3;
use mint::Vector3;

use super::{Coordinates, Pose};
use crate::{Result, check};

/// A listener's pose, with what else only a listener has. A [`Pose`] or a bare position converts into it.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Listener {
    pose: Pose,
    index: usize,
    distance_from: Option<Vec3>,
}

impl Listener {
    /// Listener 0. Sounds are panned as seen from this pose.
    pub fn new(pose: impl Into<Pose>) -> Self {
        Self { pose: pose.into(), index: 0, distance_from: None }
    }

    /// Which listener of a split screen it is, from 0 to 3.
    pub fn index(mut self, index: usize) -> Self {
        self.index = index;
        self
    }

    /// Distance is measured from here, and this is what is in a room: the character, when the pose is a camera's.
    pub fn distance_from(mut self, position: impl Into<Vector3<f32>>) -> Self {
        self.distance_from = Some(position.into().into());
        self
    }

    pub(super) fn slot(&self) -> Result<u8> {
        checked_index(self.index)
    }

    /// In the engine's coordinates: its pose, where distance is measured from, and whether it teleports.
    pub(crate) fn checked(&self, coordinates: &Coordinates) -> Result<(space::Pose, Option<Vec3>, bool)> {
        let distance_from =
            self.distance_from.map(|from| coordinates.vector("distance_from", from)).transpose()?;
        Ok((self.pose.checked(coordinates)?, distance_from, self.pose.is_teleport))
    }
}

impl<Place: Into<Pose>> From<Place> for Listener {
    fn from(pose: Place) -> Self {
        Self::new(pose)
    }
}

pub(super) fn checked_index(index: usize) -> Result<u8> {
    Ok(check::within("a listener's index", index, 0..=MAX_LISTENERS - 1)? as u8)
}
