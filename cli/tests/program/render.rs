//! `cuewire render` and `cuewire schema`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{cuewire, run};

const BANK: &str = "
buses.music = { volume_db = -20 }
buses.'../sfx' = {}
events.tone = { play = 'tone.wav', loop = true }
events.quiet = { play = 'tone.wav', bus = 'music' }
events.shot = { play = 'tone.wav', bus = '../sfx', vary_cents = 300, cooldown = 0.05, range = [1, 40] }
";

/// A folder with a bank over a second of 1 kHz in stereo at half of full scale, and this scene.
pub fn folder_with(scene: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let tone = "-R -n -r 48000 -c 2 -e float -b 32 tone.wav synth 1 sine 1000 vol 0.5";
    assert!(Command::new("sox").current_dir(&folder).args(tone.split(' ')).status().unwrap().success());
    fs::write(folder.path().join("bank.toml"), BANK).unwrap();
    fs::write(folder.path().join("scene.toml"), format!("bank = 'bank.toml'\n{scene}")).unwrap();
    folder
}

/// As sox reads it.
pub fn samples(path: &Path) -> Vec<f32> {
    let bytes = Command::new("sox").arg(path).args(["-t", "f32", "-"]).output().unwrap().stdout;
    bytes.as_chunks().0.iter().map(|&sample| f32::from_ne_bytes(sample)).collect()
}

fn render(folder: &TempDir, flags: &[&str]) -> Value {
    let ran = run(folder.path(), &[&["render", "scene.toml", "-o", "out.wav", "--json"], flags].concat());
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    serde_json::from_str(&ran.stdout).unwrap()
}

const BUSY: &str = "seconds = 0.50001
cues = [{ post = 'quiet' }, { at = 0.1, post = 'shot', position = [2, 0, 0] }, { at = 0.11, post = 'shot' },
        { at = 0.3, post = 'shot', position = [-3, 0, 0], name = 's' }, { at = 0.4, stop = 's' }]";

#[test]
fn the_bytes_are_the_same_for_any_block_and_simd_path() {
    let folder = folder_with(BUSY);
    let out = folder.path().join("out.wav");
    for bits in ["32", "16"] {
        render(&folder, &["--bits", bits]);
        let first = fs::read(&out).unwrap();
        assert_eq!(samples(&out).len(), 2 * 24_000);
        for (block, simd) in [("1", ""), ("37", "scalar"), ("4096", "portable"), ("100000", "")] {
            let args = ["render", "scene.toml", "-o", "out.wav", "--bits", bits, "--block", block];
            assert!(
                cuewire(folder.path())
                    .env("CUEWIRE_SIMD", simd)
                    .args(args)
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
            assert!(fs::read(&out).unwrap() == first, "{bits} bits at block {block}");
        }
    }
}

#[test]
fn peak_and_loudness_are_those_of_a_known_tone() {
    let folder = folder_with("seconds = 3\ncues = [{ post = 'tone' }]");
    let report = render(&folder, &["--bits", "24"]);
    // A stereo 1 kHz sine reads the same in LUFS as its peak does in dBFS.
    assert!((report["peak_db"].as_f64().unwrap() + 6.02).abs() < 0.05, "{report}");
    assert!((report["loudness_lufs"].as_f64().unwrap() + 6.02).abs() < 0.1, "{report}");
    assert_eq!(report["frames"], 144_000);

    let silent = render(&folder_with("seconds = 0"), &[]);
    assert!(silent["peak_db"].is_null() && silent["loudness_lufs"].is_null() && silent["frames"] == 0);
}

#[test]
fn stems_add_up_to_the_mix_and_silent_posts_have_a_reason() {
    let folder = folder_with(BUSY);
    let report = render(&folder, &["--stems", "stems"]);
    let [mix, master, music, sfx] = ["out.wav", "stems/master.wav", "stems/music.wav", "stems/___sfx.wav"]
        .map(|name| samples(&folder.path().join(name)));
    assert!(mix == master && [mix.len(), music.len(), sfx.len()] == [48_000; 3]);
    assert!((0..mix.len()).all(|at| (music[at] + sfx[at] - mix[at]).abs() < 1e-6));
    assert!((music.iter().fold(0.0f32, |peak, sample| peak.max(*sample)) - 0.05).abs() < 1e-3);
    assert_eq!(
        report["silent_posts"],
        serde_json::json!([{ "event": "shot", "reason": "cooldown", "count": 1 }])
    );
}

#[test]
fn streams_beyond_their_capacity_are_reported_and_a_scene_or_a_flag_makes_room() {
    let cues = format!("seconds = 0.2\ncues = [{}]", "{ post = 'far' },".repeat(120));
    let peak = |scene: &str, flags: &[&str]| {
        let folder = folder_with(scene);
        let bank = "events.far = { play = 'tone.wav', volume_db = -40 }\nclips.'tone.wav'.stream = true";
        fs::write(folder.path().join("bank.toml"), bank).unwrap();
        let report = render(&folder, flags);
        let peak = samples(&folder.path().join("out.wav")).into_iter().fold(0.0, f32::max);
        (
            (peak / 0.005).round(),
            report["overflows"][0]["capacity"].clone(),
            report["overflows"][0]["count"].clone(),
        )
    };
    assert_eq!(peak(&cues, &[]), (96.0, "streams".into(), 24.into()));
    let all = (120.0, Value::Null, Value::Null);
    assert_eq!(peak(&cues, &["--capacity", "streams=120"]), all);
    assert_eq!(peak(&format!("capacities.streams = 120\n{cues}"), &[]), all);
}

#[test]
fn a_failed_render_names_the_cause_and_leaves_the_earlier_output() {
    let cases = [
        (
            "seconds = 1\ncues = [{ at = 0.9, post = 'tones' }]",
            "scene.toml",
            "scene.toml:3: error: there is no event `tones`",
        ),
        ("secs = 1", "scene.toml", "scene.toml:2: error: unknown key `secs`"),
        ("seconds = 1\nchannels = 3", "scene.toml", "scene.toml:3"),
        ("seconds = 1", "absent.toml", "absent.toml: error: cannot read the scene"),
        ("seconds = 1", "tone.wav", "tone.wav: error: this is not a text file"),
    ];
    for (scene, file, message) in cases {
        let folder = folder_with(scene);
        fs::write(folder.path().join("out.wav"), "earlier").unwrap();
        let ran = run(folder.path(), &["render", file, "-o", "out.wav", "--json"]);
        assert_eq!(ran.status, Some(1));
        assert!(ran.stderr.contains(message), "{}", ran.stderr);
        assert!(serde_json::from_str::<Value>(&ran.stdout).unwrap()["error"].is_string());
        assert_eq!(fs::read(folder.path().join("out.wav")).unwrap(), b"earlier");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
    }
    let folder = folder_with("seconds = 1");
    assert_eq!(
        run(folder.path(), &["render", "scene.toml", "-o", "out.wav", "--block", "0"]).status,
        Some(2)
    );
    let ran = cuewire(folder.path())
        .env("CUEWIRE_SIMD", "mmx")
        .args(["render", "scene.toml", "-o", "o.wav"])
        .output();
    assert!(String::from_utf8_lossy(&ran.unwrap().stderr).contains("CUEWIRE_SIMD: `mmx`"));
}

#[cfg(unix)]
#[test]
fn an_interrupted_render_leaves_nothing_behind() {
    let folder = folder_with("seconds = 1e5\nchannels = 1\nrate = 8000");
    let mut child = cuewire(folder.path())
        .args(["render", "scene.toml", "-o", "out.wav", "--block", "1"])
        .spawn()
        .unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while fs::read_dir(&folder).unwrap().count() == 3 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(2));
    }
    Command::new("kill").arg(child.id().to_string()).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_up_is_reported_and_harms_no_earlier_file() {
    let folder = folder_with("seconds = 10");
    fs::write(folder.path().join("out.wav"), "earlier").unwrap();
    let limited = "trap '' XFSZ; ulimit -f 500; exec \"$0\" render scene.toml -o out.wav";
    let ran = Command::new("sh")
        .current_dir(&folder)
        .args(["-c", limited, env!("CARGO_BIN_EXE_cuewire")])
        .output()
        .unwrap();
    assert_eq!(ran.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ran.stderr).contains("error: cannot write out.wav: "));
    assert_eq!(fs::read(folder.path().join("out.wav")).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
}

