//! Meshes, and the shadows that they cast on sounds. All of it runs off the audio thread.
//!
//! The audio thread shows each play in turn, and is sent its shadow as a command. A post's first shadow is found
//! as it is sent, and goes with it.

#[cfg(not(feature = "geometry"))]
mod absent;
#[cfg(feature = "geometry")]
mod detour;
#[cfg(feature = "geometry")]
mod level;
#[cfg(feature = "geometry")]
mod patches;
#[cfg(feature = "geometry")]
mod shadow;
#[cfg(feature = "geometry")]
mod shape;
#[cfg(feature = "geometry")]
mod tracer;

#[cfg(not(feature = "geometry"))]
pub(crate) use absent::{Geometry, Meshes};
#[cfg(feature = "geometry")]
pub(crate) use {
    level::Placed,
    shape::Shape,
    tracer::{Geometry, Meshes},
};

/// The way in for the ring through which the audio thread shows its plays.
pub(crate) type Lookout = rtrb::Producer<rtrb::Producer<cuewire_model::space::Sighting>>;
