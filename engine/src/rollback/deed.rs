//! The entries of the history.

use arrayvec::ArrayVec;
use cuewire_dsp::{Frame, SampleRate};
use cuewire_model::bank::{ActionKind, Event, Selector, Selects};
use cuewire_model::command::{Command, MAX_VALUES, Plays, Post, Scope, When};
use cuewire_model::mix::MixChange;
use cuewire_model::session::Key;
use cuewire_model::variation::Places;
use cuewire_model::{EmitterId, Handle, Id};

use super::mirror::Undo;

pub(super) struct Entry {
    pub tick: u64,
    /// When it takes effect.
    pub frame: Frame,
    pub deed: Deed,
}

pub(super) enum Deed {
    Post(Posted),
    Command(Given),
}

/// A post in a tick.
#[derive(Clone)]
pub(super) struct Posted {
    /// As it sounds, which after a rollback may be as it was first posted.
    pub post: Post,
    pub key: Option<Key>,
    pub places: Places,
    /// The switches that its event reads, as they stood.
    pub switches: ArrayVec<(Id, Id), MAX_VALUES>,
    /// Where its event's cooldown, and that on its emitter, ended before it.
    pub cooldowns: [Option<Frame>; 2],
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// The audio thread has it.
    Sent,
    /// It goes to the audio thread when the resimulation ends.
    New,
    /// The same, to take the place of an earlier version.
    Changed,
    /// It waits for its tick to be confirmed.
    Held,
    /// A cooldown refused it.
    Cooled,
}

/// Any other command in a tick, or an action of a post there.
pub(super) struct Given {
    pub when: When,
    pub command: Command,
    /// The post whose action this is. The audio thread carries those out itself.
    pub actor: Option<Handle>,
    /// It touches only plays on this emitter, or on none.
    pub only_on: Option<Option<EmitterId>>,
    pub undo: Undo,
}

impl Entry {
    pub fn posted(&self) -> Option<&Posted> {
        if let Deed::Post(posted) = &self.deed { Some(posted) } else { None }
    }

    pub fn given(&self) -> Option<&Given> {
        if let Deed::Command(given) = &self.deed { Some(given) } else { None }
    }

    /// Whether both are the same command in the same tick.
    pub fn repeats(&self, other: &Self) -> bool {
        let same = |(a, b): (&Given, &Given)| a.command == b.command && a.only_on == b.only_on;
        self.tick == other.tick && self.given().zip(other.given()).is_some_and(same)
    }
}

/// The actions of a post that a rollback must be able to take back, as commands, with their delays in frames.
pub(super) fn actions<'a>(
    event: &'a Event,
    post: &Post,
    rate: SampleRate,
) -> impl Iterator<Item = (u64, Given)> + use<'a> {
    let (actor, emitter) = (Some(post.handle), post.emitter);
    let scope = move |on_emitter: bool| emitter.filter(|_| on_emitter).map_or(Scope::Global, Scope::Emitter);
    let plays = |aim: Selector| match aim.at {
        Selects::Event(event) => Plays::Event(event),
        Selects::Bus(bus) => Plays::Bus(bus),
    };
    event.actions.iter().filter_map(move |action| {
        let (command, aim) = match action.kind {
            ActionKind::Play { .. } | ActionKind::Duck { .. } => return None,
            ActionKind::Stop { aim, fade, .. } => (Command::Stop { plays: plays(aim), fade }, Some(aim)),
            ActionKind::Pause(aim) => (Command::Pause(plays(aim)), Some(aim)),
            ActionKind::Resume(aim) => (Command::Resume(plays(aim)), Some(aim)),
            ActionKind::SetParameter { parameter, value, on_emitter } => {
                (Command::SetParameter { scope: scope(on_emitter), parameter, value, glide: None }, None)
            }
            ActionKind::SetSwitch { group, value, on_emitter } => {
                (Command::SetSwitch { scope: scope(on_emitter), group, value, at_once: false }, None)
            }
            ActionKind::SetState { group, state } => {
                (Command::Mix(MixChange::State { group, state: Some(state), at_once: false }), None)
            }
        };
        let only_on = aim.filter(|aim| aim.this_emitter).map(|_| emitter);
        Some((
            rate.frames(action.delay),
            Given { when: When::Now, command, actor, only_on, undo: Undo::Nothing },
        ))
    })
}
