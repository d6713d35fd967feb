//! A relay and two daemons on a PulseAudio null sink, in real time, with bank reloads, restarts and pauses.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use cuewire::internal::net::transport::Dice;
use cuewire::{Layout, WavFormat, WavWriter};

use super::judge;
use super::process::{Daemon, Relay, count};
use crate::Result;
use crate::pulse::Pulse;

const NAMES: [&str; 2] = ["ana", "bo"];
const GAME_FRAME: Duration = Duration::from_millis(50);
const RELOAD: Duration = Duration::from_secs(10);
/// Time to notice a lost server, wait out the longest retry and join again.
const RECOVERY: Duration = Duration::from_secs(30);
/// Each daemon keeps one networked motor, and the first the music too.
const LOOPS: u64 = 3;
/// From the end of the first round to the end of the last. Each reload decodes 0.75 MiB, so one leaked bank in ten fails.
const MOST_GROWTH_KIB: u64 = 4096;

#[derive(Clone, Copy, Debug)]
enum Incident {
    None,
    EndRelay(&'static str),
    PauseRelay(u64),
    PauseDaemon(u64),
}

/// One opens each round. The longer pauses outlast the session's timeout.
const INCIDENTS: [Incident; 10] = [
    Incident::None,
    Incident::None,
    Incident::EndRelay("TERM"),
    Incident::PauseDaemon(2),
    Incident::PauseRelay(2),
    Incident::EndRelay("KILL"),
    Incident::PauseDaemon(15),
    Incident::PauseRelay(15),
    Incident::None,
    Incident::None,
];

const BANK: &str = "
parameters.rpm.replicate = { set_by = 'owner' }
buses.hall.effects = [{ type = 'reverb' }]
[events]
music = { play = 'music.wav', loop = true, sync = 'locked', stream = true, volume_db = -12 }
step = { play = 'step.wav', vary_cents = 300, range = [1, 40], unreliable = true, sends_db.hall = -12 }
shot = { play = 'shot.wav', vary_cents = 100, range = [1, 60], sends_db.hall = -6 }
motor = { play = 'shot.wav', loop = true, sync = 'join', range = [1, 60], curves = [{ by = 'rpm', pitch_cents = [[0, 0], [1, 700]] }] }
";

#[derive(clap::Args)]
pub struct Options {
    /// How long to run, in ten rounds.
    #[arg(long, default_value_t = 1200, value_parser = clap::value_parser!(u64).range(10..=86_400))]
    seconds: u64,
    /// Frames in each callback of the daemons' devices.
    #[arg(long, default_value_t = 1024)]
    buffer_frames: u32,
}

struct Soak {
    daemons: [Daemon; 2],
    relay: Relay,
    pulse: Pulse,
    dice: Dice,
    posts: u64,
    reloads: u32,
    reloaded: Instant,
}

pub fn run(options: &Options) -> Result<()> {
    let mut soak = Soak::start(options.buffer_frames)?;
    let (began, mut memory, mut lost_rounds) = (Instant::now(), Vec::new(), 0);
    println!(
        "seconds  opened by         recovery  xruns     voices    resident KiB: relay, daemons  load average"
    );
    for (incident, round) in INCIDENTS.into_iter().zip(1..) {
        soak.befall(incident)?;
        let recovery = soak.recover()?;
        lost_rounds += u32::from(recovery.is_none());
        soak.replace_motors()?;
        let end = began + Duration::from_secs(options.seconds) * round / INCIDENTS.len() as u32;
        while Instant::now() < end {
            soak.game_frame(2)?;
        }
        let [ana, bo] = &mut soak.daemons;
        let resident =
            [soak.relay.process.resident_kib()?, ana.process.resident_kib()?, bo.process.resident_kib()?];
        println!(
            "{:7}  {:16}  {:8}  {:8}  {:8}  {:28}  {}",
            began.elapsed().as_secs(),
            format!("{incident:?}"),
            recovery.map_or("never".into(), |time| format!("{:.1} s", time.as_secs_f64())),
            format!("{:?}", soak.counts("/output", "/output/xruns")?),
            format!("{:?}", soak.counts("/status", "/voices")?),
            format!("{resident:?}"),
            std::fs::read_to_string("/proc/loadavg")?.split(' ').next().unwrap_or_default()
        );
        memory.push(resident);
    }

    // Each loop is stopped by its name, since a stop-all would hide one that had been lost track of.
    soak.daemons[0].ask("/stop music")?;
    soak.daemons.iter_mut().try_for_each(|daemon| daemon.ask("/stop motor").map(drop))?;
    sleep(Duration::from_secs(6));
    let stuck = [soak.counts("/status", "/plays")?, soak.counts("/status", "/voices")?];
    let (loops, underruns) =
        (count(&soak.relay.status()?, "/loops")?, soak.counts("/status", "/stream_underruns")?);
    let realtime = soak.daemons[0].ask("/output")?["output"]["realtime"] == true;
    println!(
        "{} posts and {} bank reloads each. Stream underruns: {underruns:?}. Real-time priority: {realtime}.",
        soak.posts / 2,
        soak.reloads
    );
    println!("Stuck: {:?} plays, {:?} voices and {loops} loops on the relay.", stuck[0], stuck[1]);
    let (first, last) = (memory[0], memory[memory.len() - 1]);
    let growth = first.iter().zip(last).map(|(&first, last)| last.saturating_sub(first)).max().unwrap_or(0);
    let [ana, bo] = &mut soak.daemons;
    let ended = [ana.process.end("TERM")?, bo.process.end("TERM")?, soak.relay.process.end("TERM")?];
    judge([
        (stuck == [[0; 2]; 2] && loops == 0, "something is stuck".into()),
        (lost_rounds == 0, format!("in {lost_rounds} rounds the loops did not come back")),
        (growth <= MOST_GROWTH_KIB, format!("a process grew by {growth} KiB")),
        (ended == [true; 3], "a process did not end cleanly".into()),
    ])
}

impl Soak {
    fn start(buffer_frames: u32) -> Result<Self> {
        let pulse = Pulse::start()?;
        std::fs::write(pulse.folder().join("bank.toml"), BANK)?;
        for (name, seconds) in [("music.wav", 30.0), ("step.wav", 0.3), ("shot.wav", 2.0)] {
            write_tone(&pulse.folder().join(name), seconds, 220.0)?;
        }
        let relay = Relay::start(&pulse, "127.0.0.1:0")?;
        let [ana, bo] = NAMES.map(|name| Daemon::start(&pulse, name, &relay, buffer_frames));
        let (daemons, dice) = ([ana?, bo?], Dice::new(1, 0));
        let mut soak = Self { daemons, relay, pulse, dice, posts: 0, reloads: 0, reloaded: Instant::now() };
        soak.wait_for(
            |soak| Ok(soak.relay.status()?["peers"].as_array().is_some_and(|peers| peers.len() == 2)),
            0,
        )?
        .ok_or("the daemons did not join")?;
        soak.daemons[0].ask("/net/post music lasting true name music")?;
        for (daemon, car) in soak.daemons.iter_mut().zip(1..) {
            daemon.ask(&format!("/claim {car}"))?;
            daemon.ask(&format!("/publish {car}"))?;
            daemon.ask(&format!("/emitter {car} 0 0 -3"))?;
            daemon.ask(&format!("/net/post motor lasting true name motor emitter {car}"))?;
        }
        Ok(soak)
    }

