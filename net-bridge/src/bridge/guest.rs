//! A client's connection: made, greeted, pinged, lost and made again.

use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::session::{PeerId, fold_seed};

use super::Clock;
use crate::client::Client;
use crate::clock::{ClockReading, SharedClock, dither};
use crate::exchange::{Retry, Settings};
use crate::notice::{Ending, SessionNotice};
use crate::status::{PeerStatus, SessionPhase, SessionStatus};
use crate::transport::{Connection, Delivery, Hangup, SendError, Transport, TransportEvent};
use crate::wire::{
    Bounds, Capabilities, Down, FIRST_VERSION, Hello, Message, Outbox, Serials, Unpacker, Up, Way,
};

/// Seconds in which a transport must connect, and then the server answer the hello.
const PATIENCE: f64 = 4.9;
/// The first and the longest wait before another attempt, in seconds.
const BACK_OFF: (f64, f64) = (0.25, 8.0);
/// The server is told of the link after this many pings.
const PINGS_PER_REPORT: u16 = 8;

#[derive(Clone, Copy, Debug)]
enum Phase {
    /// Until the next attempt.
    Waiting(HostTime),
    /// Until it gives up.
    Connecting(HostTime),
    Greeting(Connection, HostTime),
    Joined(Connection),
    /// It only lingers.
    Ended,
}

pub(super) struct Guest {
    hello: Hello,
    retry: Retry,
    settings: Settings,
    phase: Phase,
    failures: u32,
    last_failure: Option<Ending>,
    outbox: Outbox,
    serials: Serials,
    bounds: Bounds,
    /// Session time less this machine's, in nanoseconds, as the quickest message from the server has shown it.
    offset: Option<i64>,
    pings: u16,
    /// Those that it asks for.
    capabilities: Capabilities,
    /// Until when others' loops play on.
    lingers_until: Option<HostTime>,
}

impl Guest {
    pub fn new(
        name: String,
        ticket: Vec<u8>,
        token: u64,
        retry: Retry,
        settings: Settings,
        migrates: bool,
        now: HostTime,
    ) -> Self {
        let may_host = migrates || settings.linger > 0.0;
        let capabilities =
            Capabilities::ALL.without(if may_host { Capabilities::NONE } else { Capabilities::STANDBY });
        Self {
            hello: Hello { name, ticket, token, capabilities: Some(capabilities), ..Hello::default() },
            retry,
            settings,
            phase: Phase::Waiting(now),
            failures: 0,
            last_failure: None,
            outbox: Outbox::default(),
            serials: Serials::default(),
            bounds: Bounds::default(),
            offset: None,
            pings: 0,
            capabilities,
            lingers_until: None,
        }
    }

    pub fn linger_until(&mut self, until: Option<HostTime>) {
        self.lingers_until = until;
    }

    /// Ends its connection with no goodbye, so that a server which is still there keeps its place.
    pub fn hang_up(&self, transport: &mut dyn Transport) {
        self.connection().inspect(|&connection| transport.disconnect(connection));
    }

    fn connection(&self) -> Option<Connection> {
        match self.phase {
            Phase::Greeting(connection, _) | Phase::Joined(connection) => Some(connection),
            Phase::Waiting(_) | Phase::Connecting(_) | Phase::Ended => None,
        }
    }

    /// Session time to within a few milliseconds, for use until the clock has settled.
    pub fn rough_time(&self, now: HostTime, clock: &SharedClock) -> Option<SessionTime> {
        let one_way = clock.reading(now).map_or(0.0, |reading| reading.round_trip / 2.0);
        Some(SessionTime(now.0.saturating_add(self.offset?)).plus_seconds(one_way))
    }

    pub fn take(
        &mut self,
        event: TransportEvent,
        client: &mut Client,
        clock: &mut SharedClock,
        transport: &mut dyn Transport,
    ) -> Result<(), Ending> {
        let outcome = match event {
            TransportEvent::Connected(connection) if matches!(self.phase, Phase::Connecting(_)) => {
                let now = client.now().host;
                self.phase = Phase::Greeting(connection, now.plus_seconds(PATIENCE));
                (self.outbox, self.serials, self.offset) = (Outbox::default(), Serials::default(), None);
                (self.hello.fingerprint, self.hello.listeners) = (client.fingerprint(), client.listeners());
                self.outbox.push(Way::Reliable, &Up::Hello(self.hello.clone()), &self.bounds);
                clock.connected(now);
                Ok(())
            }
            TransportEvent::Received(from, _, packet) if self.connection() == Some(from) => {
                self.read(from, &packet, transport.waited().unwrap_or(0.0), client, clock)
            }
            TransportEvent::Disconnected(_, hangup)
                if !matches!(self.phase, Phase::Waiting(_) | Phase::Ended) =>
            {
                self.phase = Phase::Waiting(client.now().host);
                Err(Ending::Transport(hangup))
            }
            TransportEvent::Discarded(_) => {
                client.journal().counts.messages_discarded += 1;
                Ok(())
            }
            _ => Ok(()),
        };
        outcome.or_else(|cause| self.fail(cause, client, clock, transport))
    }

