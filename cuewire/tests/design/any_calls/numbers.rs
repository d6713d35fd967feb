//! Numbers as a game gives them: mostly sensible, and now and then anything that the type can hold.

use cuewire::{Cents, Decibels, Pose};

use crate::random_bank::Random;

/// Beside the ends of the types, these are the ends of the ranges that calls accept.
const ODD: [f64; 20] = [
    0.0,
    1e-45,
    1e-38,
    1e-6,
    1e-3,
    1.0,
    20.0,
    1e3,
    3600.0,
    4800.0,
    65_536.0,
    2e5,
    1e6,
    1e8,
    1e9,
    1e19,
    f32::MAX as f64,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];
const ODD_WHOLE: [u64; 10] =
    [0, 1, 255, 256, (1 << 31) - 1, (1 << 32) - 1, 1 << 32, (1 << 63) - 1, 1 << 63, u64::MAX];

pub struct Numbers {
    pub dice: Random,
    /// One number in so many is odd.
    pub odds: u64,
}

impl Numbers {
    pub fn below(&mut self, limit: u64) -> u64 {
        self.dice.below(limit)
    }

    pub fn one_in(&mut self, chances: u64) -> bool {
        self.below(chances) == 0
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        self.dice.one_of(choices)
    }

    pub fn is_odd(&mut self) -> bool {
        self.one_in(self.odds)
    }

    pub fn name(&mut self, known: &[&'static str]) -> &'static str {
        let is_unknown = self.one_in(8 * self.odds);
        self.one_of(if is_unknown { &["", "absent", "\0é"] } else { known })
    }

    pub fn wide(&mut self, low: f64, high: f64) -> f64 {
        match self.is_odd() {
            true => self.one_of(&ODD) * self.one_of(&[1.0, 1.0, -1.0]),
            false => low + (high - low) * self.below(101) as f64 / 100.0,
        }
    }

    pub fn real(&mut self, low: f64, high: f64) -> f32 {
        self.wide(low, high) as f32
    }

    pub fn whole(&mut self, low: u64, count: u64) -> u64 {
        if self.is_odd() { self.one_of(&ODD_WHOLE) } else { low.saturating_add(self.below(count)) }
    }

    pub fn seconds(&mut self) -> f32 {
        self.real(0.0, 0.1)
    }

    pub fn volume(&mut self) -> Decibels {
        Decibels(self.real(-30.0, 0.0))
    }

    pub fn pitch(&mut self) -> Cents {
        Cents(self.real(-2400.0, 2400.0))
    }

    pub fn cutoff_hz(&mut self) -> f32 {
        self.real(20.0, 20_000.0)
    }

    /// Often on a coarse grid, so that things coincide.
    pub fn point(&mut self) -> [f32; 3] {
        let is_coarse = self.one_in(3);
        [(); 3].map(|()| if is_coarse { self.one_of(&[0.0, 0.0, 4.0, -4.0]) } else { self.real(-9.0, 9.0) })
    }

    pub fn points(&mut self, most: u64) -> Vec<[f32; 3]> {
        let count = self.one_of(&[0, 1, 2, 3, most, most + 1]);
        let usual = self.point();
        (0..count).map(|index| if index < 3 { self.point() } else { usual }).collect()
    }

    pub fn pose(&mut self) -> Pose {
        let mut pose = Pose::at(self.point());
        if self.one_in(2) {
            pose = pose.velocity(self.point().map(|speed| 50.0 * speed));
        }
        pose = match self.below(6) {
            0 => pose.forward(self.point()),
            1 => pose.facing(self.point(), self.point()),
            2 => pose.rotation([(); 4].map(|()| self.real(-1.0, 1.0))),
            _ => pose,
        };
        if self.one_in(4) { pose.teleport() } else { pose }
    }
}
