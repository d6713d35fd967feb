//! Live sources.

use std::f64::consts::TAU;

use cuewire::{Capacities, Engine, Layout, LiveFormat, LiveSource, Pose};

use crate::rig::*;

const BANK: &str = "
buses.alarm = {}
buses.chat = { volume_db = -6.0206, ducked_by = [{ bus = 'alarm', volume_db = -20 }] }
events.video = { play = '@live' }
events.chat = { play = '@live', bus = 'chat', range = [1, 40], pitch_cents = 700 }
events.siren = { play = 'only_0_of_2', loop = true, bus = 'alarm' }
";

fn mono() -> Rig {
    Rig::from(Engine::builder(bank(BANK)).layout(Layout::Mono))
}

/// Pushes a signal in packets of 20 ms, from a clock that runs this many parts per million fast.
struct Microphone {
    source: LiveSource,
    rate_hz: f64,
    ppm: f64,
    signal: Box<dyn Fn(f64) -> f32>,
    sent: usize,
    steps: u32,
}

impl Microphone {
    fn tone(rig: &Rig, rate_hz: u32, hz: f64, format: fn(LiveFormat) -> LiveFormat) -> Self {
        let source = rig.engine.event("video").post_live(format(LiveFormat::new(rate_hz, 1))).unwrap();
        Self::new(source, rate_hz, move |time| LEVEL * (TAU * hz * time).sin() as f32)
    }

    fn new(source: LiveSource, rate_hz: u32, signal: impl Fn(f64) -> f32 + 'static) -> Self {
        Self { source, rate_hz: rate_hz.into(), ppm: 0.0, signal: Box::new(signal), sent: 0, steps: 0 }
    }

    fn run(&mut self, rig: &mut Rig, seconds: f64) -> Audio {
        rig.game(seconds, 200, |_, _| {
            self.steps += 1;
            let packet = (self.rate_hz / 50.0) as usize;
            while (self.sent + packet) as f64
                <= f64::from(self.steps) / 200.0 * self.rate_hz * (1.0 + self.ppm / 1e6)
            {
                let samples: Vec<_> =
                    (self.sent..self.sent + packet).map(|n| (self.signal)(n as f64 / self.rate_hz)).collect();
                assert_eq!(assert_no_alloc::assert_no_alloc(|| self.source.push(&samples)).unwrap(), packet);
                assert_eq!(assert_no_alloc::violation_count(), 0);
                self.sent += packet;
            }
        })
    }
}

fn on_demand(format: LiveFormat) -> LiveFormat {
    format.drift_correction(false)
}

#[test]
fn at_the_engines_rate_it_comes_out_bit_for_bit_to_its_last_frame_and_then_ends() {
    let mut rig = Rig::new(BANK);
    let samples: Vec<_> = (1..=2002).map(|count| count as f32 / 4096.0).collect();
    let mut source = rig.engine.event("video").post_live(on_demand(LiveFormat::new(48_000, 2))).unwrap();
    assert_eq!(source.push(&samples).unwrap(), 1001);
    assert_eq!(rig.render(0.016).peak(), 0.0, "it waits for its buffer to fill");
    drop(source);
    let audio = rig.render(0.1);
    assert_eq!(audio.samples[..2002], samples);
    assert!(audio.samples[2002..].iter().all(|&sample| sample == 0.0));
    assert_eq!(rig.engine.status().plays, 0);
}

#[test]
fn any_rate_keeps_its_pitch_and_level_and_gains_nothing_else() {
    for (rate_hz, hz) in [(8_000, 2_500.0), (16_000, 1_000.0), (44_100, 15_000.0), (192_000, 10_000.0)] {
        let mut rig = mono();
        let audio = Microphone::tone(&rig, rate_hz, hz, on_demand).run(&mut rig, 0.4).between(0.2, 0.4);
        assert_near(audio.amplitude_at(hz), LEVEL, 1e-3);
        // Three frames in a row of a lone sine obey this sum, which leaves only what else there is.
        let twice_cosine = 2.0 * (TAU * hz / RATE as f64).cos() as f32;
        let rest =
            audio.samples.windows(3).map(|three| three[0] - twice_cosine * three[1] + three[2]).collect();
        let rest_db = decibels(Audio { samples: rest, channels: 1 }.tone_gain());
        assert!(rest_db < -80.0, "{rest_db} dB from {rate_hz} Hz");
    }
    let mut rig = mono();
    let too_high = Microphone::tone(&rig, 96_000, 30_000.0, on_demand).run(&mut rig, 0.3).between(0.2, 0.3);
    assert!(decibels(too_high.tone_gain()) < -80.0);
}

