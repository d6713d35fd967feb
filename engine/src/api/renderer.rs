//! The audio thread's end of an engine.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cuewire_dsp::{CELL, Frame, HostTime};
use cuewire_model::Id;

use super::{Mode, Shared};
use crate::{Result, check};

const LOAD_SECONDS: f64 = 0.25;

/// Makes an engine's samples. Move it into the audio callback, or keep it in a test.
///
/// It may be on any one thread at a time. Dropping it frees the engine's pools, so do that outside the callback.
pub struct Renderer {
    pub(super) core: cuewire_audio_core::Renderer,
    pub(super) shared: Arc<Shared>,
    latency: f64,
    #[cfg(feature = "host")]
    pub(super) monitor: super::monitor::MonitorFeed,
}

impl Renderer {
    pub(super) fn new(core: cuewire_audio_core::Renderer, shared: Arc<Shared>) -> Self {
        #[cfg(feature = "host")]
        let monitor = crate::lock(&shared.monitor).feed();
        Self {
            #[cfg(feature = "host")]
            monitor,
            core,
            shared,
            latency: 0.0,
        }
    }

    /// Overwrites `out` with the next frames, interleaved. The samples are the same for any sizes of `out`.
    /// What is left over after its last whole frame is set to zero.
    ///
    /// Real-time safe: it never allocates, locks or waits. An offline engine's does all three, since it reads
    /// streams and frees old banks itself.
    pub fn render(&mut self, out: &mut [f32]) {
        let channels = self.shared.setup.layout.channels();
        let (mut out, left_over) = out.split_at_mut(out.len() / channels * channels);
        left_over.fill(0.0);
        if self.shared.mode != Mode::Offline {
            let called = self.shared.now();
            self.stamp_callback(called, self.latency);
            self.core.render(out);
            #[cfg(feature = "host")]
            self.monitor.write(out);
            return self.measure_load(called, out.len() / channels);
        }
        // Housekeeping goes by the grid, so that not even an overflow depends on the sizes that are asked for.
        while !out.is_empty() {
            let into_cell = ((self.core.frame() - self.shared.setup.start) % CELL as u64) as usize;
            if into_cell == 0 {
                self.shared.do_upkeep();
            }
            let (now, later) = out.split_at_mut(out.len().min((CELL - into_cell) * channels));
            self.core.render(now);
            out = later;
        }
    }

    /// For a benchmark that times the two apart.
    #[doc(hidden)]
    pub fn render_without_upkeep(&mut self, out: &mut [f32]) {
        self.core.render(out);
    }

    /// Says when the callback that is about to render was called, and how long its output takes to be heard.
    #[doc(hidden)]
    pub fn stamp_callback(&mut self, called: HostTime, latency: f64) {
        let latency = latency + self.look_ahead_frames() as f64 / self.shared.setup.rate.hz();
        self.core.stamp(called, latency);
        let played = (self.core.frame() - self.shared.setup.start) as f64 / self.shared.setup.rate.hz();
        self.shared.first_frame_heard.store(called.plus_seconds(latency - played).0, Relaxed);
    }

    /// By how much its buses' effects make the output late.
    #[doc(hidden)]
    pub fn look_ahead_frames(&self) -> usize {
        self.core.delay()
    }

    /// Publishes the share of real time that rendering takes, averaged over about a quarter of a second.
    pub(super) fn measure_load(&self, called: HostTime, frames: usize) {
        let (busy, period) =
            (self.shared.now().seconds_since(called), frames as f64 / self.shared.setup.rate.hz());
        let load = f64::from(self.core.status().load());
        self.core.status().set_load(((load * LOAD_SECONDS + busy) / (LOAD_SECONDS + period)) as f32);
    }

    /// The frame that the next [`render`](Self::render) starts with. Real-time safe.
    pub fn frame(&self) -> Frame {
        self.core.frame()
    }

    /// The seconds from a call of [`render`](Self::render) until its first frame is heard, as far as the host
    /// knows them; 0 by default. A session needs this to line up machines. Real-time safe, unless it fails.
    pub fn set_latency(&mut self, seconds: f64) -> Result<()> {
        self.latency = check::within("the latency", seconds, 0.0..=10.0)?;
        Ok(())
    }

    /// What it publishes to other threads.
    #[doc(hidden)]
    pub fn published(&self) -> &cuewire_audio_core::Status {
        self.core.status()
    }

    /// A bus's output in the cell that was mixed last, interleaved, for as many frames as `out` holds.
    #[doc(hidden)]
    pub fn stem(&self, bus: &str, out: &mut [f32]) {
        let Some(stem) = self.core.stem(Id::of(bus)) else { return out.fill(0.0) };
        for (frame, samples) in out.chunks_mut(stem.len()).take(CELL).enumerate() {
            samples.iter_mut().zip(stem).for_each(|(sample, channel)| *sample = channel[frame]);
        }
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Renderer").field("frame", &self.frame()).finish_non_exhaustive()
    }
}
