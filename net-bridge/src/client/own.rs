//! This machine's own posts: sending them, the server's answers, and stops and changes.

use cuewire_dsp::HostTime;
use cuewire_model::bank::{Bank, Prediction, Sync};
use cuewire_model::command::{Command, Plays, Timed, When};
use cuewire_model::notice::Reason;
use cuewire_model::{EmitterId, Handle, Id};

use super::sounds::Sound;
use super::{Client, ME};
use crate::exchange::OwnPost;
use crate::journal::Trace;
use crate::notice::{News, Rejection};
use crate::replication::plays_on;
use crate::wire::{
    Adjustment, Ask, Audience, Cause, Moment, SoundId, Start, Timing, Up, Way, WirePost, on_tick,
};

/// Seconds between batches of changes to loops.
const ADJUSTMENT_INTERVAL: f64 = 1.0 / 30.0;

/// A loop that this machine posted and owns, as it would be announced after a reconnection.
#[derive(Debug)]
pub(super) struct OwnLoop {
    pub ask: Ask,
    /// When it started, on a clock that outlasts the server's.
    started: HostTime,
    /// The seed that it plays with.
    seed: u64,
    accepted: bool,
    /// The fade of a scheduled stop that the server has yet to confirm.
    pub stopping: Option<f32>,
}

/// Whether a sound is among the plays that a command names.
pub(crate) fn is_among(
    plays: Plays,
    bank: &Bank,
    handle: Handle,
    event: Id,
    emitter: Option<EmitterId>,
) -> bool {
    match plays {
        Plays::Handle(wanted) => handle == wanted,
        Plays::Event(wanted) => event == wanted,
        Plays::Emitter(wanted) => emitter == Some(wanted),
        Plays::Bus(bus) => plays_on(bank, event, bus),
        Plays::All => true,
    }
}

impl Client {
    pub(super) fn post(&mut self, own: OwnPost, when: When, mut timing: Timing) {
        let (id, handle, bank) =
            (SoundId { poster: ME, number: own.number }, own.post.handle, self.bank.clone());
        let Some(event) = bank.events.get(own.post.event) else {
            return self.exchange.ledger().release(own.number, handle);
        };
        let locked = own.lasting && event.net.sync == Sync::Locked;
        if let (Timing::Now(time), true) = (&mut timing, own.lasting) {
            // A loop's position counts from when its poster first hears it. A locked one is played from here, and
            // must not be overtaken by the next callback.
            *time = self.heard_now().plus_seconds(if locked { self.now.period } else { 0.0 });
        }
        let mut ask = self.ask_for(&own, timing, event.net.independent);
        self.journal.trace(Trace::Posted(ask.post.id, handle));
        let immediate = matches!(timing, Timing::Now(_));
        let way =
            if event.net.unreliable && immediate && !own.lasting { Way::Repeated } else { Way::Reliable };
        if self.sounds.id_of(handle).is_some() {
            // A twin of it has come from the network since the game looked.
            self.exchange.ledger().free(own.number);
            if !std::mem::replace(&mut ask.heard, true) {
                self.commands.push(Timed { when, command: Command::Post(own.post) });
            }
            return self.say_by(way, Up::Ask(ask));
        }

        let is_for_me = own.audience == Audience::All && own.scene.is_none();
        let predicts = event.net.prediction != Prediction::Confirmed && immediate && is_for_me;
        let plays_here = !own.heard && (locked && predicts || !self.connected && is_for_me);
        ask.heard |= plays_here;
        let (emitter, scene, lasting, playing) = (own.post.emitter, own.scene, own.lasting, ask.heard);
        let (event_id, posted, owner) = (event.id, ask.post.time, self.me());
        self.sounds.insert(
            id,
            Sound {
                handle,
                event: event_id,
                posted,
                emitter,
                scene,
                owner,
                lasting,
                playing,
                posted_here: true,
            },
        );
        if lasting || !ask.heard {
            self.await_answer(own.number);
        }
        if lasting {
            let (Timing::Now(start) | Timing::At(start) | Timing::Line(start, _)) = timing;
            let started = self.now.host.plus_seconds(start.seconds_since(self.now.session));
            let own_loop =
                OwnLoop { ask: ask.clone(), started, seed: own.post.seed, accepted: false, stopping: None };
            self.loops.insert(own.number, own_loop);
        }
        match timing {
            Timing::Now(anchor) if plays_here && locked && self.connected => {
                self.hold_own(
                    id,
                    Start {
                        post: ask.post.clone(),
                        moment: Moment::past(anchor),
                        owner,
                        lasting,
                        cause: Cause::Posted,
                    },
                );
            }
            _ if plays_here => self.commands.push(Timed { when, command: Command::Post(own.post) }),
            _ => {}
        }
        self.say_by(way, Up::Ask(ask));
    }

