//! A network in virtual time, under real ENet.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::enet::Datagrams;
use super::{Dice, EnetTransport, Link};

/// One server and its clients, each client behind a [`Link`] of its own. The same seed and calls give the same run.
///
/// Its clock is true time, which no transport sees: each is told its own machine's time by whoever drives it.
#[derive(Clone)]
pub struct VirtualNetwork(Arc<Mutex<Wires>>);

/// A machine on a [`VirtualNetwork`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node(usize);

impl Node {
    /// The server's machine.
    pub const SERVER: Self = Self(0);
}

/// What was put on one direction of a link. Bytes are UDP payload.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// All datagrams.
    pub datagrams: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The datagrams that never arrived.
    pub lost: u64,
}

struct Wires {
    seed: u64,
    now: Duration,
    machines: Vec<Machine>,
    datagrams: u64,
    /// The machine that hosted last, and its port.
    host: (Node, u16),
}

struct Machine {
    link: Link,
    partitioned: bool,
    /// Each new socket has a new port, and what was sent to an earlier one is lost.
    port: u16,
    /// How many sockets it has had, and whether the newest, which alone receives, is still open.
    sockets: u64,
    is_listening: bool,
    inbox: BinaryHeap<Reverse<InFlight>>,
    up: Direction,
    down: Direction,
}

struct Direction {
    dice: Dice,
    traffic: Traffic,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct InFlight {
    arrival: Duration,
    order: u64,
    from: SocketAddr,
    port: u16,
    bytes: Vec<u8>,
}

impl VirtualNetwork {
    /// A network with only the server's machine, at time 0.
    pub fn new(seed: u64) -> Self {
        let wires =
            Wires { seed, now: Duration::ZERO, machines: Vec::new(), datagrams: 0, host: (Node::SERVER, 1) };
        let network = Self(Arc::new(Mutex::new(wires)));
        network.add_node(Link::LAN);
        network
    }

    /// Adds a client's machine.
    pub fn add_node(&self, link: Link) -> Node {
        let mut wires = self.wires();
        let index = wires.machines.len();
        let [up, down] = [0, 1].map(|way| Direction {
            dice: Dice::new(wires.seed, 2 * index as u64 + way),
            traffic: Traffic::default(),
        });
        wires.machines.push(Machine {
            link,
            partitioned: false,
            port: 1,
            sockets: 0,
            is_listening: false,
            inbox: BinaryHeap::new(),
            up,
            down,
        });
        Node(index)
    }

    /// The server's transport. A later one takes its place, as a restarted server would.
    pub fn server(&self, max_peers: usize) -> io::Result<EnetTransport> {
        self.server_on(Node::SERVER, max_peers)
    }

    /// The same on any machine. Clients find it at the one address that every server has, each over its own link.
    pub fn server_on(&self, node: Node, max_peers: usize) -> io::Result<EnetTransport> {
        let mut wires = self.wires();
        wires.host = (node, wires.machines[node.0].port);
        drop(wires);
        self.transport(node, None, max_peers)
    }

    /// A client's transport, on a new port of its machine.
    pub fn client(&self, node: Node) -> io::Result<EnetTransport> {
        self.rebind(node);
        self.transport(node, Some(SERVERS), 1)
    }

    /// Changes a client's route. Datagrams on their way keep the old one.
    pub fn set_link(&self, node: Node, link: Link) {
        self.wires().machines[node.0].link = link;
    }

    /// Loses, or stops losing, everything that a machine sends or is sent from now on.
    pub fn set_partitioned(&self, node: Node, partitioned: bool) {
        self.wires().machines[node.0].partitioned = partitioned;
    }

    /// Has a client's NAT give it a new port. What is sent to the old one is lost.
    pub fn rebind(&self, node: Node) {
        let machine = &mut self.wires().machines[node.0];
        machine.port = machine.port.wrapping_add(1);
    }

    /// Moves true time on.
    pub fn advance_to(&self, time: Duration) {
        let mut wires = self.wires();
        wires.now = wires.now.max(time);
    }

