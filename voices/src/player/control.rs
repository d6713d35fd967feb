//! Carrying out commands and actions.

use cuewire_dsp::{Frame, SessionTime};
use cuewire_model::bank::{Bank, OnDestroy, Sync};
use cuewire_model::command::{ClockFix, Command, Plays, Scope};
use cuewire_model::mix::MixChange;
use cuewire_model::notice::Reason;
use cuewire_model::rules::{Outcome, Selection};
use cuewire_model::space::{BodyChange, Pose};
use cuewire_model::tempo::Tempo;
use cuewire_model::{EmitterId, Handle, Id, Owner};

use super::Player;
use super::intake::Arrival;
use super::values::ResolvedScope;
use crate::overflow::Limit;
use crate::play::Outlets;
use crate::space::Body;
use crate::store::{EmitterIndex, PlayIndex};
use crate::tree::Stop;

/// Seconds over which a post that is taken back fades out.
pub(super) const CANCEL_FADE: f32 = 0.03;
/// Stands for a destroyed emitter in the actions of a play that was left on it.
const DESTROYED: EmitterId = EmitterId(u64::MAX >> 1);

impl Player {
    pub(super) fn apply(
        &mut self,
        command: &Command,
        sequence: u64,
        arrival: Arrival,
        out: &mut Outlets<'_>,
    ) {
        let (bank, now) = (out.bank(self.banks.newest()), self.env.timing.now());
        match *command {
            Command::Post(ref post) => {
                self.post_now(post, sequence, Arrival { waited: false, ..arrival }, out)
            }
            Command::History(..) | Command::Score(..) | Command::Rollback(_) => {}
            Command::Start(handle) => self.start_waiting(handle, arrival, out),
            Command::Retrace { handle, age, at } => self.retrace(handle, age, at, out),
            Command::Stop { plays, fade } => {
                let stop = Stop { fade, outright: plays == Plays::All, ..Stop::plain(Reason::Stopped) };
                let end = now + self.env.timing.fade_frames(fade.into()).into();
                let ended_by = if stop.outright || fade > 0.0 { end } else { Frame::NEVER };
                // Their ends are noted afresh, so that a group's bound comes down to the soonest stop.
                self.for_named(plays, Some(ended_by), sequence, bank, |player, play| {
                    player.running.note_end(play, &player.plays[play], None)
                });
                self.for_named(plays, Some(ended_by), sequence, bank, |player, play| {
                    player.stop_after_steps(play, stop, out)
                });
            }
            Command::Cancel(handle, reason) => self.cancel(handle, reason, out),
            Command::Pause(plays) | Command::Resume(plays) => {
                match (plays, matches!(command, Command::Pause(_))) {
                    (Plays::Bus(bus), paused) => self.pause_bus(bus, paused, out),
                    (_, paused) => self.for_named(plays, None, sequence, bank, |player, play| {
                        player.pause(play, paused, out)
                    }),
                }
            }
            Command::SetVolume { handle, volume, fade } => {
                self.plays
                    .find(handle)
                    .into_iter()
                    .for_each(|play| self.tree(play, out).set_volume(volume, fade));
            }
            Command::SetPitch(handle, pitch) => {
                let will_lock = |play: PlayIndex| {
                    let event = bank.events.get(self.plays[play].post.event);
                    self.plays.waiting().contains(play) && event.is_some_and(|it| it.net.sync == Sync::Locked)
                };
                let is_free = |&play: &PlayIndex| !self.plays[play].clock.is_locked() && !will_lock(play);
                if let Some(play) = self.plays.find(handle).filter(is_free) {
                    self.plays[play].post.pitch = pitch;
                    self.tree(play, out).stir(now);
                }
            }
            Command::SetPosition(handle, position) => {
                self.plays
                    .find(handle)
                    .into_iter()
                    .for_each(|play| self.move_play(play, Pose { position, ..Pose::default() }));
            }
            Command::Shadow { handle, shadow, is_sudden } => {
                self.plays.find(handle).into_iter().for_each(|play| self.shade(play, shadow, is_sudden));
            }
            Command::SetOwner(handle, owner) => {
                self.plays.find(handle).into_iter().for_each(|play| self.plays[play].post.owner = owner);
            }
            Command::SetParameter { scope, parameter, value, glide } => {
                self.holder(scope)
                    .into_iter()
                    .for_each(|on| self.set_parameter(on, (parameter, value), glide, arrival, out));
            }
            Command::SetSwitch { scope, group, value, at_once } => {
                self.holder(scope)
                    .into_iter()
                    .for_each(|on| self.set_switch(on, (group, value), at_once, arrival, out));
            }
            Command::Unset(Scope::Emitter(emitter), _) if self.env.emitters.find(emitter).is_none() => {}
            Command::Unset(scope, id) => {
                self.holder(scope).into_iter().for_each(|on| self.unset(on, id, arrival, out));
            }
            Command::Emitter(emitter, ref change) => self.change_emitter(emitter, change),
            Command::DestroyEmitter(emitter) => self.destroy_emitter(emitter, sequence, out),
            Command::World(ref change) => {
                self.env.world.apply(change);
                if self.ranking.sounding().is_empty() {
                    self.env.world.settle();
                }
            }
            Command::Mix(ref change) => self.change_mix(change, arrival, out),
            Command::SetTempo { bpm, beats_per_bar } => {
                let tempo = Tempo::changed(self.tempo(), self.env.timing.session_now(), bpm, beats_per_bar);
                self.env.timing.set_tempo(Some(tempo), false);
            }
            Command::AdoptTempo(tempo) => self.env.timing.set_tempo(tempo, true),
            Command::Clock(ref fix) => self.fix_clock(fix, out),
        }
    }

