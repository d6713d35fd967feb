//! The words of a session that the game's side needs even when it is built without a network.

use std::collections::VecDeque;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Handle, Id, Owner};

/// A machine in a session. The server gives it out, and a peer keeps it when it reconnects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PeerId(pub u32);

impl PeerId {
    /// The server, whether or not it also plays.
    pub const SERVER: Self = Self(0);

    #[doc(hidden)]
    pub fn as_owner(self) -> Owner {
        if self == Self::SERVER { Owner::Server } else { Owner::Peer(self.0) }
    }
}

impl fmt::Display for PeerId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::SERVER { out.write_str("the server") } else { write!(out, "peer {}", self.0) }
    }
}

/// A peer, by its id or by the name that it joins under. A name may be used before that peer has joined, and
/// `"server"` is the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Peer {
    #[doc(hidden)]
    Id(PeerId),
    #[doc(hidden)]
    Named(Id),
}

impl Peer {
    /// Whether this is the peer with that id and name.
    #[doc(hidden)]
    pub fn is(self, id: PeerId, name: Id) -> bool {
        self == Self::Id(id) || self == Self::Named(name)
    }
}

impl From<PeerId> for Peer {
    fn from(id: PeerId) -> Self {
        Self::Id(id)
    }
}

impl From<&str> for Peer {
    fn from(name: &str) -> Self {
        if name == "server" { Self::Id(PeerId::SERVER) } else { Self::Named(Id::of(name)) }
    }
}

/// The game's own identity for a post. Posts of one event with one key are one sound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    /// The simulation tick on which it happened.
    pub tick: u64,
    /// Whatever made the sound, by any number that all machines agree on.
    pub emitter: u32,
    /// Tells apart posts that share the tick and the emitter.
    pub ordinal: u32,
}

impl Key {
    /// The seed of every post of `event` with this key.
    #[doc(hidden)]
    pub fn seed(self, event: Id) -> u64 {
        let within_tick = u64::from(self.emitter) << 32 | u64::from(self.ordinal);
        fold_seed(fold_seed(u64::from(event.0), self.tick), within_tick)
    }
}

/// Derives one seed from another. The protocol fixes it, so it is apart from the hash behind draws.
pub fn fold_seed(seed: u64, value: u64) -> u64 {
    let scramble = |mut bits: u64| {
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    };
    scramble(scramble(seed.wrapping_add(0x9e37_79b9_7f4a_7c15)) ^ value)
}

/// How many keyed one-shots a machine remembers. Beyond it the oldest is forgotten.
pub const REMEMBERED_KEYS: usize = 4096;

/// The keyed posts that this machine has played, so that none plays twice.
#[derive(Debug)]
pub struct Keys {
    handles: FxHashMap<(Id, Key), Handle>,
    keys: FxHashMap<Handle, (Id, Key)>,
    order: VecDeque<Handle>,
}

impl Default for Keys {
    fn default() -> Self {
        // At under half their capacity, the tables reuse their memory for ever.
        let room = 2 * REMEMBERED_KEYS + 2;
        Self {
            handles: FxHashMap::with_capacity_and_hasher(room, Default::default()),
            keys: FxHashMap::with_capacity_and_hasher(room, Default::default()),
            order: VecDeque::with_capacity(REMEMBERED_KEYS),
        }
    }
}

impl Keys {
    /// The post that has this key.
    pub fn get(&self, event: Id, key: Key) -> Option<Handle> {
        self.handles.get(&(event, key)).copied()
    }

    /// Gives a key that no post has to `handle`.
    pub fn insert(&mut self, event: Id, key: Key, handle: Handle) {
        if self.order.len() == REMEMBERED_KEYS
            && let Some(oldest) = self.order.pop_front()
        {
            self.forget(oldest);
        }
        self.order.push_back(handle);
        self.handles.insert((event, key), handle);
        self.keys.insert(handle, (event, key));
    }

    /// Frees the key of a post that was taken back.
    pub fn forget(&mut self, handle: Handle) {
        if let Some(key) = self.keys.remove(&handle) {
            self.handles.remove(&key);
        }
    }

    /// Frees every key, as ticks start again in a new match.
    pub fn clear(&mut self) {
        self.handles.clear();
        self.keys.clear();
        self.order.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_key_makes_room_for_a_new_one() {
        let key = |tick| Key { tick, ..Key::default() };
        let mut keys = Keys::default();
        for tick in 0..=REMEMBERED_KEYS as u64 {
            keys.insert(Id(1), key(tick), Handle(tick));
        }
        assert_eq!(keys.get(Id(1), key(0)), None);
        assert_eq!(keys.get(Id(1), key(1)), Some(Handle(1)));
        assert_eq!(keys.get(Id(2), key(1)), None);
    }
}
