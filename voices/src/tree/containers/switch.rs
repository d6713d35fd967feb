//! One child by a switch's value.

use cuewire_dsp::mix::Shape;
use cuewire_model::Id;
use cuewire_model::bank::{self, Choice, NodeIndex, NodeKind, OnChange};
use cuewire_model::tempo::Quantize;
use cuewire_model::variation::mix_key;
use serde::{Deserialize, Serialize};

use super::Role;
use crate::store::PartIndex;
use crate::time::fade::Fade;
use crate::time::playhead::{FixedPoint, NEVER, fine, round_up};
use crate::tree::reloading::in_its_place;
use crate::tree::steps::ChildStart;
use crate::tree::{Tree, replay};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::tree) struct Switch {
    child: Option<NodeIndex>,
    /// The changes of child so far, and those of them that started one from its top.
    changes: u64,
    restarts: u64,
    /// The timer's reading at the moment of the change that has been asked for.
    pending: Option<FixedPoint>,
    /// That change takes no fade and waits for no line.
    at_once: bool,
    /// Changes before it were forgotten, so `child` says nothing of what it leaves.
    follows_gap: bool,
}

/// How a change of a switch reaches a play.
#[derive(Clone, Copy)]
pub struct SwitchRequest<'a> {
    pub group: Id,
    pub at_once: bool,
    /// Frames since its moment.
    pub late: i64,
    /// Frames until the first line from its moment on, if there is a tempo.
    pub line: &'a dyn Fn(Quantize) -> Option<i64>,
}

/// Tells the containers that read a group of a change in the present. Says whether there is one.
pub fn follow_switch(tree: &mut Tree<'_, '_>, asked: SwitchRequest<'_>) -> bool {
    // What has not been heard yet has no beat to keep to.
    let asked = if tree.play.progress.started { asked } else { SwitchRequest { line: &|_| None, ..asked } };
    // One that is behind looks at every switch when it has caught up.
    let woken = tree.play.replay.is_none() && wake(tree, asked, 0, tree.now());
    if woken {
        tree.book_next_step();
    }
    woken
}

/// Has the containers that read a group compare its value at `time`. Says whether there is one.
pub(in crate::tree) fn wake(
    tree: &mut Tree<'_, '_>,
    asked: SwitchRequest<'_>,
    forgotten: u32,
    time: i64,
) -> bool {
    let mut woken = false;
    tree.for_parts(|tree, index| {
        let Some(NodeKind::Switch(switch)) = tree.kind(index) else { return };
        let part = &mut tree.parts[index];
        let Role::Switch(state) = &mut part.role else { return };
        if switch.group == asked.group || switch.by.reads() == Some(asked.group) {
            let wait = switch.quantize.and_then(asked.line).unwrap_or(-asked.late);
            state.pending.get_or_insert(part.playhead.at(time + wait));
            state.changes += u64::from(forgotten);
            state.restarts += u64::from(forgotten);
            state.follows_gap |= forgotten > 0;
            (state.at_once, part.due, woken) = (asked.at_once, part.due.min(time), true);
        }
    });
    woken
}

/// Tells the containers that follow its room, if that has changed.
#[cold]
pub(in crate::tree) fn follow_room(tree: &mut Tree<'_, '_>) {
    let is_stale = |index| match (tree.parts[index].role, tree.kind(index)) {
        (Role::Switch(state), Some(NodeKind::Switch(switch))) if follows_room(switch) => {
            state.pending.is_none() && state.child != wanted(tree, index, switch)
        }
        _ => false,
    };
    if tree.parts.of(tree.play.parts).any(is_stale) {
        let timing = tree.env.timing;
        let line = |line| timing.frames_to_line(timing.session_now(), line);
        // No history holds rooms.
        tree.play.progress.has_own_past = true;
        follow_switch(tree, SwitchRequest { group: Id::default(), at_once: false, late: 0, line: &line });
    }
}

fn follows_room(switch: &bank::Switch) -> bool {
    switch.by == Choice::Room && switch.on_change != OnChange::NextPost
}

