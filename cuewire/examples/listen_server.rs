//! A listen server: one player hosts, and a friend joins late and hears the campfire that is burning already.
//!
//! `cargo run --example listen_server [OUTPUT]`, where OUTPUT is the friend's: a device, `null` or a WAV file.
//! Both players are in this process, and talk over UDP on loopback.

use std::error::Error;
use std::time::{Duration, Instant};

use cuewire::{
    Audience, Bank, Engine, Happened, HostOptions, JoinOptions, Notice, Origin, Output, SessionKey,
    SessionNotice,
};

const BANK: &str = r#"
[events.campfire]
play = "crackle"
loop = true
range = [2, 30]
sync = "join"

[events.knock]
play = "wood"
vary_cents = 200
range = [2, 30]
"#;

fn main() -> Result<(), Box<dyn Error>> {
    let output = std::env::args().nth(1).map_or(Ok(Output::default()), |name| name.parse())?;
    play(output).map(drop)
}

/// Gives what the friend heard, and where each sound came from.
fn play(output: Output) -> Result<Vec<(String, Origin)>, Box<dyn Error>> {
    // A game would write `Bank::open("sounds/bank.toml")`. This one makes its sounds up.
    let sound =
        |frames: u16, sample: fn(f32) -> f32| (0..frames).map(f32::from).map(sample).collect::<Vec<_>>();
    let bank = Bank::builder()
        .text("bank.toml", BANK)
        .clip(
            "crackle",
            48_000,
            1,
            &sound(48_000, |frame| 0.1 * (frame * frame).sin() * (frame * 0.002).sin().powi(8)),
        )
        .clip("wood", 48_000, 1, &sound(9600, |frame| 0.5 * (frame * 0.03).sin() * (frame / -900.0).exp()))
        .build()?;

    // The game's lobby would hand the key and the address to the friend.
    let key = SessionKey::generate()?;
    let host = Engine::builder(bank.clone()).output(Output::null()).start()?;
    let address = host.host(HostOptions::listen("127.0.0.1:0").key(key.clone()))?.ok_or("no address")?;
    let campfire = host.event("campfire").position([-3.0, 0.0, -2.0]).post_loop()?;

    let friend = Engine::builder(bank).output(output).start()?;
    friend.join(JoinOptions::connect(address).key(key).name("bo"))?;

    let (mut heard, began) = (Vec::new(), Instant::now());
    while began.elapsed() < Duration::from_secs(30) {
        while let Some(notice) = host.next_notice() {
            if let Notice::Session(SessionNotice::PeerJoined { name, .. }) = notice {
                println!("{name} has joined");
            }
        }
        match friend.next_notice() {
            Some(Notice::Play { event, origin, what: Happened::Started, .. }) => {
                println!("the friend hears {event}, from {origin:?}");
                heard.push((event.to_string(), origin));
                if event == "campfire" {
                    host.event("knock").position([4.0, 0.0, 0.0]).to(Audience::All).post()?;
                }
            }
            Some(Notice::Play { event, what: Happened::Looped, .. })
                if event == "campfire" && heard.len() == 2 =>
            {
                host.fade_out(campfire, 0.5)?;
            }
            Some(Notice::Play { event, what: Happened::Finished(_), .. }) if event == "campfire" => {
                return Ok(heard);
            }
            Some(Notice::Session(SessionNotice::Ended { cause, .. })) => return Err(cause.into()),
            Some(_) => {}
            None => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    Err("the campfire never went out".into())
}

#[test]
fn the_friend_gets_the_loop_from_a_snapshot_and_the_knock_as_it_happens() {
    let expected = [("campfire".to_owned(), Origin::Snapshot), ("knock".to_owned(), Origin::Network)];
    assert_eq!(play(Output::null()).unwrap(), expected);
}
