//! Clients' names for their plays and emitters, and what becomes of those when a client goes.

use std::collections::VecDeque;
use std::path::PathBuf;

use cuewire_engine::{Emitter, Engine, Play};
use cuewire_error::{Error, Result, lock};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::connection::ClientId;
use crate::call::{Call, Caller, Cue};

const MAX_SHARED: usize = 1024;
/// The names of this many finished plays stay known, so that stopping one a little late is no error.
const REMEMBERED_NAMES: usize = 4096;
/// When all namespaces together remember this many, each keeps only its last few.
const REMEMBERED_IN_ALL: usize = 32_768;
const LAST_FEW: usize = 16;
/// All namespaces together may name this many times the engine's emitters. Names can outlast their emitters' use.
const EMITTER_NAMES_IN_ALL: usize = 4;
/// More than any engine has alive: it is reached only if notices of their ends are being lost.
const MAX_FOLLOWED_PLAYS: usize = 1 << 19;

/// Whose names a command uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    DaemonCommand(ClientId),
    /// It belongs to no client, and outlasts them all.
    Shared(String),
}

struct Names {
    caller: Caller,
    finished: VecDeque<(String, Play)>,
}

impl Names {
    /// `in_all` counts what every namespace remembers.
    fn retire(&mut self, name: String, play: Play, in_all: &mut usize) {
        let room = if *in_all < REMEMBERED_IN_ALL { REMEMBERED_NAMES } else { LAST_FEW };
        self.finished.push_back((name, play));
        if self.finished.len() <= room {
            *in_all += 1;
        } else if let Some((name, play)) = self.finished.pop_front()
            && self.caller.plays.get(&name) == Some(&play)
        {
            self.caller.plays.remove(&name);
        }
    }

    fn is_empty(&self) -> bool {
        self.caller.plays.is_empty() && self.caller.emitters.is_empty() && self.finished.is_empty()
    }

    /// Destroys the newest emitters, until `room` are left.
    fn keep_emitters(&mut self, room: usize, engine: &Engine) {
        let mut by_age: Vec<_> = self.caller.emitters.values().copied().collect();
        let first_excess = *by_age.select_nth_unstable(room).1;
        destroy(self.caller.emitters.extract_if(|_, emitter| *emitter >= first_excess), engine);
    }
}

fn destroy(emitters: impl IntoIterator<Item = (String, Emitter)>, engine: &Engine) {
    for (_, emitter) in emitters {
        // Only posts can fail.
        let _ = engine.destroy_emitter(emitter);
    }
}

/// A play that has a name, or that would never end by itself.
struct TrackedPlay {
    space: Space,
    name: Option<String>,
    is_endless: bool,
}

pub(super) struct Namespaces {
    /// A caller with no names, which knows the bank's folder.
    blank: Caller,
    spaces: FxHashMap<Space, Names>,
    plays: FxHashMap<Play, TrackedPlay>,
    shared: usize,
    /// Over all of `spaces`.
    remembered: usize,
    emitters: usize,
}

impl Namespaces {
    pub fn new(folder: PathBuf) -> Self {
        let mut blank = Caller::in_folder(folder);
        blank.is_confined = true;
        Self {
            blank,
            spaces: FxHashMap::default(),
            plays: FxHashMap::default(),
            shared: 0,
            remembered: 0,
            emitters: 0,
        }
    }

    pub fn path(&self, written: &str) -> Option<PathBuf> {
        self.blank.path(written).ok()
    }

    pub fn apply(&mut self, space: Space, cue: &Cue, engine: &Engine) -> Result<Option<Json>> {
        if matches!(space, Space::Shared(_)) && !self.spaces.contains_key(&space) {
            if self.shared == MAX_SHARED {
                return Err(Error::setup(format_args!("there are already {MAX_SHARED} shared namespaces")));
            }
            self.shared += 1;
        }
        let fresh = || Names { caller: self.blank.clone(), finished: VecDeque::new() };
        let names = self.spaces.entry(space.clone()).or_insert_with(fresh);
        let emitters_of_others = self.emitters - names.caller.emitters.len();
        let mut answer = cue.apply(engine, &mut names.caller);

        let posted = match &cue.call {
            Call::Post(post) => Some((&post.post, post.name.as_ref())),
            Call::PostLive(post) => Some((&post.post_live, Some(post.name()))),
            Call::PostKillCam(post) => Some((&post.post_kill_cam, Some(post.name()))),
            _ => None,
        };
        if let Some((event, name)) = posted {
            let play = answer
                .as_ref()
                .ok()
                .and_then(|answer| answer.as_ref()?["play"].as_u64())
                .map(Play::from_bits);
            let is_endless = engine.bank().compiled().event_named(event).is_some_and(|event| event.endless);
            match (play, name.cloned()) {
                (None, Some(name)) => names.retire(name, Play::from_bits(0), &mut self.remembered),
                (Some(play), name)
                    if (name.is_some() || is_endless) && self.plays.len() < MAX_FOLLOWED_PLAYS =>
                {
                    self.plays.insert(play, TrackedPlay { space: space.clone(), name, is_endless });
                }
                _ => {}
            }
        }
        let most = engine.internals().setup().capacities.emitters as usize;
        let room = most.min(EMITTER_NAMES_IN_ALL * most - emitters_of_others);
        if names.caller.emitters.len() > room {
            names.keep_emitters(room, engine);
            answer = Err(Error::setup("too many emitters have names already; destroy those that are done"));
        }
        self.emitters = emitters_of_others + names.caller.emitters.len();
        // A shared namespace takes one of the places only once it holds a name.
        if matches!(space, Space::Shared(_)) && names.is_empty() {
            self.spaces.remove(&space);
            self.shared -= 1;
        }
        answer
    }

    /// Whose a play is, and what they call it.
    pub fn name_of(&self, play: Play) -> Option<(&Space, &str)> {
        self.plays.get(&play).and_then(|followed| Some((&followed.space, followed.name.as_deref()?)))
    }

    pub fn finished(&mut self, play: Play) {
        if let Some(TrackedPlay { space, name: Some(name), .. }) = self.plays.remove(&play)
            && let Some(names) = self.spaces.get_mut(&space)
        {
            names.caller.live_sources.retain(|_, source| lock(source).play() != play);
            names.retire(name, play, &mut self.remembered);
        }
    }

    pub fn has_names(&self, client: ClientId) -> bool {
        let names = self.spaces.get(&Space::DaemonCommand(client));
        names.is_some_and(|names| !names.caller.plays.is_empty() || !names.caller.emitters.is_empty())
    }

    pub fn stop_loops(&mut self, client: ClientId, engine: &Engine) {
        let space = Space::DaemonCommand(client);
        for (play, _) in self.plays.extract_if(|_, followed| followed.is_endless && followed.space == space) {
            // A play that has passed to another owner is no longer this client's to stop.
            let _ = engine.stop(play);
        }
    }

    /// With `engine`, its emitters are destroyed there.
    pub fn forget(&mut self, client: ClientId, engine: Option<&Engine>) {
        let Some(names) = self.spaces.remove(&Space::DaemonCommand(client)) else { return };
        self.remembered -= names.finished.len();
        self.emitters -= names.caller.emitters.len();
        if let Some(engine) = engine {
            destroy(names.caller.emitters, engine);
        }
    }
}
