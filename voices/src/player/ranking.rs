//! Which plays have voices.

use arrayvec::ArrayVec;
use cuewire_model::Capacities;
use cuewire_model::notice::{Happened, Reason};
use serde::{Deserialize, Serialize};

use super::play::Play;
use super::{Outlets, Player, store};

/// A play below this gain, just under −96 dB, gives up its voices.
const INAUDIBLE: f32 = 1.5e-5;
/// A virtual play must be 3 dB more important than a real one to take its voices.
const HYSTERESIS: f32 = std::f32::consts::SQRT_2;
/// With more new voices than this, sorting afresh is quicker than finding each a place.
const MOST_NEWCOMERS: usize = 16;
/// The master's slot, under which every voice counts.
const MASTER: u16 = 0;

/// Score, sequence and index. Scores are never negative, so their bits sort as they do.
type Rank = (u32, u64, u32);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ranking {
    /// Voices on each bus slot itself.
    pub on_bus: Vec<u32>,
    /// Voices on each slot and under it.
    under_bus: Vec<u32>,
    pub paused_buses: Vec<bool>,
    /// Where the rota of virtual plays has got to.
    pub rota: usize,
    /// Sounding plays, strongest first. Made when a cell first runs short of voices.
    #[serde(skip)]
    order: Vec<Rank>,
    /// Plays that have got voices since, and are yet to be put in order. They outrank all that is settled after
    /// them on their frame, so that can wait.
    #[serde(skip)]
    newcomers: Vec<Rank>,
    /// Plays to be settled, each under its turn.
    #[serde(skip)]
    turns: Vec<(u128, u32)>,
    #[serde(skip)]
    victims: Vec<u32>,
}

impl Ranking {
    pub fn reserve(&mut self, capacities: &Capacities) {
        let buses = capacities.buses.max(1) as usize;
        self.on_bus.resize(buses, 0);
        self.under_bus.resize(buses, 0);
        self.paused_buses.resize(buses, false);
        store::reserve(&mut self.order, 2 * capacities.voices as usize + MOST_NEWCOMERS);
        store::reserve(&mut self.newcomers, MOST_NEWCOMERS + 1);
        store::reserve(&mut self.turns, super::play_slots(capacities));
        store::reserve(&mut self.victims, capacities.voices as usize + 1);
    }

    pub fn voices(&self) -> u32 {
        self.under_bus[usize::from(MASTER)]
    }

    pub fn forget_ranks(&mut self) {
        self.order.clear();
        self.newcomers.clear();
    }

    fn rank_newcomers(&mut self, voices: u32) {
        if self.newcomers.len() > MOST_NEWCOMERS || self.order.len() > 2 * voices as usize {
            return self.forget_ranks();
        }
        for rank in self.newcomers.drain(..) {
            self.order.insert(self.order.partition_point(|other| *other > rank), rank);
        }
    }
}

fn rank(play: &Play, index: u32) -> Rank {
    (play.score.to_bits(), play.sequence, index)
}

impl Player {
    /// A bus slot and those above it.
    pub(super) fn bus_path(&self, slot: u16) -> impl Iterator<Item = u16> {
        std::iter::successors(Some(slot), |&slot| self.bus_controls.parent(slot))
    }

    fn budget(&self, slot: u16) -> u32 {
        let own = self.bus_controls.voice_budget(slot).unwrap_or(u32::MAX);
        if slot == MASTER { own.min(self.capacities.voices) } else { own }
    }

    /// Works out a play's audibility and importance from its last known reach.
    #[inline(always)]
    pub(super) fn score(&mut self, index: u32, out: &Outlets<'_>) {
        let play = &mut self.plays[index];
        let loudest = (play.loudest[0] * play.reach).max(play.loudest[1]);
        let level = play.level.peak(play.time(self.now)) * self.bus_controls.audibility(play.bus);
        play.audibility = loudest * level;
        // Even an inaudible play keeps its priority, for when the pool is full.
        play.score = play.audibility.max(INAUDIBLE) * play.weight;
        out.playheads.publish_audibility(index, play.audibility, play.loudest[0] * play.exposure * level);
    }

    #[inline]
    pub(super) fn unheard_because(&self, play: &Play) -> Option<Reason> {
        let floor = if play.silence.is_some() { INAUDIBLE * 1.05 } else { INAUDIBLE };
        let reason = if play.reach < 1e-3 { Reason::OutOfRange } else { Reason::Inaudible };
        (play.audibility < floor).then_some(reason)
    }

