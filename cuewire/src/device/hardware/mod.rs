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
pub use find::Device;
use latency::Tap;
use supervisor::Supervisor;

use super::{run, spawn, wait_until};
use crate::{Engine, EngineBuilder, Result};

/// How long a sound system may take to name its device, and then to start it.
const PATIENCE: Duration = Duration::from_millis(2500);

/// Every call to a sound system is made on a thread of its own, since any of them may hang.
pub(super) fn start(mut builder: EngineBuilder, tap: Option<Tap>) -> Result<Engine> {
    let output = builder.output.clone();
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
    if let Ok(Some(config)) = shape.recv_timeout(PATIENCE) {
        builder.rate_hz =
            builder.rate_hz.or(Some(config.sample_rate).filter(|rate| [44_100, 48_000].contains(rate)));
        // A mono headset may be swapped for something better, and the layout is for life.
        builder.layout = builder.layout.or(Layout::from_channels(config.channels.max(2).into()));
    }

    let (engine, driver) = builder.with_driver()?;
    // Time waits for the device, so that the game's first sounds are heard.
    driver.lease_until(driver.shared.now() + PATIENCE);
    let _ = driver_sender.send(Arc::clone(&driver));
    run(&engine, Arc::clone(&driver), output, None, Some(supervisor))?;
    let is_settled = || matches!(driver.status(), status if status.playing || status.problem.is_some());
    if !wait_until(PATIENCE, is_settled) {
        driver.report_lost("the sound device has not started".to_owned());
    }
    Ok(engine)
}
