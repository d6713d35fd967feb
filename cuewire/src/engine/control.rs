//! What lies behind an engine's lock, and the one way from the game to the audio thread.

use std::sync::Arc;

use cuewire_audio_core::{Sender, Setup, Status};
use cuewire_dsp::Frame;
use cuewire_model::command::{Command, Post, Timed};
use cuewire_model::notice::{self as raw, Reason};
use cuewire_model::variation::{Chooser, mix_key};
use cuewire_model::{EmitterId, Handle};

use super::Routing;
use super::inbox::Inbox;
use crate::net::Router;
use crate::rollback::History;
use crate::space::Coordinates;
use crate::{Bank, Error, Result};

/// The game's queues to and from the audio thread.
pub(crate) struct AudioEnd {
    pub commands: Sender,
    pub notices: rtrb::Consumer<raw::Notice>,
    pub status: Arc<Status>,
    pub live: cuewire_audio_core::live::LivePort,
}

/// The network's, which the first session takes.
#[cfg(feature = "net")]
pub(crate) struct BridgeEnd {
    pub commands: Sender,
    pub stamps: rtrb::Consumer<cuewire_audio_core::Stamp>,
}

pub(crate) struct Control {
    pub bank: Bank,
    pub inbox: Inbox,
    pub chooser: Chooser,
    pub coordinates: Coordinates,
    pub router: Router,
    pub history: History,
    /// Absent in an inert engine.
    pub audio: Option<AudioEnd>,
    #[cfg(feature = "net")]
    pub bridge: Option<BridgeEnd>,
    /// A tempo has been asked for here, though the audio thread may not have it yet.
    pub has_tempo: bool,
    /// Posts that found the queue full.
    pub(super) overflowed: u64,
    seed: u64,
    seeds: u64,
    posts: u64,
    emitters: u64,
}

impl Control {
    pub(super) fn new(bank: Bank, seed: u64, setup: &Setup) -> Self {
        Self {
            router: Router::new(setup.rate, &setup.capacities),
            inbox: Inbox::new(setup.capacities.notices as usize, bank.compiled()),
            history: History::new(setup.rate, seed, &setup.capacities),
            bank,
            chooser: Chooser::new(seed),
            coordinates: Coordinates::default(),
            audio: None,
            #[cfg(feature = "net")]
            bridge: None,
            has_tempo: false,
            overflowed: 0,
            seed,
            seeds: 0,
            posts: 0,
            emitters: 0,
        }
    }

    /// A new handle and a seed. A post that derives its own seed uses none up, so repeating it changes no other.
    pub fn mint_post(&mut self, uses_seed: bool) -> (Handle, u64) {
        self.posts += 1;
        self.seeds += u64::from(uses_seed);
        (Handle(self.posts), mix_key(self.seed, self.seeds))
    }

    pub(super) fn mint_emitter(&mut self) -> EmitterId {
        self.emitters += 1;
        EmitterId(self.emitters)
    }

    pub fn begin_batch(&mut self) {
        if let Some(audio) = &mut self.audio {
            audio.commands.begin_batch();
        }
        self.router.session.begin_batch();
    }

    pub fn end_batch(&mut self) {
        if let Some(audio) = &mut self.audio {
            audio.commands.end_batch();
        }
        self.router.session.end_batch();
    }

    /// Takes a new bank, and returns the old one to be freed outside the lock.
    pub(super) fn adopt(&mut self, bank: Bank) -> Bank {
        self.router.session.adopt(&bank);
        std::mem::replace(&mut self.bank, bank)
    }

    /// Every command of the game passes through here, with its names resolved and its numbers checked.
    pub fn submit(&mut self, timed: Timed, routing: &Routing<'_>) -> Result<()> {
        match (timed.command, routing.tick) {
            (Command::Post(post), _) => self.submit_post(timed.when, post, routing).map(drop),
            (command, Some(tick)) => self.submit_in_tick(Timed { when: timed.when, command }, tick),
            (command, None) => self.submit_outside_ticks(Timed { when: timed.when, command }),
        }
    }

    /// The next frame to be mixed.
    pub fn frame(&self) -> Frame {
        self.audio.as_ref().map_or(Frame(0), |audio| audio.status.frame())
    }

    #[inline]
    fn submit_outside_ticks(&mut self, timed: Timed) -> Result<()> {
        let frame = self.frame();
        self.history.follow(&timed, frame, self.bank.compiled());
        match timed.command {
            Command::SetSwitch { scope, group, value, .. } => {
                self.chooser.note_switch(scope, group, Some(value))
            }
            Command::Unset(scope, group) => self.chooser.note_switch(scope, group, None),
            Command::DestroyEmitter(emitter) => self.chooser.forget(emitter),
            Command::SetTempo { .. } => return self.route(timed).inspect(|()| self.has_tempo = true),
            _ => {}
        }
        self.route(timed)
    }

    /// Gives a command to this machine's audio thread, as it is.
    pub fn send(&mut self, timed: Timed) -> Result<()> {
        let post = match &timed.command {
            &Command::Post(Post { handle, event, origin, .. }) => Some((handle, event, origin)),
            _ => None,
        };
        let notice = |frame, what| {
            post.map(|(handle, event, origin)| raw::Notice::Play { frame, handle, event, origin, what })
        };
        let Some(audio) = &mut self.audio else {
            if let Some(finished) = notice(Frame(0), raw::Happened::Finished(None)) {
                self.history.hear(&finished);
                self.inbox.receive(finished);
            }
            return Ok(());
        };
        audio.commands.send(timed).map_err(|_| {
            self.overflowed += 1;
            if let Some(refused) = notice(audio.status.frame(), raw::Happened::Refused(Reason::Full)) {
                self.history.hear(&refused);
                self.inbox.remember_only(refused);
            }
            Error::Full
        })
    }

    /// Sends what has been waiting for room, and takes in what the audio thread has said.
    pub fn catch_up(&mut self) {
        self.follow_session();
        let Some(audio) = &mut self.audio else { return };
        audio.commands.flush();
        for _ in 0..audio.notices.slots() {
            if let Ok(notice) = audio.notices.pop() {
                self.history.hear(&notice);
                self.inbox.receive(notice);
            }
        }
    }
}
