//! The peers that the server knows, and the sending of messages to them.

use std::collections::VecDeque;

use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::Id;
use cuewire_model::session::{Peer, PeerId};
use glam::Vec3;
use rustc_hash::FxHashMap;

use super::bucket::Bucket;
use super::budget::Waiting;
use super::index::{ListenerIndex, PeerSet};
use super::recent::Recent;
use crate::journal::Withheld;
use crate::transport::Connection;
use crate::wire::{Audience, Bounds, Down, Listeners, Outbox, Way};

/// The lead that a peer is taken to need until it reports its link, in seconds.
const FIRST_LEAD: f64 = 0.25;

/// What outlasts a peer's connection, so that one that reconnects finds it again.
#[derive(Debug, Default)]
pub(super) struct Seat {
    pub name: String,
    pub name_id: Id,
    pub token: u64,
    pub groups: Vec<Id>,
    /// From the server's game; they override those that the peer reports.
    pub supplied: Listeners,
    /// When its connection was lost. A seat with neither this nor a line is kept for a name that has yet to join.
    pub away_since: Option<SessionTime>,
    pub claims: usize,
    pub line: Option<Box<Line>>,
}

/// A scene that a peer is ready in.
#[derive(Debug)]
pub(super) struct Visit {
    pub scene: Id,
    pub name: String,
    pub since: SessionTime,
}

/// A peer's presence in the session.
#[derive(Debug, Default)]
pub(super) struct Line {
    /// Absent for the server's own game.
    pub connection: Option<Connection>,
    pub since: SessionTime,
    /// The server's own game is sent no sounds if it is inert.
    pub plays: bool,
    pub other_bank: bool,
    pub visits: Vec<Visit>,
    pub reported: (u32, Listeners),
    /// Those that count, as the index has them.
    pub listeners: Listeners,
    pub lead: f64,
    pub posts: Bucket,
    pub posts_by_event: FxHashMap<Id, Bucket>,
    pub recent: Recent,
    pub outbox: Outbox,
    pub spent: Bucket,
    pub waiting: Vec<Waiting>,
    /// It is in [`Seats::busy`] or [`Seats::gathering`].
    pub busy: bool,
}

impl Line {
    pub fn new(connection: Option<Connection>, since: SessionTime, plays: bool) -> Box<Self> {
        let lead = if connection.is_some() { FIRST_LEAD } else { 0.0 };
        Box::new(Self { connection, since, plays, lead, ..Self::default() })
    }

    /// Since when it has been entitled to the sounds of a scene, or to those of none.
    pub fn ready_since(&self, scene: Option<Id>) -> Option<SessionTime> {
        let Some(scene) = scene else { return Some(self.since) };
        self.visits.iter().find(|visit| visit.scene == scene).map(|visit| visit.since)
    }

    /// From its nearest listener; 0 if it has none.
    pub fn distance_to(&self, point: Vec3) -> f32 {
        self.listeners.iter().map(|listener| listener.distance(point)).reduce(f32::min).unwrap_or(0.0)
    }
}

#[derive(Debug, Default)]
pub(super) struct Seats {
    seats: Vec<Option<Seat>>,
    pub present: PeerSet,
    /// The present peers with no listener, which are never culled.
    pub unplaced: PeerSet,
    pub index: ListenerIndex,
    pub bounds: Bounds,
    /// The peers that have been given something to send since the last flush.
    pub busy: Vec<PeerId>,
    /// Those that wait for their turn, each with since when.
    pub gathering: VecDeque<(HostTime, PeerId)>,
    /// For the server's own game.
    pub local: Vec<Down>,
}

impl Seats {
    pub fn get(&self, peer: PeerId) -> Option<&Seat> {
        self.seats.get(peer.0 as usize)?.as_ref()
    }

    pub fn get_mut(&mut self, peer: PeerId) -> Option<&mut Seat> {
        self.seats.get_mut(peer.0 as usize)?.as_mut()
    }

    pub fn line(&self, peer: PeerId) -> Option<&Line> {
        self.get(peer)?.line.as_deref()
    }

