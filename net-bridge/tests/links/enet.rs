//! ENet's traps, and the virtual network that shows them.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use cuewire_dsp::HostTime;
use cuewire_net_bridge::transport::Delivery::{Reliable, Unreliable};
use cuewire_net_bridge::transport::{
    EnetTransport, Hangup, Link, MAX_RELIABLE_BYTES, Transport, TransportEvent, VirtualNetwork, Waker,
};

use crate::rig::{End, Rig};

const ROUGH: Link = Link { duplicate: 0.1, reorder: 0.1, ..Link::BAD };

/// Sends a numbered unreliable message each millisecond, and gives the delay of each that arrives.
fn delays_ms(rig: &mut Rig, count: u64) -> Vec<f64> {
    rig.server.events.retain(|(_, event)| matches!(event, TransportEvent::Connected(_)));
    for _ in 0..count {
        rig.client.send(Unreliable, &rig.ms.to_le_bytes());
        rig.run(1);
    }
    rig.run(1000);
    let delay = |(ms, event): &(u64, TransportEvent)| match event {
        TransportEvent::Received(_, _, sent) => {
            Some((ms - u64::from_le_bytes(sent[..].try_into().unwrap())) as f64)
        }
        _ => None,
    };
    rig.server.events.iter().filter_map(delay).collect()
}

#[test]
fn each_preset_has_its_delay_and_loss() {
    for (link, mean_ms, loss) in [
        (Link::LAN, 0.5, 0.0),
        (Link::WIFI, 2.0 + 4.0 + 0.02 * 100.0, 0.01),
        (Link::WAN, 45.0, 0.02),
        (Link::BAD, 125.0, 0.1),
    ] {
        let mut rig = Rig::connected(1, link);
        let delays = delays_ms(&mut rig, 10_000);
        // Arrivals are seen at the next whole millisecond.
        let mean = delays.iter().sum::<f64>() / delays.len() as f64 - 0.5;
        assert!((mean - mean_ms).abs() < 0.6 + 0.01 * mean_ms, "{link:?}: {mean} ms");
        let (up, _) = rig.network.traffic(rig.node);
        assert!((up.lost as f64 / up.datagrams as f64 - loss).abs() <= 0.3 * loss, "{link:?}: {up:?}");
        // Once in 1,024 messages ENet also drops those that were overtaken, which at this rate is up to 3%.
        assert!(
            (-0.04..0.01).contains(&(delays.len() as f64 / 1e4 - (1.0 - loss))),
            "{link:?}: {}",
            delays.len()
        );
        assert!(delays.iter().all(|&delay| delay >= link.up_ms));
    }
}

#[test]
fn a_seed_reproduces_a_run() {
    let run = |seed| delays_ms(&mut Rig::connected(seed, ROUGH), 300);
    assert_eq!(run(5), run(5));
    assert_ne!(run(5), run(6));
}

#[test]
fn the_byte_counts_are_those_on_the_wire() {
    let mut rig = Rig::connected(1, Link::LAN);
    rig.run(100);
    let counts = |rig: &Rig| {
        let (stats, (up, down)) =
            (rig.client.transport.stats(rig.client.connection().unwrap()), rig.network.traffic(rig.node));
        (up.bytes - stats.bytes_sent, down.bytes - stats.bytes_received)
    };
    let opening = counts(&rig);
    delays_ms(&mut rig, 2500);
    assert_eq!(counts(&rig), opening);
}

#[test]
fn a_step_in_latency_costs_no_unreliable_message() {
    let mut rig = Rig::connected(1, Link::symmetric(5.0, 0.0, 0.0));
    rig.run(12_000);
    rig.network.set_link(rig.node, Link::symmetric(80.0, 0.0, 0.0));
    for _ in 0..1000 {
        rig.client.send(Reliable, b"measures the round trip");
        rig.client.send(Unreliable, b"shot");
        rig.run(10);
    }
    rig.run(100);
    assert_eq!(rig.server.messages(Unreliable).len(), 1000);
}

#[test]
fn reliable_messages_survive_a_rough_link_and_a_partition() {
    for seed in 0..5 {
        let mut rig = Rig::connected(seed, ROUGH);
        let sent: Vec<_> = (0..200_usize).map(|index| vec![index as u8; index * 37 % 3000]).collect();
        for (index, message) in sent.iter().enumerate() {
            rig.network.set_partitioned(rig.node, (50..150).contains(&index));
            rig.server.send(Reliable, message);
            rig.run(20);
        }
        rig.run(30_000);
        assert!(rig.client.messages(Reliable) == sent, "seed {seed}");
        assert_eq!(rig.server.transport.stats(rig.server.connection().unwrap()).bytes_queued, 0);
    }
}

