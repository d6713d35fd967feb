//! `serve --record` and `replay`.

use std::fs;

use crate::rig::{Client, Folder, Process, floats, sounding, wait_for};

/// The samples of a float WAV, bit for bit.
fn samples(folder: &Folder, name: &str) -> Vec<f32> {
    let bytes = fs::read(folder.path(name)).unwrap();
    floats(&bytes[bytes.windows(4).position(|id| id == b"data").unwrap() + 8..])
}

/// A varied shot, and a loop whose speed follows the session's clock.
fn write_bank(folder: &Folder) {
    folder.sound("tone.wav", &Vec::from_iter((0..9000).map(|frame| 0.2 * (frame as f32 / 17.0).cos())));
    let bank = "events.shot = { play = 'tone.wav', vary_cents = 300, range = [1, 50] }
        events.theme = { play = 'tone.wav', loop = true, sync = 'locked' }";
    folder.write("bank.toml", bank);
}

/// Joins a daemon that hosts, and has both post. Returns the joiner, when all is quiet again.
fn play_a_session(folder: &Folder, flags: &str) -> Process {
    let host = folder.start("serve bank.toml --output null --host 127.0.0.1:0");
    folder.succeed("send net/post theme lasting true name theme");
    let address = host.ready["host"].as_str().unwrap();
    let joiner =
        folder.start(&format!("serve bank.toml --join {address} --socket ana.sock --record ana.cwr {flags}"));
    let mut client = Client::at(folder.path("ana.sock"));
    wait_for("the loop", || client.ask("/status")["voices"] == 1);
    client.ask("/subscribe notices");
    client.send("/net/post shot 2 0 1");
    folder.succeed("send net/post shot 3 0 0");
    for _ in 0..2 {
        client.next_notice(|notice| notice["what"] == "finished");
    }
    folder.succeed("send stop theme");
    wait_for("the stop", || client.plays() == 0);
    joiner
}

#[test]
fn a_networked_daemon_is_replayed_to_the_same_file() {
    let folder = Folder::new();
    write_bank(&folder);
    assert_eq!(play_a_session(&folder, "--output live.wav").end("TERM"), Some(0));
    folder.succeed("replay ana.cwr -o again.wav");
    assert!(sounding(&samples(&folder, "live.wav")).len() > 10_000);
    assert!(fs::read(folder.path("again.wav")).unwrap() == fs::read(folder.path("live.wav")).unwrap());
    let listing = folder.succeed("replay ana.cwr --list");
    for words in ["network clock(", "game    post(", "network post(", "event=theme", "origin=snapshot"] {
        assert!(listing.contains(words), "no {words} in {listing}");
    }
}

#[test]
fn a_networked_run_on_a_device_is_replayed_to_what_the_device_played() {
    let folder = Folder::new();
    write_bank(&folder);
    let _server = folder.start_sound_server();
    let mut recorder = folder.spawn(
        "parec",
        "-d nul.monitor --format=float32le --rate=48000 --channels=2 --latency-msec=20 --raw",
    );
    let raw = recorder.stdout.clone();
    let recorded = || floats(&fs::read(&raw).unwrap());
    wait_for("the recorder", || !recorded().is_empty());
    // A large buffer rides out a busy machine.
    let mut joiner = play_a_session(&folder, "--buffer-frames 8192");
    assert_eq!(joiner.ready["output"]["name"], "pulseaudio:nul");
    wait_for("the sound and then silence", || {
        recorded().ends_with(&[0.0; 48_000]) && !sounding(&recorded()).is_empty()
    });
    let played = recorded();
    recorder.end("TERM");
    assert_eq!(joiner.end("TERM"), Some(0));

    folder.succeed("replay ana.cwr -o again.wav");
    let [played, replayed] = [played, samples(&folder, "again.wav")].map(|samples| {
        let heard = sounding(&samples);
        samples[heard[0]..=heard[heard.len() - 1]].to_vec()
    });
    assert!(played.len() > 10_000 && played == replayed, "{} and {} samples", played.len(), replayed.len());
}

