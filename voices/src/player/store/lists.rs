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
    /// The index before, the one after, and a count that rises along every list. A link against that count is
    /// not followed, so not even a forged checkpoint can make a walk go round for ever.
    links: Vec<(u32, u32, u64)>,
    pushes: u64,
}

impl Lists {
    pub fn reserve(&mut self, indices: usize) {
        super::reserve(&mut self.links, indices);
    }

    pub fn push(&mut self, list: &mut List, index: u32) {
        self.pushes += 1;
        *entry(&mut self.links, index, (NONE, NONE, 0)) = (list.last, NONE, self.pushes);
        match list.last() {
            Some(last) => self.links[last as usize].1 = index,
            None => list.first = index,
        }
        list.last = index;
    }

    pub fn remove(&mut self, list: &mut List, index: u32) {
        let (before, after, _) = self.links[index as usize];
        *self.links.get_mut(before as usize).map_or(&mut list.first, |link| &mut link.1) = after;
        *self.links.get_mut(after as usize).map_or(&mut list.last, |link| &mut link.0) = before;
    }

    #[inline]
    pub fn before(&self, index: u32) -> Option<u32> {
        let (before, _, count) = self.links[index as usize];
        self.links.get(before as usize).is_some_and(|link| link.2 < count).then_some(before)
    }

    #[inline]
    pub fn after(&self, index: u32) -> Option<u32> {
        let (_, after, count) = self.links[index as usize];
        self.links.get(after as usize).is_some_and(|link| link.2 > count).then_some(after)
    }

    #[inline]
    pub fn iter(&self, list: List) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(list.first(), |&index| self.after(index))
    }
}
