//! Clients' loops that have ended without their word, and that they may announce again.

use std::collections::VecDeque;

use cuewire_dsp::Decibels;
use cuewire_model::Id;
use rustc_hash::FxHashMap;

use super::playback::Playback;

/// The oldest is forgotten beyond this many.
const REMEMBERED: usize = 4096;

#[derive(Debug)]
pub(super) enum Fate {
    /// The server or an action stopped it, perhaps while its poster could not be told.
    Stopped,
    /// Its poster's connection ended. This is its volume, and how it stood.
    Orphaned(Decibels, Box<Playback>),
}

/// By event and seed, which a loop keeps even if its poster comes back under another id.
#[derive(Debug, Default)]
pub(super) struct Departed {
    fates: FxHashMap<(Id, u64), (u64, Fate)>,
    order: VecDeque<((Id, u64), u64)>,
    count: u64,
}

impl Departed {
    pub fn insert(&mut self, key: (Id, u64), fate: Fate) {
        if self.order.len() == REMEMBERED
            && let Some((oldest, count)) = self.order.pop_front()
            && self.fates.get(&oldest).is_some_and(|fate| fate.0 == count)
        {
            self.fates.remove(&oldest);
        }
        self.count += 1;
        self.order.push_back((key, self.count));
        self.fates.insert(key, (self.count, fate));
    }

    pub fn was_stopped(&self, key: (Id, u64)) -> bool {
        matches!(self.fates.get(&key), Some((_, Fate::Stopped)))
    }

    pub fn take(&mut self, key: (Id, u64)) -> Option<Fate> {
        self.fates.remove(&key).map(|fate| fate.1)
    }
}
