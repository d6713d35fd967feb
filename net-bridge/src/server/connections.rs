//! The server's connections: what they may send, their pings, and their end.

use cuewire_dsp::SessionTime;
use cuewire_model::session::PeerId;
use rustc_hash::FxHashMap;

use super::bucket::Bucket;
use crate::clock::Pong;
use crate::clock::dither;
use crate::notice::Ending;
use crate::transport::{Connection, Delivery, Transport};
use crate::wire::{Bounds, Down, Packet, Serials, Timing, Unpacker, Up, VoiceUp};

/// Seconds in which a connection must be admitted.
const HELLO_TIME: f64 = 5.0;
/// Seconds' worth of its message rate that a peer may send at once, as it does after a stall.
const BURST_SECONDS: f64 = 4.0;
/// What a message that makes the server look at every loop counts as.
const SURVEY_COST: f64 = 100.0;

#[derive(Debug)]
struct Link {
    peer: Option<PeerId>,
    since: SessionTime,
    last_heard: SessionTime,
    serials: Serials,
    sent: Bucket,
}

/// A message, its length, and its sender if that has been admitted.
pub(super) type Received = (Up, usize, Option<PeerId>);

#[derive(Debug)]
pub(super) struct Connections {
    max_message_rate_hz: f64,
    links: FxHashMap<Connection, Link>,
    pongs: Vec<(Connection, u16, SessionTime, SessionTime)>,
    /// Over a polled transport, the seconds that the packet being read has waited.
    pub waited: Option<f64>,
    closing: Vec<(Connection, Ending)>,
}

impl Connections {
    pub fn new(max_message_rate_hz: f64) -> Self {
        Self {
            max_message_rate_hz,
            links: FxHashMap::default(),
            pongs: Vec::new(),
            waited: None,
            closing: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.links.len()
    }

    pub fn open(&mut self, connection: Connection, now: SessionTime) {
        self.closing.retain(|closing| closing.0 != connection);
        let (serials, sent) = (Serials::default(), Bucket::default());
        self.links.insert(connection, Link { peer: None, since: now, last_heard: now, serials, sent });
    }

    pub fn admit(&mut self, connection: Connection, peer: PeerId) {
        self.links.entry(connection).and_modify(|link| link.peer = Some(peer));
    }

    pub fn last_heard(&self, connection: Connection) -> Option<SessionTime> {
        Some(self.links.get(&connection)?.last_heard)
    }

    /// Counts messages against a connection's rate.
    pub fn charge(&mut self, connection: Connection, cost: f64, now: SessionTime) -> Result<(), Ending> {
        let (rate, Some(link)) = (self.max_message_rate_hz, self.links.get_mut(&connection)) else {
            return Ok(());
        };
        link.last_heard = now;
        let burst = (rate * BURST_SECONDS).max(4.0 * SURVEY_COST);
        link.sent.take(cost, now, rate, burst).then_some(()).ok_or(Ending::Flood)
    }

    /// The next message of a packet that is not a ping, unless the connection has ended.
    pub fn read(
        &mut self,
        connection: Connection,
        delivery: Delivery,
        unpacker: &mut Unpacker<'_>,
        now: SessionTime,
    ) -> Result<Option<Received>, Ending> {
        while let Some(link) = self.links.get_mut(&connection) {
            let next =
                unpacker.next::<Up>(&mut link.serials).map_err(|fault| Ending::Malformed(fault.to_string()));
            let (peer, Some((message, bytes))) = (link.peer, next?) else { break };
            if delivery == Delivery::Unreliable && !may_be_unreliable(&message) {
                return Err(Ending::Malformed("it must be sent reliably".into()));
            }
            self.charge(connection, cost_of(&message), now)?;
            match message {
                Up::Ping(id) => {
                    let (waited, hold) = self.waited.map_or((0.0, 0.0), |waited| (waited, dither(id)));
                    self.pongs.push((connection, id, now.plus_seconds(-waited), now.plus_seconds(hold)));
                }
                message => return Ok(Some((message, bytes, peer))),
            }
        }
        Ok(None)
    }

    /// Forgets a connection that the transport has lost. Gives its peer, if any, unless the server was closing it.
    pub fn lose(&mut self, connection: Connection) -> Option<Option<PeerId>> {
        let was_closing = self.closing.extract_if(.., |closing| closing.0 == connection).count() > 0;
        (!was_closing).then(|| self.links.remove(&connection).and_then(|link| link.peer))
    }

    /// Ends a connection at the next flush. Gives its peer, if any, unless it had ended already.
    pub fn close(&mut self, connection: Connection, cause: &Ending) -> Option<Option<PeerId>> {
        let link = self.links.remove(&connection)?;
        tracing::debug!(?connection, %cause, "closing a connection");
        self.closing.push((connection, cause.clone()));
        Some(link.peer)
    }

    pub fn close_all(&mut self) {
        self.closing.extend(self.links.drain().map(|(connection, _)| (connection, Ending::Closed)));
    }

    /// Those that have taken too long to be admitted.
    pub fn overdue(&self, now: SessionTime) -> Vec<Connection> {
        let is_overdue = |link: &Link| link.peer.is_none() && now.seconds_since(link.since) > HELLO_TIME;
        self.links.iter().filter(|(_, link)| is_overdue(link)).map(|(&id, _)| id).collect()
    }

    pub fn say_farewells(&mut self, transport: &mut dyn Transport) {
        for (connection, cause) in self.closing.drain(..) {
            if !matches!(cause, Ending::Left | Ending::Transport(_)) {
                send_alone(transport, connection, Delivery::Reliable, &Down::Farewell(cause));
            }
            transport.disconnect(connection);
        }
    }

    pub fn answer_pings(&mut self, transport: &mut dyn Transport, now: SessionTime) {
        let is_due = |pong: &mut (_, _, _, SessionTime)| self.waited.is_none() || pong.3 <= now;
        for (connection, id, received, _) in self.pongs.extract_if(.., is_due) {
            send_alone(
                transport,
                connection,
                Delivery::Unreliable,
                &Down::Pong(Pong { id, received, sent: now }),
            );
        }
    }
}

/// For a message with no position. A connection that cannot take it has ended, or is about to.
fn send_alone(transport: &mut dyn Transport, to: Connection, delivery: Delivery, message: &Down) {
    let mut packet = Packet::default();
    packet.push(message, &Bounds::default());
    let _ = transport.send(to, delivery, &packet.bytes);
}

fn cost_of(message: &Up) -> f64 {
    match message {
        Up::Ready(..) | Up::Leave(_) => SURVEY_COST,
        Up::Listeners(_, listeners) if listeners.is_empty() => SURVEY_COST,
        _ => 1.0,
    }
}

fn may_be_unreliable(message: &Up) -> bool {
    match message {
        Up::Ask(ask) => !ask.lasting && matches!(ask.timing, Timing::Now(_)),
        Up::Ping(_) | Up::Report { .. } | Up::ClockError(_) | Up::Listeners(..) | Up::Motion(_) => true,
        Up::Voice(message) => matches!(message, VoiceUp::Frame(_)),
        _ => false,
    }
}
