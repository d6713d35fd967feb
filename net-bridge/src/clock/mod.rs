//! Estimates of the session's clock and the device's, and the fixes that tie them together for the audio thread.

mod device;
mod estimator;
mod fit;
mod line;
mod pings;
mod supplied;

pub(crate) use self::pings::dither;
use cuewire_dsp::{Frame, HostTime, SampleRate, SessionTime};
use cuewire_model::command::ClockFix;

use self::device::DeviceClock;
use self::estimator::{Estimator, Finding};
use self::fit::Sample;
use self::line::LinearOffset;
use self::pings::Pings;
use self::supplied::Supplied;

const SECONDS_BETWEEN_FIXES: f64 = 0.1;
/// A device whose last callback is older than this many seconds has stopped.
const STOPPED: f64 = 1.0;
/// A step under this many seconds is left to the rate trim, which nobody hears.
const LEAST_JUMP: f64 = 0.5e-3;

/// The server's answer to a ping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pong {
    /// The ping's.
    pub id: u16,
    /// When the ping had been read.
    pub received: SessionTime,
    /// When the answer was about to be sent.
    pub sent: SessionTime,
}

/// What a machine knows of the session's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClockReading {
    /// The session's time.
    pub time: SessionTime,
    /// How much faster the session's clock runs than this machine's.
    pub skew_ppm: f64,
    /// The standard deviation of `time`, in seconds. It leaves out any difference between the two directions'
    /// delays, which cannot be observed.
    pub error: f64,
    /// The median round trip of pings, in seconds.
    pub round_trip: f64,
    /// The round trip that 99 in 100 pings beat.
    pub slow_round_trip: f64,
    /// The share of pings that got no answer.
    pub loss: f64,
}

/// Session time on one machine. It reads no clock itself.
///
/// A stamp that is late only adds to a packet's delay, which the estimate ignores. So read the clock before sending a
/// ping or its answer, and after receiving one.
#[derive(Debug)]
pub struct SharedClock {
    source: Source,
    /// Estimates count seconds from this pair of readings, to keep their precision.
    origin: Option<(HostTime, SessionTime)>,
    /// It outlasts a connection, so that sounds stay in phase until the next has settled.
    mapping: Option<Mapping>,
    ready: bool,
    device: DeviceClock,
    device_offset: f64,
    last_fix: Option<(HostTime, ClockFix)>,
    has_fixed: bool,
    stepped: bool,
}

#[derive(Debug)]
enum Source {
    /// This machine's clock is the session's.
    Own,
    Disconnected,
    Pings(Pings, Box<Estimator>),
    Supplied(Supplied),
}

#[derive(Clone, Copy, Debug)]
struct Mapping {
    origin: (HostTime, SessionTime),
    line: LinearOffset,
    error: f64,
}

impl SharedClock {
    /// The server's clock, which reads `time` at `now`.
    pub fn server(rate: SampleRate, now: HostTime, time: SessionTime) -> Self {
        let mapping = Some(Mapping { origin: (now, time), line: LinearOffset::default(), error: 0.0 });
        Self { source: Source::Own, mapping, ready: true, ..Self::client(rate) }
    }

    /// A client's clock, which knows nothing yet.
    pub fn client(rate: SampleRate) -> Self {
        Self {
            source: Source::Disconnected,
            origin: None,
            mapping: None,
            ready: false,
            device: DeviceClock::new(rate),
            device_offset: 0.0,
            last_fix: None,
            has_fixed: false,
            stepped: false,
        }
    }

    /// Makes the present estimate the session's time, so that other clients' estimates still hold.
    pub fn take_over(&mut self, now: HostTime, time: SessionTime) {
        let rough = Mapping { origin: (now, time), line: LinearOffset::default(), error: 0.0 };
        self.mapping = Some(self.mapping.map_or(rough, |mapping| Mapping { error: 0.0, ..mapping }));
        if !matches!(self.source, Source::Supplied(_)) {
            (self.source, self.ready) = (Source::Own, true);
        }
    }

    /// Makes a server's clock a client's, which runs on until it has a server to ask.
    pub fn step_down(&mut self) {
        if matches!(self.source, Source::Own) {
            self.source = Source::Disconnected;
        }
    }

    /// Starts pinging afresh: the server may not be the one that it was.
    pub fn connected(&mut self, now: HostTime) {
        if matches!(self.source, Source::Disconnected | Source::Pings(..)) {
            self.source = Source::Pings(Pings::new(now), Box::default());
            self.origin = None;
            self.ready = false;
            self.has_fixed = false;
        }
    }

    /// Stops pinging. Session time runs on as last estimated.
    pub fn disconnected(&mut self) {
        if matches!(self.source, Source::Pings(..)) {
            self.source = Source::Disconnected;
        }
    }

    /// When [`Self::take_ping`] next gives one.
    pub fn next_ping(&self) -> Option<HostTime> {
        if let Source::Pings(pings, _) = &self.source { Some(pings.next) } else { None }
    }

    /// The id of a ping to send now, unreliably, if one is due.
    pub fn take_ping(&mut self, now: HostTime) -> Option<u16> {
        if let Source::Pings(pings, _) = &mut self.source { pings.take(now) } else { None }
    }

    /// Puts the next ping off.
    pub fn delay_ping(&mut self, seconds: f64) {
        if let Source::Pings(pings, _) = &mut self.source {
            pings.next = pings.next.plus_seconds(seconds);
        }
    }

