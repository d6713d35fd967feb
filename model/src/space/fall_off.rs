//! What distance and an emitter's cone do to a sound.

use glam::Vec3;

use super::math::{degrees_of, exp2, octaves_below_open};
use crate::bank::{Attenuation, Cone, Spatial};
use crate::space::Muffling;

/// An exponential falls by this many factors of two, about 60 dB, over its range.
const HALVINGS: f32 = 10.0;
/// A drawn curve that ends above silence is brought down over this share of the range.
const TAPER: f32 = 0.1;

impl Spatial {
    /// The [`far_octaves`](Self::far_octaves) that reach a cutoff.
    pub fn octaves_to(cutoff_hz: f32) -> f32 {
        octaves_below_open(cutoff_hz)
    }

    /// The gain at a distance.
    #[inline(always)]
    pub fn gain_at(&self, distance: f32) -> f32 {
        if distance >= self.far {
            return 0.0;
        }
        let (beyond_near, span) = (distance.max(self.near), self.far - self.near);
        let left = (self.far - beyond_near) / span;
        match &self.attenuation {
            Attenuation::Inverse => self.near / beyond_near * left,
            Attenuation::Linear => left,
            Attenuation::Exponential => {
                let floor = exp2(-HALVINGS);
                ((exp2(HALVINGS * (left - 1.0)) - floor) / (1.0 - floor)).max(0.0)
            }
            Attenuation::Drawn(points) => {
                (points.at(distance) - points.at(self.far) * (1.0 - left / TAPER).max(0.0)).max(0.0)
            }
        }
    }

    /// How far the air closes the filter over a distance.
    #[inline(always)]
    pub fn octaves_at(&self, distance: f32) -> f32 {
        self.far_octaves * ((distance - self.near) / (self.far - self.near)).clamp(0.0, 1.0)
    }
}

impl Cone {
    /// The gain and the closing of the filter for a sound that leaves along `leaving`, whose length is 1, or
    /// less where it is too close to have a direction.
    pub fn towards(&self, facing: Vec3, leaving: Vec3) -> (f32, f32) {
        let length = leaving.length();
        let width = 2.0 * degrees_of(facing.dot(leaving) / (facing.length().max(0.5) * length.max(1e-6)));
        let outside = (width - self.inner_degrees) / (self.outer_degrees - self.inner_degrees).max(1e-3);
        let share = outside.clamp(0.0, 1.0) * length.min(1.0);
        let behind = Muffling {
            volume: self.outer_volume,
            low_pass_hz: self.outer_low_pass_hz.unwrap_or(f32::INFINITY),
        };
        (behind.gain(share), behind.octaves(share))
    }
}