    /// Only while the relay answers, since a loop that it does not confirm is stopped.
    fn replace_motors(&mut self) -> Result<()> {
        for (daemon, car) in self.daemons.iter_mut().zip(1..) {
            daemon.ask("/stop motor")?;
            daemon.ask(&format!("/net/post motor lasting true name motor emitter {car}"))?;
        }
        self.play_for(1, 2)
    }

    fn befall(&mut self, incident: Incident) -> Result<()> {
        match incident {
            Incident::None => {}
            Incident::EndRelay(signal) => {
                self.relay.process.end(signal)?;
                self.play_for(1, 2)?;
                self.relay = Relay::start(&self.pulse, &self.relay.address)?;
            }
            Incident::PauseRelay(seconds) => {
                self.relay.process.signal("STOP")?;
                self.play_for(seconds, 2)?;
                self.relay.process.signal("CONT")?;
            }
            Incident::PauseDaemon(seconds) => {
                self.daemons[1].process.signal("STOP")?;
                self.play_for(seconds, 1)?;
                self.daemons[1].process.signal("CONT")?;
            }
        }
        Ok(())
    }

    /// How long it takes until both are in the session and have every loop, once.
    fn recover(&mut self) -> Result<Option<Duration>> {
        let is_whole = |soak: &mut Self| {
            Ok(soak.counts("/session_status", "/loops")? == [LOOPS; 2]
                && count(&soak.relay.status()?, "/loops")? == LOOPS)
        };
        self.wait_for(is_whole, 2)
    }

    fn wait_for(
        &mut self,
        holds: impl Fn(&mut Self) -> Result<bool>,
        players: usize,
    ) -> Result<Option<Duration>> {
        let began = Instant::now();
        while began.elapsed() < RECOVERY {
            self.game_frame(players)?;
            if holds(self)? {
                return Ok(Some(began.elapsed()));
            }
        }
        Ok(None)
    }

    fn play_for(&mut self, seconds: u64, players: usize) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < Duration::from_secs(seconds) {
            self.game_frame(players)?;
        }
        Ok(())
    }

    /// For the first so many daemons.
    fn game_frame(&mut self, players: usize) -> Result<()> {
        let (began, dice) = (Instant::now(), &mut self.dice);
        for (daemon, car) in self.daemons[..players].iter_mut().zip(1..) {
            let place = format!("{:.2} 0 {:.2}", dice.between(-20.0, 20.0), dice.between(-20.0, 20.0));
            daemon.ask(&format!("/emitter {car} {place}"))?;
            daemon.ask(&format!("/parameter rpm {:.2} emitter {car}", dice.between(0.0, 1.0)))?;
            daemon.ask(&format!("/net/post {} {place}", if dice.chance(0.5) { "step" } else { "shot" }))?;
            self.posts += 1;
        }
        if players == 2 && self.reloaded.elapsed() >= RELOAD {
            (self.reloads, self.reloaded) = (self.reloads + 1, began);
            write_tone(&self.pulse.folder().join("shot.wav"), 2.0, 220.0 + f64::from(self.reloads % 500))?;
            self.daemons.iter_mut().try_for_each(|daemon| daemon.ask("/reload_banks").map(drop))?;
        }
        sleep(GAME_FRAME.saturating_sub(began.elapsed()));
        Ok(())
    }

    fn counts(&mut self, question: &str, pointer: &str) -> Result<[u64; 2]> {
        let [ana, bo] = self.daemons.each_mut().map(|daemon| count(&daemon.ask(question)?, pointer));
        Ok([ana?, bo?])
    }
}

fn write_tone(path: &Path, seconds: f64, hz: f64) -> Result<()> {
    let level = |frame: u32| 0.02 * (std::f64::consts::TAU * hz * f64::from(frame) / 48_000.0).sin() as f32;
    let samples: Vec<_> = (0..(seconds * 48_000.0) as u32).flat_map(|frame| [level(frame); 2]).collect();
    let mut wav = WavWriter::create(path, 48_000, Layout::Stereo, WavFormat::Float32)?;
    wav.write(&samples)?;
    Ok(wav.finish()?)
}
