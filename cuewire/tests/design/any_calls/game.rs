//! A game that makes any call with any numbers.

use cuewire::{
    Audience, Axes, Bank, Batch, Cents, Combine, Doppler, Duck, Emitter, Engine, Frame, Key, Listener,
    LiveFormat, LiveSource, Play, Plays, Portal, Quantize, Result, Room, Scope, SessionTime,
};

use super::bank::{BUSES, EVENTS};
use super::numbers::Numbers;
use crate::random_bank::Random;

pub const ROOMS: [&str; 3] = ["hall", "cellar", "yard"];
const PORTALS: [&str; 3] = ["door", "gate", "window"];
const PEERS: [&str; 3] = ["server", "ana", "bo"];
const SCENES: [&str; 2] = ["town", "mine"];
const PARAMETERS: [&str; 2] = ["p", "rpm"];
const SWITCHES: [&str; 2] = ["s", "gear"];
const VALUES: [&str; 2] = ["one", "two"];

pub struct Game {
    pub engine: Engine,
    /// Whether it schedules calls for any time at all, or only within a second or so.
    pub looks_far: bool,
    /// Every one that it has used.
    pub emitters: Vec<Emitter>,
    any: Numbers,
    banks: [Bank; 2],
    plays: Vec<Play>,
    sources: Vec<LiveSource>,
    batch: Option<Batch>,
    tick: u64,
}

impl Game {
    pub fn new(engine: Engine, other_bank: Bank, seed: u64) -> Self {
        let mut dice = Random(!seed);
        let (odds, looks_far) = (dice.one_of(&[3, 8, 30]), dice.below(2) == 0);
        Self {
            emitters: vec![Emitter::entity(1), Emitter::entity(2), engine.new_emitter()],
            banks: [engine.bank(), other_bank],
            engine,
            looks_far,
            any: Numbers { dice, odds },
            plays: Vec::new(),
            sources: Vec::new(),
            batch: None,
            tick: 0,
        }
    }

    /// Makes one call, which may be refused.
    pub fn call(&mut self) -> Result<()> {
        let engine = &self.view()?;
        match self.any.below(20) {
            0..6 => self.post(engine),
            6..9 => self.change_plays(engine),
            9..11 => self.change_values(engine),
            11..14 => self.change_space(engine),
            14 => self.change_rooms(engine),
            15 => self.change_mix(engine),
            16 => self.roll_back(),
            17 => self.change_session(engine),
            18 => self.feed(),
            _ => self.do_upkeep(engine),
        }
    }

    /// Lets go of all that could start a sound later.
    pub fn let_go(&mut self) {
        (self.batch, self.sources) = (None, Vec::new());
        // Posts that waited to be confirmed may find the queue full.
        while self.engine.forget_ticks().is_err() {}
    }

    fn view(&mut self) -> Result<Engine> {
        let plain = self.engine.clone();
        let engine = match self.any.below(10) {
            0 => plain.at(self.frame()),
            1 => plain.at_time(self.time()),
            2 => plain.quantized(self.line())?,
            _ => plain,
        };
        if !self.any.one_in(4) {
            return Ok(engine);
        }
        let tick = if self.any.one_in(10) { self.any.whole(self.tick, 50) } else { self.tick };
        let tick = tick.saturating_add(self.any.below(2));
        engine.tick(tick).inspect(|_| self.tick = tick)
    }

    fn frame(&mut self) -> Frame {
        let now = self.engine.frame().0;
        let frame = self.any.whole(now.saturating_sub(500), 2000);
        Frame(if self.looks_far { frame } else { frame.min(now + 2000) })
    }

    fn time(&mut self) -> SessionTime {
        let now = self.engine.session_time();
        let time = SessionTime::from_seconds(now.seconds() + self.any.wide(-0.02, 0.1));
        if self.looks_far { time } else { time.min(now.plus_seconds(0.1)) }
    }

    fn line(&mut self) -> Quantize {
        let beats = self.any.wide(0.1, 2.0);
        let beats = if self.looks_far || !beats.is_finite() { beats } else { beats.min(2.0) };
        self.any.one_of(&[Quantize::Beat, Quantize::Bar, Quantize::Beats(beats)])
    }

