//! Lists of pool indices that share one table of links.

use std::marker::PhantomData;

use cuewire_model::clone_in_place;
use serde::{Deserialize, Serialize};

use super::{NONE, Place, entry};

/// The ends of one list.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct List<I> {
    first: u32,
    last: u32,
    of: PhantomData<I>,
}

impl<I: Place> List<I> {
    pub const EMPTY: Self = Self { first: NONE, last: NONE, of: PhantomData };

    #[inline]
    pub fn first(self) -> Option<I> {
        (self.first != NONE).then_some(I::at(self.first))
    }

    #[inline]
    pub fn last(self) -> Option<I> {
        (self.last != NONE).then_some(I::at(self.last))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.first == NONE
    }
}

/// The links of lists in which each index is at most once.
#[derive(Debug, Serialize, Deserialize)]
pub struct Lists<I> {
    /// The index before, the one after, and a count that rises along every list. A link against that count is
    /// not followed, so not even a forged checkpoint can make a walk go round for ever.
    links: Vec<(u32, u32, u64)>,
    pushes: u64,
    of: PhantomData<I>,
}

clone_in_place!(Lists<I> { links, pushes, of });

impl<I> Default for Lists<I> {
    fn default() -> Self {
        Self { links: Vec::new(), pushes: 0, of: PhantomData }
    }
}

impl<I: Place> Lists<I> {
    pub fn reserve(&mut self, indices: usize) {
        super::reserve(&mut self.links, indices);
    }

    pub fn push(&mut self, list: &mut List<I>, index: I) {
        let index = index.place();
        self.pushes += 1;
        *entry(&mut self.links, index, (NONE, NONE, 0)) = (list.last, NONE, self.pushes);
        match list.last {
            NONE => list.first = index,
            last => self.links[last as usize].1 = index,
        }
        list.last = index;
    }

    pub fn remove(&mut self, list: &mut List<I>, index: I) {
        let (before, after, _) = self.links[index.place() as usize];
        *self.links.get_mut(before as usize).map_or(&mut list.first, |link| &mut link.1) = after;
        *self.links.get_mut(after as usize).map_or(&mut list.last, |link| &mut link.0) = before;
    }

    #[inline]
    pub fn before(&self, index: I) -> Option<I> {
        let (before, _, count) = self.links[index.place() as usize];
        self.links.get(before as usize).is_some_and(|link| link.2 < count).then_some(I::at(before))
    }

    #[inline]
    pub fn after(&self, index: I) -> Option<I> {
        let (_, after, count) = self.links[index.place() as usize];
        self.links.get(after as usize).is_some_and(|link| link.2 > count).then_some(I::at(after))
    }

    #[inline]
    pub fn iter(&self, list: List<I>) -> impl Iterator<Item = I> + Clone {
        std::iter::successors(list.first(), |&index| self.after(index))
    }
}