    /// The score that a virtual play needs for any chance of a voice.
    pub(super) fn score_to_beat(&self) -> f32 {
        if self.ranking.voices() < self.budget(MASTER) {
            return 0.0;
        }
        self.sounding.iter().map(|&play| self.plays[play].score).fold(f32::INFINITY, f32::min) * HYSTERESIS
    }

    /// Decides the voices of every play that has changed on this frame, most important first.
    pub(super) fn settle(&mut self, out: &mut Outlets<'_>) {
        if self.unsettled.is_empty() {
            return;
        }
        self.ranking.rank_newcomers(self.capacities.voices);
        let mut turns = std::mem::take(&mut self.ranking.turns);
        for place in 0..self.unsettled.len() {
            let index = self.unsettled[place];
            self.look_ahead_of_settling(|turns| self.unsettled.get(place + turns).copied());
            self.appraise(index, out);
            let play = &self.plays[index];
            // Those that give voices back go before those that need them.
            let needs = play.clips > play.voices && self.unheard_because(play).is_none();
            let importance = u128::from(needs) << 32 | u128::from(!play.score.to_bits());
            turns.push((importance << 64 | u128::from(play.sequence), index));
        }
        turns.sort_unstable_by_key(|turn| turn.0);
        let mut full_buses = ArrayVec::new();
        for (place, &(_, index)) in turns.iter().enumerate() {
            self.look_ahead_of_settling(|ahead| Some(turns.get(place + ahead)?.1));
            if self.plays[index].alive {
                self.place(index, &mut full_buses, out);
            }
        }
        turns.clear();
        self.ranking.turns = turns;
        self.unsettled.clear();
    }

    fn place(&mut self, index: u32, full_buses: &mut ArrayVec<u16, 8>, out: &mut Outlets<'_>) {
        let play = &self.plays[index];
        let silence = if play.paused_by_bus {
            Some(Reason::PausedBus)
        } else if play.paused_at.is_some() {
            None
        } else if play.behind || play.clips == 0 {
            play.silence.filter(|&reason| reason != Reason::PausedBus)
        } else {
            self.unheard_because(play)
                .or_else(|| (!self.find_voices(index, full_buses, out)).then_some(Reason::Virtual))
        };
        let play = &self.plays[index];
        if silence.is_none() && play.is_live() && play.clips > 0 {
            self.give_voices(index, out);
        } else {
            self.take_voices(index, out);
        }
        self.tell_silence(index, silence, out);
    }

    fn tell_silence(&mut self, index: u32, silence: Option<Reason>, out: &mut Outlets<'_>) {
        let play = &self.plays[index];
        let event = out.event(play);
        if let Some(reason) = silence.filter(|&reason| event.ends_when_virtual && reason != Reason::PausedBus)
        {
            return match (play.started, reason) {
                (false, _) => self.refuse(index, reason, out),
                (true, Reason::Virtual) => self.finish(index, Some(Reason::Stolen), out),
                (true, _) => self.finish(index, Some(reason), out),
            };
        }
        self.tell_started(index, out);
        let play = &mut self.plays[index];
        if play.silence != silence {
            self.virtual_plays =
                self.virtual_plays + u32::from(silence.is_some()) - u32::from(play.silence.is_some());
            play.silence = silence;
            out.tell(play, self.now, silence.map_or(Happened::Audible, Happened::Silent));
        }
        self.publish(index, out);
    }

    /// Gets a play the voices for its clips. A repeat that cannot have them all gives up its oldest tails.
    fn find_voices(&mut self, index: u32, full_buses: &mut ArrayVec<u16, 8>, out: &mut Outlets<'_>) -> bool {
        let Play { bus, clips, .. } = self.plays[index];
        let most = self.bus_path(bus).map(|slot| self.budget(slot).max(1)).fold(u32::MAX, u32::min);
        if clips <= most && self.win_voices(index, clips, full_buses, out) {
            return true;
        }
        // Layers are never parted, so a play with more of them than a budget allows takes the whole of it.
        let needed = clips.saturating_sub(self.tails(index)).clamp(1, most);
        if needed == clips || !self.win_voices(index, needed, full_buses, out) {
            return false;
        }
        let spare = |slot: u16| self.budget(slot).saturating_sub(self.ranking.under_bus[usize::from(slot)]);
        let allowed = needed + self.bus_path(bus).map(spare).fold(clips, u32::min);
        while self.plays[index].clips > allowed && self.cut_oldest_tail(index, out) {}
        self.hold_voices(index, self.plays[index].clips.min(allowed));
        true
    }

