//! The demo's game: one loop that plays the part of a server and of two players, through the public API alone.

use std::net::SocketAddr;
use std::thread::sleep;
use std::time::{Duration, Instant};

use cuewire::{
    Audience, Decibels, Emitter, Engine, HostOptions, JoinOptions, Notice, Play, Quantize, Scope,
    SessionNotice,
};
use serde_json::json;

use super::level::{self, ANA, BEN, CAR, Route};
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;

const GAME_FRAME: Duration = Duration::from_millis(16);
const SECONDS: f32 = 53.0;
const STRIDE_SECONDS: f32 = 0.5;
const CAR_ENTITY: Emitter = Emitter::entity(1);

/// Three engines that share nothing but their bank and the network.
pub struct Cast {
    pub server: Engine,
    pub ana: Engine,
    pub ben: Engine,
    /// Both players are on one device, so only one is let through at a time.
    pub shares_speakers: bool,
}

struct Game<'a> {
    cast: &'a Cast,
    console: &'a Console,
    address: SocketAddr,
    /// This frame covers the time after the first, up to the second.
    frame: (f32, f32),
    motor: Option<Play>,
}

pub fn perform(cast: &Cast, console: &Console) -> Outcome {
    let interrupt = Interrupt::watch()?;
    let address = cast.server.host(HostOptions::listen("127.0.0.1:0"))?;
    let address = address.ok_or_else(|| Failure::new("the server has no address"))?;
    let mut game = Game { cast, console, address, frame: (0.0, -1.0), motor: None };
    let began = Instant::now();
    while game.frame.1 < SECONDS && !interrupt.is_raised() {
        game.frame = (game.frame.1, began.elapsed().as_secs_f32());
        game.move_everything()?;
        game.in_the_yard()?;
        game.through_the_rooms()?;
        game.in_the_cellar()?;
        game.read_notices()?;
        sleep(GAME_FRAME);
    }
    game.sum_up()
}

