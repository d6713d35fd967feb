//! Parameters and switches: on a play, on an emitter, and for everything.

use arrayvec::ArrayVec;
use cuewire_dsp::{CELL, Frame};
use cuewire_model::bank::Bank;
use cuewire_model::command::{MAX_VALUES, Post, Scope};
use cuewire_model::notice::Origin;
use cuewire_model::{Capacities, Id};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::part::Role;
use super::play::Play;
use super::{Outlets, Player, store};

/// A parameter's straight way to its newest value.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Glide {
    from: f32,
    to: f32,
    since: Frame,
    frames: u32,
}

impl Glide {
    fn at(&self, frame: Frame) -> f32 {
        let passed = frame - self.since;
        if passed >= self.frames.into() {
            return self.to;
        }
        let (from, to) = (f64::from(self.from), f64::from(self.to));
        (from + (to - from) * passed as f64 / f64::from(self.frames)) as f32
    }
}

type Table<T> = ArrayVec<(Id, T), MAX_VALUES>;

fn find<T: Copy>(table: &Table<T>, id: Id) -> Option<T> {
    table.iter().find(|entry| entry.0 == id).map(|entry| entry.1)
}

/// Says whether there was room.
fn put<T>(table: &mut Table<T>, id: Id, value: T) -> bool {
    table.retain(|entry| entry.0 != id);
    table.try_push((id, value)).is_ok()
}

fn put_global<T>(table: &mut FxHashMap<Id, T>, most: u32, id: Id, value: T) -> bool {
    let fits = table.len() < most as usize || table.contains_key(&id);
    if fits {
        table.insert(id, value);
    }
    fits
}

/// The values of one play or one emitter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Values {
    switches: Table<Id>,
    parameters: Table<Glide>,
}

impl Values {
    pub fn of(post: &Post) -> Self {
        let steady = |&(id, to): &(Id, f32)| (id, Glide { from: to, to, since: Frame(0), frames: 0 });
        Self { switches: post.switches.clone(), parameters: post.parameters.iter().map(steady).collect() }
    }

    /// The frame on which the last glide ends.
    pub fn steady_from(&self) -> Frame {
        self.parameters.iter().map(|entry| entry.1.since + entry.1.frames.into()).max().unwrap_or_default()
    }

