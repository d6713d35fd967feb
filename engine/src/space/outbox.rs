//! The way out for the commands of one call about space.

use cuewire_model::Handle;
use cuewire_model::command::{Command, Timed, When};
use cuewire_model::space::{BodyChange, WorldChange};

use crate::control::Control;
use crate::coordinates::Coordinates;
use crate::{Bank, Result};

/// Takes the commands of one call. They share its moment and arrive together.
pub(crate) struct Outbox<'a> {
    control: &'a mut Control,
    when: When,
    tick: Option<u64>,
}

/// Takes commands, and names the posts among them.
pub(crate) trait CommandSink {
    /// A handle and a seed.
    fn mint_post(&mut self) -> (Handle, u64);
    fn send(&mut self, command: Command) -> Result<()>;
}

impl CommandSink for Outbox<'_> {
    fn mint_post(&mut self) -> (Handle, u64) {
        self.control.mint_post(true)
    }

    fn send(&mut self, command: Command) -> Result<()> {
        Outbox::send(self, command)
    }
}

impl<'a> Outbox<'a> {
    pub fn new(control: &'a mut Control, when: When, tick: Option<u64>) -> Self {
        Self { control, when, tick }
    }

    pub fn bank(&self) -> &Bank {
        self.control.bank()
    }

    pub fn coordinates(&self) -> &Coordinates {
        self.control.coordinates()
    }

    pub fn send(&mut self, command: Command) -> Result<()> {
        // Listeners, rooms and sets of positions have state on this side too, and are not rolled back.
        let tick = match command {
            Command::Emitter(_, BodyChange::Positions(_)) => None,
            Command::Emitter(..) | Command::SetPosition(..) | Command::DestroyEmitter(_) => self.tick,
            _ => None,
        };
        self.control.submit(Timed { when: self.when, command }, tick)
    }

    pub fn world(&mut self, change: WorldChange) -> Result<()> {
        self.send(Command::World(change))
    }
}
