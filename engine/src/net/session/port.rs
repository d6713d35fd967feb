//! The game's end of the bridge, and what it remembers for a session that starts later.

use std::sync::{Arc, Mutex};

use cuewire_audio_core::BatchId;
use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::command::{Command, When};
use cuewire_model::session::{Listeners, PeerId, ServerCall, SessionCall};
use cuewire_model::space::{MAX_LISTENERS, Pose};
use cuewire_model::tempo::Tempo;
use cuewire_model::{Capacities, EmitterId, Handle, Id, SerialMap};
use cuewire_net_bridge::Bridge;
use cuewire_net_bridge::exchange::{Applied, Exchange, MAX_REQUESTS, Opening, Request, Role};
use cuewire_net_bridge::notice::News;
use cuewire_net_bridge::replication::replicated_by;
use cuewire_net_bridge::transport::Waker;
use cuewire_net_bridge::voice::VoiceChat;
use cuewire_net_bridge::wire::{Setting, Slot};
use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::net::{Dispatch, note_in};
use crate::{Bank, Notice, Play, Result};

/// What the game has said that a session needs to know when it starts.
#[derive(Default)]
pub(super) struct Memory {
    pub poses: SerialMap<EmitterId, Pose>,
    pub listeners: [Option<Vec3>; MAX_LISTENERS],
    pub values: FxHashMap<Slot, Setting>,
    pub published: FxHashSet<u32>,
    pub claimed: FxHashSet<u32>,
    /// The entities on which the game has posted a loop for this machine alone.
    pub looped: FxHashSet<u32>,
    /// The last one asked for outside a session.
    pub tempo: Option<(f64, u32)>,
    pub playout_delay: f64,
    pub device_offset: f64,
    /// The networked loops on each local emitter, with whether they stop when it is destroyed.
    pub followers: FxHashMap<EmitterId, Vec<(Handle, bool)>>,
}

impl Memory {
    pub fn listeners(&self) -> Listeners {
        self.listeners.iter().flatten().copied().collect()
    }

    pub fn forget(&mut self, emitter: EmitterId) {
        self.poses.remove(&emitter);
        if let Some(entity) = emitter.network_id() {
            self.values.retain(|slot, _| slot.entity != Some(entity));
            self.published.remove(&entity);
            self.claimed.remove(&entity);
            self.looped.remove(&entity);
        }
    }
}

pub(crate) struct Port {
    /// Made with the bridge, for the first session.
    pub(super) exchange: Option<Arc<Exchange>>,
    /// Absent if the bridge has no thread.
    waker: Option<Waker>,
    batches: u32,
    /// The game's open batches, oldest first, each with how many requests were held back before it.
    game_batches: Vec<(BatchId, usize)>,
    /// The name that this machine joined under, and its id.
    name_text: String,
    pub(super) name: Id,
    pub(super) voice_chat: Arc<Mutex<VoiceChat>>,
    /// This machine's voices and their emitters, so that other commands need not take that lock.
    pub(super) voices: Vec<(Handle, Option<EmitterId>)>,
    pub(super) memory: Memory,
}

impl Port {
    pub fn new(capacities: &Capacities) -> Self {
        let mut memory = Memory::default();
        // At under half its capacity a table reuses its memory for ever.
        memory.poses.reserve(2 * capacities.emitters as usize + 2);
        memory.looped.reserve(2 * capacities.emitters as usize + 2);
        memory.values.reserve(capacities.values as usize);
        Self {
            exchange: None,
            waker: None,
            batches: 0,
            game_batches: Vec::with_capacity(64),
            name_text: String::new(),
            name: Id::default(),
            voice_chat: Arc::default(),
            voices: Vec::new(),
            memory,
        }
    }

    pub fn exchange(&self) -> Option<Arc<Exchange>> {
        self.exchange.clone()
    }

    /// The caller steps the bridge, by a clock of its own.
    pub fn is_stepped(&self) -> bool {
        self.exchange.is_some() && self.waker.is_none()
    }

    /// This machine's id, once it has joined.
    pub(super) fn peer(&self) -> Option<PeerId> {
        Some(self.exchange.as_ref()?.shared().identity?.0)
    }

