//! Where a play is and which clips it has reached, as plain words that any thread can read.

use cuewire_model::bank::{Bank, Clip, ClipIndex};
use glam::Vec3;

const CLIPS: usize = 8;
const FIRST_CLIP: usize = 3;

/// Its bank's hash, two words of position, and its first few clips.
#[derive(Clone, Copy, Debug)]
pub struct PlayDetail(pub(super) [u64; Self::WORDS]);

impl PlayDetail {
    pub(super) const WORDS: usize = FIRST_CLIP + CLIPS;

    /// `clips` come with the frame that each has reached.
    pub(crate) fn new(
        bank: &Bank,
        position: Option<Vec3>,
        clips: impl Iterator<Item = (ClipIndex, u32)>,
    ) -> Self {
        let mut words = [0; Self::WORDS];
        let [x, y, z] = position.unwrap_or(Vec3::NAN).to_array().map(|part| u64::from(part.to_bits()));
        (words[0], words[1], words[2]) = (bank.content_hash, x << 32 | y, z);
        for (word, (clip, frame)) in words[FIRST_CLIP..].iter_mut().zip(clips) {
            *word = u64::from(clip.0 + 1) << 32 | u64::from(frame);
        }
        Self(words)
    }

    /// None in 2D.
    pub fn position(&self) -> Option<Vec3> {
        let parts = [self.0[1] >> 32, self.0[1], self.0[2]].map(|bits| f32::from_bits(bits as u32));
        Some(Vec3::from(parts)).filter(|position| position.is_finite())
    }

    /// Whether the play is on this bank, and not still on an earlier one.
    pub fn is_on(&self, bank: &Bank) -> bool {
        self.0[0] == bank.content_hash
    }

    /// Each clip with its frame. There are none unless it is on this bank.
    pub fn clips<'a>(&self, bank: &'a Bank) -> impl Iterator<Item = (&'a Clip, u32)> {
        let words = self.0[FIRST_CLIP..].iter().filter(|_| self.is_on(bank));
        words
            .filter_map(|&word| Some((bank.clips.get(((word >> 32) as usize).checked_sub(1)?)?, word as u32)))
    }
}
