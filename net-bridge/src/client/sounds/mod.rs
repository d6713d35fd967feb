//! The networked sounds on this machine. This file has what the server says of them.

mod carried;
mod coming_stops;
mod entrance;
mod fading_changes;
mod own;
mod retrace;
mod table;
mod unanswered;
mod unsent;

use std::collections::BTreeMap;

use cuewire_dsp::{Frame, SessionTime};
use cuewire_model::bank::Sync;
use cuewire_model::command::{Command, Plays, Post, Scope, Timed, When};
use cuewire_model::notice::Reason;
use cuewire_model::session::PeerId;
use cuewire_model::{EmitterId, Handle, Id};
use rustc_hash::FxHashSet;

pub(super) use self::carried::Carried;
use self::coming_stops::ComingStops;
pub(super) use self::entrance::End;
use self::entrance::{Entrance, Readiness, Variation};
use self::fading_changes::FadingChanges;
use self::own::OwnLoop;
use self::retrace::Retrace;
use self::table::{Sound, Table};
use self::unanswered::Unanswered;
use self::unsent::UnsentChanges;
use super::context::{Context, ME};
use super::entities::Entities;
use crate::journal::{Skipped, Trace};
use crate::status::LoopRecord;
use crate::wire::{Adjustment, Capabilities, Cause, Moment, Past, SoundId, Start, WirePost};

/// Seconds over which others' loops fade when the connection ends.
const PARTING_FADE: f32 = 0.25;
const MAX_HELD: usize = 1 << 15;

pub(super) struct Sounds {
    table: Table,
    held: Vec<Entrance>,
    retraces: BTreeMap<SoundId, Retrace>,
    variation: Variation,
    /// By their numbers.
    own_loops: BTreeMap<u16, OwnLoop>,
    unanswered: Unanswered,
    unsent: UnsentChanges,
    fading_changes: FadingChanges,
    carried: Carried,
    coming_stops: ComingStops,
}

impl Sounds {
    /// It is given what [`Self::finish`] left.
    pub fn new(cx: &Context, seed: u64, (handles, carried): (u64, Carried)) -> Self {
        Self {
            table: Table::new(cx.exchange.clone(), handles),
            held: Vec::new(),
            retraces: BTreeMap::new(),
            variation: Variation::new(seed),
            own_loops: BTreeMap::new(),
            unanswered: Unanswered::default(),
            unsent: UnsentChanges::default(),
            fading_changes: FadingChanges::default(),
            carried,
            coming_stops: ComingStops::default(),
        }
    }

    pub fn mint(&mut self) -> Handle {
        self.table.mint()
    }

    pub fn take_one_shot(&mut self, cx: &mut Context, entities: &mut Entities, mut post: WirePost) {
        let unreliable = cx.bank.events.get(post.event).is_some_and(|event| event.net.unreliable);
        // It may have been overtaken by its entity's despawn, and must not follow the next with that id.
        post.entity =
            post.entity.filter(|&entity| !unreliable || !entities.has_despawned_since(entity, post.time));
        let (moment, owner) = (Moment::past(post.time), post.id.poster);
        self.take(
            cx,
            entities,
            Start { post, moment, owner, lasting: false, cause: Cause::Posted, past: None },
        );
    }

    pub fn take(&mut self, cx: &mut Context, entities: &mut Entities, mut start: Start) {
        let (wire_id, event) = (start.post.id, start.post.event);
        self.apply_own_changes(cx.local(wire_id), &mut start);
        if start.cause == Cause::Snapshot && start.owner == cx.me() {
            self.repeat_fading_changes(cx, &mut start);
        }
        if start.cause != Cause::Posted && cx.carries_on {
            start.post.entity.inspect(|&entity| entities.note_mention(entity));
        }
        if start.cause != Cause::Posted && self.carry_on(cx, &start) {
            return;
        }
        match self.admit(cx, &start) {
            Err(why) => skip(cx, wire_id, why),
            Ok((handle, plays)) => {
                cx.journal.trace(Trace::Received(wire_id, event, handle));
                let (id, is_stopped) =
                    (cx.local(wire_id), start.past.as_ref().is_some_and(|past| past.is_stopped()));
                if is_stopped {
                    self.note_fading(id);
                } else if let Some(event) = cx.bank.events.get(event).filter(|_| start.lasting) {
                    let emitter = start.post.entity.map(EmitterId::entity);
                    cx.exchange.shared().limits.enter(event, handle, emitter, start.moment.time);
                }
                if start.lasting && cx.settings.linger > 0.0 {
                    self.remember(cx, handle, &start);
                }
                if plays {
                    self.play_or_hold(cx, entities, Entrance::new(id, start, cx.now.host));
                }
            }
        }
    }

