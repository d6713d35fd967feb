//! From the game's axes and units to the engine's: metres, +x right, +y up, −z ahead.

use cuewire_model::space::FARTHEST;
use glam::{Quat, Vec3};
use serde::Deserialize;

use crate::{Result, check};

/// Which way a game's axes point.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Axes {
    /// +x right, +y up, −z ahead, as in Godot and Bevy.
    #[default]
    RightHandedYUp,
    /// +x right, +y up, +z ahead, as in Unity.
    LeftHandedYUp,
    /// +x right, +y ahead, +z up, as in Blender.
    RightHandedZUp,
    /// +x ahead, +y right, +z up, as in Unreal.
    LeftHandedZUp,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Coordinates {
    axes: Axes,
    units_per_metre: f32,
}

impl Default for Coordinates {
    fn default() -> Self {
        Self { axes: Axes::default(), units_per_metre: 1.0 }
    }
}

impl Coordinates {
    pub(crate) fn new(axes: Axes, units_per_metre: f32) -> Result<Self> {
        Ok(Self { axes, units_per_metre: check::within("units_per_metre", units_per_metre, 1e-6..=1e6)? })
    }

    /// A position or a velocity.
    #[inline(always)]
    pub(crate) fn vector(&self, what: &'static str, vector: Vec3) -> Result<Vec3> {
        let metres = self.direction(check::point(what, vector)?) / self.units_per_metre;
        Ok(metres.clamp(Vec3::splat(-FARTHEST), Vec3::splat(FARTHEST)))
    }

    /// [`Self::vector`] as a matrix.
    #[cfg(feature = "geometry")]
    pub(crate) fn basis(&self) -> glam::Mat3 {
        let [x, y, z] = Vec3::AXES.map(|axis| self.direction(axis) / self.units_per_metre);
        glam::Mat3::from_cols(x, y, z)
    }

    /// A size, which must be positive.
    pub(crate) fn length(&self, what: &'static str, length: f32) -> Result<f32> {
        Ok((check::within(what, length, 1e-6..=FARTHEST)? / self.units_per_metre).min(FARTHEST))
    }

    /// The sides of a box, which must be positive.
    pub(crate) fn size(&self, what: &'static str, size: Vec3) -> Result<Vec3> {
        let sides =
            Vec3::new(self.length(what, size.x)?, self.length(what, size.y)?, self.length(what, size.z)?);
        Ok(self.direction(sides).abs())
    }

    #[inline]
    pub(crate) fn direction(&self, vector: Vec3) -> Vec3 {
        let Vec3 { x, y, z } = vector;
        match self.axes {
            Axes::RightHandedYUp => vector,
            Axes::LeftHandedYUp => Vec3::new(x, y, -z),
            Axes::RightHandedZUp => Vec3::new(x, z, -y),
            Axes::LeftHandedZUp => Vec3::new(y, z, -x),
        }
    }

    #[inline]
    pub(crate) fn rotation(&self, rotation: Quat) -> Quat {
        // In a mirror, a turn about the mirrored axis goes the other way.
        let is_mirrored = matches!(self.axes, Axes::LeftHandedYUp | Axes::LeftHandedZUp);
        let axis = self.direction(rotation.xyz()) * if is_mirrored { -1.0 } else { 1.0 };
        Quat::from_xyzw(axis.x, axis.y, axis.z, rotation.w)
    }
}
