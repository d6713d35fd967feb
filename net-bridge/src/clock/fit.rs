//! The server's offset and skew, from the delays of pings.
//!
//! A packet can be late but never early, so the quickest ones each way trace two floors, and the offset lies midway
//! between them. Where delays have no sharp floor, least squares does better; the two are blended by their variances.

use std::collections::VecDeque;

use super::line::{Estimate, LinearOffset, Scatter, quantile};

/// No stamp is trusted beyond this many seconds.
const RESOLUTION: f64 = 1e-7;
/// How many of the quickest packets show how sharp a floor is.
const QUICKEST: usize = 8;
const FEWEST_FOR_LEAST_SQUARES: usize = 32;
/// Skews beyond this are not crystals' doing.
const MOST_SKEW: f64 = 2000e-6;
const GRID_STEPS: usize = 24;

/// One ping. Each delay is a difference of two machines' clocks: the offset adds to one and takes from the other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    /// Midway between sending and receiving.
    pub time: f64,
    pub up: f64,
    pub down: f64,
}

impl Sample {
    pub fn round_trip(&self) -> f64 {
        self.up + self.down
    }

    pub fn offset(&self) -> f64 {
        (self.up - self.down) / 2.0
    }
}

/// Pings over one route, in order of time.
#[derive(Debug, Default)]
pub(super) struct Segment {
    pub samples: VecDeque<Sample>,
    /// A clock has stepped since, so it tells only of the skew.
    pub stale: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fit {
    pub line: LinearOffset,
    /// The standard deviation of the offset.
    pub error: f64,
    /// The newest segment's floors, at the line's time.
    pub up_floor: f64,
    pub down_floor: f64,
    /// How far under a floor a packet may come by luck.
    pub margin: f64,
    /// The newest segment's offset differs from the one before by more than a change of route explains.
    pub stepped: bool,
}

/// Fits the segments, oldest first. None is empty, and the last is not stale.
pub(super) fn fit(segments: &[Segment], now: f64) -> Fit {
    let floors: Vec<_> = segments.iter().map(|segment| Floors::new(segment, now)).collect();
    let floor_skew = skew_from_floors(&floors);
    let means: Vec<_> = floors.iter().map(|floors| floors.clipped(floor_skew.mean)).collect();
    let skew = means.iter().flatten().fold(floor_skew, |skew, (scatter, noise)| scatter.slope(skew, *noise));

    // Each segment's offset is found at its middle, where the skew's error does not count, and carried to now.
    let offsets = floors.iter().zip(&means).map(|(floors, mean)| {
        let (up, down) = floors.at(floor_skew.mean);
        let midway = (up - down) / 2.0 + floor_skew.mean * floors.middle;
        let variance = floors.gap * floors.gap / 2.0;
        let mut offset = Estimate { mean: midway, variance };
        if let Some((scatter, noise)) = mean {
            offset = offset.and(Estimate { mean: scatter.mean_offset, variance: noise / scatter.count });
        }
        let mean = offset.mean - skew.mean * floors.middle;
        (
            Estimate { mean, variance: offset.variance + skew.variance * floors.middle * floors.middle },
            up + down,
        )
    });
    let mut usable =
        offsets.zip(segments).filter(|(_, segment)| !segment.stale).map(|(offset, _)| offset).rev();
    let (mut offset, round_trip) = usable.next().unwrap_or((Estimate { mean: 0.0, variance: 1.0 }, 0.0));
    let mut stepped = false;
    for (index, (earlier, earlier_round_trip)) in usable.enumerate() {
        let explained =
            (round_trip - earlier_round_trip).abs() / 2.0 + 8.0 * (offset.variance + earlier.variance).sqrt();
        if index == 0 && (offset.mean - earlier.mean).abs() > explained + 1e-3 {
            stepped = true;
            break;
        }
        offset = offset.and(earlier);
    }

    let newest = &floors[floors.len() - 1];
    let (up_floor, down_floor) = newest.at(skew.mean);
    Fit {
        line: LinearOffset { time: now, offset: offset.mean, slope: skew.mean },
        error: offset.variance.sqrt(),
        up_floor,
        down_floor,
        margin: 10.0 * newest.gap + 4.0 * skew.variance.sqrt() * -newest.middle + 50e-6,
        stepped,
    }
}

/// One segment's lower hulls. Times are relative to now.
struct Floors<'a> {
    segment: &'a Segment,
    now: f64,
    up: Vec<(f64, f64)>,
    down: Vec<(f64, f64)>,
    /// The mean of the samples' times.
    middle: f64,
    /// The mean step between the quickest delays, which is also how far the quickest lies above the true floor.
    gap: f64,
}

