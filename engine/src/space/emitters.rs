//! Moving, blocking and destroying emitters.

use cuewire_audio_core::Move;
use cuewire_model::command::Command;
use cuewire_model::space::BodyChange;
use mint::Vector3;

use super::{Coordinates, Outbox, Pose};
use crate::{Emitter, Engine, Play, Result, check};

#[inline(always)]
fn checked(emitter: Emitter, pose: &Pose, coordinates: &Coordinates) -> Result<Move> {
    Ok(Move { emitter: emitter.0, pose: pose.checked(coordinates)?, is_teleport: pose.is_teleport })
}

impl Engine {
    /// Places an emitter. The first time it is there at once. Later moves are smoothed, over about the time
    /// between two of them.
    ///
    /// ```no_run
    /// # use cuewire::Pose;
    /// # let engine = cuewire::Engine::builder(cuewire::Bank::empty()).inert()?;
    /// let car = engine.new_emitter();
    /// engine.set_emitter(car, Pose::at([-40.0, 0.0, -5.0]).velocity([20.0, 0.0, 0.0]))?;
    /// engine.event("motor").emitter(car).post()?;
    /// # Ok::<(), cuewire::Error>(())
    /// ```
    pub fn set_emitter(&self, emitter: Emitter, pose: impl Into<Pose>) -> Result<()> {
        self.place(emitter, &pose.into())
    }

    fn place(&self, emitter: Emitter, pose: &Pose) -> Result<()> {
        let mut control = self.control();
        let step = checked(emitter, pose, control.coordinates())?;
        control.submit_move(self.when, step, self.tick)
    }

    /// Places a game frame's emitters in one call, all on one frame. A bad pose is left out, and the first is
    /// reported once the others have moved. The engine is locked while `moves` is read, so it must not call it.
    pub fn set_emitters(&self, moves: impl IntoIterator<Item = (Emitter, Pose)>) -> Result<()> {
        let (mut control, mut refusal) = (self.control(), None);
        let coordinates = *control.coordinates();
        let steps = moves.into_iter().filter_map(|(emitter, pose)| {
            checked(emitter, &pose, &coordinates).map_err(|error| _ = refusal.get_or_insert(error)).ok()
        });
        control.submit_moves(self.when, steps, self.tick)?;
        refusal.map_or(Ok(()), Err)
    }

    /// Ends an emitter. Each of its plays stops, pauses or stays where it was, as its event's `on_destroy` says.
    /// Using the emitter again starts it afresh.
    pub fn destroy_emitter(&self, emitter: Emitter) -> Result<()> {
        self.with_space(|space, outbox| {
            space.position_sets.release(emitter.0);
            outbox.send(Command::DestroyEmitter(emitter.0))
        })
    }

    /// Moves a play that follows no emitter, smoothly.
    pub fn set_position(&self, play: Play, position: impl Into<Vector3<f32>>) -> Result<()> {
        let mut outbox = Outbox { control: &mut self.control(), when: self.when, tick: self.tick };
        let position = outbox.control.coordinates().vector("position", position.into().into())?;
        outbox.send(Command::SetPosition(play.0, position))
    }

    /// Says how far all of an emitter's sound is blocked, as by a wall, from 0 to 1. The whole way takes 0.2 s.
    pub fn set_occlusion(&self, emitter: Emitter, amount: f32) -> Result<()> {
        let amount = check::within("occlusion", amount, 0.0..=1.0)?;
        self.submit(Command::Emitter(emitter.0, BodyChange::Occlusion(amount)))
    }

    /// Says how far an emitter's direct sound is blocked, as by a pillar, from 0 to 1. The level that it sends
    /// to its room's reverb stays as it was.
    pub fn set_obstruction(&self, emitter: Emitter, amount: f32) -> Result<()> {
        let amount = check::within("obstruction", amount, 0.0..=1.0)?;
        self.submit(Command::Emitter(emitter.0, BodyChange::Obstruction(amount)))
    }
}
