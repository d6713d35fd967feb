//! Replicated values: applied here at once, sent through a throttle, and corrected by the server's answer. One that
//! must change at one moment for everyone is left to the server instead.

use std::collections::BTreeMap;

use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::command::{Command, Timed, When};
use cuewire_model::mix::MixChange;

use super::context::Context;
use crate::exchange::Applied;
use crate::replication::{command_for, refusal_of, rule_of, scope_of, slots_of, state_of, within_bank};
use crate::wire::{Moment, Setting, Slot, SlotKind, Timing, Transition, Up, ValueKind};

/// The least seconds over which a parameter moves to the server's value when it is corrected.
const CORRECTION: f32 = 0.1;
/// The game's command and the bridge's reach the audio thread by two queues, so within this many seconds of each
/// other their order is unknown.
const RACE: f64 = 0.05;
/// A value from before the session is taken to be this many seconds old, so that any glide to it is over.
const LONG_AGO: f64 = 3600.0;
const MAX_VALUES: usize = 1 << 20;

#[derive(Debug, Default)]
struct Value {
    /// What the audio thread has, if that is known.
    setting: Option<Setting>,
    /// The game here set it last.
    mine: bool,
    /// It did so before the session began.
    is_old: bool,
    /// The server has yet to be sent `setting`.
    unsent: bool,
    /// Sets that the server has yet to answer. Until it has, what it says is out of date.
    unanswered: u32,
    /// What the game has set, and the server has yet to give a moment.
    deferred: Option<Setting>,
    sent: Option<HostTime>,
    applied: Option<HostTime>,
    /// It is from before the present connection, and no snapshot has mentioned it.
    stale: bool,
    /// It is from before the present connection, so the audio thread may have had another since.
    unsure: bool,
}

#[derive(Debug, Default)]
pub(super) struct Values {
    slots: BTreeMap<Slot, Value>,
    unsent: Vec<Slot>,
    /// The last that the game set without the right, and that the server put back.
    refused: Option<Slot>,
}

fn could_set(cx: &Context, slot: Slot) -> bool {
    rule_of(&cx.bank, slot).is_some_and(|rule| cx.is_host() || slot.entity.is_some() && rule.owner_sets)
}

impl Values {
    pub fn set(
        &mut self,
        cx: &mut Context,
        slot: Slot,
        setting: Setting,
        applied: Applied,
        when: When,
        timing: Timing,
    ) {
        match (applied, timing) {
            (Applied::No, Timing::Now(_)) if cx.connected && could_set(cx, slot) => {
                return self.defer(cx, slot, setting);
            }
            (Applied::No, Timing::At(_) | Timing::Line(..)) if cx.connected => {
                return cx.say(Up::Set(slot, setting, timing));
            }
            (Applied::No, _) => {
                cx.commands.push(Timed { when, command: command_for(&cx.bank, slot, setting, None) })
            }
            (Applied::Yes | Applied::BeforeSession, _) => {}
        }
        let value = self.slots.entry(slot).or_default();
        let raced = value.applied.take().is_some_and(|applied| cx.now.host.seconds_since(applied) < RACE);
        let unchanged = value.mine && value.setting == Some(setting);
        if value.setting != Some(setting) {
            cx.note_own_switch(scope_of(slot), slot.id);
        }
        (value.setting, value.mine, value.deferred) = (Some(setting), true, None);
        value.is_old = applied == Applied::BeforeSession;
        if !unchanged && !std::mem::replace(&mut value.unsent, true) && !self.send(cx, slot, false) {
            self.unsent.push(slot);
        }
        if raced {
            cx.command(command_for(&cx.bank, slot, setting, None));
        }
    }

    fn defer(&mut self, cx: &mut Context, slot: Slot, setting: Setting) {
        self.send(cx, slot, true);
        let value = self.slots.entry(slot).or_default();
        value.mine = false;
        if value.deferred.replace(setting) != Some(setting) {
            cx.say(Up::Set(slot, setting, Timing::SOON));
        }
    }

    /// Sends what the throttles let out, or with `all` everything.
    pub fn flush(&mut self, cx: &mut Context, all: bool) {
        let mut slots = std::mem::take(&mut self.unsent);
        slots.retain(|&slot| !self.send(cx, slot, all));
        self.unsent = slots;
    }

    /// Says whether the slot has nothing more to send.
    fn send(&mut self, cx: &mut Context, slot: Slot, unthrottled: bool) -> bool {
        // The server throttles its own game's values as it sends them on.
        let rule = rule_of(&cx.bank, slot).filter(|_| !cx.is_host() && !unthrottled);
        let Some(value) = self.slots.get_mut(&slot).filter(|value| value.unsent) else { return true };
        let since = value.sent.map(|sent| cx.now.host.seconds_since(sent));
        if !cx.connected || since.zip(rule).is_some_and(|(since, rule)| since < 1.0 / f64::from(rule.rate_hz))
        {
            return false;
        }
        (value.unsent, value.stale, value.sent) = (false, false, Some(cx.now.host));
        if let Some(setting) = value.setting {
            value.unanswered += 1;
            let time = cx.now.session.plus_seconds(if value.is_old { -LONG_AGO } else { 0.0 });
            cx.say(Up::Set(slot, setting, Timing::Now(time)));
        }
        true
    }

