//! `cuewire play`.

use crate::render::{folder_with, samples};
use crate::support::run;

#[test]
fn a_loop_is_heard_as_often_as_asked_and_stopped() {
    let folder = folder_with("");
    let ran = run(
        folder.path(),
        &["play", "bank.toml", "tone", "--output", "out.wav", "--times", "2", "--seconds", "0.2"],
    );
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    assert_eq!(
        (ran.stdout.matches("started").count(), ran.stdout.matches("finished: stopped").count()),
        (2, 2)
    );
    let (out, tone) = (samples(&folder.path().join("out.wav")), samples(&folder.path().join("tone.wav")));
    assert!(out.windows(9600).any(|window| window == &tone[..9600]));
}

#[test]
fn a_silent_post_says_why() {
    let folder = folder_with("");
    let args =
        ["play", "bank.toml", "shot", "--output", "null", "--position", "-99", "0", "0", "--seconds", "0.05"];
    assert!(run(folder.path(), &args).stdout.contains("silent: out of range"));
}

#[test]
fn a_misspelt_event_writes_nothing() {
    let folder = folder_with("");
    let ran = run(folder.path(), &["play", "bank.toml", "shoot", "--output", "out.wav"]);
    assert_eq!(ran.status, Some(1));
    assert!(ran.stderr.contains("did you mean `shot`?"), "{}", ran.stderr);
    assert!(!folder.path().join("out.wav").exists());
}

#[test]
fn it_names_each_gain_and_hears_out_what_an_action_posts() {
    let folder = folder_with("");
    let bank = "buses.sfx.volume_db = -4\nevents.shell.play = 'tone.wav'
        events.gun = { actions = [{ play = 'tone.wav' }, { post = 'shell', delay = 0.1 }], volume_db = -2, bus = 'sfx' }";
    std::fs::write(folder.path().join("gun.toml"), bank).unwrap();
    let said =
        run(folder.path(), &["play", "gun.toml", "gun", "--output", "null", "--seconds", "0.3"]).stdout;
    for line in ["-2.0 dB event", "-4.0 dB buses.sfx.volume", "-6.0 dB in all", "`shell` finished"] {
        assert!(said.contains(line), "{said}");
    }
}
