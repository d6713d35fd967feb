//! Sending something that changes every frame at a lower rate, with the last value always delivered.

use cuewire_dsp::HostTime;

/// Seconds between updates.
pub(super) const INTERVAL: f64 = 0.05;

#[derive(Debug)]
pub(super) struct Pacer<T> {
    latest: Option<T>,
    changed: bool,
    /// The latest has gone only as an update, which may be lost.
    unsettled: bool,
    sent: HostTime,
}

impl<T> Default for Pacer<T> {
    fn default() -> Self {
        Self { latest: None, changed: false, unsettled: false, sent: HostTime(i64::MIN) }
    }
}

impl<T: Clone + PartialEq> Pacer<T> {
    pub fn latest(&self) -> Option<&T> {
        self.latest.as_ref()
    }

    /// Says whether the value is new.
    pub fn set(&mut self, value: T) -> bool {
        let new = self.latest.as_ref() != Some(&value);
        self.changed |= new;
        self.latest = Some(value);
        new
    }

    /// Takes a value that the other end has already in place of the latest, if there is one.
    pub fn adopt(&mut self, value: T) {
        if let Some(latest) = &mut self.latest {
            (*latest, self.changed, self.unsettled) = (value, false, false);
        }
    }

    /// Makes the latest value due at once.
    pub fn repeat(&mut self) {
        (self.changed, self.sent) = (self.latest.is_some(), HostTime(i64::MIN));
    }

    pub fn is_busy(&self) -> bool {
        self.changed || self.unsettled
    }

    /// The value to send now, if one is due, and whether it has come to rest and must go reliably.
    pub fn take(&mut self, now: HostTime) -> Option<(T, bool)> {
        let wait = if self.changed { INTERVAL } else { 2.0 * INTERVAL };
        if !self.is_busy() || now.seconds_since(self.sent) < wait {
            return None;
        }
        (self.unsettled, self.sent) = (std::mem::take(&mut self.changed), now);
        Some((self.latest.clone()?, !self.unsettled))
    }
}
