//! Items with stable indices.

use std::ops::{Index, IndexMut};

use cuewire_dsp::cache::prefetch;
use serde::{Deserialize, Serialize};

use super::Place;

/// At most a fixed number of items. A removed item stays readable until its index is given out again.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pool<I, T> {
    items: Vec<T>,
    free: Vec<I>,
    #[serde(skip)]
    capacity: usize,
}

cuewire_model::clone_in_place!(Pool<I, T> { items, free, capacity });

impl<I, T> Default for Pool<I, T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new(), capacity: 0 }
    }
}

impl<I: Place, T> Pool<I, T> {
    pub fn reserve(&mut self, capacity: usize) {
        self.capacity = capacity;
        super::reserve(&mut self.items, capacity);
        super::reserve(&mut self.free, capacity);
    }

    pub fn len(&self) -> usize {
        self.items.len() - self.free.len()
    }

    pub fn room(&self) -> usize {
        self.capacity.saturating_sub(self.len())
    }

    #[inline]
    pub fn insert(&mut self, item: T) -> Option<I> {
        if let Some(index) = self.free.pop() {
            // Items come in bursts, and what was freed has long left the cache.
            self.free
                .last()
                .and_then(|&next| self.items.get(next.place() as usize))
                .into_iter()
                .for_each(prefetch);
            self.items[index.place() as usize] = item;
            return Some(index);
        }
        (self.items.len() < self.capacity).then(|| {
            self.items.push(item);
            I::at(self.items.len() as u32 - 1)
        })
    }

    /// Those that are in use. It allocates.
    pub fn indices(&self) -> Vec<I> {
        let mut is_used = vec![true; self.items.len()];
        self.free.iter().for_each(|&index| is_used[index.place() as usize] = false);
        (0..self.items.len() as u32).filter(|&place| is_used[place as usize]).map(I::at).collect()
    }

    pub fn remove(&mut self, index: I) {
        self.free.push(index);
    }
}

impl<I: Place, T> Index<I> for Pool<I, T> {
    type Output = T;
    #[inline]
    fn index(&self, index: I) -> &T {
        &self.items[index.place() as usize]
    }
}

impl<I: Place, T> IndexMut<I> for Pool<I, T> {
    #[inline]
    fn index_mut(&mut self, index: I) -> &mut T {
        &mut self.items[index.place() as usize]
    }
}
