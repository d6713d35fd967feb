//! The portals of each room, in order of slot.

use serde::{Deserialize, Serialize};

/// A portal has two ends: twice its slot, and one more.
const NO_END: u32 = u32::MAX;

/// A list for each room, and a last one for the outdoors.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Doorways {
    /// By room: its lowest and its highest end.
    limits: Box<[[u32; 2]]>,
    /// By end: the next lower and the next higher in its room.
    neighbours: Box<[[u32; 2]]>,
}

crate::clone_in_place!(Doorways { limits, neighbours });

impl Doorways {
    pub fn new(slots: usize) -> Self {
        Self { limits: vec![[NO_END; 2]; slots + 1].into(), neighbours: vec![[NO_END; 2]; 2 * slots].into() }
    }

    #[inline]
    fn list(&self, room: Option<u16>) -> usize {
        room.map_or(usize::MAX, usize::from).min(self.limits.len() - 1)
    }

    /// Makes two ends of a list follow one another.
    fn join(&mut self, list: usize, lower: u32, higher: u32) {
        *self.neighbours.get_mut(lower as usize).map_or(&mut self.limits[list][0], |it| &mut it[1]) = higher;
        *self.neighbours.get_mut(higher as usize).map_or(&mut self.limits[list][1], |it| &mut it[0]) = lower;
    }

    pub fn add(&mut self, portal: u16, rooms: [Option<u16>; 2]) {
        for (end, room) in (2 * u32::from(portal)..).zip(rooms) {
            let list = self.list(room);
            let (mut lower, mut higher) = (self.limits[list][1], NO_END);
            while lower != NO_END && lower > end && lower < higher {
                (lower, higher) = (self.neighbours[lower as usize][0], lower);
            }
            self.join(list, lower, end);
            self.join(list, end, higher);
        }
    }

    pub fn remove(&mut self, portal: u16, rooms: [Option<u16>; 2]) {
        for (end, room) in (2 * usize::from(portal)..).zip(rooms) {
            let [lower, higher] = self.neighbours[end];
            self.join(self.list(room), lower, higher);
        }
    }

    #[inline]
    pub fn of(&self, room: Option<u16>) -> impl Iterator<Item = u16> {
        let first = Some(self.limits[self.list(room)][0]).filter(|&end| end != NO_END);
        // Only a rising link is followed, so not even a forged checkpoint can make it go round for ever.
        let next =
            |&end: &u32| Some(self.neighbours[end as usize][1]).filter(|&next| next != NO_END && next > end);
        std::iter::successors(first, next).map(|end| (end / 2) as u16)
    }
}
