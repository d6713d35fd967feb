//! The musical grid, laid over session time.

use cuewire_dsp::{Beats, SessionTime};
use serde::{Deserialize, Serialize};

/// A grid line to wait for.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Quantize {
    /// The next beat.
    Beat,
    /// The next bar.
    Bar,
    /// The next multiple of this many beats, counted from where the tempo last changed.
    Beats(f64),
}

/// A stretch of one tempo and metre, which starts on a bar line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// When its first bar starts.
    pub start: SessionTime,
    /// Beats before that.
    pub first_beat: u64,
    /// Bars before that.
    pub first_bar: u64,
    /// Beats a minute, within [`Tempo::BPM`].
    pub bpm: f64,
    /// At least 1.
    pub beats_per_bar: u32,
}

/// Times are rounded to frames, so a moment this little after a line, in seconds, still counts as on it.
#[doc(hidden)]
pub const ON_THE_LINE: f64 = 11e-6;

impl Grid {
    fn beats_in(&self, time: SessionTime) -> f64 {
        time.seconds_since(self.start) * self.bpm / 60.0
    }

    fn time_in(&self, beats: f64) -> SessionTime {
        self.start.plus_seconds(beats * 60.0 / self.bpm)
    }

    fn place_at(&self, time: SessionTime) -> GridPlace {
        GridPlace { beats: self.beats_in(time), bpm: self.bpm, beats_per_bar: self.beats_per_bar }
    }

    /// Beats from the start to the first line at or after `time`.
    fn line_from(&self, time: SessionTime, quantize: Quantize) -> f64 {
        self.place_at(time).next_line(quantize)
    }
}

/// A moment on a [`Grid`], with all that is needed to find the lines after it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GridPlace {
    /// Beats since the grid started.
    pub beats: f64,
    /// Beats a minute, within [`Tempo::BPM`].
    pub bpm: f64,
    /// At least 1.
    pub beats_per_bar: u32,
}

impl GridPlace {
    fn next_line(&self, quantize: Quantize) -> f64 {
        let spacing = match quantize {
            Quantize::Beat => 1.0,
            Quantize::Bar => f64::from(self.beats_per_bar),
            Quantize::Beats(beats) => beats,
        };
        ((self.beats - ON_THE_LINE * self.bpm / 60.0).max(0.0) / spacing).ceil() * spacing
    }

    /// Seconds to the first line at or after it.
    pub fn seconds_to_line(&self, quantize: Quantize) -> f64 {
        (self.next_line(quantize) - self.beats) * 60.0 / self.bpm
    }
}

/// A place in the music. Bars and beats count from 0.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MusicalTime {
    /// Whole bars since the first grid started.
    pub bar: u64,
    /// Beats since this bar started.
    pub beat: f64,
    /// Beats a minute.
    #[serde(rename = "tempo")]
    pub bpm: f64,
    /// The metre.
    pub beats_per_bar: u32,
}

impl MusicalTime {
    /// The place so many beats after a downbeat. Before it, `beat` is negative.
    #[doc(hidden)]
    pub fn after(beats: f64, bpm: f64, beats_per_bar: u32) -> Self {
        let per_bar = f64::from(beats_per_bar);
        let bar = (beats / per_bar) as u64;
        Self { bar, beat: beats - bar as f64 * per_bar, bpm, beats_per_bar }
    }
}

/// The newest grid, and the one that holds until it starts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tempo {
    /// In force before `newest.start`.
    pub earlier: Grid,
    /// In force from its start.
    pub newest: Grid,
}

impl Tempo {
    /// The tempos that may be set.
    pub const BPM: std::ops::RangeInclusive<f64> = 1.0..=1000.0;

    pub(crate) fn is_possible(bpm: f64, beats_per_bar: u32) -> bool {
        Self::BPM.contains(&bpm) && beats_per_bar > 0
    }

