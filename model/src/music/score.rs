//! The transitions that a play of music has taken and is about to take. Times are its ages, in seconds.
//!
//! A score holds what was decided, not the changes that led there, so it is as small after an hour as after a bar.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::Piece;
use crate::Id;
use crate::bank::{Bank, Enter, Event, Line, Music, NodeIndex, NodeKind, Transition};
use crate::tempo::ON_THE_LINE;
use crate::variation::mix_key;

/// The most runs in a score. The oldest makes room, and whatever still sounds of it ends.
pub const MAX_RUNS: usize = 8;
/// For this many further values, a score remembers where their music left.
pub const MAX_BOOKMARKS: usize = 16;
/// About 30 years. No time in a score is further from zero.
const LONGEST: f64 = 1e9;

/// One post's music.
#[derive(Clone, Copy)]
pub struct Arrangement<'a> {
    bank: &'a Bank,
    music: &'a Music,
    seed: u64,
    looping: bool,
}

impl<'a> Arrangement<'a> {
    /// None for an event with no music.
    pub fn of(bank: &'a Bank, event: &Event, seed: u64) -> Option<Self> {
        let NodeKind::Music(music) = &bank.node(event.music?).kind else { return None };
        Some(Self { bank, music, seed, looping: event.settings.looping })
    }

    /// What the bank says.
    pub fn music(&self) -> &'a Music {
        self.music
    }

    /// The key of a run's draws.
    pub fn key(&self, run: &Run) -> u64 {
        let node = self.node(run.value, run.bridge).map_or(0, |node| self.bank.node(node).id.0);
        mix_key(mix_key(!self.seed, node.into()), run.draws.into())
    }

    fn node(&self, value: Id, bridge: Option<u8>) -> Option<NodeIndex> {
        match bridge {
            Some(rule) => self.music.transitions.get(usize::from(rule))?.bridge,
            None => self.music.child(value),
        }
    }

    /// What a run plays, unless it is silence.
    pub fn piece(&self, run: &Run) -> Option<Piece<'a>> {
        let (node, looping) = (self.node(run.value, run.bridge)?, self.looping && run.bridge.is_none());
        Some(Piece::new(self.bank, node, (self.seed, self.key(run)), run.draws.into(), looping))
    }
}

/// A stretch of one value's music, of a bridge, or of silence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// How many came before it.
    pub number: u32,
    /// How often its piece had been started before, which keys its draws.
    pub draws: u32,
    /// Whose music it is; of a bridge, the value that was left.
    pub value: Id,
    /// The place of the rule whose bridge it is.
    pub bridge: Option<u8>,
    /// Its first sound.
    pub from: f64,
    /// When it takes over the beat, which is the exit of the run before it.
    pub entry: f64,
    /// When its piece's first downbeat falls, or would have.
    pub zero: f64,
    /// Seconds, from its first sound.
    pub fade_in: f32,
    /// Absent from the last run.
    pub exit: Option<Exit>,
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    /// When.
    pub at: f64,
    /// Seconds for which it plays on, fading; 0 for the shortest that does not click. With none, it rings out.
    pub fade: Option<f32>,
}

/// Where a value's music or a bridge left, in a run that has been forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    /// Which value; of a bridge, the place of its rule.
    pub value: Id,
    /// See [`Run::draws`].
    pub draws: u32,
    /// Seconds after its first downbeat.
    pub position: f64,
}

/// A score travels as these.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ScoreItem {
    /// Oldest first.
    Run(Run),
    /// Likewise.
    Bookmark(Bookmark),
}

impl ScoreItem {
    /// Whether a score could hold it. What comes from a peer or a recording is checked by this.
    pub fn is_possible(&self) -> bool {
        let is_time = |time: f64| time.abs() <= LONGEST;
        match *self {
            Self::Bookmark(bookmark) => is_time(bookmark.position) && bookmark.draws < u32::MAX / 2,
            Self::Run(run) => {
                let Exit { at, fade } = run.exit.unwrap_or(Exit { at: 0.0, fade: None });
                [run.from, run.entry, run.zero, at].into_iter().all(is_time)
                    && [run.fade_in, fade.unwrap_or(0.0)].iter().all(|fade| (0.0..=86_400.0).contains(fade))
                    && run.number.max(run.draws) < u32::MAX / 2
            }
        }
    }
}

impl Run {
    fn bookmark(&self) -> Option<Bookmark> {
        let value = self.bridge.map_or(self.value, |rule| Id(rule.into()));
        Some(Bookmark { value, draws: self.draws, position: self.exit?.at - self.zero })
    }

    fn until(&self) -> f64 {
        self.exit.map_or(f64::INFINITY, |exit| exit.at)
    }
}

/// A stretch in which one pass of a segment, or silence, has the beat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// Its run's.
    pub number: u32,
    /// The value that the music is at, or that a bridge leads to.
    pub value: Id,
    /// It belongs to a bridge.
    pub is_bridge: bool,
    /// Absent in silence.
    pub segment: Option<NodeIndex>,
    /// When the segment's downbeat falls, or would have.
    pub downbeat: f64,
    /// When it begins.
    pub from: f64,
    /// When it ends, as things stand; it may be infinite.
    pub until: f64,
}