    fn ask_for(&self, own: &OwnPost, timing: Timing, event_is_independent: bool) -> Ask {
        let post = &own.post;
        let mut wire = WirePost {
            position: own.position,
            picks: if own.independent { Default::default() } else { post.picks.clone() },
            entity: post.emitter.and_then(EmitterId::network_id),
            key: own.key,
            scene: own.scene,
            volume: post.volume,
            pitch: post.pitch,
            parameters: post.parameters.clone(),
            switches: post.switches.clone(),
            age_micros: (post.age as f64 / self.rate.hz() * 1e6).round() as u64,
            flips_variation: own.independent != event_is_independent,
            ..WirePost::new(SoundId { poster: self.me(), number: own.number }, post.event, self.now.session)
        };
        // The game's side derived it for an identity that may have changed since.
        let derived = self.welcome.map(|welcome| wire.shared_seed(welcome.seed));
        wire.seed = Some(post.seed).filter(|&seed| !own.independent && derived != Some(seed));
        let timing =
            if matches!(timing, Timing::Now(_)) && !own.lasting { Timing::Now(wire.time) } else { timing };
        Ask {
            post: wire,
            audience: own.audience.clone(),
            timing,
            lasting: own.lasting,
            heard: own.heard,
            again: false,
        }
    }

    fn await_answer(&mut self, number: u16) {
        self.unanswered.insert(number, self.now.host.plus_seconds(self.habits.confirm_time));
    }

    pub(super) fn accepted(&mut self, number: u16) {
        self.unanswered.remove(&number);
        self.loops.entry(number).and_modify(|own| own.accepted = true);
    }

    /// Notes when a scheduled loop of this machine's really starts.
    pub(super) fn note_start(&mut self, id: SoundId, moment: Moment) {
        if let Some(own) = self.loops.get_mut(&id.number).filter(|_| id.poster == ME) {
            own.ask.timing = Timing::Now(moment.time);
            own.started = self.now.host.plus_seconds(moment.time.seconds_since(self.now.session));
        }
    }

    /// Had its twin been for this machine, that would have come first and taken this post's place.
    pub(super) fn merged(&mut self, number: u16, first: SoundId) {
        let id = SoundId { poster: ME, number };
        let Some(&sound) = self.sounds.get(id) else { return };
        self.unanswered.remove(&number);
        if self.loops.remove(&number).is_some() {
            self.withdraw(id);
        }
        if self.is_host() && self.sounds.get(first).is_none() {
            // The server's game must still be able to stop it by its handle.
            self.forget(id);
            self.sounds.insert(first, Sound { playing: sound.playing && !sound.lasting, ..sound });
        }
    }

    pub(super) fn rejected(&mut self, number: u16, why: Rejection) {
        let id = SoundId { poster: ME, number };
        self.journal.counts.posts_rejected += 1;
        let Some(sound) = self.forget(id) else { return };
        let cosmetic = self
            .bank
            .events
            .get(sound.event)
            .is_some_and(|event| event.net.prediction == Prediction::Cosmetic);
        if !cosmetic || why == Rejection::Gone {
            self.held.retain(|held| held.id != id);
            self.exchange.keys().forget(sound.handle);
            self.command(Command::Cancel(sound.handle, Reason::Rejected));
        }
        self.journal.news.push(News::Rejected(sound.handle, sound.event, why));
    }

    pub(super) fn give_up_on_unanswered(&mut self) {
        let overdue: Vec<_> =
            self.unanswered.extract_if(.., |_, due| *due <= self.now.host).map(|overdue| overdue.0).collect();
        for number in overdue {
            let id = SoundId { poster: ME, number };
            let Some(sound) = self.sounds.get(id) else { continue };
            let cosmetic = self
                .bank
                .events
                .get(sound.event)
                .is_some_and(|event| event.net.prediction == Prediction::Cosmetic);
            if !cosmetic || !sound.playing {
                // It may yet get there.
                self.say(Up::Stop(self.on_wire(id), 0.0, Timing::Now(self.now.session)));
                self.rejected(number, Rejection::Unconfirmed);
            }
        }
    }

    /// Takes a sound out of every table.
    pub(super) fn forget(&mut self, id: SoundId) -> Option<Sound> {
        self.drop_own(id);
        self.adjustments.retain(|adjustment| adjustment.0 != id);
        self.sounds.remove(id)
    }

    pub(super) fn drop_own(&mut self, id: SoundId) {
        if id.poster == ME {
            self.loops.remove(&id.number);
            self.unanswered.remove(&id.number);
        }
    }

