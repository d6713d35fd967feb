//! A post as it travels: 16 bytes with a position, and then its picks.

use std::ops::{Deref, DerefMut};

use cuewire_dsp::{SampleRate, SessionTime};
use cuewire_model::command::{Late, MAX_PICKS, MAX_VALUES, Picked, Picks, Post};
use cuewire_model::notice::Origin;
use cuewire_model::session::{Key, PeerId, fold_seed};
use cuewire_model::{EmitterId, Handle, Id};
use glam::Vec3;

use super::bytes::{Malformed, Parsed, Reader, Writer};
use super::position::Place;

/// A post has twelve bits for its poster.
pub const MAX_PEER_ID: u32 = 4095;
/// The poster of what the server posts for an action. A peer gets this id only when every other is taken.
pub const ACTIONS_POSTER: PeerId = PeerId(MAX_PEER_ID);
/// Nanoseconds in a tick, the unit of short times.
pub(super) const TICK: i64 = 250_000;
/// A short time is less than this many ticks from its packet's base.
pub(super) const REACH: i64 = 2048;
/// The top bit of a tag marks a post.
pub(super) const POST: u8 = 0x80;
/// About three years.
const MAX_AGE_MICROS: u64 = 100_000_000_000_000;
const HAS_EXTRAS: u8 = 0x40;
/// The picks' forms in which the first three or four choosers share two bytes, with the bits of each.
const DENSE: [(u8, usize, usize); 2] = [(13, 3, 5), (14, 4, 4)];

/// The nearest time that a post can carry.
pub fn on_tick(time: SessionTime) -> SessionTime {
    SessionTime(tick_of(time) * TICK)
}

pub(super) fn tick_of(time: SessionTime) -> i64 {
    let limit = super::bytes::TIME_LIMIT - TICK;
    (time.0.clamp(-limit, limit) + TICK / 2).div_euclid(TICK)
}

/// A post's identity in a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SoundId {
    /// Who made it.
    pub poster: PeerId,
    /// The poster's count, which wraps and skips the numbers of sounds that are alive.
    pub number: u16,
}

impl SoundId {
    /// The seed of a post that has neither a key nor a seed of its own.
    pub fn seed(self, session_seed: u64) -> u64 {
        fold_seed(session_seed, self.as_handle().0)
    }

    /// Stands for it in the rules on a server, which has no handles.
    pub(crate) fn as_handle(self) -> Handle {
        Handle(u64::from(self.poster.0) << 16 | u64::from(self.number))
    }

    pub(super) fn write(self, out: &mut Writer) {
        out.u16(self.number).u16(self.poster.0 as u16);
    }

    pub(super) fn read(from: &mut Reader) -> Parsed<Self> {
        Ok(Self { number: from.u16()?, poster: from.peer()? })
    }
}

impl Reader<'_> {
    pub(super) fn peer(&mut self) -> Parsed<PeerId> {
        let id = u32::from(self.u16()?);
        (id <= MAX_PEER_ID).then_some(PeerId(id)).ok_or(Malformed("a peer's id is out of range"))
    }
}

/// A [`Post`] with what a session says of it, in terms that hold on any machine.
#[derive(Clone, Debug, PartialEq)]
pub struct WirePost {
    /// Its identity.
    pub id: SoundId,
    /// When it was made, to the tick.
    pub time: SessionTime,
    /// Its event, picks and options. What only one machine knows, such as its handle, is blank.
    pub post: Post,
    /// The network id of what it follows.
    pub entity: Option<u32>,
    /// The game's identity for it.
    pub key: Option<Key>,
    /// The scene that it belongs to.
    pub scene: Option<Id>,
    /// How old it is as it starts.
    pub age_micros: u64,
    /// In place of the derived seed.
    pub seed: Option<u64>,
    /// Its variation is independent if the event's is shared, and the other way round.
    pub flips_variation: bool,
}

impl Deref for WirePost {
    type Target = Post;

    fn deref(&self) -> &Post {
        &self.post
    }
}

impl DerefMut for WirePost {
    fn deref_mut(&mut self) -> &mut Post {
        &mut self.post
    }
}

