//! How a play begins, runs and ends.

use cuewire_dsp::SessionTime;
use cuewire_model::Handle;
use cuewire_model::bank::{MAX_NODES_PER_POST, Sync};
use cuewire_model::command::{Admission, Late};
use cuewire_model::notice::{Happened, Origin, Reason};
use cuewire_model::rules::Victims;

use super::Player;
use super::intake::Arrival;
use super::limits::Limits;
use crate::overflow::Limit;
use crate::play::{Importance, Outlets, Source};
use crate::store::{EventIndex, Place, PlayIndex};
use crate::tree::{RunOutcome, retrace};

/// About a year at 48 kHz. A greater age is taken as this one.
const OLDEST: u64 = 1 << 40;

impl Player {
    /// Begins a waiting play, or refuses it.
    pub(super) fn begin(&mut self, index: PlayIndex, arrival: Arrival, out: &mut Outlets<'_>) {
        if out.bank(self.banks.newest()).has_music && self.wait_for_music(index, arrival, out) {
            return;
        }
        let turn = self.prepare(index, arrival, out).and_then(|age| self.take_turn(index, age, out));
        let admitted = turn.and_then(|age| age.map(|age| Ok((age, self.admit(index, out)?))).transpose());
        let (age, victims) = match admitted {
            Ok(Some(admitted)) => admitted,
            Ok(None) => return,
            Err(reason) => return self.refuse(index, reason, out),
        };
        victims.into_iter().for_each(|victim| self.finish(victim, Some(Reason::Stolen), out));
        if !self.tree(index, out).plant(age) {
            return self.refuse(index, Reason::Full, out);
        }
        self.plays.begin(index);
        self.ranking.enter(index);
        self.queues.unsettled.insert(index);
        let play = &self.plays[index];
        self.banks.enter(play.source.bank);
        self.running.enter(index, play);
        self.limits.enter(index, play, out.event(play), &self.env);
        let mut gliding_until = play.values.steady_from();
        if let Some(emitter) = play.emitter {
            self.env.emitters.attach(emitter, index);
            gliding_until = gliding_until.max(self.env.emitters.values(emitter).steady_from());
        }
        if gliding_until > self.env.timing.now() || play.clock.is_locked() || play.refresh.was_paced {
            self.tree(index, out).stir(gliding_until);
        }
        self.run(index, out);
        if !self.plays[index].progress.is_over {
            self.follow_bus_pause(index, out);
        }
    }

    /// Ties a post to the newest bank and to this frame, and guesses its importance from its event alone.
    /// Returns its age.
    fn prepare(&mut self, index: PlayIndex, arrival: Arrival, out: &mut Outlets<'_>) -> Result<u64, Reason> {
        let bank = out.bank(self.banks.newest());
        let place = bank.events.index_of(self.plays[index].post.event).ok_or(Reason::UnknownEvent)?;
        let event = &bank.events[place];
        let bus = self.env.buses.slot_of(event.bus).unwrap_or(0);
        if !event.comes_up(self.plays[index].post.seed) {
            return Err(Reason::Chance);
        }
        if event.drops_when_paused && self.env.buses.is_paused(bus) && !self.plays[index].was_admitted() {
            return Err(Reason::PausedBus);
        }
        self.make_way(index, event.limit.instances.is_some(), out);
        if self.is_short_of_parts() {
            self.overflows.add(Limit::Nodes, true);
            return Err(Reason::Full);
        }
        let emitter = self.plays[index]
            .post
            .emitter
            .map(|id| self.emitter_or_new(id).ok_or(Reason::Full))
            .transpose()?;
        let (play, timing) = (&mut self.plays[index], self.env.timing);
        let late = match play.post.late {
            // A trim of the timeline can move a moment by a frame.
            Late::Skip if arrival.late > u64::from(arrival.time.is_some()) => return Err(Reason::Late),
            Late::Elapsed | Late::Returns => arrival.late,
            Late::FromStart | Late::Skip => 0,
        };
        let seconds = |frames: u64| frames as f64 / timing.rate().hz();
        let own_age = play.post.age.min(OLDEST);
        let zero = || {
            let moment = arrival.time.unwrap_or_else(|| timing.session_now().plus_seconds(-seconds(late)));
            moment.plus_seconds(-seconds(own_age))
        };
        if event.net.sync == Sync::Locked {
            play.clock.lock(zero());
            play.clock.set_drift(timing.trim());
        }
        let age = play.post.age.saturating_add(late).min(OLDEST);
        if play.post.origin == Origin::Snapshot && !arrival.waited || play.was_admitted() {
            play.progress.acted =
                event.actions.iter().take_while(|action| action.delay <= seconds(age)).count() as u8;
        }
        play.source = Source { event: EventIndex::at(place as u32), bus, bank: self.banks.newest() };
        (play.posted, play.emitter) = (i128::from(timing.now().0) - i128::from(age), emitter);
        play.importance = Importance::of(event);
        play.clock.start(timing.now());
        play.refresh.scatters = event.scatter.is_some();
        let (is_music, mut tree) = (event.music.is_some() || play.progress.has_score, self.tree(index, out));
        tree.locate();
        tree.score();
        tree.follow_pace();
        if is_music && !tree.begin_music(zero()) {
            self.overflows.add(Limit::Music, true);
            return Err(Reason::Full);
        }
        Ok(age)
    }

    fn is_short_of_parts(&self) -> bool {
        self.parts.room() < MAX_NODES_PER_POST.min(self.capacities.nodes as usize / 8).max(2)
    }

    fn is_full(&self) -> bool {
        self.ranking.running_count() >= self.capacities.plays as usize
    }

