//! From a time tag, which is wall time, to the frame that is heard then.
//!
//! The wall clock and the device's crystal drift apart, so the mapping follows the device's callbacks. It holds
//! still against their jitter, so that two tags keep their distance to the frame.

use std::time::{Duration, SystemTime};

use cuewire_dsp::{Frame, HostTime};
use cuewire_engine::Engine;

use super::packet::Tag;

const SECONDS_FROM_1900_TO_1970: u64 = 2_208_988_800;
/// A reading of the wall clock that took longer than this, in seconds, was interrupted.
const CLEAN_READING: f64 = 20e-6;
/// A late callback only ever makes a frame seem later, so the earliest in this many seconds is taken.
const WINDOW: f64 = 0.5;
/// An error below this many seconds is noise.
const STEADY: f64 = 50e-6;
/// One above this is a set clock or a new device, and is followed at once.
const JUMP: f64 = 0.02;
/// In between, the mapping moves by at most this share of the time that passes.
const SLEW: f64 = 1e-3;

impl Tag {
    pub fn now() -> Self {
        let since = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
            + Duration::from_secs(SECONDS_FROM_1900_TO_1970);
        Self(((since.as_nanos() << 32) / 1_000_000_000) as u64)
    }
}

/// When frame 0 was heard, in seconds, filtered.
#[derive(Default)]
struct Origin {
    current: Option<f64>,
    /// The window's start, and the earliest origin seen in it.
    window: Option<(f64, f64)>,
    is_settled: bool,
}

impl Origin {
    fn observe(&mut self, now: f64, origin: f64) {
        let current = self.current.get_or_insert(origin);
        let (start, earliest) = self.window.get_or_insert((now, origin));
        *earliest = earliest.min(origin);
        let (error, has_ended) = (*earliest - *current, now - *start >= WINDOW);
        if error < -JUMP {
            // Like the very first observation this may be a late one, so it has a window in which to settle.
            *self = Self { current: Some(origin), window: Some((now, origin)), is_settled: false };
            return;
        }
        if (has_ended && error > JUMP) || (!self.is_settled && error < -STEADY) {
            *current = *earliest;
        } else if has_ended {
            *current += (error - error.clamp(-STEADY, STEADY)).clamp(-SLEW * WINDOW, SLEW * WINDOW);
        }
        if has_ended {
            (self.window, self.is_settled) = (None, true);
        }
    }
}

pub(super) struct WallClock {
    /// Wall times are kept as seconds since this one.
    base: Tag,
    origin: Origin,
}

impl WallClock {
    pub fn new() -> Self {
        Self { base: Tag::now(), origin: Origin::default() }
    }

    /// To be called every few milliseconds.
    pub fn observe(&mut self, engine: &Engine) {
        let engine = engine.internals();
        let (before, wall, after) = (engine.now(), Tag::now(), engine.now());
        let is_clean = after.seconds_since(before) < CLEAN_READING;
        if let Some(origin) = engine.first_frame_heard().filter(|_| is_clean || self.origin.current.is_none())
        {
            let wall = wall.seconds_since(self.base);
            self.origin.observe(before.seconds_since(HostTime(0)), wall - before.seconds_since(origin));
        }
    }

    /// Seconds since this clock was made.
    pub fn seconds_at(&self, tag: Tag) -> f64 {
        tag.seconds_since(self.base)
    }

    /// An engine that no callback has stamped, such as an offline one, is taken to be at its next frame now.
    pub fn frame_at(&self, tag: Tag, engine: &Engine) -> Frame {
        let (first, seconds) = match self.origin.current {
            Some(origin) => (engine.internals().setup().start, self.seconds_at(tag) - origin),
            None => (engine.frame(), tag.seconds_since(Tag::now())),
        };
        first + (seconds * f64::from(engine.rate_hz())).round() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Observes for a minute, every 5 ms, with two callbacks in three late by up to 4 ms.
    fn follow(truth: impl Fn(f64) -> f64, mut check: impl FnMut(f64, f64)) {
        let mut origin = Origin::default();
        for step in 1..12_000 {
            let now = f64::from(step) * 0.005;
            origin.observe(now, truth(now) + f64::from(step % 3) * 0.002 + f64::from(step % 7) * 3e-6);
            check(now, origin.current.unwrap());
        }
    }

    #[test]
    fn jitter_does_not_move_the_mapping() {
        let mut settled = None;
        follow(|_| 5.0, |now, origin| assert!(now < 0.1 || origin == *settled.get_or_insert(origin)));
        assert!((settled.unwrap() - 5.0).abs() < STEADY);
    }

    #[test]
    fn drift_is_followed_either_way() {
        for drift in [-200e-6, 200e-6] {
            follow(
                |now| now * drift,
                |now, origin| assert!(now < 0.1 || (origin - now * drift).abs() < 3e-4),
            );
        }
    }

    #[test]
    fn a_clock_that_is_set_is_followed_within_two_windows() {
        for step in [-3600.0, 3600.0] {
            let truth = |now| if now < 10.0 { 0.0 } else { step };
            follow(truth, |now, origin| assert!(now < 11.1 || (origin - step).abs() < STEADY));
        }
    }
}
