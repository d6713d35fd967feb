//! The place of an emitter, or of a play that has a position of its own.

use cuewire_model::bank::Spatial;
use cuewire_model::space::math::{bounded, slew};
use cuewire_model::space::{BodyChange, Combine, Pose, PositionSet};
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::World;
use super::glide::Glide;
use super::occupancy::RoomOccupancy;

/// The time from clear to wholly blocked.
const BLOCKING_SECONDS: f32 = 0.2;

const POSITION: usize = 0;
const VELOCITY: usize = 3;
const FACING: usize = 6;

/// Plain data. In the cell in which it is first placed, every change is made at once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Body {
    motion: Glide<[f32; 9]>,
    placed: bool,
    /// The game has said how far it is blocked.
    judged: bool,
    /// The cell in which it was first placed by a change.
    born: u64,
    /// Occlusion and obstruction.
    blocked: [f32; 2],
    blocked_target: [f32; 2],
    occupancy: RoomOccupancy,
    /// The plan of rooms in which `occupancy` was found; 0 for none.
    plan: u32,
    pub(super) positions: Option<(PositionSet, Combine)>,
}

#[inline]
fn lanes(pose: &Pose) -> [f32; 9] {
    let (at, speed, facing) =
        (bounded(pose.position), bounded(pose.velocity), pose.orientation * Vec3::NEG_Z);
    [at.x, at.y, at.z, speed.x, speed.y, speed.z, facing.x, facing.y, facing.z]
}

impl Body {
    /// Still at a position, facing −z.
    pub fn at(position: Vec3) -> Self {
        Self {
            motion: Glide::at(lanes(&Pose { position, ..Pose::default() })),
            placed: true,
            ..Self::default()
        }
    }

    /// Still, at a distance from a body whose facing and blocking it shares; or with none, from the first listener.
    pub fn beside(body: Option<&Self>, offset: Vec3, world: &World) -> Self {
        let Some(body) = body else {
            return Self::at(
                world.listeners().next().map_or(Vec3::ZERO, |listener| listener.centre) + offset,
            );
        };
        let mut lanes = lanes(&Pose { position: body.position() + offset, ..Pose::default() });
        body.facing().write_to_slice(&mut lanes[FACING..]);
        Self { motion: Glide::at(lanes), placed: true, blocked: body.blocked, ..Self::default() }
    }

    /// Makes a change, which [`Self::advance`] then carries out.
    #[inline]
    pub fn apply(&mut self, change: &BodyChange, world: &World) {
        match *change {
            BodyChange::Move(ref pose) if self.placed && self.born != world.clock.cell => {
                self.follow_plan(world);
                self.motion.aim(lanes(pose), &world.clock);
                self.occupancy.wanted = world.rooms.room_at(pose.position);
            }
            BodyChange::Move(ref pose) | BodyChange::Teleport(ref pose) => {
                self.motion.jump(lanes(pose), &world.clock);
                if !std::mem::replace(&mut self.placed, true) {
                    self.born = world.clock.cell;
                }
                self.occupancy = RoomOccupancy::within(world.rooms.room_at(pose.position));
                self.plan = world.plan;
            }
            BodyChange::Occlusion(amount) => (self.blocked_target[0], self.judged) = (amount, true),
            BodyChange::Obstruction(amount) => (self.blocked_target[1], self.judged) = (amount, true),
            BodyChange::Positions(positions) => self.positions = positions,
        }
        if self.is_new(world) {
            self.blocked = self.blocked_target;
        }
    }

    /// Whether nothing can have been heard from it yet.
    #[inline]
    pub fn is_new(&self, world: &World) -> bool {
        !self.is_placed() || self.born == world.clock.cell
    }

    /// Moves on by a cell. While it returns true it has changed, and needs another call in the next cell.
    #[inline(always)]
    pub fn advance(&mut self, world: &World) -> bool {
        self.follow_plan(world);
        let blocking = self.blocked != self.blocked_target;
        if blocking {
            let step = world.clock.seconds / BLOCKING_SECONDS;
            self.blocked = [0, 1].map(|kind| slew(self.blocked[kind], self.blocked_target[kind], step));
        }
        self.motion.advance(&world.clock) | self.occupancy.advance(&world.clock) | blocking
    }

    /// Ends every change that is under way.
    pub fn settle(&mut self) {
        self.motion.settle();
        self.blocked = self.blocked_target;
        self.occupancy = RoomOccupancy::within(self.occupancy.wanted);
    }

    /// Whether it has ever been given a position.
    #[inline]
    pub fn is_placed(&self) -> bool {
        self.placed || self.positions.is_some()
    }

    /// Whether the game has said how far it is blocked, which leaves geometry no say.
    pub fn is_judged(&self) -> bool {
        self.judged
    }

    /// The gain with which it would be heard if the game had not blocked it, near enough to rank it by, given
    /// the gain and distance with which it is.
    #[inline]
    pub fn exposure(&self, spatial: &Spatial, gain: f32, distance: f32) -> f32 {
        if self.blocked == [0.0; 2] { gain } else { spatial.gain_at(distance) }
    }

    /// Where it is now.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.motion.vector(POSITION)
    }

    #[inline]
    pub(super) fn velocity(&self) -> Vec3 {
        self.motion.vector(VELOCITY)
    }

    /// Shorter than 1 while it turns.
    #[inline]
    pub(super) fn facing(&self) -> Vec3 {
        self.motion.vector(FACING)
    }

    /// Occlusion and obstruction.
    #[inline]
    pub(super) fn blocked(&self) -> [f32; 2] {
        self.blocked
    }

    /// Its room, looked up afresh if rooms have changed since it last advanced.
    #[inline]
    pub(super) fn occupancy(&self, world: &World) -> RoomOccupancy {
        if self.plan == world.plan {
            return self.occupancy;
        }
        let room = world.rooms.room_at(Vec3::from_slice(&self.motion.target()[POSITION..]));
        if room == self.occupancy.wanted { self.occupancy } else { RoomOccupancy::within(room) }
    }

    #[inline]
    fn follow_plan(&mut self, world: &World) {
        if self.plan != world.plan {
            self.occupancy = self.occupancy(world);
            self.plan = world.plan;
        }
    }
}
