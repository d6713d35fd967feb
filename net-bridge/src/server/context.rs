//! What every part of the server works with.

use std::sync::Arc;

use cuewire_dsp::SessionTime;
use cuewire_model::session::PeerId;
use cuewire_model::tempo::Tempo;
use glam::Vec3;

use super::Rules;
use super::peers::{Item, Peers};
use super::values::Values;
use crate::catalog::Catalog;
use crate::journal::{Journal, Trace};
use crate::notice::Rejection;
use crate::settings::Settings;
use crate::wire::{Down, Moment, Setting, Slot, SoundId, Timing, Way};

/// The furthest ahead that a client may schedule anything, in seconds.
const HORIZON: f64 = 3600.0;

pub(super) struct Context {
    pub now: SessionTime,
    pub bank: Arc<Catalog>,
    pub rules: Rules,
    pub settings: Settings,
    pub seed: u64,
    /// The seed of the session's first host.
    pub lineage: u64,
    /// Clients that ask are sent a standby copy.
    pub keeps_standby: bool,
    pub tempo: Option<Tempo>,
    pub peers: Peers,
    pub values: Values,
    /// The last value that a peer tried to change without the right.
    pub refused_value: Option<(PeerId, Slot)>,
    pub journal: Journal,
}

impl Context {
    /// The first moment that every peer can know of in time.
    pub fn earliest(&self) -> SessionTime {
        self.now.plus_seconds(self.peers.lead())
    }

    /// When what a peer asks for is to happen, for everyone.
    pub fn resolve(&self, peer: PeerId, timing: Timing) -> Result<Moment, Rejection> {
        let time = match timing {
            // A poster's output latency and its clock's error put its present a little ahead of the server's.
            Timing::Now(time) => {
                return Ok(Moment::past(time.min(self.now.plus_seconds(self.rules.max_lead))));
            }
            Timing::At(time) => time.max(self.earliest()),
            Timing::Line(time, quantize) => {
                let tempo = self.tempo.ok_or(Rejection::NoTempo)?;
                tempo.time_of(tempo.next_line(time.max(self.earliest()), quantize))
            }
        };
        let near = peer == PeerId::SERVER || time.seconds_since(self.now) <= HORIZON;
        near.then_some(Moment { time, scheduled: true }).ok_or(Rejection::Untimely)
    }

    pub fn refuse_change(&mut self) {
        self.journal.counts.changes_refused += 1;
    }

    /// A game that sets the same value on every machine is not warned.
    pub fn refuse_value(&mut self, peer: PeerId, slot: Slot, setting: Setting) {
        self.refuse_change();
        if self.values.newest(slot) != setting.plain() {
            self.refused_value = Some((peer, slot));
        }
    }

    pub fn reject(&mut self, id: SoundId, why: Rejection) {
        self.journal.counts.posts_rejected += 1;
        self.journal.trace(Trace::Rejected(id, why.clone()));
        self.peers.send(id.poster, &Down::Rejected(id.number, why));
    }

    pub fn note_relayed(&mut self, id: SoundId, peer: PeerId) {
        self.journal.counts.posts_relayed += 1;
        self.journal.trace(Trace::Relayed(id, peer));
    }

    /// Sends an item, or queues it if the peer has a budget.
    pub fn offer(&mut self, peer: PeerId, priority: u8, position: Option<Vec3>, item: Item) {
        if let Some(item) = self.peers.defer(peer, priority, position, self.now, item) {
            self.deliver(peer, item);
        }
    }

    pub fn send_post(&mut self, peer: PeerId, id: SoundId, message: &Down, way: Way) {
        self.peers.send_by(peer, way, message);
        self.note_relayed(id, peer);
    }

    /// A kept sound is not sent from here, since it goes as it is by then.
    pub fn deliver(&mut self, peer: PeerId, item: Item) {
        match item {
            Item::Post(id, message, way) => self.send_post(peer, id, &message, way),
            Item::Motion(motion) => {
                let way = if motion.resting || motion.teleport { Way::Reliable } else { Way::Fleeting };
                self.peers.send_by(peer, way, &Down::Motion(motion));
            }
            Item::Start(..) => {}
        }
    }
}
