//! A client on loopback that sends whatever a test gives it.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};

use cuewire::internal::net::secure::Secure;
use cuewire::internal::net::transport::{Datagrams, EnetTransport};
use cuewire::internal::net::wire::{Bounds, Down, Packet, Serials, Unpacker, Up};
use cuewire::transport::{Connection, Delivery, Hangup, HostTime, Transport, TransportEvent};
use cuewire::{SessionKey, SessionTime};

/// Keeps every datagram that is sent on it.
struct Tapped(Arc<UdpSocket>, Arc<Mutex<Vec<Vec<u8>>>>);

impl Datagrams for Tapped {
    fn send(&mut self, _to: SocketAddr, datagram: &[u8]) {
        // The server may have gone first.
        let _ = self.0.send(datagram);
        self.1.lock().unwrap().push(datagram.to_vec());
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        self.0.recv_from(buffer).ok().map(|(length, from)| (from, length))
    }
}

pub fn socket_to(server: SocketAddr) -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(server).and_then(|()| socket.set_nonblocking(true)).unwrap();
    socket
}

pub struct Rogue {
    transport: Secure,
    pub socket: Arc<UdpSocket>,
    sent: Arc<Mutex<Vec<Vec<u8>>>>,
    now: HostTime,
    pub connection: Option<Connection>,
    pub reads: bool,
    pub messages: Vec<Down>,
    pub hangup: Option<Hangup>,
}

impl Rogue {
    pub fn call(server: SocketAddr, passphrase: Option<&str>, now: HostTime) -> Self {
        let (socket, sent) = (Arc::new(socket_to(server)), Arc::default());
        let (tapped, local) = (Tapped(socket.clone(), Arc::clone(&sent)), socket.local_addr().unwrap());
        let enet = EnetTransport::new(Box::new(tapped), local, Some(server), 1, 1).unwrap();
        let mut transport = Secure::client(Box::new(enet), passphrase.map(SessionKey::from_passphrase));
        transport.connect(now).unwrap();
        transport.flush(now);
        Self {
            transport,
            socket,
            sent,
            now,
            connection: None,
            reads: true,
            messages: Vec::new(),
            hangup: None,
        }
    }

    pub fn step(&mut self, now: HostTime) {
        self.now = now;
        while self.reads
            && let Some(event) = self.transport.receive(now)
        {
            match event {
                TransportEvent::Connected(connection) => self.connection = Some(connection),
                TransportEvent::Disconnected(_, why) => self.hangup = Some(why),
                TransportEvent::Received(_, _, packet) => {
                    let mut unpacker = Unpacker::new(&packet, Bounds::default(), SessionTime::default());
                    while let Some((message, _)) = unpacker.next(&mut Serials::default()).unwrap() {
                        self.messages.push(message);
                    }
                }
                other => panic!("{other:?}"),
            }
        }
        self.transport.flush(now);
    }

    /// Sends the messages as one packet, if it is still connected.
    pub fn say(&mut self, delivery: Delivery, messages: &[Up]) {
        let mut packet = Packet::default();
        messages.iter().for_each(|message| packet.push(message, &Bounds::default()));
        if self.hangup.is_none() {
            self.transport.send(self.connection.unwrap(), delivery, &packet.bytes).unwrap();
            self.transport.flush(self.now);
        }
    }

    /// Every datagram that it has sent through ENet.
    pub fn sent(&self) -> Vec<Vec<u8>> {
        self.sent.lock().unwrap().clone()
    }

    /// Sends ENet commands of the test's own making, under the header of its latest datagram.
    pub fn inject(&self, commands: &[u8]) {
        let latest = self.sent.lock().unwrap().last().unwrap().clone();
        self.socket.send(&[&[latest[0] & 0x7f, latest[1]], commands].concat()).unwrap();
    }
}
