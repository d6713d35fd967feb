//! A running container or clip, and the pool that holds those of all plays.

use cuewire_dsp::Frame;
use cuewire_dsp::mix::Slot;
use cuewire_model::bank::{MAX_NODES_PER_POST, NodeIndex};
use cuewire_model::{Capacities, clone_in_place};
use serde::{Deserialize, Serialize};

use super::clip::Clip;
use super::containers::Role;
use super::containers::music::MusicStates;
use super::replay::Replay;
use super::tuning::Tuning;
use crate::overflow::{Limit, Overflows};
use crate::play::Play;
use crate::store::{List, Lists, PartIndex, Pool, ReplayIndex};
use crate::time::fade::Fade;
use crate::time::playhead::{FixedPoint, Playhead, fine, round_up};

/// A part announces its end to its parent `lead` frames early, so that a sequence can start its next step in
/// time. It is removed once it has really ended and has no children left.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct Part {
    pub(super) role: Role,
    /// A clip's position; a container's timer, in frames since its start.
    pub(super) playhead: Playhead,
    pub(super) tuning: Tuning,
    /// It has nothing to do before this time.
    pub(super) due: i64,
    pub(super) branch: Branch,
    pub(super) start: FixedPoint,
    /// The latest end that it or its children have announced.
    pub(super) end: FixedPoint,
    pub(super) fade: Fade,
    /// It is cut off at this time, when its fade out is over.
    pub(super) deadline: i64,
    pub(super) lead: u32,
    pub(super) children: u32,
    /// Children that have not announced their end.
    pub(super) open: u32,
    /// It may yet start children; of a clip, it has not ended.
    pub(super) goes_on: bool,
    pub(super) announced: bool,
    /// Its play has been stopped, and it or a repeat under it lets its shots end.
    pub(super) rings_out: bool,
}

/// Where a part stands in its play, which is all that its draws depend on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Branch {
    pub parent: Option<PartIndex>,
    /// None for the root, which runs the event's actions.
    pub node: Option<NodeIndex>,
    /// Its place among its parent's layers.
    pub layer: u8,
    /// Keys its draws and its children's.
    pub key: u64,
    /// How often the play has come here before. Far into a repeat or a loop, shuffles and sequences go by this,
    /// which needs no count of what was skipped.
    pub turn: Option<u64>,
}

/// The parts of all plays, the histories that some of them are working through, and the scores of music.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Parts {
    pool: Pool<PartIndex, Part>,
    /// In a play's list, parents come before their children.
    links: Lists<PartIndex>,
    replays: Pool<ReplayIndex, Replay>,
    pub music_states: MusicStates,
    overflows: Overflows,
}

clone_in_place!(Parts { pool, links, replays, music_states, overflows });

impl Parts {
    pub fn reserve(&mut self, capacities: &Capacities) {
        self.pool.reserve(capacities.nodes as usize);
        self.links.reserve(capacities.nodes as usize);
        self.replays.reserve((capacities.plays as usize / 16).max(8));
        self.music_states.reserve((capacities.plays as usize / 32).max(8));
    }

    pub fn count(&self) -> usize {
        self.pool.len()
    }

    pub fn room(&self) -> usize {
        self.pool.room()
    }

    /// What the plays' trees have found no room for.
    pub fn overflows(&self) -> &Overflows {
        &self.overflows
    }

    pub(super) fn count_overflow(&mut self, limit: Limit, has_happened: bool) {
        self.overflows.add(limit, has_happened);
    }

    /// The frames since a play's age 0, without its pauses.
    pub fn age(&self, play: &Play, now: Frame) -> u64 {
        let time = play.clock.time(now);
        play.parts.first().map_or(time, |root| round_up(self[root].playhead.at(time))).max(0) as u64
    }

    pub fn has_voice(&self, play: &Play, slot: Slot) -> bool {
        let is_it = |part| matches!(&self[part].role, Role::Clip(Clip { voice: Some(voice), .. }) if voice.slot == Some(slot));
        self.of(play.parts).chain(self.of(play.former)).take(self.count()).any(is_it)
    }

    pub(super) fn add(&mut self, list: &mut List<PartIndex>, part: Part) -> Option<PartIndex> {
        let parent = part.branch.parent;
        let Some(index) = self.pool.insert(part) else {
            self.count_overflow(Limit::Nodes, true);
            return None;
        };
        self.links.push(list, index);
        if let Some(parent) = parent {
            self[parent].children += 1;
            self[parent].open += 1;
        }
        Some(index)
    }

    /// Removes a part that has no children.
    pub(super) fn remove(&mut self, list: &mut List<PartIndex>, index: PartIndex, time: i64) {
        self.announce_end(index, fine(time), time);
        if let Some(parent) = self[index].branch.parent {
            let parent = &mut self[parent];
            parent.children -= 1;
            parent.due = parent.due.min(time);
        }
        self.links.remove(list, index);
        self.pool.remove(index);
    }

    /// Tells a part's parent, once, when it will end.
    pub(super) fn announce_end(&mut self, index: PartIndex, end: FixedPoint, time: i64) {
        let part = &mut self[index];
        if !std::mem::replace(&mut part.announced, true)
            && let Some(parent) = part.branch.parent
        {
            let parent = &mut self[parent];
            parent.open -= 1;
            parent.end = parent.end.max(end);
            parent.due = parent.due.min(time);
        }
    }

    #[inline]
    pub(super) fn of(&self, list: List<PartIndex>) -> impl Iterator<Item = PartIndex> + Clone {
        self.links.iter(list)
    }

    #[inline]
    pub(super) fn after(&self, part: PartIndex) -> Option<PartIndex> {
        self.links.after(part)
    }

    pub(super) fn before(&self, part: PartIndex) -> Option<PartIndex> {
        self.links.before(part)
    }

    /// Calls `each` for the parts of a list, parents first.
    #[inline]
    pub(super) fn update(&mut self, list: List<PartIndex>, mut each: impl FnMut(&mut Part)) {
        self.links.iter(list).for_each(|index| each(&mut self.pool[index]));
    }

    /// A part and those above it.
    pub(super) fn lineage(&self, part: PartIndex) -> impl Iterator<Item = PartIndex> + Clone {
        std::iter::successors(Some(part), |&part| self[part].branch.parent).take(MAX_NODES_PER_POST)
    }

    pub(super) fn is_under(&self, part: PartIndex, top: PartIndex) -> bool {
        self.lineage(part).any(|part| part == top)
    }

    pub(super) fn add_replay(&mut self, replay: Replay) -> Option<ReplayIndex> {
        let index = self.replays.insert(replay);
        self.count_overflow(Limit::CatchUps, index.is_none());
        index
    }

    pub(super) fn replay(&self, index: ReplayIndex) -> &Replay {
        &self.replays[index]
    }

    pub(super) fn replay_mut(&mut self, index: ReplayIndex) -> &mut Replay {
        &mut self.replays[index]
    }

    pub(super) fn remove_replay(&mut self, index: ReplayIndex) {
        self.replays.remove(index);
    }
}

impl std::ops::Index<PartIndex> for Parts {
    type Output = Part;

    #[inline]
    fn index(&self, index: PartIndex) -> &Part {
        &self.pool[index]
    }
}

impl std::ops::IndexMut<PartIndex> for Parts {
    #[inline]
    fn index_mut(&mut self, index: PartIndex) -> &mut Part {
        &mut self.pool[index]
    }
}
