//! Posts with one key, which are one sound whoever makes them.

use std::collections::VecDeque;

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::session::Key;
use rustc_hash::FxHashMap;

use super::context::Context;
use super::peers::PeerSet;
use super::timers::Timers;
use crate::journal::Trace;
use crate::notice::Rejection;
use crate::wire::{Down, SoundId, WirePost};

/// Seconds for which a key is remembered. A duplicate that comes later is a new sound.
const KEY_TIME: f64 = 10.0;
const MAX_KEYS: usize = 1 << 17;
/// Seconds for which a client's prediction of another's post waits for that post.
const PREDICTION_TIME: f64 = 0.5;

#[derive(Debug, Default)]
pub(super) struct Duplicates {
    /// The first post with each key and, unless it is kept, who has it.
    first: FxHashMap<(Id, Key), (SoundId, Option<PeerSet>)>,
    order: VecDeque<(SessionTime, (Id, Key))>,
    /// Keyed posts that their posters had no right to, with why not.
    predictions: Timers<(SoundId, (Id, Key), Rejection)>,
}

impl Duplicates {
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

    /// The earlier post with this one's key and, unless it is kept, who has it.
    pub fn first_of(&mut self, post: &WirePost) -> Option<(SoundId, Option<&mut PeerSet>)> {
        let (first, told) = self.first.get_mut(&(post.event, post.key?))?;
        Some((*first, told.as_mut()))
    }

    /// Tells a poster that its post is one with an earlier one.
    pub fn answer(cx: &mut Context, id: SoundId, first: SoundId) {
        cx.journal.trace(Trace::Merged(id, first));
        cx.peers.send(id.poster, &Down::Merged(id.number, first));
    }

    /// Deals with a post that its poster has no right to. With a key, it may be a prediction of one that someone
    /// with the right has made or is about to.
    pub fn take_prediction(
        &mut self,
        cx: &mut Context,
        post: &WirePost,
        why: Rejection,
    ) -> Result<(), Rejection> {
        let Some(key) = post.key.map(|key| (post.event, key)) else { return Err(why) };
        match self.first.get(&key) {
            Some(first) => Self::answer(cx, post.id, first.0),
            None => _ = self.predictions.set(cx.now.plus_seconds(PREDICTION_TIME), (post.id, key, why)),
        }
        Ok(())
    }

    /// Notes that a kept sound is over. Its key is free at once if its poster may announce it again.
    pub fn ended(&mut self, key: (Id, Key), now: SessionTime, may_return: bool) {
        if may_return { _ = self.first.remove(&key) } else { self.order.push_back((now, key)) }
    }

    pub fn next_timer(&self) -> Option<SessionTime> {
        self.predictions.next()
    }

    pub fn advance(&mut self, cx: &mut Context) {
        while let Some((id, key, why)) = self.predictions.pop_due(cx.now) {
            match self.first.get(&key) {
                Some(first) => Self::answer(cx, id, first.0),
                None => cx.reject(id, why),
            }
        }
        while self.order.front().is_some_and(|oldest| cx.now.seconds_since(oldest.0) > KEY_TIME) {
            self.forget_oldest();
        }
    }

    fn forget_oldest(&mut self) {
        if let Some((_, key)) = self.order.pop_front() {
            self.first.remove(&key);
        }
    }
}
