//! What the game has said in the ticks that may still be rolled back.

use std::collections::VecDeque;

use cuewire_dsp::{Frame, SampleRate};
use cuewire_model::bank::Bank;
use cuewire_model::command::{Post, Timed, When};
use cuewire_model::notice::{Happened, Notice, Reason};
use cuewire_model::variation::{Chooser, mix_key};
use cuewire_model::{Capacities, EmitterId, Handle, Id};
use rustc_hash::FxHashMap;

use super::Rollback;
use super::deed::{Deed, Entry, Fate, Given};
use super::mirror::{Mirror, Undo};
use super::standing::{Record, Standing, handle_of, touches_plays};
use super::ticks::Ticks;
use crate::Result;

/// Set in the ids of emitters that are made in a tick, to keep them apart from counted ones.
const MADE_IN_A_TICK: u64 = 1 << 62;

pub(super) struct Resimulation {
    pub from: u64,
    /// How many entries of the history are from before it.
    pub kept: usize,
}

pub(crate) struct History {
    pub(super) rate: SampleRate,
    /// Keys the draws of posts in ticks.
    pub(super) seed: u64,
    capacity: usize,
    pub(super) tolerance: u64,
    pub(super) ticks: Ticks,
    pub(super) entries: VecDeque<Entry>,
    /// From `roll_back` to `end_rollback`.
    pub(super) is_rolling_back: bool,
    /// From `roll_back` until the corrections are sent, which a tick that is new also brings about.
    pub(super) resimulation: Option<Resimulation>,
    /// The entries that the resimulation replaces.
    pub(super) undone: Vec<Entry>,
    /// Rolled-back posts that still play, and may yet be posted again.
    pub(super) strays: Vec<Entry>,
    pub(super) mirror: Mirror,
    /// Where each cooldown ends, by the posts in ticks alone.
    pub(super) cooldowns: FxHashMap<(Id, Option<EmitterId>), Frame>,
    /// The posts in the history, those of earlier ticks that still play, and all loops.
    pub(super) records: FxHashMap<Handle, Record>,
    most_records: usize,
    emitters_in_tick: u64,
}

impl History {
    pub fn new(rate: SampleRate, seed: u64, capacities: &Capacities) -> Self {
        let plays = capacities.plays as usize;
        Self {
            rate,
            seed,
            capacity: capacities.history as usize,
            tolerance: 2,
            ticks: Ticks::default(),
            entries: VecDeque::new(),
            is_rolling_back: false,
            resimulation: None,
            undone: Vec::new(),
            strays: Vec::new(),
            mirror: Mirror::new(),
            cooldowns: FxHashMap::default(),
            records: FxHashMap::with_capacity_and_hasher(2 * plays, Default::default()),
            most_records: plays,
            emitters_in_tick: 0,
        }
    }

    /// Returns the frame on which the tick was first simulated.
    pub(super) fn begin_tick(&mut self, tick: u64, now: Frame) -> Frame {
        if self.entries.capacity() == 0 {
            self.entries.reserve(self.capacity + 1);
            self.ticks.marks.reserve(self.capacity + 1);
            self.records.reserve(2 * (self.capacity + self.most_records));
            self.cooldowns.reserve(self.most_records);
        }
        if self.resimulation.is_none() {
            self.ticks.mark(tick, now);
        }
        if std::mem::replace(&mut self.ticks.current, tick) != tick {
            self.emitters_in_tick = 0;
        }
        self.ticks.frame_of(tick)
    }

    pub(super) fn start_again(&mut self) {
        self.ticks.marks.clear();
        (self.ticks.current, self.ticks.confirmed, self.emitters_in_tick) = (0, None, 0);
        self.seed = mix_key(self.seed, u64::MAX);
    }

    /// An emitter's id that is the same when the tick is resimulated.
    pub fn mint_emitter(&mut self, tick: u64) -> EmitterId {
        self.emitters_in_tick += 1;
        EmitterId(mix_key(mix_key(self.seed, tick), self.emitters_in_tick) >> 2 | MADE_IN_A_TICK)
    }

    /// The tick to let go of, if there are too many or they hold too much.
    pub(super) fn overflow(&self) -> Option<u64> {
        let by_entries =
            self.entries.front().filter(|_| self.entries.len() >= self.capacity).map(|entry| entry.tick);
        let by_marks =
            self.ticks.marks.get(1).filter(|_| self.ticks.marks.len() > self.capacity).map(|mark| mark.0);
        by_entries
            .or(by_marks)
            .filter(|&tick| self.resimulation.as_ref().is_none_or(|going| tick < going.from))
    }

    /// Takes the entries from `tick` on out of the history, and puts back what they changed on the game's side.
    pub(super) fn undo_from(&mut self, tick: u64, chooser: &mut Chooser) {
        let kept = self.entries.partition_point(|entry| entry.tick < tick);
        (self.is_rolling_back, self.mirror.is_resimulating, self.emitters_in_tick) = (true, true, 0);
        // A tick that is still ahead takes nothing out, and the game may go on with the one that it is in.
        self.resimulation = Some(Resimulation { from: tick.min(self.ticks.current), kept });
        self.undone.extend(self.entries.drain(kept..));
        for entry in self.undone.iter().rev() {
            match &entry.deed {
                Deed::Command(given) => self.mirror.undo(&given.undo, chooser),
                Deed::Post(posted) => {
                    chooser.undo(&posted.places);
                    for (emitter, until) in [None, posted.post.emitter].into_iter().zip(posted.cooldowns) {
                        self.cooldowns.extend(until.map(|until| ((posted.post.event, emitter), until)));
                    }
                }
            }
        }
        let posts = self.undone.iter().filter_map(|entry| Some((entry, entry.posted()?.clone())));
        self.strays.extend(posts.map(|(entry, posted)| Entry { deed: Deed::Post(posted), ..*entry }));
    }

