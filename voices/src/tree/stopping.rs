//! Ending a play's sounds: fades, release sounds, and shots that ring out or are cut.

use arrayvec::ArrayVec;
use cuewire_model::bank::{NodeIndex, NodeKind};
use cuewire_model::notice::Reason;
use cuewire_model::variation::mix_key;

use super::Tree;
use super::containers::Role;
use super::script::shape;
use super::steps::ChildStart;
use crate::store::PartIndex;
use crate::time::playhead::{NEVER, fine};

/// One stop or change starts at most 8 release sounds.
type Releases = ArrayVec<NodeIndex, 8>;
/// Keeps the keys of release sounds apart from those of children.
const FIRST_RELEASE_PLACE: u64 = 1 << 32;

/// How a play is stopped.
#[derive(Clone, Copy)]
pub struct Stop {
    pub reason: Reason,
    /// Seconds; 0 for the event's own.
    pub fade: f32,
    pub equal_power: bool,
    /// With no release sound, ringing out or fade of the event's own.
    pub outright: bool,
}

impl Stop {
    pub fn plain(reason: Reason) -> Self {
        Self { reason, fade: 0.0, equal_power: false, outright: false }
    }
}

impl Tree<'_, '_> {
    /// Begins to stop. Says whether the play is to end at once instead.
    #[must_use]
    pub fn stop(&mut self, stop: Stop) -> bool {
        if self.play.progress.stopping.is_some() && !stop.outright && stop.fade == 0.0 {
            return false;
        }
        let timing = &self.env.timing;
        let is_abrupt = stop.outright && timing.fade_frames(stop.fade.into()) == timing.ramp();
        // A locked play's time runs on in a pause, and so does its fade.
        if !self.play.is_moving_on() || is_abrupt {
            return true;
        }
        self.stop_since(stop, self.now(), self.now());
        self.book_next_step();
        false
    }

    /// Stops at `time`, with a fade that began at `since`.
    pub(super) fn stop_since(&mut self, stop: Stop, since: i64, time: i64) {
        let Some(root) = self.play.parts.first() else { return };
        let seconds = if stop.fade > 0.0 || stop.outright { stop.fade } else { self.event().fade_out };
        let (frames, shape) = (self.fade_frames(seconds.into()), shape(stop.equal_power));
        let is_first = self.play.progress.stopping.replace(stop.reason).is_none();
        let releases = self.releases(|_, _| is_first && !stop.outright && since == time);
        (self.parts[root].goes_on, self.parts[root].due) = (false, time);
        let mut end = |tree: &mut Self, part| match frames == tree.env.timing.ramp() {
            true => tree.cut(part, time),
            false if since < time => tree.fade_out_since(part, since, time, (frames, shape)),
            false => tree.fade_out(part, time, (frames, shape)),
        };
        if !stop.outright && seconds == 0.0 && self.ring_out(time) {
            self.for_all_but_ringing(root, time, &mut end);
        } else {
            self.for_children(root, end);
        }
        self.start_releases(&releases, self.play.post.seed, time, time);
    }

    /// The release sounds of the event and of its running sounds, among those that `leave`.
    pub(super) fn releases(&self, leave: impl Fn(&Self, PartIndex) -> bool) -> Releases {
        let mut releases = Releases::new();
        for part in self.parts.of(self.play.parts) {
            if let Some(release) = self.settings(self.parts[part].branch.node).release
                && !releases.contains(&release)
                && leave(self, part)
                && !matches!(self.parts[part].role, Role::Delay(_))
                && self.parts.lineage(part).all(|part| self.parts[part].deadline == NEVER)
                && !releases.is_full()
            {
                releases.push(release);
            }
        }
        releases
    }

    /// They belong to the root, so that no container waits for them or fades them.
    pub(super) fn start_releases(&mut self, releases: &Releases, key: u64, start: i64, time: i64) {
        let Some(root) = self.play.parts.first() else { return };
        for (place, &node) in (FIRST_RELEASE_PLACE..).zip(releases) {
            let mut child_start =
                ChildStart { start: fine(start), once: true, ..self.child_start(root, node, place, time) };
            child_start.branch.key = mix_key(key, place);
            self.enter(child_start);
        }
    }

    /// Ends the starts of repeats that ring out, and marks them and their parents. Says whether there is one.
    fn ring_out(&mut self, time: i64) -> bool {
        let mut next = self.play.parts.last();
        while let Some(index) = next {
            next = self.parts.before(index);
            let rings_out = matches!(self.kind(index), Some(NodeKind::Repeat(repeat)) if repeat.ring_out);
            let part = &mut self.parts[index];
            part.rings_out |= rings_out;
            if part.rings_out {
                (part.goes_on, part.due) = (false, time);
                if let Some(parent) = part.branch.parent {
                    self.parts[parent].rings_out = true;
                }
            }
        }
        self.play.parts.first().is_some_and(|root| self.parts[root].rings_out)
    }

    /// Calls `end` for what lies under a marked part, except for the shots that a repeat has fired.
    fn for_all_but_ringing(
        &mut self,
        parent: PartIndex,
        time: i64,
        end: &mut dyn FnMut(&mut Self, PartIndex),
    ) {
        self.for_children(parent, |tree, child| {
            let is_shot =
                matches!(tree.parts[parent].role, Role::Repeat(_)) && tree.parts[child].start < fine(time);
            if tree.parts[child].rings_out {
                tree.for_all_but_ringing(child, time, end);
            } else if !is_shot || tree.is_endless(child) {
                end(tree, child);
            }
        });
    }

    /// Whether a running part, or one under it, loops or repeats.
    fn is_endless(&self, top: PartIndex) -> bool {
        self.parts.of(self.play.parts).any(|index| {
            let part = &self.parts[index];
            let repeats = part.tuning.looping || (matches!(part.role, Role::Repeat(_)) && part.goes_on);
            repeats && self.parts.is_under(index, top)
        })
    }

    /// Whether a part is a shot of a repeat that has fired again since.
    fn is_tail(&self, part: PartIndex) -> bool {
        let Some(parent) = self.parts[part].branch.parent else { return false };
        let mut later = std::iter::successors(self.parts.after(part), |&part| self.parts.after(part));
        matches!(self.parts[parent].role, Role::Repeat(_))
            && later.any(|part| self.parts[part].branch.parent == Some(parent))
    }

    /// How many of its clips belong to tails.
    pub fn tails(&self) -> u32 {
        let clips =
            self.parts.of(self.play.parts).filter(|&part| matches!(self.parts[part].role, Role::Clip(_)));
        clips.filter(|&clip| self.parts.lineage(clip).any(|part| self.is_tail(part))).count() as u32
    }

    /// Cuts the oldest tails until it has no more than this many clips, or no tail.
    pub fn cut_tails(&mut self, most: u32) {
        while self.play.voicing.clips > most {
            let Some(tail) = self.parts.of(self.play.parts).find(|&part| self.is_tail(part)) else { return };
            self.cut(tail, self.now());
            self.tally();
            self.book_next_step();
        }
    }
}
