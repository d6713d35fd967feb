//! The session's parameters, switches and states: the replicated ones, and those that networked actions have set.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::bank::State;
use cuewire_model::session::PeerId;
use rustc_hash::FxHashMap;

use super::standby::{Sink, Subject};
use super::timers::Timers;
use crate::catalog::Catalog;
use crate::replication::{rule_of, slots_of, state_of, within_bank};
use crate::wire::{
    Down, Glide, Optional, Record, Setting, Slot, SlotKind, Transition, ValueKind, ValueRecord,
};

/// The most scheduled changes that wait in one slot.
const MAX_PENDING: usize = 16;
/// The most for which the server chose the moment. Further ones wait in the throttle, where the newest wins.
const MAX_PENDING_SOON: usize = 256;
/// Seconds after a scheduled change at which the value is sent once more.
const REPEAT_DELAY: f64 = 0.05;

/// When a change takes effect.
#[derive(Clone, Copy, Debug)]
pub(super) enum Due {
    /// On arrival. Its setter knows it already, and began any glide at `since`.
    Now {
        setter: Option<PeerId>,
        since: SessionTime,
    },
    /// At the first moment that everyone can keep.
    Soon,
    At(SessionTime),
}

/// What the rest of the server must act on.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "each is taken as soon as it is made")]
pub(super) enum Update {
    /// For every peer that may see the slot, but one.
    Send(Slot, Option<PeerId>, Down),
    /// The slot took a new value at this time.
    Changed(Slot, SessionTime),
}

#[derive(Debug)]
enum Timer {
    /// A slot's throttle lets it out again.
    Release(Slot),
    /// A scheduled value has taken effect.
    Settle(Slot),
}

#[derive(Debug, Default)]
struct Value {
    /// What peers have.
    setting: Setting,
    /// What they had before, and until when.
    earlier: Option<(Setting, SessionTime)>,
    /// Present for a parameter that is set.
    glide: Option<Glide>,
    /// What the throttle holds back.
    wanted: Option<(Setting, Due)>,
    /// In order of time.
    pending: Vec<(SessionTime, Setting)>,
    /// The latest moment that the server chose. No later change may overtake it.
    soon_until: Option<SessionTime>,
    /// The throttle is closed, and a timer will open it.
    throttled: bool,
    /// An immediate change made just before a scheduled one may have reached a peer just after it.
    repeats: bool,
    /// No sound was there to be smoothed when it was first set.
    is_unheard: bool,
}

#[derive(Debug)]
pub(super) struct Values {
    bank: Arc<Catalog>,
    slots: BTreeMap<Slot, Value>,
    /// What the states add to each parameter, where that has changed.
    offsets: FxHashMap<Id, Glide>,
    timers: Timers<Timer>,
    updates: Vec<Update>,
}

impl Values {
    pub fn new(bank: Arc<Catalog>) -> Self {
        Self {
            bank,
            slots: BTreeMap::new(),
            offsets: FxHashMap::default(),
            timers: Timers::default(),
            updates: Vec::new(),
        }
    }

    /// Forgets the values that the new bank lacks.
    pub fn adopt(&mut self, bank: Arc<Catalog>) {
        self.slots.retain(|slot, _| match slot.kind {
            SlotKind::Parameter => bank.parameters.get(slot.id).is_some(),
            SlotKind::Switch => bank.switches.get(slot.id).is_some(),
            SlotKind::State => bank.states.get(slot.id).is_some(),
        });
        self.offsets.clear();
        self.bank = bank;
    }

    pub fn take_updates(&mut self) -> Vec<Update> {
        std::mem::take(&mut self.updates)
    }

    pub fn next_timer(&self) -> Option<SessionTime> {
        self.timers.next()
    }

    /// Says whether there was room. `is_unheard` says that the slot's entity has no sound.
    pub fn set(
        &mut self,
        slot: Slot,
        setting: Setting,
        due: Due,
        is_unheard: bool,
        [now, earliest]: [SessionTime; 2],
    ) -> bool {
        let is_new = self.newest(slot) != setting;
        let value = self.slots.entry(slot).or_default();
        value.is_unheard = is_unheard;
        match due {
            Due::Soon if !is_new && (value.pending.is_empty() || value.soon_until.is_some()) => {}
            Due::At(_) if value.pending.len() >= MAX_PENDING && value.soon_until.is_none() => return false,
            Due::At(_) if value.pending.len() >= MAX_PENDING + MAX_PENDING_SOON => return false,
            Due::At(time) => self.schedule(slot, setting, time),
            _ => {
                value.wanted = Some((setting, due));
                if !value.throttled {
                    self.release(slot, [now, earliest]);
                }
            }
        }
        true
    }

