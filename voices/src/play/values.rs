//! Parameters and switches: on a play, on an emitter, and for everything.

use arrayvec::ArrayVec;
use cuewire_dsp::Frame;
use cuewire_model::bank::Bank;
use cuewire_model::command::{MAX_VALUES, Post};
use cuewire_model::{Id, clone_in_place};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::store;

/// A parameter's straight way to its newest value.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Glide {
    pub from: f32,
    pub to: f32,
    pub since: Frame,
    pub frames: u32,
}

impl Glide {
    pub fn at(&self, frame: Frame) -> f32 {
        let passed = frame - self.since;
        if passed >= self.frames.into() {
            return self.to;
        }
        let (from, to) = (f64::from(self.from), f64::from(self.to));
        (from + (to - from) * passed as f64 / f64::from(self.frames)) as f32
    }

    pub fn end(&self) -> Frame {
        self.since + self.frames.into()
    }
}

/// The values of one scope. Setting one says whether there was room.
pub trait ValueTable {
    fn parameter(&self, id: Id) -> Option<Glide>;
    fn switch(&self, group: Id) -> Option<Id>;
    fn set_parameter(&mut self, id: Id, glide: Glide) -> bool;
    fn set_switch(&mut self, group: Id, value: Id) -> bool;
    fn forget(&mut self, id: Id);
}

type ValueList<T> = ArrayVec<(Id, T), MAX_VALUES>;

fn find<T: Copy>(table: &ValueList<T>, id: Id) -> Option<T> {
    table.iter().find(|entry| entry.0 == id).map(|entry| entry.1)
}

fn put<T>(table: &mut ValueList<T>, id: Id, value: T) -> bool {
    table.retain(|entry| entry.0 != id);
    table.try_push((id, value)).is_ok()
}

/// The values of one play or one emitter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Values {
    switches: ValueList<Id>,
    parameters: ValueList<Glide>,
}

impl Values {
    pub fn of(post: &Post) -> Self {
        let steady = |&(id, to): &(Id, f32)| (id, Glide { from: to, to, since: Frame(0), frames: 0 });
        Self { switches: post.switches.clone(), parameters: post.parameters.iter().map(steady).collect() }
    }

    /// Gives a post these, as they are heading.
    pub fn hand_to(&self, post: &mut Post) {
        post.switches.clone_from(&self.switches);
        post.parameters = self.parameters.iter().map(|&(id, glide)| (id, glide.to)).collect();
    }

    /// The frame on which the last glide ends.
    pub fn steady_from(&self) -> Frame {
        self.parameters.iter().map(|entry| entry.1.end()).max().unwrap_or_default()
    }
}

impl ValueTable for Values {
    fn parameter(&self, id: Id) -> Option<Glide> {
        find(&self.parameters, id)
    }

    fn switch(&self, group: Id) -> Option<Id> {
        find(&self.switches, group)
    }

    fn set_parameter(&mut self, id: Id, glide: Glide) -> bool {
        put(&mut self.parameters, id, glide)
    }

    fn set_switch(&mut self, group: Id, value: Id) -> bool {
        put(&mut self.switches, group, value)
    }

    fn forget(&mut self, id: Id) {
        self.parameters.retain(|entry| entry.0 != id);
        self.switches.retain(|entry| entry.0 != id);
    }
}

/// The values for everything.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Globals {
    parameters: FxHashMap<Id, Glide>,
    switches: FxHashMap<Id, Id>,
    changing_until: Frame,
    #[serde(skip)]
    capacity: usize,
}

clone_in_place!(Globals { parameters, switches, changing_until, capacity });

fn put_within<T>(table: &mut FxHashMap<Id, T>, capacity: usize, id: Id, value: T) -> bool {
    let fits = table.len() < capacity || table.contains_key(&id);
    if fits {
        table.insert(id, value);
    }
    fits
}

impl Globals {
    pub fn reserve(&mut self, capacity: usize) {
        self.capacity = capacity;
        store::reserve_map(&mut self.parameters, capacity);
        store::reserve_map(&mut self.switches, capacity);
    }

    /// A parameter without the states' offsets.
    pub fn value(&self, id: Id, frame: Frame, bank: &Bank) -> f32 {
        let default = || bank.parameters.get(id).map_or(0.0, |parameter| parameter.default);
        self.parameter(id).map_or_else(default, |glide| glide.at(frame))
    }

    /// Has the plays that read parameters retuned at every grid point before a frame.
    pub fn change_until(&mut self, frame: Frame) {
        self.changing_until = self.changing_until.max(frame);
    }

    pub fn are_changing(&self, cell: Frame) -> bool {
        cell < self.changing_until
    }
}

impl ValueTable for Globals {
    fn parameter(&self, id: Id) -> Option<Glide> {
        self.parameters.get(&id).copied()
    }

    fn switch(&self, group: Id) -> Option<Id> {
        self.switches.get(&group).copied()
    }

    fn set_parameter(&mut self, id: Id, glide: Glide) -> bool {
        put_within(&mut self.parameters, self.capacity, id, glide)
    }

    fn set_switch(&mut self, group: Id, value: Id) -> bool {
        put_within(&mut self.switches, self.capacity, group, value)
    }

    fn forget(&mut self, id: Id) {
        self.parameters.remove(&id);
        self.switches.remove(&id);
    }
}
