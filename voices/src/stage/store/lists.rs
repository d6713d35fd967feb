//! Lists of pool indices that share one table of links.

use serde::{Deserialize, Serialize};

use super::{NONE, entry};

/// The ends of one list.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct List {
    first: u32,
    last: u32,
}

impl List {
    pub const EMPTY: Self = Self { first: NONE, last: NONE };

    #[inline]
    pub fn first(self) -> Option<u32> {
        (self.first != NONE).then_some(self.first)
    }

    #[inline]
    pub fn last(self) -> Option<u32> {
        (self.last != NONE).then_some(self.last)
    }
}

/// The links of lists in which each index is at most once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lists {
    /// The index before, and the one after.
    links: Vec<(u32, u32)>,
}

impl Lists {
    pub fn reserve(&mut self, indices: usize) {
        super::reserve(&mut self.links, indices);
    }

    pub fn push(&mut self, list: &mut List, index: u32) {
        *entry(&mut self.links, index, (NONE, NONE)) = (list.last, NONE);
        match list.last() {
            Some(last) => self.links[last as usize].1 = index,
            None => list.first = index,
        }
        list.last = index;
    }

    pub fn remove(&mut self, list: &mut List, index: u32) {
        let (before, after) = self.links[index as usize];
        *self.links.get_mut(before as usize).map_or(&mut list.first, |link| &mut link.1) = after;
        *self.links.get_mut(after as usize).map_or(&mut list.last, |link| &mut link.0) = before;
    }

    #[inline]
    pub fn before(&self, index: u32) -> Option<u32> {
        Some(self.links[index as usize].0).filter(|&before| before != NONE)
    }

    #[inline]
    pub fn after(&self, index: u32) -> Option<u32> {
        Some(self.links[index as usize].1).filter(|&after| after != NONE)
    }

    #[inline]
    pub fn iter(&self, list: List) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(list.first(), |&index| self.after(index))
    }
}
