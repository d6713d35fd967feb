//! The mixer: resamples, filters, pans and sums voices into buses, a cell at a time.
//!
//! A voice's cell passes through `reader` (which clip frames), `resampler`, `filters`, `envelope` and
//! `routing`. Each keeps its own array by slot, so a steady voice touches one cache line of state and its
//! gains. The loops over samples are in `kernels`.

mod buffers;
mod controls;
mod envelope;
mod field;
mod filters;
mod kernels;
mod mixer;
mod pool;
mod ramp;
mod reader;
mod resampler;
mod routing;
mod simd;
mod sinc;

pub use buffers::BusBuffers;
pub use controls::{Gains, Route, Slot, Tone, VoiceStart};
pub use mixer::Mixer;
pub use ramp::{Ramp, Shape};
pub use simd::{Simd, UnknownSimd};
