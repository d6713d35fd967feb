//! One game's part in a session: its requests become messages, and the server's messages become commands.
//!
//! The server's own game has one too, so that a listen server hears exactly as a client does. `Client` only passes
//! work between its parts: values, entities, sounds and voices.

mod context;
mod entities;
mod own_voices;
mod pacer;
mod scenes;
mod sounds;
mod standby;
mod talkers;
mod track;
mod values;

use std::sync::Arc;

use cuewire_dsp::{SampleRate, SessionTime};
use cuewire_model::command::{Command, Plays, Timed, When};
use cuewire_model::mix::MixChange;
use cuewire_model::session::{PeerId, SessionCall};
use cuewire_model::tempo::Tempo;
use cuewire_model::{EmitterId, Handle, Id};
use rustc_hash::FxHashSet;

use self::context::Context;
pub(crate) use self::context::Now;
use self::entities::Entities;
use self::own_voices::OwnVoices;
use self::pacer::Pacer;
use self::sounds::{Carried, End, Sounds};
use self::standby::Standby;
use self::talkers::{OpenOutput, Talkers};
use self::values::Values;
use crate::catalog::Catalog;
use crate::exchange::{Exchange, Request, Settings};
use crate::journal::Journal;
use crate::notice::SessionNotice;
use crate::status::LoopRecord;
use crate::wire::{
    ACTIONS_POSTER, Capabilities, Down, HAS_VOICE_CHAT, Listeners, Optional, Record, SoundId, Timing, Up,
    ValueKind, VoiceDown, Way, Welcome,
};

/// More commands for the audio thread than one step usually has.
const USUAL_COMMANDS: usize = 16;

/// What an engine's last session leaves to its next.
#[derive(Debug, Default)]
pub(crate) struct Leftovers {
    /// How many handles have been minted, and this machine's loops that play on.
    sounds: (u64, Carried),
    /// The session that those were in.
    lineage: Option<u64>,
    /// The entities that servers have put on the audio thread.
    entities: Vec<u32>,
}

pub(crate) struct Client {
    cx: Context,
    values: Values,
    entities: Entities,
    sounds: Sounds,
    /// Absent in a build with no voice chat.
    voices: Option<(OwnVoices, Talkers)>,
    standby: Standby,
    /// That of the session that this machine was in last.
    lineage: Option<u64>,
    /// Others' loops play on with no connection.
    lingers: bool,
    tempo: Option<Tempo>,
    tempo_is_new: bool,
    /// Those that the session has paused.
    paused_buses: FxHashSet<Id>,
    listeners: Pacer<Listeners>,
    listener_reports: u32,
    other_bank: bool,
}

impl Client {
    pub fn new(
        bank: Arc<Catalog>,
        exchange: Arc<Exchange>,
        settings: Settings,
        rate: SampleRate,
        seed: u64,
        leftovers: Leftovers,
    ) -> Self {
        let cx = Context::new(bank, exchange, settings, rate);
        Self {
            values: Values::default(),
            entities: Entities::new(leftovers.entities),
            sounds: Sounds::new(&cx, seed, leftovers.sounds),
            voices: HAS_VOICE_CHAT.then(Default::default),
            standby: Standby::default(),
            lineage: leftovers.lineage,
            lingers: false,
            cx,
            tempo: None,
            tempo_is_new: false,
            paused_buses: FxHashSet::default(),
            listeners: Pacer::default(),
            listener_reports: 0,
            other_bank: false,
        }
    }

    pub fn now(&self) -> &Now {
        &self.cx.now
    }

    pub fn set_time(&mut self, now: Now) {
        self.cx.now = now;
    }

    pub fn journal(&mut self) -> &mut Journal {
        &mut self.cx.journal
    }

    /// The last one, which outlasts its connection.
    pub fn welcome(&self) -> Option<Welcome> {
        self.cx.welcome
    }

    /// This machine's id. A host that has stepped down has none until it has joined.
    pub fn peer(&self) -> Option<PeerId> {
        self.cx
            .welcome
            .map(|welcome| welcome.peer)
            .filter(|&peer| self.cx.connected || peer != ACTIONS_POSTER)
    }

    pub fn settings(&mut self) -> &mut Settings {
        &mut self.cx.settings
    }

