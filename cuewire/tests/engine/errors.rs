//! Mistakes are refused at the edge, by name.

use cuewire::{Audience, Bank, Capacities, Cents, Decibels, Engine, Error, Frame, Plays, Quantize, Scope};

use crate::commands::BANK;
use crate::support::{Rig, bank, sounding};

#[track_caller]
fn says<T: std::fmt::Debug>(result: cuewire::Result<T>, message: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn an_unknown_name_is_answered_with_the_nearest() {
    let rig = Rig::mono(BANK);
    says(rig.post("clik"), "there is no event `clik`; did you mean `click`?");
    says(rig.stop(Plays::Bus("SFX")), "there is no bus `SFX`; did you mean `sfx`?");
    says(rig.set_parameter(Scope::Global, "levle", 1.0), "did you mean `level`?");
    says(rig.event("step").switch("surfac", "stone").post(), "did you mean `surface`?");
    says(rig.set_switch(Scope::Global, "surface", "gravl"), "did you mean `gravel`?");
    says(rig.unset(Scope::Global, "surfaces"), "did you mean `surface`?");
    says(rig.post("\u{1b}[2J"), "`\\u{1b}[2J`");
}

#[test]
fn numbers_that_are_not_finite_never_reach_the_output() {
    let mut rig = Rig::mono(BANK);
    let hum = rig.post("hum").unwrap();
    rig.set_tempo(120.0, 4).unwrap();
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let post = || rig.event("hum");
        let results = [
            post().volume(Decibels(bad)).post().map(drop),
            post().pitch(Cents(bad)).post().map(drop),
            post().position([0.0, bad, 0.0]).post().map(drop),
            post().parameter("level", bad).post().map(drop),
            post().age(bad.into()).post().map(drop),
            post().quantize(Quantize::Beats(bad.into())).post().map(drop),
            rig.fade_out(hum, bad),
            rig.set_volume(hum, Decibels(bad), 0.0),
            rig.set_volume(hum, Decibels(-6.0), bad),
            rig.set_pitch(hum, Cents(bad)),
            rig.set_parameter(hum, "level", bad),
            rig.glide_parameter(hum, "level", 1.0, bad),
            rig.set_tempo(bad.into(), 4),
        ];
        for (index, result) in results.iter().enumerate() {
            assert!(matches!(result, Err(Error::Invalid { .. })), "call {index} with {bad}: {result:?}");
        }
    }
    assert_eq!(rig.render(1000), [0.5; 1000]);
}

#[test]
fn huge_finite_numbers_are_clamped() {
    let mut rig = Rig::mono(BANK);
    for huge in [f32::MAX, f32::MIN] {
        let post = rig.event("hum").volume(Decibels(huge)).pitch(Cents(huge)).parameter("level", huge);
        let hum = post.age(1e8).post().unwrap();
        rig.at(Frame(u64::MAX)).stop(hum).unwrap();
    }
    assert!(rig.render(1000).iter().all(|sample| sample.is_finite()));
}

#[test]
fn what_cannot_work_says_what_would() {
    let mut rig = Rig::mono(BANK);
    says(rig.event("click").quantize(Quantize::Bar).post(), "no tempo");
    says(rig.quantized(Quantize::Beat), "no tempo");
    says(rig.set_tempo(120.0, 0), "beats_per_bar must be from 1 to 255, not 0");
    says(rig.event("hum").to(Audience::All).post(), "`post_loop`");
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
    says(names.iter().fold(rig.event("click"), |post, name| post.parameter(name, 0.0)).post(), "8 at most");
    assert!(sounding(&rig.render(256)).is_empty());
}

#[test]
fn impossible_settings_are_refused() {
    let builder = || Engine::builder(Bank::empty());
    says(builder().rate_hz(0).offline(), "the sample rate must be from 8000 to 384000, not 0");
    says(builder().simd("mmx").offline(), "scalar");
    says(builder().first_frame(Frame(u64::MAX)).offline(), "the first frame");
    says(builder().capacities(Capacities::for_voices(0)).inert(), "`voices`");
    says(builder().capacities(Capacities::for_voices(u32::MAX)).offline(), "`voices`");
    let mut one_bus = Capacities::default();
    one_bus.buses = 1;
    says(Engine::builder(bank(BANK)).capacities(one_bus).offline(), "bus");
}
