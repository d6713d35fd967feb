//! The geometry of rooms and portals. The audio thread and the path solver each keep a copy.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Muffling;
use super::doorways::Doorways;
use super::room_grid::RoomGrid;
use crate::Id;

/// The most portals that a sound passes.
pub const MAX_HOPS: usize = 16;

/// The space that a room fills, about its centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RoomShape {
    /// A box.
    Box {
        /// Half of each side.
        half_size: Vec3,
        /// Turns the world's axes into the box's.
        to_local: Quat,
    },
    /// A ball of this radius.
    Sphere(f32),
}

/// A space with walls. Where rooms overlap, the smallest counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Room {
    /// Its middle.
    pub centre: Vec3,
    /// Its extent.
    pub shape: RoomShape,
    /// The bus that sounds in it are sent to, and the gain of the send.
    pub reverb: Option<(Id, f32)>,
    /// What its walls do to a sound that goes straight through them.
    pub walls: Muffling,
}

impl Room {
    fn contains(&self, point: Vec3) -> bool {
        let offset = point - self.centre;
        match self.shape {
            RoomShape::Box { half_size, to_local } => (to_local * offset).abs().cmple(half_size).all(),
            RoomShape::Sphere(radius) => offset.length_squared() <= radius * radius,
        }
    }

    /// No point in it is as far as this from its centre.
    fn reach(&self) -> f32 {
        let exact = match self.shape {
            RoomShape::Box { half_size, .. } => half_size.length(),
            RoomShape::Sphere(radius) => radius,
        };
        1.001 * exact
    }

    fn volume(&self) -> f32 {
        match self.shape {
            RoomShape::Box { half_size, .. } => 8.0 * half_size.element_product(),
            RoomShape::Sphere(radius) => 4.0 / 3.0 * std::f32::consts::PI * radius * radius * radius,
        }
    }
}

/// An opening between two rooms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Portal {
    /// Its middle.
    pub position: Vec3,
    /// Half its width. Within about this distance its sound surrounds the listener.
    pub radius: f32,
    /// The slots of the rooms that it joins; `None` is outdoors.
    pub rooms: [Option<u16>; 2],
    /// From 0 to 1.
    pub openness: f32,
    /// What it does at an openness of 0.
    pub closed: Muffling,
}

/// Slots for rooms and portals. Nothing allocates after [`Self::new`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Rooms {
    rooms: Slots<Room>,
    portals: Slots<Portal>,
    grid: RoomGrid,
    doorways: Doorways,
}

crate::clone_in_place!(Rooms { rooms, portals, grid, doorways });

#[derive(Debug, Serialize, Deserialize)]
struct Slots<T> {
    items: Box<[Option<T>]>,
    /// Slots from here on are empty, so that searches cost nothing in a game without rooms.
    used: usize,
}

crate::clone_in_place!(Slots<T> { items, used });

impl<T: Copy> Slots<T> {
    fn new(capacity: usize) -> Self {
        Self { items: vec![None; capacity].into(), used: 0 }
    }

    fn set(&mut self, slot: u16, item: Option<T>) {
        if let Some(place) = self.items.get_mut(usize::from(slot)) {
            *place = item;
            let end = self.used.max(usize::from(slot) + 1);
            self.used = self.items[..end].iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        }
    }

    #[inline]
    fn get(&self, slot: u16) -> Option<&T> {
        self.items.get(usize::from(slot))?.as_ref()
    }

    #[inline]
    fn iter(&self) -> impl Iterator<Item = (u16, &T)> {
        self.items[..self.used]
            .iter()
            .enumerate()
            .filter_map(|(slot, item)| Some((slot as u16, item.as_ref()?)))
    }
}

impl Rooms {
    /// Empty, with this many slots of each kind, up to 65,535.
    pub fn new(capacity: u32) -> Self {
        let capacity = capacity.min(u16::MAX.into()) as usize;
        Self {
            rooms: Slots::new(capacity),
            portals: Slots::new(capacity),
            grid: RoomGrid::new(capacity),
            doorways: Doorways::new(capacity),
        }
    }

    /// The slots of each kind.
    pub fn capacity(&self) -> usize {
        self.rooms.items.len()
    }

