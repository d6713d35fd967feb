//! The scheduler: plays and commands that wait for a frame, a session time or a beat.

use cuewire_dsp::{Beats, Frame, SessionTime};
use cuewire_model::tempo::Tempo;
use serde::{Deserialize, Serialize};

use super::Timeline;
use super::store::Heap;

/// Flipping it makes signed times sort as unsigned ones.
const SIGN: u64 = 1 << 63;
/// On one frame, running plays move on before commands take effect.
const AFTER_PLAYS: u64 = 1 << 63;

/// Something with a moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Item {
    Play(u32),
    Command(u32),
}

impl Item {
    fn index(self) -> u32 {
        match self {
            Self::Play(play) => 2 * play,
            Self::Command(command) => 2 * command + 1,
        }
    }

    fn at(index: u32) -> Self {
        if index.is_multiple_of(2) { Self::Play(index / 2) } else { Self::Command(index / 2) }
    }
}

/// A moment on the clock that it was named on, so that it follows trims, jumps and changes of tempo.
#[derive(Clone, Copy, Debug)]
pub(super) enum Appointment {
    Frame(Frame),
    Session(SessionTime),
    Beat(Beats),
}

/// An item whose moment is near.
#[derive(Clone, Copy, Debug)]
pub(super) struct Called {
    pub item: Item,
    /// Frames from now; negative if it has passed.
    pub wait: i64,
    /// Its session time, if it was named by that or by a beat.
    pub time: Option<SessionTime>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Schedule {
    frames: Heap,
    times: Heap,
    beats: Heap,
}

impl Schedule {
    pub fn reserve(&mut self, items: usize) {
        [&mut self.frames, &mut self.times, &mut self.beats]
            .into_iter()
            .for_each(|heap| heap.reserve(2 * items));
    }

    /// Books a command, or a play that has not begun. `sequence` orders those on one frame.
    pub fn book(&mut self, item: Item, at: Appointment, sequence: u64) {
        let (heap, time) = match at {
            Appointment::Frame(frame) => (&mut self.frames, frame.0),
            Appointment::Session(time) => (&mut self.times, time.0 as u64 ^ SIGN),
            Appointment::Beat(beat) => (&mut self.beats, beat.0.abs().to_bits()),
        };
        heap.set(item.index(), (time, AFTER_PLAYS | sequence));
    }

    /// Sets when a running play next has something to do.
    pub fn wake(&mut self, play: u32, frame: Frame, sequence: u64) {
        match frame {
            Frame::NEVER => self.frames.remove(Item::Play(play).index()),
            frame => self.frames.set(Item::Play(play).index(), (frame.0, sequence)),
        }
    }

    pub fn cancel(&mut self, item: Item) {
        [&mut self.frames, &mut self.times, &mut self.beats]
            .into_iter()
            .for_each(|heap| heap.remove(item.index()));
    }

    /// Cheaper than [`Self::first`].
    #[inline]
    pub fn may_be_due(&self, now: Frame) -> bool {
        let by_frame = self.frames.first().is_some_and(|((frame, _), _)| frame <= now.0);
        by_frame || self.times.first().is_some() || self.beats.first().is_some()
    }

    /// The earliest item, which stays booked.
    pub fn first(&self, now: Frame, line: &Timeline, tempo: Option<&Tempo>) -> Option<Called> {
        let by_time = |time: SessionTime| (line.frames_until(time, now), Some(time));
        let frame =
            self.frames.first().map(|((frame, rank), index)| (rank, index, (until(Frame(frame), now), None)));
        let time = self
            .times
            .first()
            .map(|((time, rank), index)| (rank, index, by_time(SessionTime((time ^ SIGN) as i64))));
        let beat = self.beats.first().map(|((beat, rank), index)| {
            (
                rank,
                index,
                tempo.map_or((0, None), |tempo| by_time(tempo.time_of(Beats(f64::from_bits(beat))))),
            )
        });
        let (_, index, (wait, time)) =
            [frame, time, beat].into_iter().flatten().min_by_key(|&(rank, _, (wait, _))| (wait, rank))?;
        Some(Called { item: Item::at(index), wait, time })
    }
}

/// Frames from `now` to `frame`, either way.
pub(super) fn until(frame: Frame, now: Frame) -> i64 {
    (i128::from(frame.0) - i128::from(now.0)).clamp((i64::MIN + 1).into(), i64::MAX.into()) as i64
}
