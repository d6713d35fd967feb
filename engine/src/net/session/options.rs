//! How to host a session, and how to join one.

use std::fmt::{self, Display};
use std::net::SocketAddr;

use cuewire_net_bridge::exchange::{Retry, Role, Settings};
use cuewire_net_bridge::secure::SessionKey;
use cuewire_net_bridge::server::{Applicant, ClientPost, Rules};
use cuewire_net_bridge::transport::{Joint, Transport};
use cuewire_net_bridge::wire::{Bounds, MAX_PEER_ID, MAX_TICKET_BYTES};
use glam::Vec3;

use crate::{Result, check, shell};

/// ENet slots beyond the peer limit, so that a full server can say that it is.
const SPARE_SLOTS: usize = 16;

fn slots(rules: &Rules) -> usize {
    (rules.max_peers + SPARE_SLOTS).min(MAX_PEER_ID as usize)
}

/// The connections that peers and handshakes may take, which leaves some for calls to be answered on.
pub(crate) fn room(rules: &Rules) -> usize {
    slots(rules) - SPARE_SLOTS / 2
}

enum Carrier {
    Address(String),
    Own(Box<dyn Transport>),
}

/// What both ends of a session are made of.
pub(crate) struct Parts<T> {
    pub transport: T,
    pub key: Option<SessionKey>,
    pub settings: Settings,
    pub seed: Option<u64>,
    pub migrates: bool,
}

type Opened = Parts<Box<dyn Transport>>;

impl Parts<Carrier> {
    fn new(transport: Carrier) -> Self {
        Self { transport, key: None, settings: Settings::default(), seed: None, migrates: false }
    }

    fn open(self, by_address: impl FnOnce(&str) -> Result<Box<dyn Transport>>) -> Result<Opened> {
        let Self { transport, key, settings, seed, migrates } = self;
        check::within("linger", settings.linger, 0.0..=3600.0)?;
        check::within("max_post_age", settings.max_post_age, 0.0..=3600.0)?;
        check::within("repeats", settings.repeats, 0..=8)?;
        check::within("confirm_time", settings.confirm_time, 0.1..=3600.0)?;
        let transport = match transport {
            Carrier::Address(text) => by_address(&text)?,
            Carrier::Own(transport) => transport,
        };
        Ok(Parts { transport, key, settings, seed, migrates })
    }

    fn describe(&self, name: &str, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = if let Carrier::Address(text) = &self.transport { Some(text) } else { None };
        out.debug_struct(name).field("address", &address).field("key", &self.key).finish_non_exhaustive()
    }
}

/// The settings that both builders have.
macro_rules! shared_settings {
    () => {
        /// The secret that admits a peer, and encrypts and authenticates all that it exchanges with the server.
        pub fn key(mut self, key: SessionKey) -> Self {
            self.parts.key = Some(key);
            self
        }

        /// A one-shot that is older than this many seconds when it arrives is dropped; 1 by default.
        pub fn max_post_age(mut self, seconds: f64) -> Self {
            self.parts.settings.max_post_age = seconds;
            self
        }

        /// How many more times, 20 ms apart, this machine sends each unreliable post; 1 by default, and 8 at most.
        pub fn repeats(mut self, repeats: u8) -> Self {
            self.parts.settings.repeats = repeats;
            self
        }

        /// Stands in for the system's randomness, so that a simulation can be run again.
        #[doc(hidden)]
        pub fn seed(mut self, seed: u64) -> Self {
            self.parts.seed = Some(seed);
            self
        }

        pub(crate) fn migrates(&self) -> bool {
            self.parts.migrates
        }

        pub(crate) fn has_address(&self) -> bool {
            matches!(self.parts.transport, Carrier::Address(_))
        }
    };
}

/// Describes a server; see [`Engine::host`](crate::Engine::host), which checks the settings.
///
/// It may be sent to any thread; not real-time safe.
#[must_use]
pub struct HostOptions {
    parts: Parts<Carrier>,
    rules: Rules,
    bounds: Option<[Vec3; 2]>,
    is_open: bool,
    second: Option<Box<dyn Transport>>,
}

impl HostOptions {
    /// A server on ENet at `HOST:PORT`, IPv4 or IPv6. Port 0 takes any free port. Unless the address is a loopback
    /// one, it needs a [`key`](Self::key) or to be [`open`](Self::open).
    pub fn listen(address: impl Display) -> Self {
        Self::new(Carrier::Address(address.to_string()))
    }

    /// A server over the game's own transport.
    pub fn over(transport: Box<dyn Transport>) -> Self {
        Self::new(Carrier::Own(transport))
    }

    fn new(carrier: Carrier) -> Self {
        Self {
            parts: Parts::new(carrier),
            rules: Rules::default(),
            bounds: None,
            is_open: false,
            second: None,
        }
    }

