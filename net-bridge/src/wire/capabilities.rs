//! What a connection can carry beyond version 1.

/// A set of groups of optional messages. A group is sent only if both ends have named it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities(pub u64);

impl Capabilities {
    /// Only the messages of version 1.
    pub const NONE: Self = Self(0);
    /// The server keeps each loop's history and decides its fate, and sends both.
    pub const HISTORY: Self = Self(1);
    /// Each end tells of a new bank, the server of a post that is addressed to nobody, and a client of its clock.
    pub const WARNINGS: Self = Self(2);
    /// Voice chat.
    pub const VOICE: Self = Self(4);
    /// A welcome names the session in a way that outlasts its host.
    pub const LINEAGE: Self = Self(8);
    /// The client wants a copy of the session, so that it can become the host.
    pub const STANDBY: Self = Self(16);
    /// All that this program knows.
    pub const ALL: Self = Self(31).without(if super::HAS_VOICE_CHAT { Self::NONE } else { Self::VOICE });

    /// These, less some.
    #[must_use]
    pub const fn without(self, some: Self) -> Self {
        Self(self.0 & !some.0)
    }

    /// Whether it has all of `needed`.
    pub fn has(self, needed: Self) -> bool {
        self.0 & needed.0 == needed.0
    }

    /// Those that this program knows too.
    #[must_use]
    pub fn known(self) -> Self {
        Self(self.0 & Self::ALL.0)
    }
}
