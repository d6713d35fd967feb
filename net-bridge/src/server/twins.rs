//! Posts with one key, which are one sound whoever makes them.

use std::collections::VecDeque;

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::bank::Event;
use cuewire_model::session::{Key, PeerId};
use rustc_hash::FxHashMap;

use super::index::PeerSet;
use super::{Server, Timer};
use crate::journal::Trace;
use crate::notice::Rejection;
use crate::wire::{Ask, Cause, Down, SoundId, WirePost};

/// Seconds for which a key is remembered. A twin that comes later is a new sound.
const KEY_TIME: f64 = 10.0;
const MAX_KEYS: usize = 1 << 17;
/// Seconds for which a client's prediction of another's post waits for that post.
const DOUBT_TIME: f64 = 0.5;

#[derive(Debug, Default)]
pub(super) struct Twins {
    /// The first post with each key and, unless it is kept, who has it.
    first: FxHashMap<(Id, Key), (SoundId, Option<PeerSet>)>,
    order: VecDeque<(SessionTime, (Id, Key))>,
}

impl Twins {
    pub fn insert(&mut self, post: &WirePost, told: Option<PeerSet>, now: SessionTime) {
        let Some(key) = post.key.map(|key| (post.event, key)) else { return };
        if self.order.len() >= MAX_KEYS {
            self.forget_oldest();
        }
        // A kept sound's key starts to age when the sound ends.
        if told.is_some() {
            self.order.push_back((now, key));
        }
        self.first.insert(key, (post.id, told));
    }

    /// Notes that a kept sound is over. Its key is free at once if its poster may announce it again.
    pub fn ended(&mut self, post: &WirePost, now: SessionTime, may_return: bool) {
        match post.key.map(|key| (post.event, key)) {
            Some(key) if may_return => _ = self.first.remove(&key),
            Some(key) => self.order.push_back((now, key)),
            None => {}
        }
    }

    pub fn sweep(&mut self, now: SessionTime) {
        while self.order.front().is_some_and(|oldest| now.seconds_since(oldest.0) > KEY_TIME) {
            self.forget_oldest();
        }
    }

    fn forget_oldest(&mut self) {
        if let Some((_, key)) = self.order.pop_front() {
            self.first.remove(&key);
        }
    }
}

impl Server {
    /// Says whether an earlier post has this one's key, in which case the two have been made one.
    pub(super) fn merge(&mut self, ask: &Ask, event: &Event, kept: bool) -> bool {
        let Some(key) = ask.post.key.map(|key| (event.id, key)) else { return false };
        let Some((first, told)) = self.twins.first.get_mut(&key).map(|twin| (twin.0, twin.1.take())) else {
            return false;
        };
        if let Some(mut told) = told {
            if !kept {
                // The second may be for more peers than the first.
                self.relay(ask, event, &mut told);
            }
            self.twins.first.insert(key, (first, Some(told)));
        } else if let Some(sound) = self.sounds.get_mut(&first).filter(|sound| sound.post.key == ask.post.key)
            && ask.post.id.poster == PeerId::SERVER
        {
            // The server's own word overrules a client's prediction of it.
            sound.audience = ask.audience.clone();
            self.hand_over(first, PeerId::SERVER);
            self.reconcile_all(first, Cause::Posted);
        }
        self.answer_twin(ask.post.id, first);
        true
    }

    fn answer_twin(&mut self, id: SoundId, first: SoundId) {
        self.journal.trace(Trace::Merged(id, first));
        self.seats.send(id.poster, &Down::Merged(id.number, first));
    }

    /// Deals with a post that its poster has no right to. With a key, it may be a prediction of one that someone
    /// with the right has made or is about to.
    pub(super) fn doubt(&mut self, post: &WirePost, why: Rejection) -> Result<(), Rejection> {
        let Some(key) = post.key.map(|key| (post.event, key)) else { return Err(why) };
        match self.twins.first.get(&key) {
            Some(twin) => self.answer_twin(post.id, twin.0),
            None => _ = self.set_timer(self.now.plus_seconds(DOUBT_TIME), Timer::Doubt(post.id, key, why)),
        }
        Ok(())
    }

    pub(super) fn end_doubt(&mut self, id: SoundId, key: (Id, Key), why: Rejection) {
        match self.twins.first.get(&key) {
            Some(twin) => self.answer_twin(id, twin.0),
            None => self.reject(id, why),
        }
    }
}
