//! Where sounds and listeners are, and what that does to a sound.
//!
//! Everything here is in metres, right-handed: +x right, +y up, −z ahead.

mod change;

pub use change::{BodyChange, MAX_LISTENERS, Pose, WorldChange};
