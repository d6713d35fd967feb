//! The words of a session that the game's side needs even when it is built without a network.

use std::collections::VecDeque;
use std::fmt;

use arrayvec::ArrayVec;
use cuewire_dsp::{Frame, HostTime, SampleRate, SessionTime};
use glam::Vec3;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::space::MAX_LISTENERS;
use crate::tempo::Tempo;
use crate::{Handle, Id, Owner};

/// A machine in a session. The server gives it out, and a peer keeps it when it reconnects.
///
/// Plain data: safe on any thread.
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
///
/// Plain data: safe on any thread.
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

/// Where a peer hears from; empty if that is unknown.
pub type Listeners = ArrayVec<Vec3, MAX_LISTENERS>;

/// The longest name of a peer or a scene, in bytes of UTF-8.
pub const MAX_NAME_BYTES: usize = 64;
/// The most scenes that a peer is ready in at once.
pub const MAX_SCENES: usize = 64;

/// What a game can ask that means nothing without a session.
#[derive(Clone, Debug, PartialEq)]
pub enum SessionCall {
    /// Only the server may ask this.
    Server(ServerCall),
    /// Starts or stops sending an entity's motions to other peers.
    Publish(u32, bool),
    /// Asks to own an entity.
    Claim(u32),
    /// Is ready in a scene.
    Ready(String),
    /// Leaves a scene.
    LeaveScene(Id),
    /// Measures the clock afresh.
    Resync,
    /// Gives a reading of the game's own network clock, taken at this instant.
    Time(HostTime, SessionTime),
    /// Sets the seconds after its time at which another's ordinary post is heard; 0 for on arrival.
    PlayoutDelay(f64),
    /// Sets the seconds of output latency that the device does not report.
    DeviceOffset(f64),
}

/// What only the server's own game can ask for. An order about a peer that the server does not know does nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum ServerCall {
    /// Puts a peer in a group, or takes it out.
    Group(Peer, Id, bool),
    /// Gives an entity an owner, or none.
    Own(u32, Option<Peer>),
    /// Hides an entity from a peer, or shows it again.
    Hide(u32, Peer, bool),
    /// Says where a peer hears from; with none, its own reports count again.
    Listeners(Peer, Listeners),
    /// Sends a peer away, with a reason.
    Kick(Peer, String),
    /// Keeps a peer's voice chat from everyone, or stops doing so.
    Silence(Peer, bool),
    /// Sets beats a minute and beats a bar, no earlier than this time.
    Tempo(f64, u32, Option<SessionTime>),
    /// Carries on a tempo from before the session.
    AdoptTempo(Tempo),
}

/// The game's own identity for a post. Posts of one event with one key are one sound.
///
/// Plain data: safe on any thread.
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

/// How many keyed posts a machine remembers. Beyond it the oldest is forgotten.
const REMEMBERED_KEYS: usize = 4096;
/// Seconds for which it remembers one, since a game's ticks start again in its next match.
const KEY_TIME: f64 = 10.0;

/// The keyed posts that this machine has played, so that none plays twice.
#[derive(Debug)]
pub struct Keys {
    handles: FxHashMap<(Id, Key), Handle>,
    /// With whether the post is a loop that has ended.
    keys: FxHashMap<Handle, ((Id, Key), bool)>,
    order: VecDeque<(Frame, Handle)>,
    lifetime: u64,
}

impl Keys {
    /// None yet, for an engine of this rate.
    pub fn new(rate: SampleRate) -> Self {
        // At under half their capacity, the tables reuse their memory for ever.
        let room = 2 * REMEMBERED_KEYS + 2;
        Self {
            handles: FxHashMap::with_capacity_and_hasher(room, Default::default()),
            keys: FxHashMap::with_capacity_and_hasher(room, Default::default()),
            order: VecDeque::with_capacity(REMEMBERED_KEYS),
            lifetime: rate.frames(KEY_TIME),
        }
    }

    /// Gives a key to `handle`, or else returns the post that has it.
    pub fn claim(&mut self, event: Id, key: Key, handle: Handle, now: Frame) -> Option<Handle> {
        while let Some((_, oldest)) = self.order.pop_front_if(|oldest| now - oldest.0 > self.lifetime) {
            self.forget(oldest);
        }
        if let Some(&first) = self.handles.get(&(event, key)) {
            return Some(first);
        }
        if self.order.len() == REMEMBERED_KEYS
            && let Some((_, oldest)) = self.order.pop_front()
        {
            self.forget(oldest);
        }
        self.order.push_back((now, handle));
        self.handles.insert((event, key), handle);
        self.keys.insert(handle, ((event, key), false));
        None
    }

    /// Frees the key of a post that was taken back.
    pub fn forget(&mut self, handle: Handle) {
        if let Some((key, _)) = self.keys.remove(&handle) {
            self.handles.remove(&key);
        }
    }

    /// Notes that a loop has ended.
    pub fn end(&mut self, handle: Handle) {
        self.keys.entry(handle).and_modify(|known| known.1 = true);
    }

    /// Frees a key if its loop has ended, for the same loop to come back.
    pub fn revive(&mut self, event: Id, key: Key) {
        if let Some(&handle) = self
            .handles
            .get(&(event, key))
            .filter(|handle| self.keys.get(handle).is_some_and(|known| known.1))
        {
            self.forget(handle);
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

    fn claim(keys: &mut Keys, tick: u64, handle: u64, frame: u64) -> Option<Handle> {
        keys.claim(Id(1), Key { tick, ..Key::default() }, Handle(handle), Frame(frame))
    }

    #[test]
    fn the_oldest_key_makes_room_for_a_new_one() {
        let mut keys = Keys::new(SampleRate(1));
        for tick in 0..=REMEMBERED_KEYS as u64 {
            assert_eq!(claim(&mut keys, tick, tick, 0), None);
        }
        assert_eq!(claim(&mut keys, 1, 9000, 0), Some(Handle(1)));
        assert_eq!(claim(&mut keys, 0, 9001, 0), None);
    }

    #[test]
    fn a_key_is_free_again_after_ten_seconds() {
        let mut keys = Keys::new(SampleRate(1));
        assert_eq!(claim(&mut keys, 7, 1, 0), None);
        assert_eq!(claim(&mut keys, 7, 2, 10), Some(Handle(1)));
        assert_eq!(claim(&mut keys, 7, 3, 11), None);
    }
}
