//! Where sounds and listeners are, and what that does to a sound.
//!
//! Everything here is in metres, right-handed: +x right, +y up, −z ahead.

mod bed;
mod body;
mod fold;
mod glide;
mod hearing;
mod listener;
mod occupancy;
mod panner;
mod path;
mod shadow;
mod world;

pub use body::Body;
pub use hearing::{Spatialization, causes, hear, reach};
pub use panner::Panner;
pub use shadow::SmoothedShadow;
pub use world::World;
