//! One child again and again.

use cuewire_model::bank;
use cuewire_model::variation::{Draw, mix_key};
use serde::{Deserialize, Serialize};

use super::Role;
use crate::store::PartIndex;
use crate::time::playhead::{FixedPoint, NEVER, Playhead, fine_frames, round_up};
use crate::tree::Tree;
use crate::tree::steps::ChildStart;
use crate::tree::tuning::Tuning;

/// The fastest repeat.
const MAX_RATE_HZ: f64 = 1000.0;
/// A repeat that starts slower than this measures its timer against 1 Hz.
const MIN_NOMINAL_HZ: f64 = 0.01;
/// From this shot on, shuffles and sequences go by the shot's number, so that no later shot depends on an earlier.
const COUNTED_SHOTS: u64 = 840;
/// Of the shots in its past, a play starts only this many of the newest.
const NEWEST_SHOTS: u64 = 256;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::tree) struct Repeat {
    shots: u64,
    /// The bank's rate, which a curve may replace.
    plain_hz: f64,
    /// The rate at which the timer runs in real time.
    nominal_hz: f64,
    period: FixedPoint,
}

fn rate_hz(tuning: &Tuning, plain_hz: f64) -> f64 {
    tuning.rate_hz.map_or(plain_hz, f64::from).clamp(0.0, MAX_RATE_HZ)
}

/// The sum of the draws, each from −1 to 1, that vary the intervals before a shot. The second half of each block
/// takes back the first half's in another order, so any shot is placed without those before its block.
fn wander(key: u64, shots: u64) -> f64 {
    const HALF: u64 = 32;
    let block = mix_key(Draw::Interval.key(key), shots / (2 * HALF));
    let draw = |place: u64| f64::from(Draw::Interval.within(mix_key(block, place), 1.0));
    let drawn = |place| if place < HALF { draw(place) } else { -draw((13 * place + block % HALF) % HALF) };
    (0..shots % (2 * HALF)).map(drawn).sum()
}

impl Repeat {
    /// Takes the rate of another version of its sound.
    pub fn move_to(&mut self, repeat: &bank::Repeat) {
        self.plain_hz = repeat.rate_hz;
    }

    pub fn enter(tree: &mut Tree<'_, '_>, index: PartIndex, repeat: &bank::Repeat) {
        let (start, rate_hz) = (tree.parts[index].start, rate_hz(&tree.parts[index].tuning, repeat.rate_hz));
        let nominal_hz = if rate_hz < MIN_NOMINAL_HZ { 1.0 } else { rate_hz };
        let period = fine_frames(tree.env.timing.rate().hz() / nominal_hz);
        let timer = Playhead::starting(start, 0, tree.timer_step(start, rate_hz / nominal_hz));
        let part = &mut tree.parts[index];
        part.role = Role::Repeat(Self { shots: 0, plain_hz: repeat.rate_hz, nominal_hz, period });
        (part.playhead, part.goes_on) = (timer, true);
    }

    /// How many times real time its timer is to run at.
    pub fn speed(&self, tuning: &Tuning) -> f64 {
        rate_hz(tuning, self.plain_hz) / self.nominal_hz
    }

    pub fn step(
        mut self,
        tree: &mut Tree<'_, '_>,
        index: PartIndex,
        repeat: &bank::Repeat,
        time: i64,
    ) -> i64 {
        if !tree.parts[index].goes_on {
            return NEVER;
        }
        self.skip_old_shots(tree, index, repeat, time);
        let part = &tree.parts[index];
        let start = match self.shots {
            0 => Some(part.start),
            shots => {
                let spread = repeat.vary_interval * repeat.rate_hz;
                let drift = if spread > 0.0 { spread * wander(part.branch.key, shots) } else { 0.0 };
                let reading =
                    FixedPoint::from(shots) * self.period + (drift * self.period as f64) as FixedPoint;
                part.playhead.moment_of(reading).map(|at| tree.on_a_frame(at))
            }
        };
        let part = &mut tree.parts[index];
        part.role = Role::Repeat(self);
        let Some(start) = start else { return NEVER };
        if self.shots > 0 && time < round_up(start) {
            return round_up(start);
        }
        part.role = Role::Repeat(Self { shots: self.shots + 1, ..self });
        part.goes_on = repeat.count.is_none_or(|count| self.shots + 1 < count.into());
        let mut child_start = ChildStart { start, ..tree.child_start(index, repeat.child, self.shots, time) };
        let turn = child_start.branch.turn.or((self.shots >= COUNTED_SHOTS).then_some(0));
        let shots_per_turn = repeat.count.map_or(1 << 20, u64::from);
        child_start.branch.turn = turn.map(|turn| turn.wrapping_mul(shots_per_turn).wrapping_add(self.shots));
        tree.enter(child_start);
        time
    }

    fn skip_old_shots(&mut self, tree: &Tree<'_, '_>, index: PartIndex, repeat: &bank::Repeat, time: i64) {
        let part = &tree.parts[index];
        let counts_visits =
            self.shots < COUNTED_SHOTS && part.branch.turn.is_none() && !tree.event().choosers.is_empty();
        if let Some(horizon) = tree.horizon(time).filter(|_| !counts_visits) {
            let reached = (part.playhead.at(horizon).max(0) / self.period.max(1)) as u64;
            let last = repeat.count.map_or(reached, |count| reached.min(count.into()));
            self.shots = self.shots.max(last.saturating_sub(NEWEST_SHOTS));
        }
    }
}
