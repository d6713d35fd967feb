//! The game's meshes by name, and the turns in which plays get their shadows.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrayvec::ArrayVec;
use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Post, Timed, When};
use cuewire_model::space::{BodyChange, MAX_LISTENERS, MAX_POSITIONS, Shadow, Sighting, WorldChange};
use cuewire_model::{EmitterId, Handle, Id};
use glam::Vec3;
use rtrb::{Consumer, RingBuffer};
use rustc_hash::FxHashMap;

use super::Lookout;
use super::level::{MAX_MESHES, Placed};
use super::shadow::{self, Effort, Way};
use crate::{Error, Result, check, lock};

/// A tenth of a second at the audio thread's fastest.
const SIGHTINGS: usize = 2048;
/// Posts between two rounds of tracing for which a way round is looked for. Any more start with the walls alone.
const FIRST_SEARCHES: u32 = 64;
/// On one turn in this many, a sound that moves is searched for afresh: with no way round, and with one.
const TURNS_PER_SEARCH: [u8; 2] = [6, 12];
/// Metres from one turn to the next that count as a teleport.
const LEAP: f32 = 3.0;
/// A change of fewer decibels, and a shift of less than this share of the distance, are not worth a command.
const SLIGHT: (f32, f32) = (0.05, 0.01);

/// What a post's first shadow is found from.
struct Level {
    names: Vec<(Id, String)>,
    /// A change copies them only if a trace is reading them.
    meshes: Arc<Vec<Placed>>,
    /// Counts changes to those.
    version: u64,
    listeners: [Option<Vec3>; MAX_LISTENERS],
    /// The emitters with several positions, and the set that is on its way to one.
    several: FxHashMap<EmitterId, ArrayVec<Vec3, MAX_POSITIONS>>,
    incoming: ArrayVec<Vec3, MAX_POSITIONS>,
    bank: Arc<Bank>,
    searches_left: u32,
}

/// The meshes at one moment.
#[derive(Clone, Default)]
pub(crate) struct Meshes(u64, Arc<Vec<Placed>>);

impl Meshes {
    /// Without their triangles, which they share.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.1[..])
    }
}

struct Memory {
    way: Way,
    /// What its shadow was found from, with that shadow.
    last: Sighting,
    version: u64,
    /// A mesh changed before its last turn. The way that this opened is found on the next.
    had_changed: bool,
    turns_to_search: u8,
    is_in_use: bool,
}

#[derive(Default)]
struct Turns {
    lookout: Option<Lookout>,
    sightings: Option<Consumer<Sighting>>,
    plays: FxHashMap<Handle, Memory>,
    /// Turns until plays that have had none are forgotten.
    turns_to_sweep: usize,
}

/// Any thread may use it. It takes no other lock of the engine's.
pub(crate) struct Geometry {
    /// There has been a mesh.
    is_on: AtomicBool,
    /// An emitter has had several positions. Until then, destroying one takes no lock.
    has_had_several: AtomicBool,
    level: Mutex<Level>,
    /// Taken before `level`, never after it.
    turns: Mutex<Turns>,
}

impl Geometry {
    pub fn new(bank: &Arc<Bank>, lookout: Option<Lookout>) -> Self {
        let listeners = std::array::from_fn(|index| (index == 0).then_some(Vec3::ZERO));
        let (names, meshes, bank) = (Vec::new(), Arc::default(), Arc::clone(bank));
        let (several, incoming, searches_left) = (FxHashMap::default(), ArrayVec::new(), FIRST_SEARCHES);
        let level = Level { names, meshes, version: 0, listeners, several, incoming, bank, searches_left };
        Self {
            is_on: false.into(),
            has_had_several: false.into(),
            level: Mutex::new(level),
            turns: Mutex::new(Turns { lookout, ..Turns::default() }),
        }
    }

    pub fn adopt(&self, bank: &Arc<Bank>) {
        lock(&self.level).bank = Arc::clone(bank);
    }

