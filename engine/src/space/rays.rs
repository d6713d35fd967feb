//! Shares the game's budget of rays among the emitters that can be heard.

use std::cmp::Reverse;

use arrayvec::ArrayVec;
use cuewire_model::EmitterId;
use cuewire_voices::player::Playheads;

use crate::Emitter;

const MAX_RAYS: usize = 256;
/// A sound below this gain, −80 dB, is not worth a ray even when nothing blocks it.
const FAINTEST: f32 = 1e-4;

/// Each emitter earns credit on every call, and the richest spend theirs on a ray.
pub(crate) struct Rays {
    /// In order of emitter between calls.
    candidates: Vec<Candidate>,
    previous: Vec<Candidate>,
}

#[derive(Clone, Copy)]
struct Candidate {
    emitter: EmitterId,
    gain: f32,
    credit: f32,
}

impl Rays {
    pub(super) fn new(plays: u32) -> Self {
        Self { candidates: Vec::with_capacity(plays as usize), previous: Vec::with_capacity(plays as usize) }
    }

    pub(crate) fn choose(&mut self, playheads: &Playheads, budget: usize) -> ArrayVec<Emitter, MAX_RAYS> {
        let Self { candidates, previous } = self;
        std::mem::swap(candidates, previous);
        candidates.clear();
        let heard = playheads.exposed(FAINTEST).map(|(emitter, gain)| Candidate {
            emitter,
            gain,
            credit: f32::INFINITY,
        });
        candidates.extend(heard.take(candidates.capacity()));
        // The bits of positive floats sort as the floats do.
        let by_emitter = |candidate: &Candidate| (candidate.emitter, Reverse(candidate.gain.to_bits()));
        candidates.sort_unstable_by_key(by_emitter);
        candidates.dedup_by_key(|candidate| candidate.emitter);
        for candidate in candidates.iter_mut() {
            if let Ok(known) = previous.binary_search_by_key(&candidate.emitter, |old| old.emitter) {
                // The root is near to how loud it seems, and keeps quiet sounds from waiting long.
                candidate.credit = previous[known].credit + candidate.gain.sqrt();
            }
        }
        candidates.sort_unstable_by_key(|candidate| {
            (Reverse([candidate.credit, candidate.gain].map(f32::to_bits)), candidate.emitter)
        });
        let mut chosen = ArrayVec::new();
        for candidate in candidates.iter_mut().take(budget.min(MAX_RAYS)) {
            candidate.credit = 0.0;
            chosen.push(Emitter(candidate.emitter));
        }
        candidates.sort_unstable_by_key(by_emitter);
        chosen
    }
}
