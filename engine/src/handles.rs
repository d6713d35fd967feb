//! What the game keeps in order to refer to a sound or its source later.

use cuewire_model::{EmitterId, Handle};
use serde::Serialize;

/// One post. Dropping it changes nothing, and once the play is over it touches nothing.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Play(pub(crate) Handle);

impl Play {
    /// As a number, which is never 0 and never used again by its engine.
    pub const fn to_bits(self) -> u64 {
        self.0.0
    }

    /// The reverse of [`to_bits`](Self::to_bits).
    pub const fn from_bits(bits: u64) -> Self {
        Self(Handle(bits))
    }
}

/// Something that sounds are attached to, with a place and its own parameters and switches.
/// It exists from its first use until it is destroyed.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Emitter(pub(crate) EmitterId);

impl Emitter {
    /// The emitter that stands for an entity's network id, on every machine of a session.
    pub const fn entity(network_id: u32) -> Self {
        Self(EmitterId::entity(network_id))
    }

    /// Its network id, unless it is local.
    pub const fn network_id(self) -> Option<u32> {
        self.0.network_id()
    }

    /// As a number, which is never 0.
    pub const fn to_bits(self) -> u64 {
        self.0.0
    }

    /// The reverse of [`to_bits`](Self::to_bits).
    pub const fn from_bits(bits: u64) -> Self {
        Self(EmitterId(bits))
    }
}
