//! Calls about scenes, entities, peers and the clock. With no session they are harmless.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::session::{Listeners, Peer, ServerCall, SessionCall};
use mint::Vector3;

use super::Engine;
use crate::{Emitter, Error, Result, check};

fn network_id(entity: Emitter) -> Result<u32> {
    entity
        .network_id()
        .ok_or_else(|| Error::invalid("the emitter", "an entity's, from `Emitter::entity`", "a local one"))
}

impl Engine {
    pub(super) fn call_session(&self, call: SessionCall) -> Result<()> {
        self.control().dispatch().call_session(self.when, call)
    }

    /// Says that this machine has loaded a scene (a level), and so gets that scene's sounds, starting with a snapshot.
    /// It may be ready in up to 64, and stays so from one session to the next. Allocates.
    pub fn enter_scene(&self, scene: &str) -> Result<()> {
        self.control().dispatch().enter_scene(self.when, check::name("a scene's name", scene)?)
    }

    /// Stops a scene's sounds here, and gets no more of them. A client's own loops in it stop for everyone, or pass
    /// to the server if their event says so. Allocates.
    pub fn leave_scene(&self, scene: &str) -> Result<()> {
        self.control().dispatch().leave_scene(self.when, Id::of(scene))
    }

    /// Starts or stops sending an entity's moves to the other machines, 20 times a second, for a game that does not
    /// move it on each. It has effect on the entity's owner and on the server, until the entity is destroyed.
    pub fn publish(&self, entity: Emitter, on: bool) -> Result<()> {
        self.call_session(SessionCall::Publish(network_id(entity)?, on))
    }

    /// Asks to own an entity that has no owner, on a server that lets clients do so, as `cuewire relay` does.
    /// The answer is an `Ownership` notice.
    pub fn claim(&self, entity: Emitter) -> Result<()> {
        self.call_session(SessionCall::Claim(network_id(entity)?))
    }

    /// On the server: gives an entity an owner, or none. The loops that its earlier owner had on it pass to the new
    /// one, and play on.
    pub fn set_owner(&self, entity: Emitter, owner: Option<Peer>) -> Result<()> {
        self.call_session(SessionCall::Server(ServerCall::Own(network_id(entity)?, owner)))
    }

    /// On the server: keeps an entity's sounds, moves and values from a peer, or stops doing so.
    pub fn hide(&self, entity: Emitter, from: impl Into<Peer>, on: bool) -> Result<()> {
        self.call_session(SessionCall::Server(ServerCall::Hide(network_id(entity)?, from.into(), on)))
    }

    /// On the server: puts a peer in a group, such as a team. It gets the group's loops at once.
    pub fn add_to_group(&self, peer: impl Into<Peer>, group: &str) -> Result<()> {
        self.call_session(SessionCall::Server(ServerCall::Group(peer.into(), Id::of(group), true)))
    }

    /// On the server: takes a peer out of a group.
    pub fn remove_from_group(&self, peer: impl Into<Peer>, group: &str) -> Result<()> {
        self.call_session(SessionCall::Server(ServerCall::Group(peer.into(), Id::of(group), false)))
    }

    /// On the server: says where a peer hears from, in up to four places, in place of what it reports. With none,
    /// its reports count again.
    pub fn set_peer_listeners<P: Into<Vector3<f32>> + Copy>(
        &self,
        peer: impl Into<Peer>,
        positions: &[P],
    ) -> Result<()> {
        let (mut listeners, mut control) = (Listeners::new(), self.control());
        check::within("the number of a peer's listeners", positions.len(), 0..=listeners.capacity())?;
        for &position in positions {
            listeners.push(control.coordinates().vector("a listener's position", position.into().into())?);
        }
        control
            .dispatch()
            .call_session(self.when, SessionCall::Server(ServerCall::Listeners(peer.into(), listeners)))
    }

    /// On the server: ends a peer's connection. It is told the reason, and does not try again. Allocates.
    pub fn kick(&self, peer: impl Into<Peer>, reason: &str) -> Result<()> {
        self.call_session(SessionCall::Server(ServerCall::Kick(peer.into(), reason.to_owned())))
    }

    /// Plays other machines' ordinary posts this many seconds after they were made, up to 5, instead of on arrival.
    /// Set it to the game's interpolation delay, and sounds keep their spacing and match the picture.
    pub fn set_playout_delay(&self, seconds: f64) -> Result<()> {
        self.call_session(SessionCall::PlayoutDelay(check::within("the playout delay", seconds, 0.0..=5.0)?))
    }

    /// Says how many seconds of output latency the device does not report, from −1 to 1, as `cuewire latency`
    /// measures it. It moves only what is timed by the session's clock, and adds to any
    /// [`Output::latency_offset_ms`](cuewire_host::Output::latency_offset_ms).
    pub fn set_latency_offset(&self, seconds: f64) -> Result<()> {
        self.call_session(SessionCall::DeviceOffset(check::within(
            "the latency offset",
            seconds,
            -1.0..=1.0,
        )?))
    }

    /// Measures the session's clock afresh, as after a change of network. The old estimate serves meanwhile.
    ///
    /// It also brings back others' loops that this machine has stopped for itself, as with `Plays::All`.
    pub fn resync(&self) -> Result<()> {
        self.call_session(SessionCall::Resync)
    }

    /// Gives the session the game's own network time, as it is at this call, in place of pings. Call it on every
    /// machine, the server too, from the start of the session and then at least once a second.
    pub fn supply_time(&self, time: SessionTime) -> Result<()> {
        check::within("the session time", time.seconds(), -2e9..=2e9)?;
        self.call_session(SessionCall::Time(self.shared().now(), time))
    }
}
