//! A listener: its smoothed pose, its room, and how sound reaches it from each portal.

use cuewire_model::space::math::bounded;
use cuewire_model::space::{Hop, MAX_HOPS, Portal, Pose, Rooms};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::glide::{Glide, SmoothingClock};
use super::occupancy::RoomOccupancy;

/// The lag with which a new path takes over.
const PATH_SECONDS: f32 = 0.05;
/// After this many lags paths are set exactly, and cost nothing more.
const LAGS_TO_SETTLE: f32 = 12.0;

const CAMERA: usize = 0;
const CENTRE: usize = 3;
const VELOCITY: usize = 6;
const TURN: usize = 9;

/// What happens to a sound between a portal's far side and the listener.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct PortalPath {
    pub length: f32,
    /// 0 if there is no path.
    pub gain: f32,
    pub octaves: f32,
    /// Towards the last portal, in the world's axes; shorter than 1 close to it.
    pub direction: Vec3,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Listener {
    pub active: bool,
    /// The game has placed it and a cell has passed, so a jump could be heard.
    running: bool,
    placed: bool,
    motion: Glide<[f32; 13]>,
    /// Directions are taken from here.
    pub camera: Vec3,
    /// Distances are taken from here.
    pub centre: Vec3,
    pub velocity: Vec3,
    right: Vec3,
    ahead: Vec3,
    up: Vec3,
    pub occupancy: RoomOccupancy,
    /// By portal.
    pub hops: Box<[Hop]>,
    arrivals: Box<[PortalPath]>,
    /// The portals to the outdoors, by the length of their arrivals. A sound there has a use only for the first few.
    outer: Box<[u16]>,
    outer_count: usize,
    /// Cells for which arrivals still move.
    settling: u32,
    /// The next arrivals are taken at once.
    jumped: bool,
}

cuewire_model::clone_in_place!(Listener {
    active,
    running,
    placed,
    motion,
    camera,
    centre,
    velocity,
    right,
    ahead,
    up,
    occupancy,
    hops,
    arrivals,
    outer,
    outer_count,
    settling,
    jumped
});

fn lanes(pose: &Pose, centre: Vec3, turn: Quat) -> [f32; 13] {
    let (at, from, speed) = (bounded(pose.position), bounded(centre), bounded(pose.velocity));
    [at.x, at.y, at.z, from.x, from.y, from.z, speed.x, speed.y, speed.z, turn.x, turn.y, turn.z, turn.w]
}

impl Listener {
    pub fn new(active: bool, portals: usize) -> Self {
        Self {
            active,
            running: false,
            placed: false,
            motion: Glide::at(lanes(&Pose::default(), Vec3::ZERO, Quat::IDENTITY)),
            camera: Vec3::ZERO,
            centre: Vec3::ZERO,
            velocity: Vec3::ZERO,
            right: Vec3::X,
            ahead: Vec3::NEG_Z,
            up: Vec3::Y,
            occupancy: RoomOccupancy::default(),
            hops: vec![Hop::Nowhere; portals].into(),
            arrivals: vec![PortalPath::default(); portals].into(),
            outer: vec![0; portals].into(),
            outer_count: 0,
            settling: 0,
            jumped: false,
        }
    }

    pub fn place(
        &mut self,
        pose: &Pose,
        centre: Vec3,
        teleport: bool,
        rooms: &Rooms,
        clock: &SmoothingClock,
    ) {
        // A rotation has two quaternions, and only the nearer one turns the short way.
        let before = Quat::from_slice(&self.motion.target()[TURN..]);
        let turn = if before.dot(pose.orientation) < 0.0 { -pose.orientation } else { pose.orientation };
        let room = rooms.room_at(centre);
        if teleport || !self.running {
            self.motion.jump(lanes(pose, centre, turn), clock);
            self.occupancy = RoomOccupancy::within(room);
            self.jumped = true;
            self.read_motion();
        } else {
            self.motion.aim(lanes(pose, centre, turn), clock);
            self.occupancy.wanted = room;
        }
        (self.active, self.placed) = (true, true);
    }

    /// How far a vector of the world's goes to its right, ahead and up.
    #[inline(always)]
    pub fn sees(&self, vector: Vec3) -> Vec3 {
        Vec3::new(vector.dot(self.right), vector.dot(self.ahead), vector.dot(self.up))
    }

    pub fn remove(&mut self) {
        (self.active, self.placed, self.running) = (false, false, false);
    }

    /// Finds its room in a new plan.
    pub fn follow_plan(&mut self, rooms: &Rooms) {
        let room = rooms.room_at(Vec3::from_slice(&self.motion.target()[CENTRE..]));
        if room != self.occupancy.wanted {
            self.occupancy = RoomOccupancy::within(room);
            self.jumped = true;
        }
    }