    /// Lets out at once what the throttle holds of the values that a new sound reads.
    pub fn hurry(&mut self, entity: Option<u32>, reads: impl Fn(Id) -> bool, times: [SessionTime; 2]) {
        let held = self
            .slots
            .range(slots_of(None))
            .chain(entity.into_iter().flat_map(|id| self.slots.range(slots_of(Some(id)))));
        let held: Vec<_> =
            held.filter(|(slot, value)| value.wanted.is_some() && reads(slot.id)).map(|it| *it.0).collect();
        held.into_iter().for_each(|slot| _ = self.publish(slot, times));
    }

    /// Carries out one thing that is due, and says whether there was any.
    pub fn advance(&mut self, [now, earliest]: [SessionTime; 2]) -> bool {
        match self.timers.pop_due(now) {
            Some(Timer::Release(slot)) => self.release(slot, [now, earliest]),
            Some(Timer::Settle(slot)) => self.settle(slot, now),
            None => return false,
        }
        true
    }

    fn schedule(&mut self, slot: Slot, setting: Setting, time: SessionTime) {
        let pending = &mut self.slots.entry(slot).or_default().pending;
        pending.insert(pending.partition_point(|pending| pending.0 <= time), (time, setting));
        self.timers.set(time, Timer::Settle(slot));
        self.updates.push(Update::Send(slot, None, Down::Value(slot, setting, ValueKind::Scheduled(time))));
    }

    /// Tells peers of the newest value, if there is one, and closes the throttle behind it.
    fn release(&mut self, slot: Slot, times: [SessionTime; 2]) {
        let interval = rule_of(&self.bank, slot).map(|rule| 1.0 / f64::from(rule.rate_hz));
        let closes_for = interval.filter(|_| self.slots.contains_key(&slot));
        let closes_for = if self.publish(slot, times) { closes_for } else { None };
        self.slots.entry(slot).and_modify(|value| value.throttled = closes_for.is_some());
        closes_for
            .inspect(|&seconds| _ = self.timers.set(times[0].plus_seconds(seconds), Timer::Release(slot)));
    }

    /// Says whether the slot had anything to tell.
    fn publish(&mut self, slot: Slot, [now, earliest]: [SessionTime; 2]) -> bool {
        let Some(value) = self.slots.get_mut(&slot) else { return false };
        let repeats = std::mem::take(&mut value.repeats) && value.pending.is_empty();
        let (setting, setter) = match value.wanted.take() {
            None if repeats => (value.setting, None),
            None => return false,
            Some((setting, Due::Now { setter, since })) if value.soon_until.is_none() => {
                self.change(slot, setting, since);
                self.updates.push(Update::Changed(slot, now));
                (setting, setter)
            }
            Some(wanted) if value.pending.len() >= MAX_PENDING_SOON => {
                value.wanted = Some(wanted);
                return true;
            }
            Some((setting, _)) => {
                let time = value.soon_until.map_or(earliest, |until| until.max(earliest));
                value.soon_until = Some(time);
                self.schedule(slot, setting, time);
                return true;
            }
        };
        self.updates.push(Update::Send(slot, setter, Down::Value(slot, setting, ValueKind::Changed)));
        true
    }

    fn settle(&mut self, slot: Slot, now: SessionTime) {
        let Some(value) = self.slots.get_mut(&slot) else { return };
        let Some((time, setting)) = value.pending.first().copied().filter(|first| first.0 <= now) else {
            return;
        };
        value.pending.remove(0);
        (value.soon_until, value.repeats) = (value.soon_until.filter(|&until| until > time), true);
        if !std::mem::replace(&mut value.throttled, true) {
            self.timers.set(now.plus_seconds(REPEAT_DELAY), Timer::Release(slot));
        }
        self.change(slot, setting, time);
        self.updates.push(Update::Changed(slot, time));
    }

