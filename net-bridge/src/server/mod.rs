//! The authority of a session. It is told the time and what has arrived, and says what to send.
//!
//! The server's own game is peer 0, whose messages are passed without being encoded. Whether a peer should have a
//! sound is decided in one place, `reconcile`, which every change of audience, scene, hiding or distance calls.

mod actions;
mod admission;
mod bucket;
mod budget;
mod entities;
mod flush;
mod index;
mod interest;
mod orders;
mod posts;
mod recent;
mod report;
mod rules;
mod seats;
mod sounds;
mod twins;
mod values;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::bank::Bank;
use cuewire_model::session::{Key, PeerId};
use cuewire_model::tempo::Tempo;
pub use rules::{AdmissionHook, Applicant, ClientPost, Rules, Validator, Verdict};
use rustc_hash::FxHashMap;

use self::actions::Deed;
use self::admission::Link;
use self::entities::Entity;
use self::interest::Subject;
use self::seats::{Line, Seat, Seats};
use self::sounds::Sound;
use self::twins::Twins;
use self::values::Value;
use crate::exchange::Habits;
use crate::journal::Journal;
use crate::notice::{Ending, Rejection};
use crate::transport::Connection;
use crate::wire::{Down, Moment, Slot, SoundId, Timing, Up};

/// The furthest ahead that a client may schedule anything, in seconds.
const HORIZON: f64 = 3600.0;
/// Seconds added to every peer's lead, for the server's and the peer's own steps.
const LEAD_MARGIN: f64 = 0.03;

#[derive(Debug)]
enum Timer {
    /// A kept sound is over.
    Expire(SoundId),
    /// An action of a post is due.
    Act(Deed),
    /// A value's throttle lets it out again.
    Release(Slot),
    /// A scheduled value has taken effect.
    Settle(Slot),
    /// A keyed post that its poster had no right to has waited long enough for its twin.
    Doubt(SoundId, (Id, Key), Rejection),
}

/// When a timer fires, and a number that tells it from others.
type TimerKey = (SessionTime, u64);

pub(crate) struct Server {
    bank: Arc<Bank>,
    rules: Rules,
    habits: Habits,
    seed: u64,
    now: SessionTime,
    pub journal: Journal,
    links: FxHashMap<Connection, Link>,
    seats: Seats,
    last_seated: PeerId,
    sounds: FxHashMap<SoundId, Sound>,
    owned: BTreeSet<(PeerId, SoundId)>,
    twins: Twins,
    entities: FxHashMap<u32, Entity>,
    /// How far an entity with no sound is seen.
    entity_range: f32,
    values: BTreeMap<Slot, Value>,
    tempo: Option<Tempo>,
    lead: f64,
    timers: BTreeMap<TimerKey, Timer>,
    deeds: FxHashMap<SoundId, Vec<TimerKey>>,
    /// Numbers timers, sounds and entities.
    serial: u64,
    /// Everything whose neighbours are looked at again, in turn.
    round: VecDeque<(Subject, u64)>,
    /// How many of them are due.
    reviews_owed: f64,
    reviewed: SessionTime,
    swept: SessionTime,
    pongs: Vec<(Connection, u16, SessionTime)>,
    closing: Vec<(Connection, Ending)>,
    /// Spare room for the receivers of a post.
    receivers: Vec<PeerId>,
}

impl Server {
    /// `plays` says whether the server's own game is to be sent sounds.
    pub fn new(
        bank: Arc<Bank>,
        rules: Rules,
        habits: Habits,
        seed: u64,
        now: SessionTime,
        plays: bool,
    ) -> Self {
        let mut seats = Seats::default();
        seats.bounds = rules.bounds;
        let line = Some(Line::new(None, now, plays));
        let name_id = rules.name.unwrap_or_default();
        *seats.place(PeerId::SERVER) = Some(Seat { name_id, line, ..Seat::default() });
        seats.present.set(PeerId::SERVER, true);
        seats.relocate(PeerId::SERVER);
        let mut server = Self {
            bank: bank.clone(),
            rules,
            habits,
            seed,
            now,
            journal: Journal::default(),
            links: FxHashMap::default(),
            seats,
            last_seated: PeerId::SERVER,
            sounds: FxHashMap::default(),
            owned: BTreeSet::new(),
            twins: Twins::default(),
            entities: FxHashMap::default(),
            entity_range: 0.0,
            values: BTreeMap::new(),
            tempo: None,
            lead: 0.0,
            timers: BTreeMap::new(),
            deeds: FxHashMap::default(),
            serial: 0,
            round: VecDeque::new(),
            reviews_owed: 0.0,
            reviewed: now,
            swept: now,
            pongs: Vec::new(),
            closing: Vec::new(),
            receivers: Vec::new(),
        };
        server.adopt(bank);
        server
    }

