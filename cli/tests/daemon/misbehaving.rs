//! Clients that flood, overreach or stall. Each is refused and counted, and costs the others nothing.

use std::io::{Read, Write};
use std::net::UdpSocket;
use std::time::{Duration, Instant, SystemTime};

use rosc::{OscBundle, OscPacket, OscTime};
use serde_json::json;

use crate::rig::{Client, Folder, message, text, wait_for};

const SERVE: &str = "serve bank.toml --output null";

fn bundle(timetag: OscTime, lines: impl IntoIterator<Item = String>) -> OscPacket {
    OscPacket::Bundle(OscBundle { timetag, content: lines.into_iter().map(|line| message(&line)).collect() })
}

fn next_error(client: &mut Client) -> String {
    text(&client.next(|answer| answer.addr == "/error").args[2])
}

fn is_hung_up(client: &mut Client) -> bool {
    client
        .0
        .read(&mut [0])
        .map_or_else(|error| error.kind() == std::io::ErrorKind::ConnectionReset, |read| read == 0)
}

#[test]
fn an_honest_clients_sound_is_unchanged_while_others_do_their_worst() {
    let folder = Folder::new();
    let begun = Instant::now();
    let mut daemon = folder.start("serve bank.toml --output out.wav --osc 0");
    let mut honest = Client::new(&folder);
    let hum = honest.ask("/post hum name mine")["play"].clone();
    let memory_before = daemon.peak_memory();
    let mut click = || honest.ask("/post click volume_db -20").is_object() && honest.ask("/sync").is_object();

    let mut thief = Client::new(&folder);
    for line in [
        format!("/stop {hum}"),
        "/stop mine".into(),
        "/volume mine -60".into(),
        "/pause mine namespace 0".into(),
    ] {
        assert!(thief.try_ask(&line).unwrap_err().contains("there is no post named"), "{line}");
    }
    click();

    for length in [65_508, u32::MAX] {
        let mut giant = Client::new(&folder);
        giant.0.write_all(&length.to_be_bytes()).unwrap();
        assert!(next_error(&mut giant).contains("over the limit of 65507") && is_hung_up(&mut giant));
    }
    click();

    // It never reads, and its 4,000 errors quote 48 MB of what it sent.
    let (mut deaf, long) = (Client::new(&folder), "x".repeat(12_000));
    let flood = std::thread::spawn(move || {
        (0..4000).for_each(|_| deaf.send(&format!("/keep 1 {long} 1")));
        (0..1000).for_each(|_| deaf.send_bytes(b"noise"));
        deaf
    });
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    udp.connect(daemon.ready["osc"].as_str().unwrap()).unwrap();
    udp.set_read_timeout(Some(crate::rig::PATIENCE)).unwrap();
    for _ in 0..10 {
        // No more at once than the smallest socket buffer holds, so that the count is exact.
        (0..50).for_each(|_| _ = udp.send(b"#bundle\0").unwrap());
        (0..50).for_each(|_| _ = udp.recv(&mut [0; 256]).unwrap());
        click();
    }
    let _deaf = flood.join().unwrap();
    wait_for("the end of the flood", || honest.ask("/clients")["malformed_packets"] == 1500);

    let mut counts = honest.ask("/clients");
    assert!(counts["messages_dropped"].take().as_u64().unwrap() > 3500);
    let expected = json!({
        "connections": 3, "udp_clients": 1, "connections_refused": 0, "oversized_packets": 2, "unfinished_packets": 0,
        "malformed_packets": 1500, "commands_refused": 4004, "messages_dropped": null,
    });
    assert_eq!(counts, expected);
    assert!(daemon.peak_memory() - memory_before < 24 << 20);
    assert!(folder.succeed("top").contains("1500 OSC packets were malformed"));
    let end = honest.ask("/sync")["frame"].as_u64().unwrap() as usize;
    assert_eq!(daemon.end("TERM"), Some(0));

    let log = daemon.complaints();
    assert!((10..=12 + begun.elapsed().as_secs()).contains(&(log.lines().count() as u64)), "{log}");
    assert!(log.lines().all(|line| line.len() < 600));
    let samples = folder.left("out.wav");
    let heard = samples[..end].iter().skip_while(|&&sample| sample == 0.0);
    let clicks: Vec<_> = heard.filter(|&&sample| sample != 0.5).collect();
    assert!(clicks.len() == 12 && clicks.iter().all(|&sample| (sample - 0.6).abs() < 1e-6), "{clicks:?}");
}

