//! Flags that take seconds.

use std::ops::RangeInclusive;
use std::time::Duration;

use clap::builder::TypedValueParser;

/// Takes a number in that range.
pub fn within(range: RangeInclusive<f64>) -> impl TypedValueParser<Value = f64> {
    move |text: &str| {
        let seconds = text.parse().ok().filter(|seconds| range.contains(seconds));
        seconds.ok_or_else(|| match (range.start(), *range.end()) {
            (least, f64::MAX) => format!("it must be {least} or more seconds"),
            (least, most) => format!("it must be from {least} to {most} seconds"),
        })
    }
}

/// The same, as a duration.
pub fn duration(range: RangeInclusive<f64>) -> impl TypedValueParser<Value = Duration> {
    within(range).map(Duration::from_secs_f64)
}
