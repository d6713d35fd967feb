//! The engine's methods about itself: its settings, banks, notices, status, recording and output.

use std::path::Path;
use std::sync::{Arc, MutexGuard};

use cuewire_dsp::Layout;
#[cfg(feature = "host")]
use cuewire_host::{OutputStatus, device::Running};
use cuewire_model::command::{Command, Timed};

use super::banks::Job;
use super::{Engine, EngineBuilder, Internals, Shared, Status};
use crate::control::Control;
use crate::record::Recorder;
use crate::{Bank, Emitter, Notice, Play, Result, lock};

impl Engine {
    /// Starts describing an engine that plays from `bank`.
    pub fn builder(bank: Bank) -> EngineBuilder {
        EngineBuilder::new(bank)
    }

    /// Frames a second, for the engine's whole life.
    pub fn rate_hz(&self) -> u32 {
        self.shared().setup.rate.0
    }

    /// The speakers that it mixes for, for its whole life.
    pub fn layout(&self) -> Layout {
        self.shared().setup.layout
    }

    /// An emitter that only this machine knows. It takes no room in the engine until it is used.
    pub fn new_emitter(&self) -> Emitter {
        Emitter(self.control().mint_emitter(self.tick))
    }

    /// The oldest notice that has not been read. It does not wait for one.
    ///
    /// A game need not read them. Beyond [`Capacities::notices`](crate::Capacities::notices) unread ones, new
    /// ones are dropped and counted. A session's notices have a queue of their own, and come first.
    pub fn next_notice(&self) -> Option<Notice> {
        self.control().next_notice()
    }

    /// Counts, load, and the recent posts with the reason for each silent one. It allocates.
    pub fn status(&self) -> Status {
        Status { gains: self.newest_gains(), ..Status::of(self.shared()) }
    }

    /// Seconds into the clip that a post is playing, at [`frame`](Self::frame). `None` before it has started and
    /// after it has finished. It takes no lock.
    pub fn playhead(&self, play: Play) -> Option<f64> {
        let status = self.shared().status.as_ref()?;
        status.playheads.find(play.0).map(|reading| reading.position_at(status.frame()))
    }

    /// The bank that posts use now.
    pub fn bank(&self) -> Bank {
        self.control().bank().clone()
    }

    /// Replaces the bank. A running play takes the new levels, pitch, filters, curves and ranges, if it plays the same
    /// sounds and the bank was [made from](Bank::reloaded) this one. Other plays finish on the old bank, whose memory
    /// is freed after them, and buses keep their settings. It allocates, and waits for a load that is in progress.
    pub fn set_bank(&self, bank: Bank) -> Result<()> {
        lock(&self.shared().installer).install(self.shared(), bank)
    }

    /// Adds a bank file in the background. [`Notice::BankChanged`] or [`Notice::BankFailed`] follows.
    ///
    /// Loads, unloads and reloads happen in the order of their calls, which allocate. In an offline engine they
    /// are done when the call returns.
    pub fn load_bank(&self, file: impl AsRef<Path>) -> Result<()> {
        self.inner.bank_jobs.run(Job::Load(file.as_ref().to_owned()), self.shared())
    }

    /// Removes a bank file, named as it was loaded, in the manner of [`load_bank`](Self::load_bank).
    /// Its running plays go on until they end or are stopped.
    pub fn unload_bank(&self, file: impl AsRef<Path>) -> Result<()> {
        self.inner.bank_jobs.run(Job::Unload(file.as_ref().to_owned()), self.shared())
    }

    /// Reads again whichever bank and sound files have changed, in the manner of [`load_bank`](Self::load_bank).
    pub fn reload_banks(&self) -> Result<()> {
        self.inner.bank_jobs.run(Job::Reload, self.shared())
    }

    /// Loads the sound files of one of the bank's `languages` for later posts, in the manner of
    /// [`load_bank`](Self::load_bank). What is playing goes on in its own language.
    pub fn set_language(&self, language: &str) -> Result<()> {
        let (bank, language) = (self.bank(), cuewire_assets::composed(language));
        if !bank.languages().any(|known| known == language) {
            return Err(crate::Error::unknown("language", &language, bank.languages()));
        }
        self.inner.bank_jobs.run(Job::Language(language), self.shared())
    }

    /// Ends the recording at the last frame rendered, and tells whether all of it was written. The engine plays on.
    ///
    /// Dropping the engine and its renderer does the same, but cannot tell of a failure. With no recording it does
    /// nothing. It allocates, and waits for the disk.
    pub fn finish_recording(&self) -> Result<()> {
        self.shared().recorder.as_ref().map_or(Ok(()), Recorder::finish)
    }

    /// What Cuewire's own tools need.
    #[doc(hidden)]
    pub fn internals(&self) -> Internals<'_> {
        Internals::new(self.shared())
    }

    #[inline]
    pub(super) fn shared(&self) -> &Arc<Shared> {
        &self.inner.shared
    }

    #[inline]
    pub(super) fn control(&self) -> MutexGuard<'_, Control> {
        self.shared().control()
    }

    /// Sends a command whose numbers have been checked.
    pub(super) fn submit(&self, command: Command) -> Result<()> {
        self.submit_with(|_| Ok(command))
    }

    /// The same for a command that needs names looked up, under one taking of the lock.
    pub(super) fn submit_with(&self, make: impl FnOnce(&Bank) -> Result<Command>) -> Result<()> {
        let mut control = self.control();
        let command = make(control.bank())?;
        control.submit(Timed { when: self.when, command }, self.tick)
    }

    /// Keeps `worker` until the last handle is dropped.
    pub(super) fn keep(&self, worker: impl Send + 'static) {
        lock(&self.inner.workers).push(Box::new(worker));
    }
}

#[cfg(feature = "host")]
impl Engine {
    /// What it is playing on; nothing unless it was made by [`EngineBuilder::start`]. Allocates.
    pub fn output(&self) -> Option<OutputStatus> {
        self.inner.output.get().map(Running::status)
    }

    /// Fades the device out and lets go of it, as a phone demands of a game that is interrupted. It waits for that,
    /// for a second at most. The engine keeps time in silence, and stays in its session; pause what should wait.
    ///
    /// It does nothing unless the engine was made by [`EngineBuilder::start`]. A WAV file gets silence.
    pub fn suspend_output(&self) {
        self.inner.output.get().inspect(|output| output.set_suspended(true));
    }

    /// Opens the device again after [`suspend_output`](Self::suspend_output), in the background.
    pub fn resume_output(&self) {
        self.inner.output.get().inspect(|output| output.set_suspended(false));
    }

    /// Fades a device out or finishes a WAV file, and stops the engine's time for good. It waits for under a
    /// second. Dropping the last handle does the same, but cannot tell of a file that failed.
    pub fn close_output(&self) -> Result<()> {
        self.inner.output.get().map_or(Ok(()), Running::close)
    }
}
