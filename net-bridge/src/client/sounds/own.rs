//! This machine's own posts: sending them, the server's answers, and stops and changes.

use cuewire_dsp::HostTime;
use cuewire_model::bank::{Event, OnDestroy, Prediction, Sync};
use cuewire_model::command::{Command, Plays, Scope, Timed, When};
use cuewire_model::notice::Reason;
use cuewire_model::rules::{Outcome, Selection, outright_fade};
use cuewire_model::session::PeerId;
use cuewire_model::{EmitterId, Handle};

use super::entrance::Entrance;
use super::fading_changes::FadingChange;
use super::table::Sound;
use super::{Sounds, refuse};
use crate::client::context::{Context, ME};
use crate::client::entities::Entities;
use crate::exchange::OwnPost;
use crate::journal::Trace;
use crate::limits::LoopLimits;
use crate::notice::{News, Rejection};
use crate::wire::{
    Adjustment, Ask, Audience, Capabilities, Cause, Moment, SoundId, Start, Timing, Up, Way, WirePost,
    on_tick,
};

/// Seconds over which a loop that this machine has stolen fades on the others.
const STEAL_FADE: f32 = 0.03;

/// A loop that this machine posted and owns, as it would be announced after a reconnection.
#[derive(Debug)]
pub(super) struct OwnLoop {
    ask: Ask,
    /// When it started, on a clock that outlasts the server's.
    started: HostTime,
    /// The seed that it plays with.
    seed: u64,
    accepted: bool,
    /// The server has yet to confirm a scheduled stop.
    stopping: bool,
}

impl OwnLoop {
    pub fn goes_on(&self) -> bool {
        !self.stopping
    }

    pub fn is_accepted(&self) -> bool {
        self.accepted
    }

    pub fn detach(&mut self, entity: u32) {
        self.ask.post.entity.take_if(|own| *own == entity);
    }
}

fn ask_for(cx: &Context, own: &OwnPost, timing: Timing, event: &Event) -> Ask {
    let mut post =
        WirePost::of(&own.post, SoundId { poster: cx.me(), number: own.number }, cx.now.session, cx.rate);
    (post.position, post.key, post.scene) = (own.position, own.key, own.scene);
    post.flips_variation = own.independent != event.net.independent;
    if own.independent {
        post.picks.clear();
    }
    // The game's side derived it for an identity that may have changed since.
    let seed = post.seed.take().filter(|_| !own.independent);
    post.seed = seed.filter(|&seed| cx.welcome.is_none_or(|welcome| post.shared_seed(welcome.seed) != seed));
    let timing =
        if matches!(timing, Timing::Now(_)) && !own.lasting { Timing::Now(post.time) } else { timing };
    Ask { post, audience: own.audience.clone(), timing, lasting: own.lasting, heard: own.heard, again: false }
}

fn is_cosmetic(cx: &Context, sound: &Sound) -> bool {
    cx.bank.events.get(sound.event).is_some_and(|event| event.net.prediction == Prediction::Cosmetic)
}

