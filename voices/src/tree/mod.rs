//! A play as a tree of *parts*, one for each container and clip that is running.
//!
//! Parts know by arithmetic when they next have something to do, so a steady play costs nothing, with or without a
//! voice. The same steps that move a play through the present take it, with no sound, from its post and its history
//! to any age.

mod clip;
mod containers;
mod gains;
mod handover;
mod pace;
mod part;
mod reloading;
mod replay;
mod scatter;
mod script;
mod steps;
mod stopping;
mod tuning;
mod voices;

use containers::Role;
pub use containers::music::{MusicReading, MusicState, SpanReading};
pub use containers::switch::{SwitchRequest, follow_switch};
use cuewire_dsp::mix::Shape;
use cuewire_dsp::{CELL, Frame};
use cuewire_model::bank::{Bank, Event, NodeIndex, NodeKind, Settings};
use cuewire_model::notice::{Happened, Notice};
use handover::drop_former_voices;
pub use handover::hand_over;
pub use part::Parts;
pub use replay::{recall, retrace};
pub use steps::{RunOutcome, StepBudget};
pub use stopping::Stop;

use crate::play::{Environment, Outlets, Play, PlayheadReading, Queues};
use crate::store::{PartIndex, PlayIndex};
use crate::time::playhead::{NEVER, fine, round_up};

/// One play, with all that it reads and drives. It touches no other play.
pub struct Tree<'a, 'o> {
    index: PlayIndex,
    play: &'a mut Play,
    parts: &'a mut Parts,
    queues: &'a mut Queues,
    env: &'a Environment,
    out: &'a mut Outlets<'o>,
}

impl<'a, 'o> Tree<'a, 'o> {
    #[inline(always)]
    pub fn new(
        (index, play): (PlayIndex, &'a mut Play),
        parts: &'a mut Parts,
        queues: &'a mut Queues,
        env: &'a Environment,
        out: &'a mut Outlets<'o>,
    ) -> Self {
        Self { index, play, parts, queues, env, out }
    }

    #[inline]
    fn bank(&self) -> &'o Bank {
        self.out.bank(self.play.source.bank)
    }

