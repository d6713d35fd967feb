//! Scenes, and the calls that they are made of.

use std::fs;

use cuewire::internal::{Call, Playback};
use cuewire::{Error, Scene};

use crate::banks::write_level;
use crate::commands::BANK;
use crate::support::{bank, render_scene, sounding};

fn mono(seconds: f64, cues: &str) -> cuewire::Result<Vec<f32>> {
    render_scene(BANK, &format!("seconds = {seconds}\nchannels = 1\ncues = [\n{cues}\n]"))
}

/// Each error's line and text. The first cue is on line 5.
fn errors(cues: &str) -> Vec<(u32, String)> {
    let Err(Error::Scene(problems)) = mono(1.0, cues) else { panic!("no error in {cues}") };
    problems.iter().map(|problem| (problem.line().unwrap(), problem.to_string())).collect()
}

#[test]
fn cues_land_on_their_rounded_frames_in_any_order_of_the_file() {
    let out = mono(
        2.10001,
        "{ at = 0.50001, post = 'click', by = 'ana', to = ['ben'] },
         { at = 0.10002, post = 'click', key = { tick = 6, emitter = 7, ordinal = 0 } },
         { at = 0, tempo = 120 },
         { at = 0.3, post = 'click', start = 0.75 },
         { at = 0.9, post = 'click', quantize = 'beat' },
         { at = 0.9, post = 'click', quantize = 3 },
         { at = 0.9, post = 'click', quantize = 'bar' },",
    )
    .unwrap();
    assert_eq!(out.len(), 100_800);
    assert_eq!(sounding(&out), [4801, 24_000, 36_000, 48_000, 72_000, 96_000]);
}

#[test]
fn every_kind_of_stop_pause_and_resume_reaches_its_plays() {
    for aim in [" = 'h'", "_event = 'hum'", "_emitter = 'fridge'", "_bus = 'sfx'", "_all = true"] {
        let cues = format!(
            "{{ post = 'hum', name = 'h', emitter = 'fridge', lasting = true, to = 'all' }},
             {{ at = 0.1, pause{aim} }}, {{ at = 0.2, resume{aim} }}, {{ at = 0.3, stop{aim}, fade = 0.01 }}"
        );
        let out = mono(0.4, &cues).unwrap();
        assert_eq!([2400, 7200, 12_000, 16_800].map(|frame| out[frame]), [0.5, 0.0, 0.5, 0.0], "{aim}");
    }
}

#[test]
fn values_reach_posts_and_emitters() {
    let out = mono(
        0.1,
        "{ switch = 'surface', value = 'gravel', emitter = 7 },
         { post = 'step', emitter = 7, name = 's', volume_db = -20 },
         { at = 0.02, post = 'step', emitter = 7, switches = { surface = 'stone' }, parameters = { level = 1 } },
         { at = 0.03, parameter = 'level', value = 1, play = 's', glide = 0.5 },
         { at = 0.04, volume = 's', volume_db = 0 },
         { at = 0.07, unset = 'surface', emitter = 7 },
         { at = 0.08, post = 'step', emitter = 7 },",
    )
    .unwrap();
    crate::support::assert_close(
        &[0, 960, 3800, 3840].map(|frame| out[frame]),
        &[0.05, 1.05, 0.5, 1.5],
        1e-6,
    );
}

#[test]
fn mistakes_of_spelling_are_all_reported_with_their_lines() {
    let found = errors(
        "{ pots = 'click', position = [1, 2, 3] },
         { post = 'click', volume = -3 },
         { post = 'click', at = -1 },
         { stop_all = false },
         { post = 'click', quantize = 'bars' },
         { post = 'click', position = [1, nan, 3] },",
    );
    let expected = ["`post`", "`volume_db`", "`at`", "true", "\"bar\"", "not finite"];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for ((found, expected), line) in found.iter().zip(expected).zip(5..) {
        assert!(found.0 == line && found.1.contains(expected), "{found:?}");
    }
}

#[test]
fn mistakes_of_meaning_are_all_reported_with_their_lines() {
    let found = errors(
        "{ at = 0.5, post = 'clik', name = 'first' },
         { at = 0.6, stop = 'first' },
         { at = 0.7, stop = 'frist' },
         { at = 0.8, post = 'click', quantize = 'bar' },
         { at = 5.0, stop_bus = 'fx' },",
    );
    let expected =
        [(5, "did you mean `click`?"), (7, "did you mean `first`?"), (8, "no tempo"), (9, "`sfx`")];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.0 == expected.0 && found.1.contains(expected.1), "{found:?}");
    }
}

