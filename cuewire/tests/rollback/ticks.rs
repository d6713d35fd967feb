//! Ticks that are run in real time, and again.

use std::ops::Range;

use cuewire::Engine;

use crate::support::Rig;

/// 48,000 / 62.5: whole grid steps, so that every tick starts on its frame.
pub const TICK: usize = 768;

/// Runs ticks in real time.
pub fn run(rig: &mut Rig, ticks: Range<u64>, mut each: impl FnMut(u64, &Engine)) -> Vec<f32> {
    let tick = |tick| {
        each(tick, &rig.tick(tick).unwrap());
        rig.render(TICK)
    };
    ticks.flat_map(tick).collect()
}

/// Resimulates ticks.
pub fn again(rig: &Rig, ticks: Range<u64>, mut each: impl FnMut(u64, &Engine)) {
    rig.roll_back(ticks.start).unwrap();
    ticks.for_each(|tick| each(tick, &rig.tick(tick).unwrap()));
    rig.end_rollback().unwrap();
}

pub fn posts(event: &'static str, when: u64) -> impl Fn(u64, &Engine) {
    move |tick, audio| _ = (tick == when).then(|| audio.post(event).unwrap())
}

pub fn nothing(_: u64, _: &Engine) {}
