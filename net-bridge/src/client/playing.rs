//! From a sound that the server sends to a post for the audio thread.

use cuewire_dsp::{Frame, HostTime};
use cuewire_model::bank::{Event, Sync};
use cuewire_model::command::{Command, Late, Plays, Post, Scope, Timed, When};
use cuewire_model::notice::{Origin, Reason};
use cuewire_model::session::{PeerId, fold_seed};
use cuewire_model::{EmitterId, Handle, Id};

use super::sounds::Sound;
use super::{Client, ME};
use crate::journal::{Skipped, Trace};
use crate::status::LoopRecord;
use crate::wire::{Adjustment, Cause, Moment, SoundId, Start, WirePost};

/// Seconds for which a post waits for its entity to appear.
const HOLD: f64 = 0.5;
/// Seconds over which others' loops fade when the connection ends.
const PARTING_FADE: f32 = 0.25;
const MAX_HELD: usize = 1 << 15;

/// A sound that waits for its entity, the clock, or the rest of its snapshot.
#[derive(Debug)]
pub(super) struct Held {
    pub id: SoundId,
    pub start: Start,
    since: HostTime,
    /// A scheduled stop, with its fade.
    ending: Option<(f32, Moment)>,
}

impl Client {
    pub(super) fn take_one_shot(&mut self, mut post: WirePost) {
        let unreliable = self.bank.events.get(post.event).is_some_and(|event| event.net.unreliable);
        // It may have been overtaken by its entity's despawn, and must not follow the next with that id.
        post.entity =
            post.entity.filter(|&entity| !unreliable || !self.has_despawned_since(entity, post.time));
        let (moment, owner) = (Moment::past(post.time), post.id.poster);
        self.take(Start { post, moment, owner, lasting: false, cause: Cause::Posted });
    }

    pub(super) fn take(&mut self, start: Start) {
        let (wire_id, event) = (start.post.id, start.post.event);
        match self.admit(&start) {
            Err(why) => self.skip(wire_id, why),
            Ok((handle, plays)) => {
                self.journal.trace(Trace::Received(wire_id, event, handle));
                let held = Held { id: self.local(wire_id), start, since: self.now.host, ending: None };
                if plays && let Some(held) = self.play_or_hold(held) {
                    self.held.push(held);
                }
            }
        }
    }

    /// Plays a sound of this machine's own as soon as the clock allows.
    pub(super) fn hold_own(&mut self, id: SoundId, start: Start) {
        let held = self.play_or_hold(Held { id, start, since: self.now.host, ending: None });
        self.held.extend(held);
    }

    fn skip(&mut self, id: SoundId, why: Skipped) {
        let counts = &mut self.journal.counts;
        match why {
            Skipped::UnknownEvent => counts.unknown_events += 1,
            Skipped::TooOld => counts.posts_too_old += 1,
            Skipped::Full | Skipped::NoPosition => counts.posts_dropped += 1,
            Skipped::NotInScene => {}
        }
        self.journal.trace(Trace::Skipped(id, why));
    }

