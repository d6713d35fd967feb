//! How a 3D event falls off with distance and direction.

use cuewire_dsp::Decibels;

use super::Points;

/// The 3D settings of an event. Distances are in metres.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Spatial {
    /// Full level within this; positive.
    pub near: f32,
    /// Silent from this on; greater than `near`.
    pub far: f32,
    /// The shape in between.
    pub attenuation: Attenuation,
    /// How far the low-pass is closed at `far`, rising evenly from 0 at `near`.
    pub far_octaves: f32,
    /// How much the sound surrounds the listener, from 0 (a point) to 1, by distance. A point if absent.
    pub spread: Option<Points>,
    /// Absent if it sounds the same in every direction.
    pub cone: Option<Cone>,
    /// Scales the Doppler shift; 0 for none.
    pub doppler: f32,
    /// How large the source is, for geometry; 0 for a point.
    pub radius: f32,
}

/// See [`Spatial::attenuation`].
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Attenuation {
    /// (near / d) × (far − d) / (far − near).
    #[default]
    Inverse,
    /// (far − d) / (far − near).
    Linear,
    /// Falls by equal decibels per metre, and is brought to silence at `far`.
    Exponential,
    /// Gain from 0 to 1 by distance, brought to silence at `far`.
    Drawn(Points),
}

/// A sound that is loudest where its emitter faces. Angles are the whole width of the cone.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Cone {
    /// Full level inside this.
    pub inner_degrees: f32,
    /// `outer_volume` outside this, which is no less than `inner_degrees`.
    pub outer_degrees: f32,
    /// The level behind.
    pub outer_volume: Decibels,
    /// The cutoff behind.
    pub outer_low_pass_hz: Option<f32>,
}
