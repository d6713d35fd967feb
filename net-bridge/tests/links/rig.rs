//! A server and one client on a virtual network, stepped a millisecond at a time.

use std::time::Duration;

use cuewire_dsp::HostTime;
use cuewire_net_bridge::transport::{
    Connection, Delivery, Hangup, Link, Node, Transport, TransportEvent, VirtualNetwork,
};

pub struct End {
    pub transport: Box<dyn Transport>,
    /// Each with the millisecond of its arrival.
    pub events: Vec<(u64, TransportEvent)>,
}

impl End {
    pub fn new(transport: Box<dyn Transport>) -> Self {
        Self { transport, events: Vec::new() }
    }

    pub fn step(&mut self, ms: u64) {
        let now = HostTime(ms as i64 * 1_000_000);
        while let Some(event) = self.transport.receive(now) {
            self.events.push((ms, event));
        }
        self.transport.flush(now);
    }

    /// The latest connection.
    pub fn connection(&self) -> Option<Connection> {
        self.events
            .iter()
            .rfind(|(_, event)| matches!(event, TransportEvent::Connected(_)))
            .map(|(_, event)| event.connection())
    }

    pub fn send(&mut self, delivery: Delivery, message: &[u8]) {
        self.transport.send(self.connection().unwrap(), delivery, message).unwrap();
    }

    pub fn messages(&self, wanted: Delivery) -> Vec<&[u8]> {
        let events = self.events.iter();
        events
            .filter_map(|(_, event)| match event {
                TransportEvent::Received(_, delivery, bytes) if *delivery == wanted => Some(&bytes[..]),
                _ => None,
            })
            .collect()
    }

    pub fn hangup(&self) -> Option<(u64, Hangup)> {
        self.events.iter().find_map(|(ms, event)| match event {
            TransportEvent::Disconnected(_, why) => Some((*ms, *why)),
            _ => None,
        })
    }
}

pub struct Rig {
    pub network: VirtualNetwork,
    pub node: Node,
    pub server: End,
    pub client: End,
    pub ms: u64,
}

impl Rig {
    /// Starts to connect. `wrap` is given the server's transport and the client's.
    pub fn wrapped(
        seed: u64,
        link: Link,
        wrap: impl FnOnce([Box<dyn Transport>; 2]) -> [Box<dyn Transport>; 2],
    ) -> Self {
        let network = VirtualNetwork::new(seed);
        let node = network.add_node(link);
        let [server, mut client] =
            wrap([Box::new(network.server(4).unwrap()), Box::new(network.client(node).unwrap())])
                .map(End::new);
        client.transport.connect(HostTime(0)).unwrap();
        Self { network, node, server, client, ms: 0 }
    }

    pub fn connected(seed: u64, link: Link) -> Self {
        let mut rig = Self::wrapped(seed, link, |ends| ends);
        rig.wait_until_connected();
        rig
    }

    pub fn wait_until_connected(&mut self) {
        while self.server.connection().is_none() || self.client.connection().is_none() {
            assert!(self.ms < 5000, "no connection: {:?}", self.client.events);
            self.run(1);
        }
    }

    pub fn run(&mut self, milliseconds: u64) {
        for _ in 0..milliseconds {
            self.network.advance_to(Duration::from_millis(self.ms));
            self.client.step(self.ms);
            self.server.step(self.ms);
            self.ms += 1;
        }
    }
}

/// Gives a datagram on loopback the time to arrive.
pub fn pause() {
    std::thread::sleep(Duration::from_micros(500));
}
