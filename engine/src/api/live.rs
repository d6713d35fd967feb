//! Live sources: the game's own samples, played as they come.

use cuewire_audio_core::live::{self, Writer};
use cuewire_dsp::{CELL, MAX_CHANNELS, SampleRate};
use cuewire_model::command::{Command, LiveSlot, Plays, Timed, When};
use serde::Serialize;

use super::Engine;
use crate::{Error, Play, Result, check};

/// The fade that ends a source's play once its samples have run out, in seconds.
const LAST_FADE: f32 = 0.005;

/// What a [`LiveSource`] is fed, and how much of it is kept in hand.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct LiveFormat {
    rate_hz: u32,
    channels: usize,
    buffer: f64,
    drift_correction: bool,
}

impl LiveFormat {
    /// From 1,000 to 384,000 frames a second, of 1 to 8 interleaved channels in WAV order.
    pub fn new(rate_hz: u32, channels: usize) -> Self {
        Self { rate_hz, channels, buffer: 0.06, drift_correction: true }
    }

    /// Seconds that are gathered before it plays, and are its delay from then on: from 0.01 to 10, and 0.06 by
    /// default. It should cover one push, one callback of the device, and the jitter of both.
    pub fn buffer(mut self, seconds: f64) -> Self {
        self.buffer = seconds;
        self
    }

    /// Whether its speed is trimmed, by up to 0.5%, to follow the clock that makes the samples. Turn it off for a
    /// source that is decoded on demand, such as a video, and so has no clock of its own.
    pub fn drift_correction(mut self, on: bool) -> Self {
        self.drift_correction = on;
        self
    }

    fn checked(&self) -> Result<live::Format> {
        Ok(live::Format {
            rate: SampleRate(check::within("rate_hz", self.rate_hz, 1_000..=384_000)?),
            channels: check::within("channels", self.channels, 1..=MAX_CHANNELS)? as u8,
            buffer: check::within("buffer", self.buffer, 0.01..=10.0)?,
            drifts: self.drift_correction,
        })
    }
}

/// How a [`LiveSource`] is doing.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LiveStatus {
    /// Seconds that have been pushed and not yet played.
    pub buffered: f64,
    /// How much faster than its stated rate it is being played, in parts per million.
    pub trim_ppm: f32,
    /// How often it ran dry, faded out, and waited for its buffer to fill again.
    pub underruns: u64,
    /// Frames that a push had no room for.
    pub refused_frames: u64,
}

/// Feeds one post with samples; see [`PostBuilder::post_live`](crate::PostBuilder::post_live).
/// When it is dropped, what has been pushed plays out and the post then stops.
///
/// It can be moved to any thread. Its methods never allocate, lock or wait, except to describe an error, so
/// they may be called from a capture callback. Dropping it takes the engine's lock.
#[derive(Debug)]
pub struct LiveSource {
    engine: Engine,
    pub(crate) play: Play,
    channels: usize,
    /// Absent in an inert engine, which takes every sample and plays none.
    writer: Option<Writer>,
    refused_frames: u64,
}

impl LiveSource {
    /// A source that has no play yet, with what its post must carry.
    pub(crate) fn open(engine: &Engine, format: &LiveFormat) -> Result<(Self, Option<LiveSlot>)> {
        let format = format.checked()?;
        let full = Error::no_room("live sources", "live_sources");
        let opened = engine.control().audio().live().map(|live| live.open(format).ok_or(full));
        let (slot, writer) = opened.transpose()?.unzip();
        let (engine, channels) = (engine.clone(), format.channels.into());
        Ok((Self { engine, play: Play::from_bits(0), channels, writer, refused_frames: 0 }, slot))
    }

    /// Its post, to stop, pause or change like any other.
    pub fn play(&self) -> Play {
        self.play
    }

    /// Adds whole, interleaved frames, and returns how many frames it took. There is room for twice its buffer and
    /// 0.1 s more. If any sample is not finite, it takes none.
    pub fn push(&mut self, samples: &[f32]) -> Result<usize> {
        if !samples.len().is_multiple_of(self.channels) {
            let expected = format_args!("a multiple of {}", self.channels);
            return Err(Error::invalid("the number of samples", expected, samples.len()));
        }
        samples.iter().try_for_each(|&sample| check::finite("samples", sample).map(drop))?;
        let frames = samples.len() / self.channels;
        let taken = self.writer.as_mut().map_or(frames, |writer| writer.write(samples));
        self.refused_frames += (frames - taken) as u64;
        Ok(taken)
    }

    /// Its buffer, trim and faults.
    pub fn status(&self) -> LiveStatus {
        self.writer.as_ref().map_or_else(LiveStatus::default, |writer| LiveStatus {
            buffered: writer.buffered() as f64 / f64::from(self.engine.rate_hz()),
            trim_ppm: writer.trim() * 1e6,
            underruns: writer.underruns(),
            refused_frames: self.refused_frames,
        })
    }
}

impl Drop for LiveSource {
    fn drop(&mut self) {
        let Some(writer) = &mut self.writer else { return };
        writer.end();
        // The audio thread may have taken a cell that it has not yet counted.
        let when = When::Frame(self.engine.frame() + writer.buffered() + 2 * CELL as u64);
        let stop = Command::Stop { plays: Plays::Handle(self.play.0), fade: LAST_FADE };
        // Only posts are ever refused.
        let _ = self.engine.control().submit(Timed { when, command: stop }, None);
    }
}