    /// Moves on by a cell, and says whether anything changed. Portals in `new` have only just been made.
    pub fn advance(
        &mut self,
        rooms: &Rooms,
        new: &[bool],
        world_changed: bool,
        clock: &SmoothingClock,
    ) -> bool {
        self.running = self.placed;
        let moved = self.motion.advance(clock);
        if moved {
            self.read_motion();
        }
        if (moved || world_changed) && !rooms.is_empty() {
            self.settling = (LAGS_TO_SETTLE * PATH_SECONDS / clock.seconds) as u32 + 1;
        }
        let settling = self.settling > 0;
        if settling {
            self.settling -= 1;
            let at_once = self.jumped || self.settling == 0;
            let share = (clock.seconds / PATH_SECONDS).min(1.0);
            for (slot, _) in rooms.portals() {
                let target = self.trace(rooms, slot);
                let arrival = &mut self.arrivals[usize::from(slot)];
                *arrival = match target {
                    _ if at_once || new[usize::from(slot)] => target.unwrap_or_default(),
                    Some(target) if arrival.gain == 0.0 => PortalPath { gain: target.gain * share, ..target },
                    Some(target) => arrival.towards(&target, share),
                    None => arrival.towards(&PortalPath { gain: 0.0, ..*arrival }, share),
                };
            }
            self.sort_outer(rooms, world_changed);
        }
        self.jumped = false;
        self.occupancy.advance(clock) | moved | settling
    }

    fn sort_outer(&mut self, rooms: &Rooms, world_changed: bool) {
        if world_changed {
            // A path that goes from a portal back across the outdoors is only a detour for a sound that is there.
            let leads_in = |&(slot, portal): &(u16, &Portal)| match self.hops[usize::from(slot)] {
                Hop::Portal(next) => rooms
                    .portal(next)
                    .is_some_and(|next| next.rooms.contains(&portal.rooms[0].or(portal.rooms[1]))),
                Hop::Listener | Hop::Nowhere => true,
            };
            let useful = rooms.portals_of(None).filter(leads_in);
            self.outer_count =
                self.outer.iter_mut().zip(useful).map(|(place, (slot, _))| *place = slot).count();
        }
        let length = |&slot: &u16| (self.arrivals[usize::from(slot)].length.to_bits(), slot);
        self.outer[..self.outer_count].sort_unstable_by_key(length);
    }

    /// The portals to the outdoors that are less than this far off by their paths, unless that is not known yet.
    #[inline]
    pub fn outer_portals_within(&self, metres: f32) -> Option<impl Iterator<Item = u16>> {
        let is_near = move |&slot: &u16| self.arrivals[usize::from(slot)].length < metres;
        (!self.jumped).then(|| self.outer[..self.outer_count].iter().copied().take_while(is_near))
    }

    /// How sound arrives from a portal. After a jump, or for a `new` portal, this does not wait for the next cell.
    #[inline]
    pub fn arrival(&self, rooms: &Rooms, portal: u16, new: bool) -> PortalPath {
        if self.jumped || new {
            self.trace(rooms, portal).unwrap_or_default()
        } else {
            self.arrivals[usize::from(portal)]
        }
    }

    fn read_motion(&mut self) {
        self.camera = self.motion.vector(CAMERA);
        self.centre = self.motion.vector(CENTRE);
        self.velocity = self.motion.vector(VELOCITY);
        let turn = glam::Vec4::from_array([0, 1, 2, 3].map(|lane| self.motion.now(TURN + lane)));
        let turn = Quat::from_vec4(turn.normalize_or(glam::Vec4::W));
        (self.right, self.ahead, self.up) = (turn * Vec3::X, turn * Vec3::NEG_Z, turn * Vec3::Y);
    }

    /// Adds up the solved path from a portal.
    fn trace(&self, rooms: &Rooms, mut slot: u16) -> Option<PortalPath> {
        let mut sum = PortalPath { gain: 1.0, ..PortalPath::default() };
        let mut from = rooms.portal(slot)?.position;
        for _ in 0..MAX_HOPS {
            let portal = rooms.portal(slot)?;
            sum.length += from.distance(portal.position);
            sum.gain *= portal.closed.gain(1.0 - portal.openness);
            sum.octaves += portal.closed.octaves(1.0 - portal.openness);
            from = portal.position;
            match self.hops[usize::from(slot)] {
                Hop::Nowhere => return None,
                Hop::Portal(next) => slot = next,
                Hop::Listener => {
                    let towards = from - self.camera;
                    sum.length += from.distance(self.centre);
                    sum.direction =
                        towards / (towards.length_squared() + portal.radius * portal.radius).sqrt().max(0.05);
                    return Some(sum);
                }
            }
        }
        None
    }
}

impl PortalPath {
    fn towards(&self, target: &Self, share: f32) -> Self {
        // Ending the approach keeps denormals out while the listener goes on moving.
        let near =
            |from: f32, to: f32| if (to - from).abs() < 1e-7 { to } else { from + (to - from) * share };
        let (from, to) = (self.direction, target.direction);
        Self {
            length: near(self.length, target.length),
            gain: near(self.gain, target.gain),
            octaves: near(self.octaves, target.octaves),
            direction: Vec3::new(near(from.x, to.x), near(from.y, to.y), near(from.z, to.z)),
        }
    }
}
