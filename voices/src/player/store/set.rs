//! Sets of pool indices.

use serde::{Deserialize, Serialize};

use super::{NONE, entry};

/// A set whose order depends only on the order of insertions and removals, not on the indices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Set {
    members: Vec<u32>,
    places: Vec<u32>,
}

impl Set {
    pub fn reserve(&mut self, indices: usize) {
        super::reserve(&mut self.members, indices);
        super::reserve(&mut self.places, indices);
    }

    #[inline]
    pub fn contains(&self, index: u32) -> bool {
        self.places.get(index as usize).is_some_and(|&place| place != NONE)
    }

    #[inline]
    pub fn insert(&mut self, index: u32) {
        let place = entry(&mut self.places, index, NONE);
        if *place == NONE {
            *place = self.members.len() as u32;
            self.members.push(index);
        }
    }

    /// The last member takes the removed one's place.
    #[inline]
    pub fn remove(&mut self, index: u32) {
        if self.contains(index) {
            let place = std::mem::replace(&mut self.places[index as usize], NONE);
            self.members.swap_remove(place as usize);
            if let Some(&moved) = self.members.get(place as usize) {
                self.places[moved as usize] = place;
            }
        }
    }

    pub fn clear(&mut self) {
        for index in self.members.drain(..) {
            self.places[index as usize] = NONE;
        }
    }
}

impl std::ops::Deref for Set {
    type Target = [u32];
    #[inline]
    fn deref(&self) -> &[u32] {
        &self.members
    }
}
