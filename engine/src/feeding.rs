//! Live sources that the engine feeds by itself: from a clip, a capture device or a kill-cam.

use std::sync::Arc;

use cuewire_audio_core::Status;
use cuewire_audio_core::live::Writer;
use cuewire_dsp::{CELL, Frame, HostTime, Pcm, SampleRate, Samples};
use cuewire_model::Handle;
use cuewire_model::command::{Command, Plays, Timed, When};

/// The fade that ends a source's play once its samples have run out, in seconds.
const LAST_FADE: f32 = 0.005;

pub(crate) trait Feeder: Send {
    /// Writes what is due this many seconds after its start, and says whether there is more to come.
    fn feed(&mut self, writer: &mut Writer, seconds: f64) -> bool;
}

/// What a feeder's seconds go by.
pub(crate) enum Start {
    /// The engine's frames.
    Frame(Arc<Status>, SampleRate, Frame),
    /// The host's clock, in an engine that has none.
    Time(HostTime),
}

/// It holds no handle to the engine, so the engine's own threads may be the last to hold it.
pub(crate) struct Fed {
    pub writer: Writer,
    /// Absent once it has ended.
    pub feeder: Option<Box<dyn Feeder>>,
    pub start: Start,
    /// The play on this machine, until it has been stopped.
    pub play: Option<Handle>,
}

impl Fed {
    pub fn pump(&mut self, now: HostTime) {
        let seconds = match &self.start {
            Start::Frame(status, rate, first) => status.frame().0.saturating_sub(first.0) as f64 / rate.hz(),
            Start::Time(start) => now.seconds_since(*start),
        };
        if self.feeder.take_if(|feeder| !feeder.feed(&mut self.writer, seconds)).is_some() {
            self.writer.end();
        }
    }

    /// Once it has ended, gives the stop of its play.
    pub fn take_stop(&mut self, now: Frame) -> Option<Timed> {
        self.play.take_if(|_| self.feeder.is_none()).map(|play| stop_after(&self.writer, play, now))
    }
}

/// Stops a play once what has been written has played out.
pub(crate) fn stop_after(writer: &Writer, play: Handle, now: Frame) -> Timed {
    // The audio thread may have taken a cell that it has not yet counted.
    let when = When::Frame(now + writer.buffered() + 2 * CELL as u64);
    Timed { when, command: Command::Stop { plays: Plays::Handle(play), fade: LAST_FADE } }
}

/// A clip in memory, in real time.
pub(crate) struct ClipFeeder {
    pub pcm: Arc<Pcm>,
    pub fed: u64,
}

impl Feeder for ClipFeeder {
    fn feed(&mut self, writer: &mut Writer, seconds: f64) -> bool {
        let (pcm, channels) = (&self.pcm, self.pcm.speakers.count());
        let due = pcm.rate.frames(seconds.max(0.0)).clamp(self.fed, pcm.frames);
        for frame in std::mem::replace(&mut self.fed, due)..due {
            let sample = |channel: usize| {
                let place = channel.min(channels - 1) * pcm.frames as usize + frame as usize;
                match &pcm.samples {
                    Samples::I16(samples) => f32::from(samples[place]) / 32_768.0,
                    Samples::F32(samples) => samples[place],
                    Samples::External(_) => 0.0,
                }
            };
            writer.write(&std::array::from_fn::<_, { cuewire_dsp::MAX_CHANNELS }, _>(sample)[..channels]);
        }
        due < pcm.frames
    }
}

#[cfg(feature = "device")]
pub(crate) struct InputFeeder(pub cuewire_host::device::hardware::Input, pub Vec<f32>);

#[cfg(feature = "device")]
impl Feeder for InputFeeder {
    fn feed(&mut self, writer: &mut Writer, _: f64) -> bool {
        let Self(input, samples) = self;
        input.take(samples);
        samples.iter_mut().filter(|sample| !sample.is_finite()).for_each(|sample| *sample = 0.0);
        writer.write(samples);
        samples.clear();
        true
    }
}