    /// Carries out one of a play's actions, which was due some frames ago.
    pub(super) fn act(&mut self, actor: PlayIndex, place: usize, frames_ago: i64, out: &mut Outlets<'_>) {
        let (bank, timing, play) = (out.bank(self.banks.newest()), self.env.timing, &self.plays[actor]);
        let mut identity = play.identity();
        identity.emitter = play.emitter.map(|_| identity.emitter.unwrap_or(DESTROYED));
        let Some(outcome) = Outcome::of(&out.event(play).actions[place].kind, identity) else { return };
        if identity.owner != Owner::Local && outcome.is_replicated(bank) {
            return;
        }
        let emitter = play.emitter;
        let holder = |scope| {
            emitter.filter(|_| scope != Scope::Global).map_or(ResolvedScope::Global, ResolvedScope::Emitter)
        };
        let due = i128::from(timing.now().0) - i128::from(frames_ago);
        let selected = |selection| {
            move |player: &Self, plays: &mut Vec<PlayIndex>| {
                player.visit_running(selection, None, |play| {
                    plays.extend((player.plays[play].posted <= due).then_some(play))
                });
            }
        };
        match outcome {
            Outcome::Post { event } => self.post_for(actor, (event, place), frames_ago, out),
            Outcome::Stop { plays, fade, equal_power } => {
                let stop = Stop { fade, equal_power, ..Stop::plain(Reason::Stopped) };
                self.for_plays(selected(plays), |player, play| player.stop(play, stop, out));
            }
            Outcome::Pause { plays, paused } => {
                self.for_plays(selected(plays), |player, play| player.pause(play, paused, out))
            }
            Outcome::PauseBus { bus, paused } => self.pause_bus(bus, paused, out),
            Outcome::SetParameter { scope, parameter, value } => {
                self.set_parameter(holder(scope), (parameter, value), None, Arrival::default(), out)
            }
            Outcome::SetSwitch { scope, group, value } if bank.switches.get(group).is_some() => {
                self.set_switch(holder(scope), (group, value), false, Arrival::default(), out);
            }
            Outcome::SetSwitch { .. } => {}
            Outcome::SetState { group, state } => {
                let change = MixChange::State { group, state: Some(state), at_once: false };
                self.change_mix(&change, Arrival::default(), out);
            }
            Outcome::Duck { bus, depth, mut envelope } => {
                envelope.hold -= (frames_ago as f64 / timing.rate().hz()) as f32;
                if envelope.hold >= 0.0 {
                    self.env.buses.apply(&MixChange::Duck { bus, depth, envelope }, timing.now(), bank);
                }
            }
        }
    }

