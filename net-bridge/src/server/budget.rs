//! A peer's bandwidth budget: new sounds and motions wait their turn, and nothing else does.

use std::sync::Arc;

use cuewire_dsp::SessionTime;
use cuewire_model::session::PeerId;
use glam::Vec3;

use super::Server;
use crate::journal::{Trace, Withheld};
use crate::wire::{Cause, Down, Motion, SoundId, Way};

/// Seconds' worth of its budget that a peer may be sent at once.
const BURST_SECONDS: f64 = 0.1;
/// The most one-shots that wait for one peer. The least important go beyond it.
const MAX_WAITING_POSTS: usize = 512;

/// Something that can wait.
#[derive(Debug)]
pub(super) enum Item {
    Post(SoundId, Arc<Down>, Way),
    Start(SoundId, Cause),
    Motion(Motion),
}

#[derive(Debug)]
pub(super) struct Waiting {
    priority: u8,
    distance: f32,
    since: SessionTime,
    item: Item,
}

impl Server {
    /// Sends an item, or queues it if the peer has a budget.
    pub(super) fn offer(&mut self, peer: PeerId, priority: u8, position: Option<Vec3>, mut item: Item) {
        let Some((line, _)) = self.rules.budget_bytes_per_second.and_then(|_| self.seats.touch(peer)) else {
            return self.deliver(peer, item);
        };
        if let Item::Motion(newest) = &mut item {
            line.waiting.retain(|waiting| match waiting.item {
                Item::Motion(older) if older.entity == newest.entity => {
                    newest.teleport |= older.teleport;
                    false
                }
                _ => true,
            });
        }
        let distance = position.map_or(0.0, |position| line.distance_to(position));
        line.waiting.push(Waiting { priority, distance, since: self.now, item });
    }

    fn deliver(&mut self, peer: PeerId, item: Item) {
        match item {
            Item::Post(id, message, way) => {
                self.seats.send_by(peer, way, &message);
                self.journal.counts.posts_relayed += 1;
                self.journal.trace(Trace::Relayed(id, peer));
            }
            Item::Start(id, cause) => self.send_start(id, peer, cause),
            Item::Motion(motion) => {
                let way = if motion.resting || motion.teleport { Way::Reliable } else { Way::Fleeting };
                self.seats.send_by(peer, way, &Down::Motion(motion));
            }
        }
    }

    /// Takes a sound out of a peer's queue, and says whether it was there.
    pub(super) fn unqueue(&mut self, peer: PeerId, id: SoundId) -> bool {
        let is_it = |waiting: &mut Waiting| matches!(waiting.item, Item::Post(other, ..) | Item::Start(other, _) if other == id);
        self.seats.line_mut(peer).is_some_and(|line| line.waiting.extract_if(.., is_it).next().is_some())
    }

    /// Sends what a peer's budget allows, the most important and then the nearest first.
    pub(super) fn spend(&mut self, peer: PeerId) {
        let (Some(rate), Some(line)) = (self.rules.budget_bytes_per_second, self.seats.line_mut(peer)) else {
            return;
        };
        let mut queue = std::mem::take(&mut line.waiting);
        queue.sort_by(|one, other| {
            other.priority.cmp(&one.priority).then(one.distance.total_cmp(&other.distance))
        });
        let (mut left, mut posts) = (Vec::new(), 0);
        for waiting in queue {
            let spent = self.seats.line_mut(peer).map_or(0.0, |line| line.spent.debt(self.now, rate));
            match waiting.item {
                Item::Post(id, ..)
                    if posts == MAX_WAITING_POSTS
                        || self.now.seconds_since(waiting.since) > self.habits.max_post_age =>
                {
                    self.journal.counts.posts_dropped += 1;
                    self.journal.trace(Trace::Withheld(id, peer, Withheld::OverBudget));
                }
                Item::Motion(motion)
                    if !self.entities.get(&motion.entity).is_some_and(|entity| entity.watchers.has(peer)) => {
                }
                _ if spent <= rate * BURST_SECONDS => self.deliver(peer, waiting.item),
                _ => {
                    posts += usize::from(matches!(waiting.item, Item::Post(..)));
                    left.push(waiting);
                }
            }
        }
        if let Some(line) = self.seats.line_mut(peer) {
            line.waiting = left;
        }
    }
}
