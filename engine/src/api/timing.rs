//! When commands take effect, and what time it is.

use std::sync::Arc;

use cuewire_audio_core::BatchId;
use cuewire_dsp::{Frame, SessionTime};
use cuewire_model::command::{Command, When};
use cuewire_model::tempo::{MusicalTime, Quantize, Tempo};
use serde::Serialize;

use super::Engine;
use crate::{Error, Name, Play, Result, check};

impl Engine {
    /// The same engine, with every command taking effect on this frame of the DSP clock, or at once if that has
    /// passed. Starts, stops, pauses and volumes land on the very frame, and the rest within 128 frames.
    ///
    /// ```no_run
    /// # let engine = cuewire::Engine::builder(cuewire::Bank::empty()).inert()?;
    /// let siren = engine.post("siren")?;
    /// engine.at(engine.frame() + 48_000).stop(siren)?;
    /// # Ok::<(), cuewire::Error>(())
    /// ```
    #[must_use = "the moment applies only to the handle that is returned"]
    pub fn at(&self, frame: Frame) -> Self {
        self.view(When::Frame(frame))
    }

    /// The same engine, with every command heard at this session time.
    #[must_use = "the moment applies only to the handle that is returned"]
    pub fn at_time(&self, time: SessionTime) -> Self {
        self.view(When::Session(time))
    }

    /// The same engine, with every command waiting for the next such line of the newest music, or with
    /// none, of the tempo's grid.
    /// After [`at`](Self::at), that is the first line at or after the frame.
    pub fn quantized(&self, quantize: Quantize) -> Result<Self> {
        Ok(self.view(self.on_line(self.when, quantize)?))
    }

    fn view(&self, when: When) -> Self {
        Self { inner: Arc::clone(&self.inner), when, tick: self.tick }
    }

    pub(super) fn on_line(&self, when: When, quantize: Quantize) -> Result<When> {
        let quantize = check::quantize(quantize)?;
        let is_asked_for = {
            let control = self.control();
            control.has_tempo() || control.bank().compiled().has_music
        };
        if !is_asked_for && self.tempo().is_none() {
            return Err(Error::NoTempo);
        }
        match when {
            When::Now => Ok(When::Line(Frame(0), quantize)),
            When::Frame(frame) | When::Line(frame, _) => Ok(When::Line(frame, quantize)),
            When::Session(_) => Err(Error::invalid("a moment", "a session time or a grid line", "both")),
        }
    }

    /// Holds back commands until the batch is dropped, so that a game frame's commands reach the audio thread
    /// together.
    ///
    /// A command waits for the batches that its thread has open, or for all open ones if its thread has none. It
    /// also waits for an earlier command about the same play, emitter or value. A later batch never holds it.
    pub fn batch(&self) -> Batch {
        Batch(self.clone(), self.control().open_game_batch())
    }

    /// Sets the tempo, from 1 to 1,000 beats a minute. The first starts its grid at once, and a later one takes
    /// over on the next bar. In a session only the server may, and every machine follows it.
    pub fn set_tempo(&self, bpm: f64, beats_per_bar: u32) -> Result<()> {
        let bpm = check::within("tempo", bpm, Tempo::BPM)?;
        let beats_per_bar = check::within("beats_per_bar", beats_per_bar, 1..=255)?;
        self.submit(Command::SetTempo { bpm, beats_per_bar })
    }

    /// The next frame to be mixed; always 0 in an inert engine. Wait-free.
    pub fn frame(&self) -> Frame {
        self.shared().status.as_ref().map_or(Frame(0), |status| status.frame())
    }

    /// The session time that is being heard now. Outside a session it counts from the engine's first frame.
    pub fn session_time(&self) -> SessionTime {
        if let Some((instant, time)) = self.control().router().session.time() {
            return time.plus_seconds(self.shared().now().seconds_since(instant));
        }
        let shared = self.shared();
        let Some(status) = &shared.status else { return SessionTime(shared.now().0) };
        // What has been mixed runs ahead of the speaker by the output's latency.
        let played = shared
            .first_frame_heard()
            .map(|first| shared.setup.rate.frames(shared.now().seconds_since(first)));
        status.timeline().time_at(status.frame().min(shared.setup.start + played.unwrap_or(u64::MAX)))
    }

    /// The bar and beat that are being heard now: in the segment of the newest music, or else on the tempo's grid.
    pub fn musical_time(&self) -> Option<MusicalTime> {
        let of_music = self.music_position().map(|position| position.time);
        of_music.or_else(|| self.tempo().map(|tempo| tempo.place_at(self.session_time())))
    }

    /// Where the newest music stands as it leaves the speaker now. `None` with no music, and in silence.
    pub fn music_position(&self) -> Option<MusicPosition> {
        let status = self.shared().status.as_ref()?;
        let (music, line) = (status.music(), status.timeline());
        let ahead = self.session_time().seconds_since(line.time) * 1e9 / line.nanoseconds_per_frame;
        let (span, time) = music.at(Frame(line.frame.0.saturating_add_signed(ahead.round() as i64)))?;
        let mut control = self.control();
        let names = control.inbox().names();
        let (event, segment, value) =
            (names.event(music.event), names.part(span.segment), names.part(span.value));
        Some(MusicPosition { play: Play(music.handle), event, value, segment, time })
    }

    fn tempo(&self) -> Option<Tempo> {
        let of_session = self.control().router().session.tempo();
        of_session.unwrap_or_else(|| self.shared().status.as_ref()?.tempo())
    }
}

/// See [`Engine::music_position`].
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MusicPosition {
    /// Which post.
    pub play: Play,
    /// Its event.
    pub event: Name,
    /// The value that it is at, or that a bridge leads to; empty if it follows none.
    pub value: Name,
    /// The segment that has the beat.
    pub segment: Name,
    /// Bars and beats since that segment's downbeat. In a first pick-up, `beat` is negative.
    #[serde(flatten)]
    pub time: MusicalTime,
}

/// Commands are held back while this lives; see [`Engine::batch`].
///
/// It may be dropped on any thread, which takes the engine's lock.
#[derive(Debug)]
#[must_use = "the batch ends when this is dropped"]
pub struct Batch(Engine, BatchId);

impl Drop for Batch {
    fn drop(&mut self) {
        self.0.control().close_game_batch(self.1);
    }
}
