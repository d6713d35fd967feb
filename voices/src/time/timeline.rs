//! Session time as this engine plays it: one servoed line, which keeps cues, beats and locked loops together.

use cuewire_dsp::{CELL, Frame, SampleRate, SessionTime};
use cuewire_model::command::ClockFix;
use serde::{Deserialize, Serialize};

/// The largest rate trim: under one cent.
const MAX_TRIM: f64 = 500e-6;
/// An error is steered out over this many seconds.
const STEERING_SECONDS: f64 = 0.5;
/// An error of more seconds than this is jumped over.
const JUMP_SECONDS: f64 = 3e-3;

/// A straight line from frames to the session time at which they leave the speaker.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// A frame on the line.
    pub frame: Frame,
    /// Its time.
    pub time: SessionTime,
    /// Session nanoseconds per frame.
    pub nanoseconds_per_frame: f64,
}

impl Timeline {
    /// When a frame is heard.
    pub fn time_at(&self, frame: Frame) -> SessionTime {
        let nanoseconds = frames_between(self.frame, frame) * self.nanoseconds_per_frame;
        SessionTime(self.time.0.saturating_add(libm::round(nanoseconds) as i64))
    }

    /// The whole frames from `frame` until `time` is heard; negative if it has passed.
    pub fn frames_until(&self, time: SessionTime, frame: Frame) -> i64 {
        libm::round(time.0.saturating_sub(self.time_at(frame).0) as f64 / self.nanoseconds_per_frame) as i64
    }
}

fn frames_between(from: Frame, to: Frame) -> f64 {
    to.0.wrapping_sub(from.0) as i64 as f64
}

/// Steers a timeline towards the newest fix.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Servo {
    pub line: Timeline,
    /// Session seconds per second of frames.
    pub trim: f64,
    /// The part of a nanosecond that `line.time` leaves out, which would add up over hours.
    remainder: f64,
    target: Option<Timeline>,
    skew: f64,
}

impl Servo {
    pub fn new(start: Frame, rate: SampleRate) -> Self {
        let line = Timeline { frame: start, time: SessionTime(0), nanoseconds_per_frame: 1e9 / rate.hz() };
        Self { line, trim: 1.0, remainder: 0.0, target: None, skew: 0.0 }
    }

    pub fn is_steering(&self) -> bool {
        self.target.is_some()
    }

    /// Takes a fix. If the line jumps, returns by how many nanoseconds.
    pub fn take(&mut self, fix: &ClockFix, now: Frame, rate: SampleRate) -> Option<i64> {
        self.skew = fix.skew.clamp(-0.01, 0.01);
        let nanoseconds_per_frame = 1e9 / rate.hz() * (1.0 + self.skew);
        let target = Timeline { frame: fix.frame, time: fix.time, nanoseconds_per_frame };
        let error = target.time_at(now).0.saturating_sub(self.line.time_at(now).0);
        let first = self.target.replace(target).is_none();
        (first || fix.jump || (error as f64).abs() > JUMP_SECONDS * 1e9).then(|| {
            self.line = Timeline { frame: now, time: target.time_at(now), ..self.line };
            self.remainder = 0.0;
            error
        })
    }

    /// Sets the trim for the cell that starts at `cell`.
    pub fn steer(&mut self, cell: Frame, rate: SampleRate) {
        let Some(target) = self.target else { return };
        let passed = frames_between(self.line.frame, cell) * self.line.nanoseconds_per_frame + self.remainder;
        let time = SessionTime(self.line.time.0.saturating_add(passed as i64));
        self.remainder = passed - libm::trunc(passed);
        let error = target.time_at(cell).seconds_since(time);
        let seconds = STEERING_SECONDS.max(4.0 * CELL as f64 / rate.hz());
        self.trim = 1.0 + (self.skew + error / seconds).clamp(-MAX_TRIM, MAX_TRIM);
        self.line = Timeline { frame: cell, time, nanoseconds_per_frame: 1e9 / rate.hz() * self.trim };
    }
}
