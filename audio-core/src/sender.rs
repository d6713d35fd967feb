//! The sending end of a queue of commands, and what happens when it is full.

use cuewire_model::command::{Command, Timed, When};
use cuewire_model::rollback::Edit;

use crate::batches::{BatchId, Batches};
use crate::queue::{self, Move, Reader, Tagged, Writer};
use crate::thinning::ThinnedQueue;

/// Room beyond the capacity that posts cannot take, so that a stop after a flood of them goes straight in.
const RESERVED: usize = 256;
/// A correction can retract every command of the history, and insert as many, for as many ticks.
const EDITS_PER_ENTRY: usize = 3;

/// The most commands that a queue of this capacity can hold.
pub(crate) fn queue_length(capacity: usize) -> usize {
    capacity + RESERVED
}

/// The queue has no room for a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the queue to the audio thread is full")]
pub struct Full;

/// Sends commands in order. Once reserved, it allocates only while the queue is overflowing or batches overlap.
#[derive(Debug)]
pub struct Sender {
    ring: Writer,
    capacity: usize,
    /// So many of the newest edits and tagged commands in the backlog are never thinned.
    most_edits: usize,
    /// What did not fit in the ring, or is being gathered.
    held: ThinnedQueue<()>,
    /// Calls of [`Self::begin_batch`] that have not ended.
    open_batches: u32,
    game_batches: Batches,
    sent: u64,
}

impl Sender {
    pub(crate) fn new(capacity: usize, history: usize) -> (Self, Reader) {
        let (length, most_edits) = (queue_length(capacity), EDITS_PER_ENTRY * history + RESERVED);
        let (ring, consumer) = queue::new(length);
        let (held, game_batches) = (ThinnedQueue::new(length, most_edits), Batches::new(length, most_edits));
        (Self { ring, capacity, most_edits, held, open_batches: 0, game_batches, sent: 0 }, consumer)
    }

    /// Makes room to gather a whole ring's worth. A queue that is never used needs none.
    pub fn reserve(&mut self) {
        self.held.reserve();
    }

    /// The same for the game's batches.
    pub(crate) fn reserve_batches(&mut self) {
        self.game_batches.reserve();
    }

    /// Only a post can fail. Anything else waits for room, and of two values for one thing the newer is kept.
    #[inline]
    pub fn send(&mut self, timed: Timed) -> Result<(), Full> {
        self.send_tagged(None, timed)
    }

    /// The same, with an [`Edit::Tag`] or [`Edit::Insert`] to go just before the command.
    #[inline]
    pub fn send_tagged(&mut self, tag: Option<Edit>, timed: Timed) -> Result<(), Full> {
        let is_direct = self.open_batches == 0 && self.flush() && !self.game_batches.any_open();
        // A post does not lose its place to the rest of its own correction.
        let backlog = if matches!(tag, Some(Edit::Insert { .. })) { self.most_edits } else { 0 };
        if matches!(timed.command, Command::Post(_))
            && self.ring.room() + backlog <= RESERVED + self.waiting()
        {
            return Err(Full);
        }
        if is_direct && self.ring.room() > 0 {
            self.sent += 1;
            self.ring.write(std::iter::once((tag, timed)));
        } else {
            self.hold((tag, timed));
        }
        Ok(())
    }

    /// A short way to send a move.
    #[inline(always)]
    pub fn send_move(&mut self, when: When, step: Move) {
        if self.is_direct(when) && self.ring.write_move(step) {
            self.sent += 1;
        } else {
            self.hold((None, step.at(when)));
            self.flush();
        }
    }

    /// The same for a batch of them.
    #[inline(always)]
    pub fn send_moves(&mut self, when: When, steps: impl Iterator<Item = Move>) {
        let mut steps = steps.fuse();
        if self.is_direct(when) {
            self.sent += self.ring.write_moves(&mut steps) as u64;
        }
        steps.for_each(|step| self.hold((None, step.at(when))));
        self.flush();
    }

    #[inline(always)]
    fn is_direct(&self, when: When) -> bool {
        matches!(when, When::Now)
            && self.open_batches == 0
            && self.held.len() == 0
            && !self.game_batches.any_open()
    }

    #[inline]
    fn waiting(&self) -> usize {
        self.held.len() + self.game_batches.held()
    }

    fn hold(&mut self, command: Tagged) {
        self.sent += 1;
        if self.game_batches.any_open() {
            self.game_batches.hold(command)
        } else {
            self.held.push((), command)
        }
    }

    /// Opens a batch of the game's on this thread. It may overlap others, and be closed on any thread.
    pub fn open_game_batch(&mut self, batch: BatchId) {
        self.game_batches.open(batch);
    }

    /// Sends what only this batch was holding back.
    pub fn close_game_batch(&mut self, batch: BatchId) {
        self.game_batches.close(batch, |command| self.held.push((), command));
        self.flush();
    }

    /// Holds what is sent until the matching [`Self::end_batch`], so that it all takes effect in one cell.
    /// No other thread may send in between.
    pub fn begin_batch(&mut self) {
        self.open_batches += 1;
    }

