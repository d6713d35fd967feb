//! Clients' loops that have ended without their word, and that they may announce again.

use std::collections::VecDeque;

use cuewire_dsp::{Decibels, SessionTime};
use cuewire_model::Id;
use rustc_hash::FxHashMap;

use super::playback::Playback;

/// Of each fate, the oldest is forgotten beyond this many.
const REMEMBERED: usize = 4096;
/// Seconds for which an orphan's history is kept. It is large, and most posters never return.
const ORPHAN_TIME: f64 = 600.0;

type Name = (Id, u64);

#[derive(Debug)]
pub(super) enum Fate<Past = Box<Playback>> {
    /// The server or an action stopped it, perhaps while its poster could not be told.
    Stopped,
    /// Its poster's connection ended. This is its volume, and how it stood.
    Orphaned(Decibels, Past),
}

/// By event and seed, which a loop keeps even if its poster comes back under another id.
#[derive(Debug)]
pub(super) struct Departed<Past = Box<Playback>> {
    fates: FxHashMap<Name, (u64, Fate<Past>)>,
    stopped: VecDeque<(Name, u64, SessionTime)>,
    orphaned: VecDeque<(Name, u64, SessionTime)>,
    count: u64,
}

impl<Past> Default for Departed<Past> {
    fn default() -> Self {
        Self { fates: FxHashMap::default(), stopped: VecDeque::new(), orphaned: VecDeque::new(), count: 0 }
    }
}

impl<Past> Departed<Past> {
    pub fn insert(&mut self, key: Name, fate: Fate<Past>, now: SessionTime) {
        let (order, lifetime) = match fate {
            Fate::Stopped => (&mut self.stopped, f64::INFINITY),
            Fate::Orphaned(..) => (&mut self.orphaned, ORPHAN_TIME),
        };
        while let Some(&(oldest, count, since)) = order.front()
            && (order.len() == REMEMBERED || now.seconds_since(since) > lifetime)
        {
            order.pop_front();
            if self.fates.get(&oldest).is_some_and(|fate| fate.0 == count) {
                self.fates.remove(&oldest);
            }
        }
        self.count += 1;
        order.push_back((key, self.count, now));
        self.fates.insert(key, (self.count, fate));
    }

    pub fn was_stopped(&self, key: Name) -> bool {
        matches!(self.fates.get(&key), Some((_, Fate::Stopped)))
    }

    pub fn take(&mut self, key: Name) -> Option<Fate<Past>> {
        self.fates.remove(&key).map(|fate| fate.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_orphan_is_forgotten_after_ten_minutes_and_a_stop_is_not() {
        let (mut departed, at) =
            (Departed::default(), |seconds| SessionTime::default().plus_seconds(seconds));
        let orphan = || Fate::Orphaned(Decibels(0.0), ());
        departed.insert((Id(1), 0), Fate::Stopped, at(0.0));
        departed.insert((Id(1), 1), orphan(), at(0.0));
        departed.insert((Id(1), 2), orphan(), at(2.0));
        departed.insert((Id(1), 3), orphan(), at(601.0));
        departed.insert((Id(1), 4), Fate::Stopped, at(601.0));
        assert_eq!(
            [0, 1, 2, 3].map(|seed| departed.take((Id(1), seed)).is_some()),
            [true, false, true, true]
        );
    }
}
