//! The standby copy: the session as records, which lingering clients hold so that any of them can become the host.

use cuewire_dsp::SessionTime;
use cuewire_model::session::PeerId;
use rustc_hash::FxHashMap;

use super::Server;
use super::context::Context;
use crate::journal::Trace;
use crate::wire::{
    ACTIONS_POSTER, Capabilities, Down, Optional, Record, SessionRecord, Slot, SoundId, SoundRecord,
};

/// The most that a copy holds: half of what may wait for a peer.
pub(crate) const MAX_STANDBY_BYTES: usize = 1 << 19;
/// Half of the longest reliable packet.
const MAX_RECORD_BYTES: usize = 1 << 14;
/// A record that keeps changing is sent again after this many seconds, and the whole is looked over as often.
const INTERVAL: f64 = 0.5;
/// Seconds between two looks for each record, which keeps the work to a few percent of a core.
const REST_PER_RECORD: f64 = 4e-5;

/// What a record is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Session,
    Peer(PeerId),
    Entity(u32),
    Value(Slot),
    /// By its serial.
    Sound(u64),
}

/// Takes each record of a part of the server.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Subject, Record);

#[derive(Debug)]
struct Sent {
    number: u64,
    bytes: Vec<u8>,
    changed: Option<SessionTime>,
    is_current: bool,
}

/// The copy as clients have it.
#[derive(Debug, Default)]
pub(super) struct Standby {
    sent: FxHashMap<Subject, Sent>,
    count: u64,
    bytes: usize,
    looked: SessionTime,
    is_incomplete: bool,
}

impl Standby {
    /// Whether something had no room in it.
    pub fn is_incomplete(&self) -> bool {
        self.is_incomplete
    }

    /// Gives the message that brings a record up to date, if one is due.
    fn update(&mut self, subject: Subject, bytes: Vec<u8>, now: SessionTime) -> Option<Down> {
        let is_new = !self.sent.contains_key(&subject);
        if bytes.len() > MAX_RECORD_BYTES || is_new && self.bytes + bytes.len() > MAX_STANDBY_BYTES {
            self.is_incomplete = true;
            return None;
        }
        self.count += u64::from(is_new);
        let new = Sent { number: self.count, bytes: Vec::new(), changed: None, is_current: true };
        let sent = self.sent.entry(subject).or_insert(new);
        sent.is_current = true;
        if sent.bytes == bytes || sent.changed.is_some_and(|at| now.seconds_since(at).abs() < INTERVAL) {
            return None;
        }
        // A change of rights never waits.
        let may_wait = !is_new && matches!(subject, Subject::Sound(_) | Subject::Value(_));
        self.bytes = self.bytes + bytes.len() - sent.bytes.len();
        (sent.bytes, sent.changed) = (bytes, may_wait.then_some(now));
        Some(sent.message())
    }
}

impl Sent {
    fn message(&self) -> Down {
        Down::Optional(Optional::Standby(self.number, self.bytes.clone()))
    }
}

fn holders(cx: &Context) -> Vec<PeerId> {
    let holds = |peer: &PeerId| *peer != PeerId::SERVER && cx.peers.has(*peer, Capabilities::STANDBY);
    cx.peers.present().iter().copied().filter(holds).collect()
}

