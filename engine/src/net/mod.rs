//! The game's side of a session.
//!
//! Keys and scenes work the same with no session, and so are here in every build. The rest is in `session`, which
//! a build without the `net` feature replaces by `alone`.

#[cfg(not(feature = "net"))]
#[path = "alone.rs"]
mod session;
#[cfg(feature = "net")]
mod session;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use cuewire_audio_core::Sender;
use cuewire_dsp::{Frame, SampleRate};
use cuewire_model::command::{Command, Post, Timed, When};
use cuewire_model::notice::Reason;
use cuewire_model::session::{Key, Keys, MAX_SCENES, SessionCall};
use cuewire_model::variation::{Chooser, Places};
use cuewire_model::{Capacities, EmitterId, Handle, Id};
#[cfg(feature = "net")]
pub use session::{HostOptions, JoinOptions};
#[cfg(feature = "net")]
pub(crate) use session::{Microphone, in_session, room};

use crate::audio_port::AudioPort;
use crate::notice::Inbox;
use crate::routing::Routing;
use crate::{Bank, Result, check, lock};

/// How many of the latest posts in scenes are stopped when their scene is left. Loops are kept beyond it.
const SCENE_PLAYS: usize = 4096;

/// What decides where the game's commands go.
pub(crate) struct Router {
    rate: SampleRate,
    /// Shared with the bridge, since a duplicate may come from either side.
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

/// The parts of an engine that a command passes on its way out, borrowed for one call.
pub(crate) struct Dispatch<'a> {
    pub bank: &'a Bank,
    pub audio: &'a mut AudioPort,
    pub inbox: &'a mut Inbox,
    pub chooser: &'a mut Chooser,
    pub router: &'a mut Router,
}

impl Dispatch<'_> {
    /// The next frame to be mixed.
    #[inline]
    pub fn frame(&self) -> Frame {
        self.audio.frame().unwrap_or_default()
    }

    pub fn begin_batch(&mut self) {
        self.audio.sender().into_iter().for_each(Sender::begin_batch);
        self.router.session.begin_batch();
    }

    pub fn end_batch(&mut self) {
        self.audio.sender().into_iter().for_each(Sender::end_batch);
        self.router.session.end_batch();
    }

    /// Gives a command to this machine's audio thread, as it is.
    #[inline]
    pub fn send(&mut self, timed: Timed) -> Result<()> {
        self.audio.send(timed, self.inbox, |emitter| Some(self.router.session.pose(emitter)?.position))
    }

    pub fn enter_scene(&mut self, when: When, scene: &str) -> Result<()> {
        let id = Id::of(scene);
        if self.router.scenes.iter().any(|ready| ready.0 == id) {
            return Ok(());
        }
        check::within("the number of scenes", self.router.scenes.len() + 1, 1..=MAX_SCENES)?;
        self.router.scenes.push((id, scene.to_owned()));
        self.call_session(when, SessionCall::Ready(scene.to_owned()))
    }

    pub fn leave_scene(&mut self, when: When, scene: Id) -> Result<()> {
        self.router.scenes.retain(|ready| ready.0 != scene);
        self.stop_scene_plays(when, scene)?;
        self.call_session(when, SessionCall::LeaveScene(scene))
    }

    /// Plays a post wherever it is to be heard. Gives its handle, or that of an earlier post with its key.
    /// `note_turns` is told the containers that it moved on in.
    pub fn post(
        &mut self,
        when: When,
        mut post: Post,
        routing: &Routing<'_>,
        note_turns: impl FnOnce(Places),
    ) -> Result<Handle> {
        let duplicate = self.claim_key(&post, routing.key);
        post.handle = duplicate.unwrap_or(post.handle);
        let handle = post.handle;
        let sent = match self.ticket_for(&mut post, routing, duplicate.is_some()) {
            Ok(None) if duplicate.is_some() => Ok(()),
            Ok(ticket) => {
                let bank = self.bank.compiled();
                let places = routing.key.is_none().then(|| self.chooser.choose(bank, &mut post));
                if let (Some(_), Some(count)) = (routing.key, routing.count) {
                    self.chooser.choose_counted(bank, &mut post, count);
                }
                let sent = match ticket {
                    Some(ticket) => self.post_to_session(when, post, routing, ticket),
                    None => self.post_here(when, post, routing.scene),
                };
                match places {
                    Some(places) if sent.is_ok() => note_turns(places),
                    Some(places) => self.chooser.undo(&places),
                    None => {}
                }
                sent
            }
            Err(error) => Err(error),
        };
        if sent.is_err() && duplicate.is_none() {
            lock(&self.router.keys).forget(handle);
        }
        sent.map(|()| handle)
    }

    /// Gives a key to a post, unless it has a duplicate already.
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
        self.audio.frame().or_else(in_session)
    }

    #[inline]
    pub(crate) fn post_here(&mut self, when: When, post: Post, scene: Option<Id>) -> Result<()> {
        let is_endless = || self.bank.compiled().events.get(post.event).is_some_and(|event| event.endless);
        if let Some(scene) = scene {
            self.router.note_scene_play(scene, post.handle, is_endless());
        }
        if let Some(entity) = post.emitter.and_then(EmitterId::network_id).filter(|_| is_endless()) {
            self.router.session.note_loop(entity);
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

/// Follows the switches that a session sets, so that later picks take the right branch.
#[cfg(feature = "net")]
#[inline]
fn note_in(chooser: &mut Chooser, command: &Command) {
    match *command {
        Command::SetSwitch { scope, group, value, .. } => _ = chooser.note_switch(scope, group, Some(value)),
        Command::Unset(scope, group) => _ = chooser.note_switch(scope, group, None),
        Command::DestroyEmitter(emitter) => chooser.forget(emitter),
        _ => {}
    }
}
