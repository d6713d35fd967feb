//! The actions of networked events, which wait here until they are due.
//!
//! Every machine that gets a post carries out its actions too. The server does so for what outlasts the post, so
//! that peers which never get it agree.

use std::collections::VecDeque;

use cuewire_dsp::{Decibels, SessionTime};
use cuewire_model::bank::{ActionKind, Envelope, Event};
use cuewire_model::rules::{Identity, Outcome};
use cuewire_model::session::PeerId;
use cuewire_model::{EmitterId, Id};
use rustc_hash::FxHashMap;

use super::context::Context;
use super::timers::{TimerKey, Timers};
use crate::wire::{Ask, Audience, Down, Moment, Optional, SoundId};

/// The most that wait in a session, beyond which a client's are left to the peers.
const MAX_WAITING: usize = 1 << 18;
/// The most ducks that a joiner is told of.
const MAX_DUCKS: usize = 64;

/// One action of one post.
#[derive(Clone, Debug)]
pub(super) struct Action {
    pub post: SoundId,
    pub scene: Option<Id>,
    pub moment: Moment,
    /// When the post went out, unless joiners get it too.
    pub relayed: Option<SessionTime>,
    /// When it was announced, if it is now to take what has been posted since.
    pub announced: Option<SessionTime>,
    kind: ActionKind,
    actor: Identity,
    /// When the server carries it out.
    due: SessionTime,
}

impl Action {
    /// Those of a post that are the server's to carry out.
    pub fn all_of(cx: &Context, ask: &Ask, event: &Event, start: Moment) -> Vec<Self> {
        let post = &ask.post;
        let (emitter, owner) = (post.entity.map(EmitterId::entity), post.id.poster.as_owner());
        let actor = Identity { handle: post.id.as_handle(), event: event.id, emitter, owner };
        let relayed = (!ask.lasting && !start.scheduled && event.net.resume_seconds == 0.0).then_some(cx.now);
        let actions = event.actions.iter().filter_map(|action| {
            let outcome = Outcome::of(&action.kind, actor)?;
            // Stops and replicated values hold for everyone, and peers must hear of them in time. The rest hold for
            // the post's audience, which needs no warning.
            let is_announced = matches!(outcome, Outcome::Stop { .. }) || outcome.is_replicated(&cx.bank);
            let is_for_all = ask.audience == Audience::All
                && (post.scene.is_none() || matches!(outcome, Outcome::Pause { .. }));
            let time = start.time.plus_seconds(action.delay - post.age()).max(start.time);
            let moment = Moment { time, scheduled: start.scheduled || time > start.time };
            let due = time.plus_seconds(if is_announced { -cx.peers.lead() } else { 0.0 });
            let (kind, due) = (action.kind.clone(), if moment.scheduled { due } else { cx.now });
            (is_announced || is_for_all).then_some(Self {
                post: post.id,
                scene: post.scene,
                moment,
                relayed,
                announced: None,
                kind,
                actor,
                due,
            })
        });
        actions.collect()
    }

    /// The same at its own moment, if that is still ahead.
    pub fn once_more(&self, now: SessionTime) -> Option<Self> {
        (self.moment.scheduled && self.moment.time > now).then(|| Self {
            announced: Some(now),
            due: self.moment.time,
            ..self.clone()
        })
    }

    /// What it comes to, now that its post is this peer's.
    pub fn outcome(&self, owner: PeerId) -> Option<Outcome> {
        Outcome::of(&self.kind, Identity { owner: owner.as_owner(), ..self.actor })
    }
}

#[derive(Debug, Default)]
pub(super) struct Actions {
    waiting: Timers<Action>,
    by_post: FxHashMap<SoundId, Vec<TimerKey>>,
}

impl Actions {
    /// Keeps an action until it is due, or gives it back if it is.
    pub fn schedule(&mut self, cx: &mut Context, action: Action) -> Option<Action> {
        if action.due <= cx.now {
            return Some(action);
        }
        if self.waiting.len() < MAX_WAITING || action.post.poster == PeerId::SERVER {
            self.by_post.entry(action.post).or_default().push(self.waiting.set(action.due, action));
        } else {
            cx.refuse_change();
        }
        None
    }

    pub fn next_timer(&self) -> Option<SessionTime> {
        self.waiting.next()
    }

    pub fn pop_due(&mut self, now: SessionTime) -> Option<Action> {
        let action = self.waiting.pop_due(now)?;
        self.retain(action.post, |_| true);
        Some(action)
    }

    /// Cancels what a post would do from the moment at which it is stopped.
    pub fn cancel(&mut self, post: SoundId, stop: Moment) {
        self.retain(post, |action| stop.scheduled && action.moment.time < stop.time);
    }

    fn retain(&mut self, post: SoundId, keep: impl Fn(&Action) -> bool) {
        let Some(keys) = self.by_post.get_mut(&post) else { return };
        let dropped: Vec<_> = keys.extract_if(.., |key| !self.waiting.get(*key).is_some_and(&keep)).collect();
        dropped.into_iter().for_each(|key| self.waiting.cancel(key));
        if keys.is_empty() {
            self.by_post.remove(&post);
        }
    }
}

/// The latest ducks by actions, each with when it began.
#[derive(Debug, Default)]
pub(super) struct Ducks(VecDeque<(SessionTime, Id, Decibels, Envelope)>);

impl Ducks {
    /// Notes a duck, and sends it to the peers that joined after its post went out.
    pub fn begin(&mut self, cx: &mut Context, action: &Action, bus: Id, depth: Decibels, envelope: Envelope) {
        self.0.truncate(MAX_DUCKS - 1);
        self.0.push_front((action.moment.time, bus, depth, envelope));
        let Some(relayed) = action.relayed.filter(|&relayed| relayed < cx.now) else { return };
        let late: Vec<_> =
            cx.peers.presences().filter(|(.., it)| it.since() > relayed).map(|late| late.0).collect();
        cx.peers.send_to(&late, &Down::Optional(Optional::Duck(bus, depth, envelope)));
    }

    /// Sends a joiner what is left of each.
    pub fn send(&self, cx: &mut Context, peer: PeerId) {
        for &(since, bus, depth, Envelope { attack, hold, release }) in &self.0 {
            let left = attack + hold + release - cx.now.seconds_since(since).max(0.0) as f32;
            let share = if left < release { left / release } else { 1.0 };
            let rest = Envelope {
                attack: (left - hold - release).max(0.0),
                hold: (left - release).clamp(0.0, hold),
                release: left.min(release),
            };
            if left > 0.0 {
                let depth = Decibels::from_gain(1.0 + (depth.gain() - 1.0) * share);
                cx.peers
                    .send(peer, &Down::Optional(Optional::Duck(bus, Decibels(depth.0.max(-1000.0)), rest)));
            }
        }
    }
}
