//! Moving a play on in time: sounds start, and each part does what is due, in order.

use cuewire_dsp::CELL;
use cuewire_dsp::playhead::ONE;
use cuewire_model::bank::NodeIndex;
use cuewire_model::variation::mix_key;

use super::containers::{self, Delay, Role};
use super::part::{Branch, Part};
use super::script::Script;
use super::{Tree, handover, replay};
use crate::store::PartIndex;
use crate::time::fade::Fade;
use crate::time::playhead::{FixedPoint, NEVER, Playhead, fine, fine_frames, nearest_whole, round_up};

/// About a year at 48 kHz. A greater age is taken as this one.
const OLDEST: f64 = (1_u64 << 40) as f64;

/// Bounds the steps of one cell.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepBudget {
    shared: u32,
    taken: u32,
}

impl StepBudget {
    /// Any play may take this many steps at a time.
    const OWN: u32 = 24;
    /// No play takes more of the shared steps at a time, so a long past holds up no other.
    const MOST: u32 = 2048;

    /// That of a new cell.
    pub const FULL: Self = Self { shared: 8192, taken: 0 };

    /// Starts a play's turn.
    pub fn next_play(&mut self) {
        self.taken = 0;
    }

    fn take(&mut self) -> bool {
        if self.taken >= Self::OWN {
            if self.shared == 0 || self.taken >= Self::MOST {
                return false;
            }
            self.shared -= 1;
        }
        self.taken += 1;
        true
    }
}

/// How far [`Tree::run`] got.
pub enum RunOutcome {
    /// The present, or as near as the budget allows.
    Rest,
    /// An action that reaches beyond the play, by its place among the event's. Carry it out and run on.
    Action { place: usize, frames_ago: i64 },
    /// The play has nothing left.
    End { frames_ago: i64 },
}

/// What a parent decides about a child.
#[derive(Clone, Copy)]
pub(super) struct ChildStart {
    pub branch: Branch,
    /// Before `time` for a child that joins at an age, after it for one that is made early.
    pub start: FixedPoint,
    /// The time of the step that makes it.
    pub time: i64,
    pub lead: u32,
    pub fade: Fade,
    /// It does not take `loop` from its parent.
    pub once: bool,
}

impl Tree<'_, '_> {
    /// Makes the part that runs the event's actions, as if the play were `age` frames old; a locked one is as old
    /// as session time says. Says whether there was room.
    pub fn plant(&mut self, age: u64) -> bool {
        let age = self.session_age().unwrap_or(fine(age.min(OLDEST as u64) as i64));
        let start = fine(self.now()) - age;
        replay::begin(self, start);
        let branch = Branch { parent: None, node: None, layer: 0, key: self.play.post.seed, turn: None };
        let Some(root) = self.add(branch, start, NEVER) else { return false };
        (self.parts[root].role, self.parts[root].goes_on) = (Role::Script(Script::default()), true);
        true
    }

    /// The age of a locked play.
    fn session_age(&self) -> Option<FixedPoint> {
        let timing = &self.env.timing;
        let frames = timing.session_now().seconds_since(self.play.clock.anchor()?) * timing.rate().hz();
        // Times are whole nanoseconds, so what is this near a frame is on it.
        let (whole, frames) = (libm::round(frames), frames.clamp(-OLDEST, OLDEST));
        Some(if (frames - whole).abs() < 1e-3 { fine(whole as i64) } else { fine_frames(frames) })
    }

    /// Crossfades a locked play to where session time says that it is.
    pub fn relock(&mut self) {
        let Some((root, age)) = self.play.parts.first().zip(self.session_age()) else { return };
        let behind_by = age - self.parts[root].playhead.at(self.now());
        self.silence();
        // What is skipped runs with no trim, as any past does.
        self.play.clock.set_drift(1.0);
        self.set_speeds(self.now(), false);
        // No step can be undone, so far back there is nothing for it but to start again.
        if behind_by < -fine(self.env.timing.rate().frames(1.0) as i64)
            && self.play.progress.stopping.is_none()
        {
            self.clear();
            self.play.visits = Default::default();
            self.plant(0);
        } else {
            let whole = nearest_whole(behind_by);
            self.play.clock.skip((whole >> 32) as i64);
            self.parts.update(self.play.parts, |part| {
                part.playhead.nudge(behind_by - whole);
                part.due = if part.due == NEVER { NEVER } else { part.due - 1 };
            });
        }
        self.unsettle();
        self.book_next_step();
    }