    shared_settings!();

    /// Takes clients over this transport too.
    #[doc(hidden)]
    pub fn also_over(mut self, transport: Box<dyn Transport>) -> Self {
        self.second = Some(transport);
        self
    }

    /// A name by which the server's own player can be addressed, besides `"server"`.
    pub fn name(mut self, name: &str) -> Self {
        self.rules.name = Some(name.to_owned());
        self
    }

    /// Lets anyone who can reach the address join with no key, and leaves all traffic readable.
    pub fn open(mut self) -> Self {
        self.is_open = true;
        self
    }

    /// The most clients at once; 1,024 by default, and 4,095 at most.
    pub fn max_peers(mut self, peers: usize) -> Self {
        self.rules.max_peers = peers;
        self
    }

    /// Sends a 3D sound, and its entity's moves and values, only to peers within its range; off by default.
    pub fn culling(mut self, on: bool) -> Self {
        self.rules.culling = on;
        self
    }

    /// With culling, how many metres an entity's moves and values go when no networked sound on it goes further.
    /// By default it is the shortest range in the bank.
    pub fn entity_range(mut self, metres: f32) -> Self {
        self.rules.entity_range = Some(metres);
        self
    }

    /// The opposite corners of the box in which positions travel as whole centimetres, in metres with +y up and −z
    /// ahead; ±10 km by default. A smaller box takes fewer bytes, and outside it a position takes 12.
    pub fn bounds(mut self, low: [f32; 3], high: [f32; 3]) -> Self {
        self.bounds = Some([low.into(), high.into()]);
        self
    }

    /// The payload that each peer is sent a second, at most. Beyond it new sounds and moves wait, and the most
    /// important and nearest go first. There is no limit by default.
    pub fn budget_bytes_per_second(mut self, bytes: u32) -> Self {
        self.rules.budget_bytes_per_second = Some(bytes.into());
        self
    }

    /// The posts that one client may make a second; 250 by default. Further ones are rejected.
    pub fn max_post_rate_hz(mut self, rate_hz: f64) -> Self {
        self.rules.max_post_rate_hz = rate_hz;
        self
    }

    /// The messages of any kind that one client may send a second; 4,000 by default. One that goes on sending more
    /// is disconnected.
    pub fn max_message_rate_hz(mut self, rate_hz: f64) -> Self {
        self.rules.max_message_rate_hz = rate_hz;
        self
    }

    /// The loops and pending posts that one client may have; 64 by default.
    pub fn max_loops_per_peer(mut self, loops: usize) -> Self {
        self.rules.max_loops_per_peer = loops;
        self
    }

    /// The greatest distance from a client's listener to a sound that it posts, for events that set none of their
    /// own. There is no limit by default.
    pub fn max_post_distance(mut self, metres: f32) -> Self {
        self.rules.max_post_distance = Some(metres);
        self
    }

    /// How many entities a client may [`claim`](crate::Engine::claim); none by default.
    pub fn max_claims_per_peer(mut self, entities: usize) -> Self {
        self.rules.max_claims_per_peer = entities;
        self
    }

    /// The most seconds by which a slow peer can push scheduled posts out; 1.5 by default.
    pub fn max_lead(mut self, seconds: f64) -> Self {
        self.rules.max_lead = seconds;
        self
    }

    /// Whether it carries voice chat; it does by default.
    pub fn voice_chat(mut self, on: bool) -> Self {
        self.rules.voice_chat = on;
        self
    }

    /// The most voices that one peer is sent at once, from 1 to 64; 4 by default. The loudest there are chosen.
    pub fn max_talkers(mut self, talkers: usize) -> Self {
        self.rules.max_talkers = talkers;
        self
    }

    /// With true, this machine carries on the session that it is in or [lingers](JoinOptions::linger) in, if there is
    /// one, and any lingering client can do so after it. A listen server allows that by default, and a dedicated one
    /// does not. With false no client is sent the copy of the session that it would need.
    pub fn migrate(mut self, on: bool) -> Self {
        (self.rules.migrate, self.parts.migrates) = (Some(on), on);
        self
    }

    /// Decides who joins, from the ticket. An error refuses the peer, which is told its text.
    ///
    /// It runs on the network's thread, and holds up the whole session until it returns.
    pub fn admission(
        mut self,
        hook: impl FnMut(&mut Applicant) -> Result<(), String> + Send + 'static,
    ) -> Self {
        self.rules.admission = Some(Box::new(hook));
        self
    }

