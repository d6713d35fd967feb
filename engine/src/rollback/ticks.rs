//! When each tick was first simulated.

use std::collections::VecDeque;

use cuewire_dsp::Frame;

use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Ticks {
    /// In rising order.
    pub marks: VecDeque<(u64, Frame)>,
    /// The tick that the game is in, or that it has gone back to.
    pub current: u64,
    /// This and all before it can no longer change.
    pub confirmed: Option<u64>,
}

impl Ticks {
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
        self.marks.back().is_none_or(|last| tick > last.0)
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

    /// A tick that is not resimulated happens now, even if it has been seen before.
    pub fn mark(&mut self, tick: u64, now: Frame) {
        if tick != self.current || self.is_new(tick) {
            self.marks.truncate(self.marks.partition_point(|mark| mark.0 < tick));
            self.marks.push_back((tick, now));
        }
    }

    /// A tick that the game never began lies evenly between its neighbours.
    pub fn frame_of(&self, tick: u64) -> Frame {
        let after = self.marks.partition_point(|mark| mark.0 < tick);
        match (self.marks.get(after.wrapping_sub(1)), self.marks.get(after)) {
            (Some(before), Some(after)) => {
                let frames = u128::from(after.1 - before.1) * u128::from(tick - before.0);
                before.1 + (frames / u128::from(after.0 - before.0)) as u64
            }
            (Some(only), None) | (None, Some(only)) => only.1,
            (None, None) => Frame(0),
        }
    }

    pub fn confirm(&mut self, tick: u64) {
        self.confirmed = self.confirmed.max(Some(tick.min(self.current)));
        // The last confirmed mark stays, for the ticks after it.
        while self.marks.get(1).is_some_and(|next| next.0 <= tick) {
            self.marks.pop_front();
        }
    }
}