impl WirePost {
    /// A post with nothing of its own.
    pub fn new(id: SoundId, event: Id, time: SessionTime) -> Self {
        Self {
            id,
            time: on_tick(time),
            post: Post::new(Handle(0), event, 0),
            entity: None,
            key: None,
            scene: None,
            age_micros: 0,
            seed: None,
            flips_variation: false,
        }
    }

    /// What travels of a post. Its key, its scene and whose variation it has are for the caller to add.
    pub fn of(post: &Post, id: SoundId, time: SessionTime, rate: SampleRate) -> Self {
        let blank = Self::new(id, post.event, time);
        let Post { handle, seed, emitter, age, late, origin, owner, live, admission, .. } = blank.post;
        Self {
            post: Post { handle, seed, emitter, age, late, origin, owner, live, admission, ..post.clone() },
            entity: post.emitter.and_then(EmitterId::network_id),
            age_micros: (post.age as f64 / rate.hz() * 1e6).round() as u64,
            seed: Some(post.seed),
            ..blank
        }
    }

    /// The same, somewhere else.
    pub fn placed(mut self, position: Option<Vec3>) -> Self {
        self.position = position;
        self
    }

    /// The post that a receiver plays, were it to hear it as it is made.
    pub fn to_post(&self, handle: Handle, session_seed: u64, rate: SampleRate) -> Post {
        Post {
            handle,
            seed: self.shared_seed(session_seed),
            emitter: self.entity.map(EmitterId::entity),
            age: rate.frames(self.age()),
            late: Late::FromStart,
            origin: Origin::Network,
            owner: self.id.poster.as_owner(),
            ..self.post.clone()
        }
    }

    /// Seconds that it is old as it starts.
    pub fn age(&self) -> f64 {
        self.age_micros as f64 / 1e6
    }

    /// The seed that every machine uses, unless variation is independent.
    pub fn shared_seed(&self, session_seed: u64) -> u64 {
        self.seed.or(self.key.map(|key| key.seed(self.event))).unwrap_or_else(|| self.id.seed(session_seed))
    }

    /// Which extras it has, in the order of their bits.
    fn extras(&self) -> u16 {
        let Self { post, entity, key, scene, age_micros, seed, flips_variation, id: _, time: _ } = self;
        let Post {
            volume,
            pitch,
            parameters,
            switches,
            // Every post has these.
            event: _,
            position: _,
            picks: _,
            // Each machine has its own.
            handle: _,
            seed: _,
            emitter: _,
            age: _,
            late: _,
            origin: _,
            owner: _,
            live: _,
            admission: _,
            shadow: _,
        } = post;
        let present = [
            entity.is_some(),
            key.is_some(),
            scene.is_some(),
            volume.0 != 0.0,
            pitch.0 != 0.0,
            !parameters.is_empty(),
            !switches.is_empty(),
            *age_micros != 0,
            seed.is_some(),
            *flips_variation,
        ];
        present.into_iter().rev().fold(0, |bits, flag| bits << 1 | u16::from(flag))
    }

    pub(super) fn write(&self, out: &mut Writer) {
        let (place, extras) = (Place::of(self.position, out.bounds), self.extras());
        let dense = DENSE.into_iter().find(|&(_, count, bits)| {
            let fits = |(index, pick): (usize, &Picked)| {
                usize::from(pick.chooser) == index && pick.child >> bits == 0
            };
            self.picks.len() == count && self.picks.iter().enumerate().all(fits)
        });
        let picks_form = dense.map_or(self.picks.len() as u8, |dense| dense.0);
        out.u8(POST | if extras == 0 { 0 } else { HAS_EXTRAS } | place.form() << 4 | picks_form);
        let offset = (tick_of(self.time) - out.base + REACH) as u64;
        out.id(self.event)
            .u16(self.id.number)
            .uint(u64::from(self.id.poster.0 & MAX_PEER_ID) | offset << 12, 3);
        place.write(out);
        if let Some((_, _, bits)) = dense {
            out.u16(self.picks.iter().rev().fold(0, |packed, pick| packed << bits | u16::from(pick.child)));
        } else {
            for &Picked { chooser, child } in &self.picks {
                match (chooser, child) {
                    (..8, ..16) => out.u8(chooser << 4 | child),
                    (..127, _) => out.u8(0x80 | chooser).u8(child),
                    _ => out.u8(0xff).u8(chooser).u8(child),
                };
            }
        }
        if extras != 0 {
            out.varint(extras);
            self.write_extras(out);
        }
    }

