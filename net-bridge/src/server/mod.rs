//! The authority of a session. It is told the time and what has arrived, and says what to send.
//!
//! The server's own game is peer 0, whose messages are passed without being encoded. `Server` only passes work
//! between its parts, each of which knows those before it: peers and values, entities, sounds, actions.

mod actions;
mod addressees;
mod admission;
mod bucket;
mod checks;
mod connections;
mod context;
mod duplicates;
mod entities;
mod peers;
mod posts;
mod relay;
mod rules;
mod sounds;
mod standby;
mod timers;
mod values;
mod voices;

use std::sync::Arc;

use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::Handle;
use cuewire_model::command::Plays;
use cuewire_model::session::{PeerId, ServerCall};
use cuewire_model::tempo::Tempo;
pub use rules::{AdmissionHook, Applicant, ClientPost, Rules, Validator, Verdict};

use self::actions::{Actions, Ducks};
use self::addressees::Addressees;
use self::admission::Undecided;
use self::connections::Connections;
use self::context::Context;
use self::duplicates::Duplicates;
use self::entities::Entities;
use self::peers::{Item, Peers, Presence};
use self::relay::Relay;
use self::sounds::{Ended, Sounds};
pub(crate) use self::standby::MAX_STANDBY_BYTES;
use self::standby::Standby;
use self::values::{Update, Values};
use self::voices::Voices;
use crate::catalog::Catalog;
use crate::journal::{Journal, Trace, Withheld};
use crate::notice::Ending;
use crate::replication::refusal_of;
use crate::settings::Settings;
use crate::status::{LoopRecord, PeerStatus, SessionStatus};
use crate::transport::Transport;
use crate::wire::{Cause, Down, HAS_VOICE_CHAT, Optional, SoundId, Timing, Up};

/// A datagram costs far more than a message, so a server with many peers holds a message while others for the same
/// peer join it: this many seconds for each peer beyond the first few, up to the second figure.
const GATHERING: (f64, f64) = (1e-4, 5.5e-3);
const FEW_PEERS: usize = 32;
/// Seconds between looks at what need not be punctual.
const SWEEP_INTERVAL: f64 = 0.25;

pub(crate) struct Server {
    cx: Context,
    connections: Connections,
    undecided: Vec<Undecided>,
    entities: Entities,
    sounds: Sounds,
    relay: Relay,
    duplicates: Duplicates,
    actions: Actions,
    ducks: Ducks,
    addressees: Addressees,
    voices: Voices,
    standby: Standby,
    /// The peers of an earlier host that have yet to come, and until when their loops wait for them.
    awaited: Vec<PeerId>,
    awaited_until: SessionTime,
    swept: SessionTime,
}

impl Server {
    /// `plays` says whether the server's own game is to be sent sounds.
    pub fn new(
        bank: Arc<Catalog>,
        rules: Rules,
        settings: Settings,
        seed: u64,
        now: SessionTime,
        plays: bool,
    ) -> Self {
        let (peers, values) =
            (Peers::new(&rules, Presence::of_server(now, plays)), Values::new(bank.clone()));
        let mut server = Self {
            connections: Connections::new(rules.max_message_rate_hz),
            cx: Context {
                now,
                bank: bank.clone(),
                keeps_standby: rules.migrate.unwrap_or(plays),
                rules,
                settings,
                seed,
                lineage: seed,
                tempo: None,
                refused_value: None,
                peers,
                values,
                journal: Journal::default(),
            },
            undecided: Vec::new(),
            entities: Entities::default(),
            sounds: Sounds::default(),
            relay: Relay::default(),
            duplicates: Duplicates::default(),
            actions: Actions::default(),
            ducks: Ducks::default(),
            addressees: Addressees::default(),
            voices: Voices::default(),
            standby: Standby::default(),
            awaited: Vec::new(),
            awaited_until: now,
            swept: now,
        };
        server.adopt(bank);
        server
    }

    pub fn adopt(&mut self, bank: Arc<Catalog>) {
        let shortest =
            bank.events.iter().filter_map(|event| Some(event.spatial.as_ref()?.far)).reduce(f32::min);
        self.entities.set_range(self.cx.rules.entity_range.or(shortest).unwrap_or(0.0));
        self.cx.values.adopt(bank.clone());
        if std::mem::replace(&mut self.cx.bank, bank).fingerprint != self.cx.bank.fingerprint {
            self.cx.peers.send_to_all(&Down::Optional(Optional::Bank(self.cx.bank.fingerprint)));
            self.cx.peers.present().to_vec().into_iter().for_each(|peer| self.compare_banks(peer, None));
        }
    }

