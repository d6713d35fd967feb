//! The running plays by event and by bus, so that a command costs what it touches.

use cuewire_dsp::Frame;
use cuewire_model::{SerialMap, clone_in_place};
use serde::{Deserialize, Serialize};

use crate::store::{self, List, Lists, PlayIndex, Set};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Group {
    open: List<PlayIndex>,
    /// Those of which nothing is left after `silent_by`, so that a stop which ends later does nothing to them.
    fading: List<PlayIndex>,
    silent_by: Frame,
}

impl Group {
    const EMPTY: Self = Self { open: List::EMPTY, fading: List::EMPTY, silent_by: Frame(0) };
}

/// Each play is in the group of one key.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Groups {
    by_key: SerialMap<u64, Group>,
    links: Lists<PlayIndex>,
    fading: Set<PlayIndex>,
}

clone_in_place!(Groups { by_key, links, fading });

impl Groups {
    pub fn reserve(&mut self, keys: usize, plays: usize) {
        store::reserve_map(&mut self.by_key, keys);
        self.links.reserve(plays);
        self.fading.reserve(plays);
    }

    pub fn enter(&mut self, key: u64, play: PlayIndex) {
        self.links.push(&mut self.by_key.entry(key).or_insert(Group::EMPTY).open, play);
    }

    pub fn leave(&mut self, key: u64, play: PlayIndex) {
        let Some(group) = self.by_key.get_mut(&key) else { return };
        self.links.remove(if self.fading.contains(play) { &mut group.fading } else { &mut group.open }, play);
        self.fading.remove(play);
        if group.open.is_empty() && group.fading.is_empty() {
            self.by_key.remove(&key);
        }
    }

    /// Notes by when all of a play will be over, or that this is no longer known.
    pub fn note_end(&mut self, key: u64, play: PlayIndex, silent_by: Option<Frame>) {
        if silent_by.is_none() && !self.fading.contains(play) {
            return;
        }
        self.leave(key, play);
        let Some(silent_by) = silent_by else { return self.enter(key, play) };
        let group = self.by_key.entry(key).or_insert(Group::EMPTY);
        group.silent_by = if group.fading.is_empty() { silent_by } else { group.silent_by.max(silent_by) };
        self.links.push(&mut group.fading, play);
        self.fading.insert(play);
    }

    /// A group's plays, but for some that are sure to be over by `ended_by`.
    pub fn plays(&self, key: u64, ended_by: Option<Frame>) -> impl Iterator<Item = PlayIndex> + Clone {
        let group = self.by_key.get(&key).unwrap_or(&Group::EMPTY);
        let fading = if ended_by >= Some(group.silent_by) { List::EMPTY } else { group.fading };
        self.links.iter(group.open).chain(self.links.iter(fading))
    }
}