    pub fn line_mut(&mut self, peer: PeerId) -> Option<&mut Line> {
        self.get_mut(peer)?.line.as_deref_mut()
    }

    /// The place of a seat, taken or not.
    pub fn place(&mut self, peer: PeerId) -> &mut Option<Seat> {
        let index = peer.0 as usize;
        if index >= self.seats.len() {
            self.seats.resize_with(index + 1, || None);
        }
        &mut self.seats[index]
    }

    pub fn iter(&self) -> impl Iterator<Item = (PeerId, &Seat)> {
        (0..).map(PeerId).zip(&self.seats).filter_map(|(peer, seat)| Some((peer, seat.as_ref()?)))
    }

    /// Of several with one name, the one that connected last.
    pub fn find(&self, wanted: Peer) -> Option<PeerId> {
        if let Peer::Id(peer) = wanted {
            return self.get(peer).map(|_| peer);
        }
        let named = self.iter().filter(|(peer, seat)| wanted.is(*peer, seat.name_id));
        named.max_by_key(|(_, seat)| seat.line.as_ref().map(|line| line.since)).map(|found| found.0)
    }

    /// Since when a peer has been entitled to posts for this audience and scene.
    pub fn entitled(
        &self,
        peer: PeerId,
        audience: &Audience,
        scene: Option<Id>,
    ) -> Result<SessionTime, Withheld> {
        let seat = self.get(peer).ok_or(Withheld::NotInAudience)?;
        let included = match audience {
            Audience::All => true,
            Audience::AllBut(other) => !other.is(peer, seat.name_id),
            Audience::Peers(peers) => peers.iter().any(|listed| listed.is(peer, seat.name_id)),
            Audience::Group(group) => seat.groups.contains(group),
        };
        let line = seat.line.as_ref().filter(|line| included && line.plays).ok_or(Withheld::NotInAudience)?;
        line.ready_since(scene).ok_or(Withheld::NotInScene)
    }

    /// Brings the index up to date for a peer, and says whether it has gained its first listener or lost its last.
    pub fn relocate(&mut self, peer: PeerId) -> bool {
        let Some(Some(Seat { supplied, line: Some(line), .. })) = self.seats.get_mut(peer.0 as usize) else {
            return false;
        };
        let listeners = if supplied.is_empty() { &line.reported.1 } else { &*supplied };
        self.index.replace(peer, &line.listeners, listeners);
        line.listeners.clone_from(listeners);
        self.unplaced.set(peer, line.listeners.is_empty())
    }

    /// Ends a peer's presence, and keeps its seat.
    pub fn hang_up(&mut self, peer: PeerId) -> Option<Box<Line>> {
        let line = self.get_mut(peer)?.line.take()?;
        self.index.replace(peer, &line.listeners, &[]);
        self.present.set(peer, false);
        self.unplaced.set(peer, false);
        self.busy.retain(|&busy| busy != peer);
        self.gathering.retain(|waiting| waiting.1 != peer);
        Some(line)
    }

    /// The line of a present client, which the next flush will look at.
    pub fn touch(&mut self, peer: PeerId) -> Option<(&mut Line, &Bounds)> {
        let line = self.seats.get_mut(peer.0 as usize)?.as_mut()?.line.as_deref_mut()?;
        line.connection?;
        if !std::mem::replace(&mut line.busy, true) {
            self.busy.push(peer);
        }
        Some((line, &self.bounds))
    }

    pub fn send(&mut self, peer: PeerId, message: &Down) {
        self.send_by(peer, Way::Reliable, message);
    }

    /// Does nothing if the peer is not present.
    pub fn send_by(&mut self, peer: PeerId, way: Way, message: &Down) {
        if peer == PeerId::SERVER {
            self.local.push(message.clone());
        } else if let Some((line, bounds)) = self.touch(peer) {
            let bytes = line.outbox.push(way, message, bounds);
            line.spent.charge(bytes as f64);
        }
    }

    pub fn send_to(&mut self, peers: &[PeerId], message: &Down) {
        peers.iter().for_each(|&peer| self.send(peer, message));
    }
}
