//! A game that already talks over `renet` carries Cuewire's messages on two more channels, with no socket of ours.
//!
//! To stay self-contained, the server and the client share a process and hand each other their packets. A real game
//! moves them with `renet_netcode` or `renet_steam`, and nothing else changes.

mod transport;

use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cuewire::{Audience, Bank, Engine, HostOptions, JoinOptions, Notice, SessionNotice};
use renet::{ConnectionConfig, RenetClient, RenetServer};

use crate::transport::{RenetTransport, with_sound_channels};

const TICK: Duration = Duration::from_millis(10);
const PLAYER: u64 = 7;

fn main() -> Result<(), Box<dyn Error>> {
    let config = with_sound_channels(ConnectionConfig::default());
    let (mut net_server, mut net_client) = (RenetServer::new(config.clone()), RenetClient::new(config));
    net_server.add_connection(PLAYER);
    net_client.set_connected();
    let (net_server, net_client) = (Arc::new(Mutex::new(net_server)), Arc::new(Mutex::new(net_client)));

    let bank = Bank::builder()
        .text("bank.toml", "events.horn.play = 'horn'")
        .clip("horn", 48_000, 1, &[0.5; 4800])
        .build()?;
    let server = Engine::builder(bank.clone()).inert()?;
    server.host(HostOptions::over(Box::new(RenetTransport::new(Arc::clone(&net_server)))))?;
    let (client, mut renderer) = Engine::builder(bank).build()?;
    client.join(JoinOptions::over(Box::new(RenetTransport::new(Arc::clone(&net_client)))).name("ana"))?;

    let mut samples = [0.0; 2 * 480];
    for tick in 0..3000 {
        {
            let (mut net_server, mut net_client) = (net_server.lock().unwrap(), net_client.lock().unwrap());
            net_server.update(TICK);
            net_client.update(TICK);
            net_server.process_local_client(PLAYER, &mut net_client)?;
        }
        while let Some(notice) = server.next_notice() {
            if let Notice::Session(SessionNotice::PeerJoined { name, .. }) = notice {
                println!("tick {tick}: {name} has joined, and the server sounds the horn");
                server.event("horn").to(Audience::All).post()?;
            }
        }
        renderer.render(&mut samples);
        if samples.iter().any(|&sample| sample != 0.0) {
            println!("tick {tick}: ana hears it");
            return Ok(());
        }
        std::thread::sleep(TICK);
    }
    Err("the horn was never heard".into())
}
