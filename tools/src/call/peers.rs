//! Calls about scenes, entities, peers and the session's clock.

use cuewire_dsp::SessionTime;
use cuewire_engine::{Emitter, Engine};
use cuewire_error::{Result, check};
use cuewire_model::session::{Peer, PeerId};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Apply, Caller, Yes};

/// A peer, by the name that it joins under or by its id.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a peer is a name or an id")]
pub enum PeerName {
    /// "server" is the server.
    Name(String),
    /// As the server gave it out.
    Id(u32),
}

#[doc(hidden)]
impl From<&PeerName> for Peer {
    fn from(peer: &PeerName) -> Self {
        match peer {
            PeerName::Name(name) => name.as_str().into(),
            PeerName::Id(id) => PeerId(*id).into(),
        }
    }
}

pub(super) fn yes() -> bool {
    true
}

/// Says that this machine is ready in a scene (a level).
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnterScene {
    /// The scene.
    pub enter_scene: String,
}

impl Apply for EnterScene {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.enter_scene(&self.enter_scene)
    }
}

/// Stops a scene's sounds here, and gets no more of them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LeaveScene {
    /// The scene.
    pub leave_scene: String,
}

impl Apply for LeaveScene {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.leave_scene(&self.leave_scene)
    }
}

/// Sends an entity's moves to the other machines.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Publish {
    /// The entity's network id.
    pub publish: u32,
    /// False to stop.
    #[serde(default = "yes")]
    pub on: bool,
}

impl Apply for Publish {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.publish(Emitter::entity(self.publish), self.on)
    }
}

/// Asks to own an entity that has no owner.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// The entity's network id.
    pub claim: u32,
}

impl Apply for Claim {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.claim(Emitter::entity(self.claim))
    }
}

/// On the server: gives an entity an owner.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Owner {
    /// The entity's network id.
    pub owner: u32,
    /// Its new owner; none if absent.
    pub peer: Option<PeerName>,
}

impl Apply for Owner {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_owner(Emitter::entity(self.owner), self.peer.as_ref().map(Peer::from))
    }
}

/// On the server: keeps an entity from a peer.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hide {
    /// The entity's network id.
    pub hide: u32,
    /// The peer.
    pub from: PeerName,
    /// False to show it again.
    #[serde(default = "yes")]
    pub on: bool,
}

impl Apply for Hide {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.hide(Emitter::entity(self.hide), &self.from, self.on)
    }
}

/// On the server: puts a peer in a group.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddToGroup {
    /// The group.
    pub add_to_group: String,
    /// The peer.
    pub peer: PeerName,
}

impl Apply for AddToGroup {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.add_to_group(&self.peer, &self.add_to_group)
    }
}

/// On the server: takes a peer out of a group.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveFromGroup {
    /// The group.
    pub remove_from_group: String,
    /// The peer.
    pub peer: PeerName,
}

impl Apply for RemoveFromGroup {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.remove_from_group(&self.peer, &self.remove_from_group)
    }
}

/// On the server: says where a peer hears from, in place of what it reports.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PeerListeners {
    /// The peer.
    pub peer_listeners: PeerName,
    /// Up to four. With none, its reports count again.
    #[serde(default)]
    pub positions: Vec<[f32; 3]>,
}

impl Apply for PeerListeners {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_peer_listeners(&self.peer_listeners, &self.positions)
    }
}

/// On the server: ends a peer's connection.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kick {
    /// The peer.
    pub kick: PeerName,
    /// What it is told.
    #[serde(default)]
    pub reason: String,
}

impl Apply for Kick {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.kick(&self.kick, &self.reason)
    }
}

/// Plays other machines' ordinary posts a fixed time after they were made.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlayoutDelay {
    /// Seconds; 0 for on arrival.
    #[schemars(range(min = 0, max = 5))]
    pub playout_delay: f64,
}

impl Apply for PlayoutDelay {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_playout_delay(self.playout_delay)
    }
}

/// Says how much output latency the device does not report.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LatencyOffset {
    /// Seconds.
    #[schemars(range(min = -1, max = 1))]
    pub latency_offset: f64,
}

impl Apply for LatencyOffset {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_latency_offset(self.latency_offset)
    }
}

/// Measures the session's clock afresh, and brings back others' loops that were stopped here alone.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resync {
    /// Measures the session's clock afresh, and brings back others' loops that were stopped here alone.
    pub resync: Yes,
}

impl Apply for Resync {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.resync()
    }
}

/// Gives the session the game's own network time.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SupplyTime {
    /// Seconds, as of this call.
    pub supply_time: f64,
}

impl Apply for SupplyTime {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.supply_time(SessionTime::from_seconds(check::within(
            "supply_time",
            self.supply_time,
            -2e9..=2e9,
        )?))
    }
}
