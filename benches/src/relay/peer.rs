//! A client with no engine: the real transport, cipher and messages, and nothing that plays.

use std::net::SocketAddr;

use cuewire::internal::net::secure::{Secure, SessionKey};
use cuewire::internal::net::transport::{Connection, EnetTransport, Transport, TransportEvent};
use cuewire::internal::net::wire::{
    Ask, Bounds, Down, Hello, Listeners, Outbox, Serials, SoundId, Unpacker, Up, Way, Welcome, WirePost,
};
use cuewire::transport::HostTime;
use cuewire::{PeerId, SessionTime};
use cuewire_model::Id;
use glam::DVec2;

use super::socket::{Clock, Socket};
use super::system::Batch;
use super::world::on_the_ground;
use crate::Result;

/// As a client of the library has them.
const REPEATS: u8 = 1;
const PINGS_PER_REPORT: u16 = 8;

pub struct Peer {
    transport: Secure,
    socket: Socket,
    pub datagrams: u64,
    connection: Option<Connection>,
    hello: Hello,
    /// With the time of its arrival.
    welcome: Option<(Welcome, f64)>,
    outbox: Outbox,
    serials: Serials,
    posts: u16,
    pings: u16,
    moves: u32,
    pub called: f64,
    /// When its snapshot was complete.
    pub joined: Option<f64>,
    /// The loops that it holds.
    pub loops: Vec<SoundId>,
}

fn listeners(place: DVec2) -> Listeners {
    Listeners::from_iter([on_the_ground(place)])
}

impl Peer {
    pub fn call(relay: SocketAddr, key: &SessionKey, place: DVec2, now: f64) -> Result<Self> {
        let socket = Socket::connect(relay)?;
        let local = socket.udp().local_addr()?;
        let enet = EnetTransport::new(Box::new(socket.clone()), local, Some(relay), 1, local.port().into())?;
        let mut transport = Secure::client(Box::new(enet), Some(key.clone()));
        transport.connect(HostTime::from_seconds(now))?;
        transport.flush(HostTime::from_seconds(now));
        let name = format!("player {}", local.port());
        Ok(Self {
            transport,
            socket,
            datagrams: 0,
            connection: None,
            hello: Hello { name, listeners: listeners(place), ..Hello::default() },
            welcome: None,
            outbox: Outbox::default(),
            serials: Serials::default(),
            posts: 0,
            pings: 0,
            moves: 0,
            called: now,
            joined: None,
            loops: Vec::new(),
        })
    }

    pub fn id(&self) -> Option<PeerId> {
        self.welcome.map(|(welcome, _)| welcome.peer)
    }

    /// Bytes of UDP payload so far: sent, and received.
    pub fn bytes(&self) -> [u64; 2] {
        let stats = self.connection.map(|connection| self.transport.stats(connection)).unwrap_or_default();
        [stats.bytes_sent, stats.bytes_received]
    }

    pub fn datagrams_sent(&self) -> u64 {
        self.socket.datagrams_sent()
    }

    fn session_time(&self, now: f64) -> SessionTime {
        self.welcome.map(|(welcome, at)| welcome.time.plus_seconds(now - at)).unwrap_or_default()
    }

    fn bounds(&self) -> Bounds {
        self.welcome.map(|(welcome, _)| welcome.bounds).unwrap_or_default()
    }

    fn say(&mut self, way: Way, message: &Up) {
        self.outbox.push(way, message, &self.bounds());
    }

    /// Gives the post's identity.
    pub fn post(&mut self, event: Id, place: DVec2, way: Way, lasting: bool, now: f64) -> SoundId {
        let id = SoundId { poster: self.id().unwrap_or(PeerId::SERVER), number: self.posts };
        let mut post = WirePost::new(id, event, self.session_time(now));
        (post.position, self.posts) = (Some(on_the_ground(place)), self.posts + 1);
        self.say(way, &Up::Ask(Ask { lasting, ..Ask::plain(post) }));
        id
    }

    pub fn report_place(&mut self, place: DVec2) {
        self.moves += 1;
        self.say(Way::Fleeting, &Up::Listeners(self.moves, listeners(place)));
    }

    pub fn ping(&mut self) {
        self.pings += 1;
        self.say(Way::Fleeting, &Up::Ping(self.pings));
        if self.pings.is_multiple_of(PINGS_PER_REPORT) {
            self.say(Way::Fleeting, &Up::Report { round_trip: 0.002, latency: 0.01 });
        }
    }

    /// Takes what has come, and tells `heard` of each one-shot with its arrival.
    pub fn listen(
        &mut self,
        batch: &mut Batch,
        clock: Clock,
        mut heard: impl FnMut(SoundId, f64),
    ) -> Result<()> {
        let socket = self.socket.clone();
        batch.read(socket.udp(), |datagram, arrival| {
            socket.next_datagram().extend_from_slice(datagram);
            self.datagrams += 1;
            self.receive(clock.at(arrival), &mut heard)
        })
    }

    /// Sends what waits.
    pub fn speak(&mut self, now: f64) -> Result<()> {
        let (time, mut sent) = (HostTime::from_seconds(now), Ok(()));
        if let Some(connection) = self.connection {
            self.outbox.flush(time, REPEATS, |delivery, packet| {
                sent = sent.and(self.transport.send(connection, delivery, packet));
            });
        }
        self.transport.flush(time);
        sent?;
        self.receive(now, &mut |_, _| {})
    }

    /// The transport is told the time of the arrival, so that it acts as if it had been woken then.
    fn receive(&mut self, arrival: f64, heard: &mut impl FnMut(SoundId, f64)) -> Result<()> {
        while let Some(event) = self.transport.receive(HostTime::from_seconds(arrival)) {
            match event {
                TransportEvent::Connected(connection) => {
                    self.connection = Some(connection);
                    self.say(Way::Reliable, &Up::Hello(self.hello.clone()));
                }
                TransportEvent::Received(_, _, packet) => self.read(&packet, arrival, heard)?,
                other => return Err(format!("a peer lost its connection: {other:?}").into()),
            }
        }
        Ok(())
    }

    fn read(&mut self, packet: &[u8], arrival: f64, heard: &mut impl FnMut(SoundId, f64)) -> Result<()> {
        let mut unpacker = Unpacker::new(packet, self.bounds(), self.session_time(arrival));
        while let Some((message, _)) = unpacker.next::<Down>(&mut self.serials)? {
            match message {
                Down::Post(post) => heard(post.id, arrival),
                Down::Start(start) => self.loops.push(start.post.id),
                Down::Withdraw(sound) => self.loops.retain(|&held| held != sound),
                Down::Welcome(welcome) => self.welcome = Some((welcome, arrival)),
                Down::SnapshotEnds => self.joined = Some(arrival),
                Down::Farewell(cause) => return Err(format!("a peer was sent away: {cause}").into()),
                Down::Rejected(_, why) => return Err(format!("a post was rejected: {why}").into()),
                _ => {}
            }
        }
        Ok(())
    }
}
