//! The one host clock of an engine, for device stamps and the network alike.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use cuewire_dsp::HostTime;
#[cfg(feature = "host")]
use cuewire_host::SystemClock;

const NEVER_TOLD: i64 = i64::MIN;

/// It reads what it was last told. Until it is told anything it follows the system, or with no host reads zero.
pub(crate) struct Clock {
    told: AtomicI64,
    #[cfg(feature = "host")]
    system: SystemClock,
}

impl Clock {
    pub fn new() -> Self {
        Self {
            told: NEVER_TOLD.into(),
            #[cfg(feature = "host")]
            system: SystemClock::start(),
        }
    }

    pub fn set(&self, now: HostTime) {
        self.told.store(now.0, Relaxed);
    }

    pub fn is_told(&self) -> bool {
        self.told.load(Relaxed) != NEVER_TOLD
    }

    pub fn now(&self) -> HostTime {
        match self.told.load(Relaxed) {
            #[cfg(feature = "host")]
            NEVER_TOLD => self.system.now(),
            #[cfg(not(feature = "host"))]
            NEVER_TOLD => HostTime(0),
            told => HostTime(told),
        }
    }

    #[cfg(feature = "host")]
    pub fn system(&self) -> SystemClock {
        self.system
    }
}
