//! When a stream's frames leave the speaker, from timestamps that jitter and at first are nonsense.

use cuewire_dsp::HostTime;

/// The stream's place in time is the median of this many callbacks...
const WINDOW: usize = 15;
/// ...or of as few as this, once they cover [`WINDOW_SECONDS`].
const LEAST_WINDOW: usize = 5;
const WINDOW_SECONDS: f64 = 0.1;
/// The first callbacks only fill the device's buffer.
const IGNORED_CALLBACKS: u32 = 4;
/// A slip of more than this is an xrun. PulseAudio and PipeWire report none themselves.
const LEAST_XRUN_SECONDS: f64 = 0.001;

pub(super) struct StreamClock {
    rate_hz: f64,
    delivered: u64,
    to_ignore: u32,
    /// Estimates of when the stream's first frame left the speaker, and the frame that the first was made on.
    window: [HostTime; WINDOW],
    filled: usize,
    window_start: u64,
    origin: Option<HostTime>,
    pub slips: u64,
}

impl StreamClock {
    pub fn new(rate_hz: u32) -> Self {
        Self {
            rate_hz: rate_hz.into(),
            delivered: 0,
            to_ignore: IGNORED_CALLBACKS,
            window: [HostTime(0); WINDOW],
            filled: 0,
            window_start: 0,
            origin: None,
            slips: 0,
        }
    }

    /// Starts again after a long stall, which counts as one slip.
    pub fn restart(&mut self) {
        let slips = self.slips + u64::from(self.origin.is_some());
        *self = Self { slips, ..Self::new(self.rate_hz as u32) };
    }

    /// Takes a callback for `frames`, the first of which the device says will be heard at `reported`. Gives the
    /// best estimate of that, once there is one.
    pub fn tick(&mut self, reported: HostTime, frames: usize) -> Option<HostTime> {
        let played = self.delivered as f64 / self.rate_hz;
        if self.to_ignore > 0 {
            self.to_ignore -= 1;
        } else {
            self.observe(reported.plus_seconds(-played));
        }
        self.delivered += frames as u64;
        self.origin.map(|origin| origin.plus_seconds(played))
    }

    fn observe(&mut self, origin: HostTime) {
        if self.filled == 0 {
            self.window_start = self.delivered;
        }
        self.window[self.filled] = origin;
        self.filled += 1;
        let covered = (self.delivered - self.window_start) as f64 / self.rate_hz;
        if self.filled == WINDOW || self.filled >= LEAST_WINDOW && covered >= WINDOW_SECONDS {
            let window = &mut self.window[..std::mem::take(&mut self.filled)];
            let median = *window.select_nth_unstable(window.len() / 2).1;
            let slip = self.origin.replace(median).map_or(0.0, |before| median.seconds_since(before));
            self.slips += u64::from(slip > LEAST_XRUN_SECONDS);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Callbacks of 1 ms, each reported `late` by some seconds.
    fn run(late: impl Fn(u32) -> f64) -> (StreamClock, Option<HostTime>) {
        let mut clock = StreamClock::new(48_000);
        let ticks = (0..200).map(|n| clock.tick(HostTime::from_seconds(f64::from(n) / 1e3 + late(n)), 48));
        let last = ticks.fold(None, |_, heard| heard);
        (clock, last)
    }

    #[test]
    fn nonsense_at_first_and_stray_stamps_later_move_nothing() {
        let (clock, heard) = run(|n| if n < 4 { -9.0 } else { 0.01 + f64::from(n % 7 == 0) * 0.05 });
        assert_eq!((clock.slips, heard), (0, Some(HostTime(209_000_000))));
    }

    #[test]
    fn a_lasting_slip_is_one_xrun() {
        let (clock, heard) = run(|n| if n < 100 { 0.01 } else { 0.015 });
        assert_eq!((clock.slips, heard), (1, Some(HostTime(214_000_000))));
    }
}
