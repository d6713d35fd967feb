//! A player's and a server's say in voice chat. Speaking is a [live post](crate::PostBuilder::post_live).

use cuewire_dsp::Decibels;
use cuewire_model::session::{Peer, ServerCall, SessionCall};

use super::Engine;
use crate::{Result, check};

/// The most peers that a player has a volume for, and has muted or unmuted. Beyond it the oldest is forgotten.
const REMEMBERED: usize = 4096;

fn remember<T>(settings: &mut Vec<(Peer, T)>, peer: Peer, setting: T) {
    settings.retain(|known| known.0 != peer);
    settings.drain(..settings.len().saturating_sub(REMEMBERED - 1));
    settings.push((peer, setting));
}

impl Engine {
    /// The RMS level from which this machine's voices count as speech and are sent, from −90 to 0 dB; −50 by default.
    /// Sending goes on for 0.3 s after it. It takes effect at once.
    pub fn set_voice_activation(&self, level: Decibels) -> Result<()> {
        let level = Decibels(check::within("the level of voice activation", level.0, -90.0..=0.0)?);
        self.control().router().session.voice_chat().activation = level;
        Ok(())
    }

    /// Adds to the level at which this machine plays a peer's voice chat, at once. A setting by name outlasts the
    /// session. Allocates.
    pub fn set_peer_volume(&self, peer: impl Into<Peer>, volume: Decibels) -> Result<()> {
        let volume = check::volume(volume)?;
        remember(&mut self.control().router().session.voice_chat().volumes, peer.into(), volume);
        Ok(())
    }

    /// Mutes a peer's voice chat on this machine, or unmutes it, at once. A setting by name outlasts the session.
    /// Allocates.
    pub fn mute_peer(&self, peer: impl Into<Peer>, on: bool) -> Result<()> {
        remember(&mut self.control().router().session.voice_chat().mutes, peer.into(), on);
        Ok(())
    }

    /// On the server: keeps a peer's voice chat from everyone, or stops doing so.
    pub fn silence_peer(&self, peer: impl Into<Peer>, on: bool) -> Result<()> {
        self.call_session(SessionCall::Server(ServerCall::Silence(peer.into(), on)))
    }
}
