//! What the server keeps for one client.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cuewire_dsp::Frame;
use cuewire_engine::Engine;
use serde_json::{Value as Json, json};

use super::connection::PacketBegun;
use super::outbox::{Outbox, Priority};
use super::packet::MAX_PACKET_BYTES;
use super::report;
use super::request::Label;

/// The most syncs, and the most bank changes, that one client may have waiting.
pub(super) const MAX_WAITING: usize = 256;

pub(super) struct Client {
    /// Absent once it has gone, while timed messages of its are still to come.
    pub outbox: Option<Outbox>,
    pub last_heard: Instant,
    pub packet_begun: PacketBegun,
    /// It counts as gone when it has been silent for this long.
    pub timeout: Option<Duration>,
    /// Its loops and emitters outlast it.
    pub keeps: bool,
    pub wants_notices: bool,
    pub meters: Option<Schedule>,
    pub status: Option<Schedule>,
    pub held_bytes: usize,
    pub syncs: VecDeque<Barrier>,
    /// Its loads, unloads and reloads that are not yet done, each with its file.
    pub bank_changes: VecDeque<(Label, Option<PathBuf>)>,
    /// The files that a studio is still sending.
    pub drafts: Vec<(String, Vec<u8>)>,
}

impl Client {
    pub fn new(outbox: Outbox, packet_begun: PacketBegun) -> Self {
        Self {
            outbox: Some(outbox),
            last_heard: Instant::now(),
            packet_begun,
            timeout: None,
            keeps: false,
            wants_notices: false,
            meters: None,
            status: None,
            held_bytes: 0,
            syncs: VecDeque::new(),
            bank_changes: VecDeque::new(),
            drafts: Vec::new(),
        }
    }

    pub fn send(&self, packet: &[u8], weight: Priority) {
        self.outbox.iter().for_each(|outbox| outbox.send(packet, weight));
    }

    /// A command with no answer is acknowledged only if its sender asked, by giving an id.
    pub fn reply(&self, label: &Label, answer: Option<Json>) {
        let Some(answer) = answer.or((label.reply_id != 0).then(|| json!({}))) else { return };
        let mut packet = report::reply(label, &answer);
        if packet.len() > MAX_PACKET_BYTES && matches!(self.outbox, Some(Outbox::Udp(..))) {
            packet = report::error(
                &label.address,
                label.reply_id,
                "the reply is too long for UDP; ask over the socket",
            );
        }
        self.send(&packet, Priority::Answer);
    }

    pub fn answer_syncs(&mut self, engine: &Engine) {
        if self.bank_changes.is_empty() {
            self.syncs.iter_mut().for_each(|barrier| barrier.watch(engine));
            while let Some(barrier) = self.syncs.pop_front_if(|barrier| barrier.is_passed) {
                self.reply(&barrier.label, Some(json!({ "frame": engine.frame() })));
            }
        }
    }

    pub fn unsubscribe(&mut self) {
        (self.wants_notices, self.meters, self.status) = (false, None, None);
    }

    pub fn is_waiting(&self) -> bool {
        self.held_bytes > 0 || !self.syncs.is_empty() || !self.bank_changes.is_empty()
    }
}

/// Something that is sent again and again.
pub(super) struct Schedule {
    period: Duration,
    next: Instant,
}

impl Schedule {
    pub fn new(rate_hz: f64) -> Self {
        Self { period: Duration::from_secs_f64(1.0 / rate_hz), next: Instant::now() }
    }

    pub fn take_turn(&mut self, now: Instant) -> bool {
        let is_due = now >= self.next;
        if is_due {
            self.next = (self.next + self.period).max(now);
        }
        is_due
    }
}

/// A `/sync` that waits for the commands before it to be mixed.
pub(super) struct Barrier {
    label: Label,
    is_passed: bool,
    /// How many commands had been sent to the audio thread before it.
    sent: u64,
    /// Where the clock stood when they had all been taken.
    taken_at: Option<Frame>,
}

impl Barrier {
    pub fn new(label: Label, engine: &Engine) -> Self {
        let sent = engine.internals().commands_sent_and_taken().map_or(0, |(sent, _)| sent);
        Self { label, is_passed: false, sent, taken_at: None }
    }

    /// The audio thread publishes what commands did only after it has taken them, so its clock must move on too.
    fn watch(&mut self, engine: &Engine) {
        let taken = engine.internals().commands_sent_and_taken().map(|(_, taken)| taken);
        self.is_passed = taken.is_none_or(|taken| {
            taken >= self.sent && *self.taken_at.get_or_insert(engine.frame()) < engine.frame()
        });
    }
}