    /// One of the latest, a stale one, or one that it was never given.
    fn play(&mut self) -> Play {
        let reach = self.any.one_of(&[3, 10, 1000]).min(self.plays.len() as u64);
        match reach == 0 || self.any.one_in(8) {
            true => Play::from_bits(self.any.whole(0, 200)),
            false => self.plays[self.plays.len() - 1 - self.any.below(reach) as usize],
        }
    }

    fn emitter(&mut self) -> Emitter {
        match self.any.below(40) {
            0 => self.emitters.push(Emitter::from_bits(self.any.whole(0, 9))),
            1 => self.emitters.push(Emitter::entity(self.any.whole(0, 9) as u32)),
            _ => {}
        }
        self.any.one_of(&self.emitters)
    }

    fn post(&mut self, engine: &Engine) -> Result<()> {
        let peers = [(); 2].map(|()| self.any.name(&PEERS).into());
        let event = self.any.name(&EVENTS);
        let mut post = engine.event(event);
        for _ in 0..self.any.one_of(&[0, 1, 2, 3, 8]) {
            post = match self.any.below(20) {
                0..3 => post.emitter(self.emitter()),
                3 | 4 => post.position(self.any.point()),
                5 => post.volume(self.any.volume()),
                6 => post.pitch(self.any.pitch()),
                7 => post.parameter(self.any.name(&PARAMETERS), self.any.real(0.0, 1.0)),
                8 => post.switch(self.any.name(&SWITCHES), self.any.name(&VALUES)),
                9 => post.at(self.frame()),
                10 => post.start(self.time()),
                11 => post.quantize(self.line()),
                12 => post.age(self.any.wide(0.0, 0.3)),
                13 => post.key(Key {
                    tick: self.any.whole(self.tick, 2),
                    emitter: self.any.whole(0, 2) as u32,
                    ordinal: self.any.whole(0, 1) as u32,
                }),
                14 => post.count(self.any.whole(0, 9)),
                15 => post.scene(self.any.name(&SCENES)),
                16 => post.independent(self.any.one_in(2)),
                17 => post.to(Audience::All),
                _ => post.to(self.any.one_of(&[
                    Audience::AllBut(peers[0]),
                    Audience::Peers(&peers),
                    Audience::Peers(&[]),
                    Audience::Group("red"),
                ])),
            };
        }
        let play = if event == "chat" && !self.any.one_in(4) {
            let format = LiveFormat::new(self.any.whole(8000, 90_000) as u32, self.any.whole(1, 3) as usize);
            let format = format.buffer(self.any.wide(0.01, 0.03)).drift_correction(self.any.one_in(2));
            let source = post.post_live(format)?;
            self.sources.push_mut(source).play()
        } else if self.any.one_in(4) {
            post.post_loop()?
        } else {
            post.post()?
        };
        self.plays.push(play);
        Ok(())
    }

    fn change_plays(&mut self, engine: &Engine) -> Result<()> {
        let (play, emitter, any) = (self.play(), self.emitter(), &mut self.any);
        let plays = match any.below(12) {
            0 => Plays::All,
            1 | 2 => Plays::Event(any.name(&EVENTS)),
            3 | 4 => Plays::Bus(any.name(&BUSES)),
            5 | 6 => emitter.into(),
            _ => play.into(),
        };
        match any.below(10) {
            0 => engine.stop(plays),
            1 => engine.fade_out(plays, any.seconds()),
            2 => engine.pause(plays),
            3 | 4 => engine.resume(plays),
            5 | 6 => engine.set_volume(play, any.volume(), any.seconds()),
            7 | 8 => engine.set_pitch(play, any.pitch()),
            _ => engine.set_position(play, any.point()),
        }
    }

