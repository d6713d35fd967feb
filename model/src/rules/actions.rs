//! What an event's actions do to anything but their own play.

use super::{Identity, Selection};
use crate::bank::{ActionKind, Bank, Envelope, Selector, Selects};
use crate::command::Scope;
use crate::{Id, Owner};

/// What an action comes to, for the play that takes it. Stops and pauses reach only plays that had begun when
/// the action was due.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "each field is that of the action of the same name")]
pub enum Outcome {
    /// Posts an event.
    Post { event: Id },
    /// Stops plays.
    Stop { plays: Selection, fade: f32, equal_power: bool },
    /// Pauses or resumes plays.
    Pause { plays: Selection, paused: bool },
    /// Pauses or resumes a bus, and with it later posts.
    PauseBus { bus: Id, paused: bool },
    /// Sets a parameter.
    SetParameter { scope: Scope, parameter: Id, value: f32 },
    /// Sets a switch.
    SetSwitch { scope: Scope, group: Id, value: Id },
    /// Enters a state.
    SetState { group: Id, state: Id },
    /// Lowers a bus for a while.
    Duck { bus: Id, depth: cuewire_dsp::Decibels, envelope: Envelope },
}

impl Outcome {
    /// None for an action that starts a sound.
    pub fn of(action: &ActionKind, actor: Identity) -> Option<Self> {
        let scope =
            |on_emitter: bool| actor.emitter.filter(|_| on_emitter).map_or(Scope::Global, Scope::Emitter);
        let pause = |selector: Selector, paused| match (selector.at, actor.owner) {
            (Selects::Bus(bus), Owner::Local | Owner::Server) if !selector.this_emitter => {
                Self::PauseBus { bus, paused }
            }
            _ => Self::Pause { plays: Selection::of_action(selector, actor), paused },
        };
        Some(match *action {
            ActionKind::Play { .. } => return None,
            ActionKind::Post(event) => Self::Post { event },
            ActionKind::Stop { aim, fade, equal_power } => {
                Self::Stop { plays: Selection::of_action(aim, actor), fade, equal_power }
            }
            ActionKind::Pause(selector) => pause(selector, true),
            ActionKind::Resume(selector) => pause(selector, false),
            ActionKind::SetParameter { parameter, value, on_emitter } => {
                Self::SetParameter { scope: scope(on_emitter), parameter, value }
            }
            ActionKind::SetSwitch { group, value, on_emitter } => {
                Self::SetSwitch { scope: scope(on_emitter), group, value }
            }
            ActionKind::SetState { group, state } => Self::SetState { group, state },
            ActionKind::Duck { bus, depth, envelope } => Self::Duck { bus, depth, envelope },
        })
    }

    /// Whether it sets a replicated value, or posts what a server keeps. For a networked play the server does that,
    /// and sends it as it sends any.
    pub fn is_replicated(&self, bank: &Bank) -> bool {
        let replication = match *self {
            Self::Post { event } => {
                return bank.events.get(event).is_some_and(|event| event.is_posted_centrally());
            }
            Self::SetParameter { parameter, .. } => {
                bank.parameters.get(parameter).and_then(|it| it.replication)
            }
            Self::SetSwitch { group, .. } => bank.switches.get(group).and_then(|it| it.replication),
            Self::SetState { group, .. } => bank.states.get(group).and_then(|it| it.replication),
            _ => None,
        };
        replication.is_some()
    }
}
