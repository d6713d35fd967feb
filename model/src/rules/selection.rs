//! Which plays a command or an action is for.

use crate::bank::{Selector, Selects};
use crate::command::{Plays, Post};
use crate::{EmitterId, Handle, Id, Owner};

/// What a play is selected by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Identity {
    /// Its post.
    pub handle: Handle,
    /// What it plays.
    pub event: Id,
    /// What it follows, until that is destroyed.
    pub emitter: Option<EmitterId>,
    /// Whose it is.
    pub owner: Owner,
}

impl Identity {
    /// That of a post's play.
    pub fn of(post: &Post) -> Self {
        Self { handle: post.handle, event: post.event, emitter: post.emitter, owner: post.owner }
    }
}

/// A test of plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selection {
    plays: Plays,
    /// The play whose action this is, and whether that reaches only its own emitter.
    actor: Option<(Identity, bool)>,
}

impl Selection {
    /// What a command names.
    pub fn of(plays: Plays) -> Self {
        Self { plays, actor: None }
    }

    /// What an action names. It never takes its own play, and a client's takes only that client's plays.
    pub fn of_action(selector: Selector, actor: Identity) -> Self {
        let plays = match selector.at {
            Selects::Event(event) => Plays::Event(event),
            Selects::Bus(bus) => Plays::Bus(bus),
        };
        Self { plays, actor: Some((actor, selector.this_emitter)) }
    }

    /// It takes none but these.
    pub fn plays(&self) -> Plays {
        self.plays
    }

    /// Whether it takes a play. `is_under` tells whether that play's bus is a given one or lies under it.
    #[inline]
    pub fn includes(&self, play: &Identity, is_under: impl FnOnce(Id) -> bool) -> bool {
        let in_reach = self.actor.is_none_or(|(actor, this_emitter)| {
            play.handle != actor.handle
                && (!this_emitter || play.emitter == actor.emitter)
                && (!matches!(actor.owner, Owner::Peer(_)) || play.owner == actor.owner)
        });
        in_reach
            && match self.plays {
                Plays::Handle(handle) => play.handle == handle,
                Plays::Event(event) => play.event == event,
                Plays::Emitter(emitter) => play.emitter == Some(emitter),
                Plays::Bus(bus) => is_under(bus),
                Plays::All => true,
            }
    }
}

/// The fade that does to one play what a stop of `plays` does to it. A stop of all overrides an event's own fade.
pub fn outright_fade(plays: Plays, fade: f32) -> f32 {
    if plays == Plays::All { fade.max(0.01) } else { fade }
}
