//! What the threads of an output share.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

use cuewire_audio_core::Setup;
use cuewire_dsp::{Frame, HostTime};
use cuewire_error::lock;

use super::{Attachment, OutputEvent, OutputStatus, Source};
use crate::SystemClock;

/// An engine that is behind by more seconds than this, and four buffers, has stood still.
const SUSPEND_SECONDS: f64 = 1.0;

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

    /// Some systems' clocks count a suspend. Rendering all that time first would keep the game silent, so the engine
    /// goes on from where it stood.
    pub fn forget_suspend(&mut self, now: HostTime, buffer_seconds: f64) {
        if self.frames_behind(now) as f64 / self.rate_hz > SUSPEND_SECONDS + 4.0 * buffer_seconds {
            self.anchor = Some((self.source.frame(), now));
        }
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
    closing: Arc<AtomicBool>,
    pub suspended: AtomicBool,
    /// The device's thread has seen that, and let go of the device.
    pub released: AtomicBool,
    status: Mutex<OutputStatus>,
    pub latency_ms: AtomicU32,
    pub xruns: AtomicU64,
    pub realtime: AtomicBool,
}

impl Driver {
    pub fn new(Attachment { source, setup, clock, report }: Attachment, closing: Arc<AtomicBool>) -> Self {
        Self {
            timeline: Mutex::new(Timeline { source, anchor: None, rate_hz: setup.rate.hz() }),
            setup,
            clock,
            report,
            leased_until: 0.into(),
            closing,
            suspended: false.into(),
            released: false.into(),
            status: Mutex::default(),
            latency_ms: 0.into(),
            xruns: 0.into(),
            realtime: false.into(),
        }
    }

    pub fn try_timeline(&self) -> Option<MutexGuard<'_, Timeline>> {
        match self.timeline.try_lock() {
            Ok(timeline) => Some(timeline),
            Err(TryLockError::Poisoned(timeline)) => Some(timeline.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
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

    #[cfg(feature = "device")]
    pub fn closing(&self) -> &Arc<AtomicBool> {
        &self.closing
    }

    pub fn is_closing(&self) -> bool {
        self.closing.load(Relaxed)
    }

    /// Whether the sound is to fade out, and the device to be given up.
    pub fn is_leaving(&self) -> bool {
        self.is_closing() || self.suspended.load(Relaxed)
    }

    /// The game asked for this silence, so it is not told.
    #[cfg(feature = "device")]
    pub fn note_release(&self) {
        lock(&self.status).playing = false;
        self.released.store(true, Relaxed);
    }

    pub fn status(&self) -> OutputStatus {
        let status = lock(&self.status).clone();
        OutputStatus {
            playing: status.playing && !self.is_leaving(),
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

#[cfg(test)]
mod tests {
    use super::*;

    struct Standing;

    impl Source for Standing {
        fn frame(&self) -> Frame {
            Frame(7)
        }
        fn render(&mut self, _: &mut [f32]) {}
        fn stamp(&mut self, _: HostTime, _: f64) {}
        fn skip(&mut self, _: u64) {}
    }

    #[test]
    fn a_short_gap_is_made_up_and_a_suspend_of_any_length_is_not() {
        let owed = |seconds| {
            let anchor = Some((Frame(7), HostTime(0)));
            let mut timeline = Timeline { source: Box::new(Standing), anchor, rate_hz: 1000.0 };
            timeline.forget_suspend(HostTime::from_seconds(seconds), 0.01);
            timeline.frames_behind(HostTime::from_seconds(seconds + 0.005))
        };
        assert_eq!([0.5, 2.0, 3600.0, 3e7].map(owed), [505, 5, 5, 5]);
    }
}
