//! Emitters that sound from several positions on one voice.

use std::collections::VecDeque;

use arrayvec::ArrayVec;
use cuewire_model::EmitterId;
use cuewire_model::command::Command;
use cuewire_model::space::{
    BodyChange, Combine, MAX_POSITIONS, POSITIONS_PER_CHANGE, PositionSet, WorldChange,
};
use glam::Vec3;
use mint::Vector3;

use crate::{Emitter, Engine, Error, Result, check};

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

    fn take(&mut self, emitter: EmitterId) -> Result<PositionSet> {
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

impl Engine {
    /// Makes an emitter sound from up to 64 positions, on one voice and with no delay between them. They are in
    /// the world's space, and a change is not smoothed. With none, it sounds from its own position again.
    pub fn set_positions(
        &self,
        emitter: Emitter,
        positions: &[impl Into<Vector3<f32>> + Copy],
        combine: Combine,
    ) -> Result<()> {
        let count = check::within("the number of positions", positions.len(), 0..=MAX_POSITIONS)? as u8;
        self.with_space(|space, outbox| {
            if positions.is_empty() {
                space.position_sets.release(emitter.0);
                return outbox.send(Command::Emitter(emitter.0, BodyChange::Positions(None)));
            }
            let check = |&position| {
                outbox.control.coordinates().vector("position", Into::<Vector3<f32>>::into(position).into())
            };
            let checked: ArrayVec<Vec3, MAX_POSITIONS> =
                positions.iter().map(check).collect::<Result<_>>()?;
            let set = space.position_sets.take(emitter.0)?;
            for (part, first) in checked.chunks(POSITIONS_PER_CHANGE).zip((0..).step_by(POSITIONS_PER_CHANGE))
            {
                let positions = std::array::from_fn(|index| part.get(index).copied().unwrap_or_default());
                outbox.world(WorldChange::Positions { set, count, first, positions })?;
            }
            outbox.send(Command::Emitter(emitter.0, BodyChange::Positions(Some((set, combine)))))
        })
    }
}
