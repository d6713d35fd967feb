//! What the audio thread publishes about each play, for any thread to read without waiting.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use atomic_float::AtomicF32;
use cuewire_dsp::Frame;
use cuewire_model::{Capacities, EmitterId, Handle, Id};

use super::{GainList, PlayDetail};
use crate::published::{self, Published, Publisher};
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

#[derive(Debug)]
struct Row {
    /// A copy of the reading's, for a quick search.
    handle: AtomicU64,
    exposure: AtomicF32,
    reading: Published<WORDS>,
}

impl Row {
    fn read(&self) -> Option<PlayheadReading> {
        PlayheadReading::from_words(self.reading.read())
    }
}

/// A play's gains. They are measured by turns, and a reader may see some from two measurements.
#[derive(Debug, Default)]
struct GainRow {
    handle: AtomicU64,
    event: AtomicU32,
    words: [AtomicU64; GainList::WORDS],
    detail: [AtomicU64; PlayDetail::WORDS],
}

/// A row for each play.
#[derive(Debug)]
pub struct Playheads {
    rows: Box<[Row]>,
    gains: Box<[GainRow]>,
    used: AtomicUsize,
}

impl Playheads {
    /// Makes both ends, with no play.
    pub fn new(capacities: &Capacities) -> (Arc<Self>, PlayheadWriter) {
        let (readings, rows): (Vec<_>, Vec<_>) = (0..super::play_slots(capacities))
            .map(|_| published::channel())
            .map(|(publisher, reading)| (publisher, Row { handle: 0.into(), exposure: 0.0.into(), reading }))
            .unzip();
        let gains = rows.iter().map(|_| GainRow::default()).collect();
        let shared = Arc::new(Self { rows: rows.into(), gains, used: 0.into() });
        (shared.clone(), PlayheadWriter { shared, readings: readings.into() })
    }

    /// A play that has begun and not finished.
    pub fn find(&self, handle: Handle) -> Option<PlayheadReading> {
        let rows = self.used_rows().iter().filter(|row| row.handle.load(Relaxed) == handle.0);
        rows.filter_map(Row::read).find(|reading| reading.handle == handle)
    }

    /// Each running play that has been measured, with its event and its gains.
    pub fn gains(&self) -> impl Iterator<Item = (Handle, Id, impl FnOnce() -> GainList)> {
        self.used_rows().iter().zip(&self.gains).filter_map(|(row, gains)| {
            let handle = Handle(gains.handle.load(Acquire));
            row.read().filter(|reading| reading.handle == handle)?;
            let read = || GainList::from_words(gains.words.each_ref().map(|word| word.load(Relaxed)));
            Some((handle, Id(gains.event.load(Relaxed)), read))
        })
    }

    /// The last measurement in each row, which outlasts its play until the row is used again, and whether that runs.
    pub fn measured(
        &self,
    ) -> impl Iterator<Item = (Handle, Id, bool, impl FnOnce() -> (GainList, PlayDetail))> {
        self.used_rows().iter().zip(&self.gains).filter_map(|(row, gains)| {
            let handle = Some(Handle(gains.handle.load(Acquire))).filter(|handle| handle.0 != 0)?;
            let read = || {
                let list = GainList::from_words(gains.words.each_ref().map(|word| word.load(Relaxed)));
                (list, PlayDetail(gains.detail.each_ref().map(|word| word.load(Relaxed))))
            };
            Some((handle, Id(gains.event.load(Relaxed)), row.handle.load(Relaxed) == handle.0, read))
        })
    }

    /// The emitter of each running 3D play that would be heard above `floor` if nothing blocked it, with that gain.
    pub fn exposed(&self, floor: f32) -> impl Iterator<Item = (EmitterId, f32)> {
        self.used_rows().iter().filter_map(move |row| {
            let gain = Some(row.exposure.load(Relaxed)).filter(|&gain| gain > floor)?;
            Some((row.read().filter(|reading| !reading.paused)?.emitter?, gain))
        })
    }

    fn used_rows(&self) -> &[Row] {
        &self.rows[..self.used.load(Relaxed)]
    }
}

/// The audio thread's end of [`Playheads`].
pub struct PlayheadWriter {
    shared: Arc<Playheads>,
    readings: Box<[Publisher<WORDS>]>,
}

impl PlayheadWriter {
    pub(super) fn publish(&mut self, play: PlayIndex, reading: Option<&PlayheadReading>) {
        let (place, Playheads { rows, used, .. }) = (play.place() as usize, &*self.shared);
        let Some((row, publisher)) = rows.get(place).zip(self.readings.get_mut(place)) else { return };
        let words = reading.map_or([0; WORDS], PlayheadReading::words);
        publisher.write(words);
        row.handle.store(words[0], Relaxed);
        if used.load(Relaxed) <= place {
            used.store(place + 1, Relaxed);
        }
    }

    pub(crate) fn publish_gains(
        &self,
        play: PlayIndex,
        (handle, event): (Handle, Id),
        gains: &GainList,
        detail: &PlayDetail,
    ) {
        let Some(row) = self.shared.gains.get(play.place() as usize) else { return };
        row.words.iter().zip(gains.words()).for_each(|(place, word)| place.store(word, Relaxed));
        row.detail.iter().zip(detail.0).for_each(|(place, word)| place.store(word, Relaxed));
        row.event.store(event.0, Relaxed);
        row.handle.store(handle.0, Release);
    }

    #[inline]
    pub(crate) fn publish_exposure(&self, play: PlayIndex, exposure: f32) {
        if let Some(row) = self.shared.rows.get(play.place() as usize) {
            row.exposure.store(exposure, Relaxed);
        }
    }
}