/// See the module's description. It never allocates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    runs: ArrayVec<Run, MAX_RUNS>,
    bookmarks: ArrayVec<Bookmark, MAX_BOOKMARKS>,
}

impl Score {
    /// That of a post, whose first pick-up starts at age 0.
    pub fn new(arrangement: Arrangement<'_>, value: Id) -> Self {
        let run = Run { value, ..Run::default() };
        let zero = arrangement.piece(&run).map_or(0.0, |piece| piece.pick_up());
        Self { runs: ArrayVec::from_iter([Run { entry: zero, zero, ..run }]), bookmarks: ArrayVec::new() }
    }

    /// Oldest first.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// All of it, for [`Self::add`] to put together again.
    pub fn items(&self) -> impl Iterator<Item = ScoreItem> {
        self.bookmarks
            .iter()
            .copied()
            .map(ScoreItem::Bookmark)
            .chain(self.runs.iter().copied().map(ScoreItem::Run))
    }

    /// Adds the newest run or bookmark.
    pub fn add(&mut self, item: ScoreItem) {
        match item {
            ScoreItem::Run(run) => {
                if let Some(bookmark) =
                    self.runs.is_full().then(|| self.runs.remove(0)).and_then(|old| old.bookmark())
                {
                    self.add(ScoreItem::Bookmark(bookmark));
                }
                self.runs.push(run);
            }
            ScoreItem::Bookmark(new) => {
                self.bookmarks.retain(|old| old.value != new.value);
                if self.bookmarks.is_full() {
                    self.bookmarks.remove(0);
                }
                self.bookmarks.push(new);
            }
        }
    }

    /// The value that it is at, or on its way to.
    pub fn value(&self) -> Option<Id> {
        Some(self.runs.last()?.value)
    }

    /// Plans the way to a value that was asked for at an age. Runs of which nothing has been heard by then are
    /// dropped; it returns the number of the last that stays, unless it has started afresh.
    pub fn change(&mut self, arrangement: Arrangement<'_>, value: Id, age: f64) -> Option<u32> {
        let age = age.min(LONGEST / 2.0);
        while self.runs.last().is_some_and(|run| run.from > age - ON_THE_LINE) {
            self.runs.pop();
        }
        let Some(source) = self.runs.last_mut() else {
            *self = Self::new(arrangement, value);
            return None;
        };
        let (music, kept) = (arrangement.music, source.number);
        let (place, rule) = music.rule(source.value, value);
        let (left, is_bridged) = (source.value, source.bridge.is_none() && rule.bridge.is_some());
        if source.bridge.is_none() {
            source.exit = None;
            if music.child(left) == music.child(value) {
                source.value = value;
                return Some(kept);
            }
        }
        let mut run = Run { fade_in: rule.fade_in, ..self.next_run(arrangement, value, None) };
        let position = match rule.enter {
            Enter::Start => Some(0.0),
            Enter::SameTime => None,
            Enter::LastExit => Some(self.resume(arrangement, &mut run)),
        };
        if is_bridged {
            let bridge = self.next_run(arrangement, left, place);
            // The pick-up of what follows a short bridge begins before the bridge does.
            let seconds = arrangement.piece(&bridge).map_or(0.0, |piece| piece.seconds());
            let lead = pick_up_at(arrangement, &run, position) - seconds;
            self.follow_with(arrangement, bridge, rule, (Some(0.0), lead), age);
            run.number += 1;
        }
        self.follow_with(arrangement, run, rule, (position, 0.0), age);
        Some(kept)
    }

    fn all_bookmarks(&self) -> impl DoubleEndedIterator<Item = Bookmark> {
        self.bookmarks.iter().copied().chain(self.runs.iter().filter_map(Run::bookmark))
    }

    /// It takes its piece's next turn, so that variations move on from one entry to the next.
    fn next_run(&self, arrangement: Arrangement<'_>, value: Id, bridge: Option<u8>) -> Run {
        let (number, node) =
            (self.runs.last().map_or(0, |run| run.number + 1), arrangement.node(value, bridge));
        let is_same = |it: &Bookmark| arrangement.node(it.value, it.value.0.try_into().ok()) == node;
        let last = self.all_bookmarks().filter(is_same).map(|it| it.draws + 1).max();
        let draws = last.unwrap_or(if self.bookmarks.is_full() { number } else { 0 });
        Run { number, draws, value, bridge, ..Run::default() }
    }

    /// Gives a run the draws of its value's last, and returns where that left. One that had ended starts again.
    fn resume(&self, arrangement: Arrangement<'_>, run: &mut Run) -> f64 {
        let last = self.all_bookmarks().rfind(|bookmark| bookmark.value == run.value);
        let Some(Bookmark { draws, position, .. }) = last else { return 0.0 };
        if arrangement.piece(&Run { draws, ..*run }).and_then(|piece| piece.pass_from(position)).is_none() {
            return 0.0;
        }
        run.draws = draws;
        position.max(0.0)
    }

