//! The work of one cell.

use cuewire_dsp::CELL;
use cuewire_model::notice::Reason;

use super::steps::SHARED_STEPS;
use super::{BANK_SLOTS, Outlets, Player};

/// Virtual plays looked at in each cell. With more than this, each waits its turn to return.
const ROTA: usize = 128;

impl Player {
    /// Carries out what was scheduled for the cell's first frame.
    pub fn begin_cell(&mut self, out: &mut Outlets<'_>) {
        self.spare_steps = SHARED_STEPS;
        self.servo.steer(self.cell, self.rate);
        self.run_agenda(0, out);
    }

    /// Moves everything on by a grid step and carries out the rest of the cell. The mixer can then mix it.
    pub fn end_cell(&mut self, out: &mut Outlets<'_>) {
        self.run_agenda(0, out);
        self.refresh_what_changes(out);
        self.review_virtual_plays(out);
        self.run_agenda(CELL as u64 - 1, out);
        self.tell_beats(out);
        let (bank, end) = (out.bank(self.newest_bank), self.cell + CELL as u64);
        let global = |id| self.globals.parameter(id, end, bank);
        if self.bus_controls.advance(self.cell, bank, &self.ranking.on_bus, &global) {
            self.globals.changing_until = self.globals.changing_until.max(end + 1);
        }
        self.ranking.forget_ranks();
        self.limits.forget_ranks();
        (self.cell, self.now) = (end, end);
    }

    fn refresh_what_changes(&mut self, out: &mut Outlets<'_>) {
        let world_changed = self.world.advance();
        if self.world.rooms_changed() {
            let emitters = self.sounding.iter().filter_map(|&play| self.plays[play].emitter);
            emitters.for_each(|emitter| self.moving.insert(emitter));
        }
        if self.cell < self.globals.changing_until {
            for &play in self.sounding.iter().chain(self.quiet.iter()) {
                if self.plays[play].reads_parameters {
                    self.plays[play].out_of_tune = true;
                    self.restless.insert(play);
                }
            }
        }
        for &index in self.restless.iter() {
            let play = &mut self.plays[index];
            play.body_is_moving = play.body_is_moving && play.body.advance(&self.world);
        }
        for place in (0..self.moving.len()).rev() {
            self.look_ahead_of_emitter(place, out);
            self.advance_emitter(self.moving[place], out);
        }
        for place in (0..self.restless.len()).rev() {
            self.refresh_restless(self.restless[place], out);
        }
        if world_changed || self.bus_controls.levels_changed() {
            for place in 0..self.sounding.len() {
                self.look_ahead(|turns| self.sounding.get(place + turns).copied(), out);
                let index = self.sounding[place];
                let play = &self.plays[index];
                if play.has_sends || (world_changed && self.body_of(play).is_some()) {
                    self.refresh(index, out);
                } else {
                    self.score(index, out);
                    if self.unheard_because(&self.plays[index]).is_some() {
                        self.unsettled.insert(index);
                    }
                }
            }
        }
    }

    #[inline]
    fn advance_emitter(&mut self, emitter: u32, out: &mut Outlets<'_>) {
        if !self.emitters[emitter].body.advance(&self.world) {
            self.moving.remove(emitter);
        }
        let mut next = self.emitters[emitter].plays.first();
        while let Some(play) = next {
            if self.plays[play].voices > 0 {
                self.refresh(play, out);
            }
            next = self.emitter_links.after(play);
        }
    }

    fn refresh_restless(&mut self, index: u32, out: &mut Outlets<'_>) {
        self.refresh(index, out);
        if self.plays[index].fades_overlap {
            self.send_fades(index, out);
        }
        let play = &mut self.plays[index];
        let gliding = play.restless_until > self.cell;
        play.out_of_tune |= gliding && play.reads_parameters;
        let steered = play.locked.is_some() && self.servo.is_steering();
        if !(gliding || steered || play.fades_overlap || play.body_is_moving) || !play.is_live() {
            self.restless.remove(index);
        }
    }

    /// Looks at the next virtual plays on the rota, and puts forward those whose lot may have changed.
    fn review_virtual_plays(&mut self, out: &mut Outlets<'_>) {
        let mut score_to_beat = None;
        for _ in 0..self.quiet.len().min(ROTA) {
            self.ranking.rota =
                if self.ranking.rota + 1 < self.quiet.len() { self.ranking.rota + 1 } else { 0 };
            self.look_ahead_of_virtual(self.ranking.rota);
            let index = self.quiet[self.ranking.rota];
            let play = &self.plays[index];
            if play.silence.is_none() || play.clips == 0 || !play.is_live() {
                continue;
            }
            self.refresh(index, out);
            let play = &self.plays[index];
            let changed = match self.unheard_because(play) {
                None if play.silence == Some(Reason::Virtual) => {
                    play.score > *score_to_beat.get_or_insert_with(|| self.score_to_beat())
                }
                reason => reason != play.silence,
            };
            if changed {
                self.unsettled.insert(index);
            }
        }
    }

    /// A slot for a new version of the bank. If all are in use, the plays of the oldest are stolen.
    /// Call it between cells, or right after [`Self::begin_cell`].
    pub fn vacant_bank_slot(&mut self, out: &mut Outlets<'_>) -> u8 {
        let newest = usize::from(self.newest_bank);
        let mut slots = (1..BANK_SLOTS).map(|later| (newest + later) % BANK_SLOTS);
        let slot = slots.find(|&slot| self.bank_users[slot] == 0).unwrap_or((newest + 1) % BANK_SLOTS) as u8;
        self.for_plays(
            |player, plays| plays.extend(player.running().filter(|&play| player.plays[play].bank == slot)),
            |player, play| player.finish(play, Some(Reason::Stolen), out),
        );
        slot
    }

    /// Makes new posts use the bank that has been put in `slot`.
    pub fn adopt_bank(&mut self, slot: u8, banks: &super::Banks) {
        self.newest_bank = slot;
        self.bus_controls.adopt(banks.get(slot));
        self.recount_voices();
    }
}
