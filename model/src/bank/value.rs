//! Parameters, switches, states, and the curves that parameters drive.

use cuewire_dsp::Decibels;

use crate::Id;

/// A number that the game sets.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// The id of its name.
    pub id: Id,
    /// Its value until it is set.
    pub default: f32,
    /// Values are clamped to this.
    pub range: [f32; 2],
    /// Seconds that a rise takes, in a straight line.
    pub rise: f32,
    /// Seconds that a fall takes.
    pub fall: f32,
    /// Some switch container follows its ranges.
    pub has_ranges: bool,
    /// Absent if it stays on this machine.
    pub replication: Option<Replication>,
}

impl Parameter {
    /// A value within its range.
    #[inline]
    pub fn clamp(&self, value: f32) -> f32 {
        value.max(self.range[0]).min(self.range[1])
    }

    /// Seconds that a change takes when it names no glide of its own.
    pub fn smoothing(&self, from: f32, to: f32) -> f32 {
        if to > from { self.rise } else { self.fall }
    }
}

/// A named choice that switch containers read.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct SwitchGroup {
    /// Its name.
    pub name: String,
    /// The id of its name.
    pub id: Id,
    /// Its values' ids and names.
    pub values: Vec<(Id, String)>,
    /// Its value until it is set.
    pub default: Id,
    /// Absent if it stays on this machine.
    pub replication: Option<Replication>,
}

/// A global choice among mixes.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct StateGroup {
    /// Its name.
    pub name: String,
    /// The id of its name.
    pub id: Id,
    /// Its states.
    pub states: Vec<State>,
    /// The state that it starts in; none, with no offsets, if absent.
    pub default: Option<Id>,
    /// Absent if it stays on this machine.
    pub replication: Option<Replication>,
}

/// Offsets that hold while a group is in this state.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct State {
    /// Its name.
    pub name: String,
    /// The id of its name.
    pub id: Id,
    /// Seconds that entering it takes.
    pub transition: f32,
    /// Added to buses' levels.
    pub buses: Vec<(Id, Decibels)>,
    /// Added to parameters.
    pub parameters: Vec<(Id, f32)>,
}

impl State {
    /// What it adds to a parameter.
    pub fn offset(&self, parameter: Id) -> f32 {
        self.parameters.iter().find(|entry| entry.0 == parameter).map_or(0.0, |entry| entry.1)
    }
}

/// How a value travels in a session.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Replication {
    /// An emitter's owner may set it on that emitter. Otherwise only the server may.
    pub owner_sets: bool,
    /// It is sent to the emitter's owner alone.
    pub owner_only: bool,
    /// Joiners get it.
    pub snapshot: bool,
    /// The most updates a second.
    pub rate_hz: f32,
}

/// What a switch container or music follows. Where it has no value, that is the default id.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Choice {
    /// A switch group.
    Switch(Id),
    /// A state group.
    State(Id),
    /// The range that a parameter has been set into, before any smoothing.
    Ranges(Id, Ranges),
    /// The room that the play is in.
    Room,
}

impl Choice {
    /// The switch, state group or parameter whose changes it follows.
    pub fn reads(&self) -> Option<Id> {
        match *self {
            Self::Switch(id) | Self::State(id) | Self::Ranges(id, _) => Some(id),
            Self::Room => None,
        }
    }
}

/// Named ranges, in rising order. Where two touch, the boundary belongs to the higher.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Ranges(pub Vec<([f32; 2], Id)>);

impl Ranges {
    /// The name of the one that holds a value.
    pub fn at(&self, value: f32) -> Id {
        self.0
            .iter()
            .rfind(|([low, high], _)| (*low..=*high).contains(&value))
            .map_or_else(Id::default, |range| range.1)
    }
}

/// What a curve or a blend reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Input {
    /// A declared parameter.
    Parameter(Id),
    /// Metres to the nearest listener; 0 for a play with no position.
    Distance,
}

/// What a curve sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Target {
    /// Decibels, added.
    Volume,
    /// Cents, added.
    Pitch,
    /// A cutoff in hertz.
    LowPass,
    /// A cutoff in hertz.
    HighPass,
    /// Decibels sent to this bus.
    Send(Id),
    /// A repeat's starts a second.
    Rate,
}

/// A setting as a function of a parameter.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Curve {
    /// What it reads.
    pub input: Input,
    /// What it sets.
    pub target: Target,
    /// Its shape.
    pub points: Points,
    /// Its points hold the binary logarithms of its values.
    pub in_octaves: bool,
}

impl Curve {
    /// Its value at an input.
    #[inline]
    pub fn at(&self, input: f32) -> f32 {
        let value = self.points.at(input);
        if self.in_octaves { libm::exp2f(value) } else { value }
    }
}

/// At least one point, in rising order of x, joined by straight lines and level beyond the ends.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Points(pub Vec<[f32; 2]>);

impl Points {
    /// The y at `x`.
    pub fn at(&self, x: f32) -> f32 {
        let after = self.0.partition_point(|point| point[0] <= x);
        match (self.0.get(after.wrapping_sub(1)), self.0.get(after)) {
            (Some(&[x0, y0]), Some(&[x1, y1])) => {
                let share = (f64::from(x) - f64::from(x0)) / (f64::from(x1) - f64::from(x0));
                (f64::from(y0) + (f64::from(y1) - f64::from(y0)) * share) as f32
            }
            (Some(end), None) | (None, Some(end)) => end[1],
            (None, None) => 0.0,
        }
    }
}
