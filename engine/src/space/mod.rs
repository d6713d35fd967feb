//! The game's side of space: checked poses in the game's own coordinates, and the plan of rooms.

mod ambience;
mod listeners;
#[cfg(feature = "host")]
mod map;
#[cfg(feature = "geometry")]
mod mesh;
mod outbox;
mod paths;
mod physics;
mod plan;
mod pose;
mod positions;
mod rays;
mod rooms;

pub(crate) use ambience::Ambiences;
use cuewire_model::command::Command;
pub use cuewire_model::space::Combine;
use cuewire_model::space::{BodyChange, POSITIONS_PER_CHANGE, Physics, WorldChange};
use cuewire_model::{Capacities, EmitterId};
use glam::Vec3;
pub use listeners::Listener;
#[cfg(feature = "host")]
pub(crate) use map::Map;
#[cfg(feature = "geometry")]
pub use mesh::Mesh;
pub(crate) use outbox::{CommandSink, Outbox};
pub(crate) use paths::Paths;
pub use physics::Doppler;
pub(crate) use physics::muffling;
pub use pose::Pose;
pub use rooms::{Portal, Room};

use crate::Result;
use crate::coordinates::Coordinates;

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

    pub fn plan(&mut self) -> &mut plan::Plan {
        &mut self.plan
    }

    pub fn rays(&mut self) -> &mut rays::Rays {
        &mut self.rays
    }

    pub fn change_physics(
        &mut self,
        change: impl FnOnce(Physics) -> Physics,
        outbox: &mut Outbox,
    ) -> Result<()> {
        self.physics = change(self.physics);
        outbox.world(WorldChange::Physics(self.physics))
    }

    pub fn set_listener(&mut self, listener: &Listener, outbox: &mut Outbox) -> Result<()> {
        let index = listener.slot()?;
        let (pose, distance_from, teleport) = listener.checked(outbox.coordinates())?;
        outbox.world(WorldChange::Listener { index, pose, distance_from, teleport })?;
        #[cfg(feature = "host")]
        {
            self.plan.facings[usize::from(index)] = pose.orientation * Vec3::NEG_Z;
        }
        self.plan.place_listener(index, Some(distance_from.unwrap_or(pose.position)), outbox)
    }

    pub fn remove_listener(&mut self, index: usize, outbox: &mut Outbox) -> Result<()> {
        let index = listeners::checked_index(index)?;
        outbox.world(WorldChange::RemoveListener(index))?;
        self.plan.place_listener(index, None, outbox)
    }

    /// The positions have been checked, and so has their number.
    pub fn set_positions(
        &mut self,
        emitter: EmitterId,
        positions: &[Vec3],
        combine: Combine,
        outbox: &mut Outbox,
    ) -> Result<()> {
        if positions.is_empty() {
            self.position_sets.release(emitter);
            return outbox.send(Command::Emitter(emitter, BodyChange::Positions(None)));
        }
        let (set, count) = (self.position_sets.take(emitter)?, positions.len() as u8);
        for (part, first) in positions.chunks(POSITIONS_PER_CHANGE).zip((0..).step_by(POSITIONS_PER_CHANGE)) {
            let positions = std::array::from_fn(|index| part.get(index).copied().unwrap_or_default());
            outbox.world(WorldChange::Positions { set, count, first, positions })?;
        }
        outbox.send(Command::Emitter(emitter, BodyChange::Positions(Some((set, combine)))))
    }

    pub fn destroy_emitter(&mut self, emitter: EmitterId, outbox: &mut Outbox) -> Result<()> {
        self.position_sets.release(emitter);
        outbox.send(Command::DestroyEmitter(emitter))
    }
}
