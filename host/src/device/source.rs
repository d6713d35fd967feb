//! What an output needs from the engine that it drives.

use cuewire_audio_core::Setup;
use cuewire_dsp::{Frame, HostTime, Layout};

use crate::SystemClock;

/// The audio thread's end of an engine. Every method is real-time safe.
pub trait Source: Send {
    /// The frame that the next render starts with.
    fn frame(&self) -> Frame;
    /// Overwrites `block` with the next frames, interleaved. A callback may do this several times.
    fn render(&mut self, block: &mut [f32]);
    /// Says when the callback that is about to render was called, and how many seconds later it is heard.
    fn stamp(&mut self, called: HostTime, latency: f64);
    /// Lets frames pass unheard.
    fn skip(&mut self, frames: u64);
}

/// An engine, as its output sees it.
pub struct Attachment {
    /// Makes the samples.
    pub source: Box<dyn Source>,
    /// Their rate and layout.
    pub setup: Setup,
    /// The clock that stamps are read from.
    pub clock: SystemClock,
    /// Tells the game. It is never called on the audio thread.
    pub report: Box<dyn Fn(OutputEvent) + Send + Sync>,
}

/// A change that the game is told of.
pub enum OutputEvent {
    /// Sound is playing again, or on another device, which has this id.
    Found(String),
    /// Sound has stopped, for this reason.
    Lost(String),
}

/// What would suit the device, for an engine whose game has not chosen.
#[derive(Clone, Copy, Default)]
pub struct Preferred {
    /// Frames a second.
    pub rate_hz: Option<u32>,
    /// The speakers.
    pub layout: Option<Layout>,
}
