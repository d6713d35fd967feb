//! A player's and a server's say in voice chat.

use cuewire_dsp::Decibels;
use cuewire_engine::Engine;
use cuewire_error::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::peers::{PeerName, yes};
use super::{Apply, Caller};

/// Sets the level from which this machine's voices count as speech.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VoiceActivation {
    /// RMS decibels; −50 by default.
    #[schemars(range(min = -90, max = 0))]
    pub voice_activation: f32,
}

impl Apply for VoiceActivation {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_voice_activation(Decibels(self.voice_activation))
    }
}

/// Adds to the level at which this machine plays a peer's voice chat.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PeerVolume {
    /// The peer.
    pub peer_volume: PeerName,
    /// What is added.
    pub volume_db: f32,
}

impl Apply for PeerVolume {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_peer_volume(&self.peer_volume, Decibels(self.volume_db))
    }
}

/// Mutes a peer's voice chat on this machine.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MutePeer {
    /// The peer.
    pub mute_peer: PeerName,
    /// False to unmute it.
    #[serde(default = "yes")]
    pub on: bool,
}

impl Apply for MutePeer {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.mute_peer(&self.mute_peer, self.on)
    }
}

/// On the server: keeps a peer's voice chat from everyone.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SilencePeer {
    /// The peer.
    pub silence_peer: PeerName,
    /// False to let it speak again.
    #[serde(default = "yes")]
    pub on: bool,
}

impl Apply for SilencePeer {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.silence_peer(&self.silence_peer, self.on)
    }
}