    /// The standby copy, which is empty if this machine has none.
    pub fn take_standby(&mut self) -> Vec<Record> {
        self.standby.take()
    }

    pub fn tempo(&self) -> Option<Tempo> {
        self.tempo
    }

    pub fn fingerprint(&self) -> u64 {
        self.cx.bank.fingerprint
    }

    pub fn has_other_bank(&self) -> bool {
        self.other_bank
    }

    /// The warning for the last value that the server would not take.
    pub fn refusal(&self) -> Option<String> {
        self.values.refusal(&self.cx)
    }

    pub fn listeners(&self) -> Listeners {
        self.listeners.latest().cloned().unwrap_or_default()
    }

    /// The loops that this machine owns or is sent.
    pub fn loops(&self) -> Vec<LoopRecord> {
        self.sounds.loops()
    }

    pub fn handle_of(&self, id: SoundId) -> Option<Handle> {
        self.sounds.handle_of(self.cx.local(id))
    }

    /// For the server.
    pub fn take_messages(&mut self) -> impl Iterator<Item = (Way, Up)> {
        self.cx.messages.drain(..)
    }

    /// For the audio thread.
    pub fn take_commands(&mut self) -> impl ExactSizeIterator<Item = Timed> {
        // Room for a burst, as after a stall, is given back at the next call.
        self.cx.commands.shrink_to(USUAL_COMMANDS);
        self.cx.commands.drain(..)
    }

    pub fn adopt(&mut self, bank: Arc<Catalog>) {
        if std::mem::replace(&mut self.cx.bank, bank).fingerprint != self.fingerprint() {
            self.cx.say(Up::Bank(self.fingerprint()));
            self.compare_banks();
        }
        self.sounds.publish_timed_values(&self.cx, true);
    }

    fn compare_banks(&mut self) {
        let differs = self
            .cx
            .welcome
            .is_some_and(|it| it.peer != PeerId::SERVER && it.fingerprint != self.fingerprint());
        if !std::mem::replace(&mut self.other_bank, differs) && differs {
            self.cx.journal.tell(SessionNotice::BankMismatch { peer: PeerId::SERVER });
        }
    }

    /// Acts on a request of the game's. `when` is its moment as the game gave it, and `timing` the same in session time.
    pub fn request(&mut self, request: Request, when: When, timing: Timing) {
        let Self { cx, values, entities, sounds, voices, tempo, .. } = self;
        match request {
            Request::Post(own) => {
                if own.lasting {
                    // It starts from the values that it finds here, so the server must have them first.
                    values.flush(cx, true);
                }
                let lasting = own.lasting.then_some(own.post.handle);
                sounds.post(cx, entities, own, when, timing);
                lasting.into_iter().for_each(|handle| sounds.meet_coming_stops(cx, handle, timing, *tempo));
            }
            Request::Stop(plays, fade, stopped_here) => {
                if let Some((_, talkers)) = voices.as_mut().filter(|_| HAS_VOICE_CHAT) {
                    let (Timing::Now(time) | Timing::At(time) | Timing::Line(time, _)) = timing;
                    talkers.note_stop(cx, plays, time.max(cx.now.session).plus_seconds(fade.into()));
                }
                sounds.expect_stop(cx, (plays, fade), timing, *tempo);
                sounds.send_adjustments(cx, true);
                sounds.stop(cx, plays, fade, stopped_here, when, timing)
            }
            Request::Adjust(handle, adjustment, applied) => {
                sounds.adjust(cx, handle, adjustment, applied, when, timing)
            }
            Request::Set(slot, setting, applied) => values.set(cx, slot, setting, applied, when, timing),
            Request::Move(entity, pose, teleport) => entities.note_move(cx, entity, pose, teleport),
            Request::LocalLoop(entity) => entities.note_local_loop(entity),
            Request::Destroy(entity) => self.destroy(entity),
            Request::Listeners(listeners) => {
                self.listeners.set(listeners);
                self.send_listeners();
            }
            Request::SessionCall(SessionCall::Publish(entity, published)) => {
                entities.publish(cx, entity, published)
            }
            Request::SessionCall(SessionCall::Claim(entity)) => entities.claim(cx, entity),
            Request::SessionCall(SessionCall::Ready(scene)) => {
                cx.scenes.enter(scene).into_iter().for_each(|ready| cx.say(ready))
            }
            Request::SessionCall(SessionCall::LeaveScene(scene)) => {
                cx.scenes.leave(scene);
                cx.say(Up::Leave(scene));
                sounds.leave_scene(cx, scene);
            }
            Request::SessionCall(SessionCall::Resync) => sounds.restore_silenced(cx),
            Request::Open(_) | Request::Leave | Request::Bank(_) | Request::SessionCall(_) => {}
        }
    }

