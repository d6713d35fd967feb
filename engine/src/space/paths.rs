//! Finds each portal's path of least loss to each listener.
//!
//! The audio thread is told only where sound goes next from each portal, and only when that changes. It adds up
//! lengths and losses itself, so they follow the smoothed listener, and any sound can use them wherever it starts.

use std::collections::BinaryHeap;

use cuewire_model::space::{Hop, MAX_HOPS, MAX_LISTENERS, Portal, Rooms, WorldChange};
use glam::Vec3;

use crate::Result;

/// Within one room, a listener's paths are solved again after it has gone this many metres.
const STRIDE: f32 = 0.25;

pub(crate) struct Paths {
    /// By listener.
    solutions: [Solution; MAX_LISTENERS],
    /// Portals whose neighbours have yet to try their paths, under the bits of their levels.
    open: BinaryHeap<(u32, u16)>,
}

struct Solution {
    /// The listener's room and position, unless rooms or portals have changed since.
    place: Option<(Option<u16>, Vec3)>,
    /// By portal.
    paths: Box<[Path]>,
    /// By portal: what the audio thread was last told.
    sent: Box<[Hop]>,
    /// The portals by which the outdoors is heard, since it may have thousands of others.
    outer: Vec<u16>,
}

/// The best path so far from a portal's far side.
#[derive(Clone, Copy)]
struct Path {
    next: Hop,
    /// The room on that side. Through the other, the portal helps nothing: the straight way there is shorter.
    from: Option<u16>,
    hops: u8,
    length: f32,
    gain: f32,
}

impl Path {
    const NONE: Self = Self { next: Hop::Nowhere, from: None, hops: 0, length: 0.0, gain: 0.0 };

    /// Passes a portal into a room, and goes on as `rest` does from `position`.
    fn through(portal: &Portal, room: Option<u16>, next: Hop, position: Vec3, rest: Self) -> Self {
        Self {
            next,
            from: portal.rooms[usize::from(portal.rooms[0] == room)],
            hops: rest.hops + 1,
            length: rest.length + portal.position.distance(position),
            gain: rest.gain * portal.closed.gain(1.0 - portal.openness),
        }
    }

    fn to_listener(portal: &Portal, (room, position): (Option<u16>, Vec3)) -> Self {
        Self::through(portal, room, Hop::Listener, position, Self { gain: 1.0, ..Self::NONE })
    }

    /// From another portal of the room that this one, of the portal in `slot`, comes from.
    fn extended(self, slot: u16, position: Vec3, other: &Portal) -> Self {
        Self::through(other, self.from, Hop::Portal(slot), position, self)
    }

    /// Sound falls with the inverse of distance. The extra metre stands for the way to the portal.
    fn level(&self) -> f32 {
        self.gain / (self.length + 1.0)
    }

    fn beats(&self, other: &Self) -> bool {
        usize::from(self.hops) <= MAX_HOPS && (other.next == Hop::Nowhere || self.level() > other.level())
    }
}

impl Solution {
    fn send(
        &mut self,
        listener: u8,
        portal: u16,
        send: &mut dyn FnMut(WorldChange) -> Result<()>,
    ) -> Result<()> {
        let Path { next, from, .. } = self.paths[usize::from(portal)];
        self.outer.extend((next != Hop::Nowhere && from.is_none()).then_some(portal));
        match std::mem::replace(&mut self.sent[usize::from(portal)], next) == next {
            true => Ok(()),
            false => send(WorldChange::Path { listener, portal, next }),
        }
    }

    /// The path from a new portal, unless that may change others.
    fn of_dead_end(&self, rooms: &Rooms, portal: &Portal) -> Option<Path> {
        let place = self.place?;
        let mut best =
            if portal.rooms.contains(&place.0) { Path::to_listener(portal, place) } else { Path::NONE };
        let inner = portal.rooms.into_iter().filter(Option::is_some).flat_map(|room| rooms.portals_of(room));
        let outer = self.outer.iter().filter_map(|&slot| Some((slot, rooms.portal(slot)?)));
        for (slot, other) in inner.chain(outer) {
            let rest = self.paths[usize::from(slot)];
            let path = rest.extended(slot, other.position, portal);
            if rest.next != Hop::Nowhere && portal.rooms.contains(&rest.from) && path.beats(&best) {
                best = path;
            }
        }
        let is_helped = |(slot, other): (u16, &Portal)| {
            other != portal && best.extended(0, portal.position, other).beats(&self.paths[usize::from(slot)])
        };
        (best.next == Hop::Nowhere || !rooms.portals_of(best.from).any(is_helped)).then_some(best)
    }
}

