//! Working through a history: each change reaches the play at the age at which it happened.

use cuewire_dsp::SessionTime;
use cuewire_dsp::mix::Shape;
use cuewire_model::Id;
use cuewire_model::bank::{self, NodeKind, OnChange};
use cuewire_model::history::{Change, Changed, Control, History};
use cuewire_model::music::Score;
use cuewire_model::notice::Reason;
use serde::{Deserialize, Serialize};

use super::containers::Role;
use super::containers::switch::{self, SwitchRequest};
use super::{Stop, Tree};
use crate::play::Level;
use crate::store::{List, PartIndex};
use crate::time::fade::Fade;
use crate::time::playhead::{FixedPoint, fine_frames, nearest_whole, round_up};

/// A glide is followed in this many steps, each at its middle value.
const PIECES: f64 = 32.0;
/// But in none of fewer seconds than this.
const SHORTEST_PIECE: f64 = 0.004;

/// A place in a play's history.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Replay {
    history: History,
    /// The time of age 0 on the play's clock.
    origin: FixedPoint,
    /// How many changes have reached the play.
    applied: usize,
    /// The age at which glides are read.
    reading_at: f64,
    /// The age at which they are next read, while one is under way.
    next_piece: Option<f64>,
}

impl Replay {
    pub fn value(&self, control: Control) -> Option<f32> {
        self.history.value_at(control, self.reading_at)
    }

    fn past(&self) -> &[Change] {
        &self.history.changes()[..self.applied]
    }

    /// The next change, or with none the next piece of a glide, and its age.
    fn next(&self) -> Option<(f64, Option<Changed>)> {
        let change = self.history.changes().get(self.applied).map(|change| (change.age, Some(change.what)));
        self.next_piece
            .filter(|&piece| change.is_none_or(|(age, _)| piece < age))
            .map(|piece| (piece, None))
            .or(change)
    }

    fn time_of(&self, age: f64, hz: f64) -> i64 {
        round_up(nearest_whole(self.origin + fine_frames(age * hz)))
    }

    /// Reads the glides from `age` on. Where the pieces fall depends on the history alone, so all machines agree.
    fn begin_piece(&mut self, age: f64) {
        let end_of_piece = |change: &Change| {
            let Changed::Glide { seconds, .. } = change.what else { return None };
            let (seconds, end) = (f64::from(seconds), change.age + f64::from(seconds));
            (end > age).then(|| end.min(age + (seconds / PIECES).max(SHORTEST_PIECE)))
        };
        self.next_piece =
            self.past().iter().filter_map(end_of_piece).reduce(f64::min).filter(|&end| end > age);
        self.reading_at = self.next_piece.and(self.next()).map_or(age, |(end, _)| age.midpoint(end));
    }
}

/// Gives a play that has not been planted a history to work through.
pub fn recall(tree: &mut Tree<'_, '_>, history: &History) {
    if !history.changes().is_empty() {
        let reading_at = f64::MIN;
        let replay = Replay { history: history.clone(), origin: 0, applied: 0, reading_at, next_piece: None };
        tree.play.replay = tree.parts.add_replay(replay);
    }
}

/// Starts a running play again from its post, at an age, with this history and score. Its voices play on meanwhile.
/// `zero` is the session time of its age 0.
pub fn retrace(tree: &mut Tree<'_, '_>, (history, score): (&History, Score), age: u64, zero: SessionTime) {
    let is_stop = |change: &Change| matches!(change.what, Changed::Stop { .. });
    let progress = tree.play.progress;
    let stops_alone = progress.stopping.is_some() && !history.changes().iter().any(is_stop);
    if progress.has_own_past
        || stops_alone
        || tree.parts.room() < 2 * tree.parts.of(tree.play.parts).count() + 2
    {
        return;
    }
    let former = std::mem::replace(&mut tree.play.former, List::EMPTY);
    let former =
        if former.is_empty() { std::mem::replace(&mut tree.play.parts, List::EMPTY) } else { former };
    tree.clear();
    (tree.play.former, tree.play.visits, tree.play.progress.stopping) = (former, Default::default(), None);
    recall(tree, history);
    tree.retrace_music(score, zero);
    tree.plant(age);
    tree.send_level();
}