    /// Acts on a message of the server's, other than those about the connection and the clock.
    pub fn receive(&mut self, message: Down) {
        let Self { cx, values, entities, sounds, .. } = self;
        match message {
            Down::Welcome(_) | Down::Farewell(_) | Down::Pong(_) => {}
            Down::SnapshotBegins(visit) => {
                cx.scenes.begin_snapshot(visit, cx.now.session);
                if visit.is_none() {
                    // Those that are still paused follow.
                    self.paused_buses.drain().for_each(|bus| cx.command(Command::Resume(Plays::Bus(bus))));
                }
            }
            Down::SnapshotEnds => self.end_snapshot(),
            Down::Post(post) => sounds.take_one_shot(cx, entities, post),
            Down::Start(start) => sounds.take(cx, entities, start),
            Down::Stop(sound, fade, moment) => sounds.take_end(cx, cx.local(sound), End::Stop(fade), moment),
            Down::Withdraw(sound) => sounds.withdraw(cx, cx.local(sound)),
            Down::Accepted(number) => sounds.accepted(number),
            Down::Merged(number, first) => sounds.merged(cx, number, cx.local(first)),
            Down::Rejected(number, why) => sounds.rejected(cx, number, why),
            Down::Adjust(sound, adjustment) => sounds.take_adjustment(cx, cx.local(sound), adjustment, None),
            Down::Handover(sound, owner) => sounds.hand_over(cx, cx.local(sound), owner),
            Down::Value(slot, setting, kind) => {
                slot.entity
                    .filter(|_| kind != ValueKind::Answer)
                    .inspect(|&entity| entities.note_mention(entity));
                values.take(cx, slot, setting, kind, slot.entity.is_some_and(|entity| entities.owns(entity)))
            }
            Down::Motion(motion) => entities.take_motion(cx, motion),
            Down::Owned(entity, owned) => entities.take_ownership(cx, entity, owned),
            Down::OutOfSight(entity, time) => entities.lose_sight(entity, time),
            Down::Despawn(entity, time) => self.despawn(entity, time),
            Down::Tempo(tempo) => (self.tempo, self.tempo_is_new) = (Some(tempo), true),
            Down::Optional(message) => self.receive_optional(message),
        }
    }

    fn receive_optional(&mut self, message: Optional) {
        let Self { cx, values, sounds, .. } = self;
        match message {
            Optional::Retrace(sound, time, past) => sounds.retrace(cx, cx.local(sound), time, past),
            Optional::Cancel(sound, reason, moment) => {
                sounds.take_end(cx, cx.local(sound), End::Cancel(reason), moment)
            }
            Optional::Pause(sound, paused) => sounds.take_pause(cx, cx.local(sound), paused),
            Optional::PauseBus(bus, true) if cx.bank.buses.get(bus).is_some() => {
                self.paused_buses.insert(bus);
                cx.command(Command::Pause(Plays::Bus(bus)));
            }
            Optional::PauseBus(bus, _) => {
                self.paused_buses.remove(&bus);
                cx.command(Command::Resume(Plays::Bus(bus)));
            }
            Optional::AdjustAt(sound, adjustment, time) => {
                sounds.take_adjustment(cx, cx.local(sound), adjustment, Some(time))
            }
            Optional::Transition(transition) => values.take_transition(cx, transition),
            Optional::Duck(..) if cx.carries_on && cx.scenes.is_joining() => {}
            Optional::Standby(number, record) => self.standby.set(number, record),
            Optional::Voice(message) => match (self.voices.as_mut().filter(|_| HAS_VOICE_CHAT), message) {
                (None, _) => {}
                (Some((_, talkers)), VoiceDown::Open(name, post)) => talkers.open(cx, name, *post),
                (Some((_, talkers)), VoiceDown::Frame(frame)) => talkers.receive(cx, frame),
                (Some((_, talkers)), VoiceDown::Close(id)) => talkers.close(id),
                (Some((own, _)), VoiceDown::Refused(number, why)) => own.refused(cx, number, why),
            },
            Optional::Duck(bus, depth, envelope) => {
                cx.command(Command::Mix(MixChange::Duck { bus, depth, envelope }))
            }
            Optional::Bank(fingerprint) => {
                cx.welcome.iter_mut().for_each(|welcome| welcome.fingerprint = fingerprint);
                self.compare_banks();
            }
            Optional::Unaddressed(event, addressee) => {
                let event = cx.bank.events.get(event).map(|event| event.name.clone());
                event
                    .into_iter()
                    .for_each(|event| cx.journal.tell(SessionNotice::UnknownAddressee { event, addressee }));
            }
        }
    }

