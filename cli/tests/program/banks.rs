//! `cuewire check` and `cuewire init`.

use std::fs;
use std::path::Path;

use cuewire::{Layout, WavFormat, WavWriter};
use serde_json::{Value, json};

use crate::support::run;

/// A 16-bit mono file of a constant, at 48 kHz.
fn write_sound(folder: &Path, name: &str, level: f32, frames: usize) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut writer = WavWriter::create(path, 48_000, Layout::Mono, WavFormat::Int16).unwrap();
    writer.write(&vec![level; frames]).unwrap();
    writer.finish().unwrap();
}

#[test]
fn check_gives_the_size_and_passes_with_warnings() {
    let folder = tempfile::tempdir().unwrap();
    write_sound(folder.path(), "a.wav", 0.5, 24_000);
    let text = "events.a.play = 'a.wav'\nevents.b.play = 'a.wav'\nsounds.spare.play = 'a.wav'";
    fs::write(folder.path().join("bank.toml"), text).unwrap();

    let ran = run(folder.path(), &["check", "bank.toml"]);
    assert_eq!(ran.status, Some(0));
    assert!(
        ran.stderr.starts_with("bank.toml:3: warning: no event plays the sound `spare`"),
        "{}",
        ran.stderr
    );
    assert!(ran.stdout.contains("2 events, 1 bus, 1 clip") && ran.stdout.contains("0 errors, 1 warning"));

    let report: Value =
        serde_json::from_str(&run(folder.path(), &["check", "bank.toml", "--json"]).stdout).unwrap();
    assert_eq!((&report["memory_bytes"], &report["audio_seconds"]), (&json!(48_000), &json!(0.5)));
    assert_eq!(
        (&report["problems"][0]["line"], &report["problems"][0]["severity"]),
        (&json!(3), &json!("warning"))
    );
}

#[test]
fn check_fails_with_every_error_and_needs_no_sounds_for_a_server() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bank.toml"), "[events.a]\nplay = 'gone.wav'\nvolume = 1").unwrap();
    let ran = run(folder.path(), &["check", "bank.toml"]);
    assert_eq!(ran.status, Some(1));
    for words in
        ["bank.toml:2: error: there is no file `gone.wav`", "bank.toml:3: error", "did you mean `volume_db`?"]
    {
        assert!(ran.stderr.contains(words), "{}", ran.stderr);
    }
    let ran = run(folder.path(), &["check", "bank.toml", "--without-audio", "--json"]);
    assert_eq!(
        (ran.status, &serde_json::from_str::<Value>(&ran.stdout).unwrap()["errors"]),
        (Some(1), &json!(1))
    );

    let ran = run(folder.path(), &["check", "bnak.toml"]);
    assert_eq!(ran.status, Some(1));
    assert!(ran.stderr.starts_with("bnak.toml: error") && ran.stderr.contains("did you mean `bank.toml`?"));
}

#[test]
fn init_groups_families_quotes_any_name_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut names = vec![
        "step_1.wav",
        "step_2.wav",
        "jump-a.wav",
        "jump-b.wav",
        "ui/it's e\u{301} #1 [x].WAV",
        "lone_3.wav",
        "bare",
    ];
    if cfg!(unix) {
        names.extend(["say \"hi\"\n.wav", "back\\new.wav"]);
    }
    names.iter().for_each(|name| write_sound(folder.path(), name, 0.5, 10));
    fs::write(folder.path().join("broken.ogg"), "no sound").unwrap();
    fs::write(folder.path().join("notes.txt"), "no sound").unwrap();
    write_sound(folder.path(), ".hidden/a.wav", 0.5, 10);
    fs::write(folder.path().join("tune.mid"), "MThd").unwrap();

    let ran = run(folder.path(), &["init", "."]);
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    for (file, cause) in
        [("broken.ogg", "not a WAV"), ("notes.txt", "not a WAV"), (".hidden", "dot"), ("tune.mid", "MIDI")]
    {
        assert!(ran.stderr.lines().any(|line| line.contains(file) && line.contains(cause)), "{}", ran.stderr);
    }
    let text = fs::read_to_string(folder.path().join("bank.toml")).unwrap();
    assert!(
        text.contains("[events.jump]\nshuffle = [\n    \"jump-a.wav\",\n    \"jump-b.wav\",\n]"),
        "{text}"
    );
    let bank = cuewire::Bank::open(folder.path().join("bank.toml")).unwrap();
    assert_eq!((bank.warnings(), bank.compiled().clips.len()), (&[][..], names.len()));
    assert_eq!(bank.events().len(), names.len() - 2);
    for event in ["step", "lone_3", "ui/it's \u{e9} #1 [x]"] {
        assert!(bank.events().any(|name| name == event), "{text}");
    }

    write_sound(folder.path(), "new.wav", 0.5, 10);
    let again = run(folder.path(), &["init", "."]);
    assert!(again.status == Some(1) && again.stderr.contains("already exists"));
    assert_eq!(fs::read_to_string(folder.path().join("bank.toml")).unwrap(), text);
}
