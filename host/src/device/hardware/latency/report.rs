//! The figures of one measurement.

use std::time::Instant;

use serde::Serialize;

use super::capture::Arrival;
use super::milliseconds;
use super::tap::Onset;

/// One probe that was heard.
pub(super) struct RoundTrip {
    pub posted: Instant,
    pub onset: Onset,
    pub arrival: Arrival,
}

/// A summary of times, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// Half are no longer.
    pub median: f64,
    /// The 99th percentile, by nearest rank.
    pub p99: f64,
    /// The longest.
    pub worst: f64,
}

impl Spread {
    /// Nothing for no values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let worst = *sorted.last()?;
        let rank = |percent: usize| sorted[(sorted.len() * percent).div_ceil(100) - 1];
        Some(Self { median: rank(50), p99: rank(99), worst })
    }
}

/// What [`measure`](super::measure) found.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The device that listened.
    pub input: String,
    /// Probes that came back.
    pub heard: usize,
    /// Probes that did not.
    pub unheard: usize,
    /// From the post to the callback that carries its first frame.
    pub post_to_callback_ms: Spread,
    /// From the post to that frame reaching the input's buffer.
    pub post_to_capture_ms: Spread,
    /// How far callbacks are from evenly spaced.
    pub callback_jitter_ms: Option<Spread>,
    /// During the measurement.
    pub xruns: Option<u64>,
    /// From a callback to the speaker, as the output reports it: the median.
    pub reported_ms: Option<f64>,
    /// What the way from the callback to the capture took beyond that: the median.
    pub gap_ms: Option<f64>,
    /// The gap, less the latency that the input reports for itself.
    pub offset_ms: Option<f64>,
    /// Each probe's time from post to capture.
    pub trips_ms: Vec<f64>,
}

impl Report {
    pub(super) fn of(
        trips: &[RoundTrip],
        unheard: usize,
        jitter_ms: Vec<f64>,
        xruns: Option<u64>,
        input: &str,
    ) -> Option<Self> {
        let median = |figure: &dyn Fn(&RoundTrip) -> Option<f64>| {
            Some(Spread::of(trips.iter().filter_map(figure))?.median)
        };
        let unreported = |trip: &RoundTrip| {
            Some(milliseconds(trip.onset.called, trip.arrival.called) - trip.onset.reported_ms?)
        };
        let to_callback = |trip: &RoundTrip| milliseconds(trip.posted, trip.onset.called).max(0.0);
        // A connection in software hands over a whole buffer at once, sooner than it could be played.
        let to_capture = |trip: &RoundTrip| {
            (milliseconds(trip.posted, trip.arrival.called) - trip.arrival.queued_ms).max(to_callback(trip))
        };
        Some(Self {
            input: input.to_owned(),
            heard: trips.len(),
            unheard,
            post_to_callback_ms: Spread::of(trips.iter().map(to_callback))?,
            post_to_capture_ms: Spread::of(trips.iter().map(to_capture))?,
            callback_jitter_ms: Spread::of(jitter_ms),
            xruns,
            reported_ms: median(&|trip| trip.onset.reported_ms),
            gap_ms: median(&|trip| Some(unreported(trip)? - trip.arrival.queued_ms)),
            // An input cannot have captured a frame later than the frames behind it allow, whatever it says.
            offset_ms: median(&|trip| {
                Some(unreported(trip)? - trip.arrival.reported_ms.max(trip.arrival.queued_ms))
            }),
            trips_ms: trips.iter().map(to_capture).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        assert_eq!(
            Spread::of((1..=200).rev().map(f64::from)),
            Some(Spread { median: 100.0, p99: 198.0, worst: 200.0 })
        );
        assert_eq!(Spread::of([]), None);
    }

    #[test]
    fn the_offset_is_what_neither_device_reports() {
        let posted = Instant::now();
        let after = |ms| posted + Duration::from_millis(ms);
        let onset = Onset { called: after(125), reported_ms: Some(100.0) };
        let arrival = Arrival { called: after(500), queued_ms: 25.0, reported_ms: 75.0 };
        let report = Report::of(&[RoundTrip { posted, onset, arrival }], 0, Vec::new(), None, "").unwrap();
        assert_eq!((report.post_to_callback_ms.median, report.post_to_capture_ms.median), (125.0, 475.0));
        assert_eq!((report.gap_ms, report.offset_ms), (Some(250.0), Some(200.0)));

        let at_once = Arrival { called: after(126), ..arrival };
        let report =
            Report::of(&[RoundTrip { posted, onset, arrival: at_once }], 0, Vec::new(), None, "").unwrap();
        assert_eq!(report.trips_ms, [125.0]);
    }
}
