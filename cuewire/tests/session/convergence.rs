//! After random joins, leaves, scene changes, loss and partitions, all peers agree.
//!
//! Each event is a constant level of its own, so a peer's output is the sum of what it plays: a loop that is missing,
//! doubled or stuck changes it. `CUEWIRE_SEEDS=1000` runs them all, and `CUEWIRE_SEEDS=17..18` one.

use std::fmt::Write;

use cuewire::internal::net::transport::Dice;
use cuewire::simulate::Simulation;
use cuewire::{Bank, Emitter, Engine, Notice, Peer, Play, Scene, Scope, SessionPhase};

const QUICK_SEEDS: u64 = 16;
const RATE: u32 = 8000;
const PEERS: [&str; 4] = ["ana", "bo", "cy", "di"];
const SCENES: [&str; 2] = ["cave", "town"];
/// Each event is posted once at most.
const LOOPS: usize = 14;
const STORM: f64 = 25.0;
/// Long enough for a timeout, the longest back-off, and resends on a bad link.
const CALM: f64 = 35.0;
/// Listeners stand at one of these, and 3D loops at the first, at full level there and silent at the second.
const PLACES: [[f32; 3]; 2] = [[0.0; 3], [500.0, 0.0, 0.0]];

fn loop_level(index: usize) -> f32 {
    (1 << index) as f32 / 65_536.0
}

/// What the three probes add for each choice of their value, below and above the loops' bits.
fn probe_level(probe: usize, choice: usize) -> f32 {
    choice as f32 * [0.25, 0.5, 1.0][probe]
}

fn scene_of(index: usize) -> Option<&'static str> {
    SCENES.get(index % 4).copied()
}

fn is_3d(index: usize) -> bool {
    index.is_multiple_of(3)
}

fn outlives_owner(index: usize) -> bool {
    index % 5 < 2
}

fn bank() -> Bank {
    let mut text = String::from(
        "buses.alarm = {}
        switches.weather = { values = ['0', '1'], replicate = true }
        parameters.lamp = { range = [0, 1], replicate = { set_by = 'owner', rate_hz = 5 } }
        states.game = { default = '0', values = { 0 = { buses_db.alarm = -200 }, 1 = {} }, replicate = true }
        events.probe0 = { by = 'weather', switch = { 1 = 'probe0' }, loop = true, on_change = 'restart' }
        events.probe1 = { play = 'probe1', loop = true, curves = [{ by = 'lamp', volume_db = [[0, -200], [1, 0]] }] }
        events.probe2 = { play = 'probe2', loop = true, bus = 'alarm' }\n",
    );
    let mut builder = Bank::builder();
    for index in 0..LOOPS {
        let range = if is_3d(index) { ", range = [50, 60]" } else { "" };
        let fate = if outlives_owner(index) { "pass_to_server" } else { "stop" };
        let sync = if index % 7 == 6 { "join" } else { "free" };
        writeln!(text, "events.loop{index} = {{ play = 'loop{index}', loop = true, sync = '{sync}', on_owner_leave = '{fate}'{range} }}").unwrap();
        builder = builder.clip(&format!("loop{index}"), RATE, 1, &[loop_level(index); 512]);
    }
    for probe in 0..3 {
        builder = builder.clip(&format!("probe{probe}"), RATE, 1, &[probe_level(probe, 1); 512]);
    }
    builder.text("bank.toml", text).build().unwrap()
}

fn pick(dice: &mut Dice, count: usize) -> usize {
    (dice.bits() % count as u64) as usize
}

