//! The far end of a source that is sent to other machines and not played.

use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use cuewire_dsp::SampleRate;
use rtrb::Consumer;

use super::{Format, Gauges, Writer};

/// Takes a source's samples in mono.
#[derive(Debug)]
pub struct Reader {
    ring: Consumer<f32>,
    gauges: Arc<Gauges>,
    channels: usize,
}

impl Reader {
    /// Both ends of a source that is converted to `rate`. It allocates.
    pub fn new(format: Format, rate: SampleRate) -> (Writer, Self) {
        let (writer, ring, gauges) = Format { drifts: false, ..format }.ring(rate);
        (writer, Self { ring, gauges, channels: format.channels.into() })
    }

    /// How many frames there are to take.
    pub fn waiting(&self) -> usize {
        self.ring.slots() / self.channels
    }

    /// Fills `out` with the oldest, each as the mean of its channels, and then with silence.
    pub fn take(&mut self, out: &mut [f32]) {
        let (channels, frames) = (self.channels, self.waiting().min(out.len()));
        out.fill(0.0);
        for (index, sample) in self.ring.read_chunk(frames * channels).into_iter().flatten().enumerate() {
            out[index / channels] += sample / channels as f32;
        }
    }

    /// Whether nothing more will be written.
    pub fn has_ended(&self) -> bool {
        self.gauges.ended.load(Acquire)
    }
}
