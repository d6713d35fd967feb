//! Fetching plays into the cache ahead of the loops that refresh them.
//!
//! A moving voice is a chain of four lookups (emitter, play, part, mixer slot), and a thousand such chains do not
//! stay in the cache while the samples stream through it. Each link is asked for a few turns after the one before.

use std::mem::offset_of;

use cuewire_dsp::cache::{prefetch, prefetch_bytes};

use super::Player;
use crate::play::{Outlets, Play};
use crate::store::PlayIndex;

/// Turns of a loop between asking for a link and reading it.
pub(super) const STRIDE: usize = 2;

/// For the loop that walks down the moving emitters, and is at `place`.
#[inline]
pub(super) fn for_emitters(player: &Player, place: usize, out: &Outlets<'_>) {
    let emitters = &player.env.emitters;
    let emitter = |turns: usize| emitters.moving().get(place.checked_sub(turns)?).copied();
    emitter(4 * STRIDE).into_iter().for_each(|emitter| emitters.prefetch(emitter));
    for_sounding(player, |turns| emitters.first_play(emitter(turns)?), out);
}

/// For a loop over sounding plays; `coming` gives the play of so many turns from now.
#[inline]
pub(super) fn for_sounding(player: &Player, coming: impl Fn(usize) -> Option<PlayIndex>, out: &Outlets<'_>) {
    coming(3 * STRIDE)
        .into_iter()
        .for_each(|play| prefetch_bytes(&player.plays[play], offset_of!(Play, sequence)));
    coming(2 * STRIDE).into_iter().for_each(|play| player.parts.prefetch(player.plays[play].parts, false));
    if let (Some(play), Some(mixer)) = (coming(STRIDE), &out.mixer) {
        player.parts.prefetch_voice(player.plays[play].parts, mixer);
    }
}

/// For a loop that gives plays their voices or takes them, which reads most of each.
#[inline]
pub(super) fn for_settling(player: &Player, coming: impl Fn(usize) -> Option<PlayIndex>) {
    coming(2).into_iter().for_each(|play| prefetch_bytes(&player.plays[play], offset_of!(Play, visits)));
    coming(1).into_iter().for_each(|play| player.parts.prefetch(player.plays[play].parts, true));
}

/// For the rota of virtual plays.
#[inline]
pub(super) fn for_virtual(play: &Play) {
    prefetch_bytes(play, offset_of!(Play, sequence));
    prefetch(&play.body);
}