    pub fn set_time(&mut self, now: SessionTime) {
        self.cx.now = now;
    }

    pub fn journal(&mut self) -> &mut Journal {
        &mut self.cx.journal
    }

    pub fn connections(&self) -> usize {
        self.connections.len()
    }

    /// What the server's own game has been sent.
    pub fn take_local(&mut self) -> Vec<Down> {
        self.cx.peers.mail().take_local()
    }

    /// Acts on a message from a peer that has been admitted.
    pub fn handle(&mut self, peer: PeerId, message: Up) {
        let Self { cx, entities, sounds, .. } = self;
        match message {
            Up::Hello(_) | Up::OtherVersion(_) => {
                self.expel(peer, Ending::Malformed("a second hello".into()))
            }
            Up::Goodbye => self.expel(peer, Ending::Left),
            Up::Ping(_) => {}
            Up::Report { round_trip, latency } => cx.peers.note_link(peer, round_trip.into(), latency.into()),
            Up::Listeners(count, listeners) => {
                if cx
                    .peers
                    .presence_mut(peer)
                    .is_some_and(|presence| presence.report_listeners(count, listeners))
                {
                    self.relocate(peer);
                }
            }
            Up::Ready(scene, visit) => self.enter_scene(peer, &scene, visit),
            Up::Leave(scene) => self.leave_scene(peer, scene),
            Up::Ask(ask) => self.consider(peer, ask),
            Up::Stop(sound, fade, timing) => {
                sounds.stop(cx, entities, peer, sound, fade, sounds.on_music(cx, timing))
            }
            Up::Adjust(sound, adjustment) => sounds.adjust(cx, entities, peer, sound, adjustment, None),
            Up::AdjustAt(sound, adjustment, timing) => {
                sounds.adjust(cx, entities, peer, sound, adjustment, Some(sounds.on_music(cx, timing)))
            }
            Up::Resend(sound) => sounds.resend(cx, entities, sound, peer),
            Up::Set(slot, setting, timing) => {
                let timing = sounds.on_music(cx, timing);
                self.set(peer, slot, setting, timing)
            }
            Up::Motion(motion) => entities.note_motion(cx, peer, motion),
            Up::Claim(entity) if entities.grants_claim(cx, peer, entity) => {
                self.set_owner(entity, Some(peer), peer != PeerId::SERVER)
            }
            Up::Claim(_) => {}
            Up::Despawn(entity) if entities.speaks_for(peer, entity) => self.despawn(entity, Some(peer)),
            Up::Despawn(_) => cx.refuse_change(),
            Up::ClockError(seconds) => {
                cx.peers.presence_mut(peer).into_iter().for_each(|it| it.note_clock_error(seconds));
            }
            Up::Bank(fingerprint) => self.compare_banks(peer, Some(fingerprint)),
            Up::Voice(message) if HAS_VOICE_CHAT => self.voices.handle(cx, entities, peer, message),
            Up::Voice(_) => {}
        }
        self.propagate();
    }

    /// Does what only the server's own game can ask for.
    pub fn call(&mut self, call: ServerCall) {
        self.cx.peers.mail().note_news();
        match call {
            ServerCall::Group(peer, group, member) => {
                let Some(peer) = self.id_for(peer) else { return };
                self.cx.peers.set_group(peer, group, member);
                self.sounds.survey(&mut self.cx, &mut self.entities, peer, false);
            }
            ServerCall::Own(entity, None) => self.set_owner(entity, None, false),
            ServerCall::Own(entity, Some(peer)) => {
                _ = self.id_for(peer).inspect(|&peer| self.set_owner(entity, Some(peer), false))
            }
            ServerCall::Hide(entity, peer, hidden) => {
                let Some(peer) = self.id_for(peer) else { return };
                self.entities.hide(&mut self.cx, entity, peer, hidden);
                for sound in self.entities.sounds(entity) {
                    self.sounds.reconcile(&mut self.cx, &mut self.entities, sound, peer, Cause::Approached);
                }
            }
            ServerCall::Listeners(peer, listeners) => {
                let Some(peer) = self.id_for(peer) else { return };
                self.cx.peers.supply_listeners(peer, listeners);
                self.relocate(peer);
            }
            ServerCall::Kick(peer, reason) => {
                if let Some(peer) = self.cx.peers.find(peer) {
                    self.expel(peer, Ending::Refused(reason));
                }
            }
            ServerCall::Silence(peer, on) => {
                _ = self.id_for(peer).inspect(|&peer| self.cx.peers.silence(peer, on))
            }
            ServerCall::Tempo(bpm, beats_per_bar, from) => {
                // A change must reach every peer before its bar. The first grid has nothing to interrupt.
                let earliest = if self.cx.tempo.is_some() { self.cx.earliest() } else { self.cx.now };
                let from = from.map_or(earliest, |from| from.max(earliest));
                self.call(ServerCall::AdoptTempo(Tempo::changed(self.cx.tempo, from, bpm, beats_per_bar)));
            }
            ServerCall::AdoptTempo(tempo) => {
                self.cx.tempo = Some(tempo);
                self.cx.peers.send_to_all(&Down::Tempo(tempo));
            }
        }
        self.propagate();
    }

