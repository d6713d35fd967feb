//! Starting, reading and ending a session.

use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use cuewire_model::session::PeerId;
use cuewire_net_bridge::Bridge;
use cuewire_net_bridge::exchange::{Opening, Role};
use cuewire_net_bridge::secure::Secure;
use cuewire_net_bridge::status::{SessionPhase, SessionStatus};
use serde::Serialize;

use super::Engine;
use crate::net::{in_session, room};
use crate::{Error, HostOptions, JoinOptions, Name, Play, Result, shell};

/// The longest wait for an earlier session to let go of its port.
const PORT_PATIENCE: Duration = Duration::from_secs(1);

/// A loop of the session; see [`Engine::session_loops`].
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NetworkedLoop {
    /// Stops it everywhere, on its owner or the server.
    pub play: Play,
    /// Its event.
    pub event: Name,
    /// Whose it is.
    pub owner: PeerId,
    /// The network id of what it follows.
    pub entity: Option<u32>,
}

/// A number that nobody can guess, and never 0, which the protocol keeps for "none".
fn unguessable() -> u64 {
    RandomState::new().hash_one(0) | 1
}

impl Engine {
    /// Becomes the server of a new session: a listen server, or a dedicated one if the engine is
    /// [inert](crate::EngineBuilder::inert). Gives the address that it listens on, unless it has a transport of the
    /// game's own.
    ///
    /// It starts a thread.
    ///
    /// ```
    /// # use cuewire::{Bank, Engine, HostOptions, JoinOptions, SessionKey};
    /// # let (server, client) = (Engine::builder(Bank::empty()).inert()?, Engine::builder(Bank::empty()).inert()?);
    /// let key = SessionKey::from_passphrase("a long secret from the matchmaker");
    /// let address = server.host(HostOptions::listen("127.0.0.1:0").key(key.clone()))?.unwrap();
    /// client.join(JoinOptions::connect(address).key(key).name("ana"))?;
    /// # Ok::<(), cuewire::Error>(())
    /// ```
    pub fn host(&self, options: HostOptions) -> Result<Option<SocketAddr>> {
        self.prepare_session(options.has_address(), options.migrates())?;
        let (parts, rules, address) = options.bind()?;
        let time = self.session_time();
        self.open_session(Opening {
            transport: Box::new(Secure::server(parts.transport, parts.key).with_room_for(room(&rules))),
            settings: parts.settings,
            seed: parts.seed.unwrap_or_else(unguessable),
            session: 0,
            migrates: parts.migrates,
            role: Role::Host(rules, time),
        })?;
        Ok(address)
    }

    /// Starts to join a session, and returns at once. A `Joined` notice follows, or within 5 seconds one that says
    /// why not. Until it has joined, its posts are local.
    ///
    /// It starts a thread.
    pub fn join(&self, options: JoinOptions) -> Result<()> {
        self.prepare_session(options.has_address(), options.migrates())?;
        let (parts, role) = options.dial()?;
        self.open_session(Opening {
            transport: Box::new(Secure::client(parts.transport, parts.key)),
            settings: parts.settings,
            seed: parts.seed.map_or_else(unguessable, |seed| seed.max(1)),
            session: 0,
            migrates: parts.migrates,
            role,
        })
    }

    /// Leaves the session, or ends it if this is the server. Other machines' loops fade, and this one's play on.
    /// With no session it does nothing.
    pub fn leave(&self) {
        self.control().router().session.close();
    }

    /// Peers, round trips, bytes, counts and warnings. Allocates.
    pub fn session_status(&self) -> SessionStatus {
        let Some(exchange) = self.control().router().session.exchange() else {
            return SessionStatus::default();
        };
        let (active, identity) = {
            let shared = exchange.shared();
            (shared.active, shared.identity)
        };
        let mut status = exchange.status().0.clone();
        // The bridge may not have taken the game's last call yet.
        match (active, identity) {
            (false, _) => {
                let counts = std::mem::take(&mut status).counts;
                status.counts = counts;
            }
            (true, Some((PeerId::SERVER, _))) => {
                (status.phase, status.peer) = (SessionPhase::Hosting, Some(PeerId::SERVER))
            }
            (true, None) => status.phase = SessionPhase::Connecting,
            (true, Some(_)) => {}
        }
        status
    }

    /// The networked loops, as of a tenth of a second ago at most: on the server all of them, and on a client those
    /// that it owns or is sent. Allocates.
    pub fn session_loops(&self) -> Vec<NetworkedLoop> {
        let mut control = self.control();
        let records = control.router().session.exchange().map(|exchange| exchange.status().1.clone());
        let loops = records.into_iter().flatten().map(|record| NetworkedLoop {
            play: Play(record.handle),
            event: control.inbox().event_name(record.event),
            owner: record.owner,
            entity: record.entity,
        });
        loops.collect()
    }

    /// The engine's bridge, for the caller to step in place of a thread. None once a session has been started.
    #[doc(hidden)]
    pub fn take_bridge(&self) -> Option<Bridge> {
        self.control().dispatch().make_bridge(None)
    }

    fn prepare_session(&self, needs_socket: bool, migrates: bool) -> Result<()> {
        let mut control = self.control();
        if needs_socket && control.router().session.is_stepped() {
            return Err(Error::Session("a simulated machine cannot open a socket".into()));
        }
        let Some(exchange) = control.router().session.exchange() else { return Ok(()) };
        drop(control);
        if exchange.shared().active {
            return if migrates { Ok(()) } else { Err(in_session()) };
        }
        shell::wait_until(PORT_PATIENCE, || !needs_socket || exchange.shared().transports == 0);
        Ok(())
    }

    fn open_session(&self, opening: Opening) -> Result<()> {
        let tempo = self.shared().status.as_ref().and_then(|status| status.tempo());
        let mut control = self.control();
        if control.router().session.exchange().is_none() {
            let shared = Arc::clone(self.shared());
            self.keep(shell::run_bridge(
                |waker| control.dispatch().make_bridge(Some(waker)),
                move || shared.now(),
            )?);
        }
        control.dispatch().open_session(opening, tempo)
    }
}
