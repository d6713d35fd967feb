//! Emitters that sound from several positions on one voice.

use std::collections::VecDeque;

use cuewire_model::EmitterId;
use cuewire_model::space::PositionSet;

use crate::{Error, Result};

/// Hands out the audio thread's slots for positions.
pub(super) struct PositionSets {
    taken: Vec<(EmitterId, PositionSet)>,
    /// The longest unused first, since a play that outlived its emitter may still read one.
    free: VecDeque<PositionSet>,
}

impl PositionSets {
    pub(super) fn new(capacity: u32) -> Self {
        let slots = capacity.min(u16::MAX.into()) as u16;
        Self {
            taken: Vec::with_capacity(slots.into()),
            free: (0..slots).map(|slot| PositionSet { slot, turn: 0 }).collect(),
        }
    }

    pub(super) fn take(&mut self, emitter: EmitterId) -> Result<PositionSet> {
        if let Some(&(_, set)) = self.taken.iter().find(|taken| taken.0 == emitter) {
            return Ok(set);
        }
        let full = Error::no_room("emitters with several positions", "position_sets");
        let set = self.free.pop_front().ok_or(full)?;
        self.taken.push((emitter, set));
        Ok(set)
    }

    pub(super) fn release(&mut self, emitter: EmitterId) {
        if let Some(index) = self.taken.iter().position(|taken| taken.0 == emitter) {
            let (_, set) = self.taken.swap_remove(index);
            self.free.push_back(PositionSet { turn: set.turn.wrapping_add(1), ..set });
        }
    }
}
