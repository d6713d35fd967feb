//! `cuewire demo`.

use std::fs;

use crate::support::run;

#[test]
fn the_exported_bank_is_clean_and_replaces_no_other() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(folder.path(), &["demo", "--export", "game"]).status, Some(0));
    let checked = run(folder.path(), &["check", "game/bank.toml"]);
    let said = checked.stdout + &checked.stderr;
    assert!(checked.status == Some(0) && !said.contains("warning:"), "{said}");

    let bank = folder.path().join("game/bank.toml");
    fs::write(&bank, "# mine").unwrap();
    let refused = run(folder.path(), &["demo", "--export", "game"]);
    assert!(refused.status == Some(1) && refused.stderr.contains("bank.toml"));
    assert_eq!(fs::read_to_string(bank).unwrap(), "# mine");
}

/// The whole demo, in real time.
#[test]
#[cfg(target_os = "linux")]
fn with_no_device_it_says_so_and_writes_what_each_player_hears() {
    let folder = tempfile::tempdir().unwrap();
    let nothing = folder.path().join("nothing");
    fs::write(&nothing, "").unwrap();
    let mut demo = crate::support::cuewire(folder.path());
    demo.env("ALSA_CONFIG_PATH", &nothing).env("XDG_RUNTIME_DIR", folder.path());
    let ran = demo.env("PULSE_SERVER", format!("unix:{}", nothing.display())).arg("demo").output().unwrap();
    let (story, notes) = (String::from_utf8(ran.stdout).unwrap(), String::from_utf8(ran.stderr).unwrap());
    assert!(ran.status.success() && notes.contains("No sound device"), "{notes}");
    assert!(story.contains("Ben connects") && story.contains("ben.wav"), "{story}");

    // The peak of each second.
    let [ana, ben] = ["ana", "ben"].map(|name| {
        let bytes = fs::read(folder.path().join(format!("cuewire-demo/{name}.wav"))).unwrap();
        let data = &bytes[bytes.windows(4).position(|tag| tag == b"data").unwrap() + 8..];
        let peak = |second: &[[u8; 4]]| {
            second.iter().map(|&bytes| f32::from_le_bytes(bytes).abs()).fold(0.0, f32::max)
        };
        data.as_chunks().0.chunks(2 * 48_000).map(peak).collect::<Vec<_>>()
    });
    assert!(ana.iter().chain(&ben).all(|&peak| peak < 1.0));
    assert!(ben[..8].iter().all(|&peak| peak == 0.0), "{ben:?}");
    // From 22 s the music has all its layers, far above the breeze that each plays for itself.
    for peaks in [&ana, &ben] {
        assert!(peaks.len() >= 52 && peaks[22..26].iter().any(|&peak| peak > 0.2), "{peaks:?}");
        assert!(peaks[44..47].iter().all(|&peak| peak > 0.15), "the combat music: {peaks:?}");
    }
}
