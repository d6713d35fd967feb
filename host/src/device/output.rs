//! Where an engine's sound goes, as asked for and as it turned out.

use std::path::PathBuf;
use std::str::FromStr;

use cuewire_dsp::Layout;
use cuewire_error::{Error, Result, check};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Target {
    /// The system's default, if it has no name.
    Device(Option<String>),
    Null,
    Wav(PathBuf),
}

/// Where `EngineBuilder::start` sends the sound. The default is the system's
/// default device, which is followed when it changes.
///
/// It parses from `default`, `null`, a path that ends in `.wav`, or a device's name.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Output {
    pub(super) target: Target,
    pub(super) buffer_frames: u32,
    pub(super) rate_hz: Option<u32>,
    pub(super) latency_offset_ms: f32,
    pub(super) layout: Option<Layout>,
}

impl Default for Output {
    fn default() -> Self {
        Self::to(Target::Device(None))
    }
}

impl Output {
    /// A device by its id or name, or by a part of either that fits no other. A host's name, such as `jack`,
    /// stands for that host's default device.
    pub fn device(name: &str) -> Self {
        Self::to(Target::Device(Some(name.to_owned())))
    }

    /// Nowhere, in real time.
    pub fn null() -> Self {
        Self::to(Target::Null)
    }

    /// A 32-bit float WAV file, in real time and with no limiter. It is readable at any moment.
    pub fn wav(path: impl Into<PathBuf>) -> Self {
        Self::to(Target::Wav(path.into()))
    }

    /// The frames to ask for in each callback, from 16 to 16,384; 512 by default. Fewer mean less latency and more
    /// risk of an xrun. A device that cannot do it gives the nearest that it can.
    pub fn buffer_frames(self, frames: u32) -> Self {
        Self { buffer_frames: frames, ..self }
    }

    /// The rate to open a device at, where it has a choice. By default it is the device's own.
    pub fn rate_hz(self, rate_hz: u32) -> Self {
        Self { rate_hz: Some(rate_hz), ..self }
    }

    /// Latency that the device does not report, as `cuewire latency` measures it. It moves only sound that is
    /// scheduled in session time.
    pub fn latency_offset_ms(self, milliseconds: f32) -> Self {
        Self { latency_offset_ms: milliseconds, ..self }
    }

    /// The speakers that the game has chosen, for a device that cannot tell what it has.
    #[doc(hidden)]
    pub fn for_layout(self, layout: Option<Layout>) -> Self {
        Self { layout, ..self }
    }

    fn to(target: Target) -> Self {
        Self { target, buffer_frames: 512, rate_hz: None, latency_offset_ms: 0.0, layout: None }
    }

    #[doc(hidden)]
    pub fn is_device(&self) -> bool {
        matches!(self.target, Target::Device(_))
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        check::within("buffer_frames", self.buffer_frames, 16..=16_384)?;
        check::within("latency_offset_ms", self.latency_offset_ms, -1000.0..=1000.0)?;
        self.rate_hz.map(check::rate).transpose().map(drop)
    }
}

impl FromStr for Output {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "" => Err(Error::invalid("an output", "a device, `default`, `null` or a WAV file", "empty")),
            "default" => Ok(Self::default()),
            "null" => Ok(Self::null()),
            path if path.to_ascii_lowercase().ends_with(".wav") => Ok(Self::wav(path)),
            name => Ok(Self::device(name)),
        }
    }
}

/// What an engine is playing on; see `Engine::output`.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OutputStatus {
    /// Sound is reaching the output. Otherwise the engine keeps time in silence.
    pub playing: bool,
    /// Why it is not.
    pub problem: Option<String>,
    /// The id of the device last played on, `null`, or the file's path.
    pub name: String,
    /// The output's rate, which may differ from the engine's.
    pub rate_hz: u32,
    /// The output's channels, which may too.
    pub channels: u16,
    /// The frames in a callback, as the device agreed to.
    pub buffer_frames: u32,
    /// From a callback to the speaker: what the device reports, the limiter's look-ahead, any conversion, and
    /// the configured offset.
    pub latency_ms: f32,
    /// How often a device has run out of sound, since the engine started.
    pub xruns: u64,
    /// The system granted the audio thread real-time priority.
    pub realtime: bool,
}
