//! Where music stands, in words that any thread can read.

use cuewire_dsp::Frame;
use cuewire_model::music::Span;
use cuewire_model::tempo::{MusicalTime, ON_THE_LINE};
use cuewire_model::{Handle, Id};

use crate::tree::Tree;

/// A pass of a segment. Times are the play's ages.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpanReading {
    /// The id of the segment's name.
    pub segment: Id,
    /// The value that the music is at, or that a bridge leads to.
    pub value: Id,
    downbeat: f64,
    /// 0 in silence.
    bpm: f64,
    beats_per_bar: u32,
}

/// A play of music as it stood at one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MusicReading {
    /// Which.
    pub handle: Handle,
    /// Its event.
    pub event: Id,
    frame: Frame,
    age: f64,
    seconds_per_frame: f64,
    /// The age at which the second span took over. The speaker may still be in the first.
    changeover: f64,
    spans: [SpanReading; 2],
}

impl MusicReading {
    /// The length of [`Self::words`].
    pub const WORDS: usize = 14;

    /// The segment that has the beat at a recent or a coming frame, and the place in it.
    pub fn at(&self, frame: Frame) -> Option<(SpanReading, MusicalTime)> {
        let age = self.age + frame.0.wrapping_sub(self.frame.0) as i64 as f64 * self.seconds_per_frame;
        let span = self.spans[usize::from(age + ON_THE_LINE >= self.changeover)];
        let beats = (age - span.downbeat) * span.bpm / 60.0;
        (span.bpm > 0.0).then(|| (span, MusicalTime::after(beats, span.bpm, span.beats_per_bar)))
    }

    /// Whether it has a beat, or has just had one.
    pub fn has_beat(&self) -> bool {
        self.spans[1].bpm > 0.0
    }

    /// Zeros stand for no music.
    pub fn words(&self) -> [u64; Self::WORDS] {
        let [age, speed, changeover] = [self.age, self.seconds_per_frame, self.changeover].map(f64::to_bits);
        let mut words = [0; Self::WORDS];
        words[..6].copy_from_slice(&[
            self.handle.0,
            self.event.0.into(),
            self.frame.0,
            age,
            speed,
            changeover,
        ]);
        for (words, span) in words[6..].as_chunks_mut().0.iter_mut().zip(self.spans) {
            let names = u64::from(span.segment.0) << 32 | u64::from(span.value.0);
            *words = [names, span.downbeat.to_bits(), span.bpm.to_bits(), span.beats_per_bar.into()];
        }
        words
    }

    /// Undoes [`Self::words`].
    pub fn from_words(
        [handle, event, frame, age, speed, changeover, spans @ ..]: [u64; Self::WORDS],
    ) -> Self {
        let span = |at: usize| SpanReading {
            segment: Id((spans[at] >> 32) as u32),
            value: Id(spans[at] as u32),
            downbeat: f64::from_bits(spans[at + 1]),
            bpm: f64::from_bits(spans[at + 2]),
            beats_per_bar: spans[at + 3] as u32,
        };
        let [age, seconds_per_frame, changeover] = [age, speed, changeover].map(f64::from_bits);
        let (handle, event, frame) = (Handle(handle), Id(event as u32), Frame(frame));
        Self { handle, event, frame, age, seconds_per_frame, changeover, spans: [0, 4].map(span) }
    }
}

impl Tree<'_, '_> {
    /// Where its music stands by the end of the cell.
    pub fn read_music(&mut self) -> Option<MusicReading> {
        let (timing, arrangement) = (&self.env.timing, self.arrangement()?);
        let frames =
            if self.play.clock.stands_still() { 0 } else { (cuewire_dsp::CELL - timing.at()) as i64 };
        let (age, per_frame) = (self.age_at(self.now() + frames), 1.0 / timing.rate().hz());
        let music = self.parts.music_states.get_mut(self.index)?;
        let is_stale = std::mem::take(&mut music.spans_are_stale);
        let [earlier, known] = music.spans;
        if is_stale || known.is_none_or(|span| age + ON_THE_LINE >= span.until || age < span.from) {
            let span = music.score.span_at(arrangement, age);
            let is_same = |a: Span, b: Span| (a.number, a.downbeat) == (b.number, b.downbeat);
            music.spans =
                [if known.zip(span).is_some_and(|(a, b)| is_same(a, b)) { earlier } else { known }, span];
        }
        let [earlier, span] = music.spans;
        let read = |span: Option<Span>| {
            let (span, segment) = (span?, self.segment_of(&span?)?);
            let (bpm, beats_per_bar) = (segment.bpm, segment.beats_per_bar);
            Some(SpanReading {
                segment: segment.name,
                value: span.value,
                downbeat: span.downbeat,
                bpm,
                beats_per_bar,
            })
        };
        Some(MusicReading {
            handle: self.play.post.handle,
            event: self.play.post.event,
            frame: timing.cell() + cuewire_dsp::CELL as u64,
            age,
            seconds_per_frame: if frames == 0 { 0.0 } else { per_frame * f64::from(self.play.clock.pace()) },
            changeover: span?.from,
            spans: [earlier.or(span), span].map(|span| read(span).unwrap_or_default()),
        })
    }
}
