//! Changing an engine's bank while it plays.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crossbeam_channel::Sender;
use cuewire_audio_core::Loader;
use cuewire_audio_core::buses::Effects;

use super::{Mode, Shared};
use crate::shell::{HAS_THREADS, Threads, spawn};
use crate::{Bank, Error, Notice, Result, lock};

/// More loads than this can be waiting only if something asks for them in a loop.
const MAX_WAITING_JOBS: usize = 4096;

/// The way by which banks reach the audio thread and come back.
pub(super) struct Installer {
    /// Absent in an inert engine.
    pub loader: Option<Loader>,
    pub effects: Effects,
}

impl Installer {
    pub fn collect(&mut self) {
        if let Some(loader) = &mut self.loader {
            loader.collect();
        }
    }

    /// The slow parts happen outside the engine's lock, so that posts go on.
    pub fn install(&mut self, shared: &Shared, bank: Bank) -> Result<()> {
        let mut names = shared.control().inbox().names().clone();
        names.learn(bank.compiled());
        shared.recorder.iter().for_each(|recorder| recorder.announce(&bank));
        if let Some(loader) = &mut self.loader {
            loader.swap(Arc::clone(bank.compiled()), &self.effects).map_err(Error::setup)?;
        }
        let mut control = shared.control();
        let retired = control.adopt(bank, names);
        drop(control);
        drop(retired);
        Ok(())
    }
}

pub(super) enum Job {
    Load(PathBuf),
    Unload(PathBuf),
    Reload,
    Language(String),
    #[cfg(feature = "host")]
    Drafts(Vec<(PathBuf, Arc<[u8]>)>),
}

/// What lets an engine that is shutting down break off the load that is under way.
#[derive(Default)]
struct Loading {
    is_over: bool,
    /// Each load has its own, since the streams of a finished one go on reading it.
    flag: Option<Arc<AtomicBool>>,
}

impl Job {
    fn run(self, shared: &Shared, loading: &Mutex<Loading>) {
        let mut installer = lock(&shared.installer);
        let builder = shared.control().bank().to_builder();
        let (builder, file) = match self {
            Self::Load(file) => (builder.file(&file), Some(file)),
            Self::Unload(file) => (builder.without_file(&file), Some(file)),
            Self::Reload => (builder.reload(), None),
            Self::Language(language) => (builder.language(&language), None),
            #[cfg(feature = "host")]
            Self::Drafts(drafts) => (builder.drafts(drafts).reload(), None),
        };
        let is_over = |flag| {
            let mut loading = lock(loading);
            loading.flag = flag;
            loading.is_over
        };
        let flag = Arc::<AtomicBool>::default();
        if is_over(Some(Arc::clone(&flag))) {
            return;
        }
        let built = builder.build_unless(flag);
        if is_over(None) {
            return;
        }
        let notice = match built.map_err(Error::from).and_then(|bank| installer.install(shared, bank)) {
            Ok(()) => Notice::BankChanged { file },
            Err(error) => Notice::BankFailed { file, message: error.to_string() },
        };
        shared.control().inbox().push_important(notice);
    }
}

/// The queue of a thread that starts with the first job.
#[derive(Default)]
pub(super) struct Jobs {
    queue: Mutex<Option<Sender<Job>>>,
    loading: Arc<Mutex<Loading>>,
    /// After the queue, whose end the thread waits for.
    thread: Mutex<Threads>,
}

impl Jobs {
    /// Breaks off the load that is under way, and those that wait.
    pub fn give_up(&self) {
        let mut loading = lock(&self.loading);
        loading.is_over = true;
        loading.flag.iter().for_each(|flag| flag.store(true, Relaxed));
    }

    pub fn run(&self, job: Job, shared: &Arc<Shared>) -> Result<()> {
        // A thread would not keep step with simulated time.
        if shared.mode == Mode::Offline || shared.clock.is_told() || !HAS_THREADS {
            job.run(shared, &self.loading);
            return Ok(());
        }
        let mut queue = lock(&self.queue);
        let job = match &*queue {
            None => job,
            Some(queue) if queue.len() >= MAX_WAITING_JOBS => {
                return Err(Error::setup(format_args!(
                    "{MAX_WAITING_JOBS} changes of bank are already waiting"
                )));
            }
            Some(queue) => match queue.send(job) {
                Ok(()) => return Ok(()),
                // The game's own file source or effect has panicked on that thread.
                Err(unsent) => unsent.0,
            },
        };
        let (sender, later) = crossbeam_channel::unbounded();
        let (shared, loading) = (Arc::downgrade(shared), Arc::clone(&self.loading));
        lock(&self.thread).push(spawn("cuewire-loader", move || {
            for job in std::iter::once(job).chain(later) {
                let Some(shared) = shared.upgrade() else { return };
                job.run(&shared, &loading);
            }
        })?);
        *queue = Some(sender);
        Ok(())
    }
}