impl Server {
    /// Sends what has changed along with the messages that changed it, so that a copy agrees with what its holder hears.
    pub(super) fn update_standby(&mut self, anyway: bool) {
        let Self { cx, standby, entities, sounds, .. } = self;
        let waited = cx.now.seconds_since(standby.looked).abs();
        let has_news = cx.peers.mail().has_news() && waited >= standby.sent.len() as f64 * REST_PER_RECORD;
        if !cx.keeps_standby || !(anyway || has_news || waited >= INTERVAL) {
            return;
        }
        let (holders, now, mut messages) = (holders(cx), cx.now, Vec::new());
        (standby.looked, standby.is_incomplete) = (now, false);
        if anyway {
            standby.sent.values_mut().for_each(|sent| sent.changed = None);
        }
        if !holders.is_empty() {
            let sink: Sink =
                &mut |subject, record| messages.extend(standby.update(subject, record.to_bytes(), now));
            let (last_peer, paused_buses) = (cx.peers.last_given(), sounds.paused_buses());
            sink(
                Subject::Session,
                Record::Session(SessionRecord { last_peer, tempo: cx.tempo, paused_buses }),
            );
            cx.peers.records(sink);
            entities.records(sink);
            cx.values.records(sink);
            sounds.records(cx, entities, sink);
        }
        standby.sent.retain(|_, sent| {
            if !sent.is_current {
                standby.bytes -= std::mem::take(&mut sent.bytes).len();
                messages.push(sent.message());
            }
            std::mem::take(&mut sent.is_current)
        });
        messages.iter().for_each(|message| cx.peers.send_to(&holders, message));
        cx.peers.mail().forget_news();
    }

    /// Sends a joiner the whole copy, if it wants one.
    pub(super) fn send_standby(&mut self, peer: PeerId) {
        if peer != PeerId::SERVER && self.cx.peers.has(peer, Capabilities::STANDBY) {
            self.standby.sent.values().for_each(|sent| self.cx.peers.send(peer, &sent.message()));
            self.update_standby(true);
        }
    }

    /// Carries on the session in a copy, whose holder had the id `heir` and is the server from now on. The others have
    /// `patience` seconds to come before their loops are treated as those of peers that have left.
    pub fn restore(&mut self, records: Vec<Record>, heir: PeerId, lineage: u64, patience: f64) {
        let Self { cx, entities, sounds, actions, duplicates, .. } = self;
        let rename = |peer: PeerId| if peer == heir { PeerId::SERVER } else { peer };
        let mut kept = Vec::new();
        cx.lineage = lineage;
        for record in records {
            match record {
                Record::Session(SessionRecord { last_peer, tempo, paused_buses }) => {
                    cx.tempo = tempo;
                    cx.peers.set_last_given(last_peer);
                    paused_buses.into_iter().for_each(|bus| sounds.pause_bus(cx, bus, true, cx.now));
                }
                Record::Peer(peer) if peer.peer == PeerId::SERVER => {}
                Record::Peer(peer) => {
                    self.awaited.extend((peer.peer != heir).then_some(peer.peer));
                    cx.peers.restore(rename(peer.peer), peer, cx.now);
                }
                Record::Entity(entity) => entities.restore(cx, entity, heir),
                Record::Value(value) => {
                    if value.slot.entity.is_none_or(|entity| entities.prepare(cx, entity)) {
                        cx.values.restore(value);
                    }
                }
                Record::Sound(sound) => kept.push(*sound),
            }
        }
        // Sounds come last, since they read the values. The earlier host's take numbers that nobody posts under.
        let mut renamed = Vec::new();
        for SoundRecord { start, .. } in &mut kept {
            let id = match start.post.id.poster {
                PeerId::SERVER | ACTIONS_POSTER => actions.mint(|_| false),
                poster => SoundId { poster: rename(poster), ..start.post.id },
            };
            renamed.push([std::mem::replace(&mut start.post.id, id), id]);
        }
        cx.journal.trace(Trace::Renamed(renamed));
        for sound in kept {
            let post = sound.start.post.clone();
            if sounds.restore(cx, entities, sound, heir) {
                duplicates.insert(&post, None, cx.now);
            }
        }
        self.awaited_until = cx.now.plus_seconds(patience);
        self.advance();
        // A snapshot tells only of what is not yet in sight, and its reader drops the values that it lacks.
        self.entities.lose_sight_of(PeerId::SERVER);
        self.send_snapshot(PeerId::SERVER, None);
    }

    /// Gives up on the peers that have not followed the session to this host.
    pub(super) fn sweep_awaited(&mut self) {
        let Self { cx, entities, sounds, awaited, .. } = self;
        if cx.now >= self.awaited_until {
            awaited.drain(..).for_each(|peer| sounds.orphan(cx, entities, peer, None));
        }
    }
}
