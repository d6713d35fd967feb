//! The commands that the audio thread has taken, in order, in a list that can be edited anywhere.

use std::mem::MaybeUninit;

use cuewire_dsp::Frame;
use cuewire_model::command::Timed;
use cuewire_model::rollback::EntryId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Room beyond this many items is seldom reached, and is left for the system to provide when it is.
const TOUCHED: usize = 1 << 15;

/// An empty vector whose memory has been written, so that the audio thread meets no page fault.
pub(super) fn touched<T>(capacity: usize) -> Vec<T> {
    let mut items = Vec::with_capacity(capacity);
    items.spare_capacity_mut()[..capacity.min(TOUCHED)].fill_with(MaybeUninit::zeroed);
    items
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    /// The first frame of the cell in which a player takes it. No entry has an earlier one than the entry before.
    pub cell: Frame,
    pub id: Option<EntryId>,
    pub timed: Timed,
}

/// Where an entry is, for as long as it is in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Link(u32);

struct Node {
    entry: Entry,
    previous: Option<Link>,
    next: Option<Link>,
}

/// It never allocates. Where a method takes an `Option<Link>`, none is the place before the first entry.
pub(super) struct Log {
    nodes: Vec<Node>,
    free: Vec<Link>,
    first: Option<Link>,
    last: Option<Link>,
    by_id: FxHashMap<EntryId, Link>,
}

impl Log {
    pub fn new(capacity: usize) -> Self {
        Self {
            nodes: touched(capacity),
            free: touched(capacity),
            first: None,
            last: None,
            // A table that stays under half full clears its tombstones in place.
            by_id: FxHashMap::with_capacity_and_hasher(2 * capacity + 2, Default::default()),
        }
    }

    pub fn len(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() == self.nodes.capacity()
    }

    pub fn find(&self, id: EntryId) -> Option<Link> {
        self.by_id.get(&id).copied()
    }

    pub fn get(&self, link: Link) -> &Entry {
        &self.nodes[link.0 as usize].entry
    }

    pub fn command_mut(&mut self, link: Link) -> &mut Timed {
        &mut self.node(link).entry.timed
    }

    /// The entries that follow one.
    pub fn after(&self, link: Option<Link>) -> impl Iterator<Item = (Link, &Entry)> {
        let links = std::iter::successors(self.next(link), |&link| self.next(Some(link)));
        links.map(|link| (link, self.get(link)))
    }

    /// The last entry of the cells before this one. It is sought from the end.
    pub fn last_before(&self, cell: Frame) -> Option<Link> {
        let mut links = std::iter::successors(self.last, |link| self.nodes[link.0 as usize].previous);
        links.find(|&link| self.get(link).cell < cell)
    }

    pub fn push(&mut self, entry: Entry) -> Option<Link> {
        self.insert(self.last, entry)
    }

    /// None if the log is full.
    pub fn insert(&mut self, previous: Option<Link>, entry: Entry) -> Option<Link> {
        if self.is_full() {
            return None;
        }
        let (id, next) = (entry.id, self.next(previous));
        let link = self.free.pop().unwrap_or(Link(self.nodes.len() as u32));
        let node = Node { entry, previous, next };
        match self.nodes.get_mut(link.0 as usize) {
            Some(unused) => *unused = node,
            None => self.nodes.push(node),
        }
        self.join(previous, Some(link));
        self.join(Some(link), next);
        self.by_id.extend(id.map(|id| (id, link)));
        Some(link)
    }

    pub fn remove(&mut self, link: Link) {
        let Node { entry: Entry { id, .. }, previous, next } = *self.node(link);
        self.join(previous, next);
        self.free.push(link);
        if let Some(id) = id {
            self.by_id.remove(&id);
        }
    }

    /// Lets go of the cells before this one.
    pub fn remove_before(&mut self, cell: Frame) {
        while let Some(first) = self.first.filter(|&first| self.get(first).cell < cell) {
            self.remove(first);
        }
    }

    fn node(&mut self, link: Link) -> &mut Node {
        &mut self.nodes[link.0 as usize]
    }

    fn next(&self, link: Option<Link>) -> Option<Link> {
        link.map_or(self.first, |link| self.nodes[link.0 as usize].next)
    }

    fn join(&mut self, previous: Option<Link>, next: Option<Link>) {
        match previous {
            Some(previous) => self.node(previous).next = next,
            None => self.first = next,
        }
        match next {
            Some(next) => self.node(next).previous = previous,
            None => self.last = previous,
        }
    }
}
