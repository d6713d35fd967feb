//! What a voice is told.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Ramp;
use crate::binaural::HARMONICS;
use crate::{LoopRegion, MAX_CHANNELS, MAX_CLIP_CHANNELS, Pcm, Quality};

/// A voice's place in the mixer, from `start` until `release` or `finish`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot(pub(super) u32);

/// How much of each clip channel reaches each output channel.
#[derive(Clone, Debug)]
pub struct Gains {
    rows: [[f32; MAX_CHANNELS]; MAX_CLIP_CHANNELS],
    /// Rows from here on are zero, so a mono clip pays for one row only.
    used: usize,
    /// How much reaches each harmonic of a binaural mixer. Rows from `field_used` on count as zero.
    field: [[f32; HARMONICS]; MAX_CLIP_CHANNELS],
    field_used: usize,
}

impl Gains {
    /// Nothing reaches anything.
    pub const SILENT: Self = Self { rows: [[0.0; _]; _], used: 1, field: [[0.0; _]; _], field_used: 0 };

    /// Sets one entry.
    #[inline]
    pub fn set(&mut self, clip_channel: usize, out_channel: usize, gain: f32) {
        self.rows[clip_channel][out_channel] = gain;
        self.used = self.used.max(clip_channel + 1);
    }

    /// One entry.
    #[inline]
    pub fn get(&self, clip_channel: usize, out_channel: usize) -> f32 {
        self.rows[clip_channel][out_channel]
    }

    /// Sets what a channel gives to each harmonic.
    #[inline]
    pub fn set_field(&mut self, clip_channel: usize, gains: [f32; HARMONICS]) {
        (self.field_used..clip_channel).for_each(|skipped| self.field[skipped] = [0.0; _]);
        (self.field[clip_channel], self.field_used) = (gains, self.field_used.max(clip_channel + 1));
    }

    /// Those of the first channels; the rest give nothing.
    #[inline]
    pub fn field(&self) -> &[[f32; HARMONICS]] {
        &self.field[..self.field_used]
    }

    /// Multiplies every entry for a speaker.
    #[inline]
    pub fn scale(&mut self, gain: f32) {
        for row in self.rows.iter_mut().take(self.used) {
            *row = row.map(|entry| entry * gain);
        }
    }

    /// Makes it silent: cheaper than a new one.
    #[inline]
    pub fn clear(&mut self) {
        (self.rows[0], self.field_used) = ([0.0; MAX_CHANNELS], 0);
        if self.used > 1 {
            self.rows[..std::mem::replace(&mut self.used, 1)].fill([0.0; MAX_CHANNELS]);
        }
    }
}

impl Default for Gains {
    fn default() -> Self {
        Self::SILENT
    }
}

impl PartialEq for Gains {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows && self.field() == other.field()
    }
}

/// The buses that a voice feeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// Takes the panned signal. It never changes in a voice's life.
    pub bus: u16,
    /// Each takes the same signal times a factor; 0 is unused.
    pub sends: [(u16, f32); 3],
}

impl Route {
    /// One bus and no sends.
    pub const fn to(bus: u16) -> Self {
        Self { bus, sends: [(0, 0.0); 3] }
    }
}

/// A voice's filters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tone {
    /// The low-pass cutoff; infinity for none.
    pub low_pass_hz: f32,
    /// The high-pass cutoff; 0 for none.
    pub high_pass_hz: f32,
}

impl Tone {
    /// An exact bypass.
    pub const OPEN: Self = Self { low_pass_hz: f32::INFINITY, high_pass_hz: 0.0 };
}

/// Everything about a voice on its first frame.
#[derive(Clone, Copy, Debug)]
pub struct VoiceStart<'a> {
    /// The clip. The mixer keeps a reference until the slot is free, so its owner must outlast the voice.
    pub pcm: &'a Arc<Pcm>,
    /// The part of it that repeats.
    pub looping: Option<LoopRegion>,
    /// The first frame, within the next cell.
    pub at: usize,
    /// The 32.32 position at frame `at`. Before 0 there is silence, then the resampler's pre-ring.
    pub position: i64,
    /// It has passed the loop's end before, so what precedes the loop's start is the loop's end.
    pub wrapped: bool,
    /// Clip frames per output frame, in 32.32.
    pub step: u64,
    /// The resampler.
    pub quality: Quality,
    /// The pan.
    pub gains: &'a Gains,
    /// The buses.
    pub route: Route,
    /// The filters.
    pub tone: Tone,
    /// The post's volume, as it stands at frame `at`.
    pub level: Ramp,
    /// Container and action fades, as they stand at frame `at`.
    pub fade: Ramp,
}

/// Keeps one voice's bad gain from poisoning its bus: NaN is silence, and no product of gains overflows.
#[inline]
pub(super) fn tame(gain: f32) -> f32 {
    const LOUDEST: f32 = 1e6;
    if gain.is_nan() { 0.0 } else { gain.clamp(-LOUDEST, LOUDEST) }
}
