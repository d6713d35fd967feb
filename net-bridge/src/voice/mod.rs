//! Voice chat's two ends: speech to Opus frames, and frames to speech. Both are told the time.

mod delay;
mod playout;
mod talking;

use std::sync::{Arc, Mutex};

use cuewire_dsp::{Decibels, HostTime, SampleRate};
use cuewire_model::Id;
use cuewire_model::command::Post;
use cuewire_model::session::{Peer, PeerId};
pub(crate) use playout::Playout;
pub use talking::Talking;

use crate::wire::Audience;

/// Wideband speech, which Opus can guard with a copy of each frame in the next.
pub const RATE: SampleRate = SampleRate(16_000);
/// Samples in a frame.
pub const FRAME: usize = 320;
const FRAME_SECONDS: f64 = 0.02;
/// The most voices that one machine has open.
pub const MAX_OWN_VOICES: usize = 4;

/// Where a talker's mono samples at [`RATE`] come from.
pub trait VoiceInput: Send {
    /// How many there are to take.
    fn waiting(&mut self, now: HostTime) -> usize;
    /// Takes the oldest, and makes up for any that are missing with silence.
    fn take(&mut self, frame: &mut [f32; FRAME]);
    /// Whether no more will come.
    fn has_ended(&self) -> bool;
}

/// The live source that plays one stretch of speech.
pub trait VoiceOutput: Send {
    /// Seconds that have been written and not yet played.
    fn buffered(&self) -> f64;
    /// Adds mono samples at [`RATE`], to be played faster by the share `trim`.
    fn write(&mut self, samples: &[f32], trim: f32);
    /// Lets what has been written play out.
    fn end(&mut self);
}

/// A voice of this machine's.
#[derive(Clone)]
pub struct OwnVoice {
    /// As the game has last changed it, with the position of its emitter.
    pub post: Post,
    /// Who it is for.
    pub audience: Audience,
    /// The scene that it belongs to.
    pub scene: Option<Id>,
    /// The game has paused it.
    pub is_paused: bool,
    /// The game has stopped it, and it only finishes its stretch of speech.
    pub is_stopped: bool,
    /// Its samples and its encoder.
    pub talking: Arc<Mutex<Talking>>,
}

/// What the game has said about voice chat. It outlasts sessions, and the bridge reads it at each step.
pub struct VoiceChat {
    /// This machine's voices.
    pub own: Vec<OwnVoice>,
    /// A frame of a lower RMS level is silence.
    pub activation: Decibels,
    /// The player's volumes for others, oldest first.
    pub volumes: Vec<(Peer, Decibels)>,
    /// Whom the player has muted or unmuted, oldest first.
    pub mutes: Vec<(Peer, bool)>,
}

impl Default for VoiceChat {
    fn default() -> Self {
        Self { own: Vec::new(), activation: Decibels(-50.0), volumes: Vec::new(), mutes: Vec::new() }
    }
}

impl VoiceChat {
    /// The player's volume for a peer, unless it has muted that.
    pub(crate) fn volume_of(&self, peer: PeerId, name: Id) -> Option<Decibels> {
        let is_muted = self.mutes.iter().rfind(|it| it.0.is(peer, name)).is_some_and(|it| it.1);
        (!is_muted)
            .then(|| self.volumes.iter().rfind(|it| it.0.is(peer, name)).map(|it| it.1).unwrap_or_default())
    }

    /// Another session gives the ids to others.
    pub fn forget_ids(&mut self) {
        let stays = |peer| !matches!(peer, Peer::Id(_));
        self.volumes.retain(|it| stays(it.0));
        self.mutes.retain(|it| stays(it.0));
    }
}
