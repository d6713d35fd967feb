//! The root of a play, which takes its event's actions in turn.

use cuewire_dsp::mix::Shape;
use cuewire_model::bank::ActionKind;
use serde::{Deserialize, Serialize};

use super::Tree;
use super::containers::Role;
use super::steps::ChildStart;
use crate::store::PartIndex;
use crate::time::fade::Fade;
use crate::time::playhead::{NEVER, fine, round_up};

pub(super) fn shape(equal_power: bool) -> Shape {
    if equal_power { Shape::EqualPower } else { Shape::Linear }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Script {
    next: u8,
}

impl Script {
    /// Takes the next action if it is due, and returns when the root is next due. One that reaches beyond the
    /// play is left in `action`.
    pub fn step(
        self,
        tree: &mut Tree<'_, '_>,
        root: PartIndex,
        time: i64,
        action: &mut Option<usize>,
    ) -> i64 {
        let turn = tree.play.level.turn();
        if turn == time {
            tree.send_level();
        }
        if tree.play.refresh.fades_overlap {
            tree.send_fades();
        }
        self.take_action(tree, root, time, action).min(if turn > time { turn } else { NEVER })
    }

    fn take_action(
        self,
        tree: &mut Tree<'_, '_>,
        root: PartIndex,
        time: i64,
        outward: &mut Option<usize>,
    ) -> i64 {
        let (actions, timing, place) = (&tree.event().actions, &tree.env.timing, usize::from(self.next));
        let part = &mut tree.parts[root];
        let Some(action) = actions.get(place).filter(|_| part.goes_on) else {
            part.goes_on = false;
            return NEVER;
        };
        let delay = fine(timing.rate().frames(action.delay).min(1 << 50) as i64);
        let start =
            if delay == 0 { part.start } else { part.playhead.moment_of(delay).unwrap_or(part.start) };
        if time < round_up(start) {
            return round_up(start);
        }
        (part.role, part.goes_on) = (Role::Script(Self { next: self.next + 1 }), place + 1 < actions.len());
        let due = if part.goes_on { time } else { NEVER };
        if let ActionKind::Play { node, fade, equal_power } = action.kind {
            let frames = tree.fade_frames(fade.into());
            let fade = if fade > 0.0 { Fade::rising(time, frames, shape(equal_power)) } else { Fade::FULL };
            tree.enter(ChildStart { start, fade, ..tree.child_start(root, node, self.next.into(), time) });
        } else if self.next >= tree.play.progress.acted {
            tree.play.progress.acted = self.next + 1;
            *outward = Some(place);
        }
        due
    }
}
