//! What the server knows of a peer for as long as its connection lasts.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::bank::Event;
use cuewire_model::session::{MAX_SCENES, PeerId};
use glam::Vec3;
use rustc_hash::FxHashMap;

use super::recent::Recent;
use crate::server::bucket::Bucket;
use crate::transport::Connection;
use crate::wire::{Capabilities, Hello, Listeners};

/// The lead that a peer is taken to need until it reports its link, in seconds.
const FIRST_LEAD: f64 = 0.25;
/// Seconds added to every peer's lead, for the server's and the peer's own steps.
const LEAD_MARGIN: f64 = 0.03;
/// How many of its latest one-shots a client can stop for everyone, and how many the server can.
const STOPPABLE: [usize; 2] = [256, 4096];

/// A scene that a peer is ready in.
#[derive(Debug)]
struct Visit {
    scene: Id,
    name: String,
    since: SessionTime,
}

#[derive(Debug, Default)]
pub(in crate::server) struct Presence {
    /// Absent for the server's own game.
    connection: Option<Connection>,
    since: SessionTime,
    /// The server's own game is sent no sounds if it is inert.
    plays: bool,
    capabilities: Capabilities,
    /// 0 if it is unknown.
    fingerprint: u64,
    other_bank: bool,
    visits: Vec<Visit>,
    reported: (u32, Listeners),
    /// Those that count, as the index has them.
    listeners: Listeners,
    lead: f64,
    /// What its last report asked for.
    asked_lead: Option<f64>,
    clock_error: Option<f32>,
    posts: Bucket,
    posts_by_event: FxHashMap<Id, Bucket>,
    recent: Recent,
}

impl Presence {
    pub fn of_server(since: SessionTime, plays: bool) -> Self {
        Self { since, plays, capabilities: Capabilities::ALL, ..Self::default() }
    }

    pub fn of_client(
        connection: Connection,
        since: SessionTime,
        hello: &Hello,
        capabilities: Capabilities,
    ) -> Self {
        Self {
            connection: Some(connection),
            since,
            plays: true,
            capabilities,
            fingerprint: hello.fingerprint,
            reported: (0, hello.listeners.clone()),
            lead: FIRST_LEAD,
            ..Self::default()
        }
    }

    pub fn connection(&self) -> Option<Connection> {
        self.connection
    }

    pub fn since(&self) -> SessionTime {
        self.since
    }

    pub fn plays(&self) -> bool {
        self.plays
    }

    pub fn has(&self, needed: Capabilities) -> bool {
        self.capabilities.has(needed)
    }

    pub fn has_other_bank(&self) -> bool {
        self.other_bank
    }

    /// Compares its bank, which may be `new`, with the server's. Says whether the two have come to differ.
    pub fn compare_banks(&mut self, new: Option<u64>, servers: u64) -> bool {
        self.fingerprint = new.unwrap_or(self.fingerprint);
        let differs = self.fingerprint != 0 && self.fingerprint != servers;
        !std::mem::replace(&mut self.other_bank, differs) && differs
    }

    pub fn lead(&self) -> f64 {
        self.lead
    }

    /// A message takes half a round trip, and its resend a little over one more. One report alone raises nothing,
    /// since it may tell of a hitch.
    pub(super) fn note_link(&mut self, round_trip: f64, latency: f64) {
        let asked = 1.75 * round_trip + latency + LEAD_MARGIN;
        self.lead = self.asked_lead.replace(asked).map_or(asked, |earlier| asked.min(earlier.max(self.lead)));
    }

    pub fn note_clock_error(&mut self, seconds: f32) {
        self.clock_error = Some(seconds);
    }

    pub fn clock_error(&self) -> Option<f64> {
        self.clock_error.map(f64::from)
    }

    /// Since when it has been entitled to the sounds of a scene, or to those of none.
    pub fn ready_since(&self, scene: Option<Id>) -> Option<SessionTime> {
        let Some(scene) = scene else { return Some(self.since) };
        self.visits.iter().find(|visit| visit.scene == scene).map(|visit| visit.since)
    }

    /// Says whether there was room.
    pub fn enter_scene(&mut self, name: &str, since: SessionTime) -> bool {
        let fits = self.visits.len() < MAX_SCENES;
        self.visits.extend(fits.then(|| Visit { scene: Id::of(name), name: name.to_owned(), since }));
        fits
    }

    /// Gives the scene's name, if it was ready in it.
    pub fn leave_scene(&mut self, scene: Id) -> Option<String> {
        self.visits.extract_if(.., |visit| visit.scene == scene).next().map(|visit| visit.name)
    }

    /// Says whether this report is the newest.
    pub fn report_listeners(&mut self, count: u32, listeners: Listeners) -> bool {
        let is_newest = count >= self.reported.0;
        if is_newest {
            self.reported = (count, listeners);
        }
        is_newest
    }

    /// Takes the listeners that the server's game has supplied, or with none its own. Gives those that it had.
    pub(super) fn choose_listeners(&mut self, supplied: &Listeners) -> Listeners {
        let chosen = if supplied.is_empty() { &self.reported.1 } else { supplied };
        std::mem::replace(&mut self.listeners, chosen.clone())
    }

    pub(super) fn listeners(&self) -> &[Vec3] {
        &self.listeners
    }

    /// From its nearest listener, if it has one.
    pub fn distance_to(&self, point: Vec3) -> Option<f32> {
        self.listeners.iter().map(|listener| listener.distance(point)).reduce(f32::min)
    }

    /// Counts a post against its event's rate and its own. A second's worth may come at once, since a resend
    /// bunches posts that were made evenly.
    pub fn may_post(&mut self, event: &Event, now: SessionTime, rate_hz: f64) -> bool {
        let take = |bucket: &mut Bucket, rate: f64| bucket.take(1.0, now, rate, rate.max(1.0));
        let of_event = event.net.max_rate_hz.map(f64::from);
        of_event.is_none_or(|rate| take(self.posts_by_event.entry(event.id).or_default(), rate))
            && take(&mut self.posts, rate_hz)
    }

    pub fn note_receivers(&mut self, number: u16, receivers: &[PeerId]) {
        self.recent.push(number, receivers, STOPPABLE[usize::from(self.connection.is_none())]);
    }

    /// Of one of its latest one-shots.
    pub fn receivers_of(&self, number: u16) -> Vec<PeerId> {
        self.recent.receivers_of(number)
    }
}
