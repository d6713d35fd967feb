//! Random use of every control, on every SIMD path.

use std::sync::Arc;

use cuewire_dsp::mix::{Gains, Ramp, Route, Shape, Simd, Tone, VoiceStart};
use cuewire_dsp::playhead::{ONE, step_of};
use cuewire_dsp::{CELL, LoopRegion, Pcm, Quality, Samples};

use crate::rig::{BUSES, Random, Rig, endless, mono, pcm, without_allocating};

impl Random {
    fn clip(&mut self) -> Arc<Pcm> {
        let (channels, frames) = ([1, 1, 2, 1 + self.below(8)][self.below(4)], 1 + self.below(3000));
        let noise = self.noise(channels * frames);
        let samples = match self.below(3) {
            0 => Samples::I16(noise.iter().map(|sample| (sample * 32_768.0) as i16).collect()),
            1 => Samples::F32(noise.into()),
            _ => Samples::External(Arc::new(noise)),
        };
        pcm(channels, frames, samples)
    }

    fn step(&mut self) -> u64 {
        let octaves = [0.0, 0.3, 1.3, 5.0][self.below(4)];
        step_of(f64::from(self.signed() * octaves).exp2())
    }

    fn gains(&mut self) -> Gains {
        let mut gains = Gains::SILENT;
        (0..64).for_each(|entry| gains.set(entry / 8, entry % 8, self.signed().max(0.0)));
        gains
    }

    fn route(&mut self) -> Route {
        Route {
            bus: self.below(BUSES) as u16,
            sends: [(); 3].map(|()| (self.below(BUSES) as u16, self.signed().max(0.0))),
        }
    }

    fn tone(&mut self) -> Tone {
        Tone { low_pass_hz: self.below(40_000) as f32, high_pass_hz: self.signed() * 2000.0 }
    }

    fn ramp(&mut self) -> Ramp {
        let shape = [Shape::Linear, Shape::EqualPower][self.below(2)];
        Ramp {
            from: self.signed(),
            to: self.signed(),
            frames: self.below(400) as u32,
            elapsed: self.below(99) as u32,
            shape,
        }
    }
}

fn bits(rig: &Rig) -> Vec<u32> {
    rig.heard.iter().flatten().map(|sample| sample.to_bits()).collect()
}

#[track_caller]
fn assert_same_on_every_path(what: &str, play: impl Fn(Simd) -> Vec<u32>) {
    let reference = play(Simd::Scalar);
    assert!(
        reference.iter().any(|&bits| bits != 0)
            && reference.iter().all(|&bits| f32::from_bits(bits).is_finite())
    );
    for simd in Simd::available().skip(1) {
        assert!(play(simd) == reference, "{simd} differs from scalar for {what}");
    }
}

fn play_at_random(seed: u64, simd: Simd) -> Vec<u32> {
    let mut dice = Random(seed);
    let clips = [(); 8].map(|()| dice.clip());
    let mut rig = Rig::new(70, [2, 1, 6, 8][seed as usize % 4], simd);
    let mut playing = Vec::with_capacity(70);
    for _ in 0..60 {
        for _ in 0..dice.below(8) {
            let pcm = &clips[dice.below(8)];
            let end = 1 + dice.below(pcm.frames as usize);
            let looping =
                (dice.below(3) > 0).then_some(LoopRegion { start: dice.below(end) as u64, end: end as u64 });
            let start = VoiceStart {
                pcm,
                looping,
                at: dice.below(CELL),
                position: (dice.below(2 * end + 100) as i64 - 100) << 31,
                wrapped: false,
                step: dice.step(),
                quality: [Quality::Fast, Quality::High][dice.below(2)],
                gains: &dice.gains(),
                route: dice.route(),
                tone: dice.tone(),
                level: dice.ramp(),
                fade: dice.ramp(),
            };
            playing.extend(rig.mixer.start(start));
        }
        rig.run(1);
        without_allocating(|| {
            playing.retain(|&slot| {
                let action = dice.below(24);
                match action {
                    0 => rig.mixer.release(slot, dice.below(CELL), dice.below(900) as u32),
                    1 => rig.mixer.finish(slot),
                    2..5 => rig.mixer.set_step(slot, dice.step()),
                    5..8 => rig.mixer.set_gains(slot, &dice.gains()),
                    8..11 => rig.mixer.set_tone(slot, dice.tone()),
                    11 => rig.mixer.set_route(slot, dice.route()),
                    12 => rig.mixer.set_level(slot, dice.below(CELL), dice.ramp()),
                    13 => rig.mixer.set_fade(slot, dice.below(CELL), dice.ramp()),
                    _ => {}
                }
                action > 1
            });
        });
    }
    bits(&rig)
}

#[test]
fn every_path_gives_the_same_bits() {
    for seed in 0..12 {
        assert_same_on_every_path(&format!("seed {seed}"), |simd| play_at_random(seed, simd));
    }
}

#[test]
fn glides_at_the_limits_of_each_vector_window_give_the_same_bits() {
    let clip = mono(&Random(6).noise(1000));
    assert_same_on_every_path("glides", |simd| {
        let mut rig = Rig::new(2, 1, simd);
        let slots = [Quality::Fast, Quality::High]
            .map(|quality| rig.start(VoiceStart { quality, position: (1 << 32) - 1, ..endless(&clip) }));
        for top in [ONE, ONE * 5 / 4, ONE * 31 / 15, ONE * 7 / 3] {
            for drop in [0, 1, ONE / 20, ONE / 4].repeat(20) {
                for step in [top, top - drop] {
                    rig.run(1);
                    slots.iter().for_each(|&slot| rig.mixer.set_step(slot, step));
                }
            }
        }
        bits(&rig)
    });
}

#[test]
fn denormals_give_the_same_bits() {
    let clip = mono(&Random(7).noise(500).iter().map(|sample| sample * 1e-39).collect::<Vec<_>>());
    assert_same_on_every_path("denormals", |simd| {
        let mut rig = Rig::new(8, 1, simd);
        for (speed, quality) in
            [(1.0, Quality::High), (0.9, Quality::Fast), (0.9, Quality::High), (2.5, Quality::High)]
        {
            for tone in [Tone::OPEN, Tone { low_pass_hz: 9000.0, high_pass_hz: 100.0 }] {
                rig.start(VoiceStart { step: step_of(speed), quality, tone, ..endless(&clip) });
            }
        }
        rig.run(6);
        bits(&rig)
    });
}
