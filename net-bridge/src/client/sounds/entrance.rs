//! From a sound that the server sends to commands for the audio thread.

use cuewire_dsp::{Frame, HostTime, SessionTime};
use cuewire_model::bank::{Event, Sync};
use cuewire_model::command::{Admission, Command, Late, Plays, Post, Scope, Timed, When};
use cuewire_model::history::{Changed, Control};
use cuewire_model::notice::{Origin, Reason};
use cuewire_model::session::fold_seed;
use cuewire_model::variation::Chooser;
use cuewire_model::{Handle, Id};

use super::table::Sound;
use crate::client::context::Context;
use crate::client::entities::Entities;
use crate::wire::{Adjustment, Capabilities, Cause, Moment, Past, SoundId, Start, WirePost};

/// Seconds for which a post waits for its entity to appear.
const HOLD: f64 = 0.5;
/// A server that schedules more changes for a held sound is not followed.
const MAX_SCHEDULED: usize = 1024;

/// How the server ends a sound.
#[derive(Clone, Copy, Debug)]
pub(in crate::client) enum End {
    /// With this fade.
    Stop(f32),
    Cancel(Reason),
}

impl End {
    pub(super) fn command(self, handle: Handle) -> Command {
        match self {
            Self::Stop(fade) => Command::Stop { plays: Plays::Handle(handle), fade },
            Self::Cancel(reason) => Command::Cancel(handle, reason),
        }
    }
}

pub(super) enum Readiness {
    Ready,
    Waits,
    /// Its entity never appeared.
    Nowhere,
}

/// This machine's own draws, for events whose variation is independent.
pub(super) struct Variation {
    chooser: Chooser,
    seed: u64,
}

impl Variation {
    pub fn new(seed: u64) -> Self {
        Self { chooser: Chooser::new(seed), seed }
    }
}

/// A sound that has yet to be played. It may wait for its entity, the clock, or the rest of its snapshot, and
/// meanwhile keeps up with what happens to it.
#[derive(Debug)]
pub(super) struct Entrance {
    id: SoundId,
    start: Start,
    since: HostTime,
    /// In order of time. A fade may be cut short by a later end.
    endings: Vec<(End, Moment)>,
    scheduled: Vec<(SessionTime, Adjustment)>,
}

impl Entrance {
    pub fn new(id: SoundId, start: Start, since: HostTime) -> Self {
        Self { id, start, since, endings: Vec::new(), scheduled: Vec::new() }
    }

    pub fn id(&self) -> SoundId {
        self.id
    }

    pub fn post(&self) -> &WirePost {
        &self.start.post
    }

    /// Goes by the identity of a post with its key.
    pub fn merge_with(&mut self, id: SoundId, post: &WirePost) {
        if (self.start.post.key, self.start.post.event) == (post.key, post.event) {
            self.id = id;
        }
    }

    pub fn detach(&mut self, entity: u32) {
        self.start.post.entity.take_if(|own| *own == entity);
    }

    fn past(&mut self) -> &mut Past {
        let Start { past, moment, post, .. } = &mut self.start;
        past.get_or_insert_with(|| Box::new(Past::new(moment.time, post.age())))
    }

    pub fn retrace(&mut self, past: Box<Past>) {
        self.start.moment.time = past.zero.plus_seconds(self.start.post.age());
        self.start.past = Some(past);
    }

    pub fn pause(&mut self, paused: bool) {
        self.past().paused = paused;
    }

    pub fn adjust(&mut self, adjustment: Adjustment, time: SessionTime) {
        if let Adjustment::Volume(volume, fade) = adjustment {
            let earlier = self.start.post.volume;
            self.past().fade(time, earlier, volume, fade);
        } else if let Adjustment::Pitch(pitch) = adjustment {
            let from = self.start.post.pitch.0;
            self.past()
                .record(time, Changed::Glide { control: Control::Pitch, from, to: pitch.0, seconds: 0.0 });
        }
        self.start
            .past
            .iter_mut()
            .for_each(|past| past.glides.retain(|own| Some(own.0) != adjustment.value()));
        adjustment.apply_to(&mut self.start.post);
    }