impl Sounds {
    pub fn post(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        own: OwnPost,
        when: When,
        mut timing: Timing,
    ) {
        let (id, handle, bank) =
            (SoundId { poster: ME, number: own.number }, own.post.handle, cx.bank.clone());
        let Some(event) =
            bank.events.get(own.post.event).filter(|event| self.make_room(cx, &own, event, timing))
        else {
            return cx.exchange.shared().release(own.number, handle);
        };
        let locked = own.lasting && event.net.sync == Sync::Locked;
        if let (Timing::Now(time), true) = (&mut timing, own.lasting) {
            // A loop's position counts from when its poster first hears it. A locked one is played from here, and
            // must not be overtaken by the next callback.
            *time = cx.now.heard().plus_seconds(if locked { cx.now.period } else { 0.0 });
        }
        if event.waits() && cx.connected && matches!(timing, Timing::Now(_)) {
            timing = Timing::SOON;
        }
        let mut ask = ask_for(cx, &own, timing, event);
        cx.journal.trace(Trace::Posted(ask.post.id, handle));
        let immediate = matches!(timing, Timing::Now(_));
        let way =
            if event.net.unreliable && immediate && !own.lasting { Way::Repeated } else { Way::Reliable };
        if self.table.id_of(handle).is_some() {
            // A duplicate of it has come from the network since the game looked.
            cx.exchange.shared().free(own.number);
            if !std::mem::replace(&mut ask.heard, true) {
                cx.commands.push(Timed { when, command: Command::Post(own.post) });
            }
            return cx.say_by(way, Up::Ask(ask));
        }

        let is_for_me = own.audience == Audience::All && own.scene.is_none();
        let predicts = event.net.prediction != Prediction::Confirmed && immediate && is_for_me;
        let plays_here = !own.heard && (locked && predicts || !cx.connected && is_for_me);
        ask.heard |= plays_here;
        let (lasting, owner) = (own.lasting, cx.me());
        let sound = Sound {
            handle,
            event: event.id,
            seed: own.post.seed,
            posted: ask.post.time,
            emitter: own.post.emitter,
            scene: own.scene,
            owner,
            lasting,
            fading: None,
            begun: None,
            stopped: None,
            playing: ask.heard,
            silenced: false,
            posted_here: true,
        };
        self.table.insert(id, sound);
        if lasting || !ask.heard {
            self.unanswered.insert(own.number, cx.settings.confirm_time);
        }
        if lasting {
            let (Timing::Now(start) | Timing::At(start) | Timing::Line(start, _)) = timing;
            let start = if timing == Timing::SOON { cx.now.session } else { start };
            let started = cx.now.host.plus_seconds(start.seconds_since(cx.now.session));
            let own_loop =
                OwnLoop { ask: ask.clone(), started, seed: own.post.seed, accepted: false, stopping: false };
            self.own_loops.insert(own.number, own_loop);
        }
        match timing {
            Timing::Now(anchor) if plays_here && locked && cx.connected => {
                let (post, moment) = (ask.post.clone(), Moment::past(anchor));
                let start = Start { post, moment, owner, lasting, cause: Cause::Posted, past: None };
                self.play_or_hold(cx, entities, Entrance::new(id, start, cx.now.host));
            }
            _ if plays_here => cx.commands.push(Timed { when, command: Command::Post(own.post) }),
            _ => {}
        }
        cx.say_by(way, Up::Ask(ask));
    }

    /// Holds a loop on a local emitter to its limits, which the server cannot. Says whether it may begin.
    fn make_room(&mut self, cx: &mut Context, own: &OwnPost, event: &Event, timing: Timing) -> bool {
        let (handle, emitter) =
            (own.post.handle, own.post.emitter.filter(|emitter| emitter.network_id().is_none()));
        let is_judged = own.lasting
            && emitter.is_some()
            && LoopLimits::apply_to(event)
            && matches!(timing, Timing::Now(_));
        if !is_judged || !cx.has(Capabilities::HISTORY) {
            return true;
        }
        let verdict = cx.exchange.shared().limits.judge(event, handle, emitter, cx.now.session);
        match verdict {
            Err(reason) if !own.heard => {
                refuse(cx, handle, event.id, reason);
                return false;
            }
            Ok(Some(victim)) => {
                cx.command(Command::Cancel(victim, Reason::Stolen));
                if let Some(id) = self.table.id_of(victim) {
                    cx.say(Up::Stop(cx.on_wire(id), STEAL_FADE, timing));
                    self.drop_sound(cx, id);
                }
            }
            _ => {}
        }
        cx.exchange.shared().limits.enter(event, handle, emitter, cx.now.session);
        true
    }

    /// The server does not echo what was changed while a loop was on its way there and back.
    pub(super) fn apply_own_changes(&self, id: SoundId, start: &mut Start) {
        if let Some(own) =
            self.own_loops.get(&id.number).filter(|_| id.poster == ME && start.cause == Cause::Posted)
        {
            let changes = Adjustment::between(&start.post, &own.ask.post);
            changes.into_iter().for_each(|change| change.apply_to(&mut start.post));
        }
    }

    pub fn accepted(&mut self, number: u16) {
        self.unanswered.remove(number);
        self.own_loops.entry(number).and_modify(|own| own.accepted = true);
    }