    /// Lets the plays that end on this frame do so before they can keep a post out.
    fn make_way(&mut self, index: PlayIndex, is_limited: bool, out: &mut Outlets<'_>) {
        let now = self.env.timing.now();
        while let Some((_, play)) = self.queues.first_step().filter(|step| step.0 <= now) {
            if !self.is_full() && !self.is_short_of_parts() {
                let rivals = |player: &Self, plays: &mut Vec<PlayIndex>| {
                    let rivals = |on_emitter| {
                        Limits::rivals(
                            &player.running,
                            &player.plays[index],
                            on_emitter,
                            &player.plays,
                            &player.env,
                        )
                    };
                    plays.extend(
                        rivals(true)
                            .chain(is_limited.then(|| rivals(false)).into_iter().flatten())
                            .filter(|&rival| player.queues.is_due(rival, now))
                            .take(player.plays.count()),
                    );
                };
                return self.for_plays(rivals, |player, rival| player.run(rival, out));
            }
            self.run(play, out);
        }
    }

    /// The plays that must end for a post that has been scored to begin.
    fn admit(&mut self, index: PlayIndex, out: &Outlets<'_>) -> Result<Victims<PlayIndex>, Reason> {
        let (play, event) = (&self.plays[index], out.event(&self.plays[index]));
        let mut victims = self.limits.admit(index, event, &self.running, &self.plays, &self.env)?;
        if victims.is_empty() && self.is_full() {
            self.overflows.add(Limit::Plays, true);
            // Persistent plays rank above all others.
            let weakest = self.limits.weakest(play.importance.score(), &self.plays, self.ranking.running());
            victims.push(
                weakest.filter(|&weakest| !out.event(&self.plays[weakest]).persistent).ok_or(Reason::Full)?,
            );
        }
        let is_wasted = event.plays_sound() && !event.endless && !victims.is_empty();
        play.unheard_because().filter(|_| is_wasted).map_or(Ok(victims), Err)
    }

    /// Does all that a play has due by now, or as much as the budget allows.
    pub(super) fn run(&mut self, index: PlayIndex, out: &mut Outlets<'_>) {
        self.quota.next_play();
        loop {
            let mut quota = self.quota;
            let reached = self.tree(index, out).run(&mut quota);
            self.quota = quota;
            match reached {
                RunOutcome::Rest => return,
                RunOutcome::Action { .. } if self.plays[index].post.admission == Admission::Phantom => {}
                RunOutcome::Action { place, frames_ago } => self.act(index, place, frames_ago, out),
                RunOutcome::End { frames_ago } => break self.leave_queue(index, frames_ago),
            }
        }
        let play = &self.plays[index];
        let was_never_voiced =
            play.voicing.since == cuewire_dsp::Frame::NEVER && play.voicing.silence.is_none();
        let began_here = play.posted
            == i128::from(self.env.timing.now().0) - i128::from(play.clock.time(self.env.timing.now()));
        let had_no_clip =
            (!play.progress.found_clip || (was_never_voiced && began_here)) && out.event(play).plays_sound();
        let reason = if play.progress.left_out { Reason::Chance } else { Reason::Inaudible };
        self.finish(index, play.progress.stopping.or(had_no_clip.then_some(reason)), out);
    }

    /// See [`Command::Retrace`](cuewire_model::command::Command::Retrace).
    pub(super) fn retrace(&mut self, handle: Handle, age: f64, at: SessionTime, out: &mut Outlets<'_>) {
        let ((history, score), zero) =
            (self.intake.take_past(handle).unwrap_or_default(), at.plus_seconds(-age));
        let Some(index) = self.plays.find(handle).filter(|&play| !self.plays.waiting().contains(play)) else {
            return;
        };
        let (clock, timing) = (&mut self.plays[index].clock, &self.env.timing);
        if clock.is_locked() {
            clock.lock(zero);
        }
        let since = if clock.stands_still() { 0.0 } else { timing.session_now().seconds_since(at) };
        let age = timing.rate().frames((age + since).max(0.0));
        self.running.note_end(index, &self.plays[index], None);
        retrace(&mut self.tree(index, out), (&history, score), age, zero);
        self.run(index, out);
    }

    /// Ends a play that has not been heard.
    pub(super) fn refuse(&mut self, index: PlayIndex, reason: Reason, out: &mut Outlets<'_>) {
        let replaces = self.plays[index].progress.replaces;
        self.tree(index, out).tell(if replaces {
            Happened::Finished(Some(reason))
        } else {
            Happened::Refused(reason)
        });
        self.discard(index, out);
    }

    /// Ends a play that has begun. Its voices fade out on their own.
    pub(super) fn finish(&mut self, index: PlayIndex, reason: Option<Reason>, out: &mut Outlets<'_>) {
        let mut tree = self.tree(index, out);
        tree.tell_started();
        tree.tell(Happened::Finished(reason));
        self.discard(index, out);
    }

    /// Frees all that a play holds, and tells nobody.
    pub(super) fn discard(&mut self, index: PlayIndex, out: &mut Outlets<'_>) {
        self.tree(index, out).clear();
        self.leave_queue(index, 0);
        if self.plays[index].progress.has_score {
            self.parts.music_states.remove(index);
        }
        if self.plays.waiting().contains(index) {
            self.intake.cancel_post(index);
        } else {
            self.hold_voices(index, 0);
            self.ranking.leave(index);
            let play = &self.plays[index];
            play.emitter.into_iter().for_each(|emitter| self.env.emitters.detach(emitter, index));
            self.running.leave(index, play);
            self.banks.leave(play.source.bank);
            self.virtual_plays -= u32::from(play.voicing.silence.is_some());
            out.publish(index, None);
        }
        self.queues.forget(index);
        self.plays.remove(index);
    }
}
