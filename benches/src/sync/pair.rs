//! One simulated run of two peers, who play a locked loop and a scheduled cue four times a second.

use cuewire::internal::net::transport::{Dice, Link};
use cuewire::simulate::Simulation;
use cuewire::{Audience, Scene, SessionTime};

use super::Leads;
use super::dial::{self, Dial};

/// When the second peer starts to connect. The first does at 0, so its clock is still young too.
pub const JOINS: f64 = 2.0;
/// Seconds between readings of the loop.
pub const INTERVAL: f64 = 2e-3;
const CUE_INTERVAL: f64 = 0.25;
/// More than the slowest link's least lead, so that cues keep their spacing.
const CUE_LEAD: f64 = 2.0;
const BANK: &str =
    "events.music = { play = 'dial', loop = true, sync = 'locked' }\nevents.tick.play = 'tick'";
/// Each peer's name, joining time, rate, callback frames and latency in ms.
const PEERS: [(&str, f64, u32, u32, u32); 2] =
    [("ana", 0.0, 48_000, 256, 10), ("bo", JOINS, 44_100, 512, 35)];

pub struct Pair {
    pub loops: Leads,
    pub cues: Leads,
    /// The joiner's loop against the server's clock.
    pub joiner: Leads,
    pub audible_after: f64,
    pub jumps: usize,
    pub largest_trim_ppm: f64,
}

impl Pair {
    /// `more` is added to the scene.
    pub fn simulate(link: Link, seed: u64, seconds: f64, more: &str) -> cuewire::Result<Self> {
        let Link { up_ms, down_ms, jitter_ms, loss, duplicate, reorder } = link;
        let mut text = format!(
            "bank = 'bank.toml'\nseconds = {seconds}\nseed = {seed}\nchannels = {}\nvoices = 16\n{more}
            cues = [{{ post = 'music', to = 'all', lasting = true, start = 1 }}]\n",
            dial::CHANNELS
        );
        let mut dice = Dice::new(seed, u64::MAX);
        let mut dials = PEERS.map(|(name, join, rate, block, latency_ms)| {
            let drift_ppm = dice.between(-100.0, 100.0);
            text += &format!(
                "[[peers]]\nname = '{name}'\njoin = {join}\nrate = {rate}\nblock_frames = {block}\nlatency_ms = {latency_ms}\ndrift_ppm = {drift_ppm}
                link = {{ up_ms = {up_ms}, down_ms = {down_ms}, jitter_ms = {jitter_ms}, loss = {loss}, duplicate = {duplicate}, reorder = {reorder} }}\n"
            );
            Dial::new(rate, drift_ppm, INTERVAL)
        });
        let scene = Scene::from_toml("sync.toml", &text, dial::clips().text("bank.toml", BANK).build()?)?;
        let mut simulation = Simulation::new(&scene)?;
        let server = simulation.engine("server")?;
        for now in (1..=(seconds / CUE_INTERVAL) as u32).map(|step| f64::from(step) * CUE_INTERVAL) {
            simulation.run_until(now)?;
            server
                .at_time(SessionTime::from_seconds(now + CUE_LEAD))
                .event("tick")
                .to(Audience::All)
                .post()?;
            for (dial, (name, ..)) in dials.iter_mut().zip(PEERS) {
                dial.read(&simulation.take_samples(name)?);
            }
        }
        let (outcome, [first, joiner]) = (simulation.finish()?, dials);
        let clocks = outcome.report().peers.values().map(|peer| &peer.clock);
        Ok(Self {
            loops: joiner.loop_lead(&first),
            cues: joiner.tick_lead(&first),
            joiner: joiner.readings.iter().filter_map(|reading| Some((reading.0, reading.1?))).collect(),
            audible_after: joiner.first_audible().map_or(f64::INFINITY, |time| time - JOINS),
            jumps: clocks.clone().map(|clock| clock.jumps.len()).sum(),
            largest_trim_ppm: clocks.map(|clock| clock.largest_trim_ppm).fold(0.0, f64::max),
        })
    }
}
