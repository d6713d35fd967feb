//! Emitters, and which plays follow each.

use std::mem::offset_of;

use cuewire_dsp::cache::prefetch_bytes;
use cuewire_model::space::BodyChange;
use cuewire_model::{Capacities, EmitterId, SerialMap, clone_in_place};
use serde::{Deserialize, Serialize};

use super::Values;
use crate::space::{Body, World};
use crate::store::{self, EmitterIndex, List, Lists, PlayIndex, Pool, Set};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
struct Emitter {
    plays: List<PlayIndex>,
    /// Its id has been given up, and it lasts only for the plays left on it.
    destroyed: bool,
    body: Body,
    values: Values,
}

/// Every emitter that has an id or a play.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Emitters {
    pool: Pool<EmitterIndex, Emitter>,
    ids: SerialMap<EmitterId, EmitterIndex>,
    links: Lists<PlayIndex>,
    moving: Set<EmitterIndex>,
    #[serde(skip)]
    capacity: usize,
}

clone_in_place!(Emitters { pool, ids, links, moving, capacity });

impl Emitters {
    pub fn reserve(&mut self, capacities: &Capacities) {
        self.capacity = capacities.emitters as usize;
        let slots = self.capacity + capacities.plays as usize;
        self.pool.reserve(slots);
        self.moving.reserve(slots);
        store::reserve_map(&mut self.ids, self.capacity);
        self.links.reserve(super::play_slots(capacities));
    }

    /// How many have an id.
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    pub fn find(&self, id: EmitterId) -> Option<EmitterIndex> {
        self.ids.get(&id).copied()
    }

    /// None if there is no room.
    #[inline]
    pub fn find_or_add(&mut self, id: EmitterId) -> Option<EmitterIndex> {
        self.find(id).or_else(|| self.add(id))
    }

    fn add(&mut self, id: EmitterId) -> Option<EmitterIndex> {
        if self.ids.len() >= self.capacity {
            return None;
        }
        let new = Emitter {
            plays: List::EMPTY,
            destroyed: false,
            body: Body::default(),
            values: Values::default(),
        };
        let index = self.pool.insert(new)?;
        self.ids.insert(id, index);
        Some(index)
    }

    /// Frees its id at once, and its slot when its last play has left.
    pub fn destroy(&mut self, id: EmitterId) {
        if let Some(index) = self.ids.remove(&id) {
            self.pool[index].destroyed = true;
            self.free_if_deserted(index);
        }
    }

    fn free_if_deserted(&mut self, index: EmitterIndex) {
        if self.pool[index].destroyed && self.pool[index].plays.is_empty() {
            self.moving.remove(index);
            self.pool.remove(index);
        }
    }

    /// Detaches every play, whatever state the lists are in. Call [`Self::free_deserted`] once they are back.
    pub fn forget_plays(&mut self, capacities: &Capacities) {
        self.pool.indices().into_iter().for_each(|index| self.pool[index].plays = List::EMPTY);
        self.links = Lists::default();
        self.reserve(capacities);
    }

    pub fn free_deserted(&mut self) {
        self.pool.indices().into_iter().for_each(|index| self.free_if_deserted(index));
    }

    pub fn attach(&mut self, index: EmitterIndex, play: PlayIndex) {
        self.links.push(&mut self.pool[index].plays, play);
    }

    pub fn detach(&mut self, index: EmitterIndex, play: PlayIndex) {
        self.links.remove(&mut self.pool[index].plays, play);
        self.free_if_deserted(index);
    }

    #[inline]
    pub fn plays(&self, index: EmitterIndex) -> impl Iterator<Item = PlayIndex> + Clone {
        self.links.iter(self.pool[index].plays)
    }

    #[inline]
    pub fn first_play(&self, index: EmitterIndex) -> Option<PlayIndex> {
        self.pool[index].plays.first()
    }

    /// The next play on the same emitter.
    #[inline]
    pub fn play_after(&self, play: PlayIndex) -> Option<PlayIndex> {
        self.links.after(play)
    }

    /// Its body, once that has been placed.
    #[inline]
    pub fn body(&self, index: EmitterIndex) -> Option<&Body> {
        Some(&self.pool[index].body).filter(|body| body.is_placed())
    }

    pub fn values(&self, index: EmitterIndex) -> &Values {
        &self.pool[index].values
    }

    pub fn values_mut(&mut self, index: EmitterIndex) -> &mut Values {
        &mut self.pool[index].values
    }

    /// Makes a change, smoothly if any of its plays `is_sounding`.
    #[inline]
    pub fn change(
        &mut self,
        index: EmitterIndex,
        change: &BodyChange,
        world: &World,
        is_sounding: impl FnMut(PlayIndex) -> bool,
    ) {
        let emitter = &mut self.pool[index];
        emitter.body.apply(change, world);
        if self.links.iter(emitter.plays).any(is_sounding) {
            self.moving.insert(index);
        } else {
            // Nothing hears the jump, and the next post starts from the newest place.
            emitter.body.settle();
        }
    }

    /// Those to be advanced at the next grid point.
    #[inline]
    pub fn moving(&self) -> &[EmitterIndex] {
        &self.moving
    }

    pub fn set_moving(&mut self, index: EmitterIndex) {
        self.moving.insert(index);
    }

    /// Moves one on by a cell. If it has come to rest, the last of [`Self::moving`] takes its place there.
    #[inline(always)]
    pub fn advance(&mut self, index: EmitterIndex, world: &World) {
        if !self.pool[index].body.advance(world) {
            self.moving.remove(index);
        }
    }

    #[inline]
    pub fn prefetch(&self, index: EmitterIndex) {
        prefetch_bytes(&self.pool[index], offset_of!(Emitter, values));
    }
}