    fn change_values(&mut self, engine: &Engine) -> Result<()> {
        let (scopes, any) = ([Scope::Global, self.play().into(), self.emitter().into()], &mut self.any);
        let scope = any.one_of(&scopes);
        match any.below(7) {
            0 | 1 => engine.set_parameter(scope, any.name(&PARAMETERS), any.real(0.0, 1.0)),
            2 => engine.glide_parameter(scope, any.name(&PARAMETERS), any.real(0.0, 1.0), any.seconds()),
            3 | 4 => engine.set_switch(scope, any.name(&SWITCHES), any.name(&VALUES)),
            5 => engine.unset(scope, any.name(&["p", "rpm", "s", "gear"])),
            _ if self.looks_far => engine.set_tempo(any.wide(1.0, 1000.0), any.whole(1, 7) as u32),
            _ => engine.set_tempo(any.one_of(&[600.0, 1000.0]), any.one_of(&[1, 3])),
        }
    }

    fn change_space(&mut self, engine: &Engine) -> Result<()> {
        let (emitter, any) = (self.emitter(), &mut self.any);
        match any.below(18) {
            0..4 => engine.set_emitter(emitter, any.pose()),
            4 => engine.set_emitters(self.emitters.iter().map(|&emitter| (emitter, any.pose()))),
            5 => engine.destroy_emitter(emitter),
            6 => engine.set_occlusion(emitter, any.real(0.0, 1.0)),
            7 => engine.set_obstruction(emitter, any.real(0.0, 1.0)),
            8 => engine.set_positions(
                emitter,
                &any.points(64),
                any.one_of(&[Combine::Sources, Combine::Directions]),
            ),
            9 | 10 => engine.set_listener(any.pose()),
            11 => engine.set_listener(
                Listener::new(any.pose()).index(any.whole(0, 4) as usize).distance_from(any.point()),
            ),
            12 => engine.remove_listener(any.whole(0, 4) as usize),
            13 => {
                let mut doppler = Doppler::default();
                (doppler.scale, doppler.speed_of_sound) = (any.real(0.0, 3.0), any.real(1.0, 400.0));
                doppler.limit = Cents(any.real(0.0, 4800.0));
                engine.set_doppler(doppler)
            }
            14 => engine.set_full_occlusion(any.volume(), any.cutoff_hz()),
            15 => engine.set_full_obstruction(any.volume(), any.cutoff_hz()),
            16 => {
                let axes = [Axes::LeftHandedYUp, Axes::RightHandedZUp, Axes::LeftHandedZUp];
                engine.set_coordinates(any.one_of(&axes), any.real(0.5, 2.0))
            }
            _ => {
                self.emitters.push(engine.new_emitter());
                Ok(())
            }
        }
    }

    fn change_rooms(&mut self, engine: &Engine) -> Result<()> {
        let any = &mut self.any;
        let (room, portal) = (any.one_of(&ROOMS), any.name(&PORTALS));
        match any.below(12) {
            0..5 => {
                let shape = match any.one_in(2) {
                    true => Room::cuboid(any.pose(), [(); 3].map(|()| any.real(1.0, 20.0))),
                    false => Room::sphere(any.point(), any.real(1.0, 12.0)),
                };
                let shape = match any.below(3) {
                    0 => shape.walls(any.volume(), any.cutoff_hz()),
                    1 => shape.ambience(any.name(&EVENTS)),
                    _ => shape.reverb(any.name(&BUSES), any.volume()),
                };
                engine.set_room(room, shape)
            }
            5 | 6 => {
                let way = Portal::between(room, any.name(&ROOMS), any.point());
                engine.set_portal(portal, way.width(any.real(0.5, 3.0)).openness(any.real(0.0, 1.0)))
            }
            7 | 8 => engine.set_portal(
                portal,
                Portal::to_outdoors(room, any.point()).closed(any.volume(), any.cutoff_hz()),
            ),
            9 => engine.set_openness(portal, any.real(0.0, 1.0)),
            10 => engine.remove_portal(portal),
            _ => engine.remove_room(room),
        }
    }

