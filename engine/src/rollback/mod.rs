//! Rollback: the game resimulates ticks, and only what came out differently reaches the audio thread.
//!
//! Commands that belong to a tick are kept in a history. Going back takes them out, the game gives them again,
//! and `correction` sends the difference between the two.

mod correction;
mod deed;
mod history;
mod mirror;
mod posting;
mod standing;
mod ticks;

use cuewire_dsp::Frame;
use cuewire_model::Id;
use cuewire_model::command::{Post, When};
pub(crate) use history::History;

use crate::net::Dispatch;
use crate::{Error, Result, check};

/// Ten seconds at 60 Hz.
const MAX_TOLERANCE_TICKS: u32 = 600;

/// The history, with the way out for its corrections, borrowed for one call.
pub(crate) struct Rollback<'a> {
    history: &'a mut History,
    out: Dispatch<'a>,
}

impl<'a> Rollback<'a> {
    pub fn new(history: &'a mut History, out: Dispatch<'a>) -> Self {
        Self { history, out }
    }

    /// Gives the frame that the tick began on, if it is being resimulated.
    pub fn begin_tick(&mut self, tick: u64, now: Frame) -> Result<Option<Frame>> {
        self.history.ticks.check(tick, self.history.resimulation.is_some())?;
        if self.history.ticks.is_new(tick) {
            self.correct(now)?;
        }
        let is_resimulated = self.history.resimulation.is_some();
        let frame = self.history.begin_tick(tick, now);
        if !is_resimulated {
            self.cancel_strays(tick, now)?;
        }
        self.make_room_in_history(now)?;
        Ok(is_resimulated.then_some(frame))
    }

    pub fn go_back(&mut self, tick: u64) -> Result<()> {
        if self.history.is_rolling_back {
            return Err(Error::invalid(
                "`roll_back`",
                "called after the last `end_rollback`",
                "inside a rollback",
            ));
        }
        self.history.ticks.go_back(tick)?;
        self.history.undo_from(tick, self.out.chooser);
        Ok(())
    }

    pub fn end(&mut self, now: Frame) -> Result<()> {
        if !std::mem::take(&mut self.history.is_rolling_back) {
            return Err(Error::invalid("`end_rollback`", "called after `roll_back`", "outside a rollback"));
        }
        self.correct(now)
    }

    pub fn confirm_tick(&mut self, tick: u64, now: Frame) -> Result<()> {
        // What is being resimulated is not known yet.
        let last = self.history.resimulation.as_ref().map_or(Some(tick), |going| going.from.checked_sub(1));
        last.map_or(Ok(()), |last| self.confirm(tick.min(last), now))
    }

    pub fn forget_ticks(&mut self, now: Frame) -> Result<()> {
        self.history.is_rolling_back = false;
        self.correct(now)?;
        self.cancel_strays(u64::MAX, now)?;
        self.confirm(u64::MAX, now)?;
        self.history.start_again();
        self.out.forget_keys();
        Ok(())
    }

    pub fn set_tolerance(&mut self, ticks: u32) -> Result<()> {
        self.history.tolerance = check::within("the tolerance", ticks, 0..=MAX_TOLERANCE_TICKS)?.into();
        Ok(())
    }

    fn post_here(&mut self, when: When, post: Post, scene: Option<Id>) -> Result<()> {
        let sent = self.out.post_here(when, post, scene);
        self.out.audio.take_unplayed().inspect(|ended| self.history.hear(ended));
        sent
    }

    /// A history that is full lets go of its oldest tick.
    fn make_room_in_history(&mut self, now: Frame) -> Result<()> {
        while let Some(oldest) = self.history.overflow() {
            self.confirm(oldest, now)?;
        }
        Ok(())
    }
}
