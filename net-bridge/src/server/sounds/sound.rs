//! One sound that the server keeps, and the messages that tell a peer of it.

use cuewire_dsp::SessionTime;
use cuewire_model::bank::{ActionKind, Bank, Event, NodeKind, OnDestroy};
use cuewire_model::notice::Reason;
use cuewire_model::rules::Identity;
use cuewire_model::session::PeerId;
use cuewire_model::{EmitterId, Handle};
use glam::Vec3;

use super::playback::Playback;
use crate::server::context::Context;
use crate::server::peers::PeerSet;
use crate::server::timers::TimerKey;
use crate::wire::{Adjustment, Ask, Audience, Capabilities, Cause, Down, Moment, Optional, Start, WirePost};

/// Seconds for which a one-shot is kept after its start, at least, so that a stop can still follow it.
const AFTERLIFE: f64 = 10.0;
/// Changes of pitch move a loop's start back by no more than this many seconds.
const OLDEST: f64 = 1e7;
/// Marks the handle by which the server's game names a loop that it does not play. The rest is the loop's serial.
const UNHEARD: u64 = Handle::REMOTE | 1 << 62;

/// How a sound ends.
#[derive(Clone, Copy, Debug)]
pub(in crate::server) enum End {
    Stop {
        fade: f32,
        equal_power: bool,
    },
    /// Stolen or refused.
    Cancel(Reason),
}

impl End {
    pub const PLAIN: Self = Self::Stop { fade: 0.0, equal_power: false };
}

/// Its fields are for the files of this folder.
#[derive(Debug)]
pub(super) struct Sound {
    pub post: WirePost,
    pub audience: Audience,
    pub owner: PeerId,
    pub lasting: bool,
    pub playback: Box<Playback>,
    /// Its place among all that have been posted.
    pub serial: u64,
    pub posted: SessionTime,
    /// When its limits are looked at, unless they have been.
    pub admission: Option<SessionTime>,
    /// A scheduled end.
    pub ending: Option<(End, Moment)>,
    /// Scheduled changes, in order of time.
    pub pending: Vec<(SessionTime, Adjustment)>,
    /// It has been stopped, and is kept for joiners while it fades.
    pub is_fading: bool,
    /// It was paused by its entity's end, and nobody is sent it unless it is resumed.
    pub is_dormant: bool,
    /// No further peer is sent it after this.
    pub closes: SessionTime,
    pub expires: Option<SessionTime>,
    /// For [`Self::next_due`].
    pub timer: Option<TimerKey>,
    // What its event said when it was posted, since the bank may change.
    pub range: Option<f32>,
    pub priority: u8,
    pub in_snapshots: bool,
    pub outlives_owner: bool,
    pub on_destroy: OnDestroy,
    /// Only peers in `near`, and those with no listener, get it.
    pub culled: bool,
    pub near: PeerSet,
    /// The peers that have it, or will when their budget allows.
    pub viewers: PeerSet,
    /// Those that had it under an earlier host, and get it even if snapshots leave it out.
    pub inherited_by: PeerSet,
}

impl Sound {
    pub fn new(cx: &Context, ask: Ask, event: &Event, playback: Box<Playback>, serial: u64) -> Self {
        let (start, poster) = (playback.start().time, ask.post.id.poster);
        let resumable = if ask.lasting { f64::INFINITY } else { event.net.resume_seconds };
        let mut viewers = PeerSet::default();
        viewers.set(poster, ask.heard);
        Self {
            post: ask.post,
            audience: ask.audience,
            owner: poster,
            lasting: ask.lasting,
            playback,
            serial,
            posted: cx.now,
            admission: None,
            ending: None,
            pending: Vec::new(),
            is_fading: false,
            is_dormant: false,
            closes: start.plus_seconds(resumable).max(cx.now),
            expires: (!ask.lasting).then(|| start.plus_seconds(resumable.max(AFTERLIFE))),
            timer: None,
            range: event.range(),
            priority: event.priority,
            in_snapshots: event.net.snapshot,
            outlives_owner: event.net.outlives_owner,
            on_destroy: event.on_destroy,
            culled: false,
            near: PeerSet::default(),
            viewers,
            inherited_by: PeerSet::default(),
        }
    }

