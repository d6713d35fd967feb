//! What all 3D plays share: listeners, rooms, settings and sets of positions.

use arrayvec::ArrayVec;
use cuewire_dsp::SampleRate;
use cuewire_model::bank::Spatial;
use cuewire_model::space::math::{bounded, slew};
use cuewire_model::space::{
    MAX_LISTENERS, MAX_POSITIONS, Physics, PositionSet, Rooms, Shadow, Sighting, WorldChange,
};
use cuewire_model::{Capacities, Handle, Id};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::Body;
use super::glide::SmoothingClock;
use super::listener::Listener;

/// The time from stereo to binaural, or back.
const BINAURAL_SECONDS: f32 = 0.05;

/// One of an emitter's several positions.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct SourcePosition {
    pub position: Vec3,
    pub room: Option<u16>,
}

/// Plain data; nothing allocates after [`Self::new`].
#[derive(Debug, Serialize, Deserialize)]
pub struct World {
    pub(super) clock: SmoothingClock,
    pub(super) physics: Physics,
    pub(super) rooms: Rooms,
    /// By slot.
    room_names: Box<[Id]>,
    /// Counts changes to rooms, from 1.
    pub(super) plan: u32,
    listeners: [Listener; MAX_LISTENERS],
    /// The only active listener, if there is just one.
    sole: Option<u8>,
    /// By slot: the portal was made in this cell.
    pub(super) new_portals: Box<[bool]>,
    /// By slot: its turn, and how many positions it has.
    sets: Box<[(u16, u8)]>,
    sources: Box<[SourcePosition]>,
    changed: bool,
    /// A portal has been set since the last advance.
    pub(super) portals_changed: bool,
    /// The plan at the last two advances, the older first.
    plans_seen: [u32; 2],
    /// How far a binaural engine pans through its head, from 0 to 1, and whether it should.
    pub(super) binaural: f32,
    wants_binaural: bool,
}

cuewire_model::clone_in_place!(World {
    clock,
    physics,
    rooms,
    room_names,
    plan,
    listeners,
    sole,
    new_portals,
    sets,
    sources,
    changed,
    portals_changed,
    plans_seen,
    binaural,
    wants_binaural
});

impl World {
    /// One listener at the origin, and no rooms.
    pub fn new(rate: SampleRate, capacities: &Capacities) -> Self {
        let rooms = Rooms::new(capacities.rooms);
        let sets = capacities.position_sets.min(u16::MAX.into()) as usize;
        Self {
            clock: SmoothingClock::new(rate),
            physics: Physics::default(),
            plan: 1,
            listeners: std::array::from_fn(|index| Listener::new(index == 0, rooms.capacity())),
            sole: Some(0),
            new_portals: vec![false; rooms.capacity()].into(),
            room_names: vec![Id::default(); rooms.capacity()].into(),
            rooms,
            sets: vec![(0, 0); sets].into(),
            sources: vec![SourcePosition::default(); sets * MAX_POSITIONS].into(),
            changed: false,
            portals_changed: false,
            plans_seen: [1; 2],
            binaural: 1.0,
            wants_binaural: true,
        }
    }

    /// The rooms and portals.
    pub fn rooms(&self) -> &Rooms {
        &self.rooms
    }

    /// The id of the name of the room that a body is in, or with none the first listener. Outdoors has the default.
    pub fn room_name(&self, body: Option<&Body>) -> Id {
        let of_listener = || self.listeners().next()?.occupancy.wanted;
        let slot = body.map_or_else(of_listener, |body| body.occupancy(self).wanted);
        slot.and_then(|slot| self.room_names.get(usize::from(slot))).copied().unwrap_or_default()
    }

