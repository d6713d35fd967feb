//! Bringing back a player that was saved. What was saved may have been tampered with.

use cuewire_dsp::{Frame, SampleRate};
use cuewire_model::Capacities;

use super::{BANK_SLOTS, Player};

impl Player {
    /// Names the serialized form. It changes with any change to this crate.
    pub const LAYOUT: &str = env!("CUEWIRE_PLAYER_LAYOUT");

    /// Readies a deserialized player to run on a fresh mixer, if it is the one that was expected.
    ///
    /// Nonsense in it can still end in a failed bounds check or in [`Self::is_stuck`], but not in an endless loop.
    pub fn restored(mut self, rate: SampleRate, capacities: &Capacities, cell: Frame) -> Option<Self> {
        let buses = capacities.buses as usize;
        let reaches_master = |slot| {
            std::iter::successors(Some(slot), |&slot| self.bus_controls.parent(slot)).nth(buses).is_none()
        };
        let fits = (self.rate, self.capacities, self.cell, self.now) == (rate, *capacities, cell, cell)
            && usize::from(self.newest_bank) < BANK_SLOTS
            && (0..=u16::MAX).all(reaches_master);
        fits.then(|| {
            self.reserve();
            self
        })
    }

    /// Whether a cell's work once failed to come to an end, and was broken off.
    pub fn is_stuck(&self) -> bool {
        self.stuck
    }

    /// The slots of the banks that it needs, the newest first.
    pub fn bank_slots(&self) -> impl Iterator<Item = u8> {
        let in_use = |&slot: &u8| slot != self.newest_bank && self.bank_users[usize::from(slot)] > 0;
        std::iter::once(self.newest_bank).chain((0..BANK_SLOTS as u8).filter(in_use))
    }
}