    /// An instant of this machine's clock, and session time then.
    pub fn time(&self) -> Option<(HostTime, SessionTime)> {
        let shared = self.exchange.as_ref()?.shared();
        shared.clock.filter(|_| shared.active)
    }

    /// The session's tempo or its lack of one, once this machine has joined.
    pub fn tempo(&self) -> Option<Option<Tempo>> {
        let shared = self.exchange.as_ref()?.shared();
        shared.identity.map(|_| shared.tempo)
    }

    pub(super) fn wake(&self) {
        self.waker.iter().for_each(Waker::wake);
    }

    pub fn begin_batch(&mut self) {
        self.batches += 1;
    }

    pub fn end_batch(&mut self) {
        self.batches = self.batches.saturating_sub(1);
        self.queue(None, false);
    }

    pub fn open_game_batch(&mut self, batch: BatchId) {
        let shared = self.exchange.as_ref().map(|exchange| exchange.shared());
        self.game_batches.push((batch, shared.map_or(0, |shared| shared.requests.len() - shared.released)));
    }

    /// Requests keep their order, so those go that were made before the oldest batch that is still open.
    pub fn close_game_batch(&mut self, batch: BatchId) {
        self.game_batches.retain(|open| open.0 != batch);
        let Some(&(_, count)) = self.game_batches.first() else {
            self.queue(None, false);
            return;
        };
        self.game_batches.iter_mut().for_each(|open| open.1 -= count);
        if let Some(exchange) = self.exchange.as_ref().filter(|_| count > 0) {
            exchange.shared().released += count;
            self.waker.iter().for_each(Waker::wake);
        }
    }

    pub fn adopt(&mut self, bank: &Bank) {
        self.request(When::Now, Request::Bank(Arc::clone(bank.compiled())));
    }

    /// Passes a request to the session, and says whether there is one.
    #[inline]
    pub(super) fn request(&self, when: When, request: Request) -> bool {
        self.queue(Some((when, request)), false)
    }

    /// With `regardless`, the request goes to the bridge even if the session has just ended.
    pub(super) fn queue(&self, request: Option<(When, Request)>, regardless: bool) -> bool {
        let Some(mut shared) = self.exchange.as_ref().map(|exchange| exchange.shared()) else { return false };
        let (active, was_idle) = (shared.active, shared.released == 0);
        // Only a hook that blocks can hold the bridge up for so long, and later moves make up for these.
        let is_spare =
            matches!(request, Some((_, Request::Move(..)))) && shared.requests.len() >= 32 * MAX_REQUESTS;
        shared.requests.extend(request.filter(|_| (active || regardless) && !is_spare));
        if self.batches == 0 && self.game_batches.is_empty() {
            shared.released = shared.requests.len();
        }
        let wakes = was_idle && shared.released > 0;
        drop(shared);
        self.waker.as_ref().filter(|_| wakes).inspect(|waker| waker.wake());
        active
    }