    /// `owns` says whether the slot is on an entity of this machine's.
    pub fn take(&mut self, cx: &mut Context, slot: Slot, setting: Setting, kind: ValueKind, owns: bool) {
        let Some(setting) = within_bank(&cx.bank, slot, setting).filter(|_| self.slots.len() < MAX_VALUES)
        else {
            return;
        };
        let value = match kind {
            // The entity has been despawned since.
            ValueKind::Answer if !self.slots.contains_key(&slot) => return,
            _ => self.slots.entry(slot).or_default(),
        };
        value.stale = false;
        let glide = match kind {
            ValueKind::Scheduled(time) => {
                (value.mine, value.deferred) =
                    (false, value.deferred.filter(|&deferred| deferred != setting));
                // A post of the same moment starts with it, whichever came first, as in the server's history.
                return cx.command_at(
                    Moment { time: SessionTime(time.0 - 1), scheduled: true },
                    command_for(&cx.bank, slot, setting, None),
                );
            }
            // An action has set it here already, and the game is free to have changed it since.
            ValueKind::Current if value.setting == Some(setting) && rule_of(&cx.bank, slot).is_none() => {
                return;
            }
            // Made at once, it would cut short what a change has set going in the sounds that play on.
            ValueKind::Current if cx.carries_on && cx.scenes.is_joining() && value.setting.is_some() => None,
            ValueKind::Current => Some(0.0),
            ValueKind::Answer | ValueKind::Changed => {
                let smoothing = cx.bank.parameters.get(slot.id).map_or(0.0, |it| it.rise.min(it.fall));
                (value.mine && smoothing < CORRECTION).then_some(CORRECTION)
            }
        };
        value.deferred = value.deferred.filter(|_| kind == ValueKind::Answer);
        value.unanswered = value.unanswered.saturating_sub(u32::from(kind == ValueKind::Answer));
        let agreed =
            kind == ValueKind::Answer && value.setting.map(Setting::plain) == Some(setting) && !value.unsure;
        if value.unanswered == 0 && !value.unsent && !agreed {
            let may_set = could_set(cx, slot) && (owns || cx.is_host());
            if kind == ValueKind::Answer && !value.unsure && !may_set {
                self.refused = Some(slot);
            }
            (value.setting, value.applied) = (Some(setting), Some(cx.now.host));
            (value.mine, value.unsure) = (false, false);
            cx.command(command_for(&cx.bank, slot, setting, glide));
        }
    }

    pub fn refusal(&self, cx: &Context) -> Option<String> {
        refusal_of(&cx.bank, self.refused?, "this machine")
    }

    /// Puts the value that has just been taken back to where it has got to, and sets it on its way.
    pub fn take_transition(
        &mut self,
        cx: &mut Context,
        Transition { slot, from, elapsed, seconds }: Transition,
    ) {
        let Some(to) =
            self.slots.get(&slot).filter(|value| !value.mine && elapsed < seconds).and_then(|it| it.setting)
        else {
            return;
        };
        match (slot.kind, within_bank(&cx.bank, slot, from), to) {
            (SlotKind::State, Some(from), _) => {
                let [from, to] = [from, to].map(|setting| state_of(&cx.bank, slot.id, setting));
                cx.command(Command::Mix(MixChange::Transition { group: slot.id, from, to, elapsed }));
            }
            (_, Some(Setting::Number(from)), Setting::Number(target)) => {
                let present =
                    f64::from(from) + (f64::from(target) - f64::from(from)) * f64::from(elapsed / seconds);
                cx.command(command_for(&cx.bank, slot, Setting::Number(present as f32), Some(0.0)));
                cx.command(command_for(&cx.bank, slot, to, Some(seconds - elapsed)));
            }
            _ => {}
        }
    }

    /// Drops what is known of an entity's values. With `undo`, those that the network set are unset.
    pub fn forget(&mut self, cx: &mut Context, entity: u32, undo: bool) {
        for (slot, _) in self.slots.extract_if(slots_of(Some(entity)), |_, value| !undo || !value.mine) {
            if undo {
                cx.command(command_for(&cx.bank, slot, Setting::Unset, None));
            }
        }
    }

    /// Applies what was waiting for a server that has gone.
    pub fn disconnect(&mut self, cx: &mut Context) {
        let deferred =
            self.slots.iter_mut().filter_map(|(&slot, value)| Some((slot, value.deferred.take()?)));
        for (slot, setting) in deferred.collect::<Vec<_>>() {
            self.set(cx, slot, setting, Applied::No, When::Now, Timing::Now(cx.now.session));
        }
    }

    /// Sends again what the last connection may have lost, and marks the rest for the snapshot to settle.
    pub fn announce(&mut self, cx: &Context) {
        self.unsent.clear();
        for (&slot, value) in &mut self.slots {
            value.unsent = could_set(cx, slot) && (value.unanswered > 0 || value.unsent);
            (value.unanswered, value.stale, value.unsure) = (0, true, true);
            self.unsent.extend(value.unsent.then_some(slot));
        }
    }

    /// Deals with the values that a snapshot did not mention: the server has none.
    pub fn settle_stale(&mut self, cx: &mut Context) {
        self.slots.retain(|&slot, value| {
            if !std::mem::take(&mut value.stale) {
                return true;
            }
            if value.mine && could_set(cx, slot) {
                value.unsent = true;
                self.unsent.push(slot);
            } else if rule_of(&cx.bank, slot)
                .is_some_and(|rule| rule.snapshot && !(rule.owner_only && cx.carries_on))
            {
                cx.command(command_for(&cx.bank, slot, Setting::Unset, Some(0.0)));
                return false;
            }
            true
        });
    }
}
