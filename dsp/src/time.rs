//! One type per clock, so that none is mistaken for another.

use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Frames between grid points. Pitch, position, parameters, ranking and effects advance once a cell.
pub const CELL: usize = 128;

/// An instant on an engine's DSP clock, counted in output frames.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Frame(pub u64);

impl Frame {
    /// Later than anything that happens.
    #[doc(hidden)]
    pub const NEVER: Self = Self(u64::MAX);
}

impl Add<u64> for Frame {
    type Output = Self;
    #[inline]
    fn add(self, frames: u64) -> Self {
        Self(self.0.saturating_add(frames))
    }
}

impl Sub for Frame {
    type Output = u64;
    /// The frames since `earlier`, or 0 if it is later.
    #[inline]
    fn sub(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

/// Frames a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SampleRate(pub u32);

impl SampleRate {
    /// The rate in hertz.
    #[inline]
    pub fn hz(self) -> f64 {
        f64::from(self.0)
    }

    /// The nearest whole number of frames; 0 for a negative time.
    #[inline]
    pub fn frames(self, seconds: f64) -> u64 {
        (seconds * self.hz() + 0.5) as u64
    }
}

macro_rules! nanosecond_clock {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// Plain data: safe on any thread.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub i64);

        impl $name {
            /// The instant this many seconds after the clock's zero.
            pub fn from_seconds(seconds: f64) -> Self {
                Self((seconds * 1e9).round() as i64)
            }

            /// Seconds since the clock's zero.
            pub fn seconds(self) -> f64 {
                self.0 as f64 / 1e9
            }

            /// Seconds since `earlier`; negative if it is later.
            pub fn seconds_since(self, earlier: Self) -> f64 {
                self.0.saturating_sub(earlier.0) as f64 / 1e9
            }

            /// This instant moved by `seconds`, either way.
            #[must_use]
            pub fn plus_seconds(self, seconds: f64) -> Self {
                Self(self.0.saturating_add(Self::from_seconds(seconds).0))
            }
        }

        impl Add<Duration> for $name {
            type Output = Self;
            fn add(self, span: Duration) -> Self {
                Self(self.0.saturating_add(i64::try_from(span.as_nanos()).unwrap_or(i64::MAX)))
            }
        }
    };
}

nanosecond_clock! {
    /// An instant on this machine's monotonic clock, in nanoseconds from an arbitrary zero.
    HostTime
}

nanosecond_clock! {
    /// An instant on the clock that a session shares, in nanoseconds. An engine that has never been in a
    /// session counts it from its first frame.
    SessionTime
}

/// A musical position or length.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Beats(pub f64);

/// When a callback ran, for the device's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CallbackStamp {
    /// The first frame that it rendered.
    pub frame: Frame,
    /// When it was called.
    pub called: HostTime,
    /// Seconds from then until that frame leaves the speaker.
    pub latency: f64,
}