#[test]
fn connections_that_never_finish_a_packet_lose_their_places() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let [mut honest, mut silent] = [(); 2].map(|()| Client::new(&folder));
    let mut stalled: Vec<_> = (0..254).map(|_| Client::new(&folder)).collect();
    let mut one_more = Client::new(&folder);
    assert!(next_error(&mut one_more).contains("already 256 clients") && is_hung_up(&mut one_more));

    for (index, client) in stalled.iter_mut().enumerate() {
        client.0.write_all(&[0, 0, 0, 8, b'/'][..1 + index % 5]).unwrap();
    }
    honest.ask("/post click");
    for client in &mut stalled {
        assert!(next_error(client).contains("not finished in 5 s") && is_hung_up(client));
    }
    // Saying nothing is no fault.
    let counts = silent.ask("/clients");
    assert_eq!(
        [&counts["connections"], &counts["connections_refused"], &counts["unfinished_packets"]],
        [2, 1, 254]
    );
    wait_for("a free place", || folder.spawn("cuewire", "send time").wait() == Some(0));
}

#[test]
fn a_bundle_full_of_mistakes_is_given_up() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let mut client = Client::new(&folder);
    let lines = std::iter::repeat_n("/psot hum".into(), 2000).chain(["/post hum".into()]);
    client.send_packet(&bundle((0, 1).into(), lines));
    (0..32).for_each(|_| assert!(next_error(&mut client).contains("did you mean `/post`")));
    assert!(next_error(&mut client).contains("its last 1969 messages are skipped"));
    assert_eq!((client.plays(), client.ask("/clients")["commands_refused"].as_u64()), (0, Some(2001)));
}

#[test]
fn messages_for_next_year_cannot_keep_out_those_for_now() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let ahead = |seconds| OscTime::try_from(SystemTime::now() + Duration::from_secs(seconds)).unwrap();
    // What follows a message is ignored, but counts. Each client is refused at 16 MiB, and five pass 64 MiB.
    let padded = [&rosc::encoder::encode(&message("/post click")).unwrap()[..], &[0; 64_000]].concat();
    let OscTime { seconds, .. } = ahead(30_000_000);
    let packet =
        [&b"#bundle\0"[..], &seconds.to_be_bytes(), &[0; 4], &(padded.len() as u32).to_be_bytes(), &padded]
            .concat();
    for _ in 0..5 {
        let mut hoarder = Client::new(&folder);
        (0..270).for_each(|_| hoarder.send_bytes(&packet));
        assert!(next_error(&mut hoarder).contains("too many timed messages"));
        hoarder.ask("/time");
    }
    let mut honest = Client::new(&folder);
    honest.send_packet(&bundle(ahead(1), ["/post click".into()]));
    assert_eq!(honest.next(|_| true).addr, "/reply");
}

#[test]
fn names_cannot_be_hoarded() {
    let folder = Folder::new();
    let _daemon = folder.start(SERVE);
    let emitters = |names: std::ops::Range<u32>| {
        let list = names.map(|name| json!({ "emitter": format!("e{name}"), "position": [0, 0, 0] }));
        format!("/emitters {}", serde_json::Value::from_iter(list))
    };
    let mut client = Client::new(&folder);
    client.ask(&emitters(0..1100));
    assert!(client.try_ask(&emitters(1100..2200)).unwrap_err().contains("too many emitters have names"));
    // Exactly the engine's 2,048 are left, so an old name still works and a new one does not.
    client.ask(&emitters(2047..2048));
    assert!(client.try_ask(&emitters(2048..2049)).is_err());
    client.ask("/destroy_emitter e0");
    client.ask(&emitters(2048..2049));

    let long = json!([{ "emitter": "e".repeat(1025), "position": [0, 0, 0] }]);
    assert!(client.try_ask(&format!("/emitters {long}")).unwrap_err().contains("a text of 1025 bytes"));

    (0..1100).for_each(|number| drop(client.ask(&format!("/time namespace n{number}"))));
    folder.succeed("send post hum name a");
}

#[test]
fn reports_of_broken_banks_are_rationed() {
    let folder = Folder::new();
    folder.write("broken.toml", "events.x.paly = 1");
    let begun = Instant::now();
    let mut daemon = folder.start(SERVE);
    let mut client = Client::new(&folder);
    (0..200).for_each(|_| assert!(client.try_ask("/load_bank broken.toml").is_err()));
    daemon.wait_to_hear("The old bank plays on");
    daemon.end("TERM");
    let reports = daemon.complaints().matches("The old bank plays on").count() as u64;
    assert!(reports <= 11 + begun.elapsed().as_secs(), "{reports}");
}
