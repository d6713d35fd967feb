//! A clip's samples, in memory or behind a feed.

use std::any::Any;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{SampleRate, Speakers};

/// Which resampler a voice uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Quality {
    /// Band-limited.
    #[default]
    High,
    /// Cubic.
    Fast,
}

/// The frames `start..end` of a clip, which repeat for ever once `end` is reached. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LoopRegion {
    /// The first frame of the loop.
    pub start: u64,
    /// One past its last frame.
    pub end: u64,
}

/// Where a clip's samples are. In memory they are planar: each channel whole, one after another.
#[derive(Debug)]
pub enum Samples {
    /// Full scale is 32,768.
    I16(Box<[i16]>),
    /// Always finite.
    F32(Box<[f32]>),
    /// Read through a [`Feed`], which knows what the value stands for.
    External(Arc<dyn Any + Send + Sync>),
}

/// An immutable clip.
#[derive(Debug)]
pub struct Pcm {
    /// Its own rate.
    pub rate: SampleRate,
    /// Its channels.
    pub speakers: Speakers,
    /// Its length, from 1 to [`Self::MAX_FRAMES`].
    pub frames: u64,
    /// Its samples.
    pub samples: Samples,
}

impl Pcm {
    /// Leaves room for a loop's overshoot in a signed 32.32 position: over six hours at 48 kHz.
    pub const MAX_FRAMES: u64 = (1 << 30) + (1 << 28);
}

/// Supplies the samples of [`Samples::External`] clips on the audio thread.
pub trait Feed {
    /// Called by the renderer before each cell is mixed, whether or not it has an external voice.
    fn begin_cell(&mut self) {}

    /// Called once a cell for each external voice, which is about to read `count` frames from frame `first`
    /// of the looped signal (`first` may be negative, or past the loop's end). A feed also fetches ahead here.
    /// On `false` the voice is silent for the cell, keeps its time, and fades back in.
    fn prepare(&mut self, pcm: &Arc<Pcm>, looping: Option<LoopRegion>, first: i64, count: usize) -> bool;

    /// Says that a voice may soon start at this frame. It is said again while that holds.
    fn expect(&mut self, _: &Arc<Pcm>, _first: u64) {}

    /// Whether every sample is a 16-bit one, so that it is resampled as it would be in memory.
    fn is_16_bit(&self, _: &Pcm) -> bool {
        false
    }

    /// Copies frames that lie inside the clip, and that the last `prepare` covered.
    fn read(&mut self, pcm: &Pcm, channel: usize, first: u64, out: &mut [f32]);
}
