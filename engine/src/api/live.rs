//! Live sources: the game's own samples, played as they come.

use std::sync::{Arc, Mutex};

use cuewire_audio_core::live::{self, Writer};
use cuewire_dsp::{MAX_CHANNELS, SampleRate};
use serde::Serialize;

use super::Engine;
use crate::feeding::{Fed, stop_after};
use crate::{Error, Play, Result, check, lock};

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

    pub(super) fn checked(&self) -> Result<live::Format> {
        Ok(live::Format {
            rate: SampleRate(check::within("rate_hz", self.rate_hz, 1_000..=384_000)?),
            channels: check::within("channels", self.channels, 1..=MAX_CHANNELS)? as u8,
            buffer: check::within("buffer", self.buffer, 0.01..=10.0)?,
            drifts: self.drift_correction,
            is_voice: false,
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
pub struct LiveSource {
    engine: Engine,
    play: Play,
    channels: usize,
    feeding: Feeding,
    refused_frames: u64,
}

/// Who writes a source's samples.
pub(super) enum Feeding {
    /// Nobody is there to hear them, so every sample is taken and none is kept.
    Nobody,
    Game(Writer),
    Engine(Arc<Mutex<Fed>>),
}

impl Feeding {
    pub fn end(&mut self) {
        match self {
            Self::Nobody => {}
            Self::Game(writer) => writer.end(),
            Self::Engine(fed) => {
                let mut fed = lock(fed);
                fed.feeder.take().inspect(|_| fed.writer.end());
            }
        }
    }
}

impl LiveSource {
    pub(super) fn new(engine: &Engine, play: Play, channels: u8, feeding: Feeding) -> Self {
        Self { engine: engine.clone(), play, channels: channels.into(), feeding, refused_frames: 0 }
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
        let taken = match &mut self.feeding {
            Feeding::Nobody => frames,
            Feeding::Game(writer) => writer.write(samples),
            Feeding::Engine(_) => return Err(Error::setup("the engine feeds this source by itself")),
        };
        self.refused_frames += (frames - taken) as u64;
        Ok(taken)
    }

    /// Its buffer, trim and faults. For a source that the engine feeds, it takes a lock.
    pub fn status(&self) -> LiveStatus {
        let of = |writer: &Writer| LiveStatus {
            buffered: writer.buffered_seconds(),
            trim_ppm: writer.trim() * 1e6,
            underruns: writer.underruns(),
            refused_frames: self.refused_frames,
        };
        match &self.feeding {
            Feeding::Nobody => LiveStatus::default(),
            Feeding::Game(writer) => of(writer),
            Feeding::Engine(fed) => of(&lock(fed).writer),
        }
    }
}

impl std::fmt::Debug for LiveSource {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("LiveSource").field("play", &self.play).finish_non_exhaustive()
    }
}

impl Drop for LiveSource {
    fn drop(&mut self) {
        let now = self.engine.frame();
        self.feeding.end();
        let stop = match &self.feeding {
            Feeding::Nobody => None,
            Feeding::Game(writer) => Some(stop_after(writer, self.play.0, now)),
            Feeding::Engine(fed) => lock(fed).take_stop(now),
        };
        // Only posts are ever refused. A voice is on no audio thread, and ends with its samples.
        let mut control = self.engine.control();
        let is_voice = control.router().session.is_voice(self.play.0);
        stop.filter(|_| !is_voice).into_iter().for_each(|stop| _ = control.submit(stop, None));
    }
}
