//! The work of one cell.

use cuewire_dsp::CELL;
use cuewire_model::notice::Reason;

use super::settling::Settling;
use super::{Player, lookahead};
use crate::play::{Outlets, Refresh};
use crate::store::PlayIndex;
use crate::time::schedule::until;
use crate::tree::StepBudget;

/// Virtual plays looked at in each cell. With more than this, each waits its turn to return.
const ROTA: usize = 128;
/// Plays whose gains are published in each cell.
const MEASURED: usize = 2;

impl Player {
    /// Carries out the commands that were scheduled for the cell's first frame.
    pub fn begin_cell(&mut self, out: &mut Outlets<'_>) {
        (self.quota, self.worked_on) = (StepBudget::FULL, None);
        self.env.timing.begin_cell();
        if std::mem::take(&mut self.has_new_bank) {
            self.move_to_new_bank(out);
        }
        self.follow_music_cues(out);
        self.carry_out_due(out);
    }

    /// Moves everything on by a grid step and carries out the rest of the cell. The mixer can then mix it.
    pub fn end_cell(&mut self, out: &mut Outlets<'_>) {
        self.run_until(0, out);
        self.refresh_what_changes(out);
        self.review_virtual_plays(out);
        self.run_until(CELL - 1, out);
        self.keep_up_music(out);
        self.measure_gains(out);
        self.worked_on = None;
        self.env.timing.take_beat().into_iter().for_each(&mut out.notices);
        let (env, bank) = (&mut self.env, out.bank(self.banks.newest()));
        let (cell, end) = (env.timing.cell(), env.timing.cell() + CELL as u64);
        let global = |id| env.globals.value(id, end, bank);
        if env.buses.advance(cell, bank, self.ranking.voices_on_buses(), &global) {
            env.globals.change_until(end + 1);
        }
        self.ranking.forget_ranks();
        self.limits.forget_ranks();
        self.env.timing.end_cell();
    }

    /// Carries out all that is due up to frame `last` of the cell. Voices are settled before time moves on.
    fn run_until(&mut self, last: usize, out: &mut Outlets<'_>) {
        // Far more turns than a play can need in a cell. Only a forged checkpoint gets to the end of them.
        for _ in 0..(self.plays.count() + self.intake.scheduled() + 1) * 64 * CELL {
            let command = self.carry_out_due(out);
            let timing = &self.env.timing;
            let step = self.queues.first_step().map(|(frame, play)| (until(frame, timing.now()), play));
            let wait = step.map_or(command, |(wait, _)| wait.min(command));
            match step {
                _ if command <= 0 => {}
                Some((..=0, play)) => self.run(play, out),
                _ if wait > (last - timing.at()) as i64
                    && (last == 0 || self.queues.unsettled.is_empty()) =>
                {
                    return;
                }
                _ if !self.queues.unsettled.is_empty() => Settling::run(self, out),
                _ => self.env.timing.pass(wait as u64),
            }
        }
        self.stuck = true;
    }

    fn refresh_what_changes(&mut self, out: &mut Outlets<'_>) {
        if self.env.buses.speeds_change(self.env.timing.cell()) {
            self.follow_speeds(out);
        }
        self.worked_on = None;
        let env = &mut self.env;
        let world_changed = env.world.advance();
        if env.world.rooms_changed() {
            let emitters = self.ranking.sounding().iter().filter_map(|&play| self.plays[play].emitter);
            emitters.for_each(|emitter| env.emitters.set_moving(emitter));
        }
        if env.globals.are_changing(env.timing.cell()) {
            for play in self.ranking.running() {
                let refresh = &mut self.plays[play].refresh;
                if refresh.reads_parameters {
                    refresh.out_of_tune = true;
                    self.queues.restless.insert(play);
                }
            }
        }
        for &index in self.queues.restless.iter() {
            let play = &mut self.plays[index];
            play.refresh.body_is_moving = play.refresh.body_is_moving && play.body.advance(&env.world);
            if play.refresh.shade_is_moving {
                play.refresh.shade_is_moving = play.shade.advance(&env.world);
                play.refresh.is_shaded = play.shade.is_dark();
            }
        }
        self.refresh_moving_emitters(out);
        for place in (0..self.queues.restless.len()).rev() {
            self.refresh_restless(self.queues.restless[place], out);
        }
        if world_changed || self.env.buses.levels_changed() {
            self.refresh_sounding(world_changed, out);
        }
    }

    fn follow_speeds(&mut self, out: &mut Outlets<'_>) {
        self.for_plays(
            |player, plays| plays.extend(player.ranking.running()),
            |player, index| {
                if player.tree(index, out).follow_pace() {
                    player.running.note_end(index, &player.plays[index], None);
                }
            },
        );
    }

