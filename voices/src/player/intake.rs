//! Taking commands in, and holding them until their moment.

use cuewire_dsp::{Frame, SessionTime};
use cuewire_model::command::{Command, Post, Timed, When};
use cuewire_model::history::History;
use cuewire_model::music::Score;
use cuewire_model::notice::{Origin, Reason};
use cuewire_model::tempo::Quantize;
use cuewire_model::variation::{handle_for_action, seed_for_action};
use cuewire_model::{Capacities, Handle, Id, clone_in_place};
use serde::{Deserialize, Serialize};

use super::Player;
use super::music::{MusicCue, MusicCues};
use crate::overflow::Limit;
use crate::play::{Outlets, Play, play_slots};
use crate::space::Body;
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
    /// At a point in some music, which may yet move.
    OnMusic(MusicCue),
    NoTempo,
}

impl Due {
    fn is_ahead(&self) -> bool {
        matches!(self, Self::Ahead(..) | Self::OnMusic(_))
    }

    /// Lines are the tempo's.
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
    pub music_cues: MusicCues,
    /// The history and the score that are arriving, item by item, and whose they are.
    past: (History, Score),
    past_for: Option<Handle>,
}

clone_in_place!(Intake { sequence, schedule, scheduled, music_cues, past, past_for });

impl Intake {
    pub fn reserve(&mut self, capacities: &Capacities) {
        self.schedule.reserve(play_slots(capacities));
        self.scheduled.reserve(capacities.scheduled as usize);
        self.music_cues.reserve(capacities);
    }

    pub fn scheduled(&self) -> usize {
        self.scheduled.len()
    }

    pub fn is_booked(&self, play: PlayIndex) -> bool {
        self.schedule.has(Item::Post(play))
    }

    pub fn cancel_post(&mut self, play: PlayIndex) {
        self.cancel(Item::Post(play));
    }

    fn cancel(&mut self, item: Item) {
        self.schedule.cancel(item);
        self.music_cues.remove(item);
    }

    /// Books an item for a frame, in place of the one that it had.
    pub fn book_frame(&mut self, item: Item, frame: Frame, sequence: u64) {
        self.schedule.book(item, Moment::Frame(frame), sequence);
    }

    /// Returns the grid line that it waits for after that.
    fn book(&mut self, item: Item, due: Due, sequence: u64) -> Option<Quantize> {
        match due {
            Due::Ahead(at, line) => {
                self.schedule.book(item, at, sequence);
                return line;
            }
            Due::OnMusic(cue) => self.book_on_music(item, cue, sequence),
            Due::Come(_) | Due::NoTempo => {}
        }
        None
    }

    pub fn book_on_music(&mut self, item: Item, cue: MusicCue, sequence: u64) {
        self.book_frame(item, cue.frame(), sequence);
        self.music_cues.add(item, cue, sequence);
    }

    fn past_of(&mut self, handle: Handle) -> &mut (History, Score) {
        if self.past_for.replace(handle) != Some(handle) {
            self.past = Default::default();
        }
        &mut self.past
    }

    /// The history and the score that have come for a handle, once.
    pub fn take_past(&mut self, handle: Handle) -> Option<(History, Score)> {
        self.past_for.take_if(|owner| *owner == handle).map(|_| self.past.clone())
    }
}

impl Player {
    /// Takes one command, between [`Self::begin_cell`] and [`Self::end_cell`].
    #[inline]
    pub fn take(&mut self, timed: &Timed, out: &mut Outlets<'_>) {
        self.intake.sequence += 1;
        let sequence = self.intake.sequence;
        match (&timed.command, self.due_of(timed.when, out)) {
            (Command::Emitter(emitter, change), Due::Come(_)) => {
                return self.change_emitter(*emitter, change);
            }
            (&Command::History(handle, change), _) => self.intake.past_of(handle).0.record(change),
            (&Command::Score(handle, item), _) => self.intake.past_of(handle).1.add(item),
            // One that takes a running play's place waits as a command, so that the old one plays until then.
            (Command::Post(post), due) if !due.is_ahead() || !self.has_begun(post.handle) => {
                self.take_post(post, due, sequence, out);
            }
            (command, due) if due.is_ahead() && self.has_room_to_schedule() => {
                let scheduled = Scheduled { command: command.clone(), sequence, line: None };
                if let Some(slot) = self.intake.scheduled.insert(scheduled) {
                    self.intake.scheduled[slot].line = self.intake.book(Item::Command(slot), due, sequence);
                }
            }
            (command, Due::Come(arrival)) => self.apply(command, sequence, arrival, out),
            (command, due) => {
                self.overflows.add(Limit::Scheduled, due.is_ahead());
                self.apply(command, sequence, Arrival::default(), out);
            }
        }
        self.carry_out_due(out);
    }

