//! An event's music: a part for each run of its score, made as that is about to sound.

use cuewire_dsp::mix::Shape;
use cuewire_model::music::{Arrangement, Run};
use serde::{Deserialize, Serialize};

use crate::store::PartIndex;
use crate::time::fade::Fade;
use crate::time::playhead::{NEVER, round_up};
use crate::tree::Tree;
use crate::tree::containers::passes::Passes;
use crate::tree::containers::{PRE_RING, Role};
use crate::tree::part::{Branch, Part};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(in crate::tree) struct Music {
    /// The runs before this one have been made.
    next: u32,
}

impl Music {
    pub fn enter(tree: &mut Tree<'_, '_>, index: PartIndex) {
        (tree.parts[index].role, tree.parts[index].goes_on) = (Role::Music(Self::default()), true);
    }

    pub fn step(self, tree: &mut Tree<'_, '_>, index: PartIndex, time: i64) -> i64 {
        let next = tree.score_now().and_then(|score| score.runs().iter().find(|run| run.number >= self.next));
        let Some((&run, arrangement)) = next.zip(tree.arrangement()).filter(|_| tree.parts[index].goes_on)
        else {
            return NEVER;
        };
        let Some(from) = tree.parts[index].playhead.start_for(tree.reading_of(run.from), time).map(round_up)
        else {
            return NEVER;
        };
        // A fade starts when it is sent.
        let due = from - if run.fade_in > 0.0 { 0 } else { i64::from(PRE_RING) };
        if time < due {
            return due;
        }
        let part = &mut tree.parts[index];
        (part.role, part.goes_on) =
            (Role::Music(Self { next: run.number + 1 }), arrangement.music().by.is_some());
        enter_run(tree, index, (arrangement, &run), from, time);
        time
    }
}

/// Its timer is its parent's, which reads the play's age.
fn enter_run(
    tree: &mut Tree<'_, '_>,
    parent: PartIndex,
    (arrangement, run): (Arrangement<'_>, &Run),
    from: i64,
    time: i64,
) {
    let Some(piece) = arrangement.piece(run) else { return };
    let Part { start, playhead, .. } = tree.parts[parent];
    let branch = Branch {
        parent: Some(parent),
        node: Some(piece.node()),
        layer: 0,
        key: arrangement.key(run),
        turn: None,
    };
    let Some(index) = tree.add(branch, start, time) else { return };
    (tree.parts[index].playhead, tree.parts[index].due) = (playhead, time);
    if run.fade_in > 0.0 {
        tree.parts[index].fade = Fade::rising(from, tree.fade_frames(run.fade_in.into()), Shape::EqualPower);
    }
    Passes::enter(tree, index, Some(run.number));
}

/// Has every run look at the score again. Those from a number on are made afresh.
pub(in crate::tree) fn follow_score(tree: &mut Tree<'_, '_>, afresh_from: u32) {
    let now = tree.now();
    let Some(index) =
        tree.parts.of(tree.play.parts).find(|&part| matches!(tree.parts[part].role, Role::Music(_)))
    else {
        return;
    };
    tree.for_children(index, |tree, child| match tree.parts[child].role {
        Role::Passes(passes) if passes.run() >= Some(afresh_from) => tree.cut(child, now),
        _ => tree.parts[child].due = tree.parts[child].due.min(now),
    });
    let part = &mut tree.parts[index];
    if let Role::Music(music) = &mut part.role {
        music.next = music.next.min(afresh_from);
    }
    part.due = part.due.min(now);
    tree.book_next_step();
}