    /// Does to a slot what a player does.
    fn change(&mut self, slot: Slot, setting: Setting, time: SessionTime) {
        let bank = self.bank.clone();
        if self.slots.get(&slot).is_none_or(|value| value.setting == setting) {
            return;
        }
        let offsets = if slot.kind == SlotKind::State { bank.offset_by(slot.id) } else { Vec::new() };
        let offsets: Vec<_> =
            offsets.into_iter().map(|parameter| (parameter, self.offset(parameter))).collect();
        let from = self.glide_where(slot.entity, slot.id, |_| true).at(time);
        let value = self.slots.entry(slot).or_default();
        let earlier = std::mem::replace(&mut value.setting, setting.plain());
        value.earlier = Some((earlier, time));
        value.glide = match (setting, bank.parameters.get(slot.id)) {
            (Setting::Glide(to, seconds), _) => Some(Glide { from, to, since: time, seconds }),
            (Setting::Number(to), Some(parameter)) => {
                let jumps = value.is_unheard && earlier == Setting::Unset;
                Some(Glide {
                    from,
                    to,
                    since: time,
                    seconds: if jumps { 0.0 } else { parameter.smoothing(from, to) },
                })
            }
            _ => None,
        };
        for (parameter, old) in offsets {
            let (to, seconds) = (self.total_offset(parameter), self.transition(slot, earlier, setting));
            if to != old.to {
                let seconds = seconds.max(old.left(time).min(self.others_left(slot, parameter, time)));
                self.offsets.insert(parameter, Glide { from: old.at(time), to, since: time, seconds });
            }
        }
    }

    fn state(&self, slot: Slot, setting: Setting) -> Option<&State> {
        let wanted = state_of(&self.bank, slot.id, setting);
        self.bank.states.get(slot.id)?.states.iter().find(|state| Some(state.id) == wanted)
    }

    /// Entering a state takes that state's transition; leaving for none takes that of the state left.
    fn transition(&self, slot: Slot, from: Setting, to: Setting) -> f32 {
        self.state(slot, to).or(self.state(slot, from)).map_or(0.0, |state| state.transition)
    }

    /// Seconds for which other groups' transitions go on moving a parameter.
    fn others_left(&self, slot: Slot, parameter: Id, time: SessionTime) -> f32 {
        let others = self
            .slots
            .range(slots_of(None))
            .filter(|(other, _)| other.kind == SlotKind::State && **other != slot);
        let moving = others.filter(|(other, _)| self.bank.offset_by(other.id).contains(&parameter));
        let left = moving.filter_map(|(&other, value)| self.underway(other, value, time));
        left.map(|transition| transition.seconds - transition.elapsed).fold(0.0, f32::max)
    }

    fn total_offset(&self, parameter: Id) -> f32 {
        let offset = |group: Id| {
            let slot = Slot { entity: None, kind: SlotKind::State, id: group };
            let setting = self.slots.get(&slot).map_or(Setting::Unset, |value| value.setting);
            self.state(slot, setting).map_or(0.0, |state| state.offset(parameter))
        };
        self.bank.states.iter().map(|group| offset(group.id)).sum()
    }

    /// What the states add to a parameter.
    pub fn offset(&self, parameter: Id) -> Glide {
        self.offsets.get(&parameter).copied().unwrap_or_else(|| Glide::steady(self.total_offset(parameter)))
    }

    /// What an entity's sounds look at, in order, among the values that are set and pass a test.
    fn scopes(
        &self,
        entity: Option<u32>,
        kind: SlotKind,
        id: Id,
        counts: impl Fn(Slot) -> bool,
    ) -> impl Iterator<Item = &Value> {
        let slots = entity.map(Some).into_iter().chain([None]).map(move |entity| Slot { entity, kind, id });
        slots
            .filter(move |&slot| counts(slot))
            .filter_map(|slot| self.slots.get(&slot))
            .filter(|value| value.setting != Setting::Unset)
    }

    /// A history goes to everyone, so it leaves out the values that some peers do not get.
    fn is_public(&self, slot: Slot) -> bool {
        rule_of(&self.bank, slot).is_none_or(|rule| rule.snapshot && !rule.owner_only)
    }

    fn glide_where(&self, entity: Option<u32>, parameter: Id, counts: impl Fn(Slot) -> bool) -> Glide {
        let default = || Glide::steady(self.bank.parameters.get(parameter).map_or(0.0, |it| it.default));
        self.scopes(entity, SlotKind::Parameter, parameter, counts)
            .find_map(|value| value.glide)
            .unwrap_or_else(default)
    }

    /// A parameter as everyone's sounds on an entity read it, without the states' offsets.
    pub fn glide(&self, entity: Option<u32>, parameter: Id) -> Glide {
        self.glide_where(entity, parameter, |slot| self.is_public(slot))
    }

    /// A switch as everyone's sounds on an entity read it.
    pub fn switch(&self, entity: Option<u32>, group: Id) -> Id {
        match self
            .scopes(entity, SlotKind::Switch, group, |slot| self.is_public(slot))
            .next()
            .map(|value| value.setting)
        {
            Some(Setting::Choice(value)) => value,
            _ => self.bank.switches.get(group).map_or_else(Id::default, |group| group.default),
        }
    }

