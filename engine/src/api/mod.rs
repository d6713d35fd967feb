//! The game's side of an engine.

mod banks;
mod builder;
mod internals;
#[cfg(feature = "kira")]
mod kira_sound;
mod live;
mod mix;
#[cfg(feature = "host")]
mod output;
mod peers;
mod plays;
mod post;
mod renderer;
mod rollback;
#[cfg(feature = "net")]
mod session;
mod status;
mod timing;
mod values;

use std::fmt;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

pub use builder::EngineBuilder;
use cuewire_assets::stream::Streaming;
use cuewire_audio_core::Setup;
use cuewire_dsp::{HostTime, Layout};
use cuewire_model::command::{Command, Timed, When};
pub use internals::Internals;
pub use live::{LiveFormat, LiveSource, LiveStatus};
pub use mix::Duck;
pub use plays::Plays;
pub use post::PostBuilder;
pub use renderer::Renderer;
#[cfg(feature = "net")]
pub use session::NetworkedLoop;
pub use status::Status;
pub use timing::Batch;
pub use values::Scope;

use crate::clock::Clock;
use crate::control::Control;
use crate::record::Recorder;
use crate::{Bank, Emitter, Notice, Result, lock};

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
    #[cfg(feature = "host")]
    output: std::sync::OnceLock<cuewire_host::device::Running>,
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
    pub(crate) recorder: Option<Recorder>,
    clock: Clock,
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

    pub(crate) fn now(&self) -> HostTime {
        self.clock.now()
    }

    /// One round. A live engine has a thread for this; an offline one does it as it renders.
    pub(crate) fn keep_house(&self) {
        self.control().catch_up();
        while let Some(message) = self.streaming.as_ref().and_then(|streaming| streaming.next_fault()) {
            tracing::warn!("{message}");
            self.control().inbox().push_important(Notice::StreamFailed { message });
        }
        if let Some(message) = self.recorder.as_ref().and_then(Recorder::keep_house) {
            tracing::warn!("{message}");
            self.control().inbox().push_important(Notice::RecordingFailed { message });
        }
        // A load in progress holds the lock, and collects when it is done.
        if let Ok(mut installer) = self.installer.try_lock() {
            installer.collect();
        }
    }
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

    /// What Cuewire's own tools need.
    #[doc(hidden)]
    pub fn internals(&self) -> Internals<'_> {
        Internals::new(self.shared())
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
        let command = make(control.bank())?;
        control.submit(Timed { when: self.when, command }, self.tick)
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