    /// Takes the server's answer. One that is doubled, unasked for or impossible is ignored.
    pub fn pong(&mut self, pong: Pong, now: HostTime) {
        let Source::Pings(pings, estimator) = &mut self.source else { return };
        let Some(sent) = pings.answer(pong.id) else { return };
        if !(0.0..=now.seconds_since(sent) + 1e-3).contains(&pong.sent.seconds_since(pong.received)) {
            return;
        }
        let origin = *self.origin.get_or_insert((sent, pong.received));
        let (left, returned) = (sent.seconds_since(origin.0), now.seconds_since(origin.0));
        let finding = estimator.add(Sample {
            time: (left + returned) / 2.0,
            up: pong.received.seconds_since(origin.1) - left,
            down: returned - pong.sent.seconds_since(origin.1),
        });
        match finding {
            Finding::Step if !estimator.is_settled() => pings.burst(now),
            Finding::Doubt => pings.doubt(now),
            _ => {}
        }
        self.ready |= estimator.is_settled();
        // While it settles, an estimate is used only if there is no better one: at first, or after a step.
        let usable = estimator.is_settled() || finding == Finding::Step || self.last_fix.is_none();
        if let Some(fit) = estimator.fit.filter(|fit| usable && fit.line.offset.is_finite()) {
            self.mapping = Some(Mapping { origin, line: fit.line, error: fit.error });
            self.stepped |= finding == Finding::Step;
        }
    }

    /// Takes a reading of the game's own network clock, which from now on stands in for pings.
    pub fn supply(&mut self, now: HostTime, time: SessionTime) {
        if !matches!(self.source, Source::Supplied(_)) {
            self.source = Source::Supplied(Supplied::default());
            self.origin = None;
        }
        let Source::Supplied(supplied) = &mut self.source else { return };
        let origin = *self.origin.get_or_insert((now, time));
        let elapsed = now.seconds_since(origin.0);
        self.stepped |= supplied.add(elapsed, time.seconds_since(origin.1) - elapsed);
        self.mapping = Some(Mapping { origin, line: supplied.line, error: supplied.error });
        self.ready = true;
    }

    /// Measures the offset afresh. The old one serves until the new one has settled.
    pub fn resync(&mut self, now: HostTime) {
        match &mut self.source {
            Source::Pings(pings, estimator) => {
                estimator.restart();
                pings.burst(now);
            }
            Source::Supplied(supplied) => supplied.restart(),
            Source::Own | Source::Disconnected => self.stepped = true,
        }
    }

    /// Sets the seconds of output latency that the device does not report.
    pub fn set_device_offset(&mut self, seconds: f64) {
        if seconds.is_finite() && seconds != self.device_offset {
            self.device_offset = seconds;
            self.stepped = true;
        }
    }

    /// Takes a callback's stamp: `frame` leaves the speaker `latency` seconds after `called`.
    pub fn stamp(&mut self, frame: Frame, called: HostTime, latency: f64) {
        if latency.is_finite() {
            self.stepped |= self.device.stamp(frame, called, latency);
        }
    }

    /// The estimate for this connection is good enough to play by.
    pub fn is_ready(&self) -> bool {
        self.ready
    }

    /// A fix has been taken since it became ready.
    pub fn has_fixed(&self) -> bool {
        self.has_fixed
    }

    /// Session time at an instant of this machine's clock. It is rough until [`Self::is_ready`].
    pub fn time_at(&self, instant: HostTime) -> Option<SessionTime> {
        let Mapping { origin, line, .. } = self.mapping?;
        let elapsed = instant.seconds_since(origin.0);
        Some(origin.1.plus_seconds(elapsed + line.at(elapsed)))
    }

    /// The present estimate.
    pub fn reading(&self, now: HostTime) -> Option<ClockReading> {
        let mapping = self.mapping?;
        let (round_trip, slow_round_trip, loss) = match &self.source {
            Source::Pings(pings, estimator) => {
                (estimator.median_round_trip, estimator.slow_round_trip, pings.loss)
            }
            _ => (0.0, 0.0, 0.0),
        };
        let (time, skew_ppm) = (self.time_at(now)?, mapping.line.slope * 1e6);
        Some(ClockReading { time, skew_ppm, error: mapping.error, round_trip, slow_round_trip, loss })
    }

    /// A fix for the audio thread, if one is due: ten times a second, and at once after a step.
    pub fn take_fix(&mut self, now: HostTime) -> Option<ClockFix> {
        let due = self.stepped
            || self.last_fix.is_none_or(|(at, _)| now.seconds_since(at) >= SECONDS_BETWEEN_FIXES);
        if !due || !self.ready && self.last_fix.is_none() {
            return None;
        }
        let (frame, _) = self.device.latest.filter(|(_, called)| now.seconds_since(*called) < STOPPED)?;
        let (time, skew) = self.at_speaker(frame)?;
        let moved = |last: ClockFix| {
            let expected = (frame - last.frame) as f64 / self.device.rate.hz() * (1.0 + last.skew);
            (time.seconds_since(last.time) - expected).abs() > LEAST_JUMP
        };
        let jump = self.last_fix.is_none_or(|(_, last)| self.stepped && moved(last));
        let fix = ClockFix { frame, time, skew, jump };
        self.last_fix = Some((now, fix));
        self.has_fixed = self.ready;
        self.stepped = false;
        Some(fix)
    }

    fn at_speaker(&self, frame: Frame) -> Option<(SessionTime, f64)> {
        let (instant, device_skew) = self.device.speaker_time(frame)?;
        let time = self.time_at(instant.plus_seconds(self.device_offset))?;
        Some((time, (1.0 + device_skew) * (1.0 + self.mapping?.line.slope) - 1.0))
    }
}
