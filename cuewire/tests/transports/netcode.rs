//! A game's netcode between three mailboxes, of which the first is the server's.

use std::time::Duration;

use cuewire::transport::{Connection, Hangup, Outgoing, TransportEvent};

/// `deliver` says whether there is a session to take the event.
pub fn frame(
    next_outgoing: impl Fn(usize) -> Option<Outgoing>,
    deliver: impl Fn(usize, TransportEvent) -> bool,
) -> impl FnMut(Duration) {
    // Each connection's client, by its number.
    let mut clients = Vec::new();
    move |_| {
        for end in 0..3 {
            while let Some(outgoing) = next_outgoing(end) {
                let other =
                    |connection: Connection| if end == 0 { clients[connection.0 as usize] } else { 0 };
                match outgoing {
                    Outgoing::Send(to, delivery, message) => {
                        deliver(other(to), TransportEvent::Received(to, delivery, message));
                    }
                    Outgoing::Disconnect(connection) => {
                        deliver(other(connection), TransportEvent::Disconnected(connection, Hangup::Closed));
                    }
                    _ => {
                        let connection = Connection(clients.len() as u64);
                        clients.push(end);
                        let answer = match deliver(0, TransportEvent::Connected(connection)) {
                            true => TransportEvent::Connected(connection),
                            false => TransportEvent::Disconnected(connection, Hangup::Unreachable),
                        };
                        deliver(end, answer);
                    }
                }
            }
        }
    }
}
