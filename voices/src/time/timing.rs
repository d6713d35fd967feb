//! Where a player stands on each of its clocks.

use cuewire_dsp::{Beats, CELL, Frame, SampleRate, SessionTime};
use cuewire_model::command::ClockFix;
use cuewire_model::notice::Notice;
use cuewire_model::tempo::{Quantize, Tempo};
use serde::{Deserialize, Serialize};

use super::timeline::{Servo, Timeline};

/// The shortest change of level that does not click, in seconds.
pub const RAMP_SECONDS: f64 = 0.01;

/// The present frame, its session time and the tempo.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timing {
    rate: SampleRate,
    ramp: u32,
    cell: Frame,
    now: Frame,
    servo: Servo,
    tempo: Option<Tempo>,
    /// The tempo is the session's.
    tempo_is_shared: bool,
    next_beat: u64,
}

/// A step in session time.
#[derive(Clone, Copy, Debug)]
pub struct Jump {
    pub nanoseconds: i64,
    /// Locked plays that belong to this machine alone play on through it.
    pub spares_local_plays: bool,
}

impl Timing {
    pub fn new(rate: SampleRate, start: Frame) -> Self {
        let (ramp, servo) = ((rate.frames(RAMP_SECONDS) as u32).max(CELL as u32), Servo::new(start, rate));
        Self { rate, ramp, cell: start, now: start, servo, tempo: None, tempo_is_shared: false, next_beat: 0 }
    }

    #[inline]
    pub fn rate(&self) -> SampleRate {
        self.rate
    }

    /// [`RAMP_SECONDS`] in frames.
    #[inline]
    pub fn ramp(&self) -> u32 {
        self.ramp
    }

    /// A length in frames, never so short as to click.
    pub fn fade_frames(&self, seconds: f64) -> u32 {
        self.rate.frames(seconds).clamp(self.ramp.into(), u32::MAX.into()) as u32
    }

    /// The first frame of the cell being prepared.
    #[inline]
    pub fn cell(&self) -> Frame {
        self.cell
    }

    /// The frame in it whose events are being carried out.
    #[inline]
    pub fn now(&self) -> Frame {
        self.now
    }

    /// The place of that frame in its cell.
    #[inline]
    pub fn at(&self) -> usize {
        (self.now - self.cell) as usize
    }

    pub fn timeline(&self) -> &Timeline {
        &self.servo.line
    }

    pub fn session_now(&self) -> SessionTime {
        self.servo.line.time_at(self.now)
    }

    /// Negative if the time has passed.
    pub fn frames_until(&self, time: SessionTime) -> i64 {
        self.servo.line.frames_until(time, self.now)
    }

    /// Session seconds per second of frames.
    #[inline]
    pub fn trim(&self) -> f64 {
        self.servo.trim
    }

    pub fn is_steering(&self) -> bool {
        self.servo.is_steering()
    }

    pub fn tempo(&self) -> Option<&Tempo> {
        self.tempo.as_ref()
    }

    pub fn begin_cell(&mut self) {
        self.servo.steer(self.cell, self.rate);
    }

    /// Moves on within the cell.
    pub fn pass(&mut self, frames: u64) {
        self.now = self.now + frames;
    }

    pub fn end_cell(&mut self) {
        self.skip_to(self.cell + CELL as u64);
    }

    pub fn skip_to(&mut self, cell: Frame) {
        (self.cell, self.now) = (cell, cell);
    }

    /// Frames from now to the first grid line from a moment on, if there is a tempo.
    pub fn frames_to_line(&self, moment: SessionTime, line: Quantize) -> Option<i64> {
        let tempo = self.tempo?;
        Some(self.frames_until(tempo.time_of(tempo.next_line(moment, line))).clamp(-1 << 50, 1 << 50))
    }

    pub fn set_tempo(&mut self, tempo: Option<Tempo>, shared: bool) {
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

    /// A beat that falls in this cell, once. No tempo is fast enough for two.
    pub fn take_beat(&mut self) -> Option<Notice> {
        let (tempo, beat) = (self.tempo?, Beats(self.next_beat as f64));
        let wait = self.servo.line.frames_until(tempo.time_of(beat), self.cell);
        (wait < CELL as i64).then(|| {
            let place = tempo.place_of(beat);
            self.next_beat = self.next_beat.saturating_add(1);
            Notice::Beat { frame: self.cell + wait.max(0) as u64, bar: place.bar, beat: place.beat as u32 }
        })
    }

    /// Steers towards a fix, or jumps to it.
    pub fn fix(&mut self, fix: &ClockFix) -> Option<Jump> {
        let nanoseconds = self.servo.take(fix, self.now, self.rate)?;
        self.servo.steer(self.now, self.rate);
        let keeps_own_time = self.tempo.is_none() || !self.tempo_is_shared;
        if let Some(tempo) = self.tempo.as_mut().filter(|_| keeps_own_time) {
            for grid in [&mut tempo.earlier, &mut tempo.newest] {
                grid.start = SessionTime(grid.start.0.saturating_add(nanoseconds));
            }
        }
        let is_small = nanoseconds.unsigned_abs() < 1_000_000_000;
        self.next_beat = self.first_beat_from_now().max(if is_small { self.next_beat } else { 0 });
        Some(Jump { nanoseconds, spares_local_plays: keeps_own_time || !is_small })
    }
}