/// The scene's text, and the times at which each peer leaves.
fn script(seed: u64, dice: &mut Dice) -> (String, Vec<(f64, usize)>) {
    let mut text = format!(
        "bank = 'bank.toml'\nseed = {seed}\nrate = {RATE}\nchannels = 1\nseconds = {}\n",
        STORM + CALM
    );
    writeln!(text, "culling = {}", dice.chance(0.5)).unwrap();
    let (hosted, mut leaves) = (dice.chance(0.3), Vec::new());
    for (index, name) in PEERS.into_iter().enumerate() {
        writeln!(text, "[[peers]]\nname = '{name}'\nblock_frames = 512\nlistener = [0, 0, 0]").unwrap();
        if hosted && index == 0 {
            text += "host = true\n";
            continue;
        }
        let links = [
            "'lan'",
            "'wifi'",
            "'wan'",
            "'bad'",
            "{ up_ms = 30, down_ms = 60, jitter_ms = 20, loss = 0.05, duplicate = 0.1, reorder = 0.1 }",
        ];
        writeln!(text, "link = {}\njoin = {:.2}", links[pick(dice, links.len())], dice.between(0.0, 4.0))
            .unwrap();
        // A quiet network has no loss.
        writeln!(text, "[[incidents]]\npeer = '{name}'\nat = {}\nlink = 'lan'", STORM + CALM / 2.0).unwrap();
        for _ in 0..pick(dice, 3) {
            let (at, length) = (dice.between(2.0, STORM - 5.0), dice.between(0.2, 12.0));
            writeln!(text, "[[incidents]]\npeer = '{name}'\nat = {at:.2}\npartition = {length:.2}").unwrap();
        }
        if dice.chance(0.4) {
            let at = (dice.between(5.0, STORM - 5.0) * 10.0).round() / 10.0 + 0.05;
            writeln!(text, "[[cues]]\nby = '{name}'\nat = {at:.2}\nleave = true").unwrap();
            writeln!(
                text,
                "[[cues]]\nby = '{name}'\nat = {:.2}\njoin = 'server'",
                at + dice.between(0.1, 4.0)
            )
            .unwrap();
            leaves.push((at, index));
        }
    }
    (text, leaves)
}

/// What the games have done, as far as the outcome follows from it.
#[derive(Default)]
struct Story {
    /// Each loop's poster, with the server after the peers, and its handle there.
    posted: Vec<(usize, Play)>,
    must_play: [bool; LOOPS],
    must_be_gone: [bool; LOOPS],
    ready: [[bool; 2]; 4],
    place: [usize; 4],
    /// The server's switch and state.
    choices: [usize; 2],
}

impl Story {
    fn act(&mut self, engines: &[Engine], dice: &mut Dice) -> cuewire::Result<()> {
        let (who, server, car) = (pick(dice, engines.len()), &engines[4], Emitter::entity(7));
        let (engine, phase) = (&engines[who], engines[who].session_status().phase);
        let (choice, index) = (pick(dice, 2), self.posted.len());
        match pick(dice, 12) {
            0 | 1 if index < LOOPS && !matches!(phase, SessionPhase::Offline | SessionPhase::Connecting) => {
                let name = format!("loop{index}");
                let mut post = engine.event(&name).position(PLACES[0]);
                post = scene_of(index).into_iter().fold(post, |post, scene| post.scene(scene));
                let on_car = !is_3d(index) && dice.chance(0.4);
                self.posted.push((who, if on_car { post.emitter(car) } else { post }.post_loop()?));
                self.must_play[index] = phase == SessionPhase::Hosting && !on_car;
            }
            2 if index > 0 && dice.chance(0.4) => {
                let index = pick(dice, index);
                let (poster, play) = self.posted[index];
                engines[poster].stop(play)?;
                self.must_be_gone[index] |= std::mem::take(&mut self.must_play[index]);
            }
            3 if dice.chance(0.4) => {
                let loops = engine.session_loops();
                if let Some(chosen) = loops.get(pick(dice, loops.len().max(1))) {
                    engine.stop(chosen.play)?;
                    let index: usize = chosen.event["loop".len()..].parse().unwrap();
                    self.must_play[index] &= phase != SessionPhase::Hosting;
                }
            }
            4 | 5 if who < 4 => {
                self.ready[who][choice] = dice.chance(0.7);
                if self.ready[who][choice] {
                    engine.enter_scene(SCENES[choice])
                } else {
                    engine.leave_scene(SCENES[choice])
                }?;
            }
            6 if who < 4 => {
                self.place[who] = choice;
                engine.set_listener(PLACES[choice])?;
            }
            7 => {
                self.choices[0] = choice;
                server.set_switch(Scope::Global, "weather", &choice.to_string())?;
            }
            8 => {
                self.choices[1] = choice;
                server.set_state("game", &choice.to_string())?;
            }
            9 if dice.chance(0.4) => server.set_owner(car, PEERS.get(who).map(|&name| Peer::from(name)))?,
            10 => engine.set_parameter(car, "lamp", choice as f32)?,
            // Any client may try, and is corrected.
            11 if phase != SessionPhase::Hosting => {
                engine.set_switch(Scope::Global, "weather", &choice.to_string())?
            }
            _ => {}
        }
        Ok(())
    }
}