/// Has every container compare its switch's value now.
pub(in crate::tree) fn wake_all(tree: &mut Tree<'_, '_>) {
    let now = tree.now();
    tree.parts.update(tree.play.parts, |part| {
        if let Role::Switch(state) = &mut part.role {
            state.pending.get_or_insert(part.playhead.at(now));
            part.due = part.due.min(now);
        }
    });
}

impl Switch {
    pub fn enter(tree: &mut Tree<'_, '_>, index: PartIndex, switch: &bank::Switch) {
        let (child, time) = (wanted(tree, index, switch), tree.parts[index].due);
        tree.parts[index].role = Role::Switch(Self { child, ..Self::default() });
        tree.play.refresh.reads_room |= follows_room(switch);
        child.into_iter().for_each(|child| tree.enter(tree.child_start(index, child, 0, time)));
    }

    /// Becomes a part of another version of its sound.
    pub fn move_to(&mut self, old: &NodeKind, new: &NodeKind) {
        self.child = self.child.and_then(|child| in_its_place(child, old, new));
    }

    pub fn step(
        mut self,
        tree: &mut Tree<'_, '_>,
        index: PartIndex,
        switch: &bank::Switch,
        time: i64,
    ) -> i64 {
        let follows = switch.on_change != OnChange::NextPost;
        // A sequence makes its next step early, and a change by that step's frame still counts for it.
        let is_early = |part: PartIndex| round_up(tree.parts[part].start) >= time;
        let is_early = is_early(index) && !tree.play.parts.first().is_some_and(is_early);
        if !(follows || is_early) || tree.parts[index].announced || tree.play.progress.stopping.is_some() {
            tree.parts[index].goes_on = false;
            return NEVER;
        }
        let (wanted, mut due) = (wanted(tree, index, switch), NEVER);
        if let Some(pending) = self.pending.filter(|_| wanted != self.child || self.follows_gap) {
            due = if self.at_once || !follows { time } else { tree.parts[index].playhead.reaches(pending) };
        }
        if due <= time {
            self.change(tree, index, switch, wanted, (due, time));
            due = NEVER;
        }
        if due == NEVER {
            self = Self { pending: None, at_once: false, follows_gap: false, ..self };
        }
        let (endless, part) = (tree.event().endless, &mut tree.parts[index]);
        // A silent case of an endless sound waits for the next change.
        part.goes_on = follows && self.child.is_none() && (endless || part.tuning.looping);
        part.role = Role::Switch(self);
        due
    }

    /// Goes over to another child at `time`, as if at `moment`, which is earlier for a change that came late.
    fn change(
        &mut self,
        tree: &mut Tree<'_, '_>,
        index: PartIndex,
        switch: &bank::Switch,
        child: Option<NodeIndex>,
        (moment, time): (i64, i64),
    ) {
        let frames = tree.fade_frames(if self.at_once { 0.0 } else { switch.fade });
        let (age, key) = (tree.parts[index].playhead.at(time), tree.parts[index].branch.key);
        let was_heard = age > 0 && round_up(tree.parts[index].start) < time;
        if was_heard && !self.at_once {
            let releases = tree.releases(|tree, part| part != index && tree.parts.is_under(part, index));
            tree.start_releases(&releases, mix_key(key, self.changes), moment, time);
        }
        self.changes += u64::from(was_heard);
        tree.for_children(index, |tree, old| match was_heard {
            true => tree.fade_out(old, time, (frames, Shape::EqualPower)),
            false => tree.cut(old, time),
        });
        self.child = child;
        let Some(child) = child else { return };
        let child_start = tree.child_start(index, child, 0, time);
        tree.enter(match switch.on_change {
            _ if !was_heard => child_start,
            OnChange::Restart => {
                self.restarts += 1;
                ChildStart { start: fine(moment), ..tree.child_start(index, child, self.restarts, time) }
            }
            _ => ChildStart {
                start: fine(time) - age,
                fade: Fade::rising(time, frames, Shape::EqualPower),
                ..child_start
            },
        });
    }
}

fn wanted(tree: &Tree<'_, '_>, index: PartIndex, switch: &bank::Switch) -> Option<NodeIndex> {
    let value = replay::switch_value(tree, index, switch);
    switch.child(value.unwrap_or_else(|| tree.env.choice(tree.play, &switch.by, tree.bank())))
}