    /// When the first datagram that this machine has not read arrives, or did.
    pub fn next_arrival(&self, node: Node) -> Option<Duration> {
        let machine = &self.wires().machines[node.0];
        machine.inbox.peek().filter(|_| machine.is_listening).map(|datagram| datagram.0.arrival)
    }

    /// A client's traffic so far: towards the server, and from it.
    pub fn traffic(&self, node: Node) -> (Traffic, Traffic) {
        let machine = &self.wires().machines[node.0];
        (machine.up.traffic, machine.down.traffic)
    }

    fn transport(&self, node: Node, server: Option<SocketAddr>, peers: usize) -> io::Result<EnetTransport> {
        let mut wires = self.wires();
        while wires.take_arrived(node).is_some() {}
        let machine = &mut wires.machines[node.0];
        (machine.sockets, machine.is_listening) = (machine.sockets + 1, true);
        let (port, number, seed) = (machine.port, machine.sockets, machine.up.dice.bits() as u32);
        drop(wires);
        let socket =
            Box::new(VirtualSocket { network: self.clone(), node, port, number, serves: server.is_none() });
        Ok(EnetTransport::new(socket, address(node, port), server, peers, seed)?.watched())
    }

    fn wires(&self) -> MutexGuard<'_, Wires> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wires {
    fn take_arrived(&mut self, node: Node) -> Option<InFlight> {
        let inbox = &mut self.machines[node.0].inbox;
        if inbox.peek()?.0.arrival <= self.now { inbox.pop().map(|datagram| datagram.0) } else { None }
    }
}

/// The name of whichever socket hosted last.
const SERVERS: SocketAddr = SocketAddr::new(IpAddr::V6(Ipv6Addr::from_bits(0)), 1);

/// A name for a socket. No real one is ever opened on it.
fn address(node: Node, port: u16) -> SocketAddr {
    SocketAddr::new(Ipv6Addr::from_bits(node.0 as u128).into(), port)
}

struct VirtualSocket {
    network: VirtualNetwork,
    node: Node,
    port: u16,
    /// Its place among its machine's sockets, from 1.
    number: u64,
    serves: bool,
}

impl Drop for VirtualSocket {
    fn drop(&mut self) {
        let machine = &mut self.network.wires().machines[self.node.0];
        machine.is_listening &= machine.sockets != self.number;
    }
}

impl Datagrams for VirtualSocket {
    fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        let SocketAddr::V6(to) = to else { return };
        let wires = &mut *self.network.wires();
        let (Node(target), port) =
            if self.serves { (Node(to.ip().to_bits() as usize), to.port()) } else { wires.host };
        if wires.machines[self.node.0].sockets == self.number {
            self.port = wires.machines[self.node.0].port;
        }
        let partitioned = wires.machines[self.node.0].partitioned || wires.machines[target].partitioned;
        let towards_server = !self.serves;
        let client = &mut wires.machines[if towards_server { self.node.0 } else { target }];
        let Direction { dice, traffic } = if towards_server { &mut client.up } else { &mut client.down };
        let first = client.link.draw_delay(towards_server, dice);
        let second = dice.chance(client.link.duplicate).then(|| client.link.draw_delay(towards_server, dice));
        let delays = if partitioned { [None, None] } else { [first, second.flatten()] };
        traffic.datagrams += 1;
        traffic.bytes += datagram.len() as u64;
        traffic.lost += u64::from(delays == [None, None]);
        for delay in delays.into_iter().flatten() {
            wires.datagrams += 1;
            wires.machines[target].inbox.push(Reverse(InFlight {
                arrival: wires.now + Duration::try_from_secs_f64(delay).unwrap_or_default(),
                order: wires.datagrams,
                from: if self.serves { SERVERS } else { address(self.node, self.port) },
                port,
                bytes: datagram.to_vec(),
            }));
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(SocketAddr, usize)> {
        let mut wires = self.network.wires();
        if wires.machines[self.node.0].sockets != self.number {
            return None;
        }
        self.port = wires.machines[self.node.0].port;
        let datagram =
            std::iter::from_fn(|| wires.take_arrived(self.node)).find(|next| next.port == self.port)?;
        buffer.get_mut(..datagram.bytes.len())?.copy_from_slice(&datagram.bytes);
        Some((datagram.from, datagram.bytes.len()))
    }
}
