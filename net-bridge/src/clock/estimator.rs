//! Keeps the pings of one connection, and notices when the route or a clock has changed under them.

use std::collections::VecDeque;

use super::fit::{Fit, Sample, Segment, fit};
use super::line::quantile;

/// Samples before a segment's floors and median are trusted.
const TRUSTED: usize = 32;
/// An estimate is good enough to play by once it has one of these counts of samples, and no more than that error.
const SETTLED: [(usize, f64); 2] = [(56, 250e-6), (112, f64::INFINITY)];
/// This many round trips in a row on one side of the median are a new route.
const RUN: usize = 24;
/// So are this many packets under a floor, within [`TRUSTED`] samples.
const UNDER_FLOOR: usize = 4;
const MOST_SEGMENTS: usize = 8;
/// Enough that a hitch which straddles two leaves most untouched.
const STRETCHES: usize = 5;

/// What a sample showed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Finding {
    Nothing,
    /// The route or a clock may have changed: more pings will tell.
    Doubt,
    /// The estimate has moved at a stroke.
    Step,
}

#[derive(Debug, Default)]
pub(super) struct Estimator {
    segments: Vec<Segment>,
    /// Samples under a floor, kept out of the fit until it is known whether they were luck. Each has its number.
    suspects: VecDeque<(u64, Sample)>,
    count: u64,
    /// Round trips in a row above the median, or below it if negative.
    run: isize,
    /// Samples since the offset was last unknown, until it has settled.
    settling: Option<usize>,
    pub fit: Option<Fit>,
    pub median_round_trip: f64,
    pub slow_round_trip: f64,
}

impl Estimator {
    pub fn is_settled(&self) -> bool {
        self.fit.is_some() && self.settling.is_none()
    }

    /// Forgets the offset, but not the skew.
    pub fn restart(&mut self) {
        self.segments.iter_mut().for_each(|segment| segment.stale = true);
        self.suspects.clear();
        self.fit = None;
    }

    pub fn add(&mut self, sample: Sample) -> Finding {
        self.count += 1;
        let Some(fit) = self.fit else {
            self.begin_segment([sample].into());
            self.settling = Some(0);
            return self.refit();
        };
        while let Some((_, lucky)) =
            self.suspects.pop_front_if(|(number, _)| *number + (TRUSTED as u64) < self.count)
        {
            if is_possible(&lucky, &fit) {
                self.insert(lucky);
            }
        }
        let trusted = self.newest().len() >= TRUSTED;
        if !is_possible(&sample, &fit) || trusted && is_under_floor(&sample, &fit) {
            return self.suspect(sample);
        }
        self.insert(sample);
        if trusted && self.extend_run(&sample) {
            // The run may begin with a few samples of the old route, which would spoil the new floors.
            let samples = self.newest();
            let mut run = samples.split_off(samples.len().saturating_sub(RUN).max(1));
            run.drain(..run.len() / 2);
            self.begin_segment(run);
            return self.refit().or_doubt();
        }
        // One more sample among hundreds changes little.
        let due = self.newest().len() < 256 || self.count.is_multiple_of(4);
        if due { self.refit() } else { Finding::Nothing }
    }

    fn suspect(&mut self, sample: Sample) -> Finding {
        self.suspects.push_back((self.count, sample));
        if self.suspects.len() < UNDER_FLOOR {
            return Finding::Doubt;
        }
        let mut suspects: Vec<_> = self.suspects.drain(..).map(|(_, sample)| sample).collect();
        suspects.sort_by(|a, b| a.time.total_cmp(&b.time));
        // What came among the suspects may belong to either route.
        let samples = self.newest();
        samples.truncate(samples.partition_point(|earlier| earlier.time < suspects[0].time).max(1));
        self.begin_segment(suspects.into());
        self.refit().or_doubt()
    }

    fn extend_run(&mut self, sample: &Sample) -> bool {
        let above = sample.round_trip() - self.median_round_trip;
        self.run = match above {
            20e-6.. => self.run.max(0) + 1,
            ..-20e-6 => self.run.min(0) - 1,
            _ => 0,
        };
        self.run.unsigned_abs() >= RUN
    }

    fn newest(&mut self) -> &mut VecDeque<Sample> {
        let last = self.segments.len() - 1;
        &mut self.segments[last].samples
    }

    fn insert(&mut self, sample: Sample) {
        let samples = self.newest();
        samples.insert(samples.partition_point(|earlier| earlier.time <= sample.time), sample);
    }

    fn begin_segment(&mut self, samples: VecDeque<Sample>) {
        if self.segments.len() == MOST_SEGMENTS {
            self.segments.remove(0);
        }
        self.segments.push(Segment { samples, stale: false });
        self.suspects.clear();
        self.run = 0;
    }

    fn refit(&mut self) -> Finding {
        let samples = self.newest();
        let now = samples[samples.len() - 1].time;
        let mut round_trips: Vec<_> = samples.iter().rev().take(256).map(Sample::round_trip).collect();
        self.slow_round_trip = slow_round_trip(&round_trips);
        self.median_round_trip = quantile(&mut round_trips, 0.5);

        // A long memory averages out jitter, and a short one follows a crystal as it warms.
        let jitter = self.median_round_trip - quantile(&mut round_trips, 0.0);
        let oldest = now - (30.0 + jitter * 20e3).min(240.0);
        for segment in &mut self.segments {
            segment.samples.drain(..segment.samples.partition_point(|sample| sample.time < oldest));
        }
        self.segments.retain(|segment| !segment.samples.is_empty());

        let fit = fit(&self.segments, now);
        self.fit = Some(fit);
        if fit.stepped {
            let last = self.segments.len() - 1;
            self.segments[..last].iter_mut().for_each(|segment| segment.stale = true);
            self.settling = Some(0);
            return Finding::Step;
        }
        let Some(samples) = self.settling.map(|samples| samples + 1) else { return Finding::Nothing };
        let settled = SETTLED.iter().any(|&(fewest, error)| samples >= fewest && fit.error <= error);
        self.settling = (!settled).then_some(samples);
        if settled { Finding::Step } else { Finding::Nothing }
    }
}

impl Finding {
    fn or_doubt(self) -> Self {
        if self == Self::Nothing { Self::Doubt } else { self }
    }
}

/// What all but a few in a hundred round trips beat. A hitch delays a run of pings, and a bad link some in every
/// stretch, so this is the middle one of the stretches' slowest.
fn slow_round_trip(round_trips: &[f64]) -> f64 {
    let length = round_trips.len().div_ceil(STRETCHES).max(1);
    let slowest = |stretch: &[f64]| stretch.iter().copied().fold(0.0, f64::max);
    quantile(&mut round_trips.chunks(length).map(slowest).collect::<Vec<_>>(), 0.5)
}

/// False if, by the fit, the packet arrived before it was sent.
fn is_possible(sample: &Sample, fit: &Fit) -> bool {
    let leeway =
        1e-3 + (6.0 * fit.error).min(sample.round_trip()) + 200e-6 * (sample.time - fit.line.time).abs();
    (sample.offset() - fit.line.at(sample.time)).abs() <= sample.round_trip() / 2.0 + leeway
}

fn is_under_floor(sample: &Sample, fit: &Fit) -> bool {
    let drift = fit.line.slope * (sample.time - fit.line.time);
    sample.up - drift < fit.up_floor - fit.margin || sample.down + drift < fit.down_floor - fit.margin
}
