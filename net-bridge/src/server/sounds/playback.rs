//! One kept sound's clock and history, as the server records them for everyone.

use std::sync::Arc;

use cuewire_dsp::{Cents, SessionTime};
use cuewire_model::Id;
use cuewire_model::bank::{Choice, Line, Sync};
use cuewire_model::history::{Changed, Control};

use super::conductor::Conductor;
use crate::catalog::Traits;
use crate::server::context::Context;
use crate::wire::{Adjustment, Glide, Moment, Past, WirePost};

/// Peers are sent the history again this many seconds after its last change, and at the latest after the second.
const SETTLING: (f64, f64) = (0.25, 5.0);
/// A change that overtakes a sound's first frame still came after its post, by this many seconds.
const JUST_AFTER: f64 = 1e-3;
/// Seconds within which two calls may reach an audio thread together.
const ONE_BUFFER: f64 = 0.02;

#[derive(Clone, Debug)]
pub(super) struct Playback {
    traits: Arc<Traits>,
    past: Past,
    /// Its first frame, put off by as long as it has been paused.
    start: Moment,
    /// Its age then.
    first_age: f64,
    /// What it reads, as the history has it.
    choices: Vec<Id>,
    conductor: Option<Box<Conductor>>,
    speeds: Vec<(Control, Glide)>,
    /// The first and the last change that peers have seen only as it came.
    unsettled: Option<(SessionTime, SessionTime)>,
}

impl Playback {
    pub fn new(cx: &Context, post: &WirePost, start: Moment) -> Self {
        let (traits, past) = (cx.bank.traits(post.event), Past::new(start.time, post.age()));
        let mut new = Self {
            traits: traits.clone(),
            past,
            start,
            first_age: post.age(),
            choices: traits.inputs().choices.iter().map(|(_, by)| choice(cx, post, by)).collect(),
            conductor: Conductor::new(cx, post, |by| choice(cx, post, by)).map(Box::new),
            speeds: Vec::new(),
            unsettled: None,
        };
        let parameters =
            traits.inputs().speeds.iter().flat_map(|&id| [Control::Parameter(id), Control::Offset(id)]);
        let controls = parameters.chain((traits.sync() != Sync::Locked).then_some(Control::Pitch));
        new.speeds = controls.map(|it| (it, Glide::steady(new.glide(cx, post, it).at(start.time)))).collect();
        new.follow(cx, post, start.time);
        // Its poster may have begun it before it heard of a change.
        let unheard_since = start.time.min(cx.now).plus_seconds(-cx.peers.lead());
        if !start.scheduled && cx.values.has_changed(post.entity, |id| traits.reads(id), unheard_since) {
            new.unsettle(cx.now);
        }
        new
    }

    /// As an earlier host had it.
    pub fn restored(cx: &Context, post: &WirePost, start: Moment, past: Past) -> Self {
        let mut restored = Self::new(cx, post, start);
        if let Some((conductor, score)) = restored.conductor.as_mut().zip(past.score.as_deref()) {
            conductor.adopt(score);
        }
        (restored.past, restored.unsettled) = (past, None);
        for index in 0..restored.speeds.len() {
            restored.speeds[index].1 = restored.glide(cx, post, restored.speeds[index].0);
        }
        // Its record may be older than that of the value which its music follows.
        restored.follow(cx, post, cx.now);
        restored
    }

    pub fn traits(&self) -> &Traits {
        &self.traits
    }

    pub fn past(&self) -> &Past {
        &self.past
    }

    pub fn start(&self) -> Moment {
        self.start
    }

    pub fn has_begun(&self, time: SessionTime) -> bool {
        !self.start.scheduled || self.start.time <= time
    }

    /// Whether a stop at this time may reach an audio thread before the sound has begun there.
    pub fn may_be_unheard(&self, time: SessionTime) -> bool {
        time < self.start.time.plus_seconds(if self.start.scheduled { 0.0 } else { ONE_BUFFER })
    }

    /// A parameter or the pitch, as the sound reads it.
    fn glide(&self, cx: &Context, post: &WirePost, control: Control) -> Glide {
        match control {
            Control::Pitch => Glide::steady(post.pitch.0),
            Control::Offset(id) => cx.values.offset(id),
            Control::Parameter(id) => {
                let gliding = self.past.glides.iter().find(|own| own.0 == id).map(|own| own.1);
                let own = || post.parameters.iter().find(|own| own.0 == id).map(|own| Glide::steady(own.1));
                gliding.or_else(own).unwrap_or_else(|| cx.values.glide(post.entity, id))
            }
        }
    }

