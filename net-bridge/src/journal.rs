//! What a server or a client has to report: notices, counts, and for the simulator each post's fate.

use cuewire_model::notice::Reason;
use cuewire_model::session::PeerId;
use cuewire_model::{Handle, Id};

use crate::notice::{News, Rejection, SessionNotice};
use crate::status::SessionCounts;
use crate::wire::SoundId;

/// One step of a post's way.
#[derive(Clone, Debug, PartialEq)]
pub enum Trace {
    /// This machine's game made it, with this handle.
    Posted(SoundId, Handle),
    /// The server rejected it.
    Rejected(SoundId, Rejection),
    /// Its event's limits refused it for everyone.
    Refused(SoundId, Reason),
    /// The server took it as one with the second, which has the same key.
    Merged(SoundId, SoundId),
    /// The server keeps it as a loop, which the server's game can stop by this handle.
    Kept(SoundId, Handle),
    /// The server sent it to a peer.
    Relayed(SoundId, PeerId),
    /// The server kept it from a peer. A loop may still be sent later.
    Withheld(SoundId, PeerId, Withheld),
    /// It arrived here, and has this handle: a new one, or that of a post with the same key.
    Received(SoundId, Id, Handle),
    /// It arrived here and is not played.
    Skipped(SoundId, Skipped),
    /// A new host has given the sounds that it carries on these ids, in place of the first.
    Renamed(Vec<[SoundId; 2]>),
}

/// See [`Trace::Withheld`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withheld {
    /// It is for other peers.
    NotInAudience,
    /// The peer is not ready in its scene.
    NotInScene,
    /// Its entity is hidden from the peer.
    Hidden,
    /// The peer's listeners are out of its range.
    Culled,
    /// It began before the peer came, and its event is left out of snapshots.
    NotInSnapshots,
    /// More important sounds took the peer's bandwidth.
    OverBudget,
}

/// See [`Trace::Skipped`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skipped {
    /// This bank has no such event.
    UnknownEvent,
    /// It took too long to come.
    TooOld,
    /// This machine has left its scene.
    NotInScene,
    /// Its entity never appeared, and it has no position.
    NoPosition,
    /// A queue here was full.
    Full,
}

#[derive(Debug, Default)]
pub(crate) struct Journal {
    pub news: Vec<News>,
    pub counts: SessionCounts,
    /// Absent unless it is wanted.
    pub trace: Option<Vec<Trace>>,
}

impl Journal {
    pub fn new(tracing: bool) -> Self {
        Self { trace: tracing.then(Vec::new), ..Self::default() }
    }

    pub fn tell(&mut self, notice: SessionNotice) {
        self.news.push(News::Session(notice));
    }

    pub fn trace(&mut self, step: Trace) {
        if let Some(trace) = &mut self.trace {
            trace.push(step);
        }
    }
}
