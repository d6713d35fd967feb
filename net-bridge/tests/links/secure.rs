//! Admission and encryption, watched and disturbed from underneath.

use std::io;
use std::sync::{Arc, Mutex};

use cuewire_dsp::HostTime;
use cuewire_net_bridge::secure::{Secure, SessionKey};
use cuewire_net_bridge::transport::Delivery::{Reliable, Unreliable};
use cuewire_net_bridge::transport::{
    Connection, Delivery, Hangup, Link, SendError, Transport, TransportEvent,
};

use crate::rig::Rig;

type Messages = Arc<Mutex<Vec<(Delivery, Vec<u8>)>>>;

/// Records what the client sends, and sends what the test adds.
struct Tap {
    inner: Box<dyn Transport>,
    sent: Messages,
    added: Messages,
    connection: Option<Connection>,
}

impl Transport for Tap {
    fn connect(&mut self, now: HostTime) -> io::Result<()> {
        self.inner.connect(now)
    }

    fn receive(&mut self, now: HostTime) -> Option<TransportEvent> {
        self.inner.receive(now).inspect(|event| self.connection = Some(event.connection()))
    }

    fn send(&mut self, to: Connection, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.sent.lock().unwrap().push((delivery, message.to_vec()));
        self.inner.send(to, delivery, message)
    }

    fn disconnect(&mut self, connection: Connection) {
        self.inner.disconnect(connection);
    }

    fn flush(&mut self, now: HostTime) {
        for (delivery, message) in self.added.lock().unwrap().drain(..) {
            self.inner.send(self.connection.unwrap(), delivery, &message).unwrap();
        }
        self.inner.flush(now);
    }
}

fn key(text: Option<&str>) -> Option<SessionKey> {
    text.map(SessionKey::from_passphrase)
}

fn tapped(link: Link, server_key: Option<&str>, client_key: Option<&str>) -> (Rig, Messages, Messages) {
    let (sent, added) = (Messages::default(), Messages::default());
    let rig = Rig::wrapped(1, link, |[server, inner]| {
        let tap = Tap { inner, sent: sent.clone(), added: added.clone(), connection: None };
        [
            Box::new(Secure::server(server, key(server_key))),
            Box::new(Secure::client(Box::new(tap), key(client_key))),
        ]
    });
    (rig, sent, added)
}

/// A keyed connection over which one message of each kind has gone, and those two as they were on the wire.
fn after_two_messages() -> (Rig, [Vec<u8>; 2], Messages) {
    let (mut rig, sent, added) = tapped(Link::LAN, Some("k"), Some("k"));
    rig.wait_until_connected();
    sent.lock().unwrap().clear();
    rig.client.send(Reliable, b"open the door");
    rig.client.send(Unreliable, b"open the door");
    rig.run(10);
    let sealed = [0, 1].map(|index| sent.lock().unwrap()[index].1.clone());
    (rig, sealed, added)
}

#[test]
fn a_passphrase_is_hashed_with_blake2s() {
    // RFC 7693, appendix B.
    assert_eq!(SessionKey::from_passphrase("abc").to_bytes()[..6], [0x50, 0x8c, 0x5e, 0x8c, 0x32, 0x7c]);
    assert_eq!(format!("{:?}", SessionKey::generate().unwrap()), "SessionKey(..)");
}

#[test]
fn no_message_crosses_in_the_clear() {
    let (rig, sealed, _) = after_two_messages();
    assert_eq!(sealed.each_ref().map(Vec::len), [13 + 16, 4 + 13 + 16]);
    assert!(sealed.iter().all(|bytes| !bytes.windows(4).any(|word| word == b"door")));
    assert_ne!(sealed[0], sealed[1][4..], "the two kinds share a nonce");
    assert_eq!(rig.server.messages(Reliable), [b"open the door"]);
    assert_eq!(rig.server.messages(Unreliable), [b"open the door"]);
}

#[test]
fn with_no_key_nothing_is_added() {
    let (mut rig, sent, _) = tapped(Link::LAN, None, None);
    rig.wait_until_connected();
    rig.client.send(Reliable, b"hello");
    assert_eq!(*sent.lock().unwrap(), [(Reliable, b"hello".to_vec())]);
}

#[test]
fn a_key_that_does_not_match_is_explained_to_both_within_five_seconds() {
    for (server_key, client_key, why) in [
        (Some("right"), Some("wrong"), Hangup::WrongKey),
        (Some("right"), None, Hangup::KeyNeeded),
        (None, Some("any"), Hangup::KeyUnexpected),
    ] {
        let (mut rig, ..) = tapped(Link::BAD, server_key, client_key);
        rig.run(500);
        if client_key.is_none() {
            rig.client.send(Reliable, b"hello");
        }
        rig.run(4500);
        assert_eq!(rig.client.hangup().unwrap().1, why);
        assert_eq!(rig.server.hangup().unwrap().1, why);
        assert!(rig.server.messages(Reliable).is_empty());
        assert_eq!(rig.server.connection().is_some(), server_key.is_none());
    }
}

#[test]
fn a_replayed_or_altered_unreliable_message_is_dropped() {
    let (mut rig, [reliable, unreliable], added) = after_two_messages();
    let mut bad = vec![unreliable.clone(), [&[0; 4], &reliable[..]].concat(), Vec::new(), vec![9; 19]];
    bad.extend((0..unreliable.len()).map(|index| {
        let mut altered = unreliable.clone();
        altered[index] ^= 1;
        altered
    }));
    added.lock().unwrap().extend(bad.into_iter().map(|bytes| (Unreliable, bytes)));
    rig.run(10);
    rig.client.send(Unreliable, b"and shut it !");
    rig.run(10);
    assert_eq!(rig.server.messages(Unreliable), [b"open the door", b"and shut it !"]);
    assert_eq!(rig.server.hangup(), None);
}

#[test]
fn a_replayed_reliable_message_ends_the_connection() {
    let (mut rig, [reliable, _], added) = after_two_messages();
    added.lock().unwrap().push((Reliable, reliable));
    rig.run(10);
    assert_eq!(rig.server.messages(Reliable).len(), 1);
    assert_eq!(rig.server.hangup().unwrap().1, Hangup::BadMessage);
}

#[test]
fn a_recorded_handshake_admits_nobody() {
    let (mut honest, recording, _) = tapped(Link::LAN, Some("k"), Some("k"));
    honest.wait_until_connected();
    for (messages, why) in [(1, Hangup::TimedOut), (2, Hangup::BadMessage)] {
        let (mut rig, _, added) = tapped(Link::LAN, Some("k"), None);
        rig.run(10);
        added.lock().unwrap().extend_from_slice(&recording.lock().unwrap()[..messages]);
        rig.run(5100);
        assert_eq!(rig.server.connection(), None);
        assert_eq!(rig.server.hangup().unwrap().1, why);
    }
}
