//! What lies behind an engine's lock, and the one way from the game to the audio thread and the session.

use cuewire_audio_core::{BatchId, Limit, Move, Overflows, Setup};
use cuewire_model::command::{Command, Post, Timed, When};
use cuewire_model::variation::Chooser;
use cuewire_model::{EmitterId, Handle};

use crate::audio_port::AudioPort;
use crate::coordinates::Coordinates;
use crate::minter::Minter;
use crate::net::{Dispatch, Router};
use crate::notice::{Inbox, Names};
use crate::rollback::{Rollback, TickLog};
use crate::routing::{Audience, Routing};
use crate::{Bank, Notice, Result};

pub(crate) struct Control {
    bank: Bank,
    audio: AudioPort,
    inbox: Inbox,
    chooser: Chooser,
    router: Router,
    history: TickLog,
    coordinates: Coordinates,
    has_tempo: bool,
    minter: Minter,
    newest_batch: BatchId,
}

impl Control {
    pub fn new(bank: Bank, seed: u64, setup: &Setup, audio: AudioPort) -> Self {
        Self {
            router: Router::new(setup.rate, &setup.capacities),
            inbox: Inbox::new(setup.capacities.notices as usize, bank.compiled()),
            history: TickLog::new(seed, &setup.capacities),
            bank,
            audio,
            chooser: Chooser::new(seed),
            coordinates: Coordinates::default(),
            has_tempo: false,
            minter: Minter::new(seed),
            newest_batch: BatchId::default(),
        }
    }

    #[inline]
    pub fn bank(&self) -> &Bank {
        &self.bank
    }

    /// Takes a new bank with its names, and returns the old ones to be freed outside the lock.
    pub fn adopt(&mut self, bank: Bank, names: Names) -> (Bank, Names) {
        self.router.session.adopt(&bank);
        self.audio.geometry().adopt(bank.compiled());
        (std::mem::replace(&mut self.bank, bank), std::mem::replace(self.inbox.names(), names))
    }

    #[inline]
    pub fn coordinates(&self) -> &Coordinates {
        &self.coordinates
    }

    pub fn set_coordinates(&mut self, coordinates: Coordinates) {
        self.coordinates = coordinates;
    }

    /// A tempo has been asked for here, though the audio thread may not have it yet.
    pub fn has_tempo(&self) -> bool {
        self.has_tempo
    }

    pub fn audio(&mut self) -> &mut AudioPort {
        &mut self.audio
    }

    pub fn inbox(&mut self) -> &mut Inbox {
        &mut self.inbox
    }

    pub fn router(&mut self) -> &mut Router {
        &mut self.router
    }

