//! The game's side of space: checked poses in the game's own coordinates, and the plan of rooms.

mod ambience;

mod emitters;
mod listeners;
mod paths;
mod physics;
mod plan;
mod pose;
mod positions;
mod rays;
mod rooms;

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

use crate::control::Control;
use crate::coordinates::Coordinates;
use crate::lock;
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
        self.control.submit(Timed { when: self.when, command }, tick)
    }

    fn world(&mut self, change: WorldChange) -> Result<()> {
        self.send(Command::World(change))
    }
}

impl Engine {
    fn with_space(&self, change: impl FnOnce(&mut Space, &mut Outbox) -> Result<()>) -> Result<()> {
        let mut space = lock(&self.shared().space);
        self.control()
            .in_batch(|control| change(&mut space, &mut Outbox { control, when: self.when, tick: self.tick }))
    }
}
