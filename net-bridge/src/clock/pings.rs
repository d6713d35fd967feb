//! When to ping, and which pings are unanswered.

use std::collections::VecDeque;

use cuewire_dsp::HostTime;

/// Seconds since a burst began, and the seconds between pings until then.
const PACE: [(f64, f64); 2] = [(1.5, 0.0125), (5.0, 0.05)];
const STEADY_INTERVAL: f64 = 0.2;
/// A jittery link must not keep its pings at a burst's rate.
const SECONDS_BETWEEN_DOUBTS: f64 = 10.0;
/// A ping is lost once it has been unanswered for this many seconds.
const PATIENCE: f64 = 3.0;

#[derive(Debug)]
pub(super) struct Pings {
    pub next: HostTime,
    /// The share lost, there or back, of about the last hundred.
    pub loss: f64,
    burst_began: HostTime,
    last_doubt: Option<HostTime>,
    next_id: u16,
    sent: VecDeque<Sent>,
    concluded: u32,
}

#[derive(Debug)]
struct Sent {
    id: u16,
    at: HostTime,
    answered: bool,
}

impl Pings {
    pub fn new(now: HostTime) -> Self {
        Self {
            next: now,
            loss: 0.0,
            burst_began: now,
            last_doubt: None,
            next_id: 0,
            sent: VecDeque::new(),
            concluded: 0,
        }
    }

    pub fn burst(&mut self, now: HostTime) {
        self.burst_began = now;
        self.next = self.next.min(now);
    }

    pub fn doubt(&mut self, now: HostTime) {
        if self.last_doubt.is_none_or(|last| now.seconds_since(last) > SECONDS_BETWEEN_DOUBTS) {
            self.last_doubt = Some(now);
            self.burst(now);
        }
    }

    pub fn take(&mut self, now: HostTime) -> Option<u16> {
        if now < self.next {
            return None;
        }
        while let Some(old) =
            self.sent.pop_front_if(|old| old.answered || now.seconds_since(old.at) > PATIENCE)
        {
            self.concluded = (self.concluded + 1).min(100);
            self.loss += (f64::from(!old.answered) - self.loss) / f64::from(self.concluded);
        }
        let age = now.seconds_since(self.burst_began);
        self.next =
            now.plus_seconds(PACE.iter().find(|pace| age < pace.0).map_or(STEADY_INTERVAL, |pace| pace.1));
        let id = self.next_id;
        self.next_id = id.wrapping_add(1);
        self.sent.push_back(Sent { id, at: now, answered: false });
        Some(id)
    }

    /// When that ping was sent, the first time that it is answered.
    pub fn answer(&mut self, id: u16) -> Option<HostTime> {
        let sent = self.sent.iter_mut().rfind(|sent| sent.id == id && !sent.answered)?;
        sent.answered = true;
        Some(sent.at)
    }
}

/// Seconds by which a ping or its answer is put off over a polled transport. Each waits there for the game's next
/// frame. Spread over a frame, some wait next to nothing, and the clock goes by the quickest.
pub fn dither(id: u16) -> f64 {
    const SLOW_FRAME: f64 = 1.0 / 30.0;
    // The golden ratio's multiples fill an interval most evenly.
    f64::from(id.wrapping_mul(40_503)) / 65_536.0 * SLOW_FRAME
}
