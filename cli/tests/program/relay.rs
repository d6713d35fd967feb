//! `cuewire relay`, with real clients on loopback.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use cuewire::internal::net::transport::EnetTransport;
use cuewire::transport::{Connection, Delivery, Hangup, HostTime, Transport, TransportEvent};
use cuewire::{
    Bank, Emitter, Ending, Engine, JoinOptions, Layout, Notice, Renderer, SessionKey, SessionNotice,
};
use serde_json::Value;

use crate::support::{cuewire, run};

/// The relay's folder has no such sound file.
pub const BANK: &str = "events.door = { play = 'door.wav', range = [1, 11], attenuation = 'linear' }";

pub struct Relay {
    pub process: Child,
    address: String,
    folder: tempfile::TempDir,
}

impl Relay {
    pub fn start(flags: &[&str]) -> Self {
        Self::with_variables(flags, &[])
    }

    pub fn with_variables(flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("bank.toml"), BANK).unwrap();
        std::fs::write(folder.path().join("key"), "sesame\r\n").unwrap();
        let mut command = cuewire(folder.path());
        command.args([
            "relay",
            "bank.toml",
            "--listen",
            "127.0.0.1:0",
            "--json",
            "--status-file",
            "status.json",
        ]);
        command.args(["--status-interval", "0.05"]).args(flags).env_remove("CUEWIRE_KEY");
        command.envs(variables.iter().copied());
        let log = std::fs::File::create(folder.path().join("log")).unwrap();
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let first = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let address = serde_json::from_str::<Value>(&first).unwrap()["address"].as_str().unwrap().to_owned();
        Self { process, address, folder }
    }

    pub fn status(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.folder.path().join("status.json")).unwrap()).unwrap()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// A peer, with the first thing that it is told of its session.
    pub fn peer(
        &self,
        options: impl FnOnce(JoinOptions) -> JoinOptions,
    ) -> (Engine, Renderer, SessionNotice) {
        let bank =
            Bank::builder().text("bank.toml", BANK).clip("door.wav", 48_000, 1, &[1.0]).build().unwrap();
        let (engine, renderer) = Engine::builder(bank).layout(Layout::Mono).build().unwrap();
        engine.join(options(JoinOptions::connect(&self.address))).unwrap();
        let notice =
            wait_for(
                || if let Notice::Session(notice) = engine.next_notice()? { Some(notice) } else { None },
            );
        (engine, renderer, notice)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        // It has ended already in a test that stops it.
        let _ = self.process.kill();
        self.process.wait().unwrap();
    }
}

#[track_caller]
pub fn wait_for<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(30), "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_c_client_on_libenet_posts_a_sound_that_a_peer_hears() {
    let relay = Relay::start(&["--open"]);
    let (source, client) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/enet-client/post.c"),
        relay.folder.path().join("post"),
    );
    let mut compile = Command::new("cc");
    compile
        .args(["-std=c11", "-Wall", "-Wextra", "-Werror"])
        .arg(source)
        .args(["-lenet", "-lm", "-o"])
        .arg(&client);
    assert!(compile.status().unwrap().success(), "it needs the package libenet-dev");

    let (_engine, mut renderer, _) = relay.peer(|options| options);
    let (host, port) = relay.address.split_once(':').unwrap();
    let output = Command::new(client).args([host, port, "door", "0", "0", "-3.5"]).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"joined as peer 2\n"[..]));
    let mut block = [0.0; 96];
    let heard = wait_for(|| {
        renderer.render(&mut block);
        block.into_iter().find(|&sample| sample != 0.0)
    });
    assert!((heard - 0.75).abs() < 1e-4, "{heard}");
}

#[test]
#[cfg(unix)]
fn a_keyed_relay_reports_its_status_and_ends_cleanly_on_a_signal() {
    let mut relay = Relay::start(&["--key-file", "key", "--culling", "--tempo", "90"]);
    let (_, _, refusal) = relay.peer(|options| options.key(SessionKey::from_passphrase("wrong")));
    assert!(matches!(refusal, SessionNotice::Ended { cause: Ending::Transport(Hangup::WrongKey), .. }));
    let (ana, ..) = relay.peer(|options| options.key(SessionKey::from_passphrase("sesame")).name("ana"));
    ana.claim(Emitter::entity(7)).unwrap();
    wait_for(|| {
        ana.next_notice().filter(|notice| {
            matches!(notice, Notice::Session(SessionNotice::Ownership { entity: 7, owned: true, .. }))
        })
    });
    assert_eq!(wait_for(|| ana.musical_time()).bpm, 90.0);

    let status = wait_for(|| Some(relay.status()).filter(|status| status["peers"][0]["name"] == "ana"));
    assert_eq!((&status["phase"], &status["connections_refused"]), (&"hosting".into(), &1.into()));
    assert!(status["warnings"][0].as_str().unwrap().contains("no listener position"));

    assert!(Command::new("kill").arg(relay.process.id().to_string()).status().unwrap().success());
    assert_eq!(relay.process.wait().unwrap().code(), Some(0));
    wait_for(|| {
        ana.next_notice().filter(|notice| {
            matches!(notice, Notice::Session(SessionNotice::Ended { cause: Ending::Closed, .. }))
        })
    });
    assert!(!relay.folder.path().join("status.json").exists());
}