#[test]
fn the_size_of_the_pulls_changes_nothing_even_when_the_queue_overflows() {
    let flood = "{ at = 0.01, post = 'click', volume_db = -60 },".repeat(5000);
    let text = format!(
        "bank = ''\nseconds = 0.1\ncues = [{flood} {{ at = 0.012, post = 'ramp', name = 'r' }},
         {{ at = 0.05, post = 'ramp', pitch_cents = 30, name = 'r' }}, {{ at = 0.07, playhead = 'r' }}]"
    );
    let scene = Scene::from_toml("scene.toml", &text, bank(BANK)).unwrap();
    let pulled = |frames: usize| {
        let mut playback = Playback::new(&scene, scene.builder()).unwrap();
        let (mut samples, mut block) = (Vec::new(), vec![0.0; frames * 2]);
        while let rendered @ [_, ..] = playback.render(&mut block).unwrap() {
            samples.extend_from_slice(rendered);
        }
        let summary = playback.finish().unwrap();
        (samples, summary.silent, summary.answers)
    };
    let whole = pulled(4800);
    assert!(whole.1.values().sum::<u64>() >= 5000 - 4096 && whole.2.len() == 1);
    assert!([1, 37, 256].into_iter().all(|frames| pulled(frames) == whole));
}

#[test]
fn a_scene_finds_and_changes_banks_beside_itself() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("banks")).unwrap();
    write_level(&path("banks/a.wav"), 0.5);
    fs::write(path("banks/first.toml"), "events.a.play = 'a.wav'").unwrap();
    fs::write(path("banks/second.toml"), "events.b = { play = 'a.wav', volume_db = -20 }").unwrap();
    let scene = "\u{feff}bank = 'banks\\first.toml'\r\nseconds = 1\r\nchannels = 1\r\ncues = [
        { post = 'a' }, { at = 0.2, load_bank = 'banks/second.toml' }, { at = 0.2, post = 'b' },
        { at = 0.25, unload_bank = 'banks/first.toml' }, { at = 0.26, reload_banks = true }]";
    fs::write(path("scene.toml"), scene).unwrap();
    let out = Scene::open(path("scene.toml")).unwrap().render().unwrap();
    crate::support::assert_close(
        &[0, 9599, 9600, 14_399].map(|frame| out[frame]),
        &[0.5, 0.0, 0.05, 0.05],
        1e-6,
    );

    fs::write(path("scene.toml"), scene.replace("second.toml", "third.toml")).unwrap();
    let error = Scene::open(path("scene.toml")).unwrap().render().unwrap_err().to_string();
    assert!(error.contains("scene.toml:5") && error.contains("third.toml"), "{error}");
}

#[cfg(unix)]
#[test]
fn a_confined_caller_stays_inside_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let inside = folder.path().join("inside");
    fs::create_dir(&inside).unwrap();
    std::os::unix::fs::symlink(folder.path(), inside.join("up")).unwrap();
    let rig = crate::support::Rig::mono(BANK);
    let mut caller = cuewire::internal::Caller::in_folder(&inside);
    caller.is_confined = true;
    let mut load = |path: &str| {
        let cue: cuewire::internal::Cue =
            serde_json::from_value(serde_json::json!({ "load_bank": path })).unwrap();
        cue.apply(&rig, &mut caller)
    };
    for outside in ["../x.toml", "..\\x.toml", "up/x.toml", folder.path().join("x.toml").to_str().unwrap()] {
        assert!(matches!(load(outside), Err(Error::Invalid { .. })), "{outside}");
    }
    load("./levels/x.toml").unwrap();
}

#[test]
fn a_slip_in_an_emitters_name_is_warned_of_once() {
    let text = "bank = ''\nseconds = 1
        cues = [{ post = 'click', emitter = 'walker' }, { occlusion = 'walker', value = 1 }, { stop_emitter = 7 }]
        [[moves]]
        emitter = 'Walker'
        points = [{ at = 0, position = [0, 0, 0] }, { at = 1, position = [1, 0, 0] }]";
    let scene = Scene::from_toml("scene.toml", text, bank(BANK)).unwrap();
    let [warning] = scene.warnings() else { panic!("{:?}", scene.warnings()) };
    assert_eq!(warning.message(), "nothing is posted on the emitter `Walker`");
    assert_eq!((warning.line(), warning.suggestion()), (Some(6), Some("did you mean `walker`?")));
}

#[test]
fn every_verb_is_its_own_and_leads_its_keys() {
    let schema = Scene::schema();
    let kinds = schema.json()["definitions"]["Cue"]["anyOf"].as_array().unwrap();
    for (verb, kind) in Call::VERBS.iter().zip(kinds) {
        assert_eq!(Call::VERBS.iter().filter(|other| other.name == verb.name).count(), 1, "{}", verb.name);
        assert_eq!(kind["required"][0], verb.name);
        assert_eq!(kind["additionalProperties"], false, "{}", verb.name);
        assert!(verb.positional.iter().all(|key| kind["properties"].get(key).is_some()), "{}", verb.name);
    }
}
