//! Timed bundles, in the daemon's WAV.

use std::time::{Duration, SystemTime};

use rosc::{OscBundle, OscPacket};

use crate::rig::{Client, Folder, message, sounding, wait_for};

fn bundle(time: SystemTime, content: Vec<OscPacket>) -> OscPacket {
    OscPacket::Bundle(OscBundle { timetag: time.try_into().unwrap(), content })
}

#[test]
fn nested_bundles_land_on_their_frames_even_after_their_sender_has_gone() {
    let folder = Folder::new();
    let mut daemon = folder.start("serve bank.toml --output out.wav");
    let [mut watcher, mut sender] = [(); 2].map(|()| Client::new(&folder));
    watcher.ask("/subscribe notices");
    let mut frame_now = || watcher.ask("/time")["frame"].as_u64().unwrap() as usize;
    let (before, now) = (frame_now(), SystemTime::now());
    let at = |milliseconds: u64| now + Duration::from_millis(1500 + milliseconds);
    let click = || message("/post click");
    sender.send_packet(&bundle(at(1000), vec![click()]));
    sender.send_packet(&bundle(
        at(0),
        vec![click(), bundle(at(500), vec![click()]), bundle(at(510), vec![click()])],
    ));
    drop(sender);
    (0..4).for_each(|_| drop(watcher.next_notice(|notice| notice["what"] == "finished")));
    assert_eq!(daemon.end("TERM"), Some(0));

    let clicks = sounding(&folder.left("out.wav"));
    assert_eq!(clicks.len(), 4);
    for (click, expected) in clicks.iter().zip([0, 24_000, 24_480, 48_000]) {
        assert!((click - clicks[0]).abs_diff(expected) <= 1, "{clicks:?}");
    }
    // The mixer is at most a buffer ahead of the speaker. A busy machine can only make the gap longer.
    assert!((before + 72_000 - 1024..before + 4 * 48_000).contains(&clicks[0]), "{before} {clicks:?}");
}

#[test]
fn oscsend_and_python_osc_drive_it() {
    let folder = Folder::new();
    let python = std::env::var("CUEWIRE_PYTHON").unwrap_or("python3".into());
    let import = folder.command(&python, "-c").arg("import pythonosc").output();
    assert!(
        import.is_ok_and(|ran| ran.status.success()),
        "this test needs python-osc, which `./x test` installs"
    );
    let mut daemon = folder.start("serve bank.toml --output out.wav --osc 0");
    let mut client = Client::new(&folder);
    folder.oscsend(&daemon, "/post ssi click volume_db -20");
    wait_for("the post", || client.ask("/status")["recent_posts"][0]["over"] == true);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/osc/timed.py");
    let ran = folder.command(&python, "").args([script, daemon.port(), "click"]).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    assert_eq!(daemon.end("INT"), Some(0));

    let samples = folder.left("out.wav");
    let clicks = sounding(&samples);
    assert!((samples[clicks[0]] - 0.1).abs() < 1e-6);
    assert!(clicks.len() == 3 && (clicks[2] - clicks[1]).abs_diff(24_000) <= 1, "{clicks:?}");
}
