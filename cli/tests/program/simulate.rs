//! `cuewire simulate`.

use std::fs;
use std::path::Path;

use cuewire::{Layout, WavFormat, WavWriter};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::run;

const SCENE: &str = "bank = 'bank.toml'\nseconds = 2\nchannels = 1
    peers = [{ name = 'ana', latency_ms = 10 }, { name = 'bo', link = 'wan' }, { name = 'cy', join = 1.5 }]
    cues = [{ at = 1, by = 'ana', post = 'click', to = 'all' }]";

fn project(scene: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut click =
        WavWriter::create(folder.path().join("click.wav"), 48_000, Layout::Mono, WavFormat::Float32).unwrap();
    click.write(&[0.5]).and_then(|()| click.finish()).unwrap();
    fs::write(folder.path().join("bank.toml"), "events.click.play = 'click.wav'").unwrap();
    fs::write(folder.path().join("scene.toml"), scene).unwrap();
    folder
}

fn files(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut files: Vec<_> = entries
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap()))
        .collect();
    files.sort();
    files
}

#[test]
fn it_writes_a_recording_per_peer_a_report_and_a_timeline() {
    let project = project(SCENE);
    let ran = run(project.path(), &["simulate", "scene.toml", "-o", "out/first"]);
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    assert!(ran.stdout.contains("cy   heard 0 of 1 posts; 1 not joined"), "{}", ran.stdout);

    let written = files(&project.path().join("out/first"));
    let names: Vec<_> = written.iter().map(|file| &*file.0).collect();
    assert_eq!(names, ["ana.wav", "bo.wav", "cy.wav", "report.json", "timeline.svg"]);
    let report: Value = serde_json::from_slice(&written[3].1).unwrap();
    assert_eq!(report["posts"][0]["peers"]["ana"]["frame"], 48_480);
    assert_eq!(report["posts"][0]["peers"]["cy"]["why_not"], "not_joined");
    assert_eq!(report["peers"]["bo"]["posts_received"], 1);
    let samples = &written[1].1[written[1].1.len() - 4 * 96_000..];
    let frame = samples.chunks(4).position(|bytes| bytes == 0.5_f32.to_le_bytes());
    assert_eq!(report["posts"][0]["peers"]["bo"]["frame"], json!(frame.unwrap()));

    run(project.path(), &["simulate", "scene.toml", "-o", "out/again"]);
    assert!(files(&project.path().join("out/again")) == written);
    let ran = run(project.path(), &["simulate", "scene.toml", "-o", "out/again", "--seed", "9", "--json"]);
    let summary: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        (&summary["seed"], &summary["peers"]["cy"]["missed"]),
        (&json!(9), &json!({ "not_joined": 1 }))
    );
    assert!(files(&project.path().join("out/again"))[3] != written[3]);
}

#[test]
fn a_run_that_fails_leaves_the_earlier_files() {
    let project = project(SCENE);
    run(project.path(), &["simulate", "scene.toml", "-o", "out"]);
    let before = files(&project.path().join("out"));
    fs::write(project.path().join("scene.toml"), SCENE.replace("'click'", "'clack'")).unwrap();
    let ran = run(project.path(), &["simulate", "scene.toml", "-o", "out"]);
    assert_eq!(ran.status, Some(1));
    assert!(
        ran.stderr.contains("scene.toml:5") && ran.stderr.contains("did you mean `click`"),
        "{}",
        ran.stderr
    );
    assert!(files(&project.path().join("out")) == before);
}

#[test]
fn an_output_that_is_a_file_is_named() {
    let ran = run(project(SCENE).path(), &["simulate", "scene.toml", "-o", "bank.toml"]);
    assert_eq!(ran.status, Some(1));
    assert!(ran.stderr.contains("cannot write bank.toml"), "{}", ran.stderr);
}
