//! Taking commands in, holding them until their moment, and carrying them out.

use cuewire_dsp::CELL;
use cuewire_dsp::mix::Shape;
use cuewire_model::command::{Command, Plays, Post, Scope, Timed, When};
use cuewire_model::notice::Reason;
use cuewire_model::tempo::{Quantize, Tempo};
use serde::{Deserialize, Serialize};

use super::control::Stop;
use super::play::Play;
use super::posting::Arrival;
use super::schedule::{Appointment, Called, Item, until};
use super::{Outlets, Player};

/// Seconds over which a post that is taken back fades out.
const CANCEL_FADE: f32 = 0.03;

/// A command, other than a post, that waits for its moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Scheduled {
    command: Command,
    sequence: u64,
    /// A grid line that it waits for next.
    line: Option<Quantize>,
}

/// Where a moment stands.
enum Moment {
    Come(Arrival),
    /// With the grid line to wait for after it.
    Ahead(Appointment, Option<Quantize>),
    NoTempo,
}

impl Player {
    /// Takes one command, between [`Self::begin_cell`] and [`Self::end_cell`].
    #[inline]
    pub fn take(&mut self, timed: &Timed, out: &mut Outlets<'_>) {
        self.sequence += 1;
        let sequence = self.sequence;
        match (&timed.command, self.moment(timed.when)) {
            // One that takes a running play's place waits as a command, so that the old one plays until then.
            (Command::Post(post), moment)
                if !matches!(moment, Moment::Ahead(..)) || !self.has_begun(post) =>
            {
                self.post(post, moment, sequence, out);
            }
            (command, Moment::Ahead(at, line)) if self.has_room_to_schedule() => {
                if let Some(slot) =
                    self.scheduled.insert(Scheduled { command: command.clone(), sequence, line })
                {
                    self.schedule.book(Item::Command(slot), at, sequence);
                }
            }
            (command, _) => self.apply(command, sequence, out),
        }
        // What a command sets off on this frame comes before the next command, as it does for scheduled ones.
        if !matches!(timed.command, Command::Emitter(..)) && self.schedule.may_be_due(self.now) {
            self.run_agenda(0, out);
        }
    }

    fn has_begun(&self, post: &Post) -> bool {
        self.handles.get(&post.handle).is_some_and(|&play| !self.waiting.contains(play))
    }

    fn has_room_to_schedule(&self) -> bool {
        self.waiting.len() + self.scheduled.len() < self.capacities.scheduled as usize
    }

    #[inline]
    fn moment(&self, when: When) -> Moment {
        let at = |wait: i64, appointment, time| match wait {
            1.. => Moment::Ahead(appointment, None),
            _ => Moment::Come(Arrival { late: wait.unsigned_abs(), time, waited: false }),
        };
        match when {
            When::Now => Moment::Come(Arrival::default()),
            When::Frame(frame) => at(until(frame, self.now), Appointment::Frame(frame), None),
            When::Session(time) => {
                at(self.servo.line.frames_until(time, self.now), Appointment::Session(time), Some(time))
            }
            When::Line(frame, line) if frame > self.now => {
                Moment::Ahead(Appointment::Frame(frame), Some(line))
            }
            When::Line(_, line) => self.tempo.map_or(Moment::NoTempo, |tempo| {
                Moment::Ahead(Appointment::Beat(tempo.next_line(self.session_now(), line)), None)
            }),
        }
    }

    fn post(&mut self, post: &Post, moment: Moment, sequence: u64, out: &mut Outlets<'_>) {
        let mut play = Play::new(post, sequence);
        if let Some(&old) = self.handles.get(&post.handle) {
            play.replaces = self.plays[old].started || self.plays[old].replaces;
            self.discard(old, out);
        }
        let is_full = matches!(moment, Moment::Ahead(..)) && !self.has_room_to_schedule();
        let Some(index) = self.plays.insert(play) else { return };
        self.handles.insert(post.handle, index);
        self.waiting.insert(index);
        if is_full { self.refuse(index, Reason::Full, out) } else { self.meet(index, moment, out) }
    }

    fn meet(&mut self, play: u32, moment: Moment, out: &mut Outlets<'_>) {
        match moment {
            Moment::Come(arrival) => self.begin(play, arrival, out),
            Moment::NoTempo => self.refuse(play, Reason::NoTempo, out),
            Moment::Ahead(at, line) => {
                self.plays[play].line = line;
                self.schedule.book(Item::Play(play), at, self.plays[play].sequence);
            }
        }
    }

