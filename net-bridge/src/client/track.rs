//! Playing another machine's motions back smoothly.

use std::collections::VecDeque;

use cuewire_dsp::SessionTime;
use cuewire_model::space::{BodyChange, Pose};

use super::pacer::INTERVAL;
use crate::wire::Motion;

/// Seconds for which an entity carries on when its motions stop coming.
const EXTRAPOLATION: f64 = 0.25;
const MAX_MOTIONS: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Track {
    /// In order of time. The first is the one being left.
    motions: VecDeque<Motion>,
    /// The time of the teleport that was played last.
    jumped: Option<SessionTime>,
}

impl Track {
    pub fn is_empty(&self) -> bool {
        self.motions.is_empty()
    }

    /// Where it is bound, which is ahead of where it has been played to.
    pub fn newest(&self) -> Option<Pose> {
        self.motions.back().map(|motion| motion.pose)
    }

    /// Adds a motion, unless a later one has come.
    pub fn push(&mut self, mut motion: Motion) {
        match self.motions.back_mut() {
            None => self.jumped = Some(motion.time),
            Some(last) if motion.time < last.time => return,
            Some(last) if motion.time == last.time => {
                (motion.teleport, motion.resting) =
                    (motion.teleport || last.teleport, motion.resting || last.resting);
                return *last = motion;
            }
            // It stood still until just before this.
            Some(last) if last.resting => last.time = last.time.max(motion.time.plus_seconds(-INTERVAL)),
            Some(_) => {}
        }
        if self.motions.len() == MAX_MOTIONS {
            self.motions.pop_front();
        }
        self.motions.push_back(motion);
    }

    /// Where the entity is at `time`, and whether it will move on without a further motion.
    pub fn at(&mut self, time: SessionTime) -> Option<(BodyChange, bool)> {
        while self.motions.len() > 2 && self.motions[1].time <= time {
            self.motions.pop_front();
        }
        let from = *self.motions.front()?;
        let Some(&to) =
            self.motions.get(1).filter(|to| time > from.time && (!to.teleport || to.time <= time))
        else {
            return Some((self.arrive(&from, from.pose), self.motions.len() > 1));
        };
        let (span, ahead) = (to.time.seconds_since(from.time), time.seconds_since(to.time));
        if ahead >= 0.0 && (to.resting || to.teleport || from.resting) {
            self.motions.pop_front();
            return Some((self.arrive(&to, to.pose), false));
        }
        let share = (1.0 + ahead.min(EXTRAPOLATION) / span.max(INTERVAL / 2.0)).max(0.0) as f32;
        let pose = Pose {
            position: from.pose.position.lerp(to.pose.position, share),
            velocity: from.pose.velocity.lerp(to.pose.velocity, share.min(1.0)),
            orientation: from.pose.orientation.lerp(to.pose.orientation, share.min(1.0)),
        };
        Some((self.arrive(&from, pose), ahead < EXTRAPOLATION))
    }

    /// A teleport is played once, however long its motion is the one being left.
    fn arrive(&mut self, reached: &Motion, pose: Pose) -> BodyChange {
        let jumps = reached.teleport && self.jumped.replace(reached.time) != Some(reached.time);
        if jumps { BodyChange::Teleport(pose) } else { BodyChange::Move(pose) }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    fn track(motions: &[(f64, f32, bool)]) -> Track {
        let mut track = Track::default();
        for &(seconds, x, resting) in motions {
            let (time, pose) =
                (SessionTime::from_seconds(seconds), Pose { position: Vec3::X * x, ..Pose::default() });
            track.push(Motion { entity: 1, time, pose, teleport: false, resting, published: true });
        }
        track
    }

    fn x_at(track: &mut Track, seconds: f64) -> f32 {
        match track.at(SessionTime::from_seconds(seconds)) {
            Some((BodyChange::Move(pose), _)) => (pose.position.x * 100.0).round() / 100.0,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn it_interpolates_then_carries_on_for_a_quarter_of_a_second() {
        let mut track = track(&[(0.0, 0.0, false), (0.1, 1.0, false), (0.05, 9.0, false), (0.2, 2.0, false)]);
        assert_eq!([0.05, 0.15, 0.3, 5.0].map(|seconds| x_at(&mut track, seconds)), [0.5, 1.5, 3.0, 4.5]);
    }

    #[test]
    fn it_stays_where_it_came_to_rest() {
        let mut track = track(&[(0.0, 0.0, false), (0.1, 1.0, false), (0.1, 1.0, true)]);
        assert_eq!([0.2, 5.0].map(|seconds| x_at(&mut track, seconds)), [1.0, 1.0]);
    }
}
