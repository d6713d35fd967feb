//! Tells an Agones sidecar, over its REST interface, that the relay is ready, well, or done.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use cuewire::Engine;

use super::life::Vitals;
use crate::failure::{Failure, Outcome};

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
/// Agones expects a sign of health every 5 s by default.
const INTERVAL: Duration = Duration::from_secs(1);
const TIMEOUT_SECONDS: u64 = 2;
const SHUTDOWN_TRIES: usize = 3;

/// Dropping it reports the shutdown.
pub struct Sidecar {
    stop: Option<mpsc::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

fn tell(port: u16, what: &str) -> Result<(), String> {
    let request = minreq::post(format!("http://127.0.0.1:{port}/{what}"))
        .with_header("Content-Type", "application/json");
    match request.with_body("{}").with_timeout(TIMEOUT_SECONDS).with_follow_redirects(false).send_lazy() {
        Ok(response) if response.status_code == 200 => Ok(()),
        Ok(response) => Err(format!("the Agones sidecar answered /{what} with {}", response.status_code)),
        Err(cause) => Err(format!("cannot tell the Agones sidecar on port {port} /{what}: {cause}")),
    }
}

impl Sidecar {
    pub fn port() -> Outcome<u16> {
        let port = std::env::var(PORT_VARIABLE).ok().and_then(|text| text.parse().ok());
        port.ok_or_else(|| {
            Failure::new(format_args!("--agones needs a port in {PORT_VARIABLE}, which Agones sets"))
        })
    }

    /// The sidecar may start after the relay, so it goes on trying.
    pub fn start(port: u16, engine: Engine, vitals: Arc<Vitals>) -> Outcome<Self> {
        let (stop, stopped) = mpsc::channel();
        let report = move || {
            let (mut is_announced, mut has_failed) = (false, false);
            loop {
                if vitals.is_alive(&engine.session_status()) {
                    // A second `ready` would put a relay that has been allocated back among the free ones.
                    let told =
                        if is_announced || vitals.is_draining() { Ok(()) } else { tell(port, "ready") };
                    is_announced |= told.is_ok();
                    let fault = told.and_then(|()| tell(port, "health")).err();
                    fault
                        .iter()
                        .filter(|_| !has_failed)
                        .for_each(|fault| tracing::warn!("{fault}; trying again"));
                    has_failed = fault.is_some();
                }
                if stopped.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
            }
            if let Some(Err(fault)) =
                (1..SHUTDOWN_TRIES).all(|_| tell(port, "shutdown").is_err()).then(|| tell(port, "shutdown"))
            {
                tracing::warn!("{fault}");
            }
        };
        Ok(Self {
            stop: Some(stop),
            thread: Some(std::thread::Builder::new().name("cuewire-agones".into()).spawn(report)?),
        })
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        self.stop = None;
        // A panic there has been printed.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
