//! Time as a player keeps it: frames, session time and beats, and what moves with them.

pub mod fade;
pub mod playhead;
pub mod schedule;
mod timeline;
mod timing;

pub use timeline::Timeline;
pub use timing::{RAMP_SECONDS, Timing};
