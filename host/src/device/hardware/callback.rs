//! What runs when a device asks for sound.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

use cuewire_dsp::{Frame, HostTime, SampleRate};

use super::clock::StreamClock;
use super::convert::{CHUNK, Converter, FADE_SECONDS};
use super::latency::Tap;
use super::priority;
use super::shape::Shape;
use crate::device::driver::{Driver, Timeline};

/// After this long with no callback, or four buffers if that is longer, the timekeeper takes over.
const STALL_SECONDS: f64 = 0.25;
/// The most that a joining stream skips in one callback, in buffers.
const CATCH_UP_BUFFERS: f64 = 4.0;
/// The most latency that is believed.
const LONGEST_LATENCY: f64 = 2.0;

/// What a stream's callback tells its supervisor.
#[derive(Default)]
pub(super) struct CallbackStatus {
    /// The host time of the latest callback.
    pub called: AtomicI64,
    pub frames: AtomicU64,
    pub slips: AtomicU64,
    /// The latest callback played the engine.
    pub playing: AtomicBool,
    pub realtime: AtomicBool,
    /// The host time by which the fade-out has been heard; 0 until it has been made.
    pub silent_at: AtomicI64,
}

pub(super) struct Callback {
    driver: Arc<Driver>,
    callbacks: Arc<CallbackStatus>,
    rate: SampleRate,
    channels: usize,
    clock: StreamClock,
    converter: Converter,
    chunk: Vec<f32>,
    buffer_seconds: f64,
    offset_seconds: f64,
    /// The engine's next frame, if it has been this stream's all along.
    next: Option<Frame>,
    promoted: bool,
    tap: Option<Tap>,
}

impl Callback {
    pub fn new(
        driver: Arc<Driver>,
        callbacks: Arc<CallbackStatus>,
        shape: &Shape,
        buffer_frames: u32,
        offset_ms: f32,
        tap: Option<Tap>,
    ) -> Self {
        let setup = driver.setup;
        Self {
            driver,
            callbacks,
            rate: shape.rate,
            channels: shape.channels(),
            clock: StreamClock::new(shape.rate.0),
            converter: Converter::new(setup.rate, setup.layout, shape),
            chunk: vec![0.0; CHUNK * shape.channels()],
            buffer_seconds: f64::from(buffer_frames) / shape.rate.hz(),
            offset_seconds: f64::from(offset_ms) / 1e3,
            next: None,
            promoted: false,
            tap,
        }
    }

    /// Makes `samples` for a device that will play the first of them in `latency` seconds, and hands them to
    /// `write` a part at a time, each with its place.
    pub fn run(&mut self, samples: usize, latency: f64, write: &mut dyn FnMut(usize, &[f32])) {
        self.tap.iter_mut().for_each(Tap::begin);
        let driver = Arc::clone(&self.driver);
        let (now, latency) = (driver.clock.now(), latency.min(LONGEST_LATENCY));
        let heard = self.keep_time(now, latency, samples / self.channels);
        let mut timeline = heard.and_then(|heard| {
            let mut timeline = driver.try_timeline()?;
            let heard = heard.plus_seconds(self.converter.delay_seconds());
            self.join(&mut timeline, now, heard).then(|| {
                timeline.anchor = Some((timeline.source.frame(), heard));
                self.stamp(&mut timeline, now, latency);
                timeline
            })
        });

        let closing = driver.is_leaving();
        for start in (0..samples).step_by(self.chunk.len()) {
            let length = self.chunk.len().min(samples - start);
            let chunk = &mut self.chunk[..length];
            chunk.fill(0.0);
            if let Some(timeline) = &mut timeline {
                self.converter.fill(chunk, closing, |block| timeline.source.render(block));
            }
            if let Some(tap) = &mut self.tap {
                let first_channel = chunk.iter().copied().step_by(self.channels);
                tap.see(start / self.channels, first_channel, self.rate.0, Some(latency));
            }
            write(start, chunk);
        }
        self.next = timeline.map(|timeline| timeline.source.frame());
        self.callbacks.playing.store(self.next.is_some(), Relaxed);
        if !closing {
            self.callbacks.silent_at.store(0, Relaxed);
        } else if (self.next.is_none() || self.converter.is_silent())
            && self.callbacks.silent_at.load(Relaxed) == 0
        {
            self.callbacks.silent_at.store(now.plus_seconds(latency + FADE_SECONDS).0, Relaxed);
        }
    }

    fn stall_seconds(&self) -> f64 {
        STALL_SECONDS.max(4.0 * self.buffer_seconds)
    }

    /// When this callback's first frame will be heard; nothing until the stream is steady.
    fn keep_time(&mut self, now: HostTime, latency: f64, frames: usize) -> Option<HostTime> {
        let last = HostTime(self.callbacks.called.swap(now.0, Relaxed));
        if now.seconds_since(last) > self.stall_seconds() {
            self.clock.restart();
        }
        let heard = self.clock.tick(now.plus_seconds(latency), frames);
        self.callbacks.frames.fetch_add(frames as u64, Relaxed);
        self.callbacks.slips.store(self.clock.slips, Relaxed);
        if heard.is_some() && !std::mem::replace(&mut self.promoted, true) {
            self.callbacks.realtime.store(priority::promote(), Relaxed);
        }
        heard
    }

    /// Brings the engine to the frame that belongs at the speaker at `heard`, unless this stream has been
    /// playing it. Tells whether it is there.
    fn join(&mut self, timeline: &mut Timeline, now: HostTime, heard: HostTime) -> bool {
        let rate_hz = self.driver.setup.rate.hz();
        let (is_ours, has_run) = (self.next == Some(timeline.source.frame()), timeline.anchor.is_some());
        self.driver.lease_until(now.plus_seconds(self.stall_seconds()));
        if is_ours {
            return true;
        }
        timeline.forget_suspend(now, self.buffer_seconds);
        let behind = timeline.frames_behind(heard) as f64 / rate_hz;
        let most = CATCH_UP_BUFFERS * self.buffer_seconds;
        timeline.source.skip((behind.clamp(0.0, most) * rate_hz).round() as u64);
        self.converter.restart(has_run);
        (0.0..=most).contains(&behind)
    }

    fn stamp(&self, timeline: &mut Timeline, now: HostTime, reported: f64) {
        let latency = reported + self.converter.delay_seconds() + self.offset_seconds;
        timeline.source.stamp(now, latency);
        self.driver.latency_ms.store(((latency * 1e3) as f32).to_bits(), Relaxed);
    }
}
