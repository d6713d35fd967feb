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
    accounts: Vec<Account>,
    previous: Vec<Account>,
}

#[derive(Clone, Copy)]
struct Account {
    emitter: EmitterId,
    gain: f32,
    credit: f32,
}

impl Rays {
    pub(super) fn new(plays: u32) -> Self {
        Self { accounts: Vec::with_capacity(plays as usize), previous: Vec::with_capacity(plays as usize) }
    }

    pub(crate) fn choose(&mut self, board: &Playheads, budget: usize) -> ArrayVec<Emitter, MAX_RAYS> {
        let Self { accounts, previous } = self;
        std::mem::swap(accounts, previous);
        accounts.clear();
        let heard =
            board.exposed(FAINTEST).map(|(emitter, gain)| Account { emitter, gain, credit: f32::INFINITY });
        accounts.extend(heard.take(accounts.capacity()));
        // The bits of positive floats sort as the floats do.
        accounts.sort_unstable_by_key(|account| (account.emitter, Reverse(account.gain.to_bits())));
        accounts.dedup_by_key(|account| account.emitter);
        for account in accounts.iter_mut() {
            if let Ok(known) = previous.binary_search_by_key(&account.emitter, |old| old.emitter) {
                // The root is near to how loud it seems, and keeps quiet sounds from waiting long.
                account.credit = previous[known].credit + account.gain.sqrt();
            }
        }
        accounts.sort_unstable_by_key(|account| {
            (Reverse([account.credit, account.gain].map(f32::to_bits)), account.emitter)
        });
        let mut chosen = ArrayVec::new();
        for account in accounts.iter_mut().take(budget.min(MAX_RAYS)) {
            account.credit = 0.0;
            chosen.push(Emitter(account.emitter));
        }
        accounts.sort_unstable_by_key(|account| account.emitter);
        chosen
    }
}