    fn is_under(&self, slot: Option<u16>, bus: Id) -> bool {
        let buses = &self.env.buses;
        slot.zip(buses.slot_of(bus)).is_some_and(|(slot, top)| buses.is_under(slot, top))
    }

    /// Visits the running plays that are selected, but for some that are over by `ended_by`.
    fn visit_running(&self, selection: Selection, ended_by: Option<Frame>, mut each: impl FnMut(PlayIndex)) {
        self.running.visit(selection.plays(), ended_by, &self.env, |index| {
            let play = &self.plays[index];
            if selection.includes(&play.identity(), |bus| self.is_under(Some(play.source.bus), bus)) {
                each(index);
            }
        });
    }

    /// Of the posts that wait, a command takes only those that were sent before it.
    fn waiting_in(&self, named: Plays, sequence: u64, bank: &Bank) -> impl Iterator<Item = PlayIndex> {
        self.plays.waiting().iter().copied().filter(move |&index| {
            let play = &self.plays[index];
            let slot = || self.env.buses.slot_of(bank.events.get(play.post.event)?.bus);
            play.sequence < sequence
                && Selection::of(named).includes(&play.identity(), |bus| self.is_under(slot(), bus))
        })
    }

    /// Calls `each` for the plays that a command names.
    fn for_named(
        &mut self,
        named: Plays,
        ended_by: Option<Frame>,
        sequence: u64,
        bank: &Bank,
        each: impl FnMut(&mut Self, PlayIndex),
    ) {
        let gather = |player: &Self, plays: &mut Vec<PlayIndex>| {
            if let Plays::Handle(handle) = named {
                return plays.extend(player.plays.find(handle));
            }
            player.visit_running(Selection::of(named), ended_by, |play| plays.push(play));
            plays.extend(player.waiting_in(named, sequence, bank));
        };
        self.for_plays(gather, each);
    }

    /// A sound that ends on the frame of its stop has ended by itself, and plays no release.
    fn stop_after_steps(&mut self, index: PlayIndex, stop: Stop, out: &mut Outlets<'_>) {
        if self.queues.is_due(index, self.env.timing.now()) {
            self.run(index, out);
        }
        if !self.plays[index].progress.is_over {
            self.stop(index, stop, out);
        }
    }

    pub(super) fn stop(&mut self, index: PlayIndex, stop: Stop, out: &mut Outlets<'_>) {
        let was_stopping = self.plays[index].progress.stopping.is_some();
        if self.plays.waiting().contains(index) {
            self.refuse(index, stop.reason, out);
        } else if self.tree(index, out).stop(stop) {
            self.finish(index, Some(stop.reason), out);
        } else if was_stopping {
            // Only a second stop reaches the release sounds that the first began.
            let timing = &self.env.timing;
            let end = timing.now() + timing.fade_frames(stop.fade.into()).into();
            let is_known = stop.fade > 0.0 && self.plays[index].clock.pace() == 1.0;
            self.running.note_end(index, &self.plays[index], Some(if is_known { end } else { Frame::NEVER }));
        }
    }

    fn cancel(&mut self, handle: Handle, reason: Reason, out: &mut Outlets<'_>) {
        let was_stolen = reason == Reason::Stolen;
        let stop =
            Stop { fade: if was_stolen { 0.0 } else { CANCEL_FADE }, outright: true, ..Stop::plain(reason) };
        self.plays.find(handle).into_iter().for_each(|play| self.stop_after_steps(play, stop, out));
        if !was_stolen {
            self.limits.cooldowns.lift(handle);
        }
    }

    fn pause(&mut self, play: PlayIndex, paused: bool, out: &mut Outlets<'_>) {
        self.plays[play].clock.pause(paused);
        self.follow_pauses(play, out);
    }

    fn pause_bus(&mut self, bus: Id, paused: bool, out: &mut Outlets<'_>) {
        let Some(slot) = self.env.buses.slot_of(bus) else { return };
        self.env.buses.set_paused(slot, paused);
        self.for_plays(
            |player, plays| plays.extend(player.ranking.running()),
            |player, play| player.follow_bus_pause(play, out),
        );
    }