    /// Enters a sound in the table. Gives its handle, and whether it has yet to be played.
    fn admit(&mut self, cx: &mut Context, start: &Start) -> Result<(Handle, bool), Skipped> {
        let (post, id) = (&start.post, cx.local(start.post.id));
        let resumes = cx.bank.events.get(post.event).map(|event| event.net.resume_seconds > 0.0);
        match resumes {
            // A loop waits for a bank that has its event.
            None if start.lasting => cx.journal.counts.unknown_events += 1,
            None => return Err(Skipped::UnknownEvent),
            Some(_) => {}
        }
        cx.scenes.open_since(post.scene).ok_or(Skipped::NotInScene)?;
        let passing = !start.lasting && !start.moment.scheduled && resumes == Some(false);
        if passing
            && cx.now.session.seconds_since(post.time) > cx.settings.max_post_age + cx.now.playout_delay
        {
            return Err(Skipped::TooOld);
        }
        if self.table.is_full() || self.held.len() >= MAX_HELD {
            return Err(Skipped::Full);
        }
        // A loop that its poster announces again takes over from the one that faded when it went.
        if self.table.get(id).is_some_and(|sound| sound.fading.is_some())
            && !start.past.as_ref().is_some_and(|it| it.is_stopped())
        {
            self.drop_sound(cx, id);
        }
        let same = |sound: &&mut Sound| {
            sound.event == post.event && (id.poster == ME || sound.lasting || sound.posted == post.time)
        };
        if let Some(sound) = self.table.get_mut(id).filter(same) {
            let known = (sound.handle, !std::mem::replace(&mut sound.playing, true));
            self.hand_over(cx, id, start.owner);
            self.note_start(cx, id, start.moment);
            return Ok(known);
        }
        let mut sound = Sound {
            handle: self.table.mint(),
            event: post.event,
            seed: cx.seed_of(post),
            posted: post.time,
            emitter: post.entity.map(EmitterId::entity),
            scene: post.scene,
            owner: start.owner,
            lasting: start.lasting,
            fading: None,
            begun: None,
            stopped: None,
            playing: true,
            silenced: false,
            posted_here: false,
        };
        let now = cx.key_clock();
        if let Some(key) = post.key.filter(|_| start.lasting && start.cause == Cause::Snapshot) {
            cx.exchange.keys().revive(post.event, key);
        }
        let duplicate = post.key.and_then(|key| cx.exchange.keys().claim(post.event, key, sound.handle, now));
        let mut plays = true;
        if let Some(handle) = duplicate {
            // The play goes on as it is, under the identity that the server knows.
            let earlier = self.table.id_of(handle).and_then(|earlier| self.forget(earlier));
            plays = earlier.is_some_and(|earlier| !earlier.playing);
            (sound.handle, sound.posted_here) = (handle, handle.0 & Handle::REMOTE == 0);
            sound.emitter = earlier.map_or(sound.emitter, |earlier| earlier.emitter);
            self.held.iter_mut().for_each(|held| held.merge_with(id, post));
            cx.command(Command::SetOwner(handle, start.owner.as_owner()));
        }
        self.table.insert(id, sound);
        Ok((sound.handle, plays))
    }

    pub fn play_held(&mut self, cx: &mut Context, entities: &mut Entities) {
        std::mem::take(&mut self.held).into_iter().for_each(|held| self.play_or_hold(cx, entities, held));
        self.retraces
            .retain(|&id, retrace| self.table.get(id).is_some_and(|sound| retrace.advance(cx, sound)));
    }

