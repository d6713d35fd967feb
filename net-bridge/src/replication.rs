//! Replicated values between the bank, the wire and the engine's commands.

use std::fmt::Display;

use cuewire_model::bank::{Bank, Replication};
use cuewire_model::command::{Command, Scope};
use cuewire_model::mix::MixChange;
use cuewire_model::{EmitterId, Id};

use crate::wire::{Setting, Slot, SlotKind};

const NO_STATE: Id = Id(0);

/// How the value in a slot travels; `None` if it is local or unknown.
pub(crate) fn rule_of(bank: &Bank, slot: Slot) -> Option<Replication> {
    match slot.kind {
        SlotKind::Parameter => bank.parameters.get(slot.id)?.replication,
        SlotKind::Switch => bank.switches.get(slot.id)?.replication,
        SlotKind::State => bank.states.get(slot.id)?.replication,
    }
}

/// The setting brought within the bank's range, or `None` if the bank has no such choice.
pub(crate) fn within_bank(bank: &Bank, slot: Slot, setting: Setting) -> Option<Setting> {
    let known = match (slot.kind, setting) {
        (_, Setting::Unset) | (SlotKind::State, Setting::Choice(NO_STATE)) => true,
        (SlotKind::Parameter, Setting::Number(value)) => {
            return Some(Setting::Number(bank.parameters.get(slot.id)?.clamp(value)));
        }
        (SlotKind::Parameter, Setting::Glide(value, seconds)) => {
            return Some(Setting::Glide(bank.parameters.get(slot.id)?.clamp(value), seconds));
        }
        (SlotKind::Switch, Setting::Choice(id)) => {
            bank.switches.get(slot.id)?.values.iter().any(|value| value.0 == id)
        }
        (SlotKind::State, Setting::Choice(id)) => {
            bank.states.get(slot.id)?.states.iter().any(|state| state.id == id)
        }
        _ => false,
    };
    known.then_some(setting)
}

/// The replicated value that a command sets, if it sets one.
pub fn replicated_by(bank: &Bank, command: &Command) -> Option<(Slot, Setting)> {
    let (scope, kind, id, setting) = match *command {
        Command::SetParameter { scope, parameter, value, glide } => (
            scope,
            SlotKind::Parameter,
            parameter,
            glide.map_or(Setting::Number(value), |it| Setting::Glide(value, it)),
        ),
        Command::SetSwitch { scope, group, value, .. } => {
            (scope, SlotKind::Switch, group, Setting::Choice(value))
        }
        Command::Unset(scope, id) if bank.parameters.get(id).is_some() => {
            (scope, SlotKind::Parameter, id, Setting::Unset)
        }
        Command::Unset(scope, id) => (scope, SlotKind::Switch, id, Setting::Unset),
        Command::Mix(MixChange::State { group, state, .. }) => {
            (Scope::Global, SlotKind::State, group, Setting::Choice(state.unwrap_or(NO_STATE)))
        }
        _ => return None,
    };
    let entity = match scope {
        Scope::Global => None,
        Scope::Emitter(emitter) => Some(emitter.network_id()?),
        Scope::Play(_) => return None,
    };
    let slot = Slot { entity, kind, id };
    rule_of(bank, slot).map(|_| (slot, setting))
}

/// Where a slot's value is kept on the audio thread.
pub fn scope_of(slot: Slot) -> Scope {
    slot.entity.map_or(Scope::Global, |entity| Scope::Emitter(EmitterId::entity(entity)))
}

/// The state that a setting stands for.
pub(crate) fn state_of(bank: &Bank, group: Id, setting: Setting) -> Option<Id> {
    match setting {
        Setting::Choice(state) => (state != NO_STATE).then_some(state),
        _ => bank.states.get(group)?.default,
    }
}

/// The command that sets a value. A `glide` of 0 also spares switches and states their transitions.
pub(crate) fn command_for(bank: &Bank, slot: Slot, setting: Setting, glide: Option<f32>) -> Command {
    let (scope, at_once) = (scope_of(slot), glide == Some(0.0));
    match (slot.kind, setting) {
        (SlotKind::State, _) => Command::Mix(MixChange::State {
            group: slot.id,
            state: state_of(bank, slot.id, setting),
            at_once,
        }),
        (_, Setting::Number(value)) => Command::SetParameter { scope, parameter: slot.id, value, glide },
        (_, Setting::Glide(value, seconds)) => {
            Command::SetParameter { scope, parameter: slot.id, value, glide: Some(seconds) }
        }
        (_, Setting::Choice(value)) => Command::SetSwitch { scope, group: slot.id, value, at_once },
        (_, Setting::Unset) => Command::Unset(scope, slot.id),
    }
}

/// The slots of one entity, or the global ones, for a range query.
pub(crate) fn slots_of(entity: Option<u32>) -> std::ops::RangeInclusive<Slot> {
    Slot { entity, kind: SlotKind::Parameter, id: Id(0) }..=Slot {
        entity,
        kind: SlotKind::State,
        id: Id(u32::MAX),
    }
}

/// The warning for a value that was set without the right.
pub(crate) fn refusal_of(bank: &Bank, slot: Slot, setter: impl Display) -> Option<String> {
    let name = match slot.kind {
        SlotKind::Parameter => &bank.parameters.get(slot.id)?.name,
        SlotKind::Switch => &bank.switches.get(slot.id)?.name,
        SlotKind::State => &bank.states.get(slot.id)?.name,
    };
    let or_owner = if rule_of(bank, slot)?.owner_sets { ", or on an entity its owner," } else { "" };
    Some(format!("{setter} set `{name}` in vain, since only the server{or_owner} may set it"))
}
