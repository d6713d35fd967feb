//! The mixer: resamples, filters, pans and sums voices into buses, a cell at a time.

mod buffers;
mod controls;
mod mixer;
mod ramp;
mod simd;

pub use buffers::BusBuffers;
pub use controls::{Gains, Route, Slot, Tone, VoiceStart};
pub use mixer::Mixer;
pub use ramp::{Ramp, Shape};
pub use simd::{Simd, UnknownSimd};
