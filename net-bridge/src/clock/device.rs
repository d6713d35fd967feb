//! When each frame leaves the speaker, from the stamps of the device's callbacks.
//!
//! A callback can run late but never early, so the earliest stamp of each quarter second stands for it, and a line is
//! fitted through those.

use std::collections::VecDeque;

use cuewire_dsp::{Frame, HostTime, SampleRate};

use super::line::{Estimate, LinearOffset, Scatter};

const BUCKET_SECONDS: f64 = 0.25;
const MOST_BUCKETS: usize = 120;
/// Stamps in one bucket, for a host whose callbacks are tiny or empty.
const MOST_OPEN: usize = 512;
/// Stamps in a row that make a step, such as an xrun; also buckets in a row that make a small one.
const IN_A_ROW: usize = 3;
/// The smallest step that stamps alone can show, in seconds.
const LEAST_STEP: f64 = 1e-3;
/// Stamps before their usual lateness is known.
const LEARNING: u32 = 16;
/// After this many seconds of frames with no stamp, the line no longer holds.
const LONGEST_GAP: f64 = 2.0;

/// A frame's nominal time, and how much later than that it leaves the speaker; both in seconds from the origin.
type Point = (f64, f64);

#[derive(Debug)]
pub(super) struct DeviceClock {
    pub rate: SampleRate,
    origin: Option<(Frame, HostTime)>,
    /// The latest stamp's frame, and when its callback ran.
    pub latest: Option<(Frame, HostTime)>,
    line: LinearOffset,
    /// What was known of the rate at the last step, and what is known now.
    prior: Estimate,
    skew: Estimate,
    buckets: VecDeque<Point>,
    bucket_noise: f64,
    stray_buckets: Vec<Point>,
    /// The stamps since the last bucket closed.
    open: Vec<Point>,
    strays: Vec<Point>,
    /// The mean distance of stamps from the line.
    lateness: f64,
    stamps: u32,
}

impl DeviceClock {
    pub fn new(rate: SampleRate) -> Self {
        Self {
            rate,
            origin: None,
            latest: None,
            line: LinearOffset::default(),
            prior: Estimate::SKEW,
            skew: Estimate::SKEW,
            buckets: VecDeque::new(),
            bucket_noise: 0.0,
            stray_buckets: Vec::new(),
            open: Vec::new(),
            strays: Vec::new(),
            lateness: 0.0,
            stamps: 0,
        }
    }

    /// True if the device has slipped against the host's clock.
    pub fn stamp(&mut self, frame: Frame, called: HostTime, latency: f64) -> bool {
        let continues =
            self.latest.is_some_and(|(last, _)| frame >= last && self.seconds(frame - last) < LONGEST_GAP);
        if !continues {
            *self = Self { prior: self.skew, skew: self.skew, ..Self::new(self.rate) };
        }
        let (first_frame, first_call) = *self.origin.get_or_insert((frame, called));
        self.latest = Some((frame, called));
        self.stamps = self.stamps.saturating_add(1);
        let time = self.seconds(frame - first_frame);
        let point = (time, called.seconds_since(first_call) + latency - time);
        if !continues {
            self.restart(&[point]);
            return false;
        }

        let distance = self.residual(point).abs();
        let threshold = LEAST_STEP.max(6.0 * self.lateness);
        // Clipped, so that an xrun does not teach it to expect them.
        let learning = self.stamps <= LEARNING;
        let counted = distance.min(if learning { 0.02 } else { threshold });
        self.lateness += (counted - self.lateness) / f64::from(self.stamps.min(256));
        if distance < threshold || learning && distance < 0.02 {
            self.strays.clear();
            self.collect(point);
            return false;
        }
        // Callbacks that catch up after a stall are each less late than the last. After an xrun they stay as late.
        self.strays
            .retain(|stray| (stray.1 - point.1).abs() < threshold.max(distance / 8.0).min(2.0 * threshold));
        self.strays.push(point);
        if self.strays.len() < IN_A_ROW {
            return false;
        }
        let strays = std::mem::take(&mut self.strays);
        self.restart(&strays);
        true
    }

    /// When `frame` leaves the speaker, and the host seconds in a nominal second of frames, minus 1.
    pub fn speaker_time(&self, frame: Frame) -> Option<(HostTime, f64)> {
        let (first_frame, first_call) = self.origin.filter(|_| self.stamps as usize >= IN_A_ROW)?;
        let time = self.seconds(frame - first_frame);
        Some((first_call.plus_seconds(time + self.line.at(time)), self.line.slope))
    }

    fn seconds(&self, frames: u64) -> f64 {
        frames as f64 / self.rate.hz()
    }

    fn residual(&self, point: Point) -> f64 {
        point.1 - self.line.at(point.0)
    }

    fn restart(&mut self, points: &[Point]) {
        self.forget_buckets();
        self.open.clear();
        for &point in points {
            self.collect(point);
        }
    }

    fn forget_buckets(&mut self) {
        // The rate outlasts a step, though less surely: the device may be another one.
        self.prior = Estimate { variance: self.skew.variance + 5e-6 * 5e-6, ..self.skew };
        self.buckets.clear();
        self.stray_buckets.clear();
    }

    fn collect(&mut self, point: Point) {
        self.open.push(point);
        let closes = point.0 - self.open[0].0 >= BUCKET_SECONDS || self.open.len() == MOST_OPEN;
        if !closes && !self.buckets.is_empty() {
            return;
        }
        let line = self.line;
        let by_lateness = |a: &Point, b: &Point| (a.1 - line.at(a.0)).total_cmp(&(b.1 - line.at(b.0)));
        let earliest = self.open.iter().copied().min_by(by_lateness).unwrap_or(point);
        if self.buckets.is_empty() {
            self.line = LinearOffset { time: earliest.0, offset: earliest.1, slope: self.skew.mean };
        }
        if closes {
            let second = *self.open.select_nth_unstable_by(1, by_lateness).1;
            self.open.clear();
            self.close(earliest, self.residual(second) - self.residual(earliest));
        }
    }

    /// `gap` is how much later the next stamp was, which hints at how late the earliest is.
    fn close(&mut self, earliest: Point, gap: f64) {
        if self.buckets.len() >= 8 && self.residual(earliest).abs() > 20e-6 + 6.0 * self.bucket_noise.sqrt() {
            self.stray_buckets.push(earliest);
            if self.stray_buckets.len() < IN_A_ROW {
                return;
            }
            let strays = std::mem::take(&mut self.stray_buckets);
            self.forget_buckets();
            // Either the offset or the rate has changed, and three points cannot say which.
            self.prior.variance = Estimate::SKEW.variance;
            self.buckets.extend(strays);
        } else {
            self.stray_buckets.clear();
            self.buckets.push_back(earliest);
        }
        if self.buckets.len() > MOST_BUCKETS {
            self.buckets.pop_front();
            self.prior = Estimate::SKEW;
        }
        let scatter = Scatter::of(self.buckets.iter().copied());
        self.bucket_noise = scatter.noise(4.0 * gap * gap + 2e-6 * 2e-6);
        self.skew = scatter.slope(self.prior, self.bucket_noise);
        self.line = scatter.line(self.skew.mean);
    }
}
