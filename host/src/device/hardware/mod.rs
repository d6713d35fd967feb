//! Sound devices.

mod callback;
mod clock;
mod convert;
mod find;
mod hosts;
mod input;
pub mod latency;
mod priority;
mod shape;
mod stream;
mod supervisor;

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::bounded;
use cuewire_dsp::Layout;
use cuewire_error::Result;
pub use find::Device;
use hosts::Closing;
pub use input::Input;
use latency::Tap;
use supervisor::{Supervisor, caught};

use super::driver::Driver;
use super::{Attachment, Output, Preferred, Running};
use crate::thread::{Threads, spawn, wait_until};

/// How long a sound system may take to name its device, and then to start it.
const PATIENCE: Duration = Duration::from_millis(2500);

/// As [`start`](super::start), on a device whose callbacks `tap` watches.
///
/// Every call to a sound system is made on a thread of its own, since any of them may hang.
pub fn start<T>(
    output: Output,
    tap: Option<Tap>,
    make: impl FnOnce(Preferred) -> Result<(T, Attachment)>,
) -> Result<(T, Running)> {
    // Dropped after the channels, whose end the thread waits for if the engine cannot be made.
    let mut threads = Threads::default();
    let ((shape_sender, shape), (driver_sender, driver)) = (bounded(1), bounded(1));
    let closing = Closing::default();
    let (wanted, cancelled) = (output.clone(), Arc::clone(&closing));
    threads.push(spawn("cuewire-device", move || {
        let first = caught(|| find::output(&wanted, None, &cancelled));
        let _ = shape_sender.send(first.as_ref().ok().map(|found| found.config.shape.clone()));
        if let Ok(driver) = driver.recv() {
            Supervisor::new(driver, wanted, tap).run(first);
        }
        Ok(())
    })?);
    let mut preferred = Preferred::default();
    if let Ok(Some(shape)) = shape.recv_timeout(PATIENCE) {
        preferred.rate_hz = Some(shape.rate.0).filter(|rate| [44_100, 48_000].contains(rate));
        // A mono headset may be swapped for something better, and the layout is for life.
        preferred.layout = Some(shape.routing().0).filter(|&layout| layout != Layout::Mono);
    }

    let (made, attachment) = make(preferred)?;
    let driver = Arc::new(Driver::new(attachment, closing));
    // Time waits for the device, so that the game's first sounds are heard.
    driver.lease_until(driver.clock.now() + PATIENCE);
    let _ = driver_sender.send(Arc::clone(&driver));
    let running = Running::start(Arc::clone(&driver), output, None, threads)?;
    let is_settled = || matches!(driver.status(), status if status.playing || status.problem.is_some());
    if !wait_until(PATIENCE, is_settled) {
        driver.report_lost("the sound device has not started".to_owned());
    }
    Ok((made, running))
}
