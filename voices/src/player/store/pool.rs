//! Items with stable indices.

use std::ops::{Index, IndexMut};

use cuewire_dsp::cache::prefetch;
use serde::{Deserialize, Serialize};

/// At most a fixed number of items. A removed item stays readable until its index is given out again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pool<T> {
    items: Vec<T>,
    free: Vec<u32>,
    #[serde(skip)]
    capacity: usize,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new(), capacity: 0 }
    }
}

impl<T> Pool<T> {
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
    pub fn insert(&mut self, item: T) -> Option<u32> {
        if let Some(index) = self.free.pop() {
            // Items come in bursts, and what was freed has long left the cache.
            self.free.last().and_then(|&next| self.items.get(next as usize)).into_iter().for_each(prefetch);
            self.items[index as usize] = item;
            return Some(index);
        }
        (self.items.len() < self.capacity).then(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }

    pub fn remove(&mut self, index: u32) {
        self.free.push(index);
    }
}

impl<T> Index<u32> for Pool<T> {
    type Output = T;
    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.items[index as usize]
    }
}

impl<T> IndexMut<u32> for Pool<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[index as usize]
    }
}
