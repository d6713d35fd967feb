//! Ticks, and going back to one.

use cuewire_dsp::Frame;
use cuewire_model::command::When;

use super::Engine;
use crate::Result;

impl Engine {
    /// Begins a tick of the game's simulation, and gives the same engine with every command belonging to that tick,
    /// so that it can be [rolled back](Self::roll_back). Call it on every tick, resimulated ones too.
    ///
    /// What such a post sounds like depends on its tick, event and emitter, and not on what was mispredicted
    /// before it. Posts for other machines are not rolled back: give them a [key](crate::PostBuilder::key).
    /// The first call allocates the history. So does destroying an emitter while a tick is not confirmed.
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
        let resimulated = self.control().rollback().begin_tick(tick, self.present())?;
        Ok(Self { when: resimulated.map_or(self.when, When::Frame), tick: Some(tick), ..self.clone() })
    }

    /// Goes back to the start of a tick. Until [`end_rollback`](Self::end_rollback), what the game gives again
    /// is compared with what it gave before, and the sound plays on undisturbed.
    ///
    /// It is an error to go back to a tick that is confirmed, or that
    /// [`Capacities::history`](crate::Capacities::history) no longer reaches. It may allocate.
    pub fn roll_back(&self, tick: u64) -> Result<()> {
        self.control().rollback().go_back(tick)
    }

    /// Ends a rollback. The sound crossfades to that of a machine that never mispredicted: sounds that were not
    /// posted again fade out, and all that they caused is undone. It may allocate.
    pub fn end_rollback(&self) -> Result<()> {
        self.control().rollback().end(self.present())
    }

    /// Says that this tick and those before it will not be rolled back. That frees their history, and plays their
    /// posts of `confirmed` events.
    pub fn confirm_tick(&self, tick: u64) -> Result<()> {
        self.control().rollback().confirm_tick(tick, self.present());
        Ok(())
    }

    /// Confirms every tick, so that a new match can count from any number.
    pub fn forget_ticks(&self) -> Result<()> {
        self.control().rollback().forget_ticks(self.present())
    }

    /// A sound that a rollback moves by at most this many ticks plays on untouched; 2 by default.
    /// With 0, one whose variation or values changed is also replaced.
    pub fn set_rollback_tolerance(&self, ticks: u32) -> Result<()> {
        self.control().rollback().set_tolerance(ticks)
    }

    /// The frame on which this handle's commands take effect, as far as that is known.
    fn present(&self) -> Frame {
        match self.when {
            When::Frame(frame) => frame.max(self.frame()),
            _ => self.frame(),
        }
    }
}
