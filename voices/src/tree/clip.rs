//! A running clip: its speed, markers, loop and end.

use cuewire_dsp::mix::{Slot, Tone};
use cuewire_dsp::playhead::{ONE, step_of};
use cuewire_dsp::{CELL, LoopRegion, Speakers};
use cuewire_model::bank::{self, ClipIndex, Marker};
use cuewire_model::command::LiveSlot;
use cuewire_model::notice::Happened;
use serde::{Deserialize, Serialize};

use super::Tree;
use super::containers::Role;
use super::part::Part;
use crate::overflow::Limit;
use crate::play::Outlets;
use crate::store::PartIndex;
use crate::time::fade::Fade;
use crate::time::playhead::{FixedPoint, NEVER, Playhead, fine, round_up};

/// A clip reports at most this many markers and loop ends in a cell's time, and passes over the rest.
const MOST_REPORTS: i64 = 8;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Clip {
    pub voice: Option<Voice>,
    /// It plays its post's live source.
    pub is_live: bool,
    pub speakers: Speakers,
    /// Clip frames per output frame, before any pitch.
    pub natural_speed: f64,
    pub source: ClipIndex,
    pub frames: u64,
    pub looping: Option<LoopRegion>,
    /// The part's `due` holds for any step up to this.
    step_ceiling: u64,
    /// Markers and loop ends before this frame have been reported.
    reported: i64,
}

/// A clip's sound, as the mixer last heard of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Voice {
    /// Absent when the mixer had no slot, or there is no mixer.
    #[serde(skip)]
    pub slot: Option<Slot>,
    pub tone: Tone,
    /// The ramp of a start in mid-clip.
    pub entry: Fade,
}

impl Clip {
    /// Makes a new part into a clip. One with no audio stays an empty group, which ends as it starts.
    pub fn enter(tree: &mut Tree<'_, '_>, index: PartIndex, clip: ClipIndex) {
        let (source, part) = (tree.bank().clip(clip), &tree.parts[index]);
        let is_live = source.pcm.is_none();
        let (speakers, frames, natural_speed, offset, step) = match &source.pcm {
            Some(pcm) => {
                let is_steady = part.tuning.flat && !tree.play.clock.is_locked();
                let drift = if is_steady { 1.0 } else { tree.drift_since(part.start) };
                let drift = drift * tree.pace_since(part.start);
                let natural_speed = pcm.rate.hz() / tree.env.timing.rate().hz();
                let offset = pcm.rate.frames(part.tuning.offset).min(1 << 40) as i64;
                (
                    source.speakers(pcm.speakers),
                    pcm.frames,
                    natural_speed,
                    offset,
                    step_of(natural_speed * part.tuning.speed * drift),
                )
            }
            // A live source comes at the engine's rate and cannot be hurried.
            None => {
                let live = tree.play.post.live.filter(|_| source.name == bank::Clip::LIVE);
                let Some(speakers) = live.and_then(|live| Speakers::for_count(live.channels.into())) else {
                    return;
                };
                (speakers, LiveSlot::FRAMES, 1.0, 0, ONE)
            }
        };
        let whole = LoopRegion { start: 0, end: frames };
        let looping = (part.tuning.looping || is_live).then(|| source.loop_region.unwrap_or(whole));
        let part = &mut tree.parts[index];
        (part.playhead, part.goes_on) = (Playhead::starting(part.start, fine(offset), step), true);
        part.role = Role::Clip(Self {
            voice: None,
            is_live,
            speakers,
            natural_speed,
            step_ceiling: 0,
            source: clip,
            frames,
            looping,
            reported: offset,
        });
        tree.play.progress.found_clip = true;
        tree.play.refresh.has_bed |= speakers.ambisonics().is_some();
        tree.unsettle();
    }

    /// Returns when the clip is next due.
    pub fn step(mut self, tree: &mut Tree<'_, '_>, index: PartIndex, time: i64) -> i64 {
        let Part { playhead, start, lead, .. } = tree.parts[index];
        let mut due = self.report_markers(tree, &playhead, time);
        self.step_ceiling = playhead.fastest_step();
        if self.voice.is_none() && tree.play.voicing.voices > 0 {
            tree.unsettle();
        }
        if self.looping.is_none() {
            let length = fine(self.frames as i64);
            let end = playhead.reaches(length);
            if time < end - i64::from(lead) {
                due = due.min(end - i64::from(lead));
            } else {
                tree.parts.announce_end(index, playhead.moment_of(length).unwrap_or(start).max(start), time);
                due = due.min(end);
            }
            if time >= end {
                tree.parts[index].goes_on = false;
                let slot = self.voice.as_mut().and_then(|voice| voice.slot.take());
                if let (Some(slot), Some(mixer)) = (slot, &mut tree.out.mixer) {
                    mixer.finish(slot);
                }
            }
        }
        tree.parts[index].role = Role::Clip(self);
        due
    }

