//! Rate limits.

use cuewire_dsp::SessionTime;

/// A token bucket that counts its debt, so that a new one is full.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bucket {
    debt: f64,
    at: SessionTime,
}

impl Bucket {
    /// What is still owed at `now`, when `rate` is forgiven each second.
    pub fn debt(&mut self, now: SessionTime, rate: f64) -> f64 {
        self.debt = (self.debt - now.seconds_since(self.at).max(0.0) * rate).max(0.0);
        self.at = now;
        self.debt
    }

    pub fn charge(&mut self, cost: f64) {
        self.debt += cost;
    }

    /// Takes `cost`, unless the debt would then be over `burst`.
    pub fn take(&mut self, cost: f64, now: SessionTime, rate: f64, burst: f64) -> bool {
        let allowed = self.debt(now, rate) + cost <= burst;
        if allowed {
            self.charge(cost);
        }
        allowed
    }
}
