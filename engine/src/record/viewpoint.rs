//! Hearing a replay from somewhere else.

use cuewire_model::command::{Command, Timed, When};
use cuewire_model::space::{Hop, MAX_LISTENERS, Pose, Rooms, Shadow, WorldChange};
use cuewire_voices::player::Player;
use glam::Vec3;

use super::Replay;
use crate::coordinates::Coordinates;
use crate::space::Paths;
use crate::{Axes, Listener, Result};

impl Replay {
    /// Hears the replay from here in place of every recorded listener. The first time it is
    /// there at once, and later moves are smoothed. Set it before a [`seek`](Self::seek) to be there from the first
    /// frame. Its index is ignored.
    pub fn set_listener(&mut self, listener: impl Into<Listener>) -> Result<()> {
        let place = listener.into().checked(&self.coordinates)?;
        self.viewpoint.get_or_insert_default().move_to(place);
        Ok(())
    }

    /// The axes and units of later calls of [`set_listener`](Self::set_listener), as in
    /// [`Engine::set_coordinates`](crate::Engine::set_coordinates).
    pub fn set_coordinates(&mut self, axes: Axes, units_per_metre: f32) -> Result<()> {
        self.coordinates = Coordinates::new(axes, units_per_metre)?;
        Ok(())
    }
}

/// A listener that stands in for the recorded ones. Their paths through portals and their shadows are no use to it.
#[derive(Default)]
pub(super) struct Viewpoint {
    pose: Pose,
    distance_from: Option<Vec3>,
    teleport: bool,
    is_news: bool,
    /// Absent until it has taken over.
    paths: Option<Paths>,
}

impl Viewpoint {
    /// Takes a pose, where distance is measured from, and whether it teleports.
    pub fn move_to(&mut self, place: (Pose, Option<Vec3>, bool)) {
        ((self.pose, self.distance_from, self.teleport), self.is_news) = (place, true);
    }

    /// Where distance is measured from.
    pub fn position(&self) -> Vec3 {
        self.distance_from.unwrap_or(self.pose.position)
    }

    /// Makes it take over again, on a new player.
    pub fn start_afresh(&mut self) {
        self.paths = None;
    }

    /// Edits one cell's commands. `player` is as it was before it.
    pub fn edit(&mut self, commands: &mut Vec<Timed>, player: &Player) -> Result<()> {
        let (mut changes, rooms) = (Vec::new(), player.rooms());
        let is_first = self.paths.is_none();
        if is_first {
            changes.extend((1..MAX_LISTENERS as u8).map(WorldChange::RemoveListener));
            let slots = 0..rooms.capacity() as u16;
            changes.extend(slots.map(|portal| WorldChange::Path { listener: 0, portal, next: Hop::Nowhere }));
        }
        if std::mem::take(&mut self.is_news) || is_first {
            let (pose, distance_from) = (self.pose, self.distance_from);
            changes.push(WorldChange::Listener {
                index: 0,
                pose,
                distance_from,
                teleport: self.teleport || is_first,
            });
        }
        let mut replanned: Option<Rooms> = None;
        commands.retain_mut(|timed| {
            match timed.command {
                Command::World(
                    WorldChange::Listener { .. } | WorldChange::RemoveListener(_) | WorldChange::Path { .. },
                )
                | Command::Shadow { .. } => return false,
                Command::Post(ref mut post) => post.shadow = None,
                Command::World(WorldChange::Room(slot, room)) => {
                    replanned.get_or_insert_with(|| rooms.clone()).set_room(slot, room)
                }
                Command::World(WorldChange::Portal(slot, portal)) => {
                    replanned.get_or_insert_with(|| rooms.clone()).set_portal(slot, portal)
                }
                _ => {}
            }
            true
        });
        let clear = |handle| Command::Shadow { handle, shadow: Shadow::CLEAR, is_sudden: true };
        let shaded = is_first.then(|| player.shaded()).into_iter().flatten();
        commands.extend(shaded.map(|handle| Timed { when: When::Now, command: clear(handle) }));
        let position = self.position();
        let paths = self.paths.get_or_insert_with(|| Paths::new(rooms.capacity()));
        if replanned.is_some() {
            paths.forget_places();
        }
        paths.follow(replanned.as_ref().unwrap_or(rooms), 0, position, &mut |change| {
            changes.push(change);
            Ok(())
        })?;
        commands.splice(
            ..0,
            changes.into_iter().map(|change| Timed { when: When::Now, command: Command::World(change) }),
        );
        Ok(())
    }
}
