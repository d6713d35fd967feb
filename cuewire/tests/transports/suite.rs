//! What a session relies on in a transport.

use std::time::Duration;

use cuewire::transport::Delivery::{Reliable, Unreliable};
use cuewire::transport::HostTime;
use cuewire::transport::{Connection, Delivery, Hangup, SendError, Transport, TransportEvent};

/// A module of tests for each stack.
macro_rules! conformance {
    ($($name:ident: $stack:expr,)*) => {$(
        mod $name {
            conformance!(@each $stack;
                reliable_messages_of_any_length_arrive_once_and_in_order,
                unreliable_messages_arrive_whole,
                clients_are_kept_apart,
                a_message_over_the_limit_is_refused,
                the_queue_to_a_peer_that_does_not_read_is_bounded_and_recovers,
                a_disconnect_comes_after_the_last_message,
                a_client_can_connect_again,
                dropping_a_transport_hangs_up,
                a_call_to_nobody_fails_within_five_seconds
            );
        }
    )*};
    (@each $stack:expr; $($test:ident),*) => {$(
        #[test]
        fn $test() {
            crate::suite::$test(crate::suite::Session::new($stack));
        }
    )*};
}

pub const TICK: Duration = Duration::from_millis(2);

pub struct Stack {
    /// The server comes first.
    pub ends: [Box<dyn Transport>; 3],
    /// Moves whatever lies under the transports on to this time, one tick later than the last.
    pub tick: Box<dyn FnMut(Duration)>,
    /// How much shorter than the limits its messages must be.
    pub overhead_bytes: usize,
    pub has_socket: bool,
}

impl Stack {
    pub fn boxed(ends: [Box<dyn Transport>; 3], tick: impl FnMut(Duration) + 'static) -> Self {
        Self { ends, tick: Box::new(tick), overhead_bytes: 0, has_socket: false }
    }
}

const SERVER: usize = 0;

pub struct Session {
    ends: [Option<Box<dyn Transport>>; 3],
    events: [Vec<TransportEvent>; 3],
    tick: Box<dyn FnMut(Duration)>,
    overhead_bytes: usize,
    has_socket: bool,
    time: Duration,
}

impl Session {
    pub fn new(Stack { ends, tick, overhead_bytes, has_socket }: Stack) -> Self {
        Self {
            ends: ends.map(Some),
            events: Default::default(),
            tick,
            overhead_bytes,
            has_socket,
            time: Duration::ZERO,
        }
    }

    fn end(&mut self, end: usize) -> &mut dyn Transport {
        self.ends[end].as_deref_mut().unwrap()
    }

    fn step(&mut self) {
        self.time += TICK;
        (self.tick)(self.time);
        let now = HostTime(0) + self.time;
        for (end, events) in self.ends.iter_mut().zip(&mut self.events) {
            let Some(end) = end else { continue };
            events.extend(std::iter::from_fn(|| end.receive(now)));
            end.flush(now);
        }
    }

    fn wait_for(&mut self, what: &str, done: impl Fn(&Self) -> bool) {
        let deadline = self.time + Duration::from_secs(120);
        while !done(self) {
            assert!(self.time < deadline, "gave up waiting for {what}");
            self.step();
        }
    }

    fn idle(&mut self) {
        (0..250).for_each(|_| self.step());
    }

    /// Gives the connection as the server knows it, and as the client does.
    fn connect(&mut self, client: usize) -> (Connection, Connection) {
        self.events = Default::default();
        let now = HostTime(0) + self.time;
        self.end(client).connect(now).unwrap();
        let connected = |session: &Self, end: usize| {
            let mut events = session.events[end].iter();
            events.find(|event| matches!(event, TransportEvent::Connected(_))).map(TransportEvent::connection)
        };
        self.wait_for("a connection", |session| {
            connected(session, SERVER).and(connected(session, client)).is_some()
        });
        (connected(self, SERVER).unwrap(), connected(self, client).unwrap())
    }

    fn messages(&self, end: usize, from: Connection, wanted: Delivery) -> Vec<&[u8]> {
        let events = self.events[end].iter().filter(|event| event.connection() == from);
        events
            .filter_map(|event| match event {
                TransportEvent::Received(_, delivery, bytes) if *delivery == wanted => Some(&bytes[..]),
                _ => None,
            })
            .collect()
    }

    fn hangup(&self, end: usize) -> Option<(Connection, Hangup)> {
        self.events[end].iter().find_map(|event| match *event {
            TransportEvent::Disconnected(connection, why) => Some((connection, why)),
            _ => None,
        })
    }

    fn longest(&self, delivery: Delivery) -> usize {
        delivery.max_bytes() - self.overhead_bytes
    }
}

fn pattern(number: usize, length: usize) -> Vec<u8> {
    (0..length).map(|index| ((number + index * 7) % 199) as u8).collect()
}

pub fn reliable_messages_of_any_length_arrive_once_and_in_order(mut session: Session) {
    let (down, up) = session.connect(1);
    let lengths = [1, 0, 1200, 1201, session.longest(Reliable), 5000].into_iter().chain(2..200);
    let sent: Vec<_> = lengths.enumerate().map(|(number, length)| pattern(number, length)).collect();
    for message in &sent {
        session.end(SERVER).send(down, Reliable, message).unwrap();
        session.end(1).send(up, Reliable, message).unwrap();
    }
    for (end, connection) in [(SERVER, down), (1, up)] {
        session.wait_for("the messages", |session| {
            session.messages(end, connection, Reliable).len() >= sent.len()
        });
        session.idle();
        assert!(session.messages(end, connection, Reliable) == sent);
    }
}

