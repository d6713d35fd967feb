//! A priority queue whose entries can be moved and removed, so it never holds stale ones.

use serde::{Deserialize, Serialize};

use super::{NONE, Place, entry};

/// A time, and a rank among equal times.
pub type Due = (u64, u64);

/// Indices, each at most once, earliest first.
#[derive(Debug, Serialize, Deserialize)]
pub struct Heap<I> {
    entries: Vec<(Due, I)>,
    places: Vec<u32>,
}

impl<I> Default for Heap<I> {
    fn default() -> Self {
        Self { entries: Vec::new(), places: Vec::new() }
    }
}

cuewire_model::clone_in_place!(Heap<I> { entries, places });

impl<I: Place> Heap<I> {
    pub fn reserve(&mut self, indices: usize) {
        super::reserve(&mut self.entries, indices);
        super::reserve(&mut self.places, indices);
    }

    #[inline]
    pub fn first(&self) -> Option<(Due, I)> {
        self.entries.first().copied()
    }

    /// When an index is due, if it is here.
    pub fn due(&self, index: I) -> Option<Due> {
        Some(self.entries.get(*self.places.get(index.place() as usize)? as usize)?.0)
    }

    /// Adds an index, or moves it.
    pub fn set(&mut self, index: I, due: Due) {
        let mut place = *entry(&mut self.places, index.place(), NONE) as usize;
        if place >= self.entries.len() {
            place = self.entries.len();
            self.entries.push((due, index));
        }
        self.sift(place, (due, index));
    }

    pub fn remove(&mut self, index: I) {
        let Some(place) = self.places.get_mut(index.place() as usize).filter(|place| **place != NONE) else {
            return;
        };
        let place = std::mem::replace(place, NONE) as usize;
        if let Some(last) = self.entries.pop().filter(|last| last.1 != index) {
            self.sift(place, last);
        }
    }

    fn sift(&mut self, mut place: usize, entry: (Due, I)) {
        while place > 0 && entry.0 < self.entries[(place - 1) / 2].0 {
            self.put(place, self.entries[(place - 1) / 2]);
            place = (place - 1) / 2;
        }
        loop {
            let children = 2 * place + 1..(2 * place + 3).min(self.entries.len());
            let earliest = children.min_by_key(|&child| self.entries[child].0);
            let Some(child) = earliest.filter(|&child| self.entries[child].0 < entry.0) else { break };
            self.put(place, self.entries[child]);
            place = child;
        }
        self.put(place, entry);
    }

    fn put(&mut self, place: usize, entry: (Due, I)) {
        self.entries[place] = entry;
        self.places[entry.1.place() as usize] = place as u32;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use cuewire_model::variation::mix_key;

    use super::*;
    use crate::store::PlayIndex;

    #[test]
    fn the_first_entry_is_the_earliest_after_any_change() {
        let (mut heap, mut model) = (Heap::default(), BTreeMap::new());
        for step in 0..5_000 {
            let (index, due) = (PlayIndex::at(mix_key(1, step) as u32 % 40), (mix_key(2, step) % 50, step));
            if mix_key(3, step).is_multiple_of(3) {
                heap.remove(index);
                model.remove(&index);
            } else {
                heap.set(index, due);
                model.insert(index, due);
            }
            assert_eq!(heap.first(), model.iter().map(|(&index, &due)| (due, index)).min());
        }
    }
}
