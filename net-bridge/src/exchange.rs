//! What the game's threads and the bridge share. The audio thread has no part in it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Plays, Post, Scope, When};
use cuewire_model::session::{Key, Keys, PeerId, SessionCall};
use cuewire_model::space::Pose;
use cuewire_model::tempo::Tempo;
use cuewire_model::{Handle, Id};
use glam::Vec3;
use rustc_hash::FxHashSet;

use crate::limits::LoopLimits;
use crate::notice::News;
use crate::server::Rules;
pub use crate::settings::Settings;
use crate::status::{LoopRecord, SessionStatus};
use crate::transport::Transport;
use crate::voice::VoiceChat;
use crate::wire::{Adjustment, Audience, Listeners, Setting, Slot};

/// Requests that may wait for the bridge. Beyond it posts are refused, and the rest are queued all the same.
pub const MAX_REQUESTS: usize = 4096;

/// When a client tries to connect again. A wrong key or version, or a refusal by the server's game, is always final.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Retry {
    /// Any failure ends the session.
    Never,
    /// When no server answers, it is full, or the connection is lost.
    #[default]
    WhenLost,
    /// Also when the server ends the session, as it does to restart.
    Always,
}

/// How a session starts.
pub struct Opening {
    /// Wrapped for encryption already.
    pub transport: Box<dyn Transport>,
    /// See [`Settings`].
    pub settings: Settings,
    /// The server's session seed, or the client's token.
    pub seed: u64,
    /// The [`Shared::session`] that it belongs to.
    pub session: u64,
    /// Which end this is.
    pub role: Role,
    /// It carries on the session that this machine is in, if there is one.
    pub migrates: bool,
}

/// See [`Opening::role`].
pub enum Role {
    /// The server, whose clock starts at this time.
    Host(Rules, SessionTime),
    /// A client, with its name and ticket.
    Guest(String, Vec<u8>, Retry),
}

/// A post of this machine's game.
#[derive(Clone, Debug)]
pub struct OwnPost {
    /// As this machine plays it.
    pub post: Post,
    /// From [`Shared::mint`].
    pub number: u16,
    /// Where it or its emitter is.
    pub position: Option<Vec3>,
    /// Who it is for.
    pub audience: Audience,
    /// The game's identity for it.
    pub key: Option<Key>,
    /// The scene that it belongs to.
    pub scene: Option<Id>,
    /// It is a loop.
    pub lasting: bool,
    /// The game's side has given it to the audio thread. Otherwise the bridge does, if and when it is to be heard.
    pub heard: bool,
    /// Every machine draws its own variation.
    pub independent: bool,
}

/// Whether the game's side has given a value to the audio thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applied {
    /// It leaves that to the bridge, since the server chooses the moment.
    No,
    /// It has just done so.
    Yes,
    /// It did so before the session began.
    BeforeSession,
}

/// What the game asks of the bridge.
#[expect(clippy::large_enum_variant, reason = "a post must not allocate")]
pub enum Request {
    /// Starts a session.
    Open(Box<Opening>),
    /// Ends it.
    Leave,
    /// Takes a new bank.
    Bank(Arc<Bank>),
    /// Posts.
    Post(OwnPost),
    /// Stops networked sounds, with a fade. The flag says that they have been stopped here already.
    Stop(Plays, f32, bool),
    /// Changes a loop. The flag says that it has been changed here already.
    Adjust(Handle, Adjustment, bool),
    /// Sets a replicated value.
    Set(Slot, Setting, Applied),
    /// Notes where the game has put an entity, and whether by a teleport.
    Move(u32, Pose, bool),
    /// Notes that the game has posted a loop on an entity, for this machine alone.
    LocalLoop(u32),
    /// Notes that the game has destroyed an entity.
    Destroy(u32),
    /// Says where this machine hears from.
    Listeners(Listeners),
    /// Anything else.
    SessionCall(SessionCall),
}

