//! A peer's bandwidth budget: new sounds and motions wait their turn, and nothing else does.

use std::collections::VecDeque;
use std::sync::Arc;

use cuewire_dsp::SessionTime;

use crate::server::bucket::Bucket;
use crate::wire::{Cause, Down, Motion, SoundId, Way};

/// Seconds' worth of its budget that a peer may be sent at once.
const BURST_SECONDS: f64 = 0.1;
/// The most one-shots that wait for one peer. The least important go beyond it.
const MAX_WAITING_POSTS: usize = 512;

/// Something that can wait.
#[derive(Debug)]
pub(in crate::server) enum Item {
    Post(SoundId, Arc<Down>, Way),
    Start(SoundId, Cause),
    Motion(Motion),
}

#[derive(Debug)]
struct Waiting {
    priority: u8,
    distance: f32,
    since: SessionTime,
    item: Item,
}

#[derive(Debug, Default)]
pub(in crate::server) struct Budget {
    spent: Bucket,
    waiting: VecDeque<Waiting>,
}

impl Budget {
    pub fn charge(&mut self, bytes: usize) {
        self.spent.charge(bytes as f64);
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// A motion takes the place of its entity's earlier one.
    pub fn push(&mut self, priority: u8, distance: f32, since: SessionTime, mut item: Item) {
        if let Item::Motion(newest) = &mut item {
            self.waiting.retain(|waiting| match waiting.item {
                Item::Motion(older) if older.entity == newest.entity => {
                    newest.teleport |= older.teleport;
                    false
                }
                _ => true,
            });
        }
        self.waiting.push_back(Waiting { priority, distance, since, item });
    }

    /// Takes a sound out of the queue, and says whether it was there.
    pub fn remove(&mut self, id: SoundId) -> bool {
        let is_it = |waiting: &Waiting| matches!(waiting.item, Item::Post(other, ..) | Item::Start(other, _) if other == id);
        self.waiting.iter().position(is_it).and_then(|place| self.waiting.remove(place)).is_some()
    }

    /// Puts the most important and then the nearest first, and gives the one-shots that have waited since `oldest`.
    pub fn rank(&mut self, oldest: SessionTime) -> Vec<SoundId> {
        let queue = self.waiting.make_contiguous();
        queue.sort_by(|one, other| {
            other.priority.cmp(&one.priority).then(one.distance.total_cmp(&other.distance))
        });
        self.drop_posts(|since| since < oldest)
    }

    /// The first in rank, if the budget allows for it.
    pub fn pop(&mut self, now: SessionTime, bytes_per_second: f64) -> Option<Item> {
        let has_room = self.spent.debt(now, bytes_per_second) <= bytes_per_second * BURST_SECONDS;
        self.waiting.pop_front_if(|_| has_room).map(|waiting| waiting.item)
    }

    /// Gives the one-shots for which the queue has no room.
    pub fn trim(&mut self) -> Vec<SoundId> {
        let mut places = 0..MAX_WAITING_POSTS;
        self.drop_posts(|_| places.next().is_none())
    }

    fn drop_posts(&mut self, mut goes: impl FnMut(SessionTime) -> bool) -> Vec<SoundId> {
        let mut dropped = Vec::new();
        self.waiting.retain(|waiting| match waiting.item {
            Item::Post(id, ..) if goes(waiting.since) => {
                dropped.push(id);
                false
            }
            _ => true,
        });
        dropped
    }
}