    fn change_mix(&mut self, engine: &Engine) -> Result<()> {
        let any = &mut self.any;
        let bus = any.name(&BUSES);
        match any.below(9) {
            0 => engine.set_bus_volume(bus, any.volume(), 0.0),
            1 => engine.set_bus_volume(bus, any.volume(), any.seconds()),
            2 => engine.set_player_volume(bus, any.volume()),
            3 => engine.set_mute(bus, any.one_in(3)),
            4 => engine.set_solo(bus, any.one_in(3)),
            5 => engine.set_state(any.name(&["game"]), any.name(&["calm", "paused"])),
            6 => engine.leave_state(any.name(&["game"])),
            // A duck cannot be taken back, and on the master it would hide the probe.
            7 => {
                let duck =
                    Duck::new(any.volume(), any.seconds()).attack(any.seconds()).release(any.seconds());
                engine.duck(any.name(&BUSES[1..]), duck)
            }
            _ => engine.clear_tails(bus),
        }
    }

    fn roll_back(&mut self) -> Result<()> {
        let (engine, any) = (&self.engine, &mut self.any);
        let tick = any.whole(self.tick.saturating_sub(6), 6);
        match any.below(12) {
            0..4 => engine.roll_back(tick).inspect(|()| self.tick = self.tick.min(tick)),
            4..9 => engine.end_rollback(),
            9 => engine.confirm_tick(tick),
            10 => engine.forget_ticks().inspect(|()| self.tick = 0),
            _ => engine.set_rollback_tolerance(any.whole(0, 4) as u32),
        }
    }

    fn change_session(&mut self, engine: &Engine) -> Result<()> {
        let (entity, any) = (self.emitter(), &mut self.any);
        let peer = any.name(&PEERS);
        match any.below(14) {
            0 | 1 => engine.enter_scene(any.name(&SCENES)),
            2 => engine.leave_scene(any.name(&SCENES)),
            3 => engine.publish(entity, !any.one_in(3)),
            4 => engine.claim(entity),
            5 => engine.set_owner(entity, (!any.one_in(3)).then(|| peer.into())),
            6 => engine.hide(entity, peer, any.one_in(2)),
            7 => engine.add_to_group(peer, "red"),
            8 => engine.remove_from_group(peer, "red"),
            9 => engine.set_peer_listeners(peer, &any.points(4)),
            10 => engine.set_playout_delay(any.wide(0.0, 0.2)),
            11 => engine.set_latency_offset(any.wide(-0.05, 0.05)),
            12 if self.looks_far && any.one_in(4) => engine
                .supply_time(SessionTime::from_seconds(engine.session_time().seconds() + any.wide(0.0, 0.1))),
            13 if any.one_in(20) => engine.kick(peer, any.name(&["idle"])),
            _ => engine.resync(),
        }
    }

    fn feed(&mut self) -> Result<()> {
        let any = &mut self.any;
        if any.one_in(6) {
            self.sources.pop();
        }
        self.sources.iter_mut().try_for_each(|source| {
            let level = any.real(-1.0, 1.0);
            let samples: Vec<_> =
                (0..any.one_of(&[0, 1, 600, 1800])).map(|at| [level, -level][at / 7 % 2]).collect();
            assert!(source.status().buffered.is_finite() && source.status().trim_ppm.is_finite());
            source.push(&samples).map(drop)
        })
    }

    fn do_upkeep(&mut self, engine: &Engine) -> Result<()> {
        let (play, any) = (self.play(), &mut self.any);
        match any.below(16) {
            0 => engine.set_bank(self.banks[any.below(2) as usize].clone())?,
            1 if engine.bank().events().any(|event| event == "level") => engine.unload_bank("level.toml")?,
            1 => engine.load_bank("level.toml")?,
            2 if any.one_in(4) => engine.reload_banks()?,
            3 => self.batch = Some(engine.batch()),
            4..9 => self.batch = None,
            _ => {
                let meter = engine.meter(any.name(&BUSES))?;
                assert!(meter.peak.0.is_finite() && meter.rms.0.is_finite(), "{meter:?}");
                assert!(engine.playhead(play).is_none_or(f64::is_finite));
                assert!(engine.musical_time().is_none_or(|time| time.beat.is_finite()));
                let budget = any.whole(0, 4) as usize;
                assert!(engine.rays(budget).len() <= budget);
            }
        }
        Ok(())
    }
}