    /// Tells the game what the clip passes on this frame, and returns when there is more.
    fn report_markers(&mut self, tree: &mut Tree<'_, '_>, playhead: &Playhead, time: i64) -> i64 {
        let (markers, now) = (&tree.bank().clip(self.source).markers, tree.now());
        let after = |time: i64| (playhead.at(time) >> 32) as i64 + 1;
        // The past is not reported.
        self.reported = self.reported.max(after(now - 1));
        for _ in 0..MOST_REPORTS {
            let Some(frame) = self.next_report(markers) else { return NEVER };
            let due = playhead.reaches(fine(frame));
            if due > time {
                return due;
            }
            let (inside, wrapped) = self.wrap(fine(frame));
            let inside = (inside >> 32) as u64;
            self.reported = frame + 1;
            if let Some(region) = self.looping.filter(|region| wrapped && region.start == inside) {
                tree.report(Happened::Looped);
                if playhead.reaches(fine(frame + (region.end - region.start) as i64)) - time
                    < CELL as i64 / MOST_REPORTS
                {
                    self.reported = after(now + CELL as i64);
                }
            }
            let first = markers.partition_point(|marker| marker.frame < inside);
            for marker in markers[first..].iter().take_while(|marker| marker.frame == inside) {
                tree.report(Happened::Marker(marker.id));
            }
        }
        let resumed = after(now + CELL as i64);
        tree.parts
            .count_overflow(Limit::Markers, self.next_report(markers).is_some_and(|next| next < resumed));
        self.reported = resumed;
        now + 1
    }

    #[inline]
    pub fn slot(&self) -> Option<Slot> {
        self.voice.as_ref()?.slot
    }

    /// A position that counts on through the loop as one inside the clip, and whether it has wrapped.
    pub fn wrap(&self, position: FixedPoint) -> (FixedPoint, bool) {
        match self.looping.map(|region| (fine(region.start as i64), fine(region.end as i64))) {
            Some((start, end)) if position >= end => (start + (position - end) % (end - start), true),
            _ => (position, false),
        }
    }

    /// The first frame from `reported` on that has a marker or starts a pass of the loop.
    fn next_report(&self, markers: &[Marker]) -> Option<i64> {
        let (inside, wrapped) = self.wrap(fine(self.reported));
        let inside = (inside >> 32) as u64;
        if wrapped && self.looping.is_some_and(|region| region.start == inside) {
            return Some(self.reported);
        }
        let marker =
            markers.get(markers.partition_point(|marker| marker.frame < inside)).map(|marker| marker.frame);
        let frame = marker.into_iter().chain(self.looping.map(|region| region.end)).min()?;
        Some(self.reported + (frame - inside) as i64)
    }
}

impl Part {
    /// Keeps `due` early enough after the step has changed, without the division that finds it exactly.
    /// Says whether it moved.
    #[inline]
    pub(super) fn hasten(&mut self, time: i64) -> bool {
        let step = self.playhead.step();
        let Role::Clip(clip) = &mut self.role else { return false };
        if step <= clip.step_ceiling {
            return false;
        }
        let (ceiling, lead) = (step + step / 4, i64::from(self.lead));
        let ahead = self.due.saturating_sub(time).saturating_add(lead) as f64;
        let safe = (ahead * clip.step_ceiling as f64 / ceiling as f64) as i64 - lead - 2;
        clip.step_ceiling = ceiling;
        self.due = self.due.min(time.saturating_add(safe.max(0)));
        true
    }

    /// Says whether a clip's step changed.
    #[inline]
    pub(super) fn set_clip_speed(
        &mut self,
        time: i64,
        drift: f64,
        glide: bool,
        out: &mut Outlets<'_>,
    ) -> bool {
        let Role::Clip(clip) = &self.role else { return false };
        let step = step_of(clip.natural_speed * self.tuning.speed * drift);
        if step == self.playhead.step() || (clip.voice.is_some() && !glide) || clip.is_live {
            return false;
        }
        if glide {
            self.playhead.glide(time, step);
        } else {
            self.playhead.jump(time.max(round_up(self.start)), step);
        }
        if let (Some(slot), Some(mixer)) = (clip.slot(), &mut out.mixer) {
            mixer.set_step(slot, step);
        }
        true
    }
}