/// The state that both sides touch often, under one short lock.
pub struct Shared {
    /// Each with its moment.
    pub requests: Vec<(When, Request)>,
    /// How many of them the bridge may take; the rest belong to an open batch.
    pub released: usize,
    /// Counts sessions, so that the end of one is not taken for that of the next.
    pub session: u64,
    /// That session has not ended.
    pub active: bool,
    /// This machine's id and the session's seed, once it has joined.
    pub identity: Option<(PeerId, u64)>,
    /// The game's handles that stand for networked sounds.
    pub networked: FxHashSet<Handle>,
    /// The values whose changes must wait for a moment from the server.
    pub timed: FxHashSet<(Scope, Id)>,
    /// There is a server that holds loops to their limits for everyone.
    pub server_admits_loops: bool,
    /// What it is likely to say.
    pub limits: LoopLimits,
    pub(crate) resumable: crate::resumable::Resumable,
    /// Values and despawns that the network has applied, for the game's side to follow.
    pub applied: Vec<Command>,
    /// Unread notices.
    pub news: VecDeque<News>,
    /// The session's tempo.
    pub tempo: Option<Tempo>,
    /// The two clocks at the bridge's last step.
    pub clock: Option<(HostTime, SessionTime)>,
    /// Sessions whose transports the bridge has yet to drop.
    pub transports: usize,
    next_number: u16,
    /// A bit for each post number that is in use.
    numbers: Box<[u64; 1024]>,
}

impl Shared {
    /// The number of a new post, or none if too many wait or are alive.
    pub fn mint(&mut self, handle: Handle) -> Option<u16> {
        if self.requests.len() >= MAX_REQUESTS {
            return None;
        }
        let free = |number: &u16| self.numbers[usize::from(number / 64)] >> (number % 64) & 1 == 0;
        let number = (0..=u16::MAX).map(|step| self.next_number.wrapping_add(step)).find(free)?;
        self.next_number = number.wrapping_add(1);
        self.hold(handle, Some(number));
        Some(number)
    }

    pub(crate) fn number_from(&mut self, number: u16) {
        self.next_number = number;
    }

    /// Notes that a handle stands for a networked sound, and that its number here, if it has one, is taken.
    pub(crate) fn hold(&mut self, handle: Handle, number: Option<u16>) {
        self.networked.insert(handle);
        number.inspect(|number| self.numbers[usize::from(number / 64)] |= 1 << (number % 64));
    }

    /// Lets a number be used again.
    pub fn free(&mut self, number: u16) {
        self.numbers[usize::from(number / 64)] &= !(1 << (number % 64));
    }

    /// Undoes [`Self::mint`].
    pub fn release(&mut self, number: u16, handle: Handle) {
        self.free(number);
        self.networked.remove(&handle);
        self.limits.leave(handle);
    }
}

/// See the module's description.
pub struct Exchange {
    shared: Mutex<Shared>,
    status: Mutex<(SessionStatus, Vec<LoopRecord>)>,
    keys: Arc<Mutex<Keys>>,
    voice_chat: Arc<Mutex<VoiceChat>>,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Exchange {
    /// An exchange with no session.
    pub fn new(keys: Arc<Mutex<Keys>>, voice_chat: Arc<Mutex<VoiceChat>>) -> Self {
        let shared = Shared {
            requests: Vec::with_capacity(MAX_REQUESTS),
            released: 0,
            session: 0,
            active: false,
            identity: None,
            networked: FxHashSet::with_capacity_and_hasher(6 * MAX_REQUESTS, Default::default()),
            timed: FxHashSet::default(),
            server_admits_loops: false,
            resumable: Default::default(),
            limits: LoopLimits::new(),
            applied: Vec::new(),
            news: VecDeque::new(),
            tempo: None,
            clock: None,
            transports: 0,
            next_number: 0,
            numbers: Box::new([0; 1024]),
        };
        Self { shared: Mutex::new(shared), status: Mutex::default(), keys, voice_chat }
    }

    /// No other lock is taken while this one is held.
    pub fn shared(&self) -> MutexGuard<'_, Shared> {
        lock(&self.shared)
    }

    /// What the bridge published last.
    pub fn status(&self) -> MutexGuard<'_, (SessionStatus, Vec<LoopRecord>)> {
        lock(&self.status)
    }

    pub(crate) fn voice_chat(&self) -> MutexGuard<'_, VoiceChat> {
        lock(&self.voice_chat)
    }

    pub(crate) fn keys(&self) -> MutexGuard<'_, Keys> {
        lock(&self.keys)
    }
}