    /// The state that a group is in for everyone.
    pub fn state_in(&self, group: Id) -> Option<Id> {
        let value = self.scopes(None, SlotKind::State, group, |slot| self.is_public(slot)).next();
        state_of(&self.bank, group, value.map_or(Setting::Unset, |value| value.setting))
    }

    /// Whether a value that a sound reads has changed since a time.
    pub fn has_changed(&self, entity: Option<u32>, reads: impl Fn(Id) -> bool, since: SessionTime) -> bool {
        let mut values =
            entity.map(Some).into_iter().chain([None]).flat_map(|scope| self.slots.range(slots_of(scope)));
        values.any(|(slot, value)| value.earlier.is_some_and(|earlier| earlier.1 > since) && reads(slot.id))
    }

    /// The value that a slot will have once its throttle and the lead have passed.
    pub fn newest(&self, slot: Slot) -> Setting {
        let Some(value) = self.slots.get(&slot) else { return Setting::Unset };
        let soon = value.pending.iter().rfind(|pending| Some(pending.0) == value.soon_until);
        value.wanted.map(|wanted| wanted.0).or(soon.map(|soon| soon.1)).unwrap_or(value.setting).plain()
    }

    fn underway(&self, slot: Slot, value: &Value, now: SessionTime) -> Option<Transition> {
        let (earlier, since) = value.earlier?;
        let (from, seconds) = match (slot.kind, value.glide) {
            (SlotKind::State, _) => (earlier, self.transition(slot, earlier, value.setting)),
            (_, glide) => (Setting::Number(glide?.from), glide?.seconds),
        };
        let elapsed = now.seconds_since(since).max(0.0) as f32;
        (elapsed < seconds).then_some(Transition { slot, from, elapsed, seconds })
    }

    /// The messages that give the values of an entity, or the global ones, as they stand.
    pub fn describe(&self, entity: Option<u32>, in_snapshot: bool, now: SessionTime) -> Vec<(Slot, Down)> {
        let mut messages = Vec::new();
        for (&slot, value) in self.slots.range(slots_of(entity)) {
            if !in_snapshot || rule_of(&self.bank, slot).is_none_or(|rule| rule.snapshot) {
                messages.push((slot, Down::Value(slot, value.setting, ValueKind::Current)));
                messages.extend(
                    self.underway(slot, value, now)
                        .map(|it| (slot, Down::Optional(Optional::Transition(it)))),
                );
            }
            let scheduled =
                |&(time, setting): &(_, _)| (slot, Down::Value(slot, setting, ValueKind::Scheduled(time)));
            messages.extend(value.pending.iter().map(scheduled));
        }
        messages
    }

    pub fn slots_on(&self, entity: u32) -> impl Iterator<Item = Slot> {
        self.slots.range(slots_of(Some(entity))).map(|(&slot, _)| slot)
    }

    /// The values that an entity has of its own and that everyone gets.
    pub fn public_on(&self, entity: u32) -> impl Iterator<Item = (Id, Setting, Option<Glide>)> {
        let public = self.slots.range(slots_of(Some(entity))).filter(|(slot, _)| self.is_public(**slot));
        public.map(|(slot, value)| (slot.id, value.setting, value.glide))
    }

    /// Whether an entity has a replicated value, or one is on its way.
    pub fn has_any_on(&self, entity: u32) -> bool {
        let is_set =
            |value: &Value| value.setting != Setting::Unset || value.throttled || !value.pending.is_empty();
        self.slots
            .range(slots_of(Some(entity)))
            .any(|(&slot, value)| is_set(value) && rule_of(&self.bank, slot).is_some())
    }

    /// What goes only to an owner is left out of a standby copy.
    pub fn records(&self, sink: Sink) {
        for (&slot, Value { setting, earlier, glide, pending, .. }) in &self.slots {
            if rule_of(&self.bank, slot).is_none_or(|rule| !rule.owner_only) {
                let (setting, earlier, glide, pending) = (*setting, *earlier, *glide, pending.clone());
                sink(
                    Subject::Value(slot),
                    Record::Value(ValueRecord { slot, setting, earlier, glide, pending }),
                );
            }
        }
    }

    pub fn restore(&mut self, ValueRecord { slot, setting, earlier, glide, pending }: ValueRecord) {
        let Some(setting) = within_bank(&self.bank, slot, setting) else { return };
        self.slots.insert(slot, Value { setting, earlier, glide, ..Value::default() });
        pending.into_iter().for_each(|(time, setting)| self.schedule(slot, setting, time));
        // Snapshots tell of them.
        self.updates.clear();
    }

    pub fn forget(&mut self, entity: u32) {
        self.slots.extract_if(slots_of(Some(entity)), |_, _| true).for_each(drop);
    }
}
