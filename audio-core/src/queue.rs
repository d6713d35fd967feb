//! A wait-free queue of commands, in which a move takes a fifth of the room of any other.
//!
//! Games move thousands of emitters a frame, and the cost of a move is the cache lines that it touches. So the
//! order of all commands is kept in a ring of small entries, and what does not fit in one lies in a second ring.

use cuewire_dsp::cache::prefetch;
use cuewire_model::EmitterId;
use cuewire_model::command::{Command, Timed, When};
use cuewire_model::rollback::Edit;
use cuewire_model::space::{BodyChange, Pose};
use rtrb::{Consumer, Producer, RingBuffer};

/// Room is fetched into the cache this many entries early, since a write that misses holds up the next call.
const AHEAD: usize = 3;

/// A move of an emitter.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// Which.
    pub emitter: EmitterId,
    /// Where to.
    pub pose: Pose,
    /// With no sweep.
    pub is_teleport: bool,
}

impl Move {
    /// The command that it stands for.
    #[inline(always)]
    pub fn at(self, when: When) -> Timed {
        let change = if self.is_teleport { BodyChange::Teleport } else { BodyChange::Move };
        Timed { when, command: Command::Emitter(self.emitter, change(self.pose)) }
    }
}

/// A command, with the edit that says what it is to a rollback. The two are read as two commands, in one cell.
pub(crate) type Tagged = (Option<Edit>, Timed);

#[derive(Debug)]
enum Entry {
    /// On the next frame to be mixed.
    Move(Move),
    /// The next of the second ring, with its tag.
    Command(Option<Edit>),
}

pub(crate) fn new(capacity: usize) -> (Writer, Reader) {
    let (entries, entries_out) = RingBuffer::new(capacity);
    let (commands, commands_out) = RingBuffer::new(capacity);
    (Writer { entries, commands }, Reader { entries: entries_out, commands: commands_out, begun: (0, 0) })
}

/// A command goes in before its entry and leaves before it, so there is room for it whenever there is for that.
#[derive(Debug)]
pub(crate) struct Writer {
    entries: Producer<Entry>,
    commands: Producer<Timed>,
}

impl Writer {
    #[inline]
    pub fn room(&self) -> usize {
        self.entries.slots()
    }

    /// Writes all of `commands` so that the reader sees them together. The caller has seen that there is room.
    #[inline(always)]
    pub fn write(&mut self, commands: impl ExactSizeIterator<Item = Tagged>) {
        let Ok(entries) = self.entries.write_chunk_uninit(commands.len()) else { return };
        entries.fill_from_iter(commands.map_while(|(tag, timed)| {
            fetch_room(&mut self.commands, AHEAD);
            self.commands.push(timed).ok().map(|()| Entry::Command(tag))
        }));
    }

    /// Says whether there was room.
    #[inline(always)]
    pub fn write_move(&mut self, step: Move) -> bool {
        fetch_room(&mut self.entries, 4 * AHEAD);
        self.entries.push(Entry::Move(step)).is_ok()
    }

    /// Writes moves together and counts them. It takes none unless it can tell that all will fit.
    #[inline(always)]
    pub fn write_moves(&mut self, steps: &mut impl Iterator<Item = Move>) -> usize {
        let room = steps.size_hint().1.and_then(|most| self.entries.write_chunk_uninit(most).ok());
        room.map_or(0, |room| room.fill_from_iter(steps.map(Entry::Move)))
    }
}

#[inline(always)]
fn fetch_room<T>(ring: &mut Producer<T>, ahead: usize) {
    if let Ok(mut free) = ring.write_chunk_uninit(ahead + 1) {
        free.as_mut_slices().0.last().into_iter().for_each(prefetch);
    }
}

pub(crate) struct Reader {
    entries: Consumer<Entry>,
    commands: Consumer<Timed>,
    /// How far into each ring a read has got.
    begun: (usize, usize),
}

impl Reader {
    pub fn waiting(&self) -> usize {
        self.entries.slots()
    }

    /// Takes the first `count` of those that are waiting.
    #[inline]
    pub fn read(&mut self, count: usize, mut take: impl FnMut(&Timed)) {
        let Ok(entries) = self.entries.read_chunk(count) else { return };
        let Ok(commands) = self.commands.read_chunk(self.commands.slots()) else { return };
        let ((first, second), (early, late)) = (entries.as_slices(), commands.as_slices());
        let command = |place: usize| early.get(place).or_else(|| late.get(place - early.len()));
        let (begun, taken) = (&mut self.begun.0, &mut self.begun.1);
        for entry in first.iter().chain(second) {
            *begun += 1;
            match *entry {
                Entry::Move(step) => take(&step.at(When::Now)),
                Entry::Command(tag) => {
                    let Some(timed) = command(*taken) else { continue };
                    *taken += 1;
                    command(*taken).into_iter().for_each(prefetch);
                    if let Some(tag) = tag {
                        take(&Timed { when: When::Now, command: Command::Rollback(tag) });
                    }
                    take(timed);
                }
            }
        }
        commands.commit(*taken);
        entries.commit_all();
        self.begun = (0, 0);
    }

    /// After a panic in a read, lets go of what it had given out, so that nothing is carried out twice.
    pub fn finish_broken_read(&mut self) {
        let (entries, commands) = std::mem::take(&mut self.begun);
        self.commands.read_chunk(commands).into_iter().for_each(|chunk| chunk.commit_all());
        self.entries.read_chunk(entries).into_iter().for_each(|chunk| chunk.commit_all());
    }
}