    /// Whether there is no room.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rooms.used == 0
    }

    /// Fills or empties a room's slot.
    pub fn set_room(&mut self, slot: u16, room: Option<Room>) {
        let old = self.rooms.get(slot).copied();
        self.rooms.set(slot, room);
        for (room, is_there) in [(old, false), (self.rooms.get(slot).copied(), true)] {
            room.inspect(|room| self.grid.set(slot, room.centre, room.reach(), is_there));
        }
    }

    /// Fills or empties a portal's slot.
    pub fn set_portal(&mut self, slot: u16, portal: Option<Portal>) {
        let old = self.portal(slot).map(|portal| portal.rooms);
        self.portals.set(slot, portal);
        let new = self.portal(slot).map(|portal| portal.rooms);
        if old != new {
            old.into_iter().for_each(|rooms| self.doorways.remove(slot, rooms));
            new.into_iter().for_each(|rooms| self.doorways.add(slot, rooms));
        }
    }

    /// The room in a slot. Outdoors is none.
    #[inline]
    pub fn room(&self, slot: Option<u16>) -> Option<&Room> {
        self.rooms.get(slot?)
    }

    /// The portal in a slot.
    #[inline]
    pub fn portal(&self, slot: u16) -> Option<&Portal> {
        self.portals.get(slot)
    }

    /// Every portal, with its slot.
    #[inline]
    pub fn portals(&self) -> impl Iterator<Item = (u16, &Portal)> {
        self.portals.iter()
    }

    /// The portals that open on a room, or on the outdoors.
    #[inline]
    pub fn portals_of(&self, room: Option<u16>) -> impl Iterator<Item = (u16, &Portal)> {
        self.doorways.of(room).filter_map(|slot| Some((slot, self.portal(slot)?)))
    }

    /// The slot of the room that a point is in; `None` outdoors.
    #[inline]
    pub fn room_at(&self, point: Vec3) -> Option<u16> {
        if self.is_empty() {
            return None;
        }
        let near =
            self.grid.near(point, self.rooms.used).filter_map(|slot| Some((slot, self.rooms.get(slot)?)));
        let around = near.filter(|(_, room)| room.contains(point));
        around.min_by(|(_, a), (_, b)| a.volume().total_cmp(&b.volume())).map(|(slot, _)| slot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::variation::mix_key;

    #[test]
    fn rooms_and_portals_are_found_as_a_search_of_all_would_find_them() {
        let (mut rooms, mut count) = (Rooms::new(150), 0);
        let mut draw = |below: u64| {
            count += 1;
            mix_key(7, count) % below
        };
        let walls = Muffling { volume: cuewire_dsp::Decibels(-6.0), low_pass_hz: 500.0 };
        for _ in 0..3000 {
            let (slot, is_there) = (draw(150) as u16, draw(4) > 0);
            let [centre, point] =
                [0; 2].map(|_| Vec3::from_array([1400, 30, 90].map(|span| draw(span) as f32 - 700.0)));
            let shape = match draw(2) {
                0 => RoomShape::Sphere(draw(60) as f32),
                _ => RoomShape::Box {
                    half_size: Vec3::new(draw(400) as f32, 9.0, 5.0),
                    to_local: Quat::from_rotation_y(0.1),
                },
            };
            rooms.set_room(slot, is_there.then_some(Room { centre, shape, reverb: None, walls }));
            let around = rooms.rooms.iter().filter(|(_, room)| room.contains(point));
            let smallest = around.min_by(|a, b| a.1.volume().total_cmp(&b.1.volume()));
            assert_eq!(rooms.room_at(point), smallest.map(|room| room.0));

            let ends = [Some(draw(5) as u16), Some(5 + draw(5) as u16).filter(|_| draw(2) == 0)];
            let portal = Portal { position: point, radius: 1.0, rooms: ends, openness: 1.0, closed: walls };
            rooms.set_portal(slot, is_there.then_some(portal));
            for room in ends {
                assert!(rooms.portals_of(room).eq(rooms.portals().filter(|it| it.1.rooms.contains(&room))));
            }
        }
    }
}
