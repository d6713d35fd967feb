//! Who holds the voices, and who must give them up for whom.

use arrayvec::ArrayVec;
use cuewire_model::notice::Reason;
use cuewire_model::{Capacities, clone_in_place};
use serde::{Deserialize, Serialize};

use super::table::PlayTable;
use crate::bus_controls::{BusControls, MASTER};
use crate::play::{Environment, Play, play_slots};
use crate::store::{self, PlayIndex, Set};

/// A virtual play must be 3 dB more important than a real one to take its voices.
const HYSTERESIS: f32 = std::f32::consts::SQRT_2;
/// With more new voices than this, sorting afresh is quicker than finding each a place.
const MOST_NEWCOMERS: usize = 16;

/// Score, sequence and index.
pub(super) type Rank = (u32, u64, PlayIndex);

pub(super) fn rank(play: &Play, index: PlayIndex) -> Rank {
    (play.importance.score().to_bits(), play.sequence, index)
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ranking {
    /// Each running play is in exactly one of these two.
    sounding: Set<PlayIndex>,
    quiet: Set<PlayIndex>,
    /// Voices on each bus slot itself.
    on_bus: Vec<u32>,
    /// Voices on each slot and under it.
    under_bus: Vec<u32>,
    most_voices: u32,
    /// Where the rota of quiet plays has got to.
    rota: usize,
    /// Sounding plays, strongest first. Made when a cell first runs short of voices.
    #[serde(skip)]
    order: Vec<Rank>,
    /// Plays that have got voices since, and are yet to be put in order. They outrank all that is settled after
    /// them on their frame, so that can wait.
    #[serde(skip)]
    newcomers: Vec<Rank>,
    /// Buses on which a stronger play has failed to get even one voice on this frame.
    #[serde(skip)]
    full_buses: ArrayVec<u16, 8>,
}

clone_in_place!(Ranking { sounding, quiet, on_bus, under_bus, most_voices, rota; order, newcomers, full_buses });

impl Ranking {
    pub fn reserve(&mut self, capacities: &Capacities) {
        let buses = capacities.buses.max(1) as usize;
        self.most_voices = capacities.voices;
        self.sounding.reserve(play_slots(capacities));
        self.quiet.reserve(play_slots(capacities));
        self.on_bus.resize(buses, 0);
        self.under_bus.resize(buses, 0);
        store::reserve(&mut self.order, 2 * capacities.voices as usize + MOST_NEWCOMERS);
        store::reserve(&mut self.newcomers, MOST_NEWCOMERS + 1);
    }

    #[inline]
    pub fn sounding(&self) -> &Set<PlayIndex> {
        &self.sounding
    }

    pub fn running(&self) -> impl Iterator<Item = PlayIndex> {
        self.sounding.iter().chain(self.quiet.iter()).copied()
    }

    pub fn running_count(&self) -> usize {
        self.sounding.len() + self.quiet.len()
    }

    pub fn quiet_count(&self) -> usize {
        self.quiet.len()
    }

    pub fn voices(&self) -> u32 {
        self.under_bus[usize::from(MASTER)]
    }

    pub fn voices_on_buses(&self) -> &[u32] {
        &self.on_bus
    }

    /// Adds a play that begins, with no voice.
    pub fn enter(&mut self, index: PlayIndex) {
        self.quiet.insert(index);
    }

    /// Removes a play that has no voice.
    pub fn leave(&mut self, index: PlayIndex) {
        self.quiet.remove(index);
    }

    /// The next quiet play on the rota, and the one that comes `ahead` turns later.
    #[inline]
    pub fn next_on_rota(&mut self, ahead: usize) -> (PlayIndex, Option<PlayIndex>) {
        self.rota = if self.rota + 1 < self.quiet.len() { self.rota + 1 } else { 0 };
        (self.quiet[self.rota], self.quiet.get(self.rota + ahead).copied())
    }

    /// The sounding play that is `place` from the weakest, as last ranked.
    pub fn weakest(&self, place: usize) -> Option<PlayIndex> {
        Some(self.order.get(self.order.len().checked_sub(place + 1)?)?.2)
    }

    pub fn forget_ranks(&mut self) {
        self.order.clear();
        self.newcomers.clear();
    }

    /// Comes before the voices of a frame are decided.
    pub fn begin_round(&mut self) {
        self.full_buses.clear();
        if self.newcomers.len() > MOST_NEWCOMERS || self.order.len() > 2 * self.most_voices as usize {
            return self.forget_ranks();
        }
        for rank in self.newcomers.drain(..) {
            self.order.insert(self.order.partition_point(|other| *other > rank), rank);
        }
    }

    fn budget(&self, slot: u16, buses: &BusControls) -> u32 {
        let own = buses.voice_budget(slot).unwrap_or(u32::MAX);
        if slot == MASTER { own.min(self.most_voices) } else { own }
    }

    /// The most voices that a play on a bus can have.
    pub fn most_on(&self, bus: u16, buses: &BusControls) -> u32 {
        buses.ancestry(bus).map(|slot| self.budget(slot, buses).max(1)).fold(u32::MAX, u32::min)
    }

    /// The voices that are free to a play on a bus.
    pub fn spare_on(&self, bus: u16, buses: &BusControls) -> u32 {
        let spare = |slot: u16| self.budget(slot, buses).saturating_sub(self.under_bus[usize::from(slot)]);
        buses.ancestry(bus).map(spare).fold(u32::MAX, u32::min)
    }

    /// The score that a virtual play needs for any chance of a voice.
    pub fn score_to_beat(&self, plays: &PlayTable, buses: &BusControls) -> f32 {
        if self.voices() < self.budget(MASTER, buses) {
            return 0.0;
        }
        self.sounding.iter().map(|&play| plays[play].importance.score()).fold(f32::INFINITY, f32::min)
            * HYSTERESIS
    }

    /// Says whether a play can have a number of voices, and lists the weaker plays that must give theirs up for
    /// that. It takes from none unless it gets all.
    pub fn claim(
        &mut self,
        index: PlayIndex,
        wanted: u32,
        plays: &PlayTable,
        env: &Environment,
        victims: &mut Vec<PlayIndex>,
    ) -> bool {
        let Play { voicing, source, .. } = &plays[index];
        for bus in env.buses.ancestry(source.bus).take_while(|_| wanted > voicing.voices) {
            let short = (self.under_bus[usize::from(bus)] + wanted - voicing.voices)
                .saturating_sub(self.budget(bus, &env.buses));
            let hopeless = short > 0 && voicing.silence.is_some() && self.full_buses.contains(&bus);
            if hopeless || (short > 0 && !self.find_victims(index, (bus, short), plays, env, victims)) {
                if short == 1 && !hopeless && !self.full_buses.is_full() {
                    self.full_buses.push(bus);
                }
                victims.clear();
                return false;
            }
        }
        true
    }

    /// Adds the weakest plays under a bus to `victims` until they hold `short` voices there.
    fn find_victims(
        &mut self,
        index: PlayIndex,
        (bus, short): (u16, u32),
        plays: &PlayTable,
        env: &Environment,
        victims: &mut Vec<PlayIndex>,
    ) -> bool {
        let order = &mut self.order;
        let is_current =
            |&(_, sequence, play): &Rank| self.sounding.contains(play) && plays[play].sequence == sequence;
        while order.pop_if(|rank| !is_current(rank)).is_some() {}
        if order.is_empty() {
            self.newcomers.clear();
            order.extend(self.sounding.iter().map(|&play| rank(&plays[play], play)));
            order.sort_unstable_by(|a, b| b.cmp(a));
        }
        let voices_there = |play: PlayIndex| {
            if env.buses.is_under(plays[play].source.bus, bus) { plays[play].voicing.voices } else { 0 }
        };
        let mut freed: u32 = victims.iter().map(|&victim| voices_there(victim)).sum();
        let claimant = &plays[index];
        let is_new = claimant.voicing.silence.is_none_or(|reason| reason == Reason::PausedBus);
        let reach = (claimant.importance.score() / if is_new { 1.0 } else { HYSTERESIS }).to_bits();
        for &(score, _, play) in order.iter().rev().filter(|rank| is_current(rank)) {
            // Among equals a new sound takes over from an older one, but not from one of its own frame.
            let tied = score == reach && (!is_new || plays[play].voicing.since == env.timing.now());
            if freed >= short || score > reach || tied {
                break;
            }
            if play != index && voices_there(play) > 0 && !victims.contains(&play) {
                freed += voices_there(play);
                victims.push(play);
            }
        }
        freed >= short
    }

    /// Books a number of voices to a running play.
    pub fn hold(&mut self, index: PlayIndex, play: &mut Play, voices: u32, env: &Environment) {
        let before = std::mem::replace(&mut play.voicing.voices, voices);
        if before == voices {
            return;
        }
        let change = |count: &mut u32| *count = (*count + voices).saturating_sub(before);
        change(&mut self.on_bus[usize::from(play.source.bus)]);
        env.buses.ancestry(play.source.bus).for_each(|slot| change(&mut self.under_bus[usize::from(slot)]));
        if voices == 0 {
            self.sounding.remove(index);
            self.quiet.insert(index);
        } else if before == 0 {
            self.quiet.remove(index);
            self.sounding.insert(index);
            play.voicing.since = env.timing.now();
            if !self.order.is_empty() && self.newcomers.len() <= MOST_NEWCOMERS {
                self.newcomers.push(rank(play, index));
            }
        }
    }

    /// Sums voices up a tree of buses that a new bank may have changed.
    pub fn recount(&mut self, buses: &BusControls) {
        self.under_bus.fill(0);
        for (bus, &voices) in self.on_bus.iter().enumerate().filter(|bus| *bus.1 > 0) {
            buses.ancestry(bus as u16).for_each(|slot| self.under_bus[usize::from(slot)] += voices);
        }
    }
}