    /// Notes when a scheduled loop of this machine's really starts.
    pub(super) fn note_start(&mut self, cx: &Context, id: SoundId, moment: Moment) {
        if let Some(own) = self.own_loops.get_mut(&id.number).filter(|_| id.poster == ME) {
            own.ask.timing = Timing::Now(moment.time);
            own.started = cx.now.host.plus_seconds(moment.time.seconds_since(cx.now.session));
        }
    }

    /// Had its duplicate been for this machine, that would have come first and taken this post's place.
    pub fn merged(&mut self, cx: &mut Context, number: u16, first: SoundId) {
        let id = SoundId { poster: ME, number };
        let Some(&sound) = self.table.get(id) else { return };
        self.unanswered.remove(number);
        if self.own_loops.remove(&number).is_some() {
            self.withdraw(cx, id);
        }
        if cx.is_host() && self.table.get(first).is_none() {
            // The server's game must still be able to stop it by its handle.
            self.forget(id);
            self.table.insert(first, Sound { playing: sound.playing && !sound.lasting, ..sound });
        }
    }

    pub fn rejected(&mut self, cx: &mut Context, number: u16, why: Rejection) {
        let id = SoundId { poster: ME, number };
        cx.journal.counts.posts_rejected += 1;
        let Some(&sound) = self.table.get(id) else { return };
        if is_cosmetic(cx, &sound) && why != Rejection::Gone {
            self.forget(id);
        } else {
            self.drop_sound(cx, id);
            cx.command(Command::Cancel(sound.handle, Reason::Rejected));
        }
        cx.journal.news.push(News::Rejected(sound.handle, sound.event, why));
        if sound.playing {
            self.undo_stops_by(cx, &sound);
        }
    }

    /// Asks again for the loops that a post has stopped here and nowhere else.
    fn undo_stops_by(&mut self, cx: &mut Context, actor: &Sound) {
        let bank = cx.bank.clone();
        for action in bank.events.get(actor.event).into_iter().flat_map(|event| &event.actions) {
            if let Some(Outcome::Stop { plays, .. }) = Outcome::of(&action.kind, actor.identity()) {
                self.ask_again(cx, |sound| sound.playing && !sound.silenced && sound.is_in(plays, &bank));
            }
        }
    }

    pub fn give_up_on_unanswered(&mut self, cx: &mut Context) {
        for number in self.unanswered.take_overdue(cx.now.host) {
            let id = SoundId { poster: ME, number };
            if self.table.get(id).is_some_and(|sound| !is_cosmetic(cx, sound) || !sound.playing) {
                // It may yet get there.
                cx.say(Up::Stop(cx.on_wire(id), STEAL_FADE, Timing::Now(cx.now.session)));
                self.rejected(cx, number, Rejection::Unconfirmed);
            }
        }
    }

    pub(super) fn drop_own(&mut self, id: SoundId) {
        if id.poster == ME {
            self.own_loops.remove(&id.number);
            self.unanswered.remove(id.number);
        }
    }

    pub fn stop(
        &mut self,
        cx: &mut Context,
        plays: Plays,
        fade: f32,
        stopped_here: bool,
        when: When,
        timing: Timing,
    ) {
        let (own, others): (Vec<_>, Vec<_>) = match plays {
            Plays::Handle(handle) => (self.table.id_of(handle).into_iter().collect(), Vec::new()),
            // Others' sounds, and one-shots that have gone out, fall silent here alone.
            _ => self
                .table
                .matching(|_, sound| sound.is_in(Selection::of(plays), &cx.bank))
                .into_iter()
                .partition(|&id| {
                    let goes_on = |sound: &Sound| {
                        sound.lasting || sound.is_fading(cx.now.session) || !sound.playing && id.poster == ME
                    };
                    self.table.get(id).is_some_and(|sound| goes_on(sound) && sound.owner == cx.me())
                }),
        };
        if !stopped_here && own.is_empty() {
            cx.commands.push(Timed { when, command: Command::Stop { plays, fade } });
        }
        for id in others {
            self.table.get_mut(id).into_iter().for_each(|sound| sound.silenced = true);
            self.held.retain(|held| held.id() != id || !matches!(timing, Timing::Now(_)));
        }
        let fade = outright_fade(plays, fade);
        own.into_iter().for_each(|id| self.stop_one(cx, id, fade, stopped_here, when, timing));
    }

