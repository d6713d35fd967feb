//! Finding the running plays that a command may be for. Whether it is, is for [`Selection`] to say.
//!
//! [`Selection`]: cuewire_model::rules::Selection

use cuewire_dsp::Frame;
use cuewire_model::command::Plays;
use cuewire_model::{Capacities, Id, clone_in_place};
use serde::{Deserialize, Serialize};

use super::groups::Groups;
use crate::bus_controls::MASTER;
use crate::play::{Environment, Play, play_slots};
use crate::store::PlayIndex;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Running {
    by_event: Groups,
    by_bus: Groups,
    /// No play is on a slot from here on.
    slots: u16,
}

clone_in_place!(Running { by_event, by_bus, slots });

impl Running {
    pub fn reserve(&mut self, capacities: &Capacities) {
        let plays = play_slots(capacities);
        self.by_event.reserve(capacities.plays as usize + 1, plays);
        self.by_bus.reserve(capacities.buses as usize + 1, plays);
    }

    fn groups(&mut self, play: &Play) -> [(&mut Groups, u64); 2] {
        [(&mut self.by_event, play.post.event.0.into()), (&mut self.by_bus, play.source.bus.into())]
    }

    pub fn enter(&mut self, index: PlayIndex, play: &Play) {
        self.slots = self.slots.max(play.source.bus + 1);
        self.groups(play).into_iter().for_each(|(groups, key)| groups.enter(key, index));
    }

    pub fn leave(&mut self, index: PlayIndex, play: &Play) {
        self.groups(play).into_iter().for_each(|(groups, key)| groups.leave(key, index));
    }

    /// See [`Groups::note_end`].
    pub fn note_end(&mut self, index: PlayIndex, play: &Play, silent_by: Option<Frame>) {
        self.groups(play).into_iter().for_each(|(groups, key)| groups.note_end(key, index, silent_by));
    }

    pub fn of_event(&self, event: Id) -> impl Iterator<Item = PlayIndex> + Clone {
        self.by_event.plays(event.0.into(), None)
    }

    /// Calls `each` for the plays of an event, an emitter or a bus, but for some that are over by `ended_by`.
    pub fn visit(
        &self,
        named: Plays,
        ended_by: Option<Frame>,
        env: &Environment,
        mut each: impl FnMut(PlayIndex),
    ) {
        let top = match named {
            Plays::Event(event) => return self.by_event.plays(event.0.into(), ended_by).for_each(each),
            Plays::Emitter(id) => {
                return env
                    .emitters
                    .find(id)
                    .into_iter()
                    .flat_map(|it| env.emitters.plays(it))
                    .for_each(each);
            }
            Plays::Bus(bus) => env.buses.slot_of(bus),
            Plays::Handle(_) | Plays::All => Some(MASTER),
        };
        for slot in (0..self.slots)
            .filter(|&slot| top.is_some_and(|top| top == MASTER || env.buses.is_under(slot, top)))
        {
            self.by_bus.plays(slot.into(), ended_by).for_each(&mut each);
        }
    }
}
