//! Calls that start, read and end a session. `render` ignores those that would start one.

use cuewire_engine::{Engine, HostOptions, JoinOptions};
use cuewire_error::Result;
use cuewire_net_bridge::exchange::Retry;
use cuewire_net_bridge::secure::SessionKey;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Apply, Caller, Yes};

/// Gives a builder each of the named settings that a call has.
macro_rules! with_settings {
    ($options:expr, $call:expr, $($setting:ident),*) => {{
        let options = $options;
        $(let options = $call.$setting.into_iter().fold(options, |options, value| options.$setting(value));)*
        $call.key.iter().map(|key| SessionKey::from_passphrase(key)).fold(options, |options, key| options.key(key))
    }};
}

/// When a client tries to connect again.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RetryName {
    /// Any failure ends the session.
    Never,
    /// When no server answers, it is full, or the connection is lost.
    #[default]
    WhenLost,
    /// Also when the server ends the session.
    Always,
}

/// Becomes the server of a new session.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Host {
    /// HOST:PORT to listen on.
    pub host: String,
    /// The session key, as a passphrase.
    pub key: Option<String>,
    /// What its own player can be addressed by, besides "server".
    pub name: Option<String>,
    /// Anyone who can reach the address may join, with no key.
    #[serde(default)]
    pub open: bool,
    /// 3D sounds go only to peers within their range.
    #[serde(default)]
    pub culling: bool,
    /// Opposite corners of the box in which positions are whole centimetres.
    pub bounds: Option<[[f32; 3]; 2]>,
    /// The most clients at once.
    pub max_peers: Option<usize>,
    /// With culling, how far an entity's moves and values go when no sound on it goes further.
    pub entity_range: Option<f32>,
    /// The most payload that each peer is sent a second.
    pub budget_bytes_per_second: Option<u32>,
    /// The posts that one client may make a second.
    pub max_post_rate_hz: Option<f64>,
    /// The messages that one client may send a second.
    pub max_message_rate_hz: Option<f64>,
    /// The loops and pending posts that one client may have.
    pub max_loops_per_peer: Option<usize>,
    /// The greatest distance from a client's listener to a sound that it posts.
    pub max_post_distance: Option<f32>,
    /// How many entities a client may claim.
    pub max_claims_per_peer: Option<usize>,
    /// The most seconds by which a slow peer can push scheduled posts out.
    pub max_lead: Option<f64>,
    /// False forbids voice chat.
    pub voice_chat: Option<bool>,
    /// The most voices that one peer is sent at once.
    pub max_talkers: Option<usize>,
    /// True carries on the session that this machine is in or lingers in. False keeps any client from doing so later.
    pub migrate: Option<bool>,
    /// A one-shot older than this many seconds is dropped.
    pub max_post_age: Option<f64>,
    /// How many more times each unreliable post is sent.
    pub repeats: Option<u8>,
}

impl Apply for Host {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        if caller.is_alone {
            return Ok(());
        }
        caller.reply(json!({ "address": engine.host(self.configure(HostOptions::listen(&self.host)))? }))
    }
}

impl Host {
    /// Adds all its settings but the address.
    pub fn configure(&self, options: HostOptions) -> HostOptions {
        let mut options = with_settings!(
            options.culling(self.culling),
            self,
            max_peers,
            entity_range,
            budget_bytes_per_second,
            max_post_rate_hz,
            max_message_rate_hz,
            max_loops_per_peer,
            max_post_distance,
            max_claims_per_peer,
            max_lead,
            voice_chat,
            max_talkers,
            migrate,
            max_post_age,
            repeats
        );
        options = self.name.iter().fold(options, |options, name| options.name(name));
        if self.open {
            options = options.open();
        }
        if let Some([low, high]) = self.bounds {
            options = options.bounds(low, high);
        }
        options
    }
}

/// Starts to join a session.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// The server's HOST:PORT.
    pub join: String,
    /// The session key, as a passphrase.
    pub key: Option<String>,
    /// What this machine calls itself.
    #[serde(default)]
    pub name: String,
    /// For the server's admission hook.
    #[serde(default)]
    pub ticket: String,
    /// When to try again.
    #[serde(default)]
    pub retry: RetryName,
    /// Seconds in which the server must answer a predicted loop.
    pub confirm_time: Option<f64>,
    /// Seconds for which others' loops play on after the server is lost.
    #[schemars(range(min = 0, max = 3600))]
    pub linger: Option<f64>,
    /// It follows the session that it is in, lingers in or hosts to a new host.
    pub migrate: Option<bool>,
    /// A one-shot older than this many seconds is dropped.
    pub max_post_age: Option<f64>,
    /// How many more times each unreliable post is sent.
    pub repeats: Option<u8>,
}

impl Apply for Join {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        if caller.is_alone {
            return Ok(());
        }
        engine.join(self.configure(JoinOptions::connect(&self.join)))
    }
}

impl Join {
    /// Adds all its settings but the address.
    pub fn configure(&self, options: JoinOptions) -> JoinOptions {
        let retry = match self.retry {
            RetryName::Never => Retry::Never,
            RetryName::WhenLost => Retry::WhenLost,
            RetryName::Always => Retry::Always,
        };
        let options = options.name(&self.name).ticket(self.ticket.as_bytes()).retry(retry);
        with_settings!(options, self, confirm_time, linger, migrate, max_post_age, repeats)
    }
}

/// Leaves the session, or ends it on the server.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Leave {
    /// Leaves the session, or ends it on the server.
    pub leave: Yes,
}

impl Apply for Leave {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.leave();
        Ok(())
    }
}

/// Asks for peers, round trips, bytes, counts and warnings.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionStatus {
    /// Asks for peers, round trips, bytes, counts and warnings.
    pub session_status: Yes,
}

impl Apply for SessionStatus {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        caller.reply(engine.session_status())
    }
}

/// Asks for the networked loops.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionLoops {
    /// Asks for the networked loops.
    pub session_loops: Yes,
}

impl Apply for SessionLoops {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        caller.reply(json!({ "loops": engine.session_loops() }))
    }
}
