//! The thread that turns clients' messages into calls.

mod commands;
mod studio;
mod upkeep;

use std::net::UdpSocket;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use cuewire_assets::Printable;
use cuewire_engine::{Engine, Notice};
use rosc::OscMessage;
use rustc_hash::FxHashMap;

use super::connection::{ClientId, Input, PacketBegun};
use super::counts::{Counts, Log};
use super::member::Client;
use super::namespace::Namespaces;
use super::outbox::{Outbox, Priority};
use super::packet::{self, Tag};
use super::pattern::is_pattern;
use super::report;
use super::request::{Label, Routes};
use super::timetable::{LEAD, PendingMessage, Timetable};
use super::wall::WallClock;

/// How often notices, subscriptions, syncs and held messages are seen to.
const TICK: Duration = Duration::from_millis(5);
const MAX_UDP_CLIENTS: usize = 1024;
/// An error costs far more than the message that earns it, so a bundle is given up after this many.
const MAX_ERRORS_IN_A_BUNDLE: usize = 32;
/// So does a pattern, which is tried on every address.
const MAX_PATTERNS_IN_A_BUNDLE: usize = 64;
const TOO_MANY_HELD: &str = "too many timed messages are waiting; send them nearer their time";

pub(super) struct Dispatcher {
    engine: Engine,
    notices: Receiver<Notice>,
    udp: Option<Arc<UdpSocket>>,
    is_read_only: bool,
    routes: Routes,
    clients: FxHashMap<ClientId, Client>,
    names: Namespaces,
    timetable: Timetable,
    wall: WallClock,
    counts: Arc<Counts>,
    log: Log,
    /// The client whose rollback is open.
    rolling_back: Option<ClientId>,
    /// The studio whose unsaved edits are being heard.
    drafting: Option<ClientId>,
}

impl Dispatcher {
    pub fn new(engine: Engine, udp: Option<Arc<UdpSocket>>, counts: Arc<Counts>, is_read_only: bool) -> Self {
        let folder = engine.bank().files().next().and_then(Path::parent).map(Path::to_owned);
        let notices = engine.internals().listen();
        Self {
            engine,
            notices,
            udp,
            is_read_only,
            routes: Routes::new(),
            clients: FxHashMap::default(),
            names: Namespaces::new(folder.unwrap_or_default()),
            timetable: Timetable::default(),
            wall: WallClock::new(),
            counts,
            log: Log::new(),
            rolling_back: None,
            drafting: None,
        }
    }

    pub fn run(mut self, inputs: &Receiver<Input>, closing: &AtomicBool) {
        while !closing.load(Relaxed) {
            self.wall.observe(&self.engine);
            self.run_due();
            self.pass_on_notices();
            self.look_after_clients();
            let next_tick = Instant::now() + TICK;
            while let Some(left) = next_tick.checked_duration_since(Instant::now()) {
                match inputs.recv_timeout(left) {
                    Ok(input) => self.take(input),
                    Err(error) if error.is_disconnected() => std::thread::sleep(left),
                    Err(_) => break,
                }
            }
        }
        // What was sent just before the end still counts.
        inputs.try_iter().take(inputs.len()).for_each(|input| self.take(input));
    }

    fn take(&mut self, input: Input) {
        match input {
            Input::Opened(id, outbox, begun) => drop(self.clients.insert(id, Client::new(outbox, begun))),
            Input::EndOfTurn(reader) => drop(reader),
            Input::Packet(id, packet) => self.receive(id, &packet),
            Input::Closed(id, fault) => {
                if let Some(cause) = fault {
                    self.counts.oversized_packets.add(1);
                    self.complain(id, &Label::default(), &cause);
                }
                self.dismiss(id);
            }
        }
    }

    fn receive(&mut self, id: ClientId, packet: &[u8]) {
        if let ClientId::Udp(from) = id {
            self.admit(from);
        }
        match self.clients.get_mut(&id) {
            Some(client) if client.outbox.is_some() => client.last_heard = Instant::now(),
            // It has timed out, and this was on its way.
            _ => return,
        }
        let messages = match packet::split(packet) {
            Ok(messages) => messages,
            Err(cause) => return self.malformed(id, &cause),
        };
        // A bundle reaches the audio thread in one piece.
        let _batch = (messages.len() > 1).then(|| self.engine.batch());
        let (mut messages, mut errors, mut patterns) = (messages.into_iter(), 0, 0);
        while errors < MAX_ERRORS_IN_A_BUNDLE
            && let Some((tag, bytes)) = messages.next()
        {
            errors += self.receive_message(id, tag, bytes, &mut patterns);
        }
        if let skipped @ 1.. = messages.len() {
            self.counts.commands_refused.add(skipped);
            let cause = format!("a bundle has {errors} mistakes, so its last {skipped} messages are skipped");
            self.complain(id, &Label::default(), &cause);
        }
        self.run_due();
    }