    /// Gives a post its first shadow, and notes where listeners and sets of positions are. `place_of` finds an emitter.
    #[inline]
    pub fn follow(&self, command: &mut Command, place_of: impl FnOnce(EmitterId) -> Option<Vec3>) {
        let (index, position) = match *command {
            Command::Post(ref mut post) if self.is_on.load(Relaxed) => {
                let position = post.emitter.and_then(place_of).or(post.position);
                return post.shadow = self.shadow_at(post, position);
            }
            Command::World(WorldChange::Listener { index, pose, distance_from, .. }) => {
                (index, distance_from.or(Some(pose.position)))
            }
            Command::World(WorldChange::RemoveListener(index)) => (index, None),
            Command::World(WorldChange::Positions { count, first, ref positions, .. }) => {
                let incoming = &mut lock(&self.level).incoming;
                incoming.truncate(first.into());
                return incoming.extend(positions.iter().copied().take(count.saturating_sub(first).into()));
            }
            Command::Emitter(emitter, BodyChange::Positions(Some(_))) => {
                self.has_had_several.store(true, Relaxed);
                let level = &mut *lock(&self.level);
                level.several.insert(emitter, level.incoming.take());
                return;
            }
            Command::Emitter(emitter, BodyChange::Positions(None)) | Command::DestroyEmitter(emitter)
                if self.has_had_several.load(Relaxed) =>
            {
                lock(&self.level).several.remove(&emitter);
                return;
            }
            _ => return,
        };
        lock(&self.level).listeners[usize::from(index)] = position;
    }

    pub fn mesh(&self, name: &str) -> Result<Placed> {
        let level = lock(&self.level);
        Ok(level.meshes[level.find(name)?].clone())
    }

    /// The meshes, if they have changed since those.
    pub fn meshes_after(&self, earlier: &Meshes) -> Option<Meshes> {
        let level = self.is_on.load(Relaxed).then(|| lock(&self.level))?;
        (level.version != earlier.0).then(|| Meshes(level.version, Arc::clone(&level.meshes)))
    }

    /// Goes by another engine's meshes.
    pub fn take_meshes(&self, Meshes(version, meshes): &Meshes) {
        if lock(&self.level).version != *version {
            self.turn_on();
            let mut level = lock(&self.level);
            (level.version, level.meshes) = (*version, Arc::clone(meshes));
        }
    }

    fn turn_on(&self) {
        if !self.is_on.swap(true, Relaxed) {
            let (mut turns, (producer, consumer)) = (lock(&self.turns), RingBuffer::new(SIGHTINGS));
            turns.sightings =
                turns.lookout.as_mut().and_then(|lookout| lookout.push(producer).ok()).map(|()| consumer);
        }
    }

    pub fn set_mesh(&self, name: &str, mesh: Placed) -> Result<()> {
        self.turn_on();
        let mut level = lock(&self.level);
        level.version += 1;
        if let Some(index) = level.place_of(name) {
            let old = std::mem::replace(&mut Arc::make_mut(&mut level.meshes)[index], mesh);
            drop((level, old));
        } else {
            check::within("the number of meshes", level.names.len() + 1, 1..=MAX_MESHES)?;
            level.names.push((Id::of(name), name.to_owned()));
            Arc::make_mut(&mut level.meshes).push(mesh);
        }
        Ok(())
    }

    pub fn remove_mesh(&self, name: &str) -> Result<()> {
        let mut level = lock(&self.level);
        let index = level.find(name)?;
        level.version += 1;
        level.names.swap_remove(index);
        let old = Arc::make_mut(&mut level.meshes).swap_remove(index);
        drop((level, old));
        Ok(())
    }

    fn shadow_at(&self, post: &Post, position: Option<Vec3>) -> Option<Shadow> {
        let mut level = lock(&self.level);
        let event = level.bank.events.get(post.event)?;
        let several = post.emitter.and_then(|emitter| level.several.get(&emitter));
        let mut sighting = Sighting {
            handle: post.handle,
            positions: ArrayVec::new(),
            radius: event.spatial.as_ref().map_or(0.0, |spatial| spatial.radius),
            listeners: level.listeners.into_iter().flatten().collect(),
            shadow: Shadow::CLEAR,
        };
        let nearest = sighting.place(several.map_or(position.as_slice(), |all| all))?;
        // What its actions post starts with its shadow.
        if !event.posts() && !event.range().is_some_and(|range| nearest < range) {
            return None;
        }
        let (meshes, effort) = (
            Arc::clone(&level.meshes),
            if level.searches_left > 0 { Effort::Thorough } else { Effort::Check },
        );
        level.searches_left = level.searches_left.saturating_sub(1);
        drop(level);
        Some(shadow::find(&meshes, &sighting, &mut Way::default(), effort)).filter(|&it| it != Shadow::CLEAR)
    }