#[test]
fn a_sender_that_keeps_its_queue_full_never_stalls_the_receiver() {
    let mut rig = Rig::connected(3, Link::symmetric(1.0, 0.5, 0.1));
    let connection = rig.server.connection().unwrap();
    let mut sent = 0;
    while sent < 200 {
        sent +=
            usize::from(rig.server.transport.send(connection, Reliable, &[7; MAX_RELIABLE_BYTES]).is_ok());
        rig.run(1);
        assert!(rig.ms < 60_000, "stalled after {sent}");
    }
    rig.run(10_000);
    assert_eq!(rig.client.messages(Reliable).len(), 200);
}

#[test]
fn silence_ends_a_connection_after_six_seconds_and_idleness_does_not() {
    let mut rig = Rig::connected(1, Link::BAD);
    rig.run(30_000);
    rig.network.set_partitioned(rig.node, true);
    let cut = rig.ms;
    rig.run(7000);
    for end in [&rig.server, &rig.client] {
        let (ms, why) = end.hangup().unwrap();
        assert_eq!(why, Hangup::TimedOut);
        assert!((4000..6400).contains(&(ms - cut)), "after {} ms", ms - cut);
    }
}

#[test]
fn a_client_that_slept_through_its_timeout_is_told_as_soon_as_it_speaks() {
    let mut rig = Rig::connected(1, Link::LAN);
    rig.run(100);
    rig.network.set_partitioned(rig.node, true);
    for ms in rig.ms..rig.ms + 7000 {
        rig.server.step(ms);
    }
    assert_eq!(rig.server.hangup().unwrap().1, Hangup::TimedOut);
    // The client's clock has stood still meanwhile.
    rig.network.set_partitioned(rig.node, false);
    rig.client.send(Unreliable, b"ping");
    rig.run(5);
    assert_eq!(rig.client.hangup().unwrap().1, Hangup::Closed);
    rig.client.transport.connect(HostTime(rig.ms as i64 * 1_000_000)).unwrap();
    rig.run(100);
    rig.client.send(Reliable, b"back");
    rig.run(100);
    assert_eq!(rig.server.messages(Reliable), [b"back"]);
}

#[test]
fn a_call_to_nobody_fails_within_five_seconds_and_can_be_made_again() {
    let mut rig = Rig::wrapped(1, Link::LAN, |ends| ends);
    rig.network.set_partitioned(rig.node, true);
    rig.run(4500);
    assert_eq!(rig.client.hangup().unwrap().1, Hangup::Unreachable);
    rig.network.set_partitioned(rig.node, false);
    rig.client.transport.connect(HostTime::from_seconds(4.5)).unwrap();
    rig.wait_until_connected();
}

#[test]
fn calling_again_replaces_a_connection_whose_goodbye_was_lost() {
    let mut rig = Rig::connected(1, Link::WAN);
    let first = rig.server.connection();
    rig.network.set_partitioned(rig.node, true);
    rig.client.transport.connect(HostTime(rig.ms as i64 * 1_000_000)).unwrap();
    rig.network.set_partitioned(rig.node, false);
    rig.run(1000);
    assert_eq!(rig.server.hangup().unwrap().1, Hangup::Closed);
    assert_ne!(rig.server.connection(), first);
    rig.server.send(Reliable, b"again");
    rig.run(1000);
    assert_eq!(rig.client.messages(Reliable), [b"again"]);
}

#[test]
fn calls_that_a_paused_server_reads_late_do_not_end_the_callers_next_connection() {
    let mut rig = Rig::wrapped(1, Link::LAN, |ends| ends);
    for ms in 0..15_000 {
        rig.network.advance_to(Duration::from_millis(ms));
        if ms % 5000 == 4500 {
            rig.client.transport.connect(HostTime(ms as i64 * 1_000_000)).unwrap();
        }
        rig.client.step(ms);
    }
    rig.ms = 15_000;
    rig.client.events.clear();
    rig.run(8000);
    assert!(rig.client.connection().is_some() && rig.client.hangup().is_none(), "{:?}", rig.client.events);
}

#[test]
fn on_a_busy_link_acknowledgements_share_datagrams_and_cause_no_resends() {
    let mut rig = Rig::connected(1, Link::symmetric(5.0, 0.0, 0.0));
    let datagrams_for = |rig: &mut Rig, messages: u64, gap_ms: u64| {
        let before = rig.network.traffic(rig.node);
        for _ in 0..messages {
            rig.server.send(Reliable, b"shot");
            rig.run(gap_ms);
        }
        let after = rig.network.traffic(rig.node);
        [after.1.datagrams - before.1.datagrams, after.0.datagrams - before.0.datagrams]
    };
    datagrams_for(&mut rig, 20, 50);
    // The client also pings once a second, and may wait 25 ms, which takes in two and a half messages.
    let ([_, quiet], _) = (datagrams_for(&mut rig, 100, 50), datagrams_for(&mut rig, 100, 10));
    let [sent, busy] = datagrams_for(&mut rig, 500, 10);
    assert!(
        quiet >= 100 && (500..=510).contains(&sent) && (195..=210).contains(&busy),
        "{quiet}, {sent}, {busy}"
    );
    rig.run(40);
    assert_eq!(rig.server.messages(Reliable).len() + rig.client.messages(Reliable).len(), 720);
    assert_eq!(rig.server.transport.stats(rig.server.connection().unwrap()).bytes_queued, 0);
}

