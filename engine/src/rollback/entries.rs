//! What the game has said in the ticks that may still be rolled back, and how a resimulation differs from it.

use std::collections::VecDeque;

use cuewire_model::Id;
use cuewire_model::command::{Command, Post, Timed};
use cuewire_model::rollback::{EntryId, Place};
use cuewire_model::session::Key;

use super::ticks::Ticks;

/// How far ahead a resimulated command is sought among the earlier ones. One that is missed is sent again.
const LOOK_AHEAD: usize = 32;

/// A command in a tick.
#[derive(Clone)]
pub(super) struct Entry {
    pub tick: u64,
    /// Its name in the audio thread's log, if it is there.
    pub id: Option<EntryId>,
    /// A post is as it sounds, which after a rollback may be as it was first posted.
    pub timed: Timed,
    pub key: Option<Key>,
    pub scene: Option<Id>,
    /// It is a post that waits for its tick to be confirmed.
    pub is_held: bool,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    /// Nothing of it has been sent.
    New,
    /// It stands for an earlier post, which is elsewhere in the log or has been taken out.
    Reposted,
    Sent,
}

impl Entry {
    pub fn new(tick: u64, timed: Timed) -> Self {
        Self { tick, id: None, timed, key: None, scene: None, is_held: false, status: Status::New }
    }

    pub fn post(&self) -> Option<&Post> {
        if let Command::Post(post) = &self.timed.command { Some(post) } else { None }
    }

    /// Moments are not compared: a game may name one from the present, which has moved on.
    fn repeats(&self, earlier: &Self) -> bool {
        match self.post() {
            Some(_) => self.id.is_some() && self.id == earlier.id,
            None => self.timed.command == earlier.timed.command,
        }
    }
}

#[derive(Default)]
pub(super) struct Entries {
    /// By tick. Those that are sent are in the order that they have in the log.
    list: VecDeque<Entry>,
    /// How many of them have been dealt with.
    done: usize,
    /// Those that a resimulation replaces.
    undone: Vec<Entry>,
    /// The tick and id of the last that was confirmed.
    confirmed: Option<(u64, EntryId)>,
    ids: u64,
}

impl Entries {
    pub fn reserve(&mut self, capacity: usize) {
        self.list.reserve(capacity.saturating_sub(self.list.len()));
    }

    pub fn mint_id(&mut self) -> EntryId {
        self.ids += 1;
        EntryId(2 * self.ids)
    }

    /// Those of a tick, which must be the newest.
    pub fn of_tick(&self, tick: u64) -> impl ExactSizeIterator<Item = &Entry> {
        self.list.range(self.list.partition_point(|entry| entry.tick < tick)..)
    }

    pub fn push(&mut self, entry: Entry) {
        self.done += usize::from(entry.status == Status::Sent);
        self.list.push_back(entry);
    }

    /// The tick to confirm, if there are this many.
    pub fn overflow(&self, capacity: usize) -> Option<u64> {
        self.list.front().filter(|_| self.list.len() >= capacity).map(|entry| entry.tick)
    }

    /// Takes out the oldest, if it belongs to this tick or an earlier one and has been dealt with.
    pub fn confirm(&mut self, tick: u64) -> Option<Entry> {
        let entry = self.list.pop_front_if(|entry| entry.tick <= tick && self.done > 0)?;
        self.done -= 1;
        self.confirmed = entry.id.map(|id| (entry.tick, id)).or(self.confirmed);
        Some(entry)
    }

    pub fn start_again(&mut self) {
        self.confirmed = None;
    }

    /// Sets aside those from this tick on, for the game to give again, and shows them.
    pub fn undo_from(&mut self, tick: u64) -> &[Entry] {
        self.done = self.list.partition_point(|entry| entry.tick < tick);
        self.undone.extend(self.list.drain(self.done..));
        &self.undone
    }

    /// Finds the resimulated commands that the log has in the right order already. Gives the commands, other
    /// than posts, that it has and should not.
    pub fn compare(&mut self) -> impl Iterator<Item = (EntryId, Command)> {
        let mut rest = &mut self.undone[..];
        for entry in self.list.range_mut(self.done..) {
            let passed = rest.partition_point(|earlier| earlier.tick < entry.tick);
            rest = &mut rest[passed..];
            let mut near = rest.iter().take(LOOK_AHEAD).take_while(|earlier| earlier.tick == entry.tick);
            if let Some(place) = near.position(|earlier| entry.repeats(earlier)) {
                (entry.id, entry.status) = (rest[place].id.take(), Status::Sent);
                rest = &mut rest[place + 1..];
            }
        }
        let commands = self.undone.drain(..).filter(|entry| entry.post().is_none());
        commands.filter_map(|entry| Some((entry.id?, entry.timed.command)))
    }

    /// Calls `send` for each that the log lacks or has elsewhere, with a fresh id and the place where it belongs.
    /// `send` gives the id that it has there afterwards.
    pub fn send(&mut self, ticks: &Ticks, mut send: impl FnMut(&Entry, EntryId, Place) -> Option<EntryId>) {
        let logged = |entry: &Entry| Some((entry.tick, entry.id?));
        let mut previous = self.list.range(..self.done).rev().find_map(logged).or(self.confirmed);
        for index in self.done..self.list.len() {
            if self.list[index].status != Status::Sent {
                let (id, entry) = (self.mint_id(), &mut self.list[index]);
                let start = ticks.start_of(entry.tick);
                let after =
                    previous.filter(|&(tick, _)| ticks.start_of(tick) == start).map_or(start, |it| it.1);
                entry.id = send(entry, id, Place { after, frame: ticks.frame_of(entry.tick) });
                entry.status = Status::Sent;
            }
            previous = logged(&self.list[index]).or(previous);
        }
        self.done = self.list.len();
    }
}
