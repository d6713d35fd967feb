//! The thread that steps a bridge in real time.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use cuewire_dsp::HostTime;

use super::Bridge;
use crate::notice::Ending;
use crate::transport::Waker;

/// A step costs something for every connection, so a server with many steps no oftener than this, in seconds.
const BUSY_PERIOD: f64 = 1.5e-3;
const FEW_CONNECTIONS: usize = 64;

/// Seconds for which an ended session's last messages are sent on, when the thread is to end.
const LAST_WORDS: f64 = 0.015;

/// Dropping it leaves the session and ends the thread, within about 20 ms.
pub struct BridgeThread {
    waker: Waker,
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl BridgeThread {
    /// Starts stepping `bridge` by `clock`, and whenever `waker` is woken.
    pub fn start(
        mut bridge: Bridge,
        waker: Waker,
        clock: impl Fn() -> HostTime + Send + 'static,
    ) -> io::Result<Self> {
        bridge.waker = Some(waker.clone());
        let stopping = Arc::new(AtomicBool::new(false));
        let (sleeper, stop) = (waker.clone(), stopping.clone());
        let thread = thread::Builder::new().name("cuewire-bridge".into()).spawn(move || {
            let until = |time: HostTime| Duration::from_secs_f64(time.seconds_since(clock()).max(0.0));
            loop {
                let (ends, began) = (stop.load(Ordering::Acquire), clock());
                let mut deadline = bridge.step(&clock);
                if ends && bridge.session.is_some() {
                    bridge.close(Ending::Left, clock());
                }
                if ends && bridge.closing.is_empty() {
                    return;
                }
                if ends {
                    let last = began.plus_seconds(LAST_WORDS);
                    bridge.closing.iter_mut().for_each(|closing| closing.0 = closing.0.min(last));
                    deadline = deadline.min(began.plus_seconds(LAST_WORDS / 4.0));
                }
                let connections = bridge.session.as_ref().map_or(0, |session| session.connections());
                if connections > FEW_CONNECTIONS {
                    thread::sleep(until(began.plus_seconds(BUSY_PERIOD)));
                }
                sleeper.wait(until(deadline));
            }
        })?;
        Ok(Self { waker, stopping, thread: Some(thread) })
    }
}

impl Drop for BridgeThread {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Release);
        self.waker.wake();
        // A hook of the game's may hold the engine's last handle, and drop it on the thread itself.
        if let Some(thread) =
            self.thread.take().filter(|thread| thread.thread().id() != thread::current().id())
        {
            // If it panicked, that has been printed, and there is nothing left to undo.
            let _ = thread.join();
        }
    }
}