    /// Enters a sound in the table. Gives its handle, and whether it has yet to be played.
    fn admit(&mut self, start: &Start) -> Result<(Handle, bool), Skipped> {
        let (post, id) = (&start.post, self.local(start.post.id));
        let event = self.bank.events.get(post.event).ok_or(Skipped::UnknownEvent)?;
        self.scenes.open_since(post.scene).ok_or(Skipped::NotInScene)?;
        let passing = !start.lasting && !start.moment.scheduled && event.net.resume_seconds == 0.0;
        if passing
            && self.now.session.seconds_since(post.time) > self.habits.max_post_age + self.now.playout_delay
        {
            return Err(Skipped::TooOld);
        }
        if self.sounds.is_full() || self.held.len() >= MAX_HELD {
            return Err(Skipped::Full);
        }
        let same = |sound: &&mut Sound| {
            sound.event == post.event && (id.poster == ME || sound.lasting || sound.posted == post.time)
        };
        if let Some(sound) = self.sounds.get_mut(id).filter(same) {
            let known = (sound.handle, !std::mem::replace(&mut sound.playing, true));
            self.hand_over(id, start.owner);
            self.note_start(id, start.moment);
            return Ok(known);
        }
        let mut sound = Sound {
            handle: self.sounds.mint(),
            event: post.event,
            posted: post.time,
            emitter: post.entity.map(EmitterId::entity),
            scene: post.scene,
            owner: start.owner,
            lasting: start.lasting,
            playing: true,
            posted_here: false,
        };
        // An inert engine has no frames to age its keys by.
        let now = if self.now.frame == Frame::NEVER {
            Frame(self.rate.frames(self.now.session.seconds()))
        } else {
            self.now.frame
        };
        let twin = post.key.and_then(|key| self.exchange.keys().claim(post.event, key, sound.handle, now));
        let mut plays = true;
        if let Some(handle) = twin {
            // The play goes on as it is, under the identity that the server knows.
            let earlier = self.sounds.id_of(handle).and_then(|earlier| self.forget(earlier));
            plays = earlier.is_some_and(|earlier| !earlier.playing);
            (sound.handle, sound.posted_here) = (handle, handle.0 & Handle::REMOTE == 0);
            sound.emitter = earlier.map_or(sound.emitter, |earlier| earlier.emitter);
            self.held
                .iter_mut()
                .filter(|held| held.start.post.key == post.key && held.start.post.event == post.event)
                .for_each(|held| held.id = id);
            self.command(Command::SetOwner(handle, start.owner.as_owner()));
        }
        self.sounds.insert(id, sound);
        Ok((sound.handle, plays))
    }

    pub(super) fn play_held(&mut self) {
        let held = std::mem::take(&mut self.held);
        self.held = held.into_iter().filter_map(|held| self.play_or_hold(held)).collect();
    }

    /// Gives the sound back if it must wait.
    fn play_or_hold(&mut self, held: Held) -> Option<Held> {
        let bank = self.bank.clone();
        let (start, sound) = (&held.start, *self.sounds.get(held.id)?);
        let event = bank.events.get(start.post.event)?;
        let wait = start.moment.time.seconds_since(self.heard_now());
        let in_phase = start.lasting && event.net.sync != Sync::Free;
        let needs_clock =
            !self.now.in_time && (in_phase || start.moment.scheduled && (wait > 0.0 || !start.lasting));
        if needs_clock || start.cause == Cause::Snapshot && self.scenes.is_snapshot_arriving() {
            return Some(held);
        }
        if event.spatial.is_some()
            && !sound.posted_here
            && start.post.entity.is_some_and(|entity| !self.is_placed(entity))
        {
            let due = start.moment.scheduled && start.cause == Cause::Posted && wait < 0.05;
            let patient = self.now.host.seconds_since(held.since) < HOLD && !due;
            match start.post.position {
                Some(_) if event.net.plays_before_entity => {}
                _ if patient => return Some(held),
                Some(_) => {}
                None if start.lasting => return Some(held),
                None => {
                    self.skip(start.post.id, Skipped::NoPosition);
                    return None;
                }
            }
        }
        if let Some((entity, position)) = start.post.entity.zip(start.post.position) {
            self.place_if_lost(entity, position);
        }
        if let Some(entity) = start.post.entity.filter(|_| !sound.posted_here) {
            self.note_mention(entity);
        }
        self.play(start, &sound, event);
        if let Some((fade, moment)) = held.ending {
            self.take_stop(held.id, fade, moment);
        }
        None
    }