    /// Sees every post of a client that the built-in checks let through. An error rejects the post, and its poster
    /// is told the text.
    ///
    /// It runs on the network's thread, and holds up the whole session until it returns.
    pub fn validator(mut self, hook: impl FnMut(&ClientPost) -> Result<(), String> + Send + 'static) -> Self {
        self.rules.validator = Some(Box::new(hook));
        self
    }

    pub(crate) fn bind(self) -> Result<(Opened, Rules, Option<SocketAddr>)> {
        let Self { parts, mut rules, bounds, is_open, second } = self;
        check::within("max_peers", rules.max_peers, 1..=MAX_PEER_ID as usize)?;
        check::within("max_post_rate_hz", rules.max_post_rate_hz, 0.01..=1e6)?;
        check::within("max_message_rate_hz", rules.max_message_rate_hz, 100.0..=1e7)?;
        check::within("max_talkers", rules.max_talkers, 1..=64)?;
        check::within("max_lead", rules.max_lead, 0.01..=60.0)?;
        check::within("budget_bytes_per_second", rules.budget_bytes_per_second.unwrap_or(1.0), 1.0..=1e10)?;
        check::within("entity_range", rules.entity_range.unwrap_or(0.0), 0.0..=1e9)?;
        check::within("max_post_distance", rules.max_post_distance.unwrap_or(0.0), 0.0..=1e9)?;
        if let Some([low, high]) = bounds {
            rules.bounds = Bounds::around(check::point("bounds", low)?, check::point("bounds", high)?);
        }
        let (is_guarded, mut bound) = (is_open || parts.key.is_some(), None);
        let mut parts = parts.open(|address| {
            let (transport, address) = shell::listen(address, slots(&rules), is_guarded)?;
            bound = Some(address);
            Ok(transport)
        })?;
        if let Some(second) = second {
            parts.transport = Box::new(Joint::new(parts.transport, second));
        }
        Ok((parts, rules, bound))
    }
}

impl fmt::Debug for HostOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.describe("HostOptions", out)
    }
}

/// Describes a client; see [`Engine::join`](crate::Engine::join), which checks the settings.
///
/// It may be sent to any thread; not real-time safe.
#[must_use]
pub struct JoinOptions {
    parts: Parts<Carrier>,
    name: String,
    ticket: Vec<u8>,
    retry: Retry,
}

impl JoinOptions {
    /// A client of the ENet server at `HOST:PORT`. A name is looked up in the background for each attempt to connect,
    /// and all its addresses are tried.
    pub fn connect(address: impl Display) -> Self {
        Self::new(Carrier::Address(address.to_string()))
    }

    /// A client over the game's own transport.
    pub fn over(transport: Box<dyn Transport>) -> Self {
        Self::new(Carrier::Own(transport))
    }

    fn new(carrier: Carrier) -> Self {
        Self { parts: Parts::new(carrier), name: String::new(), ticket: Vec::new(), retry: Retry::default() }
    }

    shared_settings!();

    /// What this machine calls itself, in up to 64 bytes. Others can address it by that name.
    pub fn name(mut self, name: &str) -> Self {
        name.clone_into(&mut self.name);
        self
    }

    /// The game's own proof of who this is, up to 4,096 bytes, for the server's admission hook. It is encrypted if
    /// the session has a key.
    pub fn ticket(mut self, ticket: impl Into<Vec<u8>>) -> Self {
        self.ticket = ticket.into();
        self
    }

    /// When to try again, with waits that grow from a quarter of a second to 8; [`Retry::WhenLost`] by default.
    pub fn retry(mut self, retry: Retry) -> Self {
        self.retry = retry;
        self
    }

    /// A predicted loop that the server has not answered in this many seconds stops; 3 by default.
    pub fn confirm_time(mut self, seconds: f64) -> Self {
        self.parts.settings.confirm_time = seconds;
        self
    }

    /// For this many seconds after the server is lost or ends the session, others' loops play on and session time
    /// runs on; 0 by default, and an hour at most. Such a client also keeps what it needs to become the host.
    pub fn linger(mut self, seconds: f64) -> Self {
        self.parts.settings.linger = seconds;
        self
    }

    /// Follows the session that this machine is in, lingers in or hosts to its new host, with no break in its sound.
    /// It keeps its id, and unless they are given again its name and its `linger`.
    pub fn migrate(mut self, on: bool) -> Self {
        self.parts.migrates = on;
        self
    }

    pub(crate) fn dial(self) -> Result<(Opened, Role)> {
        check::name("a peer's name", &self.name)?;
        check::within("the ticket's length", self.ticket.len(), 0..=MAX_TICKET_BYTES)?;
        let parts = self.parts.open(shell::connect)?;
        Ok((parts, Role::Guest(self.name, self.ticket, self.retry)))
    }
}

impl fmt::Debug for JoinOptions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.describe("JoinOptions", out)
    }
}