    pub fn identity(&self) -> Identity {
        let (post, owner) = (&self.post, self.owner.as_owner());
        Identity {
            handle: post.id.as_handle(),
            event: post.event,
            emitter: post.entity.map(EmitterId::entity),
            owner,
        }
    }

    /// The handle by which the server's game names it if it does not play it.
    pub fn unheard_handle(&self) -> Handle {
        Handle(UNHEARD | self.serial)
    }

    pub fn is_unheard_handle(handle: Handle) -> bool {
        handle.0 & UNHEARD == UNHEARD
    }

    /// Whether further peers are sent it.
    pub fn is_open(&self, now: SessionTime) -> bool {
        now <= self.closes && !self.is_dormant
    }

    /// When it next has something to do.
    pub fn next_due(&self) -> Option<SessionTime> {
        let (ending, change) =
            (self.ending.map(|ending| ending.1.time), self.pending.first().map(|first| first.0));
        [self.admission, ending, change, self.expires, self.playback.retrace_due()]
            .into_iter()
            .flatten()
            .min()
    }

    /// Sends it as it is now, with what is scheduled for it.
    pub fn send(&self, cx: &mut Context, peer: PeerId, position: Option<Vec3>, cause: Cause) {
        let (id, past, knows_history) =
            (self.post.id, self.playback.past(), cx.peers.has(peer, Capabilities::HISTORY));
        let mut start = Start {
            post: self.post.clone().placed(position),
            moment: self.playback.start(),
            owner: self.owner,
            lasting: self.lasting,
            cause,
            past: (knows_history && !past.is_blank()).then(|| Box::new(past.clone())),
        };
        // A peer that takes no history plays a loop's whole age at its newest pitch.
        if let Some(age) =
            self.playback.age_at_newest_pitch(cx.now).filter(|_| !knows_history && self.lasting)
            && cx.bank.events.get(self.post.event).is_some_and(|event| runs_at_its_pitch(event, &cx.bank))
        {
            (start.moment.time, start.post.age_micros) = (cx.now.plus_seconds(-age.min(OLDEST)), 0);
        }
        cx.peers.send(peer, &Down::Start(start));
        for &(time, adjustment) in &self.pending {
            cx.peers.send(peer, &Down::Optional(Optional::AdjustAt(id, adjustment, time)));
        }
        self.ending.inspect(|&(end, moment)| self.send_end(cx, peer, end, moment));
    }

    pub fn send_end(&self, cx: &mut Context, peer: PeerId, end: End, moment: Moment) {
        let message = match end {
            End::Stop { fade, .. } => Down::Stop(self.post.id, fade, moment),
            End::Cancel(reason) => Down::Optional(Optional::Cancel(self.post.id, reason, moment)),
        };
        cx.peers.send(peer, &message);
    }

    /// A peer may make a scheduled stop before it hears of an earlier fade, so all must.
    pub fn insist_on_ending(&mut self, cx: &mut Context, peers: &PeerSet) {
        if let Some((End::Stop { fade: 0.0, equal_power }, moment)) = self.ending {
            let end = End::Stop { fade: self.playback.traits().plain_fade(), equal_power };
            self.ending = Some((end, moment));
            peers.iter().for_each(|&peer| self.send_end(cx, peer, end, moment));
        }
    }

    /// A second stop with no fade changes nothing.
    pub fn ignores(&self, end: End) -> bool {
        self.is_fading && matches!(end, End::Stop { fade: 0.0, .. })
    }
}

/// Whether a change of pitch changes how fast an event gets on. A repeat keeps its own time.
fn runs_at_its_pitch(event: &Event, bank: &Bank) -> bool {
    let repeats = |kind: &ActionKind| matches!(kind, ActionKind::Play { node, .. } if matches!(bank.node(*node).kind, NodeKind::Repeat(_)));
    !event.actions.iter().any(|action| repeats(&action.kind))
}