#[test]
fn a_killed_daemon_leaves_a_recording_that_replays() {
    let folder = Folder::new();
    let mut daemon = folder.start("serve bank.toml --output live.wav --record run.cwr");
    folder.succeed("send post hum");
    wait_for("the post in the file", || folder.succeed("replay run.cwr --list").contains("event=hum"));
    wait_for("the sound in the WAV", || !sounding(&folder.left("live.wav")).is_empty());
    daemon.end("KILL");
    let mut replay = folder.spawn("cuewire", "replay run.cwr -o again.wav");
    assert_eq!(replay.wait(), Some(0));
    assert!(replay.complaints().contains("run.cwr: warning: the recording was not closed"));
    let (live, again) = (folder.left("live.wav"), folder.left("again.wav"));
    assert!(!sounding(&again).is_empty() && live.iter().zip(&again).all(|(live, again)| live == again));
}

/// A limit on the size of files stands in for a full disk.
#[test]
fn a_disk_that_fills_gives_an_error_and_harms_no_earlier_file() {
    let folder = Folder::new();
    folder.write("run.cwr", "precious");
    let program = env!("CARGO_BIN_EXE_cuewire");
    folder.write(
        "limited.sh",
        &format!(
            "trap '' XFSZ; ulimit -f 8; exec '{program}' serve bank.toml --output null --record run.cwr"
        ),
    );
    let mut daemon = folder.spawn("sh", "limited.sh");
    wait_for("the daemon", || daemon.said().contains("Serving"));
    let mut client = Client::new(&folder);
    wait_for("the complaint", || {
        (0..50).for_each(|_| client.send("/post click"));
        daemon.complaints().contains("cannot write run.cwr")
    });
    assert!(daemon.complaints().contains("run.cwr.earlier") && client.ask("/status").is_object());
    assert_eq!(daemon.end("TERM"), Some(1));
    assert_eq!(fs::read(folder.path("run.cwr.earlier")).unwrap(), b"precious");
    assert!(folder.succeed("replay run.cwr --list").contains("cut_off"));
}

#[test]
fn a_scene_is_replayed_in_part_from_elsewhere_or_with_another_bank() {
    let folder = Folder::new();
    folder.write("bank.toml", "events.hum = { play = 'half.wav', loop = true, range = [1, 11] }");
    folder.write(
        "scene.toml",
        "bank = 'bank.toml'\nseconds = 3\n[[cues]]\nat = 0.5\npost = 'hum'\nposition = [-5, 0, 0]",
    );
    folder.succeed("render scene.toml -o full.wav --record run.cwr");
    folder.succeed("replay run.cwr -o part.wav --from 1.5 --to 2");
    assert_eq!(folder.left("part.wav"), folder.left("full.wav")[72_000..96_000]);
    assert!(folder.left("part.wav")[0] > 0.05);
    folder.succeed("replay run.cwr -o far.wav --listener -20 0 0 --forward 1 0 0");
    assert_eq!(folder.left("far.wav"), [0.0; 144_000]);

    folder.write("other.toml", "events.hum = { play = 'click.wav' }");
    let mut replay = folder.spawn("cuewire", "replay run.cwr -o other.wav --bank other.toml");
    assert!(replay.wait() == Some(0) && replay.complaints().contains("the bank differs"));
    assert_eq!(sounding(&folder.left("other.wav")), [24_000]);

    folder.fail("replay run.cwr -o part.wav --from 4", "past the end of run.cwr");
    folder.fail("replay bank.toml -o part.wav", "bank.toml: this is not a Cuewire recording");
    assert_eq!(folder.left("part.wav").len(), 24_000);
    for usage in ["replay run.cwr", "replay run.cwr -o run.cwr", "replay run.cwr -o a.wav --from 2 --to 1"] {
        assert_eq!(folder.spawn("cuewire", usage).wait(), Some(2), "{usage}");
    }
}
