//! Things that wait: for a time, or for their turn in a round.

use std::collections::{BTreeMap, VecDeque};

use cuewire_dsp::SessionTime;

/// When a timer fires, and a number that tells it from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TimerKey(SessionTime, u64);

#[derive(Debug)]
pub(super) struct Timers<T> {
    waiting: BTreeMap<TimerKey, T>,
    count: u64,
}

impl<T> Default for Timers<T> {
    fn default() -> Self {
        Self { waiting: BTreeMap::new(), count: 0 }
    }
}

impl<T> Timers<T> {
    pub fn set(&mut self, time: SessionTime, item: T) -> TimerKey {
        self.count += 1;
        self.waiting.insert(TimerKey(time, self.count), item);
        TimerKey(time, self.count)
    }

    pub fn get(&self, key: TimerKey) -> Option<&T> {
        self.waiting.get(&key)
    }

    pub fn cancel(&mut self, key: TimerKey) {
        self.waiting.remove(&key);
    }

    pub fn pop_due(&mut self, now: SessionTime) -> Option<T> {
        Some(self.waiting.first_entry().filter(|first| first.key().0 <= now)?.remove())
    }

    pub fn next(&self) -> Option<SessionTime> {
        self.waiting.first_key_value().map(|first| first.0.0)
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }
}

const ROUNDS_HZ: f64 = 30.0;

/// Things whose neighbours are looked at again in turn, spread over the steps.
#[derive(Debug)]
pub(super) struct Round<T> {
    queue: VecDeque<T>,
    /// How many of them are due.
    owed: f64,
    last: Option<SessionTime>,
}

impl<T> Default for Round<T> {
    fn default() -> Self {
        Self { queue: VecDeque::new(), owed: 0.0, last: None }
    }
}

impl<T: Copy> Round<T> {
    pub fn push(&mut self, item: T) {
        self.queue.push_back(item);
    }

    /// The share of the round that the time since the last call asks for. What no longer exists drops out.
    pub fn take_due(&mut self, now: SessionTime, exists: impl Fn(T) -> bool) -> Vec<T> {
        let elapsed = self.last.replace(now).map_or(0.0, |last| now.seconds_since(last).max(0.0));
        let length = self.queue.len() as f64;
        let owed = (self.owed + elapsed * ROUNDS_HZ * length).min(length);
        self.owed = owed.fract();
        let due: Vec<_> = self.queue.drain(..owed as usize).filter(|&item| exists(item)).collect();
        self.queue.extend(&due);
        due
    }
}
