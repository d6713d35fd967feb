//! Runs kira's stereo effects on any layout.

use cuewire_dsp::{CELL, Layout, Speaker};
use kira::effect::Effect;

use super::host::Host;
use super::{BusEffect, EffectSetup};

/// Speakers that share a stereo effect. The centre and the LFE each have their own, so they never mix.
const PAIRS: [[Speaker; 2]; 5] = [
    [Speaker::Left, Speaker::Right],
    [Speaker::Centre, Speaker::Centre],
    [Speaker::Lfe, Speaker::Lfe],
    [Speaker::BackLeft, Speaker::BackRight],
    [Speaker::SideLeft, Speaker::SideRight],
];

/// The channels of those that a layout has.
pub(super) fn speaker_pairs(layout: Layout) -> impl Iterator<Item = [usize; 2]> {
    let speakers = layout.speakers();
    PAIRS
        .into_iter()
        .filter_map(move |[left, right]| Some([speakers.channel_of(left)?, speakers.channel_of(right)?]))
}

/// Any kira effect as a [`BusEffect`]. kira's handles to it work; its clocks, modulators and listeners do not
/// reach it. kira has no way to empty an effect, so clearing tails does not clear this one's.
///
/// Make it off the audio thread, in the closure that `EngineBuilder::effect` takes. It is as real-time safe as kira's.
pub struct KiraEffect {
    pairs: Vec<([usize; 2], Host)>,
    memory_seconds: f32,
}

impl KiraEffect {
    /// Calls `make` once for each pair of speakers, and once each for the centre and the LFE. Allocates.
    pub fn new(setup: &EffectSetup, mut make: impl FnMut() -> Box<dyn Effect>) -> Self {
        let pairs = speaker_pairs(setup.layout).map(|channels| (channels, Host::new(make(), setup.rate())));
        Self { pairs: pairs.collect(), memory_seconds: 2.0 }
    }

    /// Sets [`BusEffect::memory_seconds`], which is 2 otherwise. A longer delay needs it.
    #[must_use]
    pub fn with_memory_seconds(self, seconds: f32) -> Self {
        Self { memory_seconds: seconds, ..self }
    }
}

impl BusEffect for KiraEffect {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        let mut frames = [kira::Frame::ZERO; CELL];
        for ([left, right], effect) in &mut self.pairs {
            let frames = &mut frames[..channels[*left].len()];
            for (index, frame) in frames.iter_mut().enumerate() {
                *frame = kira::Frame::new(channels[*left][index], channels[*right][index]);
            }
            effect.process(frames);
            for (index, frame) in frames.iter().enumerate() {
                if left == right {
                    channels[*left][index] = 0.5 * (frame.left + frame.right);
                } else {
                    (channels[*left][index], channels[*right][index]) = (frame.left, frame.right);
                }
            }
        }
    }

    fn memory_seconds(&self) -> f32 {
        self.memory_seconds
    }
}
