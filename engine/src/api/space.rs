//! The engine's methods for emitters, listeners, rooms and portals.

use arrayvec::ArrayVec;
use cuewire_dsp::{Decibels, Layout};
use cuewire_model::command::Command;
use cuewire_model::space::{BodyChange, MAX_POSITIONS, Physics, WorldChange};
use glam::Vec3;
use mint::Vector3;

use super::Engine;
use crate::coordinates::Coordinates;
use crate::space::{Outbox, Space, muffling};
use crate::{
    Axes, Combine, Doppler, Emitter, Error, Listener, Play, Portal, Pose, Result, Room, check, lock,
};

impl Engine {
    /// Says how to read every position, size, velocity and orientation that this engine is given from now on.
    /// Call it first. Distances in banks stay in metres, and so does all that crosses the network.
    pub fn set_coordinates(&self, axes: Axes, units_per_metre: f32) -> Result<()> {
        self.control().set_coordinates(Coordinates::new(axes, units_per_metre)?);
        Ok(())
    }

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
        let step = pose.as_move(emitter.0, control.coordinates())?;
        control.submit_move(self.when, step, self.tick)
    }

    /// Places a game frame's emitters in one call, all on one frame. A bad pose is left out, and the first is
    /// reported once the others have moved. The engine is locked while `moves` is read, so it must not call it.
    pub fn set_emitters(&self, moves: impl IntoIterator<Item = (Emitter, Pose)>) -> Result<()> {
        let (mut control, mut refusal) = (self.control(), None);
        let coordinates = *control.coordinates();
        let steps = moves.into_iter().filter_map(|(emitter, pose)| {
            pose.as_move(emitter.0, &coordinates).map_err(|error| _ = refusal.get_or_insert(error)).ok()
        });
        control.submit_moves(self.when, steps, self.tick)?;
        refusal.map_or(Ok(()), Err)
    }

    /// Ends an emitter. Each of its plays stops, pauses or stays where it was, as its event's `on_destroy` says.
    /// Using the emitter again starts it afresh.
    pub fn destroy_emitter(&self, emitter: Emitter) -> Result<()> {
        self.with_space(|space, outbox| space.destroy_emitter(emitter.0, outbox))
    }

    /// Moves a play that follows no emitter, smoothly.
    pub fn set_position(&self, play: Play, position: impl Into<Vector3<f32>>) -> Result<()> {
        let position = self.control().coordinates().vector("position", position.into().into())?;
        self.submit(Command::SetPosition(play.0, position))
    }

    /// Says how far all of an emitter's sound is blocked, as by a wall, from 0 to 1. The whole way takes 0.2 s.
    /// From then on meshes do nothing to the emitter.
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

    /// Makes an emitter sound from up to 64 positions, on one voice and with no delay between them. They are in
    /// the world's space, and a change is not smoothed. With none, it sounds from its own position again.
    pub fn set_positions(
        &self,
        emitter: Emitter,
        positions: &[impl Into<Vector3<f32>> + Copy],
        combine: Combine,
    ) -> Result<()> {
        check::within("the number of positions", positions.len(), 0..=MAX_POSITIONS)?;
        self.with_space(|space, outbox| {
            let check = |&position| {
                outbox.coordinates().vector("position", Into::<Vector3<f32>>::into(position).into())
            };
            let checked: ArrayVec<Vec3, MAX_POSITIONS> =
                positions.iter().map(check).collect::<Result<_>>()?;
            space.set_positions(emitter.0, &checked, combine, outbox)
        })
    }

    /// Places a listener, adding it if it is new. Listener 0 is at the origin until then. The first time it is
    /// there at once, and later moves are smoothed. Paths through portals are solved here, on the caller's thread.
    pub fn set_listener(&self, listener: impl Into<Listener>) -> Result<()> {
        let listener = listener.into();
        self.with_space(|space, outbox| space.set_listener(&listener, outbox))
    }

    /// Removes a listener. With none, no 3D sound is heard.
    pub fn remove_listener(&self, index: usize) -> Result<()> {
        self.with_space(|space, outbox| space.remove_listener(index, outbox))
    }

    /// Says whether an engine whose layout is [`Layout::Binaural`] mixes for headphones, as it does at first, or
    /// for a pair of speakers. The change takes 50 ms.
    pub fn set_binaural(&self, is_on: bool) -> Result<()> {
        if is_on && self.layout() != Layout::Binaural {
            return Err(Error::invalid(
                "the engine's layout",
                "binaural",
                format_args!("{:?}", self.layout()),
            ));
        }
        self.submit(Command::World(WorldChange::Binaural(is_on)))
    }

    /// Adds a mesh, or moves or replaces the one of this name. From the first on, the engine finds by itself what is
    /// between each 3D sound and the listener, and the way round it.
    ///
    /// It takes effect at once, whatever this handle's moment. New triangles are prepared on the caller's thread,
    /// which takes a while for a level; the engine is not locked meanwhile.
    ///
    /// ```no_run
    /// # use cuewire::{Decibels, Mesh};
    /// # let engine = cuewire::Engine::builder(cuewire::Bank::empty()).inert()?;
    /// engine.set_mesh("level", Mesh::file("level.glb").transmission(Decibels(-30.0)))?;
    /// engine.set_mesh("door", Mesh::file("door.obj").pose([4.0, 0.0, -2.0]))?;
    /// engine.set_mesh("door", Mesh::same().pose([4.5, 0.0, -2.0]))?;
    /// # Ok::<(), cuewire::Error>(())
    /// ```
    #[cfg(feature = "geometry")]
    pub fn set_mesh(&self, name: &str, mesh: crate::Mesh<'_>) -> Result<()> {
        let (geometry, coordinates) = (&self.shared().geometry, *self.control().coordinates());
        geometry.set_mesh(name, mesh.placed(name, geometry, &self.bank(), &coordinates)?)
    }

    /// Removes a mesh, at once.
    #[cfg(feature = "geometry")]
    pub fn remove_mesh(&self, name: &str) -> Result<()> {
        self.shared().geometry.remove_mesh(name)
    }

    /// Replaces the Doppler settings.
    pub fn set_doppler(&self, doppler: Doppler) -> Result<()> {
        self.change_physics(doppler.checked()?)
    }

    /// Says what an [occlusion](Self::set_occlusion) of 1 does; by default −18 dB and 600 Hz. Less of it does
    /// that share, in decibels and in octaves below 20 kHz.
    pub fn set_full_occlusion(&self, volume: Decibels, low_pass_hz: f32) -> Result<()> {
        let occlusion = muffling(volume, low_pass_hz)?;
        self.change_physics(|old| Physics { occlusion, ..old })
    }

    /// The same for an [obstruction](Self::set_obstruction); by default −9 dB and 1,500 Hz.
    pub fn set_full_obstruction(&self, volume: Decibels, low_pass_hz: f32) -> Result<()> {
        let obstruction = muffling(volume, low_pass_hz)?;
        self.change_physics(|old| Physics { obstruction, ..old })
    }

    fn change_physics(&self, change: impl FnOnce(Physics) -> Physics) -> Result<()> {
        self.with_space(|space, outbox| space.change_physics(change, outbox))
    }

    /// Adds a room, or replaces the one of this name. A new name is copied, which allocates.
    ///
    /// ```no_run
    /// # use cuewire::{Decibels, Portal, Room};
    /// # let engine = cuewire::Engine::builder(cuewire::Bank::empty()).inert()?;
    /// engine.set_room("hall", Room::cuboid([0.0, 0.0, 0.0], [8.0, 4.0, 12.0]).reverb("stone", Decibels(-6.0)))?;
    /// engine.set_portal("gate", Portal::to_outdoors("hall", [0.0, 0.0, -6.0]))?;
    /// engine.set_openness("gate", 0.2)?;
    /// # Ok::<(), cuewire::Error>(())
    /// ```
    pub fn set_room(&self, name: &str, room: Room<'_>) -> Result<()> {
        self.with_space(|space, outbox| {
            let (room, ambience) = room.checked(outbox.bank(), outbox.coordinates())?;
            space.plan().set_room(name, room, ambience, outbox)
        })
    }

    /// Removes a room, with its portals and its ambience.
    pub fn remove_room(&self, name: &str) -> Result<()> {
        self.with_space(|space, outbox| space.plan().remove_room(name, outbox))
    }

    /// Adds a portal, or replaces the one of this name. Its rooms must exist. A new name is copied, which allocates.
    pub fn set_portal(&self, name: &str, portal: Portal<'_>) -> Result<()> {
        self.with_space(|space, outbox| {
            let portal = portal.checked(space.plan(), outbox.coordinates())?;
            space.plan().set_portal(name, portal, outbox)
        })
    }

    /// Opens or closes a portal, from 0 to 1. The change is smoothed over about 0.15 s, so for a slow door call
    /// it on every game frame.
    pub fn set_openness(&self, portal: &str, openness: f32) -> Result<()> {
        let openness = check::within("openness", openness, 0.0..=1.0)?;
        self.with_space(|space, outbox| space.plan().set_openness(portal, openness, outbox))
    }

    /// Removes a portal, leaving a wall.
    pub fn remove_portal(&self, name: &str) -> Result<()> {
        self.with_space(|space, outbox| space.plan().remove_portal(name, outbox))
    }

    /// Up to `budget` emitters, and 256 at most, that are worth a ray for [occlusion](Self::set_occlusion) on this
    /// game frame, most urgent first.
    ///
    /// They are the ones with a 3D sound in range, ranked as if nothing blocked them. New ones come first; after
    /// that louder ones come more often, and none is starved. The engine is not locked while the result is read.
    pub fn rays(&self, budget: usize) -> impl ExactSizeIterator<Item = Emitter> + use<> {
        let status = self.shared().status.as_ref();
        status
            .map(|status| lock(&self.shared().space).rays().choose(&status.playheads, budget))
            .unwrap_or_default()
            .into_iter()
    }

    fn with_space(&self, change: impl FnOnce(&mut Space, &mut Outbox) -> Result<()>) -> Result<()> {
        let mut space = lock(&self.shared().space);
        self.control().in_batch(|control| change(&mut space, &mut Outbox::new(control, self.when, self.tick)))
    }
}