    fn move_to_new_bank(&mut self, out: &mut Outlets<'_>) {
        let newest = self.banks.newest();
        self.for_plays(
            |player, plays| plays.extend(player.ranking.running()),
            |player, index| {
                let play = &player.plays[index];
                let (old, goes_on) = (play.source.bank, play.progress.stopping.is_none());
                if goes_on && old != newest && player.tree(index, out).move_to_bank(newest) {
                    player.banks.leave(old);
                    player.banks.enter(newest);
                }
            },
        );
    }

    /// A few plays in each cell, by turns.
    fn measure_gains(&mut self, out: &mut Outlets<'_>) {
        let count = if out.playheads.is_some() { self.ranking.running_count() } else { 0 };
        let first = (self.env.timing.cell().0 / CELL as u64).wrapping_mul(MEASURED as u64);
        for turn in 0..count.min(MEASURED) {
            let play = self.ranking.running().nth((first.wrapping_add(turn as u64) % count as u64) as usize);
            play.into_iter().for_each(|play| self.tree(play, out).publish_gains());
        }
    }

    fn refresh_moving_emitters(&mut self, out: &mut Outlets<'_>) {
        for place in (0..self.env.emitters.moving().len()).rev() {
            lookahead::for_emitters(self, place, out);
            let emitter = self.env.emitters.moving()[place];
            self.env.emitters.advance(emitter, &self.env.world);
            let mut next = self.env.emitters.first_play(emitter);
            while let Some(play) = next {
                if self.plays[play].voicing.voices > 0 {
                    self.tree(play, out).refresh();
                }
                next = self.env.emitters.play_after(play);
            }
        }
    }

    fn refresh_restless(&mut self, index: PlayIndex, out: &mut Outlets<'_>) {
        self.tree(index, out).refresh();
        if self.plays[index].refresh.fades_overlap {
            self.tree(index, out).send_fades();
        }
        let (play, timing) = (&mut self.plays[index], &self.env.timing);
        let (is_moving_on, steered) = (play.is_moving_on(), play.clock.is_locked() && timing.is_steering());
        let refresh = &mut play.refresh;
        let gliding = refresh.until > timing.cell();
        refresh.out_of_tune |= gliding && refresh.reads_parameters;
        let is_moving = refresh.body_is_moving || refresh.shade_is_moving;
        if !(gliding || steered || refresh.fades_overlap || is_moving) || !is_moving_on {
            if std::mem::take(&mut refresh.shade_is_moving) {
                play.shade.settle();
            }
            self.queues.restless.remove(index);
        }
    }

    fn refresh_sounding(&mut self, world_changed: bool, out: &mut Outlets<'_>) {
        for place in 0..self.ranking.sounding().len() {
            lookahead::for_sounding(self, |turns| self.ranking.sounding().get(place + turns).copied(), out);
            let index = self.ranking.sounding()[place];
            let play = &self.plays[index];
            let Refresh { scatters, reads_room, has_bed, .. } = play.refresh;
            let is_placed = || self.env.body_of(play).is_some() || scatters || reads_room || has_bed;
            if play.voicing.has_sends || (world_changed && is_placed()) {
                self.tree(index, out).refresh();
            } else {
                self.tree(index, out).score();
                if self.plays[index].unheard_because().is_some() {
                    self.queues.unsettled.insert(index);
                }
            }
        }
    }

    /// Looks at the next virtual plays on the rota, and puts forward those whose lot may have changed.
    fn review_virtual_plays(&mut self, out: &mut Outlets<'_>) {
        let mut score_to_beat = None;
        for _ in 0..self.ranking.quiet_count().min(ROTA) {
            let (index, coming) = self.ranking.next_on_rota(2 * lookahead::STRIDE);
            coming.into_iter().for_each(|play| lookahead::for_virtual(&self.plays[play]));
            let play = &self.plays[index];
            if play.refresh.reads_room && play.voicing.clips == 0 {
                self.tree(index, out).refresh();
                continue;
            }
            if play.voicing.silence.is_none() || play.voicing.clips == 0 || !play.is_live() {
                continue;
            }
            self.tree(index, out).refresh();
            let play = &self.plays[index];
            let changed = match play.unheard_because() {
                None if play.voicing.silence == Some(Reason::Virtual) => {
                    let weakest = || self.ranking.score_to_beat(&self.plays, &self.env.buses);
                    play.importance.score() > *score_to_beat.get_or_insert_with(weakest)
                }
                reason => reason != play.voicing.silence,
            };
            if changed {
                self.queues.unsettled.insert(index);
            }
        }
    }
}