    /// The usual start for a child: with its parent, and keyed by its place.
    pub(super) fn child_start(
        &self,
        parent: PartIndex,
        node: NodeIndex,
        place: u64,
        time: i64,
    ) -> ChildStart {
        let Part { branch: Branch { key, turn, .. }, start, lead, .. } = self.parts[parent];
        let branch = Branch {
            parent: Some(parent),
            node: Some(node),
            layer: place as u8,
            key: mix_key(key, place),
            turn,
        };
        ChildStart { branch, start, time, lead, fade: Fade::FULL, once: false }
    }

    pub(super) fn add(&mut self, branch: Branch, start: FixedPoint, time: i64) -> Option<PartIndex> {
        let part = Part {
            role: Role::Group,
            playhead: Playhead::starting(start, 0, self.timer_step(start, 1.0)),
            tuning: self.tune(branch),
            due: time.min(round_up(start)),
            branch,
            start,
            end: start,
            fade: Fade::FULL,
            deadline: NEVER,
            lead: 0,
            children: 0,
            open: 0,
            goes_on: false,
            announced: false,
            rings_out: false,
        };
        self.parts.add(&mut self.play.parts, part)
    }

    /// Starts a sound, and whatever it starts at once.
    pub(super) fn enter(&mut self, ChildStart { branch, start, time, lead, fade, once }: ChildStart) {
        let Some((index, node)) = self.add(branch, start, time).zip(branch.node) else { return };
        let (sound, part) = (self.bank().node(node), &mut self.parts[index]);
        (part.lead, part.fade) = (lead, fade);
        if once {
            part.tuning.looping = sound.settings.looping;
        }
        if !sound.settings.comes_up(branch.key) {
            self.play.progress.left_out = true;
        } else if sound.settings.start_delay + sound.settings.vary_start_delay > 0.0 {
            Delay::enter(self, index, &sound.settings);
        } else {
            containers::enter(self, index, node, &sound.kind);
        }
    }

    /// Does all that is due by now, or as much as the budget allows. On one frame, what the history holds comes
    /// before the steps.
    pub fn run(&mut self, budget: &mut StepBudget) -> RunOutcome {
        let (now, mut behind, mut reached) = (self.now(), false, i64::MIN);
        while let Some((time, part)) = self.first_due() {
            let change = replay::change_before(self, time.min(now + 1)).filter(|&change| change <= now);
            if change.is_none() && time > now {
                break;
            }
            if !budget.take() {
                behind = true;
                break;
            }
            reached = reached.max(change.unwrap_or(time));
            match change {
                Some(time) => replay::apply_next(self, time),
                None => {
                    if let Some(place) = self.step(part, time) {
                        return RunOutcome::Action { place, frames_ago: now - time };
                    }
                }
            }
        }
        if self.play.parts.is_empty() {
            return RunOutcome::End { frames_ago: now.saturating_sub(reached) };
        }
        if std::mem::replace(&mut self.play.progress.behind, behind) != behind {
            self.stir(self.env.timing.now());
            self.unsettle();
        }
        if !behind {
            replay::end(self);
            handover::take_former_voices(self);
        }
        self.book_next_step();
        RunOutcome::Rest
    }

    /// Returns the place of an action that is the player's to carry out.
    fn step(&mut self, index: PartIndex, time: i64) -> Option<usize> {
        let part = &mut self.parts[index];
        if time >= part.deadline {
            self.cut(index, time);
            return None;
        }
        part.due = part.deadline;
        let mut action = None;
        let next = containers::step(self, index, time, &mut action);
        let part = &mut self.parts[index];
        part.due = part.due.min(next.max(time));
        let (end, children) = (part.end, part.children);
        if !part.goes_on && part.open == 0 {
            self.parts.announce_end(index, end, time);
            if children == 0 {
                self.remove(index, time);
            }
        }
        action
    }

    /// How far a part at `time` in the past may skip, since nothing changes until then. None near the present.
    pub(super) fn horizon(&self, time: i64) -> Option<i64> {
        let now = self.now();
        (time < now - CELL as i64).then(|| replay::change_before(self, now).unwrap_or(now))
    }

    /// Doppler and trim are known for the present only, so the past runs without them.
    #[inline]
    pub(super) fn drift_since(&self, start: FixedPoint) -> f64 {
        if start >= fine(self.now() - 1) { self.play.clock.drift() } else { 1.0 }
    }

    /// The step of a timer that has run since `start`, at `speed` times real time.
    pub(super) fn timer_step(&self, start: FixedPoint, speed: f64) -> u64 {
        let trim = if self.play.clock.is_locked() { self.drift_since(start) } else { self.pace_since(start) };
        (speed * trim * ONE as f64 + 0.5) as u64
    }

    /// Whole frames, so that clips stay bit-exact, unless peers at other rates must agree.
    pub(super) fn on_a_frame(&self, frames: FixedPoint) -> FixedPoint {
        if self.play.clock.is_locked() { frames } else { nearest_whole(frames) }
    }
}
