//! The game's copy of rooms, portals and listeners. Each change goes out with the paths and ambiences that follow.

use std::collections::BTreeSet;

use cuewire_model::Id;
use cuewire_model::space::{MAX_LISTENERS, Portal, Room, Rooms, WorldChange};
use glam::Vec3;

use super::Outbox;
use super::ambience::Ambiences;
use super::paths::Paths;
use crate::{Error, Result};

pub(crate) struct Plan {
    rooms: Rooms,
    room_names: Names,
    portal_names: Names,
    listeners: [Option<Vec3>; MAX_LISTENERS],
    /// Only the map shows it.
    #[cfg(feature = "host")]
    pub(super) facings: [Vec3; MAX_LISTENERS],
    paths: Paths,
    ambiences: Ambiences,
}

/// By slot.
struct Names {
    kind: &'static str,
    plural: &'static str,
    capacity: usize,
    names: Vec<Option<String>>,
    ids: BTreeSet<(Id, u16)>,
    /// The empty slots among `names`.
    vacant: BTreeSet<u16>,
}

impl Names {
    fn new(kind: &'static str, plural: &'static str, capacity: usize) -> Self {
        Self { kind, plural, capacity, names: Vec::new(), ids: BTreeSet::new(), vacant: BTreeSet::new() }
    }

    fn slot(&self, name: &str) -> Option<u16> {
        // The id makes a name the same in every normal form.
        let id = Id::of(name);
        let is_it = |&slot: &u16| !name.is_ascii() || self.names[usize::from(slot)].as_deref() == Some(name);
        self.ids.range((id, 0)..=(id, u16::MAX)).map(|known| known.1).find(is_it)
    }

    #[cfg(feature = "host")]
    fn all(&self) -> impl Iterator<Item = (u16, &str)> {
        self.names.iter().enumerate().filter_map(|(slot, name)| Some((slot as u16, name.as_deref()?)))
    }

    fn find(&self, name: &str) -> Result<u16> {
        let known = self.names.iter().flatten().map(String::as_str);
        self.slot(name).ok_or_else(|| Error::unknown(self.kind, name, known))
    }

    fn find_or_add(&mut self, name: &str) -> Result<u16> {
        if let Some(slot) = self.slot(name) {
            return Ok(slot);
        }
        let slot = self.vacant.pop_first().map_or(self.names.len(), usize::from);
        if slot == self.capacity {
            return Err(Error::no_room(self.plural, "rooms"));
        }
        self.names.resize(self.names.len().max(slot + 1), None);
        self.names[slot] = Some(name.to_owned());
        self.ids.insert((Id::of(name), slot as u16));
        Ok(slot as u16)
    }

    fn remove(&mut self, slot: u16) {
        if let Some(name) = self.names[usize::from(slot)].take() {
            self.ids.remove(&(Id::of(&name), slot));
            self.vacant.insert(slot);
        }
    }
}

impl Plan {
    pub(super) fn new(capacity: u32) -> Self {
        let rooms = Rooms::new(capacity);
        let capacity = rooms.capacity();
        Self {
            rooms,
            room_names: Names::new("room", "rooms", capacity),
            portal_names: Names::new("portal", "portals", capacity),
            listeners: std::array::from_fn(|index| (index == 0).then_some(Vec3::ZERO)),
            #[cfg(feature = "host")]
            facings: [Vec3::NEG_Z; MAX_LISTENERS],
            paths: Paths::new(capacity),
            ambiences: Ambiences::default(),
        }
    }

    /// The rooms' ambiences, for another listener.
    pub(crate) fn ambiences(&self) -> Ambiences {
        self.ambiences.afresh()
    }

    pub(super) fn room_named(&self, name: &str) -> Result<u16> {
        self.room_names.find(name)
    }

    pub(crate) fn set_openness(&mut self, name: &str, openness: f32, outbox: &mut Outbox) -> Result<()> {
        let old = self
            .rooms
            .portal(self.portal_names.find(name)?)
            .ok_or_else(|| Error::unknown("portal", name, []))?;
        self.set_portal(name, Portal { openness, ..*old }, outbox)
    }

