//! A server's settings, and the game's hooks into it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuewire_dsp::{Cents, Decibels};
use cuewire_model::Id;
use cuewire_model::session::{Key, PeerId};
use glam::Vec3;

use crate::wire::{Ask, Bounds, Hello, Listeners};

/// The game's answer: yes, or no with a reason that the peer is told.
pub type Verdict = Result<(), String>;
/// Decides who joins.
pub type AdmissionHook = Box<dyn FnMut(&mut Applicant) -> Verdict + Send>;
/// Decides which posts of clients are relayed.
pub type Validator = Box<dyn FnMut(&ClientPost) -> Verdict + Send>;

/// See `cuewire::HostOptions`, whose methods have these names.
#[expect(missing_docs, reason = "each is described once, on the public builder")]
pub struct Rules {
    pub name: Option<String>,
    pub max_peers: usize,
    pub culling: bool,
    pub entity_range: Option<f32>,
    pub bounds: Bounds,
    pub budget_bytes_per_second: Option<f64>,
    pub max_post_rate_hz: f64,
    pub max_message_rate_hz: f64,
    pub max_loops_per_peer: usize,
    pub max_post_distance: Option<f32>,
    pub max_claims_per_peer: usize,
    pub max_lead: f64,
    pub voice_chat: bool,
    pub max_talkers: usize,
    pub migrate: Option<bool>,
    pub admission: Option<AdmissionHook>,
    pub validator: Option<Validator>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            name: None,
            max_peers: 1024,
            culling: false,
            entity_range: None,
            bounds: Bounds::default(),
            budget_bytes_per_second: None,
            max_post_rate_hz: 250.0,
            max_message_rate_hz: 4000.0,
            max_loops_per_peer: 64,
            max_post_distance: None,
            max_claims_per_peer: 0,
            max_lead: 1.5,
            voice_chat: true,
            max_talkers: 4,
            migrate: None,
            admission: None,
            validator: None,
        }
    }
}

/// Runs a hook of the game's. One that panics has said no.
pub(super) fn ask_game(hook: impl FnOnce() -> Verdict) -> Verdict {
    catch_unwind(AssertUnwindSafe(hook)).unwrap_or_else(|_| Err("the server's check failed".into()))
}

/// A machine that asks to join, as the admission hook sees it.
///
/// It lives for one call of the hook, on the network's thread; not real-time safe.
#[derive(Debug)]
pub struct Applicant<'a> {
    pub(super) is_returning: bool,
    pub(super) peer: PeerId,
    pub(super) hello: &'a Hello,
    pub(super) groups: Vec<Id>,
    pub(super) listeners: Listeners,
}

impl Applicant<'_> {
    /// Whether it was in the session, and lost its connection within the last minute.
    #[doc(hidden)]
    pub fn is_returning(&self) -> bool {
        self.is_returning
    }

    /// The id that it will have.
    pub fn peer(&self) -> PeerId {
        self.peer
    }

    /// What it calls itself. Nothing but this hook checks that.
    pub fn name(&self) -> &str {
        &self.hello.name
    }

    /// The game's own proof of who it is.
    pub fn ticket(&self) -> &[u8] {
        &self.hello.ticket
    }

    /// Puts it in a group before its snapshot is taken.
    pub fn add_to_group(&mut self, group: &str) {
        self.groups.push(Id::of(group));
    }

    /// Adds a listener for it before its snapshot is taken, in place of those that it reports. The position is in
    /// metres, with +y up and −z ahead. One that is not finite, or a fifth, is ignored.
    pub fn add_listener(&mut self, position: [f32; 3]) {
        if Vec3::from(position).is_finite() {
            let _ = self.listeners.try_push(position.into());
        }
    }
}

/// A client's post that has passed the built-in checks, as the validator sees it.
///
/// It lives for one call of the hook, on the network's thread; not real-time safe.
#[derive(Debug)]
pub struct ClientPost<'a> {
    pub(super) ask: &'a Ask,
    pub(super) event: &'a str,
}

impl ClientPost<'_> {
    /// Who made it.
    pub fn peer(&self) -> PeerId {
        self.ask.post.id.poster
    }

    /// Its event's name.
    pub fn event(&self) -> &str {
        self.event
    }

    /// Where it is, in metres, with +y up and −z ahead.
    pub fn position(&self) -> Option<[f32; 3]> {
        self.ask.post.position.map(Into::into)
    }

    /// The network id of what it follows.
    pub fn entity(&self) -> Option<u32> {
        self.ask.post.entity
    }

    /// The game's identity for it.
    pub fn key(&self) -> Option<Key> {
        self.ask.post.key
    }

    /// Whether it is a loop.
    pub fn is_loop(&self) -> bool {
        self.ask.lasting
    }

    /// What it adds to its event's level.
    pub fn volume(&self) -> Decibels {
        self.ask.post.volume
    }

    /// What it adds to its event's pitch.
    pub fn pitch(&self) -> Cents {
        self.ask.post.pitch
    }

    /// Its own value for a parameter.
    pub fn parameter(&self, name: &str) -> Option<f32> {
        let id = Id::of(name);
        self.ask.post.parameters.iter().find(|own| own.0 == id).map(|own| own.1)
    }

    /// Whether it gives a switch this value.
    pub fn has_switch(&self, group: &str, value: &str) -> bool {
        self.ask.post.switches.contains(&(Id::of(group), Id::of(value)))
    }
}
