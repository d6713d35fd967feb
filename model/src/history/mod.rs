//! The timed changes that have reached a play. With its post, they give the clips, offsets and levels that it
//! has at any age.

mod forgetting;
mod inputs;

use arrayvec::ArrayVec;
pub use inputs::Inputs;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::tempo::GridPlace;

/// The most changes that a history holds.
pub const MAX_CHANGES: usize = 32;

/// Something that happened to a play.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Seconds on the play's own clock, which stands still in a pause unless the play is locked. It is negative
    /// for what a loop went through before a joiner started it from its top.
    pub age: f64,
    /// What happened.
    pub what: Changed,
}

/// See [`Change`]. Values are those that the play reads, in whichever scope they were set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Changed {
    /// Its volume began a straight fade.
    Volume {
        /// The gain that it had.
        from: f32,
        /// The gain that it heads for.
        to: f32,
        /// 0 for the shortest that does not click.
        seconds: f32,
    },
    /// Something that sets its speed began a straight glide.
    Glide {
        /// What.
        control: Control,
        /// The value that it had.
        from: f32,
        /// The value that it heads for.
        to: f32,
        /// 0 for a step.
        seconds: f32,
    },
    /// A switch that it reads changed.
    Switch {
        /// Which.
        group: Id,
        /// The value that it had.
        from: Id,
        /// Its new value.
        to: Id,
        /// How many of the group's changes just before this one have been forgotten.
        forgotten: u32,
        /// Where the music stood, for containers that wait for a grid line. Absent if there was no tempo.
        place: Option<GridPlace>,
    },
    /// It was stopped, and fades or rings out.
    Stop {
        /// Seconds; 0 for the event's own.
        fade: f32,
        /// The fade is half of a crossfade.
        equal_power: bool,
    },
}

/// What can set a play's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Control {
    /// The post's pitch, in cents.
    Pitch,
    /// A parameter, without what states add to it.
    Parameter(Id),
    /// What states add to a parameter.
    Offset(Id),
}

/// The changes that follow on from one another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Track {
    Volume,
    Glide(Control),
    Switch(Id),
    Stop,
}

impl Change {
    fn track(&self) -> Track {
        match self.what {
            Changed::Volume { .. } => Track::Volume,
            Changed::Glide { control, .. } => Track::Glide(control),
            Changed::Switch { group, .. } => Track::Switch(group),
            Changed::Stop { .. } => Track::Stop,
        }
    }

    /// Where a fade or a glide stands at an age.
    fn value_at(&self, age: f64) -> Option<f32> {
        let (Changed::Volume { from, to, seconds } | Changed::Glide { from, to, seconds, .. }) = self.what
        else {
            return None;
        };
        let passed = age - self.age;
        Some(match passed {
            ..0.0 => from,
            _ if passed >= seconds.into() => to,
            _ => (f64::from(from) + (f64::from(to) - f64::from(from)) * passed / f64::from(seconds)) as f32,
        })
    }
}

/// At most [`MAX_CHANGES`], in order of age. It never allocates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History(ArrayVec<Change, MAX_CHANGES>);

impl History {
    /// Adds a change, in place of an earlier change of volume. A full history first forgets the detail that
    /// matters least, so whoever keeps one must hand it on again after a change.
    pub fn record(&mut self, change: Change) {
        if change.track() == Track::Volume {
            self.0.retain(|old| old.track() != Track::Volume);
        }
        if self.0.is_full() {
            forgetting::make_room(&mut self.0);
        }
        self.0.insert(self.0.partition_point(|old| old.age <= change.age), change);
    }

    /// Its changes, oldest first.
    pub fn changes(&self) -> &[Change] {
        &self.0
    }

    /// The same changes, for a joiner who starts the play from its top when it is `age` seconds old.
    #[must_use]
    pub fn before_top(&self, age: f64) -> Self {
        Self(self.0.iter().map(|change| Change { age: change.age - age, ..*change }).collect())
    }

    /// The gain of the play's volume at an age, if that has ever changed.
    pub fn volume_at(&self, age: f64) -> Option<f32> {
        self.in_force(Track::Volume, age)?.value_at(age)
    }

    /// A control's value at an age, if it has ever changed.
    pub fn value_at(&self, control: Control, age: f64) -> Option<f32> {
        self.in_force(Track::Glide(control), age)?.value_at(age)
    }

    /// A switch's value at an age, if it has ever changed.
    pub fn switch_at(&self, group: Id, age: f64) -> Option<Id> {
        match self.in_force(Track::Switch(group), age)? {
            &Change { age: changed, what: Changed::Switch { from, to, .. } } => {
                Some(if age < changed { from } else { to })
            }
            _ => None,
        }
    }

    /// The newest change of a track by an age, or else its first.
    fn in_force(&self, track: Track, age: f64) -> Option<&Change> {
        let mut changes = self.0.iter().filter(|change| change.track() == track);
        changes.clone().rfind(|change| change.age <= age).or_else(|| changes.next())
    }
}

#[cfg(test)]
mod tests;
