//! The game's end of one source.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

use cuewire_dsp::{MAX_CHANNELS, SampleRate};
use rtrb::Producer;

use super::resampler::Resampler;
use super::tap::MOST_TRIM;
use super::{Format, Gauges};

/// Samples are clamped to this, 48 dB over full scale, so that no sum of them overflows.
const LOUDEST: f32 = 256.0;

/// Converts samples and writes them to the ring. It never allocates, locks or waits.
#[derive(Debug)]
pub struct Writer {
    ring: Producer<f32>,
    gauges: Arc<Gauges>,
    channels: usize,
    /// That of the ring.
    rate: SampleRate,
    /// Source frames for each of the engine's.
    step: f64,
    /// Absent when the samples can pass as they are.
    resampler: Option<Resampler>,
    /// Places in the ring that are kept for the resampler's tail.
    reserve: usize,
}

impl Writer {
    pub(super) fn new(format: &Format, rate: SampleRate, ring: Producer<f32>, gauges: Arc<Gauges>) -> Self {
        let (channels, step) = (usize::from(format.channels), format.rate.hz() / rate.hz());
        let resampler =
            (format.drifts || format.is_voice || format.rate != rate).then(|| Resampler::new(step, channels));
        let tail = resampler.as_ref().map_or(0, Resampler::tail);
        let reserve = ((tail + 1) as f64 / step * (1.0 + 2.0 * MOST_TRIM)).ceil() as usize * channels;
        Self { ring, gauges, channels, rate, step, resampler, reserve }
    }

    /// Writes whole frames of finite samples until the ring is full, and returns how many.
    pub fn write(&mut self, samples: &[f32]) -> usize {
        let mut written = 0;
        for frame in samples.chunks_exact(self.channels) {
            if self.ring.slots() <= self.reserve {
                break;
            }
            self.write_frame(frame);
            written += 1;
        }
        written
    }

    fn write_frame(&mut self, frame: &[f32]) {
        let mut safe = [0.0; MAX_CHANNELS];
        safe.iter_mut().zip(frame).for_each(|(safe, sample)| *safe = sample.clamp(-LOUDEST, LOUDEST));
        let (safe, step) = (&safe[..self.channels], self.step * (1.0 + f64::from(self.trim())));
        let mut emit = |frame: &[f32]| {
            if let Ok(chunk) = self.ring.write_chunk_uninit(frame.len()) {
                chunk.fill_from_iter(frame.iter().copied());
            }
        };
        match &mut self.resampler {
            Some(resampler) => resampler.push(safe, step, emit),
            None => emit(safe),
        }
    }

    /// Ends the source. What has been written plays out.
    pub fn end(&mut self) {
        for _ in 0..self.resampler.as_ref().map_or(0, Resampler::tail) {
            self.write_frame(&[0.0; MAX_CHANNELS][..self.channels]);
        }
        self.gauges.ended.store(true, Release);
    }

    /// Seconds that wait in the ring.
    pub fn buffered_seconds(&self) -> f64 {
        self.buffered() as f64 / self.rate.hz()
    }

    /// For a source that does not drift: has what follows played faster by this share.
    pub fn set_trim(&mut self, trim: f32) {
        self.gauges.trim.store(trim.clamp(-MOST_TRIM as f32, MOST_TRIM as f32), Relaxed);
    }

    /// Frames of the engine that wait in the ring.
    pub fn buffered(&self) -> u64 {
        ((self.ring.buffer().capacity() - self.ring.slots()) / self.channels) as u64
    }

    /// How much faster than its nominal rate the source is being read.
    pub fn trim(&self) -> f32 {
        self.gauges.trim.load(Relaxed)
    }

    /// How often it has run dry.
    pub fn underruns(&self) -> u64 {
        self.gauges.underruns.load(Relaxed)
    }
}