    /// Finds the shadows of the plays that the audio thread has shown, and sends those that have changed.
    #[inline]
    pub fn trace(&self, mut send: impl FnMut(Timed)) {
        if !self.is_on.load(Relaxed) {
            return;
        }
        let (Turns { sightings: Some(ring), plays, turns_to_sweep, .. }, mut level) =
            (&mut *lock(&self.turns), lock(&self.level))
        else {
            return;
        };
        let (meshes, version) = (Arc::clone(&level.meshes), level.version);
        level.searches_left = FIRST_SEARCHES;
        drop(level);
        for sighting in (0..ring.slots()).filter_map(|_| ring.pop().ok()) {
            let memory = plays.entry(sighting.handle).or_insert_with(|| Memory::new(&sighting));
            let is_sudden = memory.take_turn(&meshes, version, &sighting);
            command(&sighting, memory.last.shadow, is_sudden).into_iter().for_each(&mut send);
            *turns_to_sweep = turns_to_sweep.checked_sub(1).unwrap_or_else(|| {
                plays.retain(|_, memory| std::mem::take(&mut memory.is_in_use));
                4 * plays.len() + SIGHTINGS
            });
        }
    }

    /// The corners between the listener and a play, as last found.
    pub fn corners(&self, play: Handle) -> Vec<Vec3> {
        lock(&self.turns)
            .plays
            .get(&play)
            .iter()
            .flat_map(|memory| &memory.way.route)
            .map(|corner| corner.1)
            .collect()
    }
}

impl Level {
    fn place_of(&self, name: &str) -> Option<usize> {
        // The id makes a name the same in every normal form.
        let id = Id::of(name);
        self.names.iter().position(|known| known.0 == id && (!name.is_ascii() || known.1 == name))
    }

    fn find(&self, name: &str) -> Result<usize> {
        self.place_of(name)
            .ok_or_else(|| Error::unknown("mesh", name, self.names.iter().map(|known| known.1.as_str())))
    }
}

impl Memory {
    fn new(sighting: &Sighting) -> Self {
        let (way, last) = (Way::default(), sighting.clone());
        Self { way, last, version: 0, had_changed: false, turns_to_search: 0, is_in_use: true }
    }

    /// Brings its shadow up to date, and tells whether the cause of any change is sudden.
    fn take_turn(&mut self, meshes: &[Placed], version: u64, now: &Sighting) -> bool {
        let (last, has_changed) = (&self.last, std::mem::replace(&mut self.version, version) != version);
        let is_still =
            (&last.positions, &last.listeners, last.radius) == (&now.positions, &now.listeners, now.radius);
        let had_changed = std::mem::replace(&mut self.had_changed, has_changed);
        self.is_in_use = true;
        if is_still && !has_changed && self.way.is_best {
            return false;
        }
        let mut pairs = last
            .positions
            .iter()
            .zip(&now.positions)
            .take(1)
            .chain(last.listeners.iter().zip(&now.listeners));
        let has_leapt = pairs.any(|(before, after)| before.distance(*after) > LEAP)
            || last.listeners.len() != now.listeners.len();
        let effort = match self.turns_to_search {
            _ if has_leapt || is_still && !has_changed => Effort::Thorough,
            0 => Effort::Search,
            _ => Effort::Follow,
        };
        let shadow = shadow::find(meshes, now, &mut self.way, effort);
        let afresh = TURNS_PER_SEARCH[usize::from(!self.way.route.is_empty())];
        self.turns_to_search = if self.way.is_best { afresh } else { self.turns_to_search }.saturating_sub(1);
        self.last = Sighting { shadow, ..now.clone() };
        has_leapt || is_still && (has_changed || had_changed)
    }
}

fn command(sighting: &Sighting, shadow: Shadow, is_sudden: bool) -> Option<Timed> {
    let distance =
        sighting.positions.first().zip(sighting.listeners.first()).map_or(0.0, |(a, b)| a.distance(*b));
    let is_slight = shadow.decibels_to(&sighting.shadow) < SLIGHT.0
        && shadow.shift.distance(sighting.shadow.shift) < SLIGHT.1 * distance;
    let is_news = shadow != sighting.shadow && (!is_slight || shadow == Shadow::CLEAR);
    is_news.then_some(Timed {
        when: When::Now,
        command: Command::Shadow { handle: sighting.handle, shadow, is_sudden },
    })
}
