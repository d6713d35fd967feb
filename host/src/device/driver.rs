//! What the threads of an output share.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use cuewire_audio_core::Setup;
use cuewire_dsp::{Frame, HostTime};
use cuewire_error::lock;

use super::{Attachment, OutputEvent, OutputStatus, Source};
use crate::SystemClock;

/// The renderer, with its place in real time.
pub(super) struct Timeline {
    pub source: Box<dyn Source>,
    /// A recent frame, and when it left the speaker. None until time has started.
    pub anchor: Option<(Frame, HostTime)>,
    rate_hz: f64,
}

impl Timeline {
    /// The frames from the next to be rendered to the one that belongs at the speaker at `time`.
    pub fn frames_behind(&mut self, time: HostTime) -> i64 {
        let next = self.source.frame();
        let (frame, then) = *self.anchor.get_or_insert((next, time));
        (time.seconds_since(then) * self.rate_hz).round() as i64 - (next - frame) as i64
    }
}

pub(super) struct Driver {
    pub setup: Setup,
    pub clock: SystemClock,
    report: Box<dyn Fn(OutputEvent) + Send + Sync>,
    /// Passed between a device's callback and the timekeeper. Both only ever try it, so neither waits, and a
    /// device that hangs cannot take the engine with it.
    timeline: Mutex<Timeline>,
    /// Until this host time a device answers for the engine's time.
    leased_until: AtomicI64,
    closing: AtomicBool,
    status: Mutex<OutputStatus>,
    pub latency_ms: AtomicU32,
    pub xruns: AtomicU64,
    pub realtime: AtomicBool,
}

impl Driver {
    pub fn new(Attachment { source, setup, clock, report }: Attachment) -> Self {
        Self {
            timeline: Mutex::new(Timeline { source, anchor: None, rate_hz: setup.rate.hz() }),
            setup,
            clock,
            report,
            leased_until: 0.into(),
            closing: false.into(),
            status: Mutex::default(),
            latency_ms: 0.into(),
            xruns: 0.into(),
            realtime: false.into(),
        }
    }

    pub fn try_timeline(&self) -> Option<MutexGuard<'_, Timeline>> {
        self.timeline.try_lock().ok()
    }

    #[cfg(feature = "device")]
    pub fn lease_until(&self, time: HostTime) {
        self.leased_until.store(time.0, Relaxed);
    }

    /// Whether a device answers for the engine's time.
    pub fn is_leased(&self) -> bool {
        self.clock.now().0 < self.leased_until.load(Relaxed)
    }

    pub fn close(&self) {
        self.closing.store(true, Relaxed);
    }

    pub fn is_closing(&self) -> bool {
        self.closing.load(Relaxed)
    }

    pub fn status(&self) -> OutputStatus {
        let status = lock(&self.status).clone();
        OutputStatus {
            playing: status.playing && !self.is_closing(),
            latency_ms: f32::from_bits(self.latency_ms.load(Relaxed)),
            xruns: self.xruns.load(Relaxed),
            realtime: self.realtime.load(Relaxed),
            ..status
        }
    }

    /// Tells the game, unless this is the first output or no news.
    pub fn report_playing(&self, output: &OutputStatus) {
        let before =
            std::mem::replace(&mut *lock(&self.status), OutputStatus { playing: true, ..output.clone() });
        if before.problem.is_some() || before.playing && before.name != output.name {
            tracing::info!("playing on {}", output.name);
            (self.report)(OutputEvent::Found(output.name.clone()));
        }
    }

    /// Tells the game once, however often it is said.
    pub fn report_lost(&self, message: String) {
        let mut status = lock(&self.status);
        status.playing = false;
        let is_news = status.problem.replace(message.clone()).is_none();
        drop(status);
        if is_news {
            tracing::warn!("{message}; the engine keeps time in silence");
            (self.report)(OutputEvent::Lost(message));
        }
    }
}