    /// The time at which a change counts, and whether it came before the sound began.
    fn reached_at(&self, time: SessionTime) -> (SessionTime, bool) {
        match self.has_begun(time) && !(self.start.scheduled && time == self.start.time) {
            true if self.start.scheduled => (time, false),
            true => (time.max(self.start.time.plus_seconds(JUST_AFTER)), false),
            false => (self.start.time, true),
        }
    }

    /// Records whatever has changed among the things that set its clips and its speed.
    pub fn follow(&mut self, cx: &Context, post: &WirePost, time: SessionTime) {
        let (at, is_early) = self.reached_at(time);
        let mut changes = Vec::new();
        for (known, (group, by)) in self.choices.iter_mut().zip(&self.traits.inputs().choices) {
            let (group, to) = (*group, choice(cx, post, by));
            let from = std::mem::replace(known, to);
            let place = cx.tempo.map(|tempo| tempo.grid_place(at));
            changes.extend((from != to && !is_early).then_some(Changed::Switch {
                group,
                from,
                to,
                forgotten: 0,
                place,
            }));
        }
        for index in 0..self.speeds.len() {
            let (control, known) = self.speeds[index];
            let new = self.glide(cx, post, control);
            self.speeds[index].1 = new;
            let (had, has, left) = (known.at(at), new.at(at), new.left(at));
            if (had, known.to, known.left(at)) == (has, new.to, left) {
                continue;
            }
            let is_tracked = self.past.history.value_at(control, 0.0).is_some();
            let glides = left > 0.0 && has != new.to;
            // A glide that takes over from another needs no step, and a sound that has yet to begin has no past.
            if (had != has || !glides && known.left(at) > 0.0) && (!is_early || is_tracked) {
                changes.push(Changed::Glide { control, from: had, to: has, seconds: 0.0 });
            }
            changes.extend(glides.then_some(Changed::Glide {
                control,
                from: has,
                to: new.to,
                seconds: left,
            }));
        }
        self.conduct(cx, post, at, is_early);
        if !changes.is_empty() {
            changes.into_iter().for_each(|what| self.past.record(at, what));
            self.unsettle(at);
        }
    }

    /// Plans its music's way to the value that it reads.
    fn conduct(&mut self, cx: &Context, post: &WirePost, at: SessionTime, is_early: bool) {
        let Some(conductor) = self.conductor.as_mut().filter(|_| !self.past.is_stopped()) else { return };
        let age = if is_early { 0.0 } else { self.past.age_at(at).max(0.0) };
        if let Some(score) = conductor.follow(cx, |by| choice(cx, post, by), age) {
            self.past.score = Some(Box::new(score.clone()));
            self.unsettle(at);
        }
    }

    pub fn is_music(&self) -> bool {
        self.conductor.is_some()
    }

    /// The first such point of its music from a time on, if that is running then.
    pub fn line_from(&self, cx: &Context, time: SessionTime, line: Line) -> Option<SessionTime> {
        let conductor =
            self.conductor.as_ref().filter(|_| self.has_begun(time) && self.past.halted_at.is_none())?;
        Some(self.past.zero.plus_seconds(conductor.line_from(cx, self.past.age_at(time).max(0.0), line)?))
    }

    /// Changes the post, and records what comes of that.
    pub fn adjust(&mut self, cx: &Context, post: &mut WirePost, adjustment: Adjustment, time: SessionTime) {
        let (at, is_early) = self.reached_at(time);
        match adjustment {
            Adjustment::Volume(volume, fade) if fade > 0.0 || self.past.history.volume_at(0.0).is_some() => {
                self.past.fade(at, post.volume, volume, fade);
                if fade > 0.0 {
                    self.unsettle(at);
                }
            }
            Adjustment::Parameter(id, to) if post.parameters.contains(&(id, to)) => return,
            Adjustment::Parameter(id, to) | Adjustment::Glide(id, to, _) => {
                let from = self.glide(cx, post, Control::Parameter(id)).at(time);
                let seconds = match adjustment {
                    Adjustment::Glide(.., seconds) => seconds,
                    _ => cx
                        .bank
                        .parameters
                        .get(id)
                        .filter(|_| !is_early)
                        .map_or(0.0, |it| it.smoothing(from, to)),
                };
                self.past.glides.retain(|own| own.0 != id);
                self.past
                    .glides
                    .extend((seconds > 0.0).then_some((id, Glide { from, to, since: time, seconds })));
            }
            _ => {}
        }
        adjustment.apply_to(post);
        let is_own = |id: Id| post.parameters.iter().any(|own| own.0 == id);
        self.past.glides.retain(|(id, glide)| is_own(*id) && glide.left(time) > 0.0);
        self.follow(cx, post, time);
        adjustment.value().into_iter().for_each(|id| self.note_setting(id, time));
    }

