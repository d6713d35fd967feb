//! Changing what is playing.

use cuewire_dsp::{Cents, Decibels};
use cuewire_model::command::{self, Command};

use super::Engine;
use crate::{Bank, Emitter, Play, Result, check};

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
    fn by_id(self, bank: &Bank) -> Result<command::Plays> {
        Ok(match self {
            Self::One(play) => command::Plays::Handle(play.0),
            Self::Event(name) => command::Plays::Event(bank.event(name)?.id),
            Self::Emitter(emitter) => command::Plays::Emitter(emitter.0),
            Self::Bus(name) => command::Plays::Bus(bank.bus(name)?),
            Self::All => command::Plays::All,
        })
    }
}

impl Engine {
    /// Stops plays with their event's fade, or else the shortest that does not click, and cancels what they have
    /// pending. Release sounds play, except with [`Plays::All`]. A stop arrives however full the queue is.
    pub fn stop<'a>(&self, plays: impl Into<Plays<'a>>) -> Result<()> {
        self.fade_out(plays, 0.0)
    }

    /// Stops plays over this many seconds; 0 is [`stop`](Self::stop).
    pub fn fade_out<'a>(&self, plays: impl Into<Plays<'a>>, seconds: f32) -> Result<()> {
        let (plays, fade) = (plays.into(), check::seconds("fade", seconds)?);
        self.submit_with(|bank| Ok(Command::Stop { plays: plays.by_id(bank)?, fade }))
    }

    /// Pauses plays. A paused bus also holds later posts, apart from any pause of their own.
    pub fn pause<'a>(&self, plays: impl Into<Plays<'a>>) -> Result<()> {
        self.submit_with(|bank| plays.into().by_id(bank).map(Command::Pause))
    }

    /// Undoes [`pause`](Self::pause).
    pub fn resume<'a>(&self, plays: impl Into<Plays<'a>>) -> Result<()> {
        self.submit_with(|bank| plays.into().by_id(bank).map(Command::Resume))
    }

    /// Replaces the volume that a post carried, over `fade` seconds; 0 for the shortest that does not click.
    pub fn set_volume(&self, play: Play, volume: Decibels, fade: f32) -> Result<()> {
        let (volume, fade) = (check::volume(volume)?, check::seconds("fade", fade)?);
        self.submit(Command::SetVolume { handle: play.0, volume, fade })
    }

    /// Replaces the pitch that a post carried.
    pub fn set_pitch(&self, play: Play, pitch: Cents) -> Result<()> {
        self.submit(Command::SetPitch(play.0, check::pitch(pitch)?))
    }
}
