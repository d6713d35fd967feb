//! What a session tells the game.

use cuewire_model::session::PeerId;
use cuewire_model::{Handle, Id};
use serde::Serialize;

use crate::transport::Hangup;
use crate::version::{FIRST_VERSION, VERSION};

/// Something that happened to the session, or to a peer of the session that this machine hosts.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "what", rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionNotice {
    /// The server has admitted this machine, for the first time or again.
    #[non_exhaustive]
    Joined {
        /// This machine's id.
        peer: PeerId,
    },
    /// A snapshot's values are in force, and its loops have been started or wait only for the clock.
    #[non_exhaustive]
    SnapshotApplied {
        /// Its scene, or none for the one that comes on joining.
        scene: Option<String>,
    },
    /// The connection failed or was lost, and will be tried again.
    #[non_exhaustive]
    Retrying {
        /// What happened.
        cause: Ending,
    },
    /// The server is lost or has ended the session, and others' loops play on for the time that `linger` gives.
    /// Now is the moment to `migrate`.
    #[non_exhaustive]
    Lingering {
        /// What happened.
        cause: Ending,
    },
    /// This machine is no longer in a session.
    #[non_exhaustive]
    Ended {
        /// Why.
        cause: Ending,
    },
    /// Another machine's bank has other definitions, on joining or after a change of either bank. The session goes on, and skips unknown events.
    #[non_exhaustive]
    BankMismatch {
        /// The other machine.
        peer: PeerId,
    },
    /// This machine has posted to a peer, a group or a scene that the session does not have. The post stands for
    /// any other addressee, and a loop waits for this one. It is told once in 10 s for each event.
    #[non_exhaustive]
    UnknownAddressee {
        /// The post's event.
        event: String,
        /// What is missing.
        addressee: Addressee,
    },
    /// This machine has gained or lost an entity.
    #[non_exhaustive]
    Ownership {
        /// Its network id.
        entity: u32,
        /// Whether this machine owns it now.
        owned: bool,
    },
    /// A peer that this machine hears has begun or ceased to speak, or this machine has.
    #[non_exhaustive]
    Speaking {
        /// Who.
        peer: PeerId,
        /// What it calls itself; empty for this machine.
        name: String,
        /// The event that its voice plays through.
        event: String,
        /// The network id of what its voice follows.
        entity: Option<u32>,
        /// Whether it speaks now.
        speaking: bool,
    },
    /// To the server: a peer has been admitted.
    #[non_exhaustive]
    PeerJoined {
        /// Its id.
        peer: PeerId,
        /// What it calls itself.
        name: String,
    },
    /// To the server: a peer is ready in a scene.
    #[non_exhaustive]
    PeerReady {
        /// Which peer.
        peer: PeerId,
        /// Which scene.
        scene: String,
    },
    /// To the server: a peer has left a scene, and is still connected.
    #[non_exhaustive]
    PeerLeftScene {
        /// Which peer.
        peer: PeerId,
        /// Which scene.
        scene: String,
    },
    /// To the server: a peer's connection has ended.
    #[non_exhaustive]
    PeerDisconnected {
        /// Which peer.
        peer: PeerId,
        /// Why.
        cause: Ending,
    },
    /// To the server: a snapshot is about to be taken for a peer.
    #[non_exhaustive]
    SnapshotStarted {
        /// Which peer.
        peer: PeerId,
        /// Its scene, or none for the one that comes on joining.
        scene: Option<String>,
    },
    /// To the server: the snapshot is on its way.
    #[non_exhaustive]
    SnapshotSent {
        /// Which peer.
        peer: PeerId,
        /// Its scene, or none for the one that comes on joining.
        scene: Option<String>,
    },
}

/// See [`SessionNotice::UnknownAddressee`].
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Addressee {
    /// A peer that has not joined, or has left.
    Peer,
    /// A group with no member.
    Group,
    /// A scene in which no machine is ready.
    Scene,
}