    /// The tempo after a change asked for at `now`: the first starts then, a later one on the next bar.
    pub fn changed(old: Option<Self>, now: SessionTime, bpm: f64, beats_per_bar: u32) -> Self {
        let Some(old) = old else {
            let first = Grid { start: now, first_beat: 0, first_bar: 0, bpm, beats_per_bar };
            return Self { earlier: first, newest: first };
        };
        if now <= old.newest.start {
            return Self { earlier: old.earlier, newest: Grid { bpm, beats_per_bar, ..old.newest } };
        }
        let earlier = old.newest;
        let beats = earlier.line_from(now, Quantize::Bar);
        let newest = Grid {
            start: earlier.time_in(beats),
            first_beat: earlier.first_beat.saturating_add(beats as u64),
            first_bar: earlier
                .first_bar
                .saturating_add(beats as u64 / u64::from(earlier.beats_per_bar.max(1))),
            bpm,
            beats_per_bar,
        };
        Self { earlier, newest }
    }

    fn grid_at(&self, time: SessionTime) -> &Grid {
        if time < self.newest.start { &self.earlier } else { &self.newest }
    }

    fn grid_of(&self, beat: Beats) -> &Grid {
        if beat.0 < self.newest.first_beat as f64 { &self.earlier } else { &self.newest }
    }

    /// The first line at or after `time`, in beats since the first grid started.
    pub fn next_line(&self, time: SessionTime, quantize: Quantize) -> Beats {
        let grid = self.grid_at(time);
        let line = grid.first_beat as f64 + grid.line_from(time, quantize);
        // A new grid starts on a line of every spacing.
        Beats(if time < self.newest.start { line.min(self.newest.first_beat as f64) } else { line })
    }

    /// Where `time` is on the grid in force then.
    pub fn grid_place(&self, time: SessionTime) -> GridPlace {
        self.grid_at(time).place_at(time)
    }

    /// When a beat falls.
    pub fn time_of(&self, beat: Beats) -> SessionTime {
        let grid = self.grid_of(beat);
        grid.time_in(beat.0 - grid.first_beat as f64)
    }

    /// The bar that a beat is in, and its place there.
    pub fn place_of(&self, beat: Beats) -> MusicalTime {
        let grid = self.grid_of(beat);
        let beats = (beat.0 - grid.first_beat as f64).max(0.0);
        let per_bar = f64::from(grid.beats_per_bar);
        MusicalTime {
            bar: grid.first_bar.saturating_add((beats / per_bar) as u64),
            beat: beats % per_bar,
            bpm: grid.bpm,
            beats_per_bar: grid.beats_per_bar,
        }
    }

    /// The place in the music at `time`.
    pub fn place_at(&self, time: SessionTime) -> MusicalTime {
        let grid = self.grid_at(time);
        self.place_of(Beats(grid.first_beat as f64 + grid.beats_in(time)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: f64) -> SessionTime {
        SessionTime::from_seconds(seconds)
    }

    #[test]
    fn a_change_waits_for_the_next_bar_of_the_old_grid() {
        let first = Tempo::changed(None, at(1.0), 120.0, 4);
        let tempo = Tempo::changed(Some(first), at(3.5), 60.0, 3);
        assert_eq!(tempo.newest.start, at(5.0));
        assert_eq!(tempo.time_of(tempo.next_line(at(4.2), Quantize::Beat)), at(4.5));
        assert_eq!(tempo.time_of(tempo.next_line(at(5.2), Quantize::Bar)), at(8.0));
        let place = tempo.place_at(at(9.5));
        assert_eq!((place.bar, place.beat), (3, 1.5));
    }

    #[test]
    fn a_moment_on_a_line_takes_that_line() {
        let tempo = Tempo::changed(None, at(0.0), 120.0, 4);
        assert_eq!(tempo.next_line(at(2.0), Quantize::Bar), Beats(4.0));
        assert_eq!(tempo.next_line(at(2.001), Quantize::Beats(3.0)), Beats(6.0));
    }
}
