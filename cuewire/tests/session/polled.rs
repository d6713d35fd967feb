//! How closely two machines agree whose games move packets only once a frame, in virtual time.

use std::collections::VecDeque;
use std::time::Duration;

use cuewire::internal::net::transport::Dice;
use cuewire::transport::{Connection, HostTime, Outgoing, PolledTransport, TransportEvent};
use cuewire::{Audience, Engine, HostOptions, JoinOptions, Layout, SessionTime};

use crate::support::RATE;

const STEP: f64 = 0.0005;
const CLICKS: std::ops::Range<u32> = 5..12;

/// Seconds between the two speakers for the click on which they differ most. Each way takes 20 to 22 ms.
fn worst_gap(seed: u64, tells_ages: bool) -> f64 {
    let mut dice = Dice::new(seed, 0);
    let mut share = || (dice.bits() >> 11) as f64 / (1u64 << 53) as f64;
    let mut machines = [0, 1].map(|end| {
        let bank = crate::rig::bank("events.click.play = 'click'");
        let (engine, speaker) = Engine::builder(bank).layout(Layout::Mono).offline().unwrap();
        let (bridge, (transport, mailbox)) = (engine.take_bridge().unwrap(), PolledTransport::new());
        match end {
            0 => drop(engine.host(HostOptions::over(Box::new(transport))).unwrap()),
            _ => engine.join(JoinOptions::over(Box::new(transport))).unwrap(),
        }
        (engine, speaker, bridge, mailbox, share() / 60.0, Vec::new())
    });
    let mut wires: [VecDeque<(f64, TransportEvent)>; 2] = Default::default();
    for step in 0..(f64::from(CLICKS.end) / STEP) as u32 {
        let now = f64::from(step) * STEP;
        for (end, (engine, speaker, bridge, mailbox, next_frame, heard)) in machines.iter_mut().enumerate() {
            let clock = HostTime(0).plus_seconds(now + 123.456 * end as f64);
            engine.internals().set_time(clock);
            if now >= *next_frame {
                *next_frame += 1.0 / 60.0;
                while let Some((arrived, event)) = wires[end].pop_front_if(|letter| letter.0 <= now) {
                    let age = if tells_ages { now - arrived } else { 0.0 };
                    mailbox.deliver(event, Duration::from_secs_f64(age)).unwrap();
                }
                while let Some(outgoing) = mailbox.next_outgoing() {
                    let arrival = now + 0.02 + 0.002 * share();
                    if let Outgoing::Send(to, delivery, message) = outgoing {
                        wires[1 - end].push_back((arrival, TransportEvent::Received(to, delivery, message)));
                    } else {
                        let connected = (arrival, TransportEvent::Connected(Connection(1)));
                        wires.iter_mut().for_each(|wire| wire.push_back(connected.clone()));
                    }
                }
            }
            if end == 0 && step == (4.0 / STEP) as u32 {
                for start in CLICKS.map(|second| SessionTime::from_seconds(second.into())) {
                    engine.event("click").to(Audience::All).start(start).post().unwrap();
                }
            }
            bridge.step(&|| clock);
            let mut block = [0.0; (STEP * RATE as f64) as usize];
            speaker.stamp_callback(clock, 0.0);
            speaker.render(&mut block);
            heard.extend(block.iter().position(|&it| it > 0.4).map(|at| now + at as f64 / f64::from(RATE)));
        }
    }
    let [server, client] = machines.map(|machine| machine.5);
    assert_eq!([server.len(), client.len()], [CLICKS.len(); 2]);
    server.iter().zip(client).map(|(one, other)| (one - other).abs()).fold(0.0, f64::max)
}

#[test]
fn peers_that_poll_at_60_hz_agree_far_better_than_a_frame() {
    let seeds = std::env::var("CUEWIRE_SEEDS").map_or(3, |count| count.parse().unwrap());
    // With no ages, a wait of up to a frame hides in each direction, and the clock may be out by half of it.
    for (tells_ages, bound) in [(true, 0.002), (false, 0.002 + 0.5 / 60.0)] {
        let mut gaps = Vec::from_iter((0..seeds).map(|seed| worst_gap(seed, tells_ages)));
        gaps.sort_by(f64::total_cmp);
        let (median, worst) = (gaps[gaps.len() / 2], gaps[gaps.len() - 1]);
        println!("ages told: {tells_ages}; median {:.2} ms, worst {:.2} ms", median * 1e3, worst * 1e3);
        assert!(worst < bound, "{gaps:?}");
    }
}
