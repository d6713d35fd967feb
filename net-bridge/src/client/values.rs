//! Replicated values: applied here at once, sent through a throttle, and corrected by the server's answer.

use cuewire_dsp::HostTime;
use cuewire_model::command::{Timed, When};

use super::Client;
use crate::replication::{command_for, rule_of, slots_of, within_bank};
use crate::wire::{Moment, Setting, Slot, Timing, Up, ValueKind};

/// The least seconds over which a parameter moves to the server's value when it is corrected.
const CORRECTION: f32 = 0.1;
/// The game's command and the bridge's reach the audio thread by two queues, so within this many seconds of each
/// other their order is unknown.
const RACE: f64 = 0.05;
const MAX_VALUES: usize = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Value {
    /// What the audio thread has, if that is known.
    setting: Option<Setting>,
    /// The game here set it last.
    mine: bool,
    /// The server has yet to be sent `setting`.
    unsent: bool,
    /// Sets that the server has yet to answer. Until it has, what it says is out of date.
    unanswered: u32,
    sent: Option<HostTime>,
    applied: Option<HostTime>,
    /// It is from before the present connection, and no snapshot has mentioned it.
    stale: bool,
    /// It is from before the present connection, so the audio thread may have had another since.
    unsure: bool,
}

impl Client {
    pub(super) fn set(&mut self, slot: Slot, setting: Setting, when: When, timing: Timing) {
        if !matches!(timing, Timing::Now(_)) {
            if self.connected {
                return self.say(Up::Set(slot, setting, timing));
            }
            self.commands.push(Timed { when, command: command_for(&self.bank, slot, setting, None) });
        }
        let now = self.now.host;
        let value = self.values.entry(slot).or_default();
        let raced = value.applied.take().is_some_and(|applied| now.seconds_since(applied) < RACE);
        let unchanged = value.mine && value.setting == Some(setting);
        (value.setting, value.mine) = (Some(setting), true);
        if !unchanged && !std::mem::replace(&mut value.unsent, true) && !self.send_value(slot) {
            self.unsent_values.push(slot);
        }
        if raced {
            self.command(command_for(&self.bank, slot, setting, None));
        }
    }

    pub(super) fn send_values(&mut self) {
        let mut slots = std::mem::take(&mut self.unsent_values);
        slots.retain(|&slot| !self.send_value(slot));
        self.unsent_values = slots;
    }

    /// Says whether the slot has nothing more to send.
    fn send_value(&mut self, slot: Slot) -> bool {
        // The server throttles its own game's values as it sends them on.
        let rate_hz =
            rule_of(&self.bank, slot).filter(|_| !self.is_host()).map(|rule| f64::from(rule.rate_hz));
        let Some(value) = self.values.get_mut(&slot).filter(|value| value.unsent) else { return true };
        let since = value.sent.map(|sent| self.now.host.seconds_since(sent));
        if !self.connected || since.zip(rate_hz).is_some_and(|(since, rate_hz)| since < 1.0 / rate_hz) {
            return false;
        }
        (value.unsent, value.stale, value.sent) = (false, false, Some(self.now.host));
        if let Some(setting) = value.setting {
            value.unanswered += 1;
            self.say(Up::Set(slot, setting, Timing::Now(self.now.session)));
        }
        true
    }

    pub(super) fn take_value(&mut self, slot: Slot, setting: Setting, kind: ValueKind) {
        let Some(setting) = within_bank(&self.bank, slot, setting).filter(|_| self.values.len() < MAX_VALUES)
        else {
            return;
        };
        if let Some(entity) = slot.entity.filter(|_| kind != ValueKind::Answer) {
            self.note_mention(entity);
        }
        let value = match kind {
            // The entity has been despawned since.
            ValueKind::Answer if !self.values.contains_key(&slot) => return,
            _ => self.values.entry(slot).or_default(),
        };
        value.stale = false;
        let glide = match kind {
            ValueKind::Scheduled(time) => {
                value.mine = false;
                let command = command_for(&self.bank, slot, setting, None);
                return self.command_at(Moment { time, scheduled: true }, command);
            }
            ValueKind::Standing => Some(0.0),
            ValueKind::Answer | ValueKind::Changed => {
                let own_smoothing = self
                    .bank
                    .parameters
                    .get(slot.id)
                    .map_or(0.0, |parameter| parameter.rise.min(parameter.fall));
                (value.mine && own_smoothing < CORRECTION).then_some(CORRECTION)
            }
        };
        value.unanswered = value.unanswered.saturating_sub(u32::from(kind == ValueKind::Answer));
        let agreed = kind == ValueKind::Answer && value.setting == Some(setting) && !value.unsure;
        if value.unanswered == 0 && !value.unsent && !agreed {
            (value.setting, value.applied) = (Some(setting), Some(self.now.host));
            (value.mine, value.unsure) = (false, false);
            self.command(command_for(&self.bank, slot, setting, glide));
        }
    }

    /// Drops what is known of an entity's values. With `undo`, those that the network set are unset.
    pub(super) fn forget_values(&mut self, entity: u32, undo: bool) {
        let dropped: Vec<_> =
            self.values.extract_if(slots_of(Some(entity)), |_, value| !undo || !value.mine).collect();
        for (slot, _) in dropped.into_iter().filter(|_| undo) {
            self.command(command_for(&self.bank, slot, Setting::Unset, None));
        }
    }

    fn could_set(&self, slot: Slot) -> bool {
        self.is_host()
            || slot.entity.is_some() && rule_of(&self.bank, slot).is_some_and(|rule| rule.owner_sets)
    }

    /// Sends again what the last connection may have lost, and marks the rest for the snapshot to settle.
    pub(super) fn announce_values(&mut self) {
        self.unsent_values.clear();
        for slot in self.values.keys().copied().collect::<Vec<_>>() {
            let could_set = self.could_set(slot);
            let Some(value) = self.values.get_mut(&slot) else { continue };
            value.unsent = could_set && (std::mem::take(&mut value.unanswered) > 0 || value.unsent);
            (value.unanswered, value.stale, value.unsure) = (0, true, true);
            self.unsent_values.extend(value.unsent.then_some(slot));
        }
    }

    /// Deals with the values that a snapshot did not mention: the server has none.
    pub(super) fn settle_stale_values(&mut self) {
        let stale: Vec<_> =
            self.values.iter().filter(|(_, value)| value.stale).map(|(&slot, _)| slot).collect();
        for slot in stale {
            let could_set = self.could_set(slot);
            let Some(value) = self.values.get_mut(&slot) else { continue };
            value.stale = false;
            if value.mine && could_set {
                value.unsent = true;
                self.unsent_values.push(slot);
            } else if rule_of(&self.bank, slot).is_some_and(|rule| rule.snapshot) {
                self.values.remove(&slot);
                self.command(command_for(&self.bank, slot, Setting::Unset, Some(0.0)));
            }
        }
    }
}
