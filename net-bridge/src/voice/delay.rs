//! How long after its place in the talker's time a frame is best played.

use std::collections::VecDeque;

use super::FRAME_SECONDS;

/// Ten seconds of speech.
const WINDOW: usize = 500;
/// The share of frames that are to be there in time, themselves or as the copy in the next.
const IN_TIME: f64 = 0.98;
/// Until this many frames have come, up to these seconds are added for the jitter that has yet to show.
const CAUTION: (usize, f64) = (50, 0.03);
/// The most seconds by which a frame waits longer than the usual one takes.
const LONGEST_WAIT: f64 = 0.3;

/// A frame's *transit* is its arrival less its place in the talker's time. The two clocks have no common start, so
/// only differences mean anything; and drift moves them all, which the window follows.
#[derive(Debug, Default)]
pub(super) struct Delay {
    transits: VecDeque<f64>,
    sorted: Vec<f64>,
    usual: f64,
    target: f64,
}

impl Delay {
    /// The transit at which to play.
    pub fn target(&self) -> f64 {
        self.target
    }

    pub fn usual(&self) -> f64 {
        self.usual
    }

    /// Keeps what is known of the jitter, around a new usual transit.
    pub fn move_to(&mut self, transit: f64) {
        let shift = transit - self.usual;
        self.transits.iter_mut().for_each(|earlier| *earlier += shift);
    }

    /// With `stands_in`, the frame before it has not come, and this one's copy of it is the first chance to play it.
    pub fn add(&mut self, transit: f64, stands_in: bool) {
        self.transits.extend([transit].into_iter().chain(stands_in.then_some(transit + FRAME_SECONDS)));
        self.transits.drain(..self.transits.len().saturating_sub(WINDOW));
        self.sorted.clear();
        self.sorted.extend(&self.transits);
        let count = self.sorted.len();
        let mut at = |share: f64| {
            *self.sorted.select_nth_unstable_by((count as f64 * share) as usize, f64::total_cmp).1
        };
        let caution = CAUTION.1 * CAUTION.0.saturating_sub(count) as f64 / CAUTION.0 as f64;
        self.usual = at(0.5);
        self.target = (at(IN_TIME) + caution).min(self.usual + LONGEST_WAIT);
    }
}
