//! Sessions with a peer that speaks only version 1, which the test plays.

use cuewire::internal::net::clock::Pong;
use cuewire::internal::net::secure::Secure;
use cuewire::internal::net::transport::EnetTransport;
use cuewire::internal::net::wire::{
    Adjustment, Bounds, Cause, Down, Hello, Moment, Packet, Serials, SoundId, Start, Unpacker, Up, Welcome,
    WirePost,
};
use cuewire::transport::{Connection, Delivery, HostTime, MemoryTransport, Transport, TransportEvent};
use cuewire::{Cents, Ending, HostOptions, JoinOptions, PeerId, Retry, Scope, SessionNotice, SessionTime};
use cuewire_model::Id;

use crate::rig::assert_near;
use crate::stepped::Machines;

const BANK: &str = "
    parameters.rpm = { range = [0, 1], replicate = true }
    events.tune = { play = 'clock', loop = true, sync = 'join' }
    events.solo = { play = 'd1', loop = true, instances = 1 }";

fn send(transport: &mut dyn Transport, to: Connection, message: &impl cuewire::internal::net::wire::Message) {
    let mut packet = Packet::default();
    packet.push(message, &Bounds::default());
    transport.send(to, Delivery::Reliable, &packet.bytes).unwrap();
}

/// The messages of a packet, none of which may be beyond version 1.
fn read<M: cuewire::internal::net::wire::Message + std::fmt::Debug>(packet: &[u8]) -> Vec<M> {
    let mut unpacker = Unpacker::new(packet, Bounds::default(), SessionTime::default());
    let messages = std::iter::from_fn(|| unpacker.next::<M>(&mut Serials::default()).unwrap());
    messages.map(|next| next.0).inspect(|message| assert_eq!(message.needs().0, 0, "{message:?}")).collect()
}

#[test]
fn a_client_falls_back_to_a_server_of_version_1_and_keeps_limits_itself() {
    let listener = MemoryTransport::listen();
    fall_back(Box::new(listener.client()), Box::new(listener));
}

#[test]
fn the_end_of_the_first_connection_does_not_end_the_call_in_version_1() {
    let listener = EnetTransport::listen("127.0.0.1:0".parse().unwrap(), 4).unwrap();
    fall_back(Box::new(EnetTransport::client(listener.local_address()).unwrap()), Box::new(listener));
}

fn fall_back(client: Box<dyn Transport>, listener: Box<dyn Transport>) {
    let mut game = Machines::default();
    let client = game.add(BANK, |it| it.join(JoinOptions::over(client).retry(Retry::Never)));
    let (mut server, mut versions, mut heard) = (Secure::server(listener, None), Vec::new(), Vec::new());
    let mut began = None;
    let mut serve = |server: &mut dyn Transport, now: HostTime| {
        while let Some(event) = server.receive(now) {
            let TransportEvent::Received(from, _, packet) = event else { continue };
            for message in read::<Up>(&packet) {
                let since = SessionTime(now.0 - began.get_or_insert(now).0);
                if let Up::Ping(id) = message {
                    send(server, from, &Down::Pong(Pong { id, received: since, sent: since }));
                }
                let Up::Hello(hello) = message else {
                    heard.push(message);
                    continue;
                };
                versions.push(hello.capabilities.is_some());
                if hello.capabilities.is_some() {
                    send(server, from, &Down::Farewell(Ending::Version(1)));
                    server.disconnect(from);
                    break;
                }
                let (time, bounds, fingerprint) =
                    (SessionTime::default(), Bounds::default(), hello.fingerprint);
                send(
                    server,
                    from,
                    &Down::Welcome(Welcome {
                        peer: PeerId(1),
                        fingerprint,
                        seed: 1,
                        time,
                        bounds,
                        extension: None,
                    }),
                );
                send(server, from, &Down::SnapshotBegins(None));
                send(server, from, &Down::SnapshotEnds);
                for number in 0..2 {
                    let post =
                        WirePost::new(SoundId { poster: PeerId::SERVER, number }, Id::of("solo"), time);
                    let (moment, owner, cause) = (Moment::past(time), PeerId::SERVER, Cause::Posted);
                    send(
                        server,
                        from,
                        &Down::Start(Start { post, moment, owner, lasting: true, cause, past: None }),
                    );
                }
            }
        }
        server.flush(now);
    };
    game.run_beside(0.3, Some(&mut server), &mut serve);
    assert_near(game.all[0].level.into(), 0.1, 1e-3);
    let play = client.event("tune").post_loop().unwrap();
    client.glide_parameter(Scope::Play(play), "rpm", 1.0, 2.0).unwrap();
    game.run_beside(1.5, Some(&mut server), &mut serve);
    assert!(
        heard.iter().any(|it| matches!(it, Up::Report { .. })),
        "it has yet to say all that it says unasked"
    );
    assert_eq!(versions, [true, false]);
    assert!(heard.iter().any(|it| matches!(it, Up::Adjust(_, Adjustment::Parameter(_, 1.0)))), "{heard:?}");
    assert!(matches!(game.all[0].news().next(), Some(SessionNotice::Joined { .. })));
}

#[test]
fn a_server_tells_a_client_of_version_1_what_it_can_in_that_version() {
    let (listener, mut game) = (MemoryTransport::listen(), Machines::default());
    let mut client = Secure::client(Box::new(listener.client()), None);
    let server = game.add(BANK, |it| it.host(HostOptions::over(Box::new(listener))));
    let tune = server.event("tune").post_loop().unwrap();
    server.event("solo").post_loop().unwrap();
    game.run(1.0);
    server.set_pitch(tune, Cents(-1200.0)).unwrap();
    game.run(1.0);
    let mut heard = Vec::new();
    let mut listen = |client: &mut dyn Transport, now: HostTime| {
        while let Some(event) = client.receive(now) {
            match event {
                TransportEvent::Connected(server) => send(client, server, &Up::Hello(Hello::default())),
                TransportEvent::Received(_, _, packet) => heard.extend(read::<Down>(&packet)),
                other => panic!("{other:?}"),
            }
        }
        client.flush(now);
    };
    client.connect(HostTime::default()).unwrap();
    game.run_beside(0.1, Some(&mut client), &mut listen);
    server.event("solo").post_loop().unwrap();
    server.glide_parameter(Scope::Global, "rpm", 1.0, 2.0).unwrap();
    server.set_pitch(tune, Cents(0.0)).unwrap();
    game.run_beside(0.5, Some(&mut client), &mut listen);

    let [
        Down::Welcome(welcome),
        _,
        Down::Start(tune),
        Down::Start(first),
        _,
        Down::Stop(stolen, ..),
        Down::Start(_),
        Down::Value(..),
        Down::Adjust(..),
    ] = &heard[..]
    else {
        panic!("{heard:#?}")
    };
    assert_eq!((welcome.extension, *stolen), (None, first.post.id));
    // It plays the whole age at half speed, and 1.5 s of the clip have gone by.
    assert_near(welcome.time.seconds_since(tune.moment.time), 3.0, 0.05);
}
