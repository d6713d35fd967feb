//! The sending end of a queue of commands, and what happens when it is full.

use std::collections::VecDeque;

use cuewire_dsp::cache::{prefetch, prefetch_bytes};
use cuewire_voices::command::{Command, Timed, When};
use rtrb::{Consumer, Producer, RingBuffer};
use rustc_hash::FxHashSet;

/// Room beyond the capacity that posts cannot take, so that a stop after a flood of them goes straight in.
const RESERVED: usize = 256;
/// Room for a command is fetched into the cache this many commands early.
const AHEAD: usize = 3;
/// The backlog may grow to this many queues' worth of distinct values. Then the oldest are dropped, but no stop.
const LONGEST_BACKLOG: usize = 4;

/// The queue has no room for a post.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the queue to the audio thread is full")]
pub struct Full;

/// Sends commands in order. It allocates only while the queue is overflowing.
#[derive(Debug)]
pub struct Sender {
    ring: Producer<Timed>,
    capacity: usize,
    /// An open batch, and what did not fit in the ring.
    held: VecDeque<Timed>,
    /// The backlog is thinned when it reaches this length.
    thin_at: usize,
    open_batches: u32,
    dropped: u64,
    sent: u64,
}

impl Sender {
    pub(crate) fn new(capacity: usize) -> (Self, Consumer<Timed>) {
        let (ring, consumer) = RingBuffer::new(capacity + RESERVED);
        let held = VecDeque::with_capacity(capacity + RESERVED);
        (
            Self { ring, capacity, held, thin_at: capacity + RESERVED, open_batches: 0, dropped: 0, sent: 0 },
            consumer,
        )
    }

    /// Only a post can fail. Anything else waits for room, and of two values for one thing the newer is kept.
    #[inline]
    pub fn send(&mut self, timed: Timed) -> Result<(), Full> {
        let is_direct = self.open_batches == 0 && self.flush();
        if matches!(timed.command, Command::Post(_)) && self.ring.slots() <= RESERVED + self.held.len() {
            return Err(Full);
        }
        if is_direct && !self.ring.is_full() {
            self.sent += 1;
            // The ring is too long to stay in the cache, and a write that misses holds up the next call.
            if let Ok(mut free) = self.ring.write_chunk_uninit(AHEAD + 1) {
                free.as_mut_slices().0.last().into_iter().for_each(prefetch);
            }
            return self.ring.push(timed).map_err(|_| Full);
        }
        self.hold(timed);
        Ok(())
    }

    /// Sends a command that is not a post. It is made where it will lie, which spares copying a post's size.
    #[inline(always)]
    pub fn send_value(&mut self, make: impl FnOnce() -> Timed) {
        if self.open_batches == 0
            && self.held.is_empty()
            && let Ok(mut free) = self.ring.write_chunk_uninit(AHEAD + 1)
        {
            free.as_mut_slices().0.last().into_iter().for_each(prefetch);
            self.sent += free.fill_from_iter(std::iter::once_with(make)) as u64;
        } else {
            self.send_later(make());
        }
    }

    /// The same for a batch of them.
    #[inline(always)]
    pub fn send_values(&mut self, values: impl Iterator<Item = Timed>) {
        let mut values = values.fuse();
        if self.open_batches == 0
            && self.held.is_empty()
            && let Some(most) = values.size_hint().1
            && let Ok(free) = self.ring.write_chunk_uninit(most)
        {
            self.sent += free.fill_from_iter(&mut values) as u64;
        }
        values.for_each(|timed| self.hold(timed));
        self.flush();
    }

    #[inline(never)]
    fn send_later(&mut self, timed: Timed) {
        self.hold(timed);
        self.flush();
    }

    #[inline]
    fn hold(&mut self, timed: Timed) {
        self.sent += 1;
        if self.held.len() >= self.thin_at {
            self.thin();
        }
        if let Some(last) = self.held.back() {
            prefetch_bytes(std::ptr::from_ref(last).wrapping_add(AHEAD + 1), size_of::<Timed>());
        }
        self.held.push_back(timed);
    }

    /// Holds what is sent until the matching [`Self::end_batch`], so that it all takes effect in one cell.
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
        if !self.held.is_empty() && self.open_batches == 0 {
            // A batch goes whole, unless it is longer than the whole ring.
            let count = self.held.len().min(self.capacity + RESERVED);
            if let Ok(chunk) = self.ring.write_chunk_uninit(count) {
                chunk.fill_from_iter(self.held.drain(..count));
                self.thin_at = self.held.len() + self.capacity + RESERVED;
            }
        }
        self.held.is_empty()
    }

    /// How many commands have been sent.
    pub fn sent(&self) -> u64 {
        self.sent
    }

    /// How many of those no longer wait for the audio thread.
    pub fn taken(&self) -> u64 {
        self.sent - (self.held.len() + self.capacity + RESERVED - self.ring.slots()) as u64
    }

    /// Values that were lost because the audio thread took nothing for too long.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    #[cold]
    fn thin(&mut self) {
        let mut newer = FxHashSet::default();
        let mut kept = VecDeque::with_capacity(self.held.capacity());
        for timed in self.held.drain(..).rev() {
            let ends_something = matches!(
                timed.command,
                Command::Stop { .. } | Command::Cancel(..) | Command::DestroyEmitter(_)
            );
            let is_post = matches!(timed.command, Command::Post(_));
            if is_post {
                // A post hears the values that were set before it.
                newer.clear();
            }
            if timed.when == When::Now
                && timed.command.subject().is_some_and(|subject| !newer.insert(subject))
            {
                continue;
            }
            if is_post || ends_something || kept.len() < LONGEST_BACKLOG * (self.capacity + RESERVED) {
                kept.push_front(timed);
            } else {
                self.dropped += 1;
            }
        }
        self.thin_at = kept.len() + self.capacity + RESERVED;
        self.held = kept;
    }
}

#[cfg(test)]
mod tests {
    use cuewire_voices::command::{Plays, Post, Scope};
    use cuewire_voices::{Handle, Id};

    use super::*;

    fn now(command: Command) -> Timed {
        Timed { when: When::Now, command }
    }

    fn set(value: f32) -> Timed {
        now(Command::SetParameter { scope: Scope::Global, parameter: Id(1), value, glide: None })
    }

    #[test]
    fn a_flood_refuses_posts_and_keeps_every_stop_and_the_newest_value() {
        let (mut sender, mut ring) = Sender::new(8);
        let post = |number| now(Command::Post(Post::new(Handle(number), Id(0), 0)));
        assert_eq!((0..80).filter(|&number| sender.send(post(number)).is_ok()).count(), 8);
        for number in 0..5_000 {
            sender.send(now(Command::Stop { plays: Plays::Handle(Handle(number)), fade: 0.0 })).unwrap();
            sender.send(set(number as f32)).unwrap();
        }
        let mut arrived = Vec::new();
        while !(sender.flush() && ring.is_empty()) {
            arrived.extend(ring.pop());
        }
        assert_eq!(
            arrived.iter().filter(|timed| matches!(timed.command, Command::Stop { .. })).count(),
            5_000
        );
        assert_eq!(arrived.last(), Some(&set(4_999.0)));
    }

    #[test]
    fn a_batch_arrives_whole_or_not_yet() {
        let (mut sender, ring) = Sender::new(8);
        sender.begin_batch();
        (0..3).for_each(|value| sender.send(set(value as f32)).unwrap());
        assert_eq!(ring.slots(), 0);
        sender.end_batch();
        assert_eq!(ring.slots(), 3);
    }
}
