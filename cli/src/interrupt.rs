//! Ctrl-C and SIGTERM as a flag, so that a command can end cleanly.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::failure::Outcome;

#[derive(Clone)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on the first signal sets the flag, and a second ends the process.
    #[cfg(unix)]
    pub fn watch() -> Outcome<Self> {
        use signal_hook::consts::{SIGINT, SIGTERM};
        use signal_hook::flag;

        let raised = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_shutdown(signal, 128 + signal, Arc::clone(&raised))?;
            flag::register(signal, Arc::clone(&raised))?;
        }
        Ok(Self(raised))
    }

    /// The same for Ctrl-C and Ctrl-Break. A process has one handler, and so one flag.
    #[cfg(windows)]
    pub fn watch() -> Outcome<Self> {
        static RAISED: std::sync::LazyLock<Arc<AtomicBool>> = std::sync::LazyLock::new(Arc::default);
        let handler = || {
            if RAISED.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        };
        match ctrlc::set_handler(handler) {
            Ok(()) | Err(ctrlc::Error::MultipleHandlers) => Ok(Self(Arc::clone(&RAISED))),
            Err(cause) => Err(crate::failure::Failure::new(cause)),
        }
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
