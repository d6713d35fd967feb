//! A play of music: its score, what the game is told of it, and what is fetched for it.

mod fetching;
mod notices;
mod reading;
mod runs;

use cuewire_dsp::SessionTime;
use cuewire_model::bank::{Line, Sync};
use cuewire_model::music::{Arrangement, Run, Score, Span};
use cuewire_model::{Owner, clone_in_place};
use notices::MusicNotices;
pub use reading::{MusicReading, SpanReading};
use serde::{Deserialize, Serialize};

pub(in crate::tree) use self::runs::Music;
use self::runs::follow_score;
use crate::store::{self, PlayIndex};
use crate::time::playhead::{FixedPoint, NEVER, fine, fine_frames, nearest_whole};
use crate::tree::Tree;

/// A play that is within this many seconds of the session's age for it decides as the server does.
const IN_STEP_SECONDS: f64 = 0.5;

/// What a play of music keeps. It outlasts the play's parts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MusicState {
    score: Score,
    /// Counts changes to the score.
    revision: u32,
    /// The session time of its age 0, if it is shared and not locked.
    zero: Option<SessionTime>,
    notices: MusicNotices,
    /// The span before the present one, and that one.
    spans: [Option<Span>; 2],
    spans_are_stale: bool,
}

impl MusicState {
    /// For what it has cached, which is out of date.
    fn forget_spans(&mut self) {
        (self.spans_are_stale, self.revision) = (true, self.revision.wrapping_add(1));
        self.notices.forget_span();
    }

    /// The same for a new bank, in which its sounds have other places.
    pub(in crate::tree) fn forget_bank(&mut self) {
        self.spans = [None; 2];
        self.forget_spans();
    }

    /// Takes another score, and if it is shared, the session time of its age 0.
    pub fn replace_score(&mut self, score: Score, zero: Option<SessionTime>) {
        self.zero = self.zero.and(zero);
        let old = std::mem::replace(&mut self.score, score);
        self.notices.rewind(first_difference(&old, &self.score));
        self.forget_spans();
    }

    /// Takes the place of the one that the game has been told of.
    pub fn carry_on(&mut self, heard: &Self) {
        (self.notices, self.spans) = (heard.notices, [None; 2]);
        self.notices.rewind(first_difference(&heard.score, &self.score));
        self.forget_spans();
    }
}

/// The earliest age at which two scores may have different beats.
fn first_difference(old: &Score, new: &Score) -> f64 {
    let differing = |one: &Score, other: &Score| {
        let oldest = other.runs().first().map_or(0, |run| run.number);
        let own = one.runs().iter().filter(|run| run.number >= oldest);
        let is_there = |run: &&Run| other.runs().iter().any(|it| Run { exit: run.exit, ..*it } == **run);
        own.filter(|run| !is_there(run)).map(|run| run.entry).fold(f64::INFINITY, f64::min)
    };
    differing(old, new).min(differing(new, old))
}

/// Those of all plays. There are few, so they are searched.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MusicStates {
    all: Vec<(PlayIndex, MusicState)>,
    #[serde(skip)]
    room: usize,
}

clone_in_place!(MusicStates { all, room });

impl MusicStates {
    pub fn reserve(&mut self, room: usize) {
        self.room = room;
        store::reserve(&mut self.all, room);
    }

    pub fn plays(&self) -> impl Iterator<Item = PlayIndex> {
        self.all.iter().map(|entry| entry.0)
    }

    pub fn get(&self, play: PlayIndex) -> Option<&MusicState> {
        self.all.iter().find(|entry| entry.0 == play).map(|entry| &entry.1)
    }

    pub fn get_mut(&mut self, play: PlayIndex) -> Option<&mut MusicState> {
        self.all.iter_mut().find(|entry| entry.0 == play).map(|entry| &mut entry.1)
    }

    /// None if there is no room.
    pub fn get_or_add(&mut self, play: PlayIndex) -> Option<&mut MusicState> {
        if self.get(play).is_none() && self.all.len() < self.room {
            self.all.push((play, MusicState::default()));
        }
        self.get_mut(play)
    }

    pub fn remove(&mut self, play: PlayIndex) {
        self.all.retain(|entry| entry.0 != play);
    }
}

