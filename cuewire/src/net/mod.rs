//! The game's side of a session.
//!
//! Keys and scenes work the same with no session, and so are here in every build. The rest is in `session`, which
//! a build without the `net` feature replaces by `alone`.

#[cfg(not(feature = "net"))]
#[path = "alone.rs"]
mod session;
#[cfg(feature = "net")]
mod session;
mod world;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use cuewire_dsp::{Frame, SampleRate};
use cuewire_model::command::{Command, Post, Timed, When};
use cuewire_model::notice::Reason;
use cuewire_model::session::{Key, Keys};
use cuewire_model::{Capacities, Handle, Id};
#[cfg(feature = "net")]
pub use session::{HostOptions, JoinOptions, NetworkedLoop};

use crate::engine::{Control, Routing, lock};
use crate::{Audience, Result};

/// How many of the latest posts in scenes are stopped when their scene is left. Loops are kept beyond it.
const SCENE_PLAYS: usize = 4096;

/// What decides where the game's commands go.
pub(crate) struct Router {
    rate: SampleRate,
    /// Shared with the bridge, since a twin may come from either side.
    keys: Arc<Mutex<Keys>>,
    /// The scenes that this machine is ready in.
    scenes: Vec<(Id, String)>,
    /// The local posts that belong to a scene, each with whether it is endless. A session keeps track of its own.
    scene_plays: VecDeque<(Id, Handle, bool)>,
    pub(crate) session: session::Port,
}

impl Router {
    pub fn new(rate: SampleRate, capacities: &Capacities) -> Self {
        Self {
            rate,
            keys: Arc::new(Mutex::new(Keys::new(rate))),
            scenes: Vec::new(),
            scene_plays: VecDeque::with_capacity(SCENE_PLAYS),
            session: session::Port::new(capacities),
        }
    }

    fn note_scene_play(&mut self, scene: Id, handle: Handle, endless: bool) {
        if self.scene_plays.len() == SCENE_PLAYS {
            let oldest_passing = self.scene_plays.iter().position(|play| !play.2);
            self.scene_plays.remove(oldest_passing.unwrap_or(0));
        }
        self.scene_plays.push_back((scene, handle, endless));
    }
}

impl Control {
    /// Plays a post wherever it is to be heard. Gives its handle, or that of an earlier post with its key.
    pub(crate) fn submit_post(
        &mut self,
        when: When,
        mut post: Post,
        routing: &Routing<'_>,
    ) -> Result<Handle> {
        if let Some(tick) = routing.tick.filter(|_| routing.audience == Audience::Local) {
            return self.post_in_tick(when, post, routing, tick);
        }
        let twin = self.claim_key(&post, routing.key);
        post.handle = twin.unwrap_or(post.handle);
        let handle = post.handle;
        let sent = match self.ticket_for(&mut post, routing, twin.is_some()) {
            Ok(None) if twin.is_some() => Ok(()),
            Ok(ticket) => {
                let bank = self.bank.compiled();
                let places = routing.key.is_none().then(|| self.chooser.choose(bank, &mut post));
                if let (Some(_), Some(count)) = (routing.key, routing.count) {
                    self.chooser.choose_counted(bank, &mut post, count);
                }
                let sent = match ticket {
                    Some(ticket) => self.post_to_session(when, post, routing, ticket),
                    None => self.post_outside_ticks(when, post, routing.scene),
                };
                places.filter(|_| sent.is_err()).inspect(|places| self.chooser.undo(places));
                sent
            }
            Err(error) => Err(error),
        };
        if sent.is_err() && twin.is_none() {
            lock(&self.router.keys).forget(handle);
        }
        sent.map(|()| handle)
    }

    /// Gives a key to a post, unless it has a twin already.
    pub(crate) fn claim_key(&mut self, post: &Post, key: Option<Key>) -> Option<Handle> {
        let (key, now) = (key?, self.key_clock()?);
        lock(&self.router.keys).claim(post.event, key, post.handle, now)
    }

    pub(crate) fn forget_keys(&mut self) {
        lock(&self.router.keys).clear();
    }

    /// What keys age by. An inert engine has no frames, and outside a session nothing to merge.
    fn key_clock(&self) -> Option<Frame> {
        let in_session = || Some(Frame(self.router.rate.frames(self.router.session.time()?.1.seconds())));
        self.audio.as_ref().map(|audio| audio.status.frame()).or_else(in_session)
    }

    #[inline]
    fn post_outside_ticks(&mut self, when: When, post: Post, scene: Option<Id>) -> Result<()> {
        if self.bank.compiled().events.get(post.event).is_some_and(|event| event.endless) {
            self.history.follow_loop(&post, when, self.frame(), scene);
        }
        self.post_here(when, post, scene)
    }

    #[inline]
    pub(crate) fn post_here(&mut self, when: When, post: Post, scene: Option<Id>) -> Result<()> {
        if let Some(scene) = scene {
            let endless = self.bank.compiled().events.get(post.event).is_some_and(|event| event.endless);
            self.router.note_scene_play(scene, post.handle, endless);
        }
        self.send(Timed { when, command: Command::Post(post) })
    }

    /// Gives any command but a post to the audio thread, the session, or both.
    #[inline]
    pub(crate) fn route(&mut self, timed: Timed) -> Result<()> {
        if let Command::Cancel(handle, _) = timed.command {
            lock(&self.router.keys).forget(handle);
        }
        self.route_to_session(timed)
    }

    fn stop_scene_plays(&mut self, when: When, scene: Id) -> Result<()> {
        let handles: Vec<_> =
            self.router.scene_plays.iter().filter(|play| play.0 == scene).map(|play| play.1).collect();
        self.router.scene_plays.retain(|play| play.0 != scene);
        handles.into_iter().try_for_each(|handle| {
            self.route(Timed { when, command: Command::Cancel(handle, Reason::Stopped) })
        })
    }
}