#[test]
fn schemas_are_printed_apart_or_together() {
    let schema = |args: &[&str]| serde_json::from_str::<Value>(&run(Path::new("."), args).stdout).unwrap();
    let both = schema(&["schema"]);
    assert!(
        both["bank"]["properties"]["events"].is_object() && both["scene"]["properties"]["cues"].is_object()
    );
    assert_eq!(both["bank"], schema(&["schema", "bank"]));
    assert_eq!(both["scene"], schema(&["schema", "scene", "--json"]));
}

#[test]
fn one_file_cannot_be_both_the_output_and_the_recording() {
    let folder = tempfile::tempdir().unwrap();
    for command in [["render", "scene.toml", "-o"], ["serve", "bank.toml", "--output"]] {
        let ran = run(folder.path(), &[&command[..], &["both.wav", "--record", "both.wav"]].concat());
        assert!(ran.status == Some(2) && ran.stderr.contains("both.wav cannot hold"), "{}", ran.stderr);
    }
}

#[test]
fn the_true_peak_and_the_loudness_of_the_mix_and_of_a_stem_are_ffmpegs() {
    let folder = tempfile::tempdir().unwrap();
    let scene = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/game-mix/scene.toml");
    let ran =
        crate::support::run(folder.path(), &["render", scene, "-o", "out.wav", "--stems", "stems", "--json"]);
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    let stem = report["stem_levels"].as_array().unwrap().iter().find(|stem| stem["bus"] == "world").unwrap();
    for (levels, file) in [(&report, "out.wav"), (stem, "stems/world.wav")] {
        let mut ffmpeg = std::process::Command::new("ffmpeg");
        ffmpeg.current_dir(folder.path()).args(["-i", file, "-af", "ebur128=peak=true", "-f", "null", "-"]);
        let said = String::from_utf8(ffmpeg.output().unwrap().stderr).unwrap();
        for (key, label, within) in [
            ("loudness_lufs", " I:", 0.1),
            ("true_peak_db", "Peak:", 0.15),
            ("loudness_range_lu", "LRA:", 1.0),
        ] {
            let theirs: f64 =
                said.rsplit_once(label).unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
            assert!(
                (levels[key].as_f64().unwrap() - theirs).abs() <= within,
                "{file}: {key} is not {theirs} in {levels}"
            );
        }
    }
}
