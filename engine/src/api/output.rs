//! Engines that drive themselves: on a sound device, into a WAV file, or into nothing.

use std::sync::Arc;

use cuewire_dsp::{Frame, HostTime};
use cuewire_host::Output;
use cuewire_host::device::{self, Attachment, OutputEvent, Preferred, Running, Source};

use super::{Engine, EngineBuilder, Renderer};
use crate::{Notice, Result};

impl EngineBuilder {
    /// Where [`start`](Self::start) sends the sound; the system's default device by default.
    pub fn output(mut self, output: Output) -> Self {
        self.output = output;
        self
    }

    /// An engine that plays by itself. Unless they were set, it takes its layout from the device, and also its
    /// rate if that is 44,100 or 48,000 Hz. It waits for the device to start, for a few seconds at most.
    ///
    /// A missing device is no error. The engine then keeps time in silence, sends [`Notice::OutputLost`], and
    /// goes on trying; see [`Engine::output`].
    ///
    /// [`Notice::OutputLost`]: crate::Notice::OutputLost
    pub fn start(self) -> Result<Engine> {
        device::start(self.output.clone().for_layout(self.layout), |preferred| self.attach(preferred))
            .map(keep_output)
    }

    /// As `start`, on a device whose callbacks `tap` watches.
    #[cfg(feature = "device")]
    #[doc(hidden)]
    pub fn start_tapped(self, tap: device::hardware::latency::Tap) -> Result<Engine> {
        device::hardware::start(self.output.clone().for_layout(self.layout), Some(tap), |preferred| {
            self.attach(preferred)
        })
        .map(keep_output)
    }

    fn attach(mut self, preferred: Preferred) -> Result<(Engine, Attachment)> {
        (self.rate_hz, self.layout) = (self.rate_hz.or(preferred.rate_hz), self.layout.or(preferred.layout));
        let (engine, renderer) = self.build()?;
        let shared = Arc::clone(engine.shared());
        let (setup, clock) = (shared.setup, shared.clock.system());
        let report = Box::new(move |event| {
            shared.control().inbox().push_important(match event {
                OutputEvent::Found(name) => Notice::OutputFound { name },
                OutputEvent::Lost(message) => Notice::OutputLost { message },
            })
        });
        Ok((engine, Attachment { source: Box::new(renderer), setup, clock, report }))
    }
}

fn keep_output((engine, running): (Engine, Running)) -> Engine {
    engine.inner.output.get_or_init(|| running);
    engine
}

#[doc(hidden)]
impl Source for Renderer {
    fn frame(&self) -> Frame {
        self.core.frame()
    }

    fn render(&mut self, block: &mut [f32]) {
        let began = self.shared.now();
        self.core.render(block);
        self.monitor.write(block);
        self.measure_load(began, block.len() / self.shared.setup.layout.channels());
    }

    fn stamp(&mut self, called: HostTime, latency: f64) {
        self.stamp_callback(called, latency);
    }

    fn skip(&mut self, frames: u64) {
        self.core.skip(frames);
    }
}