    #[inline]
    fn event(&self) -> &'o Event {
        self.out.event(self.play)
    }

    fn kind(&self, part: PartIndex) -> Option<&'o NodeKind> {
        Some(&self.bank().node(self.parts[part].branch.node?).kind)
    }

    /// A sound's settings; with none, the event's.
    fn settings(&self, node: Option<NodeIndex>) -> &'o Settings {
        node.map_or(&self.event().settings, |node| &self.bank().node(node).settings)
    }

    /// The present on the play's clock.
    #[inline]
    fn now(&self) -> i64 {
        self.play.clock.time(self.env.timing.now())
    }

    /// Has its voices decided before time moves on.
    #[inline]
    pub fn unsettle(&mut self) {
        self.queues.unsettled.insert(self.index);
    }

    /// Has its settings worked out again at every grid point up to the first from `until` on.
    pub fn stir(&mut self, until: Frame) {
        let refresh = &mut self.play.refresh;
        (refresh.out_of_tune, refresh.until) = (true, refresh.until.max(until));
        if !self.play.parts.is_empty() {
            self.queues.restless.insert(self.index);
        }
    }

    pub fn tell(&mut self, what: Happened) {
        self.out.tell(self.play, self.env.timing.now(), what);
    }

    /// Tells the game, once, that it has begun.
    pub fn tell_started(&mut self) {
        if !std::mem::replace(&mut self.play.progress.started, true) && !self.play.progress.replaces {
            self.tell(Happened::Started);
        }
    }

    /// Gives the game its subtitle, once.
    pub fn tell_subtitle(&mut self) {
        if !std::mem::replace(&mut self.play.progress.subtitled, true) {
            let (timing, post) = (&self.env.timing, &self.play.post);
            let (frame, time) = (timing.now(), timing.session_now());
            (self.out.notices)(Notice::Subtitle { frame, time, handle: post.handle, event: post.event });
        }
    }

    /// Tells the game what a clip passes, unless the play is paused.
    fn report(&mut self, what: Happened) {
        if !self.play.clock.is_paused() {
            self.tell_started();
            self.tell(what);
        }
    }

    fn first_due(&self) -> Option<(i64, PartIndex)> {
        self.parts.of(self.play.parts).map(|part| (self.parts[part].due, part)).min_by_key(|due| due.0)
    }

    pub fn book_next_step(&mut self) {
        let timing = &self.env.timing;
        let wait = self.first_due().map_or(0, |(due, _)| due.saturating_sub(self.now()));
        let frame = if self.play.progress.behind {
            timing.cell() + CELL as u64
        } else if wait > NEVER / 2 || (wait > 0 && self.play.clock.stands_still()) {
            Frame::NEVER
        } else {
            timing.now() + wait.max(0) as u64
        };
        self.queues.wake(self.index, frame, self.play.sequence);
    }

    /// Calls `each` for every part, parents first.
    #[inline(always)]
    fn for_parts(&mut self, mut each: impl FnMut(&mut Self, PartIndex)) {
        let mut next = self.play.parts.first();
        while let Some(index) = next {
            each(self, index);
            next = self.parts.after(index);
        }
    }

    /// Calls `each` for a part's present children, from the last. It may remove the one that it is given.
    fn for_children(&mut self, parent: PartIndex, mut each: impl FnMut(&mut Self, PartIndex)) {
        let mut next = self.play.parts.last();
        while let Some(index) = next.filter(|&index| index != parent) {
            next = self.parts.before(index);
            if self.parts[index].branch.parent == Some(parent) {
                each(self, index);
            }
        }
    }

    /// Removes a part that has no children.
    fn remove(&mut self, index: PartIndex, time: i64) {
        if let Role::Clip(_) = self.parts[index].role {
            self.unsettle();
        }
        self.parts.remove(&mut self.play.parts, index, time);
    }

    /// Removes a part with all under it. Their voices fade out on their own.
    fn cut(&mut self, top: PartIndex, time: i64) {
        // Children come after their parents, so from the back each is gone before its parent.
        let mut next = self.play.parts.last();
        while let Some(index) = next {
            next = self.parts.before(index).filter(|_| index != top);
            if self.parts.is_under(index, top) {
                // A step that was made early has a voice, but nothing to fade out.
                let has_begun = round_up(self.parts[index].start) < self.now();
                let frames = if has_begun { self.env.timing.ramp() } else { 0 };
                self.parts[index].release_voice(&self.env.timing, frames, self.out);
                self.remove(index, time);
            }
        }
    }

    /// Frees all that it holds among the parts.
    pub fn clear(&mut self) {
        if let Some(root) = self.play.parts.first() {
            self.cut(root, self.now());
        }
        drop_former_voices(self);
        self.play.replay.take().into_iter().for_each(|replay| self.parts.remove_replay(replay));
    }

    /// Fades a part out and then removes it. It runs on meanwhile, but its parent no longer waits for it.
    fn fade_out(&mut self, index: PartIndex, time: i64, fade: (u32, Shape)) {
        if self.parts[index].start >= fine(time) {
            self.cut(index, time)
        } else {
            self.fade_out_since(index, time, time, fade)
        }
    }

    /// The same for a fade that may have begun before `time`.
    fn fade_out_since(&mut self, index: PartIndex, since: i64, time: i64, (frames, shape): (u32, Shape)) {
        let (part, deadline) = (&mut self.parts[index], since + i64::from(frames));
        if deadline < part.deadline {
            part.fade = part.fade.towards(0.0, since, frames, shape);
            (part.deadline, part.due) = (deadline, part.due.min(deadline));
            self.parts.announce_end(index, fine(time), time);
            self.send_fades();
        }
    }

    /// Counts its clips and finds the loudest.
    fn tally(&mut self) {
        let now = fine(self.now());
        let (mut begun, mut any, mut loudest) = (0, 0, [0.0_f32; 2]);
        for part in self.parts.of(self.play.parts).map(|part| &self.parts[part]) {
            if let Role::Clip(_) = part.role {
                // A sequence's next clip is made early, and takes over the last one's voice.
                begun += u32::from(part.start <= now);
                any = 1;
                let loudest = &mut loudest[usize::from(part.tuning.flat)];
                *loudest = loudest.max(part.tuning.gain);
            }
        }
        self.play.voicing.clips = begun.max(any);
        self.play.importance.set_loudest(loudest);
    }

    /// Whether it has found no clip, and will find none unless a switch changes.
    pub fn is_waiting_in_vain(&self) -> bool {
        !self.play.progress.found_clip && self.first_due().is_some_and(|(due, _)| due == NEVER)
    }

    /// Publishes the position of its leading clip.
    pub fn publish(&mut self) {
        let time = self.now();
        let mut reading = PlayheadReading {
            handle: self.play.post.handle,
            emitter: self.play.post.emitter,
            frame: self.env.timing.now(),
            paused: self.play.clock.is_paused(),
            position: 0.0,
            speed: 0.0,
            loop_start: 0.0,
            end: 0.0,
        };
        let clips =
            self.parts.of(self.play.parts).map(|part| &self.parts[part]).filter_map(|part| {
                match &part.role {
                    Role::Clip(clip) if part.start <= fine(time) => Some((part, clip)),
                    _ => None,
                }
            });
        // The first of those that started last.
        if let Some((part, clip)) = clips.min_by_key(|(part, _)| -part.start) {
            let per_frame = 1.0 / (clip.natural_speed * self.env.timing.rate().hz());
            let per_unit = per_frame / fine(1) as f64;
            let (start, end) =
                clip.looping.map_or((clip.frames, clip.frames), |region| (region.start, region.end));
            reading.position = (part.playhead.entry_at(time) >> 16) as i64 as f64 * per_unit * 65_536.0;
            reading.speed = part.playhead.step() as f64 * per_unit;
            (reading.loop_start, reading.end) = (start as f64 * per_frame, end as f64 * per_frame);
        }
        self.out.publish(self.index, Some(&reading));
    }
}