    fn play_or_hold(&mut self, cx: &mut Context, entities: &mut Entities, entrance: Entrance) {
        let (bank, post) = (cx.bank.clone(), entrance.post());
        let Some(sound) = self.table.get(entrance.id()) else { return };
        let Some(event) = bank.events.get(post.event) else {
            return self.held.extend(sound.lasting.then_some(entrance));
        };
        match entrance.readiness(cx, entities, sound, event) {
            Readiness::Waits => self.held.push(entrance),
            Readiness::Nowhere => skip(cx, post.id, Skipped::NoPosition),
            Readiness::Ready => {
                if let Some((entity, position)) = post.entity.zip(post.position) {
                    entities.place_if_lost(cx, entity, position);
                }
                post.entity.filter(|_| !sound.posted_here).inspect(|&entity| entities.note_mention(entity));
                if !sound.lasting && event.net.resume_seconds > 0.0 {
                    let earlier = cx.exchange.shared().resumable.replace(post, sound.handle);
                    earlier
                        .into_iter()
                        .for_each(|earlier| cx.command(Command::Cancel(earlier, Reason::Stopped)));
                }
                let (id, begun) = (entrance.id(), entrance.begun(cx));
                entrance.play(cx, &mut self.variation, sound, event);
                self.table.get_mut(id).into_iter().for_each(|sound| sound.begun = begun);
            }
        }
    }

    fn held_mut(&mut self, id: SoundId) -> Option<&mut Entrance> {
        self.held.iter_mut().find(|held| held.id() == id)
    }

    fn known_mut(&mut self, id: SoundId) -> Option<&mut Start> {
        self.carried.known.get_mut(&self.table.get(id)?.handle)
    }

    pub fn take_end(&mut self, cx: &mut Context, id: SoundId, end: End, moment: Moment) {
        let Some(sound) = self.table.get_mut(id) else { return };
        sound.stopped = sound.stopped.max(Some(moment.time));
        let sound = *sound;
        match (end, self.held_mut(id)) {
            // It is this machine's own stop, come back.
            (End::Stop(fade), _) if sound.fading.is_some_and(|fading| fading.0 == Some(fade)) => return,
            (_, Some(held)) => held.end(end, moment),
            (End::Cancel(reason), None) if sound.posted_here && !sound.playing => {
                refuse(cx, sound.handle, sound.event, reason)
            }
            (_, None) if sound.posted_here && !moment.scheduled => cx.command(end.command(sound.handle)),
            // Had it not begun for the others, the server would have cancelled it. So it must begin here, to fade.
            (End::Stop(_), None)
                if let Some(time) = sound
                    .starts_by(cx.now.heard())
                    .filter(|_| !moment.scheduled && cx.has(Capabilities::HISTORY)) =>
            {
                cx.command_at(Moment { time, scheduled: true }, end.command(sound.handle))
            }
            (_, None) => cx.command_at(moment, end.command(sound.handle)),
        }
        match end {
            // It stays in the table, in case it is withdrawn or stopped before then.
            _ if moment.scheduled => {
                if let (End::Stop(fade), Some(sound)) = (end, self.table.get_mut(id).filter(|it| it.lasting))
                {
                    let seconds = cx.bank.traits(sound.event).seconds_after_stop(fade);
                    sound.fading = Some((None, moment.time.plus_seconds(seconds)));
                }
                self.table.let_pass(id);
                self.drop_own(id);
            }
            End::Stop(fade) => {
                self.note_stop(cx, id, fade);
                if self.table.get(id).is_none() {
                    cx.exchange.keys().end(sound.handle);
                }
            }
            End::Cancel(_) => _ = self.drop_sound(cx, id),
        }
    }

    /// Remembers a stopped loop while it fades, and forgets any other sound.
    fn note_stop(&mut self, cx: &Context, id: SoundId, fade: f32) {
        let Some(sound) = self.table.get_mut(id) else { return };
        let traits = cx.bank.traits(sound.event);
        let (seconds, is_in_step) = (traits.seconds_after_stop(fade), traits.sync() != Sync::Free);
        if seconds > 0.0 && sound.playing && (sound.lasting || sound.fading.is_some() || is_in_step) {
            sound.fading = Some((Some(fade), cx.now.session.plus_seconds(seconds)));
            self.table.let_pass(id);
            self.drop_own(id);
        } else {
            self.held.retain(|held| held.id() != id);
            self.forget(id);
        }
    }

    /// It has come with a stop in its history.
    fn note_fading(&mut self, id: SoundId) {
        self.table.let_pass(id);
        self.table
            .get_mut(id)
            .into_iter()
            .for_each(|sound| sound.fading = Some((None, SessionTime(i64::MAX))));
    }

    /// Takes a sound out of every table.
    fn forget(&mut self, id: SoundId) -> Option<Sound> {
        self.drop_own(id);
        self.unsent.forget(id);
        self.retraces.remove(&id);
        self.table.remove(id).inspect(|sound| _ = self.carried.known.remove(&sound.handle))
    }

