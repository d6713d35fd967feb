//! A client's end of the socket. It hears only its server, and proves its address when asked.

use cuewire_dsp::HostTime;

use super::commands::{CONNECT, SEND_UNSEQUENCED, VERIFY_CONNECT, call_id, commands, header_of_replies};
use super::datagrams::Datagrams;
use super::path::Path;
use super::proof::{self, Header, Secret};

/// Enough for ENet's handshake, the key exchange and the greeting.
const OPENING_DATAGRAMS: u32 = 8;
/// Seconds between responses. Every datagram that was on its way from a new address brings a challenge.
const RESPONSE_INTERVAL: f64 = 0.02;

pub(super) struct Connector {
    server: Path,
    still_to_double: u32,
    /// Of the latest call.
    call_id: Option<[u8; 4]>,
    /// The latest call has no answer yet.
    is_calling: bool,
    /// `None` with a server that never challenges.
    proof: Option<(Header, Secret)>,
    next_response: HostTime,
}

impl Connector {
    pub fn new(server: Path) -> Self {
        Self {
            server,
            still_to_double: 0,
            call_id: None,
            is_calling: false,
            proof: None,
            next_response: HostTime(i64::MIN),
        }
    }

    pub fn set_secret(&mut self, secret: Secret) {
        self.proof = self.proof.map(|(header, _)| (header, secret));
    }

    /// Says whether a datagram is for ENet.
    pub fn admit(&mut self, out: &mut dyn Datagrams, from: Path, datagram: &[u8], now: HostTime) -> bool {
        if from.remote != self.server.remote {
            return false;
        }
        if let Some(nonce) = proof::nonce_in(datagram) {
            if let Some((header, secret)) = self.proof.filter(|_| now >= self.next_response) {
                self.next_response = now.plus_seconds(RESPONSE_INTERVAL);
                let response = proof::response(header, &secret, nonce);
                (0..2).for_each(|_| self.server.send(out, &response));
            }
            return false;
        }
        // ENet would take the end of the last connection for a refusal of this call.
        let Some((VERIFY_CONNECT, answer)) = commands(datagram).next() else { return !self.is_calling };
        // The answer to an earlier call, from a server that was held up, would make ENet give up this one.
        let is_current = call_id(answer) == self.call_id;
        self.is_calling &= !is_current;
        if is_current && self.proof.is_none() {
            self.proof = proof::secret_in(datagram).map(|secret| (header_of_replies(answer), secret));
        }
        is_current
    }

    /// How many times to send a datagram of ENet's. Until it has measured a round trip ENet waits 500 ms to resend, so
    /// the opening goes twice.
    pub fn copies(&mut self, datagram: &[u8]) -> usize {
        match commands(datagram).next() {
            Some((CONNECT, connect)) => {
                (self.still_to_double, self.call_id, self.is_calling, self.proof) =
                    (OPENING_DATAGRAMS, call_id(connect), true, None);
                2
            }
            Some((command, _)) if command != SEND_UNSEQUENCED && self.still_to_double > 0 => {
                self.still_to_double -= 1;
                2
            }
            _ => 1,
        }
    }
}