    /// Stops those of the plays that the server's own game has named which it is not sent.
    pub fn stop_unheard(&mut self, plays: Plays, fade: f32, timing: Timing) {
        let timing = self.sounds.on_music(&self.cx, timing);
        self.sounds.stop_unheard(&mut self.cx, &mut self.entities, plays, fade, timing);
        self.propagate();
    }

    fn relocate(&mut self, peer: PeerId) {
        if self.cx.peers.relocate(peer) && self.cx.rules.culling {
            self.sounds.survey(&mut self.cx, &mut self.entities, peer, false);
        }
    }

    /// Gives an entity an owner, and with it the loops that its earlier owner had on it.
    fn set_owner(&mut self, entity: u32, owner: Option<PeerId>, claimed: bool) {
        let Self { cx, entities, sounds, .. } = self;
        let Some(earlier) = entities.set_owner(cx, entity, owner, claimed) else { return };
        let heir = owner.filter(|&owner| cx.peers.present().has(owner)).unwrap_or(PeerId::SERVER);
        for sound in entities.sounds(entity) {
            if sounds.owner(sound) == earlier.unwrap_or(PeerId::SERVER) {
                sounds.hand_over(cx, entities, sound, heir);
            }
        }
    }

    fn despawn(&mut self, entity: u32, by: Option<PeerId>) {
        if let Some(despawned) = self.entities.despawn(&mut self.cx, entity, by) {
            self.sounds.lose_entity(&mut self.cx, &mut self.entities, despawned);
            self.cx.values.forget(entity);
        }
    }

    /// Passes what has happened to values and sounds on to the parts that they do not know.
    fn propagate(&mut self) {
        for update in self.cx.values.take_updates() {
            match update {
                Update::Send(slot, except, message) => {
                    self.entities.broadcast(&mut self.cx, slot, except, &message)
                }
                Update::Changed(slot, time) => self.sounds.follow(&self.cx, &self.entities, slot, time),
            }
        }
        for ended in self.sounds.take_ended() {
            match ended {
                Ended::Stopped(post, moment) => self.actions.cancel(post, moment),
                Ended::Keyed(key, may_return) => self.duplicates.ended(key, self.cx.now, may_return),
            }
        }
    }

    /// Does what time has made due.
    pub fn advance(&mut self) {
        let now = self.cx.now;
        while self.cx.values.advance([now, self.cx.earliest()]) {
            self.propagate();
        }
        self.sounds.advance(&mut self.cx, &mut self.entities);
        self.propagate();
        while let Some(action) = self.actions.pop_due(now) {
            self.act(&action);
            self.propagate();
        }
        self.duplicates.advance(&mut self.cx);
        self.greet_undecided();
        // Time supplied by the game may step back.
        if now.seconds_since(self.swept).abs() >= SWEEP_INTERVAL {
            self.swept = now;
            self.sweep_connections();
            self.sweep_awaited();
            self.addressees.sweep(&mut self.cx);
            self.cx.peers.measure_lead();
            self.propagate();
        }
        self.sounds.review(&mut self.cx, &mut self.entities);
    }

