//! Messages of timed bundles, held until shortly before their time so that a recent mapping gives their frame.

use std::collections::BTreeMap;

use super::connection::ClientId;
use super::packet::Tag;
use super::request::{Label, Request};

/// The engine is given a command this many seconds before it mixes that frame, which outlasts a stall here.
pub(super) const LEAD: f64 = 0.5;
/// What all clients together may have waiting. One may have a quarter of it.
const MAX_BYTES: usize = 64 << 20;
/// Roughly what holding a message costs beyond its own bytes.
const OVERHEAD_BYTES: usize = 512;

pub(super) struct PendingMessage {
    pub client: ClientId,
    pub tag: Tag,
    pub label: Label,
    pub request: Request,
    pub bytes: usize,
}

impl PendingMessage {
    pub fn cost(&self) -> usize {
        self.bytes + OVERHEAD_BYTES
    }
}

/// By nanosecond, and then in order of arrival.
type Queue = BTreeMap<(i64, u64), PendingMessage>;

#[derive(Default)]
pub(super) struct Timetable {
    /// What the engine can schedule, and what has to wait here for its very time.
    queues: [Queue; 2],
    arrivals: u64,
    bytes: usize,
}

impl Timetable {
    pub fn has_room_for(client_with_bytes: usize) -> bool {
        client_with_bytes < MAX_BYTES / 4
    }

    /// While too much is waiting, gives up what is furthest ahead. Messages for next year, from clients that
    /// have gone, then cannot keep out those for the next bar.
    pub fn take_excess(&mut self) -> Option<PendingMessage> {
        let lasts = self.queues.iter_mut().filter(|_| self.bytes > MAX_BYTES).filter_map(Queue::last_entry);
        let held = lasts.max_by_key(|last| *last.key())?.remove();
        self.bytes -= held.cost();
        Some(held)
    }

    pub fn hold(&mut self, seconds: f64, held: PendingMessage) {
        self.arrivals += 1;
        self.bytes += held.cost();
        let queue = &mut self.queues[usize::from(!held.request.command.can_be_scheduled())];
        queue.insert(((seconds * 1e9) as i64, self.arrivals), held);
    }

    /// `is_near` says whether a time is within [`LEAD`] of being mixed.
    pub fn take_due(&mut self, is_near: impl Fn(Tag) -> bool) -> Option<PendingMessage> {
        let has_come = |tag: Tag| tag.seconds_since(Tag::now()) <= 0.0;
        let [scheduled, untimed] = &mut self.queues;
        let scheduled =
            scheduled.first_entry().filter(|first| is_near(first.get().tag) || has_come(first.get().tag));
        let held = scheduled.or(untimed.first_entry().filter(|first| has_come(first.get().tag)))?.remove();
        self.bytes -= held.cost();
        Some(held)
    }
}