pub fn unreliable_messages_arrive_whole(mut session: Session) {
    let (down, up) = session.connect(1);
    let sent: Vec<_> =
        (0..100).map(|number| pattern(number, session.longest(Unreliable) - number * 11)).collect();
    for message in &sent {
        session.end(SERVER).send(down, Unreliable, message).unwrap();
        session.end(1).send(up, Unreliable, message).unwrap();
        session.step();
    }
    session.idle();
    for (end, connection) in [(SERVER, down), (1, up)] {
        let arrived = session.messages(end, connection, Unreliable);
        assert!(arrived.len() >= 75, "{} of 100", arrived.len());
        assert!(arrived.iter().all(|message| sent.iter().any(|sent| sent == message)));
        assert!(session.messages(end, connection, Reliable).is_empty());
    }
}

pub fn clients_are_kept_apart(mut session: Session) {
    let lines = [1, 2].map(|client| (client, session.connect(client)));
    assert_ne!(lines[0].1.0, lines[1].1.0);
    for (client, (down, up)) in lines {
        session.end(SERVER).send(down, Reliable, &[client as u8]).unwrap();
        session.end(client).send(up, Reliable, &[10 * client as u8]).unwrap();
    }
    for (client, (down, up)) in lines {
        session.wait_for("its own messages", |session| {
            session.messages(client, up, Reliable) == [[client as u8]]
                && session.messages(SERVER, down, Reliable) == [[10 * client as u8]]
        });
    }
}

pub fn a_message_over_the_limit_is_refused(mut session: Session) {
    let (down, up) = session.connect(1);
    for delivery in [Reliable, Unreliable] {
        let message = pattern(0, session.longest(delivery) + 1);
        assert_eq!(session.end(1).send(up, delivery, &message), Err(SendError::TooLong));
    }
    assert_eq!(session.end(SERVER).send(Connection(u64::MAX), Reliable, b"?"), Err(SendError::NotConnected));
    session.end(1).send(up, Reliable, b"next").unwrap();
    session.wait_for("the next message", |session| session.messages(SERVER, down, Reliable) == [b"next"]);
}

pub fn the_queue_to_a_peer_that_does_not_read_is_bounded_and_recovers(mut session: Session) {
    let ((slow, up), (quick, _)) = (session.connect(1), session.connect(2));
    let mut accepted = 0;
    while session.end(SERVER).send(slow, Reliable, &pattern(accepted, 10_000)).is_ok() {
        accepted += 1;
        assert!(accepted < 400, "4 MB are waiting");
    }
    assert_eq!(session.end(SERVER).send(slow, Reliable, &pattern(0, 10_000)), Err(SendError::Full));
    session.end(SERVER).send(quick, Reliable, &pattern(0, 10_000)).unwrap();
    session.wait_for("the queue to drain", |session| session.messages(1, up, Reliable).len() == accepted);
    session.idle();
    session.end(SERVER).send(slow, Reliable, b"room again").unwrap();
    session.wait_for("one more", |session| {
        session.messages(1, up, Reliable).last() == Some(&&b"room again"[..])
    });
}

pub fn a_disconnect_comes_after_the_last_message(mut session: Session) {
    for (near, far) in [(SERVER, 1), (1, SERVER)] {
        let (down, up) = session.connect(1);
        let (ours, theirs) = if near == SERVER { (down, up) } else { (up, down) };
        session.end(far).send(theirs, Reliable, b"too late").unwrap();
        session.end(near).send(ours, Reliable, b"goodbye").unwrap();
        session.end(near).disconnect(ours);
        session.events = Default::default();
        assert_eq!(session.end(near).send(ours, Reliable, b"?"), Err(SendError::NotConnected));
        session.wait_for("the hangup", |session| session.hangup(far).is_some());
        session.idle();
        let goodbye = TransportEvent::Received(theirs, Reliable, b"goodbye".to_vec());
        assert_eq!(session.events[far], [goodbye, TransportEvent::Disconnected(theirs, Hangup::Closed)]);
        assert_eq!(session.events[near], []);
    }
}

pub fn a_client_can_connect_again(mut session: Session) {
    let (mut earlier, _) = session.connect(1);
    for round in 0..5 {
        let (down, up) = session.connect(1);
        assert_eq!(session.hangup(SERVER), Some((earlier, Hangup::Closed)));
        assert_eq!(session.hangup(1), None);
        session.end(1).send(up, Reliable, &[round]).unwrap();
        session.wait_for("a message", |session| session.messages(SERVER, down, Reliable) == [[round]]);
        earlier = down;
    }
}

pub fn dropping_a_transport_hangs_up(mut session: Session) {
    let ((down, _), (_, up)) = (session.connect(1), session.connect(2));
    session.ends[1] = None;
    session.wait_for("the server to notice", |session| session.hangup(SERVER).is_some());
    assert_eq!(session.hangup(SERVER).unwrap().0, down);
    session.ends[SERVER] = None;
    session.wait_for("the client to notice", |session| session.hangup(2).is_some());
    assert_eq!(session.hangup(2).unwrap().0, up);
}

pub fn a_call_to_nobody_fails_within_five_seconds(mut session: Session) {
    // Where there is a socket it stays bound, unread, so that no other test's server takes its port.
    let _deaf = session.ends[SERVER].take().filter(|_| session.has_socket);
    session.end(1).connect(HostTime(0)).unwrap();
    session.wait_for("the failure", |session| session.hangup(1).is_some());
    assert_eq!(session.hangup(1).unwrap().1, Hangup::Unreachable);
    assert!(session.time < Duration::from_secs(5));
}
