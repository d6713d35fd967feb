//! Banks that use every kind of setting, with a stream and a level's file.

use cuewire::{Bank, Layout, MemoryFiles, WavFormat, WavWriter};

use crate::random_bank::{random_text, with_clips};
use crate::support::sine;

pub const EVENTS: [&str; 14] = [
    "e0", "e1", "e2", "e3", "cone", "motor", "music", "stream", "gun", "sure", "chat", "boss", "wind",
    "level",
];
/// No call but a post's names the bus `probe`.
pub const BUSES: [&str; 5] = ["master", "sfx", "hall", "music", "cave"];

const FIXED: &str = "
parameters.rpm = { replicate = { set_by = 'owner' } }
switches.gear = { values = ['one', 'two'], replicate = true }
states.game = { transition = 0.05, replicate = true, values = { calm = {}, paused = { buses_db.music = -12, parameters.p = 1 } } }
buses.probe = {}
buses.hall.effects = [{ type = 'reverb', decay = 0.5 }, { type = 'delay', time = 0.02 }, { type = 'eq', frequency_hz = 900, gain_db = 6 }]
[buses.music]
voices = 3
sends_db.hall = -12
ducked_by = [{ bus = 'sfx', volume_db = -9 }]
curves = [{ by = 'rpm', volume_db = [[0, -6], [1, 0]] }]
effects = [
    { type = 'filter', cutoff_hz = 3000, resonance = 0.9 }, { type = 'distortion', drive_db = 12 },
    { type = 'compressor', threshold_db = -20 }, { type = 'limiter' },
]
[events]
probe = { play = 'mid', bus = 'probe', range = [1, 30], loop = true }
cone = { play = 'mid', range = [0.5, 20], spread = 0.3, far_low_pass_hz = 500, cone = { inner_degrees = 60, outer_degrees = 180, outer_low_pass_hz = 800 }, instances_per_emitter = 2, at_limit = 'steal_farthest', unreliable = true }
motor = { by = 'rpm', blend = [{ at = 0.2, play = 'low' }, { at = 1, play = 'mid' }], follow_pitch = true, loop = true, range = [1, 30], on_destroy = 'pause', sync = 'join', fade_out = 0.5 }
music = { by = 'gear', switch = { one = 'low', two = 'mid' }, on_change = 'crossfade', quantize = 'beat', loop = true, sync = 'locked', bus = 'music', persistent = true, on_owner_leave = 'pass_to_server' }
stream = { play = 'long.wav', stream = true, loop = true, bus = 'music', fade_in = 0.02, when_late = 'catch_up' }
gun = { repeat = 'high', release = 'low', bus = 'sfx', range = [1, 30], curves = [{ by = 'rpm', rate_hz = [[0, 5], [1, 200]] }] }
sure = { play = 'low', prediction = 'confirmed', cooldown_per_emitter = 0.01, resume_seconds = 1 }
chat = { play = '@live', range = [1, 30] }
wind = { play = 'low', loop = true, range = [1, 30], attenuation = 'exponential', curves = [{ by = 'distance', sends_db.hall = [[0, -24], [30, -6]] }] }
boss.actions = [
    { crossfade = 'mid', from_bus = 'music', fade = 0.05, delay = 0.01 }, { duck = 'music', volume_db = -9, hold = 0.1 },
    { set_state = 'game', value = 'paused' }, { resume_bus = 'sfx' }, { set_parameter = 'p', value = 1, scope = 'emitter' },
]
";
const LEVEL: &str = "
buses.cave.effects = [{ type = 'reverb' }]
events.level = { play = 'mid', loop = true, bus = 'cave', range = [1, 30] }
";

/// A quarter of a second in stereo.
pub fn stream() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.wav");
    let mut wav = WavWriter::create(&path, 44_100, Layout::Stereo, WavFormat::Int16).unwrap();
    wav.write(&sine(300.0, 0.1, 22_050)).and_then(|()| wav.finish()).unwrap();
    std::fs::read(path).unwrap()
}

pub fn bank(seed: u64, stream: &[u8]) -> Bank {
    let files = MemoryFiles::new()
        .with("long.wav", stream.to_vec())
        .with("level.toml", LEVEL)
        .with("fixed.toml", FIXED);
    let builder = Bank::builder().source(files).text("bank.toml", random_text(seed, true)).file("fixed.toml");
    with_clips(builder).build().unwrap_or_else(|error| panic!("{error}"))
}
