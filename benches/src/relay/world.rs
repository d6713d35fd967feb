//! Where every peer and loop is, at any time.

use std::f64::consts::{PI, TAU};

use cuewire::internal::net::transport::Dice;
use glam::{DVec2, Vec3};

/// Metres within which every sound is heard.
pub const RANGE: f64 = 40.0;
/// Metres a second at which every peer moves.
pub const SPEED: f64 = 5.0;
/// The mean number of others within range of a peer.
pub const IN_EARSHOT: f64 = 20.0;

/// A square in which each peer runs straight and turns at the walls, so that they stay evenly spread.
pub struct World {
    side: f64,
    /// Each peer's place at time 0, and its velocity.
    paths: Vec<(DVec2, DVec2)>,
}

impl World {
    /// The square is sized for `peers`. Further paths are for those who join later.
    pub fn new(peers: usize, latecomers: usize, dice: &mut Dice) -> Self {
        let mut world = Self { side: side_for(peers), paths: Vec::new() };
        for _ in 0..peers + latecomers {
            world.paths.push((world.anywhere(dice), DVec2::from_angle(dice.between(0.0, TAU)) * SPEED));
        }
        world
    }

    pub fn anywhere(&self, dice: &mut Dice) -> DVec2 {
        DVec2::new(dice.between(-0.5, 0.5), dice.between(-0.5, 0.5)) * self.side
    }

    pub fn place(&self, peer: usize, time: f64) -> DVec2 {
        let (start, velocity) = self.paths[peer];
        (start + velocity * time).map(|straight| {
            let laps = (straight / self.side - 0.5) / 2.0;
            ((laps - laps.floor() - 0.5).abs() * 2.0 - 0.5) * self.side
        })
    }
}

pub fn on_the_ground(place: DVec2) -> Vec3 {
    Vec3::new(place.x as f32, 0.0, place.y as f32)
}

/// Two points of a unit square lie within r of each other with probability πr² − 8r³/3 + r⁴/2.
fn side_for(peers: usize) -> f64 {
    let wanted = IN_EARSHOT / (peers - 1) as f64;
    let improve = |r: f64, _| (wanted / (PI - 8.0 * r / 3.0 + r * r / 2.0)).sqrt();
    RANGE / (0..50).fold(0.0, improve)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_crowd_is_as_dense_as_a_large_one_at_any_time() {
        for peers in [100, 1000] {
            let world = World::new(peers, 0, &mut Dice::new(1, 0));
            let pairs_at = |time: f64| {
                let places: Vec<_> = (0..peers).map(|peer| world.place(peer, time)).collect();
                let near = |one: &DVec2| places.iter().filter(|other| one.distance(**other) < RANGE).count();
                (places.iter().map(near).sum::<usize>() - peers) as f64
            };
            let mean = (0..10).map(|step| pairs_at(f64::from(step) * 37.0)).sum::<f64>() / 10.0;
            assert!((mean / peers as f64 - IN_EARSHOT).abs() < 1.0, "{}", mean / peers as f64);
        }
    }
}
