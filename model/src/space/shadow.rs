//! What geometry does to a play, and what must be known to find that.

use arrayvec::ArrayVec;
use cuewire_dsp::Decibels;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::MAX_LISTENERS;
use crate::Handle;

/// Of an emitter's several positions, geometry is asked about this many of the nearest.
const SIGHTED_POSITIONS: usize = 4;

/// The loss through walls and round corners.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shadow {
    /// No more than 0.
    pub volume: Decibels,
    /// How far the low-pass is closed.
    pub octaves: f32,
    /// From where the sound is to where it seems to be.
    pub shift: Vec3,
}

impl Shadow {
    /// Nothing is in the way.
    pub const CLEAR: Self = Self { volume: Decibels(0.0), octaves: 0.0, shift: Vec3::ZERO };
    /// That of a play out of range, so that a listener who leaps there does not hear it through a wall.
    pub const DARK: Self = Self { volume: Decibels(-120.0), ..Self::CLEAR };

    /// About how far the level of white noise differs between two.
    pub fn decibels_to(&self, other: &Self) -> f32 {
        (self.volume.0 - other.volume.0).abs() + 3.0 * (self.octaves - other.octaves).abs()
    }
}

/// A 3D play, as the audio thread has it.
#[derive(Clone, Debug)]
pub struct Sighting {
    /// Which.
    pub handle: Handle,
    /// Where it is, nearest first. It has none if the game says itself how far it is blocked.
    pub positions: ArrayVec<Vec3, SIGHTED_POSITIONS>,
    /// How large it is.
    pub radius: f32,
    /// Where it is heard from. It has none if it is out of range.
    pub listeners: ArrayVec<Vec3, MAX_LISTENERS>,
    /// What it was last told.
    pub shadow: Shadow,
}

impl Sighting {
    /// Takes the positions that are nearest to a listener, and gives the least distance.
    pub fn place(&mut self, positions: &[Vec3]) -> Option<f32> {
        let distance = |at: Vec3| self.listeners.iter().map(|it| it.distance(at)).fold(f32::MAX, f32::min);
        let keys = positions.iter().enumerate().map(|(index, &at)| (distance(at).to_bits(), index));
        let next = |last: &(u32, usize)| keys.clone().filter(|key| key > last).min();
        let nearest = std::iter::successors(keys.clone().min(), next).take(SIGHTED_POSITIONS);
        self.positions = nearest.map(|key| positions[key.1]).collect();
        self.positions.first().copied().map(distance)
    }
}
