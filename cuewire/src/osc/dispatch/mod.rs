//! The thread that turns clients' messages into calls.

mod commands;
mod upkeep;

use std::net::UdpSocket;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use cuewire_assets::Printable;
use rustc_hash::FxHashMap;

use super::connection::{ClientId, Input};
use super::member::Client;
use super::namespace::Namespaces;
use super::outbox::{Outbox, Weight};
use super::packet::{self, Tag};
use super::report;
use super::request::{Label, Routes};
use super::timetable::{Held, LEAD, Timetable};
use super::wall::WallClock;
use crate::{Engine, Notice};

/// How often notices, subscriptions, syncs and held messages are seen to.
const TICK: Duration = Duration::from_millis(5);
const MAX_UDP_CLIENTS: usize = 1024;
/// A sender may not read its errors, so they are also logged: at most this many in a row, and one a second after that.
const LOGGED_IN_A_BURST: u32 = 10;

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
    /// Each logged error moves it a second on.
    quiet_until: Instant,
    /// The client whose rollback is open.
    rolling_back: Option<ClientId>,
}

impl Dispatcher {
    pub fn new(engine: Engine, udp: Option<Arc<UdpSocket>>, is_read_only: bool) -> Self {
        let folder = engine.bank().files().next().and_then(Path::parent).map(Path::to_owned);
        let notices = engine.control().inbox.listen();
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
            quiet_until: Instant::now(),
            rolling_back: None,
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
            Input::Opened(id, outbox) => drop(self.clients.insert(id, Client::new(outbox))),
            Input::Packet(id, packet) => self.receive(id, &packet),
            Input::Closed(id, fault) => {
                fault.inspect(|cause| self.fail(id, &Label::default(), cause));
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
            Err(cause) => return self.fail(id, &Label::default(), &cause),
        };
        // A bundle reaches the audio thread in one piece.
        let _batch = (messages.len() > 1).then(|| self.engine.batch());
        for (tag, bytes) in messages {
            self.receive_message(id, tag, bytes);
        }
        self.run_due();
    }

    fn receive_message(&mut self, id: ClientId, tag: Option<Tag>, bytes: &[u8]) {
        let (label, request) = match packet::decode(bytes) {
            // Answering an answer could go on for ever between two daemons.
            Ok(message)
                if ["/reply", "/error"].contains(&&*message.addr) || message.addr.starts_with("/news/") =>
            {
                return;
            }
            Ok(message) => self.routes.parse(&message),
            Err(cause) => (Label::default(), Err(cause)),
        };
        let Some(client) = self.clients.get_mut(&id) else { return };
        match (request, tag) {
            (Err(cause), _) => self.fail(id, &label, &cause),
            (Ok(request), _) if self.is_read_only && request.command.changes_the_engine() => {
                self.fail(id, &label, "this engine can only be watched");
            }
            (Ok(request), Some(tag)) if tag.seconds_since(Tag::now()) > 0.0 => {
                if !self.timetable.has_room(client.held_bytes) {
                    return self.fail(
                        id,
                        &label,
                        "too many timed messages are waiting; send them nearer their time",
                    );
                }
                let held = Held { client: id, tag, label, request, bytes: bytes.len() };
                client.held_bytes += held.cost();
                self.timetable.hold(self.wall.seconds_at(tag), held);
            }
            (Ok(request), _) => self.carry_out(id, label, request, None),
        }
    }

    fn run_due(&mut self) {
        let horizon = self.engine.frame() + (LEAD * f64::from(self.engine.rate_hz())) as u64;
        let has_clock = self.engine.shared().status.is_some();
        while let Some(held) =
            self.timetable.take_due(|tag| has_clock && self.wall.frame_at(tag, &self.engine) <= horizon)
        {
            let (id, cost) = (held.client, held.cost());
            let frame = self.wall.frame_at(held.tag, &self.engine);
            self.carry_out(id, held.label, held.request, has_clock.then_some(frame));
            if let Some(client) = self.clients.get_mut(&id) {
                client.held_bytes = client.held_bytes.saturating_sub(cost);
                if client.outbox.is_none() {
                    self.dismiss(id);
                }
            }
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
        self.clients.insert(ClientId::Udp(from), Client::new(outbox));
    }

    /// A client has gone. Its timed messages still happen, so it is forgotten after the last.
    fn dismiss(&mut self, id: ClientId) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        client.outbox = None;
        client.unsubscribe();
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

    fn fail(&mut self, id: ClientId, label: &Label, cause: &str) {
        if let Some(client) = self.clients.get(&id) {
            client.send(&report::error(&label.address, label.reply_id, cause), Weight::Answer);
        }
        let (now, second) = (Instant::now(), Duration::from_secs(1));
        // One that gave an id is waiting for its answer.
        if label.reply_id == 0 && self.quiet_until < now + LOGGED_IN_A_BURST * second {
            self.quiet_until = self.quiet_until.max(now) + second;
            let about = if label.address.is_empty() { "a packet" } else { &label.address };
            tracing::warn!("OSC: {}: {}", Printable(about), Printable(cause));
        }
    }
}