    pub fn adjust_at(&mut self, adjustment: Adjustment, time: SessionTime) {
        self.scheduled.extend((self.scheduled.len() < MAX_SCHEDULED).then_some((time, adjustment)));
    }

    pub fn end(&mut self, end: End, moment: Moment) {
        if self.endings.len() < MAX_SCHEDULED {
            self.endings.insert(self.endings.partition_point(|it| it.1.time <= moment.time), (end, moment));
        }
    }

    pub fn readiness(&self, cx: &Context, entities: &Entities, sound: &Sound, event: &Event) -> Readiness {
        let start = &self.start;
        let wait = start.moment.time.seconds_since(cx.now.heard());
        let in_phase = start.lasting && event.net.sync != Sync::Free;
        let needs_clock =
            !cx.now.in_time && (in_phase || start.moment.scheduled && (wait > 0.0 || !start.lasting));
        if needs_clock || start.cause == Cause::Snapshot && cx.scenes.is_snapshot_arriving() {
            return Readiness::Waits;
        }
        if event.spatial.is_none()
            || sound.posted_here
            || start.post.entity.is_none_or(|id| entities.is_placed(id))
        {
            return Readiness::Ready;
        }
        let due = start.moment.scheduled && start.cause == Cause::Posted && wait < 0.05;
        match start.post.position {
            Some(_) if event.net.plays_before_entity => Readiness::Ready,
            _ if cx.now.host.seconds_since(self.since) < HOLD && !due => Readiness::Waits,
            Some(_) => Readiness::Ready,
            None if start.lasting && self.endings.iter().all(|ending| ending.1.scheduled) => Readiness::Waits,
            None => Readiness::Nowhere,
        }
    }

    /// See [`Sound::begun`].
    pub fn begun(&self, cx: &Context) -> Option<SessionTime> {
        let is_known = self.start.lasting && cx.now.in_time;
        is_known.then(|| self.start.moment.time.max(cx.now.heard()).plus_seconds(cx.now.period + 0.005))
    }

    /// Gives the audio thread its history, its post, and all that is under way.
    pub fn play(mut self, cx: &mut Context, variation: &mut Variation, sound: &Sound, event: &Event) {
        let (handle, now) = (sound.handle, cx.now.heard());
        let (later, over): (Vec<_>, Vec<_>) =
            self.endings.drain(..).partition(|ending| ending.1.scheduled && ending.1.time > now);
        for (end, moment) in over {
            let End::Stop(fade) = end else { return };
            if fade == 0.0 && self.past().is_stopped() {
                continue;
            }
            if now.seconds_since(moment.time) >= cx.bank.traits(event.id).seconds_after_stop(fade) {
                return;
            }
            self.past().record(moment.time, Changed::Stop { fade, equal_power: false });
        }
        let (when, late, elapsed) = self.timing(cx, sound, event);
        let (mut post, age) = (self.post_for(cx, variation, sound, event), self.start.post.age() + elapsed);
        (post.late, post.age) = (late, cx.rate.frames(age));
        let mut after = Vec::new();
        if let Some(past) = &self.start.past {
            // One that starts younger than it is has been through the same before that.
            let skipped = if matches!(when, When::Session(_)) && late != Late::FromStart {
                0.0
            } else {
                past.age_at(now) - age
            };
            cx.recall(handle, past.history.before_top(skipped.max(0.0)).changes(), past.score.as_deref());
            for &(parameter, glide) in past.glides.iter().filter(|own| own.1.left(now) > 0.0) {
                post.parameters
                    .iter_mut()
                    .filter(|own| own.0 == parameter)
                    .for_each(|own| own.1 = glide.at(now));
                let (scope, value) = (Scope::Play(handle), glide.to);
                after.push(Command::SetParameter { scope, parameter, value, glide: Some(glide.left(now)) });
            }
            after.extend(past.paused.then_some(Command::Pause(Plays::Handle(handle))));
        }
        cx.commands.push(Timed { when, command: Command::Post(post) });
        after.into_iter().for_each(|command| cx.command(command));
        for (time, adjustment) in self.scheduled {
            cx.command_at(Moment { time, scheduled: true }, adjustment.command(handle));
        }
        later.into_iter().for_each(|(end, moment)| cx.command_at(moment, end.command(handle)));
    }

