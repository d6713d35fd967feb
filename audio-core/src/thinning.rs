//! Keeps a queue that nobody empties within bounds, by leaving out what later commands make needless.

use std::collections::VecDeque;

use cuewire_model::command::{Command, When};
use cuewire_model::mix::MixChange;
use cuewire_model::notice::Reason;
use cuewire_model::rollback::Edit;
use rustc_hash::FxHashMap;

use crate::queue::Tagged;

/// A queue may grow to this many rings' worth of distinct values. Then the oldest are dropped, but no stop.
const LONGEST_BACKLOG: usize = 4;

/// How a command gets to its value. All but a jump start from where earlier commands have left things.
#[derive(Clone, Copy)]
enum Approach {
    Jump = 1,
    /// At the pace that the bank gives, which may be a jump.
    Smoothed = 2,
    Fade = 4,
}

impl Approach {
    fn of(command: &Command) -> Self {
        match *command {
            Command::SetVolume { fade, .. }
            | Command::Mix(MixChange::Volume { fade, .. } | MixChange::Speed { fade, .. })
            | Command::SetParameter { glide: Some(fade), .. }
                if fade > 0.0 =>
            {
                Self::Fade
            }
            Command::SetParameter { glide: None, .. }
            | Command::SetSwitch { at_once: false, .. }
            | Command::Mix(MixChange::State { at_once: false, .. }) => Self::Smoothed,
            _ => Self::Jump,
        }
    }
}

/// Commands in order, each with a label of its holder's.
#[derive(Debug)]
pub(crate) struct ThinnedQueue<L> {
    commands: VecDeque<(L, Tagged)>,
    /// It is thinned when it has grown by this many.
    room: usize,
    thin_at: usize,
    /// So many of the newest edits and tagged commands are never thinned.
    most_edits: usize,
    dropped: u64,
}

impl<L> ThinnedQueue<L> {
    pub fn new(room: usize, most_edits: usize) -> Self {
        Self { commands: VecDeque::new(), room, thin_at: room, most_edits, dropped: 0 }
    }

    /// Makes all the room that it needs until it is thinned.
    pub fn reserve(&mut self) {
        self.commands.reserve_exact(self.room.saturating_sub(self.len()));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.commands.len()
    }

    /// Values that were lost with none to stand in for them.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    pub fn push(&mut self, label: L, command: Tagged) {
        if self.len() >= self.thin_at {
            self.thin();
        }
        self.commands.push_back((label, command));
    }

    pub fn take_first(&mut self, count: usize) -> impl ExactSizeIterator<Item = Tagged> {
        self.thin_at = self.len() - count + self.room;
        self.commands.drain(..count).map(|(_, command)| command)
    }

    /// Hands over, in order, the commands that `stays` does not keep.
    pub fn take_unless(&mut self, mut stays: impl FnMut(&L, &Tagged) -> bool, mut take: impl FnMut(Tagged)) {
        for _ in 0..self.len() {
            match self.commands.pop_front() {
                Some((label, command)) if !stays(&label, &command) => take(command),
                other => self.commands.extend(other),
            }
        }
        self.thin_at = self.thin_at.min(self.len() + self.room);
    }

    #[cold]
    pub fn thin(&mut self) {
        // The approaches of the newer commands, as bits, by subject.
        let mut newer = FxHashMap::<_, u8>::default();
        let mut kept = VecDeque::with_capacity(self.commands.capacity());
        let mut edits = 0;
        for (label, (tag, mut timed)) in self.commands.drain(..).rev() {
            if tag.is_some() || matches!(timed.command, Command::Rollback(_)) {
                // Any of these may be taken back, so it supersedes nothing. Older ones become plain commands.
                if edits < self.most_edits {
                    edits += 1;
                    newer.clear();
                    kept.push_front((label, (tag, timed)));
                    continue;
                }
                match timed.command {
                    Command::Rollback(Edit::Retract { play: Some(play), .. }) => {
                        timed.command = Command::Cancel(play, Reason::RolledBack);
                    }
                    Command::Rollback(edit) => {
                        self.dropped += u64::from(matches!(edit, Edit::Retract { .. }));
                        continue;
                    }
                    _ => {}
                }
            }
            let ends_something = matches!(
                timed.command,
                Command::Stop { .. } | Command::Cancel(..) | Command::DestroyEmitter(_)
            );
            let is_post = matches!(timed.command, Command::Post(_));
            if is_post {
                // A post hears the values that were set before it.
                newer.clear();
            }
            if let Some(subject) = timed.command.subject().filter(|_| timed.when == When::Now) {
                let (seen, approach) =
                    (newer.entry(subject).or_default(), Approach::of(&timed.command) as u8);
                if *seen & (approach | Approach::Jump as u8) != 0 {
                    continue;
                }
                *seen |= approach;
            }
            if is_post || ends_something || kept.len() - edits < LONGEST_BACKLOG * self.room {
                kept.push_front((label, (None, timed)));
            } else {
                self.dropped += 1;
            }
        }
        self.thin_at = kept.len() + self.room;
        self.commands = kept;
    }
}
