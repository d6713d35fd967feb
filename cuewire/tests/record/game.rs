//! A game that uses a little of everything, and ways to replay it.

use std::path::{Path, PathBuf};

use cuewire::{
    Bank, Cents, Decibels, Emitter, Engine, EngineBuilder, Portal, Pose, Quantize, Replay, Room, Scope,
};
use tempfile::TempDir;

use crate::support::{self, RATE, Rig};

pub const SECOND: usize = RATE as usize;

pub const DRY: &str = r#"
    buses.music = {}
    buses.sfx = {}
    parameters.rpm = { range = [800, 7000], rise = 0.2, fall = 0.6 }
    switches.surface.values = ["gravel", "wood"]

    [events]
    theme = { sequence = ["ramp", "sine", "half"], continuous = true, loop = true, bus = "music", volume_db = -12 }
    hum = { play = "sine", loop = true, pitch_cents = -700, range = [1, 60], bus = "sfx", far_low_pass_hz = 2000 }
    engine = { blend = [{ at = 1000, play = "sine" }, { at = 5000, play = "ramp" }], by = "rpm", follow_pitch = true, loop = true, volume_db = -12 }
    step = { by = "surface", switch.gravel = { shuffle = ["click", "half", "sine"], vary_cents = 200 }, default = "ramp", range = [1, 30], volume_db = -9 }
    rifle = { repeat = { play = "click", vary_db = 3 }, rate_hz = 11, release = "half", fade_out = 0.7, volume_db = -6 }
"#;

pub fn dry_bank() -> Bank {
    support::bank(DRY)
}

pub fn wet_bank() -> Bank {
    support::bank(&DRY.replace("buses.sfx = {}", "buses.sfx.effects = [{ type = 'reverb' }]"))
}

/// A path for a recording, in a folder that lasts as long as this does.
pub struct Tape(pub PathBuf, pub TempDir);

impl Tape {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self(folder.path().join("game.cwr"), folder)
    }

    pub fn replay(&self, bank: Bank) -> Replay {
        Engine::builder(bank).replay(self).unwrap()
    }

    /// Plays the game offline, and returns what was heard.
    pub fn record(&self, builder: EngineBuilder, ticks: u32) -> Vec<f32> {
        let mut rig = Rig::new(builder.record(self));
        let mut game = Game::start(&rig);
        let mut heard = Vec::new();
        for _ in 0..ticks {
            game.tick(&rig);
            heard.extend(rig.render(801));
        }
        heard
    }
}

impl AsRef<Path> for Tape {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

pub struct Game {
    car: Emitter,
    ticks: u32,
}

impl Game {
    pub fn start(engine: &Engine) -> Self {
        let car = engine.new_emitter();
        engine.set_room("hall", Room::sphere([0.0, 0.0, 0.0], 6.0)).unwrap();
        engine.set_portal("door", Portal::to_outdoors("hall", [6.0, 0.0, 0.0])).unwrap();
        engine.set_tempo(140.0, 4).unwrap();
        engine.set_emitter(car, [9.0, 0.0, 0.0]).unwrap();
        engine.post("theme").unwrap();
        engine.event("hum").emitter(car).post().unwrap();
        engine.event("engine").age(3.5).post().unwrap();
        Self { car, ticks: 0 }
    }

    pub fn tick(&mut self, engine: &Engine) {
        self.ticks += 1;
        let (sin, cos) = (self.ticks as f32 / 50.0).sin_cos();
        engine
            .set_emitter(
                self.car,
                Pose::at([9.0 * cos, 0.0, 9.0 * sin]).velocity([-11.0 * sin, 0.0, 11.0 * cos]),
            )
            .unwrap();
        engine.set_listener(Pose::at([sin, 0.0, 0.0]).forward([cos, 0.0, -1.0])).unwrap();
        let round = self.ticks / 100;
        match self.ticks % 100 {
            7 | 31 | 64 => {
                engine.event("step").position([2.0, 0.0, cos]).pitch(Cents(sin * 300.0)).post().unwrap();
            }
            10 => engine.set_parameter(Scope::Global, "rpm", 3000.0 + 2000.0 * sin).unwrap(),
            20 => {
                engine.set_switch(Scope::Global, "surface", ["gravel", "wood"][round as usize % 2]).unwrap()
            }
            40 => {
                let rifle = engine.event("rifle").quantize(Quantize::Beat).post().unwrap();
                engine.at(engine.frame() + 50_021).stop(rifle).unwrap();
            }
            55 => engine.set_bus_volume("music", Decibels(-10.0 * sin.abs()), 1.5).unwrap(),
            70 => engine.set_openness("door", cos.abs()).unwrap(),
            _ => {}
        }
    }
}

/// Up to `frames` frames, pulled in odd blocks.
pub fn take(replay: &mut Replay, frames: usize) -> Vec<f32> {
    let channels = replay.layout().channels();
    let mut samples = vec![f32::NAN; frames * channels];
    let rendered: usize = samples.chunks_mut(333 * channels).map(|block| replay.render(block).unwrap()).sum();
    samples.truncate(rendered * channels);
    samples
}

pub fn take_all(replay: &mut Replay) -> Vec<f32> {
    take(replay, replay.frames() as usize + 1000)
}

#[track_caller]
pub fn assert_same_bits(actual: &[f32], expected: &[f32]) {
    let first_difference = actual.iter().zip(expected).position(|(a, b)| a.to_bits() != b.to_bits());
    assert_eq!((first_difference, actual.len()), (None, expected.len()));
}

pub fn listing(tape: impl AsRef<Path>, bank: Bank) -> Vec<String> {
    let mut lines = Vec::new();
    cuewire::internal::list_recording(tape.as_ref(), Some(bank), &mut |line| {
        lines.push(format!("{} {} {}", line.frame.0, line.by, line.what));
        std::ops::ControlFlow::Continue(())
    })
    .unwrap();
    lines
}

pub fn count_checkpoints(tape: &Tape, bank: Bank) -> usize {
    listing(tape, bank).iter().filter(|line| line.ends_with("checkpoint")).count()
}

/// Makes checkpoints come every few seconds, as they do in a busy game: a crowd of plays that nobody hears.
pub fn add_crowd(engine: &Engine) {
    for index in 0..130 {
        engine.event("hum").position([500.0, index as f32, 0.0]).post().unwrap();
    }
}
