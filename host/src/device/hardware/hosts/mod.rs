//! Sound systems behind one interface. All are reached through cpal, except PulseAudio.

#[cfg(target_os = "linux")]
mod alsa;
#[cfg(any(target_os = "macos", test))]
mod core_audio;
mod portable;
#[cfg(target_os = "linux")]
mod pulse;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use cpal::ErrorKind;
use cuewire_dsp::Layout;

use super::shape::Shape;

const PULSE: &str = "pulseaudio";

/// Set when the engine closes, so that a sound server is waited for no longer.
pub(super) type Closing = Arc<AtomicBool>;
/// Makes so many samples, the first of which is heard in so many seconds, and writes each part at its place.
pub(super) type Fill = Box<dyn FnMut(usize, f64, &mut dyn FnMut(usize, &[f32])) + Send>;
/// Takes each frame's channels summed, since a cable may carry only one, and the first frame's age in seconds.
pub(super) type Take = Box<dyn FnMut(&mut dyn ExactSizeIterator<Item = f32>, f64) + Send>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Output,
    Input,
}

/// What the game has asked of a device.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub rate_hz: Option<u32>,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only ALSA offers a choice"))]
    pub layout: Option<Layout>,
    pub buffer_frames: u32,
}

/// How a device is to be opened.
pub(super) struct Config {
    pub shape: Shape,
    pub buffer_frames: u32,
}

/// What a device has of itself.
pub(super) struct OwnFormat {
    pub rate_hz: u32,
    pub channels: u16,
    pub sample: cpal::SampleFormat,
}

/// A stream that runs until it is dropped, and then leaves no thread or connection.
pub(super) struct Opened {
    pub _stream: Box<dyn Send>,
    pub buffer_frames: u32,
}

/// What a host says about a stream. Some say it on the audio thread, and some in a busy loop.
#[derive(Default)]
pub(super) struct StreamEvents {
    pub xruns: AtomicU64,
    pub realtime_denied: AtomicBool,
    /// The first error that the supervisor has not yet read.
    pub error: Mutex<Option<cpal::Error>>,
    /// The id of a device that a sound server has put the stream on.
    pub moved_to: Mutex<Option<String>>,
    /// A sound server's defaults may have changed.
    #[cfg(target_os = "linux")]
    server_changed: AtomicBool,
}

impl StreamEvents {
    fn hear(&self, error: cpal::Error) {
        match error.kind() {
            ErrorKind::Xrun => drop(self.xruns.fetch_add(1, Relaxed)),
            ErrorKind::RealtimeDenied => self.realtime_denied.store(true, Relaxed),
            ErrorKind::DeviceChanged => {}
            _ => {
                if let Ok(mut first) = self.error.try_lock() {
                    first.get_or_insert(error);
                }
            }
        }
    }

    /// The stream has ended, for this reason.
    pub fn fail(&self, cause: String) {
        *cuewire_error::lock(&self.error) =
            Some(cpal::Error::with_message(ErrorKind::StreamInvalidated, cause));
    }
}

/// A sound system that has answered.
pub(super) trait Host {
    fn devices(&mut self, direction: Direction) -> Vec<Box<dyn Endpoint>>;
    fn default_device(&mut self, direction: Direction) -> Option<Box<dyn Endpoint>>;
}

/// One direction of one device.
pub(super) trait Endpoint {
    /// Its host's name, a colon, and what the host knows it by.
    fn id(&self) -> String;
    fn name(&self) -> String;
    fn own_format(&self) -> Result<OwnFormat, String>;
    /// The nearest to what is wanted that it can do.
    fn configure(&mut self, wanted: Wanted) -> Result<Config, String>;
    /// `make` is told the buffer's frames, and is called again if the device refuses those.
    fn play(
        &self,
        config: &Config,
        make: &mut dyn FnMut(u32) -> Fill,
        events: &Arc<StreamEvents>,
    ) -> Result<Opened, String>;
    fn capture(&self, config: &Config, take: Take) -> Result<Opened, String>;
    /// Whether its host now has another default output.
    fn is_superseded(&self, events: &StreamEvents) -> bool;
}

/// The hosts in this build, with sound servers ahead of the hardware that they hold.
pub(super) fn names() -> Vec<String> {
    let mut names: Vec<_> = cpal::ALL_HOSTS.iter().map(ToString::to_string).collect();
    if cfg!(target_os = "linux") {
        // The game may have turned cpal's own on.
        names.retain(|name| name != PULSE);
        names.insert(usize::from(names[0] == "pipewire"), PULSE.to_owned());
    }
    names
}

/// Gives nothing if the host is not there, and an error if it is there and will not connect.
pub(super) fn connect(name: &str, closing: &Closing) -> Option<Result<Box<dyn Host>, String>> {
    #[cfg(target_os = "linux")]
    if name == PULSE {
        return pulse::connect(closing);
    }
    let _ = closing;
    portable::connect(name)
}

/// Keeps ALSA's errors on this thread off standard error, and discards those gathered so far.
pub(super) fn quiet() {
    #[cfg(target_os = "linux")]
    drop(::alsa::Output::local_error_handler());
}