    fn forget(&mut self, id: Id) {
        self.parameters.retain(|entry| entry.0 != id);
        self.switches.retain(|entry| entry.0 != id);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Globals {
    parameters: FxHashMap<Id, Glide>,
    switches: FxHashMap<Id, Id>,
    /// Plays that read parameters are retuned at every grid point before this frame.
    pub changing_until: Frame,
}

impl Globals {
    pub fn reserve(&mut self, capacities: &Capacities) {
        store::reserve_map(&mut self.parameters, capacities.values as usize);
        store::reserve_map(&mut self.switches, capacities.values as usize);
    }

    /// Without the states' offsets.
    pub fn parameter(&self, id: Id, frame: Frame, bank: &Bank) -> f32 {
        let default = || bank.parameters.get(id).map_or(0.0, |parameter| parameter.default);
        self.parameters.get(&id).map_or_else(default, |glide| glide.at(frame))
    }
}

/// A [`Scope`] that exists.
#[derive(Clone, Copy)]
pub(super) enum Holder {
    Play(u32),
    Emitter(u32),
    Global,
}

impl Player {
    /// What a play reads in this cell: the value at its end, which the mixer ramps to.
    pub(super) fn parameter(&self, play: &Play, id: Id, bank: &Bank) -> f32 {
        let frame = self.cell + CELL as u64;
        let value = self.plain_parameter(Some(play), play.emitter, id, frame, bank)
            + self.bus_controls.parameter_offset(id);
        bank.parameters
            .get(id)
            .map_or(value, |parameter| value.max(parameter.range[0]).min(parameter.range[1]))
    }

    fn plain_parameter(
        &self,
        play: Option<&Play>,
        emitter: Option<u32>,
        id: Id,
        at: Frame,
        bank: &Bank,
    ) -> f32 {
        play.and_then(|play| find(&play.values.parameters, id))
            .or_else(|| find(&self.emitters[emitter?].values.parameters, id))
            .map_or_else(|| self.globals.parameter(id, at, bank), |glide| glide.at(at))
    }

    pub(super) fn switch(&self, play: &Play, group: Id, bank: &Bank) -> Id {
        let default = || match (group, play.origin) {
            (Id::PERSPECTIVE, Origin::Local) => Id::OWN,
            (Id::PERSPECTIVE, _) => Id::OTHER,
            _ => bank.switches.get(group).map_or_else(Id::default, |group| group.default),
        };
        find(&play.values.switches, group)
            .or_else(|| find(&self.emitters[play.emitter?].values.switches, group))
            .or_else(|| self.globals.switches.get(&group).copied())
            .unwrap_or_else(default)
    }

    pub(super) fn holder(&mut self, scope: Scope) -> Option<Holder> {
        match scope {
            Scope::Play(handle) => self.handles.get(&handle).copied().map(Holder::Play),
            Scope::Emitter(emitter) => self.emitter_or_new(emitter).map(Holder::Emitter),
            Scope::Global => Some(Holder::Global),
        }
    }

    pub(super) fn set_parameter(
        &mut self,
        holder: Holder,
        id: Id,
        value: f32,
        glide: Option<f32>,
        bank: &Bank,
    ) {
        let Some(parameter) = bank.parameters.get(id) else { return };
        let to = value.max(parameter.range[0]).min(parameter.range[1]);
        // What has not been heard yet has nothing to be smoothed from.
        let (play, emitter, unheard) = match holder {
            Holder::Play(play) => {
                (Some(&self.plays[play]), self.plays[play].emitter, !self.plays[play].started)
            }
            Holder::Emitter(index) => {
                let emitter = &self.emitters[index];
                let idle = self.emitter_links.iter(emitter.plays).all(|play| !self.plays[play].started);
                (None, Some(index), idle && find(&emitter.values.parameters, id).is_none())
            }
            Holder::Global => (None, None, false),
        };
        let from = self.plain_parameter(play, emitter, id, self.now, bank);
        let smoothing = if to > from { parameter.rise } else { parameter.fall };
        let seconds = glide.unwrap_or(if unheard { 0.0 } else { smoothing });
        let frames = self.rate.frames(seconds.into()).min(u32::MAX.into()) as u32;
        let new = Glide { from, to, since: self.now, frames };
        // A game sets the same value every frame, which must not start its glide again.
        let own = self.values_of(holder).map(|values| find(&values.parameters, id));
        let old = own.unwrap_or_else(|| self.globals.parameters.get(&id).copied());
        if glide.is_none() && old.is_some_and(|old| old.to == to) {
            return;
        }
        let fits = match self.values_of(holder) {
            Some(values) => put(&mut values.parameters, id, new),
            None => put_global(&mut self.globals.parameters, self.capacities.values, id, new),
        };
        self.dropped += u64::from(!fits);
        self.parameters_change(holder, self.now + frames.into());
    }

    pub(super) fn set_switch(
        &mut self,
        holder: Holder,
        group: Id,
        value: Id,
        at_once: bool,
        out: &Outlets<'_>,
    ) {
        let fits = match self.values_of(holder) {
            Some(values) => put(&mut values.switches, group, value),
            None => put_global(&mut self.globals.switches, self.capacities.values, group, value),
        };
        self.dropped += u64::from(!fits);
        self.switches_change(holder, group, at_once, out);
    }

    pub(super) fn unset(&mut self, holder: Holder, id: Id, out: &Outlets<'_>) {
        if let Some(values) = self.values_of(holder) {
            values.forget(id);
        } else {
            self.globals.parameters.remove(&id);
            self.globals.switches.remove(&id);
        }
        self.parameters_change(holder, self.now);
        self.switches_change(holder, id, false, out);
    }

    fn values_of(&mut self, holder: Holder) -> Option<&mut Values> {
        match holder {
            Holder::Play(play) => Some(&mut self.plays[play].values),
            Holder::Emitter(emitter) => Some(&mut self.emitters[emitter].values),
            Holder::Global => None,
        }
    }

    fn gather_held(&self, holder: Holder, plays: &mut Vec<u32>) {
        match holder {
            Holder::Play(play) => plays.push(play),
            Holder::Emitter(emitter) => plays.extend(self.emitter_links.iter(self.emitters[emitter].plays)),
            Holder::Global => plays.extend(self.running()),
        }
    }

    fn parameters_change(&mut self, holder: Holder, until: Frame) {
        if let Holder::Global = holder {
            self.globals.changing_until = self.globals.changing_until.max(until + CELL as u64);
        } else {
            self.for_plays(
                |player, plays| player.gather_held(holder, plays),
                |player, play| player.stir(play, until),
            );
        }
    }

    /// Wakes the containers that read a group. Each compares its value when it wakes.
    fn switches_change(&mut self, holder: Holder, group: Id, at_once: bool, out: &Outlets<'_>) {
        let wake = |player: &mut Self, play: u32| {
            let (time, bank) = (player.plays[play].time(player.now), out.bank(player.plays[play].bank));
            let mut woken = false;
            for index in player.part_links.iter(player.plays[play].parts) {
                let part = &mut player.parts[index];
                if let Role::Switch(switch) = &mut part.role
                    && super::steps::switch_of(bank, part.node).is_some_and(|switch| switch.group == group)
                {
                    (switch.at_once, part.due, woken) = (at_once, part.due.min(time), true);
                }
            }
            if woken {
                player.book_next_step(play);
            }
        };
        self.for_plays(|player, plays| player.gather_held(holder, plays), wake);
    }
}