    /// An event that plays nothing is never held, so that one can resume a bus.
    pub(super) fn follow_bus_pause(&mut self, index: PlayIndex, out: &mut Outlets<'_>) {
        let play = &mut self.plays[index];
        play.clock.pause_by_bus(self.env.buses.is_paused(play.source.bus) && out.event(play).plays_sound());
        self.follow_pauses(index, out);
    }

    fn follow_pauses(&mut self, index: PlayIndex, out: &mut Outlets<'_>) {
        let (play, now) = (&mut self.plays[index], self.env.timing.now());
        if play.parts.is_empty() {
            return;
        }
        let was_paused = play.clock.is_paused();
        play.clock.follow_pauses(now);
        match (was_paused, play.clock.is_paused()) {
            (false, false) => return,
            (true, false) => self.tree(index, out).stir(now),
            (_, true) => self.take_voices(index, out),
        }
        self.running.note_end(index, &self.plays[index], None);
        self.queues.unsettled.insert(index);
        self.tree(index, out).book_next_step();
    }

    pub(super) fn emitter_or_new(&mut self, id: EmitterId) -> Option<EmitterIndex> {
        let emitter = self.env.emitters.find_or_add(id);
        self.overflows.add(Limit::Emitters, emitter.is_none());
        emitter
    }

    #[inline]
    pub(super) fn change_emitter(&mut self, id: EmitterId, change: &BodyChange) {
        let Some(emitter) = self.emitter_or_new(id) else { return };
        self.env
            .emitters
            .change(emitter, change, &self.env.world, |play| self.ranking.sounding().contains(play));
        if matches!(change, BodyChange::Occlusion(_) | BodyChange::Obstruction(_)) {
            self.unshade_if_new(emitter);
        }
    }

    fn move_play(&mut self, index: PlayIndex, pose: Pose) {
        let play = &mut self.plays[index];
        play.body.apply(&BodyChange::Move(pose), &self.env.world);
        if play.voicing.voices > 0 {
            play.refresh.body_is_moving = true;
            self.queues.restless.insert(index);
        } else {
            play.body.settle();
        }
    }

    fn destroy_emitter(&mut self, id: EmitterId, sequence: u64, out: &mut Outlets<'_>) {
        let bank = out.bank(self.banks.newest());
        let emitter = self.env.emitters.find(id);
        let on_it = |player: &Self, plays: &mut Vec<PlayIndex>| {
            plays.extend(player.waiting_in(Plays::Emitter(id), sequence, bank));
            plays.extend(emitter.into_iter().flat_map(|emitter| player.env.emitters.plays(emitter)));
        };
        let place = emitter.and_then(|emitter| self.env.emitters.body(emitter)).map(Body::position);
        self.for_plays(on_it, |player, index| {
            let is_waiting = player.plays.waiting().contains(index);
            let play = &mut player.plays[index];
            play.post.emitter = None;
            let event = if is_waiting { bank.events.get(play.post.event) } else { Some(out.event(play)) };
            match place {
                _ if !is_waiting => player.tree(index, out).publish(),
                Some(place) => play.body = Body::at(place),
                None => {}
            }
            match event.map(|event| event.on_destroy) {
                Some(OnDestroy::Stop) => player.stop_after_steps(index, Stop::plain(Reason::Stopped), out),
                Some(OnDestroy::Pause) => player.pause(index, true, out),
                Some(OnDestroy::Leave) | None => {}
            }
        });
        self.limits.cooldowns.forget(id);
        self.env.emitters.destroy(id);
    }

    fn fix_clock(&mut self, fix: &ClockFix, out: &mut Outlets<'_>) {
        let Some(jump) = self.env.timing.fix(fix) else { return };
        let now = self.env.timing.now();
        self.for_plays(
            |player, plays| plays.extend(player.ranking.running()),
            |player, index| {
                let play = &mut player.plays[index];
                let Some(anchor) = play.clock.anchor() else { return };
                if play.post.owner == Owner::Local && jump.spares_local_plays {
                    play.clock.lock(SessionTime(anchor.0.saturating_add(jump.nanoseconds)));
                } else {
                    player.tree(index, out).relock();
                }
                player.tree(index, out).stir(now);
            },
        );
    }
}
