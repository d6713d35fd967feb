//! Passing voices from a play's old parts to those that were found again, so that what is the same plays on.

use cuewire_dsp::mix::Ramp;

use super::clip::Voice;
use super::containers::Role;
use super::part::{Part, Parts};
use super::{Tree, voices};
use crate::play::Play;
use crate::store::{List, PartIndex};
use crate::time::fade::Fade;
use crate::time::playhead::{FixedPoint, fine_frames};

/// A retraced clip within this many seconds of its voice keeps that, and its place.
const NEAR_SECONDS: f64 = 1e-4;
/// A step in level of this much is not heard.
const NEAR_GAIN: f32 = 1e-3;

/// How closely a voice must fit a clip to be kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Exact,
    Near,
}

/// A voice as it sounds now.
struct SoundingVoice {
    voice: Voice,
    part: Part,
    time: i64,
    fade: Ramp,
    level: Ramp,
}

impl SoundingVoice {
    fn of(parts: &Parts, index: PartIndex, time: i64, level: Ramp) -> Option<Self> {
        let part = &parts[index];
        let Role::Clip(clip) = &part.role else { return None };
        let voice = clip.voice?;
        Some(Self {
            voice,
            part: part.clone(),
            time,
            fade: voices::fades(parts, index, Fade::FULL, time, 1).0,
            level,
        })
    }

    /// How many frames apart it and a clip with no voice are, if they play the same.
    fn distance(&self, part: &Part, time: i64) -> Option<FixedPoint> {
        let (Role::Clip(old), Role::Clip(new)) = (&self.part.role, &part.role) else { return None };
        let is_same =
            (old.source, old.looping, self.part.branch.key) == (new.source, new.looping, part.branch.key);
        let apart = if old.is_live { 0 } else { self.part.playhead.at(self.time) - part.playhead.at(time) };
        (is_same && new.voice.is_none())
            .then(|| (apart.abs() << 32) / FixedPoint::from(self.part.playhead.step().max(1)))
    }

    /// Gives it to the clip that it fits, if there is one.
    fn pass_to(&self, tree: &mut Tree<'_, '_>, fit: Fit) -> bool {
        let (time, level) = (tree.now(), tree.play.level.ramp(tree.now()));
        let is_near = |a: Ramp, b: Ramp| (a.value_after(0) - b.value_after(0)).abs() <= NEAR_GAIN;
        let near = fine_frames(NEAR_SECONDS * tree.env.timing.rate().hz() + 1.0);
        let fits = |&index: &PartIndex| {
            let part = &tree.parts[index];
            let is_in_place = self.distance(part, time).is_some_and(|distance| match fit {
                Fit::Exact => distance == 0 && part.playhead.step() == self.part.playhead.step(),
                Fit::Near => distance <= near,
            });
            is_in_place && is_near(self.fade, voices::fades(tree.parts, index, Fade::FULL, time, 1).0)
        };
        let Some(index) = tree.parts.of(tree.play.parts).find(fits).filter(|_| is_near(self.level, level))
        else {
            return false;
        };
        let part = &mut tree.parts[index];
        if let Role::Clip(clip) = &mut part.role {
            let entry = Fade::resuming(self.voice.entry.ramp(self.time), time);
            clip.voice = Some(Voice { entry, ..self.voice });
        }
        if fit == Fit::Near {
            (part.playhead, part.due) = (self.part.playhead, part.due.min(time));
        }
        true
    }
}

/// Gives a play the voices of the one that it replaces, whose parts are in another pool. Those that fit no clip
/// fade out.
pub fn hand_over(old: &Play, old_parts: &mut Parts, tree: &mut Tree<'_, '_>) {
    let (timing, time) = (tree.env.timing, old.clock.time(tree.env.timing.now()));
    let is_same = old.source == tree.play.source && tree.play.voicing.voices > 0;
    for list in [old.parts, old.former] {
        let mut next = list.first();
        while let Some(index) = next {
            let heard = SoundingVoice::of(old_parts, index, time, old.level.ramp(time));
            if !(is_same && heard.is_some_and(|heard| heard.pass_to(tree, Fit::Exact))) {
                old_parts[index].release_voice(&timing, timing.ramp(), tree.out);
            }
            old_parts[index].forget_voice();
            next = old_parts.after(index);
        }
    }
    tree.play.voicing.has_sends |= old.voicing.has_sends;
    tree.send_level();
    tree.send_fades();
}

/// Ends a retrace.
pub(super) fn take_former_voices(tree: &mut Tree<'_, '_>) {
    let Some(first) = tree.play.former.first() else { return };
    let (time, mut next) = (tree.now(), Some(first));
    let level = tree.play.level.ramp(time);
    while let Some(index) = next {
        if SoundingVoice::of(tree.parts, index, time, level)
            .is_some_and(|heard| heard.pass_to(tree, Fit::Near))
        {
            tree.parts[index].forget_voice();
        }
        next = tree.parts.after(index);
    }
    drop_former_voices(tree);
    tree.send_level();
    tree.send_fades();
    tree.stir(tree.env.timing.now());
    tree.unsettle();
}

/// Fades out the voices that a play had before it was retraced, and frees their parts.
pub(super) fn drop_former_voices(tree: &mut Tree<'_, '_>) {
    let (mut former, timing) = (std::mem::replace(&mut tree.play.former, List::EMPTY), &tree.env.timing);
    let mut next = former.last();
    while let Some(index) = next {
        next = tree.parts.before(index);
        tree.parts[index].release_voice(timing, timing.ramp(), tree.out);
        tree.parts.remove(&mut former, index, 0);
    }
}