    /// Gives the number of its mistakes. `patterns` counts those of its packet.
    fn receive_message(
        &mut self,
        id: ClientId,
        tag: Option<Tag>,
        bytes: &[u8],
        patterns: &mut usize,
    ) -> usize {
        let mut message = match packet::decode(bytes) {
            Ok(message) => message,
            Err(cause) => {
                self.malformed(id, &cause);
                return 1;
            }
        };
        // Answering an answer could go on for ever between two daemons.
        if ["/reply", "/error"].contains(&&*message.addr) || message.addr.starts_with("/news/") {
            return 0;
        }
        if message.addr.starts_with(studio::PREFIX) && !matches!(id, ClientId::Udp(_)) {
            return usize::from(!self.serve_studio(id, &message));
        }
        if !is_pattern(&message.addr) {
            return usize::from(!self.route(id, tag, &message, bytes.len()));
        }
        *patterns += 1;
        let addresses = match *patterns {
            ..=MAX_PATTERNS_IN_A_BUNDLE => self.routes.matching(&message.addr),
            _ => Err(format!("a bundle may hold at most {MAX_PATTERNS_IN_A_BUNDLE} address patterns")),
        };
        let addresses = match addresses {
            Ok(addresses) => addresses,
            Err(cause) => {
                let label = Label::of(&message);
                self.fail(id, &label, &format!("`{}`: {cause}", Printable(&label.address)));
                return 1;
            }
        };
        let _batch = (addresses.len() > 1).then(|| self.engine.batch());
        let mut mistakes = 0;
        for address in addresses {
            message.addr = address;
            mistakes += usize::from(!self.route(id, tag, &message, bytes.len()));
        }
        mistakes
    }

    /// False if the message is mistaken in itself. One that the engine refuses may have been right a moment ago.
    fn route(&mut self, id: ClientId, tag: Option<Tag>, message: &OscMessage, bytes: usize) -> bool {
        let (label, request) = self.routes.parse(message);
        let is_understood = request.is_ok();
        match (request, tag) {
            (Err(cause), _) => self.fail(id, &label, &cause),
            (Ok(request), _) if self.is_read_only && request.command.changes_the_engine() => {
                self.fail(id, &label, "this engine can only be watched");
            }
            (Ok(request), Some(tag)) if tag.seconds_since(Tag::now()) > 0.0 => {
                self.hold(PendingMessage { client: id, tag, label, request, bytes });
            }
            (Ok(request), _) => self.carry_out(id, label, request, None),
        }
        is_understood
    }

    fn hold(&mut self, held: PendingMessage) {
        match self.clients.get_mut(&held.client) {
            Some(client) if Timetable::has_room_for(client.held_bytes) => client.held_bytes += held.cost(),
            _ => return self.fail(held.client, &held.label, TOO_MANY_HELD),
        }
        self.timetable.hold(self.wall.seconds_at(held.tag), held);
        while let Some(excess) = self.timetable.take_excess() {
            self.fail(excess.client, &excess.label, TOO_MANY_HELD);
            self.release(excess.client, excess.cost());
        }
    }

    /// A timed message has left the timetable.
    fn release(&mut self, id: ClientId, cost: usize) {
        if let Some(client) = self.clients.get_mut(&id) {
            client.held_bytes = client.held_bytes.saturating_sub(cost);
            if client.outbox.is_none() {
                self.dismiss(id);
            }
        }
    }

    fn run_due(&mut self) {
        let horizon = self.engine.frame() + (LEAD * f64::from(self.engine.rate_hz())) as u64;
        let has_clock = self.engine.internals().has_audio();
        while let Some(held) =
            self.timetable.take_due(|tag| has_clock && self.wall.frame_at(tag, &self.engine) <= horizon)
        {
            let (id, cost) = (held.client, held.cost());
            let frame = self.wall.frame_at(held.tag, &self.engine);
            self.carry_out(id, held.label, held.request, has_clock.then_some(frame));
            self.release(id, cost);
        }
    }

    /// Over UDP a client is an address. With too many, the one that has been silent longest is forgotten.
    fn admit(&mut self, from: std::net::SocketAddr) {
        let Some(outbox) = self.udp.clone().map(|socket| Outbox::Udp(socket, from)) else { return };
        if let Some(client) = self.clients.get_mut(&ClientId::Udp(from)) {
            client.outbox.get_or_insert(outbox);
            return;
        }
        let over_udp = self.clients.iter().filter(|(id, _)| matches!(id, ClientId::Udp(_)));
        if over_udp.clone().count() >= MAX_UDP_CLIENTS
            && let Some((&oldest, _)) = over_udp.min_by_key(|(_, client)| client.last_heard)
        {
            self.clients.remove(&oldest);
            self.names.forget(oldest, None);
        }
        self.clients.insert(ClientId::Udp(from), Client::new(outbox, PacketBegun::default()));
    }

    /// A client has gone. Its timed messages still happen, so it is forgotten after the last.
    fn dismiss(&mut self, id: ClientId) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        client.outbox = None;
        client.unsubscribe();
        if self.drafting.take_if(|client| *client == id).is_some() {
            // A failure reaches the game as a notice.
            let _ = self.engine.load_drafts(Vec::new());
        }
        let is_tidied = !client.keeps;
        if is_tidied {
            if self.rolling_back.take_if(|client| *client == id).is_some() {
                // Nobody is left to be told of a failure.
                let _ = self.engine.end_rollback();
            }
            self.names.stop_loops(id, &self.engine);
        }
        if client.held_bytes == 0 {
            self.clients.remove(&id);
            self.names.forget(id, is_tidied.then_some(&self.engine));
        }
    }

    fn malformed(&mut self, id: ClientId, cause: &str) {
        self.counts.malformed_packets.add(1);
        self.complain(id, &Label::default(), &Printable(cause).to_string());
    }

    fn fail(&mut self, id: ClientId, label: &Label, cause: &str) {
        self.counts.commands_refused.add(1);
        self.complain(id, label, cause);
    }

    fn complain(&mut self, id: ClientId, label: &Label, cause: &str) {
        if let Some(client) = self.clients.get(&id) {
            client.send(&report::error(&label.address, label.reply_id, cause), Priority::Answer);
        }
        // One that gave an id is waiting for its answer.
        if label.reply_id == 0 {
            self.log.write(&label.address, cause);
        }
    }
}
