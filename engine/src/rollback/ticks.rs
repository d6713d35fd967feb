//! When each tick was first simulated.

use std::collections::VecDeque;

use cuewire_dsp::Frame;
use cuewire_model::rollback::EntryId;

use crate::{Error, Result};

/// The start of a tick.
#[derive(Clone, Copy)]
struct Mark {
    tick: u64,
    frame: Frame,
    id: EntryId,
}

#[derive(Default)]
pub(super) struct Ticks {
    /// In rising order.
    marks: VecDeque<Mark>,
    /// How many have been made.
    count: u64,
    current: u64,
    /// This and all before it can no longer change.
    confirmed: Option<u64>,
}

impl Ticks {
    pub fn reserve(&mut self, capacity: usize) {
        self.marks.reserve(capacity.saturating_sub(self.marks.len()));
    }

    /// The tick that the game is in, or that it has gone back to.
    pub fn current(&self) -> u64 {
        self.current
    }

    /// That tick, if it can be rolled back.
    #[inline]
    pub fn open(&self) -> Option<u64> {
        Some(self.current).filter(|&tick| !self.marks.is_empty() && Some(tick) > self.confirmed)
    }

    /// Whether the game may begin, or give a command for, this tick.
    pub fn check(&self, tick: u64, is_resimulating: bool) -> Result<()> {
        let cure = if is_resimulating {
            ""
        } else {
            " (call `roll_back` to go back, or `forget_ticks` to start again)"
        };
        match tick < self.current {
            true => Err(Error::invalid("a tick", format_args!("{} or later{cure}", self.current), tick)),
            false => Ok(()),
        }
    }

    pub fn is_new(&self, tick: u64) -> bool {
        self.marks.back().is_none_or(|last| tick > last.tick)
    }

    pub fn go_back(&mut self, tick: u64) -> Result<()> {
        if let Some(confirmed) = self.confirmed.filter(|&confirmed| tick <= confirmed) {
            let expected = format_args!(
                "after {confirmed}, the last that was confirmed or that fell out of `Capacities::history`"
            );
            return Err(Error::invalid("the tick to roll back to", expected, tick));
        }
        self.current = self.current.min(tick);
        Ok(())
    }

    /// Enters a tick that is being resimulated.
    pub fn revisit(&mut self, tick: u64) {
        self.current = tick;
    }

    /// Enters a tick that happens now, even if it has been seen before. Gives the id of its start, if it starts.
    pub fn begin(&mut self, tick: u64, frame: Frame) -> Option<EntryId> {
        (std::mem::replace(&mut self.current, tick) != tick || self.is_new(tick)).then(|| {
            let id = self.next_id();
            self.marks.truncate(self.marks.partition_point(|mark| mark.tick < tick));
            self.marks.push_back(Mark { tick, frame, id });
            self.count += 1;
            id
        })
    }

    /// Odd, where those of commands are even.
    fn next_id(&self) -> EntryId {
        EntryId(2 * self.count + 1)
    }

    /// The start of a tick, or else of the last before it that the game began.
    pub fn start_of(&self, tick: u64) -> EntryId {
        let place = self.marks.partition_point(|mark| mark.tick <= tick).saturating_sub(1);
        self.marks.get(place).map_or(self.next_id(), |mark| mark.id)
    }

    /// The first start that a rollback can go back to. The game may yet name ticks that it has passed over.
    pub fn first_open(&self) -> EntryId {
        self.start_of(self.confirmed.map_or(0, |tick| tick.saturating_add(1)))
    }

    /// A tick that the game never began lies evenly between its neighbours.
    pub fn frame_of(&self, tick: u64) -> Frame {
        let after = self.marks.partition_point(|mark| mark.tick < tick);
        match (self.marks.get(after.wrapping_sub(1)), self.marks.get(after)) {
            (Some(before), Some(after)) => {
                let frames = u128::from(after.frame - before.frame) * u128::from(tick - before.tick);
                before.frame + (frames / u128::from(after.tick - before.tick)) as u64
            }
            (Some(only), None) | (None, Some(only)) => only.frame,
            (None, None) => Frame(0),
        }
    }

    /// The tick to confirm, if there are more than this many.
    pub fn overflow(&self, capacity: usize) -> Option<u64> {
        self.marks.get(1).filter(|_| self.marks.len() > capacity).map(|mark| mark.tick)
    }

    pub fn confirm(&mut self, tick: u64) {
        self.confirmed = self.confirmed.max(Some(tick.min(self.current)));
        // The last confirmed mark stays, for the ticks after it.
        while self.marks.get(1).is_some_and(|next| next.tick <= tick) {
            self.marks.pop_front();
        }
    }

    /// Lets the game count from any number.
    pub fn start_again(&mut self) {
        self.marks.clear();
        (self.current, self.confirmed) = (0, None);
    }
}
