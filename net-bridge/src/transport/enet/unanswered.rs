//! The reliable datagrams that a peer has missed if it has moved or been cut off since it was last heard.
//!
//! ENet doubles its wait with each resend, so left to itself it would make the gap two or three times as long.

use cuewire_dsp::HostTime;

/// In each stretch. The rest is left to ENet.
const MOST_BYTES: usize = 16 * 1024;
/// Seconds for a round trip. Hearing from a peer says nothing of what was sent to it within that time.
const IN_FLIGHT: f64 = 0.2;
/// Seconds with no answer after which what was sent is taken to be lost.
const OUTAGE: f64 = 0.75;

#[derive(Default)]
pub(super) struct Unanswered {
    since: Option<HostTime>,
    earlier: Stretch,
    latest: Stretch,
    latest_began: HostTime,
}

impl Unanswered {
    pub fn keep(&mut self, datagram: &[u8], now: HostTime) {
        self.since.get_or_insert(now);
        self.latest.keep(datagram, now);
    }

    pub fn is_overdue(&self, now: HostTime) -> bool {
        self.since.is_some_and(|since| now.seconds_since(since) > OUTAGE)
    }

    pub fn heard(&mut self, now: HostTime) {
        self.since = None;
        if now.seconds_since(self.latest_began).abs() >= IN_FLIGHT {
            std::mem::swap(&mut self.earlier, &mut self.latest);
            self.latest.clear();
            self.latest_began = now;
        }
    }

    pub fn drain(&mut self, now: HostTime, mut send: impl FnMut(&[u8])) {
        self.earlier.drain(now, &mut send);
        self.latest.drain(now, &mut send);
    }
}

#[derive(Default)]
struct Stretch {
    bytes: Vec<u8>,
    /// The length of each, and when it was sent.
    datagrams: Vec<(usize, HostTime)>,
}

impl Stretch {
    fn keep(&mut self, datagram: &[u8], now: HostTime) {
        if self.bytes.len() + datagram.len() <= MOST_BYTES {
            self.bytes.extend_from_slice(datagram);
            self.datagrams.push((datagram.len(), now));
        }
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.datagrams.clear();
    }

    /// Hands each over with the present time in its header, or ENet would take the gap for a round trip.
    fn drain(&mut self, now: HostTime, mut send: impl FnMut(&[u8])) {
        let mut rest = &mut self.bytes[..];
        for &(length, sent) in &self.datagrams {
            let (datagram, after) = rest.split_at_mut(length);
            let waited_ms = (now.seconds_since(sent) * 1e3) as u16;
            let time = u16::from_be_bytes([datagram[2], datagram[3]]).wrapping_add(waited_ms);
            datagram[2..4].copy_from_slice(&time.to_be_bytes());
            send(datagram);
            rest = after;
        }
        self.clear();
    }
}
