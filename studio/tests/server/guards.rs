use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use crate::rig::{Folder, HUM, change, refused};

#[test]
fn a_request_needs_the_token_its_own_host_and_no_other_origin() {
    let folder = Folder::new(HUM);
    let (page, _speaker) = folder.studio();
    let (address, token) = page.parts();
    let port = address.strip_prefix("127.0.0.1:").unwrap();
    let (host, wrong) = (format!("Host: {address}"), "0".repeat(token.len()));
    let cases = [
        (200, format!("GET /?token={token}"), host.clone()),
        (200, format!("GET /{token}/main.js"), format!("Host: localhost:{port}")),
        (200, format!("POST /{token}/api"), format!("{host}\r\nOrigin: http://{address}")),
        (403, "GET /".into(), host.clone()),
        (403, "GET /main.js?token=".into(), host.clone()),
        (403, format!("POST /{wrong}/api?token={wrong}"), host.clone()),
        (403, format!("GET /?token={token}"), format!("Host: studio.example:{port}")),
        (403, format!("GET /?token={token}"), "Accept: */*".into()),
        (403, format!("POST /{token}/api"), format!("{host}\r\nOrigin: http://studio.example")),
        (403, format!("POST /{token}/api"), format!("{host}\r\nOrigin: http://127.0.0.1:1")),
        (403, format!("POST /{token}/api"), format!("{host}\r\nOrigin: null")),
        (404, format!("GET /{token}/../Cargo.toml"), host.clone()),
        (404, format!("GET /{token}/api"), host.clone()),
        (405, format!("PUT /{token}/api"), host.clone()),
    ];
    for (expected, line, headers) in cases {
        let (status, reply) = page.send(&format!("{line} HTTP/1.1\r\n{headers}"), r#"{"bank":{}}"#);
        assert_eq!(status, expected, "{line}, {headers}");
        assert!(reply.contains("default-src 'self'") && (status == 200 || !reply.contains(token)), "{reply}");
    }
    assert_ne!(folder.studio().0.parts().1, token);
}

#[test]
fn no_request_reaches_outside_the_folder() {
    let folder = Folder::new(HUM);
    folder.write("../other.toml", "a secret");
    let (page, _speaker) = folder.studio();
    let outside = "outside the bank's folder";
    refused(page.edit("play", "../half.wav"), outside);
    refused(page.edit("play", folder.path("../half.wav").to_str().unwrap()), outside);
    refused(page.edit("play", json!({ "shuffle": ["../*.wav"] })), "../*.wav");
    refused(
        page.edit_with(
            json!([{ "file": "bank.toml", "path": ["include"], "value": ["../other.toml"] }]),
            None,
        ),
        outside,
    );
    refused(page.edit_with(change("../other.toml", "loop", true), None), "the bank has no file");
    refused(page.ask(json!({ "waveform": { "sound": "../half.wav" } })), "does not play");
    refused(page.ask(json!({ "simulate": { "scene": "../other.toml" } })), outside);
    refused(page.control(json!({ "load_bank": "../other.toml" })), "not understood");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("..", folder.path("up")).unwrap();
        refused(page.edit("play", "up/half.wav"), outside);
    }
    assert_eq!(page.command("folder").unwrap()["sounds"], json!(["half.wav"]));
}

#[test]
fn what_the_saved_bank_names_outside_is_played_but_not_written() {
    let folder = Folder::new("include = [\"../shared.toml\"]\nevents.other.play = \"half.wav\"\n");
    folder.write("../shared.toml", HUM);
    let (page, mut speaker) = folder.studio();
    page.edit_with(
        json!([{ "file": "bank.toml", "path": ["events", "other", "play"], "value": "../half.wav" }]),
        None,
    )
    .unwrap();
    refused(page.edit_with(change("../shared.toml", "volume_db", -6), None), "outside the bank's folder");
    page.control(json!({ "play": { "event": "hum" } })).unwrap();
    speaker.reaches(0.0);
}

#[test]
fn a_new_pattern_outside_is_refused_since_saving_it_would_open_more() {
    let folder = Folder::new("events.hum.shuffle = [\"../ha*.wav\"]\n");
    std::fs::copy(folder.path("half.wav"), folder.path("../private.wav")).unwrap();
    let (page, _speaker) = folder.studio();
    for pattern in ["../*.wav", "..\\*.wav", "../bank/../*"] {
        refused(page.edit("shuffle", json!([pattern])), "outside the bank's folder");
    }
    let languages = json!({ "file": "bank.toml", "path": ["languages"], "value": ["bank", "private"] });
    let translated = change("bank.toml", "shuffle", json!(["../{language}/half.wav"]));
    refused(page.edit_with(json!([languages, translated[0]]), None), "outside the bank's folder");
    page.edit("shuffle", json!(["*.wav", "../ha*.wav"])).unwrap();
    page.command("save").unwrap();
    refused(page.ask(json!({ "waveform": { "sound": "../private.wav" } })), "does not play");
}