    /// Sends what is due, and says when there is next something to do.
    pub fn flush(&mut self, transport: &mut dyn Transport, now: HostTime) -> Option<HostTime> {
        let hold = (self.connections.len().saturating_sub(FEW_PEERS) as f64 * GATHERING.0).min(GATHERING.1);
        let mut slow = Vec::new();
        self.update_standby(false);
        self.cx.peers.mail().gather(now);
        while let Some(peer) = self.cx.peers.mail().next_turn(now.plus_seconds(-hold)) {
            self.spend(peer);
            slow.extend(self.cx.peers.mail().flush(peer, transport, now, self.cx.settings.repeats));
        }
        slow.into_iter().for_each(|connection| self.close(connection, Ending::TooSlow));
        self.connections.say_farewells(transport);
        let timers = [
            self.cx.values.next_timer(),
            self.sounds.next_timer(),
            self.actions.next_timer(),
            self.duplicates.next_timer(),
        ];
        let timer = timers
            .into_iter()
            .flatten()
            .min()
            .map(|first| now.plus_seconds(first.seconds_since(self.cx.now)));
        self.cx
            .peers
            .mail()
            .waiting_since()
            .map(|since| since.plus_seconds(hold))
            .into_iter()
            .chain(timer)
            .min()
    }

    /// Sends what a peer's budget allows.
    fn spend(&mut self, peer: PeerId) {
        let Self { cx, entities, sounds, .. } = self;
        let (Some(rate), Some(budget)) = (cx.rules.budget_bytes_per_second, cx.peers.mail().budget(peer))
        else {
            return;
        };
        let mut dropped = budget.rank(cx.now.plus_seconds(-cx.settings.max_post_age));
        while let Some(item) = cx.peers.mail().budget(peer).and_then(|budget| budget.pop(cx.now, rate)) {
            match item {
                Item::Start(id, cause) => sounds.send_start(cx, entities, id, peer, cause),
                Item::Motion(motion) if !entities.is_watched_by(motion.entity, peer) => {}
                item => cx.deliver(peer, item),
            }
        }
        dropped.extend(cx.peers.mail().budget(peer).into_iter().flat_map(|budget| budget.trim()));
        cx.journal.counts.posts_dropped += dropped.len() as u64;
        dropped.into_iter().for_each(|id| cx.journal.trace(Trace::Withheld(id, peer, Withheld::OverBudget)));
    }

    /// Answers the pings that have arrived. `now` is read just before the transport is flushed.
    pub fn answer_pings(&mut self, transport: &mut dyn Transport, now: SessionTime) {
        self.connections.answer_pings(transport, now);
    }

    /// Ends the session for every peer.
    pub fn close_all(&mut self) {
        self.update_standby(true);
        self.connections.close_all();
    }

    /// Every loop, in the order of posting. `played` gives the handle of one that the server's own game has.
    pub fn loops(&self, played: impl Fn(SoundId) -> Option<Handle>) -> Vec<LoopRecord> {
        self.sounds.loops(played)
    }

    pub fn describe(&self, transport: &dyn Transport, status: &mut SessionStatus) {
        let (cx, mut unplaced, mut other_banks) = (&self.cx, 0, 0);
        for (peer, name, presence) in cx.peers.presences() {
            let Some(link) = presence.connection().map(|connection| transport.stats(connection)) else {
                continue;
            };
            unplaced += usize::from(cx.peers.unplaced().has(peer));
            other_banks += usize::from(presence.has_other_bank());
            status.peers.push(PeerStatus {
                peer,
                name: name.to_owned(),
                round_trip: link.round_trip,
                loss: link.loss,
                clock_error: presence.clock_error(),
                bytes_sent: link.bytes_sent,
                bytes_received: link.bytes_received,
                loops: self.sounds.count_of(peer, cx.now),
            });
        }
        (status.lead, status.counts) = (Some(cx.peers.lead()), cx.journal.counts);
        let (peers, warnings) = (status.peers.len(), &mut status.warnings);
        if cx.rules.culling && unplaced > 0 {
            warnings.push(format!(
                "culling is on, but {unplaced} of {peers} peers have no listener position and get every sound"
            ));
        }
        if other_banks > 0 {
            warnings
                .push(format!("{other_banks} of {peers} peers have a bank that differs from the server's"));
        }
        if let Some((peer, slot)) = cx.refused_value {
            warnings.extend(refusal_of(&cx.bank, slot, format_args!("peer {}", peer.0)));
        }
        if self.standby.is_incomplete() {
            warnings.push(
                "the session is too large for its standby copy, so a new host would lack some of it".into(),
            );
        }
        if cx.peers.lead() >= cx.rules.max_lead {
            warnings.push(
                "a peer's link needs more than the longest lead, so it may miss scheduled posts".into(),
            );
        }
    }
}
