//! Names as numbers, and the identities of plays and emitters.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// A name as a number that is the same in every build and on every platform: 32-bit FNV-1a of the name's
/// UTF-8 in Unicode normal form C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(pub u32);

impl Id {
    /// The bus that every other one feeds.
    pub const MASTER: Self = Self::of_ascii("master");
    /// The built-in local switch whose value is [`Self::OWN`] or [`Self::OTHER`].
    pub const PERSPECTIVE: Self = Self::of_ascii("perspective");
    /// This machine made the post, or owns its emitter.
    pub const OWN: Self = Self::of_ascii("own");
    /// Another machine did.
    pub const OTHER: Self = Self::of_ascii("other");

    const OFFSET_BASIS: Self = Self(0x811c_9dc5);

    /// The id of a name.
    pub fn of(name: &str) -> Self {
        if name.is_ascii() {
            return Self::of_ascii(name);
        }
        name.nfc()
            .fold(Self::OFFSET_BASIS, |id, letter| id.followed_by(letter.encode_utf8(&mut [0; 4]).as_bytes()))
    }

    const fn of_ascii(name: &str) -> Self {
        Self::OFFSET_BASIS.followed_by(name.as_bytes())
    }

    const fn followed_by(mut self, bytes: &[u8]) -> Self {
        let mut index = 0;
        while index < bytes.len() {
            self.0 = (self.0 ^ bytes[index] as u32).wrapping_mul(0x0100_0193);
            index += 1;
        }
        self
    }
}

/// One post. Its maker mints it and never uses it again, so a stale handle touches nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Handle(pub u64);

impl Handle {
    /// Set in the handles that the bridge mints, to keep them apart from the game's.
    pub const REMOTE: u64 = 1 << 63;
}

/// Where a value is kept. A play looks in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scope {
    /// On one post.
    Play(Handle),
    /// On an emitter.
    Emitter(EmitterId),
    /// For everything.
    Global,
}

/// Something that sounds are attached to. It exists from its first use until it is destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EmitterId(pub u64);

impl EmitterId {
    const ENTITY: u64 = 1 << 63;

    /// The emitter that stands for an entity's network id on every machine.
    pub const fn entity(network_id: u32) -> Self {
        Self(Self::ENTITY | network_id as u64)
    }

    /// The network id, unless the emitter is local.
    pub const fn network_id(self) -> Option<u32> {
        if self.0 & Self::ENTITY != 0 { Some(self.0 as u32) } else { None }
    }
}

/// Whose a play is, which bounds what its event's actions may touch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Owner {
    /// Not networked. Its actions touch anything.
    #[default]
    Local,
    /// The server's. Its actions touch any play, and leave replicated values to the session.
    Server,
    /// A client's. Its actions touch only that client's plays, and leave replicated values to the session.
    Peer(u32),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_fnv_1a_as_published() {
        assert_eq!(Id::of("a"), Id(0xe40c_292c));
        assert_eq!(Id::of("foobar"), Id(0xbf9c_f968));
    }

    #[test]
    fn both_normal_forms_of_a_name_have_one_id() {
        assert_eq!(Id::of("caf\u{e9}"), Id::of("cafe\u{301}"));
        assert_ne!(Id::of("caf\u{e9}"), Id::of("cafe"));
    }
}
