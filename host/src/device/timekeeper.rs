//! Drives the engine by the host's clock whenever no device does, and into a WAV file if there is one.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use cuewire_error::Result;

use super::Output;
use super::driver::{Driver, Timeline};
use crate::WavWriter;

/// How often it looks at a device that is playing.
const WATCH: Duration = Duration::from_millis(50);
/// A device that has not called back for this long is reported as lost.
pub(super) const LOST_SECONDS: f64 = 2.0;

struct Timekeeper<'a> {
    driver: &'a Driver,
    block: Vec<f32>,
    frames: u32,
    offset_seconds: f64,
    wav: Option<WavWriter>,
    outcome: Result<()>,
}

/// Runs until the driver closes, and gives the WAV's error if it had one.
pub(super) fn run(driver: &Driver, output: &Output, wav: Option<WavWriter>) -> Result<()> {
    let (setup, frames) = (driver.setup, output.buffer_frames);
    let block = vec![0.0; frames as usize * setup.layout.channels()];
    let offset_seconds = f64::from(output.latency_offset_ms) / 1e3;
    let mut keeper = Timekeeper { driver, block, frames, offset_seconds, wav, outcome: Ok(()) };
    let mut in_charge_since = None;
    while !driver.is_closing() {
        // Counted from now, so that time for which the whole process stood still is not blamed on the device.
        in_charge_since = (!driver.is_leased()).then(|| in_charge_since.unwrap_or_else(Instant::now));
        let long = in_charge_since.is_some_and(|since: Instant| since.elapsed().as_secs_f64() > LOST_SECONDS);
        if long && output.is_device() && driver.status().playing {
            driver.report_lost("the sound device has stopped asking for sound".to_owned());
        }
        let timeline = in_charge_since.and_then(|_| driver.try_timeline());
        let pause = timeline.map_or(WATCH, |mut timeline| keeper.catch_up(&mut timeline));
        thread::park_timeout(pause);
    }
    // Commands given just before the end, such as a last stop, still reach the file.
    if let Some(mut timeline) = driver.try_timeline().filter(|_| keeper.wav.is_some()) {
        keeper.render(&mut timeline);
    }
    keeper.outcome.and(keeper.wav.map_or(Ok(()), WavWriter::finish))
}

impl Timekeeper<'_> {
    /// Renders every block whose time has come, and gives the time until the next.
    fn catch_up(&mut self, timeline: &mut Timeline) -> Duration {
        let rate_hz = self.driver.setup.rate.hz();
        while !self.driver.is_closing() {
            let now = self.driver.clock.now();
            timeline.forget_suspend(now, f64::from(self.frames) / rate_hz);
            let behind = timeline.frames_behind(now);
            if behind < 0 {
                return Duration::from_secs_f64(-behind as f64 / rate_hz);
            }
            if behind <= self.frames.into() {
                timeline.source.stamp(now, self.offset_seconds - behind as f64 / rate_hz);
            }
            self.render(timeline);
        }
        Duration::ZERO
    }

    fn render(&mut self, timeline: &mut Timeline) {
        timeline.source.render(&mut self.block);
        if self.driver.suspended.load(Relaxed) {
            self.block.fill(0.0);
        }
        if let Some(Err(error)) = self.wav.as_mut().map(|wav| wav.write(&self.block)) {
            self.driver.report_lost(error.to_string());
            (self.wav, self.outcome) = (None, Err(error));
        }
    }
}
