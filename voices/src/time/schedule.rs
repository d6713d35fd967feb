//! Posts and commands that wait for a frame, a session time or a beat.

use cuewire_dsp::{Beats, Frame, SessionTime};
use cuewire_model::clone_in_place;
use serde::{Deserialize, Serialize};

use super::Timing;
use crate::store::{CommandIndex, Heap, Place, PlayIndex};

/// Flipping it makes signed times sort as unsigned ones.
const SIGN: u64 = 1 << 63;

/// Something with a moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Item {
    Post(PlayIndex),
    Command(CommandIndex),
}

impl Place for Item {
    fn place(self) -> u32 {
        match self {
            Self::Post(play) => 2 * play.place(),
            Self::Command(command) => 2 * command.place() + 1,
        }
    }

    fn at(number: u32) -> Self {
        match number % 2 {
            0 => Self::Post(PlayIndex::at(number / 2)),
            _ => Self::Command(CommandIndex::at(number / 2)),
        }
    }
}

/// A moment on the clock that it was named on, so that it follows trims, jumps and changes of tempo.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    Frame(Frame),
    Session(SessionTime),
    Beat(Beats),
}

/// An item with its moment as things stand.
#[derive(Clone, Copy, Debug)]
pub struct Next {
    pub item: Item,
    /// Frames from now; negative if it has passed.
    pub wait: i64,
    /// Its session time, if it was named by that or by a beat.
    pub time: Option<SessionTime>,
}

/// A queue for each clock.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Schedule {
    frames: Heap<Item>,
    times: Heap<Item>,
    beats: Heap<Item>,
}

clone_in_place!(Schedule { frames, times, beats });

impl Schedule {
    fn heaps(&mut self) -> [&mut Heap<Item>; 3] {
        [&mut self.frames, &mut self.times, &mut self.beats]
    }

    pub fn reserve(&mut self, items: usize) {
        self.heaps().into_iter().for_each(|heap| heap.reserve(2 * items));
    }

    /// `sequence` orders the items of one frame.
    pub fn book(&mut self, item: Item, at: Moment, sequence: u64) {
        let (heap, time) = match at {
            Moment::Frame(frame) => (&mut self.frames, frame.0),
            Moment::Session(time) => (&mut self.times, time.0 as u64 ^ SIGN),
            Moment::Beat(beat) => (&mut self.beats, beat.0.abs().to_bits()),
        };
        heap.set(item, (time, sequence));
    }

    pub fn has(&self, item: Item) -> bool {
        [&self.frames, &self.times, &self.beats].into_iter().any(|heap| heap.due(item).is_some())
    }

    pub fn cancel(&mut self, item: Item) {
        self.heaps().into_iter().for_each(|heap| heap.remove(item));
    }

    /// The earliest item, which stays booked.
    #[inline]
    pub fn first(&self, timing: &Timing) -> Option<Next> {
        let by_time = |time: SessionTime| (timing.frames_until(time), Some(time));
        let by_beat = |bits| {
            timing.tempo().map_or((0, None), |tempo| by_time(tempo.time_of(Beats(f64::from_bits(bits)))))
        };
        let firsts = [
            self.frames
                .first()
                .map(|((frame, rank), item)| (rank, item, (until(Frame(frame), timing.now()), None))),
            self.times
                .first()
                .map(|((time, rank), item)| (rank, item, by_time(SessionTime((time ^ SIGN) as i64)))),
            self.beats.first().map(|((beat, rank), item)| (rank, item, by_beat(beat))),
        ];
        let (_, item, (wait, time)) =
            firsts.into_iter().flatten().min_by_key(|&(rank, _, (wait, _))| (wait, rank))?;
        Some(Next { item, wait, time })
    }
}

/// Frames from `now` to `frame`, either way.
pub fn until(frame: Frame, now: Frame) -> i64 {
    (i128::from(frame.0) - i128::from(now.0)).clamp((i64::MIN + 1).into(), i64::MAX.into()) as i64
}