    /// Carries out all that is due up to frame `last` of the cell. Voices are settled before time moves on.
    pub(super) fn run_agenda(&mut self, last: u64, out: &mut Outlets<'_>) {
        // Far more turns than a play can need in a cell. Only a forged checkpoint gets to the end of them.
        for _ in 0..(self.plays.len() + self.scheduled.len() + 1) * 64 * CELL {
            let next = self.schedule.first(self.now, &self.servo.line, self.tempo.as_ref());
            match next.filter(|called| called.wait <= (self.cell + last - self.now) as i64) {
                Some(called) if called.wait <= 0 => self.call(called, out),
                _ if last > 0 && !self.unsettled.is_empty() => self.settle(out),
                Some(called) => self.now = self.now + called.wait as u64,
                None => return,
            }
        }
        self.stuck = true;
    }

    fn call(&mut self, Called { item, wait, time }: Called, out: &mut Outlets<'_>) {
        match item {
            Item::Play(play) if !self.waiting.contains(play) => self.run(play, out),
            Item::Play(play) => {
                self.schedule.cancel(item);
                let come = Moment::Come(Arrival { late: wait.unsigned_abs(), time, waited: true });
                let line = self.plays[play].line.take();
                self.meet(play, line.map_or(come, |line| self.moment(When::Line(self.now, line))), out);
            }
            Item::Command(slot) => {
                self.schedule.cancel(item);
                let (sequence, line) = (self.scheduled[slot].sequence, self.scheduled[slot].line.take());
                if let Some(Moment::Ahead(at, _)) = line.map(|line| self.moment(When::Line(self.now, line))) {
                    return self.schedule.book(item, at, sequence);
                }
                self.scheduled.remove(slot);
                self.apply(&self.scheduled[slot].command.clone(), sequence, out);
            }
        }
    }

    fn apply(&mut self, command: &Command, sequence: u64, out: &mut Outlets<'_>) {
        let bank = out.bank(self.newest_bank);
        let play_of = |handle| self.handles.get(handle).copied();
        match command {
            Command::Post(post) => self.post(post, Moment::Come(Arrival::default()), sequence, out),
            &Command::Stop { plays, fade } => {
                let stop = Stop { fade, outright: plays == Plays::All, ..Stop::plain(Reason::Stopped) };
                self.for_set(plays, sequence, out, |player, play, out| player.stop(play, stop, out));
            }
            Command::Cancel(handle, reason) => {
                if let Some(play) = play_of(handle) {
                    self.stop(
                        play,
                        Stop { reason: *reason, fade: CANCEL_FADE, shape: Shape::Linear, outright: true },
                        out,
                    );
                }
                self.limits.lift_cooldowns(*handle);
            }
            &(Command::Pause(plays) | Command::Resume(plays)) => {
                match (plays, matches!(command, Command::Pause(_))) {
                    (Plays::Bus(bus), paused) => self.pause_bus(bus, paused, out),
                    (_, paused) => self
                        .for_set(plays, sequence, out, |player, play, out| player.pause(play, paused, out)),
                }
            }
            Command::SetVolume { handle, volume, fade } => {
                play_of(handle).into_iter().for_each(|play| self.set_volume(play, *volume, *fade, out));
            }
            Command::SetPitch(handle, pitch) => {
                if let Some(play) = play_of(handle).filter(|&play| self.plays[play].locked.is_none()) {
                    self.plays[play].pitch = *pitch;
                    self.stir(play, self.now);
                }
            }
            Command::SetPosition(handle, position) => {
                play_of(handle).into_iter().for_each(|play| self.move_play(play, *position));
            }
            Command::SetOwner(handle, owner) => {
                play_of(handle).into_iter().for_each(|play| self.plays[play].owner = *owner);
            }
            &Command::SetParameter { scope, parameter, value, glide } => {
                self.holder(scope)
                    .into_iter()
                    .for_each(|on| self.set_parameter(on, parameter, value, glide, bank));
            }
            &Command::SetSwitch { scope, group, value, at_once } => {
                self.holder(scope).into_iter().for_each(|on| self.set_switch(on, group, value, at_once, out));
            }
            Command::Unset(Scope::Emitter(emitter), _) if !self.emitter_ids.contains_key(emitter) => {}
            &Command::Unset(scope, id) => {
                self.holder(scope).into_iter().for_each(|on| self.unset(on, id, out))
            }
            Command::Emitter(emitter, change) => self.change_emitter(*emitter, change),
            &Command::DestroyEmitter(emitter) => self.destroy_emitter(emitter, sequence, out),
            Command::World(change) => self.world.apply(change),
            Command::Mix(change) => self.change_desk(change, bank),
            &Command::SetTempo { bpm, beats_per_bar } => {
                self.set_tempo(
                    Some(Tempo::changed(self.tempo, self.session_now(), bpm, beats_per_bar)),
                    false,
                );
            }
            &Command::AdoptTempo(tempo) => self.set_tempo(tempo, true),
            Command::History(..) | Command::Retrace { .. } | Command::Rollback(_) | Command::Start(_) => {}
            Command::Clock(fix) => self.fix_clock(fix, out),
        }
    }
}
