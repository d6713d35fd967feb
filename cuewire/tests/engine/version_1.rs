//! Version 1 banks and scenes are read for ever. Never edit these files: a new key gets a new one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cuewire::{Bank, BusEffect, Engine, Layout, Scene};
use serde_json::Value as Json;

use crate::support::{RATE, Rig, assert_close, peak};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engine/version_1").join(name)
}

/// The level just before the end of each tenth of a second.
fn levels(samples: &[f32], tenths: std::ops::Range<usize>) -> Vec<f32> {
    tenths.map(|tenth| samples[(tenth + 1) * RATE as usize / 10 - 100]).collect()
}

#[test]
fn a_bank_has_the_fingerprint_that_earlier_peers_expect_and_every_event_sounds() {
    let bank = Bank::open(fixture("bank.toml")).unwrap();
    assert_eq!(bank.warnings(), []);
    assert_eq!(bank.fingerprint(), 4_868_752_571_406_745_918);
    for event in bank.events().filter(|&event| event != "chat") {
        let mut rig = Rig::new(Engine::builder(bank.clone()));
        rig.event(event).position([0.0, 0.0, -1.0]).post().unwrap();
        assert!(peak(&rig.render(960)) > 0.001, "{event} is silent");
    }
}

#[test]
fn a_bank_still_takes_the_games_own_clips_and_effects() {
    struct Halve;
    impl BusEffect for Halve {
        fn process(&mut self, channels: &mut [&mut [f32]]) {
            channels[0].iter_mut().for_each(|sample| *sample *= 0.5);
        }
    }
    let bank = Bank::builder().file(fixture("game.toml")).clip("beep", RATE, 1, &[1.0, 0.5]).build().unwrap();
    let mut rig = Rig::new(Engine::builder(bank).layout(Layout::Mono).effect("halve", |_| Halve));
    rig.post("beep").unwrap();
    assert_eq!(rig.render(3), [0.5, 0.25, 0.0]);
}

#[test]
fn a_scene_still_sounds_as_it_says() {
    let scene = Scene::open(fixture("scene.toml")).unwrap();
    assert_eq!(scene.warnings(), []);
    let samples = scene.render().unwrap();
    assert_close(
        &levels(&samples, 0..11),
        &[0.5, 0.05, 0.5, 0.05, 0.0, 0.05, 0.0, 0.05, 0.005, 0.05, 0.0],
        1e-5,
    );
    let (inverse, linear, drawn) = (0.5 * 0.5 * 39.0 / 40.0, 0.5 * 20.0 / 40.0, 0.5 * 0.75);
    assert_close(&levels(&samples, 11..20), &[0.005, inverse, linear, drawn, 0.0, 0.5, 0.0, 0.0, 0.05], 1e-5);
}

#[test]
fn a_scene_still_sets_capacities() {
    let samples = Scene::open(fixture("capacities.toml")).unwrap().render().unwrap();
    assert_eq!(levels(&samples, 0..1), [1.0], "two voices of the three");
}

#[test]
fn music_and_the_designers_kit_still_load_and_sound() {
    let scene = Scene::open(fixture("kit-scene.toml")).unwrap();
    assert!(peak(&scene.render().unwrap()) > 0.1);
    for event in scene.bank().events() {
        let mut rig = Rig::new(Engine::builder(scene.bank().clone()));
        rig.post(event).unwrap();
        assert!(peak(&rig.render(960)) > 0.001, "{event} is silent");
    }
}

#[test]
#[cfg(feature = "sofa")]
fn a_scene_still_has_a_head_and_meshes() {
    let left =
        crate::support::channel(&Scene::open(fixture("space-scene.toml")).unwrap().render().unwrap(), 0, 2);
    let heard = |decibels: f32| 0.5 * std::f32::consts::FRAC_1_SQRT_2 * 10_f32.powf(decibels / 20.0);
    assert_close(&[levels(&left, 1..2)[0], levels(&left, 5..6)[0]], &[heard(-20.0), heard(-6.0)], 1e-4);
}

#[test]
fn a_scene_still_chooses_a_language() {
    assert_eq!(peak(&Scene::open(fixture("language-scene.toml")).unwrap().render().unwrap()), 0.5);
}

#[test]
fn a_render_still_ignores_a_suspended_output() {
    assert_eq!(peak(&Scene::open(fixture("suspend.toml")).unwrap().render().unwrap()), 0.5);
}

#[test]
#[cfg(feature = "net")]
fn a_session_still_reaches_the_peers_that_it_names() {
    let outcome = Scene::open(fixture("session.toml")).unwrap().simulate().unwrap();
    let heard = |peer| Vec::from_iter(levels(outcome.samples(peer).unwrap(), 11..22).into_iter().step_by(2));
    assert_close(&heard("ana"), &[0.5, 0.05, 0.0, 0.0, 0.0, 0.0], 1e-5);
    assert_close(&heard("ben"), &[0.5, 0.0, 0.5, 0.0, 0.5, 0.0], 1e-5);
    assert_eq!(peak(outcome.samples("eve").unwrap()), 0.0);
}

#[test]
#[cfg(feature = "net")]
fn a_session_still_changes_its_host_and_plays_a_kill_cam() {
    let outcome = Scene::open(fixture("talk-scene.toml")).unwrap().simulate().unwrap();
    let heard = levels(outcome.samples("cy").unwrap(), 0..40);
    assert_close(&heard[12..29], &[0.5; 17], 1e-5);
    let on_its_bus = 0.5 * 10_f32.powf(-3.0 / 20.0);
    assert_close(&[heard[33], heard[36], heard[39]], &[0.0, on_its_bus, 0.0], 1e-5);
}

/// Every key that a schema allows, and every word that it offers as a choice.
fn add_allowed(rule: &Json, words: &mut BTreeSet<String>) {
    words.extend(rule["properties"].as_object().into_iter().flat_map(|keys| keys.keys().cloned()));
    let choices = rule["enum"].as_array().into_iter().flatten().chain([&rule["const"]]);
    words.extend(choices.filter_map(Json::as_str).map(str::to_owned));
    inside(rule).for_each(|rule| add_allowed(rule, words));
}

fn add_used(value: &Json, words: &mut BTreeSet<String>) {
    words.extend(value.as_object().into_iter().flat_map(|table| table.keys().cloned()));
    words.extend(value.as_str().map(str::to_owned));
    inside(value).for_each(|value| add_used(value, words));
}

fn inside(value: &Json) -> impl Iterator<Item = &Json> {
    value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|table| table.values()))
}

#[test]
fn every_key_and_choice_is_in_a_fixture() {
    let formats = [
        (
            cuewire::internal::assets::bank::schema(),
            &["bank.toml", "mix.toml", "game.toml", "languages.toml", "kit.toml", "space.toml"][..],
        ),
        (
            Scene::schema(),
            &[
                "scene.toml",
                "session.toml",
                "capacities.toml",
                "language-scene.toml",
                "suspend.toml",
                "kit-scene.toml",
                "space-scene.toml",
                "talk-scene.toml",
            ],
        ),
    ];
    for (schema, files) in formats {
        let (mut allowed, mut used) = (BTreeSet::new(), BTreeSet::new());
        add_allowed(schema.json(), &mut allowed);
        for file in files {
            add_used(&toml::from_str(&std::fs::read_to_string(fixture(file)).unwrap()).unwrap(), &mut used);
        }
        assert!(allowed.len() > 100);
        assert_eq!(Vec::from_iter(allowed.difference(&used)), [""; 0], "these need a new fixture");
    }
}
