//! Taking commands in, and holding them until their moment.

use cuewire_dsp::SessionTime;
use cuewire_model::command::{Command, Post, Timed, When};
use cuewire_model::history::{Change, History};
use cuewire_model::notice::Reason;
use cuewire_model::tempo::Quantize;
use cuewire_model::{Capacities, Handle, clone_in_place};
use serde::{Deserialize, Serialize};

use super::Player;
use crate::overflow::Limit;
use crate::play::{Outlets, Play, play_slots};
use crate::store::{CommandIndex, PlayIndex, Pool};
use crate::time::Timing;
use crate::time::schedule::{Item, Moment, Next, Schedule, until};
use crate::tree::recall;

/// How a command's moment came.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrival {
    /// Frames since it.
    pub late: u64,
    /// Its session time, if it was named by that or by a beat.
    pub time: Option<SessionTime>,
    /// The command was here before it.
    pub waited: bool,
}

/// Where a moment stands.
enum Due {
    Come(Arrival),
    /// With the grid line to wait for after it.
    Ahead(Moment, Option<Quantize>),
    NoTempo,
}

impl Due {
    #[inline]
    fn of(when: When, timing: &Timing) -> Self {
        let at = |wait: i64, moment, time| match wait {
            1.. => Self::Ahead(moment, None),
            _ => Self::Come(Arrival { late: wait.unsigned_abs(), time, waited: false }),
        };
        match when {
            When::Now => Self::Come(Arrival::default()),
            When::Frame(frame) => at(until(frame, timing.now()), Moment::Frame(frame), None),
            When::Session(time) => at(timing.frames_until(time), Moment::Session(time), Some(time)),
            When::Line(frame, line) if frame > timing.now() => Self::Ahead(Moment::Frame(frame), Some(line)),
            When::Line(_, line) => timing.tempo().map_or(Self::NoTempo, |tempo| {
                Self::Ahead(Moment::Beat(tempo.next_line(timing.session_now(), line)), None)
            }),
        }
    }
}

/// A command, other than a new post, that waits for its moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Scheduled {
    command: Command,
    sequence: u64,
    /// A grid line that it waits for next.
    line: Option<Quantize>,
}

/// What has been taken and not yet carried out.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Intake {
    /// Commands taken so far.
    sequence: u64,
    schedule: Schedule,
    scheduled: Pool<CommandIndex, Scheduled>,
    /// The history that is arriving, change by change, and whose it is.
    history: History,
    history_for: Option<Handle>,
}

clone_in_place!(Intake { sequence, schedule, scheduled, history, history_for });

impl Intake {
    pub fn reserve(&mut self, capacities: &Capacities) {
        self.schedule.reserve(play_slots(capacities));
        self.scheduled.reserve(capacities.scheduled as usize);
    }

    pub fn scheduled(&self) -> usize {
        self.scheduled.len()
    }

    pub fn is_booked(&self, play: PlayIndex) -> bool {
        self.schedule.has(Item::Post(play))
    }

    pub fn cancel_post(&mut self, play: PlayIndex) {
        self.schedule.cancel(Item::Post(play));
    }

    fn add_to_history(&mut self, handle: Handle, change: Change) {
        if self.history_for.replace(handle) != Some(handle) {
            self.history = History::default();
        }
        self.history.record(change);
    }

    /// The history that has come for a handle, once.
    pub fn take_history(&mut self, handle: Handle) -> Option<History> {
        self.history_for.take_if(|owner| *owner == handle).map(|_| self.history.clone())
    }
}

impl Player {
    /// Takes one command, between [`Self::begin_cell`] and [`Self::end_cell`].
    #[inline]
    pub fn take(&mut self, timed: &Timed, out: &mut Outlets<'_>) {
        self.intake.sequence += 1;
        let sequence = self.intake.sequence;
        match (&timed.command, Due::of(timed.when, &self.env.timing)) {
            (Command::Emitter(emitter, change), Due::Come(_)) => {
                return self.change_emitter(*emitter, change);
            }
            (&Command::History(handle, change), _) => self.intake.add_to_history(handle, change),
            // One that takes a running play's place waits as a command, so that the old one plays until then.
            (Command::Post(post), due) if !matches!(due, Due::Ahead(..)) || !self.has_begun(post.handle) => {
                self.take_post(post, due, sequence, out);
            }
            (command, Due::Ahead(at, line)) if self.has_room_to_schedule() => {
                if let Some(slot) =
                    self.intake.scheduled.insert(Scheduled { command: command.clone(), sequence, line })
                {
                    self.intake.schedule.book(Item::Command(slot), at, sequence);
                }
            }
            (command, Due::Come(arrival)) => self.apply(command, sequence, arrival, out),
            (command, due) => {
                self.overflows.add(Limit::Scheduled, matches!(due, Due::Ahead(..)));
                self.apply(command, sequence, Arrival::default(), out);
            }
        }
        self.carry_out_due(out);
    }

