//! Cooldowns, instance limits and the size of the pool: whether a post may begin, and whose place it takes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use arrayvec::ArrayVec;
use cuewire_model::bank::{AtLimit, Event, Limit};
use cuewire_model::notice::{Origin, Reason};
use cuewire_model::{EmitterId, Handle, Id};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::play::Play;
use super::store::{self, List, Lists};
use super::{Outlets, Player};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Limits {
    /// The frame on which each cooldown ends, and the post that began it.
    cooldowns: FxHashMap<(Id, Option<EmitterId>), (i128, Handle)>,
    /// The plays of each event that has an instance limit.
    instances: FxHashMap<Id, List>,
    links: Lists,
    /// Running plays as score, sequence and index, weakest first. Made when a cell first finds the pool full.
    #[serde(skip)]
    weakest: BinaryHeap<Reverse<(u32, u64, u32)>>,
    #[serde(skip)]
    room: usize,
}

impl Limits {
    pub fn reserve(&mut self, plays: usize) {
        self.room = plays;
        store::reserve_map(&mut self.cooldowns, plays);
        store::reserve_map(&mut self.instances, plays);
        self.links.reserve(plays);
        self.weakest.reserve(plays);
    }

    pub fn forget_ranks(&mut self) {
        self.weakest.clear();
    }

    pub fn forget_emitter(&mut self, emitter: EmitterId) {
        self.cooldowns.retain(|key, _| key.1 != Some(emitter));
    }

    pub fn lift_cooldowns(&mut self, handle: Handle) {
        self.cooldowns.retain(|_, cooldown| cooldown.1 != handle);
    }

    pub fn remove(&mut self, play: u32, event: &Event) {
        if event.limit.instances.is_some()
            && let Some(list) = self.instances.get_mut(&event.id)
        {
            self.links.remove(list, play);
            if list.first().is_none() {
                self.instances.remove(&event.id);
            }
        }
    }
}

/// The plays that must end for a post to begin: for each of its two limits, and for the pool.
pub(super) type Victims = ArrayVec<u32, 3>;

