//! Each transport, as a server and two clients.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use cuewire::SessionKey;
use cuewire::internal::net::transport::EnetTransport;
use cuewire::transport::{MemoryTransport, PolledTransport, Transport};
use cuewire_net_bridge::secure::{OVERHEAD_BYTES, Secure};
use cuewire_net_bridge::transport::{Link, VirtualNetwork};
use renet::{ConnectionConfig, RenetServer};

use crate::renet_transport::{RenetTransport, with_sound_channels};
use crate::suite::{Stack, TICK};

fn stack_of<T: Transport + 'static>(ends: [T; 3], tick: impl FnMut(Duration) + 'static) -> Stack {
    Stack::boxed(ends.map(|end| Box::new(end) as _), tick)
}

pub fn enet(address: &str) -> Stack {
    std::net::UdpSocket::bind(address)
        .unwrap_or_else(|error| panic!("this test needs the loopback {address}: {error}"));
    let server = EnetTransport::listen(address.parse().unwrap(), 4).unwrap();
    let [first, second] = [(); 2].map(|()| EnetTransport::client(server.local_address()).unwrap());
    let tick = |_| std::thread::sleep(Duration::from_micros(50));
    Stack { has_socket: true, ..stack_of([server, first, second], tick) }
}

pub fn virtual_enet() -> Stack {
    let network = VirtualNetwork::new(1);
    let link = Link { duplicate: 0.05, reorder: 0.05, ..Link::BAD };
    let [first, second] = [(); 2].map(|()| network.client(network.add_node(link)).unwrap());
    stack_of([network.server(4).unwrap(), first, second], move |time| network.advance_to(time))
}

pub fn with_key(Stack { ends: [server, first, second], tick, .. }: Stack) -> Stack {
    let key = Some(SessionKey::generate().unwrap());
    let ends = [
        Secure::server(server, key.clone()),
        Secure::client(first, key.clone()),
        Secure::client(second, key),
    ];
    Stack { overhead_bytes: OVERHEAD_BYTES, ..stack_of(ends, tick) }
}

pub fn memory() -> Stack {
    let server = MemoryTransport::listen();
    let (first, second) = (server.client(), server.client());
    stack_of([server, first, second], |_| {})
}

pub fn polled() -> Stack {
    let [(server, a), (first, b), (second, c)] = [(); 3].map(|()| PolledTransport::new());
    let mailboxes = [a, b, c];
    let senders = mailboxes.clone();
    let deliver = move |end: usize, event| mailboxes[end].deliver(event, Duration::ZERO).is_ok();
    stack_of([server, first, second], crate::netcode::frame(move |end| senders[end].next_outgoing(), deliver))
}

pub fn renet() -> Stack {
    let mut server = RenetServer::new(with_sound_channels(ConnectionConfig::default()));
    let clients = [0, 1].map(|id| {
        server.add_connection(id);
        let mut client = renet::RenetClient::new(with_sound_channels(ConnectionConfig::default()));
        client.set_connected();
        Arc::new(Mutex::new(client))
    });
    let server = Arc::new(Mutex::new(server));
    let [first, second] = clients.clone().map(|client| Box::new(RenetTransport::new(client)));
    let ends: [Box<dyn Transport>; 3] = [Box::new(RenetTransport::new(Arc::clone(&server))), first, second];
    let tick = move |_| {
        let mut server = server.lock().unwrap();
        server.update(TICK);
        for (id, client) in (0..).zip(&clients) {
            let mut client = client.lock().unwrap();
            client.update(TICK);
            server.process_local_client(id, &mut client).unwrap();
            assert!(client.is_connected() && server.is_connected(id), "the game's own connection was lost");
        }
    };
    Stack::boxed(ends, tick)
}
