//! Notices that wait for the game, and the record of recent posts that they leave.

use std::collections::VecDeque;

use crossbeam_channel::{Receiver, Sender, TrySendError};
use cuewire_model::Id;
use cuewire_model::bank::Bank;
use cuewire_model::notice as raw;

use super::{Happened, MusicPoint, Name, Names, Notice, RecentPost};
use crate::Play;

const RECENT_POSTS: usize = 64;

pub(crate) struct Inbox {
    names: Names,
    unread: VecDeque<Notice>,
    room: usize,
    /// OSC servers, which get copies whether or not the game reads its own.
    listeners: Vec<Sender<Notice>>,
    dropped: u64,
    dropped_copies: u64,
    /// The game has asked for a notice. One that never does is missing none.
    is_read: bool,
    recent: VecDeque<RecentPost>,
}

impl Inbox {
    pub(crate) fn new(room: usize, bank: &Bank) -> Self {
        let mut names = Names::default();
        names.learn(bank);
        let (unread, recent) = (VecDeque::with_capacity(room), VecDeque::with_capacity(RECENT_POSTS));
        Self {
            names,
            unread,
            room,
            listeners: Vec::new(),
            dropped: 0,
            dropped_copies: 0,
            is_read: false,
            recent,
        }
    }

    pub(crate) fn names(&mut self) -> &mut Names {
        &mut self.names
    }

    pub(crate) fn pop(&mut self) -> Option<Notice> {
        self.unread.pop_front()
    }

    /// How many were dropped because too many were unread.
    pub(crate) fn dropped(&self) -> u64 {
        self.dropped
    }

    pub(crate) fn note_reader(&mut self) {
        self.is_read = true;
    }

    /// How many were dropped that somebody would have read.
    pub(crate) fn missed(&self) -> u64 {
        self.dropped_copies + if self.is_read { self.dropped } else { 0 }
    }

    /// Oldest first.
    pub(crate) fn recent(&self) -> impl Iterator<Item = &RecentPost> {
        self.recent.iter()
    }

    /// The name of an event; empty if no bank of this engine has had it.
    pub(crate) fn event_name(&self, event: Id) -> Name {
        self.names.event(event)
    }

    /// Takes a notice in the audio thread's terms.
    pub(crate) fn receive(&mut self, notice: raw::Notice) {
        let notice = self.translate(notice);
        self.remember(&notice);
        self.push(notice);
    }

    /// Records a post whose caller has been told that it failed.
    pub(crate) fn remember_only(&mut self, notice: raw::Notice) {
        self.remember(&self.translate(notice));
    }

    /// Adds a notice, unless too many are unread.
    pub(crate) fn push(&mut self, notice: Notice) {
        self.copy(&notice, self.room);
        if self.unread.len() < self.room {
            self.unread.push_back(notice);
        } else {
            self.dropped += 1;
        }
    }

    /// Adds a rare notice that the game must not miss, even if others have filled the room. For a game that never
    /// reads any, twice the room is the end.
    pub(crate) fn push_important(&mut self, notice: Notice) {
        self.copy(&notice, usize::MAX);
        if self.unread.len() < self.room.saturating_mul(2) {
            self.unread.push_back(notice);
        } else {
            self.dropped += 1;
        }
    }

    /// A copy of every later notice, with the same room as the game has.
    pub(crate) fn listen(&mut self) -> Receiver<Notice> {
        let (sender, receiver) = crossbeam_channel::bounded(self.room.saturating_mul(2));
        self.listeners.push(sender);
        receiver
    }

    fn copy(&mut self, notice: &Notice, room: usize) {
        self.listeners.retain(|listener| {
            let is_full = listener.len() >= room;
            self.dropped_copies += u64::from(is_full);
            is_full || !matches!(listener.try_send(notice.clone()), Err(TrySendError::Disconnected(_)))
        });
    }

    fn translate(&self, notice: raw::Notice) -> Notice {
        match notice {
            raw::Notice::Beat { frame, bar, beat } => Notice::Beat { frame, bar, beat },
            raw::Notice::Music { frame, time, handle, event, segment, bar, beat, what } => {
                let what = match what {
                    raw::MusicPoint::Transition(value) => MusicPoint::Transition(self.names.part(value)),
                    raw::MusicPoint::Segment => MusicPoint::Segment,
                    raw::MusicPoint::Bar => MusicPoint::Bar,
                    raw::MusicPoint::Beat => MusicPoint::Beat,
                    raw::MusicPoint::Marker(id) => MusicPoint::Marker(self.names.part(id)),
                };
                let (event, segment) = (self.event_name(event), self.names.part(segment.unwrap_or_default()));
                Notice::Music { play: Play(handle), event, frame, time, segment, bar: bar.into(), beat, what }
            }
            raw::Notice::Subtitle { frame, time, handle, event } => {
                let (event, text) = (self.event_name(event), self.names.subtitle(event));
                Notice::Subtitle { play: Play(handle), event, frame, time, text }
            }
            raw::Notice::Play { frame, handle, event, origin, what } => {
                let what = match what {
                    raw::Happened::Started => Happened::Started,
                    raw::Happened::Looped => Happened::Looped,
                    raw::Happened::Marker(id) => Happened::Marker(self.names.part(id)),
                    raw::Happened::Silent(reason) => Happened::Silent(reason),
                    raw::Happened::Audible => Happened::Audible,
                    raw::Happened::Finished(reason) => Happened::Finished(reason),
                    raw::Happened::Refused(reason) => Happened::Refused(reason),
                };
                Notice::Play { play: Play(handle), event: self.event_name(event), frame, origin, what }
            }
        }
    }

    fn remember(&mut self, notice: &Notice) {
        let &Notice::Play { play, frame, ref what, .. } = notice else { return };
        if let Some(post) = RecentPost::begun_by(notice) {
            if self.recent.len() == RECENT_POSTS {
                self.recent.pop_front();
            }
            self.recent.push_back(post);
        }
        if !matches!(what, Happened::Looped | Happened::Marker(_))
            && let Some(post) = self.recent.iter_mut().rev().find(|post| post.play == play)
        {
            post.follow(what, frame);
        }
    }
}
