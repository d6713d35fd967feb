//! A scene file, read, and then rendered or simulated for a moment. Neither opens a socket.

use cuewire::Scene;
use cuewire::internal::Playback;
use cuewire::simulate::Simulation;
use serde_json::Value as Json;

use super::Target;
use super::game::{self, BANK};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "scene", run, seeds };

/// A scene may ask for far more of these, and then rightly takes long.
const MOST_VOICES: u32 = 256;
const MOST_PEERS: usize = 3;
const MOST_CUES: usize = 2000;

fn run(input: &[u8]) -> bool {
    let read = Scene::from_toml("scene.toml", &String::from_utf8_lossy(input), BANK.clone());
    let Ok(scene) = read.map_err(game::assert_printable) else { return false };
    scene.warnings().iter().for_each(game::assert_printable);
    let script = scene.script();
    if script.voices <= MOST_VOICES && script.cues.len() <= MOST_CUES {
        // A peer's own bank would be read from the disk.
        let can_simulate = script.peers.iter().all(|peer| peer.bank.is_none());
        let is_session = can_simulate && (1..=MOST_PEERS).contains(&script.peers.len());
        if is_session { simulate(&scene) } else { render(&scene) }.unwrap_or_else(game::assert_printable);
    }
    true
}

fn render(scene: &Scene) -> cuewire::Result<()> {
    let mut playback = Playback::new(scene, scene.builder().capacities(game::capacities()))?;
    game::assert_finite(playback.render(&mut [0.0; 2048])?);
    playback.finish().map(drop)
}

fn simulate(scene: &Scene) -> cuewire::Result<()> {
    let mut simulation = Simulation::new(scene)?;
    simulation.run_until(0.1)?;
    for peer in &scene.script().peers {
        game::assert_finite(&simulation.take_samples(&peer.name)?);
    }
    if scene.script().seconds <= 0.1 { simulation.finish().map(drop) } else { Ok(()) }
}

/// As an inline table.
fn toml_cue(line: &str, at: f64, by: &str) -> String {
    let pair = |(key, value): &(&str, Json)| format!("{key} = {}", value.to_string().replace(':', "="));
    let pairs: Vec<_> = game::keys_of(line).iter().map(pair).collect();
    format!("{{ at = {at}, {by}{} }},\n", pairs.join(", "))
}

const HEAD: &str = "bank = 'bank.toml'\nseconds = 0.1\nrate = 8000\nvoices = 8\n";
const PEERS: &str = "culling = true
peers = [
    { name = 'ana', link = 'lan', listener = [0, 0, 0], drift_ppm = 50, latency_ms = 5, block_frames = 100 },
    { name = 'bo', join = 0.01, leave = 0.09, link = { up_ms = 2, jitter_ms = 1, loss = 0.1, duplicate = 0.1 } },
]
incidents = [{ at = 0.06, peer = 'bo', partition = 0.01, xrun_ms = 3, suspend = 0.01, stall = 0.01 }]
";
const MOVES: &str = "channels = 6
seed = 3
[[moves]]
emitter = 'car'
rate_hz = 100
points = [{ at = 0, position = [0, 0, 3] }, { at = 0.05, position = [1, 0, 3], forward = [1, 0, 0] }]
[[cues]]
post = 'hum'
emitter = 'car'
[[cues]]
coordinates = 'left_handed_z_up'
units_per_metre = 100
";
const KILL_CAM: &str = "layout = 'binaural'
kill_cam_window = 0.1
record_voice_chat = true
capacities = { plays = 12, history = 16 }
cues = [
    { post = 'hum', emitter = 7, position = [0, 0, 2] },
    { at = 0.06, post_kill_cam = 'chat', last = 0.05, length = 0.04, speed = 0.5, heard_by = 7, solo = 'master' },
]
";
const MIGRATION: &str = "peers = [{ name = 'old', host = true }, { name = 'ana' }, { name = 'bo' }]
cues = [
    { by = 'old', host = '', voice_chat = true, max_talkers = 2 },
    { by = 'ana', join = '', linger = 1 },
    { by = 'bo', join = '', linger = 1 },
    { at = 0.02, by = 'old', post = 'score', lasting = true },
    { at = 0.02, by = 'bo', post_live = 'chat', to = 'all', file = 'b.wav' },
    { at = 0.06, by = 'old', leave = true },
    { at = 0.07, by = 'ana', host = '', migrate = true },
    { at = 0.07, by = 'bo', join = '', migrate = true },
]
";

fn seeds() -> Vec<Vec<u8>> {
    let lines: Vec<_> = game::cue_lines().collect();
    let scene = |peers: &str, by: &str, lines: &[&str]| {
        let named = ["tempo 900", "post hum name a", "post hum name b emitter car"];
        let cues = (20..)
            .zip(named.iter().chain(lines))
            .map(|(step, line)| toml_cue(line, f64::from(step) / 500.0, by));
        format!("{HEAD}{peers}cues = [\n{}]\n", String::from_iter(cues))
    };
    let mut seeds: Vec<_> = lines.chunks(6).map(|lines| scene("", "", lines)).collect();
    seeds.push(scene(PEERS, "by = 'ana', ", &lines[1..3]));
    seeds.push(scene(PEERS, "by = 'server', ", &["host x max_peers 2 repeats 2", "owner 3 peer ana"]));
    seeds.extend([MOVES, KILL_CAM, MIGRATION].map(|rest| format!("{HEAD}{rest}")));
    seeds.push(include_str!("../../../examples/rooms/scene.toml").into());
    seeds.into_iter().map(String::into_bytes).collect()
}