    pub fn adopt(&mut self, bank: Arc<Bank>) {
        let shortest =
            bank.events.iter().filter_map(|event| Some(event.spatial.as_ref()?.far)).reduce(f32::min);
        self.entity_range = self.rules.entity_range.or(shortest).unwrap_or(0.0);
        self.bank = bank;
    }

    pub fn set_time(&mut self, now: SessionTime) {
        self.now = now;
    }

    /// What the server's own game has been sent.
    pub fn take_local(&mut self) -> Vec<Down> {
        std::mem::take(&mut self.seats.local)
    }

    /// Acts on a message from a peer that has been admitted.
    pub fn handle(&mut self, peer: PeerId, message: Up) {
        match message {
            Up::Hello(_) | Up::OtherVersion(_) => {
                self.expel(peer, Ending::Malformed("a second hello".into()))
            }
            Up::Goodbye => self.expel(peer, Ending::Left),
            Up::Ping(_) => {}
            Up::Report { round_trip, latency } => self.note_link(peer, round_trip.into(), latency.into()),
            Up::Listeners(count, listeners) => self.note_listeners(peer, count, listeners),
            Up::Ready(scene, visit) => self.enter_scene(peer, scene, visit),
            Up::Leave(scene) => self.leave_scene(peer, scene),
            Up::Ask(ask) => self.consider(peer, ask),
            Up::Stop(sound, fade, timing) => self.stop(peer, sound, fade, timing),
            Up::Adjust(sound, adjustment) => self.adjust(peer, sound, adjustment),
            Up::Set(slot, setting, timing) => self.set(peer, slot, setting, timing),
            Up::Motion(motion) => self.note_motion(peer, motion),
            Up::Claim(entity) => self.claim(peer, entity),
            Up::Despawn(entity) if self.commands(peer, entity) => self.despawn(entity, Some(peer)),
            Up::Despawn(_) => self.journal.counts.changes_refused += 1,
        }
    }

    /// Does what time has made due.
    pub fn advance(&mut self) {
        while let Some(first) = self.timers.first_entry().filter(|first| first.key().0 <= self.now) {
            match first.remove_entry() {
                (_, Timer::Expire(sound)) => self.forget(sound),
                (key, Timer::Act(deed)) => self.act_on_time(key, deed),
                (_, Timer::Release(slot)) => self.release(slot),
                (_, Timer::Settle(slot)) => self.settle(slot),
                (_, Timer::Doubt(sound, key, why)) => self.end_doubt(sound, key, why),
            }
        }
        // Time supplied by the game may step back.
        if self.now.seconds_since(self.swept).abs() >= 0.25 {
            self.swept = self.now;
            self.sweep_connections();
            self.twins.sweep(self.now);
            self.measure_lead();
        }
        self.review_some();
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn set_timer(&mut self, time: SessionTime, timer: Timer) -> TimerKey {
        let key = (time, self.next_serial());
        self.timers.insert(key, timer);
        key
    }

    /// A message takes half a round trip, and its resend a little over one more.
    fn note_link(&mut self, peer: PeerId, round_trip: f64, latency: f64) {
        if let Some(line) = self.seats.line_mut(peer) {
            line.lead = 1.75 * round_trip + latency + LEAD_MARGIN;
            self.lead = self.lead.max(line.lead.min(self.rules.max_lead));
        }
    }

    fn measure_lead(&mut self) {
        let leads = self.seats.present.iter().filter_map(|&peer| Some(self.seats.line(peer)?.lead));
        self.lead = leads.fold(0.0, f64::max).min(self.rules.max_lead);
    }

    /// When what a peer asks for is to happen, for everyone.
    fn resolve(&self, peer: PeerId, timing: Timing) -> Result<Moment, Rejection> {
        let earliest = self.now.plus_seconds(self.lead);
        let time = match timing {
            // A poster's output latency and its clock's error put its present a little ahead of the server's.
            Timing::Now(time) => {
                return Ok(Moment::past(time.min(self.now.plus_seconds(self.rules.max_lead))));
            }
            Timing::At(time) => time.max(earliest),
            Timing::Line(time, quantize) => {
                let tempo = self.tempo.ok_or(Rejection::NoTempo)?;
                tempo.time_of(tempo.next_line(time.max(earliest), quantize))
            }
        };
        let near = peer == PeerId::SERVER || time.seconds_since(self.now) <= HORIZON;
        near.then_some(Moment { time, scheduled: true }).ok_or(Rejection::Untimely)
    }
}
