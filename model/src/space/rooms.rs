//! The geometry of rooms and portals. The audio thread and the path solver each keep a copy.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Muffling;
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
}

crate::clone_in_place!(Rooms { rooms, portals });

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
        Self { rooms: Slots::new(capacity), portals: Slots::new(capacity) }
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
        self.rooms.set(slot, room);
    }

    /// Fills or empties a portal's slot.
    pub fn set_portal(&mut self, slot: u16, portal: Option<Portal>) {
        self.portals.set(slot, portal);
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
        self.portals().filter(move |(_, portal)| portal.rooms.contains(&room))
    }

    /// The slot of the room that a point is in; `None` outdoors.
    #[inline]
    pub fn room_at(&self, point: Vec3) -> Option<u16> {
        let around = self.rooms.iter().filter(|(_, room)| room.contains(point));
        around.min_by(|(_, a), (_, b)| a.volume().total_cmp(&b.volume())).map(|(slot, _)| slot)
    }
}
