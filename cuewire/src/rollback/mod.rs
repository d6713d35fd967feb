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
use cuewire_model::command::When;
pub(crate) use history::History;

use crate::engine::Control;
use crate::{Engine, Error, Result, check};

/// Ten seconds at 60 Hz.
const MAX_TOLERANCE_TICKS: u32 = 600;

impl Engine {
    /// Begins a tick of the game's simulation, and gives the same engine with every command belonging to that tick,
    /// so that it can be [rolled back](Self::roll_back). Call it on every tick, resimulated ones too.
    ///
    /// What such a post sounds like depends on its tick, event and emitter, and not on what was mispredicted
    /// before it. Posts for other machines are not rolled back: give them a [key](crate::PostBuilder::key).
    /// The first call allocates the history, and so does destroying an emitter or unsetting a value in a tick.
    ///
    /// ```no_run
    /// # let engine = cuewire::Engine::builder(cuewire::Bank::empty()).inert()?;
    /// engine.tick(60)?.post("shot")?;
    /// engine.tick(61)?.post("hit")?;
    ///
    /// // An input arrives late: the shot missed.
    /// engine.roll_back(60)?;
    /// engine.tick(60)?.post("shot")?; // plays on, untouched
    /// engine.tick(61)?.post("ricochet")?; // starts at the age that it would have
    /// engine.end_rollback()?; // the hit fades out
    /// # Ok::<(), cuewire::Error>(())
    /// ```
    pub fn tick(&self, tick: u64) -> Result<Self> {
        let mut control = self.control();
        let now = self.present();
        let history = &mut control.history;
        history.ticks.check(tick, history.resimulation.is_some())?;
        if history.ticks.is_new(tick) {
            control.correct(now)?;
        }
        let history = &mut control.history;
        let is_resimulated = history.resimulation.is_some();
        let frame = history.begin_tick(tick, now);
        if !is_resimulated {
            control.cancel_strays(tick, now)?;
        }
        control.make_room_in_history(now)?;
        let when = if is_resimulated { When::Frame(frame) } else { self.when };
        Ok(Self { when, tick: Some(tick), ..self.clone() })
    }

    /// Goes back to the start of a tick. Until [`end_rollback`](Self::end_rollback), what the game gives again
    /// is compared with what it gave before, and the sound plays on undisturbed.
    ///
    /// It is an error to go back to a tick that is confirmed, or that
    /// [`Capacities::history`](crate::Capacities::history) no longer reaches. It may allocate.
    pub fn roll_back(&self, tick: u64) -> Result<()> {
        let control = &mut *self.control();
        if control.history.is_rolling_back {
            return Err(Error::invalid(
                "`roll_back`",
                "called after the last `end_rollback`",
                "inside a rollback",
            ));
        }
        control.history.ticks.go_back(tick)?;
        control.history.undo_from(tick, &mut control.chooser);
        Ok(())
    }

    /// Ends a rollback. Sounds that were not posted again fade out, new ones start at the age that they would
    /// have, loops that were stopped by mistake return in phase, and values are put right. It may allocate.
    pub fn end_rollback(&self) -> Result<()> {
        let mut control = self.control();
        if !std::mem::take(&mut control.history.is_rolling_back) {
            return Err(Error::invalid("`end_rollback`", "called after `roll_back`", "outside a rollback"));
        }
        control.correct(self.present())
    }

    /// Says that this tick and those before it will not be rolled back. That frees their history, and plays their
    /// posts of `confirmed` events.
    pub fn confirm_tick(&self, tick: u64) -> Result<()> {
        let mut control = self.control();
        // What is being resimulated is not known yet.
        let last =
            control.history.resimulation.as_ref().map_or(Some(tick), |going| going.from.checked_sub(1));
        last.map_or(Ok(()), |last| control.confirm(tick.min(last), self.present()))
    }

    /// Confirms every tick, so that a new match can count from any number.
    pub fn forget_ticks(&self) -> Result<()> {
        let (mut control, now) = (self.control(), self.present());
        control.history.is_rolling_back = false;
        control.correct(now)?;
        control.cancel_strays(u64::MAX, now)?;
        control.confirm(u64::MAX, now)?;
        control.history.start_again();
        control.forget_keys();
        Ok(())
    }

    /// A sound that a rollback moves by at most this many ticks plays on untouched; 2 by default.
    /// With 0, one whose variation or values changed is also replaced.
    pub fn set_rollback_tolerance(&self, ticks: u32) -> Result<()> {
        self.control().history.tolerance =
            check::within("the tolerance", ticks, 0..=MAX_TOLERANCE_TICKS)?.into();
        Ok(())
    }

    /// The frame on which this handle's commands take effect, as far as that is known.
    fn present(&self) -> Frame {
        match self.when {
            When::Frame(frame) => frame.max(self.frame()),
            _ => self.frame(),
        }
    }
}

impl Control {
    /// A history that is full lets go of its oldest tick.
    fn make_room_in_history(&mut self, now: Frame) -> Result<()> {
        while let Some(oldest) = self.history.overflow() {
            self.confirm(oldest, now)?;
        }
        Ok(())
    }
}
