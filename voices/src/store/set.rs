//! Sets of pool indices.

use serde::{Deserialize, Serialize};

use super::{NONE, Place, entry};

/// A set whose order depends only on the order of insertions and removals, not on the indices.
#[derive(Debug, Serialize, Deserialize)]
pub struct Set<I> {
    members: Vec<I>,
    places: Vec<u32>,
}

cuewire_model::clone_in_place!(Set<I> { members, places });

impl<I> Default for Set<I> {
    fn default() -> Self {
        Self { members: Vec::new(), places: Vec::new() }
    }
}

impl<I: Place> Set<I> {
    pub fn reserve(&mut self, indices: usize) {
        super::reserve(&mut self.members, indices);
        super::reserve(&mut self.places, indices);
    }

    #[inline]
    pub fn contains(&self, index: I) -> bool {
        self.places.get(index.place() as usize).is_some_and(|&place| place != NONE)
    }

    #[inline]
    pub fn insert(&mut self, index: I) {
        let place = entry(&mut self.places, index.place(), NONE);
        if *place == NONE {
            *place = self.members.len() as u32;
            self.members.push(index);
        }
    }

    /// The last member takes the removed one's place.
    #[inline]
    pub fn remove(&mut self, index: I) {
        if self.contains(index) {
            let place = std::mem::replace(&mut self.places[index.place() as usize], NONE);
            self.members.swap_remove(place as usize);
            if let Some(&moved) = self.members.get(place as usize) {
                self.places[moved.place() as usize] = place;
            }
        }
    }

    pub fn clear(&mut self) {
        for index in self.members.drain(..) {
            self.places[index.place() as usize] = NONE;
        }
    }
}

impl<I> std::ops::Deref for Set<I> {
    type Target = [I];
    #[inline]
    fn deref(&self) -> &[I] {
        &self.members
    }
}
