//! This machine's posts that the server has yet to accept or reject.

use std::collections::BTreeMap;

use cuewire_dsp::HostTime;

/// Of a longer gap between two steps, only this many seconds count against the server, since this machine was not
/// listening.
const LONGEST_STEP: f64 = 0.1;

#[derive(Default)]
pub(super) struct Unanswered {
    /// By their numbers.
    seconds_left: BTreeMap<u16, f64>,
    counted: Option<HostTime>,
}

impl Unanswered {
    pub fn insert(&mut self, number: u16, seconds: f64) {
        self.seconds_left.insert(number, seconds);
    }

    pub fn remove(&mut self, number: u16) {
        self.seconds_left.remove(&number);
    }

    pub fn has(&self, number: u16) -> bool {
        self.seconds_left.contains_key(&number)
    }

    pub fn numbers(&self) -> impl Iterator<Item = u16> {
        self.seconds_left.keys().copied()
    }

    pub fn take_overdue(&mut self, now: HostTime) -> Vec<u16> {
        let waited = self.counted.replace(now).map_or(0.0, |last| now.seconds_since(last));
        self.seconds_left.values_mut().for_each(|left| *left -= waited.clamp(0.0, LONGEST_STEP));
        self.seconds_left.extract_if(.., |_, left| *left <= 0.0).map(|(number, _)| number).collect()
    }
}
