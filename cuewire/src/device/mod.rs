//! Engines that drive themselves: on a sound device, into a WAV file, or into nothing.

mod driver;
#[cfg(feature = "device")]
pub(crate) mod hardware;
mod output;
mod timekeeper;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use driver::Driver;
use output::Target;
pub use output::{Output, OutputStatus};

use crate::engine::lock;
use crate::{Engine, EngineBuilder, Error, Result, WavFormat, WavWriter};

/// A thread that is stuck in a driver or on a disk for longer than this is left to end by itself.
const CLOSING_TIME: Duration = Duration::from_millis(700);

type Worker = JoinHandle<Result<()>>;

/// An output's threads, which end when it is dropped.
pub(crate) struct Running {
    driver: Arc<Driver>,
    workers: Mutex<Vec<Worker>>,
}

impl Running {
    fn close(&self) -> Result<()> {
        self.driver.close();
        let workers = std::mem::take(&mut *lock(&self.workers));
        workers.iter().for_each(|worker| worker.thread().unpark());
        if !wait_until(CLOSING_TIME, || workers.iter().all(Worker::is_finished)) {
            tracing::warn!("the output does not answer, and is left to close by itself");
        }
        workers.into_iter().filter(Worker::is_finished).try_for_each(|worker| worker.join().unwrap_or(Ok(())))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // The error has been logged, and sent as a notice.
        let _ = self.close();
    }
}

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
        let output = self.output.clone();
        output.check()?;
        let path = match &output.target {
            #[cfg(feature = "device")]
            Target::Device(_) => return hardware::start(self, None),
            #[cfg(not(feature = "device"))]
            Target::Device(_) => {
                return Err(Error::setup(
                    "this build has no `device` feature; its outputs are `null` and WAV files",
                ));
            }
            Target::Null => None,
            Target::Wav(path) => Some(path),
        };
        let (engine, driver) = self.with_driver()?;
        let (rate_hz, layout) = (engine.rate_hz(), engine.layout());
        let wav = path
            .map(|path| WavWriter::create_live(path, rate_hz, layout, WavFormat::default()))
            .transpose()?;
        driver.latency_ms.store(output.latency_offset_ms.to_bits(), Relaxed);
        driver.report_playing(&OutputStatus {
            name: path.map_or("null".into(), |path| path.to_string_lossy().into_owned()),
            rate_hz,
            channels: layout.channels() as u16,
            buffer_frames: output.buffer_frames,
            ..OutputStatus::default()
        });
        run(&engine, driver, output, wav, None)?;
        Ok(engine)
    }

    fn with_driver(self) -> Result<(Engine, Arc<Driver>)> {
        let (engine, renderer) = self.build()?;
        let driver = Arc::new(Driver::new(Arc::clone(engine.shared()), renderer));
        Ok((engine, driver))
    }
}

impl Engine {
    /// What it is playing on; nothing unless it was made by [`EngineBuilder::start`]. Allocates.
    pub fn output(&self) -> Option<OutputStatus> {
        self.inner.output.get().map(|running| running.driver.status())
    }

    /// Fades a device out or finishes a WAV file, and stops the engine's time for good. It waits for under a
    /// second. Dropping the last handle does the same, but cannot tell of a file that failed.
    pub fn close_output(&self) -> Result<()> {
        self.inner.output.get().map_or(Ok(()), Running::close)
    }
}

/// Starts the timekeeper, and leaves it and the device's thread in the engine's care.
fn run(
    engine: &Engine,
    driver: Arc<Driver>,
    output: Output,
    wav: Option<WavWriter>,
    device: Option<Worker>,
) -> Result<()> {
    let workers = Mutex::new(device.into_iter().collect());
    let running = engine.inner.output.get_or_init(|| Running { driver: Arc::clone(&driver), workers });
    let timekeeper = spawn("cuewire-time", move || timekeeper::run(&driver, &output, wav))?;
    lock(&running.workers).push(timekeeper);
    Ok(())
}

fn spawn(name: &str, work: impl FnOnce() -> Result<()> + Send + 'static) -> Result<Worker> {
    let worker = thread::Builder::new().name(name.to_owned()).spawn(work);
    worker.map_err(|cause| Error::setup(format_args!("cannot start a thread: {cause}")))
}

/// Tells whether it came true in time.
fn wait_until(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + patience;
    while !condition() {
        if Instant::now() >= deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(2));
    }
    true
}
