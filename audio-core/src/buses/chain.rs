//! The effects of one bus, in order.

use cuewire_dsp::CELL;
use cuewire_dsp::effects::peak;
use cuewire_model::Id;
use cuewire_model::bank::{Bus, Effect};
use cuewire_voices::bus_controls::{MASTER, send_targets};

use super::block::Block;
use super::insert::{Fault, Insert};
use super::{EffectSetup, Effects, GraphError, Meters, effects};
use crate::guard::{Panic, excused};

/// An effect's panic, with where it was and whether the effect is the game's.
pub(crate) type EffectPanic = (Panic, String, bool);

/// One bus of the bank.
pub(super) struct Chain {
    pub bus: Id,
    name: String,
    /// Its parent, and the buses that it sends to.
    outputs: Vec<Id>,
    inserts: Vec<Insert>,
    /// It put out sound in the last cell.
    pub sounded: bool,
}

impl Chain {
    pub fn new(bus: &Bus, setup: &EffectSetup, effects: &Effects) -> Result<Self, GraphError> {
        let insert = |settings: &Effect| {
            let (effect, role) =
                effects::make(settings, setup, effects).map_err(|name| GraphError::UnknownEffect {
                    bus: bus.name.clone(),
                    effect: name.to_owned(),
                    registered: effects.names().map(str::to_owned).collect(),
                })?;
            Ok(Insert::new(settings.clone(), effect, role, setup.rate()))
        };
        Ok(Self {
            bus: bus.id,
            name: bus.name.clone(),
            outputs: bus.parent.into_iter().chain(send_targets(bus)).collect(),
            inserts: bus.effects.iter().map(insert).collect::<Result<_, _>>()?,
            sounded: false,
        })
    }

    /// Tells whether the bus is just as it was.
    pub fn inherit(&mut self, old: &mut Self) -> bool {
        let same_effects =
            self.inserts.iter().map(|new| &new.settings).eq(old.inserts.iter().map(|old| &old.settings));
        let mut unclaimed = &mut old.inserts[..];
        for new in &mut self.inserts {
            if let Some(place) = unclaimed.iter().position(|old| old.settings == new.settings) {
                std::mem::swap(new, &mut unclaimed[place]);
                unclaimed[..=place].rotate_right(1);
                unclaimed = &mut unclaimed[1..];
            }
        }
        self.sounded = old.sounded;
        same_effects && self.outputs == old.outputs
    }

    pub fn clear_tails(&mut self) {
        self.inserts.iter_mut().for_each(Insert::clear_tail);
    }

    pub fn is_awake(&self) -> bool {
        self.inserts.iter().any(Insert::is_awake)
    }

    pub fn process(&mut self, block: &mut Block, slot: u16, meters: &Meters, panics: &mut Vec<EffectPanic>) {
        if self.inserts.is_empty() {
            return;
        }
        let mut level = peak(block.as_flattened());
        for (number, insert) in (1..).zip(&mut self.inserts) {
            match insert.process(block, level) {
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
