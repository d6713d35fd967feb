//! The bridge between an engine and its session. A thread steps it, or the simulator does.

mod guest;
mod migration;
mod output;
mod session;
#[cfg(not(target_family = "wasm"))]
mod thread;

use std::sync::Arc;

use cuewire_dsp::{Frame, HostTime, SampleRate};
use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Timed, When};
use cuewire_model::rules::{Identity, Selection};
use cuewire_model::session::{SessionCall, fold_seed};
pub use output::Speaker;
#[cfg(not(target_family = "wasm"))]
pub use thread::BridgeThread;

use self::guest::Guest;
use self::output::Output;
use self::session::{End, Session};
use crate::catalog::Catalog;
use crate::client::{Client, Leftovers, Now};
use crate::clock::SharedClock;
use crate::exchange::{Applied, Exchange, MAX_REQUESTS, Opening, OwnPost, Request, Role};
use crate::journal::{Journal, Trace};
use crate::notice::{Ending, News, SessionNotice};
use crate::replication::command_for;
use crate::server::Server;
use crate::status::SessionStatus;
use crate::transport::{Transport, Waker};
use crate::wire::Timing;

/// Reads this machine's clock.
pub type Clock<'a> = &'a dyn Fn() -> HostTime;

/// The longest between steps in a session, in seconds.
const STEP: f64 = 0.01;
/// Seconds for which a transport is kept after its session, so that the farewell can be resent.
const CLOSING_TIME: f64 = 0.25;
const STATUS_INTERVAL: f64 = 0.1;
/// Events taken in one step, so that a flood cannot keep the bridge from its other work.
const EVENTS_PER_STEP: usize = 8192;
const MAX_NEWS: usize = 1 << 16;

/// One for each engine, for all of its sessions.
pub struct Bridge {
    exchange: Arc<Exchange>,
    bank: Arc<Catalog>,
    rate: SampleRate,
    output: Output,
    waker: Option<Waker>,
    session: Option<Session>,
    closing: Vec<(HostTime, Box<dyn Transport>)>,
    requests: Vec<(When, Request)>,
    /// Requests for a later frame.
    later: Vec<(Frame, Request)>,
    leftovers: Leftovers,
    /// What the last server knew this machine by.
    token: Option<u64>,
    journal: Journal,
    published: Option<HostTime>,
}

impl Bridge {
    /// A bridge with no session. An inert engine has no speaker.
    pub fn new(
        exchange: Arc<Exchange>,
        bank: Arc<Bank>,
        rate: SampleRate,
        speaker: Option<Box<dyn Speaker>>,
    ) -> Self {
        Self {
            exchange,
            bank: Catalog::new(bank),
            rate,
            output: Output::new(speaker, rate),
            waker: None,
            session: None,
            closing: Vec::new(),
            requests: Vec::with_capacity(MAX_REQUESTS),
            later: Vec::new(),
            leftovers: Leftovers::default(),
            token: None,
            journal: Journal::default(),
            published: None,
        }
    }

    /// Makes later sessions record what becomes of each post.
    pub fn start_tracing(&mut self) {
        self.journal.trace.get_or_insert_default();
    }