    pub(super) fn place_listener(
        &mut self,
        index: u8,
        position: Option<Vec3>,
        outbox: &mut Outbox,
    ) -> Result<()> {
        if std::mem::replace(&mut self.listeners[usize::from(index)], position) == position
            || self.rooms.is_empty()
        {
            return Ok(());
        }
        if let Some(position) = position {
            self.paths.follow(&self.rooms, index, position, &mut |change| outbox.world(change))?;
        }
        self.ambiences.update(&self.rooms, &self.listeners, outbox)
    }

    pub(crate) fn set_room(
        &mut self,
        name: &str,
        room: Room,
        ambience: Option<Id>,
        outbox: &mut Outbox,
    ) -> Result<()> {
        let slot = self.room_names.find_or_add(name)?;
        self.rooms.set_room(slot, Some(room));
        outbox.world(WorldChange::Room(slot, Some(room)))?;
        outbox.world(WorldChange::RoomName(slot, Id::of(name)))?;
        self.ambiences.assign(slot, ambience, outbox)?;
        self.solve(outbox)
    }

    pub(crate) fn remove_room(&mut self, name: &str, outbox: &mut Outbox) -> Result<()> {
        let slot = self.room_names.find(name)?;
        while let Some(portal) = self.first_portal_of(slot) {
            self.clear_portal(portal, outbox)?;
        }
        self.room_names.remove(slot);
        self.rooms.set_room(slot, None);
        outbox.world(WorldChange::Room(slot, None))?;
        self.ambiences.assign(slot, None, outbox)?;
        self.solve(outbox)
    }

    pub(crate) fn set_portal(&mut self, name: &str, portal: Portal, outbox: &mut Outbox) -> Result<()> {
        let slot = self.portal_names.find_or_add(name)?;
        if self.rooms.portal(slot) == Some(&portal) {
            return Ok(());
        }
        if self.rooms.portal(slot).is_some() {
            self.paths.forget_places();
        }
        self.rooms.set_portal(slot, Some(portal));
        outbox.world(WorldChange::Portal(slot, Some(portal)))?;
        self.paths.add(&self.rooms, slot, &mut |change| outbox.world(change))?;
        self.solve(outbox)
    }

    pub(crate) fn remove_portal(&mut self, name: &str, outbox: &mut Outbox) -> Result<()> {
        self.clear_portal(self.portal_names.find(name)?, outbox)?;
        self.solve(outbox)
    }

    fn first_portal_of(&self, room: u16) -> Option<u16> {
        self.rooms.portals_of(Some(room)).next().map(|(slot, _)| slot)
    }

    fn clear_portal(&mut self, slot: u16, outbox: &mut Outbox) -> Result<()> {
        self.portal_names.remove(slot);
        self.paths.forget_places();
        self.rooms.set_portal(slot, None);
        outbox.world(WorldChange::Portal(slot, None))
    }

    fn solve(&mut self, outbox: &mut Outbox) -> Result<()> {
        for (index, position) in (0..).zip(self.listeners) {
            if let Some(position) = position {
                self.paths.follow(&self.rooms, index, position, &mut |change| outbox.world(change))?;
            }
        }
        self.ambiences.update(&self.rooms, &self.listeners, outbox)
    }
}

#[cfg(feature = "host")]
impl Plan {
    pub(crate) fn map(&self) -> super::Map {
        let rooms =
            self.room_names.all().filter_map(|(slot, name)| Some((name, self.rooms.room(Some(slot))?)));
        let portals =
            self.portal_names.all().filter_map(|(slot, name)| Some((name, self.rooms.portal(slot)?)));
        let listeners =
            self.listeners.into_iter().zip(self.facings).filter_map(|(at, facing)| Some((at?, facing)));
        super::Map::new(listeners, rooms, portals)
    }

    /// The portals on the loudest way from a point to the nearest listener, and then that listener.
    pub(crate) fn path_from(&self, point: Vec3) -> Vec<Vec3> {
        let listeners = self.listeners.into_iter().enumerate().filter_map(|(index, at)| Some((index, at?)));
        let nearest = listeners.min_by(|a, b| a.1.distance(point).total_cmp(&b.1.distance(point)));
        let Some((index, listener)) = nearest else { return Vec::new() };
        let is_apart = self.rooms.room_at(point) != self.rooms.room_at(listener);
        let portals = is_apart.then(|| self.paths.portals_from(&self.rooms, index, point));
        portals.into_iter().flatten().chain([listener]).collect()
    }
}
