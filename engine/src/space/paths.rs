//! Finds each portal's path of least loss to each listener.
//!
//! The audio thread is told only where sound goes next from each portal, and only when that changes. It adds up
//! lengths and losses itself, so they follow the smoothed listener, and any sound can use them wherever it starts.

use cuewire_model::space::{Hop, MAX_HOPS, MAX_LISTENERS, Portal, Rooms, WorldChange};
use glam::Vec3;

use crate::Result;

/// Within one room, a listener's paths are solved again after it has gone this many metres.
const STRIDE: f32 = 0.25;

pub(crate) struct Paths {
    /// By listener and portal: what the audio thread was last told.
    sent: [Box<[Hop]>; MAX_LISTENERS],
    /// By listener: the room and position that those hold for.
    solved_at: [Option<(Option<u16>, Vec3)>; MAX_LISTENERS],
    /// Portals whose paths may still improve.
    open: Vec<Candidate>,
}

/// The best path so far from a portal's far side.
#[derive(Clone, Copy)]
struct Candidate {
    slot: u16,
    portal: Portal,
    /// What passing this portal leaves of a sound.
    passing: f32,
    next: Hop,
    hops: usize,
    length: f32,
    gain: f32,
}

impl Candidate {
    /// Sound falls with the inverse of distance. The extra metre stands for the way to the portal.
    fn level(&self) -> f32 {
        self.gain / (self.length + 1.0)
    }

    fn consider(&mut self, next: Hop, hops: usize, length: f32, gain: f32) {
        let other = Self { next, hops, length, gain: gain * self.passing, ..*self };
        if hops <= MAX_HOPS && (self.next == Hop::Nowhere || other.level() > self.level()) {
            *self = other;
        }
    }
}

impl Paths {
    pub(crate) fn new(portals: usize) -> Self {
        Self {
            sent: std::array::from_fn(|_| vec![Hop::Nowhere; portals].into()),
            solved_at: [None; MAX_LISTENERS],
            open: Vec::with_capacity(portals),
        }
    }

    /// Rooms or portals have changed, so no solution holds.
    pub(crate) fn forget_places(&mut self) {
        self.solved_at = [None; MAX_LISTENERS];
    }

    /// Brings one listener's paths up to date, by Dijkstra's search outwards from it.
    pub(crate) fn follow(
        &mut self,
        rooms: &Rooms,
        listener: u8,
        position: Vec3,
        send: &mut dyn FnMut(WorldChange) -> Result<()>,
    ) -> Result<()> {
        let (room, solved_at) = (rooms.room_at(position), &mut self.solved_at[usize::from(listener)]);
        if solved_at.is_some_and(|(old_room, old)| old_room == room && old.distance(position) < STRIDE) {
            return Ok(());
        }
        *solved_at = Some((room, position));
        self.open.clear();
        self.open.extend(rooms.portals().map(|(slot, &portal)| {
            let passing = portal.closed.gain(1.0 - portal.openness);
            let mut candidate =
                Candidate { slot, portal, passing, next: Hop::Nowhere, hops: 0, length: 0.0, gain: 0.0 };
            if portal.rooms.contains(&room) {
                candidate.consider(Hop::Listener, 1, portal.position.distance(position), 1.0);
            }
            candidate
        }));
        while let Some(best) = self.take_best() {
            let sent = &mut self.sent[usize::from(listener)][usize::from(best.slot)];
            if std::mem::replace(sent, best.next) != best.next {
                send(WorldChange::Path { listener, portal: best.slot, next: best.next })?;
            }
            let shares_a_room = |other: &&mut Candidate| {
                other.portal.rooms.iter().any(|room| best.portal.rooms.contains(room))
            };
            for other in self.open.iter_mut().filter(|_| best.next != Hop::Nowhere).filter(shares_a_room) {
                let length = best.length + best.portal.position.distance(other.portal.position);
                other.consider(Hop::Portal(best.slot), best.hops + 1, length, best.gain);
            }
        }
        Ok(())
    }

    /// Portals with no path come last.
    fn take_best(&mut self) -> Option<Candidate> {
        let rank =
            |candidate: &Candidate| if candidate.next == Hop::Nowhere { -1.0 } else { candidate.level() };
        let (index, _) = self.open.iter().map(rank).enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(self.open.swap_remove(index))
    }
}