    /// Makes a change, which [`Self::advance`] then carries out.
    pub fn apply(&mut self, change: &WorldChange) {
        self.changed = true;
        match *change {
            WorldChange::Listener { index, ref pose, distance_from, teleport } => {
                if let Some(listener) = self.listeners.get_mut(usize::from(index)) {
                    listener.place(
                        pose,
                        distance_from.unwrap_or(pose.position),
                        teleport,
                        &self.rooms,
                        &self.clock,
                    );
                }
                self.count_listeners();
            }
            WorldChange::RemoveListener(index) => {
                if let Some(listener) = self.listeners.get_mut(usize::from(index)) {
                    listener.remove();
                }
                self.count_listeners();
            }
            WorldChange::Physics(physics) => self.physics = physics,
            WorldChange::Binaural(is_on) => self.wants_binaural = is_on,
            WorldChange::Room(slot, room) => {
                self.rooms.set_room(slot, room);
                self.plan = self.plan.wrapping_add(1).max(1);
                self.listeners.iter_mut().for_each(|listener| listener.follow_plan(&self.rooms));
            }
            WorldChange::RoomName(slot, name) => {
                self.room_names.get_mut(usize::from(slot)).into_iter().for_each(|place| *place = name);
            }
            WorldChange::Portal(slot, portal) => {
                if let Some(new) = self.new_portals.get_mut(usize::from(slot)) {
                    *new |= self.rooms.portal(slot).is_none();
                }
                self.rooms.set_portal(slot, portal);
                self.portals_changed = true;
            }
            WorldChange::Path { listener, portal, next } => {
                let listener = self.listeners.get_mut(usize::from(listener));
                if let Some(hop) = listener.and_then(|listener| listener.hops.get_mut(usize::from(portal))) {
                    *hop = next;
                }
            }
            WorldChange::Positions { set, count, first, ref positions } => {
                let slot = usize::from(set.slot);
                let Some(header) = self.sets.get_mut(slot) else { return };
                *header = (set.turn, count.min(MAX_POSITIONS as u8));
                let sources =
                    self.sources[slot * MAX_POSITIONS..][..header.1.into()].iter_mut().skip(first.into());
                for (source, &position) in sources.zip(positions) {
                    *source =
                        SourcePosition { position: bounded(position), room: self.rooms.room_at(position) };
                }
            }
        }
    }

    /// Ends a change to or from binaural at once, which is right while nothing sounds.
    pub fn settle(&mut self) {
        self.binaural = f32::from(self.wants_binaural);
    }

    /// Moves on by a cell, and says whether anything that a play hears may have changed.
    pub fn advance(&mut self) -> bool {
        self.clock.cell += 1;
        self.plans_seen = [self.plans_seen[1], self.plan];
        if self.rooms_changed() {
            for (&(_, count), sources) in self.sets.iter().zip(self.sources.chunks_mut(MAX_POSITIONS)) {
                sources[..count.into()]
                    .iter_mut()
                    .for_each(|source| source.room = self.rooms.room_at(source.position));
            }
        }
        let changed = std::mem::take(&mut self.changed);
        let (mut moving, portals_changed) = (changed, std::mem::take(&mut self.portals_changed));
        if self.binaural != f32::from(self.wants_binaural) {
            self.binaural =
                slew(self.binaural, self.wants_binaural.into(), self.clock.seconds / BINAURAL_SECONDS);
            moving = true;
        }
        for listener in self.listeners.iter_mut().filter(|listener| listener.active) {
            moving |= listener.advance(&self.rooms, &self.new_portals, changed, &self.clock);
        }
        if portals_changed {
            self.new_portals.fill(false);
        }
        moving
    }

    /// A play at a body as geometry needs it, unless it is well out of range and dark already.
    pub fn sight(&self, handle: Handle, body: &Body, spatial: &Spatial, shadow: Shadow) -> Option<Sighting> {
        let listeners = self.listeners().map(|listener| listener.centre).collect();
        let mut sighting =
            Sighting { handle, positions: ArrayVec::new(), radius: spatial.radius, listeners, shadow };
        let all: ArrayVec<Vec3, MAX_POSITIONS> = match body.positions {
            Some((set, _)) => self.sources(set).iter().map(|source| source.position).collect(),
            None => [body.position()].into_iter().collect(),
        };
        // It has its shadow by the time that it comes into range.
        let is_near = sighting.place(&all)? < spatial.far * 1.1 + 2.0;
        if body.is_judged() {
            sighting.positions.clear();
        }
        if !is_near {
            sighting.listeners.clear();
        }
        (is_near || shadow != Shadow::DARK && !body.is_judged()).then_some(sighting)
    }

    /// Whether rooms changed in this cell. Advancing every body then saves each a search whenever it is heard.
    pub fn rooms_changed(&self) -> bool {
        self.plans_seen[0] != self.plans_seen[1]
    }

    #[inline]
    pub(super) fn listeners(&self) -> impl Iterator<Item = &Listener> {
        self.listeners.iter().filter(|listener| listener.active)
    }

    #[inline]
    pub(super) fn sole_listener(&self) -> Option<&Listener> {
        self.listeners.get(usize::from(self.sole?))
    }

    /// Empty once the slot has passed to another emitter.
    pub(super) fn sources(&self, set: PositionSet) -> &[SourcePosition] {
        let slot = usize::from(set.slot);
        match self.sets.get(slot) {
            Some(&(turn, count)) if turn == set.turn => &self.sources[slot * MAX_POSITIONS..][..count.into()],
            _ => &[],
        }
    }

    fn count_listeners(&mut self) {
        let first = self.listeners.iter().position(|listener| listener.active);
        self.sole = first.filter(|_| self.listeners().count() == 1).map(|index| index as u8);
    }
}
