//! One open output stream.

use std::sync::Arc;

use cuewire_audio_core::guard::{self, without_allocating};

use super::callback::{Callback, CallbackStatus};
use super::find::Found;
use super::hosts::{Fill, Opened, StreamEvents};
use super::latency::Tap;
use crate::device::driver::Driver;
use crate::{Output, OutputStatus};

pub(super) struct Stream {
    _opened: Opened,
    pub status: OutputStatus,
    pub callbacks: Arc<CallbackStatus>,
    pub events: Arc<StreamEvents>,
}

impl Stream {
    pub fn open(
        found: &Found,
        output: &Output,
        driver: &Arc<Driver>,
        mut tap: Option<Tap>,
    ) -> Result<Self, String> {
        let (callbacks, events) = (Arc::<CallbackStatus>::default(), Arc::<StreamEvents>::default());
        let (shape, offset_ms) = (&found.config.shape, output.latency_offset_ms);
        let mut make = |frames| {
            let (driver, callbacks) = (Arc::clone(driver), Arc::clone(&callbacks));
            guarded(
                Callback::new(driver, callbacks, shape, frames, offset_ms, tap.take()),
                Arc::clone(&events),
            )
        };
        let opened = found.device.play(&found.config, &mut make, &events)?;
        let status = OutputStatus {
            name: found.id.clone(),
            rate_hz: shape.rate.0,
            channels: shape.channels() as u16,
            buffer_frames: opened.buffer_frames,
            ..OutputStatus::default()
        };
        Ok(Self { _opened: opened, status, callbacks, events })
    }
}

/// The engine deals with its own panics. One on the way from it ends the stream, which is then opened anew.
fn guarded(mut callback: Callback, events: Arc<StreamEvents>) -> Fill {
    let mut has_panicked = false;
    Box::new(move |samples, latency, write| {
        if !has_panicked
            && let Err(panic) = guard::catch(|| without_allocating(|| callback.run(samples, latency, write)))
        {
            has_panicked = true;
            events.fail(format!("its callback panicked: {}", panic.message()));
        }
    })
}