#[test]
fn a_clock_that_drifts_is_followed_with_no_underrun() {
    let following = |ppm: f64, format, seconds| {
        let mut rig = mono();
        let mut microphone = Microphone { ppm, ..Microphone::tone(&rig, 8_000, 1000.0, format) };
        let audio = microphone.run(&mut rig, seconds);
        (microphone.source.status(), audio)
    };
    for ppm in [-2000.0, 2000.0] {
        let (status, audio) = following(ppm, std::convert::identity, 70.0);
        assert_eq!((status.underruns, status.refused_frames), (0, 0));
        assert_near(status.buffered as f32, 0.06, 0.02);
        assert_near(audio.between(65.0, 70.0).hz(), 1000.0 + ppm as f32 / 1000.0, 0.4);
    }
    assert!(following(-2000.0, on_demand, 30.0).0.underruns > 0, "uncorrected, the same clock runs dry");
}

#[test]
fn running_dry_is_counted_once_and_makes_no_click() {
    let mut rig = mono();
    let source = rig.engine.event("video").post_live(on_demand(LiveFormat::new(48_000, 1))).unwrap();
    let mut microphone = Microphone::new(source, 48_000, |_| LEVEL);
    microphone.run(&mut rig, 0.2);
    let mut audio = rig.render(0.5);
    assert_eq!((microphone.source.status().underruns, audio.between(0.1, 0.5).peak()), (1, 0.0));
    audio.samples.extend(microphone.run(&mut rig, 0.2).samples);
    assert!(audio.steps().peak() < 0.005);
    assert_eq!((microphone.source.status().underruns, audio.gains_at(audio.frames() - 1)), (1, vec![1.0]));
}

#[test]
fn it_is_positioned_routed_and_ducked_but_never_pitched() {
    let mut rig = Rig::new(BANK);
    let speaker = rig.engine.new_emitter();
    rig.engine.set_emitter(speaker, Pose::at([4.0, 0.0, 0.0]).velocity([-30.0, 0.0, 0.0])).unwrap();
    let source =
        rig.engine.event("chat").emitter(speaker).post_live(on_demand(LiveFormat::new(16_000, 1))).unwrap();
    let mut microphone = Microphone::new(source, 16_000, |time| LEVEL * (TAU * 1000.0 * time).sin() as f32);
    let audio = microphone.run(&mut rig, 0.3).between(0.2, 0.3);
    assert_eq!(audio.channel(0).peak(), 0.0);
    assert_near(audio.channel(1).amplitude_at(1000.0), LEVEL * 0.5 * inverse(4.0), 1e-4);
    rig.engine.post("siren").unwrap();
    let ducked = microphone.run(&mut rig, 0.3).between(0.2, 0.3);
    assert_near(ducked.channel(1).amplitude_at(1000.0), LEVEL * 0.05 * inverse(4.0), 1e-5);
}

#[test]
fn a_paused_source_stays_live() {
    let play = |pauses: bool| {
        let mut rig = mono();
        let mut microphone = Microphone::tone(&rig, 16_000, 437.0, std::convert::identity);
        microphone.run(&mut rig, 0.2);
        if pauses {
            rig.engine.pause(microphone.source.play()).unwrap();
        }
        assert_eq!(microphone.run(&mut rig, 0.5).between(0.1, 0.5).peak() == 0.0, pauses);
        rig.engine.resume(microphone.source.play()).unwrap();
        microphone.run(&mut rig, 0.2).between(0.1, 0.2).samples
    };
    assert_eq!(play(true), play(false));
}

#[test]
fn mistakes_are_named_and_slots_come_back() {
    let mut capacities = Capacities::default();
    capacities.live_sources = 1;
    let mut rig = Rig::from(Engine::builder(bank(BANK)).capacities(capacities));
    let (engine, format) = (rig.engine.clone(), LiveFormat::new(48_000, 2));
    let refusal = |event: &str, format| engine.event(event).post_live(format).unwrap_err().to_string();
    assert!(refusal("siren", format).contains("\"@live\""));
    assert!(refusal("video", LiveFormat::new(0, 1)).contains("rate_hz"));
    assert!(refusal("video", format.buffer(f64::NAN)).contains("buffer"));

    let mut source = engine.event("video").post_live(format).unwrap();
    assert!(refusal("video", format).contains("live_sources"));
    assert!(source.push(&[0.0; 3]).is_err() && source.push(&[0.0, f32::NAN]).is_err());
    let taken = source.push(&vec![3e38; 2 * RATE]).unwrap();
    assert_near(taken as f32 / RATE as f32, 0.22, 0.005);
    assert_eq!(source.status().refused_frames as usize, RATE - taken);
    drop(source);
    assert!(rig.render(0.3).peak() > 1.0);
    let _next = engine.event("video").post_live(format).unwrap();
    assert_eq!((rig.render(0.1).peak(), engine.status().plays), (0.0, 1));
}

#[test]
fn cues_feed_a_source() {
    let scene = "bank = 'b'\nseconds = 0.1\nchannels = 1\ncues = [
        { post_live = 'video', name = 'v', rate_hz = 48000, drift_correction = false },
        { push = 'v', samples = [0.25, 0.5] },
        { end_live = 'v' },
    ]";
    let samples = cuewire::Scene::from_toml("scene.toml", scene, bank(BANK)).unwrap().render().unwrap();
    assert_eq!(samples[..3], [0.25, 0.5, 0.0]);
}
