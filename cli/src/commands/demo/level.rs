//! The demo's place, and the paths through it. A yard lies before three rooms, one after another along −z.

use cuewire::{Decibels, Engine, Portal, Pose, Result, Room};

pub const GENERATOR: [f32; 3] = [3.0, 0.0, -1.0];

/// Room acoustics are local, so every player's game builds them.
pub fn build(engine: &Engine) -> Result<()> {
    let _together = engine.batch();
    let workshop = Room::cuboid([0.0, 0.0, 0.0], [8.0, 4.0, 8.0]).reverb("small_room", Decibels(-14.0));
    let hall = Room::cuboid([0.0, 0.0, -8.0], [16.0, 8.0, 8.0]).reverb("stone_hall", Decibels(-7.0));
    let cellar = Room::cuboid([0.0, 0.0, -15.0], [6.0, 4.0, 6.0]).reverb("small_room", Decibels(-6.0));
    engine.set_room("yard", Room::sphere([0.0; 3], 200.0).ambience("breeze"))?;
    engine.set_room("workshop", workshop)?;
    engine.set_room("hall", hall)?;
    engine.set_room("cellar", cellar.ambience("drips"))?;
    engine.set_portal("front", Portal::between("yard", "workshop", [0.0, 0.0, 4.0]).openness(0.0))?;
    let thin_door = Portal::between("workshop", "hall", [0.0, 0.0, -4.0]).closed(Decibels(-14.0), 400.0);
    engine.set_portal("inner", thin_door)?;
    engine.set_portal("arch", Portal::between("hall", "cellar", [0.0, 0.0, -12.0]))
}

/// Times in seconds, each with a place, joined by straight lines.
pub struct Route(&'static [(f32, [f32; 3])]);

pub const ANA: Route = Route(&[(13.0, [-6.0, 0.0, 6.0]), (17.0, [1.5, 0.0, 5.0])]);
pub const BEN: Route = Route(&[
    (25.5, [0.0, 0.0, 7.0]),
    (31.5, [0.0, 0.0, -7.0]),
    (34.0, [0.0, 0.0, -7.0]),
    (37.5, [0.0, 0.0, -15.0]),
]);
pub const CAR: Route = Route(&[(2.5, [-72.0, 0.0, 13.0]), (10.5, [72.0, 0.0, 13.0])]);

impl Route {
    /// The place at a time, and the velocity.
    pub fn at(&self, time: f32) -> ([f32; 3], [f32; 3]) {
        let passed = self.0.partition_point(|&(start, _)| start <= time);
        let (start, from) = self.0[passed.saturating_sub(1)];
        let Some(&(end, to)) = self.0.get(passed).filter(|_| passed > 0) else { return (from, [0.0; 3]) };
        let velocity = [0, 1, 2].map(|axis| (to[axis] - from[axis]) / (end - start));
        ([0, 1, 2].map(|axis| from[axis] + velocity[axis] * (time - start)), velocity)
    }

    pub fn pose(&self, time: f32) -> Pose {
        let (position, velocity) = self.at(time);
        Pose::at(position).velocity(velocity)
    }
}

/// The porch and the floors are of wood.
pub fn surface([x, _, z]: [f32; 3]) -> &'static str {
    if x > -2.5 && z < 6.0 { "wood" } else { "gravel" }
}
