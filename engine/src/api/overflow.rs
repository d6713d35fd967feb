//! Gathers what has found no room anywhere in an engine, for its status and for the log.

use std::fmt;

use cuewire_audio_core::{Limit, Overflows};
use serde::Serialize;

use super::Shared;
use crate::control::Control;

/// A limit that an engine has run into; see [`Status::overflows`](crate::Status::overflows). It displays as a
/// sentence that gives the cure.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Overflow {
    /// Its name, for a log. The word may change, so act on `capacity`.
    pub limit: &'static str,
    /// The field of [`Capacities`](crate::Capacities) to raise; none if the limit is fixed.
    pub capacity: Option<&'static str>,
    /// How many things have found no room. For `streams`, the most at once.
    pub count: u64,
    /// What became of them, in words that may change.
    pub outcome: &'static str,
}

impl Overflow {
    fn new(limit: Limit, count: u64) -> Self {
        let (limit, capacity, outcome) = limit.describe();
        Self { limit, capacity, count, outcome }
    }

    pub(super) fn list(counts: &Overflows) -> Vec<Self> {
        let all = Limit::ALL.into_iter().map(|limit| Self::new(limit, counts.get(limit)));
        all.filter(|overflow| overflow.count > 0).collect()
    }
}

impl fmt::Display for Overflow {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.outcome, self.count)?;
        self.capacity.map_or(Ok(()), |capacity| write!(out, "; raise the capacity `{capacity}`"))
    }
}

pub(super) fn count(shared: &Shared, control: &mut Control) -> Overflows {
    let mut counts = shared.status.as_ref().map(|status| status.overflows()).unwrap_or_default();
    if let Some(status) = &shared.status {
        counts.add(Limit::History, status.missed_edits());
        counts.add(Limit::Notices, status.lost_notices());
    }
    counts.add(Limit::Streams, shared.streaming.as_ref().map_or(0, |streaming| streaming.most_left_out()));
    control.count_overflows(&mut counts);
    counts
}

/// The counts that were last logged.
#[derive(Default)]
pub(super) struct OverflowLog(Overflows);

impl OverflowLog {
    /// Logs each limit when it is first reached, and again whenever its count has grown a hundredfold.
    pub fn follow(&mut self, counts: &Overflows) {
        for limit in Limit::ALL {
            let (count, logged) = (counts.get(limit), self.0.get(limit));
            if count > logged.saturating_mul(100) {
                tracing::warn!("{}", Overflow::new(limit, count));
                self.0.add(limit, count - logged);
            }
        }
    }
}
