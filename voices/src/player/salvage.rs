//! Going on after a panic has broken off the player's work, at any point.
//!
//! A play is known from its post, its settings and its age. So those are kept, and all that follows from them is
//! made again.

use cuewire_dsp::Frame;
use cuewire_dsp::mix::Slot;
use cuewire_model::Handle;
use cuewire_model::notice::{Happened, Reason};

use super::Player;
use crate::play::{Outlets, Play};
use crate::store::PlayIndex;

/// The plays that go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Salvage {
    /// All that were not stopping.
    All,
    /// Without the one that is to blame.
    AllBut(Handle),
    /// None, nor any emitter, value or setting of a bus.
    Nothing,
}

impl Player {
    /// The play that it was working on, unless it had gone on to other work.
    pub fn last_worked_on(&self) -> Option<Handle> {
        self.worked_on.map(|play| self.plays[play].post.handle)
    }

    /// The play that has a voice of the mixer's.
    pub fn owner_of(&self, slot: Slot) -> Option<Handle> {
        let mut sounding = self.ranking.sounding().iter().map(|&play| &self.plays[play]);
        sounding.find(|play| self.parts.has_voice(play, slot)).map(|play| play.post.handle)
    }

    /// Moves the clock to a cell, and does none of the work before it.
    pub fn skip_to(&mut self, cell: Frame) {
        self.env.timing.skip_to(cell);
    }

    /// Makes itself whole, to run on a fresh mixer. Call it between cells. It allocates.
    pub fn salvage(&mut self, kept: Salvage, out: &mut Outlets<'_>) {
        let (timing, newest) = (self.env.timing, self.banks.newest());
        let mut old = Self::new(timing.rate(), &self.capacities, timing.cell(), out.bank(newest));
        std::mem::swap(self, &mut old);
        (self.env.timing, self.overflows) = (timing, old.overflows);
        self.overflows.add_all(old.parts.overflows());
        self.banks.adopt(newest);
        let mut plays: Vec<_> = old.plays.all().collect();
        plays.sort_by_key(|&play| old.plays[play].sequence);
        plays.iter().for_each(|&play| out.publish(play, None));
        if kept == Salvage::Nothing {
            return plays.iter().for_each(|&play| tell_end(&old.plays[play], timing.now(), out));
        }

        (self.env, self.plays, self.intake) = (old.env, old.plays, old.intake);
        (self.limits.cooldowns, self.turns) = (old.limits.cooldowns, old.turns);
        std::mem::swap(&mut self.parts.music_states, &mut old.parts.music_states);
        self.env.emitters.forget_plays(&self.capacities);
        self.ranking.recount(&self.env.buses);
        let mut running = Vec::new();
        for index in plays {
            let (is_waiting, play) = (self.plays.waiting().contains(index), &mut self.plays[index]);
            let age = old.parts.age(play, timing.now());
            // A post that is neither booked nor running was about to begin.
            let is_lost = is_waiting && !self.intake.is_booked(index);
            if is_lost || play.progress.stopping.is_some() || kept == Salvage::AllBut(play.post.handle) {
                tell_end(play, timing.now(), out);
                self.intake.cancel_post(index);
                self.leave_queue(index, 0);
                self.parts.music_states.remove(index);
                self.plays.remove(index);
                continue;
            }
            play.forget_parts();
            running.extend((!is_waiting).then_some((index, age)));
        }
        for &(index, age) in &running {
            self.enter_again(index, age, out);
        }
        self.env.emitters.free_deserted();
    }

    /// It works through its past in the next cell, where a panic can be laid to it.
    fn enter_again(&mut self, index: PlayIndex, age: u64, out: &mut Outlets<'_>) {
        let play = &self.plays[index];
        self.ranking.enter(index);
        self.banks.enter(play.source.bank);
        self.running.enter(index, play);
        self.virtual_plays += u32::from(play.voicing.silence.is_some());
        play.emitter.into_iter().for_each(|emitter| self.env.emitters.attach(emitter, index));
        let (until, mut tree) = (play.refresh.until, self.tree(index, out));
        if !tree.plant(age) {
            return self.finish(index, Some(Reason::Full), out);
        }
        tree.stir(until);
        tree.unsettle();
        tree.book_next_step();
    }
}

fn tell_end(play: &Play, now: Frame, out: &mut Outlets<'_>) {
    let reason = play.progress.stopping.unwrap_or(Reason::Stopped);
    let was_told = play.progress.started || play.progress.replaces;
    out.tell(play, now, if was_told { Happened::Finished(Some(reason)) } else { Happened::Refused(reason) });
}
