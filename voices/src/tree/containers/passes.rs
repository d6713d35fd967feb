//! A segment or a playlist: pass after pass, each placed by its beats. As a run of a score, it also takes its exit.

use cuewire_dsp::mix::Shape;
use cuewire_model::bank::NodeKind;
use cuewire_model::music::{Exit, Pass, Piece, Run};
use cuewire_model::tempo::ON_THE_LINE;
use serde::{Deserialize, Serialize};

use super::{PRE_RING, Role};
use crate::store::PartIndex;
use crate::time::fade::Fade;
use crate::time::playhead::{FixedPoint, NEVER, fine, round_up};
use crate::tree::Tree;
use crate::tree::part::{Branch, Part};
use crate::tree::steps::ChildStart;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::tree) struct Passes {
    /// Its number in its play's score, if it is part of that.
    run: Option<u32>,
    /// The position of the next pass's downbeat, once one has been made.
    next: Option<f64>,
    /// That of the newest pass's, while it can be taken back.
    newest: Option<f64>,
    /// Counts passes. The newest has it as its layer.
    made: u8,
}

impl Passes {
    pub fn enter(tree: &mut Tree<'_, '_>, index: PartIndex, run: Option<u32>) {
        let state = Self { run, next: None, newest: None, made: 0 };
        (tree.parts[index].role, tree.parts[index].goes_on) = (Role::Passes(state), true);
    }

    pub fn run(&self) -> Option<u32> {
        self.run
    }

    pub fn step(mut self, tree: &mut Tree<'_, '_>, index: PartIndex, time: i64) -> i64 {
        let Some((piece, run, crowded_out)) = self.plan(tree, index) else { return cut(tree, index, time) };
        let leaving = run.exit.map_or(NEVER, |exit| leave(tree, index, exit, crowded_out, time));
        if let Some(downbeat) = self.newest.take_if(|downbeat| is_past_ringing_exit(&run, *downbeat)) {
            let is_newest = |part: &Part| part.branch.layer == self.made;
            tree.for_children(index, |tree, child| {
                _ = is_newest(&tree.parts[child]).then(|| tree.cut(child, time))
            });
            self.next = Some(downbeat);
        }
        let due =
            if tree.parts[index].goes_on { self.make_next(tree, index, piece, &run, time) } else { NEVER };
        tree.parts[index].role = Role::Passes(self);
        due.min(leaving)
    }

