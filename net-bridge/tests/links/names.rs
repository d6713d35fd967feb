//! Servers that are known by name. Each test is its own name server.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cuewire_dsp::HostTime;
use cuewire_net_bridge::transport::Delivery::Reliable;
use cuewire_net_bridge::transport::{
    Dialer, EnetTransport, Hangup, Resolver, TransportEvent, system_resolver,
};

use crate::rig::{End, pause};

const NAME: &str = "relay.test:7777";

/// A client whose lookups each wait for the test's answer.
struct Caller {
    end: End,
    answers: Sender<io::Result<Vec<SocketAddr>>>,
    /// Shared with each lookup that is running.
    resolver: Resolver,
    ms: u64,
}

impl Caller {
    fn new() -> Self {
        let (answers, waiting) = mpsc::channel();
        let waiting = Mutex::new(waiting);
        let resolver: Resolver = Arc::new(move |name| {
            assert_eq!(name, NAME);
            waiting.lock().unwrap().recv().unwrap_or(Ok(Vec::new()))
        });
        Self {
            end: End::new(Box::new(Dialer::new(NAME, resolver.clone()).unwrap())),
            answers,
            resolver,
            ms: 0,
        }
    }

    fn lookups_running(&self) -> usize {
        Arc::strong_count(&self.resolver) - 2
    }

    fn answer(&self, answer: io::Result<Vec<SocketAddr>>) {
        self.answers.send(answer).unwrap();
        let began = Instant::now();
        while self.lookups_running() > 0 {
            assert!(began.elapsed().as_secs() < 30);
            pause();
        }
    }

    /// Makes an attempt, and gives how it ended and after how many milliseconds.
    fn call(
        &mut self,
        answer: Option<io::Result<Vec<SocketAddr>>>,
        servers: &mut [&mut End],
    ) -> (Option<Hangup>, u64) {
        let began = self.ms;
        self.end.events.clear();
        self.end.transport.connect(HostTime(began as i64 * 1_000_000)).unwrap();
        answer.into_iter().for_each(|answer| self.answer(answer));
        while self.end.events.is_empty() {
            assert!(self.ms < began + 4900, "no outcome in the time that a transport has");
            self.step(servers);
        }
        (self.end.hangup().map(|(_, why)| why), self.ms - began)
    }

    fn step(&mut self, servers: &mut [&mut End]) {
        self.end.step(self.ms);
        pause();
        servers.iter_mut().for_each(|server| server.step(self.ms));
        self.ms += 20;
    }

    fn reaches(&mut self, server: &mut End) -> bool {
        server.events.retain(|(_, event)| !matches!(event, TransportEvent::Received(..)));
        self.end.send(Reliable, b"hello");
        (0..10).for_each(|_| self.step(&mut [&mut *server]));
        server.messages(Reliable) == [b"hello"]
    }
}

fn server(address: &str) -> (End, SocketAddr) {
    let listener = EnetTransport::listen(address.parse().unwrap(), 4).unwrap();
    let address = listener.local_address();
    (End::new(Box::new(listener)), address)
}

/// Sockets that never answer.
fn dead(count: usize) -> (Vec<UdpSocket>, Vec<SocketAddr>) {
    let sockets = (0..count).map(|_| UdpSocket::bind("127.0.0.1:0").unwrap());
    sockets
        .map(|socket| (socket.local_addr().unwrap(), socket))
        .map(|(address, socket)| (socket, address))
        .unzip()
}

#[test]
fn every_address_is_tried_within_one_attempt() {
    // The live one is called after a quarter of a second for each before it, or 2 s in all. IPv6 goes second.
    for (before, live, from_ms) in
        [(0, "127.0.0.1:0", 0), (3, "127.0.0.1:0", 750), (19, "127.0.0.1:0", 1900), (5, "[::1]:0", 250)]
    {
        let ((_sockets, mut addresses), (mut server, address), mut caller) =
            (dead(before), server(live), Caller::new());
        addresses.push(address);
        let (hangup, ms) = caller.call(Some(Ok(addresses)), &mut [&mut server]);
        assert!(
            hangup.is_none() && (from_ms..from_ms + 200).contains(&ms),
            "{before}: {hangup:?} at {ms} ms"
        );
        assert!(caller.reaches(&mut server));
    }
}

#[test]
fn a_retry_finds_a_server_that_has_moved() {
    let ((mut old, first), (mut new, second), mut caller) =
        (server("127.0.0.1:0"), server("127.0.0.1:0"), Caller::new());
    assert_eq!(caller.call(Some(Ok(vec![first])), &mut [&mut old, &mut new]).0, None);
    assert!(caller.reaches(&mut old));
    assert_eq!(caller.call(Some(Ok(vec![second])), &mut [&mut old, &mut new]).0, None);
    assert!(caller.reaches(&mut new));
}

#[test]
fn while_the_name_server_is_down_the_last_addresses_serve() {
    let ((mut server, address), mut caller) = (server("127.0.0.1:0"), Caller::new());
    caller.call(Some(Ok(vec![address])), &mut [&mut server]);
    for (answer, from_ms) in [(Some(Err(io::ErrorKind::TimedOut.into())), 0), (None, 500)] {
        let (hangup, ms) = caller.call(answer, &mut [&mut server]);
        assert!(hangup.is_none() && (from_ms..from_ms + 200).contains(&ms), "{hangup:?} at {ms} ms");
        assert!(caller.reaches(&mut server));
    }
}

#[test]
fn a_failure_says_whether_the_name_or_the_server_was_missing() {
    let ((_sockets, addresses), mut caller) = (dead(2), Caller::new());
    assert_eq!(
        caller.call(Some(Err(io::ErrorKind::NotFound.into())), &mut []),
        (Some(Hangup::UnknownName), 20)
    );
    assert_eq!(caller.call(Some(Ok(Vec::new())), &mut []).0, Some(Hangup::UnknownName));
    assert_eq!(caller.call(Some(Ok(addresses)), &mut []).0, Some(Hangup::Unreachable));
}

#[test]
fn a_lookup_slower_than_an_attempt_runs_alone_and_serves_the_next() {
    let ((mut server, address), mut caller) = (server("127.0.0.1:0"), Caller::new());
    for _ in 0..2 {
        assert_eq!(caller.call(None, &mut []).0, Some(Hangup::UnknownName));
        assert_eq!(caller.lookups_running(), 1);
    }
    caller.answer(Ok(vec![address]));
    assert_eq!(caller.call(None, &mut [&mut server]).0, None);
}

#[test]
fn a_lookup_that_hangs_does_not_hold_up_the_end() {
    let Caller { mut end, answers, .. } = Caller::new();
    end.transport.connect(HostTime(0)).unwrap();
    let (dropped, told) = mpsc::channel();
    std::thread::spawn(move || {
        drop(end);
        dropped.send(())
    });
    told.recv_timeout(Duration::from_secs(30)).unwrap();
    assert!(answers.send(Ok(Vec::new())).is_ok(), "the lookup was still waiting");
}

#[test]
fn a_name_of_the_wrong_form_is_refused_before_any_lookup() {
    let long = format!("{}:1", "n".repeat(256));
    for (name, cause) in [
        ("relay", "no port"),
        ("relay:0", "1 to 65535"),
        ("relay:65536", "1 to 65535"),
        (":1", "1 to 255 bytes"),
        ("re\0lay:1", "control character"),
        (&long, "1 to 255 bytes"),
    ] {
        let error = Dialer::new(name, system_resolver()).err().unwrap().to_string();
        assert!(error.contains(cause), "{name}: {error}");
    }
}
