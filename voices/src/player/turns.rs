//! Queues of events that play one at a time, as lines of dialogue do.

use std::cmp::Reverse;

use cuewire_dsp::Frame;
use cuewire_model::bank::Queue;
use cuewire_model::command::Admission;
use cuewire_model::notice::Reason;
use cuewire_model::{Capacities, Id, clone_in_place};
use serde::{Deserialize, Serialize};

use super::Player;
use crate::overflow::Limit;
use crate::play::Outlets;
use crate::store::{self, PlayIndex};
use crate::time::schedule::Item;
use crate::tree::Stop;

/// The most queues in which something plays at once.
const MOST_QUEUES: usize = 256;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Turn {
    queue: Id,
    /// The play that has it, with its priority.
    holder: Option<(PlayIndex, u8)>,
    /// The frame on which the last holder ended. A post from before that starts there.
    free_since: i128,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Waiter {
    queue: Id,
    play: PlayIndex,
    priority: u8,
    /// It gives up on this frame.
    until: Frame,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Turns {
    turns: Vec<Turn>,
    /// In order of arrival.
    waiters: Vec<Waiter>,
}

clone_in_place!(Turns { turns, waiters });

impl Turns {
    pub fn reserve(&mut self, capacities: &Capacities) {
        store::reserve(&mut self.turns, MOST_QUEUES);
        store::reserve(&mut self.waiters, capacities.scheduled as usize + 1);
    }

    fn of(&mut self, queue: Id) -> Option<&mut Turn> {
        if self.turns.iter().all(|turn| turn.queue != queue) {
            if self.turns.len() >= MOST_QUEUES {
                self.turns.retain(|turn| turn.holder.is_some());
            }
            let new = Turn { queue, holder: None, free_since: i128::MIN };
            self.turns.extend(Some(new).filter(|_| self.turns.len() < MOST_QUEUES));
        }
        self.turns.iter_mut().find(|turn| turn.queue == queue)
    }
}

impl Player {
    /// The age at which a post begins, unless it must wait in its queue.
    #[inline]
    pub(super) fn take_turn(
        &mut self,
        index: PlayIndex,
        age: u64,
        out: &mut Outlets<'_>,
    ) -> Result<Option<u64>, Reason> {
        let event = out.event(&self.plays[index]);
        event.queue.map_or(Ok(Some(age)), |queue| self.queue_up(index, (queue, event.priority), age, out))
    }

    #[cold]
    fn queue_up(
        &mut self,
        index: PlayIndex,
        (queue, priority): (Queue, u8),
        age: u64,
        out: &mut Outlets<'_>,
    ) -> Result<Option<u64>, Reason> {
        let (play, now, has_room) = (&self.plays[index], self.env.timing.now(), self.has_room_to_schedule());
        let (posted, sequence) = (play.posted, play.sequence);
        if let Some(waiter) = self.turns.waiters.iter().find(|waiter| waiter.play == index) {
            self.intake.book_frame(Item::Post(index), waiter.until, sequence);
            return if now < waiter.until { Ok(None) } else { Err(Reason::QueueTimeout) };
        }
        // What nobody can hear keeps nobody waiting.
        let is_distant = play.unheard_because() == Some(Reason::OutOfRange);
        if play.progress.in_queue || is_distant || play.post.admission == Admission::Phantom {
            return Ok(Some(age));
        }
        let until = queue
            .timeout
            .map_or(i128::MAX, |seconds| posted + i128::from(self.env.timing.rate().frames(seconds)));
        let was_admitted = play.was_admitted();
        let Some(turn) = self.turns.of(queue.id).filter(|turn| has_room || turn.holder.is_none()) else {
            self.overflows.add(Limit::Scheduled, true);
            return Err(Reason::Full);
        };
        let play = &mut self.plays[index];
        let Some((holder, held_at)) = turn.holder else {
            let start = if was_admitted { posted } else { posted.max(turn.free_since) };
            if start > until {
                return Err(Reason::QueueTimeout);
            }
            (turn.holder, play.progress.in_queue, play.posted) = (Some((index, priority)), true, start);
            return Ok(Some(age.saturating_sub((start - posted) as u64)));
        };
        if was_admitted {
            return Ok(Some(age));
        }
        (play.progress.in_queue, play.post.age) = (true, 0);
        let interrupts = queue.interrupts && priority > held_at;
        let until = Frame(until.clamp(now.0.into(), u64::MAX.into()) as u64);
        // It does not give up while the play that it has stopped fades.
        let until = if interrupts { Frame::NEVER } else { until };
        self.turns.waiters.push(Waiter { queue: queue.id, play: index, priority, until });
        self.intake.book_frame(Item::Post(index), until, sequence);
        if interrupts {
            self.stop(holder, Stop::plain(Reason::Stolen), out);
        }
        Ok(None)
    }

    /// Takes a play out of its queue, if it is in one. Its turn goes to the first of the highest priority.
    #[inline]
    pub(super) fn leave_queue(&mut self, index: PlayIndex, frames_ago: i64) {
        if !std::mem::take(&mut self.plays[index].progress.in_queue) {
            return;
        }
        let (Turns { turns, waiters }, now) = (&mut self.turns, self.env.timing.now());
        waiters.retain(|waiter| waiter.play != index);
        let Some(turn) = turns.iter_mut().find(|turn| turn.holder.is_some_and(|holder| holder.0 == index))
        else {
            return;
        };
        let own = waiters.iter().enumerate().filter(|waiter| waiter.1.queue == turn.queue);
        let next = own.min_by_key(|waiter| Reverse(waiter.1.priority)).map(|waiter| waiter.0);
        turn.holder = next.map(|place| waiters.remove(place)).map(|waiter| (waiter.play, waiter.priority));
        turn.free_since = i128::from(now.0) - i128::from(frames_ago);
        if let Some((play, _)) = turn.holder {
            self.intake.book_frame(Item::Post(play), now, self.plays[play].sequence);
        }
    }
}