/// Ties the history to the time at which its play starts, and takes the volume from it.
pub(super) fn begin(tree: &mut Tree<'_, '_>, origin: FixedPoint) {
    let Some(index) = tree.play.replay else { return };
    tree.parts.replay_mut(index).origin = origin;
    let (replay, timing, now) = (tree.parts.replay(index), &tree.env.timing, tree.now());
    for change in replay.history.changes() {
        let Changed::Volume { from, to, seconds } = change.what else { continue };
        let (since, frames) =
            (replay.time_of(change.age, timing.rate().hz()), timing.fade_frames(seconds.into()));
        let (fade, level) =
            (Fade::steady(from).towards(to, since, frames, Shape::Linear), &mut tree.play.level);
        if since <= now && !tree.play.progress.started {
            *level = Level::along(fade);
        } else if since <= now {
            level.realign(fade, now, timing.ramp());
        }
    }
}

/// The time of the next change, if that comes before a step at `time`. A stop alone comes after the steps of
/// its frame, so that a sound which ends there plays no release.
#[inline]
pub(super) fn change_before(tree: &Tree<'_, '_>, time: i64) -> Option<i64> {
    let replay = tree.parts.replay(tree.play.replay?);
    let (age, change) = replay.next()?;
    let due = replay.time_of(age, tree.env.timing.rate().hz()).max(round_up(replay.origin));
    (due + i64::from(matches!(change, Some(Changed::Stop { .. }))) <= time).then_some(due)
}

/// Makes the change that [`change_before`] has put at `time`.
pub(super) fn apply_next(tree: &mut Tree<'_, '_>, time: i64) {
    let Some(replay) = tree.play.replay.map(|index| tree.parts.replay_mut(index)) else { return };
    let Some((age, change)) = replay.next() else { return };
    let hz = tree.env.timing.rate().hz();
    let since = replay.time_of(age, hz);
    replay.applied += usize::from(change.is_some());
    if matches!(change, None | Some(Changed::Glide { .. })) {
        replay.begin_piece(age);
    }
    tree.parts.update(tree.play.parts, |part| {
        if let Role::Chain(chain) = &mut part.role {
            chain.forget_measure();
        }
    });
    match change {
        None | Some(Changed::Glide { .. }) => {
            tree.retune();
            tree.set_speeds(time, false);
        }
        Some(Changed::Switch { group, forgotten, place, .. }) => {
            let line = |line| Some(libm::round(place?.seconds_to_line(line) * hz).clamp(0.0, 1e15) as i64);
            switch::wake(
                tree,
                SwitchRequest { group, at_once: false, late: 0, line: &line },
                forgotten,
                time,
            );
        }
        Some(Changed::Stop { fade, equal_power }) => {
            tree.stop_since(
                Stop { fade, equal_power, ..Stop::plain(Reason::Stopped) },
                since.min(time),
                time,
            );
        }
        Some(Changed::Volume { .. }) => {}
    }
}

/// Hands a play that has caught up over to the present values.
pub(super) fn end(tree: &mut Tree<'_, '_>) {
    if let Some(index) = tree.play.replay.take() {
        tree.parts.remove_replay(index);
        tree.stir(tree.env.timing.now());
        switch::wake_all(tree);
    }
}

/// What a container reads, while its play works through a history in which that switch changes.
pub(super) fn switch_value(tree: &Tree<'_, '_>, index: PartIndex, switch: &bank::Switch) -> Option<Id> {
    let replay = tree.parts.replay(tree.play.replay?);
    let reached = replay.past().last().map_or(f64::MIN, |change| change.age);
    if switch.on_change != OnChange::NextPost || reached >= 0.0 {
        return replay.history.switch_at(switch.group, reached);
    }
    // A loop that a joiner starts from its top keeps the child that it chose when it was last entered.
    let entered = |part| match tree.kind(part) {
        Some(kind) if kind.takes_steps() => reached,
        Some(NodeKind::Switch(above)) if above.on_change != OnChange::NextPost => {
            let is_its = |change: &&Change| matches!(change.what, Changed::Switch { group, .. } if group == above.group);
            replay.past().iter().rfind(is_its).map_or(f64::MIN, |change| change.age)
        }
        _ => f64::MIN,
    };
    replay.history.switch_at(switch.group, tree.parts.lineage(index).map(entered).fold(f64::MIN, f64::max))
}