/// An event's limits with the emitter that each counts on.
fn scopes<'a>(
    play: &Play,
    event: &'a Event,
) -> impl Iterator<Item = (Option<EmitterId>, &'a Limit)> + use<'a> {
    let on_emitter = play.emitter_id.map(|emitter| (Some(emitter), &event.emitter_limit));
    on_emitter.into_iter().chain([(None, &event.limit)])
}

impl Player {
    /// Decides on a post that has been scored, and changes nothing.
    pub(super) fn admit(&mut self, index: u32, out: &Outlets<'_>) -> Result<Victims, Reason> {
        let play = &self.plays[index];
        let event = out.event(play);
        let mut victims = Victims::new();
        // What a session keeps in step has been admitted elsewhere, and must sound here too.
        if play.locked.is_none() && !play.was_admitted() {
            for (emitter, limit) in scopes(play, event) {
                let until = self.limits.cooldowns.get(&(event.id, emitter)).filter(|_| limit.cooldown > 0.0);
                // A post at an age may lie before the one that began the cooldown, too.
                let length = i128::from(self.rate.frames(limit.cooldown));
                let is_near = |until: i128| (play.posted - (until - length)).abs() < length;
                if play.origin != Origin::Snapshot && until.is_some_and(|until| is_near(until.0)) {
                    return Err(Reason::Cooldown);
                }
            }
            for (emitter, limit) in scopes(play, event) {
                victims.extend(self.over_limit(index, emitter.is_some(), limit, &victims, out)?);
            }
        }
        if victims.is_empty() && self.sounding.len() + self.quiet.len() >= self.capacities.plays as usize {
            victims.push(self.weakest_play(self.plays[index].score, out).ok_or(Reason::Full)?);
        }
        match self.unheard_because(&self.plays[index]) {
            Some(reason) if event.plays_sound() && !event.endless && !victims.is_empty() => Err(reason),
            _ => Ok(victims),
        }
    }

    fn over_limit(
        &self,
        index: u32,
        on_emitter: bool,
        limit: &Limit,
        spared: &[u32],
        out: &Outlets<'_>,
    ) -> Result<Option<u32>, Reason> {
        let Some(most) = limit.instances else { return Ok(None) };
        let (new, event) = (&self.plays[index], out.event(&self.plays[index]));
        let rivals = match new.emitter.filter(|_| on_emitter) {
            Some(emitter) => self.emitter_links.iter(self.emitters[emitter].plays),
            None => {
                self.limits.links.iter(self.limits.instances.get(&event.id).copied().unwrap_or(List::EMPTY))
            }
        };
        let rivals = rivals.filter(|rival| {
            let play = &self.plays[*rival];
            play.event == event.id && play.stopping.is_none() && !spared.contains(rival)
        });
        if rivals.clone().count() < most as usize {
            return Ok(None);
        }
        // A one-shot that nobody can hear does not keep out one that they can.
        let is_distant = |play: &Play| self.unheard_because(play) == Some(Reason::OutOfRange);
        let distant = rivals.clone().find(|&rival| is_distant(&self.plays[rival]));
        if distant.is_some() && !is_distant(new) && !event.endless && !event.persistent {
            return Ok(distant);
        }
        // Lower goes first. The newcomer's own sounds are not known yet, so it is compared without them.
        let standing = |play: &Play, loudness: f32| match event.at_limit {
            AtLimit::Refuse | AtLimit::Oldest => 0.0,
            AtLimit::Quietest | AtLimit::LeastImportant => loudness,
            AtLimit::Farthest => -play.distance,
        };
        let rank = |play: &Play| (standing(play, play.audibility), play.posted, play.sequence);
        let victim = rivals
            .filter(|&rival| self.plays[rival].locked.is_none())
            .min_by(|&a, &b| {
                rank(&self.plays[a]).partial_cmp(&rank(&self.plays[b])).unwrap_or(std::cmp::Ordering::Equal)
            })
            .filter(|_| event.at_limit != AtLimit::Refuse && !event.persistent);
        let plain = |play: &Play| standing(play, play.reach * play.level.peak(play.time(self.now)));
        victim.filter(|&victim| plain(new) >= plain(&self.plays[victim])).map(Some).ok_or(Reason::Limit)
    }

    /// The least important play that may be stolen, if it is no more important than `score`.
    fn weakest_play(&mut self, score: f32, out: &Outlets<'_>) -> Option<u32> {
        let plays = &self.plays;
        let rank = |&index: &u32| Reverse((plays[index].score.to_bits(), plays[index].sequence, index));
        if self.limits.weakest.is_empty() {
            self.limits.weakest.extend(self.sounding.iter().chain(self.quiet.iter()).map(rank));
        }
        while let Some(&Reverse((weakest, sequence, index))) = self.limits.weakest.peek() {
            let play = &plays[index];
            if play.alive && play.sequence == sequence {
                // Persistent plays rank above all others.
                return (weakest <= score.to_bits() && !out.event(play).persistent).then_some(index);
            }
            self.limits.weakest.pop();
        }
        None
    }

    /// Counts a play that begins against its event's limits.
    pub(super) fn enter_limits(&mut self, index: u32, event: &Event) {
        let is_in_range = self.unheard_because(&self.plays[index]) != Some(Reason::OutOfRange);
        let (play, limits) = (&self.plays[index], &mut self.limits);
        if event.limit.instances.is_some() {
            limits.links.push(limits.instances.entry(event.id).or_insert(List::EMPTY), index);
        }
        if (1..limits.room).contains(&limits.weakest.len()) {
            limits.weakest.push(Reverse((play.score.to_bits(), play.sequence, index)));
        }
        for (emitter, limit) in scopes(play, event).filter(|scope| scope.1.cooldown > 0.0 && is_in_range) {
            if limits.cooldowns.len() >= limits.room {
                limits.cooldowns.retain(|_, cooldown| cooldown.0 > self.now.0.into());
            }
            if limits.cooldowns.len() < limits.room {
                let until = play.posted + i128::from(self.rate.frames(limit.cooldown));
                let cooldown = limits.cooldowns.entry((event.id, emitter)).or_insert((until, play.handle));
                *cooldown = (*cooldown).max((until, play.handle));
            }
        }
    }
}
