//! Opens the device, watches it, and opens it again when it is lost or changed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use cuewire_audio_core::guard;
use cuewire_dsp::HostTime;
use cuewire_error::lock;

use super::find::{self, Found};
use super::latency::Tap;
use super::stream::Stream;
use crate::Output;
use crate::device::driver::Driver;
use crate::device::output::Target;
use crate::device::timekeeper::LOST_SECONDS;
use crate::thread::wait_until;

const LOOK: Duration = Duration::from_millis(20);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_millis(500);
/// How often the system is asked whether its default device has changed.
const DEFAULT_CHECK_SECONDS: f64 = 1.0;
/// Hosts send harmless errors too, so one counts only if the callbacks stop for this long after it.
const FATAL_SILENCE_SECONDS: f64 = 0.1;
/// The longest wait for the fade-out, and then for the device to play it.
const FADE_PATIENCE: Duration = Duration::from_millis(150);

/// A sound system's library may panic on a setup that it does not expect.
pub(super) fn caught<T>(attempt: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    guard::catch(attempt)
        .unwrap_or_else(|panic| Err(format!("the sound system panicked: {}", panic.message())))
}

pub(super) struct Supervisor {
    driver: Arc<Driver>,
    output: Output,
    tap: Option<Tap>,
    /// The host that has played.
    host: Option<String>,
    retry: Duration,
}

impl Supervisor {
    pub fn new(driver: Arc<Driver>, output: Output, tap: Option<Tap>) -> Self {
        Self { driver, output, tap, host: None, retry: FIRST_RETRY }
    }

    pub fn run(mut self, mut found: Result<Found, String>) {
        loop {
            if let Err(problem) = found.and_then(|found| caught(|| self.play(&found))) {
                self.driver.lease_until(HostTime(0));
                if !self.driver.is_leaving() {
                    self.driver.report_lost(problem);
                    thread::park_timeout(self.retry);
                }
                self.retry = (self.retry * 2).min(LONGEST_RETRY);
            }
            while self.driver.is_leaving() && !self.driver.is_closing() {
                self.driver.lease_until(HostTime(0));
                self.driver.note_release();
                thread::park();
            }
            self.driver.released.store(false, Relaxed);
            if self.driver.is_closing() {
                return;
            }
            found = caught(|| find::output(&self.output, self.host.as_deref(), self.driver.closing()));
        }
    }

    /// Returns without an error when the engine closes or suspends its output, or the default device is another.
    fn play(&mut self, found: &Found) -> Result<(), String> {
        let stream = Stream::open(found, &self.output, &self.driver, self.tap.take());
        let mut stream = stream.map_err(|cause| format!("cannot open {}: {cause}", found.id))?;
        let outcome = self.watch(found, &mut stream);
        match &outcome {
            // Said before the stream is closed, which a dead server may hold up.
            Err(problem) => self.driver.report_lost(problem.clone()),
            Ok(()) if self.driver.is_leaving() => self.await_fade(&stream),
            Ok(()) => {}
        }
        outcome
    }

    /// Closing a stream throws away what the device has not played.
    fn await_fade(&self, stream: &Stream) {
        let silent_at = || HostTime(stream.callbacks.silent_at.load(Relaxed));
        if stream.callbacks.playing.load(Relaxed) && wait_until(FADE_PATIENCE, || silent_at().0 != 0) {
            let left = silent_at().seconds_since(self.driver.clock.now()).max(0.0);
            thread::sleep(Duration::from_secs_f64(left).min(FADE_PATIENCE));
        }
    }

    fn watch(&mut self, found: &Found, stream: &mut Stream) -> Result<(), String> {
        let (driver, callbacks, events) = (&self.driver, &stream.callbacks, &stream.events);
        let (opened, earlier_xruns) = (driver.clock.now(), driver.xruns.load(Relaxed));
        let (mut default_checked, mut error) = (opened, None);
        let rate_hz = f64::from(stream.status.rate_hz);
        let buffer_seconds = f64::from(stream.status.buffer_frames) / rate_hz;
        // Counted in looks, so that time for which the whole process stood still is not blamed on the device.
        let (mut last_called, mut silence) = (0, 0.0);
        while !driver.is_leaving() {
            let now = driver.clock.now();
            let called = callbacks.called.load(Relaxed);
            if std::mem::replace(&mut last_called, called) == called {
                silence += LOOK.as_secs_f64();
            } else {
                (silence, error) = (0.0, None);
            }
            error = error.or(lock(&events.error).take());
            if let Some(cause) = error.as_ref().filter(|_| silence > FATAL_SILENCE_SECONDS + buffer_seconds) {
                return Err(format!("{} was lost: {cause}", stream.status.name));
            }
            if silence > LOST_SECONDS + 4.0 * buffer_seconds {
                return Err(format!("{} has stopped asking for sound", found.id));
            }
            if callbacks.frames.load(Relaxed) as f64 / rate_hz > 2.0 * now.seconds_since(opened) + 5.0 {
                return Err(format!("{} does not play in real time", found.id));
            }

            driver.xruns.store(
                earlier_xruns + events.xruns.load(Relaxed).max(callbacks.slips.load(Relaxed)),
                Relaxed,
            );
            if silence == 0.0 && callbacks.playing.load(Relaxed) {
                driver.realtime.store(
                    callbacks.realtime.load(Relaxed) && !events.realtime_denied.load(Relaxed),
                    Relaxed,
                );
                if let Some(id) = lock(&events.moved_to).take() {
                    stream.status.name = id;
                }
                driver.report_playing(&stream.status);
                (self.host, self.retry) = (Some(found.host().to_owned()), FIRST_RETRY);
                if self.output.target == Target::Device(None)
                    && now.seconds_since(default_checked) > DEFAULT_CHECK_SECONDS
                {
                    default_checked = now;
                    if found.device.is_superseded(events) {
                        break;
                    }
                }
            }
            thread::park_timeout(LOOK);
        }
        Ok(())
    }
}