#[test]
fn one_lost_datagram_does_not_delay_the_opening() {
    let slow = (0..300).filter(|&seed| Rig::connected(seed, Link::WAN).ms > 300).count();
    // Sent once, 6% of openings would wait for a resend; sent twice, 0.12% do.
    assert!(slow <= 3, "{slow} of 300");
}

#[test]
fn a_thousand_peers_each_get_their_own_answer() {
    let network = VirtualNetwork::new(1);
    let mut server = network.server(1000).unwrap();
    let mut clients: Vec<_> =
        (0..1000).map(|_| End::new(Box::new(network.client(network.add_node(Link::LAN)).unwrap()))).collect();
    clients.iter_mut().for_each(|client| client.transport.connect(HostTime(0)).unwrap());
    for ms in 0..100 {
        network.advance_to(Duration::from_millis(ms));
        for (number, client) in clients.iter_mut().enumerate() {
            client.step(ms);
            if matches!(client.events[..], [(at, _)] if at == ms) {
                client.send(Reliable, &number.to_le_bytes());
            }
        }
        // Each round reads a bounded number of datagrams.
        for _ in 0..50 {
            let now = HostTime(ms as i64 * 1_000_000);
            while let Some(event) = server.receive(now) {
                if let TransportEvent::Received(from, delivery, message) = event {
                    server.send(from, delivery, &message).unwrap();
                }
            }
            server.flush(now);
        }
    }
    for (number, client) in clients.iter().enumerate() {
        assert_eq!(client.messages(Reliable), [number.to_le_bytes()]);
    }
}

#[test]
fn an_oversized_message_or_a_stray_datagram_costs_only_its_sender() {
    let listener = EnetTransport::listen("127.0.0.1:0".parse().unwrap(), 4).unwrap();
    let address = listener.local_address();
    let mut server = End::new(Box::new(listener));
    let mut polite = End::new(Box::new(EnetTransport::client(address).unwrap()));
    polite.transport.connect(HostTime(0)).unwrap();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    for stray in [&[][..], &[0x80], &[0, 0, 8], &[0xff; 5000]] {
        socket.send_to(stray, address).unwrap();
    }
    let mut plain_enet = rusty_enet::Host::new(socket, rusty_enet::HostSettings::default()).unwrap();
    plain_enet.connect(address, 2, 0).unwrap();

    let began = Instant::now();
    while server.hangup().is_none() || polite.connection().is_none() {
        assert!(began.elapsed().as_secs() < 30);
        if let Some(rusty_enet::Event::Connect { peer, .. }) = plain_enet.service().unwrap() {
            peer.send(0, &rusty_enet::Packet::reliable(vec![0; MAX_RELIABLE_BYTES + 1])).unwrap();
        }
        server.step(0);
        polite.step(0);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(server.hangup().unwrap().1, Hangup::BadMessage);
    polite.send(Reliable, b"still here");
    while server.messages(Reliable) != [b"still here"] {
        assert!(began.elapsed().as_secs() < 30);
        polite.step(0);
        server.step(0);
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_datagram_or_another_thread_ends_the_wait() {
    let mut server = EnetTransport::listen("127.0.0.1:0".parse().unwrap(), 1).unwrap();
    let waker = Waker::new().unwrap();
    server.set_waker(waker.clone());
    let began = Instant::now();
    waker.wait(Duration::from_millis(20));
    assert!(began.elapsed() >= Duration::from_millis(20));
    std::thread::scope(|scope| {
        scope.spawn(|| waker.wake());
        waker.wait(Duration::from_secs(60));
    });
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(b"?", server.local_address()).unwrap();
    waker.wait(Duration::from_secs(60));
    assert!(began.elapsed().as_secs() < 50);
}

#[test]
fn impossible_settings_are_named() {
    let error = EnetTransport::listen("127.0.0.1:0".parse().unwrap(), 4096).err().unwrap();
    assert_eq!(error.to_string(), "ENet takes 1 to 4095 peers, not 4096");
    let error = EnetTransport::client("127.0.0.1:0".parse().unwrap()).err().unwrap();
    assert_eq!(error.to_string(), "a server's port cannot be 0");
}
