//! Starting, reloading and ending.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::rig::{Client, Folder, sounding, wait_for};

#[test]
fn the_socket_is_private_refused_while_live_and_replaced_when_stale() {
    let folder = Folder::new();
    let (serve, socket) = ("serve bank.toml --output null", folder.path("cuewire.sock"));
    let mut first = folder.start(serve);
    assert_eq!(fs::metadata(&socket).unwrap().permissions().mode() & 0o777, 0o600);
    folder.fail(serve, "cuewire.sock: it is in use");
    let mut on_udp = folder.start(&format!("{serve} --osc 0"));
    assert!(on_udp.ready["socket"].is_null());
    assert_eq!(on_udp.end("TERM"), Some(0));
    folder.succeed("send status");

    first.end("KILL");
    assert!(socket.exists());
    folder.fail("send status", "no daemon is listening");
    let mut second = folder.start(serve);
    folder.succeed("send status");
    assert_eq!(second.end("INT"), Some(0));
    assert!(!socket.exists());
}

#[test]
fn what_stops_it_from_starting_is_said_at_one_look_and_harms_no_file() {
    let folder = Folder::new();
    folder.write("broken.toml", "[events.a]\nplay = 'gone.wav'\nlopp = true");
    folder.write("out.wav", "an earlier take");
    let first = folder.start("serve bank.toml --output null --osc 0 --host 127.0.0.1:0 --socket first.sock");
    let [osc, host] = ["osc", "host"].map(|key| first.ready[key].as_str().unwrap());
    for (flags, words) in [
        ("nothing.toml", "nothing.toml: error: cannot read the bank: there is no such file"),
        ("broken.toml", "broken.toml:2: error: there is no file `gone.wav`"),
        ("broken.toml", "did you mean `loop`?"),
        (&format!("bank.toml --osc {osc}"), &format!("cannot listen on {osc}: it is in use")),
        (&format!("bank.toml --host {host}"), host),
        ("bank.toml --osc 0.0.0.0:0", "--osc-allow-remote"),
        ("bank.toml --socket out.wav", "not a socket"),
        (&format!("bank.toml --socket {}", "s".repeat(200)), "too long"),
    ] {
        folder.fail(&format!("serve {flags} --output out.wav"), words);
    }
    assert_eq!(fs::read_to_string(folder.path("out.wav")).unwrap(), "an earlier take");
    assert!(!folder.path("cuewire.sock").exists());

    folder.fail("send --socket first.sock post clik", "there is no event `clik`; did you mean `click`?");
    folder.oscsend(&first, "/post s clik");
    first.wait_to_hear("there is no event `clik`");
}

#[test]
fn a_signal_fades_out_and_finishes_the_wav() {
    let folder = Folder::new();
    let mut daemon = folder.start("serve bank.toml --output out.wav");
    let mut client = Client::new(&folder);
    client.ask("/post hum");
    client.ask("/sync");
    assert_eq!(daemon.end("TERM"), Some(0));
    let samples = folder.left("out.wav");
    let heard = &samples[sounding(&samples)[0]..];
    assert_eq!((heard[0], heard[heard.len() - 1]), (0.5, 0.0));
    assert!(heard.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= 0.005));
}

#[test]
fn a_killed_daemons_wav_is_readable() {
    let folder = Folder::new();
    let mut daemon = folder.start("serve bank.toml --output out.wav");
    let mut client = Client::new(&folder);
    client.ask("/post hum");
    let start = client.ask("/sync")["frame"].as_u64().unwrap();
    wait_for("a second", || client.ask("/time")["frame"].as_u64().unwrap() > start + 48_000);
    daemon.end("KILL");
    assert!(folder.left("out.wav").iter().filter(|&&sample| sample == 0.5).count() >= 24_000);
}

#[test]
fn watch_takes_edits_and_outlasts_a_broken_one() {
    let folder = Folder::new();
    let mut daemon = folder.start("serve bank.toml --output out.wav --watch");
    let mut client = Client::new(&folder);
    client.ask("/subscribe notices");
    let post_after_reload = |client: &mut Client, event: &str| {
        client.next_notice(|notice| notice["notice"] == "bank_changed");
        client.ask(&format!("/post {event}"));
        client.ask("/sync");
    };
    folder.sound("click.wav", &[0.25, 0.25]);
    post_after_reload(&mut client, "click");

    folder.write("bank.toml", "events.new.play = 'later.wav'");
    daemon.wait_to_hear("The old bank plays on.");
    client.ask("/post click");
    folder.sound("later.wav", &[0.125]);
    post_after_reload(&mut client, "new");

    assert_eq!(daemon.end("TERM"), Some(0));
    assert_eq!(daemon.complaints().matches("there is no file `later.wav`").count(), 1);
    let heard: Vec<f32> = folder.left("out.wav").into_iter().filter(|&sample| sample != 0.0).collect();
    assert_eq!(heard, [0.25, 0.25, 0.25, 0.25, 0.125]);
}
