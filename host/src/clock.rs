//! The system's steady clock.

use std::time::Instant;

use cuewire_dsp::HostTime;

/// Host time, counted from when this was made.
#[derive(Clone, Copy, Debug)]
pub struct SystemClock(Instant);

impl SystemClock {
    /// A clock that reads zero now.
    pub fn start() -> Self {
        Self(Instant::now())
    }

    /// Real-time safe.
    pub fn now(self) -> HostTime {
        HostTime(0) + self.0.elapsed()
    }
}
