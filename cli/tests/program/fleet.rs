//! A relay under an orchestrator: probes, metrics, draining and Agones.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use cuewire::{Audience, Ending, SessionNotice};

use crate::relay::{Relay, wait_for};

fn connect(relay: &Relay) -> TcpStream {
    TcpStream::connect(relay.status()["http"].as_str().unwrap()).unwrap()
}

/// The status code and the body.
fn ask(relay: &Relay, request: &str) -> (u16, String) {
    let (mut stream, mut reply) = (connect(relay), String::new());
    stream.write_all(format!("{request} HTTP/1.1\r\nHost: relay\r\n\r\n").as_bytes()).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.to_owned())
}

fn terminate(relay: &Relay) {
    assert!(Command::new("kill").arg(relay.process.id().to_string()).status().unwrap().success());
}

#[test]
fn probes_answer_on_loopback_whoever_else_is_calling() {
    let relay = Relay::start(&["--http", "0"]);
    assert!(relay.status()["http"].as_str().unwrap().starts_with("127.0.0.1:"));
    let _silent = Vec::from_iter((0..100).map(|_| connect(&relay)));
    let codes = ["GET /healthz", "GET /readyz?verbose", "HEAD /metrics", "GET /", "POST /healthz", "GET"]
        .map(|it| ask(&relay, it).0);
    assert_eq!(codes, [200, 200, 200, 404, 405, 400]);
}

#[test]
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), ignore = "it runs promtool")]
fn the_metrics_count_and_promtool_accepts_them() {
    let relay = Relay::start(&["--http", "0"]);
    let (ana, ..) = relay.peer(|options| options);
    (0..3).for_each(|_| _ = ana.event("door").position([1.0, 0.0, 0.0]).to(Audience::All).post().unwrap());
    let text = wait_for(|| {
        Some(ask(&relay, "GET /metrics").1).filter(|text| text.contains("\ncuewire_posts_received_total 3\n"))
    });
    assert!(text.contains("\ncuewire_peers 1\n"), "{text}");
    let promtool = std::env::var("CUEWIRE_PROMTOOL").unwrap_or("promtool".into());
    let mut check = Command::new(promtool)
        .args(["check", "metrics"])
        .stdin(Stdio::piped())
        .spawn()
        .expect("`./x test` installs promtool");
    check.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert!(check.wait().unwrap().success());
}

#[test]
fn a_drain_refuses_new_players_and_lets_the_match_finish() {
    let mut relay = Relay::start(&["--http", "0", "--drain", "600"]);
    let ((ana, ..), (ben, mut bens_renderer, _)) =
        (relay.peer(|options| options), relay.peer(|options| options));
    wait_for(|| relay.log().matches("joined").nth(1).map(drop));
    terminate(&relay);
    wait_for(|| (ask(&relay, "GET /readyz").0 == 503).then_some(()));
    assert_eq!(ask(&relay, "GET /healthz").0, 200);
    wait_for(|| relay.log().contains("draining").then_some(()));
    let refusal = relay.peer(|options| options).2;
    assert!(
        matches!(&refusal, SessionNotice::Ended { cause: Ending::Refused(why), .. } if why.contains("shutting down")),
        "{refusal:?}"
    );
    ana.event("door").position([0.0, 0.0, -1.0]).to(Audience::All).post().unwrap();
    wait_for(|| {
        let mut block = [0.0; 128];
        bens_renderer.render(&mut block);
        block.contains(&1.0).then_some(())
    });
    ana.leave();
    ben.leave();
    assert_eq!(wait_for(|| relay.process.try_wait().unwrap()).code(), Some(0));
}

#[test]
fn a_drain_ends_when_its_time_is_up() {
    let mut relay = Relay::start(&["--drain", "0.2"]);
    let _ana = relay.peer(|options| options);
    terminate(&relay);
    assert_eq!(wait_for(|| relay.process.try_wait().unwrap()).code(), Some(0));
}

/// Agones's `sdk.swagger.json`: each call is a POST of an empty JSON object, and is answered with one. This sidecar
/// is not up for the first.
fn sidecar() -> (String, mpsc::Receiver<String>) {
    let (listener, (calls, heard)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap).skip(1).take(100) {
            let mut reader = BufReader::new(&stream);
            let head =
                Vec::from_iter((&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()));
            let mut body = [0; 2];
            reader.read_exact(&mut body).unwrap();
            assert!(
                &body == b"{}"
                    && head.iter().any(|line| line.eq_ignore_ascii_case("content-type: application/json"))
            );
            stream
                .write_all(
                    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{}",
                )
                .unwrap();
            calls.send(head[0].replace(" HTTP/1.1", "")).unwrap();
        }
    });
    (port, heard)
}

#[test]
fn agones_is_told_once_that_it_is_ready_then_that_it_is_well_and_last_that_the_match_is_over() {
    let (port, calls) = sidecar();
    let mut relay =
        Relay::with_variables(&["--agones", "--exit-when-empty", "0.1"], &[("AGONES_SDK_HTTP_PORT", &port)]);
    let mut calls = std::iter::from_fn(|| calls.recv_timeout(Duration::from_secs(30)).ok());
    assert_eq!(Vec::from_iter(calls.by_ref().take(3)), ["POST /ready", "POST /health", "POST /health"]);
    relay.peer(|options| options).0.leave();
    assert_eq!(calls.find(|call| call != "POST /health").unwrap(), "POST /shutdown");
    assert_eq!(wait_for(|| relay.process.try_wait().unwrap()).code(), Some(0));
    assert!(relay.log().contains("trying again"), "{}", relay.log());
}
