//! Setting parameters, switches and states, and telling the plays that read them.

use cuewire_dsp::{CELL, Frame};
use cuewire_model::Id;
use cuewire_model::command::Scope;
use cuewire_model::mix::MixChange;

use super::Player;
use super::intake::Arrival;
use crate::overflow::Limit;
use crate::play::{Glide, Outlets, ValueTable};
use crate::store::{EmitterIndex, PlayIndex};
use crate::tree::{SwitchRequest, follow_switch};

/// A [`Scope`] that exists.
#[derive(Clone, Copy)]
pub(super) enum ResolvedScope {
    Play(PlayIndex),
    Emitter(EmitterIndex),
    Global,
}

impl ResolvedScope {
    fn limit(self) -> Limit {
        if matches!(self, Self::Global) { Limit::Values } else { Limit::LocalValues }
    }
}

impl Player {
    pub(super) fn holder(&mut self, scope: Scope) -> Option<ResolvedScope> {
        match scope {
            Scope::Play(handle) => self.plays.find(handle).map(ResolvedScope::Play),
            Scope::Emitter(emitter) => self.emitter_or_new(emitter).map(ResolvedScope::Emitter),
            Scope::Global => Some(ResolvedScope::Global),
        }
    }

    fn values_of(&mut self, holder: ResolvedScope) -> &mut dyn ValueTable {
        match holder {
            ResolvedScope::Play(play) => &mut self.plays[play].values,
            ResolvedScope::Emitter(emitter) => self.env.emitters.values_mut(emitter),
            ResolvedScope::Global => &mut self.env.globals,
        }
    }

    fn for_readers(&mut self, holder: ResolvedScope, each: impl FnMut(&mut Self, PlayIndex)) {
        let gather = |player: &Self, plays: &mut Vec<PlayIndex>| match holder {
            ResolvedScope::Play(play) => plays.push(play),
            ResolvedScope::Emitter(emitter) => plays.extend(player.env.emitters.plays(emitter)),
            ResolvedScope::Global => plays.extend(player.ranking.running()),
        };
        self.for_plays(gather, each);
    }

    pub(super) fn set_parameter(
        &mut self,
        holder: ResolvedScope,
        (id, value): (Id, f32),
        glide: Option<f32>,
        arrival: Arrival,
        out: &mut Outlets<'_>,
    ) {
        let bank = out.bank(self.banks.newest());
        let Some(parameter) = bank.parameters.get(id) else { return };
        let (to, old) = (parameter.clamp(value), self.values_of(holder).parameter(id));
        // A game sets the same value every frame, which must not start its glide again.
        if glide.is_none() && old.is_some_and(|old| old.to == to) {
            return;
        }
        let (env, now) = (&self.env, self.env.timing.now());
        let is_unheard = |play: PlayIndex| !self.plays[play].progress.started;
        // What has not been heard yet has nothing to be smoothed from.
        let (from, unheard) = match holder {
            ResolvedScope::Play(play) => (env.parameter(&self.plays[play], id, now, bank), is_unheard(play)),
            ResolvedScope::Emitter(emitter) => (
                env.parameter_on(Some(emitter), id, now, bank),
                old.is_none() && env.emitters.plays(emitter).all(is_unheard),
            ),
            ResolvedScope::Global => (env.parameter_on(None, id, now, bank), false),
        };
        let seconds = glide.unwrap_or(if unheard { 0.0 } else { parameter.smoothing(from, to) });
        let frames = env.timing.rate().frames(seconds.into()).min(u32::MAX.into()) as u32;
        let new = Glide { from, to, since: now, frames };
        let fits = self.values_of(holder).set_parameter(id, new);
        self.overflows.add(holder.limit(), !fits);
        self.parameters_change(holder, new.end(), out);
        if parameter.has_ranges {
            self.switch_changes(holder, id, false, arrival, out);
        }
    }

    fn parameters_change(&mut self, holder: ResolvedScope, until: Frame, out: &mut Outlets<'_>) {
        match holder {
            ResolvedScope::Global => self.env.globals.change_until(until + CELL as u64),
            _ => self.for_readers(holder, |player, play| player.tree(play, out).stir(until)),
        }
    }

    pub(super) fn set_switch(
        &mut self,
        holder: ResolvedScope,
        (group, value): (Id, Id),
        at_once: bool,
        arrival: Arrival,
        out: &mut Outlets<'_>,
    ) {
        let fits = self.values_of(holder).set_switch(group, value);
        self.overflows.add(holder.limit(), !fits);
        self.switch_changes(holder, group, at_once, arrival, out);
    }

    fn switch_changes(
        &mut self,
        holder: ResolvedScope,
        group: Id,
        at_once: bool,
        arrival: Arrival,
        out: &mut Outlets<'_>,
    ) {
        let timing = self.env.timing;
        let bank = out.bank(self.banks.newest());
        let of_state = || bank.states.get(group).map(|it| it.replication);
        let of_parameter = || bank.parameters.get(group).map(|it| it.replication);
        let replication =
            bank.switches.get(group).map(|it| it.replication).or_else(of_state).or_else(of_parameter);
        let is_shared = replication.flatten().is_some();
        // A shared change has one moment for everyone, however late it came here.
        let moment = arrival.time.filter(|_| is_shared || arrival.waited);
        let line = |line| timing.frames_to_line(moment.unwrap_or_else(|| timing.session_now()), line);
        let late = moment.map_or(0, |_| arrival.late.min(1 << 40) as i64);
        self.for_readers(holder, |player, index| {
            let (is_music, mut tree) = (player.plays[index].progress.has_score, player.tree(index, out));
            let has_changed = follow_switch(&mut tree, SwitchRequest { group, at_once, late, line: &line })
                | (is_music && tree.follow_value(moment, late));
            let progress = &mut player.plays[index].progress;
            // A kill-cam sets a perspective that the play is to have had all along, and then retraces it.
            let is_retold = at_once && group == Id::PERSPECTIVE;
            progress.has_own_past |= has_changed && progress.started && !is_shared && !is_retold;
        });
    }

    pub(super) fn unset(&mut self, holder: ResolvedScope, id: Id, arrival: Arrival, out: &mut Outlets<'_>) {
        self.values_of(holder).forget(id);
        self.parameters_change(holder, self.env.timing.now(), out);
        self.switch_changes(holder, id, false, arrival, out);
    }

    pub(super) fn change_mix(&mut self, change: &MixChange, arrival: Arrival, out: &mut Outlets<'_>) {
        let (bank, now) = (out.bank(self.banks.newest()), self.env.timing.now());
        let (group, at_once) = match *change {
            MixChange::State { group, at_once, .. } => (group, at_once),
            MixChange::Transition { group, .. } => (group, true),
            _ => return self.env.buses.apply(change, now, bank),
        };
        let before = self.env.buses.state(group);
        self.env.buses.apply(change, now, bank);
        if self.env.buses.state(group) != before {
            self.switch_changes(ResolvedScope::Global, group, at_once, arrival, out);
        }
    }
}
