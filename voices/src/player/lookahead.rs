//! Fetching plays into the cache ahead of the loops that refresh them.
//!
//! A moving voice is a chain of four lookups (emitter, play, part, mixer slot), and a thousand such chains do not
//! stay in the cache while the samples stream through it. Each link is asked for a few turns after the one before.

use std::mem::offset_of;

use cuewire_dsp::cache::{prefetch, prefetch_bytes};

use super::emitters::Emitter;
use super::part::Role;
use super::play::Play;
use super::{Outlets, Player};

/// Turns of a loop between asking for a link and reading it.
const STRIDE: usize = 2;

impl Player {
    /// For the loop that walks down the moving emitters, and is at `place`.
    #[inline]
    pub(super) fn look_ahead_of_emitter(&self, place: usize, out: &Outlets<'_>) {
        let emitter = |turns: usize| Some(&self.emitters[*self.moving.get(place.checked_sub(turns)?)?]);
        if let Some(emitter) = emitter(4 * STRIDE) {
            prefetch_bytes(emitter, offset_of!(Emitter, values));
        }
        self.look_ahead(|turns| emitter(turns)?.plays.first(), out);
    }

    /// For a loop over sounding plays; `coming` gives the play of so many turns from now.
    #[inline]
    pub(super) fn look_ahead(&self, coming: impl Fn(usize) -> Option<u32>, out: &Outlets<'_>) {
        if let Some(play) = coming(3 * STRIDE) {
            self.fetch_play(play);
        }
        let parts = |turns| coming(turns).map(|play| self.plays[play].parts);
        if let Some(parts) = parts(2 * STRIDE)
            && let (Some(root), Some(leaf)) = (parts.first(), parts.last())
        {
            prefetch_bytes(&self.parts[root].role, 1);
            prefetch(&self.parts[leaf].role);
            prefetch(&self.parts[leaf].tuning);
        }
        if let Some(leaf) = parts(STRIDE).and_then(|parts| parts.last())
            && let Role::Clip(clip) = &self.parts[leaf].role
            && let (Some(slot), Some(mixer)) = (clip.slot, &out.mixer)
        {
            mixer.expect_change(slot);
        }
    }

    /// For a loop that gives plays their voices or takes them, which reads most of each.
    #[inline]
    pub(super) fn look_ahead_of_settling(&self, coming: impl Fn(usize) -> Option<u32>) {
        if let Some(play) = coming(2) {
            prefetch_bytes(&self.plays[play], offset_of!(Play, picks));
        }
        if let Some(parts) = coming(1).map(|play| self.plays[play].parts)
            && let (Some(root), Some(leaf)) = (parts.first(), parts.last())
        {
            prefetch(&self.parts[root]);
            prefetch(&self.parts[leaf]);
        }
    }

    /// For the rota of virtual plays, which is at `place`.
    #[inline]
    pub(super) fn look_ahead_of_virtual(&self, place: usize) {
        if let Some(&play) = self.quiet.get(place + 2 * STRIDE) {
            self.fetch_play(play);
            prefetch(&self.plays[play].body);
        }
    }

    #[inline]
    fn fetch_play(&self, play: u32) {
        prefetch_bytes(&self.plays[play], offset_of!(Play, handle));
    }
}