    #[inline]
    pub fn dispatch(&mut self) -> Dispatch<'_> {
        self.split().1
    }

    #[inline]
    pub fn rollback(&mut self) -> Rollback<'_> {
        let (history, dispatch) = self.split();
        Rollback::new(history, dispatch)
    }

    #[inline]
    fn split(&mut self) -> (&mut TickLog, Dispatch<'_>) {
        let Self { bank, audio, inbox, chooser, router, history, .. } = self;
        (history, Dispatch { bank, audio, inbox, chooser, router })
    }

    pub fn mint_post(&mut self, uses_seed: bool) -> (Handle, u64) {
        self.minter.post(uses_seed)
    }

    pub fn mint_emitter(&mut self, tick: Option<u64>) -> EmitterId {
        tick.map_or_else(|| self.minter.emitter(), |tick| self.history.mint_emitter(tick))
    }

    /// Every command of the game passes through here, with its names resolved and its numbers checked.
    pub fn submit(&mut self, Timed { when, command }: Timed, tick: Option<u64>) -> Result<()> {
        let sets_tempo = matches!(command, Command::SetTempo { .. });
        match (command, tick) {
            (Command::Post(post), _) => {
                _ = self.submit_post(when, post, &Routing { tick, ..Routing::LOCAL })?
            }
            (command, Some(tick)) => self.rollback().submit_in_tick(Timed { when, command }, tick)?,
            (command, None) => self.rollback().submit_outside_ticks(Timed { when, command })?,
        }
        self.has_tempo |= sets_tempo;
        Ok(())
    }

    /// Plays a post wherever it is to be heard. Gives its handle, or that of an earlier post with its key.
    pub fn submit_post(&mut self, when: When, post: Post, routing: &Routing<'_>) -> Result<Handle> {
        match routing.tick.filter(|_| routing.audience == Audience::Local) {
            Some(tick) => self.rollback().post_in_tick(when, post, routing, tick),
            None => self.rollback().post_outside_ticks(when, post, routing),
        }
    }

    /// Games send thousands of moves a frame, so they take a short way unless a rollback may undo them.
    #[inline]
    pub fn submit_move(&mut self, when: When, step: Move, tick: Option<u64>) -> Result<()> {
        let Some(sender) = self.audio.sender().filter(|_| tick.is_none()) else {
            return self.submit(step.at(when), tick);
        };
        self.router.session.note_move(when, step.emitter, step.pose, step.is_teleport);
        sender.send_move(when, step);
        Ok(())
    }

    /// The same for moves that arrive together. `steps` is the game's own code, and may panic.
    pub fn submit_moves(
        &mut self,
        when: When,
        mut steps: impl Iterator<Item = Move>,
        tick: Option<u64>,
    ) -> Result<()> {
        if tick.is_some() || self.audio.frame().is_none() {
            return self.in_batch(|control| steps.try_for_each(|step| control.submit(step.at(when), tick)));
        }
        self.router.session.begin_batch();
        let batch = OnDrop(self, |control| control.router.session.end_batch());
        let Self { audio, router, .. } = &mut *batch.0;
        if let Some(sender) = audio.sender() {
            let note =
                |step: &Move| router.session.note_move(when, step.emitter, step.pose, step.is_teleport);
            sender.send_moves(when, steps.inspect(note));
        }
        Ok(())
    }

    /// Unlike [`Self::in_batch`], it stays open while other threads take the lock.
    pub fn open_game_batch(&mut self) -> BatchId {
        let batch = self.newest_batch.next();
        self.newest_batch = batch;
        self.audio.sender().into_iter().for_each(|sender| sender.open_game_batch(batch));
        self.router.session.open_game_batch(batch);
        batch
    }

    pub fn close_game_batch(&mut self, batch: BatchId) {
        self.audio.sender().into_iter().for_each(|sender| sender.close_game_batch(batch));
        self.router.session.close_game_batch(batch);
    }

    /// Whatever `send` submits arrives together.
    pub fn in_batch<T>(&mut self, send: impl FnOnce(&mut Self) -> T) -> T {
        self.dispatch().begin_batch();
        let batch = OnDrop(self, |control| control.dispatch().end_batch());
        send(batch.0)
    }

    /// Sends what has been waiting for room, and takes in what the audio thread and the session have said.
    pub fn catch_up(&mut self) {
        self.dispatch().follow_session();
        self.audio.catch_up(|notice| self.inbox.receive(notice));
        while let Some(message) = self.audio.next_panic() {
            tracing::error!("{message}");
            self.inbox.push_important(Notice::AudioPanicked { message });
        }
    }

    /// Adds what has found no room on the game's side.
    pub fn count_overflows(&mut self, counts: &mut Overflows) {
        let thinned = self.audio.sender().map_or(0, |sender| sender.dropped());
        counts.add(Limit::Commands, self.audio.overflowed_posts() + thinned);
        counts.add(Limit::Notices, self.inbox.missed());
        counts.add(Limit::History, self.history.ticks_let_go());
    }

    pub fn next_notice(&mut self) -> Option<Notice> {
        self.inbox.note_reader();
        self.dispatch().next_session_notice().or_else(|| self.inbox.pop()).or_else(|| {
            self.catch_up();
            self.inbox.pop()
        })
    }
}

/// Ends a batch even if the game's own iterator panics.
struct OnDrop<'a>(&'a mut Control, fn(&mut Control));

impl Drop for OnDrop<'_> {
    fn drop(&mut self) {
        self.1(self.0);
    }
}
