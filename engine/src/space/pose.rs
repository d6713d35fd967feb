//! Where something is, as the game gives it.

use cuewire_audio_core::Move;
use cuewire_model::{EmitterId, space};
use glam::{Mat3, Quat, Vec3};
use mint::{Quaternion, Vector3};

use super::Coordinates;
use crate::{Error, Result, check};

/// The place, motion and orientation of an emitter or a listener, in the game's
/// [coordinates](crate::Engine::set_coordinates). A bare position converts into it.
///
/// Plain data: safe on any thread. Its numbers are checked by the call that takes it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Pose {
    position: Vec3,
    velocity: Vec3,
    orientation: Orientation,
    pub(super) is_teleport: bool,
}

impl Pose {
    /// Still, upright and facing ahead.
    pub fn at(position: impl Into<Vector3<f32>>) -> Self {
        Self {
            position: position.into().into(),
            velocity: Vec3::ZERO,
            orientation: Orientation::Ahead,
            is_teleport: false,
        }
    }

    /// Units a second. Only Doppler reads it: it moves nothing, and is never guessed from positions.
    pub fn velocity(mut self, velocity: impl Into<Vector3<f32>>) -> Self {
        self.velocity = velocity.into().into();
        self
    }

    /// Turns it to look along `forward`, with its top towards `up`. They may have any length but zero, and any
    /// angle between them but none.
    pub fn facing(mut self, forward: impl Into<Vector3<f32>>, up: impl Into<Vector3<f32>>) -> Self {
        self.orientation = Orientation::Facing(forward.into().into(), Some(up.into().into()));
        self
    }

    /// Turns it to look along `forward`, as upright as it can be.
    pub fn forward(mut self, forward: impl Into<Vector3<f32>>) -> Self {
        self.orientation = Orientation::Facing(forward.into().into(), None);
        self
    }

    /// Turns it from upright and ahead by a quaternion: x, y, z, w.
    pub fn rotation(mut self, rotation: impl Into<Quaternion<f32>>) -> Self {
        self.orientation = Orientation::Rotation(rotation.into().into());
        self
    }

    /// It gets there at once, with no sweep through what lies between.
    pub fn teleport(mut self) -> Self {
        self.is_teleport = true;
        self
    }

    #[inline(always)]
    pub(crate) fn as_move(&self, emitter: EmitterId, coordinates: &Coordinates) -> Result<Move> {
        Ok(Move { emitter, pose: self.checked(coordinates)?, is_teleport: self.is_teleport })
    }

    #[inline(always)]
    pub(crate) fn checked(&self, coordinates: &Coordinates) -> Result<space::Pose> {
        Ok(space::Pose {
            position: coordinates.vector("position", self.position)?,
            velocity: coordinates.vector("velocity", self.velocity)?,
            orientation: self.orientation.checked(coordinates)?,
        })
    }
}

impl<Position: Into<Vector3<f32>>> From<Position> for Pose {
    fn from(position: Position) -> Self {
        Self::at(position)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Orientation {
    Ahead,
    Facing(Vec3, Option<Vec3>),
    Rotation(Quat),
}

impl Orientation {
    #[inline]
    fn checked(&self, coordinates: &Coordinates) -> Result<Quat> {
        match *self {
            Self::Ahead => Ok(Quat::IDENTITY),
            Self::Rotation(rotation) => match glam::Vec4::from(rotation).try_normalize() {
                Some(unit) => Ok(coordinates.rotation(Quat::from_vec4(unit))),
                None => Err(Error::invalid("rotation", "a finite quaternion that is not zero", rotation)),
            },
            Self::Facing(forward, up) => Self::looking(forward, up, coordinates),
        }
    }

    fn looking(forward: Vec3, up: Option<Vec3>, coordinates: &Coordinates) -> Result<Quat> {
        let unit = |what, vector| {
            let direction = coordinates.direction(check::point(what, vector)?).try_normalize();
            direction.ok_or_else(|| Error::invalid(what, "a direction", vector))
        };
        let ahead = unit("forward", forward)?;
        let beside = |top: Vec3| Some(ahead.cross(top)).filter(|right| right.length_squared() > 1e-8);
        let right = match up {
            None => beside(Vec3::Y).unwrap_or(Vec3::X),
            Some(up) => {
                beside(unit("up", up)?).ok_or_else(|| Error::invalid("up", "at an angle to `forward`", up))?
            }
        };
        let right = right.normalize();
        Ok(Quat::from_mat3(&Mat3::from_cols(right, right.cross(ahead), -ahead)).normalize())
    }
}
