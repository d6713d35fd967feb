//! Commands land where they were asked to.

use cuewire::{Cents, Decibels, Engine, Frame, Layout, Plays, Quantize, Scope, SessionTime};

use crate::support::{Rig, assert_close, bank, bank_builder, ramp, sounding};

pub const BANK: &str = r#"
buses.sfx = {}
parameters.level = { default = 0 }
switches.surface = { values = ["stone", "gravel"], default = "stone" }
sounds.step = { by = "surface", switch = { stone = "click", gravel = "half" } }
events.click = { play = "click" }
events.ramp = { play = "ramp" }
events.step = { play = "step" }
events.hum = { play = "half", loop = true, bus = "sfx" }
"#;

#[test]
fn a_post_starts_on_its_frame_its_session_time_or_its_beat() {
    let mut rig = Rig::mono(BANK);
    rig.set_tempo(120.0, 4).unwrap();
    rig.event("click").at(Frame(1001)).post().unwrap();
    rig.at(Frame(1300)).post("click").unwrap();
    rig.event("click").start(SessionTime::from_seconds(0.25)).post().unwrap();
    rig.event("click").at(Frame(1)).quantize(Quantize::Beat).post().unwrap();
    rig.at(Frame(1)).quantized(Quantize::Bar).unwrap().post("click").unwrap();
    assert_eq!(sounding(&rig.render(100_000)), [1001, 1300, 12_000, 24_000, 96_000]);
    let place = rig.musical_time().unwrap();
    assert_eq!(place.bar, 1);
    assert!((place.beat - (rig.frame().0 - 96_000) as f64 / 24_000.0).abs() < 1e-6);
}

#[test]
fn every_way_of_naming_plays_stops_them_on_the_frame() {
    for way in 0..5 {
        let mut rig = Rig::mono(BANK);
        let emitter = rig.new_emitter();
        let hum = rig.event("hum").emitter(emitter).post().unwrap();
        let plays = [hum.into(), Plays::Event("hum"), emitter.into(), Plays::Bus("sfx"), Plays::All][way];
        rig.at(Frame(333)).fade_out(plays, 0.01).unwrap();
        let line: Vec<f32> =
            (0..1000).map(|frame| 0.5 * (1.0 - (frame - 333) as f32 / 480.0).clamp(0.0, 1.0)).collect();
        assert_close(&rig.render(1000), &line, 0.5 / 480.0 + 1e-6);
    }
}

#[test]
fn a_paused_play_is_silent_and_keeps_its_place() {
    let mut rig = Rig::mono(BANK);
    let play = rig.post("ramp").unwrap();
    rig.at(Frame(1000)).pause(play).unwrap();
    rig.at(Frame(21_000)).resume(play).unwrap();
    let out = rig.render(23_000);
    assert!(sounding(&out[2000..21_000]).is_empty());
    let clip_frame = out[22_999] * 65_536.0;
    assert!((3000.0..4000.0).contains(&clip_frame), "{clip_frame}");
}

#[test]
fn volume_and_pitch_change_a_running_play() {
    let mut rig = Rig::mono(BANK);
    let play = rig.post("ramp").unwrap();
    rig.at(Frame(1000)).set_volume(play, Decibels(-20.0), 0.0).unwrap();
    rig.at(Frame(4096)).set_pitch(play, Cents(1200.0)).unwrap();
    let out = rig.render(8000);
    assert_eq!(out[..1000], ramp(1000));
    assert!((out[3999] - 400.0 / 65_536.0).abs() < 1e-7);
    assert!(((out[7000] - out[6000]) * 65_536.0 - 200.0).abs() < 0.1);
}

#[test]
fn a_post_with_an_age_starts_further_in() {
    let mut rig = Rig::mono(BANK);
    rig.event("ramp").age(0.5).post().unwrap();
    assert_eq!(rig.render(2000)[1999], 26_000.0 / 65_536.0);
}

#[test]
fn the_nearest_scope_gives_a_switch_its_value() {
    let mut rig = Rig::mono(BANK);
    let emitter = rig.new_emitter();
    let mut first_sample = |post: &dyn Fn(&Engine)| {
        post(&rig);
        rig.render(48_128)[0]
    };
    let on_emitter = |engine: &Engine| _ = engine.event("step").emitter(emitter).post().unwrap();
    assert_eq!(first_sample(&on_emitter), 1.0);
    first_sample(&|engine| engine.set_switch(Scope::Global, "surface", "gravel").unwrap());
    assert_eq!(first_sample(&on_emitter), 0.5);
    first_sample(&|engine| engine.set_switch(emitter, "surface", "stone").unwrap());
    assert_eq!(first_sample(&on_emitter), 1.0);
    let own = |engine: &Engine| {
        _ = engine.event("step").emitter(emitter).switch("surface", "gravel").post().unwrap()
    };
    assert_eq!(first_sample(&own), 0.5);
    first_sample(&|engine| engine.unset(emitter, "surface").unwrap());
    assert_eq!(first_sample(&on_emitter), 0.5);
}

#[test]
fn a_batch_reaches_the_audio_thread_whole() {
    let mut rig = Rig::mono(BANK);
    let batch = rig.batch();
    rig.post("click").unwrap();
    drop(rig.batch());
    assert!(sounding(&rig.render(256)).is_empty());
    rig.post("click").unwrap();
    drop(batch);
    assert_eq!(rig.render(128)[..2], [2.0, 0.0]);
}

#[test]
fn the_seed_decides_the_draws() {
    let bank = bank_builder("events.hit = { play = 'click', vary_db = 6 }").build().unwrap();
    let hits = |seed| {
        let mut rig = Rig::new(Engine::builder(bank.clone()).layout(Layout::Mono).seed(seed));
        (0..8).for_each(|frame| _ = rig.at(Frame(frame)).post("hit").unwrap());
        rig.render(8)
    };
    assert_eq!(hits(1), hits(1));
    assert_ne!(hits(1), hits(2));
}

#[test]
fn the_clock_may_start_late() {
    let first = Frame((1 << 32) - 101);
    let mut rig = Rig::new(Engine::builder(bank(BANK)).layout(Layout::Mono).first_frame(first));
    rig.at(first + 200).post("click").unwrap();
    assert_eq!(sounding(&rig.render(300)), [200]);
    assert_eq!(rig.renderer.frame(), first + 300);
}

#[test]
fn a_buffer_that_ends_inside_a_frame_is_filled_with_zero_there() {
    let mut rig = Rig::stereo(BANK);
    rig.post("hum").unwrap();
    let mut out = [f32::NAN; 3];
    rig.renderer.render(&mut out);
    assert_close(&out, &[0.125f32.sqrt(), 0.125f32.sqrt(), 0.0], 1e-6);
    assert_eq!(rig.renderer.frame(), Frame(1));
}
