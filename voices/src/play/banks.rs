//! The banks that plays are running on.

use std::sync::Arc;

use cuewire_dsp::Pcm;
use cuewire_model::bank::Bank;
use cuewire_model::command::LiveSlot;
use serde::{Deserialize, Serialize};

/// How many versions of the bank can have plays at once. For one more, the plays of the version that
/// matters least are stolen.
pub const BANK_SLOTS: usize = 32;

/// Holds each version of the bank until its last play has ended.
#[derive(Clone, Debug)]
pub struct Banks {
    /// A slot that is not in use holds the newest bank, so every slot can be read.
    slots: [Arc<Bank>; BANK_SLOTS],
    /// The clips that stand for live sources.
    live: Arc<[Arc<Pcm>]>,
}

impl Banks {
    /// One bank.
    pub fn new(bank: &Arc<Bank>) -> Self {
        Self { slots: std::array::from_fn(|_| bank.clone()), live: Arc::new([]) }
    }

    /// With the clips that stand for live sources, in the order of [`LiveSlot::index`].
    pub fn with_live(self, live: Arc<[Arc<Pcm>]>) -> Self {
        Self { live, ..self }
    }

    pub(crate) fn live(&self, source: LiveSlot) -> Option<&Arc<Pcm>> {
        self.live.get(source.index())
    }

    /// The bank in a slot.
    #[inline]
    pub fn get(&self, slot: u8) -> &Arc<Bank> {
        &self.slots[usize::from(slot) % BANK_SLOTS]
    }

    /// The bank that new posts use.
    pub fn newest(&self, user: &impl AsRef<BankUse>) -> &Arc<Bank> {
        &self.slots[usize::from(user.as_ref().newest)]
    }

    /// Fills a slot that a player gave, and returns what it held, to be dropped elsewhere.
    pub fn replace(&mut self, slot: u8, bank: Arc<Bank>) -> Arc<Bank> {
        std::mem::replace(&mut self.slots[usize::from(slot)], bank)
    }

    /// Takes out an old bank that no play uses, to be dropped elsewhere.
    pub fn retire(
        &mut self,
        user: &impl AsRef<BankUse>,
        is_needed: impl Fn(u8) -> bool,
    ) -> Option<Arc<Bank>> {
        let newest = &self.slots[usize::from(user.as_ref().newest)];
        let unused = |&slot: &usize| {
            user.as_ref().plays[slot] == 0
                && !Arc::ptr_eq(&self.slots[slot], newest)
                && !is_needed(slot as u8)
        };
        let slot = (0..BANK_SLOTS).find(unused)?;
        Some(self.replace(slot as u8, newest.clone()))
    }
}

/// Which slots of [`Banks`] a player uses.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct BankUse {
    newest: u8,
    plays: [u32; BANK_SLOTS],
}

impl BankUse {
    /// The slot that new posts use.
    #[inline]
    pub fn newest(&self) -> u8 {
        self.newest
    }

    pub(crate) fn adopt(&mut self, slot: u8) {
        self.newest = slot;
    }

    pub(crate) fn enter(&mut self, slot: u8) {
        self.plays[usize::from(slot)] += 1;
    }

    pub(crate) fn leave(&mut self, slot: u8) {
        self.plays[usize::from(slot)] -= 1;
    }

    /// Whether a play is running on a slot.
    pub fn has_plays(&self, slot: u8) -> bool {
        self.plays[usize::from(slot)] > 0
    }
}
