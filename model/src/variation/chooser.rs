//! The poster's memory, which makes shuffles and sequences hold from one post to the next.

use rustc_hash::FxHashMap;

use super::visits::carried;
use super::{Draw, Visit, Visits, mix_key, nth};
use crate::bank::{ActionKind, Bank, Choice, Event, MAX_NODES_PER_POST, NodeIndex, Opening, Switch};
use crate::id::Scope;
use crate::post::{MAX_PICKS, Picked, Post};
use crate::{EmitterId, Id};

/// Room for this many places and switches is made at the start, so that posts do not allocate.
const EXPECTED_ENTRIES: usize = 4096;

/// A container or switch group, on an emitter or for all.
type Entry = (Option<EmitterId>, Id);

/// The containers whose place one post moved on.
#[derive(Clone, Debug, Default)]
pub struct Places(arrayvec::ArrayVec<Entry, MAX_PICKS>);

impl Places {
    /// Whether it moved none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The places and switches that were kept for one emitter.
#[derive(Clone, Debug, Default)]
pub struct EmitterMemory {
    turns: Vec<(Entry, u64)>,
    switches: Vec<(Entry, Id)>,
}

/// Keeps a place in each shuffle and sequence, and puts the picks that follow from it into posts.
#[derive(Clone, Debug)]
pub struct Chooser {
    seed: u64,
    turns: FxHashMap<Entry, u64>,
    switches: FxHashMap<Entry, Id>,
}

impl Chooser {
    /// A chooser at the start of every shuffle and sequence.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            turns: FxHashMap::with_capacity_and_hasher(EXPECTED_ENTRIES, Default::default()),
            switches: FxHashMap::with_capacity_and_hasher(EXPECTED_ENTRIES, Default::default()),
        }
    }

    /// Fills in the post's picks, and moves on in the containers that it passes through.
    pub fn choose(&mut self, bank: &Bank, post: &mut Post) -> Places {
        let mut places = Places::default();
        let (seed, turns) = (self.seed, &mut self.turns);
        walk(bank, post, &self.switches, &mut |entry, _| {
            let turn = turns.entry(entry).or_default();
            *turn += 1;
            places.0.push(entry);
            (run_key(seed, entry), *turn - 1)
        });
        places
    }

    /// Takes back a [`Self::choose`].
    pub fn undo(&mut self, places: &Places) {
        for entry in &places.0 {
            if let Some(turn) = self.turns.get_mut(entry) {
                *turn = turn.saturating_sub(1);
            }
        }
    }

    /// Takes back an [`Self::undo`].
    pub fn redo(&mut self, places: &Places) {
        places.0.iter().for_each(|&entry| *self.turns.entry(entry).or_default() += 1);
    }

    /// Fills in the picks of the `count`th post of its kind, the same on every machine.
    pub fn choose_counted(&self, bank: &Bank, post: &mut Post, count: u64) {
        walk(bank, post, &self.switches, &mut |(emitter, node), visit| {
            let shared = emitter.filter(|emitter| emitter.network_id().is_some());
            (run_key(u64::from(visit), (shared, node)), count)
        });
    }

    /// Follows a switch, so that only the branch that will play moves on. Gives the value that it had.
    pub fn note_switch(&mut self, scope: Scope, group: Id, value: Option<Id>) -> Option<Id> {
        let entry = match scope {
            Scope::Play(_) => return None,
            Scope::Emitter(emitter) => (Some(emitter), group),
            Scope::Global => (None, group),
        };
        match value {
            Some(value) => self.switches.insert(entry, value),
            None => self.switches.remove(&entry),
        }
    }

    /// Exchanges all that is kept for an emitter.
    pub fn replace(&mut self, emitter: EmitterId, memory: EmitterMemory) -> EmitterMemory {
        let turns = self.turns.extract_if(|entry, _| entry.0 == Some(emitter)).collect();
        let switches = self.switches.extract_if(|entry, _| entry.0 == Some(emitter)).collect();
        self.turns.extend(memory.turns);
        self.switches.extend(memory.switches);
        EmitterMemory { turns, switches }
    }

    /// Drops what was kept for a destroyed emitter.
    pub fn forget(&mut self, emitter: EmitterId) {
        self.turns.retain(|entry, _| entry.0 != Some(emitter));
        self.switches.retain(|entry, _| entry.0 != Some(emitter));
    }
}

