//! Straight lines between two clocks, and fitting them.

/// The offset between two clocks, in seconds, as a function of time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct LinearOffset {
    pub time: f64,
    /// The offset at `time`.
    pub offset: f64,
    pub slope: f64,
}

impl LinearOffset {
    pub fn at(&self, time: f64) -> f64 {
        self.offset + self.slope * (time - self.time)
    }
}

/// A quantity and its uncertainty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Estimate {
    pub mean: f64,
    pub variance: f64,
}

impl Estimate {
    /// The skew between two crystals, before any measurement.
    pub const SKEW: Self = Self { mean: 0.0, variance: 100e-6 * 100e-6 };

    /// Both together, each weighted by the inverse of its variance.
    pub fn and(self, other: Self) -> Self {
        let share = self.variance / (self.variance + other.variance);
        Self { mean: self.mean + share * (other.mean - self.mean), variance: share * other.variance }
    }
}

/// The sums behind a least-squares line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scatter {
    pub count: f64,
    pub mean_time: f64,
    pub mean_offset: f64,
    time_squares: f64,
    products: f64,
    offset_squares: f64,
}

impl Scatter {
    /// From at least one pair of time and offset.
    pub fn of(points: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let (count, times, offsets) = points
            .clone()
            .fold((0.0, 0.0, 0.0), |sums, point| (sums.0 + 1.0, sums.1 + point.0, sums.2 + point.1));
        let (mean_time, mean_offset) = (times / count, offsets / count);
        let mut scatter =
            Self { count, mean_time, mean_offset, time_squares: 0.0, products: 0.0, offset_squares: 0.0 };
        for (time, offset) in points.map(|point| (point.0 - mean_time, point.1 - mean_offset)) {
            scatter.time_squares += time * time;
            scatter.products += time * offset;
            scatter.offset_squares += offset * offset;
        }
        scatter
    }

    /// The variance of the points about their own best line. Few points can agree by luck, so `assumed` counts as
    /// one more.
    pub fn noise(&self, assumed: f64) -> f64 {
        let explained =
            if self.time_squares > 0.0 { self.products * self.products / self.time_squares } else { 0.0 };
        ((self.offset_squares - explained).max(0.0) + assumed) / (self.count - 1.0).max(1.0)
    }

    /// `prior`, updated by points with this variance.
    pub fn slope(&self, prior: Estimate, noise: f64) -> Estimate {
        if self.time_squares <= 0.0 {
            return prior;
        }
        prior.and(Estimate { mean: self.products / self.time_squares, variance: noise / self.time_squares })
    }

    pub fn line(&self, slope: f64) -> LinearOffset {
        LinearOffset { time: self.mean_time, offset: self.mean_offset, slope }
    }
}

/// The value that this share of `values` lies under. It reorders them, and there must be at least one.
pub(super) fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = ((values.len() as f64 * share) as usize).min(values.len() - 1);
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