    /// What has been recorded since the last call.
    pub fn take_trace(&mut self) -> Vec<Trace> {
        self.journal.trace.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Does all that is due, and says when to step again at the latest. Step it also after each of the game's calls,
    /// whose time is that of the step that takes them, and as soon as a packet arrives.
    pub fn step(&mut self, clock: Clock) -> HostTime {
        let mut requests = std::mem::take(&mut self.requests);
        let mut shared = self.exchange.shared();
        let released = std::mem::take(&mut shared.released);
        requests.extend(shared.requests.drain(..released));
        drop(shared);
        let now = clock();
        self.keep_time(now);
        let frame = self.output.frame();
        for (due, request) in self.later.extract_if(.., |later| later.0 <= frame).collect::<Vec<_>>() {
            self.take(request, When::Frame(due), now);
        }
        requests.drain(..).for_each(|(when, request)| self.take(request, when, now));
        self.requests = requests;

        let mut deadline =
            now.plus_seconds(if self.session.is_some() || !self.closing.is_empty() { STEP } else { 1.0 });
        match self.session.as_mut().map(|session| session.step(clock, &mut self.output)) {
            Some(Ok(next)) => deadline = next.map_or(deadline, |next| next.min(deadline)),
            Some(Err(cause)) => self.close(cause, now),
            None => {}
        }
        self.finish_closing(now);
        self.report(now);
        let polled =
            self.session.as_ref().map_or(deadline, |session| now + session.transport.poll_interval());
        deadline.max(now.plus_seconds(1e-4)).min(polled)
    }

    fn keep_time(&mut self, now: HostTime) {
        self.output.keep_time(now, self.session.as_mut().map(|session| &mut session.clock));
        if let Some(session) = &mut self.session {
            session.tell_time(now, &self.output);
        }
    }

    fn take(&mut self, request: Request, when: When, now: HostTime) {
        if let (Request::Stop(plays, ..), When::Now) = (&request, when) {
            let takes = |own: &OwnPost| {
                Selection::of(*plays)
                    .includes(&Identity::of(&own.post), |bus| self.bank.plays_on(own.post.event, bus))
            };
            let stopped = |later: &mut (Frame, Request)| matches!(&later.1, Request::Post(own) if takes(own));
            for (_, later) in self.later.extract_if(.., stopped) {
                if let Request::Post(own) = later {
                    self.exchange.shared().release(own.number, own.post.handle);
                }
            }
        }
        match (request, &mut self.session) {
            (Request::Open(opening), _) => self.open(*opening, now),
            (Request::Leave, _) => self.close(Ending::Left, now),
            (Request::SessionCall(SessionCall::PlayoutDelay(seconds)), _) => {
                self.output.playout_delay = seconds
            }
            (Request::SessionCall(SessionCall::DeviceOffset(seconds)), _) => {
                self.output.device_offset = seconds
            }
            (Request::Bank(bank), session) => {
                self.bank = Catalog::new(bank);
                session.iter_mut().for_each(|session| session.adopt(&self.bank));
            }
            (request, None) => self.do_without(request, when),
            (request, Some(session)) => {
                let (present, played_here) =
                    (session.client.now().session, matches!(&request, Request::Post(own) if !own.heard));
                let time_of = |frame| self.output.time_of(frame, session.client.now());
                let timing = match when {
                    When::Frame(frame) if frame > self.output.frame() && played_here => {
                        Timing::At(time_of(frame))
                    }
                    When::Frame(frame) if frame > self.output.frame() && self.later.len() < MAX_REQUESTS => {
                        return self.later.push((frame, request));
                    }
                    When::Now | When::Frame(_) => Timing::Now(present),
                    When::Session(time) => Timing::At(time),
                    When::Line(frame, quantize) => {
                        Timing::Line(time_of(frame.max(self.output.frame())), quantize)
                    }
                };
                session.take(request, when, timing, now);
            }
        }
    }

    /// Does here what the game left to a session that has ended since.
    fn do_without(&mut self, request: Request, when: When) {
        let command = match request {
            Request::Post(own) => {
                self.exchange.shared().release(own.number, own.post.handle);
                (!own.heard).then_some(Command::Post(own.post))
            }
            Request::Stop(plays, fade, _) => Some(Command::Stop { plays, fade }),
            Request::Set(slot, setting, Applied::No) => Some(command_for(&self.bank, slot, setting, None)),
            Request::Adjust(handle, adjustment, false) => Some(adjustment.command(handle)),
            _ => None,
        };
        self.output.send(command.map(|command| Timed { when, command }).into_iter(), &self.exchange);
    }

    fn open(&mut self, mut opening: Opening, now: HostTime) {
        if let Some(waker) = &self.waker {
            opening.transport.set_waker(waker.clone());
        }
        self.token = self.token.filter(|_| opening.migrates && matches!(opening.role, Role::Guest(..)));
        self.published = None;
        match self.session.take_if(|_| opening.migrates) {
            Some(session) => self.session = Some(self.migrate(session, opening, now)),
            None => self.begin(opening, now),
        }
        self.keep_time(now);
    }

    fn begin(
        &mut self,
        Opening { transport, settings, seed, session, role, migrates }: Opening,
        now: HostTime,
    ) {
        self.close(Ending::Left, now);
        let (bank, tracing, leftovers) =
            (self.bank.clone(), self.journal.trace.is_some(), std::mem::take(&mut self.leftovers));
        let mut client = Client::new(
            bank.clone(),
            self.exchange.clone(),
            settings,
            self.rate,
            fold_seed(seed, 1),
            leftovers,
        );
        *client.journal() = Journal::new(tracing);
        let (clock, end) = match role {
            Role::Host(rules, time) => {
                let mut server = Server::new(bank, rules, settings, seed, time, self.output.has_speaker());
                *server.journal() = Journal::new(tracing);
                client.set_time(Now { host: now, ..Now::default() });
                client.welcomed(server.own_welcome(), time);
                (SharedClock::server(self.rate, now, time), End::Host(Box::new(server)))
            }
            Role::Guest(name, ticket, retry) => {
                let token = *self.token.get_or_insert(seed);
                let guest = Guest::new(name, ticket, token, retry, settings, migrates, now);
                (SharedClock::client(self.rate), End::Guest(Box::new(guest)))
            }
        };
        self.session = Some(Session { number: session, transport, clock, client, end });
        self.journal.counts = Default::default();
        self.output.restart();
    }

    fn close(&mut self, cause: Ending, now: HostTime) {
        let Some(mut session) = self.session.take() else { return };
        session.say_farewell(now);
        self.leftovers = session.client.finish();
        self.collect(&mut session);
        for (frame, request) in std::mem::take(&mut self.later) {
            self.do_without(request, When::Frame(frame));
        }
        let mut shared = self.exchange.shared();
        if shared.session == session.number {
            (shared.active, shared.identity) = (false, None);
        }
        drop(shared);
        self.journal.tell(SessionNotice::Ended { cause });
        self.retire(session.transport, now);
        let mut published = self.exchange.status();
        *published = (SessionStatus { counts: published.0.counts, ..SessionStatus::default() }, Vec::new());
    }

    fn retire(&mut self, transport: Box<dyn Transport>, now: HostTime) {
        self.closing.push((now.plus_seconds(CLOSING_TIME), transport));
    }

    fn finish_closing(&mut self, now: HostTime) {
        let before = self.closing.len();
        self.closing.retain_mut(|(until, transport)| {
            (0..EVENTS_PER_STEP).map_while(|_| transport.receive(now)).for_each(drop);
            transport.flush(now);
            now < *until
        });
        if self.closing.len() < before {
            self.exchange.shared().transports -= before - self.closing.len();
        }
    }

    /// Passes on what a session has to say to the audio thread, and gathers its notices.
    fn collect(&mut self, session: &mut Session) {
        self.output.send(session.client.take_commands(), &self.exchange);
        let server = if let End::Host(server) = &mut session.end { Some(server.journal()) } else { None };
        for journal in [Some(session.client.journal()), server].into_iter().flatten() {
            self.journal.news.append(&mut journal.news);
            if let Some((all, new)) = self.journal.trace.as_mut().zip(journal.trace.as_mut()) {
                all.append(new);
            }
        }
    }

    fn report(&mut self, now: HostTime) {
        if let Some(mut session) = self.session.take() {
            self.collect(&mut session);
            self.publish(&mut session, now);
            self.session = Some(session);
        }
        let mut shared = self.exchange.shared();
        for news in self.journal.news.drain(..) {
            // A game that reads nothing but sees its posts rejected must not crowd out the comings and goings.
            let recurs = matches!(news, News::Rejected(..) | News::Session(SessionNotice::Speaking { .. }));
            let room = if recurs { MAX_NEWS / 16 } else { MAX_NEWS };
            if shared.news.len() < room {
                shared.news.push_back(news);
            } else {
                self.journal.counts.notices_dropped += 1;
            }
        }
    }

    fn publish(&mut self, session: &mut Session, now: HostTime) {
        let mut counts = match &mut session.end {
            End::Host(server) => server.journal().counts,
            End::Guest(_) => session.client.journal().counts,
        };
        let client = &session.client;
        counts.notices_dropped = self.journal.counts.notices_dropped;
        counts.posts_dropped += self.output.dropped;
        // Whoever reads a notice finds it reflected in the status, unless there are too many peers for that.
        let has_news = !self.journal.news.is_empty() && session.connections() <= 64;
        if has_news || self.published.is_none_or(|published| now.seconds_since(published) >= STATUS_INTERVAL)
        {
            self.published = Some(now);
            let described = session.describe(now);
            *self.exchange.status() = described;
        }
        self.exchange.status().0.counts = counts;
        let mut shared = self.exchange.shared();
        if shared.session == session.number && shared.active {
            shared.identity = client.welcome().map(|welcome| (welcome.peer, welcome.seed));
            shared.clock = client.welcome().map(|_| (client.now().host, client.now().session));
            shared.tempo = client.tempo();
        }
    }
}
