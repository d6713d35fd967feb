//! Finding the peers near a point.

use cuewire_voices::net::PeerId;
use glam::Vec3;
use rustc_hash::FxHashMap;

/// Metres along a cell's side: about a footstep's range.
const CELL: f32 = 32.0;

/// A few peers, in order of id.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct PeerSet(Vec<PeerId>);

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

/// How far a peer that is within `range` may go before it counts as outside, so that one on the edge does not
/// flicker.
pub(super) fn with_slack(range: f32) -> f32 {
    range * 1.05 + 0.5
}

/// Listeners by where they stand on the ground plane.
#[derive(Debug, Default)]
pub(super) struct ListenerIndex {
    cells: FxHashMap<[i32; 2], Vec<(PeerId, Vec3)>>,
    found: Vec<PeerId>,
}

fn cell_of(point: Vec3) -> [i32; 2] {
    [point.x, point.z].map(|metres| (metres / CELL).floor() as i32)
}

impl ListenerIndex {
    /// Moves a peer's listeners.
    pub fn replace(&mut self, peer: PeerId, old: &[Vec3], new: &[Vec3]) {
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

    /// Fills `found`, in order, with the peers that have a listener within `radius` whose squared distance `keep`
    /// accepts.
    pub fn search(
        &self,
        centre: Vec3,
        radius: f32,
        found: &mut Vec<PeerId>,
        keep: impl Fn(PeerId, f32) -> bool,
    ) {
        found.clear();
        let mut visit = |listeners: &Vec<(PeerId, Vec3)>| {
            for &(peer, point) in listeners {
                let squared = point.distance_squared(centre);
                if squared <= radius * radius && keep(peer, squared) {
                    found.push(peer);
                }
            }
        };
        let (low, high) = (cell_of(centre - radius), cell_of(centre + radius));
        let span = |axis: usize| f64::from(high[axis]) - f64::from(low[axis]) + 1.0;
        if span(0) * span(1) > self.cells.len() as f64 {
            self.cells.values().for_each(visit);
        } else {
            for x in low[0]..=high[0] {
                (low[1]..=high[1]).filter_map(|z| self.cells.get(&[x, z])).for_each(&mut visit);
            }
        }
        found.sort_unstable();
        found.dedup();
    }

    /// Makes `near` the peers within `range`, with slack for those in it already, and gives those that came or went.
    pub fn refresh(&mut self, near: &mut PeerSet, centre: Vec3, range: f32) -> Vec<PeerId> {
        let mut found = std::mem::take(&mut self.found);
        self.search(centre, with_slack(range), &mut found, |peer, squared| {
            squared <= range * range || near.has(peer)
        });
        let mut changed = Vec::new();
        if found != near.0 {
            changed.extend(found.iter().filter(|&&peer| !near.has(peer)));
            changed.extend(near.iter().filter(|peer| found.binary_search(peer).is_err()));
            near.0.clone_from(&found);
        }
        self.found = found;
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
            index.search(centre, radius, &mut found, |_, _| true);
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