    fn play(&mut self, start: &Start, sound: &Sound, event: &Event) {
        let (wire, session_seed) = (&start.post, self.welcome.map_or(0, |welcome| welcome.seed));
        let (when, late, elapsed) = self.entrance(start, sound, event);
        let mut post = Post {
            picks: wire.picks.clone(),
            emitter: wire
                .entity
                .map(EmitterId::entity)
                .or(sound.emitter.filter(|emitter| emitter.network_id().is_none())),
            position: wire.position,
            volume: wire.volume,
            pitch: wire.pitch,
            parameters: wire.parameters.clone(),
            switches: wire.switches.clone(),
            age: self.rate.frames(wire.age_micros as f64 / 1e6 + elapsed),
            late,
            origin: match start.cause {
                Cause::Posted if sound.posted_here => Origin::Local,
                Cause::Posted => Origin::Network,
                Cause::Snapshot | Cause::Approached => Origin::Snapshot,
            },
            owner: sound.owner.as_owner(),
            ..Post::new(sound.handle, wire.event, wire.shared_seed(session_seed))
        };
        post.switches.retain(|switch| sound.posted_here || switch.0 != Id::PERSPECTIVE);
        if event.net.independent != wire.flips_variation {
            post.seed = fold_seed(self.own_seed, sound.handle.0);
            post.picks.clear();
            self.chooser.choose(&self.bank, &mut post);
        }
        self.commands.push(Timed { when, command: Command::Post(post) });
    }

    /// When a sound starts, what it does if that has passed, and how many seconds old it is by then.
    fn entrance(&self, start: &Start, sound: &Sound, event: &Event) -> (When, Late, f64) {
        let (Moment { time, scheduled }, posted) = (start.moment, start.cause == Cause::Posted);
        let since = |time| self.heard_now().seconds_since(time).max(0.0);
        let pending = scheduled && since(time) == 0.0;
        let resumes = start.lasting || event.net.late_starts_elapsed || event.net.resume_seconds > 0.0;
        if self.now.in_time
            && (start.lasting && event.net.sync != Sync::Free
                || scheduled && (posted || pending || !start.lasting))
        {
            (When::Session(time), if resumes { Late::Elapsed } else { Late::Skip }, 0.0)
        } else if scheduled && posted && !resumes && since(time) > 0.05 {
            // With no clock to go by, the audio thread is still the one to say that it was late.
            (When::Frame(Frame(0)), Late::Skip, 0.0)
        } else if start.lasting && start.cause == Cause::Approached {
            // It is where it would be had it never been culled.
            (When::Now, Late::FromStart, since(time.max(self.scenes.open_since(sound.scene).unwrap_or(time))))
        } else if start.lasting && !posted {
            (When::Now, Late::FromStart, 0.0)
        } else if !posted
            || resumes && (scheduled || !start.lasting && since(time) > self.habits.max_post_age)
        {
            (When::Now, Late::FromStart, if resumes { since(time) } else { 0.0 })
        } else {
            (
                if sound.posted_here || scheduled { When::Now } else { self.played_out(start.post.time) },
                Late::FromStart,
                0.0,
            )
        }
    }

    pub(super) fn take_stop(&mut self, id: SoundId, fade: f32, moment: Moment) {
        let Some(sound) = self.sounds.get_mut(id) else { return };
        let handle = sound.handle;
        let stop = Command::Stop { plays: Plays::Handle(handle), fade };
        if moment.scheduled {
            // It stays in the table, in case it is withdrawn or stopped before then.
            if std::mem::take(&mut sound.lasting) {
                self.sounds.let_pass(id, handle);
            }
            self.drop_own(id);
            match self.held.iter_mut().find(|held| held.id == id) {
                Some(held) => held.ending = Some((fade, moment)),
                None => self.command_at(moment, stop),
            }
        } else {
            if sound.posted_here {
                self.command(stop)
            } else {
                self.command_at(moment, stop)
            }
            self.held.retain(|held| held.id != id);
            self.forget(id);
        }
    }

    /// Silences a sound here. One that this machine posted and owns is remembered, and may come back.
    pub(super) fn withdraw(&mut self, id: SoundId) {
        let Some(sound) = self.sounds.get_mut(id) else { return };
        let (handle, lasting) = (sound.handle, sound.lasting);
        sound.playing = false;
        self.held.retain(|held| held.id != id);
        self.command(Command::Cancel(handle, Reason::Stopped));
        if id.poster != ME || lasting && !self.loops.contains_key(&id.number) {
            self.exchange.keys().forget(handle);
            self.forget(id);
        }
    }

