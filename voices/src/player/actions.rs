//! An event's actions.

use cuewire_dsp::mix::Shape;
use cuewire_model::Owner;
use cuewire_model::bank::{ActionKind, Bank, Replication, Selector, Selects};
use cuewire_model::mix::MixChange;
use cuewire_model::notice::Reason;

use super::control::Stop;
use super::fade::Fade;
use super::part::Role;
use super::play::Play;
use super::playhead::{NEVER, fine, round_up};
use super::unfold::Entrance;
use super::values::Holder;
use super::{Outlets, Player};

fn shape(equal_power: bool) -> Shape {
    if equal_power { Shape::EqualPower } else { Shape::Linear }
}

impl Player {
    /// Carries out the root's next action if it is due, and returns when the root is next due.
    pub(super) fn step_script(
        &mut self,
        play: u32,
        root: u32,
        next: u8,
        time: i64,
        out: &mut Outlets<'_>,
    ) -> i64 {
        let actions = &out.event(&self.plays[play]).actions;
        let part = &mut self.parts[root];
        let Some(action) = actions.get(usize::from(next)).filter(|_| part.goes_on) else {
            part.goes_on = false;
            return NEVER;
        };
        let delay = fine(self.rate.frames(action.delay).min(1 << 50) as i64);
        let start =
            if delay == 0 { part.start } else { part.playhead.moment_of(delay).unwrap_or(part.start) };
        if time < round_up(start) {
            return round_up(start);
        }
        part.role = Role::Script(next + 1);
        part.goes_on = usize::from(next) + 1 < actions.len();
        let due = if part.goes_on { time } else { NEVER };
        if let ActionKind::Play { node, fade, equal_power } = action.kind {
            let fade = match fade > 0.0 {
                true => Fade::rising(time, self.fade_frames(fade.into()), shape(equal_power)),
                false => Fade::FULL,
            };
            self.unfold(play, Entrance { start, fade, ..self.entrance(root, node, next.into(), time) }, out);
        } else if next >= self.plays[play].acted {
            self.plays[play].acted = next + 1;
            let frames_ago = self.plays[play].time(self.now) - time;
            self.act(play, &action.kind, frames_ago, out);
        }
        due
    }

    fn act(&mut self, play: u32, action: &ActionKind, frames_ago: i64, out: &mut Outlets<'_>) {
        let bank = out.bank(self.newest_bank);
        let Play { owner, emitter, .. } = self.plays[play];
        let holder =
            |on_emitter: bool| emitter.filter(|_| on_emitter).map_or(Holder::Global, Holder::Emitter);
        // The server applies a networked event's replicated values, and sends them as it sends any.
        let is_ours = |replication: Option<Replication>| owner == Owner::Local || replication.is_none();
        match *action {
            ActionKind::Play { .. } => {}
            ActionKind::Stop { aim, fade, equal_power } => {
                let stop = Stop { fade, shape: shape(equal_power), ..Stop::plain(Reason::Stopped) };
                self.for_aimed(play, aim, frames_ago, |player, other| player.stop(other, stop, out));
            }
            ActionKind::Pause(aim) => self.pause_aimed(play, aim, true, frames_ago, out),
            ActionKind::Resume(aim) => self.pause_aimed(play, aim, false, frames_ago, out),
            ActionKind::SetParameter { parameter, value, on_emitter } => {
                if bank.parameters.get(parameter).is_some_and(|parameter| is_ours(parameter.replication)) {
                    self.set_parameter(holder(on_emitter), parameter, value, None, bank);
                }
            }
            ActionKind::SetSwitch { group, value, on_emitter } => {
                if bank.switches.get(group).is_some_and(|group| is_ours(group.replication)) {
                    self.set_switch(holder(on_emitter), group, value, false, out);
                }
            }
            ActionKind::SetState { group, state } => {
                if bank.states.get(group).is_some_and(|group| is_ours(group.replication)) {
                    self.change_desk(&MixChange::State { group, state: Some(state), at_once: false }, bank);
                }
            }
            ActionKind::Duck { bus, depth, mut envelope } => {
                envelope.hold -= (frames_ago as f64 / self.rate.hz()) as f32;
                if envelope.hold >= 0.0 {
                    self.change_desk(&MixChange::Duck { bus, depth, envelope }, bank);
                }
            }
        }
    }

    pub(super) fn change_desk(&mut self, change: &MixChange, bank: &Bank) {
        self.bus_controls.apply(change, self.now, bank);
    }

    fn pause_aimed(
        &mut self,
        play: u32,
        aim: Selector,
        paused: bool,
        frames_ago: i64,
        out: &mut Outlets<'_>,
    ) {
        match (aim.at, self.plays[play].owner) {
            (Selects::Bus(bus), Owner::Local | Owner::Server) if !aim.this_emitter => {
                self.pause_bus(bus, paused, out)
            }
            _ => self.for_aimed(play, aim, frames_ago, |player, other| player.pause(other, paused, out)),
        }
    }

    /// Calls `each` for the other plays that an action aims at, and that were there when it was due.
    fn for_aimed(&mut self, actor: u32, aim: Selector, frames_ago: i64, each: impl FnMut(&mut Self, u32)) {
        let gather = |player: &Self, plays: &mut Vec<u32>| {
            let Play { owner, emitter_id, .. } = player.plays[actor];
            let due = i128::from(player.now.0) - i128::from(frames_ago);
            let bus = if let Selects::Bus(bus) = aim.at { player.bus_controls.slot_of(bus) } else { None };
            let aimed_at = |other: &Play| match aim.at {
                Selects::Event(event) => other.event == event,
                Selects::Bus(_) => bus.is_some_and(|bus| player.bus_controls.is_under(other.bus, bus)),
            };
            let may_touch = |other: &Play| !matches!(owner, Owner::Peer(_)) || other.owner == owner;
            plays.extend(player.running().filter(|&index| {
                let other = &player.plays[index];
                let in_reach = !aim.this_emitter || other.emitter_id == emitter_id;
                index != actor && aimed_at(other) && may_touch(other) && in_reach && other.posted <= due
            }));
        };
        self.for_plays(gather, each);
    }
}
