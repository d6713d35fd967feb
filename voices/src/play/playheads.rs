//! What the audio thread publishes about each play, for any thread to read without waiting.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use cuewire_dsp::Frame;
use cuewire_model::{Capacities, EmitterId, Handle};

use crate::published::Published;
use crate::store::{Place, PlayIndex};

/// A play as it stood at one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlayheadReading {
    /// Which.
    pub handle: Handle,
    /// What it follows.
    pub emitter: Option<EmitterId>,
    /// When.
    pub frame: Frame,
    /// Its clock stands still.
    pub paused: bool,
    /// Seconds into its present clip, counted on through every pass of a loop.
    pub position: f64,
    /// Seconds of the clip per output frame.
    pub speed: f64,
    /// Where the clip goes back to. At `end` if it does not loop.
    pub loop_start: f64,
    /// Where the clip, or its loop, ends.
    pub end: f64,
}

impl PlayheadReading {
    fn frames_until(&self, frame: Frame) -> u64 {
        if self.paused { 0 } else { frame - self.frame }
    }

    /// Seconds into its present clip at a later frame.
    pub fn position_at(&self, frame: Frame) -> f64 {
        let position = (self.position + self.speed * self.frames_until(frame) as f64).max(0.0);
        if position >= self.end && self.loop_start < self.end {
            self.loop_start + (position - self.end) % (self.end - self.loop_start)
        } else {
            position.min(self.end)
        }
    }

    fn words(&self) -> [u64; WORDS] {
        let flags =
            PRESENT | (PAUSED * u64::from(self.paused)) | (FOLLOWS * u64::from(self.emitter.is_some()));
        let [position, speed, loop_start, end] =
            [self.position, self.speed, self.loop_start, self.end].map(f64::to_bits);
        let emitter = self.emitter.map_or(0, |emitter| emitter.0);
        [self.handle.0, flags, emitter, self.frame.0, position, speed, loop_start, end]
    }

    fn from_words([handle, flags, emitter, frame, times @ ..]: [u64; WORDS]) -> Option<Self> {
        let [position, speed, loop_start, end] = times.map(f64::from_bits);
        (flags & PRESENT != 0).then_some(Self {
            handle: Handle(handle),
            emitter: (flags & FOLLOWS != 0).then_some(EmitterId(emitter)),
            frame: Frame(frame),
            paused: flags & PAUSED != 0,
            position,
            speed,
            loop_start,
            end,
        })
    }
}

const WORDS: usize = 8;
const PRESENT: u64 = 1;
const PAUSED: u64 = 2;
const FOLLOWS: u64 = 4;

#[derive(Debug, Default)]
struct Row {
    audibility: AtomicU32,
    exposure: AtomicU32,
    reading: Published<WORDS>,
}

impl Row {
    fn read(&self) -> Option<PlayheadReading> {
        PlayheadReading::from_words(self.reading.read())
    }
}

/// A row for each play.
#[derive(Debug)]
pub struct Playheads {
    rows: Box<[Row]>,
    used: AtomicUsize,
}

impl Playheads {
    /// An empty playheads.
    pub fn new(capacities: &Capacities) -> Self {
        Self { rows: (0..super::play_slots(capacities)).map(|_| Row::default()).collect(), used: 0.into() }
    }

    /// A play that has begun and not finished.
    pub fn find(&self, handle: Handle) -> Option<PlayheadReading> {
        let rows = self.used_rows().iter().filter(|row| row.reading.first() == handle.0);
        rows.filter_map(Row::read).find(|reading| reading.handle == handle)
    }

    /// Every play that has begun, with the gain at which it would be heard.
    pub fn plays(&self) -> impl Iterator<Item = (PlayheadReading, f32)> {
        self.used_rows()
            .iter()
            .filter_map(|row| Some((row.read()?, f32::from_bits(row.audibility.load(Relaxed)))))
    }

    /// The emitter of each running 3D play that would be heard above `floor` if nothing blocked it, with that gain.
    pub fn exposed(&self, floor: f32) -> impl Iterator<Item = (EmitterId, f32)> {
        self.used_rows().iter().filter_map(move |row| {
            let gain = Some(f32::from_bits(row.exposure.load(Relaxed))).filter(|&gain| gain > floor)?;
            Some((row.read().filter(|reading| !reading.paused)?.emitter?, gain))
        })
    }

    fn used_rows(&self) -> &[Row] {
        &self.rows[..self.used.load(Relaxed)]
    }

    pub(crate) fn publish(&self, play: PlayIndex, reading: Option<&PlayheadReading>) {
        let Some(row) = self.rows.get(play.place() as usize) else { return };
        row.reading.write(reading.map_or([0; WORDS], PlayheadReading::words));
        if self.used.load(Relaxed) <= play.place() as usize {
            self.used.store(play.place() as usize + 1, Relaxed);
        }
    }

    #[inline]
    pub(crate) fn publish_audibility(&self, play: PlayIndex, audibility: f32, exposure: f32) {
        if let Some(row) = self.rows.get(play.place() as usize) {
            row.audibility.store(audibility.to_bits(), Relaxed);
            row.exposure.store(exposure.to_bits(), Relaxed);
        }
    }
}