    /// A peer passes over a history that is older than a switch that it has set, even to the same value.
    pub fn note_setting(&mut self, id: Id, time: SessionTime) {
        if self.traits.inputs().switches.contains(&id) {
            self.unsettle(time);
        }
    }

    /// Takes over a glide from an entity that has ended, with the parameter that it leads to.
    pub fn inherit(&mut self, parameter: Id, glide: Glide) {
        self.past.glides.push((parameter, glide));
    }

    pub fn stop(&mut self, time: SessionTime, fade: f32, equal_power: bool) {
        let (at, _) = self.reached_at(time);
        self.past.record(at, Changed::Stop { fade, equal_power });
        self.unsettle(at);
    }

    /// Sets its own pause, if that is given, and stops or restarts its clock. A locked sound's runs on.
    pub fn pause(&mut self, own: Option<bool>, by_bus: bool, time: SessionTime) {
        self.past.paused = own.unwrap_or(self.past.paused);
        let halts = (self.past.paused || by_bus) && self.traits.sync() != Sync::Locked;
        match (self.past.halted_at, halts) {
            (None, true) => self.past.halted_at = Some(self.past.age_at(time).max(self.first_age)),
            (Some(age), false) => {
                (self.past.halted_at, self.past.zero) = (None, self.past.zero.max(time.plus_seconds(-age)));
                self.start.time = self.past.zero.plus_seconds(self.first_age);
            }
            _ => return,
        }
        self.unsettle(time);
    }

    /// Notes that peers may differ. Those of a free sound are meant to.
    pub fn unsettle(&mut self, time: SessionTime) {
        if self.traits.sync() != Sync::Free {
            let (first, last) = self.unsettled.unwrap_or((time, time));
            self.unsettled = Some((first, last.max(time)));
        }
    }

    /// When peers are next to be sent its history.
    pub fn retrace_due(&self) -> Option<SessionTime> {
        let (first, last) = self.unsettled?;
        Some(last.plus_seconds(SETTLING.0).min(first.plus_seconds(SETTLING.1)))
    }

    pub fn settle(&mut self) {
        self.unsettled = None;
    }

    /// The age at which a sound that had always had its newest pitch would be as far on, if its pitch has changed.
    pub fn age_at_newest_pitch(&self, time: SessionTime) -> Option<f64> {
        let (mut covered, mut since, mut speed) = (0.0, 0.0, None);
        for change in self.past.history.changes() {
            if let Changed::Glide { control: Control::Pitch, from, to, .. } = change.what {
                covered += (change.age - since) * speed.unwrap_or(Cents(from).ratio());
                (since, speed) = (change.age, Some(Cents(to).ratio()));
            }
        }
        Some(covered / speed? + self.past.age_at(time) - since)
    }
}

/// What a container follows, as everyone's play reads it. A perspective and a room are each machine's own.
fn choice(cx: &Context, post: &WirePost, by: &Choice) -> Id {
    match *by {
        Choice::Switch(Id::PERSPECTIVE) | Choice::Room => Id::default(),
        Choice::Switch(group) => {
            let own = post.switches.iter().find(|own| own.0 == group);
            own.map_or_else(|| cx.values.switch(post.entity, group), |own| own.1)
        }
        Choice::State(group) => cx.values.state_in(group).unwrap_or_default(),
        Choice::Ranges(id, ref ranges) => {
            let own = post.parameters.iter().find(|own| own.0 == id);
            ranges.at(own.map_or_else(|| cx.values.glide(post.entity, id).to, |own| own.1))
        }
    }
}