impl<'a> Floors<'a> {
    fn new(segment: &'a Segment, now: f64) -> Self {
        let samples = &segment.samples;
        let mut floors = Self {
            segment,
            now,
            up: lower_hull(samples.iter().map(|sample| (sample.time - now, sample.up))),
            down: lower_hull(samples.iter().map(|sample| (sample.time - now, sample.down))),
            middle: samples.iter().map(|sample| sample.time - now).sum::<f64>() / samples.len() as f64,
            gap: 0.0,
        };
        let rank = QUICKEST.min(samples.len() - 1);
        floors.gap = if rank < 3 {
            samples[0].round_trip().abs() / 2.0
        } else {
            let skew = peak(|skew| floors.round_trip(skew));
            let nth = |mut excess: Vec<f64>| *excess.select_nth_unstable_by(rank, f64::total_cmp).1;
            // The fit itself puts three samples on the floors, of the two that would be there anyway.
            floors.excess(skew).map(nth).iter().sum::<f64>() / (2 * rank - 1) as f64
        }
        .max(RESOLUTION);
        floors
    }

    /// The two floors now, if this is the skew.
    fn at(&self, skew: f64) -> (f64, f64) {
        let lowest = |hull: &[(f64, f64)], slope: f64| {
            hull.iter().map(|(time, delay)| delay - slope * time).fold(f64::INFINITY, f64::min)
        };
        (lowest(&self.up, skew), lowest(&self.down, -skew))
    }

    /// The true skew lets the floors lie highest.
    fn round_trip(&self, skew: f64) -> f64 {
        let (up, down) = self.at(skew);
        up + down
    }

    /// Each sample's delay above the floor, up and down.
    fn excess(&self, skew: f64) -> [Vec<f64>; 2] {
        let (up, down) = self.at(skew);
        let drift = |sample: &Sample| skew * (sample.time - self.now);
        let samples = self.segment.samples.iter();
        [
            samples.clone().map(|sample| sample.up - drift(sample) - up).collect(),
            samples.map(|sample| sample.down + drift(sample) - down).collect(),
        ]
    }

    /// The samples' offsets with their slowest delays clipped, and the variance of one.
    fn clipped(&self, skew: f64) -> Option<(Scatter, f64)> {
        if self.segment.samples.len() < FEWEST_FOR_LEAST_SQUARES {
            return None;
        }
        let [up, down] = self.excess(skew);
        let [most_up, most_down] = [&up, &down].map(|excess| quantile(&mut excess.clone(), 0.9));
        let points = self.segment.samples.iter().zip(up.iter().zip(&down)).map(|(sample, (up, down))| {
            let cut = (up - most_up).max(0.0) - (down - most_down).max(0.0);
            (sample.time - self.now, sample.offset() - cut / 2.0)
        });
        let scatter = Scatter::of(points);
        Some((scatter, scatter.noise(0.0).max(RESOLUTION * RESOLUTION)))
    }
}

/// The mean and variance of the skew, if delays above the floors are exponential.
fn skew_from_floors(floors: &[Floors]) -> Estimate {
    let log_likelihood = |skew: f64| {
        floors.iter().map(|floors| floors.round_trip(skew) / floors.gap).sum::<f64>()
            - skew * skew / (2.0 * Estimate::SKEW.variance)
    };
    let likeliest = peak(log_likelihood);
    let top = log_likelihood(likeliest);
    // The curve is concave, so it is summed out to where it has fallen by a factor of e^7 on each side.
    let [low, high] = [-1.0, 1.0].map(|side| {
        let mut reach = 1e-9;
        while reach < MOST_SKEW && log_likelihood(likeliest + side * reach) > top - 7.0 {
            reach *= 1.5;
        }
        side * reach
    });
    let (mut weights, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for (reach, step) in
        [low, high].into_iter().flat_map(|reach| (0..GRID_STEPS).map(move |step| (reach, step)))
    {
        let away = reach * (step as f64 + 0.5) / GRID_STEPS as f64;
        let weight = reach.abs() * libm::exp((log_likelihood(likeliest + away) - top).clamp(-50.0, 50.0));
        weights += weight;
        sum += weight * away;
        squares += weight * away * away;
    }
    let mean = sum / weights;
    Estimate { mean: likeliest + mean, variance: (squares / weights - mean * mean).max(1e-20) }
}

/// The skew at which a concave function is highest, by golden section.
fn peak(function: impl Fn(f64) -> f64) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let (mut near, mut far) = (-MOST_SKEW, MOST_SKEW);
    let mut best = near + GOLDEN * (far - near);
    let mut highest = function(best);
    for _ in 0..36 {
        let probe = far + GOLDEN * (near - far);
        let height = function(probe);
        if height > highest {
            (far, best, highest) = (best, probe, height);
        } else {
            (near, far) = (far, probe);
        }
    }
    best
}

/// The corners under points that come in order of time.
fn lower_hull(points: impl Iterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
    let mut hull: Vec<(f64, f64)> = Vec::with_capacity(32);
    for point in points {
        while let [.., first, second] = hull[..]
            && (second.0 - first.0) * (point.1 - first.1) <= (second.1 - first.1) * (point.0 - first.0)
        {
            hull.pop();
        }
        hull.push(point);
    }
    hull
}