    fn post_for(&self, cx: &Context, variation: &mut Variation, sound: &Sound, event: &Event) -> Post {
        let start = &self.start;
        let mut post =
            start.post.to_post(sound.handle, cx.welcome.map_or(0, |welcome| welcome.seed), cx.rate);
        post.emitter = post.emitter.or(sound.emitter.filter(|emitter| emitter.network_id().is_none()));
        post.owner = sound.owner.as_owner();
        post.origin = match start.cause {
            Cause::Posted if sound.posted_here => Origin::Local,
            Cause::Posted => Origin::Network,
            Cause::Snapshot | Cause::Approached => Origin::Snapshot,
        };
        if start.lasting && (cx.has(Capabilities::HISTORY) || event.net.sync == Sync::Locked) {
            post.admission = Admission::Session;
        }
        post.switches.retain(|switch| sound.posted_here || switch.0 != Id::PERSPECTIVE);
        if event.net.independent != start.post.flips_variation {
            post.seed = fold_seed(variation.seed, sound.handle.0);
            post.picks.clear();
            variation.chooser.choose(&cx.bank, &mut post);
        }
        post
    }

    /// When it starts, what it does if that has passed, and how many seconds older than its post it is by then.
    fn timing(&self, cx: &Context, sound: &Sound, event: &Event) -> (When, Late, f64) {
        let start = &self.start;
        let (Moment { time, scheduled }, posted) = (start.moment, start.cause == Cause::Posted);
        let halted =
            start.past.as_ref().and_then(|past| past.halted_at).map(|age| (age - start.post.age()).max(0.0));
        let since = |time| cx.now.heard().seconds_since(time).max(0.0);
        let pending = scheduled && since(time) == 0.0;
        let in_phase = start.lasting && event.net.sync != Sync::Free;
        let resumes = start.lasting || event.net.late_starts_elapsed || event.net.resume_seconds > 0.0;
        let at_once =
            |elapsed: f64| (When::Now, Late::FromStart, halted.map_or(elapsed, |halted| halted.min(elapsed)));
        if let Some(elapsed) = halted.filter(|_| !pending && (in_phase || !start.lasting)) {
            at_once(elapsed)
        } else if cx.now.in_time && (in_phase || scheduled && (posted || pending || !start.lasting)) {
            (When::Session(time), if resumes { Late::Elapsed } else { Late::Skip }, 0.0)
        } else if scheduled && posted && !resumes && since(time) > 0.05 {
            // With no clock to go by, the audio thread is still the one to say that it was late.
            (When::Frame(Frame(0)), Late::Skip, 0.0)
        } else if start.lasting && start.cause == Cause::Approached {
            // It is where it would be had it never been culled.
            at_once(since(time.max(cx.scenes.open_since(sound.scene).unwrap_or(time))))
        } else if start.lasting && !posted {
            at_once(0.0)
        } else if !posted
            || resumes && (scheduled || !start.lasting && since(time) > cx.settings.max_post_age)
        {
            at_once(if resumes { since(time) } else { 0.0 })
        } else {
            (
                if sound.posted_here || scheduled { When::Now } else { cx.played_out(start.post.time) },
                Late::FromStart,
                0.0,
            )
        }
    }
}
