//! Handing what the server has to say to the transport.

use cuewire_dsp::{HostTime, SessionTime};

use super::Server;
use crate::clock::Pong;
use crate::notice::Ending;
use crate::transport::{Connection, Delivery, SendError, Transport};
use crate::wire::{Bounds, Down, Packet};

/// A datagram costs far more than a message, so a server with many peers holds a message while others for the same
/// peer join it: this many seconds for each peer beyond the first few, up to the second figure.
const GATHERING: (f64, f64) = (1e-4, 5.5e-3);
const FEW_PEERS: usize = 32;

impl Server {
    /// Sends what is due, and says when there is next something to do.
    pub fn flush(&mut self, transport: &mut dyn Transport, now: HostTime) -> Option<HostTime> {
        let hold = (self.links.len().saturating_sub(FEW_PEERS) as f64 * GATHERING.0).min(GATHERING.1);
        self.seats.gathering.extend(self.seats.busy.drain(..).map(|peer| (now, peer)));
        self.flush_lines(transport, now, now.plus_seconds(-hold));
        for (connection, cause) in self.closing.drain(..) {
            if !matches!(cause, Ending::Left | Ending::Transport(_)) {
                send_alone(
                    transport,
                    connection,
                    Delivery::Reliable,
                    &Down::Farewell(cause),
                    &self.seats.bounds,
                );
            }
            transport.disconnect(connection);
        }
        let gathering = self.seats.gathering.front().map(|first| first.0.plus_seconds(hold));
        let timer =
            self.timers.first_key_value().map(|first| now.plus_seconds(first.0.0.seconds_since(self.now)));
        gathering.into_iter().chain(timer).min()
    }

    /// Each peer has its own turn, which wastes no datagram on a half-spent wait and spreads the sending evenly.
    fn flush_lines(&mut self, transport: &mut dyn Transport, now: HostTime, held_since: HostTime) {
        let mut slow = Vec::new();
        while let Some((_, peer)) = self.seats.gathering.pop_front_if(|first| first.0 <= held_since) {
            self.spend(peer);
            let Some(line) = self.seats.line_mut(peer) else { continue };
            let Some(connection) = line.connection else { continue };
            line.outbox.flush(now, self.habits.repeats, |delivery, packet| {
                if transport.send(connection, delivery, packet) == Err(SendError::Full)
                    && delivery == Delivery::Reliable
                {
                    slow.push(connection);
                }
            });
            line.busy = line.outbox.has_copies() || !line.waiting.is_empty();
            if line.busy {
                self.seats.busy.push(peer);
            }
        }
        slow.into_iter().for_each(|connection| self.close(connection, Ending::TooSlow));
    }

    /// Answers the pings that have arrived. `now` is read just before the transport is flushed.
    pub fn answer_pings(&mut self, transport: &mut dyn Transport, now: SessionTime) {
        for (connection, id, received) in self.pongs.drain(..) {
            let pong = Down::Pong(Pong { id, received, sent: now });
            send_alone(transport, connection, Delivery::Unreliable, &pong, &self.seats.bounds);
        }
    }
}

/// A connection that cannot take the message has ended, or is about to.
fn send_alone(
    transport: &mut dyn Transport,
    to: Connection,
    delivery: Delivery,
    message: &Down,
    bounds: &Bounds,
) {
    let mut packet = Packet::default();
    packet.push(message, bounds);
    let _ = transport.send(to, delivery, &packet.bytes);
}