    /// Forgets a sound as if it had never come: it waits no longer, and its key is free.
    fn drop_sound(&mut self, cx: &Context, id: SoundId) -> Option<Sound> {
        self.held.retain(|held| held.id() != id);
        self.forget(id).inspect(|sound| cx.exchange.keys().forget(sound.handle))
    }

    /// Silences a sound here. One that this machine posted and owns is remembered, and may come back.
    pub fn withdraw(&mut self, cx: &mut Context, id: SoundId) {
        let Some(sound) = self.table.get_mut(id) else { return };
        sound.playing = false;
        cx.command(Command::Cancel(sound.handle, Reason::Stopped));
        self.held.retain(|held| held.id() != id);
        if id.poster != ME || sound.lasting && !self.own_loops.contains_key(&id.number) {
            self.drop_sound(cx, id);
        }
    }

    pub fn leave_scene(&mut self, cx: &mut Context, scene: Id) {
        self.give_up_carried(cx, Some(Some(scene)));
        for id in self.table.matching(|_, sound| sound.scene == Some(scene)) {
            self.withdraw(cx, id);
            // The server's loops go on without its game. A client's stop, or pass to the server.
            if id.poster == ME && !cx.is_host() {
                self.forget(id);
            }
        }
    }

    /// Makes a change at a time, or else now.
    pub fn take_adjustment(
        &mut self,
        cx: &mut Context,
        id: SoundId,
        adjustment: Adjustment,
        time: Option<SessionTime>,
    ) {
        let Some(&sound) = self.table.get(id).filter(|_| adjustment.value() != Some(Id::PERSPECTIVE)) else {
            return;
        };
        self.remember_adjustment(cx, id, adjustment);
        match (self.held_mut(id), time) {
            (Some(held), Some(time)) => held.adjust_at(adjustment, time),
            (Some(held), None) => held.adjust(adjustment, cx.now.session),
            (None, Some(time)) => {
                cx.command_at(Moment { time, scheduled: true }, adjustment.command(sound.handle))
            }
            (None, None) => cx.command(adjustment.command(sound.handle)),
        }
    }

    pub fn take_pause(&mut self, cx: &mut Context, id: SoundId, paused: bool) {
        let Some(plays) = self.table.get(id).map(|sound| Plays::Handle(sound.handle)) else { return };
        if let Some(known) = self.known_mut(id) {
            known.past.get_or_insert_default().paused = paused;
        }
        match self.held_mut(id) {
            Some(held) => held.pause(paused),
            None => cx.command(if paused { Command::Pause(plays) } else { Command::Resume(plays) }),
        }
    }

    /// Moves a play to where the server's history, as of `at`, puts it.
    pub fn retrace(&mut self, cx: &mut Context, id: SoundId, at: SessionTime, past: Box<Past>) {
        let Some(&sound) = self.table.get(id) else { return };
        self.known_mut(id).into_iter().for_each(|known| known.past = Some(past.clone()));
        if let Some(held) = self.held_mut(id) {
            return held.retrace(past);
        }
        let mut retrace = Retrace::new(at, past);
        self.retraces.remove(&id);
        self.retraces.extend(retrace.advance(cx, &sound).then_some((id, retrace)));
    }

    pub fn hand_over(&mut self, cx: &mut Context, id: SoundId, owner: PeerId) {
        // Until the server has answered a loop that was announced again, it may yet give it back.
        let undecided = id.poster == ME && self.unanswered.has(id.number);
        let Some(sound) = self.table.get_mut(id).filter(|_| !undecided) else { return };
        let playing = sound.playing;
        if std::mem::replace(&mut sound.owner, owner) != owner {
            cx.command(Command::SetOwner(sound.handle, owner.as_owner()));
        }
        if owner != cx.me() {
            self.drop_own(id);
            if !playing {
                self.forget(id);
            }
        }
    }

    /// Leaves what has yet to play on an entity at its posted position.
    pub fn detach(&mut self, entity: u32) {
        self.held.iter_mut().for_each(|held| held.detach(entity));
        self.own_loops.values_mut().for_each(|own| own.detach(entity));
        for number in self.unanswered.numbers().chain(self.own_loops.keys().copied()) {
            let sound = self.table.get_mut(SoundId { poster: ME, number });
            sound.and_then(|sound| sound.emitter.take_if(|emitter| *emitter == EmitterId::entity(entity)));
        }
    }