    /// Keeps a loop that is posted outside any tick, since a tick may stop it by mistake.
    #[inline]
    pub fn follow_loop(&mut self, post: &Post, when: When, frame: Frame, scene: Option<Id>) {
        if self.records.len() < self.most_records {
            let frame = if let When::Frame(asked) = when { asked.max(frame) } else { frame };
            let (standing, switches) = (Standing::new(post.clone()), Default::default());
            let record = Record { standing, when, frame, scene, switches, in_history: false, ended: None };
            self.records.insert(post.handle, record);
        }
    }

    /// Follows a command outside any tick.
    #[inline]
    pub fn follow(&mut self, Timed { when, command }: &Timed, frame: Frame, bank: &Bank) {
        self.mirror.follow(command);
        if !self.records.is_empty() && touches_plays(command) {
            let given = Given {
                when: *when,
                command: command.clone(),
                actor: None,
                only_on: None,
                undo: Undo::Nothing,
            };
            self.settle(&given, if let When::Frame(frame) = when { *frame } else { frame }, true, bank);
        }
    }

    /// Makes a command that can no longer be rolled back part of the records.
    fn settle(&mut self, given: &Given, frame: Frame, reaches_history: bool, bank: &Bank) {
        let keep = |record: &mut Record| {
            if reaches_history || (!record.in_history && record.frame <= frame) {
                record.standing.apply(given, frame, bank);
            }
            record.in_history || record.standing.stop.is_none()
        };
        match handle_of(&given.command) {
            Some(handle) if self.records.get_mut(&handle).is_some_and(keep) => {}
            Some(handle) => _ = self.records.remove(&handle),
            None => self.records.retain(|_, record| keep(record)),
        }
    }

    /// Follows the end of a play.
    #[inline]
    pub fn hear(&mut self, notice: &Notice) {
        let Notice::Play { frame, handle, what, .. } = *notice else { return };
        let ended = match what {
            Happened::Started => None,
            Happened::Finished(reason) => {
                Some((frame, matches!(reason, Some(Reason::Stopped | Reason::RolledBack))))
            }
            Happened::Refused(reason) => {
                Some((frame, matches!(reason, Reason::Stopped | Reason::RolledBack)))
            }
            _ => return,
        };
        let Some(record) = self.records.get_mut(&handle) else { return };
        record.ended = ended;
        if !record.in_history && ended.is_some_and(|(_, by_command)| !by_command || self.entries.is_empty()) {
            self.records.remove(&handle);
        }
    }
}

impl Rollback<'_> {
    /// Takes a command, other than a post, that belongs to a tick.
    pub(crate) fn submit_in_tick(&mut self, timed: Timed, tick: u64) -> Result<()> {
        let frame = self.enter_tick(tick, timed.when)?;
        let history = &mut self.history;
        let undo = history.mirror.apply(&timed.command, self.out.chooser);
        let given =
            Given { when: timed.when, command: timed.command.clone(), actor: None, only_on: None, undo };
        history.entries.push_back(Entry { tick, frame, deed: Deed::Command(given) });
        if history.resimulation.is_some() { Ok(()) } else { self.out.route(timed) }
    }

    /// Makes room for an entry of a tick, and gives its frame.
    pub(super) fn enter_tick(&mut self, tick: u64, when: When) -> Result<Frame> {
        self.history.ticks.check(tick, self.history.resimulation.is_some())?;
        self.history.ticks.current = tick;
        let frame = self.history.ticks.frame_of(tick);
        self.make_room_in_history(frame)?;
        Ok(if let When::Frame(asked) = when { asked.max(frame) } else { frame })
    }

    /// Lets go of the ticks up to this one.
    pub(super) fn confirm(&mut self, tick: u64, now: Frame) -> Result<()> {
        let (bank, history) = (self.out.bank.compiled().clone(), &mut self.history);
        let mut released = Vec::new();
        while let Some(entry) = history.entries.pop_front_if(|entry| entry.tick <= tick) {
            history.resimulation.iter_mut().for_each(|going| going.kept -= 1);
            match &entry.deed {
                Deed::Command(given) if touches_plays(&given.command) => {
                    history.settle(given, entry.frame, false, &bank)
                }
                Deed::Command(_) => {}
                Deed::Post(posted) => {
                    history
                        .records
                        .get_mut(&posted.post.handle)
                        .into_iter()
                        .for_each(|record| record.in_history = false);
                    released.extend((posted.fate == Fate::Held).then(|| posted.post.clone()));
                }
            }
        }
        history.ticks.confirm(tick);
        // No command that is left in the history came before this.
        let oldest = history.entries.front().map_or(Frame::NEVER, |entry| history.ticks.frame_of(entry.tick));
        let oldest = if history.resimulation.is_some() { Frame(0) } else { oldest };
        let is_over =
            |record: &Record| record.ended.is_some_and(|(frame, by_command)| !by_command || frame < oldest);
        history.records.retain(|_, record| record.in_history || !is_over(record));
        let earliest = history.ticks.marks.front().map_or(now, |mark| mark.1);
        history.cooldowns.retain(|_, until| *until > earliest);
        released.into_iter().map(|post| self.release_held(post, now, &bank)).fold(Ok(()), Result::and)
    }
}
