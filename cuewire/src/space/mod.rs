//! The game's side of space: checked poses in the game's own coordinates, and the plan of rooms.

mod ambience;
mod coordinates;
mod emitters;
mod listeners;
mod paths;
mod physics;
mod plan;
mod pose;
mod positions;
mod rays;
mod rooms;

use std::sync::MutexGuard;

pub use coordinates::Axes;
pub(crate) use coordinates::Coordinates;
use cuewire_model::Capacities;
use cuewire_model::command::{Command, Timed, When};
use cuewire_model::space::BodyChange;
pub use cuewire_model::space::Combine;
use cuewire_model::space::{Physics, WorldChange};
pub use listeners::Listener;
pub(crate) use paths::Paths;
pub use physics::Doppler;
pub use pose::Pose;
pub use rooms::{Portal, Room};

use crate::engine::{Control, Routing, lock};
use crate::{Engine, Result};

/// What the game has said about space, as far as later commands depend on it.
pub(crate) struct Space {
    physics: Physics,
    plan: plan::Plan,
    position_sets: positions::PositionSets,
    rays: rays::Rays,
}

impl Space {
    pub(crate) fn new(capacities: &Capacities) -> Self {
        Self {
            physics: Physics::default(),
            plan: plan::Plan::new(capacities.rooms),
            position_sets: positions::PositionSets::new(capacities.position_sets),
            rays: rays::Rays::new(capacities.plays),
        }
    }
}

/// Takes the commands of one call. They share its moment and arrive together.
struct Outbox<'a> {
    control: &'a mut Control,
    when: When,
    tick: Option<u64>,
}

impl Outbox<'_> {
    fn send(&mut self, command: Command) -> Result<()> {
        // Listeners, rooms and sets of positions have state on this side too, and are not rolled back.
        let tick = match command {
            Command::Emitter(_, BodyChange::Positions(_)) => None,
            Command::Emitter(..) | Command::SetPosition(..) | Command::DestroyEmitter(_) => self.tick,
            _ => None,
        };
        self.control.submit(Timed { when: self.when, command }, &Routing { tick, ..Routing::LOCAL })
    }

    fn world(&mut self, change: WorldChange) -> Result<()> {
        self.send(Command::World(change))
    }
}

/// The engine's lock, with a way to end a batch even if the game's own iterator panics.
struct Open<'a>(MutexGuard<'a, Control>, fn(&mut Control));

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.1(&mut self.0);
    }
}

impl Engine {
    fn together(&self, send: impl FnOnce(&mut Outbox) -> Result<()>) -> Result<()> {
        let mut batch = Open(self.control(), Control::end_batch);
        batch.0.begin_batch();
        send(&mut Outbox { control: &mut batch.0, when: self.when, tick: self.tick })
    }

    fn with_space(&self, change: impl FnOnce(&mut Space, &mut Outbox) -> Result<()>) -> Result<()> {
        let mut space = lock(&self.shared().space);
        self.together(|outbox| change(&mut space, outbox))
    }
}