    pub(super) fn stop(&mut self, plays: Plays, fade: f32, stopped_here: bool, when: When, timing: Timing) {
        let me = self.me();
        let among = |sound: &Sound| is_among(plays, &self.bank, sound.handle, sound.event, sound.emitter);
        let sounds = match plays {
            Plays::Handle(handle) => self.sounds.id_of(handle).into_iter().collect(),
            // Others' sounds, and one-shots that have gone out, fall silent here alone.
            _ => self.sounds.matching(|id, sound| {
                among(sound) && (sound.lasting || !sound.playing && id.poster == ME) && sound.owner == me
            }),
        };
        if !stopped_here && sounds.is_empty() {
            self.commands.push(Timed { when, command: Command::Stop { plays, fade } });
        }
        if !matches!(plays, Plays::Handle(_)) && matches!(timing, Timing::Now(_)) {
            self.held.retain(|held| !self.sounds.get(held.id).is_some_and(among));
        }
        for id in sounds {
            self.stop_one(id, fade, stopped_here, when, timing);
        }
    }

    fn stop_one(&mut self, id: SoundId, fade: f32, stopped_here: bool, when: When, timing: Timing) {
        let Some(&sound) = self.sounds.get(id) else { return };
        let may = sound.owner == self.me() || self.is_host();
        if !may && sound.lasting {
            self.journal.news.push(News::Rejected(sound.handle, sound.event, Rejection::NotOwner));
            if !stopped_here {
                return;
            }
        }
        // The server answers a stop of another's loop by sending the loop again.
        if may || sound.lasting {
            self.say(Up::Stop(self.on_wire(id), fade, timing));
        }
        if may && self.connected && !matches!(timing, Timing::Now(_)) {
            self.loops
                .entry(id.number)
                .and_modify(|own| own.stopping = own.stopping.or((id.poster == ME).then_some(fade)));
            return;
        }
        // Also if the game has: the post may have gone by this queue, and not have arrived by then.
        self.commands
            .push(Timed { when, command: Command::Stop { plays: Plays::Handle(sound.handle), fade } });
        self.held.retain(|held| held.id != id);
        if !may {
            self.exchange.keys().forget(sound.handle);
        }
        self.forget(id);
    }

    pub(super) fn adjust(&mut self, handle: Handle, adjustment: Adjustment) {
        let Some(id) = self.sounds.id_of(handle) else { return };
        if self
            .sounds
            .get(id)
            .is_some_and(|sound| sound.lasting && (sound.owner == self.me() || self.is_host()))
        {
            self.remember_adjustment(id, adjustment);
            self.adjustments.retain(|earlier| earlier.0 != id || earlier.1.subject() != adjustment.subject());
            self.adjustments.push((id, adjustment));
        }
    }

    pub(super) fn send_adjustments(&mut self) {
        if !self.adjustments.is_empty() && self.now.host >= self.next_adjustments {
            self.next_adjustments = self.now.host.plus_seconds(ADJUSTMENT_INTERVAL);
            for (id, adjustment) in std::mem::take(&mut self.adjustments) {
                self.say(Up::Adjust(self.on_wire(id), adjustment));
            }
        }
    }

    /// Tells the server of the loops that have played on since the last connection.
    pub(super) fn announce_loops(&mut self, same_session: bool, same_peer: bool) {
        let me = self.me();
        for number in self.loops.keys().copied().collect::<Vec<_>>() {
            let id = SoundId { poster: ME, number };
            let Some((own, sound)) = self.loops.get_mut(&number).zip(self.sounds.get_mut(id)) else {
                continue;
            };
            let net = self.bank.events.get(sound.event).map(|event| &event.net);
            if same_session && !same_peer && own.accepted && net.is_some_and(|net| net.outlives_owner) {
                // The server has it under this machine's earlier id, and sends it as its own.
                self.loops.remove(&number);
                self.withdraw(id);
                continue;
            }
            if !same_session {
                own.ask.timing =
                    Timing::Now(self.now.session.plus_seconds(own.started.seconds_since(self.now.host)));
                own.accepted = false;
                // A locked loop must be anchored on the new clock here too.
                sound.playing &= net.is_none_or(|net| net.sync != Sync::Locked);
            }
            (own.ask.post.id.poster, own.ask.post.seed, own.ask.post.time) =
                (me, Some(own.seed), on_tick(self.now.session));
            (own.ask.heard, own.ask.again, sound.owner) = (sound.playing, own.accepted, me);
            let (ask, handle) = (own.ask.clone(), sound.handle);
            self.command(Command::SetOwner(handle, me.as_owner()));
            self.await_answer(number);
            self.say(Up::Ask(ask));
        }
    }
}