    /// Sends the batch, unless it is inside another.
    pub fn end_batch(&mut self) {
        self.open_batches = self.open_batches.saturating_sub(1);
        self.flush();
    }

    /// Sends what has been waiting for room, and says whether nothing is left.
    #[inline]
    pub fn flush(&mut self) -> bool {
        if self.held.len() > 0 && self.open_batches == 0 {
            // A batch goes whole, unless it is longer than the whole ring.
            let count = self.held.len().min(self.capacity + RESERVED);
            if self.ring.room() >= count {
                self.ring.write(self.held.take_first(count));
            }
        }
        self.held.len() == 0
    }

    /// How many commands have been sent.
    pub fn sent(&self) -> u64 {
        self.sent
    }

    /// How many of those no longer wait for the audio thread.
    pub fn taken(&self) -> u64 {
        self.sent - (self.waiting() + self.capacity + RESERVED - self.ring.room()) as u64
    }

    /// Values that were lost because the audio thread took nothing for too long.
    pub fn dropped(&self) -> u64 {
        self.held.dropped() + self.game_batches.dropped()
    }
}

#[cfg(test)]
mod tests {
    use cuewire_dsp::Frame;
    use cuewire_model::command::{Plays, Post, Scope};
    use cuewire_model::space::Pose;
    use cuewire_model::{EmitterId, Handle, Id};

    use super::*;

    fn now(command: Command) -> Timed {
        Timed { when: When::Now, command }
    }

    fn set(value: f32) -> Timed {
        now(Command::SetParameter { scope: Scope::Global, parameter: Id(1), value, glide: None })
    }

    #[test]
    fn a_flood_refuses_posts_and_keeps_every_stop_and_the_newest_value() {
        let (mut sender, mut ring) = Sender::new(8, 100);
        let post = |number| now(Command::Post(Post::new(Handle(number), Id(0), 0)));
        assert_eq!((0..80).filter(|&number| sender.send(post(number)).is_ok()).count(), 8);
        for number in 0..5_000 {
            sender.send(now(Command::Stop { plays: Plays::Handle(Handle(number)), fade: 0.0 })).unwrap();
            sender.send(set(number as f32)).unwrap();
        }
        let mut arrived = Vec::new();
        while !(sender.flush() && ring.waiting() == 0) {
            ring.read(1, |timed| arrived.push(timed.clone()));
        }
        assert_eq!(
            arrived.iter().filter(|timed| matches!(timed.command, Command::Stop { .. })).count(),
            5_000
        );
        assert_eq!(arrived.last(), Some(&set(4_999.0)));
    }

    #[test]
    fn moves_keep_their_order_among_other_commands_whether_or_not_they_fit() {
        let step = |number: u64| Move {
            emitter: EmitterId(number),
            pose: Pose::default(),
            is_teleport: number == 3,
        };
        let (mut sender, mut ring) = Sender::new(8, 100);
        let (mut sent, mut arrived) = (Vec::new(), Vec::new());
        for round in 0..200 {
            let when = if round % 7 == 0 { When::Frame(Frame(round)) } else { When::Now };
            sender.send_move(when, step(round));
            sender.send(set(round as f32)).unwrap();
            sender.send_moves(when, (1000..1000 + round).map(step));
            sent.extend([step(round).at(when), set(round as f32)]);
            sent.extend((1000..1000 + round).map(|number| step(number).at(when)));
            // The last three are left, so that later batches find too little room.
            let left = if sender.flush() { 3 } else { 0 };
            ring.read(ring.waiting().saturating_sub(left), |timed| arrived.push(timed.clone()));
        }
        while !(sender.flush() && ring.waiting() == 0) {
            ring.read(1, |timed| arrived.push(timed.clone()));
        }
        assert!(arrived == sent);
        assert_eq!((sender.sent(), sender.taken()), (sent.len() as u64, sent.len() as u64));
    }

    #[test]
    fn a_backlog_keeps_the_newest_tagged_commands_and_the_value_from_before_them() {
        let (mut sender, mut ring) = Sender::new(8, 100);
        let tag = |number| Edit::Tag(cuewire_model::rollback::EntryId(number));
        sender.begin_batch();
        (0..5_000).for_each(|number| sender.send_tagged(Some(tag(number)), set(number as f32)).unwrap());
        sender.held.thin();
        sender.end_batch();
        let mut arrived = Vec::new();
        while !(sender.flush() && ring.waiting() == 0) {
            ring.read(1, |timed| arrived.push(timed.clone()));
        }
        let first = 5_000 - sender.most_edits as u64;
        let tagged =
            (first..5_000).flat_map(|number| [now(Command::Rollback(tag(number))), set(number as f32)]);
        assert!(arrived == Vec::from_iter([set((first - 1) as f32)].into_iter().chain(tagged)));
    }

    #[test]
    fn a_batch_arrives_whole_or_not_yet() {
        let (mut sender, ring) = Sender::new(8, 100);
        sender.begin_batch();
        (0..3).for_each(|value| sender.send(set(value as f32)).unwrap());
        assert_eq!(ring.waiting(), 0);
        sender.end_batch();
        assert_eq!(ring.waiting(), 3);
    }
}
