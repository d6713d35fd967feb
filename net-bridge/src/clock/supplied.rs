//! A steady line through the readings of a game's own network clock.

use std::collections::VecDeque;

use super::line::{Estimate, LinearOffset, Scatter};

const WINDOW_SECONDS: f64 = 20.0;
const MOST_READINGS: usize = 2048;
/// A reading this far off the line, beyond the usual scatter, is a stall or a step.
const STEP: f64 = 0.01;
/// As many in a row are a step.
const READINGS_OF_A_STEP: usize = 3;

#[derive(Debug, Default)]
pub(super) struct Supplied {
    readings: VecDeque<(f64, f64)>,
    strays: Vec<(f64, f64)>,
    deviation: f64,
    pub line: LinearOffset,
    pub error: f64,
}

impl Supplied {
    /// True if the line has moved at a stroke.
    pub fn add(&mut self, time: f64, offset: f64) -> bool {
        let mut stepped = self.readings.is_empty();
        // Until its scatter is known, a clock that ticks once a game frame must not look as if it stepped.
        let scatter = if self.readings.len() < 16 { 0.05 } else { 4.0 * self.deviation };
        if stepped || (offset - self.line.at(time)).abs() < STEP + scatter {
            self.strays.clear();
            self.readings.push_back((time, offset));
        } else {
            self.strays.push((time, offset));
            if self.strays.len() < READINGS_OF_A_STEP {
                return false;
            }
            self.readings = self.strays.drain(..).collect();
            stepped = true;
        }
        while self.readings.len() > MOST_READINGS || self.readings[0].0 < time - WINDOW_SECONDS {
            self.readings.pop_front();
        }
        let scatter = Scatter::of(self.readings.iter().copied());
        let noise = scatter.noise(1e-3 * 1e-3);
        self.line = scatter.line(scatter.slope(Estimate::SKEW, noise).mean);
        self.deviation = noise.sqrt();
        self.error = (noise / scatter.count).sqrt();
        stepped
    }

    pub fn restart(&mut self) {
        self.readings.clear();
        self.strays.clear();
    }
}
