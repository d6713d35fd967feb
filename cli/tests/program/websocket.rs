//! `cuewire relay --websocket`, with an engine where the browser would be.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use cuewire::transport::{Connection, Delivery, Hangup, Mailbox, Outgoing, PolledTransport, TransportEvent};
use cuewire::{Audience, Bank, Engine, JoinOptions, Layout, Notice, Renderer, SessionKey, SessionNotice};
use tungstenite::{Message, WebSocket};

use crate::relay::{BANK, Relay, wait_for};
use crate::support::run;

const ONLY: Connection = Connection(0);

fn call(relay: &Relay) -> TcpStream {
    let stream = TcpStream::connect(relay.status()["websocket"].as_str().unwrap()).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    stream
}

fn open(relay: &Relay) -> WebSocket<TcpStream> {
    tungstenite::client("ws://localhost/", call(relay)).unwrap().0
}

struct Browser {
    engine: Engine,
    renderer: Renderer,
    mailbox: Mailbox,
    socket: WebSocket<TcpStream>,
}

impl Browser {
    fn join(relay: &Relay, passphrase: &str) -> (Self, SessionNotice) {
        let bank =
            Bank::builder().text("bank.toml", BANK).clip("door.wav", 48_000, 1, &[1.0]).build().unwrap();
        let (engine, renderer) = Engine::builder(bank).layout(Layout::Mono).build().unwrap();
        let ((transport, mailbox), socket) = (PolledTransport::new(), open(relay));
        socket.get_ref().set_nonblocking(true).unwrap();
        engine
            .join(JoinOptions::over(Box::new(transport)).key(SessionKey::from_passphrase(passphrase)))
            .unwrap();
        let mut browser = Self { engine, renderer, mailbox, socket };
        let notice = wait_for(|| {
            browser.frame();
            if let Notice::Session(notice) = browser.engine.next_notice()? { Some(notice) } else { None }
        });
        (browser, notice)
    }

    /// Gives the level of any sound that it plays.
    fn frame(&mut self) -> Option<f32> {
        let deliver = |event| _ = self.mailbox.deliver(event, Duration::ZERO);
        while let Some(outgoing) = self.mailbox.next_outgoing() {
            match outgoing {
                Outgoing::Connect => deliver(TransportEvent::Connected(ONLY)),
                Outgoing::Send(_, delivery, message) => {
                    let way = u8::from(delivery == Delivery::Unreliable);
                    _ = self.socket.send(Message::binary([&[way], &message[..]].concat()));
                }
                _ => {}
            }
        }
        while let Ok(message) = self.socket.read() {
            deliver(match message {
                Message::Binary(bytes) => {
                    let delivery = [Delivery::Reliable, Delivery::Unreliable][usize::from(bytes[0])];
                    TransportEvent::Received(ONLY, delivery, bytes[1..].to_vec())
                }
                _ => TransportEvent::Disconnected(ONLY, Hangup::Closed),
            });
        }
        level(&mut self.renderer)
    }
}

fn level(renderer: &mut Renderer) -> Option<f32> {
    let mut block = [0.0; 128];
    renderer.render(&mut block);
    block.into_iter().find(|&sample| sample != 0.0)
}

#[test]
fn a_browser_and_a_native_player_share_a_session_with_its_key_and_its_limits() {
    let relay = Relay::start(&["--websocket", "127.0.0.1:0", "--key", "sesame", "--max-peers", "2"]);
    let ending = |notice| match notice {
        SessionNotice::Ended { cause, .. } | SessionNotice::Retrying { cause, .. } => cause.to_string(),
        other => panic!("{other:?}"),
    };
    assert!(ending(Browser::join(&relay, "barley").1).contains("key"));
    let (native, mut speaker, _) = relay.peer(|options| options.key(SessionKey::from_passphrase("sesame")));
    let (mut browser, notice) = Browser::join(&relay, "sesame");
    assert!(matches!(notice, SessionNotice::Joined { .. }));

    // Halfway along a linear range.
    let post = |engine: &Engine| engine.event("door").position([0.0, 0.0, -6.0]).to(Audience::All).post();
    post(&native).unwrap();
    assert!((wait_for(|| browser.frame()) - 0.5).abs() < 1e-4);
    wait_for(|| level(&mut speaker));
    post(&browser.engine).unwrap();
    let heard = wait_for(|| {
        browser.frame();
        level(&mut speaker)
    });
    assert!((heard - 0.5).abs() < 1e-4);
    assert!(ending(Browser::join(&relay, "sesame").1).contains("full"));
}

#[test]
fn what_is_no_message_of_a_session_ends_only_its_own_connection() {
    let relay = Relay::start(&["--websocket", "127.0.0.1:0", "--key", "sesame", "--max-peers", "1"]);
    let long = |way, length| Message::binary([vec![way], vec![0; length]].concat());
    for message in
        [Message::text("hello"), Message::binary(vec![]), long(2, 1), long(1, 1151), long(0, 32_769)]
    {
        let mut socket = open(&relay);
        socket.send(message).unwrap();
        let end = socket.read();
        assert!(
            !matches!(&end, Err(tungstenite::Error::Io(error)) if error.kind() == std::io::ErrorKind::WouldBlock)
        );
        assert!(end.is_err());
    }
    let mut plain = call(&relay);
    plain.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    assert_eq!(plain.read(&mut [0]).unwrap(), 0);

    // More silent callers than it has room for.
    let _silent = Vec::from_iter((0..100).map(|_| call(&relay)));
    assert!(matches!(Browser::join(&relay, "sesame").1, SessionNotice::Joined { .. }));
}

#[test]
fn browsers_beyond_loopback_need_a_key() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("bank.toml"), BANK).unwrap();
    let ran =
        run(folder.path(), &["relay", "bank.toml", "--listen", "127.0.0.1:0", "--websocket", "0.0.0.0:0"]);
    assert!(ran.status == Some(1) && ran.stderr.contains("--key"), "{}", ran.stderr);
}
