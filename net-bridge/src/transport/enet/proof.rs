//! The bytes by which a client proves a new address. Each follows a command number of 0, at which ENet stops reading.

use snow::params::HashChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};

use super::commands::{DISCONNECT, UNSEQUENCED};
use super::path::Path;

/// Known to the two ends of one connection.
pub(super) type Secret = [u8; 16];
pub(super) type Nonce = [u8; 8];
/// The start of a datagram with no time: a slot at the receiver, and ENet's two bits of session.
pub(super) type Header = [u8; 2];

const SECRET: u8 = 0x10;
const CHALLENGE: u8 = 0x20;
const RESPONSE: u8 = 0x30;

/// ENet's answer to a connect, with its header.
const ANSWER_BYTES: usize = 48;
const HANG_UP: [u8; 8] = [DISCONNECT | UNSEQUENCED, 0xff, 0, 0, 0, 0, 0, 0];

pub(super) fn with_secret(answer: &[u8], secret: &Secret) -> Vec<u8> {
    [answer, &[SECRET], secret].concat()
}

pub(super) fn secret_in(answer: &[u8]) -> Option<Secret> {
    answer.get(ANSWER_BYTES..)?.strip_prefix(&[SECRET])?.try_into().ok()
}

/// To a plain ENet client it is a disconnect, which spares it the wait for a timeout.
pub(super) fn challenge(header: Header, nonce: Nonce) -> Vec<u8> {
    [&header[..], &HANG_UP, &[CHALLENGE], &nonce].concat()
}

pub(super) fn nonce_in(datagram: &[u8]) -> Option<Nonce> {
    datagram.get(2..)?.strip_prefix(&HANG_UP)?.strip_prefix(&[CHALLENGE])?.try_into().ok()
}

/// One that only the holder of `salt`, and whoever receives on `path`, can know.
pub(super) fn nonce_for(salt: &Secret, path: Path) -> Nonce {
    mac(salt, format!("{path:?}").as_bytes())
}

pub(super) fn response(header: Header, secret: &Secret, nonce: Nonce) -> Vec<u8> {
    [&header[..], &[RESPONSE], &mac::<16>(secret, &nonce)].concat()
}

/// Whether a response is right, or `None` for any other datagram.
pub(super) fn check_response(datagram: &[u8], secret: &Secret, nonce: Nonce) -> Option<bool> {
    let tag = datagram.get(2..)?.strip_prefix(&[RESPONSE])?.try_into().ok()?;
    // As one number, so that the time taken says nothing of how much of a guess was right.
    Some(u128::from_ne_bytes(tag) == u128::from_ne_bytes(mac(secret, &nonce)))
}

fn mac<const BYTES: usize>(key: &Secret, message: &[u8]) -> [u8; BYTES] {
    let mut hash = DefaultResolver.resolve_hash(&HashChoice::Blake2s).expect("snow is built with BLAKE2");
    let mut tag = [0; 32];
    hash.hmac(key, message, &mut tag);
    std::array::from_fn(|index| tag[index])
}

/// A server's source of secrets, none of which gives away another.
pub(super) struct Secrets {
    key: Secret,
    drawn: u64,
}

impl Secrets {
    pub fn new(key: Secret) -> Self {
        Self { key, drawn: 0 }
    }

    pub fn draw<const BYTES: usize>(&mut self) -> [u8; BYTES] {
        self.drawn += 1;
        mac(&self.key, &self.drawn.to_le_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tag is from Python's `hmac.digest(bytes(range(16)), b"12345678", "blake2s")`.
    #[test]
    fn a_response_is_the_hmac_of_the_nonce() {
        let sent = response([0x10, 7], &std::array::from_fn(|index| index as u8), *b"12345678");
        assert_eq!(sent[..3], [0x10, 7, 0x30]);
        assert_eq!(sent[3..], 0x8d412a00a062f5a510503bc04763cd7e_u128.to_be_bytes());
    }
}
