//! A continuous sequence: every child in turn, with a gap, a crossfade or neither.
//!
//! Its arithmetic is in readings of its timer, which in a locked play follows session time.

use cuewire_dsp::CELL;
use cuewire_dsp::mix::Shape;
use cuewire_model::bank::{self, Order};
use cuewire_model::variation::{Draw, Period, turn_among};
use serde::{Deserialize, Serialize};

use super::{PRE_RING, Role};
use crate::store::PartIndex;
use crate::time::fade::Fade;
use crate::time::playhead::{FixedPoint, NEVER, fine, fine_frames, round_up};
use crate::tree::Tree;
use crate::tree::steps::ChildStart;

/// A looping sequence takes at least this many frames a round, even if all its steps are empty.
const SHORTEST_ROUND: i64 = 32;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::tree) struct Chain {
    steps: u64,
    /// The start of the last step, or of the next once `overlap` is known.
    step_start: FixedPoint,
    round_start: FixedPoint,
    /// The frames by which the next step overlaps the last.
    overlap: Option<u32>,
    /// The step and the start from which a period is being measured, in a past in which nothing has changed since.
    measured_from: Option<(u64, FixedPoint)>,
}

impl Chain {
    pub fn enter(tree: &mut Tree<'_, '_>, index: PartIndex) {
        let part = &mut tree.parts[index];
        (part.role, part.goes_on) = (Role::Chain(Self { overlap: Some(0), ..Self::default() }), true);
    }

    /// Steps take another time from here on.
    pub fn forget_measure(&mut self) {
        self.measured_from = None;
    }

    pub fn step(mut self, tree: &mut Tree<'_, '_>, index: PartIndex, chain: &bank::Chain, time: i64) -> i64 {
        if !tree.parts[index].goes_on || tree.parts[index].open > 0 {
            return NEVER;
        }
        let span = |seconds: f64| tree.on_a_frame(fine_frames(seconds * tree.env.timing.rate().hz()));
        let (delay, crossfade) = (span(chain.delay), span(chain.crossfade));
        let period = Period::of(&chain.order, chain.children.len());
        if self.overlap.is_none() {
            self.plan_next(tree, index, chain, (delay, crossfade), time);
            self.skip_periods(tree, index, period, crossfade, time);
        }
        let part = &mut tree.parts[index];
        let start = part.playhead.moment_of(self.step_start).unwrap_or(part.start);
        let is_gapless = (delay, crossfade) == (0, 0);
        let due = round_up(start) - i64::from(if self.steps == 0 || is_gapless { PRE_RING } else { 0 });
        if time < due {
            part.role = Role::Chain(self);
            return due;
        }
        part.goes_on = part.tuning.looping || self.steps + 1 < chain.steps_per_round();
        part.role = Role::Chain(Self { steps: self.steps + 1, overlap: None, ..self });
        let (goes_on, own_lead) = (part.goes_on, part.lead);
        let lead = match tree.paced(round_up(crossfade) as u32) {
            _ if !goes_on => own_lead,
            _ if is_gapless => PRE_RING,
            // A trim can make a crossfade take more frames.
            frames if frames > 0 && tree.play.clock.is_locked() => frames.saturating_add(frames / 1024 + 2),
            frames => frames,
        };
        let mut fade = Fade::FULL;
        if let Some(overlap @ 1..) = self.overlap.map(|frames| tree.paced(frames)) {
            fade = Fade::rising(time, overlap, Shape::EqualPower);
            tree.for_children(index, |tree, old| tree.fade_out(old, time, (overlap, Shape::EqualPower)));
        }
        tree.enter(ChildStart { start, lead, fade, ..self.next_entrance(tree, index, chain, period, time) });
        // A step that found no room is passed over.
        if tree.parts[index].open == 0 { time + 1 } else { NEVER }
    }

    /// Places the next step, now that the end of the last is known.
    fn plan_next(
        &mut self,
        tree: &Tree<'_, '_>,
        index: PartIndex,
        chain: &bank::Chain,
        (delay, crossfade): (FixedPoint, FixedPoint),
        time: i64,
    ) {
        let part = &tree.parts[index];
        let end = part.playhead.at_fine(part.end);
        let (length, left) = ((end - self.step_start).max(0), (end - part.playhead.at(time - 1)).max(0));
        // No step is faded for more than half of its length.
        let overlap = crossfade.min(tree.on_a_frame(length / 2)).min(left);
        self.step_start += length + delay - overlap;
        if self.steps.is_multiple_of(chain.children.len() as u64) {
            self.step_start = self.step_start.max(self.round_start + fine(SHORTEST_ROUND));
            self.round_start = self.step_start;
        }
        self.overlap = Some(round_up(overlap) as u32);
    }

    /// In the past, measures one period by running it, and leaves out as many as fit before anything changes.
    fn skip_periods(
        &mut self,
        tree: &Tree<'_, '_>,
        index: PartIndex,
        period: Period,
        crossfade: FixedPoint,
        time: i64,
    ) {
        // The first draws of the second period depend on the last of the first.
        let recurs = self.steps >= period.turns() + period.turns() / 2;
        let Some(horizon) = tree.horizon(time).filter(|_| recurs) else { return self.forget_measure() };
        let (first, start) = *self.measured_from.get_or_insert((self.steps, self.step_start));
        if self.steps - first == period.turns() {
            let (length, until) = ((self.step_start - start).max(1), tree.parts[index].playhead.at(horizon));
            let periods = ((until - crossfade - fine(CELL as i64) - self.step_start) / length).max(0);
            self.steps += periods as u64 * period.turns();
            self.step_start += periods * length;
            self.round_start += periods * length;
            self.forget_measure();
        }
    }

    fn next_entrance(
        &self,
        tree: &Tree<'_, '_>,
        index: PartIndex,
        chain: &bank::Chain,
        period: Period,
        time: i64,
    ) -> ChildStart {
        let (branch, count, step) = (tree.parts[index].branch, chain.children.len(), period.wrap(self.steps));
        let place = period.nth(&chain.order, count, Draw::Order.key(branch.key), self.steps);
        let mut child_start = tree.child_start(index, chain.children[place], step, time);
        let turn = branch.turn.or((self.steps >= period.turns()).then_some(0));
        child_start.branch.turn = turn.map(|turn| match chain.order {
            Order::Random { .. } | Order::PingPong => {
                turn.wrapping_mul(chain.steps_per_round()).wrapping_add(step)
            }
            _ => turn_among(chain.children.iter().copied(), place, turn.wrapping_add(step / count as u64)),
        });
        child_start
    }
}