    pub(super) fn stop_one(
        &mut self,
        cx: &mut Context,
        id: SoundId,
        fade: f32,
        stopped_here: bool,
        when: When,
        timing: Timing,
    ) {
        let Some(&sound) = self.table.get(id) else { return };
        let may = sound.owner == cx.me() || cx.is_host();
        if !may && sound.lasting {
            cx.journal.news.push(News::Rejected(sound.handle, sound.event, Rejection::NotOwner));
            if !stopped_here {
                return;
            }
        }
        // The server answers a stop of another's loop by sending the loop again.
        if may || sound.lasting {
            cx.say(Up::Stop(cx.on_wire(id), fade, timing));
        }
        if let (Timing::Now(time), true) = (timing, fade > 0.0) {
            self.note_fading_change(cx, id, FadingChange::End(time.plus_seconds(fade.into())));
        }
        if may && cx.connected && !matches!(timing, Timing::Now(_)) {
            self.own_loops.entry(id.number).and_modify(|own| own.stopping |= id.poster == ME);
            return;
        }
        // Also if the game has: the post may have gone by this queue, and not have arrived by then.
        cx.commands.push(Timed { when, command: Command::Stop { plays: Plays::Handle(sound.handle), fade } });
        self.held.retain(|held| held.id() != id);
        if may { self.note_stop(cx, id, fade) } else { _ = self.drop_sound(cx, id) }
    }

    /// Stops this machine's loops that end with an entity which its game has destroyed. Others' end here alone.
    pub fn stop_with_entity(&mut self, cx: &mut Context, entity: u32) {
        let stops = |sound: &Sound| {
            cx.bank.events.get(sound.event).is_some_and(|it| it.on_destroy == OnDestroy::Stop)
        };
        let is_on_it = |id: &SoundId| {
            self.table.get(*id).is_some_and(|it| it.emitter == Some(EmitterId::entity(entity)) && stops(it))
        };
        let ids: Vec<_> =
            self.own_loops.keys().map(|&number| SoundId { poster: ME, number }).filter(is_on_it).collect();
        let mut others = self.table.matching(|_, sound| sound.lasting && sound.owner != cx.me());
        others.retain(is_on_it);
        for id in others {
            self.table.get_mut(id).into_iter().for_each(|sound| sound.silenced = true);
        }
        ids.into_iter()
            .for_each(|id| self.stop_one(cx, id, 0.0, true, When::Now, Timing::Now(cx.now.session)));
    }

    /// Asks for the session's loops that the game has stopped here alone.
    pub fn restore_silenced(&mut self, cx: &mut Context) {
        let me = cx.me();
        self.ask_again(cx, |sound| sound.silenced && sound.owner != me);
    }

    fn ask_again(&mut self, cx: &mut Context, is_wanted: impl Fn(&Sound) -> bool) {
        for id in self.table.matching(|_, sound| sound.lasting && is_wanted(sound)) {
            self.table
                .get_mut(id)
                .into_iter()
                .for_each(|sound| (sound.silenced, sound.playing) = (false, false));
            cx.say(Up::Resend(cx.on_wire(id)));
        }
    }

