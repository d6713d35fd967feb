//! Names, replies and subscriptions, and clients that are slow, dead or mistaken.

use std::io::{Read, Write};
use std::net::UdpSocket;

use rosc::OscType;

use crate::rig::{Client, Folder, message, text, wait_for};

const SERVE: &str = "serve bank.toml --output null --osc 0";

#[test]
fn each_client_has_its_own_names_and_hears_them_in_notices() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let [mut ana, mut bo] = [(); 2].map(|()| Client::new(&folder));
    ana.ask("/subscribe notices");
    let mine = ana.ask("/post hum name a")["play"].clone();
    assert!(bo.try_ask("/stop a").unwrap_err().contains("there is no post named `a`"));
    let theirs = bo.ask("/post hum name a")["play"].clone();
    assert_eq!(bo.plays(), 2);

    bo.ask("/stop a");
    let finished = ana.next_notice(|notice| notice["what"] == "finished");
    assert_eq!((&finished["play"], finished.get("name")), (&theirs, None));
    ana.ask("/stop a");
    let finished = ana.next_notice(|notice| notice["what"] == "finished");
    assert_eq!((&finished["play"], &finished["name"]), (&mine, &"a".into()));
    ana.ask("/stop a");
}

#[test]
fn meters_and_status_come_until_they_are_cancelled() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let mut client = Client::new(&folder);
    client.ask("/post hum");
    client.ask("/subscribe meters 100");
    // The loop is a constant 0.5, which is -6.02 dB.
    let is_half = |level: &OscType| (level.clone().float().unwrap() + 6.02).abs() < 0.05;
    client.next(|news| {
        news.addr == "/news/meter" && text(&news.args[0]) == "sfx" && news.args[1..].iter().all(is_half)
    });
    client.ask("/unsubscribe meters");
    client.ask("/subscribe status 50");
    for _ in 0..3 {
        let news = client.next(|_| true);
        assert!(news.addr == "/news/status" && text(&news.args[0]).contains("\"plays\":1"), "{news:?}");
    }
}

#[test]
fn a_dead_clients_loops_stop_unless_it_asked_otherwise() {
    let folder = Folder::new();
    let daemon = folder.start(SERVE);
    let [mut watcher, mut plain, mut keeper] = [(); 3].map(|()| Client::new(&folder));
    watcher.ask("/subscribe notices");
    keeper.ask("/keep 1");
    keeper.ask("/post hum emitter car");
    plain.ask("/post hum namespace level");
    let doomed = plain.ask("/post hum")["play"].clone();
    assert_eq!(plain.plays(), 3);
    drop((keeper, plain));
    assert_eq!(watcher.next_notice(|notice| notice["what"] == "finished")["play"], doomed);

    // Over UDP only a client that promised to keep talking can be found dead.
    folder.oscsend(&daemon, "/post s hum");
    watcher.next_notice(|notice| notice["what"] == "started");
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    for line in ["/post hum", "/timeout 0.1"] {
        socket
            .send_to(&rosc::encoder::encode(&message(line)).unwrap(), daemon.ready["osc"].as_str().unwrap())
            .unwrap();
    }
    let silent = watcher.next_notice(|notice| notice["what"] == "started")["play"].clone();
    assert_eq!(watcher.next_notice(|notice| notice["what"] == "finished")["play"], silent);
    assert_eq!(watcher.plays(), 3);
}

#[test]
fn a_client_that_never_reads_loses_only_its_own_replies() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let [mut slow, mut other] = [(); 2].map(|()| Client::new(&folder));
    (0..64).for_each(|_| drop(other.ask("/post click")));
    assert!(other.plays() < 64);
    // Each status now lists 64 posts, in some 6 kB: far more in all than the socket and the daemon will hold.
    (0..600).for_each(|_| slow.send("/status"));
    slow.send("/post hum");
    wait_for("its last command", || other.ask("/status")["recent_posts"][63]["event"] == "hum");

    slow.next(|reply| reply.addr == "/reply");
    let mut writer = Client(slow.0.try_clone().unwrap());
    let reader =
        std::thread::spawn(move || slow.next(|news| news.addr == "/dropped").args[0].clone().int().unwrap());
    wait_for("room for a reply", || {
        writer.send("/time");
        reader.is_finished()
    });
    assert!(reader.join().unwrap() > 100);
}

#[test]
fn a_bad_packet_gets_an_error_and_costs_at_most_its_own_connection() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let [mut client, mut unframed, mut halfway] = [(); 3].map(|()| Client::new(&folder));
    for (bytes, cause) in [
        (&b"post hum"[..], "not an OSC message"),
        (b"", "not an OSC message"),
        (b"/post\0\0\0,s\0\0\xff\0\0\0", "UTF-8"),
        (b"/post\0\0\0,sf\0hum\0", "cut short"),
        (b"#bundle\0\0\0\0\0\0\0\0\x01\0\0\0\x20/a\0\0", "cut short"),
    ] {
        client.send_bytes(bytes);
        let error = client.next(|_| true);
        assert!(error.addr == "/error" && text(&error.args[2]).contains(cause), "{error:?}");
    }
    assert!(client.try_ask("/post hmu").unwrap_err().contains("did you mean `hum`?"));
    assert!(client.try_ask("/post hum volume_db 1e30 pitch_cents inf").is_err());

    halfway.0.write_all(&[0, 0, 0, 8, b'/']).unwrap();
    unframed.0.write_all(b"/post\0\0\0,s\0\0hum\0").unwrap();
    assert!(text(&unframed.next(|_| true).args[2]).contains("begins with its length"));
    assert_eq!(unframed.0.read(&mut [0]).unwrap_or(0), 0);
    assert_eq!(client.plays(), 0);
}

#[test]
fn banks_load_from_inside_the_folder_and_reply_when_they_are_done() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("game")).unwrap();
    folder.write("game/main.toml", "buses.sfx = {}");
    folder.write("game/level.toml", "events.drip = { play = '../click.wav', bus = 'sfx' }");
    folder.write("game/broken.toml", "\nevents.x.paly = 1");
    std::os::unix::fs::symlink(folder.path("bank.toml"), folder.path("game/link.toml")).unwrap();
    let _daemon = folder.start("serve ./game/main.toml --output null");
    let mut client = Client::new(&folder);
    for outside in ["../bank.toml", "..\\bank.toml", "link.toml", folder.path("bank.toml").to_str().unwrap()]
    {
        assert!(
            client
                .try_ask(&format!("/load_bank {outside}"))
                .unwrap_err()
                .contains("inside the bank's folder")
        );
    }
    assert!(client.try_ask("/load_bank broken.toml").unwrap_err().contains("broken.toml:2"));
    client.send("/load_bank level.toml");
    client.ask("/sync");
    client.ask("/post drip");
    assert!(client.try_ask("/unload_bank main.toml").unwrap_err().contains("there is no bus `sfx`"));
    assert_eq!(client.ask("/unload_bank level.toml")["events"], 0);
}

#[test]
fn a_dead_clients_rollback_is_ended() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let [mut doomed, mut other] = [(); 2].map(|()| Client::new(&folder));
    doomed.ask("/begin_tick 1");
    doomed.ask("/roll_back 1");
    drop(doomed);
    crate::rig::wait_for("the rollback to end", || other.try_ask("/roll_back 1").is_ok());
}
