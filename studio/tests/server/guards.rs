use std::io::Write;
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
