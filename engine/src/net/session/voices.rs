//! The game's side of voice chat: this machine's voices, as its commands leave them.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use cuewire_audio_core::live::{Format, Reader, Writer};
use cuewire_dsp::HostTime;
use cuewire_model::command::{Command, Plays, Post};
use cuewire_model::{EmitterId, Handle, Id};
use cuewire_net_bridge::voice::{self, FRAME, MAX_OWN_VOICES, OwnVoice, Talking, VoiceChat, VoiceInput};
use cuewire_net_bridge::wire::{self, Adjustment, HAS_VOICE_CHAT, MAX_ADDRESSEES};
use glam::Vec3;

use super::Port;
use crate::feeding::Fed;
use crate::routing::Routing;
use crate::{Audience, Result, check, lock};

/// A voice's samples, as the bridge takes them.
pub(crate) struct Microphone {
    reader: Reader,
    /// The bridge feeds such a source as it needs it, which spares the wait for the engine's upkeep.
    fed: Weak<Mutex<Fed>>,
}

impl Microphone {
    pub fn new(format: Format) -> (Writer, Self) {
        let (writer, reader) = Reader::new(format, voice::RATE);
        (writer, Self { reader, fed: Weak::new() })
    }

    pub fn fed_by(self, fed: Weak<Mutex<Fed>>) -> Talking {
        Talking::new(Box::new(Self { fed, ..self }))
    }
}

impl VoiceInput for Microphone {
    fn waiting(&mut self, now: HostTime) -> usize {
        self.fed.upgrade().inspect(|fed| lock(fed).pump(now));
        self.reader.waiting()
    }

    fn take(&mut self, frame: &mut [f32; FRAME]) {
        self.reader.take(frame);
    }

    fn has_ended(&self) -> bool {
        self.reader.has_ended()
    }
}

impl Port {
    pub fn voice_chat(&self) -> MutexGuard<'_, VoiceChat> {
        lock(&self.voice_chat)
    }

    pub fn is_voice(&self, handle: Handle) -> bool {
        self.voices.iter().any(|voice| voice.0 == handle)
    }

    pub fn open_voice(&mut self, mut post: Post, routing: &Routing<'_>, talking: Talking) -> Result<Handle> {
        let audience = match routing.audience {
            Audience::Local | Audience::All => wire::Audience::All,
            Audience::AllBut(peer) => wire::Audience::AllBut(peer),
            Audience::Peers(peers) => {
                check::within("the number of peers that a voice is for", peers.len(), 0..=MAX_ADDRESSEES)?;
                wire::Audience::Peers(peers.to_vec())
            }
            Audience::Group(group) => wire::Audience::Group(Id::of(group)),
        };
        post.position = post.emitter.and_then(|emitter| Some(self.pose(emitter)?.position)).or(post.position);
        let (handle, mut chat) = (post.handle, lock(&self.voice_chat));
        if chat.own.len() == MAX_OWN_VOICES {
            // With no session, nothing else clears away those that are over.
            chat.own.retain(|own| !own.is_stopped && !lock(&own.talking).has_ended());
        }
        check::within("the number of this machine's voices", chat.own.len() + 1, 1..=MAX_OWN_VOICES)?;
        let (scene, talking) = (routing.scene, Arc::new(Mutex::new(talking)));
        chat.own.push(OwnVoice { post, audience, scene, is_paused: false, is_stopped: false, talking });
        self.voices = chat.own.iter().map(|own| (own.post.handle, own.post.emitter)).collect();
        drop(chat);
        self.wake();
        Ok(handle)
    }

    /// Changes a voice that a command names. It takes effect at once, whatever the command's moment.
    #[inline]
    pub(super) fn follow_in_voices(&self, command: &Command) {
        if !HAS_VOICE_CHAT || self.voices.is_empty() {
            return;
        }
        let is_named = |handle, emitter| match *command {
            Command::DestroyEmitter(destroyed) => emitter == Some(destroyed),
            _ => command.handle() == Some(handle),
        };
        if !self.voices.iter().any(|&(handle, emitter)| is_named(handle, emitter)) {
            return;
        }
        for own in self.voice_chat().own.iter_mut().filter(|own| is_named(own.post.handle, own.post.emitter))
        {
            match command {
                Command::Stop { .. } | Command::Cancel(..) | Command::DestroyEmitter(_) => {
                    own.is_stopped = true
                }
                Command::Pause(Plays::Handle(_)) => own.is_paused = true,
                Command::Resume(Plays::Handle(_)) => own.is_paused = false,
                _ => Adjustment::of(command).into_iter().for_each(|change| change.1.apply_to(&mut own.post)),
            }
        }
        self.wake();
    }

    #[inline]
    pub(super) fn move_voices(&self, emitter: EmitterId, position: Vec3) {
        if HAS_VOICE_CHAT && self.voices.iter().any(|voice| voice.1 == Some(emitter)) {
            let mut chat = self.voice_chat();
            let following = chat.own.iter_mut().filter(|own| own.post.emitter == Some(emitter));
            following.for_each(|own| own.post.position = Some(position));
        }
    }
}