/// Why a connection or a session ended.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Ending {
    /// The peer chose to leave.
    #[error("the peer left")]
    Left,
    /// The server ended the session.
    #[error("the server ended the session")]
    Closed,
    /// The transport lost the connection, or could not make it.
    #[error(transparent)]
    Transport(Hangup),
    /// The other end speaks this other version of the protocol.
    #[error("the other end speaks version {0} of the protocol, and this one version {VERSION}")]
    Version(u16),
    /// The server has as many peers as it takes.
    #[error("the session is full")]
    Full,
    /// The server's game refused the peer or sent it away, with this reason.
    #[error("the server refused this peer: {0}")]
    Refused(String),
    /// A message broke the protocol in this way.
    #[error("a message was malformed: {0}")]
    Malformed(String),
    /// The peer sent more messages than the server allows.
    #[error("the peer sent too many messages")]
    Flood,
    /// The peer did not take what was sent to it.
    #[error("the peer fell too far behind")]
    TooSlow,
}

impl Ending {
    pub(crate) fn to_wire(&self) -> (u8, &str) {
        match self {
            Self::Closed | Self::Left | Self::Transport(_) => (0, ""),
            Self::Version(_) => (1, ""),
            Self::Full => (2, ""),
            Self::Refused(text) => (3, text),
            Self::Malformed(text) => (4, text),
            Self::Flood => (5, ""),
            Self::TooSlow => (6, ""),
        }
    }

    pub(crate) fn from_wire(code: u8, text: String) -> Self {
        match code {
            0 => Self::Closed,
            1 => Self::Version(FIRST_VERSION),
            2 => Self::Full,
            4 => Self::Malformed(text),
            5 => Self::Flood,
            6 => Self::TooSlow,
            _ => Self::Refused(text),
        }
    }
}

impl Serialize for Ending {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

/// Why the server did not accept a post, a stop or a change.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rejection {
    /// The server's bank has no such event.
    #[error("the server's bank has no such event")]
    UnknownEvent,
    /// Clients may not post the event.
    #[error("only the server may post this event")]
    ServerOnly,
    /// The entity or the loop is another's.
    #[error("it belongs to another peer")]
    NotOwner,
    /// The poster is not in the group that it posted to.
    #[error("the poster is not in that group")]
    NotInGroup,
    /// The poster is not ready in the post's scene.
    #[error("the poster is not ready in that scene")]
    NotInScene,
    /// The peer's or the event's rate limit was reached.
    #[error("too many posts in too short a time")]
    TooFrequent,
    /// The peer or the session has as many loops and pending posts as it may.
    #[error("too many loops")]
    TooManyLoops,
    /// The sound is too far from the poster's listener.
    #[error("the sound is too far from the poster")]
    TooFar,
    /// An endless event was posted as a one-shot.
    #[error("the event never ends, so it must be posted as a loop")]
    Endless,
    /// It waits for a beat, and the session has no tempo.
    #[error("the session has no tempo")]
    NoTempo,
    /// It reached the server too long after it was made, or is scheduled more than an hour ahead.
    #[error("its time is too far from the present")]
    Untimely,
    /// The loop was stopped while its owner was away.
    #[error("the loop was stopped while its owner was away")]
    Gone,
    /// No answer came in time.
    #[error("the server never confirmed it")]
    Unconfirmed,
    /// The game's validator gave this reason.
    #[error("{0}")]
    Vetoed(String),
    /// The server carries no voice chat, or none of this peer's.
    #[error("the server does not let this peer use voice chat")]
    NoVoiceChat,
}

impl Rejection {
    /// In the order of their codes, from 1. Code 0 is a veto.
    const CODED: [Self; 14] = [
        Self::UnknownEvent,
        Self::ServerOnly,
        Self::NotOwner,
        Self::NotInGroup,
        Self::NotInScene,
        Self::TooFrequent,
        Self::TooManyLoops,
        Self::TooFar,
        Self::Endless,
        Self::NoTempo,
        Self::Untimely,
        Self::Gone,
        Self::Unconfirmed,
        Self::NoVoiceChat,
    ];

    pub(crate) fn to_wire(&self) -> (u8, &str) {
        match self {
            Self::Vetoed(text) => (0, text),
            _ => (Self::CODED.iter().position(|coded| coded == self).map_or(0, |index| index as u8 + 1), ""),
        }
    }

    pub(crate) fn from_wire(code: u8, text: String) -> Self {
        Self::CODED.get(usize::from(code).wrapping_sub(1)).cloned().unwrap_or(Self::Vetoed(text))
    }
}

/// A notice on its way from the bridge to the game.
#[derive(Clone, Debug, PartialEq)]
pub enum News {
    /// Of the session.
    Session(SessionNotice),
    /// A post of this event, or a stop or change of it, was not accepted.
    Rejected(Handle, Id, Rejection),
}
