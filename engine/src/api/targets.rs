//! The plays and scopes that a command is for, as a game names them.

use cuewire_model::command;

use crate::{Bank, Emitter, Play, Result};

/// The plays that a command is for. A [`Play`] or an [`Emitter`] converts into it.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Plays<'a> {
    /// One post.
    One(Play),
    /// Every play of the event of this name.
    Event(&'a str),
    /// Every play on an emitter.
    Emitter(Emitter),
    /// Every play on the bus of this name, or under it.
    Bus(&'a str),
    /// Every play.
    All,
}

impl From<Play> for Plays<'_> {
    fn from(play: Play) -> Self {
        Self::One(play)
    }
}

impl From<Emitter> for Plays<'_> {
    fn from(emitter: Emitter) -> Self {
        Self::Emitter(emitter)
    }
}

impl Plays<'_> {
    pub(super) fn by_id(self, bank: &Bank) -> Result<command::Plays> {
        Ok(match self {
            Self::One(play) => command::Plays::Handle(play.0),
            Self::Event(name) => command::Plays::Event(bank.event(name)?.id),
            Self::Emitter(emitter) => command::Plays::Emitter(emitter.0),
            Self::Bus(name) => command::Plays::Bus(bank.bus(name)?),
            Self::All => command::Plays::All,
        })
    }
}

/// Where a parameter or a switch is set. A play looks on itself, then on its emitter, then globally, and last
/// takes the bank's default. A [`Play`] or an [`Emitter`] converts into it.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// On one post.
    Play(Play),
    /// On an emitter.
    Emitter(Emitter),
    /// For everything.
    Global,
}

impl From<Play> for Scope {
    fn from(play: Play) -> Self {
        Self::Play(play)
    }
}

impl From<Emitter> for Scope {
    fn from(emitter: Emitter) -> Self {
        Self::Emitter(emitter)
    }
}

impl Scope {
    pub(super) fn by_id(self) -> command::Scope {
        match self {
            Self::Play(play) => command::Scope::Play(play.0),
            Self::Emitter(emitter) => command::Scope::Emitter(emitter.0),
            Self::Global => command::Scope::Global,
        }
    }
}
