//! Telling the game of beats, bars, markers and transitions before they are heard.

use cuewire_model::Id;
use cuewire_model::bank::{NodeKind, Segment};
use cuewire_model::music::Span;
use cuewire_model::notice::{MusicPoint, Notice};
use cuewire_model::tempo::{MusicalTime, ON_THE_LINE};
use serde::{Deserialize, Serialize};

use crate::tree::Tree;

/// Points are told this many seconds before they are mixed.
const AHEAD_SECONDS: f64 = 0.2;
/// No more spans than this are told of in a cell, and no more markers of each.
const MOST: usize = 16;

/// What the game has been told. Times are ages.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct MusicNotices {
    /// Every point before this.
    told: f64,
    /// The span that holds it.
    span: Option<Span>,
    /// The run, the downbeat and the value of the newest span that it has told of.
    announced: Option<(u32, f64, Id)>,
    /// Its newest bar line and its newest beat, which are not told again when the music changes on them.
    newest: [Option<f64>; 2],
}

impl MusicNotices {
    pub fn forget_span(&mut self) {
        self.span = None;
    }

    /// What it has told from this age on may no longer hold.
    pub fn rewind(&mut self, age: f64) {
        self.told = self.told.min(age);
    }
}

impl<'o> Tree<'_, 'o> {
    pub(super) fn segment_of(&self, span: &Span) -> Option<&'o Segment> {
        if let NodeKind::Segment(segment) = &self.bank().node(span.segment?).kind {
            Some(segment)
        } else {
            None
        }
    }

    pub(super) fn announce(&mut self) {
        let Some(mut notices) = self.parts.music_states.get(self.index).map(|it| it.notices) else { return };
        let now = self.age_at(
            self.now() - if self.play.clock.stands_still() { 0 } else { self.env.timing.at() as i64 },
        );
        let horizon = now + AHEAD_SECONDS * f64::from(self.play.clock.pace());
        // What was told before a pause or a jump will be heard at other times.
        if self.play.clock.is_paused() || notices.told > now + 1.0 {
            notices = MusicNotices { told: now, newest: [None; 2], span: None, ..notices };
        }
        notices.told = notices.told.max(now);
        let is_heard = !self.play.clock.is_paused() && self.play.progress.stopping.is_none();
        for _ in (0..MOST).filter(|_| is_heard) {
            let known = notices.span.filter(|span| notices.told + ON_THE_LINE < span.until);
            notices.span = known.or_else(|| self.score_now()?.span_at(self.arrangement()?, notices.told));
            let Some(span) = notices.span.filter(|span| notices.told.max(span.from) < horizon) else { break };
            self.announce_span(&mut notices, &span, span.until.min(horizon));
        }
        self.parts.music_states.get_mut(self.index).into_iter().for_each(|it| it.notices = notices);
    }

    fn announce_span(&mut self, notices: &mut MusicNotices, span: &Span, until: f64) {
        let from = std::mem::replace(&mut notices.told, until).max(span.from);
        let before = notices.announced.replace((span.number, span.downbeat, span.value));
        if before.is_some_and(|before| before.2 != span.value) {
            self.tell_point(span, from, MusicPoint::Transition(span.value));
        }
        if before
            .is_none_or(|before| before.0 != span.number || (before.1 - span.downbeat).abs() > ON_THE_LINE)
        {
            self.tell_point(span, from, MusicPoint::Segment);
        }
        let Some(segment) = self.segment_of(span) else { return };
        let [from, until] = [from, until].map(|age| age - span.downbeat - ON_THE_LINE);
        let [first, last] = [from, until].map(|seconds| libm::ceil(seconds / segment.seconds_of(1.0)) as u64);
        for beat in first..last {
            let age = span.downbeat + segment.seconds_of(beat as f64);
            let is_bar = beat.is_multiple_of(segment.beats_per_bar.into());
            for (kind, what) in
                [MusicPoint::Bar, MusicPoint::Beat].into_iter().enumerate().skip(usize::from(!is_bar))
            {
                if notices.newest[kind].replace(age).is_none_or(|told| (told - age).abs() > ON_THE_LINE) {
                    self.tell_point(span, age, what);
                }
            }
        }
        // A marker on the exit belongs to the pass that ends there.
        let until = if until + 2.0 * ON_THE_LINE > segment.seconds() { f64::INFINITY } else { until };
        let markers = &segment.markers[segment.markers.partition_point(|marker| marker.0 < from)..];
        for &(seconds, id) in markers.iter().take_while(|marker| marker.0 < until).take(MOST) {
            self.tell_point(span, span.downbeat + seconds, MusicPoint::Marker(id));
        }
    }

    fn tell_point(&mut self, span: &Span, age: f64, what: MusicPoint) {
        let (timing, segment) = (&self.env.timing, self.segment_of(span));
        let frame =
            timing.cell() + self.frames_until_age(age).saturating_add(timing.at() as i64).max(0) as u64;
        let place = segment.map(|segment| {
            let beats = (age - span.downbeat + ON_THE_LINE) / segment.seconds_of(1.0);
            MusicalTime::after(beats, segment.bpm, segment.beats_per_bar)
        });
        self.tell_started();
        (self.out.notices)(Notice::Music {
            frame,
            time: timing.timeline().time_at(frame),
            handle: self.play.post.handle,
            event: self.play.post.event,
            segment: segment.map(|segment| segment.name),
            bar: place.map_or(0, |place| place.bar as u32),
            beat: place.map_or(0, |place| place.beat as u32),
            what,
        });
    }
}
