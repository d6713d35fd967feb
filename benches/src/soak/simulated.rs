//! A day of one session in virtual time, in which one peer stays, two come and go, and two take turns as host.

use std::fmt::Write;

use cuewire::internal::net::transport::Dice;
use cuewire::simulate::Simulation;
use cuewire::{
    Audience, Bank, Emitter, Engine, Key, LiveFormat, LiveSource, MusicPoint, Notice, Play, Plays, Quantize,
    Scene, SessionKey, SessionNotice, SessionPhase,
};

use super::phase::{self, Phase};
use super::{judge, memory};
use crate::Result;

const RATE: u32 = 8000;
const LOOP_START: f64 = 1.0;
/// Each peer's name, link and device drift in ppm. The first stays.
const PEERS: [(&str, &str, f64); 3] = [("ana", "wan", 83.0), ("bo", "wifi", -61.0), ("cy", "lan", 27.0)];
/// A new host's estimate becomes the session's time, so errors count from where the host's own loop is.
const HOSTS: [&str; 2] = ["dee", "eli"];
/// The second of each hour at which the host quits or crashes. Both visitors are there then.
const HANDOVER: u32 = 1810;
/// The steps of each visit in which its visitor talks.
const TALKING: std::ops::Range<u32> = 36..44;
/// A visitor joins once in so many seconds. A day then uses up the 4,095 ids, which must come round again.
const VISIT: u32 = 30;
/// Long enough for the seat of a lost peer to be given up, and for a visit after that.
const EPILOGUE: u32 = 4 * VISIT;
const STEPS_PER_SECOND: u32 = 4;
/// Tables with a limit take hours to reach it: that of the server's seats, with a place for each id, takes nine.
const WARM_HOURS: usize = 10;
/// In the rest of a day, a leak of 10 bytes a join would exceed it, or of one byte in 12 posts.
const MOST_GROWTH: usize = 32 << 10;
/// The shared-time targets for a settled peer and for a new one, on these links.
const MOST_MEAN_MS: f64 = 0.2;
const MOST_ERROR_MS: f64 = 1.0;

const BANK: &str = "
parameters.rpm.replicate = { set_by = 'owner' }
states.game = { replicate = true, values = { calm = {}, tense = {} } }
sounds.calm = { play = 'faint', tempo = 400, bars = 1, loop = true }
sounds.tense = { play = 'faint', tempo = 300, bars = 1, loop = true }
[events]
music = { play = 'dial', loop = true, sync = 'locked', on_owner_leave = 'pass_to_server' }
score = { by = 'game', music = { calm = 'calm', tense = 'tense' }, sync = 'locked', on_owner_leave = 'pass_to_server' }
chat = { play = '@live', volume_db = -100 }
step = { shuffle = ['faint', 'faint', 'faint'], vary_cents = 100, range = [1, 40], unreliable = true }
shot = { play = 'faint', range = [1, 60], instances_per_emitter = 4 }
motor = { play = 'faint', loop = true, sync = 'join', range = [1, 40], curves = [{ by = 'rpm', pitch_cents = [[0, 0], [1, 700]] }] }
";

#[derive(clap::Args)]
pub struct Options {
    /// How long to simulate.
    #[arg(long, default_value_t = 24, value_parser = clap::value_parser!(u32).range(11..=240))]
    hours: u32,
    /// Decides the links' draws and what the peers do.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// Milliseconds by which a loop was ahead.
#[derive(Default)]
struct Errors {
    sum: f64,
    worst: f64,
    heard: u64,
    silent: u64,
}

impl Errors {
    fn add(&mut self, lead: Option<f64>) {
        let Some(lead) = lead else { return self.silent += 1 };
        (self.sum, self.worst, self.heard) = (self.sum + lead, self.worst.max(lead.abs()), self.heard + 1);
    }