    /// Starts a session, and tells it all that the game has said so far.
    pub(super) fn open(
        &mut self,
        mut opening: Opening,
        scenes: &[(Id, String)],
        tempo: Option<Tempo>,
    ) -> Result<()> {
        let exchange = self.exchange().ok_or_else(super::in_session)?;
        let mut shared = exchange.shared();
        let (goes_on, hosts) = (shared.active, matches!(opening.role, Role::Host(..)));
        let is_host = shared.identity.is_some_and(|identity| identity.0 == PeerId::SERVER);
        if goes_on && (!opening.migrates || hosts && is_host) {
            return Err(super::in_session());
        }
        let kept = Some(self.name_text.clone()).filter(|name| opening.migrates && !name.is_empty());
        self.name_text = match &mut opening.role {
            Role::Guest(name, ..) if name.is_empty() => {
                *name = kept.unwrap_or_default();
                name.clone()
            }
            Role::Guest(name, ..) => name.clone(),
            Role::Host(rules, _) => {
                rules.name = rules.name.take().or(kept);
                rules.name.clone().unwrap_or_default()
            }
        };
        self.name = Id::of(&self.name_text);
        shared.session += 1;
        shared.transports += 1;
        let identity = shared.identity.filter(|_| goes_on && !is_host);
        (shared.active, shared.identity) =
            (true, hosts.then_some((PeerId::SERVER, opening.seed)).or(identity));
        opening.session = shared.session;
        if goes_on {
            drop(shared);
            self.request(When::Now, Request::Open(Box::new(opening)));
            return Ok(());
        }
        (shared.tempo, shared.clock) = (None, None);
        drop(shared);
        if !opening.migrates {
            self.voice_chat().forget_ids();
        }

        let memory = &self.memory;
        let local_tempo =
            memory.tempo.map(|(bpm, beats_per_bar)| ServerCall::Tempo(bpm, beats_per_bar, None));
        let calls = [
            SessionCall::PlayoutDelay(memory.playout_delay),
            SessionCall::DeviceOffset(memory.device_offset),
        ]
        .into_iter()
        .chain(tempo.map(ServerCall::AdoptTempo).or(local_tempo).filter(|_| hosts).map(SessionCall::Server))
        .chain(scenes.iter().map(|scene| SessionCall::Ready(scene.1.clone())))
        .chain(memory.published.iter().map(|&entity| SessionCall::Publish(entity, true)))
        .chain(memory.claimed.iter().map(|&entity| SessionCall::Claim(entity)));
        let moves = memory
            .poses
            .iter()
            .filter_map(|(emitter, &pose)| Some(Request::Move(emitter.network_id()?, pose, true)));
        let listeners = Some(memory.listeners()).filter(|listeners| !listeners.is_empty());
        [Request::Open(Box::new(opening))]
            .into_iter()
            .chain(listeners.map(Request::Listeners))
            .chain(calls.map(Request::SessionCall))
            .chain(moves)
            .chain(memory.looped.iter().copied().map(Request::LocalLoop))
            .chain(
                memory
                    .values
                    .iter()
                    .map(|(&slot, &setting)| Request::Set(slot, setting, Applied::BeforeSession)),
            )
            .for_each(|request| _ = self.request(When::Now, request));
        Ok(())
    }

    pub fn close(&mut self) {
        if self.request(When::Now, Request::Leave)
            && let Some(mut shared) = self.exchange.as_ref().map(|exchange| exchange.shared())
        {
            (shared.active, shared.identity) = (false, None);
        }
    }
}

impl Dispatch<'_> {
    /// The engine's one bridge, unless it has been made.
    pub fn make_bridge(&mut self, waker: Option<Waker>) -> Option<Bridge> {
        let port = &mut self.router.session;
        if port.exchange.is_some() {
            return None;
        }
        let exchange = Arc::new(Exchange::new(Arc::clone(&self.router.keys), Arc::clone(&port.voice_chat)));
        (port.exchange, port.waker) = (Some(Arc::clone(&exchange)), waker);
        let speaker = self.audio.take_speaker();
        Some(Bridge::new(exchange, Arc::clone(self.bank.compiled()), self.router.rate, speaker))
    }

    /// Starts a session on the bridge. `tempo` is the one that is playing here.
    pub fn open_session(&mut self, opening: Opening, tempo: Option<Tempo>) -> Result<()> {
        self.follow_session();
        let port = &mut self.router.session;
        port.begin_batch();
        port.queue(Some((When::Now, Request::Bank(Arc::clone(self.bank.compiled())))), true);
        let opened = port.open(opening, &self.router.scenes, tempo);
        port.end_batch();
        opened
    }

    /// Takes in the values and despawns that the network has applied, so that picks follow the right branch and a
    /// later session starts from what is playing.
    pub(crate) fn follow_session(&mut self) {
        let Port { exchange: Some(exchange), memory, .. } = &mut self.router.session else { return };
        for command in exchange.shared().applied.drain(..) {
            memory.values.extend(replicated_by(self.bank.compiled(), &command));
            note_in(self.chooser, &command);
            if let Command::DestroyEmitter(emitter) = command {
                memory.forget(emitter);
            }
        }
    }

    pub(crate) fn next_session_notice(&mut self) -> Option<Notice> {
        let news = self.router.session.exchange.as_ref()?.shared().news.pop_front()?;
        Some(match news {
            News::Session(notice) => Notice::Session(notice),
            News::Rejected(handle, event, why) => {
                Notice::Rejected { play: Play(handle), event: self.inbox.event_name(event), why }
            }
        })
    }
}