    fn end_snapshot(&mut self) {
        let scene = self.cx.scenes.end_snapshot();
        if scene == Some(None) {
            self.values.settle_stale(&mut self.cx);
            self.standby.complete();
            for entity in self.entities.undead() {
                self.destroy(entity);
                self.cx.command(Command::DestroyEmitter(EmitterId::entity(entity)));
            }
        }
        if let Some(scene) = &scene {
            self.sounds.give_up_carried(&mut self.cx, Some(scene.as_deref().map(Id::of)));
        }
        // A switch that waits for a beat needs the tempo, and a sound the changes that fell due before it.
        self.follow_clock();
        self.sounds.play_held(&mut self.cx, &mut self.entities);
        scene.into_iter().for_each(|scene| self.cx.journal.tell(SessionNotice::SnapshotApplied { scene }));
    }

    /// The game has destroyed an entity.
    fn destroy(&mut self, entity: u32) {
        let Self { cx, values, entities, sounds, .. } = self;
        let speaks_for_it = entities.note_destroyed(cx, entity);
        values.forget(cx, entity, false);
        sounds.stop_with_entity(cx, entity);
        sounds.detach(entity);
        if speaks_for_it {
            cx.say(Up::Despawn(entity));
        }
    }

    fn despawn(&mut self, entity: u32, time: SessionTime) {
        let Some(done_here) = self.entities.take_despawn(&mut self.cx, entity, time) else { return };
        self.values.forget(&mut self.cx, entity, done_here);
        self.sounds.detach(entity);
        if !done_here {
            self.cx.command(Command::DestroyEmitter(EmitterId::entity(entity)));
        }
    }

    /// Starts a connection's part in the session, and tells the server all that it should know already.
    pub fn welcomed(&mut self, welcome: Welcome, time: SessionTime) {
        let is_same_lineage = self.lineage.replace(welcome.lineage()) == Some(welcome.lineage());
        if !is_same_lineage {
            self.stop_lingering();
            self.sounds.give_up_carried(&mut self.cx, None);
            self.standby.take();
        }
        self.standby.begin();
        let earlier = self.cx.welcome.replace(welcome);
        let has_moved = is_same_lineage && earlier.is_some_and(|earlier| earlier.seed != welcome.seed);
        let is_same_peer =
            earlier.is_some_and(|it| it.peer == welcome.peer || welcome.peer == PeerId::SERVER);
        self.cx.carries_on = std::mem::take(&mut self.lingers) || has_moved;
        if self.cx.carries_on {
            self.sounds.set_aside(&self.cx, is_same_peer);
        }
        (self.cx.connected, self.cx.now.session, self.other_bank) = (true, time, false);
        if welcome.peer == PeerId::SERVER {
            // The server's own game needs no snapshot of the session.
            self.cx.scenes.begin_snapshot(None, time);
            self.cx.scenes.end_snapshot();
        } else {
            self.cx.journal.tell(SessionNotice::Joined { peer: welcome.peer });
            (self.tempo, self.tempo_is_new) = (None, true);
        }
        self.compare_banks();
        let Self { cx, values, entities, sounds, .. } = self;
        welcome
            .extension
            .and_then(|it| it.next_number)
            .inspect(|&number| cx.exchange.shared().number_from(number));
        cx.exchange.shared().server_admits_loops = cx.has(Capabilities::HISTORY);
        self.listeners.repeat();
        cx.scenes.announcements().into_iter().for_each(|ready| cx.say(ready));
        entities.announce(cx);
        values.announce(cx);
        sounds.announce(cx, is_same_lineage && earlier.is_some(), is_same_peer);
        sounds.publish_timed_values(cx, true);
    }