    fn mean(&self) -> f64 {
        self.sum / self.heard as f64
    }
}

#[derive(Default)]
struct Hour {
    least_heap: usize,
    joins: u64,
    posts: u64,
    /// What the resident was told of.
    transitions: u64,
    speeches: u64,
    resident: Errors,
    visitors: Errors,
}

impl Hour {
    fn count(&mut self, notice: &Notice, is_resident: bool) {
        match (notice, is_resident) {
            (Notice::Session(SessionNotice::Joined { .. }), false) => self.joins += 1,
            (Notice::Session(SessionNotice::Speaking { speaking: true, .. }), true) => self.speeches += 1,
            (Notice::Music { what: MusicPoint::Transition(_), .. }, true) => self.transitions += 1,
            _ => {}
        }
    }
}

struct Player {
    name: &'static str,
    engine: Engine,
    phase: Phase,
    /// Its entity and the loop on that, which are new on each visit.
    car: Option<(Emitter, Play)>,
    voice: Option<LiveSource>,
}

pub fn run(options: &Options) -> Result<()> {
    let scene = scene(options)?;
    let key = SessionKey::from_passphrase("a day in the life of a session");
    let mut simulation = Simulation::new(&scene)?
        .host_options(|options| options.key(key.clone()).max_claims_per_peer(4))
        .join_options(|_, options| options.key(key.clone()));
    let (hosts, mut players) = ([simulation.engine(HOSTS[0])?, simulation.engine(HOSTS[1])?], Vec::new());
    let host_at = |second: u32| (second + 3600 - HANDOVER - 2) as usize / 3600 % 2;
    let mut host_phases = HOSTS.map(|_| Phase::new(f64::from(RATE), LOOP_START));
    let mut hosts_lead = 0.0;
    for (name, _, drift_ppm) in PEERS {
        let phase = Phase::new(f64::from(RATE) * (1.0 + drift_ppm / 1e6), LOOP_START);
        players.push(Player { name, engine: simulation.engine(name)?, phase, car: None, voice: None });
    }
    let (mut dice, mut hours) =
        (Dice::new(options.seed, u64::MAX), Vec::with_capacity(options.hours as usize));

    println!("hour  least heap (bytes)  joins   posts  resident's mean and worst (ms)  visitors' worst (ms)");
    for number in 0..options.hours {
        let mut hour = Hour { least_heap: usize::MAX, ..Hour::default() };
        for step in number * 3600 * STEPS_PER_SECOND..(number + 1) * 3600 * STEPS_PER_SECOND {
            simulation.run_until(f64::from(step + 1) / f64::from(STEPS_PER_SECOND))?;
            let host = host_at(step / STEPS_PER_SECOND);
            for (place, phase) in host_phases.iter_mut().enumerate() {
                let mut leads = Errors::default();
                phase.read(&simulation.take_samples(HOSTS[place])?, |lead| leads.add(lead));
                if place == host && leads.heard > 0 {
                    hosts_lead = leads.mean();
                }
            }
            for (place, player) in players.iter_mut().enumerate() {
                let errors = if place == 0 { &mut hour.resident } else { &mut hour.visitors };
                let samples = simulation.take_samples(player.name)?;
                player.phase.read(&samples, |lead| errors.add(lead.map(|lead| lead - hosts_lead)));
                hour.posts += player.play(3 * step + place as u32, &mut dice)?;
                player.talk(place > 0 && TALKING.contains(&(step % (VISIT * STEPS_PER_SECOND))))?;
            }
            if step % 40 == 19 {
                let server = &hosts[host];
                server.set_state("game", if dice.chance(0.5) { "calm" } else { "tense" })?;
                server.event("shot").to(Audience::All).quantize(Quantize::Bar).post()?;
                for name in PEERS.map(|peer| peer.0) {
                    simulation
                        .notices(name)?
                        .iter()
                        .for_each(|notice| hour.count(&notice.1, name == PEERS[0].0));
                }
                simulation.forget_the_past();
                hour.least_heap = hour.least_heap.min(memory::heap()?);
            }
        }
        let Hour { least_heap, joins, posts, resident, visitors, .. } = &hour;
        println!(
            "{:4}  {least_heap:18}  {joins:5}  {posts:6}  {:+21.4}  {:7.4}  {:20.4}",
            number + 1,
            resident.mean(),
            resident.worst,
            visitors.worst
        );
        hours.push(hour);
    }

    // Only the two pieces of music should outlast this.
    let server = &hosts[host_at(options.hours * 3600)];
    println!("Under its hosts, the session's time has moved {hosts_lead:+.4} ms from the first one's.");
    players.iter_mut().try_for_each(Player::park)?;
    simulation.run_until(f64::from(options.hours * 3600 + EPILOGUE))?;
    let left = [players[0].engine.status().plays as usize, server.session_loops().len()];
    server.stop(Plays::All)?;
    simulation.run_until(f64::from(options.hours * 3600 + EPILOGUE + 5))?;
    let stuck = players.iter().map(|player| player.engine.status()).map(|left| left.plays + left.emitters);
    conclude(&hours, left, stuck.sum())
}

fn conclude(hours: &[Hour], left: [usize; 2], stuck: u32) -> Result<()> {
    let most = |figure: fn(&Hour) -> f64| hours.iter().map(figure).fold(0.0, f64::max);
    let total = |count: fn(&Hour) -> u64| hours.iter().map(count).sum::<u64>();
    let (warm, last) = (hours[WARM_HOURS - 1].least_heap, hours[hours.len() - 1].least_heap);
    let (mean, worst) = (most(|hour| hour.resident.mean().abs()), most(|hour| hour.resident.worst));
    let (joins, visitors) = (total(|hour| hour.joins), most(|hour| hour.visitors.worst));
    let gaps = hours[1..].iter().map(|hour| hour.resident.silent).sum::<u64>();
    let growth = last as i64 - warm as i64;
    println!(
        "{joins} joins and {} posts. The heap changed by {growth:+} bytes after hour {WARM_HOURS}.",
        total(|hour| hour.posts)
    );
    println!(
        "The resident's hourly mean was within {mean:.4} ms and its worst {worst:.4} ms; the visitors' worst was {visitors:.4} ms."
    );
    let (transitions, speeches) = (total(|hour| hour.transitions), total(|hour| hour.speeches));
    println!(
        "It heard {transitions} transitions and {speeches} speeches, over {} changes of host.",
        hours.len()
    );
    println!("{stuck} plays and emitters were stuck.");
    let visits = 2 * 3600 / u64::from(VISIT) * hours.len() as u64;
    judge([
        (growth <= MOST_GROWTH as i64, format!("the heap grew by {growth} bytes")),
        (mean <= MOST_MEAN_MS, format!("the loop drifted by {mean} ms")),
        (worst.max(visitors) <= MOST_ERROR_MS, format!("a loop was {} ms out", worst.max(visitors))),
        (gaps == 0, format!("the resident's loop was silent at {gaps} readings")),
        (
            hours.iter().all(|hour| hour.visitors.heard > hour.visitors.silent / 2),
            "the visitors hardly heard the loop".into(),
        ),
        (joins >= visits, format!("only {joins} of {visits} visits began")),
        (
            hours.iter().all(|hour| hour.transitions >= 100 && hour.speeches >= 200),
            "the resident missed the music's changes, or the visitors' talk".into(),
        ),
        (left == [2, 2], format!("{left:?} plays and loops were left where only the music should be")),
        (stuck == 0, format!("{stuck} plays and emitters were stuck")),
    ])
}

fn scene(options: &Options) -> Result<Scene> {
    let seconds = options.hours * 3600;
    let [first, second] = HOSTS;
    let mut cues = format!(
        "{{ post = 'music', lasting = true, start = {LOOP_START} }}, {{ tempo = 120 }},
        {{ post = 'score', lasting = true, start = {LOOP_START} }},
        {{ by = '{second}', join = 'server', linger = 10 }}, {{ by = '{}', join = 'server', linger = 10 }},\n",
        PEERS[0].0
    );
    let (mut peers, mut incidents, mut dice) = (String::new(), String::new(), Dice::new(options.seed, 0));
    for (place, (name, link, drift_ppm)) in PEERS.into_iter().enumerate() {
        let device = format!("drift_ppm = {drift_ppm}, block_frames = 256, latency_ms = 40");
        writeln!(peers, "{{ name = '{name}', link = '{link}', {device} }},")?;
        for visit in (0..seconds + EPILOGUE).step_by(VISIT as usize).filter(|_| place > 0) {
            let joins = f64::from(visit) + dice.between(0.0, 5.0);
            let leaves = joins + dice.between(12.0, 22.0);
            writeln!(cues, "{{ at = {joins}, by = '{name}', join = 'server' }},")?;
            writeln!(cues, "{{ at = {leaves}, by = '{name}', leave = true }},")?;
            // The server never hears this one leave, and must time it out.
            if dice.chance(0.25) {
                writeln!(incidents, "{{ at = {}, peer = '{name}', partition = 2 }},", leaves - 0.5)?;
            }
        }
    }
    let device = "drift_ppm = 0, block_frames = 256, latency_ms = 40";
    writeln!(
        peers,
        "{{ name = '{first}', host = true, {device} }}, {{ name = '{second}', link = 'lan', {device} }},"
    )?;
    for hour in 0..options.hours {
        let (at, old, new) = (hour * 3600 + HANDOVER, HOSTS[hour as usize % 2], HOSTS[1 - hour as usize % 2]);
        if dice.chance(0.5) {
            writeln!(incidents, "{{ at = {}, peer = '{old}', partition = 3 }},", at - 1)?;
        }
        writeln!(cues, "{{ at = {at}, by = '{new}', host = 'server', migrate = true }},")?;
        for name in PEERS.map(|peer| peer.0).into_iter().chain([old]) {
            writeln!(cues, "{{ at = {at}, by = '{name}', join = 'server', migrate = true, linger = 10 }},")?;
        }
    }
    let text = format!(
        "bank = 'bank.toml'\nseconds = {}\nrate = {RATE}\nvoices = 32\nculling = true\nseed = {}
        peers = [{peers}]\nincidents = [{incidents}]\ncues = [{cues}]",
        seconds + EPILOGUE + 5,
        options.seed
    );
    // The engine mixes these like any others, and they are too faint to move the reading.
    let bank = Bank::builder().text("bank.toml", BANK).clip("faint", RATE, 1, &[1e-7; 1200]);
    Ok(Scene::from_toml("soak.toml", &text, bank.clip("dial", phase::CLIP_RATE, 2, &phase::clip()).build()?)?)
}

impl Player {
    /// One game frame, whose `serial` no other has. Gives the number of posts.
    fn play(&mut self, serial: u32, dice: &mut Dice) -> Result<u64> {
        let is_joined = self.engine.session_status().phase == SessionPhase::Joined;
        if !is_joined || dice.chance(0.02) {
            return self.park().map(|()| 0);
        }
        let mut place = || [dice.between(-35.0, 35.0) as f32, 0.0, dice.between(-35.0, 35.0) as f32];
        let (engine, here, there) = (&self.engine, place(), place());
        engine.set_listener(here)?;
        let Some((car, _)) = self.car else {
            let car = Emitter::entity(serial);
            engine.claim(car)?;
            engine.publish(car, true)?;
            engine.set_emitter(car, there)?;
            self.car = Some((car, engine.event("motor").emitter(car).post_loop()?));
            return Ok(1);
        };
        engine.set_emitter(car, there)?;
        engine.set_parameter(car, "rpm", dice.between(0.0, 1.0) as f32)?;
        if dice.chance(0.5) {
            engine.event("step").emitter(car).to(Audience::All).post()?;
        } else {
            let key = Key { tick: serial.into(), emitter: 0, ordinal: 0 };
            engine.event("shot").position(there).key(key).to(Audience::All).post()?;
        }
        Ok(1)
    }