    #[inline]
    fn due_of(&mut self, when: When, out: &mut Outlets<'_>) -> Due {
        match when {
            When::Line(frame, line) if frame <= self.env.timing.now() => self.cue_on_music(line.into(), out),
            _ => None,
        }
        .map_or_else(|| Due::of(when, &self.env.timing), Due::OnMusic)
    }

    /// Posts an event for the action in a place. It waits for this frame, so that it cannot end the play at work.
    pub(super) fn post_for(
        &mut self,
        actor: PlayIndex,
        (event, place): (Id, usize),
        frames_ago: i64,
        out: &mut Outlets<'_>,
    ) {
        let play = &self.plays[actor];
        let Post { handle, seed, emitter, volume, pitch, origin, owner, .. } = play.post;
        let mut post = Post {
            emitter,
            position: self.env.body_of(play).map(Body::position),
            volume,
            pitch,
            age: frames_ago as u64,
            origin: if origin == Origin::Snapshot { Origin::Network } else { origin },
            owner,
            shadow: play.shade().map(|shade| shade.target()),
            ..Post::new(handle_for_action(handle, place), event, seed_for_action(seed, place))
        };
        play.values.hand_to(&mut post);
        if !self.has(post.handle) {
            self.take_post(&post, Due::Ahead(Moment::Frame(self.env.timing.now()), None), play.sequence, out);
        }
    }

    fn has_begun(&self, handle: Handle) -> bool {
        self.plays.find(handle).is_some_and(|play| !self.plays.waiting().contains(play))
    }

    pub(super) fn has_room_to_schedule(&self) -> bool {
        self.plays.waiting().len() + self.intake.scheduled() < self.capacities.scheduled as usize
    }

    pub(super) fn post_now(&mut self, post: &Post, sequence: u64, arrival: Arrival, out: &mut Outlets<'_>) {
        self.take_post(post, Due::Come(arrival), sequence, out);
    }

    fn take_post(&mut self, post: &Post, due: Due, sequence: u64, out: &mut Outlets<'_>) {
        let (mut play, mut shadow) = (Play::new(post, sequence), post.shadow);
        if let Some(old) = self.plays.find(post.handle) {
            play.progress.replaces = self.plays[old].progress.started || self.plays[old].progress.replaces;
            play.progress.subtitled = self.plays[old].progress.subtitled;
            shadow = self.plays[old].shade().map(|shade| shade.target());
            self.discard(old, out);
        }
        let is_full = due.is_ahead() && !self.has_room_to_schedule();
        self.overflows.add(Limit::Scheduled, is_full);
        let Some(index) = self.plays.add(play) else { return };
        shadow.into_iter().for_each(|shadow| self.shade(index, shadow, true));
        if let Some((history, score)) = self.intake.take_past(post.handle) {
            recall(&mut self.tree(index, out), &history);
            if let Some(music) = score.value().and_then(|_| self.parts.music_states.get_or_add(index)) {
                music.replace_score(score, None);
                self.plays[index].progress.has_score = true;
            }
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
            due => self.plays[play].line = self.intake.book(Item::Post(play), due, self.plays[play].sequence),
        }
    }

    /// Carries out the posts and commands whose moment has come, and returns the frames until the next. A burst is not
    /// spread over later blocks, since that would take its posts off their frames.
    #[inline]
    pub(super) fn carry_out_due(&mut self, out: &mut Outlets<'_>) -> i64 {
        // Each can come up for its frame, for a grid line, for a stinger's and for its turn. What they post comes later.
        for _ in 0..=4 * (self.plays.waiting().len() + self.intake.scheduled()) {
            match self.intake.schedule.first(&self.env.timing) {
                Some(next) if next.wait <= 0 => self.carry_out(next, out),
                next => return next.map_or(i64::MAX, |next| next.wait),
            }
        }
        0
    }

    fn carry_out(&mut self, Next { item, wait, time }: Next, out: &mut Outlets<'_>) {
        self.intake.cancel(item);
        let arrival = Arrival { late: wait.unsigned_abs(), time, waited: true };
        let line = match item {
            Item::Post(play) => self.plays[play].line.take(),
            Item::Command(slot) => self.intake.scheduled[slot].line.take(),
        };
        let due =
            line.map_or(Due::Come(arrival), |line| self.due_of(When::Line(self.env.timing.now(), line), out));
        match item {
            Item::Post(play) => self.meet(play, due, out),
            Item::Command(slot) => {
                let sequence = self.intake.scheduled[slot].sequence;
                if due.is_ahead() {
                    self.intake.book(item, due, sequence);
                    return;
                }
                self.intake.scheduled.remove(slot);
                self.apply(&self.intake.scheduled[slot].command.clone(), sequence, arrival, out);
            }
        }
    }
}
