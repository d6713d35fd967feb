//! A simulated machine's crystal and sound device. Only these know true time.

use std::time::Duration;

use cuewire_dsp::{Frame, HostTime};
use cuewire_engine::Renderer;
use cuewire_net_bridge::transport::Dice;

use crate::scene::peer::ScenePeer;

/// How far a host's crystal may be off.
const MOST_SKEW_PPM: f64 = 100.0;

/// A monotonic clock with its own start and rate.
#[derive(Clone, Copy, Debug)]
pub(super) struct HostClock {
    start: HostTime,
    rate: f64,
    /// It stands still while its machine is suspended.
    pub slept: Duration,
}

impl HostClock {
    /// The server's, which is scene time.
    pub const TRUE: Self = Self { start: HostTime(0), rate: 1.0, slept: Duration::ZERO };

    pub fn draw(dice: &mut Dice, skew_ppm: Option<f64>) -> Self {
        let start = HostTime::from_seconds(dice.between(1e3, 1e6));
        let drawn = dice.between(-MOST_SKEW_PPM, MOST_SKEW_PPM);
        Self { start, rate: 1.0 + skew_ppm.unwrap_or(drawn) / 1e6, slept: Duration::ZERO }
    }

    pub fn read(&self, now: Duration) -> HostTime {
        self.start.plus_seconds(now.saturating_sub(self.slept).as_secs_f64() * self.rate)
    }

    /// The true time by which it reads `instant`.
    pub fn reaches(&self, instant: HostTime) -> Duration {
        let seconds = (instant.seconds_since(self.start) / self.rate).clamp(0.0, 1e9);
        self.slept + Duration::from_secs_f64(seconds) + Duration::from_nanos(10)
    }
}

/// A sound device. Its frame n leaves the speaker at n / `true_rate` seconds.
pub(super) struct Device {
    pub renderer: Renderer,
    pub rate_hz: u32,
    pub channels: usize,
    /// What it has played, or is about to, since the last were taken.
    pub samples: Vec<f32>,
    /// Frames in all of its recording.
    pub length: u64,
    true_rate: f64,
    block: usize,
    reported_latency: f64,
    latency: f64,
    stamp_jitter: f64,
    dice: Dice,
    /// Frames given to it, silence included.
    written: u64,
    rendered: u64,
    /// From each of these frames of the engine on, the device's count is so far ahead.
    shifts: Vec<(u64, u64)>,
}

impl Device {
    pub fn new(
        peer: &ScenePeer,
        renderer: Renderer,
        rate_hz: u32,
        channels: usize,
        seconds: f64,
        dice: Dice,
    ) -> Self {
        let mut device = Self {
            renderer,
            rate_hz,
            channels,
            samples: Vec::new(),
            length: (seconds * f64::from(rate_hz)).round() as u64,
            true_rate: f64::from(rate_hz) * (1.0 + peer.drift_ppm / 1e6),
            block: peer.block_frames as usize,
            reported_latency: peer.latency_ms / 1e3,
            latency: (peer.latency_ms + peer.unreported_latency_ms) / 1e3,
            stamp_jitter: peer.callback_jitter_ms / 1e3,
            dice,
            written: 0,
            rendered: 0,
            shifts: Vec::new(),
        };
        device.play_silence(device.latency);
        device
    }

    /// Plays nothing for the whole frames that cover `seconds`, while the engine waits.
    pub fn play_silence(&mut self, seconds: f64) {
        let frames = (seconds * self.true_rate - 1e-6).ceil() as u64;
        self.append(frames);
        self.shifts.push((self.rendered, self.written - self.rendered));
    }

    pub fn next_callback(&self) -> Duration {
        Duration::from_secs_f64((self.written as f64 / self.true_rate - self.latency).max(0.0))
    }

    pub fn is_full(&self) -> bool {
        self.written >= self.length
    }

    /// `scratch` is any buffer.
    pub fn call_back(&mut self, now: HostTime, scratch: &mut Vec<f32>) {
        let called = now.plus_seconds(self.dice.exponential(self.stamp_jitter));
        scratch.resize(self.block * self.channels, 0.0);
        self.renderer.stamp_callback(called, self.reported_latency);
        self.renderer.render(scratch);
        self.rendered += self.block as u64;
        let kept = self.append(self.block as u64);
        kept.copy_from_slice(&scratch[..kept.len()]);
    }

    /// The frame of the recording that holds a frame of the engine.
    pub fn recorded_frame(&self, frame: Frame) -> u64 {
        let mixed = frame.0 + self.renderer.look_ahead_frames() as u64;
        mixed + self.shifts.iter().rfind(|shift| shift.0 <= mixed).map_or(0, |shift| shift.1)
    }

    /// The true time at which a frame of the engine leaves the speaker.
    pub fn speaker_time(&self, frame: Frame) -> f64 {
        self.recorded_frame(frame) as f64 / self.true_rate
    }

    /// Adds silent frames, and gives those that lie within the recording.
    fn append(&mut self, frames: u64) -> &mut [f32] {
        let kept = frames.min(self.length.saturating_sub(self.written)) as usize;
        self.written += frames;
        let start = self.samples.len();
        self.samples.resize(start + kept * self.channels, 0.0);
        &mut self.samples[start..]
    }
}
