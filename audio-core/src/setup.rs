//! What is fixed for an engine's life.

use cuewire_dsp::mix::Simd;
use cuewire_dsp::{Frame, Layout, SampleRate};
use cuewire_model::Capacities;

/// An engine's shape. Its maker has checked that no capacity is zero.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    /// The rate of the mix.
    pub rate: SampleRate,
    /// Its speakers.
    pub layout: Layout,
    /// The sizes of its pools.
    pub capacities: Capacities,
    /// The first frame that is handed out.
    pub start: Frame,
    /// The mixer's path.
    pub simd: Simd,
}