    /// Fades every loop but those that this machine will announce again. If it `lingers`, only those that it has
    /// asked to stop.
    pub fn disconnect(&mut self, cx: &mut Context, lingers: bool) {
        self.unsent.apply_here(cx, &self.table);
        let goes_on =
            |id: SoundId| id.poster == ME && self.own_loops.get(&id.number).is_some_and(OwnLoop::goes_on);
        let mut others = self.table.matching(|id, sound| {
            let is_the_hosts = cx.is_host() && sound.owner == PeerId::SERVER;
            (sound.lasting && !goes_on(id) || sound.is_fading(cx.now.session) && id.poster != ME)
                && !is_the_hosts
        });
        others.extend(self.held.iter().map(Entrance::id).filter(|id| id.poster != ME));
        if lingers {
            others.retain(|id| id.poster == ME && self.own_loops.contains_key(&id.number));
        } else if cx.welcome.is_some() {
            self.give_up_carried(cx, None);
        }
        for id in others {
            if let Some(sound) = self.drop_sound(cx, id) {
                cx.command(Command::Stop { plays: Plays::Handle(sound.handle), fade: PARTING_FADE });
            }
        }
    }

    /// Plays this machine's own sounds that wait for a clock which will now never come, and forgets everything.
    /// Gives how many handles have been minted, and the loops that play on.
    pub fn finish(&mut self, cx: &mut Context) -> (u64, Carried) {
        let bank = cx.bank.clone();
        for held in std::mem::take(&mut self.held) {
            if let Some((sound, event)) = self.table.get(held.id()).zip(bank.events.get(held.post().event)) {
                held.play(cx, &mut self.variation, sound, event);
            }
        }
        let mut carried = std::mem::take(&mut self.carried);
        carried.known.clear();
        self.table.loops().filter(|sound| sound.playing).for_each(|&sound| carried.survive(sound));
        (self.table.clear(), carried)
    }

    /// Tells the game's side which values it must leave to the server, if that may have changed or `anyway`.
    pub fn publish_timed_values(&mut self, cx: &Context, anyway: bool) {
        let is_timed = |event: Id| cx.bank.traits(event).timed_values().next().is_some();
        if !self.table.take_changed().into_iter().any(is_timed) && !anyway {
            return;
        }
        let mut timed = FxHashSet::default();
        for sound in self.table.loops().filter(|_| cx.has(Capabilities::HISTORY)) {
            let scopes =
                [Some(Scope::Play(sound.handle)), sound.emitter.map(Scope::Emitter), Some(Scope::Global)];
            for id in cx.bank.traits(sound.event).timed_values() {
                timed.extend(scopes.into_iter().flatten().map(|scope| (scope, id)));
                let states = cx
                    .bank
                    .states
                    .iter()
                    .filter(|group| group.states.iter().any(|state| state.offset(id) != 0.0));
                timed.extend(states.map(|group| (Scope::Global, group.id)));
            }
        }
        cx.exchange.shared().timed = timed;
    }

    /// The loops that this machine owns or is sent.
    pub fn loops(&self) -> Vec<LoopRecord> {
        let record = |sound: &Sound| LoopRecord {
            handle: sound.handle,
            event: sound.event,
            owner: sound.owner,
            entity: sound.emitter.and_then(EmitterId::network_id),
        };
        let mut loops: Vec<_> = self.table.loops().map(record).collect();
        loops.sort_unstable_by_key(|record| record.handle);
        loops
    }

    pub fn handle_of(&self, id: SoundId) -> Option<Handle> {
        self.table.get(id).map(|sound| sound.handle)
    }
}

fn skip(cx: &mut Context, id: SoundId, why: Skipped) {
    let counts = &mut cx.journal.counts;
    match why {
        Skipped::UnknownEvent => counts.unknown_events += 1,
        Skipped::TooOld => counts.posts_too_old += 1,
        Skipped::Full | Skipped::NoPosition => counts.posts_dropped += 1,
        Skipped::NotInScene => {}
    }
    cx.journal.trace(Trace::Skipped(id, why));
}

/// Has the audio thread report a post that it never got as refused, by taking one back before it begins.
fn refuse(cx: &mut Context, handle: Handle, event: Id, reason: Reason) {
    let when = When::Frame(Frame(cx.now.frame.0.saturating_add(cx.rate.frames(60.0))));
    cx.commands.push(Timed { when, command: Command::Post(Post::new(handle, event, 0)) });
    cx.command(Command::Cancel(handle, reason));
}
