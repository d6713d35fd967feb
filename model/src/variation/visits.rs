//! How one post chooses in the containers that it passes through. The poster and the player share this.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::{Draw, mix_key, nth};
use crate::bank::{Bank, Event, NodeIndex, Pick};
use crate::post::{MAX_PICKS, Picks};

/// How often a post has come to each container with memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Visits(ArrayVec<(u8, u32), MAX_PICKS>);

impl Visits {
    /// Counts a visit to one of the event's choosers, and says how many came before it.
    pub(super) fn count(&mut self, chooser: u8) -> Option<u32> {
        if let Some((_, visits)) = self.0.iter_mut().find(|entry| entry.0 == chooser) {
            let before = *visits;
            *visits = visits.wrapping_add(1);
            return Some(before);
        }
        self.0.try_push((chooser, 1)).ok().map(|()| 0)
    }

    /// The child to play: the poster's pick if it made one for this visit, or else one from the seed.
    pub fn choose(&mut self, at: Visit<'_>, seed: u64, picks: &Picks) -> usize {
        let children = at.pick.children.len();
        let Some((chooser, visit)) = at.chooser().and_then(|chooser| Some((chooser, self.count(chooser)?)))
        else {
            return at.by_chance();
        };
        let carried = carried(picks, chooser, visit).filter(|&child| child < children);
        carried.unwrap_or_else(|| at.on_turn(seed, visit.into()))
    }
}

/// The pick that a post carries for a visit.
pub(super) fn carried(picks: &Picks, chooser: u8, visit: u32) -> Option<usize> {
    picks
        .iter()
        .filter(|picked| picked.chooser == chooser)
        .nth(visit as usize)
        .map(|picked| picked.child.into())
}

/// A post at a container that plays one of its children.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "each is named after its type")]
pub struct Visit<'a> {
    pub bank: &'a Bank,
    pub event: &'a Event,
    pub node: NodeIndex,
    pub pick: &'a Pick,
    pub key: u64,
}

impl Visit<'_> {
    /// The container's place among the event's choosers, if it has memory.
    pub(super) fn chooser(&self) -> Option<u8> {
        self.event.choosers.iter().position(|&node| node == self.node).and_then(|place| place.try_into().ok())
    }

    /// The child to play on a given turn of the post with this seed.
    pub fn on_turn(&self, seed: u64, turn: u64) -> usize {
        if !self.pick.order.has_memory() {
            return self.by_chance();
        }
        let run = mix_key(Draw::Order.key(seed), u64::from(self.bank.node(self.node).id.0));
        nth(&self.pick.order, self.pick.children.len(), run, turn)
    }

    pub(super) fn by_chance(&self) -> usize {
        nth(&self.pick.order, self.pick.children.len(), Draw::Order.key(self.key), 0)
    }
}