#[test]
fn a_relay_that_cannot_start_says_why() {
    let relay = Relay::start(&[]);
    for (flags, cause) in [
        (&["bank.toml", "--listen", &relay.address][..], "the port is in use"),
        (&["bank.toml", "--listen", "0.0.0.0:0"], "--open"),
        (&["bank.toml", "--listen", "127.0.0.1:0", "--key-file", "absent"], "cannot read absent"),
        (
            &["bank.toml", "--listen", "127.0.0.1:0", "--status-file", "absent/status.json"],
            "cannot write absent/status.json",
        ),
        (&["absent.toml", "--listen", "127.0.0.1:0"], "absent.toml"),
    ] {
        let ran = run(relay.folder.path(), &[&["relay"], flags].concat());
        assert!(ran.status == Some(1) && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

/// A client with no engine, which has connected to an open relay and said hello under this name.
fn bare_client(relay: &Relay, name: &str) -> (EnetTransport, Connection) {
    let mut client = EnetTransport::client(relay.address.parse().unwrap()).unwrap();
    client.connect(HostTime(0)).unwrap();
    let connection = wait_for(|| client.receive(HostTime(0))).connection();
    let hello =
        [&b"\x10cuewire\x01\x00"[..], &[0; 16], &[name.len() as u8], name.as_bytes(), &[0, 0]].concat();
    client.send(connection, Delivery::Reliable, &hello).unwrap();
    client.flush(HostTime(0));
    (client, connection)
}

#[test]
fn peers_that_come_and_go_cannot_fill_the_log_or_drive_the_terminal() {
    let (relay, began) = (Relay::start(&["--open"]), Instant::now());
    let name = "\u{1b}[2J\u{9b}\u{202e}\npeer 9 joined";
    let clients: Vec<_> = (0..100).map(|_| bare_client(&relay, name)).collect();
    wait_for(|| relay.status()["peers"].get(99).map(drop));
    drop(clients);
    // Each of the 200 comings and goings is a line, or is counted in one.
    let lines = |log: &str| -> Vec<usize> {
        let more = |line: &str| line.strip_prefix("and ")?.strip_suffix(" more")?.parse().ok();
        log.lines().map(|line| more(line).unwrap_or(1)).collect()
    };
    let log = wait_for(|| Some(relay.log()).filter(|log| lines(log).iter().sum::<usize>() == 200));
    assert!(log.lines().count() as u64 <= 21 * (began.elapsed().as_secs() + 1), "{log}");
    assert!(log.starts_with("peer 1 joined as \"?[2J?\\u{202e}?peer 9 joined\"\n"), "{log}");
    wait_for(|| (relay.status()["peers_lost"] == 100).then_some(()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_flood_towards_a_peer_that_never_reads_takes_bounded_memory() {
    let relay = Relay::start(&["--open", "--max-post-rate-hz", "1000000"]);
    let peak_kib = || -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", relay.process.id())).unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let (_deaf, before, began) = (bare_client(&relay, "deaf"), peak_kib(), Instant::now());
    // Posts of the door, made as they arrive, with a position and eight switches: 82 bytes each.
    let door =
        "door".bytes().fold(0x811c_9dc5_u32, |id, byte| (id ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let posts = [&[0xd0][..], &door.to_le_bytes(), &[0, 0, 0, 0, 0x80], &[0; 6], &[0x40, 8], &[1; 64]]
        .concat()
        .repeat(14);
    // Each is cut off after some 12,000 posts, so twenty send the deaf peer about 20 MB.
    for floods in 1..=20 {
        let (mut flooder, connection) = bare_client(&relay, "flooder");
        for sent in 0.. {
            let now = HostTime(began.elapsed().as_nanos() as i64);
            assert!(began.elapsed() < Duration::from_secs(60), "flood {floods} has not been ended");
            if std::iter::from_fn(|| flooder.receive(now))
                .any(|event| matches!(event, TransportEvent::Disconnected(..)))
            {
                break;
            }
            flooder.send(connection, Delivery::Unreliable, &posts).unwrap();
            flooder.flush(now);
            if sent % 64 == 63 {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
    wait_for(|| Some(relay.status()).filter(|status| status["floods"] == 20 && status["slow_peers"] == 1));
    assert!(peak_kib() - before < 12 * 1024, "from {before} to {} KiB", peak_kib());
}
