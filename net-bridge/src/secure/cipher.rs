//! Sealing and opening the messages of one connection, after its handshake.

use snow::StatelessTransportState;

use crate::transport::Delivery;

pub(super) const TAG_BYTES: usize = 16;
pub(super) const COUNTER_BYTES: usize = 4;
/// Set in the nonce of an unreliable message, so that neither kind passes for the other.
const UNRELIABLE: u64 = 1 << 63;
/// How far behind the newest an unreliable message may arrive.
const WINDOW: usize = 1024;

pub(super) struct Cipher {
    noise: StatelessTransportState,
    reliable_sent: u64,
    reliable_opened: u64,
    unreliable_sent: u32,
    seen: ReplayWindow,
}

impl Cipher {
    pub fn new(noise: StatelessTransportState) -> Self {
        Self {
            noise,
            reliable_sent: 0,
            reliable_opened: 0,
            unreliable_sent: 0,
            seen: ReplayWindow::default(),
        }
    }

    /// Seals with the next nonce, which [`Self::spend`] then uses up. `None` once the nonces have run out.
    pub fn seal<'a>(&self, delivery: Delivery, message: &[u8], sealed: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        sealed.clear();
        let nonce = match delivery {
            Delivery::Reliable => self.reliable_sent,
            Delivery::Unreliable if self.unreliable_sent == u32::MAX => return None,
            Delivery::Unreliable => {
                sealed.extend(self.unreliable_sent.to_le_bytes());
                UNRELIABLE | u64::from(self.unreliable_sent)
            }
        };
        let start = sealed.len();
        sealed.resize(start + message.len() + TAG_BYTES, 0);
        self.noise.write_message(nonce, message, &mut sealed[start..]).ok()?;
        Some(sealed)
    }

    pub fn spend(&mut self, delivery: Delivery) {
        match delivery {
            Delivery::Reliable => self.reliable_sent += 1,
            Delivery::Unreliable => self.unreliable_sent += 1,
        }
    }

    /// `None` for a message that is forged, damaged or replayed.
    pub fn open(&mut self, delivery: Delivery, sealed: &[u8]) -> Option<Vec<u8>> {
        match delivery {
            Delivery::Reliable => {
                let message = self.decrypt(self.reliable_opened, sealed)?;
                self.reliable_opened += 1;
                Some(message)
            }
            Delivery::Unreliable => {
                let (counter, sealed) = sealed.split_first_chunk::<COUNTER_BYTES>()?;
                let counter = u32::from_le_bytes(*counter);
                let message = self.decrypt(UNRELIABLE | u64::from(counter), sealed)?;
                self.seen.admit(counter).then_some(message)
            }
        }
    }

    fn decrypt(&self, nonce: u64, sealed: &[u8]) -> Option<Vec<u8>> {
        let mut message = vec![0; sealed.len().checked_sub(TAG_BYTES)?];
        self.noise.read_message(nonce, sealed, &mut message).ok()?;
        Some(message)
    }
}

/// Which of the latest counters have been seen.
#[derive(Default)]
struct ReplayWindow {
    /// One past the highest.
    end: u64,
    bits: [u64; WINDOW / 64],
}

impl ReplayWindow {
    fn admit(&mut self, counter: u32) -> bool {
        let place = |counter: u64| (counter as usize % WINDOW / 64, 1_u64 << (counter % 64));
        let counter = u64::from(counter);
        if counter + (WINDOW as u64) < self.end {
            return false;
        }
        for (word, bit) in (self.end..=counter).take(WINDOW).map(place) {
            self.bits[word] &= !bit;
        }
        self.end = self.end.max(counter + 1);
        let (word, bit) = place(counter);
        let fresh = self.bits[word] & bit == 0;
        self.bits[word] |= bit;
        fresh
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::transport::Dice;

    #[test]
    fn the_window_admits_each_recent_counter_once() {
        let (mut window, mut seen, mut dice) = (ReplayWindow::default(), BTreeSet::new(), Dice::new(1, 0));
        let mut newest = 0_u32;
        for _ in 0..50_000 {
            let reach = if dice.chance(0.002) { 3000.0 } else { 20.0 };
            let counter = (f64::from(newest) + dice.between(-1100.0, reach)).max(0.0) as u32;
            let recent = counter + WINDOW as u32 > newest;
            assert_eq!(window.admit(counter), recent && seen.insert(counter), "{counter} after {newest}");
            newest = newest.max(counter);
        }
    }
}
