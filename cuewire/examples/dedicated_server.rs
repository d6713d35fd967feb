//! A dedicated server with the game's own rules. It needs no sound device and no sound files.
//!
//! `CUEWIRE_KEY=secret cargo run --example dedicated_server HOST:PORT`

use std::error::Error;
use std::net::SocketAddr;
use std::time::Duration;

use cuewire::{Bank, BankBuilder, Emitter, Engine, HostOptions, Notice, SessionKey, SessionNotice};

const BANK: &str = r#"
[events.music]
play = "music.ogg"
loop = true
sync = "locked"
server_only = true

[events.shot]
play = "shot.ogg"
range = [2, 120]
max_post_rate_hz = 12
"#;

fn main() -> Result<(), Box<dyn Error>> {
    let address = std::env::args().nth(1).ok_or("usage: dedicated_server HOST:PORT")?;
    let passphrase =
        std::env::var("CUEWIRE_KEY").map_err(|_| "set CUEWIRE_KEY to the session's passphrase")?;
    let (server, address) = start(&address, SessionKey::from_passphrase(&passphrase))?;
    println!("listening on {address}");
    loop {
        tick(&server)?;
        std::thread::sleep(Duration::from_secs(1) / 30);
    }
}

fn bank() -> BankBuilder {
    Bank::builder().text("bank.toml", BANK).without_audio()
}

fn start(address: &str, key: SessionKey) -> Result<(Engine, SocketAddr), Box<dyn Error>> {
    let options = HostOptions::listen(address)
        .key(key)
        .culling(true)
        .admission(|applicant| {
            // A real ticket would be signed by the game's matchmaker.
            let team = ["red", "blue"].into_iter().find(|team| team.as_bytes() == applicant.ticket());
            applicant.add_to_group(team.ok_or("the ticket names no team")?);
            Ok(())
        })
        .validator(|post| if post.volume().0 > 0.0 { Err("too loud".into()) } else { Ok(()) });
    let server = Engine::builder(bank().build()?).inert()?;
    let address = server.host(options)?.ok_or("no address")?;
    server.set_tempo(110.0, 4)?;
    server.event("music").post_loop()?;
    Ok((server, address))
}

/// One step of the game. Each player's character has the player's id for its network id.
fn tick(server: &Engine) -> cuewire::Result<()> {
    while let Some(notice) = server.next_notice() {
        match notice {
            Notice::Session(SessionNotice::PeerJoined { peer, name, .. }) => {
                println!("{name:?} joins as {peer}");
                let (character, spawn) = (Emitter::entity(peer.0), [peer.0 as f32 * 5.0, 0.0, 0.0]);
                server.set_owner(character, Some(peer.into()))?;
                // The game would repeat these two as the character moves. Culling then takes no client's word.
                server.set_emitter(character, spawn)?;
                server.set_peer_listeners(peer, &[spawn])?;
            }
            Notice::Session(SessionNotice::PeerDisconnected { peer, cause, .. }) => {
                println!("{peer} is gone: {cause}");
                server.destroy_emitter(Emitter::entity(peer.0))?;
            }
            _ => {}
        }
    }
    Ok(())
}

#[test]
fn a_player_with_a_ticket_gets_the_music_and_a_character() {
    let key = SessionKey::generate().unwrap();
    let (server, address) = start("127.0.0.1:0", key.clone()).unwrap();
    let player = Engine::builder(bank().build().unwrap()).inert().unwrap();
    player.join(cuewire::JoinOptions::connect(address).key(key).ticket("red")).unwrap();
    let owns = (0..3000).any(|_| {
        tick(&server).unwrap();
        std::thread::sleep(Duration::from_millis(10));
        matches!(
            player.next_notice(),
            Some(Notice::Session(SessionNotice::Ownership { entity: 1, owned: true, .. }))
        )
    });
    assert!(owns);
    assert_eq!(player.session_loops()[0].event, "music");
}
