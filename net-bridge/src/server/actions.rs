//! The actions of networked events, which wait here until they are due.
//!
//! Every machine that gets a post carries out its actions too. The server does so for what outlasts the post, so
//! that peers which never get it agree.

use std::collections::VecDeque;

use cuewire_dsp::{Decibels, SessionTime};
use cuewire_model::bank::{ActionKind, Envelope, Event};
use cuewire_model::rules::{Identity, Outcome};
use cuewire_model::session::PeerId;
use cuewire_model::variation::seed_for_action;
use cuewire_model::{EmitterId, Id};
use rustc_hash::FxHashMap;

use super::context::Context;
use super::timers::{TimerKey, Timers};
use crate::wire::{ACTIONS_POSTER, Ask, Audience, Down, Moment, Optional, SoundId, Timing, WirePost};

/// The most that wait in a session, beyond which a client's are left to the peers.
const MAX_WAITING: usize = 1 << 18;
/// The most ducks that a joiner is told of.
const MAX_DUCKS: usize = 64;

/// One action of one post.
#[derive(Clone, Debug)]
pub(super) struct Action {
    pub post: SoundId,
    /// Whose the post was at first.
    pub owner: PeerId,
    /// What it posts.
    pub child: Option<Box<Ask>>,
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
    pub fn all_of(cx: &Context, (ask, owner): (&Ask, PeerId), event: &Event, start: Moment) -> Vec<Self> {
        let (post, emitter) = (&ask.post, ask.post.entity.map(EmitterId::entity));
        let actor =
            Identity { handle: post.id.as_handle(), event: event.id, emitter, owner: owner.as_owner() };
        let relayed = (!ask.lasting && !start.scheduled && event.net.resume_seconds == 0.0).then_some(cx.now);
        let actions = event.actions.iter().enumerate().filter_map(|(place, action)| {
            let outcome =
                Outcome::of(&action.kind, actor).filter(|_| event.comes_up(post.shared_seed(cx.seed)))?;
            let child = match outcome {
                Outcome::Post { event } => Some(Box::new(child_of(cx, ask, event, place)?)),
                _ => None,
            };
            // Stops and replicated values hold for everyone, and peers must hear of them in time. The rest hold for
            // the post's audience, which needs no warning.
            let is_announced = matches!(outcome, Outcome::Stop { .. } | Outcome::Post { .. })
                || outcome.is_replicated(&cx.bank);
            let is_for_all = ask.audience == Audience::All
                && (post.scene.is_none() || matches!(outcome, Outcome::Pause { .. }));
            let time = start.time.plus_seconds(action.delay - post.age()).max(start.time);
            let moment = Moment { time, scheduled: start.scheduled || time > start.time };
            let due = time.plus_seconds(if is_announced { -cx.peers.lead() } else { 0.0 });
            let (kind, due) = (action.kind.clone(), if moment.scheduled { due } else { cx.now });
            (is_announced || is_for_all).then_some(Self {
                post: post.id,
                owner,
                child,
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

/// What the action in a place posts, unless the server has nothing to do with that.
fn child_of(cx: &Context, parent: &Ask, event: Id, place: usize) -> Option<Ask> {
    let acts = |event: &Event| event.played().count() < event.actions.len();
    let event = cx.bank.events.get(event).filter(|event| event.is_posted_centrally() || acts(event))?;
    let seed = Some(seed_for_action(parent.post.shared_seed(cx.seed), place));
    let mut post = WirePost { key: None, age_micros: 0, seed, flips_variation: false, ..parent.post.clone() };
    (post.event, post.picks) = (event.id, Default::default());
    post.position = post.position.filter(|_| event.spatial.is_some() || !event.is_posted_centrally());
    let (audience, lasting) = (parent.audience.clone(), event.endless);
    Some(Ask { post, audience, timing: Timing::SOON, lasting, heard: false, again: false })
}

#[derive(Debug, Default)]
pub(super) struct Actions {
    next_number: u16,
    waiting: Timers<Action>,
    by_post: FxHashMap<SoundId, Vec<TimerKey>>,
}

impl Actions {
    /// An identity for what an action posts. Fewer sounds are kept than there are numbers.
    pub fn mint(&mut self, is_taken: impl Fn(SoundId) -> bool) -> SoundId {
        loop {
            self.next_number = self.next_number.wrapping_add(1);
            let id = SoundId { poster: ACTIONS_POSTER, number: self.next_number };
            if !is_taken(id) {
                return id;
            }
        }
    }

    /// Keeps an action until it is due, or gives it back if it is.
    pub fn schedule(&mut self, cx: &mut Context, action: Action) -> Option<Action> {
        if action.due <= cx.now {
            return Some(action);
        }
        if self.waiting.len() < MAX_WAITING || action.owner == PeerId::SERVER {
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
