//! Sound devices, through cpal.

mod callback;
mod clock;
mod convert;
mod find;
pub mod latency;
mod priority;
mod stream;
mod supervisor;

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::bounded;
use cuewire_dsp::Layout;
use cuewire_error::Result;
pub use find::Device;
use latency::Tap;
use supervisor::Supervisor;

use super::driver::Driver;
use super::{Attachment, Output, Preferred, Running};
use crate::thread::{spawn, wait_until};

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
    let ((shape_sender, shape), (driver_sender, driver)) = (bounded(1), bounded(1));
    let wanted = output.clone();
    let supervisor = spawn("cuewire-device", move || {
        find::quiet();
        let first = find::output(&wanted, None);
        let _ = shape_sender.send(first.as_ref().ok().map(|found| found.config));
        if let Ok(driver) = driver.recv() {
            Supervisor::new(driver, wanted, tap).run(first);
        }
        Ok(())
    })?;
    let mut preferred = Preferred::default();
    if let Ok(Some(config)) = shape.recv_timeout(PATIENCE) {
        preferred.rate_hz = Some(config.sample_rate).filter(|rate| [44_100, 48_000].contains(rate));
        // A mono headset may be swapped for something better, and the layout is for life.
        preferred.layout = Layout::from_channels(config.channels.max(2).into());
    }

    let (made, attachment) = make(preferred)?;
    let driver = Arc::new(Driver::new(attachment));
    // Time waits for the device, so that the game's first sounds are heard.
    driver.lease_until(driver.clock.now() + PATIENCE);
    let _ = driver_sender.send(Arc::clone(&driver));
    let running = Running::start(Arc::clone(&driver), output, None, Some(supervisor))?;
    let is_settled = || matches!(driver.status(), status if status.playing || status.problem.is_some());
    if !wait_until(PATIENCE, is_settled) {
        driver.report_lost("the sound device has not started".to_owned());
    }
    Ok((made, running))
}
