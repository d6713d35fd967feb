//! What is kept beside each of ENet's peers: a bound on its queues, and the timeouts.

use std::collections::VecDeque;
use std::sync::Arc;

use cuewire_dsp::HostTime;
use rusty_enet::{Packet, Peer};

use super::overhead::Overhead;
use super::path::Path;
use super::route::Counts;
use super::socket::Socket;
use crate::transport::{BYTES_PER_MESSAGE, Connection, Delivery, LinkStats, MAX_QUEUED_BYTES, SendError};

/// Seconds for which a connection may be opening or closing.
const PATIENCE: f64 = 4.0;
/// Seconds of silence that end a connection.
const SILENCE: f64 = 6.0;

pub(super) const RELIABLE_CHANNEL: u8 = 0;
const UNRELIABLE_CHANNEL: u8 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Phase {
    #[default]
    Free,
    /// Our own attempt to connect.
    Calling(Connection),
    Open(Connection),
    /// Another's attempt, of which our user knows nothing yet.
    Answering,
    /// Our user has ended it, and ENet is sending what was queued.
    Closing,
}

#[derive(Default)]
pub(super) struct Slot {
    pub phase: Phase,
    /// Where it leads, while it is open.
    pub path: Option<Path>,
    pub overhead: Overhead,
    /// When the phase began or, while open, when the peer was last heard.
    since: HostTime,
    /// Every reliable message from the oldest that ENet still holds. Counting the acknowledged ones behind it
    /// also bounds what the receiver has to keep while it waits for that one.
    reliable: VecDeque<Arc<[u8]>>,
    reliable_bytes: usize,
    /// A count of flushes, and the bytes of unreliable messages queued since that one.
    unreliable: (u64, usize),
    bytes_heard: u64,
}

impl Slot {
    pub fn new(phase: Phase, now: HostTime) -> Self {
        Self { phase, since: now, ..Self::default() }
    }

    pub fn send(
        &mut self,
        peer: &mut Peer<Socket>,
        delivery: Delivery,
        message: &[u8],
        flushes: u64,
    ) -> Result<(), SendError> {
        let cost = message.len() + BYTES_PER_MESSAGE;
        let sent = match delivery {
            Delivery::Reliable => {
                self.forget_acknowledged();
                if self.reliable_bytes + cost > MAX_QUEUED_BYTES {
                    return Err(SendError::Full);
                }
                let shared = Arc::<[u8]>::from(message);
                self.reliable.push_back(Arc::clone(&shared));
                self.reliable_bytes += cost;
                peer.send(RELIABLE_CHANNEL, &Packet::reliable(Box::new(shared)))
            }
            Delivery::Unreliable => {
                let queued = if self.unreliable.0 == flushes { self.unreliable.1 } else { 0 } + cost;
                if queued > MAX_QUEUED_BYTES {
                    return Err(SendError::Full);
                }
                self.unreliable = (flushes, queued);
                peer.send(UNRELIABLE_CHANNEL, &Packet::always_unreliable_unsequenced(message))
            }
        };
        sent.map_err(|_| SendError::NotConnected)
    }

    /// Brings the counts up to date, and says whether the peer's time has run out.
    pub fn is_overdue(&mut self, counts: Counts, now: HostTime) -> bool {
        self.forget_acknowledged();
        let heard = std::mem::replace(&mut self.bytes_heard, counts.received) != counts.received;
        let open = matches!(self.phase, Phase::Open(_));
        if open && heard {
            self.since = now;
        }
        now.seconds_since(self.since) >= if open { SILENCE } else { PATIENCE }
    }

    pub fn awaits_answer(&self) -> bool {
        !self.reliable.is_empty()
            || matches!(self.phase, Phase::Calling(_) | Phase::Answering | Phase::Closing)
    }

    /// Since when it has been held by someone who is not connected.
    pub fn idle_since(&self) -> Option<HostTime> {
        matches!(self.phase, Phase::Answering | Phase::Closing).then_some(self.since)
    }

    pub fn stats(&self, peer: &Peer<Socket>, counts: Counts) -> LinkStats {
        let acknowledged: usize =
            (self.reliable.iter().take_while(|message| Arc::strong_count(message) == 1))
                .map(|message| message.len() + BYTES_PER_MESSAGE)
                .sum();
        LinkStats {
            bytes_sent: counts.sent,
            bytes_received: counts.received,
            bytes_queued: self.reliable_bytes - acknowledged,
            round_trip: peer.round_trip_time().as_secs_f64(),
            loss: (f64::from(peer.packet_loss()) / 65536.0).min(1.0),
        }
    }

    fn forget_acknowledged(&mut self) {
        while let Some(message) = self.reliable.pop_front_if(|message| Arc::strong_count(message) == 1) {
            self.reliable_bytes -= message.len() + BYTES_PER_MESSAGE;
        }
    }
}
