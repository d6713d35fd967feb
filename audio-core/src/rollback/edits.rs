//! The edits that wait to be made, and what each does to the log.

use cuewire_dsp::{CELL, Frame};
use cuewire_model::command::{Admission, Command, Late, Timed, When};
use cuewire_model::notice::Reason;
use cuewire_model::rollback::{Edit, EntryId, Place};
use cuewire_voices::player::{Outlets, Player};

use super::endings::never_began;
use super::log::{Entry, Link, touched};
use super::resimulation::Resimulation;

/// Edits wait for the end of their correction, and for the last resimulation to be over: one that began again
/// with every correction might never reach the present.
pub(super) struct Edits {
    /// Each with the command that it inserts, or else the one that brought it.
    waiting: Vec<(Edit, Timed)>,
}

impl Edits {
    pub fn new(capacity: usize) -> Self {
        Self { waiting: touched(capacity) }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() == self.waiting.capacity()
    }

    /// There must be room.
    pub fn push(&mut self, edit: Edit, timed: &Timed, now: Frame) {
        let mut timed = timed.clone();
        // A post that is moved must come to lie in the past, or the live player would lose it for a moment.
        if matches!(edit, Edit::Correct | Edit::Confirm(_))
            && self.waiting.iter().any(|(edit, _)| matches!(edit, Edit::Move(..)))
        {
            timed.when = When::Frame(Frame(frame_of(timed.when).max(now).0.saturating_add(1)));
        }
        self.waiting.push((edit, timed));
    }

    /// How many edits belong to corrections that are whole, and whose frame has come.
    pub fn due(&self, now: Frame) -> usize {
        let is_due = |(edit, timed): &(Edit, Timed)| {
            matches!(edit, Edit::Correct | Edit::Confirm(_)) && frame_of(timed.when) <= now
        };
        self.waiting.iter().rposition(is_due).map_or(0, |last| last + 1)
    }

    /// Makes the first `count` edits, or all if there are fewer.
    pub fn make(
        &mut self,
        count: usize,
        past: &mut Resimulation,
        live: &Player,
        out: &mut Outlets<'_>,
    ) -> EditOutcome {
        let mut editor = Editor { past, live, latest: None, made: EditOutcome::default() };
        for (edit, timed) in self.waiting.drain(..count.min(self.waiting.len())) {
            editor.make(edit, timed, out);
        }
        editor.made
    }
}

/// What came of some edits.
#[derive(Default)]
pub(super) struct EditOutcome {
    /// The newest tick that they confirmed all before.
    pub confirmed_before: Option<EntryId>,
    /// Commands that could not be taken back or put in, for lack of room in the log.
    pub missed: u64,
}

fn frame_of(when: When) -> Frame {
    if let When::Frame(frame) = when { frame } else { Frame(0) }
}

struct Editor<'a> {
    past: &'a mut Resimulation,
    live: &'a Player,
    /// What this correction put in last.
    latest: Option<EntryId>,
    made: EditOutcome,
}

impl Editor<'_> {
    fn make(&mut self, edit: Edit, timed: Timed, out: &mut Outlets<'_>) {
        let now = self.live.cell();
        match edit {
            Edit::Insert { id, place, is_new } => {
                let Some(link) = self.insert(id, place, timed, out) else { return };
                let Entry { cell, timed, .. } = self.past.log().get(link).clone();
                if let Command::Post(post) = &timed.command
                    && is_new
                    && cell < now
                {
                    self.past.expect(post);
                }
            }
            Edit::Move(id, place) => {
                let Some(Entry { cell, mut timed, .. }) = self.remove(id) else { return };
                if let Command::Post(post) = &mut timed.command {
                    post.admission = Admission::Local;
                    if post.late == Late::FromStart && matches!(timed.when, When::Now | When::Frame(_)) {
                        timed.when = When::Frame(frame_of(timed.when).max(cell));
                    }
                }
                self.insert(id, place, timed, out);
            }
            Edit::Retract { id, play } => match (self.remove(id), play) {
                (Some(Entry { cell, timed: Timed { command: Command::Post(post), .. }, .. }), Some(_))
                    if cell == now =>
                {
                    (out.notices)(never_began(&post, now));
                }
                (Some(_), _) => {}
                (None, Some(play)) => {
                    let cancel =
                        Timed { when: When::Now, command: Command::Cancel(play, Reason::RolledBack) };
                    self.insert(id, Place { after: id, frame: Frame(0) }, cancel, out);
                }
                (None, None) => self.made.missed += 1,
            },
            Edit::Disown(id) => {
                let Some((link, cell)) = self.find(id) else { return };
                if let Command::Post(post) = &mut self.past.edit(cell, self.live).command_mut(link).command {
                    post.admission = Admission::Phantom;
                }
            }
            Edit::Confirm(id) => self.made.confirmed_before = Some(id),
            Edit::Correct => self.latest = None,
            Edit::Tick(_) | Edit::Tag(_) => {}
        }
    }

    fn find(&mut self, id: EntryId) -> Option<(Link, Frame)> {
        self.past.keep(self.live);
        let log = self.past.log();
        log.find(id).map(|link| (link, log.get(link).cell))
    }

    fn remove(&mut self, id: EntryId) -> Option<Entry> {
        let (link, cell) = self.find(id)?;
        let log = self.past.edit(cell, self.live);
        let entry = log.get(link).clone();
        log.remove(link);
        Some(entry)
    }

    /// A command whose place has left the log goes as far back as it can.
    fn insert(&mut self, id: EntryId, place: Place, mut timed: Timed, out: &Outlets<'_>) -> Option<Link> {
        self.past.make_room(self.live, out);
        let (oldest, now, log) = (self.past.keep(self.live), self.live.cell(), self.past.log());
        let mut previous = log.find(place.after).or_else(|| log.find(self.latest?));
        // A tick that the game never began lies some cells after the last that it did.
        let mut cell =
            Frame(now.0.saturating_sub((now - place.frame.min(now)).next_multiple_of(CELL as u64)));
        for (link, next) in log.after(previous) {
            if next.cell >= cell || next.id.is_some() {
                cell = cell.min(next.cell);
                break;
            }
            previous = Some(link);
        }
        cell = cell.max(previous.map_or(oldest, |previous| log.get(previous).cell));
        if let Command::Post(post) = &mut timed.command
            && post.late == Late::FromStart
        {
            post.late = Late::Elapsed;
        }
        let link = self.past.edit(cell, self.live).insert(previous, Entry { cell, id: Some(id), timed });
        self.made.missed += u64::from(link.is_none());
        self.latest = Some(id);
        link
    }
}