    fn read(
        &mut self,
        from: Connection,
        packet: &[u8],
        waited: f64,
        client: &mut Client,
        clock: &mut SharedClock,
    ) -> Result<(), Ending> {
        let (now, arrived) = (client.now().host, client.now().host.plus_seconds(-waited));
        let mut unpacker = Unpacker::new(packet, self.bounds, client.now().session);
        loop {
            let joined = matches!(self.phase, Phase::Joined(_));
            let next = match unpacker.next::<Down>(&mut self.serials) {
                Ok(next) => next,
                // It has overtaken the welcome, whose bounds it needs.
                Err(_) if !joined && packet.first().is_some_and(|&tag| tag < 0x10) => None,
                Err(fault) => {
                    client.journal().counts.malformed_messages += 1;
                    return Err(Ending::Malformed(fault.to_string()));
                }
            };
            match next {
                None => return Ok(()),
                Some((Down::Farewell(cause), _)) => return Err(cause),
                Some((Down::Pong(pong), _)) => {
                    self.offset = self.offset.max(Some(pong.sent.0.saturating_sub(arrived.0)));
                    clock.pong(pong, arrived);
                }
                Some((Down::Welcome(welcome), _)) if !joined && welcome.peer != PeerId::SERVER => {
                    (self.phase, self.bounds, self.failures, self.last_failure) =
                        (Phase::Joined(from), welcome.bounds, 0, None);
                    // The next server may be newer.
                    (self.hello.capabilities, self.lingers_until) = (Some(self.capabilities), None);
                    self.offset = self.offset.max(Some(welcome.time.0.saturating_sub(now.0)));
                    let rough = self.rough_time(now, clock).unwrap_or(welcome.time);
                    client.welcomed(welcome, if clock.is_ready() { client.now().session } else { rough });
                    if self.hello.fingerprint != client.fingerprint() && welcome.has(Capabilities::WARNINGS) {
                        self.outbox.push(Way::Reliable, &Up::Bank(client.fingerprint()), &self.bounds);
                    }
                }
                Some((message, bytes)) if joined => {
                    if matches!(message, Down::Post(_) | Down::Start(_)) {
                        client.journal().counts.posts_received += 1;
                        client.journal().counts.post_bytes_received += bytes as u64;
                    }
                    client.receive(message);
                }
                Some(_) => {}
            }
        }
    }

    /// Gives up the connection, and either plans another attempt or ends the session.
    fn fail(
        &mut self,
        cause: Ending,
        client: &mut Client,
        clock: &mut SharedClock,
        transport: &mut dyn Transport,
    ) -> Result<(), Ending> {
        self.hang_up(transport);
        let is_lost = matches!(cause, Ending::Transport(_) | Ending::Closed | Ending::TooSlow);
        let lingered = client.lingers();
        client.disconnected(is_lost && self.settings.linger > 0.0);
        clock.disconnected();
        if client.lingers() && !lingered {
            self.lingers_until = Some(client.now().host.plus_seconds(self.settings.linger));
            client.journal().tell(SessionNotice::Lingering { cause: cause.clone() });
        }
        // A server of version 1 turns a later hello away, and is greeted again in its own.
        let falls_back = cause == Ending::Version(FIRST_VERSION) && self.hello.capabilities.is_some();
        if falls_back {
            self.hello.capabilities = None;
            self.phase = Phase::Waiting(client.now().host);
            return Ok(());
        }
        // Peers that lost one server together must not all come back together.
        let spread =
            0.75 + (fold_seed(self.hello.token, self.failures.into()) >> 40) as f64 / (1 << 25) as f64;
        let wait = (BACK_OFF.0 * f64::from(1 << self.failures.min(8))).min(BACK_OFF.1) * spread;
        self.phase = Phase::Waiting(client.now().host.plus_seconds(wait));
        self.failures += 1;
        let retries = match cause {
            Ending::Transport(Hangup::WrongKey | Hangup::KeyNeeded | Hangup::KeyUnexpected) => false,
            Ending::Transport(_) | Ending::Full | Ending::TooSlow => self.retry != Retry::Never,
            Ending::Closed => self.retry == Retry::Always,
            _ => false,
        };
        if !retries && is_lost && self.lingers_until.is_some() {
            (self.phase, self.last_failure) = (Phase::Ended, Some(cause));
            return Ok(());
        } else if !retries {
            return Err(cause);
        }
        if self.last_failure.replace(cause.clone()).as_ref() != Some(&cause) {
            client.journal().tell(SessionNotice::Retrying { cause });
        }
        Ok(())
    }

