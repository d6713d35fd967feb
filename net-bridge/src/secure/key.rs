//! The secret that a session's members share.

use std::io;

use snow::params::HashChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};

/// The secret that admits a peer to a session. The game hands it out over a channel that it trusts.
///
/// Safe on any thread. Making one is not real-time safe.
#[derive(Clone)]
pub struct SessionKey(pub(super) [u8; 32]);

impl SessionKey {
    /// A new key from the system's randomness.
    pub fn generate() -> io::Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(bytes))
    }

    /// The key with these bytes.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The BLAKE2s hash of the text. Someone who records a handshake can try guesses at leisure, so the text should
    /// be long and random.
    pub fn from_passphrase(text: &str) -> Self {
        let mut hash = DefaultResolver.resolve_hash(&HashChoice::Blake2s).expect("snow is built with BLAKE2");
        let mut bytes = [0; 32];
        hash.input(text.as_bytes());
        hash.result(&mut bytes);
        Self(bytes)
    }

    /// The bytes to hand to a peer.
    pub fn to_bytes(&self) -> [u8; 32] {
        self.0
    }
}

impl std::fmt::Debug for SessionKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("SessionKey(..)")
    }
}