impl Game<'_> {
    fn reaches(&self, time: f32) -> bool {
        self.frame.0 < time && time <= self.frame.1
    }

    fn say(&self, text: &str) -> Outcome {
        let time = self.frame.1;
        self.console.report(&json!({ "at": time, "text": text }), format_args!("{time:5.1} s  {text}"))
    }

    fn in_the_yard(&mut self) -> Outcome {
        let Cast { server, ana, ben, shares_speakers } = self.cast;
        if self.reaches(0.0) {
            self.say(&format!(
                "A server starts the music, at {}. You hear what its first player, Ana, hears.",
                self.address
            ))?;
            server.set_parameter(Scope::Global, "intensity", 1.0)?;
            server.event("score").post_loop()?;
            server.event("generator").position(level::GENERATOR).post_loop()?;
            level::build(ana)?;
            ana.join(JoinOptions::connect(self.address).name("ana"))?;
        }
        if self.reaches(3.0) {
            self.say("The server sends a car past. Ana's machine works out its direction, distance and Doppler shift.")?;
            self.motor = Some(server.event("motor").emitter(CAR_ENTITY).post_loop()?);
            server.set_parameter(Scope::Emitter(CAR_ENTITY), "rpm", 4200.0)?;
        }
        if self.reaches(9.0) {
            self.say("Ben connects, late. He is sent what is playing, and since when.")?;
            if *shares_speakers {
                ben.set_bus_volume("master", Decibels::SILENCE, 0.0)?;
            }
            level::build(ben)?;
            ben.join(JoinOptions::connect(self.address).name("ben"))?;
        }
        if self.reaches(11.5) {
            self.motor.take().map_or(Ok(()), |motor| server.stop(motor))?;
            self.say("From here you hear Ben's machine. His music is locked to the same clock, so no beat is lost.")?;
            if *shares_speakers {
                ana.set_bus_volume("master", Decibels::SILENCE, 0.05)?;
                ben.set_bus_volume("master", Decibels(0.0), 0.05)?;
            }
        }
        if self.reaches(13.0) {
            self.say("Ana comes from the left, over gravel and onto a porch. Both hear the same variation of each step.")?;
        }
        if self.reaches(17.5) {
            self.say("She speaks, and the music makes room.")?;
            ana.event("greeting").position(ANA.at(17.5).0).to(Audience::All).post()?;
        }
        if self.reaches(20.7) {
            self.say("The server asks for a chime and drums. On both machines they wait for the same bar.")?;
            server.event("discovery").to(Audience::All).post()?;
            server.quantized(Quantize::Bar)?.set_parameter(Scope::Global, "intensity", 2.0)?;
        }
        Ok(())
    }

    fn through_the_rooms(&mut self) -> Outcome {
        let Cast { server, ana, ben, .. } = self.cast;
        if self.reaches(25.0) {
            self.say("Ben opens the workshop and walks in, past a generator on his right.")?;
            server.set_switch(Scope::Global, "mood", "quiet")?;
            ben.event("door_open").position([0.0, 0.0, 4.2]).to(Audience::All).post()?;
        }
        if self.reaches(30.2) {
            self.say(
                "In the stone hall his steps ring, and the generator comes from the doorway behind him.",
            )?;
        }
        if self.reaches(32.0) {
            self.say("That door closes.")?;
            server.event("door_close").position([0.4, 0.0, -4.2]).to(Audience::All).post()?;
        }
        if self.reaches(35.0) {
            self.say("The third room is a cellar, whose own sound fades in through the arch.")?;
        }
        let share_of = |start: f32, seconds: f32| ((self.frame.1 - start) / seconds).clamp(0.0, 1.0);
        for player in [ana, ben].into_iter().filter(|_| self.frame.1 >= 25.0) {
            player.set_openness("front", share_of(25.1, 0.7))?;
            player.set_openness("inner", 1.0 - share_of(32.1, 0.25))?;
            if self.reaches(SECONDS - 1.2) {
                player.fade_out(cuewire::Plays::All, 1.0)?;
            }
        }
        Ok(())
    }

    fn in_the_cellar(&self) -> Outcome {
        for (time, mood, text) in [
            (
                37.0,
                "tension",
                "Something is down here. The server only sets a switch, and the score does the rest.",
            ),
            (
                41.0,
                "combat",
                "A fight. On the next beat a fill leads to a faster tempo, on both machines at once.",
            ),
            (47.0, "victory", "It is won, and the music ends on the bar."),
        ] {
            if self.reaches(time) {
                self.say(text)?;
                self.cast.server.set_switch(Scope::Global, "mood", mood)?;
            }
        }
        if self.reaches(44.5) {
            self.say("Ben lands a blow, and its stinger waits for the beat.")?;
            self.cast.ben.event("strike").to(Audience::All).post()?;
        }
        Ok(())
    }

    fn move_everything(&self) -> Outcome {
        let (Cast { server, ana, ben, .. }, time) = (self.cast, self.frame.1);
        for engine in [server, ana, ben] {
            engine.set_emitter(CAR_ENTITY, CAR.pose(time))?;
        }
        self.walk(ana, &ANA)?;
        self.walk(ben, &BEN)
    }

    fn walk(&self, player: &Engine, route: &Route) -> Outcome {
        let ([x, y, z], velocity) = route.at(self.frame.1);
        player.set_listener([x, y, z])?;
        let last_stride = (self.frame.1 / STRIDE_SECONDS).floor() * STRIDE_SECONDS;
        if velocity != [0.0; 3] && self.reaches(last_stride) {
            let step = player
                .event("footstep")
                .position([x, y - 1.5, z])
                .switch("surface", level::surface([x, y, z]));
            step.to(Audience::All).post()?;
        }
        Ok(())
    }

    /// The story would be untrue if a player were cut off or lost its output.
    fn read_notices(&self) -> Outcome {
        for (name, engine) in [("Ana", &self.cast.ana), ("Ben", &self.cast.ben)] {
            while let Some(notice) = engine.next_notice() {
                match notice {
                    Notice::OutputLost { message, .. } => {
                        self.console.note(format_args!("{name}: {message}"))
                    }
                    Notice::Session(SessionNotice::Ended { .. }) => {
                        return Err(Failure::new(format_args!(
                            "{name} has lost the server: {}",
                            json!(notice)
                        )));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn sum_up(&self) -> Outcome {
        let status = self.cast.server.session_status();
        let bytes: u64 = status.peers.iter().map(|peer| peer.bytes_sent + peer.bytes_received).sum();
        self.say(&format!(
            "No sample crossed the network: the server sent and received {} kB in all.",
            bytes.div_ceil(1000)
        ))
    }
}
