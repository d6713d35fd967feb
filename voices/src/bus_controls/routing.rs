//! The shape of the tree: which bus has which slot, and what feeds what.

use cuewire_dsp::Frame;
use cuewire_model::Id;
use cuewire_model::bank::{Bank, Bus, Target};

use super::glide::Glide;
use super::submix::{self, BusSend, Submix};
use super::{BusControls, MASTER};

/// The buses that `bus` sends to, some perhaps twice.
pub fn send_targets(bus: &Bus) -> impl Iterator<Item = Id> {
    let by_curve = bus.curves.iter().filter_map(|curve| match curve.target {
        Target::Send(to) => Some(to),
        _ => None,
    });
    bus.sends.iter().map(|send| send.0).chain(by_curve)
}

impl BusControls {
    /// Takes on a bank, before the next cell. A bus keeps its slot and what the game has set on it. One that
    /// has vanished goes on feeding its old parent until its slot is needed. Does not allocate.
    pub fn adopt(&mut self, bank: &Bank) {
        let frame = self.next_cell;
        for submix in self.submixes.iter_mut() {
            submix.index = bank.buses.index_of(submix.id).map(|index| index as u16);
        }
        for (index, bus) in bank.buses.iter().enumerate() {
            self.adopt_bus(index as u16, bus, frame);
        }
        self.put_in_order(bank);
        self.adopt_sends(bank);
        self.states.adopt(&self.submixes, bank, frame);
        self.steer_solos(frame);
        self.speeds_settle = self.speeds_settle.map(|settled| settled.max(frame));
        self.rank(frame);
    }

    fn adopt_bus(&mut self, index: u16, bus: &Bus, frame: Frame) {
        let known = self.slot_of(bus.id);
        let Some(slot) = known.or_else(|| self.claim_slot(bus.id)) else { return };
        let parent = bus.parent.map(|parent| self.slot_of(parent).unwrap_or(MASTER));
        let submix = &mut self.submixes[usize::from(slot)];
        (submix.index, submix.parent, submix.voice_budget) = (Some(index), parent, bus.voices);
        let volume = submix.set_volume.unwrap_or(bus.volume).gain();
        let unmuted = f32::from(!submix.set_mute.unwrap_or(bus.mute));
        if known.is_some() {
            self.timing.steer(&mut submix.fader, frame, volume, 0.0);
            self.timing.steer(&mut submix.unmuted, frame, unmuted, 0.0);
        } else {
            (submix.fader, submix.unmuted) = (Glide::level(volume), Glide::level(unmuted));
        }
    }

    /// An unused slot, or else that of a vanished bus, a silent one if possible.
    fn claim_slot(&mut self, id: Id) -> Option<u16> {
        if let Some(slot) = self.submixes.push(Submix::new(id)) {
            self.order.push(slot as u16);
            return Some(slot as u16);
        }
        let vanished = self.submixes.iter().enumerate().skip(1).filter(|(_, submix)| submix.index.is_none());
        let slot = vanished.min_by_key(|(_, submix)| submix.active)?.0 as u16;
        self.evicted += u64::from(self.submixes[usize::from(slot)].active);
        self.submixes[usize::from(slot)] = Submix::new(id);
        for orphan in self.submixes.iter_mut().filter(|submix| submix.parent == Some(slot)) {
            orphan.parent = Some(MASTER);
        }
        self.ducks.forget_slot(slot);
        self.states.forget_slot(slot);
        self.sends.retain(|send| send.from != slot && send.to != slot);
        Some(slot)
    }

    /// The bank's buses in its order, then the vanished ones in the order that they had.
    fn put_in_order(&mut self, bank: &Bank) {
        let mut placed = 0;
        for bus in bank.buses.iter() {
            let slot = self.slot_of(bus.id);
            if let Some(offset) = self.order[placed..].iter().position(|&other| Some(other) == slot) {
                self.order[placed..=placed + offset].rotate_right(1);
                placed += 1;
            }
        }
    }

    /// New sends start shut; the next cell steers each to its level.
    fn adopt_sends(&mut self, bank: &Bank) {
        let submixes = &self.submixes;
        self.sends.retain(|send| {
            let [from, to] = [send.from, send.to].map(|slot| submixes[usize::from(slot)].id);
            bank.buses.get(from).is_some_and(|bus| send_targets(bus).any(|target| target == to))
        });
        for bus in bank.buses.iter() {
            for target in send_targets(bus) {
                let (Some(from), Some(to)) = (self.slot_of(bus.id), self.slot_of(target)) else { continue };
                let new = || BusSend { from, to, level: Glide::level(0.0) };
                self.sends.find_or_push(|send| (send.from, send.to) == (from, to), new);
            }
        }
        self.levels_stale = true;
    }

    /// The slot of a bus that this or an earlier bank had.
    pub fn slot_of(&self, bus: Id) -> Option<u16> {
        submix::slot_of(&self.submixes, bus)
    }

    /// The bus in a slot.
    pub fn id_of(&self, slot: u16) -> Option<Id> {
        Some(self.submix(slot)?.id)
    }

    /// A slot's place among the bank's buses, unless it has vanished.
    pub fn bank_index(&self, slot: u16) -> Option<usize> {
        self.submix(slot)?.index.map(usize::from)
    }

    /// The slots in use, each after all that it feeds.
    pub fn order(&self) -> &[u16] {
        &self.order
    }

    /// The slot that a slot feeds; none for the master.
    pub fn parent(&self, slot: u16) -> Option<u16> {
        self.submix(slot)?.parent
    }

    /// Whether `slot` is `ancestor` or lies under it.
    pub fn is_under(&self, slot: u16, ancestor: u16) -> bool {
        self.ancestry(slot).any(|step| step == ancestor)
    }

    /// How many clips may be audible on a slot and under it.
    pub fn voice_budget(&self, slot: u16) -> Option<u32> {
        self.submix(slot)?.voice_budget
    }

    /// A slot, its parent, and so on to the master.
    pub fn ancestry(&self, slot: u16) -> impl Iterator<Item = u16> {
        std::iter::successors(Some(slot), |&slot| self.parent(slot)).take(self.submixes.len())
    }

    /// The slots from `from` upwards whose faders a send to `to` would otherwise get around.
    pub(super) fn bypassed(&self, from: u16, to: u16) -> impl Iterator<Item = u16> {
        self.ancestry(from).take_while(move |&slot| !self.is_under(to, slot))
    }

    pub(super) fn submix(&self, slot: u16) -> Option<&Submix> {
        self.submixes.get(usize::from(slot))
    }
}
