//! The networked sounds that this machine knows, by their identity in the session and by their handle here.

use std::collections::VecDeque;
use std::sync::Arc;

use cuewire_dsp::SessionTime;
use cuewire_model::rules::{Identity, Selection};
use cuewire_model::session::PeerId;
use cuewire_model::{EmitterId, Handle, Id};
use rustc_hash::FxHashMap;

use crate::catalog::Catalog;
use crate::client::context::ME;
use crate::exchange::Exchange;
use crate::wire::SoundId;

/// How many of its own one-shots a machine remembers, for a stop to find, and how many of the others'.
const REMEMBERED: usize = 4096;
/// A session that gets this far takes all the room for them at once, and not by steps for hours.
const FILLING: usize = 256;
/// A server that sends more loops than this is not followed.
const MAX_SOUNDS: usize = 1 << 15;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sound {
    pub handle: Handle,
    pub event: Id,
    /// The one that every machine has for it.
    pub seed: u64,
    /// Tells it from an earlier sound with its id.
    pub posted: SessionTime,
    pub emitter: Option<EmitterId>,
    pub scene: Option<Id>,
    pub owner: PeerId,
    /// It is a loop, and no end of it is known.
    pub lasting: bool,
    /// It is a loop that has been stopped, with this fade unless that was scheduled, and may be heard until this time.
    pub fading: Option<(Option<f32>, SessionTime)>,
    /// For a loop that the bridge has played, a time by which the audio thread has started it.
    pub begun: Option<SessionTime>,
    /// The latest time for which the server has sent a stop.
    pub stopped: Option<SessionTime>,
    /// The audio thread has it, or it is held for a moment.
    pub playing: bool,
    /// The game has stopped it here alone.
    pub silenced: bool,
    /// The game here posted it, or a duplicate of it, and has its handle.
    pub posted_here: bool,
}

impl Sound {
    /// If the audio thread may have yet to start it, a time by which it will have.
    pub fn starts_by(&self, now: SessionTime) -> Option<SessionTime> {
        self.begun.filter(|&begun| begun > now)
    }

    pub fn identity(&self) -> Identity {
        Identity {
            handle: self.handle,
            event: self.event,
            emitter: self.emitter,
            owner: self.owner.as_owner(),
        }
    }

    pub fn is_in(&self, selection: Selection, bank: &Catalog) -> bool {
        selection.includes(&self.identity(), |bus| bank.plays_on(self.event, bus))
    }

    pub fn is_fading(&self, now: SessionTime) -> bool {
        self.fading.is_some_and(|fading| fading.1 > now)
    }
}

pub(super) struct Table {
    exchange: Arc<Exchange>,
    by_id: FxHashMap<SoundId, Sound>,
    ids: FxHashMap<Handle, SoundId>,
    /// The sounds that end by themselves, oldest first: the others', and this machine's.
    passing: [VecDeque<(SoundId, Handle)>; 2],
    minted: u64,
    /// The events whose loops have come or gone since this was last taken.
    changed: Vec<Id>,
}

impl Table {
    pub fn new(exchange: Arc<Exchange>, minted: u64) -> Self {
        Self {
            exchange,
            by_id: FxHashMap::default(),
            ids: FxHashMap::default(),
            passing: Default::default(),
            minted,
            changed: Vec::new(),
        }
    }

    pub fn mint(&mut self) -> Handle {
        self.minted += 1;
        Handle(Handle::REMOTE | self.minted)
    }

    pub fn is_full(&self) -> bool {
        self.by_id.len() >= MAX_SOUNDS
    }

    pub fn get(&self, id: SoundId) -> Option<&Sound> {
        self.by_id.get(&id)
    }

    pub fn get_mut(&mut self, id: SoundId) -> Option<&mut Sound> {
        self.by_id.get_mut(&id)
    }

    pub fn id_of(&self, handle: Handle) -> Option<SoundId> {
        self.ids.get(&handle).copied()
    }

    pub fn loops(&self) -> impl Iterator<Item = &Sound> {
        self.by_id.values().filter(|sound| sound.lasting)
    }

    pub fn matching(&self, wanted: impl Fn(SoundId, &Sound) -> bool) -> Vec<SoundId> {
        self.by_id.iter().filter(|(id, sound)| wanted(**id, sound)).map(|found| *found.0).collect()
    }

    pub fn take_changed(&mut self) -> Vec<Id> {
        std::mem::take(&mut self.changed)
    }

    pub fn insert(&mut self, id: SoundId, sound: Sound) {
        self.remove(id);
        if id.poster == ME || sound.posted_here {
            self.exchange.shared().hold(sound.handle, (id.poster == ME).then_some(id.number));
        }
        self.ids.insert(sound.handle, id);
        self.by_id.insert(id, sound);
        if sound.lasting { self.changed.push(sound.event) } else { self.queue_passing(id, sound.handle) }
    }

    /// Notes that a loop will end, so that it is forgotten in its turn.
    pub fn let_pass(&mut self, id: SoundId) {
        if let Some(sound) = self.by_id.get_mut(&id).filter(|sound| sound.lasting) {
            sound.lasting = false;
            let sound = *sound;
            self.note_end(&sound);
            self.queue_passing(id, sound.handle);
        }
    }

    fn note_end(&mut self, sound: &Sound) {
        self.changed.push(sound.event);
        self.exchange.shared().limits.leave(sound.handle);
    }

    fn queue_passing(&mut self, id: SoundId, handle: Handle) {
        let passing = &mut self.passing[usize::from(id.poster == ME)];
        passing.push_back((id, handle));
        if passing.len() == FILLING {
            // At under half its capacity a table reuses its memory for ever.
            passing.reserve(REMEMBERED);
            self.by_id.reserve((4 * REMEMBERED).saturating_sub(self.by_id.len()));
            self.ids.reserve((4 * REMEMBERED).saturating_sub(self.ids.len()));
        }
        if passing.len() > REMEMBERED
            && let Some((oldest, handle)) = passing.pop_front()
            && self.id_of(handle) == Some(oldest)
        {
            self.remove(oldest);
        }
    }

    pub fn remove(&mut self, id: SoundId) -> Option<Sound> {
        let sound = self.by_id.remove(&id)?;
        self.ids.remove(&sound.handle);
        if sound.lasting {
            self.note_end(&sound);
        }
        if id.poster == ME {
            self.exchange.shared().release(id.number, sound.handle);
        } else if sound.posted_here {
            self.exchange.shared().networked.remove(&sound.handle);
        }
        Some(sound)
    }

    pub fn forget_one_shots(&mut self) {
        self.matching(|_, sound| !sound.lasting).into_iter().for_each(|id| _ = self.remove(id));
    }

    /// Forgets everything, and gives how many handles have been minted.
    pub fn clear(&mut self) -> u64 {
        self.matching(|_, _| true).into_iter().for_each(|id| _ = self.remove(id));
        self.minted
    }
}