    /// What it plays and when, and the age at which its fade is cut short. None if its score has forgotten it.
    fn plan<'o>(&self, tree: &Tree<'_, 'o>, index: PartIndex) -> Option<(Piece<'o>, Run, Option<f64>)> {
        let Part { branch, tuning, .. } = &tree.parts[index];
        let Some(number) = self.run else {
            let keys = (tree.play.post.seed, branch.key);
            let piece = Piece::new(tree.bank(), branch.node?, keys, branch.turn.unwrap_or(0), tuning.looping);
            return Some((
                piece,
                Run { entry: piece.pick_up(), zero: piece.pick_up(), ..Run::default() },
                None,
            ));
        };
        let (score, arrangement) = (tree.score_now()?, tree.arrangement()?);
        let place = score.runs().iter().position(|run| run.number == number)?;
        let run = score.runs()[place];
        let piece = arrangement.piece(&run).filter(|piece| Some(piece.node()) == branch.node)?;
        Some((piece, run, score.crowded_out_at(arrangement, place)))
    }

    /// Makes the next pass if it is due, and returns when there is more to do.
    fn make_next(
        &mut self,
        tree: &mut Tree<'_, '_>,
        index: PartIndex,
        piece: Piece<'_>,
        run: &Run,
        time: i64,
    ) -> i64 {
        let timer = tree.parts[index].playhead;
        let mut position = self.next.unwrap_or(run.entry - run.zero);
        if tree.horizon(time).is_some() {
            // A container above goes on from where its sound ends, so its last passes are made even if they are over.
            let last = if self.run.is_some() { f64::INFINITY } else { piece.seconds() - 2.0 * ON_THE_LINE };
            let now = tree.seconds_of(timer.at(tree.now())) - run.zero;
            position = position.max(now.min(last) - tree.bank().longest_tail);
        }
        let Some(pass) = piece.pass_from(position) else {
            tree.parts[index].goes_on = false;
            return NEVER;
        };
        if is_past_ringing_exit(run, pass.downbeat)
            || run.exit.is_some_and(|exit| {
                exit.fade
                    .is_some_and(|fade| run.zero + pass.start() > exit.at + f64::from(fade) - ON_THE_LINE)
            })
        {
            // Until its exit, a change of mind can bring it back.
            tree.parts[index].goes_on =
                run.exit.is_some_and(|exit| timer.at(time) < tree.reading_of(exit.at));
            return NEVER;
        }
        let [start, from] = [run.zero + pass.start(), run.from].map(|age| tree.reading_of(age));
        // One that is entered in its middle sounds as soon as it is made.
        let due = if start < from - fine(1) {
            timer.reaches(from)
        } else {
            timer.reaches(start) - i64::from(PRE_RING)
        };
        let Some(start) = timer.start_for(start, time).filter(|_| due <= time) else { return due };
        (self.next, self.newest, self.made) =
            (Some(pass.end()), Some(pass.downbeat), self.made.wrapping_add(1));
        self.enter_pass(tree, index, &pass, start, time);
        time
    }

    /// Each playlist and segment on the way down to its sound gets a part, for its settings.
    fn enter_pass(
        &self,
        tree: &mut Tree<'_, '_>,
        index: PartIndex,
        pass: &Pass<'_>,
        start: FixedPoint,
        time: i64,
    ) {
        let Part { branch, tuning, lead, .. } = tree.parts[index];
        // A lone segment is played once for each post, so its shuffles go by the poster's picks.
        let follows = self.run.is_some() && tree.arrangement().is_some_and(|it| it.music().by.is_some());
        let is_lone = !follows && !tuning.looping && matches!(tree.kind(index), Some(NodeKind::Segment(_)));
        let (turn, mut parent) = (if is_lone { branch.turn } else { Some(pass.turn) }, Some(index));
        for (depth, &(node, key)) in pass.path.iter().enumerate() {
            let branch = Branch { parent, node: Some(node), layer: self.made, key, turn };
            if depth + 1 == pass.path.len() {
                return tree.enter(ChildStart { branch, start, time, lead, fade: Fade::FULL, once: false });
            }
            let Some(part) = tree.add(branch, start, time) else { return };
            parent = Some(part);
        }
    }
}

/// Whether a run rings out before the pass with this downbeat, which then has no pick-up either.
fn is_past_ringing_exit(run: &Run, downbeat: f64) -> bool {
    run.exit.is_some_and(|exit| exit.fade.is_none() && run.zero + downbeat > exit.at - ON_THE_LINE)
}

/// Has a part cut at its next step, which is now.
fn cut(tree: &mut Tree<'_, '_>, index: PartIndex, time: i64) -> i64 {
    tree.parts[index].deadline = time;
    time
}

/// Does what a run's exit asks for by `time`, and returns when it asks for more.
fn leave(tree: &mut Tree<'_, '_>, index: PartIndex, exit: Exit, crowded_out: Option<f64>, time: i64) -> i64 {
    let frame_of =
        |age: f64| tree.parts[index].playhead.start_for(tree.reading_of(age), time).map_or(NEVER, round_up);
    let (at, crowded_out) = (frame_of(exit.at), crowded_out.map_or(NEVER, frame_of));
    match exit.fade {
        _ if time < at => at,
        None => NEVER,
        Some(fade) if fade == 0.0 || time >= crowded_out => cut(tree, index, time),
        Some(fade) => {
            if tree.parts[index].deadline == NEVER {
                tree.fade_out_since(index, at, time, (tree.fade_frames(fade.into()), Shape::EqualPower));
            }
            crowded_out
        }
    }
}