    fn has_begun(&self, handle: Handle) -> bool {
        self.plays.find(handle).is_some_and(|play| !self.plays.waiting().contains(play))
    }

    fn has_room_to_schedule(&self) -> bool {
        self.plays.waiting().len() + self.intake.scheduled() < self.capacities.scheduled as usize
    }

    pub(super) fn post_now(&mut self, post: &Post, sequence: u64, arrival: Arrival, out: &mut Outlets<'_>) {
        self.take_post(post, Due::Come(arrival), sequence, out);
    }

    fn take_post(&mut self, post: &Post, due: Due, sequence: u64, out: &mut Outlets<'_>) {
        let mut play = Play::new(post, sequence);
        if let Some(old) = self.plays.find(post.handle) {
            play.progress.replaces = self.plays[old].progress.started || self.plays[old].progress.replaces;
            self.discard(old, out);
        }
        let is_full = matches!(due, Due::Ahead(..)) && !self.has_room_to_schedule();
        self.overflows.add(Limit::Scheduled, is_full);
        let Some(index) = self.plays.add(play) else { return };
        if let Some(history) = self.intake.take_history(post.handle) {
            recall(&mut self.tree(index, out), &history);
        }
        if is_full { self.refuse(index, Reason::Full, out) } else { self.meet(index, due, out) }
    }

    /// See [`Command::Start`].
    pub(super) fn start_waiting(&mut self, handle: Handle, arrival: Arrival, out: &mut Outlets<'_>) {
        if let Some(play) = self.plays.find(handle).filter(|&play| self.plays.waiting().contains(play)) {
            self.intake.cancel_post(play);
            self.plays[play].line = None;
            self.begin(play, arrival, out);
        }
    }

    fn meet(&mut self, play: PlayIndex, due: Due, out: &mut Outlets<'_>) {
        match due {
            Due::Come(arrival) => self.begin(play, arrival, out),
            Due::NoTempo => self.refuse(play, Reason::NoTempo, out),
            Due::Ahead(at, line) => {
                self.plays[play].line = line;
                self.intake.schedule.book(Item::Post(play), at, self.plays[play].sequence);
            }
        }
    }

    /// Carries out the posts and commands whose moment has come, and returns the frames until the next.
    #[inline]
    pub(super) fn carry_out_due(&mut self, out: &mut Outlets<'_>) -> i64 {
        // Each can come up twice: for its frame, and for a grid line after that.
        for _ in 0..=2 * (self.plays.waiting().len() + self.intake.scheduled()) {
            match self.intake.schedule.first(&self.env.timing) {
                Some(next) if next.wait <= 0 => self.carry_out(next, out),
                next => return next.map_or(i64::MAX, |next| next.wait),
            }
        }
        1
    }

    fn carry_out(&mut self, Next { item, wait, time }: Next, out: &mut Outlets<'_>) {
        self.intake.schedule.cancel(item);
        let (timing, arrival) = (&self.env.timing, Arrival { late: wait.unsigned_abs(), time, waited: true });
        let after = |line: Option<Quantize>| {
            line.map_or(Due::Come(arrival), |line| Due::of(When::Line(timing.now(), line), timing))
        };
        match item {
            Item::Post(play) => {
                let due = after(self.plays[play].line.take());
                self.meet(play, due, out);
            }
            Item::Command(slot) => {
                let Scheduled { sequence, line, .. } = &mut self.intake.scheduled[slot];
                let sequence = *sequence;
                if let Due::Ahead(at, _) = after(line.take()) {
                    return self.intake.schedule.book(item, at, sequence);
                }
                self.intake.scheduled.remove(slot);
                self.apply(&self.intake.scheduled[slot].command.clone(), sequence, arrival, out);
            }
        }
    }
}
