//! The messages that wait for each peer.

use std::collections::VecDeque;

use cuewire_dsp::HostTime;
use cuewire_model::session::PeerId;

use super::budget::Budget;
use crate::transport::{Connection, Delivery, SendError, Transport};
use crate::wire::{Bounds, Down, Outbox, Way};

#[derive(Debug)]
struct Queue {
    connection: Connection,
    outbox: Outbox,
    budget: Budget,
    /// It is in [`Mail::busy`] or [`Mail::gathering`].
    busy: bool,
}

#[derive(Debug, Default)]
pub(in crate::server) struct Mail {
    bounds: Bounds,
    /// By the id of each connected client.
    queues: Vec<Option<Box<Queue>>>,
    /// The peers that have been given something to send since the last flush.
    busy: Vec<PeerId>,
    /// Those that wait for their turn, each with since when.
    gathering: VecDeque<(HostTime, PeerId)>,
    /// For the server's own game.
    local: Vec<Down>,
    /// A peer has been told of something that lasts.
    has_news: bool,
}

impl Mail {
    pub(super) fn new(bounds: Bounds) -> Self {
        Self { bounds, ..Self::default() }
    }

    pub(super) fn open(&mut self, peer: PeerId, connection: Connection) {
        let queue = Queue { connection, outbox: Outbox::default(), budget: Budget::default(), busy: false };
        *super::place(&mut self.queues, peer) = Some(Box::new(queue));
    }

    pub(super) fn close(&mut self, peer: PeerId) {
        *super::place(&mut self.queues, peer) = None;
        self.busy.retain(|&busy| busy != peer);
        self.gathering.retain(|waiting| waiting.1 != peer);
    }

    pub fn budget(&mut self, peer: PeerId) -> Option<&mut Budget> {
        Some(&mut self.queues.get_mut(peer.0 as usize)?.as_mut()?.budget)
    }

    /// Has the next flush look at a client's queue.
    pub(super) fn wake(&mut self, peer: PeerId) {
        if let Some(Some(queue)) = self.queues.get_mut(peer.0 as usize)
            && !std::mem::replace(&mut queue.busy, true)
        {
            self.busy.push(peer);
        }
    }

    pub(super) fn push(&mut self, peer: PeerId, way: Way, message: &Down) {
        self.has_news |= way == Way::Reliable && !matches!(message, Down::Post(_));
        if peer == PeerId::SERVER {
            self.local.push(message.clone());
        } else if let Some(Some(queue)) = self.queues.get_mut(peer.0 as usize) {
            queue.budget.charge(queue.outbox.push(way, message, &self.bounds));
            self.wake(peer);
        }
    }

    pub fn has_news(&self) -> bool {
        self.has_news
    }

    /// For a change that no peer is told of.
    pub fn note_news(&mut self) {
        self.has_news = true;
    }

    pub fn forget_news(&mut self) {
        self.has_news = false;
    }

    pub fn take_local(&mut self) -> Vec<Down> {
        std::mem::take(&mut self.local)
    }

    /// Starts the wait of every peer that has been given something.
    pub fn gather(&mut self, now: HostTime) {
        self.gathering.extend(self.busy.drain(..).map(|peer| (now, peer)));
    }

    /// Each peer has its own turn, which wastes no datagram on a half-spent wait and spreads the sending evenly.
    pub fn next_turn(&mut self, held_since: HostTime) -> Option<PeerId> {
        self.gathering.pop_front_if(|first| first.0 <= held_since).map(|first| first.1)
    }

    pub fn waiting_since(&self) -> Option<HostTime> {
        self.gathering.front().map(|first| first.0)
    }

    /// Ends a peer's turn. Gives its connection if that has no room for a reliable packet.
    pub fn flush(
        &mut self,
        peer: PeerId,
        transport: &mut dyn Transport,
        now: HostTime,
        repeats: u8,
    ) -> Option<Connection> {
        let queue = self.queues.get_mut(peer.0 as usize)?.as_mut()?;
        let (connection, mut is_slow) = (queue.connection, false);
        queue.outbox.flush(now, repeats, |delivery, packet| {
            let sent = transport.send(connection, delivery, packet);
            is_slow |= sent == Err(SendError::Full) && delivery == Delivery::Reliable;
        });
        queue.busy = queue.outbox.has_copies() || !queue.budget.is_empty();
        self.busy.extend(queue.busy.then_some(peer));
        is_slow.then_some(connection)
    }
}