impl Paths {
    pub(crate) fn new(portals: usize) -> Self {
        let solution = |_| Solution {
            place: None,
            paths: vec![Path::NONE; portals].into(),
            sent: vec![Hop::Nowhere; portals].into(),
            outer: Vec::with_capacity(portals),
        };
        Self { solutions: std::array::from_fn(solution), open: BinaryHeap::with_capacity(4 * portals) }
    }

    /// Portals have changed, so no solution holds.
    pub(crate) fn forget_places(&mut self) {
        self.solutions.iter_mut().for_each(|solution| solution.place = None);
    }

    /// Takes in a portal that has been put in an empty slot. Most lead only to what had no path before.
    pub(crate) fn add(
        &mut self,
        rooms: &Rooms,
        slot: u16,
        send: &mut dyn FnMut(WorldChange) -> Result<()>,
    ) -> Result<()> {
        for (listener, solution) in (0..).zip(&mut self.solutions) {
            solution.paths[usize::from(slot)] = Path::NONE;
            match rooms.portal(slot).and_then(|portal| solution.of_dead_end(rooms, portal)) {
                Some(path) => {
                    solution.paths[usize::from(slot)] = path;
                    solution.send(listener, slot, send)?;
                }
                None => solution.place = None,
            }
        }
        Ok(())
    }

    /// Brings one listener's paths up to date, by Dijkstra's search outwards from it.
    pub(crate) fn follow(
        &mut self,
        rooms: &Rooms,
        listener: u8,
        position: Vec3,
        send: &mut dyn FnMut(WorldChange) -> Result<()>,
    ) -> Result<()> {
        let (room, solution) = (rooms.room_at(position), &mut self.solutions[usize::from(listener)]);
        if solution.place.is_some_and(|(old_room, old)| old_room == room && old.distance(position) < STRIDE) {
            return Ok(());
        }
        solution.place = Some((room, position));
        let paths = &mut solution.paths;
        rooms.portals().for_each(|(slot, _)| paths[usize::from(slot)] = Path::NONE);
        for (slot, portal) in rooms.portals_of(room) {
            paths[usize::from(slot)] = Path::to_listener(portal, (room, position));
            self.open.push((paths[usize::from(slot)].level().to_bits(), slot));
        }
        while let Some((level, slot)) = self.open.pop() {
            let best = paths[usize::from(slot)];
            let Some(portal) = rooms.portal(slot).filter(|_| best.level().to_bits() == level) else {
                continue;
            };
            for (other_slot, other) in rooms.portals_of(best.from) {
                let (path, known) =
                    (best.extended(slot, portal.position, other), &mut paths[usize::from(other_slot)]);
                if path.beats(known) {
                    *known = path;
                    self.open.push((path.level().to_bits(), other_slot));
                }
            }
        }
        solution.outer.clear();
        rooms.portals().try_for_each(|(slot, _)| solution.send(listener, slot, send))
    }
}

#[cfg(feature = "host")]
impl Paths {
    /// Where the portals stand on the path of least loss from a point to a listener.
    pub(super) fn portals_from(&self, rooms: &Rooms, listener: usize, point: Vec3) -> Vec<Vec3> {
        let paths = &self.solutions[listener].paths;
        let level = |&(slot, portal): &(u16, &Portal)| {
            let path = paths[usize::from(slot)];
            Path { length: path.length + portal.position.distance(point), ..path }.level().to_bits()
        };
        let ways = rooms.portals_of(rooms.room_at(point));
        let first = ways.filter(|way| paths[usize::from(way.0)].next != Hop::Nowhere).max_by_key(level);
        let slots =
            std::iter::successors(first.map(|way| way.0), |&slot| match paths[usize::from(slot)].next {
                Hop::Portal(next) => Some(next),
                _ => None,
            });
        slots.take(MAX_HOPS).filter_map(|slot| Some(rooms.portal(slot)?.position)).collect()
    }
}