    /// A quarter of a second of a quiet tone, which its event makes too faint to move the reading.
    fn talk(&mut self, is_talking: bool) -> Result<()> {
        if !is_talking {
            self.voice = None;
            return Ok(());
        }
        let voice = match &mut self.voice {
            Some(voice) => voice,
            None => {
                let format = LiveFormat::new(RATE, 1).buffer(0.3);
                self.voice.insert(self.engine.event("chat").to(Audience::All).post_live(format)?)
            }
        };
        let tone = (0..RATE / STEPS_PER_SECOND)
            .map(|frame| 0.02 * (frame as f32 * std::f32::consts::TAU / 40.0).sin());
        voice.push(&Vec::from_iter(tone))?;
        Ok(())
    }

    fn park(&mut self) -> Result<()> {
        if let Some((car, motor)) = self.car.take() {
            self.engine.stop(motor)?;
            self.engine.destroy_emitter(car)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leak_a_drift_or_a_stuck_play_fails() {
        let verdict = |leak: usize, drift: f64, stuck| {
            let errors = |lead| Errors { sum: lead, worst: lead, heard: 1, silent: 0 };
            let hour = |number: usize| Hour {
                least_heap: 1_000_000 + leak * number,
                joins: 240,
                posts: 0,
                transitions: 180,
                speeches: 240,
                resident: errors(drift * number as f64),
                visitors: errors(0.0),
            };
            conclude(&(0..24).map(hour).collect::<Vec<_>>(), [2, 2], stuck).is_ok()
        };
        assert!(verdict(0, 0.0, 0) && !verdict(3000, 0.0, 0) && !verdict(0, 0.01, 0) && !verdict(0, 0.0, 1));
    }
}