    /// Connects or sends, and says when there is next something to do.
    pub fn advance(
        &mut self,
        client: &mut Client,
        clock: &mut SharedClock,
        transport: &mut dyn Transport,
        read: Clock,
    ) -> Result<Option<HostTime>, Ending> {
        let now = client.now().host;
        if self.lingers_until.take_if(|until| now >= *until).is_some() {
            client.stop_lingering();
            if let (Phase::Ended, Some(cause)) = (self.phase, &self.last_failure) {
                return Err(cause.clone());
            }
        }
        let outcome = match self.phase {
            Phase::Waiting(until) if now >= until => {
                self.phase = Phase::Connecting(now.plus_seconds(PATIENCE));
                transport.connect(now).map_err(|_| Ending::Transport(Hangup::Unreachable))
            }
            Phase::Connecting(until) | Phase::Greeting(_, until) if now >= until => {
                Err(Ending::Transport(Hangup::Unreachable))
            }
            Phase::Waiting(_) | Phase::Connecting(_) | Phase::Ended => Ok(()),
            Phase::Greeting(..) | Phase::Joined(_) => {
                self.ping(client, clock, read(), transport.waited().is_some());
                self.flush(client, transport, now)
            }
        };
        outcome.or_else(|cause| self.fail(cause, client, clock, transport))?;
        Ok(clock.next_ping())
    }

    fn ping(&mut self, client: &Client, clock: &mut SharedClock, now: HostTime, is_polled: bool) {
        let ping = clock.take_ping(now);
        if let Some(id) = ping {
            self.outbox.push(Way::Fleeting, &Up::Ping(id), &self.bounds);
            self.pings = self.pings.wrapping_add(1);
            if is_polled {
                clock.delay_ping(dither(id) / 2.0);
            }
        }
        let reading = || clock.reading(now).filter(|reading| reading.slow_round_trip > 0.0);
        if ping.is_some()
            && self.pings.is_multiple_of(PINGS_PER_REPORT)
            && let Some(reading) = reading()
        {
            let latency = (client.now().latency + client.now().period).max(0.0) as f32;
            self.outbox.push(
                Way::Fleeting,
                &Up::Report { round_trip: reading.slow_round_trip as f32, latency },
                &self.bounds,
            );
            let error = Up::ClockError(reading.error as f32);
            if client.welcome().is_some_and(|welcome| welcome.has(error.needs())) {
                self.outbox.push(Way::Fleeting, &error, &self.bounds);
            }
        }
    }

    fn queue(&mut self, client: &mut Client) {
        client.take_messages().for_each(|(way, message)| _ = self.outbox.push(way, &message, &self.bounds));
    }

    fn flush(
        &mut self,
        client: &mut Client,
        transport: &mut dyn Transport,
        now: HostTime,
    ) -> Result<(), Ending> {
        let Some(connection) = self.connection() else { return Ok(()) };
        self.queue(client);
        let mut full = false;
        self.outbox.flush(now, self.settings.repeats, |delivery, packet| {
            full |= transport.send(connection, delivery, packet) == Err(SendError::Full)
                && delivery == Delivery::Reliable;
        });
        if full { Err(Ending::TooSlow) } else { Ok(()) }
    }

    pub fn say_goodbye(&mut self, client: &mut Client, transport: &mut dyn Transport, now: HostTime) {
        if let Some(connection) = self.connection() {
            self.queue(client);
            self.outbox.push(Way::Reliable, &Up::Goodbye, &self.bounds);
            // If it cannot be sent, the server finds out by the silence.
            let _ = self.flush(client, transport, now);
            transport.disconnect(connection);
        }
    }

    pub fn describe(
        &self,
        client: &Client,
        transport: &dyn Transport,
        reading: Option<ClockReading>,
        status: &mut SessionStatus,
    ) {
        status.phase =
            if client.welcome().is_some() { SessionPhase::Reconnecting } else { SessionPhase::Connecting };
        status.warnings.extend(self.last_failure.as_ref().map(|cause| format!("not connected: {cause}")));
        if let Phase::Joined(connection) = self.phase {
            let (link, pinged) =
                (transport.stats(connection), reading.filter(|reading| reading.round_trip > 0.0));
            status.phase = SessionPhase::Joined;
            status.peers.push(PeerStatus {
                peer: PeerId::SERVER,
                name: "server".into(),
                round_trip: pinged.map_or(link.round_trip, |reading| reading.round_trip),
                loss: pinged.map_or(link.loss, |reading| reading.loss),
                clock_error: None,
                bytes_sent: link.bytes_sent,
                bytes_received: link.bytes_received,
                loops: 0,
            });
        }
        if client.has_other_bank() {
            status.warnings.push("the server's bank differs from this one".into());
        }
        status.warnings.extend(client.refusal());
    }
}