    /// Ends the last run, and adds one that takes over at a position in its piece, or else at the same time.
    /// It is under way at least `lead` seconds before that.
    fn follow_with(
        &mut self,
        arrangement: Arrangement<'_>,
        run: Run,
        rule: Transition,
        (position, lead): (Option<f64>, f64),
        age: f64,
    ) {
        let (piece, pick_up) = (arrangement.piece(&run), pick_up_at(arrangement, &run, position).max(lead));
        let Some(source) = self.runs.last_mut() else { return };
        let leaving = exit_of(arrangement, source, rule, age + pick_up);
        let entry = source.exit.insert(leaving).at;
        let position = position.unwrap_or_else(|| {
            let source = self.runs.iter().rfind(|run| run.bridge.is_none());
            let time =
                source.and_then(|run| Some(arrangement.piece(run)?.position_in_round(entry - run.zero)));
            let (time, length) = (time.unwrap_or(0.0), piece.map_or(f64::INFINITY, |piece| piece.seconds()));
            ((time + ON_THE_LINE) % length - ON_THE_LINE).max(0.0)
        });
        self.add(ScoreItem::Run(Run {
            from: (entry - pick_up).max(age),
            entry,
            zero: entry - position,
            ..run
        }));
    }

    /// When the fade of the run in this place is cut short, because the music after it is leaving too. So however
    /// a value flickers, only one source is ever fading.
    pub fn crowded_out_at(&self, arrangement: Arrangement<'_>, place: usize) -> Option<f64> {
        let mut later = self.runs.iter().skip(place + 1);
        Some(later.find(|run| run.bridge.is_none() && arrangement.piece(run).is_some())?.exit?.at)
    }

    /// What has the beat at an age. Before the first downbeat, that is what begins there.
    pub fn span_at(&self, arrangement: Arrangement<'_>, age: f64) -> Option<Span> {
        let place = self.runs.iter().position(|run| age + ON_THE_LINE < run.until())?;
        let (run, piece) = (&self.runs[place], arrangement.piece(&self.runs[place]));
        let pass = piece.and_then(|piece| piece.pass_from(age.max(run.entry) - run.zero));
        let downbeat =
            run.zero + pass.as_ref().map_or_else(|| piece.map_or(0.0, |it| it.seconds()), |it| it.downbeat);
        Some(Span {
            number: run.number,
            value: self.runs[place..].iter().find(|run| run.bridge.is_none())?.value,
            is_bridge: run.bridge.is_some(),
            segment: pass.as_ref().map(|pass| pass.node),
            downbeat,
            from: downbeat.max(run.entry),
            until: pass.map_or(f64::INFINITY, |pass| run.zero + pass.end()).min(run.until()),
        })
    }

    /// The first such point at or after an age, if there is music then.
    pub fn line_from(&self, arrangement: Arrangement<'_>, age: f64, line: Line) -> Option<f64> {
        let mut silence = None;
        for run in self.runs.iter().filter(|run| age - ON_THE_LINE <= run.until()) {
            let piece = arrangement.piece(run);
            match piece.and_then(|piece| piece.line_from(age.max(run.entry) - run.zero, line)) {
                Some(position) if run.zero + position <= run.until() + ON_THE_LINE => {
                    return Some(run.zero + position);
                }
                Some(_) => silence = Some(run.until()),
                None if silence.is_some() => break,
                None => {}
            }
        }
        silence
    }
}

/// The seconds that sound before a run takes over at a position.
fn pick_up_at(arrangement: Arrangement<'_>, run: &Run, position: Option<f64>) -> f64 {
    let pass = arrangement.piece(run).zip(position).and_then(|(piece, position)| {
        piece.pass_from(position).filter(|pass| position - pass.downbeat < ON_THE_LINE)
    });
    pass.map_or(0.0, |pass| pass.segment.pick_up())
}

/// The first exit of a run from `earliest` on. A bridge is played to its end, and silence is left at once.
fn exit_of(arrangement: Arrangement<'_>, run: &Run, rule: Transition, earliest: f64) -> Exit {
    let piece = arrangement.piece(run);
    if run.bridge.is_some() {
        return Exit {
            at: run.zero + piece.map_or(0.0, |piece| piece.seconds().min(LONGEST / 4.0)),
            fade: None,
        };
    }
    // The line that it came in on is no way out.
    let entered = run.entry + if rule.exit == Line::Now { 0.0 } else { 4.0 * ON_THE_LINE };
    let position = piece.and_then(|piece| piece.line_from(earliest.max(entered) - run.zero, rule.exit));
    let rings_out =
        rule.fade_out == 0.0 && piece.zip(position).is_none_or(|(piece, at)| piece.has_exit_at(at));
    Exit {
        at: position.map_or(earliest.max(run.entry), |position| run.zero + position),
        fade: (!rings_out).then_some(rule.fade_out),
    }
}
