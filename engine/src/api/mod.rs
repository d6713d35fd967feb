//! The game's side of an engine.

mod banks;
mod builder;
mod duck;
mod engine;
mod gains;
#[cfg(feature = "host")]
mod inspection;
mod internals;
#[cfg(feature = "kira")]
mod kira_sound;
mod live;
#[cfg(feature = "host")]
mod monitor;
#[cfg(feature = "host")]
mod output;
mod overflow;
mod peers;
mod post;
mod renderer;
mod rollback;
#[cfg(feature = "net")]
mod session;
mod sounds;
mod space;
mod status;
mod targets;
mod timing;
#[cfg(feature = "net")]
mod voice_chat;

use std::fmt;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

pub use builder::EngineBuilder;
use cuewire_assets::stream::Streaming;
use cuewire_audio_core::Setup;
use cuewire_dsp::HostTime;
use cuewire_model::command::When;
pub use duck::Duck;
pub use gains::{Gain, PlayGains};
pub use internals::Internals;
pub use live::{LiveFormat, LiveSource, LiveStatus};
pub use overflow::Overflow;
pub use post::PostBuilder;
pub use renderer::Renderer;
#[cfg(feature = "net")]
pub use session::NetworkedLoop;
pub use status::Status;
pub use targets::{Plays, Scope};
pub use timing::{Batch, MusicPosition};

use crate::clock::Clock;
use crate::control::Control;
use crate::feeding::Fed;
use crate::record::{Recorder, Ring};
use crate::{Notice, lock};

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
    inner: Arc<Inner>,
    /// The moment of every command given through this handle.
    when: When,
    /// The tick that they belong to.
    tick: Option<u64>,
}

/// What the game's handles own. Threads hold only `shared`, so that they end with the last handle.
struct Inner {
    shared: Arc<Shared>,
    /// Threads, which stop when they are dropped.
    workers: Mutex<Vec<Box<dyn Send>>>,
    #[cfg(feature = "host")]
    output: std::sync::OnceLock<cuewire_host::device::Running>,
    bank_jobs: banks::Jobs,
}

impl Drop for Inner {
    /// The slow parts are told first, so that the waits for them overlap.
    fn drop(&mut self) {
        #[cfg(feature = "host")]
        self.output.get().into_iter().for_each(cuewire_host::device::Running::begin_closing);
        self.bank_jobs.give_up();
    }
}

/// What the game's handles share with the engine's own threads.
struct Shared {
    setup: Setup,
    mode: Mode,
    /// What the audio thread publishes. Absent in an inert engine, as is `streaming`.
    status: Option<Arc<cuewire_audio_core::Status>>,
    streaming: Option<Streaming>,
    control: Mutex<Control>,
    /// Taken before `control`, never after it.
    installer: Mutex<banks::Installer>,
    /// Likewise.
    space: Mutex<crate::space::Space>,
    /// Its locks are taken after `control`, never before it.
    geometry: Arc<crate::geometry::Geometry>,
    /// When the latest callback implies that the first frame was heard; `i64::MIN` before any.
    first_frame_heard: AtomicI64,
    overflow_log: Mutex<overflow::OverflowLog>,
    recorder: Option<Recorder>,
    /// The last seconds, for kill-cams. Its lock is taken with no other held.
    ring: Option<Mutex<Ring>>,
    /// The live sources that the engine feeds.
    fed: Mutex<Vec<Weak<Mutex<Fed>>>>,
    #[cfg(feature = "host")]
    monitor: Mutex<monitor::Monitor>,
    clock: Clock,
    /// It ends with the renderer, which holds all this until then.
    _stream_thread: crate::shell::Threads,
}

/// How an engine's time passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    /// By a device or the host's callback.
    Live,
    /// By calls to `render`, with no thread.
    Offline,
    /// It has no audio at all.
    Inert,
}

impl Shared {
    fn control(&self) -> MutexGuard<'_, Control> {
        lock(&self.control)
    }

    fn first_frame_heard(&self) -> Option<HostTime> {
        Some(self.first_frame_heard.load(Relaxed)).filter(|&time| time != i64::MIN).map(HostTime)
    }

    fn now(&self) -> HostTime {
        self.clock.now()
    }

    fn feed_sources(&self) {
        let mut sources = Vec::new();
        lock(&self.fed).retain(|fed| fed.upgrade().map(|fed| sources.push(fed)).is_some());
        for (fed, status) in sources.iter().zip(self.status.iter().cycle()) {
            lock(fed).pump(self.now());
            let stop = lock(fed).take_stop(status.frame());
            // Only a post can be refused.
            stop.into_iter().for_each(|stop| _ = self.control().submit(stop, None));
        }
    }

    /// One round. A live engine has a thread for this; an offline one does it as it renders.
    fn do_upkeep(&self) {
        // A browser's module has neither, and is spared their code.
        if !cfg!(target_family = "wasm") {
            self.ring.iter().for_each(|ring| lock(ring).pump(&self.geometry));
            self.feed_sources();
        }
        let mut shadows = Vec::new();
        self.geometry.trace(|shadow| shadows.push(shadow));
        let overflows = {
            let mut control = self.control();
            // Only a post can be refused.
            shadows.into_iter().for_each(|shadow| _ = control.dispatch().send(shadow));
            control.catch_up();
            overflow::count(self, &mut control)
        };
        lock(&self.overflow_log).follow(&overflows);
        while let Some(message) = self.streaming.as_ref().and_then(|streaming| streaming.next_fault()) {
            tracing::warn!("{message}");
            self.control().inbox().push_important(Notice::StreamFailed { message });
        }
        if let Some(message) = self.recorder.as_ref().and_then(Recorder::do_upkeep) {
            tracing::warn!("{message}");
            self.control().inbox().push_important(Notice::RecordingFailed { message });
        }
        // A load in progress holds the lock, and collects when it is done.
        if let Ok(mut installer) = self.installer.try_lock() {
            installer.collect();
        }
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
