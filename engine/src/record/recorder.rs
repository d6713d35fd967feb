//! An engine's recording, from the game's side.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::Sender;
use cuewire_audio_core::{Setup, Tap, guard};
use cuewire_dsp::binaural::Head;

use super::banks::describe;
use super::format::RecordedBank;
use super::writer::Writer;
use crate::lock;
use crate::shell::Periodic;
use crate::{Bank, Error, Result};

const POLL: Duration = Duration::from_millis(10);

struct Session {
    path: PathBuf,
    /// Absent once the recording has ended or failed.
    writer: Mutex<Option<Writer>>,
    /// Why it failed, and whether the game has had the notice.
    failure: Mutex<Option<(io::Error, bool)>>,
    /// See [`Recorder::keep_only_if_finished`].
    is_all_or_nothing: AtomicBool,
}

impl Session {
    /// Returns whether the recording goes on. `work` says whether it should.
    fn step(&self, work: impl FnOnce(&mut Writer) -> io::Result<bool>) -> bool {
        let mut slot = lock(&self.writer);
        let Some(writer) = &mut *slot else { return false };
        // It runs a player of its own, which meets the same panics as the audio thread's.
        let outcome = guard::catch(|| work(writer)).unwrap_or_else(|panic| {
            Err(io::Error::other(format!("the recorder panicked: {}", panic.message())))
        });
        let Some(writer) = slot.take_if(|_| !matches!(outcome, Ok(true))) else { return true };
        if let Err(cause) = outcome {
            let early = io::Error::new(cause.kind(), format!("{cause}; the recording ends early"));
            let early = writer.file.explain(early);
            let is_undone = self.is_all_or_nothing.load(Relaxed) && writer.file.give_way().is_ok();
            *lock(&self.failure) = Some((if is_undone { cause } else { early }, false));
        }
        false
    }

    fn error(&self, cause: &io::Error) -> Error {
        Error::writing(&self.path)(io::Error::new(cause.kind(), cause.to_string()))
    }
}

/// Ends the recording when it is dropped, which is after the renderer.
pub(crate) struct Recorder {
    session: Arc<Session>,
    folder: PathBuf,
    banks: Sender<RecordedBank>,
    /// Absent in an offline engine, which writes as it renders.
    thread: Option<Periodic>,
}

impl Recorder {
    pub fn start(
        path: &Path,
        (setup, head): (Setup, Option<&Head>),
        has_thread: bool,
        bank: &Bank,
    ) -> Result<(Self, Tap)> {
        let absolute = std::path::absolute(path).map_err(Error::writing(path))?;
        let folder = absolute.parent().unwrap_or(&absolute).to_owned();
        let (tap, reader) = Tap::new(&setup);
        let (banks, announced) = crossbeam_channel::unbounded();
        let first_bank = (bank.compiled(), describe(bank, &folder));
        let writer = Writer::create(path, (setup, head), first_bank, reader, announced)
            .map_err(Error::writing(path))?;
        let session = Arc::new(Session {
            path: path.to_owned(),
            writer: Mutex::new(Some(writer)),
            failure: Mutex::default(),
            is_all_or_nothing: false.into(),
        });
        let mut recorder = Self { session: Arc::clone(&session), folder, banks, thread: None };
        if has_thread {
            let pump = move || session.step(|writer| writer.pump(true).map(|()| true));
            recorder.thread = Some(Periodic::start("cuewire-record", POLL, pump)?);
        }
        Ok((recorder, tap))
    }

    /// For a render, which can be made again: an earlier file comes back unless the recording is finished well.
    pub fn keep_only_if_finished(&self) {
        self.session.is_all_or_nothing.store(true, Relaxed);
    }

    /// Notes a bank's files, before the bank goes to the audio thread.
    pub fn announce(&self, bank: &Bank) {
        // Nobody listens once the recording has ended.
        let _ = self.banks.send(describe(bank, &self.folder));
    }

    /// Does an offline engine's writing. Returns a failure, once.
    pub fn do_upkeep(&self) -> Option<String> {
        if self.thread.is_none() {
            self.session.step(|writer| writer.pump(false).map(|()| true));
        }
        let mut failure = lock(&self.session.failure);
        let (cause, told) = failure.as_mut()?;
        (!std::mem::replace(told, true)).then(|| self.session.error(cause).to_string())
    }

    pub fn finish(&self) -> Result<()> {
        self.session.step(|writer| writer.finish().map(|()| false));
        lock(&self.session.failure).as_ref().map_or(Ok(()), |(cause, _)| Err(self.session.error(cause)))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // An engine that never ran, as when its start failed, is no reason to lose an earlier recording.
        let is_all_or_nothing = self.session.is_all_or_nothing.load(Relaxed);
        let unwanted = lock(&self.session.writer)
            .take_if(|writer| (is_all_or_nothing || writer.is_blank()) && writer.file.earlier.is_some());
        let ended = match unwanted {
            Some(writer) => writer.file.give_way().map_err(Error::writing(&self.session.path)),
            None => self.finish(),
        };
        if let Err(error) = ended {
            tracing::warn!("{error}");
        }
    }
}
