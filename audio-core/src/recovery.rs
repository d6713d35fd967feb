//! What is done about a panic on the audio thread, and what the game is told.

use cuewire_voices::player::Salvage;
use rtrb::Producer;

use crate::backoff::Backoff;
use crate::guard::{Panic, excused};

/// In cells. The longest is about 0.7 s at 48 kHz.
const RESTS: (u32, u32) = (1, 256);
/// When this many in a row have had no play or command to blame, nothing is kept.
const UNEXPLAINED: u32 = 4;

/// The part of a cell's work that is under way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Commands,
    Plays,
    Voices,
    Other,
}

pub(crate) struct Recovery {
    /// Otherwise a panic of the engine's own goes to whoever renders.
    is_on: bool,
    backoff: Backoff,
    /// For the feed of streams and live sources, which cannot be made anew here.
    pub feed: Backoff,
    unexplained: u32,
    /// What is to be done once the rest is over.
    pending: Option<Salvage>,
    messages: Producer<String>,
}

impl Recovery {
    pub fn new(messages: Producer<String>) -> Self {
        let backoff = || Backoff::new(RESTS.0, RESTS.1);
        Self { is_on: false, backoff: backoff(), feed: backoff(), unexplained: 0, pending: None, messages }
    }

    pub fn turn_on(&mut self) {
        self.is_on = true;
    }

    /// Call it once in each cell. Tells whether that is to be silent.
    #[inline]
    pub fn rests(&mut self) -> bool {
        self.backoff.rests()
    }

    #[inline]
    pub fn take_pending(&mut self) -> Option<Salvage> {
        self.pending.take()
    }

    /// Tells the game of a panic of the engine's own, and of what follows from it.
    pub fn report(&mut self, panic: Panic, place: &str, outcome: &str) {
        if !self.is_on {
            panic.resume();
        }
        self.report_games(panic, place, outcome);
    }

    /// The same for a panic in the game's code, which never ends a render.
    pub fn report_games(&mut self, panic: Panic, place: &str, outcome: &str) {
        // If the queue is full, the game has news of panics already.
        excused(move || {
            _ = self.messages.push(format!("{place} panicked: {}; {outcome}", { panic }.message()))
        });
    }

    /// Starts a rest, and decides what is kept after it. `suspect` is the play that was being worked on.
    pub fn plan(&mut self, panic: Panic, phase: Phase, suspect: Option<cuewire_model::Handle>) {
        let is_first = self.backoff.fail() == 1;
        let is_explained = phase == Phase::Commands || suspect.is_some();
        self.unexplained = if is_first { 0 } else { self.unexplained } + u32::from(!is_explained);
        let (salvage, outcome) = match suspect.filter(|_| !is_first) {
            _ if self.unexplained >= UNEXPLAINED => (Salvage::Nothing, "all plays and settings are dropped"),
            _ if phase == Phase::Commands => (Salvage::All, "a command is dropped, and the plays go on"),
            Some(play) => (Salvage::AllBut(play), "the play that causes it is stopped, and the others go on"),
            None => (Salvage::All, "the plays go on"),
        };
        self.pending = Some(salvage);
        self.report(panic, "the audio thread", outcome);
    }
}