    fn write_extras(&self, out: &mut Writer) {
        if let Some(entity) = self.entity {
            out.varint(entity);
        }
        if let Some(key) = self.key {
            out.varint(key.tick).varint(key.emitter).varint(key.ordinal);
        }
        if let Some(scene) = self.scene {
            out.id(scene);
        }
        for value in [self.volume.0, self.pitch.0].into_iter().filter(|value| *value != 0.0) {
            out.f32(value);
        }
        if !self.parameters.is_empty() {
            out.u8(self.parameters.len() as u8);
            for &(parameter, value) in &self.parameters {
                out.id(parameter).f32(value);
            }
        }
        if !self.switches.is_empty() {
            out.u8(self.switches.len() as u8);
            for &(group, value) in &self.switches {
                out.id(group).id(value);
            }
        }
        if self.age_micros != 0 {
            out.varint(self.age_micros);
        }
        if let Some(seed) = self.seed {
            out.u64(seed);
        }
    }

    pub(super) fn read(tag: u8, from: &mut Reader) -> Parsed<Self> {
        if tag & POST == 0 {
            return Err(Malformed("a post was expected"));
        }
        let (event, number, stamp) = (from.id()?, from.u16()?, from.uint(3)?);
        let id = SoundId { poster: PeerId(stamp as u32 & MAX_PEER_ID), number };
        let mut post = Self::new(id, event, SessionTime((from.base + (stamp >> 12) as i64 - REACH) * TICK));
        post.position = Place::read(tag >> 4 & 3, from)?;
        post.picks = read_picks(tag & 15, from)?;
        if tag & HAS_EXTRAS != 0 {
            post.read_extras(from)?;
        }
        Ok(post)
    }

    fn read_extras(&mut self, from: &mut Reader) -> Parsed<()> {
        let extras = from.varint()?;
        if extras >> 10 != 0 {
            return Err(Malformed("a post has an unknown extra"));
        }
        let has = |bit: u32| extras >> bit & 1 == 1;
        self.entity = from.when(has(0), Reader::varint32)?;
        self.key = from.when(has(1), |from| {
            Ok(Key { tick: from.varint()?, emitter: from.varint32()?, ordinal: from.varint32()? })
        })?;
        self.scene = from.when(has(2), Reader::id)?;
        self.volume = from.when(has(3), Reader::volume)?.unwrap_or_default();
        self.pitch = from.when(has(4), Reader::pitch)?.unwrap_or_default();
        for _ in 0..from.when(has(5), |from| from.count(MAX_VALUES))?.unwrap_or(0) {
            self.parameters.push((from.id()?, from.f32()?));
        }
        for _ in 0..from.when(has(6), |from| from.count(MAX_VALUES))?.unwrap_or(0) {
            self.switches.push((from.id()?, from.id()?));
        }
        self.age_micros = from.when(has(7), Reader::varint)?.unwrap_or(0).min(MAX_AGE_MICROS);
        self.seed = from.when(has(8), Reader::u64)?;
        self.flips_variation = has(9);
        Ok(())
    }
}

fn read_picks(form: u8, from: &mut Reader) -> Parsed<Picks> {
    if let Some((_, count, bits)) = DENSE.into_iter().find(|dense| dense.0 == form) {
        let packed = from.u16()?;
        let pick = |index: usize| Picked {
            chooser: index as u8,
            child: (packed >> (index * bits)) as u8 & ((1 << bits) - 1),
        };
        return Ok((0..count).map(pick).collect());
    }
    if usize::from(form) > MAX_PICKS {
        return Err(Malformed("a post's picks have an unknown form"));
    }
    (0..form)
        .map(|_| match from.u8()? {
            both @ ..0x80 => Ok(Picked { chooser: both >> 4, child: both & 15 }),
            0xff => Ok(Picked { chooser: from.u8()?, child: from.u8()? }),
            chooser => Ok(Picked { chooser: chooser & 0x7f, child: from.u8()? }),
        })
        .collect()
}