fn look_up(switches: &FxHashMap<Entry, Id>, emitter: Option<EmitterId>, group: Id) -> Option<Id> {
    switches.get(&(emitter, group)).or_else(|| switches.get(&(None, group))).copied()
}

fn run_key(seed: u64, (emitter, node): Entry) -> u64 {
    mix_key(mix_key(seed, emitter.map_or(0, |emitter| emitter.0)), u64::from(node.0))
}

/// Gives the key of a container's run and the turn to take in it, for a post's nth visit.
type NextTurn<'a> = &'a mut dyn FnMut(Entry, u32) -> (u64, u64);

fn walk(bank: &Bank, post: &mut Post, switches: &FxHashMap<Entry, Id>, next_turn: NextTurn<'_>) {
    post.picks.clear();
    let Some(event) = bank.events.get(post.event).filter(|event| !event.choosers.is_empty()) else { return };
    let seed = post.seed;
    let steps_left = 4 * MAX_NODES_PER_POST;
    let mut walk = Walk { bank, event, post, switches, next_turn, visits: Visits::default(), steps_left };
    for (place, action) in event.actions.iter().enumerate() {
        if let ActionKind::Play { node, .. } = action.kind {
            walk.enter(node, mix_key(seed, place as u64), event.settings.looping);
        }
    }
}

/// Follows a post through its event, with the keys that the player will use.
struct Walk<'a, 'b> {
    bank: &'a Bank,
    event: &'a Event,
    post: &'a mut Post,
    switches: &'a FxHashMap<Entry, Id>,
    next_turn: NextTurn<'b>,
    visits: Visits,
    steps_left: usize,
}

impl Walk<'_, '_> {
    fn enter(&mut self, index: NodeIndex, key: u64, looping: bool) {
        if self.steps_left == 0 {
            return;
        }
        self.steps_left -= 1;
        let node = self.bank.node(index);
        let looping = looping || node.settings.looping;
        match node.kind.opening(looping) {
            Opening::Nothing => {}
            Opening::Steps(chain) => {
                for step in 0..chain.steps_per_round() {
                    let child = nth(&chain.order, chain.children.len(), Draw::Order.key(key), step);
                    self.enter(chain.children[child], mix_key(key, step), false);
                }
            }
            Opening::Pick(pick) => {
                let child = self.pick(Visit { bank: self.bank, event: self.event, node: index, pick, key });
                self.enter(pick.children[child], mix_key(key, child as u64), looping);
            }
            Opening::All => {
                for (place, child) in (0..).map_while(|place| Some((place, node.kind.child(place)?))) {
                    self.enter(child, mix_key(key, place as u64), looping);
                }
            }
            Opening::Switch(switch) => self.enter_switch(switch, key, looping),
        }
    }

    fn enter_switch(&mut self, switch: &Switch, key: u64, looping: bool) {
        let carried = self.post.switches.iter().find(|entry| entry.0 == switch.group).map(|entry| entry.1);
        let value = carried
            .or_else(|| look_up(self.switches, self.post.emitter, switch.group))
            .or_else(|| self.bank.switches.get(switch.group).map(|group| group.default));
        // Other machines take the other perspective, and need picks for it too.
        let values =
            if switch.group == Id::PERSPECTIVE { [Some(Id::OWN), Some(Id::OTHER)] } else { [value, None] };
        // A poster knows only its switches, so for any other choice it picks in every case.
        let is_known = matches!(switch.by, Choice::Switch(_));
        let known = values.into_iter().flatten().filter(|_| is_known).filter_map(|value| switch.child(value));
        let any = switch.cases.iter().map(|case| case.1).chain(switch.default).filter(|_| !is_known);
        let before = self.visits.clone();
        for child in known.chain(any) {
            self.visits = before.clone();
            self.enter(child, mix_key(key, 0), looping);
        }
    }

    fn pick(&mut self, at: Visit<'_>) -> usize {
        if let Some(chooser) = at.chooser()
            && let Some(visit) = self.visits.clone().count(chooser)
            && carried(&self.post.picks, chooser, visit).is_none()
            && !self.post.picks.is_full()
            && !at.pick.is_unlisted
        {
            let emitter = self.post.emitter.filter(|_| !at.pick.global);
            let (run, turn) = (self.next_turn)((emitter, self.bank.node(at.node).id), visit);
            let child = nth(&at.pick.order, at.pick.children.len(), run, turn) as u8;
            self.post.picks.push(Picked { chooser, child });
        }
        self.visits.choose(at, self.post.seed, &self.post.picks)
    }
}
