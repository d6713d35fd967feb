//! Finding the peers near a point.

use cuewire_model::session::PeerId;
use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::wire::MAX_PEER_ID;

/// Metres along a cell's side: about twice a footstep's range, since a cell costs as much as several listeners.
const CELL: f32 = 64.0;
const WORDS: usize = MAX_PEER_ID as usize / 64 + 1;

/// A few peers, in order of id.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::server) struct PeerSet(Vec<PeerId>);

impl std::ops::Deref for PeerSet {
    type Target = [PeerId];
    fn deref(&self) -> &[PeerId] {
        &self.0
    }
}

impl PeerSet {
    pub fn has(&self, peer: PeerId) -> bool {
        self.0.binary_search(&peer).is_ok()
    }

    /// Puts a peer in or takes it out, and says whether that changed anything.
    pub fn set(&mut self, peer: PeerId, member: bool) -> bool {
        match (self.0.binary_search(&peer), member) {
            (Ok(index), false) => _ = self.0.remove(index),
            (Err(index), true) => self.0.insert(index, peer),
            _ => return false,
        }
        true
    }
}

/// A bit for each peer's id, which needs no sorting.
#[derive(PartialEq)]
struct PeerBits([u64; WORDS]);

impl PeerBits {
    const NONE: Self = Self([0; WORDS]);

    fn has(&self, peer: PeerId) -> bool {
        self.0[peer.0 as usize / 64 % WORDS] >> (peer.0 % 64) & 1 == 1
    }

    fn add_if(&mut self, peer: PeerId, member: bool) {
        self.0[peer.0 as usize / 64 % WORDS] |= u64::from(member) << (peer.0 % 64);
    }

    fn list(&self, peers: &mut Vec<PeerId>) {
        for (first, mut word) in (0..).step_by(64).zip(self.0) {
            while word != 0 {
                peers.push(PeerId(first + word.trailing_zeros()));
                word &= word - 1;
            }
        }
    }
}

/// How far a peer that is within `range` may go before it counts as outside, so that one on the edge does not
/// flicker.
pub(in crate::server) fn with_slack(range: f32) -> f32 {
    range * 1.05 + 0.5
}

/// Listeners by where they stand on the ground plane.
#[derive(Debug, Default)]
pub(in crate::server) struct ListenerIndex {
    cells: FxHashMap<[i32; 2], Vec<(PeerId, Vec3)>>,
}

fn cell_of(point: Vec3) -> [i32; 2] {
    [point.x, point.z].map(|metres| (metres / CELL).floor() as i32)
}

impl ListenerIndex {
    /// Moves a peer's listeners.
    pub fn replace(&mut self, peer: PeerId, old: &[Vec3], new: &[Vec3]) {
        if let ([from], [to]) = (old, new)
            && let Some(listeners) =
                self.cells.get_mut(&cell_of(*from)).filter(|_| cell_of(*from) == cell_of(*to))
        {
            return listeners
                .iter_mut()
                .filter(|listener| listener.0 == peer)
                .for_each(|listener| listener.1 = *to);
        }
        for cell in old.iter().copied().map(cell_of) {
            if let Some(listeners) = self.cells.get_mut(&cell) {
                listeners.retain(|listener| listener.0 != peer);
            }
        }
        for &point in new {
            self.cells.entry(cell_of(point)).or_default().push((peer, point));
        }
        for cell in old.iter().copied().map(cell_of) {
            if self.cells.get(&cell).is_some_and(Vec::is_empty) {
                self.cells.remove(&cell);
            }
        }
    }

    /// Fills `found`, in order, with the peers that have a listener within `radius`.
    pub fn search(&self, centre: Vec3, radius: f32, found: &mut Vec<PeerId>) {
        found.clear();
        self.within(centre, [radius; 2], &PeerBits::NONE).list(found);
    }

    /// The peers with a listener within the first distance, and those of `kept` with one within the second.
    fn within(&self, centre: Vec3, radii: [f32; 2], kept: &PeerBits) -> PeerBits {
        let (mut found, [inner, outer]) = (PeerBits::NONE, radii.map(|radius| radius * radius));
        // About half are in range, so a branch on that would be mispredicted half the time.
        let mut visit = |listeners: &Vec<(PeerId, Vec3)>| {
            for &(peer, point) in listeners {
                let squared = point.distance_squared(centre);
                found.add_if(peer, (squared <= inner) | (squared <= outer) & kept.has(peer));
            }
        };
        let (low, high) = (cell_of(centre - radii[1]), cell_of(centre + radii[1]));
        let span = |axis: usize| f64::from(high[axis]) - f64::from(low[axis]) + 1.0;
        if span(0) * span(1) > self.cells.len() as f64 {
            self.cells.values().for_each(visit);
        } else {
            for x in low[0]..=high[0] {
                (low[1]..=high[1]).filter_map(|z| self.cells.get(&[x, z])).for_each(&mut visit);
            }
        }
        found
    }

    /// Makes `near` the peers within `range`, with slack for those in it already, and gives those that came or went.
    pub fn refresh(&self, near: &mut PeerSet, centre: Vec3, range: f32) -> Vec<PeerId> {
        let mut before = PeerBits::NONE;
        near.iter().for_each(|&peer| before.add_if(peer, true));
        let (after, mut changed) = (self.within(centre, [range, with_slack(range)], &before), Vec::new());
        if after != before {
            let mut found = Vec::with_capacity(near.len() + 1);
            after.list(&mut found);
            changed.extend(found.iter().filter(|&&peer| !before.has(peer)));
            changed.extend(near.iter().filter(|&&peer| !after.has(peer)));
            near.0 = found;
        }
        changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_what_a_scan_of_every_listener_finds() {
        let point =
            |n: u32| Vec3::new((n * 37 % 401) as f32 - 200.0, (n % 7) as f32, (n * 91 % 397) as f32 - 200.0);
        let mut index = ListenerIndex::default();
        for peer in 0..500 {
            index.replace(PeerId(peer), &[], &[point(peer + 1000)]);
            index.replace(PeerId(peer), &[point(peer + 1000)], &[point(peer)]);
        }
        let mut found = Vec::new();
        for (centre, radius) in (600..700).map(point).zip([3.0, 31.0, 64.0, 1e9].into_iter().cycle()) {
            index.search(centre, radius, &mut found);
            let scanned = (0..500).filter(|&peer| point(peer).distance_squared(centre) <= radius * radius);
            assert_eq!(found, scanned.map(PeerId).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_peer_on_the_edge_of_a_range_does_not_flicker() {
        let (mut index, mut near, mut old) = (ListenerIndex::default(), PeerSet::default(), Vec::new());
        for (metres, inside) in [(20.1, false), (19.9, true), (21.0, true), (21.6, false), (20.1, false)] {
            index.replace(PeerId(1), &old, &[Vec3::X * metres]);
            old = vec![Vec3::X * metres];
            index.refresh(&mut near, Vec3::ZERO, 20.0);
            assert_eq!(near.has(PeerId(1)), inside, "at {metres} m");
        }
    }
}