fn converges(seed: u64, bank: &Bank) -> Result<usize, String> {
    let mut dice = Dice::new(seed, 0);
    let (text, leaves) = script(seed, &mut dice);
    let scene = Scene::from_toml("scene.toml", &text, bank.clone()).unwrap();
    let mut simulation = Simulation::new(&scene).unwrap();
    let engines: Vec<_> =
        PEERS.iter().chain(&["server"]).map(|name| simulation.engine(name).unwrap()).collect();
    for (engine, probe) in engines[..4].iter().flat_map(|engine| [0, 1, 2].map(|probe| (engine, probe))) {
        engine.event(&format!("probe{probe}")).emitter(Emitter::entity(7)).post().unwrap();
    }
    let mut story = Story::default();
    for now in (1..(STORM * 10.0) as u32).map(|step| f64::from(step) / 10.0) {
        simulation.run_until(now).unwrap();
        for &(_, peer) in leaves.iter().filter(|leave| (now - 0.1..now).contains(&leave.0)) {
            // Its loops play on here, outside any session, until its game stops them.
            story
                .posted
                .iter()
                .filter(|posted| posted.0 == peer)
                .for_each(|posted| engines[peer].stop(posted.1).unwrap());
        }
        story.act(&engines, &mut dice).unwrap();
    }
    simulation.run_until(STORM + CALM).unwrap();

    let loops = engines[4].session_loops();
    let count = |index: usize| loops.iter().filter(|known| *known.event == format!("loop{index}")).count();
    for index in 0..LOOPS {
        if count(index) > 1
            || story.must_play[index] && count(index) == 0
            || story.must_be_gone[index] && count(index) > 0
        {
            return Err(format!("the server has loop{index} {} times", count(index)));
        }
    }
    let mut lamps = Vec::new();
    for (peer, name) in PEERS.into_iter().enumerate() {
        let hears = |index: &usize| {
            let ready = story.ready[peer].get(index % 4).is_none_or(|&ready| ready);
            count(*index) == 1 && ready && (!is_3d(*index) || story.place[peer] == 0)
        };
        let expected = (0..LOOPS).filter(hears).map(loop_level).sum::<f32>()
            + probe_level(0, story.choices[0])
            + probe_level(2, story.choices[1]);
        let heard = *simulation.take_samples(name).unwrap().last().unwrap();
        let lamp = (0..2).find(|&lamp| (heard - expected - probe_level(1, lamp)).abs() < loop_level(0) / 4.0);
        let bits = |level: f32| (level * 65_536.0).round() as u32;
        lamps.push(lamp.ok_or_else(|| {
            let news = simulation
                .notices(name)
                .unwrap()
                .iter()
                .filter(|(_, notice)| matches!(notice, Notice::Session(_)));
            format!(
                "{name} plays {:017b}, not {:017b}, after {:?}",
                bits(heard),
                bits(expected),
                Vec::from_iter(news)
            )
        })?);
    }
    if lamps.iter().any(|&lamp| lamp != lamps[0]) {
        return Err(format!("the peers' lamps are {lamps:?}"));
    }
    Ok(loops.len())
}

#[test]
fn all_peers_agree_on_loops_and_state_once_the_network_is_quiet() {
    let seeds = std::env::var("CUEWIRE_SEEDS").map_or(0..QUICK_SEEDS, |text| {
        let (first, end) = text.split_once("..").unwrap_or(("0", &text));
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (bank, mut loops) = (bank(), 0);
    let failures = seeds.clone().filter_map(|seed| {
        converges(seed, &bank).map(|alive| loops += alive).err().map(|why| format!("seed {seed}: {why}"))
    });
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    println!("{} seeds converged, on {loops} loops in all", seeds.clone().count());
    assert!(loops >= seeds.count() - 1, "too few loops were left to show anything");
}
