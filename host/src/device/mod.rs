//! Outputs that drive an engine: on a sound device, into a WAV file, or into nothing.

mod driver;
#[cfg(feature = "device")]
pub mod hardware;
mod output;
mod source;
mod timekeeper;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cuewire_error::{Result, lock};
use driver::Driver;
use output::Target;
pub use output::{Output, OutputStatus};
pub use source::{Attachment, OutputEvent, Preferred, Source};

use crate::thread::{Threads, spawn, wait_until};
use crate::{WavFormat, WavWriter};

/// How long a sound system may take to give its device up.
const RELEASE_PATIENCE: Duration = Duration::from_secs(1);

/// An output's threads, which end when it is dropped.
pub struct Running {
    driver: Arc<Driver>,
    has_device: bool,
    workers: Mutex<Threads<Result<()>>>,
}

impl Running {
    /// Starts the timekeeper, which joins the device's thread if there is one.
    fn start(
        driver: Arc<Driver>,
        output: Output,
        wav: Option<WavWriter>,
        device: Threads<Result<()>>,
    ) -> Result<Self> {
        let running =
            Self { driver: Arc::clone(&driver), has_device: output.is_device(), workers: Mutex::new(device) };
        let timekeeper = spawn("cuewire-time", move || timekeeper::run(&driver, &output, wav))?;
        lock(&running.workers).push(timekeeper);
        Ok(running)
    }

    /// What it is playing on.
    pub fn status(&self) -> OutputStatus {
        self.driver.status()
    }

    /// Fades a device out and lets go of it, or has it opened again. Only the first is waited for.
    pub fn set_suspended(&self, on: bool) {
        self.driver.suspended.store(on, Relaxed);
        lock(&self.workers).wake();
        if on && self.has_device {
            wait_until(RELEASE_PATIENCE, || self.driver.released.load(Relaxed) || self.driver.is_closing());
        }
    }

    /// Starts what [`close`](Self::close) waits for.
    pub fn begin_closing(&self) {
        self.driver.close();
        lock(&self.workers).wake();
    }

    /// Fades a device out or finishes a WAV file, and ends the threads.
    pub fn close(&self) -> Result<()> {
        self.driver.close();
        lock(&self.workers).join().into_iter().collect()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // The error has been logged, and sent as a notice.
        let _ = self.close();
    }
}

/// Opens an output, and drives what `make` gives. `make` is told what the device prefers, if there is one.
pub fn start<T>(
    output: Output,
    make: impl FnOnce(Preferred) -> Result<(T, Attachment)>,
) -> Result<(T, Running)> {
    output.check()?;
    let path = match &output.target {
        #[cfg(feature = "device")]
        Target::Device(_) => return hardware::start(output, None, make),
        #[cfg(not(feature = "device"))]
        Target::Device(_) => {
            return Err(cuewire_error::Error::setup(
                "this build has no `device` feature; its outputs are `null` and WAV files",
            ));
        }
        Target::Null => None,
        Target::Wav(path) => Some(path),
    };
    let (made, attachment) = make(Preferred::default())?;
    let driver = Arc::new(Driver::new(attachment, Arc::default()));
    let (rate_hz, layout) = (driver.setup.rate.0, driver.setup.layout);
    let wav =
        path.map(|path| WavWriter::create_live(path, rate_hz, layout, WavFormat::default())).transpose()?;
    driver.latency_ms.store(output.latency_offset_ms.to_bits(), Relaxed);
    driver.report_playing(&OutputStatus {
        name: path.map_or("null".into(), |path| path.to_string_lossy().into_owned()),
        rate_hz,
        channels: layout.channels() as u16,
        buffer_frames: output.buffer_frames,
        ..OutputStatus::default()
    });
    Ok((made, Running::start(driver, output, wav, Threads::default())?))
}
