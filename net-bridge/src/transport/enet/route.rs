//! What the socket keeps for each address that it is connected to: counts, and acknowledgements that wait for a lift.
//!
//! ENet acknowledges each reliable datagram at once, which on a busy link doubles the datagrams. There they ride at the
//! end of the next one instead. ENet takes the wait for part of the round trip, so it does not resend too soon.

use cuewire_dsp::HostTime;

use super::MTU;
use super::commands::{ACKNOWLEDGE, acknowledgements, commands, is_reliable};
use super::datagrams::Datagrams;
use super::path::Path;
use super::unanswered::Unanswered;

/// A link is busy once it has sent this many more reliable datagrams and acknowledgements than this rate allows.
const BUSY: (f64, f64) = (16.0, 40.0);
/// Seconds after the last datagram at which acknowledgements go by themselves.
const LONGEST_WAIT: f64 = 0.025;
/// A header and eight acknowledgements. More would hold up a sender that has filled its window.
const MOST_HELD_BYTES: usize = 2 + 8 * 8;

/// ENet's own counts start again every second.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    /// Bytes of UDP payload.
    pub sent: u64,
    pub received: u64,
    pub reliable_commands_sent: u64,
    /// A datagram with none counts as one.
    pub commands_received: u64,
}

#[derive(Default)]
pub(super) struct Route {
    pub counts: Counts,
    /// Empty, or a whole datagram.
    held: Vec<u8>,
    unanswered: Unanswered,
    last_sent: HostTime,
    /// The excess over the busy rate, as of when.
    load: (f64, HostTime),
}

impl Route {
    pub fn received(&mut self, out: &mut dyn Datagrams, from: Path, datagram: &[u8], now: HostTime) {
        if self.unanswered.is_overdue(now) {
            self.catch_up(out, from, now);
        }
        self.counts.received += datagram.len() as u64;
        self.counts.commands_received += commands(datagram).count().max(1) as u64;
        self.unanswered.heard(now);
    }

    /// Sends again what went out in vain. It goes twice, since ENet's next resend is far off.
    pub fn catch_up(&mut self, out: &mut dyn Datagrams, to: Path, now: HostTime) {
        self.unanswered.drain(now, |datagram| {
            (0..2).for_each(|_| to.send(out, datagram));
            self.counts.sent += 2 * datagram.len() as u64;
        });
        self.send_held(out, to, now);
    }

    /// Gives the time by which [`Self::release`] is to be called, if this is the first that it holds back.
    pub fn send(
        &mut self,
        out: &mut dyn Datagrams,
        to: Path,
        datagram: &[u8],
        now: HostTime,
    ) -> Option<HostTime> {
        if is_reliable(datagram) {
            self.unanswered.keep(datagram, now);
            self.counts.reliable_commands_sent +=
                commands(datagram).filter(|(_, head)| head[0] & ACKNOWLEDGE != 0).count() as u64;
        }
        let alone = acknowledgements(datagram);
        if alone.is_some() || is_reliable(datagram) {
            let forgiven = now.seconds_since(self.load.1).max(0.0) * BUSY.1;
            self.load = (((self.load.0 - forgiven).max(0.0) + 1.0).min(2.0 * BUSY.0), now);
        }
        let is_first = self.held.is_empty();
        if let Some(commands) = alone.filter(|_| self.load.0 > BUSY.0 && now < self.due())
            && self.held.len() + datagram.len() <= MOST_HELD_BYTES
        {
            self.held.extend_from_slice(if is_first { datagram } else { commands });
            return is_first.then(|| self.due());
        }
        if !is_first && datagram.len() + self.held.len() <= MTU.into() {
            self.held.splice(..2, datagram.iter().copied());
            self.send_held(out, to, now);
        } else {
            self.send_held(out, to, now);
            to.send(out, datagram);
            (self.counts.sent, self.last_sent) = (self.counts.sent + datagram.len() as u64, now);
        }
        None
    }

    /// Sends what has found no lift in time.
    pub fn release(&mut self, out: &mut dyn Datagrams, to: Path, now: HostTime) {
        if now >= self.due() {
            self.send_held(out, to, now);
        }
    }

    fn due(&self) -> HostTime {
        self.last_sent.plus_seconds(LONGEST_WAIT)
    }

    fn send_held(&mut self, out: &mut dyn Datagrams, to: Path, now: HostTime) {
        if !self.held.is_empty() {
            to.send(out, &self.held);
            (self.counts.sent, self.last_sent) = (self.counts.sent + self.held.len() as u64, now);
            self.held.clear();
        }
    }
}
