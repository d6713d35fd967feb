//! The game's side of an engine.

mod banks;
mod builder;
mod control;
mod handles;
mod housekeeping;
mod inbox;
mod lookup;
mod notice;
mod plays;
mod post;
mod renderer;
mod routing;
mod status;
mod timing;
mod values;

use std::fmt;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

pub use builder::EngineBuilder;
pub(crate) use builder::check_capacities;
pub(crate) use control::Control;
use cuewire_assets::stream::Streaming;
use cuewire_audio_core::Setup;
use cuewire_dsp::{HostTime, Layout};
use cuewire_model::command::{Command, Timed, When};
pub use handles::{Emitter, Play};
pub(crate) use housekeeping::spawn;
pub use notice::{Happened, Name, Notice};
pub use plays::Plays;
pub use post::PostBuilder;
pub use renderer::Renderer;
pub use routing::Audience;
pub(crate) use routing::Routing;
pub use status::{RecentPost, Status};
pub use timing::Batch;
pub use values::Scope;

use crate::{Bank, Result};

/// A sound engine, as the game sees it.
///
/// Clones are cheap and stand for the same engine, which shuts down when the last is dropped.
///
/// # Threads and real time
///
/// Every method may be called from any thread. They share one short lock that the audio thread never takes, so
/// none can stall it. Only [`frame`](Self::frame), [`playhead`](Self::playhead), [`rate_hz`](Self::rate_hz) and
/// [`layout`](Self::layout) are real-time safe. Commands allocate only to describe an error; a method that allocates
/// or waits says so.
///
/// Commands take effect on the next frame to be mixed, in the order of their calls. For any other moment see
/// [`at`](Self::at), [`at_time`](Self::at_time) and [`quantized`](Self::quantized).
#[derive(Clone)]
pub struct Engine {
    pub(crate) inner: Arc<Inner>,
    /// The moment of every command given through this handle.
    pub(crate) when: When,
    /// The tick that they belong to.
    pub(crate) tick: Option<u64>,
}

/// What the game's handles own. Threads hold only `shared`, so that they end with the last handle.
pub(crate) struct Inner {
    pub(crate) shared: Arc<Shared>,
    /// Threads, which stop when they are dropped.
    workers: Mutex<Vec<Box<dyn Send>>>,
    pub(crate) output: OnceLock<crate::device::Running>,
    bank_jobs: banks::Jobs,
}

/// What the game's handles share with the engine's own threads.
pub(crate) struct Shared {
    pub(crate) setup: Setup,
    pub(crate) mode: Mode,
    /// What the audio thread publishes. Absent in an inert engine, as is `streaming`.
    pub(crate) status: Option<Arc<cuewire_audio_core::Status>>,
    streaming: Option<Streaming>,
    control: Mutex<Control>,
    /// Taken before `control`, never after it.
    installer: Mutex<banks::Installer>,
    /// Likewise.
    pub(crate) space: Mutex<crate::space::Space>,
    /// When the latest callback implies that the first frame was heard; `i64::MIN` before any.
    first_frame_heard: AtomicI64,
    pub(crate) recorder: Option<crate::record::Recorder>,
    epoch: Instant,
    /// In a simulation, what the host clock reads, in nanoseconds.
    pub(crate) simulated_now: OnceLock<AtomicI64>,
}

/// How an engine's time passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// By a device or the host's callback.
    Live,
    /// By calls to `render`, with no thread.
    Offline,
    /// It has no audio at all.
    Inert,
}

impl Shared {
    pub(crate) fn control(&self) -> MutexGuard<'_, Control> {
        lock(&self.control)
    }

    pub(crate) fn first_frame_heard(&self) -> Option<HostTime> {
        Some(self.first_frame_heard.load(Relaxed)).filter(|&time| time != i64::MIN).map(HostTime)
    }

    /// The one host clock of this engine, for device stamps and the network alike.
    pub(crate) fn now(&self) -> HostTime {
        match self.simulated_now.get() {
            Some(now) => HostTime(now.load(Relaxed)),
            None => HostTime(0) + self.epoch.elapsed(),
        }
    }
}

/// A panic on one game thread must not silence the others.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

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

    #[inline]
    pub(crate) fn shared(&self) -> &Arc<Shared> {
        &self.inner.shared
    }

    #[inline]
    pub(crate) fn control(&self) -> MutexGuard<'_, Control> {
        self.shared().control()
    }

    /// Sends a command whose numbers have been checked.
    pub(crate) fn submit(&self, command: Command) -> Result<()> {
        self.submit_with(|_| Ok(command))
    }

    /// The same for a command that needs names looked up, under one taking of the lock.
    pub(crate) fn submit_with(&self, make: impl FnOnce(&Bank) -> Result<Command>) -> Result<()> {
        let mut control = self.control();
        let command = make(&control.bank)?;
        control.submit(Timed { when: self.when, command }, &Routing { tick: self.tick, ..Routing::LOCAL })
    }

    /// Keeps `worker` until the last handle is dropped.
    pub(crate) fn keep(&self, worker: impl Send + 'static) {
        lock(&self.inner.workers).push(Box::new(worker));
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Engine")
            .field("mode", &self.shared().mode)
            .field("rate_hz", &self.rate_hz())
            .field("layout", &self.layout())
            .finish_non_exhaustive()
    }
}
