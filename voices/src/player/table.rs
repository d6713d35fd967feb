//! The plays, by index and by handle.

use std::ops::{Index, IndexMut};

use cuewire_model::{Handle, SerialMap, clone_in_place};
use serde::{Deserialize, Serialize};

use crate::play::Play;
use crate::store::{self, PlayIndex, Pool, Set};

/// Every play that waits for its moment or is running. One that is over stays readable until the next post.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct PlayTable {
    pool: Pool<PlayIndex, Play>,
    handles: SerialMap<Handle, PlayIndex>,
    waiting: Set<PlayIndex>,
}

clone_in_place!(PlayTable { pool, handles, waiting });

impl PlayTable {
    pub fn reserve(&mut self, plays: usize) {
        self.pool.reserve(plays);
        self.waiting.reserve(plays);
        store::reserve_map(&mut self.handles, plays);
    }

    pub fn count(&self) -> usize {
        self.pool.len()
    }

    /// Adds a play that waits.
    pub fn add(&mut self, play: Play) -> Option<PlayIndex> {
        let handle = play.post.handle;
        let index = self.pool.insert(play)?;
        self.handles.insert(handle, index);
        self.waiting.insert(index);
        Some(index)
    }

    pub fn begin(&mut self, index: PlayIndex) {
        self.waiting.remove(index);
    }

    pub fn remove(&mut self, index: PlayIndex) {
        self.pool[index].progress.is_over = true;
        self.waiting.remove(index);
        self.handles.remove(&self.pool[index].post.handle);
        self.pool.remove(index);
    }

    pub fn find(&self, handle: Handle) -> Option<PlayIndex> {
        self.handles.get(&handle).copied()
    }

    pub fn all(&self) -> impl Iterator<Item = PlayIndex> {
        self.handles.values().copied()
    }

    pub fn waiting(&self) -> &Set<PlayIndex> {
        &self.waiting
    }
}

impl Index<PlayIndex> for PlayTable {
    type Output = Play;

    #[inline]
    fn index(&self, index: PlayIndex) -> &Play {
        &self.pool[index]
    }
}

impl IndexMut<PlayIndex> for PlayTable {
    #[inline]
    fn index_mut(&mut self, index: PlayIndex) -> &mut Play {
        &mut self.pool[index]
    }
}