impl<'o> Tree<'_, 'o> {
    pub(in crate::tree) fn arrangement(&self) -> Option<Arrangement<'o>> {
        Arrangement::of(self.bank(), self.event(), self.play.post.seed)
    }

    pub(in crate::tree) fn score_now(&self) -> Option<&Score> {
        Some(&self.parts.music_states.get(self.index)?.score)
    }

    /// A timer's reading at an age. It is a whole number of frames, so that clips stay bit-exact.
    pub(in crate::tree) fn reading_of(&self, age: f64) -> FixedPoint {
        nearest_whole(fine_frames(age.abs() * self.env.timing.rate().hz())) * if age < 0.0 { -1 } else { 1 }
    }

    pub(in crate::tree) fn seconds_of(&self, reading: FixedPoint) -> f64 {
        reading as f64 / fine(1) as f64 / self.env.timing.rate().hz()
    }

    fn age_at(&self, time: i64) -> f64 {
        self.play.parts.first().map_or(0.0, |root| self.seconds_of(self.parts[root].playhead.at(time)))
    }

    /// Its age at a moment that was so many frames ago.
    pub fn music_age(&self, moment: Option<SessionTime>, late: i64) -> f64 {
        let own = self.age_at(self.now() - if self.play.clock.stands_still() { 0 } else { late });
        let zero = self.play.clock.anchor().or_else(|| self.parts.music_states.get(self.index)?.zero);
        let shared = moment.zip(zero).map(|(moment, zero)| moment.seconds_since(zero));
        shared.filter(|shared| (shared - own).abs() < IN_STEP_SECONDS).unwrap_or(own).max(0.0)
    }

    /// Frames from now until it has an age, as it runs now.
    pub fn frames_until_age(&self, age: f64) -> i64 {
        let reached =
            self.play.parts.first().map(|root| self.parts[root].playhead.reaches(self.reading_of(age)));
        reached.unwrap_or(NEVER).saturating_sub(self.now())
    }

    /// Changes whenever [`Self::line_from`] may have.
    pub fn revision(&self) -> u32 {
        self.parts.music_states.get(self.index).map_or(0, |music| music.revision)
    }

    /// The age of the first such point from an age on, if there is music then.
    pub fn line_from(&self, age: f64, line: Line) -> Option<f64> {
        self.score_now()?.line_from(self.arrangement()?, age, line)
    }

    fn music_value(&self, arrangement: Arrangement<'_>) -> cuewire_model::Id {
        arrangement
            .music()
            .by
            .as_ref()
            .map(|by| self.env.choice(self.play, by, self.bank()))
            .unwrap_or_default()
    }

    /// Gives a play of music a score, unless it came with one. `zero` is the session time of its age 0. Tells
    /// whether there was room.
    pub fn begin_music(&mut self, zero: SessionTime) -> bool {
        let Some(arrangement) = self.arrangement() else {
            self.parts.music_states.remove(self.index);
            self.play.progress.has_score = false;
            return true;
        };
        let is_shared = self.play.post.owner != Owner::Local && self.event().net.sync == Sync::Join;
        let value = self.music_value(arrangement);
        let Some(music) = self.parts.music_states.get_or_add(self.index) else { return false };
        (music.zero, self.play.progress.has_score) = (is_shared.then_some(zero), true);
        if music.score.value().is_none() {
            music.score = Score::new(arrangement, value);
        }
        true
    }

    /// Takes the session's score, before its parts are made again.
    pub(in crate::tree) fn retrace_music(&mut self, score: Score, zero: SessionTime) {
        let Some(arrangement) = self.arrangement() else { return };
        let score = if score.value().is_some() {
            score
        } else {
            Score::new(arrangement, self.music_value(arrangement))
        };
        if let Some(music) = self.parts.music_states.get_mut(self.index) {
            music.replace_score(score, Some(zero));
        }
    }

    /// Heads for the value that it reads, if that is new, as if asked at a moment so many frames ago. Tells
    /// whether it was.
    pub fn follow_value(&mut self, moment: Option<SessionTime>, late: i64) -> bool {
        if self.play.progress.stopping.is_some() || self.play.parts.is_empty() {
            return false;
        }
        let Some((arrangement, old)) = self.arrangement().zip(self.score_now()) else { return false };
        let value = self.music_value(arrangement);
        if old.value() == Some(value) {
            return false;
        }
        let (mut new, now) = (old.clone(), self.age_at(self.now()));
        new.change(arrangement, value, self.music_age(moment, late));
        // A run plays on unless it is another now, or has already taken an exit that it no longer has.
        let stays = |old: &&Run| {
            let child = |run: &Run| arrangement.music().child(run.value);
            new.runs().first().is_some_and(|first| old.number < first.number)
                || new.runs().iter().any(|run| {
                    Run { exit: old.exit, value: old.value, ..*run } == **old
                        && child(run) == child(old)
                        && (run.exit == old.exit || old.exit.is_none_or(|exit| exit.at > now))
                })
        };
        let afresh_from = old.runs().iter().find(|run| !stays(run)).map_or(u32::MAX, |run| run.number);
        if let Some(music) = self.parts.music_states.get_mut(self.index) {
            music.replace_score(new, music.zero);
        }
        follow_score(self, afresh_from);
        true
    }

    /// Does what music needs once in each cell.
    pub fn keep_up_music(&mut self) {
        self.follow_value(None, 0);
        self.announce();
        self.fetch_ahead();
    }
}
