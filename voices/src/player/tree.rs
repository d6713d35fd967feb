//! Ending and removing parts, and what that means for their parents.

use cuewire_dsp::mix::Shape;
use cuewire_model::bank::MAX_NODES_PER_POST;

use super::part::Role;
use super::playhead::{Fine, fine};
use super::{Outlets, Player};

impl Player {
    /// A part and those above it.
    pub(super) fn lineage(&self, part: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(part), |&part| self.parts[part].parent).take(MAX_NODES_PER_POST)
    }

    /// Tells a part's parent, once, when it will end.
    pub(super) fn announce_end(&mut self, index: u32, end: Fine, time: i64) {
        let part = &mut self.parts[index];
        if !std::mem::replace(&mut part.announced, true)
            && let Some(parent) = part.parent
        {
            let parent = &mut self.parts[parent];
            parent.open -= 1;
            parent.end = parent.end.max(end);
            parent.due = parent.due.min(time);
        }
    }

    /// Removes a part that has no children.
    pub(super) fn remove_part(&mut self, play: u32, index: u32, time: i64) {
        self.announce_end(index, fine(time), time);
        if let Some(parent) = self.parts[index].parent {
            let parent = &mut self.parts[parent];
            parent.children -= 1;
            parent.due = parent.due.min(time);
        }
        if let Role::Clip(_) = self.parts[index].role {
            self.unsettled.insert(play);
        }
        self.part_links.remove(&mut self.plays[play].parts, index);
        self.parts.remove(index);
    }

    /// Removes a part with all under it. Their voices fade out over `frames` on their own.
    pub(super) fn cut(&mut self, play: u32, top: u32, time: i64, frames: u32, out: &mut Outlets<'_>) {
        // Children come after their parents, so from the back each is gone before its parent.
        let mut next = self.plays[play].parts.last();
        while let Some(index) = next {
            next = self.part_links.before(index).filter(|_| index != top);
            if self.lineage(index).any(|part| part == top) {
                self.release_voice(index, frames, out);
                self.remove_part(play, index, time);
            }
        }
    }

    /// Fades a part out and then removes it. It runs on meanwhile, but its parent no longer waits for it.
    pub(super) fn fade_out(
        &mut self,
        play: u32,
        index: u32,
        time: i64,
        fade: (u32, Shape),
        out: &mut Outlets<'_>,
    ) {
        let (frames, shape) = fade;
        let part = &mut self.parts[index];
        let deadline = time + i64::from(frames);
        if part.start >= fine(time) {
            self.cut(play, index, time, self.ramp, out);
        } else if deadline < part.deadline {
            part.fade = part.fade.towards(0.0, time, frames, shape);
            (part.deadline, part.due) = (deadline, part.due.min(deadline));
            self.announce_end(index, fine(time), time);
            self.send_fades(play, out);
        }
    }

    /// Calls `each` for a part's present children, from the last. It may remove the one that it is given.
    pub(super) fn for_children(&mut self, play: u32, parent: u32, mut each: impl FnMut(&mut Self, u32)) {
        let mut next = self.plays[play].parts.last();
        while let Some(index) = next.filter(|&index| index != parent) {
            next = self.part_links.before(index);
            if self.parts[index].parent == Some(parent) {
                each(self, index);
            }
        }
    }

    /// Whether a part is a shot of a repeat that has fired again since.
    fn is_tail(&self, part: u32) -> bool {
        let Some(parent) = self.parts[part].parent else { return false };
        let mut later =
            std::iter::successors(self.part_links.after(part), |&part| self.part_links.after(part));
        matches!(self.parts[parent].role, Role::Repeat(_))
            && later.any(|part| self.parts[part].parent == Some(parent))
    }

    /// How many of a play's clips belong to tails.
    pub(super) fn tails(&self, play: u32) -> u32 {
        let clips = self
            .part_links
            .iter(self.plays[play].parts)
            .filter(|&part| matches!(self.parts[part].role, Role::Clip(_)));
        clips.filter(|&clip| self.lineage(clip).any(|part| self.is_tail(part))).count() as u32
    }

    /// Says whether there was one.
    pub(super) fn cut_oldest_tail(&mut self, play: u32, out: &mut Outlets<'_>) -> bool {
        let Some(tail) = self.part_links.iter(self.plays[play].parts).find(|&part| self.is_tail(part)) else {
            return false;
        };
        self.cut(play, tail, self.plays[play].time(self.now), self.ramp, out);
        self.tally(play);
        self.book_next_step(play);
        true
    }

    /// Counts a play's clips and finds the loudest.
    pub(super) fn tally(&mut self, index: u32) {
        let play = &mut self.plays[index];
        let now = fine(play.time(self.now));
        let (mut begun, mut any, mut loudest) = (0, 0, [0.0_f32; 2]);
        for part in self.part_links.iter(play.parts).map(|part| &self.parts[part]) {
            if let Role::Clip(_) = part.role {
                // A sequence's next clip is made early, and takes over the last one's voice.
                begun += u32::from(part.start <= now);
                any = 1;
                let loudest = &mut loudest[usize::from(part.tuning.flat)];
                *loudest = loudest.max(part.tuning.gain);
            }
        }
        (play.clips, play.loudest) = (begun.max(any), loudest);
    }
}
