//! Where handles, seeds and the ids of emitters come from, with no round trip to the audio thread.

use cuewire_model::variation::mix_key;
use cuewire_model::{EmitterId, Handle};

/// Never gives a handle or an id twice.
pub(crate) struct Minter {
    seed: u64,
    seeds: u64,
    posts: u64,
    emitters: u64,
}

impl Minter {
    pub fn new(seed: u64) -> Self {
        Self { seed, seeds: 0, posts: 0, emitters: 0 }
    }

    /// A new handle and a seed. A post that derives its own seed uses none up, so repeating it changes no other.
    pub fn post(&mut self, uses_seed: bool) -> (Handle, u64) {
        self.posts += 1;
        self.seeds += u64::from(uses_seed);
        (Handle(self.posts), mix_key(self.seed, self.seeds))
    }

    pub fn emitter(&mut self) -> EmitterId {
        self.emitters += 1;
        EmitterId(self.emitters)
    }
}
