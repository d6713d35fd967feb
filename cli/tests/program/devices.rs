//! `devices` and `latency` on a machine with no sound system.

#![cfg(target_os = "linux")]

use std::process::Output;

use crate::support::cuewire;

fn run_deaf(args: &[&str]) -> (Option<i32>, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let no_alsa = folder.path().join("alsa.conf");
    std::fs::write(&no_alsa, "").unwrap();
    let mut command = cuewire(folder.path());
    command
        .env("ALSA_CONFIG_PATH", no_alsa)
        .env("PULSE_SERVER", "unix:absent")
        .env("XDG_RUNTIME_DIR", folder.path());
    let Output { status, stdout, stderr } = command.args(args).output().unwrap();
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[test]
fn devices_lists_the_hosts_and_says_what_works_without_one() {
    let (status, said, complained) = run_deaf(&["devices"]);
    assert_eq!((status, &*complained), (Some(0), ""));
    assert!(said.contains("pulseaudio: not running") && said.contains("--output null"), "{said}");
    let report: serde_json::Value = serde_json::from_str(&run_deaf(&["devices", "--json"]).1).unwrap();
    assert!(report["hosts"].as_array().unwrap().iter().any(|host| host["name"] == "alsa"));
}

#[test]
fn latency_gives_no_figure_without_a_device() {
    for (args, status, cause) in [
        (&["latency", "--output", "no-such-card"][..], 1, "no sound device `no-such-card`"),
        (&["latency", "--output", "null"], 1, "on a sound device"),
        (&["latency", "--buffer-frames", "3"], 2, "--buffer-frames"),
    ] {
        let (code, said, complained) = run_deaf(args);
        assert_eq!((code, &*said), (Some(status), ""));
        assert!(complained.contains(cause), "{complained}");
    }
}
