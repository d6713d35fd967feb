//! One session: a transport, a clock, this game's client, and either the server or the connection to it.

use std::sync::Arc;

use cuewire_dsp::{HostTime, SessionTime};
use cuewire_model::command::When;
use cuewire_model::session::{PeerId, ServerCall, SessionCall};

use super::guest::Guest;
use super::output::Output;
use super::{Clock, EVENTS_PER_STEP};
use crate::catalog::Catalog;
use crate::client::Client;
use crate::clock::SharedClock;
use crate::exchange::Request;
use crate::notice::Ending;
use crate::server::Server;
use crate::status::{LoopRecord, SessionPhase, SessionStatus};
use crate::transport::{Transport, TransportEvent};
use crate::wire::Timing;

pub(super) enum End {
    Host(Box<Server>),
    Guest(Box<Guest>),
}

pub(super) struct Session {
    /// See [`Shared::session`](crate::exchange::Shared::session).
    pub number: u64,
    pub transport: Box<dyn Transport>,
    pub clock: SharedClock,
    pub client: Client,
    pub end: End,
}

impl Session {
    pub fn connections(&self) -> usize {
        if let End::Host(server) = &self.end { server.connections() } else { 1 }
    }

    /// Passes messages between the server and its own game until neither has more to say.
    pub fn converse(&mut self) {
        let End::Host(server) = &mut self.end else { return };
        loop {
            self.client.take_messages().for_each(|(_, message)| server.handle(PeerId::SERVER, message));
            let answers = server.take_local();
            if answers.is_empty() {
                return;
            }
            answers.into_iter().for_each(|message| self.client.receive(message));
        }
    }

    pub fn time_at(&self, now: HostTime) -> SessionTime {
        let rough = if let End::Guest(guest) = &self.end { guest.rough_time(now, &self.clock) } else { None };
        rough.filter(|_| !self.clock.is_ready()).or_else(|| self.clock.time_at(now)).unwrap_or_default()
    }

    pub fn tell_time(&mut self, now: HostTime, output: &Output) {
        let time = self.time_at(now);
        self.client.set_time(output.now(now, time, &self.clock));
        if let End::Host(server) = &mut self.end {
            server.set_time(time);
        }
    }

    pub fn adopt(&mut self, bank: &Arc<Catalog>) {
        self.client.adopt(bank.clone());
        if let End::Host(server) = &mut self.end {
            server.adopt(bank.clone());
        }
        self.converse();
    }

    pub fn take(&mut self, request: Request, when: When, timing: Timing, now: HostTime) {
        match (request, &mut self.end) {
            (request @ Request::SessionCall(SessionCall::Resync), _) => {
                self.clock.resync(now);
                self.client.request(request, when, timing);
            }
            (Request::SessionCall(SessionCall::Time(read, time)), _) => self.clock.supply(read, time),
            (Request::SessionCall(SessionCall::Server(mut call)), End::Host(server)) => {
                if let (ServerCall::Tempo(.., from), Timing::At(time)) = (&mut call, timing) {
                    *from = Some(time);
                }
                server.call(call);
            }
            (request @ Request::Stop(plays, fade, _), End::Host(server)) => {
                self.client.request(request, when, timing);
                self.client.take_messages().for_each(|(_, message)| server.handle(PeerId::SERVER, message));
                server.stop_unheard(plays, fade, timing);
            }
            (request, _) => self.client.request(request, when, timing),
        }
        self.converse();
    }

    /// Gives when there is next something to do, or why the session is over.
    pub fn step(&mut self, clock: Clock, output: &mut Output) -> Result<Option<HostTime>, Ending> {
        let (started, mut events) = (clock(), 0);
        while events < EVENTS_PER_STEP
            && let Some(event) = self.transport.receive(started)
        {
            events += 1;
            // Read after the packet, so that a ping's stamp is never earlier than its arrival.
            self.tell_time(clock(), output);
            match (&mut self.end, event) {
                (End::Host(server), TransportEvent::Connected(connection)) => server.connected(connection),
                (End::Host(server), TransportEvent::Received(from, delivery, packet)) => {
                    server.received_after(self.transport.waited(), from, delivery, &packet)
                }
                (End::Host(server), TransportEvent::Disconnected(connection, hangup)) => {
                    server.disconnected(connection, hangup)
                }
                (End::Host(server), TransportEvent::Discarded(from)) => server.discarded(from),
                (End::Guest(guest), event) => {
                    guest.take(event, &mut self.client, &mut self.clock, &mut *self.transport)?
                }
            }
        }
        self.tell_time(clock(), output);
        if let End::Host(server) = &mut self.end {
            server.advance();
        }
        self.converse();
        self.client.advance();
        let voices_due = self.client.advance_voices(&mut |buffer| output.open_voice(buffer));
        self.converse();

        let transport = &mut *self.transport;
        let next = match &mut self.end {
            End::Host(server) => {
                let next = server.flush(transport, started);
                server.answer_pings(transport, self.clock.time_at(clock()).unwrap_or_default());
                next
            }
            End::Guest(guest) => guest.advance(&mut self.client, &mut self.clock, transport, clock)?,
        };
        transport.flush(clock());
        let next = next.into_iter().chain(voices_due.map(|wait| started.plus_seconds(wait))).min();
        Ok(if events == EVENTS_PER_STEP { Some(started) } else { next })
    }

    pub fn say_farewell(&mut self, now: HostTime) {
        self.client.say_the_rest();
        let transport = &mut *self.transport;
        match &mut self.end {
            End::Host(server) => {
                server.close_all();
                server.flush(transport, now);
            }
            End::Guest(guest) => guest.say_goodbye(&mut self.client, transport, now),
        }
        transport.flush(now);
    }

    pub fn describe(&self, now: HostTime) -> (SessionStatus, Vec<LoopRecord>) {
        let reading = self.clock.reading(now).filter(|_| self.clock.is_ready());
        let mut status = SessionStatus {
            phase: SessionPhase::Hosting,
            peer: self.client.peer(),
            time: self.client.welcome().map(|_| self.time_at(now).seconds()),
            clock_error: reading.map(|reading| reading.error),
            clock_skew_ppm: reading.map(|reading| reading.skew_ppm),
            ..SessionStatus::default()
        };
        let loops = match &self.end {
            End::Host(server) => {
                server.describe(&*self.transport, &mut status);
                server.loops(|id| self.client.handle_of(id))
            }
            End::Guest(guest) => {
                guest.describe(&self.client, &*self.transport, self.clock.reading(now), &mut status);
                self.client.loops()
            }
        };
        status.loops = loops.len();
        (status, loops)
    }
}
