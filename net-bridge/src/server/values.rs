//! Replicated parameters, switches and states.

use cuewire_dsp::SessionTime;
use cuewire_model::session::PeerId;

use super::{Server, Timer};
use crate::replication::{rule_of, slots_of, within_bank};
use crate::wire::{Down, Moment, Setting, Slot, Timing, ValueKind};

/// The most scheduled changes that wait in one slot.
const MAX_PENDING: usize = 16;

#[derive(Debug)]
pub(super) struct Value {
    setting: Setting,
    /// In order of time.
    pending: Vec<(SessionTime, Setting)>,
    /// The throttle is closed, and a timer will open it.
    throttled: bool,
    /// Peers have yet to be told.
    changed: bool,
    /// The peer that set it, which knows.
    setter: Option<PeerId>,
}

impl Server {
    pub(super) fn may_set(&self, peer: PeerId, slot: Slot) -> bool {
        let owns = slot.entity.is_some_and(|entity| self.commands(peer, entity));
        rule_of(&self.bank, slot).is_some_and(|rule| peer == PeerId::SERVER || rule.owner_sets && owns)
    }

    pub(super) fn set(&mut self, peer: PeerId, slot: Slot, setting: Setting, timing: Timing) {
        let immediate = matches!(timing, Timing::Now(_));
        match within_bank(&self.bank, slot, setting).filter(|_| self.may_set(peer, slot)) {
            Some(setting) => {
                let moment = self.resolve(peer, timing).unwrap_or(Moment::past(self.now));
                self.store(slot, setting, moment, immediate.then_some(peer));
            }
            None => self.journal.counts.changes_refused += 1,
        }
        if immediate {
            let visible =
                self.values.get(&slot).filter(|_| peer == PeerId::SERVER || self.may_see(peer, slot));
            let setting = visible.map_or(Setting::Unset, |value| value.setting);
            self.seats.send(peer, &Down::Value(slot, setting, ValueKind::Answer));
        }
    }

    pub(super) fn store(&mut self, slot: Slot, setting: Setting, moment: Moment, setter: Option<PeerId>) {
        let Some(setting) = within_bank(&self.bank, slot, setting) else { return };
        if let Some(id) = slot.entity {
            match self.entity(id).map(|entity| entity.open) {
                None => return,
                Some(None) => self.review_sight(id),
                Some(Some(_)) => {}
            }
        }
        let unset = || Value {
            setting: Setting::Unset,
            pending: Vec::new(),
            throttled: false,
            changed: false,
            setter,
        };
        let value = self.values.entry(slot).or_insert_with(unset);
        if !moment.scheduled || moment.time <= self.now {
            (value.setting, value.setter, value.changed) = (setting, setter, true);
            if !value.throttled {
                self.release(slot);
            }
        } else if value.pending.len() < MAX_PENDING {
            let place = value.pending.partition_point(|pending| pending.0 <= moment.time);
            value.pending.insert(place, (moment.time, setting));
            self.set_timer(moment.time, Timer::Settle(slot));
            self.broadcast(slot, None, &Down::Value(slot, setting, ValueKind::Scheduled(moment.time)));
        } else {
            self.journal.counts.changes_refused += 1;
        }
    }

    /// Tells peers of the newest value, if there is one, and closes the throttle behind it.
    pub(super) fn release(&mut self, slot: Slot) {
        let (Some(value), Some(rule)) = (self.values.get_mut(&slot), rule_of(&self.bank, slot)) else {
            return;
        };
        value.throttled = std::mem::take(&mut value.changed);
        if value.throttled {
            let (setter, message) = (value.setter, Down::Value(slot, value.setting, ValueKind::Changed));
            self.broadcast(slot, setter, &message);
            self.set_timer(self.now.plus_seconds(1.0 / f64::from(rule.rate_hz)), Timer::Release(slot));
        }
    }

    /// Takes a scheduled value as the present one. It is sent once more, since an immediate change made just before
    /// it may have reached a peer just after.
    pub(super) fn settle(&mut self, slot: Slot) {
        let Some(value) = self.values.get_mut(&slot) else { return };
        if value.pending.first().is_some_and(|first| first.0 <= self.now) {
            let (_, setting) = value.pending.remove(0);
            (value.setting, value.setter, value.changed) = (setting, None, true);
            if !std::mem::replace(&mut value.throttled, true) {
                self.set_timer(self.now.plus_seconds(0.05), Timer::Release(slot));
            }
        }
    }

    fn may_see(&self, peer: PeerId, slot: Slot) -> bool {
        let Some(rule) = rule_of(&self.bank, slot) else { return false };
        match slot.entity.map(|entity| self.entities.get(&entity)) {
            None => !rule.owner_only || peer == PeerId::SERVER,
            Some(None) => false,
            Some(Some(entity)) if rule.owner_only => entity.owner.unwrap_or(PeerId::SERVER) == peer,
            Some(Some(entity)) => entity.viewers.has(peer),
        }
    }

    fn broadcast(&mut self, slot: Slot, except: Option<PeerId>, message: &Down) {
        let entity = slot.entity.and_then(|entity| self.entities.get(&entity));
        let mut peers = entity.map_or(&self.seats.present, |entity| &entity.viewers).to_vec();
        peers.retain(|&peer| Some(peer) != except && self.may_see(peer, slot));
        self.seats.send_to(&peers, message);
    }

    /// Sends a peer the values of an entity, or the global ones, as they stand.
    pub(super) fn send_values(&mut self, peer: PeerId, entity: Option<u32>, in_snapshot: bool) {
        for (&slot, value) in self.values.range(slots_of(entity)) {
            let left_out = in_snapshot && rule_of(&self.bank, slot).is_some_and(|rule| !rule.snapshot);
            if !self.may_see(peer, slot) {
                continue;
            }
            if !left_out {
                self.seats.send(peer, &Down::Value(slot, value.setting, ValueKind::Standing));
            }
            for &(time, setting) in &value.pending {
                self.seats.send(peer, &Down::Value(slot, setting, ValueKind::Scheduled(time)));
            }
        }
    }

    /// Takes from an entity's earlier owner the values that only an owner gets.
    pub(super) fn withdraw_private_values(&mut self, peer: PeerId, entity: u32) {
        for (&slot, _) in self.values.range(slots_of(Some(entity))) {
            if peer != PeerId::SERVER && rule_of(&self.bank, slot).is_some_and(|rule| rule.owner_only) {
                self.seats.send(peer, &Down::Value(slot, Setting::Unset, ValueKind::Changed));
            }
        }
    }

    pub(super) fn drop_values(&mut self, entity: u32) {
        self.values.extract_if(slots_of(Some(entity)), |_, _| true).for_each(drop);
    }
}
