//! The effects of one bus, in order.

use cuewire_dsp::effects::peak;
use cuewire_dsp::{CELL, SampleRate};
use cuewire_model::Id;
use cuewire_model::bank::{Bank, Bus, BusInsert};
use cuewire_voices::bus_controls::{MASTER, send_targets};

use super::block::Block;
use super::insert::{Fault, Insert};
use super::slot::Slot;
use super::{EffectSetup, Effects, GraphError, Meters};
use crate::guard::{Panic, excused};

/// An effect's panic, with where it was and whether the effect is the game's.
pub(crate) type EffectPanic = (Panic, String, bool);

/// So many effects that a new bank removes can fade out. Further ones are cut off.
const SPARE_SLOTS: usize = 4;

/// One bus of the bank.
pub(super) struct Chain {
    pub bus: Id,
    name: String,
    /// Its parent, and the buses that it sends to.
    outputs: Vec<Id>,
    slots: Vec<Slot>,
    rate: SampleRate,
    /// It put out sound in the last cell.
    pub sounded: bool,
}

impl Chain {
    pub fn new(bus: &Bus, bank: &Bank, setup: &EffectSetup, effects: &Effects) -> Result<Self, GraphError> {
        let insert = |settings: &BusInsert| {
            let insert =
                Insert::new(settings, bank, setup, effects).map_err(|effect| GraphError::UnknownEffect {
                    bus: bus.name.clone(),
                    effect,
                    registered: effects.names().map(str::to_owned).collect(),
                })?;
            Ok(Slot::new(Some(insert), setup.rate()))
        };
        let mut slots = bus.effects.iter().map(insert).collect::<Result<Vec<_>, _>>()?;
        slots.reserve_exact(SPARE_SLOTS);
        Ok(Self {
            bus: bus.id,
            name: bus.name.clone(),
            outputs: bus.parent.into_iter().chain(send_targets(bus)).collect(),
            slots,
            rate: setup.rate(),
            sounded: false,
        })
    }

    /// Takes the unchanged effects with their tails, and crossfades from the others if the bus is sounding. Tells
    /// whether the sound goes on with no step.
    pub fn inherit(&mut self, old: &mut Self) -> bool {
        self.sounded = old.sounded;
        let mut is_smooth = self.outputs == old.outputs;
        let (mut place, mut unclaimed) = (0, &mut old.slots[..]);
        while place < self.slots.len() || !unclaimed.is_empty() {
            let is_wanted =
                |old: &Slot| self.slots[place..].iter().any(|new| new.settings() == old.settings());
            let first_goes = unclaimed.first().is_some_and(|old| !is_wanted(old));
            let same = self
                .slots
                .get(place)
                .and_then(|new| unclaimed.iter().position(|old| old.settings() == new.settings()));
            if let Some(same) = same.filter(|_| !first_goes) {
                std::mem::swap(&mut self.slots[place], &mut unclaimed[same]);
                unclaimed[..=same].rotate_right(1);
                unclaimed.split_off_first_mut();
                is_smooth &= same == 0;
                place += 1;
                continue;
            }
            let replaced = if first_goes { unclaimed.split_off_first_mut() } else { None };
            is_smooth &= !replaced.as_deref().is_some_and(Slot::is_fading);
            if replaced.as_deref().is_some_and(|old| old.settings().is_none()) {
                continue;
            }
            // An effect was removed, with none in its place.
            if same.is_some() || place == self.slots.len() {
                if !self.sounded || self.slots.len() == self.slots.capacity() {
                    is_smooth = false;
                    continue;
                }
                self.slots.insert(place, Slot::new(None, self.rate));
            }
            if self.sounded {
                self.slots[place].take_over(replaced);
            }
            place += 1;
        }
        is_smooth
    }

    pub fn clear_tails(&mut self) {
        self.slots.iter_mut().for_each(Slot::clear_tail);
    }

    pub fn is_awake(&self) -> bool {
        self.slots.iter().any(Slot::is_awake)
    }

    /// Frames by which its effects are late.
    pub fn delay(&self) -> usize {
        self.slots.iter().filter_map(Slot::insert).map(Insert::delay).sum()
    }

    /// The gain to which its compressors and limiters have lowered the last cell.
    pub fn reduction(&self) -> f32 {
        self.slots.iter().filter_map(Slot::insert).map(Insert::reduction).product()
    }

    /// Gives its effects their side chains, and tells whether any of those sounds.
    pub fn listen<'a>(&mut self, output_of: &dyn Fn(Id) -> Option<&'a Block>) -> bool {
        self.slots.iter_mut().fold(false, |any, slot| slot.listen(output_of) | any)
    }

    pub fn process(
        &mut self,
        block: &mut Block,
        (slot, meters): (u16, &Meters),
        parameter: &dyn Fn(Id) -> f32,
        panics: &mut Vec<EffectPanic>,
    ) {
        if self.slots.is_empty() {
            return;
        }
        let mut level = peak(block.as_flattened());
        for (number, insert) in (1..).zip(&mut self.slots) {
            match insert.process(block, level, parameter) {
                Ok(new_level) => level = new_level,
                Err(Fault::Panicked(panic)) => excused(|| {
                    meters.count_fault(slot);
                    let place = format!("effect {number} of bus `{}`", self.name.escape_debug());
                    panics.push((panic, place, insert.is_games()));
                }),
                Err(Fault::NotFinite) => {
                    meters.count_fault(slot);
                    // Silencing the master would silence everything, so there the effect is skipped.
                    if slot != MASTER {
                        block.fill([0.0; CELL]);
                        level = 0.0;
                    }
                }
            }
        }
    }
}
