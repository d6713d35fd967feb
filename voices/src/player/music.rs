//! What waits for a point in the music: quantized posts and commands, and stingers.

use cuewire_dsp::Frame;
use cuewire_model::bank::Line;
use cuewire_model::music::stinger_pick_up;
use cuewire_model::{Capacities, Handle, clone_in_place};
use serde::{Deserialize, Serialize};

use super::Player;
use super::intake::Arrival;
use crate::overflow::Limit;
use crate::play::Outlets;
use crate::store::{self, PlayIndex};
use crate::time::schedule::Item;

/// Beyond this many, an item keeps the frame that it was given, whatever becomes of the music.
const MOST_FOLLOWED: usize = 256;

/// A moment in a play of music.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct MusicCue {
    music: Handle,
    line: Line,
    /// Seconds before its line.
    pick_up: f64,
    /// The music's age then, by this revision of its score.
    age: f64,
    revision: u32,
    frame: Frame,
}

impl MusicCue {
    pub fn frame(&self) -> Frame {
        self.frame
    }
}

/// The items that follow their music through pauses, slow motion and transitions, each with its sequence.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct MusicCues {
    all: Vec<(Item, MusicCue, u64)>,
    #[serde(skip)]
    room: usize,
}

clone_in_place!(MusicCues { all, room });

impl MusicCues {
    pub fn reserve(&mut self, capacities: &Capacities) {
        self.room = MOST_FOLLOWED.min(capacities.scheduled as usize);
        store::reserve(&mut self.all, self.room);
    }

    pub fn add(&mut self, item: Item, cue: MusicCue, sequence: u64) {
        if self.all.len() < self.room {
            self.all.push((item, cue, sequence));
        }
    }

    #[inline]
    pub fn remove(&mut self, item: Item) {
        self.all.retain(|entry| entry.0 != item);
    }
}

impl Player {
    /// Those that have begun and have not been stopped.
    fn music_plays(&self) -> impl Iterator<Item = PlayIndex> {
        let is_playing = |&play: &PlayIndex| {
            !self.plays[play].parts.is_empty() && self.plays[play].progress.stopping.is_none()
        };
        self.parts.music_states.plays().filter(is_playing)
    }

    /// None in silence.
    fn cue_on(
        &mut self,
        music: PlayIndex,
        (line, pick_up): (Line, f64),
        asked: Arrival,
        out: &mut Outlets<'_>,
    ) -> Option<MusicCue> {
        let (handle, now) = (self.plays[music].post.handle, self.env.timing.now());
        let tree = self.tree(music, out);
        let late = asked.time.map_or(0, |_| asked.late.min(1 << 40) as i64);
        let age = tree.line_from(tree.music_age(asked.time, late) + pick_up, line)? - pick_up;
        let frame = now + tree.frames_until_age(age).max(0) as u64;
        Some(MusicCue { music: handle, line, pick_up, age, revision: tree.revision(), frame })
    }

    /// The best cue on the plays of music to which `rank` gives a place.
    fn best_cue(
        &mut self,
        rank: impl Fn(&Self, PlayIndex) -> Option<(bool, u64)>,
        wanted: (Line, f64),
        asked: Arrival,
        out: &mut Outlets<'_>,
    ) -> Option<MusicCue> {
        let mut best: Option<((bool, u64), MusicCue)> = None;
        self.for_plays(
            |player, plays| {
                plays.extend(player.music_plays().filter(|&play| !player.plays[play].clock.stands_still()))
            },
            |player, play| {
                if let Some(rank) = rank(player, play).filter(|&rank| best.is_none_or(|best| rank > best.0)) {
                    best = player.cue_on(play, wanted, asked, out).map(|cue| (rank, cue)).or(best);
                }
            },
        );
        best.map(|best| best.1)
    }

    /// The next such point of the newest music that has one.
    #[cold]
    pub(super) fn cue_on_music(&mut self, line: Line, out: &mut Outlets<'_>) -> Option<MusicCue> {
        self.best_cue(
            |player, play| Some((true, player.plays[play].sequence)),
            (line, 0.0),
            Arrival::default(),
            out,
        )
    }

    /// Holds a stinger until its point in the music: that on its own emitter, or else the newest. Tells whether it
    /// is not to begin now.
    pub(super) fn wait_for_music(
        &mut self,
        index: PlayIndex,
        arrival: Arrival,
        out: &mut Outlets<'_>,
    ) -> bool {
        let (bank, play) = (out.bank(self.banks.newest()), &mut self.plays[index]);
        let Some((event, stinger)) =
            bank.events.get(play.post.event).and_then(|event| Some((event, event.stinger?)))
        else {
            return false;
        };
        // One with an age has landed already.
        if std::mem::replace(&mut play.progress.has_line, true) || play.post.age > 0 || play.was_admitted() {
            return false;
        }
        let (emitter, sequence, pick_up) =
            (play.post.emitter, play.sequence, stinger_pick_up(bank, event, play.post.seed));
        let rank = |player: &Self, music: PlayIndex| {
            let music = &player.plays[music];
            (music.post.event == stinger.over).then_some((music.post.emitter == emitter, music.sequence))
        };
        let cue = self.best_cue(rank, (stinger.on, pick_up), arrival, out);
        let Some(cue) = cue.filter(|cue| cue.frame > self.env.timing.now()) else { return false };
        if self.has_room_to_schedule() {
            self.intake.book_on_music(Item::Post(index), cue, sequence);
        } else {
            self.overflows.add(Limit::Scheduled, true);
            self.refuse(index, cuewire_model::notice::Reason::Full, out);
        }
        true
    }

    /// Books each again. One whose music has gone keeps its frame.
    pub(super) fn follow_music_cues(&mut self, out: &mut Outlets<'_>) {
        let now = self.env.timing.now();
        for place in 0..self.intake.music_cues.all.len() {
            let (item, mut cue, sequence) = self.intake.music_cues.all[place];
            let music =
                self.plays.find(cue.music).filter(|&play| self.music_plays().any(|other| other == play));
            match music {
                None if cue.frame == Frame::NEVER => cue.frame = now,
                None => {}
                Some(music) if self.plays[music].clock.stands_still() => cue.frame = Frame::NEVER,
                Some(music) if self.tree(music, out).revision() == cue.revision => {
                    cue.frame = now + self.tree(music, out).frames_until_age(cue.age).max(0) as u64;
                }
                Some(music) => {
                    let found = self.cue_on(music, (cue.line, cue.pick_up), Arrival::default(), out);
                    cue = found.unwrap_or(MusicCue { frame: now, ..cue });
                }
            }
            self.intake.music_cues.all[place].1 = cue;
            self.intake.book_frame(item, cue.frame, sequence);
        }
    }

    /// Does what each play of music needs once a cell, and finds the leading one: the newest that has a beat.
    pub(super) fn keep_up_music(&mut self, out: &mut Outlets<'_>) {
        let mut leading = None;
        self.music = None;
        self.for_plays(
            |player, plays| plays.extend(player.music_plays()),
            |player, index| {
                let (sequence, mut tree) = (player.plays[index].sequence, player.tree(index, out));
                tree.keep_up_music();
                let reading = tree.read_music();
                let rank = reading.map(|reading| (reading.has_beat(), sequence));
                if rank > leading {
                    (leading, player.music) = (rank, reading);
                }
            },
        );
    }
}
