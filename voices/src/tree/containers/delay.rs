//! A sound that starts late.

use cuewire_model::bank::{NodeKind, Settings};
use cuewire_model::variation::Draw;
use serde::{Deserialize, Serialize};

use super::Role;
use crate::store::PartIndex;
use crate::time::playhead::{FixedPoint, NEVER, Playhead, fine_frames, round_up};
use crate::tree::Tree;

/// Its timer's reading at its start.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::tree) struct Delay(FixedPoint);

impl Delay {
    pub fn enter(tree: &mut Tree<'_, '_>, index: PartIndex, settings: &Settings) {
        let share = Draw::StartDelay.share(tree.parts[index].branch.key);
        let seconds = settings.start_delay + settings.vary_start_delay * f64::from(share);
        let reading = tree.on_a_frame(fine_frames(seconds * tree.env.timing.rate().hz()));
        (tree.parts[index].role, tree.parts[index].goes_on) = (Role::Delay(Self(reading)), true);
    }

    /// Once its time has come, the part starts afresh as what it is.
    pub fn step(self, tree: &mut Tree<'_, '_>, index: PartIndex, kind: &NodeKind, time: i64) -> i64 {
        let part = &tree.parts[index];
        let Some((start, node)) =
            part.playhead.start_for(self.0, time).zip(part.branch.node).filter(|_| part.goes_on)
        else {
            return NEVER;
        };
        if time < round_up(start) {
            return round_up(start);
        }
        let timer = Playhead::starting(start, 0, tree.timer_step(start, 1.0));
        let part = &mut tree.parts[index];
        (part.role, part.goes_on, part.playhead) = (Role::Group, false, timer);
        (part.start, part.end, part.due) = (start, start, time);
        if part.deadline == NEVER {
            part.fade = part.fade.put_off(time);
        }
        super::enter(tree, index, node, kind);
        super::step(tree, index, time, &mut None)
    }
}