    pub(super) fn take_adjustment(&mut self, id: SoundId, adjustment: Adjustment) {
        let is_local = adjustment.subject().1 == Id::PERSPECTIVE;
        let Some(handle) = self.sounds.get(id).filter(|_| !is_local).map(|sound| sound.handle) else {
            return;
        };
        self.remember_adjustment(id, adjustment);
        let scope = Scope::Play(handle);
        self.command(match adjustment {
            Adjustment::Volume(volume, fade) => Command::SetVolume { handle, volume, fade },
            Adjustment::Pitch(pitch) => Command::SetPitch(handle, pitch),
            Adjustment::Position(position) => Command::SetPosition(handle, position),
            Adjustment::Parameter(parameter, value) => {
                Command::SetParameter { scope, parameter, value, glide: None }
            }
            Adjustment::Switch(group, value) => Command::SetSwitch { scope, group, value, at_once: false },
            Adjustment::Unset(id) => Command::Unset(scope, id),
        });
    }

    pub(super) fn remember_adjustment(&mut self, id: SoundId, adjustment: Adjustment) {
        self.held
            .iter_mut()
            .filter(|held| held.id == id)
            .for_each(|held| adjustment.apply_to(&mut held.start.post));
        if let Some(own) = self.loops.get_mut(&id.number).filter(|_| id.poster == ME) {
            adjustment.apply_to(&mut own.ask.post);
        }
    }

    pub(super) fn hand_over(&mut self, id: SoundId, owner: PeerId) {
        // Until the server has answered a loop that was announced again, it may yet give it back.
        let undecided = id.poster == ME && self.unanswered.contains_key(&id.number);
        let (me, Some(sound)) = (self.me(), self.sounds.get_mut(id).filter(|_| !undecided)) else { return };
        let (handle, playing) = (sound.handle, sound.playing);
        if std::mem::replace(&mut sound.owner, owner) != owner {
            self.command(Command::SetOwner(handle, owner.as_owner()));
        }
        if owner != me {
            self.drop_own(id);
            if !playing {
                self.forget(id);
            }
        }
    }

    /// Fades every loop but those that this machine will announce again.
    pub(super) fn fade_others(&mut self) {
        let me = self.me();
        let goes_on = |id: SoundId| {
            id.poster == ME && self.loops.get(&id.number).is_some_and(|own| own.stopping.is_none())
        };
        let mut others = self.sounds.matching(|id, sound| {
            sound.lasting && !goes_on(id) && !(me == PeerId::SERVER && sound.owner == me)
        });
        others.extend(self.held.extract_if(.., |held| held.id.poster != ME).map(|held| held.id));
        for id in others {
            if let Some(sound) = self.forget(id) {
                self.exchange.keys().forget(sound.handle);
                self.command(Command::Stop { plays: Plays::Handle(sound.handle), fade: PARTING_FADE });
            }
        }
    }

    /// Plays this machine's own sounds that wait for a clock which will now never come.
    pub(super) fn release_own_waiting(&mut self) {
        let bank = self.bank.clone();
        for held in std::mem::take(&mut self.held) {
            if let Some((&sound, event)) =
                self.sounds.get(held.id).zip(bank.events.get(held.start.post.event))
            {
                self.play(&held.start, &sound, event);
            }
        }
        self.commands.extend(self.early.drain(..).map(|(_, command)| Timed { when: When::Now, command }));
    }

    /// The loops that this machine owns or is sent.
    pub fn loops(&self) -> Vec<LoopRecord> {
        let loops = self.sounds.iter().filter(|(_, sound)| sound.lasting).map(|(_, sound)| LoopRecord {
            handle: sound.handle,
            event: sound.event,
            owner: sound.owner,
            entity: sound.emitter.and_then(EmitterId::network_id),
        });
        let mut loops: Vec<_> = loops.collect();
        loops.sort_unstable_by_key(|record| record.handle);
        loops
    }

    pub fn handle_of(&self, id: SoundId) -> Option<Handle> {
        self.sounds.get(self.local(id)).map(|sound| sound.handle)
    }
}
