//! Slow motion: a play's clips, timers and fades run at the speed of its bus.

use super::Tree;
use crate::time::playhead::{FixedPoint, NEVER, fine};

impl Tree<'_, '_> {
    /// Speeds are known for the present only, so the past runs at 1.
    #[inline]
    pub(super) fn pace_since(&self, start: FixedPoint) -> f64 {
        let pace = self.play.clock.pace();
        if pace != 1.0 && start >= fine(self.now() - 1) { pace.into() } else { 1.0 }
    }

    /// The frames that so many of its own take.
    pub(super) fn paced(&self, frames: u32) -> u32 {
        (f64::from(frames) / f64::from(self.play.clock.pace())) as u32
    }

    /// Those that one of its fades takes.
    pub(super) fn fade_frames(&self, seconds: f64) -> u32 {
        let timing = &self.env.timing;
        let frames = timing.fade_frames(seconds);
        if frames > timing.ramp() { self.paced(frames).max(timing.ramp() + 1) } else { frames }
    }

    /// Takes on its bus's speed, as it begins or at a grid point. Tells whether that was new.
    pub fn follow_pace(&mut self) -> bool {
        let (timing, play) = (&self.env.timing, &mut *self.play);
        let pace = self.env.buses.speed(play.source.bus, timing.cell());
        if pace == play.clock.pace() || play.clock.is_locked() {
            return false;
        }
        let (ratio, time) = (f64::from(play.clock.pace()) / f64::from(pace), play.clock.time(timing.now()));
        play.clock.set_pace(pace);
        (play.refresh.was_paced, play.refresh.pace_changed, play.progress.has_own_past) = (true, true, true);
        self.parts.update(play.parts, |part| {
            let Some(fade) = part.fade.stretched(time, ratio, timing.ramp()) else { return };
            part.fade = fade;
            if part.deadline != NEVER {
                (part.deadline, part.due) = (fade.end(), part.due.min(fade.end()));
            }
        });
        let level_end = play.level.stretch(time, ratio, timing.ramp());
        if !play.progress.started {
            self.set_speeds(time, false);
        }
        self.stir(timing.now() + level_end.map_or(0, |end| (end - time) as u64));
        if !self.play.parts.is_empty() {
            self.send_fades();
            self.send_level();
            self.book_next_step();
        }
        true
    }
}