    /// Passes on a change of the game's. One that it has not `applied` is made at one moment for everyone, if this
    /// machine has the right.
    pub fn adjust(
        &mut self,
        cx: &mut Context,
        handle: Handle,
        adjustment: Adjustment,
        applied: bool,
        when: When,
        timing: Timing,
    ) {
        let is_shared = |id: &SoundId| {
            let resumes =
                |sound: &Sound| cx.bank.events.get(sound.event).is_some_and(|it| it.net.resume_seconds > 0.0);
            let is_kept = |sound: &Sound| sound.lasting || sound.is_fading(cx.now.session) || resumes(sound);
            self.table
                .get(*id)
                .is_some_and(|sound| is_kept(sound) && (sound.owner == cx.me() || cx.is_host()))
        };
        let id = self.table.id_of(handle).filter(is_shared);
        let is_locked = |sound: &Sound| cx.bank.traits(sound.event).sync() == Sync::Locked;
        if matches!(adjustment, Adjustment::Pitch(_))
            && id.and_then(|id| self.table.get(id)).is_some_and(is_locked)
        {
            return;
        }
        let defers = !applied && id.is_some() && cx.has(Capabilities::HISTORY);
        // The game's own command may have overtaken a post that went by this queue.
        let is_new = |sound: &Sound| sound.posted_here && sound.starts_by(cx.now.heard()).is_some();
        if !defers && (!applied || id.and_then(|id| self.table.get(id)).is_some_and(is_new)) {
            cx.commands.push(Timed { when, command: adjustment.command(handle) });
        }
        let Some(id) = id else { return };
        if defers && !matches!(timing, Timing::Now(_)) {
            return cx.say(Up::AdjustAt(cx.on_wire(id), adjustment, timing));
        }
        if !defers {
            self.held_mut(id).into_iter().for_each(|held| held.adjust(adjustment, cx.now.session));
            adjustment.value().into_iter().for_each(|id| cx.note_own_switch(Scope::Play(handle), id));
        }
        self.remember_adjustment(cx, id, adjustment);
        self.unsent.add(id, adjustment, defers);
    }

    pub(super) fn remember_adjustment(&mut self, cx: &Context, id: SoundId, adjustment: Adjustment) {
        self.note_fading_change(cx, id, FadingChange::Adjust(adjustment));
        self.known_mut(id).into_iter().for_each(|known| adjustment.apply_to(&mut known.post));
        if let Some(own) = self.own_loops.get_mut(&id.number).filter(|_| id.poster == ME) {
            adjustment.apply_to(&mut own.ask.post);
        }
    }

    /// Sends the waiting changes if their batch is due, or `anyway`.
    pub fn send_adjustments(&mut self, cx: &mut Context, anyway: bool) {
        self.unsent.send(cx, &self.table, anyway);
    }

    /// Keeps this machine's loops its own, now that it goes by another id.
    pub fn rename(&mut self, me: PeerId) {
        for &number in self.own_loops.keys() {
            self.table.get_mut(SoundId { poster: ME, number }).into_iter().for_each(|sound| sound.owner = me);
        }
    }

    /// Tells the server of the loops that have played on since the last connection.
    pub fn announce(&mut self, cx: &mut Context, same_session: bool, same_peer: bool) {
        if !same_session {
            self.table.forget_one_shots();
        }
        let (me, bank) = (cx.me(), cx.bank.clone());
        for number in self.own_loops.keys().copied().collect::<Vec<_>>() {
            let id = SoundId { poster: ME, number };
            let Some((own, sound)) = self.own_loops.get_mut(&number).zip(self.table.get_mut(id)) else {
                continue;
            };
            let net = bank.events.get(sound.event).map(|event| &event.net);
            if same_session && !same_peer && own.accepted && net.is_some_and(|net| net.outlives_owner) {
                // The server has it under this machine's earlier id, and sends it as its own.
                self.own_loops.remove(&number);
                self.withdraw(cx, id);
                continue;
            }
            if !same_session {
                own.ask.timing =
                    Timing::Now(cx.now.session.plus_seconds(own.started.seconds_since(cx.now.host)));
                own.accepted = false;
                // A locked loop must be anchored on the new clock here too.
                sound.playing &= net.is_none_or(|net| net.sync != Sync::Locked);
            }
            (own.ask.post.id.poster, own.ask.post.seed, own.ask.post.time) =
                (me, Some(own.seed), on_tick(cx.now.session));
            (own.ask.heard, own.ask.again, sound.owner) = (sound.playing, own.accepted, me);
            cx.command(Command::SetOwner(sound.handle, me.as_owner()));
            self.unanswered.insert(number, cx.settings.confirm_time);
            cx.say(Up::Ask(own.ask.clone()));
        }
    }
}
