//! The networked sounds that this machine knows, by their identity in the session and by their handle here.

use std::collections::VecDeque;
use std::sync::Arc;

use cuewire_dsp::SessionTime;
use cuewire_model::session::PeerId;
use cuewire_model::{EmitterId, Handle, Id};
use rustc_hash::FxHashMap;

use super::ME;
use crate::exchange::Exchange;
use crate::wire::SoundId;

/// How many of its own one-shots a machine remembers, for a stop to find, and how many of the others'.
const REMEMBERED: usize = 4096;
/// A server that sends more loops than this is not followed.
const MAX_SOUNDS: usize = 1 << 15;

#[derive(Clone, Copy, Debug)]
pub(super) struct Sound {
    pub handle: Handle,
    pub event: Id,
    /// Tells it from an earlier sound with its id.
    pub posted: SessionTime,
    pub emitter: Option<EmitterId>,
    pub scene: Option<Id>,
    pub owner: PeerId,
    pub lasting: bool,
    /// The audio thread has it, or it is held for a moment.
    pub playing: bool,
    /// The game here posted it, or a twin of it, and has its handle.
    pub posted_here: bool,
}

pub(super) struct Sounds {
    exchange: Arc<Exchange>,
    by_id: FxHashMap<SoundId, Sound>,
    ids: FxHashMap<Handle, SoundId>,
    /// The sounds that end by themselves, oldest first: the others', and this machine's.
    passing: [VecDeque<(SoundId, Handle)>; 2],
    minted: u64,
}

impl Sounds {
    pub fn new(exchange: Arc<Exchange>, minted: u64) -> Self {
        Self {
            exchange,
            by_id: FxHashMap::default(),
            ids: FxHashMap::default(),
            passing: Default::default(),
            minted,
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

    pub fn iter(&self) -> impl Iterator<Item = (SoundId, &Sound)> {
        self.by_id.iter().map(|(&id, sound)| (id, sound))
    }

    pub fn matching(&self, wanted: impl Fn(SoundId, &Sound) -> bool) -> Vec<SoundId> {
        self.iter().filter(|(id, sound)| wanted(*id, sound)).map(|found| found.0).collect()
    }

    pub fn insert(&mut self, id: SoundId, sound: Sound) {
        self.remove(id);
        if id.poster == ME || sound.posted_here {
            let mut ledger = self.exchange.ledger();
            ledger.networked.insert(sound.handle);
            if id.poster == ME {
                ledger.reserve(id.number);
            }
        }
        self.ids.insert(sound.handle, id);
        self.by_id.insert(id, sound);
        if !sound.lasting {
            self.let_pass(id, sound.handle);
        }
    }

    /// Notes that a sound will end by itself, so that it is forgotten in its turn.
    pub fn let_pass(&mut self, id: SoundId, handle: Handle) {
        let passing = &mut self.passing[usize::from(id.poster == ME)];
        passing.push_back((id, handle));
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
        if id.poster == ME {
            self.exchange.ledger().release(id.number, sound.handle);
        } else if sound.posted_here {
            self.exchange.ledger().networked.remove(&sound.handle);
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
