//! Reloads the bank when its files change.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use cuewire::Engine;
use cuewire::internal::Threads;

/// Between looks, and also the time that an editor is given to finish saving.
const INTERVAL: Duration = Duration::from_millis(200);
/// What mends a broken bank may be a file that it does not have yet, so it is tried whole, and less often.
const RETRY: Duration = Duration::from_millis(800);

/// Watches until it is dropped. Its thread does not keep the engine alive.
pub struct Watcher {
    _engine: Arc<Engine>,
    /// Dropped before the thread is waited for, which wakes it.
    _alive: Sender<()>,
    _thread: Threads<Option<()>>,
}

impl Watcher {
    pub fn start(engine: Engine) -> io::Result<Self> {
        let (engine, (alive, ended), mut threads) = (Arc::new(engine), mpsc::channel(), Threads::default());
        let weak = Arc::downgrade(&engine);
        threads
            .push(thread::Builder::new().name("cuewire-watch".into()).spawn(move || watch(&weak, &ended))?);
        Ok(Self { _engine: engine, _alive: alive, _thread: threads })
    }
}

fn watch(engine: &Weak<Engine>, ended: &Receiver<()>) -> Option<()> {
    let sleep = |time| (ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout)).then_some(());
    let mut reported = None;
    loop {
        sleep(if reported.is_some() { RETRY } else { INTERVAL })?;
        let bank = engine.upgrade()?.bank();
        if !bank.is_stale() {
            reported = None;
            continue;
        }
        sleep(INTERVAL)?;
        // The engine's own reload keeps its place among clients' loads, and sends the notices.
        // It is asked only when there is news, so that one broken edit is reported once.
        let tried = bank.reloaded().map(|new| (new.compiled().content_hash, new.warnings().to_vec()));
        let outcome = Some(tried.map_err(|error| error.to_string()));
        if outcome != reported && engine.upgrade()?.reload_banks().is_ok() {
            reported = outcome;
        }
    }
}
