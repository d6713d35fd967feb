//! Tempo, beats, and keeping locked plays on session time.

use cuewire_dsp::{Beats, CELL, SessionTime};
use cuewire_model::Owner;
use cuewire_model::command::ClockFix;
use cuewire_model::notice::Notice;
use cuewire_model::tempo::{Quantize, Tempo};
use cuewire_model::variation::Visits;

use super::{Outlets, Player};

impl Player {
    pub(super) fn session_now(&self) -> SessionTime {
        self.servo.line.time_at(self.now)
    }

    /// Frames from now to the next grid line, if there is a tempo.
    pub(super) fn frames_to_line(&self, line: Quantize) -> Option<i64> {
        let tempo = self.tempo?;
        let time = tempo.time_of(tempo.next_line(self.session_now(), line));
        Some(self.servo.line.frames_until(time, self.now).clamp(0, 1 << 50))
    }

    pub(super) fn set_tempo(&mut self, tempo: Option<Tempo>, shared: bool) {
        let same_grid =
            self.tempo.zip(tempo).is_some_and(|(old, new)| [old.earlier, old.newest].contains(&new.earlier));
        (self.tempo, self.tempo_is_shared) = (tempo, shared);
        if !same_grid {
            self.next_beat = self.first_beat_from_now();
        }
    }

    fn first_beat_from_now(&self) -> u64 {
        self.tempo.map_or(0, |tempo| tempo.next_line(self.session_now(), Quantize::Beat).0 as u64)
    }

    /// Reports a beat that falls in this cell. No tempo is fast enough for two.
    pub(super) fn tell_beats(&mut self, out: &mut Outlets<'_>) {
        let Some(tempo) = self.tempo else { return };
        let beat = Beats(self.next_beat as f64);
        let wait = self.servo.line.frames_until(tempo.time_of(beat), self.cell);
        if wait < CELL as i64 {
            let place = tempo.place_of(beat);
            let frame = self.cell + wait.max(0) as u64;
            (out.notices)(Notice::Beat { frame, bar: place.bar, beat: place.beat as u32 });
            self.next_beat = self.next_beat.saturating_add(1);
        }
    }

    pub(super) fn fix_clock(&mut self, fix: &ClockFix, out: &mut Outlets<'_>) {
        let Some(jump) = self.servo.take(fix, self.now, self.rate) else { return };
        self.servo.steer(self.now, self.rate);
        let shifted = |time: SessionTime| SessionTime(time.0.saturating_add(jump));
        // What belongs to this machine alone plays on through a jump.
        let keeps_own_time = self.tempo.is_none() || !self.tempo_is_shared;
        if let Some(tempo) = self.tempo.as_mut().filter(|_| keeps_own_time) {
            (tempo.earlier.start, tempo.newest.start) =
                (shifted(tempo.earlier.start), shifted(tempo.newest.start));
        }
        let is_small = jump.unsigned_abs() < 1_000_000_000;
        self.next_beat = self.first_beat_from_now().max(if is_small { self.next_beat } else { 0 });
        self.for_plays(
            |player, plays| {
                plays.extend(player.running().filter(|&play| player.plays[play].locked.is_some()))
            },
            |player, index| {
                let play = &mut player.plays[index];
                if play.owner == Owner::Local && (keeps_own_time || !is_small) {
                    play.locked = play.locked.map(shifted);
                } else if play.paused_at.is_none() {
                    player.relock(index, out);
                }
                player.stir(index, player.now);
            },
        );
    }

    /// Crossfades a locked play to where session time says that it is.
    pub(super) fn relock(&mut self, index: u32, out: &mut Outlets<'_>) {
        let play = &mut self.plays[index];
        let Some(root) = play.parts.first().filter(|_| play.locked.is_some() && play.stopping.is_none())
        else {
            return;
        };
        (play.visits, play.drift) = (Visits::default(), self.servo.trim);
        let time = play.time(self.now);
        self.cut(index, root, time, self.ramp, out);
        self.plant_root(index, self.root_start(index, 0), out);
        self.unsettled.insert(index);
        self.book_next_step(index);
    }
}
