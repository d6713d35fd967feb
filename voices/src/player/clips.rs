//! A running clip's step, markers, loop and end.

use cuewire_dsp::mix::Tone;
use cuewire_dsp::playhead::{ONE, step_of};
use cuewire_dsp::{CELL, LoopRegion, Speakers};
use cuewire_model::bank::{Bank, Marker};
use cuewire_model::command::LiveSlot;
use cuewire_model::notice::Happened;

use super::fade::Fade;
use super::part::{Clip, Part, Role};
use super::playhead::{Fine, NEVER, Playhead, fine};
use super::{Outlets, Player};

/// A clip reports at most this many markers and loop ends in a cell's time, and passes over the rest.
const MOST_REPORTS: i64 = 8;

impl Clip {
    /// A position that counts on through the loop as one inside the clip, and whether it has wrapped.
    pub(super) fn wrap(&self, position: Fine) -> (Fine, bool) {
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
}

impl Player {
    /// Makes a new part into a clip. One with no audio stays an empty group, which ends as it starts.
    pub(super) fn cue_clip(&mut self, play: u32, index: u32, clip: u32, bank: &Bank) {
        let source = &bank.clips[clip as usize];
        let Some(pcm) = &source.pcm else {
            if source.name == cuewire_model::bank::Clip::LIVE {
                self.cue_live(play, index, clip);
            }
            return;
        };
        let drift = self.drift_since(play, self.parts[index].start);
        let part = &mut self.parts[index];
        let drift = if part.tuning.flat && self.plays[play].locked.is_none() { 1.0 } else { drift };
        let natural_speed = pcm.rate.hz() / self.rate.hz();
        let offset = pcm.rate.frames(part.tuning.offset).min(1 << 40) as i64;
        let whole = LoopRegion { start: 0, end: pcm.frames };
        part.playhead =
            Playhead::starting(part.start, fine(offset), step_of(natural_speed * part.tuning.speed * drift));
        part.goes_on = true;
        part.role = Role::Clip(Clip {
            slot: None,
            voiced: false,
            speakers: pcm.speakers,
            tone: Tone::OPEN,
            natural_speed,
            step_ceiling: 0,
            index: clip,
            frames: pcm.frames,
            looping: part.tuning.looping.then(|| source.loop_region.unwrap_or(whole)),
            reported: offset,
            entry: Fade::FULL,
            is_live: false,
        });
        self.unsettled.insert(play);
    }

    /// Makes a new part play its post's live source, if there is one. That comes at the engine's rate and
    /// cannot be hurried, so it keeps a step of one.
    fn cue_live(&mut self, play: u32, index: u32, clip: u32) {
        let channels = self.plays[play].live.map_or(0, |source| source.channels);
        let Some(speakers) = Speakers::for_count(channels.into()) else { return };
        let part = &mut self.parts[index];
        (part.playhead, part.goes_on) = (Playhead::starting(part.start, 0, ONE), true);
        part.role = Role::Clip(Clip {
            slot: None,
            voiced: false,
            speakers,
            tone: Tone::OPEN,
            natural_speed: 1.0,
            step_ceiling: 0,
            index: clip,
            frames: LiveSlot::FRAMES,
            looping: Some(LoopRegion { start: 0, end: LiveSlot::FRAMES }),
            reported: 0,
            entry: Fade::FULL,
            is_live: true,
        });
        self.unsettled.insert(play);
    }

    /// Returns when the clip is next due.
    pub(super) fn step_clip(&mut self, play: u32, index: u32, time: i64, out: &mut Outlets<'_>) -> i64 {
        let Part { role: Role::Clip(mut clip), playhead, start, lead, .. } = self.parts[index] else {
            return NEVER;
        };
        let mut due = self.report_markers(play, &mut clip, &playhead, time, out);
        clip.step_ceiling = playhead.fastest_step();
        if !clip.voiced && self.plays[play].voices > 0 {
            self.unsettled.insert(play);
        }
        if clip.looping.is_none() {
            let length = fine(clip.frames as i64);
            let end = playhead.reaches(length);
            if time < end - i64::from(lead) {
                due = due.min(end - i64::from(lead));
            } else {
                self.announce_end(index, playhead.moment_of(length).unwrap_or(start).max(start), time);
                due = due.min(end);
            }
            if time >= end {
                self.parts[index].goes_on = false;
                if let (Some(slot), Some(mixer)) = (clip.slot.take(), &mut out.mixer) {
                    mixer.finish(slot);
                }
            }
        }
        self.parts[index].role = Role::Clip(clip);
        due
    }

    /// Tells the game what the clip passes on this frame, and returns when there is more.
    fn report_markers(
        &mut self,
        play: u32,
        clip: &mut Clip,
        playhead: &Playhead,
        time: i64,
        out: &mut Outlets<'_>,
    ) -> i64 {
        let markers = &out.bank(self.plays[play].bank).clips[clip.index as usize].markers;
        let now = self.plays[play].time(self.now);
        let after = |time: i64| (playhead.at(time) >> 32) as i64 + 1;
        // History is not reported.
        clip.reported = clip.reported.max(after(now - 1));
        for _ in 0..MOST_REPORTS {
            let Some(frame) = clip.next_report(markers) else { return NEVER };
            let due = playhead.reaches(fine(frame));
            if due > time {
                return due;
            }
            let (inside, wrapped) = clip.wrap(fine(frame));
            let inside = (inside >> 32) as u64;
            clip.reported = frame + 1;
            self.tell_started(play, out);
            if let Some(region) = clip.looping.filter(|region| wrapped && region.start == inside) {
                out.tell(&self.plays[play], self.now, Happened::Looped);
                if playhead.reaches(fine(frame + (region.end - region.start) as i64)) - time
                    < CELL as i64 / MOST_REPORTS
                {
                    clip.reported = after(now + CELL as i64);
                }
            }
            let first = markers.partition_point(|marker| marker.frame < inside);
            for marker in markers[first..].iter().take_while(|marker| marker.frame == inside) {
                out.tell(&self.plays[play], self.now, Happened::Marker(marker.id));
            }
        }
        clip.reported = after(now + CELL as i64);
        now + 1
    }
}