#[test]
fn a_file_that_is_no_longer_included_takes_no_more_edits() {
    let folder = Folder::new("include = [\"more.toml\"]\n");
    folder.write("more.toml", HUM);
    let (page, _speaker) = folder.studio();
    let exclude = json!({ "file": "bank.toml", "path": ["include"], "value": null });
    let reach = change("more.toml", "play", "../half.wav");
    refused(page.edit_with(json!([exclude, reach[0]]), None), "does not include");
    page.edit_with(change("more.toml", "volume_db", -6), None).unwrap();
    page.edit_with(json!([exclude]), None).unwrap();
    refused(page.edit_with(reach, None), "does not include");
    (0..2).for_each(|_| _ = page.command("undo").unwrap());
    assert_eq!(page.live()["summary"]["unsaved"], json!([]));
}

#[test]
fn no_answer_tells_whether_a_folder_outside_is_there() {
    let folder = Folder::new(HUM);
    let (page, _speaker) = folder.studio();
    let answers = || {
        let scene = json!({ "simulate": { "scene": "../private/../bank/bank.toml" } });
        [page.edit("play", "../private/../bank/half.wav").unwrap_err(), page.ask(scene).unwrap_err()]
    };
    let without = answers();
    std::fs::create_dir(folder.path("../private")).unwrap();
    assert_eq!(answers(), without);
    page.edit("play", "../bank/half.wav").unwrap();
}

#[test]
fn pages_that_stall_or_send_too_much_hold_up_nobody() {
    let folder = Folder::new(HUM);
    let (page, mut speaker) = folder.studio();
    let (address, token) = page.parts();
    let head = format!("POST /{token}/api HTTP/1.1\r\nHost: {address}");
    let unfinished = format!("{head}\r\nContent-Length: 5000\r\n\r\n{{");
    let unread = format!("{head}\r\nContent-Length: 13\r\n\r\n{{\"schema\":{{}}}}").repeat(20);
    let _stalled = [&unfinished, &unread, "GET /"]
        .repeat(4)
        .into_iter()
        .map(|text| {
            let mut stream = TcpStream::connect(address).unwrap();
            stream.write_all(text.as_bytes()).unwrap();
            stream
        })
        .collect::<Vec<_>>();
    assert!(page.send(&head, &" ".repeat((4 << 20) + 1)).1.contains("at most 4 MiB"));
    page.control(json!({ "play": { "event": "hum" } })).unwrap();
    page.edit("volume_db", -6).unwrap();
    speaker.reaches(-6.0);
}

#[test]
fn a_head_is_refused_at_its_limit_without_waiting_for_its_end() {
    let folder = Folder::new(HUM);
    let (page, _speaker) = folder.studio();
    let (address, token) = page.parts();
    let mut endless = TcpStream::connect(address).unwrap();
    write!(endless, "GET /{}", "a".repeat(64 << 10)).unwrap();
    let mut reply = String::new();
    endless.read_to_string(&mut reply).unwrap();
    assert!(reply.starts_with("HTTP/1.1 431"), "{reply}");

    let status =
        |more: &str| page.send(&format!("GET /?token={token} HTTP/1.1\r\nHost: {address}{more}"), "").0;
    assert_eq!(status(&format!("\r\nCookie: {}", "a".repeat(63 << 10))), 200);
    // Three headers are there already.
    assert_eq!([97, 98].map(|count| status(&"\r\nA: b".repeat(count))), [200, 431]);
    assert_eq!(status("\r\nTransfer-Encoding: chunked"), 411);
    assert_eq!(status("\r\nContent-Length: 7"), 411);
    assert_eq!(status("\r\nno colon"), 400);
}

#[test]
fn connections_without_the_token_make_room_and_one_that_has_shown_it_stays() {
    let folder = Folder::new(HUM);
    let (page, _speaker) = folder.studio();
    let (address, token) = page.parts();
    let mut trusted = TcpStream::connect(address).unwrap();
    let head = format!("HEAD /?token={token} HTTP/1.1\r\nHost: {address}\r\n");
    write!(trusted, "{head}\r\n").unwrap();
    trusted.peek(&mut [0]).unwrap();

    let idle = Vec::from_iter((0..100).map(|_| TcpStream::connect(address).unwrap()));
    page.command("bank").unwrap();
    // Of 102 connections, 64 may stay.
    let (closed, open) = idle.split_at(102 - 64);
    closed.iter().for_each(|stream| assert_eq!(stream.peek(&mut [0]).unwrap(), 0));
    open[0].set_nonblocking(true).unwrap();
    assert_eq!(open[0].peek(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);

    write!(trusted, "{head}Connection: close\r\n\r\n").unwrap();
    let mut replies = String::new();
    trusted.read_to_string(&mut replies).unwrap();
    assert_eq!(replies.matches("HTTP/1.1 200").count(), 2);
    assert!(!replies.contains("<html"));
}