    /// Gets a play a number of voices, from weaker plays if need be. It takes from none unless it gets all.
    fn win_voices(
        &mut self,
        index: u32,
        wanted: u32,
        full_buses: &mut ArrayVec<u16, 8>,
        out: &mut Outlets<'_>,
    ) -> bool {
        let Play { bus, voices, .. } = self.plays[index];
        let mut victims = std::mem::take(&mut self.ranking.victims);
        let mut slot = Some(bus).filter(|_| wanted > voices);
        while let Some(bus) = slot {
            let short =
                (self.ranking.under_bus[usize::from(bus)] + wanted - voices).saturating_sub(self.budget(bus));
            let hopeless = short > 0 && self.plays[index].silence.is_some() && full_buses.contains(&bus);
            if hopeless || (short > 0 && !self.find_victims(index, bus, short, &mut victims)) {
                if short == 1 && !hopeless && !full_buses.is_full() {
                    full_buses.push(bus);
                }
                victims.clear();
                break;
            }
            slot = self.bus_controls.parent(bus);
        }
        for victim in victims.drain(..) {
            let order = &self.ranking.order;
            self.look_ahead_of_settling(|turns| Some(order.get(order.len().checked_sub(turns + 1)?)?.2));
            self.take_voices(victim, out);
            self.tell_silence(victim, Some(Reason::Virtual), out);
        }
        self.ranking.victims = victims;
        if slot.is_none() {
            self.hold_voices(index, wanted);
        }
        slot.is_none()
    }

    /// Adds the weakest plays under a bus to `victims` until they hold `short` voices there.
    fn find_victims(&mut self, index: u32, bus: u16, short: u32, victims: &mut Vec<u32>) -> bool {
        let (plays, order) = (&self.plays, &mut self.ranking.order);
        let is_current =
            |&(_, sequence, play): &Rank| self.sounding.contains(play) && plays[play].sequence == sequence;
        while order.last().is_some_and(|rank| !is_current(rank)) {
            order.pop();
        }
        if order.is_empty() {
            self.ranking.newcomers.clear();
            order.extend(self.sounding.iter().map(|&play| rank(&plays[play], play)));
            order.sort_unstable_by(|a, b| b.cmp(a));
        }
        let voices_there =
            |play: u32| if self.bus_controls.is_under(plays[play].bus, bus) { plays[play].voices } else { 0 };
        let mut freed: u32 = victims.iter().map(|&victim| voices_there(victim)).sum();
        let claimant = &plays[index];
        let is_new = claimant.silence.is_none_or(|reason| reason == Reason::PausedBus);
        let reach = if is_new { claimant.score } else { claimant.score / HYSTERESIS };
        for &(score, _, play) in order.iter().rev().filter(|rank| is_current(rank)) {
            // Among equals a new sound takes over from an older one, but not from one of its own frame.
            let tied = score == reach.to_bits() && (!is_new || plays[play].sounded == self.now);
            if freed >= short || score > reach.to_bits() || tied {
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
    pub(super) fn hold_voices(&mut self, index: u32, voices: u32) {
        let (play, ranking) = (&mut self.plays[index], &mut self.ranking);
        let before = std::mem::replace(&mut play.voices, voices);
        if before == voices {
            return;
        }
        let change = |count: &mut u32| *count = (*count + voices).saturating_sub(before);
        change(&mut ranking.on_bus[usize::from(play.bus)]);
        for slot in std::iter::successors(Some(play.bus), |&slot| self.bus_controls.parent(slot)) {
            change(&mut ranking.under_bus[usize::from(slot)]);
        }
        if voices == 0 {
            self.sounding.remove(index);
            self.quiet.insert(index);
        } else if before == 0 {
            self.quiet.remove(index);
            self.sounding.insert(index);
            play.sounded = self.now;
            if !ranking.order.is_empty() && ranking.newcomers.len() <= MOST_NEWCOMERS {
                ranking.newcomers.push(rank(play, index));
            }
        }
    }

    /// Sums voices up a tree of buses that a new bank may have changed.
    pub(super) fn recount_voices(&mut self) {
        self.ranking.under_bus.fill(0);
        for (bus, &voices) in self.ranking.on_bus.iter().enumerate().filter(|bus| *bus.1 > 0) {
            for slot in std::iter::successors(Some(bus as u16), |&slot| self.bus_controls.parent(slot)) {
                self.ranking.under_bus[usize::from(slot)] += voices;
            }
        }
    }
}
