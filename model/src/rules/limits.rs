//! Cooldowns and instance limits: whether a post may begin, and whose place it takes.
//!
//! Times are ticks of the caller's clock: frames in a player, nanoseconds on a server.

use std::cmp::Ordering;

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::bank::{AtLimit, Event, Limit};
use crate::notice::Reason;
use crate::{EmitterId, Handle, Id};

/// An event's limits, with the emitter that each counts on.
fn limits(event: &Event, emitter: Option<EmitterId>) -> impl Iterator<Item = (Option<EmitterId>, &Limit)> {
    emitter.map(|emitter| (Some(emitter), &event.emitter_limit)).into_iter().chain([(None, &event.limit)])
}

/// The cooldowns that are running. It allocates only in [`Self::reserve`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Cooldowns {
    /// When each ends, and the post that began it.
    running: FxHashMap<(Id, Option<EmitterId>), (i128, Handle)>,
    ticks_per_second: f64,
    capacity: usize,
    missed: u64,
}

crate::clone_in_place!(Cooldowns { running, ticks_per_second, capacity, missed });

impl Cooldowns {
    /// None yet. Beyond `capacity` at once, a post begins none.
    pub fn new(ticks_per_second: f64, capacity: usize) -> Self {
        Self { running: FxHashMap::default(), ticks_per_second, capacity, missed: 0 }
    }

    /// Makes room for `capacity`. A table that stays under half full clears its tombstones in place.
    pub fn reserve(&mut self, capacity: usize) {
        self.capacity = capacity;
        self.running.reserve((2 * capacity + 2).saturating_sub(self.running.len()));
    }

    fn length(&self, limit: &Limit) -> i128 {
        libm::round(limit.cooldown * self.ticks_per_second).min(1e30) as i128
    }

    /// Whether a post at `posted` is too near another. One with an age may lie before that other, too.
    pub fn refuses(&self, event: &Event, emitter: Option<EmitterId>, posted: i128) -> bool {
        limits(event, emitter).filter(|(_, limit)| limit.cooldown > 0.0).any(|(emitter, limit)| {
            let length = self.length(limit);
            self.running
                .get(&(event.id, emitter))
                .is_some_and(|(until, _)| (posted - (until - length)).abs() < length)
        })
    }

    /// Begins the cooldowns of a post that was admitted.
    pub fn begin(
        &mut self,
        event: &Event,
        emitter: Option<EmitterId>,
        handle: Handle,
        posted: i128,
        now: i128,
    ) {
        for (emitter, limit) in limits(event, emitter).filter(|(_, limit)| limit.cooldown > 0.0) {
            if self.running.len() >= self.capacity {
                self.running.retain(|_, cooldown| cooldown.0 > now);
            }
            if self.running.len() < self.capacity {
                let new = (posted + self.length(limit), handle);
                let cooldown = self.running.entry((event.id, emitter)).or_insert(new);
                *cooldown = new.max(*cooldown);
            } else {
                self.missed += 1;
            }
        }
    }

    /// How many found no room.
    pub fn missed(&self) -> u64 {
        self.missed
    }

    /// Lifts those of a post that was taken back.
    pub fn lift(&mut self, handle: Handle) {
        self.running.retain(|_, cooldown| cooldown.1 != handle);
    }

    /// Lifts those on an emitter that was destroyed.
    pub fn forget(&mut self, emitter: EmitterId) {
        self.running.retain(|key, _| key.1 != Some(emitter));
    }
}

/// A play as an instance limit sees it. A server, which has no listener, gives levels and distances that are the
/// same for everyone.
#[derive(Clone, Copy, Debug)]
pub struct StealCandidate<Key> {
    /// The caller's name for it.
    pub key: Key,
    /// The time of its age 0, and its place among posts of that time.
    pub posted: (i128, u64),
    /// The gain at which it is heard.
    pub audibility: f32,
    /// The same without the levels of its sounds, which a newcomer has not chosen yet.
    pub level: f32,
    /// Metres to the nearest listener.
    pub distance: f32,
    /// No listener is within its range.
    pub is_out_of_range: bool,
    /// It counts, but is never stolen here.
    pub is_exempt: bool,
}

/// The plays that must end for a post to begin: at most one for each of its two limits.
pub type Victims<Key> = ArrayVec<Key, 2>;

/// Decides on a post. `rivals` lists the plays of its event that have begun and are not stopping: those on an
/// emitter, or with none, all.
pub fn victims<Key: Copy + PartialEq, Rivals: Iterator<Item = StealCandidate<Key>> + Clone>(
    event: &Event,
    emitter: Option<EmitterId>,
    newcomer: &StealCandidate<Key>,
    rivals: impl Fn(Option<EmitterId>) -> Rivals,
) -> Result<Victims<Key>, Reason> {
    let mut victims = Victims::new();
    for (emitter, limit) in limits(event, emitter) {
        let Some(most) = limit.instances else { continue };
        let taken = victims.first().copied();
        let rivals = rivals(emitter).filter(|rival| Some(rival.key) != taken);
        if rivals.clone().count() >= most as usize {
            victims
                .push(victim(event, newcomer, rivals.filter(|rival| !rival.is_exempt)).ok_or(Reason::Limit)?);
        }
    }
    Ok(victims)
}

fn victim<Key: Copy>(
    event: &Event,
    newcomer: &StealCandidate<Key>,
    rivals: impl Iterator<Item = StealCandidate<Key>> + Clone,
) -> Option<Key> {
    if event.persistent {
        return None;
    }
    // A one-shot that nobody can hear does not keep out one that they can.
    if !newcomer.is_out_of_range
        && !event.endless
        && let Some(distant) = rivals.clone().find(|rival| rival.is_out_of_range)
    {
        return Some(distant.key);
    }
    // Lower goes first.
    let strength = |rival: &StealCandidate<Key>, loudness: f32| match event.at_limit {
        AtLimit::Refuse | AtLimit::Oldest => 0.0,
        AtLimit::Quietest | AtLimit::LeastImportant => loudness,
        AtLimit::Farthest => -rival.distance,
    };
    let rank = |rival: &StealCandidate<Key>| (strength(rival, rival.audibility), rival.posted);
    let weakest = rivals.min_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal))?;
    let wins = strength(newcomer, newcomer.level) >= strength(&weakest, weakest.level);
    (wins && event.at_limit != AtLimit::Refuse).then_some(weakest.key)
}
