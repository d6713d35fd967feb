//! What was delivered, against what geometry says should have been.

use cuewire::internal::net::wire::SoundId;
use glam::DVec2;

use super::world::{RANGE, SPEED, World};

/// The relay knows a listener's place up to 50 ms late and looks at loops every 33 ms. So a peer this many metres
/// from the edge of a range may be taken to be on either side.
const MARGIN: f64 = SPEED * 0.2;
/// A peer keeps a loop up to here.
const LOOP_RANGE: f64 = RANGE * 1.05 + 0.5;

/// A one-shot, and who got it.
pub struct Shot {
    pub poster: usize,
    pub sent: f64,
    /// Each receiver, with the seconds that it took.
    pub heard: Vec<(u16, f32)>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Audit {
    /// Deliveries that geometry demands.
    pub due: u64,
    /// Those of them that were not made.
    pub missing: u64,
    /// Deliveries that were doubled, or out of range.
    pub stray: u64,
}

impl Audit {
    fn judge(&mut self, copies: usize, is_due: bool, is_allowed: bool) {
        self.due += u64::from(is_due);
        self.missing += u64::from(is_due && copies == 0);
        self.stray += copies.saturating_sub(is_allowed.into()) as u64;
    }

    /// `joined` is when each peer had its snapshot.
    pub fn shot(&mut self, shot: &Shot, world: &World, joined: &[f64]) {
        let (place, mut copies) = (world.place(shot.poster, shot.sent), vec![0; joined.len()]);
        shot.heard.iter().for_each(|heard| copies[usize::from(heard.0)] += 1);
        for (peer, (&joined, copies)) in joined.iter().zip(copies).enumerate() {
            let distance = if peer == shot.poster {
                f64::INFINITY
            } else {
                world.place(peer, shot.sent).distance(place)
            };
            self.judge(copies, distance < RANGE - MARGIN && joined < shot.sent, distance < RANGE + MARGIN);
        }
    }

    /// Checks the loops that a peer at `place` holds, against all that others own.
    pub fn loops(&mut self, held: &[SoundId], place: DVec2, others: impl Iterator<Item = (SoundId, DVec2)>) {
        for (id, centre) in others {
            let (copies, distance) =
                (held.iter().filter(|&&held| held == id).count(), centre.distance(place));
            self.judge(copies, distance < RANGE - MARGIN, distance < LOOP_RANGE + MARGIN);
        }
    }
}

#[cfg(test)]
mod tests {
    use cuewire::internal::net::transport::Dice;

    use super::*;

    #[test]
    fn a_lost_a_doubled_and_a_distant_delivery_are_each_found() {
        let world = World::new(100, 0, &mut Dice::new(1, 0));
        let distance = |peer: u16| world.place(peer.into(), 1.0).distance(world.place(0, 1.0));
        let mut by_distance: Vec<u16> = (1..100).collect();
        by_distance.sort_by(|&one, &other| distance(one).total_cmp(&distance(other)));
        let near = by_distance.partition_point(|&peer| distance(peer) < RANGE);
        let faults = |receivers: &[u16]| {
            let (heard, mut audit) = (receivers.iter().map(|&peer| (peer, 0.0)).collect(), Audit::default());
            audit.shot(&Shot { poster: 0, sent: 1.0, heard }, &world, &[0.0; 100]);
            (audit.missing, audit.stray)
        };
        assert_eq!(faults(&by_distance[..near]), (0, 0));
        assert_eq!(faults(&by_distance[1..near]), (1, 0));
        assert_eq!(faults(&[&by_distance[..near], &[by_distance[0], by_distance[98], 0]].concat()), (0, 3));
    }
}