    /// Sends the moves and values that wait for their turn, since this machine is about to leave.
    pub fn say_the_rest(&mut self) {
        self.entities.settle_all(&mut self.cx);
        self.values.flush(&mut self.cx, true);
    }

    /// The connection has ended. This machine's loops play on, and unless it `lingers` the others' fade.
    pub fn disconnected(&mut self, lingers: bool) {
        let Self { cx, values, entities, sounds, .. } = self;
        if std::mem::take(&mut cx.connected) {
            cx.exchange.shared().server_admits_loops = false;
            cx.messages.clear();
            cx.scenes.disconnect();
            values.disconnect(cx);
            sounds.disconnect(cx, lingers);
            sounds.publish_timed_values(cx, true);
            entities.disconnect();
            self.lingers = lingers;
            if let Some((own, talkers)) = self.voices.as_mut().filter(|_| HAS_VOICE_CHAT) {
                own.disconnect(cx);
                talkers.disconnect(cx);
            }
        }
    }

    pub fn lingers(&self) -> bool {
        self.lingers
    }

    /// Fades the loops that have played on with no connection.
    pub fn stop_lingering(&mut self) {
        if std::mem::take(&mut self.lingers) {
            self.sounds.disconnect(&mut self.cx, false);
        }
    }

    /// Makes a host that has disconnected a client with no id yet.
    pub fn step_down(&mut self) {
        self.cx.welcome.iter_mut().for_each(|welcome| welcome.peer = ACTIONS_POSTER);
        self.sounds.rename(ACTIONS_POSTER);
    }

    /// The session is over.
    pub fn finish(&mut self) -> Leftovers {
        self.disconnected(false);
        self.stop_lingering();
        let sounds = self.sounds.finish(&mut self.cx);
        self.cx.now.in_time = false;
        self.cx.release_early(true);
        self.cx.exchange.keys().clear();
        Leftovers { sounds, lineage: self.lineage, entities: self.entities.mentioned() }
    }

    /// Sends and plays voice chat. Gives the seconds until that must be done again, if any is going on.
    pub fn advance_voices(&mut self, open: OpenOutput) -> Option<f64> {
        let Self { cx, entities, sounds, voices, .. } = self;
        let (own, talkers) = voices.as_mut().filter(|_| HAS_VOICE_CHAT)?;
        let wait = own.advance(cx).map(|wait| wait.max(talkers::STEP));
        talkers.advance(cx, entities, open, &mut || sounds.mint()).then_some(talkers::STEP).or(wait)
    }

    fn follow_clock(&mut self) {
        if self.cx.now.in_time && std::mem::take(&mut self.tempo_is_new) {
            self.cx.command(Command::AdoptTempo(self.tempo));
        }
        self.cx.release_early(false);
    }

    /// Does what time has made due.
    pub fn advance(&mut self) {
        self.follow_clock();
        let sounding = || self.sounds.loops().into_iter().filter_map(|record| record.entity).collect();
        for abandoned in self.entities.advance(&mut self.cx, sounding) {
            self.despawn(abandoned, self.cx.now.session);
        }
        self.sounds.play_held(&mut self.cx, &mut self.entities);
        self.send_listeners();
        self.values.flush(&mut self.cx, false);
        self.sounds.send_adjustments(&mut self.cx, false);
        self.sounds.give_up_on_unanswered(&mut self.cx);
        self.sounds.publish_timed_values(&self.cx, false);
    }

    fn send_listeners(&mut self) {
        if let Some((listeners, resting)) = self.listeners.take(self.cx.now.host) {
            self.listener_reports = self.listener_reports.saturating_add(1);
            let way = if resting { Way::Reliable } else { Way::Fleeting };
            self.cx.say_by(way, Up::Listeners(self.listener_reports, listeners));
        }
    }
}
